//! `map`: an outline of the most central symbols, or of one file or type.

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DEFAULT_TOKEN_BUDGET, fit_response};
use crate::error::Result;
use crate::graph::{OutlineFile, RankedOutline};
use crate::ops::{Context, Operation};

/// Outlines the repository, a directory, a file or a type.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BuildOutline {
    /// A file, directory, glob or type; the repository by default.
    pub path: Option<String>,
    /// The maximum output tokens.
    pub budget: Option<usize>,
}

/// The response to [`BuildOutline`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct BuildOutlineResponse {
    /// The outlined files, sorted by path.
    pub files: Vec<OutlineFile>,
    /// The number of symbols that did not fit in the budget.
    pub omitted: usize,
    /// The number of files whose symbols were all omitted.
    pub omitted_files: usize,
}

impl Operation for BuildOutline {
    type Response = BuildOutlineResponse;

    fn run(self, context: &Context) -> Result<BuildOutlineResponse> {
        let snapshot = context.refresh_index()?;
        let mut outline = RankedOutline::from_target(&snapshot, self.path)?;
        let token_budget = self.budget.unwrap_or(DEFAULT_TOKEN_BUDGET);
        fit_response(context, token_budget, outline.symbols.len(), |symbol_count| {
            BuildOutlineResponse::new(&mut outline, symbol_count)
        })
    }
}

impl BuildOutlineResponse {
    /// Builds the response with the first `symbol_count` symbols of `outline`.
    pub(super) fn new(outline: &mut RankedOutline, symbol_count: usize) -> Self {
        let files = outline.build_files(symbol_count);
        let file_count = outline.symbols.iter().map(|id| id.file).collect::<FxHashSet<_>>().len();
        let listed_count: usize = files.iter().map(|file| file.symbols.len()).sum();
        Self {
            omitted: outline.symbols.len().saturating_sub(listed_count),
            omitted_files: file_count - files.len(),
            files,
        }
    }
}
