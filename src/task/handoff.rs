//! The rules for creating and answering handoffs. A task keeps its owner until its handoff is
//! accepted, and has at most one pending handoff.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{AgentProfile, TaskWarning, check_agent_exists};
use crate::error::{Error, ErrorKind, Result};
use crate::store::records::{Handoff, HandoffStatus, Task, TaskStatus, is_same_name};
use crate::store::{RecordFilter, RecordId, Store, StoreWriter, Stored};

/// An answer to a pending handoff.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum HandoffAnswer {
    #[default]
    Accept,
    Reject,
    Cancel,
}

impl HandoffAnswer {
    fn to_status(self) -> HandoffStatus {
        match self {
            Self::Accept => HandoffStatus::Accepted,
            Self::Reject => HandoffStatus::Rejected,
            Self::Cancel => HandoffStatus::Cancelled,
        }
    }
}

/// Formats the recipient of a handoff: the name `agent`, or else `any <role>`.
pub fn format_recipient(agent: Option<&str>, role: Option<&str>) -> String {
    match agent {
        Some(agent) => agent.to_owned(),
        None => format!("any {}", role.unwrap_or("agent")),
    }
}

/// Returns a warning if no known agent is a recipient of `handoff`.
pub fn check_recipient_exists(store: &Store, handoff: &Handoff) -> Result<Option<TaskWarning>> {
    if let Some(recipient) = &handoff.to {
        return check_agent_exists(store, recipient);
    }
    for name in store.list_agent_names()? {
        if store.is_recipient(&store.load_agent_profile(&name)?, handoff)? {
            return Ok(None);
        }
    }
    Ok(handoff.role.clone().map(TaskWarning::RoleWithoutRecipient))
}

impl Store {
    /// Returns the pending handoffs of `task_id`, or of all tasks if `task_id` is `None`, newest
    /// first.
    pub fn list_pending_handoffs(&self, task_id: Option<RecordId>) -> Result<Vec<Stored<Handoff>>> {
        self.list_records(
            &RecordFilter::all().with_task(task_id).with_statuses(&[HandoffStatus::Pending]),
        )
    }

    /// Returns the pending handoffs that are addressed to `agent`, oldest first.
    pub(super) fn list_handoffs_to_agent(
        &self,
        agent: &AgentProfile,
    ) -> Result<Vec<Stored<Handoff>>> {
        let mut handoffs = Vec::new();
        for handoff in self.list_pending_handoffs(None)?.into_iter().rev() {
            if self.is_recipient(agent, &handoff)? {
                handoffs.push(handoff);
            }
        }
        Ok(handoffs)
    }

    /// Returns `true` if `handoff` is addressed to `agent`. A handoff to a role excludes its
    /// sender.
    pub fn is_recipient(&self, agent: &AgentProfile, handoff: &Handoff) -> Result<bool> {
        if let Some(recipient) = &handoff.to {
            return Ok(agent.has_name(recipient));
        }
        let Some(role) = &handoff.role else { return Ok(false) };
        let team_id = self.get_optional_record::<Task>(handoff.task)?.and_then(|task| task.team);
        Ok(!agent.has_name(&handoff.from) && agent.is_eligible(team_id, Some(role)))
    }
}

