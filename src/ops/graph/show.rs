//! `show`: the source and the relations of one target.

use std::hash::Hash;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BuildOutlineResponse, DEFAULT_TOKEN_BUDGET, fit_response};
use crate::error::Result;
use crate::graph::{
    EdgeDirection, NeighborInfo, NeighborNode, PossibleUses, RankedOutline, SourceLine,
    SourceSelection, SymbolDetails, TestCommandBuilder, TestFileInfo,
};
use crate::index::Snapshot;
use crate::memory::{RecordView, list_symbol_memory};
use crate::ops::{Context, Format, Operation, SymbolInfo};
use crate::resolve::SymbolId;

/// The number of code lines to show per list row.
const CODE_LINES_PER_ROW: usize = 12;
/// The number of code lines to show per doc comment line.
const CODE_LINES_PER_DOC_LINE: usize = 3;
/// The number of budget tokens per list row, which limits list lengths even if the source is short.
const BUDGET_TOKENS_PER_ROW: usize = 250;
/// The lower bound of the row limit that [`BUDGET_TOKENS_PER_ROW`] imposes.
const MIN_ROW_LIMIT: usize = 3;
/// The line count above which the text of a type or a file is its outline.
const MAX_CONTAINER_SOURCE_LINES: usize = 100;
/// The same limit if only the source is requested.
const MAX_CONTAINER_SOURCE_ONLY_LINES: usize = 200;
/// The line count above which the text of a definition is truncated by default.
const MAX_DEFAULT_DEFINITION_LINES: usize = 200;
/// The number of lines that such a truncated definition keeps.
const TRUNCATED_DEFINITION_LINES: usize = 120;
/// The minimum number of members that an outline needs to replace the source.
const MIN_OUTLINE_SYMBOLS: usize = 3;

/// Shows a symbol, a file or a line range: source, callers, callees, implementations and tests.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// A path, `path:LINE`, `path:START-END`, a symbol's name or `path::Qualified.name`.
    pub target: String,
    /// The maximum output tokens.
    pub budget: Option<usize>,
}

/// The response to [`Show`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ShowResponse {
    /// The target that identifies the symbol.
    pub id: String,
    /// The name, kind and location of the symbol.
    #[serde(flatten)]
    pub symbol: SymbolInfo,
    /// The doc comment, verbatim.
    pub doc: String,
    /// The symbol's source code, excluding any preceding doc comment, or the requested lines.
    pub code: String,
    /// The line number at which `code` starts.
    pub code_start_line: u32,
    /// The other symbols that the target matches, such as overloads. The longest match is shown.
    pub namesakes: Vec<SymbolInfo>,
    /// The callers of `symbol`.
    pub callers: Vec<NeighborInfo>,
    /// The callees of `symbol`.
    pub callees: Vec<NeighborInfo>,
    /// The symbols that implement, inherit from or override `symbol`.
    pub implementations: Vec<NeighborInfo>,
    /// The symbols that `symbol` implements, inherits from or overrides.
    pub bases: Vec<NeighborInfo>,
    /// The symbols that reference `symbol`, other than callers and implementations.
    pub references: Vec<NeighborInfo>,
    /// The lines that have the name of `symbol` and that no edge resolves.
    pub possible: Vec<SourceLine>,
    /// The nearest test files that depend on `symbol`, directly or transitively.
    pub tests: Vec<TestFileInfo>,
    /// The shell commands that run `tests`.
    pub commands: Vec<String>,
    /// The failures, strategies, decisions and notes anchored to `symbol`, newest first.
    pub memory: Vec<RecordView>,
    /// The number of items omitted from each field to fit the token budget.
    pub omitted: ShowOmittedCounts,
    /// The line number at which `doc` starts.
    #[serde(skip)]
    pub(crate) doc_start_line: u32,
    /// The number of lines in `code`, which is empty both for no line and for one blank line.
    #[serde(skip)]
    pub(crate) code_line_count: usize,
    /// The parts of the response that the text contains.
    #[serde(skip)]
    pub(crate) layout: ShowLayout,
    /// The line numbers of each doc comment that the text replaces with one line.
    #[serde(skip)]
    pub(crate) folded_docs: Vec<Range<u32>>,
    /// Whether `possible` and its omitted count cover every file that has the symbol's name.
    #[serde(skip)]
    pub(crate) is_possible_complete: bool,
}

/// The form of the text of a [`ShowResponse`].
#[derive(Debug)]
pub(crate) enum ShowLayout {
    /// The source of the symbol, followed by its relations.
    Definition,
    /// The outline of a large type or file, followed by its relations.
    Outline(BuildOutlineResponse),
    /// Only the requested lines.
    Range,
}

/// The number of lines or items omitted from each field of a [`ShowResponse`].
#[derive(Debug, Default, Serialize)]
#[allow(missing_docs)]
#[non_exhaustive]
pub struct ShowOmittedCounts {
    pub doc_lines: usize,
    pub code_lines: usize,
    pub namesakes: usize,
    pub callers: usize,
    pub callees: usize,
    pub implementations: usize,
    pub bases: usize,
    pub references: usize,
    pub possible: usize,
    pub tests: usize,
    pub memory: usize,
}

