//! Selects the list items and the excerpts of a pack within a token budget.

use rustc_hash::FxHashMap;

use super::allocation::{ExcerptIncrement, order_increments};
use super::call_path::find_call_path;
use super::excerpt::SourceExcerpt;
use super::item_builder::PackItemBuilder;
use super::items::{EntryPoint, LikelyTest, MatchingLine, PackCode, RankedFile};
use crate::budget::fit_items;
use crate::rank::goal::TaskType;
use crate::rank::{RankedCandidate, estimate_confidence};
use crate::resolve::{FileId, SymbolId};
use crate::search::SymbolInfo;

/// The number of files, and of entry points, that a pack lists.
const MAX_LISTED_ITEMS: usize = 10;
const MAX_LISTED_TESTS: usize = 3;
/// The number of entry points that list callers and callees if the budget is explicit.
const MAX_ENTRY_POINTS_WITH_NEIGHBORS: usize = 3;
/// The fraction of the budget that the lists may use before excerpts are added.
const LIST_BUDGET_FRACTION: f32 = 0.6;
/// An explicit budget allows one entry point for this many tokens, if that exceeds
/// `MAX_LISTED_ITEMS`.
const TOKENS_PER_ENTRY_POINT: usize = 150;
/// The probability below which an entry point has no matching line.
const MIN_MATCHING_LINE_PROBABILITY: f32 = 0.08;

/// The size of a pack's code part.
#[derive(Clone, Copy)]
pub struct CodeBudget {
    /// The maximum token count of the whole pack.
    pub token_limit: usize,
    /// Whether the request set `token_limit`. If so, the pack also includes unlikely code.
    pub is_explicit: bool,
}

/// The number of items that a pack omits.
#[derive(Clone, Copy, Default)]
pub struct OmittedCodeCounts {
    pub files: usize,
    pub entry_points: usize,
    pub tests: usize,
    /// The number of listed entry points whose code is truncated or missing.
    pub code: usize,
}

/// Returns the code part of a pack within `budget`. `count_tokens` returns the token count of the
/// whole pack with a given code part.
pub fn select_code(
    items: &PackItemBuilder,
    budget: CodeBudget,
    count_tokens: impl Fn(&(PackCode, OmittedCodeCounts)) -> usize,
) -> (PackCode, OmittedCodeCounts) {
    let _span = tracing::info_span!("select_code").entered();
    let extended_count =
        if budget.is_explicit { budget.token_limit / TOKENS_PER_ENTRY_POINT } else { 0 };
    let symbols = items.select_distinct_symbols(extended_count.max(MAX_LISTED_ITEMS));
    let mut file_texts = FxHashMap::default();
    for (candidate, _) in &symbols {
        let file = candidate.symbol.file;
        file_texts.entry(file).or_insert_with(|| items.snapshot.read_text(file));
    }
    let candidates = PackCandidates::new(items, &symbols, &file_texts, budget.is_explicit);

    let probabilities = symbols.iter().map(|&(_, probability)| probability);
    let mut increments = order_increments(candidates.excerpts.iter().zip(probabilities));
    increments.retain(|increment| increment.is_default || budget.is_explicit);
    if !budget.is_explicit {
        let selection = candidates.build_code(candidates.list_items.len(), &increments);
        if count_tokens(&selection) <= budget.token_limit {
            return selection;
        }
    }
    candidates.fit_code(increments, budget.token_limit, count_tokens)
}

/// A unit by which the lists of a pack grow.
#[derive(Clone)]
enum ListItem {
    EntryPoint,
    File(RankedFile),
    Test(LikelyTest),
    CallPath(Vec<SymbolInfo>),
    Neighbors { entry_point_index: usize, callers: Vec<String>, callees: Vec<String> },
    MatchingLine { entry_point_index: usize, line: MatchingLine },
}

/// Everything that the code part of a pack may include.
struct PackCandidates<'a> {
    /// The entry points without code and neighbors, in rank order.
    entry_points: Vec<EntryPoint>,
    /// The excerpt of each of `entry_points`.
    excerpts: Vec<SourceExcerpt<'a>>,
    /// The list items, in descending order of priority.
    list_items: Vec<ListItem>,
    confidence: Option<f32>,
}

