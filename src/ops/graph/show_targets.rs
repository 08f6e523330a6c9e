//! `show` with several targets, which share one token budget.

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::show::{ShowOptions, ShowResponseBuilder};
use super::{BuildOutlineResponse, DEFAULT_TOKEN_BUDGET, ShowResponse, fit_response};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{RankedOutline, SourceSelection, TargetAlternatives, is_directory_target};
use crate::index::Snapshot;
use crate::ops::{Context, Format, Operation};
use crate::search::location::expand_range_list;

/// The default token budget of a request with more than one target.
const MULTI_TARGET_TOKEN_BUDGET: usize = 6500;
/// The number of symbols that the outline of a directory has by default.
const DEFAULT_DIRECTORY_SYMBOLS: usize = 30;

/// Shows symbols, line ranges, files and directories.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowTargets {
    /// Each a name, Type.name, path:START-END, path:LINE, file or directory.
    pub targets: Vec<String>,
    /// Return only the source.
    #[serde(default)]
    pub source: bool,
    /// The maximum output tokens, for all targets together.
    pub budget: Option<usize>,
}

/// The response to [`ShowTargets`]. A single result is serialized by itself, and several results as
/// the array `results`.
#[derive(Debug)]
#[non_exhaustive]
pub struct ShowTargetsResponse {
    /// The results of the targets, in the order of the request. If the format of the context is
    /// text, source that several targets select has one result.
    pub results: Vec<ShowResult>,
}

/// The result of one target of [`ShowTargets`].
#[derive(Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum ShowResult {
    /// A symbol, a file or a line range.
    Source(Box<ShowResponse>),
    /// The outline of a directory.
    Directory(BuildOutlineResponse),
    /// The reason why the next results replace an ambiguous or unknown name. If the format of the
    /// context is JSON, such a name is a failure instead.
    Notice {
        /// One line of text.
        notice: String,
    },
    /// A target that cannot be resolved. If the request has only one target, the operation returns
    /// the error instead.
    Failure {
        /// The target, as given in the request.
        target: String,
        /// The reason for the failure.
        error: Error,
    },
}

impl Serialize for ShowTargetsResponse {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.results[..] {
            [result] => result.serialize(serializer),
            results => serializer.collect_map([("results", results)]),
        }
    }
}

impl Operation for ShowTargets {
    type Response = ShowTargetsResponse;

    fn run(self, context: &Context) -> Result<ShowTargetsResponse> {
        let targets: Vec<String> =
            self.targets.iter().flat_map(|target| expand_range_list(target.trim())).collect();
        let default_budget = match targets.len() {
            0 => return Err(Error::new(ErrorKind::Usage, "`targets` is empty", "pass a target")),
            1 => DEFAULT_TOKEN_BUDGET,
            _ => MULTI_TARGET_TOKEN_BUDGET,
        };
        let token_budget = self.budget.unwrap_or(default_budget);
        let options = ShowOptions {
            token_budget,
            has_explicit_budget: self.budget.is_some(),
            is_source_only: self.source,
            format: context.format,
        };

        let snapshot = &context.refresh_index()?;
        let mut builders = Vec::new();
        for target in &targets {
            match create_result_builders(snapshot, target, options) {
                Ok(target_builders) => builders.extend(target_builders),
                Err(error) if targets.len() == 1 => return Err(error),
                Err(error) => builders.push(ResultBuilder::Failure { target, error }),
            }
        }

        // JSON keeps one result per target, because programs match them by index.
        if context.format == Format::Text {
            let mut selected_lines = FxHashSet::default();
            builders.retain(|builder| match builder {
                ResultBuilder::Source(source) => selected_lines.insert(source.build_source_key()),
                _ => true,
            });
        }

        // One line limit applies to every target, so the longest targets are truncated first.
        let max_line_count = builders.iter().map(ResultBuilder::count_lines).fold(0, usize::max);
        fit_response(context, token_budget, max_line_count, |line_count| ShowTargetsResponse {
            results: builders.iter_mut().map(|builder| builder.build_result(line_count)).collect(),
        })
    }
}

/// The complete data of a [`ShowResult`], from which results of any size are built.
enum ResultBuilder<'a> {
    Source(Box<ShowResponseBuilder<'a>>),
    Directory { outline: RankedOutline<'a>, max_symbols: usize },
    Notice(String),
    Failure { target: &'a str, error: Error },
}

/// Creates the builders of the results for `target`. In text, an ambiguous or slightly wrong name
/// yields its alternatives.
fn create_result_builders<'a>(
    snapshot: &'a Snapshot,
    target: &str,
    options: ShowOptions,
) -> Result<Vec<ResultBuilder<'a>>> {
    if is_directory_target(snapshot, target) {
        let outline = RankedOutline::from_target(snapshot, Some(target.to_owned()))?;
        let max_symbols =
            if options.has_explicit_budget { usize::MAX } else { DEFAULT_DIRECTORY_SYMBOLS };
        return Ok(vec![ResultBuilder::Directory { outline, max_symbols }]);
    }
    let mut builders = Vec::new();
    let mut selections = Vec::new();
    match SourceSelection::from_target(snapshot, target) {
        Ok(selection) => selections.push(selection),
        Err(error) if options.format == Format::Json => return Err(error),
        Err(error) => {
            let alternatives = TargetAlternatives::new(snapshot, target, error)?;
            builders.push(ResultBuilder::Notice(alternatives.notice));
            for overloads in alternatives.definitions {
                selections.push(SourceSelection::from_overloads(snapshot, overloads, None)?);
            }
        }
    }
    if options.is_source_only && options.format == Format::Text && selections.len() == 1 {
        selections = selections.remove(0).split_overloads(snapshot)?;
    }
    for selection in selections {
        let builder = ShowResponseBuilder::new(snapshot, selection, options);
        builders.push(ResultBuilder::Source(Box::new(builder)));
    }
    Ok(builders)
}

impl ResultBuilder<'_> {
    /// Returns the `line_count` for which [`Self::build_result`] omits the least.
    fn count_lines(&self) -> usize {
        match self {
            Self::Source(builder) => builder.count_lines(),
            Self::Directory { outline, max_symbols } => outline.symbols.len().min(*max_symbols),
            Self::Notice(_) | Self::Failure { .. } => 0,
        }
    }

    /// Builds a result with at most `line_count` lines of code or symbols.
    fn build_result(&mut self, line_count: usize) -> ShowResult {
        match self {
            Self::Source(builder) => {
                ShowResult::Source(Box::new(builder.build_response(line_count)))
            }
            Self::Directory { outline, max_symbols } => {
                let symbol_count = line_count.min(*max_symbols);
                ShowResult::Directory(BuildOutlineResponse::new(outline, symbol_count))
            }
            Self::Notice(notice) => ShowResult::Notice { notice: notice.clone() },
            Self::Failure { target, error } => ShowResult::Failure {
                target: (*target).to_owned(),
                error: Error::new(error.kind, &error.message, &error.hint),
            },
        }
    }
}