impl StoreWriter<'_> {
    /// Creates `handoff` for `task_id`, and returns its id. A task without an owner is first
    /// assigned to the author.
    pub fn create_handoff(
        &mut self,
        task_id: RecordId,
        handoff: Handoff,
        force: bool,
    ) -> Result<RecordId> {
        let task = self.require_unfinished_task(task_id)?;
        self.override_conflict(force, self.ensure_can_manage(&task))?;
        let short_task_id = self.abbreviate_id(task_id);
        if let Some(pending) = self.list_pending_handoffs(Some(task_id))?.pop() {
            let pending_id = self.abbreviate_id(pending.id);
            let message = format!("{short_task_id} is already offered in {pending_id}");
            let hint = format!("`taskpack handoff cancel {pending_id}` cancels that handoff");
            return Err(Error::new(ErrorKind::Conflict, message, hint));
        }

        let sender = task.owner.clone().unwrap_or_else(|| self.author.agent.clone());
        if handoff.to.as_ref().is_some_and(|recipient| is_same_name(recipient, &sender)) {
            let message = format!("{sender} already owns {short_task_id}");
            return Err(Error::new(ErrorKind::Conflict, message, "pass another agent to --to"));
        }
        if task.get_claimant().is_none() {
            self.write_ownership(&task, task.status, Some(sender.clone()), true)?;
        }
        self.create_record(&Handoff { task: Some(task_id), from: sender, ..handoff })
    }

    /// Closes `handoff_id` with `answer` and `reason`. Accepting the handoff transfers the task to
    /// the author.
    pub fn answer_handoff(
        &mut self,
        handoff_id: RecordId,
        answer: HandoffAnswer,
        reason: &str,
    ) -> Result<()> {
        let handoff = self.require_record::<Handoff>(handoff_id)?;
        if handoff.status != HandoffStatus::Pending {
            let short_id = self.abbreviate_id(handoff_id);
            let message = format!("{short_id} is already {}", handoff.status);
            let hint = "`taskpack handoff list` lists the pending handoffs";
            return Err(Error::new(ErrorKind::Conflict, message, hint));
        }

        let agent = self.load_author_profile()?;
        match answer {
            HandoffAnswer::Accept | HandoffAnswer::Reject => {
                self.ensure_recipient(&agent, &handoff)?;
            }
            HandoffAnswer::Cancel => self.ensure_can_cancel(&agent, &handoff)?,
        }

        self.close_handoff(handoff_id, answer.to_status(), reason)?;
        if answer == HandoffAnswer::Accept {
            self.transfer_task(&handoff, agent)?;
        }
        Ok(())
    }

    /// Returns `ErrorKind::Conflict` unless `handoff` is addressed to `agent`.
    fn ensure_recipient(&self, agent: &AgentProfile, handoff: &Stored<Handoff>) -> Result<()> {
        if self.is_recipient(agent, handoff)? {
            return Ok(());
        }
        let short_id = self.abbreviate_id(handoff.id);
        let recipient = format_recipient(handoff.to.as_deref(), handoff.role.as_deref());
        let message = format!("{short_id} is addressed to {recipient}, not to {}", agent.name);
        let hint = "only its recipient can accept or reject it; its sender can cancel it";
        Err(Error::new(ErrorKind::Conflict, message, hint))
    }

    /// Returns `ErrorKind::Conflict` unless `agent` sent `handoff` or may manage its task.
    fn ensure_can_cancel(&self, agent: &AgentProfile, handoff: &Stored<Handoff>) -> Result<()> {
        if agent.has_name(&handoff.from) || agent.has_name(&handoff.meta.agent) {
            return Ok(());
        }
        let Some(task) = self.get_optional_record::<Task>(handoff.task)? else { return Ok(()) };
        self.ensure_can_manage(&task).map_err(|error| error.with_hint("its sender can cancel it"))
    }

    /// Makes `recipient` the owner of the task in `handoff`, and starts the task if its status is
    /// `Ready`.
    fn transfer_task(&mut self, handoff: &Stored<Handoff>, recipient: AgentProfile) -> Result<()> {
        let Some(task) = self.get_optional_record::<Task>(handoff.task)? else { return Ok(()) };
        self.require_unfinished_task(task.id)?;
        // Only a merge can change the task's owner and leave its handoff pending.
        if let Some(owner) = &task.owner
            && !is_same_name(owner, &handoff.from)
            && !recipient.has_name(owner)
        {
            let message = format!("{} is now owned by {owner}", self.abbreviate_id(task.id));
            let short_id = self.abbreviate_id(handoff.id);
            let hint = format!("`taskpack handoff reject {short_id}` closes the handoff");
            return Err(Error::new(ErrorKind::Conflict, message, hint));
        }

        let status = match self.compute_effective_status(task.id, &task)? {
            TaskStatus::Ready => TaskStatus::InProgress,
            _ => task.status,
        };
        self.write_ownership(&task, status, Some(recipient.name), true)
    }

    /// Sets the final `status` and `reason` of `handoff_id`, and stores the author in
    /// `answered_by`.
    pub(super) fn close_handoff(
        &mut self,
        handoff_id: RecordId,
        status: HandoffStatus,
        reason: &str,
    ) -> Result<()> {
        let agent = self.author.agent.clone();
        self.compare_and_set(handoff_id, |handoff: &mut Handoff| {
            handoff.status = status;
            handoff.answered_by = Some(agent);
            handoff.reason = reason.to_owned();
        })
    }
}