impl<'a> PackCandidates<'a> {
    fn new(
        items: &PackItemBuilder<'a>,
        symbols: &[(&RankedCandidate, f32)],
        file_texts: &'a FxHashMap<FileId, String>,
        is_budget_explicit: bool,
    ) -> Self {
        let PackItemBuilder { snapshot, ranking, .. } = *items;
        let ids: Vec<SymbolId> = symbols.iter().map(|(candidate, _)| candidate.symbol).collect();
        let excerpts = ids.iter().enumerate().map(|(index, &id)| {
            let others = &ids[..index.max(MAX_LISTED_ITEMS).min(ids.len())];
            let nested_line = items.find_first_nested_line(id, others);
            let file_text = &file_texts[&id.file];
            SourceExcerpt::new(snapshot, id, file_text, &ranking.highlighter, nested_line)
        });
        let probabilities: Vec<f32> = symbols.iter().map(|&(_, probability)| probability).collect();
        let mut candidates = Self {
            entry_points: symbols
                .iter()
                .map(|&(candidate, probability)| items.build_entry_point(candidate, probability))
                .collect(),
            excerpts: excerpts.collect(),
            list_items: Vec::new(),
            confidence: estimate_confidence(&probabilities),
        };
        candidates.add_ranked_items(items, &ids);
        candidates.add_entry_point_details(items, &ids, is_budget_explicit);
        candidates
    }

    /// Adds the entry points `ids`, the files and the tests round-robin, so that a small budget
    /// includes the top item of each list.
    fn add_ranked_items(&mut self, items: &PackItemBuilder, ids: &[SymbolId]) {
        for index in 0..MAX_LISTED_ITEMS {
            if index < ids.len() {
                self.list_items.push(ListItem::EntryPoint);
            }
            if let Some(file) = items.ranking.files.get(index) {
                self.list_items.push(ListItem::File(items.build_ranked_file(file, ids)));
            }
            if let Some(test) = items.ranking.tests.get(index).filter(|_| index < MAX_LISTED_TESTS)
            {
                self.list_items.push(ListItem::Test(items.build_likely_test(test)));
            }
            if index == 0 && items.task_type == TaskType::Question {
                let path = find_call_path(items.snapshot, &items.ranking.symbols);
                let symbols = path.into_iter().map(|id| SymbolInfo::new(items.snapshot, id));
                self.list_items.push(ListItem::CallPath(symbols.collect()));
            }
        }
    }

    /// Adds the neighbors and the matching lines of the entry points `ids`.
    fn add_entry_point_details(
        &mut self,
        items: &PackItemBuilder,
        ids: &[SymbolId],
        is_budget_explicit: bool,
    ) {
        // The printed code names the callees, so they are listed only on request.
        let includes_callees = is_budget_explicit || items.task_type == TaskType::Perf;
        let count = if is_budget_explicit { MAX_ENTRY_POINTS_WITH_NEIGHBORS } else { 1 };
        for (entry_point_index, &id) in ids.iter().enumerate().take(count) {
            let callers = items.list_callers(id);
            let callees = if includes_callees { items.list_callees(id) } else { Vec::new() };
            self.list_items.push(ListItem::Neighbors { entry_point_index, callers, callees });
        }
        for (entry_point_index, excerpt) in self.excerpts.iter().enumerate().take(MAX_LISTED_ITEMS)
        {
            if self.entry_points[entry_point_index].probability >= MIN_MATCHING_LINE_PROBABILITY
                && let Some(line) = excerpt.find_matching_line()
            {
                self.list_items.push(ListItem::MatchingLine { entry_point_index, line });
            }
        }
    }

