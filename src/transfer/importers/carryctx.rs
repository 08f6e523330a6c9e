//! Imports a carryctx export: a directory with one JSON Lines file for each database table.

use std::collections::BTreeMap;
use std::path::Path;

use serde::de::DeserializeOwned;

use super::json_rows::{JsonDirectory, JsonRow};
use super::{ImportLog, join_non_empty_parts};
use crate::error::{Error, ErrorKind, Result};
use crate::store::records::{
    Agent, Checkpoint, Decision, DecisionStatus, DependencyKind, Handoff, HandoffStatus, Note,
    NoteKind, NoteStatus, Session, SessionStatus, Task, Team,
};
use crate::store::{RecordId, RecordKind};

pub const MANIFEST_FILE: &str = "manifest.json";
const MAX_FORMAT_VERSION: usize = 2;

/// The list columns of a checkpoint that make up its message.
const CHECKPOINT_LIST_COLUMNS: [&str; 6] = [
    "done_items_json",
    "remaining_items_json",
    "blockers_json",
    "risks_json",
    "next_steps_json",
    "notes_json",
];
/// Maps each list field in a handoff's context to the note kind of its imported items.
const HANDOFF_NOTE_FIELDS: [(&str, NoteKind); 4] = [
    ("blockers", NoteKind::Blocker),
    ("next_steps", NoteKind::Next),
    ("remaining_work", NoteKind::Todo),
    ("risks", NoteKind::Risk),
];

/// Adds the records of the export in `directory` to `log`.
pub fn import_directory(log: &mut ImportLog, directory: &Path) -> Result<()> {
    let mut source = JsonDirectory::new(directory);
    let manifest = source.read_rows(MANIFEST_FILE)?.pop().unwrap_or_default();
    validate_manifest(&manifest, directory)?;

    let mut read_table = |table, key_column| RowIndex::read_table(&mut source, table, key_column);
    let mut importer = CarryctxImporter {
        log,
        agents: read_table("agents", "id")?,
        teams: read_table("teams", "id")?,
    };
    importer.import_agents()?;
    importer.import_teams(&read_table("team_members", "team_id")?)?;

    let tasks = read_table("tasks", "id")?;
    let dependencies = read_table("task_dependencies", "task_id")?;
    let scopes = read_table("scopes", "task_id")?;
    for row in tasks.iter() {
        importer.import_task(row, &dependencies, &scopes)?;
    }
    for row in read_table("progress_items", "id")?.iter() {
        importer.import_progress_item(row)?;
    }
    for row in read_table("sessions", "id")?.iter() {
        importer.import_session(row)?;
    }
    for row in read_table("checkpoints", "id")?.iter() {
        importer.import_checkpoint(row)?;
    }
    for row in read_table("handoffs", "id")?.iter() {
        importer.import_handoff(row)?;
    }
    let decisions = read_table("decisions", "display_id")?;
    for row in decisions.iter() {
        importer.import_decision(row, &decisions)?;
    }
    log.record_unread_files(source);
    Ok(())
}

fn validate_manifest(manifest: &JsonRow, directory: &Path) -> Result<()> {
    if manifest.get_str("format").starts_with("carryctx")
        && manifest.get_count("format_version") <= MAX_FORMAT_VERSION
    {
        return Ok(());
    }
    let message = format!(
        "{} is not a carryctx export in format {MAX_FORMAT_VERSION} or earlier",
        directory.display()
    );
    Err(Error::new(ErrorKind::Data, message, "pass the directory that carryctx exported"))
}

/// The rows of a table, grouped by the value of one column.
struct RowIndex(BTreeMap<String, Vec<JsonRow>>);

impl RowIndex {
    fn read_table(source: &mut JsonDirectory, table: &str, key_column: &str) -> Result<Self> {
        let mut rows_by_key: BTreeMap<String, Vec<JsonRow>> = BTreeMap::new();
        for row in source.read_rows(format!("{table}.jsonl"))? {
            rows_by_key.entry(row.get_str(key_column).to_owned()).or_default().push(row);
        }
        Ok(Self(rows_by_key))
    }

    /// Returns the rows whose key is the value of `column` in `row`.
    fn find_referenced_rows(&self, row: &JsonRow, column: &str) -> &[JsonRow] {
        self.0.get(row.get_str(column)).map_or(&[], Vec::as_slice)
    }

    /// Returns the `name` of the row whose key is the value of `column` in `row`.
    fn find_referenced_name(&self, row: &JsonRow, column: &str) -> Option<String> {
        self.find_referenced_rows(row, column).first()?.get_non_empty_field("name")
    }

