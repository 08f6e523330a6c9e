//! Queries an agent's teams and roles.

use std::collections::BTreeMap;

use super::TaskWarning;
use crate::error::Result;
use crate::store::records::{Agent, Task, Team, is_same_name};
use crate::store::{RecordFilter, RecordId, Store, StoreWriter, Stored};
use crate::text::find_closest_match;

impl Team {
    /// Returns the role of `agent` in this team, or an empty string if `agent` has no role. Returns
    /// `None` if `agent` is neither a member nor the lead.
    pub fn find_role(&self, agent: &str) -> Option<&str> {
        match self.members.iter().find(|(name, _)| is_same_name(name, agent)) {
            Some((_, role)) => Some(role),
            None => self.is_led_by(agent).then_some(""),
        }
    }

    /// Returns `true` if `agent` is a member or the lead.
    pub fn has_member(&self, agent: &str) -> bool {
        self.find_role(agent).is_some()
    }

    pub fn is_led_by(&self, agent: &str) -> bool {
        self.lead.as_ref().is_some_and(|lead| is_same_name(lead, agent))
    }
}

/// An agent with its global role and team memberships.
pub struct AgentProfile {
    pub name: String,
    /// The role that applies in every team.
    pub role: Option<String>,
    pub teams: Vec<Stored<Team>>,
}

impl AgentProfile {
    pub fn has_name(&self, name: &str) -> bool {
        is_same_name(name, &self.name)
    }

    /// Returns the agent's global role, followed by the agent's role in `team_id`, or in every team
    /// if `team_id` is `None`.
    pub fn iter_roles(&self, team_id: Option<RecordId>) -> impl Iterator<Item = &str> {
        let team_roles = self.iter_teams(team_id).filter_map(|team| team.find_role(&self.name));
        self.role.as_deref().into_iter().chain(team_roles).filter(|role| !role.is_empty())
    }

    /// Returns `true` if the agent may claim a task that requires `team_id` and `required_role`.
    pub fn is_eligible(&self, team_id: Option<RecordId>, required_role: Option<&str>) -> bool {
        if team_id.is_some() && self.iter_teams(team_id).next().is_none() {
            return false;
        }
        let Some(required_role) = required_role else { return true };
        self.iter_roles(team_id).any(|role| is_same_name(role, required_role))
    }

    /// Returns `true` if the agent leads the team of `task`. If `task` has no team, returns `true`
    /// if the agent leads a team that includes the task's owner.
    pub fn is_lead_for(&self, task: &Task) -> bool {
        let mut led_teams = self.iter_teams(task.team).filter(|team| team.is_led_by(&self.name));
        if task.team.is_some() {
            return led_teams.next().is_some();
        }
        let Some(owner) = &task.owner else { return false };
        led_teams.any(|team| team.has_member(owner))
    }

    /// Returns the agent's teams, restricted to `team_id` unless `team_id` is `None`.
    fn iter_teams(&self, team_id: Option<RecordId>) -> impl Iterator<Item = &Stored<Team>> {
        self.teams.iter().filter(move |team| team_id.is_none_or(|team_id| team.id == team_id))
    }
}

impl Store {
    /// Returns the profile of the agent `name`, which need not be registered.
    pub fn load_agent_profile(&self, name: &str) -> Result<AgentProfile> {
        let name = self.resolve_agent_name(name)?;
        let role =
            self.get_record::<Agent>(Agent::derive_id(&name))?.and_then(|agent| agent.record.role);
        let mut teams = self.list_records::<Team>(&RecordFilter::all())?;
        teams.retain(|team| team.has_member(&name));
        Ok(AgentProfile { name, role, teams })
    }

    /// Returns the sorted names of the agents that are registered or belong to a team.
    pub fn list_agent_names(&self) -> Result<Vec<String>> {
        let mut names = BTreeMap::new();
        for Stored { record: team, .. } in self.list_records::<Team>(&RecordFilter::all())? {
            for name in team.members.into_keys().chain(team.lead) {
                names.insert(name.to_lowercase(), name);
            }
        }
        // An agent's registered spelling takes precedence over the spelling in a team's member
        // list.
        for agent in self.list_records::<Agent>(&RecordFilter::all())? {
            names.insert(agent.name.to_lowercase(), agent.record.name);
        }
        Ok(names.into_values().collect())
    }

    pub(super) fn get_team_name(&self, team_id: Option<RecordId>) -> Result<Option<String>> {
        Ok(self.get_optional_record::<Team>(team_id)?.map(|team| team.record.name))
    }
}

impl StoreWriter<'_> {
    pub fn load_author_profile(&self) -> Result<AgentProfile> {
        self.load_agent_profile(&self.author.agent)
    }
}

/// Returns a warning about a possible misspelling if `name` is not a known agent.
pub fn check_agent_exists(store: &Store, name: &str) -> Result<Option<TaskWarning>> {
    let known_names = store.list_agent_names()?;
    if known_names.iter().any(|known_name| is_same_name(known_name, name)) {
        return Ok(None);
    }
    let suggestion = find_closest_match(name, &known_names).map(ToString::to_string);
    Ok(Some(TaskWarning::UnknownAgent { name: name.to_owned(), suggestion }))
}
