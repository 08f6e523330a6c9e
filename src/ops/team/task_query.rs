//! `task list`, `task show` and `task tree`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ListResponse;
use super::session::build_session_views;
use crate::error::Result;
use crate::memory::{RecordView, RecordViewBuilder, list_open_notes};
use crate::ops::{Context, Operation};
use crate::session::SessionView;
use crate::store::records::{FailureStatus, Task, TaskStatus};
use crate::store::{LinkKind, QueueFilter, RecordFilter, RecordKind, Store};
use crate::task::{
    BranchTracker, HandoffView, MAX_LISTED_RECORDS, TaskDiagram, TaskForest, TaskLinks,
    TaskTreeNode, TaskView, TaskViewBuilder, TaskWarning, find_task, find_team,
};

const MAX_SHOWN_HANDOFFS: u32 = 5;
const MAX_SHOWN_CHECKPOINTS: u32 = 5;
const MAX_SHOWN_SESSIONS: u32 = 10;

/// Lists the unfinished tasks by status, then by priority, then oldest first.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListTasks {
    /// Only tasks with this status.
    pub status: Option<TaskStatus>,
    /// Only tasks that this agent owns.
    pub owner: Option<String>,
    /// Only tasks of this team.
    pub team: Option<String>,
    /// Only tasks that require this role.
    pub role: Option<String>,
    /// Include finished ones, with no limit.
    pub all: bool,
}

impl Operation for ListTasks {
    type Response = ListResponse<TaskView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let store = Store::open_or_empty(&context.workspace)?;
        let team = self.team.map(|name| find_team(&store, &name)).transpose()?;
        let filter = QueueFilter {
            owner: self.owner.as_deref().map(str::trim),
            role: self.role.as_deref().map(str::trim),
            team: team.map(|team| team.id),
            include_teamless: false,
        };
        let statuses = match self.status {
            Some(status) => vec![status],
            None if self.all => [&TaskStatus::UNFINISHED[..], &TaskStatus::FINISHED].concat(),
            None => TaskStatus::UNFINISHED.to_vec(),
        };
        let limit = if self.all { usize::MAX } else { MAX_LISTED_RECORDS as usize };

        let branches = BranchTracker::new(&context.workspace);
        let views = TaskViewBuilder::new(&store, &branches, context.now);
        let mut items = Vec::new();
        let mut total_count = 0;
        for status in statuses {
            for task_id in store.list_queued_tasks(status, &filter, limit - items.len())? {
                items.push(views.load_view(task_id)?);
            }
            total_count += store.count_queued_tasks(status, &filter)?;
        }
        Ok(ListResponse { omitted: total_count - items.len(), items })
    }
}

/// Shows a task with its links, work state and sessions.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ShowTask {
    /// The task's id or goal.
    pub id: String,
}

/// The response to [`ShowTask`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ShowTaskResponse {
    /// The requested task.
    #[serde(flatten)]
    pub task: TaskView,
    /// The task's long description, which supplements the title.
    pub description: String,
    /// The files, directories and globs that the task is expected to change.
    pub scope: Vec<String>,
    /// The blocking dependencies, which must be finished before `task` starts.
    pub depends_on: Vec<TaskView>,
    /// The informational dependencies, which do not block `task`.
    pub related: Vec<TaskView>,
    /// The subtasks of `task`.
    pub subtasks: Vec<TaskView>,
    /// The tasks that have a blocking dependency on `task`.
    pub blocks: Vec<TaskView>,
    /// The latest handoffs.
    pub handoffs: Vec<HandoffView>,
    /// The open notes.
    pub notes: Vec<RecordView>,
    /// The open failures.
    pub failures: Vec<RecordView>,
    /// The latest checkpoints.
    pub checkpoints: Vec<RecordView>,
    /// The latest sessions.
    pub sessions: Vec<SessionView>,
    /// A warning for each link that is ignored because it closes a cycle.
    pub warnings: Vec<TaskWarning>,
}

impl Operation for ShowTask {
    type Response = ShowTaskResponse;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let store = Store::open_or_empty(&context.workspace)?;
        let task = store.require_record::<Task>(find_task(&store, &self.id)?)?;
        let links = TaskLinks::load(&store, task.id)?;
        let filter_newest = |limit| RecordFilter::newest(limit).with_task(task.id);
        let handoffs = store.list_records(&filter_newest(MAX_SHOWN_HANDOFFS))?;
        let sessions = store.list_records(&filter_newest(MAX_SHOWN_SESSIONS))?;
        let failure_filter = filter_newest(MAX_LISTED_RECORDS).with_statuses(&FailureStatus::OPEN);
        let failures = store.list_any_records(RecordKind::Failure, &failure_filter)?;
        let checkpoints = store
            .list_any_records(RecordKind::Checkpoint, &filter_newest(MAX_SHOWN_CHECKPOINTS))?;

        let branches = BranchTracker::new(&context.workspace);
        let tasks = TaskViewBuilder::new(&store, &branches, context.now);
        let records =
            RecordViewBuilder { store: &store, branches: &branches, anchor_resolver: None };
        Ok(ShowTaskResponse {
            task: tasks.build_view(&task)?,
            description: task.description.clone(),
            scope: task.scope.clone(),
            depends_on: tasks.load_truncated_views(links.iter_dependencies(LinkKind::Blocking))?,
            related: tasks
                .load_truncated_views(links.iter_dependencies(LinkKind::Informational))?,
            subtasks: tasks.load_truncated_views(links.iter_dependencies(LinkKind::Subtask))?,
            blocks: tasks.load_truncated_views(links.iter_dependents(LinkKind::Blocking))?,
            handoffs: HandoffView::from_records(&store, &handoffs),
            notes: records.build_summaries(&list_open_notes(&store, Some(task.id))?)?,
            failures: records.build_summaries(&failures)?,
            checkpoints: records.build_summaries(&checkpoints)?,
            sessions: build_session_views(&store, &sessions, context.now)?,
            warnings: links.list_cycle_warnings(&store),
        })
    }
}

/// Shows the unfinished tasks, each with all its subtasks.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowTaskTree {
    /// The task's id or goal.
    pub id: Option<String>,
    /// Include finished tasks.
    pub all: bool,
    /// Draw tasks and dependencies as a Mermaid flowchart.
    pub mermaid: bool,
}

/// The response to [`ShowTaskTree`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TaskTreeResponse {
    /// The tasks in pre-order, so that each task precedes its subtasks.
    pub items: Vec<TaskTreeNode>,
    /// The Mermaid flowchart, if the request set `mermaid`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mermaid: Option<TaskDiagram>,
}

impl Operation for ShowTaskTree {
    type Response = TaskTreeResponse;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let store = Store::open_or_empty(&context.workspace)?;
        let tasks = match &self.id {
            Some(input) => store.get_tasks([find_task(&store, input)?])?,
            None if self.all => store.list_records(&RecordFilter::all())?,
            None => {
                store.list_records(&RecordFilter::all().with_statuses(&TaskStatus::UNFINISHED))?
            }
        };

        let branches = BranchTracker::new(&context.workspace);
        let views = TaskViewBuilder::new(&store, &branches, context.now);
        let forest = TaskForest::new(&store, &views, tasks)?;
        let mermaid = if self.mermaid { Some(forest.build_diagram(&store)?) } else { None };
        Ok(TaskTreeResponse { items: forest.nodes, mermaid })
    }
}