impl Operation for Show {
    type Response = ShowResponse;

    fn run(self, context: &Context) -> Result<ShowResponse> {
        let snapshot = &context.refresh_index()?;
        let token_budget = self.budget.unwrap_or(DEFAULT_TOKEN_BUDGET);
        let options = ShowOptions {
            token_budget,
            has_explicit_budget: self.budget.is_some(),
            is_source_only: false,
            format: context.format,
        };
        let selection = SourceSelection::from_target(snapshot, &self.target)?;
        let mut builder = ShowResponseBuilder::new(snapshot, selection, options);
        let line_count = builder.count_lines();
        fit_response(context, token_budget, line_count, |count| builder.build_response(count))
    }
}

/// The settings that apply to each target of a request.
#[derive(Clone, Copy)]
pub(super) struct ShowOptions {
    pub token_budget: usize,
    pub has_explicit_budget: bool,
    pub is_source_only: bool,
    pub format: Format,
}

/// The complete data of a [`ShowResponse`], from which responses of any size are built.
pub(super) struct ShowResponseBuilder<'a> {
    snapshot: &'a Snapshot,
    selection: SourceSelection,
    /// `None` if the output has no relations.
    relations: Option<SymbolRelations<'a>>,
    /// The outline that replaces the source in the text.
    outline: Option<RankedOutline<'a>>,
    folded_docs: Vec<Range<u32>>,
    max_code_lines: usize,
    max_rows: usize,
}

impl<'a> ShowResponseBuilder<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        mut selection: SourceSelection,
        options: ShowOptions,
    ) -> Self {
        let ShowOptions { token_budget, has_explicit_budget, is_source_only, format } = options;
        let is_text = format == Format::Text;
        let has_relations = !(is_source_only || is_text && selection.is_range);
        let relations = selection.id.filter(|_| has_relations);

        let mut folded_docs = Vec::new();
        if is_source_only {
            selection.doc.lines.clear();
            folded_docs = selection.find_long_docs(snapshot);
        }
        let folded_line_count: usize = folded_docs.iter().map(Range::len).sum();

        // JSON has the source of a large definition, because programs read it. So does the text of
        // a request for only the source with a budget.
        let is_abridged =
            is_text && !selection.is_range && !(is_source_only && has_explicit_budget);
        let line_count = selection.code.lines.len().saturating_sub(folded_line_count);
        let max_container_lines = if is_source_only {
            MAX_CONTAINER_SOURCE_ONLY_LINES
        } else {
            MAX_CONTAINER_SOURCE_LINES
        };
        let mut outline = None;
        if let Some(id) = selection.id
            && is_abridged
            && !selection.symbol.kind.is_callable()
            && line_count > max_container_lines
        {
            // Members outside the definition, as in a Rust `impl`, do not describe its lines.
            let SymbolInfo { start_line, end_line, .. } = selection.symbol;
            let nested_symbols = snapshot.iter_symbols(id.file).filter(|&(other_id, symbol)| {
                other_id > id && (start_line..=end_line).contains(&symbol.start_line.to_native())
            });
            if nested_symbols.count() >= MIN_OUTLINE_SYMBOLS {
                outline = Some(RankedOutline::from_symbol(snapshot, id));
            }
        }
        let is_truncated = is_abridged
            && !has_explicit_budget
            && outline.is_none()
            && line_count > MAX_DEFAULT_DEFINITION_LINES;

        Self {
            snapshot,
            selection,
            relations: relations.map(|id| SymbolRelations::new(snapshot, id)),
            outline,
            max_code_lines: if is_truncated {
                TRUNCATED_DEFINITION_LINES + folded_line_count
            } else {
                usize::MAX
            },
            folded_docs,
            max_rows: (token_budget / BUDGET_TOKENS_PER_ROW).max(MIN_ROW_LIMIT),
        }
    }

    /// Returns a key that is equal for builders that select the same source in the same form.
    pub fn build_source_key(&self) -> impl Eq + Hash + use<> {
        let SourceSelection { target, code, is_range, .. } = &self.selection;
        (target.clone(), code.start_line, code.lines.len(), *is_range)
    }

    /// Returns the `code_line_count` for which [`Self::build_response`] omits the least.
    pub fn count_lines(&self) -> usize {
        let SourceSelection { doc, code, same_name_symbols, .. } = &self.selection;
        let relation_count = self.relations.as_ref().map_or(0, SymbolRelations::get_max_length);
        let row_count = relation_count.max(same_name_symbols.len()).min(self.max_rows);
        code.lines
            .len()
            .max(doc.lines.len() * CODE_LINES_PER_DOC_LINE)
            .max(row_count * CODE_LINES_PER_ROW)
            .max(self.outline.as_ref().map_or(0, |outline| outline.symbols.len()))
    }

    /// Builds a response with `code_line_count` lines of code and proportional lists.
    pub fn build_response(&mut self, code_line_count: usize) -> ShowResponse {
        let snapshot = self.snapshot;
        let SourceSelection { doc, code, same_name_symbols, .. } = &self.selection;
        let doc_line_count = code_line_count.div_ceil(CODE_LINES_PER_DOC_LINE);
        let row_count = code_line_count.div_ceil(CODE_LINES_PER_ROW).min(self.max_rows);
        let describe_symbol = |&id| SymbolInfo::new(snapshot, id);

        let layout = if let Some(outline) = &mut self.outline {
            ShowLayout::Outline(BuildOutlineResponse::new(outline, code_line_count))
        } else if self.selection.is_range {
            ShowLayout::Range
        } else {
            ShowLayout::Definition
        };
        let code_line_count = code_line_count.min(self.max_code_lines);
        let mut response = ShowResponse {
            id: self.selection.target.clone(),
            symbol: self.selection.symbol.clone(),
            doc: doc.join_first_lines(doc_line_count),
            doc_start_line: doc.start_line,
            code: code.join_first_lines(code_line_count),
            code_start_line: code.start_line,
            namesakes: same_name_symbols.iter().take(row_count).map(describe_symbol).collect(),
            callers: Vec::new(),
            callees: Vec::new(),
            implementations: Vec::new(),
            bases: Vec::new(),
            references: Vec::new(),
            possible: Vec::new(),
            tests: Vec::new(),
            commands: Vec::new(),
            memory: Vec::new(),
            omitted: ShowOmittedCounts {
                doc_lines: doc.lines.len().saturating_sub(doc_line_count),
                code_lines: code.lines.len().saturating_sub(code_line_count),
                namesakes: same_name_symbols.len().saturating_sub(row_count),
                ..ShowOmittedCounts::default()
            },
            code_line_count: code.lines.len().min(code_line_count),
            layout,
            folded_docs: self.folded_docs.clone(),
            is_possible_complete: true,
        };
        if let Some(relations) = &self.relations {
            relations.fill_lists(snapshot, &mut response, row_count);
        }
        response
    }
}

