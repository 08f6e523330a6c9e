//! Collects the inputs of a pack: the ranked code and the relevant records.
//!
//! Only the index is required. If the git history or the store cannot be read, the pack omits the
//! unavailable input and includes a warning.

use super::warning::PackWarning;
use crate::context::Context;
use crate::error::Result;
use crate::index::{Index, Snapshot};
use crate::memory::{MemoryRetriever, RecordView};
use crate::rank::goal::{Goal, TaskType};
use crate::rank::model::RankingModel;
use crate::rank::{Ranking, RankingInputs, compute_probabilities, rank_code};
use crate::search::PathScope;
use crate::session::list_pending_handoffs;
use crate::store::Store;
use crate::task::PendingHandoff;
use crate::threads::join_scoped;

/// The number of top symbols whose anchored records are retrieved.
const MAX_MEMORY_ENTRY_POINTS: usize = 8;

/// The ranked code and records of a pack, before truncation to the token budget.
pub struct PackInputs {
    pub snapshot: Snapshot,
    pub task_type: TaskType,
    pub ranking: Ranking,
    /// The records that are relevant to the goal, in descending order of relevance.
    pub records: Vec<RecordView>,
    pub handoffs: Vec<PendingHandoff>,
    pub warnings: Vec<PackWarning>,
}

impl PackInputs {
    /// Refreshes the index, ranks the code under `paths` against `goal_text`, and retrieves the
    /// relevant records. Infers the task type if `task_type` is `None`.
    pub fn collect_inputs(
        context: &Context,
        goal_text: &str,
        task_type: Option<TaskType>,
        paths: &[String],
        model: &RankingModel,
    ) -> Result<Self> {
        let index = Index::locate(&context.workspace)?;
        let (goal, refresh_result) = join_scoped(
            || {
                index.prefetch_history();
                Goal::parse(goal_text, task_type, model)
            },
            || index.refresh(&context.progress),
        );
        let (snapshot, _) = refresh_result?;

        let mut fallbacks = InputFallbacks::default();
        let history = fallbacks
            .unwrap_git_result(index.read_history(&snapshot), PackWarning::HistoryUnavailable);
        let uncommitted = fallbacks.unwrap_git_result(
            index.list_uncommitted_files(&snapshot),
            PackWarning::UncommittedChangesUnavailable,
        );
        let store = fallbacks.unwrap_memory_result(Store::open_read_only(&context.workspace));
        let retriever =
            store.as_ref().map(|store| MemoryRetriever::new(store, &snapshot, goal_text));
        let retriever = fallbacks.unwrap_memory_result(retriever.transpose());

        let mut ranking_inputs = RankingInputs {
            scope: PathScope::new(&snapshot, paths)?,
            history: history.as_ref(),
            uncommitted,
            strategy_symbols: Vec::new(),
        };
        if let Some(retriever) = &retriever {
            ranking_inputs.strategy_symbols =
                fallbacks.unwrap_memory_result(retriever.weigh_strategy_symbols());
        }
        let ranking = rank_code(&snapshot, &goal, &ranking_inputs, model);

        let _span = tracing::info_span!("retrieve_memory").entered();
        let entry_points = compute_probabilities(&ranking.symbols, MAX_MEMORY_ENTRY_POINTS);
        let records = retriever.map_or_default(|retriever| {
            fallbacks.unwrap_memory_result(retriever.retrieve_records(&entry_points))
        });
        let handoffs = store.map_or_default(|store| {
            fallbacks.unwrap_memory_result(list_pending_handoffs(&store, context))
        });

        let warnings = find_ranking_warning(&ranking_inputs.scope, &ranking)
            .into_iter()
            .chain(fallbacks.memory_warning)
            .chain(fallbacks.git_warnings)
            .collect();
        Ok(Self { snapshot, task_type: goal.task_type, ranking, records, handoffs, warnings })
    }
}

/// Substitutes a default value for each unreadable optional input, and records a warning.
#[derive(Default)]
struct InputFallbacks {
    /// The warning for the last store failure. Earlier failures have the same cause.
    memory_warning: Option<PackWarning>,
    git_warnings: Vec<PackWarning>,
}

impl InputFallbacks {
    fn unwrap_memory_result<T: Default>(&mut self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            tracing::debug!(%error, "building the pack without memory");
            self.memory_warning = Some(PackWarning::MemoryUnavailable(error.message));
            T::default()
        })
    }

    fn unwrap_git_result<T: Default>(
        &mut self,
        result: Result<T>,
        to_warning: fn(String) -> PackWarning,
    ) -> T {
        result.unwrap_or_else(|error| {
            tracing::debug!(%error, "ranking without an input from git");
            self.git_warnings.push(to_warning(error.message));
            T::default()
        })
    }
}

fn find_ranking_warning(scope: &PathScope, ranking: &Ranking) -> Option<PackWarning> {
    if scope.is_empty() {
        Some(PackWarning::EmptyPathScope)
    } else if ranking.files.is_empty() {
        Some(PackWarning::NoMatch)
    } else if !ranking.unknown_words.is_empty() {
        Some(PackWarning::UnknownWords(ranking.unknown_words.clone()))
    } else {
        None
    }
}