    /// Returns the selection that fills `token_limit`: list items up to `LIST_BUDGET_FRACTION`,
    /// then `increments`, then the remaining list items.
    fn fit_code(
        &self,
        mut increments: Vec<ExcerptIncrement>,
        token_limit: usize,
        count_tokens: impl Fn(&(PackCode, OmittedCodeCounts)) -> usize,
    ) -> (PackCode, OmittedCodeCounts) {
        let measure = |item_count, increments: &[ExcerptIncrement]| {
            count_tokens(&self.build_code(item_count, increments))
        };
        let total_count = self.list_items.len();
        let base_tokens = measure(0, &[]);
        let list_tokens = token_limit.saturating_sub(base_tokens) as f32 * LIST_BUDGET_FRACTION;
        let list_limit = base_tokens + list_tokens as usize;
        let mut item_count = find_max_count(list_limit, total_count, |count| measure(count, &[]));

        let (code, omitted) = self.build_code(item_count, &[]);
        if omitted.entry_points > 0 {
            increments.retain(|increment| increment.entry_point_index < code.entry_points.len());
        }
        let increment_count = find_max_count(token_limit, increments.len(), |count| {
            measure(item_count, &increments[..count])
        });
        increments.truncate(increment_count);

        item_count += find_max_count(token_limit, total_count - item_count, |count| {
            measure(item_count + count, &increments)
        });
        self.build_code(item_count, &increments)
    }

    /// Returns the first `item_count` list items with the code of `increments`.
    fn build_code(
        &self,
        item_count: usize,
        increments: &[ExcerptIncrement],
    ) -> (PackCode, OmittedCodeCounts) {
        let mut code = PackCode::default();
        let (listed_items, omitted_items) = self.list_items.split_at(item_count);
        for item in listed_items.iter().cloned() {
            match item {
                ListItem::EntryPoint => {
                    code.entry_points.push(self.entry_points[code.entry_points.len()].clone());
                    code.confidence = self.confidence;
                }
                ListItem::File(file) => code.files.push(file),
                ListItem::Test(test) => code.tests.push(test),
                ListItem::CallPath(symbols) => code.call_path = symbols,
                ListItem::Neighbors { entry_point_index, callers, callees } => {
                    code.entry_points[entry_point_index].callers = callers;
                    code.entry_points[entry_point_index].callees = callees;
                }
                ListItem::MatchingLine { entry_point_index, line } => {
                    code.entry_points[entry_point_index].matching_line = Some(line);
                }
            }
        }

        let complete_count = self.add_excerpts(&mut code.entry_points, increments);
        let mut omitted = OmittedCodeCounts {
            code: code.entry_points.len() - complete_count,
            ..OmittedCodeCounts::default()
        };
        for item in omitted_items {
            match item {
                ListItem::EntryPoint => omitted.entry_points += 1,
                ListItem::File(_) => omitted.files += 1,
                ListItem::Test(_) => omitted.tests += 1,
                _ => {}
            }
        }
        (code, omitted)
    }

    /// Adds the code of `increments` to `entry_points`, and appends each entry point that has an
    /// increment but is not listed. Returns the number of complete excerpts.
    fn add_excerpts(
        &self,
        entry_points: &mut Vec<EntryPoint>,
        increments: &[ExcerptIncrement],
    ) -> usize {
        let mut line_counts = vec![0; self.entry_points.len()];
        for increment in increments {
            let line_count = &mut line_counts[increment.entry_point_index];
            *line_count = increment.line_count.max(*line_count);
        }

        let listed_count = entry_points.len();
        let mut complete_count = 0;
        for (index, line_count) in line_counts.into_iter().enumerate() {
            if line_count == 0 {
                continue;
            }
            let entry_point = if index < listed_count {
                &mut entry_points[index]
            } else {
                entry_points.push_mut(self.entry_points[index].clone())
            };
            entry_point.code = Some(self.excerpts[index].format_code(line_count));
            entry_point.matching_line = None;
            complete_count += usize::from(self.excerpts[index].is_complete(line_count));
        }
        complete_count
    }
}

/// Returns the largest count up to `max_count` whose `count_tokens` is within `token_limit`, or 0
/// if there is no such count.
fn find_max_count(
    token_limit: usize,
    max_count: usize,
    count_tokens: impl Fn(usize) -> usize,
) -> usize {
    fit_items(token_limit, max_count, |count| count, |&count| count_tokens(count)).unwrap_or(0)
}
