//! The rules for changing a task's status and owner. Each rule is checked in the same transaction
//! as the write, so exactly one concurrent claim succeeds.

use super::AgentProfile;
use crate::error::{Error, ErrorKind, Result};
use crate::store::records::{HandoffStatus, Task, TaskStatus, Team, is_same_name};
use crate::store::{RecordId, Store, StoreWriter, Stored};

/// The maximum number of blocking tasks that an error lists.
const MAX_REPORTED_BLOCKERS: u32 = 5;

/// The way in which an agent starts a task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartMode {
    /// An explicit claim. A started task cannot be claimed again, even by its owner, because
    /// another client of the same agent may be working on the task.
    Claim { force: bool },
    /// A `resume`, which excludes other agents only if the agent is a member of a team.
    Resume,
}

impl Task {
    pub fn is_owned_by(&self, agent: &str) -> bool {
        self.owner.as_ref().is_some_and(|owner| is_same_name(owner, agent))
    }

    /// Returns the owner's name, or `None` if the task has no exclusive claim.
    pub fn get_claimant(&self) -> Option<&String> {
        self.owner.as_ref().filter(|_| self.is_claimed)
    }
}

impl Store {
    /// Returns `ErrorKind::Conflict` if `task_id` has an unfinished dependency or subtask.
    fn ensure_unblocked(&self, task_id: RecordId) -> Result<()> {
        let blocker_ids = self.list_blocking_tasks(task_id, MAX_REPORTED_BLOCKERS)?;
        if blocker_ids.is_empty() {
            return Ok(());
        }
        let blockers: Vec<_> = blocker_ids.into_iter().map(|id| self.abbreviate_id(id)).collect();
        let message = format!("{} waits for {}", self.abbreviate_id(task_id), blockers.join(", "));
        let hint = "finish those tasks first, or claim another with `taskpack task next`";
        Err(Error::new(ErrorKind::Conflict, message, hint))
    }

    /// Returns `ErrorKind::Conflict` if `agent` lacks the team or role that `task` requires.
    fn ensure_eligible(&self, agent: &AgentProfile, task: &Stored<Task>) -> Result<()> {
        if agent.is_eligible(task.team, task.role.as_deref()) {
            return Ok(());
        }
        let requirement = match &task.role {
            Some(role) if agent.is_eligible(task.team, None) => format!("the role {role}"),
            _ => {
                format!("membership of team {}", self.get_team_name(task.team)?.unwrap_or_default())
            }
        };
        let short_id = self.abbreviate_id(task.id);
        let message = format!("{short_id} requires {requirement}, which {} lacks", agent.name);
        let hint = "`taskpack team context` lists members and roles; --force overrides this";
        Err(Error::new(ErrorKind::Conflict, message, hint))
    }

    /// Returns the task `task_id`, or `ErrorKind::Conflict` if the task is finished.
    pub(super) fn require_unfinished_task(&self, task_id: RecordId) -> Result<Stored<Task>> {
        let task = self.require_record::<Task>(task_id)?;
        if task.status.is_unfinished() {
            return Ok(task);
        }
        let short_id = self.abbreviate_id(task_id);
        let hint = format!("`taskpack task edit {short_id} --status ready` reopens it");
        Err(Error::new(ErrorKind::Conflict, format!("{short_id} is {}", task.status), hint))
    }

    /// Builds the error that is returned when `agent` tries to start `task_id`, which `owner` has
    /// claimed.
    fn build_claimed_error(
        &self,
        task_id: RecordId,
        owner: &str,
        agent: &AgentProfile,
    ) -> Result<Error> {
        let handoffs = self.list_handoffs_to_agent(agent)?;
        let hint = match handoffs.iter().find(|handoff| handoff.task == Some(task_id)) {
            Some(handoff) => {
                format!("`taskpack handoff accept {}` transfers it", self.abbreviate_id(handoff.id))
            }
            None => "claim another with `taskpack task next`".to_owned(),
        };
        let message = format!("{} is claimed by {owner}", self.abbreviate_id(task_id));
        Ok(Error::new(ErrorKind::Conflict, message, hint))
    }
}

