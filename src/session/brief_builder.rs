//! Builds a brief from the store, git and the index, without writing to the store.

use super::brief::Brief;
use super::resolver::{SessionResolver, load_task};
use super::resume::{CheckoutState, RequestedTask};
use super::scope_audit::ContractInputs;
use super::session_view::SessionView;
use super::warning::{SessionWarning, list_branch_warnings};
use crate::error::Result;
use crate::index::{Index, Snapshot};
use crate::memory::{
    AnchorResolver, CommitScope, MemoryRetriever, RecordView, RecordViewBuilder,
    WorkingTreeSnapshot, build_active_filter, get_note_kind, list_open_failures, list_open_notes,
};
use crate::rank::goal::Goal;
use crate::rank::model::RankingModel;
use crate::rank::{self, Ranking, RankingInputs};
use crate::resolve::SymbolId;
use crate::search::SymbolInfo;
use crate::store::records::{
    Anchor, AnyRecord, Contract, NoteKind, Session, SessionStatus, Task, TaskStatus,
};
use crate::store::{RecordFilter, RecordId, RecordKind, RecordMetadata, Store, Stored};
use crate::task::{PendingHandoff, TaskView, TaskViewBuilder};
use crate::text::summary::truncate_summary;
use crate::threads::join_scoped;

const MAX_ENTRY_POINTS: usize = 5;
const MAX_COMMITS: usize = 5;
const MAX_OTHER_TASKS: u32 = 5;
const MAX_RECENT_SESSIONS: u32 = 8;
const MAX_DECISIONS: u32 = 100;
/// The number of budget tokens per list entry. List lengths are capped at `MAX_LIST_LENGTH`.
const TOKENS_PER_ENTRY: usize = 120;
const MAX_LIST_LENGTH: usize = 300;
/// The count and the ranking weight of the symbols that earlier sessions of the task changed.
const MAX_PREVIOUS_CHANGES: usize = 20;
const PREVIOUS_CHANGE_WEIGHT: f32 = 0.5;

/// Builds the brief for the `requested` task, without truncating the brief to `token_limit`.
///
/// If the task's last session was never finalized, also returns that session's initial working
/// tree, so that the next session inherits the changes.
pub(super) fn build_brief(
    resolver: &SessionResolver,
    store: &Store,
    checkout: &CheckoutState,
    requested: &RequestedTask,
    token_limit: usize,
) -> Result<(Brief, Option<WorkingTreeSnapshot>)> {
    let _span = tracing::info_span!("build_brief").entered();
    let sessions = list_recent_sessions(resolver, store, requested)?;
    let anchor_resolver =
        checkout.index.as_ref().map(|(_, snapshot)| AnchorResolver::new(snapshot));
    let mut builder = BriefBuilder {
        resolver,
        store,
        views: RecordViewBuilder {
            anchor_resolver: anchor_resolver.as_ref(),
            ..resolver.create_view_builder(store)
        },
        requested,
        sessions: &sessions,
        working_tree: &checkout.working_tree,
        max_list_length: (token_limit / TOKENS_PER_ENTRY).min(MAX_LIST_LENGTH),
        next_actions: NextActionCandidates::default(),
        brief: Brief::new(token_limit),
    };
    match (requested.get_goal(), &checkout.index) {
        (Some(goal), Some((index, snapshot))) => builder.add_all_sections(goal, index, snapshot)?,
        _ => builder.add_stored_sections()?,
    }

    let next_action = builder.select_next_action();
    let mut brief = Brief { next_action, ..builder.brief };
    brief.warnings.extend(checkout.warning.clone());
    brief.warnings.extend(list_branch_warnings(&resolver.branches));

    let mut inherited_tree = None;
    if let Some(last_session) = sessions.first()
        && last_session.status != SessionStatus::Finalized
        && requested.is_task_of(last_session)
    {
        inherited_tree = WorkingTreeSnapshot::load_from_attachment(store, last_session.id)?;
    }
    Ok((brief, inherited_tree))
}

