//! Runs random operations as several agents, and checks the invariants of task ownership.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use taskpack::ErrorKind;
use taskpack::ops::continuity::{AddNote, GetStatus, ResumeSession, RunHealthChecks};
use taskpack::ops::team::{
    AnswerHandoff, ClaimNextTask, ClaimTask, CreateHandoff, CreateTask, CreateTeam, EditTask,
    HandoffView, ListHandoffs, ListTasks, TaskStatus, TaskView, TransitionSession,
};
use taskpack::ops::{Context, Operation, Response};

use super::open_context;
use crate::repo::TestRepo;

const LEAD: &str = "lea";
const AGENTS: [&str; 4] = [LEAD, "ada", "bo", "cy"];
const DEVELOPERS: [&str; 2] = ["ada", "bo"];

/// Maps short ids to tasks.
type TaskMap = BTreeMap<String, TaskView>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum OperationKind {
    Create,
    AddDependency,
    Claim,
    Next,
    Resume,
    SetStatus,
    Assign,
    OfferToAgent,
    OfferToRole,
    Accept,
    Reject,
}

/// The distribution that operations are drawn from. `SetStatus` has twice the weight of the others.
const OPERATION_KINDS: [OperationKind; 12] = [
    OperationKind::Create,
    OperationKind::AddDependency,
    OperationKind::Claim,
    OperationKind::Next,
    OperationKind::Resume,
    OperationKind::SetStatus,
    OperationKind::SetStatus,
    OperationKind::Assign,
    OperationKind::OfferToAgent,
    OperationKind::OfferToRole,
    OperationKind::Accept,
    OperationKind::Reject,
];

/// An operation with random arguments. Each kind uses only some of the fields.
#[derive(Debug)]
struct RandomOperation {
    kind: OperationKind,
    agent: String,
    task_id: String,
    dependency_id: String,
    recipient: &'static str,
    status: &'static str,
    handoff: Option<HandoffView>,
}

impl RandomOperation {
    /// Runs the operation, and returns its response, or null if it was rejected.
    fn run(&self, context: &Context, iteration: usize) -> Value {
        let Self { task_id, recipient, .. } = self;
        let handoff_id = self.handoff.as_ref().map_or("H-zzzzzzzzzzzz", |handoff| &handoff.id);
        match self.kind {
            OperationKind::Create => {
                run_request::<CreateTask>(context, json!({"title": format!("job {iteration}")}))
            }
            OperationKind::AddDependency => {
                let request = json!({"id": task_id, "depends_on": [self.dependency_id]});
                run_request::<EditTask>(context, request)
            }
            OperationKind::Claim => run_request::<ClaimTask>(context, json!({"id": task_id})),
            OperationKind::Next => run_request::<ClaimNextTask>(context, json!({})),
            OperationKind::Resume => {
                run_request::<ResumeSession>(context, json!({"task": task_id}))
            }
            OperationKind::SetStatus => {
                run_request::<EditTask>(context, json!({"id": task_id, "status": self.status}))
            }
            OperationKind::Assign => {
                run_request::<EditTask>(context, json!({"id": task_id, "owner": recipient}))
            }
            OperationKind::OfferToAgent => {
                let request = json!({"task": task_id, "summary": "s", "to": recipient});
                run_request::<CreateHandoff>(context, request)
            }
            OperationKind::OfferToRole => {
                let request = json!({"task": task_id, "summary": "s", "role": "dev"});
                run_request::<CreateHandoff>(context, request)
            }
            OperationKind::Accept => {
                run_request::<AnswerHandoff>(context, json!({"id": handoff_id, "answer": "accept"}))
            }
            OperationKind::Reject => {
                run_request::<AnswerHandoff>(context, json!({"id": handoff_id, "answer": "reject"}))
            }
        }
    }

    /// Returns the handoff that this operation accepts, or `None` for other operations.
    fn get_accepted_handoff(&self) -> Option<&HandoffView> {
        self.handoff.as_ref().filter(|_| self.kind == OperationKind::Accept)
    }

    /// Returns `true` if the operation may change the owner of `task` without a handoff.
    fn can_change_owner(&self, task: &TaskView) -> bool {
        use OperationKind::{Assign, Claim, Next, Resume, SetStatus};

        task.owner.as_ref().is_none_or(|owner| *owner == self.agent)
            || match self.kind {
                Claim | Next | Resume => task.stale || is_task_finished(task),
                SetStatus | Assign => self.agent == LEAD,
                _ => false,
            }
    }
}

