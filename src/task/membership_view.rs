//! The representations of teams and agents in responses.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::error::Result;
use crate::store::records::{TaskStatus, Team};
use crate::store::{QueueFilter, Store};

/// The maximum length of [`AgentView::tasks`].
const MAX_AGENT_TASKS: usize = 5;

/// A team with its members.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TeamView {
    /// The team's name.
    pub id: String,
    /// The name of the team's lead.
    pub lead: Option<String>,
    /// The members, sorted by name.
    pub members: Vec<TeamMember>,
}

/// A member of a [`TeamView`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TeamMember {
    /// The agent's name.
    pub name: String,
    /// The agent's role in this team.
    pub role: Option<String>,
}

impl TeamView {
    pub(crate) fn new(team: &Team) -> Self {
        let members = team.members.iter().map(|(name, role)| TeamMember {
            name: name.clone(),
            role: (!role.is_empty()).then(|| role.clone()),
        });
        Self { id: team.name.clone(), lead: team.lead.clone(), members: members.collect() }
    }
}

/// An agent with its roles, teams and started tasks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AgentView {
    /// The agent's name.
    pub id: String,
    /// The agent's distinct roles across all its teams.
    pub roles: Vec<String>,
    /// The names of the agent's teams.
    pub teams: Vec<String>,
    /// The short ids of the agent's started, unfinished tasks, truncated to `MAX_AGENT_TASKS`
    /// entries.
    pub tasks: Vec<String>,
}

impl AgentView {
    pub(crate) fn new(store: &Store, name: &str) -> Result<Self> {
        let agent = store.load_agent_profile(name)?;
        let filter = QueueFilter { owner: Some(&agent.name), ..QueueFilter::default() };
        let mut task_ids = Vec::new();
        for status in TaskStatus::STARTED {
            let limit = MAX_AGENT_TASKS - task_ids.len();
            task_ids.extend(store.list_queued_tasks(status, &filter, limit)?);
        }

        let roles: BTreeSet<&str> = agent.iter_roles(None).collect();
        Ok(Self {
            roles: roles.into_iter().map(str::to_owned).collect(),
            teams: agent.teams.iter().map(|team| team.name.clone()).collect(),
            tasks: task_ids.into_iter().map(|task_id| store.abbreviate_id(task_id)).collect(),
            id: agent.name,
        })
    }
}
