//! Formats the responses of the graph operations as text.

mod export;
mod impact;
mod map;
mod path;
mod refs;
mod rows;
mod show;
mod walk;