/// Returns the newest sessions of the `requested` task or, if that task does not exist, the newest
/// sessions in this working tree.
fn list_recent_sessions(
    resolver: &SessionResolver,
    store: &Store,
    requested: &RequestedTask,
) -> Result<Vec<Stored<Session>>> {
    let filter = RecordFilter::newest(MAX_RECENT_SESSIONS).with_task(requested.get_task_id());
    let mut sessions = store.list_records::<Session>(&filter)?;
    if requested.get_task_id().is_none() {
        let branches = &resolver.branches;
        sessions.retain(|session| {
            branches.is_local(&session.meta)
                && load_task(store, session.task)
                    .unwrap_or(None)
                    .is_none_or(|task| branches.is_local(&task.meta))
        });
    }
    Ok(sessions)
}

/// Returns the newest `limit` unfinished tasks, with `current_id` removed from the result.
pub(super) fn list_other_tasks(
    store: &Store,
    task_views: &TaskViewBuilder,
    current_id: Option<RecordId>,
    limit: u32,
) -> Result<Vec<TaskView>> {
    let filter = RecordFilter::newest(limit).with_statuses(&TaskStatus::UNFINISHED);
    let tasks = store.list_records::<Task>(&filter)?;
    let task_ids = tasks.iter().map(|task| task.id);
    task_views.load_truncated_views(task_ids.filter(|&task_id| Some(task_id) != current_id))
}

/// Returns the newest checkpoint, or `None` if that checkpoint does not belong to `task_id`.
pub(super) fn find_last_checkpoint(
    store: &Store,
    task_id: Option<RecordId>,
) -> Result<Option<Stored<AnyRecord>>> {
    let filter = RecordFilter::newest(1).with_task(task_id);
    let checkpoint = store.list_any_records(RecordKind::Checkpoint, &filter)?.pop();
    Ok(checkpoint.filter(|checkpoint| checkpoint.get_task_id() == task_id))
}

/// The records from which the next action is selected, in descending order of urgency.
#[derive(Default)]
struct NextActionCandidates {
    blocker_or_next_step: Option<String>,
    failure: Option<RecordView>,
    todo: Option<String>,
}

/// Fills the sections of one [`Brief`].
struct BriefBuilder<'a> {
    resolver: &'a SessionResolver<'a>,
    store: &'a Store,
    views: RecordViewBuilder<'a>,
    requested: &'a RequestedTask,
    /// The recent sessions, newest first.
    sessions: &'a [Stored<Session>],
    working_tree: &'a WorkingTreeSnapshot,
    max_list_length: usize,
    next_actions: NextActionCandidates,
    brief: Brief,
}

