//! Retrieves the code and the recorded project knowledge that are relevant to a goal, for coding
//! agents and developers.
//!
//! Each command of the `taskpack` program is a request in [`ops`]. A request is a plain struct that
//! [runs](ops::Operation::run) in a [`Context`](ops::Context). Its response is a struct too, and
//! [renders](ops::Response::render) as the text or JSON that the program prints. An operation that
//! needs the index builds or refreshes it first.
//!
//! ```
//! use taskpack::ops::continuity::Decide;
//! use taskpack::ops::{Context, Format, Operation, Prepare, Response};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let temp_dir = tempfile::tempdir()?;
//! # let directory = temp_dir.path();
//! # std::process::Command::new("git").args(["init", "-q"]).current_dir(directory).status()?;
//! std::fs::write(directory.join("cart.py"), "def total_price(items):\n    return sum(items)\n")?;
//! let context = Context::open(directory)?;
//!
//! let about = vec!["total_price".to_owned()];
//! Decide { text: "Prices are whole cents".into(), about, ..Decide::default() }.run(&context)?;
//!
//! let pack = Prepare { goal: "total_price is wrong".into(), ..Prepare::default() }.run(&context)?;
//! assert_eq!(pack.code.entry_points[0].symbol.name, "total_price");
//! assert_eq!(pack.memory.decisions[0].text, "Prices are whole cents");
//! print!("{}", pack.render(Format::Text));
//! # Ok(())
//! # }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Find code for a goal, by name or by pattern | [`ops::Prepare`], [`ops::Search`], [`ops::Grep`] |
//! | Follow calls and imports | [`ops::graph`] |
//! | Check the structure against rules | [`ops::scan`] |
//! | Record and resume work | [`ops::continuity`] |
//! | Share tasks among agents | [`ops::team`] |
//! | Transfer the state between clones | [`ops::transfer`] |
//! | Read settings and install presets | [`ops::setup`] |
//!
//! The default feature `cli` builds the program. To use only the library, set
//! `default-features = false` and enable the features of the languages that you need.

#![warn(missing_docs)]
#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unused_imports, reason = "only the front ends call some internal operations")
)]

mod budget;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod context;
mod error;
mod extract;
mod failures;
#[doc(hidden)]
pub mod fitting;
#[cfg(all(feature = "cli", any(fuzzing, test)))]
#[doc(hidden)]
pub mod fuzzing;
mod git;
mod graph;
mod grep;
#[cfg(feature = "cli")]
mod hooks;
mod index;
#[cfg(feature = "cli")]
mod install;
#[cfg(feature = "cli")]
mod mcp;
mod memory;
pub mod ops;
mod pack;
mod preset;
#[allow(missing_docs, reason = "the model is public only for `fitting`")]
mod rank;
mod redact;
mod render;
mod repo_path;
mod rerank;
mod resolve;
mod scan;
mod search;
mod session;
mod store;
mod task;
mod text;
mod threads;
mod transfer;
mod workspace;

pub use self::error::{Error, ErrorKind, Result};