/// A repository with a team, and the expected state of its tasks.
struct TeamSimulation {
    repo: TestRepo,
    random: fastrand::Rng,
    elapsed_hours: i64,
    task_ids: Vec<String>,
    /// Pairs of a dependent and its dependency.
    dependencies: BTreeSet<(String, String)>,
    pending_handoffs: Vec<HandoffView>,
}

impl TeamSimulation {
    fn new(seed: u64) -> Self {
        let repo = TestRepo::without_git(&[]);
        let context = open_context(&repo, LEAD, "client", 0);
        let team = json!({"name": "core", "lead": LEAD, "members": ["ada=dev", "bo=dev", "cy"]});
        run_request::<CreateTeam>(&context, team);
        let task = run_request::<CreateTask>(&context, json!({"title": "first"}));
        Self {
            repo,
            random: fastrand::Rng::with_seed(seed),
            elapsed_hours: 0,
            task_ids: vec![task["id"].as_str().unwrap().to_owned()],
            dependencies: BTreeSet::new(),
            pending_handoffs: Vec::new(),
        }
    }

    fn open_context(&self, agent: &str) -> Context {
        open_context(&self.repo, agent, "client", self.elapsed_hours)
    }

    /// Runs one random operation and checks the invariants. Returns its kind if it succeeded.
    fn run_iteration(&mut self, seed: u64, iteration: usize) -> Option<OperationKind> {
        // Occasionally advance past the inactivity timeout.
        if self.random.u8(..30) == 0 {
            self.elapsed_hours += 3;
        }
        let before = list_tasks(&self.open_context(LEAD));
        let operation = self.generate_operation(&before);
        let context = self.open_context(&operation.agent);
        let label = format!("seed {seed}, iteration {iteration}, {operation:?}");

        let response = operation.run(&context, iteration);

        let after = list_tasks(&context);
        if response.is_null() {
            assert_eq!(json!(before), json!(after), "a rejected write changed a task: {label}");
            return None;
        }
        if operation.kind == OperationKind::Create {
            self.task_ids.push(response["id"].as_str().unwrap().to_owned());
        } else if operation.kind == OperationKind::AddDependency {
            self.dependencies.insert((operation.task_id.clone(), operation.dependency_id.clone()));
        }
        self.pending_handoffs = ListHandoffs::default().run(&context).unwrap().items;

        for old_task in before.values() {
            self.assert_valid_status(old_task, &after, &label);
            assert_valid_owner(&operation, old_task, &after[&old_task.id], &label);
        }
        self.assert_valid_handoffs(&operation, &after, &label);
        Some(operation.kind)
    }

    fn generate_operation(&mut self, tasks: &TaskMap) -> RandomOperation {
        use OperationKind::{Accept, Assign, OfferToAgent, OfferToRole, Reject, SetStatus};

        let random = &mut self.random;
        let task_id = random.choice(&self.task_ids).unwrap().clone();
        let dependency_id = random.choice(&self.task_ids).unwrap().clone();
        let mut agent = random.choice(AGENTS).unwrap().to_owned();
        let recipient = random.choice(AGENTS).unwrap();
        let kind = OPERATION_KINDS[usize::from(random.u8(..OPERATION_KINDS.len() as u8))];
        let handoff = random.choice(&self.pending_handoffs).cloned();

        let authorized_agent = match kind {
            Accept | Reject => handoff.as_ref().and_then(|handoff| handoff.to.clone()),
            SetStatus | Assign | OfferToAgent | OfferToRole => tasks[&task_id].owner.clone(),
            _ => None,
        };
        // Use the authorized agent half of the time, so that restricted operations also succeed.
        if let Some(authorized_agent) = authorized_agent
            && random.bool()
        {
            agent = authorized_agent;
        }
        let status =
            random.choice(["ready", "in_progress", "review", "completed", "cancelled"]).unwrap();
        RandomOperation { kind, agent, task_id, dependency_id, recipient, status, handoff }
    }

    /// Asserts that the new status of `old_task` in `tasks` is consistent with its dependencies.
    fn assert_valid_status(&self, old_task: &TaskView, tasks: &TaskMap, label: &str) {
        let task = &tasks[&old_task.id];
        let is_unblocked = self
            .dependencies
            .iter()
            .filter(|(dependent_id, _)| *dependent_id == task.id)
            .all(|(_, dependency_id)| is_task_finished(&tasks[dependency_id]));
        if is_task_active(task) {
            assert!(is_unblocked || is_task_active(old_task), "a blocked task started: {label}");
            assert!(task.owner.is_some(), "an active task has no owner: {label}");
        } else if !is_task_finished(task) {
            assert_eq!(task.status == TaskStatus::Ready, is_unblocked, "{label}");
        }
    }