/// The related symbols, tests and memory of one symbol.
struct SymbolRelations<'a> {
    details: SymbolDetails,
    possible: PossibleUses,
    memory: Vec<RecordView>,
    commands: TestCommandBuilder<'a>,
}

impl<'a> SymbolRelations<'a> {
    fn new(snapshot: &'a Snapshot, id: SymbolId) -> Self {
        // Store errors are ignored, so that the code is still shown. `doctor` reports an unreadable
        // store.
        let memory = list_symbol_memory(snapshot, id)
            .inspect_err(|error| tracing::debug!(%error, "showing the symbol without its memory"))
            .unwrap_or_default();
        let commands = TestCommandBuilder::new(snapshot);
        let possible = PossibleUses::from_nearest_files(snapshot, &[id]);
        Self { details: SymbolDetails::new(snapshot, id), possible, memory, commands }
    }

    /// Returns the length of the longest list.
    fn get_max_length(&self) -> usize {
        self.details.get_max_list_length().max(self.possible.uses.len()).max(self.memory.len())
    }

    /// Stores the first `row_count` items of each list in `response`, and counts the other items.
    fn fill_lists(&self, snapshot: &Snapshot, response: &mut ShowResponse, row_count: usize) {
        use EdgeDirection::{Incoming, Outgoing};

        let Self { details, possible, memory, commands } = self;
        let describe_neighbors = |neighbors: &[NeighborNode], direction| {
            let listed = neighbors.iter().take(row_count);
            listed.map(|neighbor| NeighborInfo::new(snapshot, neighbor, direction)).collect()
        };
        let tests = &details.impact.tests;
        response.callers = describe_neighbors(&details.callers, Incoming);
        response.callees = describe_neighbors(&details.callees, Outgoing);
        response.implementations = describe_neighbors(&details.implementations, Incoming);
        response.bases = describe_neighbors(&details.bases, Outgoing);
        response.references = describe_neighbors(&details.references, Incoming);
        response.possible = possible.uses.iter().take(row_count).cloned().collect();
        response.is_possible_complete = possible.is_complete;
        response.tests = details.impact.describe_tests(snapshot, row_count);
        response.commands = commands.build_commands(&tests[..row_count.min(tests.len())]);
        response.memory = memory.iter().take(row_count).cloned().collect();

        let omitted = &mut response.omitted;
        omitted.callers = details.callers.len().saturating_sub(row_count);
        omitted.callees = details.callees.len().saturating_sub(row_count);
        omitted.implementations = details.implementations.len().saturating_sub(row_count);
        omitted.bases = details.bases.len().saturating_sub(row_count);
        omitted.references = details.references.len().saturating_sub(row_count);
        omitted.possible = possible.uses.len().saturating_sub(row_count);
        omitted.tests = tests.len().saturating_sub(row_count);
        omitted.memory = memory.len().saturating_sub(row_count);
    }
}
