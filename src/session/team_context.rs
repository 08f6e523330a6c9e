//! Collects the agents, tasks and memory of a team, optionally filtered to one member.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::budget::TruncatableSection;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{RecordView, RecordViewBuilder, get_note_kind, list_open_notes};
use crate::store::records::{
    AnyRecord, DecisionStatus, FailureStatus, Handoff, Task, TaskStatus, Team, is_same_name,
};
use crate::store::{LinkKind, QueueFilter, RecordFilter, RecordKind, Store, Stored};
use crate::task::{
    AgentProfile, AgentView, BranchTracker, PendingHandoff, TaskView, TaskViewBuilder, TeamView,
    find_team, list_claimable_tasks,
};

/// The number of budget tokens per list entry, which limits how many entries each list loads.
const TOKENS_PER_ENTRY: usize = 50;
const MAX_LIST_LENGTH: usize = 10_000;

/// The current work of a team, optionally filtered to one member.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TeamOverview {
    /// The member that the overview is restricted to.
    pub member: Option<AgentView>,
    /// The number of tasks by status. If `member` is set, only that member's tasks are counted.
    pub counts: BTreeMap<TaskStatus, usize>,
    /// The teams that the overview covers.
    pub teams: Vec<TeamView>,
    /// The agents with their started tasks. Empty if `member` is set.
    pub agents: Vec<AgentView>,
    /// The pending handoffs. If `member` is set, only handoffs that the member sent or can accept.
    pub handoffs: Vec<PendingHandoff>,
    /// The tasks in progress or in review.
    pub active: Vec<TaskView>,
    /// The blocked tasks. If `member` is set, includes the tasks that the member's active tasks
    /// block.
    pub blocked: Vec<TaskView>,
    /// The ready tasks in queue order. If `member` is set, only tasks that the member can claim.
    pub ready: Vec<TaskView>,
    /// The blocker and risk notes of the started tasks. If `member` is set, all open notes of those
    /// tasks.
    pub notes: Vec<RecordView>,
    /// The open failures of the started tasks.
    pub failures: Vec<RecordView>,
    /// The latest decisions. If `member` is set, only decisions on the member's tasks and on their
    /// parents and dependencies.
    pub decisions: Vec<RecordView>,
    /// The number of entries omitted from each list.
    pub omitted: BTreeMap<&'static str, usize>,
}

impl TeamOverview {
    /// Loads the overview of `team_name`, or of all teams if `team_name` is `None`, optionally
    /// filtered to `member_name`. `token_budget` limits how many entries each list loads.
    pub(crate) fn load(
        context: &Context,
        team_name: Option<&str>,
        member_name: Option<&str>,
        token_budget: usize,
    ) -> Result<Self> {
        let store = Store::open_or_empty(&context.workspace)?;
        let agent_names = store.list_agent_names()?;
        if let Some(name) = member_name
            && !agent_names.iter().any(|known_name| is_same_name(known_name, name))
        {
            let message = format!("there is no agent `{name}`");
            let hint = "`taskpack agent list` lists the agents";
            return Err(Error::new(ErrorKind::NotFound, message, hint));
        }

        let branches = BranchTracker::new(&context.workspace);
        let mut builder = TeamOverviewBuilder {
            store: &store,
            tasks: TaskViewBuilder::new(&store, &branches, context.now),
            records: RecordViewBuilder {
                store: &store,
                branches: &branches,
                anchor_resolver: None,
            },
            team: team_name.map(|name| find_team(&store, name)).transpose()?,
            member: member_name.map(|name| store.load_agent_profile(name)).transpose()?,
            list_limit: (token_budget / TOKENS_PER_ENTRY).clamp(1, MAX_LIST_LENGTH),
            overview: Self::default(),
        };
        builder.add_teams_and_agents(agent_names)?;
        builder.add_handoffs()?;
        let started_tasks = builder.add_tasks()?;
        builder.add_notes(&started_tasks)?;
        builder.add_failures(&started_tasks)?;
        builder.add_decisions(&started_tasks)?;
        Ok(builder.overview)
    }

    /// Returns the length and budget weight of each list, in the order of [`Self::to_truncated`].
    pub(crate) fn list_sections(&self) -> [TruncatableSection; 9] {
        [
            TruncatableSection { item_count: self.decisions.len(), weight: 2 },
            TruncatableSection { item_count: self.failures.len(), weight: 2 },
            TruncatableSection { item_count: self.notes.len(), weight: 3 },
            TruncatableSection { item_count: self.blocked.len(), weight: 3 },
            TruncatableSection { item_count: self.ready.len(), weight: 3 },
            TruncatableSection { item_count: self.agents.len(), weight: 6 },
            TruncatableSection { item_count: self.handoffs.len(), weight: 3 },
            TruncatableSection { item_count: self.active.len(), weight: 8 },
            TruncatableSection { item_count: self.teams.len(), weight: 4 },
        ]
    }

