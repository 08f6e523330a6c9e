//! Converts ranked candidates to the items of a pack.

use rustc_hash::FxHashMap;

use super::items::{EntryPoint, LikelyTest, RankedFile, RankingReasons};
use crate::extract::build_test_commands;
use crate::graph::CALL_EDGES;
use crate::index::Snapshot;
use crate::rank::goal::TaskType;
use crate::rank::model::{RankingModel, RankingStage};
use crate::rank::{
    RankedCandidate, Ranking, SignalContribution, calibrate_probability, compute_probabilities,
    round_probability,
};
use crate::resolve::SymbolId;
use crate::search::SymbolInfo;
use crate::text::print::truncate_chars;

/// The maximum number of signals that `explain` lists for one item.
const MAX_CONTRIBUTIONS: usize = 6;
const MAX_TODOS: usize = 2;
const MAX_TODO_CHARS: usize = 100;
/// The maximum line count of an overload stub, which is omitted if another overload ranks higher.
const MAX_OVERLOAD_STUB_LINES: u32 = 3;

pub struct PackItemBuilder<'a> {
    pub snapshot: &'a Snapshot,
    pub ranking: &'a Ranking,
    pub model: &'a RankingModel,
    pub task_type: TaskType,
    /// Whether items include the contribution of each signal.
    pub explain: bool,
}

