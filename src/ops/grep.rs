//! `grep`: finds every line that matches a regular expression.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Format, Operation, Response};
use crate::budget::fit_items;
use crate::error::Result;
use crate::grep::{
    CaseMode, ExcerptOptions, FileFilter, FileMatchCount, GrepMatch, LinePattern, MatchSelector,
    MatchedFile, PatternOptions, find_matched_files,
};

const DEFAULT_BUDGET_TOKENS: usize = 800;
/// The minimum default budget of a request for context lines.
const CONTEXT_BUDGET_TOKENS: usize = 1200;
/// The default budget for each requested context line, which suffices for about two matches.
const TOKENS_PER_CONTEXT_LINE: usize = 30;
/// The multiplier of a default budget in JSON, which needs more tokens for the same lines.
const JSON_BUDGET_FACTOR: usize = 3;
/// A lower bound of the token count of one printed match.
const MIN_TOKENS_PER_MATCH: usize = 3;
/// The budget for each listed file with omitted matches. The list uses about a fifth of the budget.
const BUDGET_TOKENS_PER_OMITTED_FILE: usize = 70;
const MAX_LINE_BYTES: usize = 180;
/// The line length limit of text output without a budget, which only generated files exceed.
const MAX_UNBUDGETED_LINE_BYTES: usize = 1000;

/// Finds every matching line, as ripgrep does.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grep {
    /// A regular expression.
    pub pattern: String,
    /// Only these files or directories.
    #[serde(default)]
    pub path: Vec<String>,
    /// Only these globs; `!` excludes.
    #[serde(default)]
    pub glob: Vec<String>,
    /// Ignore case.
    #[serde(default)]
    pub ignore_case: bool,
    /// Whole words only.
    #[serde(default)]
    pub word: bool,
    /// The pattern is literal.
    #[serde(default)]
    pub fixed: bool,
    /// Lines around each match.
    pub context: Option<u32>,
    /// Print enclosing functions.
    #[serde(default)]
    pub source: bool,
    /// Only counts by file.
    #[serde(default)]
    pub count: bool,
    /// Maximum tokens.
    pub budget: Option<usize>,
    /// Ignore the budget.
    #[serde(default)]
    pub all: bool,
    /// Alternatives to `pattern`.
    #[serde(skip)]
    pub extra_patterns: Vec<String>,
    /// Only files of these ripgrep types.
    #[serde(skip)]
    pub file_types: Vec<String>,
    /// Ignore case unless the pattern has an uppercase letter.
    #[serde(skip)]
    pub smart_case: bool,
    /// Lines before each match, instead of `context`.
    #[serde(skip)]
    pub before_context: Option<u32>,
    /// Lines after each match, instead of `context`.
    #[serde(skip)]
    pub after_context: Option<u32>,
    /// Only the paths of the matched files.
    #[serde(skip)]
    pub files_only: bool,
}

/// The response to [`Grep`].
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct GrepResponse {
    /// The number of matching lines, including the omitted lines.
    pub total_matches: usize,
    /// The number of files with a matching line.
    pub total_files: usize,
    /// The number of matching lines that are neither in `matches` nor counted in `files`.
    pub omitted: usize,
    /// The matching lines, grouped by file, with definitions and product code first.
    pub matches: Vec<GrepMatch>,
    /// The matched files, for a request with `count` or `files_only`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileMatchCount>,
    /// The first files with omitted lines, and the number of omitted lines in each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub omitted_files: Vec<FileMatchCount>,
    /// The number of files with omitted lines.
    pub omitted_file_count: usize,
    /// Whether the text output lists `files` with their counts.
    #[serde(skip)]
    pub(crate) shows_counts: bool,
}

impl Operation for Grep {
    type Response = GrepResponse;