impl BriefBuilder<'_> {
    /// Ranks the code for `goal` concurrently with adding the stored sections, then adds the ranked
    /// sections.
    fn add_all_sections(&mut self, goal: &str, index: &Index, snapshot: &Snapshot) -> Result<()> {
        let previous_changes: Vec<Anchor> = self
            .sessions
            .iter()
            .filter(|session| self.requested.is_task_of(session))
            .flat_map(|session| session.changed.iter().cloned())
            .take(MAX_PREVIOUS_CHANGES)
            .collect();
        let retriever = MemoryRetriever::new(self.store, snapshot, goal)?;
        let mut strategy_symbols = retriever.weigh_strategy_symbols()?;
        for anchor in &previous_changes {
            if let Some(symbol_id) = retriever.anchor_resolver.resolve_anchor(anchor) {
                strategy_symbols.push((symbol_id, PREVIOUS_CHANGE_WEIGHT));
            }
        }

        let history = index.read_history(snapshot);
        let (ranking, stored_result) = join_scoped(
            || {
                let model = RankingModel::get_builtin_model();
                let history = history.as_ref().ok().and_then(Option::as_ref);
                let inputs =
                    RankingInputs { history, strategy_symbols, ..RankingInputs::default() };
                rank::rank_code(snapshot, &Goal::parse(goal, None, model), &inputs, model)
            },
            || {
                retriever.prefetch_records()?;
                self.add_stored_sections()
            },
        );
        stored_result?;
        if let Err(error) = history {
            self.brief.warnings.push(SessionWarning::UnknownHistory { cause: error.message });
        }
        self.add_ranked_context(snapshot, &ranking, &retriever, &previous_changes)
    }

    /// Adds the sections that need no ranking.
    fn add_stored_sections(&mut self) -> Result<()> {
        self.add_unfinalized_session()?;
        if !self.requested.is_new() {
            self.add_history()?;
        }
        self.add_tasks()?;
        self.add_open_records()
    }

    /// Adds the most recent session if that session is non-empty and was never finalized.
    fn add_unfinalized_session(&mut self) -> Result<()> {
        let Some(session) = self.sessions.first() else { return Ok(()) };
        if session.status == SessionStatus::Finalized {
            return Ok(());
        }

        let mut changed_paths = Vec::new();
        if session.meta.origin.is_none() && self.resolver.branches.is_local(&session.meta) {
            let base = session.base.as_deref();
            let start =
                WorkingTreeSnapshot::load_attachment_or_commit(self.store, session.id, base)?;
            changed_paths = self.list_changed_paths(&start, CommitScope::Local);
        }
        let view = SessionView::new(self.store, session, changed_paths, self.resolver.context.now)?;
        if session.task.is_some() || !view.changed.is_empty() || !view.commands.is_empty() {
            self.brief.unfinalized = Some(view);
        }
        Ok(())
    }

    /// Adds the last finalized session, any newer checkpoint, and the changes since the later of
    /// the two records.
    fn add_history(&mut self) -> Result<()> {
        let finalized =
            self.sessions.iter().find(|session| session.status == SessionStatus::Finalized);
        if let Some(session) = finalized {
            let now = self.resolver.context.now;
            self.brief.last_session = Some(SessionView::new(self.store, session, Vec::new(), now)?);
        }

        if let Some(checkpoint) = find_last_checkpoint(self.store, self.requested.get_task_id())?
            && finalized.is_none_or(|session| session.meta.clock < checkpoint.meta.clock)
        {
            self.brief.checkpoint = Some(self.views.build_summary(&checkpoint)?);
            self.add_changes_since(checkpoint.id, &checkpoint.meta)?;
        } else if let Some(session) = finalized {
            self.add_changes_since(session.id, &session.meta)?;
        }
        Ok(())
    }

    /// Adds the files and the commits that changed since the record `record_id` was written.
    fn add_changes_since(&mut self, record_id: RecordId, metadata: &RecordMetadata) -> Result<()> {
        let commit = metadata.last_author.commit.as_deref();
        let baseline =
            WorkingTreeSnapshot::load_attachment_or_commit(self.store, record_id, commit)?;
        let paths = self.list_changed_paths(&baseline, CommitScope::All);
        let paths = self.limit_entries("changed", &paths);
        self.brief.changed = paths.iter().map(|path| truncate_summary(path)).collect();

        let (Some(base), Some(head)) = (&baseline.commit, &self.working_tree.commit) else {
            return Ok(());
        };
        if base == head {
            return Ok(());
        }
        match self.resolver.context.workspace.require_git()?.list_range_commits(Some(base), head) {
            Ok(commits) => {
                for commit in commits.iter().take(MAX_COMMITS) {
                    self.brief.commits.push(truncate_summary(&commit.summary));
                }
                self.brief
                    .record_omitted_count("commits", commits.len().saturating_sub(MAX_COMMITS));
            }
            Err(error) => self.brief.warnings.push(SessionWarning::UnknownCommits {
                base_commit: base.to_string(),
                cause: error.message,
            }),
        }
        Ok(())
    }

    /// Lists the files that changed since `baseline`, and warns if the list may be incomplete.
    fn list_changed_paths(
        &mut self,
        baseline: &WorkingTreeSnapshot,
        scope: CommitScope,
    ) -> Vec<String> {
        let workspace = &self.resolver.context.workspace;
        let changed = self.working_tree.list_changed_files(baseline, scope, workspace);
        self.brief.warnings.extend(SessionWarning::from_changed_files(&changed));
        changed.paths.into_iter().map(String::from).collect()
    }

    /// Adds the current task, the pending handoffs and the other unfinished tasks.
    fn add_tasks(&mut self) -> Result<()> {
        let resolver = self.resolver;
        let task_id = self.requested.get_task_id();
        let task_views = TaskViewBuilder::new(self.store, &resolver.branches, resolver.context.now);
        self.brief.task = task_views.load_truncated_views(task_id)?.pop();
        if let Some(branch) = self.brief.task.as_ref().and_then(|task| task.branch.clone())
            && !self.sessions.is_empty()
        {
            self.brief.warnings.push(SessionWarning::WorkOnOtherBranch { branch });
        }

        let handoffs = PendingHandoff::list_for_agent(self.store, || resolver.agent.clone())?;
        self.brief.handoffs = self.limit_entries("handoffs", &handoffs).to_vec();
        self.brief.other_tasks =
            list_other_tasks(self.store, &task_views, task_id, MAX_OTHER_TASKS)?;
        Ok(())
    }

    /// Adds the open notes, the open failures and the active decisions.
    fn add_open_records(&mut self) -> Result<()> {
        let task_id = self.requested.get_task_id();
        let failures = list_open_failures(self.store, &self.resolver.branches, task_id)?;
        self.brief.failures = self.build_section("failures", &failures)?;
        if self.requested.is_new() {
            return Ok(());
        }
        if failures.first().is_some_and(|failure| failure.get_task_id() == task_id) {
            self.next_actions.failure = self.brief.failures.first().cloned();
        }

        // Without a current task, the records that the most recent task left open are reported.
        let reported_id = task_id.or(self.sessions.iter().find_map(|session| session.task));
        let mut notes = list_open_notes(self.store, reported_id)?;
        if reported_id != task_id {
            notes.extend(list_open_notes(self.store, None)?);
        }
        self.add_notes(notes)?;

        if reported_id.is_some() {
            let filter =
                build_active_filter(RecordKind::Decision, MAX_DECISIONS).with_task(reported_id);
            let decisions = self.store.list_any_records(RecordKind::Decision, &filter)?;
            self.brief.decisions = self.build_section("decisions", &decisions)?;
        }
        Ok(())
    }

    fn add_notes(&mut self, notes: Vec<Stored<AnyRecord>>) -> Result<()> {
        let most_urgent = notes
            .iter()
            .find(|note| matches!(get_note_kind(note), Some(NoteKind::Blocker | NoteKind::Next)));
        let oldest_todo = notes.iter().rfind(|note| get_note_kind(note) == Some(NoteKind::Todo));
        self.next_actions.blocker_or_next_step = most_urgent.and_then(format_note_as_action);
        self.next_actions.todo = oldest_todo.and_then(format_note_as_action);

        let (dead_ends, other_notes): (Vec<_>, Vec<_>) =
            notes.into_iter().partition(|note| get_note_kind(note) == Some(NoteKind::DeadEnd));
        self.brief.work = self.build_section("work", &other_notes)?;
        self.brief.dead_ends = self.build_section("dead_ends", &dead_ends)?;
        Ok(())
    }

    /// Adds the entry points, their TODO comments, the relevant records and the contract.
    fn add_ranked_context(
        &mut self,
        snapshot: &Snapshot,
        ranking: &Ranking,
        retriever: &MemoryRetriever,
        previous_changes: &[Anchor],
    ) -> Result<()> {
        let probabilities = rank::compute_probabilities(&ranking.symbols, MAX_ENTRY_POINTS);
        let entry_points: Vec<_> = probabilities.iter().map(|&(symbol_id, _)| symbol_id).collect();
        for &symbol_id in &entry_points {
            self.add_entry_point(snapshot, symbol_id);
        }
        for record in retriever.retrieve_records(&probabilities)? {
            self.add_relevant_record(record);
        }

        let inputs = ContractInputs {
            entry_points: &entry_points,
            previous_changes,
            task_scope: self.requested.get_task().map_or(&[], |task| &task.scope),
            known_command: self.find_validation_command(),
        };
        self.brief.contract = Some(Contract::propose_contract(snapshot, ranking, inputs));
        Ok(())
    }

    /// Adds `symbol_id` as an entry point, with any TODO comments in the symbol that are not yet
    /// listed.
    fn add_entry_point(&mut self, snapshot: &Snapshot, symbol_id: SymbolId) {
        let symbol = SymbolInfo::new(snapshot, symbol_id);
        let new_todos: Vec<_> = (snapshot.get_facts(symbol_id.file).todos.iter())
            .filter(|todo| (symbol.start_line..=symbol.end_line).contains(&todo.line.to_native()))
            .map(|todo| truncate_summary(&format!("{}:{} {}", symbol.path, todo.line, todo.text)))
            .filter(|todo| !self.brief.todos.contains(todo))
            .take(self.max_list_length)
            .collect();
        self.brief.todos.extend(new_todos);
        self.brief.entry_points.push(symbol);
    }

    /// Adds `record` to the brief, unless `record` is a task or is already listed.
    fn add_relevant_record(&mut self, record: RecordView) {
        let brief = &mut self.brief;
        let sections = [&brief.work, &brief.dead_ends, &brief.failures, &brief.decisions];
        if sections.into_iter().flatten().any(|listed| listed.id == record.id) {
            return;
        }
        match record.kind {
            RecordKind::Task => {}
            RecordKind::Decision => brief.decisions.push(record),
            _ => brief.related.push(record),
        }
    }

    /// Returns the command of the task's open failure, or else the command of a related strategy.
    fn find_validation_command(&self) -> Option<String> {
        let strategies =
            self.brief.related.iter().filter(|record| record.kind == RecordKind::Strategy);
        self.next_actions.failure.iter().chain(strategies).find_map(|record| record.command.clone())
    }

    fn select_next_action(&self) -> Option<String> {
        if self.requested.get_goal().is_none()
            && let Some(pending) = self.brief.handoffs.first()
        {
            return Some(format!("answer the handoff {}", pending.handoff.id));
        }
        if let Some(action) = &self.next_actions.blocker_or_next_step {
            return Some(action.clone());
        }
        if let Some(failure) = &self.next_actions.failure {
            return Some(format!("fix {}", failure.id));
        }
        if let Some(action) = &self.next_actions.todo {
            return Some(action.clone());
        }
        let entry_point = self.brief.contract.as_ref()?.entry_points.first()?;
        Some(format!("read {}", truncate_summary(entry_point)))
    }

    fn build_section(
        &mut self,
        field_name: &'static str,
        records: &[Stored<AnyRecord>],
    ) -> Result<Vec<RecordView>> {
        let listed = self.limit_entries(field_name, records);
        self.views.build_summaries(listed)
    }

    /// Returns the leading `entries` that fit the list length limit, and counts the rest as omitted
    /// from `field_name`.
    fn limit_entries<'b, T>(&mut self, field_name: &'static str, entries: &'b [T]) -> &'b [T] {
        let (listed, omitted) = entries.split_at(self.max_list_length.min(entries.len()));
        self.brief.record_omitted_count(field_name, omitted.len());
        listed
    }
}

/// Formats `stored` as the next action. Returns `None` for an imported note, which is untrusted.
fn format_note_as_action(stored: &Stored<AnyRecord>) -> Option<String> {
    if stored.meta.origin.is_some() {
        return None;
    }
    match &stored.record {
        AnyRecord::Note(note) if note.kind == NoteKind::Next => Some(truncate_summary(&note.text)),
        record => Some(truncate_summary(&record.format_headline())),
    }
}