impl StoreWriter<'_> {
    /// Returns `check`, unless `check` is `ErrorKind::Conflict` and `force` is set. In that case,
    /// returns `Ok` and marks the subsequent events of this transaction as forced.
    pub fn override_conflict(&mut self, force: bool, check: Result<()>) -> Result<()> {
        match check {
            Err(error) if force && error.kind == ErrorKind::Conflict => {
                self.author.forced = true;
                Ok(())
            }
            check => check,
        }
    }

    /// Returns `ErrorKind::Conflict` unless the author is the owner or the team lead of `task`. A
    /// task without an owner may also be managed by its creator, or by any agent if the task has no
    /// team lead.
    pub fn ensure_can_manage(&self, task: &Stored<Task>) -> Result<()> {
        let agent = self.load_author_profile()?;
        let lead = self.get_optional_record::<Team>(task.team)?.and_then(|team| team.record.lead);
        let Some(manager) = task.owner.as_ref().or(lead.as_ref()) else { return Ok(()) };

        let is_creator_of_unowned = task.owner.is_none() && agent.has_name(&task.meta.agent);
        if agent.has_name(manager) || is_creator_of_unowned || agent.is_lead_for(task) {
            return Ok(());
        }
        let message = format!("{} is managed by {manager}", self.abbreviate_id(task.id));
        let hint = "ask its owner or the team's lead, or use --force";
        Err(Error::new(ErrorKind::Conflict, message, hint))
    }

    /// Makes the author the owner of `task_id` and starts the task. Returns the previous owner if
    /// the task was taken over.
    pub fn start_task(&mut self, task_id: RecordId, mode: StartMode) -> Result<Option<String>> {
        let task = self.require_record::<Task>(task_id)?;
        let agent = self.load_author_profile()?;
        let status = self.compute_start_status(&task, &agent, mode)?;
        if status == TaskStatus::InProgress && task.status != TaskStatus::InProgress {
            self.ensure_unblocked(task_id)?;
        }

        let mut previous_owner = None;
        if !task.is_owned_by(&agent.name) {
            let force = mode == StartMode::Claim { force: true };
            if task.status.is_unfinished() {
                previous_owner = match mode {
                    StartMode::Claim { .. } => task.owner.clone(),
                    StartMode::Resume => task.get_claimant().cloned(),
                };
            }
            if let Some(owner) = &previous_owner
                && !self.is_task_stale(&task, self.now).unwrap_or(false)
            {
                let conflict = self.build_claimed_error(task_id, owner, &agent)?;
                self.override_conflict(force, Err(conflict))?;
            }
            self.override_conflict(force, self.ensure_eligible(&agent, &task))?;
        }

        let is_claimed =
            mode != StartMode::Resume || !agent.teams.is_empty() || task.get_claimant().is_some();
        self.write_ownership(&task, status, Some(agent.name), is_claimed)?;
        Ok(previous_owner)
    }

    /// Returns the status of `task` after `agent` starts the task, or `ErrorKind::Conflict` if the
    /// current status does not allow starting.
    fn compute_start_status(
        &self,
        task: &Stored<Task>,
        agent: &AgentProfile,
        mode: StartMode,
    ) -> Result<TaskStatus> {
        use TaskStatus::{Blocked, Cancelled, Completed, InProgress, Planned, Ready, Review};

        let is_owner = task.is_owned_by(&agent.name);
        match (task.status, mode) {
            (InProgress | Review | Blocked, StartMode::Resume) if is_owner => Ok(task.status),
            (InProgress | Review, StartMode::Claim { .. })
                if is_owner && !self.is_task_stale(task, self.now)? =>
            {
                let short_id = self.abbreviate_id(task.id);
                let message = format!("{short_id} is already claimed by {}", agent.name);
                let hint = format!("`taskpack resume --task {short_id}` continues it");
                Err(Error::new(ErrorKind::Conflict, message, hint))
            }
            (Review, _) => Ok(Review),
            (Ready | InProgress, _) | (Completed | Cancelled, StartMode::Resume) => Ok(InProgress),
            (Planned | Blocked | Completed | Cancelled, _) => {
                let short_id = self.abbreviate_id(task.id);
                let hint =
                    format!("`taskpack task edit {short_id} --status ready` makes it claimable");
                Err(Error::new(ErrorKind::Conflict, format!("{short_id} is {}", task.status), hint))
            }
        }
    }

    /// Sets the status of `task_id`. `Ready` and `Planned` also remove its owner. The caller must
    /// have checked [`Self::ensure_can_manage`].
    pub fn set_task_status(
        &mut self,
        task_id: RecordId,
        status: TaskStatus,
        force: bool,
    ) -> Result<()> {
        use TaskStatus::{Blocked, Cancelled, Completed, InProgress, Planned, Ready, Review};

        let task = self.require_record::<Task>(task_id)?;
        let short_id = self.abbreviate_id(task_id);
        let is_release = matches!(status, Ready | Planned);
        let is_valid_transition = if is_release {
            task.status != status || task.owner.is_some()
        } else {
            task.status != status && task.status.is_unfinished()
        };
        if !is_valid_transition {
            let message = format!("{short_id} is already {}", task.status);
            let hint = format!("`taskpack task show {short_id}` shows its details");
            return Err(Error::new(ErrorKind::Conflict, message, hint));
        }

        let mut owner = if is_release { None } else { task.owner.clone() };
        match status {
            InProgress | Review if owner.is_none() => {
                let message = format!("{short_id} has no owner");
                let hint = format!("`taskpack task claim {short_id}` starts it");
                return Err(Error::new(ErrorKind::Conflict, message, hint));
            }
            InProgress | Review if !matches!(task.status, InProgress | Review) => {
                self.ensure_unblocked(task_id)?;
            }
            Completed => {
                self.override_conflict(force, self.ensure_unblocked(task_id))?;
                owner.get_or_insert_with(|| self.author.agent.clone());
            }
            Planned | Ready | InProgress | Review | Blocked | Cancelled => {}
        }
        self.write_ownership(&task, status, owner, task.is_claimed && !is_release)
    }

    /// Makes `agent_name` the owner of `task_id` without changing its status. The caller must have
    /// checked [`Self::ensure_can_manage`].
    pub(super) fn assign_task(
        &mut self,
        task_id: RecordId,
        agent_name: &str,
        force: bool,
    ) -> Result<()> {
        let task = self.require_unfinished_task(task_id)?;
        let agent = self.load_agent_profile(agent_name)?;
        self.override_conflict(force, self.ensure_eligible(&agent, &task))?;
        self.write_ownership(&task, task.status, Some(agent.name), true)
    }

    /// Sets the `status` and `owner` of `task`. The task's pending handoff is cancelled if the
    /// owner changes or the task is finished.
    pub(super) fn write_ownership(
        &mut self,
        task: &Stored<Task>,
        status: TaskStatus,
        owner: Option<String>,
        is_claimed: bool,
    ) -> Result<()> {
        let has_same_owner = owner.as_ref().is_some_and(|owner| task.is_owned_by(owner));
        if !has_same_owner || !status.is_unfinished() {
            let reason = if status.is_unfinished() {
                "the task changed hands"
            } else {
                "the task was finished"
            };
            for handoff in self.list_pending_handoffs(Some(task.id))? {
                self.close_handoff(handoff.id, HandoffStatus::Cancelled, reason)?;
            }
        }

        // Both fields are preconditions, so if an agent's claim loses a merge conflict, the status
        // changes that the agent made as owner are also discarded.
        self.compare_and_set_with_guards(task.id, &["status", "owner"], |task: &mut Task| {
            task.status = status;
            task.owner = owner;
            task.is_claimed = is_claimed;
        })
    }
}