    fn iter(&self) -> impl Iterator<Item = &JsonRow> {
        self.0.values().flatten()
    }
}

/// Converts rows to records, and resolves their references to agents and teams.
struct CarryctxImporter<'a, 'log, 'writer> {
    log: &'a mut ImportLog<'log, 'writer>,
    agents: RowIndex,
    teams: RowIndex,
}

impl CarryctxImporter<'_, '_, '_> {
    fn import_agents(&mut self) -> Result<()> {
        for row in self.agents.iter() {
            let agent = Agent {
                name: row.get_str("name").to_owned(),
                role: row.get_non_empty_field("role"),
            };
            self.log.set_author(row.get_non_empty_field("name"), row.get_timestamp("created_at"));
            self.log.add_record_with_id(Agent::derive_id(&agent.name), &agent)?;
        }
        Ok(())
    }

    fn import_teams(&mut self, members: &RowIndex) -> Result<()> {
        for row in self.teams.iter() {
            let team_members =
                members.find_referenced_rows(row, "id").iter().filter_map(|member| {
                    let name = self.agents.find_referenced_name(member, "agent_id")?;
                    Some((name, member.get_str("role").to_owned()))
                });
            let team = Team {
                name: row.get_str("name").to_owned(),
                lead: self.agents.find_referenced_name(row, "commander_agent_id"),
                members: team_members.collect(),
            };
            self.log.set_author(None, row.get_timestamp("created_at"));
            self.log.add_record_with_id(Team::derive_id(&team.name), &team)?;
        }
        Ok(())
    }

    fn import_task(
        &mut self,
        row: &JsonRow,
        dependencies: &RowIndex,
        scopes: &RowIndex,
    ) -> Result<()> {
        let dependencies = dependencies
            .find_referenced_rows(row, "id")
            .iter()
            .filter_map(|dependency| self.convert_dependency(dependency))
            .collect();
        let scope = scopes
            .find_referenced_rows(row, "id")
            .iter()
            .filter(|scope| scope.get_str("kind") == "include")
            .filter_map(|scope| scope.get_non_empty_field("pattern"))
            .collect();
        let owner = self.agents.find_referenced_name(row, "owner_agent_id");
        let task = Task {
            title: row.get_str("title").to_owned(),
            description: row.get_str("description").to_owned(),
            status: parse_enum_column(row, "status"),
            priority: parse_enum_column(row, "priority"),
            is_claimed: owner.is_some(),
            owner,
            parent: self.resolve_reference(RecordKind::Task, row, "parent_task_id"),
            dependencies,
            scope,
            team: self
                .teams
                .find_referenced_name(row, "team_id")
                .map(|name| Team::derive_id(&name)),
            role: row.get_non_empty_field("required_role"),
            ..Task::default()
        };
        self.log.set_author(None, row.get_timestamp("created_at"));
        self.log.add_record(row.get_str("id"), &task)?;
        Ok(())
    }

    fn convert_dependency(&self, row: &JsonRow) -> Option<(RecordId, DependencyKind)> {
        let prerequisite = self.resolve_reference(RecordKind::Task, row, "prerequisite_task_id")?;
        let kind = match row.get_str("kind") {
            "strong" => DependencyKind::Blocking,
            _ => DependencyKind::Informational,
        };
        Some((prerequisite, kind))
    }

    fn import_progress_item(&mut self, row: &JsonRow) -> Result<()> {
        if row.get_non_empty_field("removed_at").is_some() {
            self.log.record_skipped("progress items that were removed");
            return Ok(());
        }
        self.set_row_author(row, None);
        let note = Note {
            task: self.resolve_task(row),
            kind: parse_enum_column(row, "type"),
            text: row.get_str("content").to_owned(),
            status: if row.get_str("status") == "open" {
                NoteStatus::Open
            } else {
                NoteStatus::Closed
            },
            ..Note::default()
        };
        self.log.add_record(row.get_str("id"), &note)?;
        Ok(())
    }

    /// Imports the session in `row` as ended, because taskpack cannot resume a carryctx session.
    fn import_session(&mut self, row: &JsonRow) -> Result<()> {
        self.set_row_author(row, Some("agent_id"));
        let session = Session {
            task: self.resolve_task(row),
            status: SessionStatus::Ended,
            summary: row.get_str("summary").to_owned(),
            ..Session::default()
        };
        self.log.add_record(row.get_str("id"), &session)?;
        Ok(())
    }

    fn import_checkpoint(&mut self, row: &JsonRow) -> Result<()> {
        self.set_row_author(row, Some("agent_id"));
        let lists = CHECKPOINT_LIST_COLUMNS.map(|column| row.format_labeled_list(column));
        let checkpoint = Checkpoint {
            task: self.resolve_task(row),
            message: join_non_empty_parts(&lists, "; "),
            dirty: row.get_strings("changed_files_json"),
            insertions: row.get_count("diff_insertions"),
            deletions: row.get_count("diff_deletions"),
            ..Checkpoint::default()
        };
        self.log.add_record(row.get_str("id"), &checkpoint)?;
        Ok(())
    }

    fn import_handoff(&mut self, row: &JsonRow) -> Result<()> {
        self.set_row_author(row, Some("from_agent_id"));
        let task = self.resolve_task(row);
        let status = parse_handoff_status(row);
        let context = row.get_nested_row("context_json");

        let note_status =
            if status == HandoffStatus::Pending { NoteStatus::Open } else { NoteStatus::Closed };
        for (field, kind) in HANDOFF_NOTE_FIELDS {
            self.log.add_notes(task, kind, note_status, context.get_strings(field))?;
        }

        let completed_work = context.format_labeled_list("completed_work");
        let handoff = Handoff {
            task,
            status,
            from: self.agents.find_referenced_name(row, "from_agent_id").unwrap_or_default(),
            to: self.agents.find_referenced_name(row, "to_agent_id"),
            summary: join_non_empty_parts(&[row.get_str("summary"), &completed_work], "; "),
            branch: row.get_non_empty_field("branch"),
            commit: row.get_non_empty_field("head"),
            changed: context.get_strings("changed_files"),
            ..Handoff::default()
        };
        self.log.add_record(row.get_str("id"), &handoff)?;
        Ok(())
    }

    fn import_decision(&mut self, row: &JsonRow, decisions_by_display_id: &RowIndex) -> Result<()> {
        self.set_row_author(row, Some("created_by_agent"));
        let rationale = ["rationale", "context", "consequences"].map(|column| row.get_str(column));
        let mut decision = Decision {
            task: self.resolve_task(row),
            text: row
                .get_non_empty_field("decision_body")
                .unwrap_or_else(|| row.get_str("title").to_owned()),
            why: join_non_empty_parts(&rationale, "; "),
            alternatives: row.get_strings("alternatives_json"),
            status: DecisionStatus::Active,
            ..Decision::default()
        };
        if let [successor, ..] = decisions_by_display_id.find_referenced_rows(row, "superseded_by")
        {
            decision.status = DecisionStatus::Superseded;
            decision.superseded_by = self.resolve_reference(RecordKind::Decision, successor, "id");
        }
        self.log.add_record(row.get_str("id"), &decision)?;
        Ok(())
    }

    /// Attributes subsequent records to the agent in `agent_column` of `row`, at the time of `row`.
    fn set_row_author(&mut self, row: &JsonRow, agent_column: Option<&str>) {
        let agent = agent_column.and_then(|column| self.agents.find_referenced_name(row, column));
        let time = row.get_timestamp("created_at").or_else(|| row.get_timestamp("started_at"));
        self.log.set_author(agent, time);
    }

    fn resolve_task(&self, row: &JsonRow) -> Option<RecordId> {
        self.resolve_reference(RecordKind::Task, row, "task_id")
    }

    /// Returns the id of the `kind` record that the foreign key in `column` of `row` references.
    fn resolve_reference(&self, kind: RecordKind, row: &JsonRow, column: &str) -> Option<RecordId> {
        row.get_non_empty_field(column).map(|key| self.log.derive_id(kind, &key))
    }
}

/// Parses `column` as an enum whose variants have the same names in both tools. Returns the default
/// for an unknown name.
fn parse_enum_column<T: DeserializeOwned + Default>(row: &JsonRow, column: &str) -> T {
    T::deserialize(&row.0[column]).unwrap_or_default()
}

fn parse_handoff_status(row: &JsonRow) -> HandoffStatus {
    match row.get_str("state") {
        "pending" => HandoffStatus::Pending,
        "declined" => HandoffStatus::Rejected,
        "accepted" => HandoffStatus::Accepted,
        _ if row.get_non_empty_field("accepted_at").is_some() => HandoffStatus::Accepted,
        _ => HandoffStatus::Cancelled,
    }
}
