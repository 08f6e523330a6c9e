//! Parses failures from the output of build, test and lint tools, and determines whether a later
//! run proves that a failure is fixed.
//!
//! This module does not access the store. It uses the file system only to test whether the paths in
//! tool output exist.

mod command;
mod environment;
mod failure;
mod fingerprint;
mod fix_verification;
mod output_buffer;
mod parsers;
mod paths;
mod report;
mod test_definition;
#[cfg(test)]
mod tests;

pub use self::command::is_check_command;
pub use self::environment::EnvironmentSnapshot;
pub use self::failure::{CheckTool, ParsedFailure};
pub use self::report::{OutputParser, RunReport};
pub use self::test_definition::TestDefinition;
