//! The files, entry points and tests that a pack lists.

use serde::Serialize;

use crate::rank::SignalContribution;
use crate::search::SymbolInfo;
use crate::text::{Format, print, tokens};

/// A part of a pack with its own token limit. The `render` module implements this trait.
pub trait PackItem: Serialize {
    /// Formats the item as Markdown lines, which may contain ANSI styles.
    fn to_markdown(&self) -> String;

    /// Returns the token count of the item when printed in `format`.
    fn count_tokens(&self, format: Format) -> usize {
        let output = match format {
            Format::Text => print::strip_styles(&self.to_markdown()),
            Format::Json => serde_json::to_string(self).expect("pack items have string keys"),
        };
        tokens::count_tokens(&output)
    }
}

/// The code part of a pack. Each list is in descending order of relevance.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PackCode {
    /// The probability that the task concerns one of the first three entry points. `None` if there
    /// is no entry point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f32>,
    /// For a question, a chain of calls through a top entry point, outermost caller first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub call_path: Vec<SymbolInfo>,
    /// The files that are most relevant to the goal.
    pub files: Vec<RankedFile>,
    /// The symbols to read first.
    pub entry_points: Vec<EntryPoint>,
    /// The test files that most likely cover the entry points.
    pub tests: Vec<LikelyTest>,
}

/// A file in a pack.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RankedFile {
    /// The path relative to the repository root.
    pub path: String,
    /// The explanation of the file's rank.
    #[serde(flatten)]
    pub reasons: RankingReasons,
}

/// The explanation of the rank of a file or an entry point.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RankingReasons {
    /// The main reasons other than matching text, as short phrases.
    pub why: Vec<String>,
    /// The largest contributions to the score. Empty unless the request sets `explain`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<SignalContribution>,
}

/// A symbol in a pack.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The name, kind and location of the symbol.
    #[serde(flatten)]
    pub symbol: SymbolInfo,
    /// The probability that the task concerns the symbol, calibrated on real fixes.
    pub probability: f32,
    /// The explanation of the symbol's rank.
    #[serde(flatten)]
    pub reasons: RankingReasons,
    /// The most relevant callers, each as `Name path:line`. The path is omitted within the same
    /// file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<String>,
    /// The most relevant callees, in the same format as `callers`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub callees: Vec<String>,
    /// The first TODO, FIXME and HACK comments, each prefixed with its line number.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub todos: Vec<String>,
    /// The line that best matches the goal, if there is no `code`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matching_line: Option<MatchingLine>,
    /// The source with line numbers, and `… path:START-END` for each omitted range. `None` if the
    /// symbol is unlikely or its source did not fit.
    pub code: Option<String>,
}

/// A line of an entry point that contains terms of the goal.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MatchingLine {
    /// The line number, 1-based.
    pub line: u32,
    /// The line without indentation, truncated.
    pub text: String,
}

/// A test file in a pack.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LikelyTest {
    /// The path relative to the repository root.
    pub path: String,
    /// The shell command that runs the file's tests from the repository root.
    pub command: Option<String>,
    /// The largest contributions to the score. Empty unless the request sets `explain`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<SignalContribution>,
}
