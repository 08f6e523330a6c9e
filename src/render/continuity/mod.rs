//! Formats the responses about sessions and memory.

mod brief;
mod doctor;
mod finalize;
mod memory;
mod record;
mod run;
mod session;
mod status;
mod view;
mod write;

pub use self::memory::render_pack_memory;
pub use self::record::render_record;
pub use self::session::{render_session, render_session_outcome};
pub use self::write::render_dry_run_prefix;
