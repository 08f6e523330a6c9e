//! Creates and edits teams and agents.

use super::{RecordChangeKind, find_team, parse_name, parse_optional_name};
use crate::error::{Error, ErrorKind, Result};
use crate::store::records::{Agent, Team, is_same_name};
use crate::store::{RecordId, Store, StoreWriter, Stored};

/// Unvalidated changes to a team's lead and members.
pub struct MembershipEdit<'a> {
    /// The new lead. `none` removes the lead.
    pub lead: Option<&'a str>,
    /// The members to add, each as `NAME` or `NAME=ROLE`.
    pub added: &'a [String],
    /// The names of the members to remove.
    pub removed: &'a [String],
}

impl MembershipEdit<'_> {
    /// Applies the removals to `team`, then the new lead, then the additions.
    fn apply_to_team(&self, store: &Store, team: &mut Team) -> Result<()> {
        for name in self.removed {
            if !team.has_member(name) {
                let message = format!("{name} is not a member of team {}", team.name);
                let hint = "`taskpack team list` lists the members";
                return Err(Error::new(ErrorKind::NotFound, message, hint));
            }
            team.members.retain(|member, _| !is_same_name(member, name));
            team.lead.take_if(|lead| is_same_name(lead, name));
        }

        if let Some(input) = self.lead {
            let lead = parse_optional_name("lead", input)?;
            team.lead = lead.map(|name| store.resolve_agent_name(&name)).transpose()?;
        }

        for input in self.added {
            let (name, role) = input.split_once('=').unwrap_or((input, ""));
            let name = store.resolve_agent_name(&parse_name("member", name)?)?;
            let role = parse_optional_name("role", role)?.unwrap_or_default();
            team.members.retain(|member, _| !is_same_name(member, &name));
            team.members.insert(name, role);
        }
        Ok(())
    }
}

impl StoreWriter<'_> {
    /// Creates the team `name` and returns the team id, or `ErrorKind::Conflict` if the team
    /// already exists.
    pub fn create_team(&mut self, name: String, edit: &MembershipEdit) -> Result<RecordId> {
        let team_id = Team::derive_id(&name);
        if self.get_any_record(team_id)?.is_some() {
            let message = format!("there is already a team `{name}`");
            let hint = "`taskpack team edit` changes it";
            return Err(Error::new(ErrorKind::Conflict, message, hint));
        }
        let mut team = Team { name, ..Team::default() };
        edit.apply_to_team(self, &mut team)?;
        self.create_record_with_id(team_id, &team)
    }

    /// Applies `edit` to the team `name`, and returns the team id. If the team has a lead, any
    /// other agent must set `force`.
    pub fn edit_team(
        &mut self,
        name: &str,
        edit: &MembershipEdit,
        force: bool,
    ) -> Result<RecordId> {
        let Stored { id: team_id, record: mut team, .. } = find_team(self, name)?;
        self.override_conflict(force, self.ensure_team_lead(&team))?;
        edit.apply_to_team(self, &mut team)?;
        self.update_record(team_id, |stored: &mut Team| *stored = team)?;
        Ok(team_id)
    }

    /// Registers the agent `name` if it is new. A `role` of `Some` sets or clears its global role.
    pub fn upsert_agent(
        &mut self,
        name: &str,
        role: Option<Option<String>>,
    ) -> Result<RecordChangeKind> {
        let agent_id = Agent::derive_id(name);
        if self.get_any_record(agent_id)?.is_none() {
            self.create_record_with_id(
                agent_id,
                &Agent { name: name.to_owned(), role: role.flatten() },
            )?;
            return Ok(RecordChangeKind::Created);
        }
        if let Some(role) = role {
            self.update_record(agent_id, |agent: &mut Agent| agent.role = role)?;
        }
        Ok(RecordChangeKind::Changed)
    }

    /// Returns `ErrorKind::Conflict` if `team` has a lead other than the author.
    fn ensure_team_lead(&self, team: &Team) -> Result<()> {
        match &team.lead {
            Some(lead) if !is_same_name(lead, &self.author.agent) => {
                let message = format!("{} is led by {lead}", team.name);
                let hint = "ask the lead to edit the team, or use --force";
                Err(Error::new(ErrorKind::Conflict, message, hint))
            }
            _ => Ok(()),
        }
    }
}