    /// Returns a copy whose lists have `lengths`, in the order of [`Self::list_sections`].
    pub(crate) fn to_truncated(&self, lengths: &[usize]) -> Self {
        let mut copy = self.clone();
        let omitted = &mut copy.omitted;
        truncate_section(omitted, "decisions", &mut copy.decisions, lengths[0]);
        truncate_section(omitted, "failures", &mut copy.failures, lengths[1]);
        truncate_section(omitted, "notes", &mut copy.notes, lengths[2]);
        truncate_section(omitted, "blocked", &mut copy.blocked, lengths[3]);
        truncate_section(omitted, "ready", &mut copy.ready, lengths[4]);
        truncate_section(omitted, "agents", &mut copy.agents, lengths[5]);
        truncate_section(omitted, "handoffs", &mut copy.handoffs, lengths[6]);
        truncate_section(omitted, "active", &mut copy.active, lengths[7]);
        truncate_section(omitted, "teams", &mut copy.teams, lengths[8]);
        copy
    }
}

type OmittedCounts = BTreeMap<&'static str, usize>;

/// Truncates the list `name` to `length`, and counts the removed entries in `omitted`.
fn truncate_section<T>(
    omitted: &mut OmittedCounts,
    name: &'static str,
    entries: &mut Vec<T>,
    length: usize,
) {
    record_omitted_count(omitted, name, entries.len().saturating_sub(length));
    entries.truncate(length);
}

fn record_omitted_count(omitted: &mut OmittedCounts, name: &'static str, count: usize) {
    if count > 0 {
        *omitted.entry(name).or_default() += count;
    }
}

/// Fills a [`TeamOverview`], one list at a time.
struct TeamOverviewBuilder<'a> {
    store: &'a Store,
    tasks: TaskViewBuilder<'a>,
    records: RecordViewBuilder<'a>,
    team: Option<Stored<Team>>,
    member: Option<AgentProfile>,
    /// The maximum length of each list.
    list_limit: usize,
    overview: TeamOverview,
}

