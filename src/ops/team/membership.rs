//! `team` and `agent`: creates, edits and lists teams and agents.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ChangeResponse, ListResponse, run_write_transaction};
use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::store::records::Team;
use crate::store::{RecordFilter, Store};
use crate::task::{
    AgentView, MembershipEdit, RecordChangeKind, TeamView, parse_name, parse_optional_name,
};

/// Creates a team.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct CreateTeam {
    /// The team's name.
    pub name: String,
    /// The team's lead, or `none`.
    pub lead: Option<String>,
    /// Agents to add, each as NAME or NAME=ROLE.
    #[serde(default)]
    pub members: Vec<String>,
    /// Write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for CreateTeam {
    type Response = ChangeResponse<TeamView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let name = parse_name("team's name", &self.name)?;
        let edit =
            MembershipEdit { lead: self.lead.as_deref(), added: &self.members, removed: &[] };
        run_write_transaction(context, self.dry_run, |writer, _| {
            let team_id = writer.create_team(name, &edit)?;
            let team = writer.require_record::<Team>(team_id)?;
            Ok(ChangeResponse::new(RecordChangeKind::Created, TeamView::new(&team)))
        })
    }
}

/// Changes a team's lead or members. If it has a lead, only the lead can.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct EditTeam {
    /// The team's name, and the values to set.
    #[serde(flatten)]
    pub team: CreateTeam,
    /// Agents to remove.
    #[serde(default)]
    pub remove: Vec<String>,
    /// Override permission checks; this is logged.
    #[serde(default)]
    pub force: bool,
}

impl Operation for EditTeam {
    type Response = ChangeResponse<TeamView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let CreateTeam { name, lead, members, dry_run } = self.team;
        let edit = MembershipEdit { lead: lead.as_deref(), added: &members, removed: &self.remove };
        run_write_transaction(context, dry_run, |writer, _| {
            let team_id = writer.edit_team(&name, &edit, self.force)?;
            let team = writer.require_record::<Team>(team_id)?;
            Ok(ChangeResponse::new(RecordChangeKind::Changed, TeamView::new(&team)))
        })
    }
}

/// Lists the teams.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ListTeams {}

impl Operation for ListTeams {
    type Response = ListResponse<TeamView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let store = Store::open_or_empty(&context.workspace)?;
        let mut teams = store.list_records::<Team>(&RecordFilter::all())?;
        teams.sort_by(|left, right| left.name.cmp(&right.name));
        let items = teams.iter().map(|team| TeamView::new(team)).collect();
        Ok(ListResponse { items, omitted: 0 })
    }
}

/// Sets the role that an agent has in every team. Agents need no registration.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct EditAgent {
    /// The agent's name.
    pub name: String,
    /// The agent's role, or `none`.
    pub role: Option<String>,
    /// Write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for EditAgent {
    type Response = ChangeResponse<AgentView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let name = parse_name("agent's name", &self.name)?;
        let role = self.role.map(|role| parse_optional_name("role", &role)).transpose()?;
        run_write_transaction(context, self.dry_run, |writer, _| {
            let change_kind = writer.upsert_agent(&name, role)?;
            Ok(ChangeResponse::new(change_kind, AgentView::new(writer, &name)?))
        })
    }
}

/// Lists the agents that have written to the store or belong to a team.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ListAgents {}

impl Operation for ListAgents {
    type Response = ListResponse<AgentView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let store = Store::open_or_empty(&context.workspace)?;
        let names = store.list_agent_names()?;
        let items = names.iter().map(|name| AgentView::new(&store, name)).collect::<Result<_>>()?;
        Ok(ListResponse { items, omitted: 0 })
    }
}
