//! Finds every line that matches a regular expression, with ripgrep's matching engine.
//!
//! A search has two phases. The first finds the numbers of all matching lines in the files that the
//! index cannot rule out. The second reads the text of only the lines that are printed.

mod excerpt;
mod file_filter;
mod line_search;
mod pattern;
mod ranking;
mod required_trigrams;
mod selection;
#[cfg(test)]
mod tests;

pub use self::excerpt::{ContextLine, ExcerptOptions, GrepMatch};
pub use self::file_filter::FileFilter;
pub use self::line_search::{MatchedFile, find_matched_files};
pub use self::pattern::{CaseMode, LinePattern, PatternOptions};
pub use self::selection::{FileMatchCount, MatchSelector};