impl PackItemBuilder<'_> {
    /// Returns the top `limit` symbols with their calibrated probabilities, excluding each symbol
    /// that is redundant with a higher-ranked symbol.
    pub fn select_distinct_symbols(&self, limit: usize) -> Vec<(&RankedCandidate, f32)> {
        let symbols = &self.ranking.symbols;
        let probabilities = compute_probabilities(symbols, symbols.len());
        let mut selected: Vec<(&RankedCandidate, f32)> = Vec::new();
        for (candidate, (id, probability)) in symbols.iter().zip(probabilities) {
            if selected.len() < limit
                && !selected.iter().any(|(other, _)| self.is_redundant_with(id, other.symbol))
            {
                selected.push((candidate, calibrate_probability(probability)));
            }
        }
        selected
    }

    /// Returns the first line of the earliest of `others` that is nested in the symbol `id`.
    pub fn find_first_nested_line(&self, id: SymbolId, others: &[SymbolId]) -> Option<usize> {
        let nested = others.iter().filter(|&&other| other != id && self.is_nested_in(other, id));
        nested
            .map(|&other| self.snapshot.get_symbol(other).decorator_line.to_native() as usize)
            .min()
    }

    fn is_nested_in(&self, id: SymbolId, outer_id: SymbolId) -> bool {
        let inner = &self.snapshot.get_symbol(id).bytes;
        let outer = &self.snapshot.get_symbol(outer_id).bytes;
        id.file == outer_id.file && outer.start <= inner.start && inner.end <= outer.end
    }

    /// Returns `true` if `id` is nested in the function `other_id`, or is a stub overload of
    /// `other_id`.
    fn is_redundant_with(&self, id: SymbolId, other_id: SymbolId) -> bool {
        if id.file != other_id.file {
            return false;
        }
        let symbol = self.snapshot.get_symbol(id);
        let other = self.snapshot.get_symbol(other_id);
        let is_nested = other.kind.is_callable() && self.is_nested_in(id, other_id);
        let is_stub_overload = other.name == symbol.name
            && other.container == symbol.container
            && symbol.end_line < symbol.start_line + MAX_OVERLOAD_STUB_LINES;
        is_nested || is_stub_overload
    }

    /// Returns the file for `candidate`. Its reasons do not repeat those of `entry_points`.
    pub fn build_ranked_file(
        &self,
        candidate: &RankedCandidate,
        entry_points: &[SymbolId],
    ) -> RankedFile {
        let file = candidate.symbol.file;
        let mut reasons = self.build_reasons(candidate, RankingStage::File);
        let symbols = self.ranking.symbols.iter().filter(|ranked| ranked.symbol.file == file);
        for symbol in symbols.filter(|ranked| entry_points.contains(&ranked.symbol)) {
            let symbol_reasons = self.build_reasons(symbol, RankingStage::Symbol).why;
            let definition = format!("defines {}", self.snapshot.get_name(symbol.symbol));
            reasons.why.retain(|reason| *reason != definition && !symbol_reasons.contains(reason));
        }
        RankedFile { path: self.snapshot.get_path(file).to_string(), reasons }
    }

    /// Returns the entry point for `candidate`, without neighbors and source lines.
    pub fn build_entry_point(&self, candidate: &RankedCandidate, probability: f32) -> EntryPoint {
        EntryPoint {
            symbol: SymbolInfo::new(self.snapshot, candidate.symbol),
            probability: round_probability(probability),
            reasons: self.build_reasons(candidate, RankingStage::Symbol),
            callers: Vec::new(),
            callees: Vec::new(),
            todos: self.list_todos(candidate.symbol),
            matching_line: None,
            code: None,
        }
    }

    pub fn build_likely_test(&self, candidate: &RankedCandidate) -> LikelyTest {
        let snapshot = self.snapshot;
        let path = snapshot.get_path(candidate.symbol.file);
        let read_file = |path: &str| snapshot.find_file(path).map(|file| snapshot.read_text(file));
        LikelyTest {
            path: path.to_string(),
            command: build_test_commands(&[path], &read_file).pop(),
            signals: self.list_contributions(candidate, RankingStage::Test),
        }
    }

    /// Returns the most relevant callers of `symbol`, each with the line of its first call.
    pub fn list_callers(&self, symbol: SymbolId) -> Vec<String> {
        let limit = match self.task_type {
            // Refactoring tasks list more callers, because the call sites must be updated.
            TaskType::Refactor => 6,
            TaskType::Perf => 2,
            _ => 3,
        };
        let callers = self
            .snapshot
            .find_users(symbol, CALL_EDGES)
            .iter()
            .filter_map(|neighbor| Some((neighbor.node.as_symbol()?, neighbor.lines[0])))
            .collect();
        self.format_top_neighbors(symbol, callers, limit)
    }

    /// Returns the most relevant callees of `symbol`, each with the line of its definition.
    pub fn list_callees(&self, symbol: SymbolId) -> Vec<String> {
        let limit = match self.task_type {
            // Performance tasks list more callees, because callees account for most execution time.
            TaskType::Perf => 6,
            TaskType::Refactor => 2,
            _ => 3,
        };
        let callees = self
            .snapshot
            .find_uses(symbol, CALL_EDGES)
            .iter()
            .filter_map(|neighbor| neighbor.node.as_symbol())
            .map(|callee| (callee, self.snapshot.get_symbol(callee).start_line.into()))
            .collect();
        self.format_top_neighbors(symbol, callees, limit)
    }

    /// Formats at most `limit` of the `neighbors` of `symbol`: ranked symbols first, then symbols
    /// in the same file. Tests are excluded unless `symbol` is a test.
    fn format_top_neighbors(
        &self,
        symbol: SymbolId,
        mut neighbors: Vec<(SymbolId, u32)>,
        limit: usize,
    ) -> Vec<String> {
        let includes_tests = self.snapshot.is_test(symbol);
        neighbors.retain(|&(id, _)| id != symbol && (includes_tests || !self.snapshot.is_test(id)));

        let ranks: FxHashMap<SymbolId, usize> =
            self.ranking.symbols.iter().map(|candidate| candidate.symbol).zip(0..).collect();
        neighbors.sort_by_cached_key(|&(id, _)| {
            (ranks.get(&id).copied().unwrap_or(usize::MAX), id.file != symbol.file, id)
        });
        neighbors.dedup_by_key(|&mut (id, _)| id);
        neighbors
            .iter()
            .take(limit)
            .map(|&(id, line)| self.format_neighbor(symbol, id, line))
            .collect()
    }

    /// Formats `neighbor` as `Name path:line`. Omits the path or the container name if `symbol` has
    /// the same path or container.
    fn format_neighbor(&self, symbol: SymbolId, neighbor: SymbolId, line: u32) -> String {
        let name = self.snapshot.format_qualified_name(neighbor);
        if neighbor.file != symbol.file {
            return format!("{name} {}:{line}", self.snapshot.get_path(neighbor.file));
        }
        let container_prefix = format!("{}.", self.snapshot.get_symbol(symbol).container);
        format!("{} :{line}", name.strip_prefix(&container_prefix).unwrap_or(&name))
    }

    /// Returns the first `MAX_TODOS` TODO comments in the symbol `id`, each prefixed with its line
    /// number. For a function, includes the comments in nested symbols.
    fn list_todos(&self, id: SymbolId) -> Vec<String> {
        let symbol = self.snapshot.get_symbol(id);
        let lines = symbol.start_line..=symbol.end_line;
        self.snapshot
            .get_facts(id.file)
            .todos
            .iter()
            .filter(|todo| {
                todo.symbol == id.index || (symbol.kind.is_callable() && lines.contains(&todo.line))
            })
            .take(MAX_TODOS)
            .map(|todo| format!("{} {}", todo.line, truncate_chars(&todo.text, MAX_TODO_CHARS)))
            .collect()
    }

    fn build_reasons(&self, candidate: &RankedCandidate, stage: RankingStage) -> RankingReasons {
        RankingReasons {
            why: self.ranking.list_reasons(self.snapshot, candidate, self.model.get_weights(stage)),
            signals: self.list_contributions(candidate, stage),
        }
    }

    fn list_contributions(
        &self,
        candidate: &RankedCandidate,
        stage: RankingStage,
    ) -> Vec<SignalContribution> {
        if !self.explain {
            return Vec::new();
        }
        let mut contributions = candidate.compute_contributions(self.model.get_weights(stage));
        contributions.truncate(MAX_CONTRIBUTIONS);
        contributions
    }
}