    fn run(self, context: &Context) -> Result<GrepResponse> {
        let pattern = self.compile_pattern()?;
        let filter = FileFilter::new(&context.workspace, &self.path, &self.glob, &self.file_types)?;
        let snapshot = context.refresh_index()?;
        let files = find_matched_files(&snapshot, &pattern, &filter)?;

        let _span = tracing::info_span!("select_matches").entered();
        let totals = GrepResponse {
            total_matches: files.iter().map(|file| file.lines.len()).sum(),
            total_files: files.len(),
            shows_counts: self.count,
            ..GrepResponse::default()
        };
        let options = self.build_excerpt_options(context.format);
        let mut budget =
            self.budget.unwrap_or_else(|| compute_default_budget(options, context.format));
        let count_tokens = |response: &GrepResponse| response.count_tokens(context.format);
        if self.count || self.files_only {
            let build = |count| totals.with_first_files(&files, count);
            if self.all {
                return Ok(build(files.len()));
            }
            return fit_items(budget, files.len(), build, count_tokens);
        }

        let max_matches = if self.all { 0 } else { budget / MIN_TOKENS_PER_MATCH };
        let selector = MatchSelector::new(&snapshot, &pattern, &files, options, max_matches)?;
        if self.all {
            return Ok(GrepResponse { matches: selector.list_all_matches(), ..totals });
        }
        let max_files = budget / BUDGET_TOKENS_PER_OMITTED_FILE;
        let build = |count| totals.with_selected_matches(&selector, count, max_files);
        // A default budget always fits one match with its context.
        if self.budget.is_none() && options.has_context() && !files.is_empty() {
            budget = budget.max(count_tokens(&build(1)));
        }
        fit_items(budget, selector.count_selectable_matches(), build, count_tokens)
    }
}

impl Grep {
    fn compile_pattern(&self) -> Result<LinePattern> {
        let case_mode = match (self.ignore_case, self.smart_case) {
            (true, _) => CaseMode::Insensitive,
            (false, true) => CaseMode::Smart,
            (false, false) => CaseMode::Sensitive,
        };
        let options = PatternOptions { case_mode, is_fixed: self.fixed, is_whole_word: self.word };
        let patterns = [std::slice::from_ref(&self.pattern), &self.extra_patterns].concat();
        LinePattern::compile(&patterns, options)
    }

    fn build_excerpt_options(&self, format: Format) -> ExcerptOptions {
        ExcerptOptions {
            lines_before: self.before_context.or(self.context).unwrap_or(0),
            lines_after: self.after_context.or(self.context).unwrap_or(0),
            includes_source: self.source,
            max_line_bytes: match (self.all, format) {
                (false, _) => MAX_LINE_BYTES,
                (true, Format::Text) => MAX_UNBUDGETED_LINE_BYTES,
                (true, Format::Json) => usize::MAX,
            },
        }
    }
}

impl GrepResponse {
    /// Returns a copy of these totals that lists the first `count` of `files`.
    fn with_first_files(&self, files: &[MatchedFile], count: usize) -> Self {
        let (listed, omitted) = files.split_at(count);
        Self {
            files: listed.iter().map(FileMatchCount::from).collect(),
            omitted: omitted.iter().map(|file| file.lines.len()).sum(),
            omitted_file_count: omitted.len(),
            ..self.clone()
        }
    }

    /// Returns a copy of these totals with `count` matches of `selector`, and at most `max_files`
    /// files with omitted matches.
    fn with_selected_matches(
        &self,
        selector: &MatchSelector,
        count: usize,
        max_files: usize,
    ) -> Self {
        let (omitted_files, omitted_file_count) = selector.count_omitted_matches(count, max_files);
        Self {
            matches: selector.select_matches(count),
            omitted: self.total_matches - count,
            omitted_files,
            omitted_file_count,
            ..self.clone()
        }
    }
}

fn compute_default_budget(options: ExcerptOptions, format: Format) -> usize {
    let context_lines = options.lines_before as usize + options.lines_after as usize;
    let budget = if options.has_context() {
        CONTEXT_BUDGET_TOKENS.max(context_lines * TOKENS_PER_CONTEXT_LINE)
    } else {
        DEFAULT_BUDGET_TOKENS
    };
    if format == Format::Json { budget * JSON_BUDGET_FACTOR } else { budget }
}