    fn assert_valid_handoffs(&self, operation: &RandomOperation, tasks: &TaskMap, label: &str) {
        if let Some(handoff) = operation.get_accepted_handoff() {
            let is_recipient = match &handoff.to {
                Some(recipient) => *recipient == operation.agent,
                None => DEVELOPERS.contains(&operation.agent.as_str()),
            };
            assert!(is_recipient, "a handoff was accepted by another agent: {label}");
        }

        let mut offered_ids = BTreeSet::new();
        for handoff in &self.pending_handoffs {
            let task = &tasks[handoff.task.as_ref().unwrap()];
            assert!(offered_ids.insert(&task.id), "a task has two pending handoffs: {label}");
            assert!(!is_task_finished(task), "a finished task has a pending handoff: {label}");
            assert_eq!(task.owner.as_ref(), Some(&handoff.from), "{label}");
        }
    }
}

/// Asserts that `operation` was permitted to make any owner change between `old_task` and
/// `new_task`.
fn assert_valid_owner(
    operation: &RandomOperation,
    old_task: &TaskView,
    new_task: &TaskView,
    label: &str,
) {
    let accepted_id = operation.get_accepted_handoff().and_then(|handoff| handoff.task.as_ref());
    if accepted_id == Some(&old_task.id) {
        assert_eq!(new_task.owner.as_ref(), Some(&operation.agent), "{label}");
    } else if !operation.can_change_owner(old_task) {
        assert_eq!(new_task.owner, old_task.owner, "{label}");
    }
}

/// Deserializes `request` as `T` and runs the operation. Returns the JSON response, or null for an
/// error or a negative result.
fn run_request<T: Operation + DeserializeOwned>(context: &Context, request: Value) -> Value {
    match serde_json::from_value::<T>(request).unwrap().run(context) {
        Ok(response) if response.is_negative() => Value::Null,
        Ok(response) => json!(response),
        Err(error) => {
            assert!(matches!(error.kind, ErrorKind::Conflict | ErrorKind::NotFound), "{error}");
            Value::Null
        }
    }
}

fn list_tasks(context: &Context) -> TaskMap {
    let response = ListTasks { all: true, ..Default::default() }.run(context).unwrap();
    response.items.into_iter().map(|task| (task.id.clone(), task)).collect()
}

fn is_task_finished(task: &TaskView) -> bool {
    matches!(task.status, TaskStatus::Completed | TaskStatus::Cancelled)
}

fn is_task_active(task: &TaskView) -> bool {
    matches!(task.status, TaskStatus::InProgress | TaskStatus::Review)
}

#[test]
fn random_operations_preserve_ownership_and_dependency_invariants() {
    let mut successful_kinds = BTreeSet::new();
    for seed in 0..3 {
        let mut simulation = TeamSimulation::new(seed);
        for iteration in 0..160 {
            successful_kinds.extend(simulation.run_iteration(seed, iteration));
        }
        let context = open_context(&simulation.repo, LEAD, "client", 0);
        assert!(!RunHealthChecks::default().run(&context).unwrap().is_negative());
    }
    assert_eq!(successful_kinds, BTreeSet::from(OPERATION_KINDS));
}

/// Runs the operation `T` with no arguments, and returns the session id and task id from the
/// response.
fn read_session_and_task<T: Operation + DeserializeOwned>(context: &Context) -> (Value, Value) {
    let response = run_request::<T>(context, json!({}));
    (response["session"].clone(), response["task"]["id"].clone())
}

#[test]
fn two_clients_of_one_agent_keep_separate_sessions() {
    let repo = TestRepo::without_git(&[]);
    let clients = ["left", "right"].map(|client_id| open_context(&repo, "ada", client_id, 0));
    for (context, title) in clients.iter().zip(["one", "two"]) {
        run_request::<CreateTask>(context, json!({"title": title}));
        run_request::<ClaimNextTask>(context, json!({}));
    }
    let expected = clients.each_ref().map(read_session_and_task::<ResumeSession>);
    let [(left_session, left_task), (right_session, right_task)] = &expected;
    assert_ne!(left_session, right_session);
    assert_ne!(left_task, right_task);

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..24 {
        let context = random.choice(&clients).unwrap();
        let response = match random.u8(..4) {
            0 => run_request::<ResumeSession>(context, json!({})),
            1 => run_request::<AddNote>(context, json!({"kind": "info", "text": "seen"})),
            2 => run_request::<TransitionSession>(context, json!({"turn": "pause"})),
            _ => run_request::<TransitionSession>(context, json!({"turn": "resume"})),
        };
        assert!(!response.is_null());
        assert_eq!(clients.each_ref().map(read_session_and_task::<GetStatus>), expected);
    }
}