impl TeamOverviewBuilder<'_> {
    fn add_teams_and_agents(&mut self, mut agent_names: Vec<String>) -> Result<()> {
        let mut teams = match &self.member {
            Some(member) => member.teams.clone(),
            None => self.store.list_records::<Team>(&RecordFilter::all())?,
        };
        if let Some(selected_team) = &self.team {
            teams.retain(|team| team.id == selected_team.id);
            agent_names.retain(|name| selected_team.has_member(name));
        }
        self.overview.teams = teams.iter().map(|team| TeamView::new(team)).collect();

        if let Some(member) = &self.member {
            self.overview.member = Some(AgentView::new(self.store, &member.name)?);
            return Ok(());
        }
        self.truncate_to_list_limit("agents", &mut agent_names);
        for name in agent_names {
            self.overview.agents.push(AgentView::new(self.store, &name)?);
        }
        Ok(())
    }

    /// Adds the relevant pending handoffs, oldest first.
    fn add_handoffs(&mut self) -> Result<()> {
        let mut handoffs = Vec::new();
        for handoff in self.store.list_pending_handoffs(None)?.into_iter().rev() {
            if self.is_relevant_handoff(&handoff)? {
                handoffs.push(handoff);
            }
        }
        self.truncate_to_list_limit("handoffs", &mut handoffs);
        for handoff in handoffs {
            self.overview.handoffs.push(PendingHandoff::new(self.store, &handoff)?);
        }
        Ok(())
    }

    fn is_relevant_handoff(&self, handoff: &Handoff) -> Result<bool> {
        if let Some(member) = &self.member {
            return Ok(member.has_name(&handoff.from) || self.store.is_recipient(member, handoff)?);
        }
        let Some(team) = &self.team else { return Ok(true) };
        let task_team_id =
            self.store.get_optional_record::<Task>(handoff.task)?.and_then(|task| task.team);
        Ok(task_team_id.is_none_or(|team_id| team_id == team.id))
    }

    /// Adds the task counts and the active, blocked and ready lists. Returns the started tasks.
    fn add_tasks(&mut self) -> Result<Vec<Stored<Task>>> {
        use TaskStatus::{Blocked, InProgress, Ready, Review};

        let store = self.store;
        let filter = QueueFilter {
            owner: self.member.as_ref().map(|member| member.name.as_str()),
            role: None,
            team: self.team.as_ref().map(|team| team.id),
            include_teamless: true,
        };
        let mut counts = BTreeMap::new();
        for status in TaskStatus::UNFINISHED.into_iter().chain(TaskStatus::FINISHED) {
            counts.insert(status, store.count_queued_tasks(status, &filter)?);
        }

        let list_task_ids = |status| store.list_queued_tasks(status, &filter, self.list_limit);
        let mut active =
            store.get_tasks([list_task_ids(InProgress)?, list_task_ids(Review)?].concat())?;
        let mut blocked = store.get_tasks(list_task_ids(Blocked)?)?;
        let mut ready_ids = list_task_ids(Ready)?;
        let started_tasks = active
            .iter()
            .chain(&blocked)
            .filter(|task| task.status.is_started())
            .cloned()
            .collect();

        let mut blocked_total = counts[&Blocked];
        let mut ready_total = counts[&Ready];
        if let Some(member) = &self.member {
            ready_ids = list_claimable_tasks(store, member, usize::MAX)?;
            ready_total = ready_ids.len();
            blocked_total += append_dependents(store, &active, &mut blocked)?;
        }
        self.truncate_partial_list("active", &mut active, counts[&InProgress] + counts[&Review]);
        self.truncate_partial_list("blocked", &mut blocked, blocked_total);
        self.truncate_partial_list("ready", &mut ready_ids, ready_total);

        counts.retain(|_, count| *count > 0);
        self.overview.counts = counts;
        self.overview.active = self.tasks.build_truncated_views(&active)?;
        self.overview.blocked = self.tasks.build_truncated_views(&blocked)?;
        self.overview.ready = self.tasks.load_truncated_views(ready_ids)?;
        Ok(started_tasks)
    }

    fn add_notes(&mut self, started_tasks: &[Stored<Task>]) -> Result<()> {
        let mut notes = Vec::new();
        for task in started_tasks {
            if self.member.is_some() && notes.len() < self.list_limit {
                notes.extend(list_open_notes(self.store, Some(task.id))?);
            } else {
                notes.extend(self.store.list_blockers_and_risks(task.id, self.list_limit as u32)?);
            }
        }
        notes.sort_by_key(|note| get_note_kind(note));
        self.overview.notes = self.summarize_records("notes", notes)?;
        Ok(())
    }

    fn add_failures(&mut self, started_tasks: &[Stored<Task>]) -> Result<()> {
        let mut failures = Vec::new();
        for task in started_tasks {
            let remaining_count = self.list_limit - failures.len();
            let filter = RecordFilter::newest(remaining_count as u32)
                .with_task(task.id)
                .with_statuses(&FailureStatus::OPEN);
            let task_failures = self.store.list_any_records(RecordKind::Failure, &filter)?;
            if task_failures.len() == remaining_count {
                let total = self.store.count_records(RecordKind::Failure, &filter)?;
                let omitted_count = total.saturating_sub(remaining_count);
                record_omitted_count(&mut self.overview.omitted, "failures", omitted_count);
            }
            failures.extend(task_failures);
        }
        self.overview.failures = self.summarize_records("failures", failures)?;
        Ok(())
    }

    fn add_decisions(&mut self, started_tasks: &[Stored<Task>]) -> Result<()> {
        let filter =
            RecordFilter::newest(self.list_limit as u32).with_statuses(&[DecisionStatus::Active]);
        let mut decisions = Vec::new();
        if self.member.is_some() {
            let mut related_task_ids = BTreeSet::new();
            for task in started_tasks {
                related_task_ids.insert(task.id);
                related_task_ids.extend(task.parent);
                related_task_ids.extend(task.dependencies.keys().copied());
            }
            for task_id in related_task_ids {
                let task_filter = filter.clone().with_task(task_id);
                decisions.extend(self.store.list_any_records(RecordKind::Decision, &task_filter)?);
            }
        } else {
            decisions = self.store.list_any_records(RecordKind::Decision, &filter)?;
            let total = self.store.count_records(RecordKind::Decision, &filter)?;
            self.truncate_partial_list("decisions", &mut decisions, total);
        }
        self.overview.decisions = self.summarize_records("decisions", decisions)?;
        Ok(())
    }

    /// Returns summaries for the first `list_limit` entries of `records`, and counts the rest as
    /// omitted from the list `name`.
    fn summarize_records(
        &mut self,
        name: &'static str,
        mut records: Vec<Stored<AnyRecord>>,
    ) -> Result<Vec<RecordView>> {
        self.truncate_to_list_limit(name, &mut records);
        self.records.build_summaries(&records)
    }

    /// Truncates the list `name` to `list_limit`, and counts the removed entries as omitted.
    fn truncate_to_list_limit<T>(&mut self, name: &'static str, entries: &mut Vec<T>) {
        truncate_section(&mut self.overview.omitted, name, entries, self.list_limit);
    }

    /// Truncates `entries` to `list_limit`. `total` is the length of the complete list, and the
    /// entries that are not kept are counted as omitted from `name`.
    fn truncate_partial_list<T>(&mut self, name: &'static str, entries: &mut Vec<T>, total: usize) {
        entries.truncate(self.list_limit);
        record_omitted_count(&mut self.overview.omitted, name, total.saturating_sub(entries.len()));
    }
}

/// Appends to `blocked` each unfinished task that depends on a task in `active` and is not already
/// listed. Returns the number of appended tasks.
fn append_dependents(
    store: &Store,
    active: &[Stored<Task>],
    blocked: &mut Vec<Stored<Task>>,
) -> Result<usize> {
    let initial_count = blocked.len();
    for task in active {
        for link in store.list_incoming_links(task.id)? {
            if link.kind == LinkKind::Blocking
                && let Some(dependent) = store.get_record::<Task>(link.dependent)?
                && dependent.status.is_unfinished()
                && blocked.iter().all(|listed| listed.id != dependent.id)
            {
                blocked.push(dependent);
            }
        }
    }
    Ok(blocked.len() - initial_count)
}
