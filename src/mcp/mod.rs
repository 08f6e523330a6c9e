//! The MCP server, which exposes operations as tools, resources and prompts. Only `server` depends
//! on the protocol library.

mod catalog;
mod prompts;
mod reply;
mod requests;
mod resources;
mod schema;
mod server;
mod tool;

pub use self::catalog::ToolProfile;
pub use self::server::serve_stdio;
