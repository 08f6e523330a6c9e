//! Defines a failure parsed from tool output, and the tools that can report failures.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The build, test or lint tool that reported a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckTool {
    /// The Rust compiler, or Cargo itself.
    Cargo,
    Clippy,
    /// A Rust test, under `cargo test` or nextest.
    CargoTest,
    Pytest,
    Unittest,
    /// An uncaught Python exception.
    Python,
    Mypy,
    Ruff,
    Tsc,
    Jest,
    Vitest,
    NodeTest,
    Eslint,
    /// The Go compiler, or `go vet`.
    Go,
    GoTest,
    /// GCC, Clang or their linker.
    Cc,
    /// Any other command.
    Other,
}

impl CheckTool {
    /// Returns `true` if the subjects of this tool's failures are test ids.
    pub fn is_test_runner(self) -> bool {
        use CheckTool::{CargoTest, GoTest, Jest, NodeTest, Pytest, Unittest, Vitest};
        matches!(self, CargoTest | Pytest | Unittest | Jest | Vitest | NodeTest | GoTest)
    }

    /// Returns the display name. The name is hashed into fingerprints, so it must remain stable.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Cargo => "cargo",
            Self::Clippy => "clippy",
            Self::CargoTest => "cargo test",
            Self::Pytest => "pytest",
            Self::Unittest => "unittest",
            Self::Python => "python",
            Self::Mypy => "mypy",
            Self::Ruff => "ruff",
            Self::Tsc => "tsc",
            Self::Jest => "jest",
            Self::Vitest => "vitest",
            Self::NodeTest => "node:test",
            Self::Eslint => "eslint",
            Self::Go => "go",
            Self::GoTest => "go test",
            Self::Cc => "cc",
            Self::Other => "command",
        }
    }
}

impl fmt::Display for CheckTool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

/// One error that a tool reported. All text fields are redacted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ParsedFailure {
    /// The tool that reported the error.
    pub tool: CheckTool,
    /// The test id or the error code; for [`CheckTool::Other`], the command.
    pub subject: Option<String>,
    /// The error message, on one line.
    pub message: String,
    /// The path of the file with the error, relative to the repository root if inside the
    /// repository.
    pub path: Option<String>,
    /// The line number in `path`.
    pub line: Option<u32>,
    /// The number of tests that the same run skipped. A later run that skips more may have skipped
    /// this test.
    #[serde(default, rename = "skipped_beside")]
    pub skipped_count: u32,
    /// The number of tests that the same run deselected, or `None` if it deselected none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deselected_count: Option<u32>,
}
