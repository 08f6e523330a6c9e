//! Every `git` invocation and every read of `.git`, as typed methods of [`Repository`].
//!
//! Every failure is returned as an error. A caller that can continue without the result must report
//! the fallback instead of silently substituting an empty result.

pub mod ancestry;
mod command;
pub mod config;
pub mod diff;
pub mod files;
pub mod head;
mod hooks;
pub mod log;
mod object_id;
mod objects;
pub mod patch;
pub mod remote;
mod repository;
mod revision;
pub mod status;
pub mod worktree;

pub use self::object_id::{CommitId, TreeIsh};
pub use self::repository::Repository;
