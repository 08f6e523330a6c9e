//! `note` and `decide`: record notes and decisions, which cannot be derived from command results.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{WriteOutcome, WriteResponse};
use crate::error::Result;
use crate::memory::{create_anchor, supersede_decision};
use crate::ops::{Context, Operation};
use crate::redact::redact_secrets;
use crate::search::target::resolve_target;
use crate::session::{SessionResolver, WriteOptions};
use crate::store::records::{Anchor, Decision, Note, NoteKind};
use crate::store::{RecordKind, require_text, validate_text};

/// Adds a note to the task.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct AddNote {
    /// The kind of note.
    pub kind: NoteKind,
    /// The text of the note.
    pub text: String,
    /// The files or symbols to anchor it to.
    #[serde(default)]
    pub about: Vec<String>,
    /// The task and the write mode.
    #[serde(flatten)]
    pub options: WriteOptions,
}

impl Operation for AddNote {
    type Response = WriteResponse;

    fn run(self, context: &Context) -> Result<WriteResponse> {
        let text = require_text("note", &self.text)?;
        let anchors = create_target_anchors(context, &self.about)?;
        SessionResolver::new(context).write_in_scope(&self.options, |writer, task_id| {
            let note = Note { task: task_id, kind: self.kind, text, anchors, ..Note::default() };
            let note_id = writer.create_record(&note)?;
            let message = WriteOutcome::NoteCreated {
                kind: self.kind,
                task_id: task_id.map(|task_id| writer.abbreviate_id(task_id)),
                is_redacted: contains_secret(&self.text),
            };
            let id = writer.abbreviate_id(note_id);
            Ok(WriteResponse { id, message, dry_run: self.options.dry_run })
        })
    }
}

/// Records a decision. It cannot be edited, only superseded.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Decide {
    /// The decision.
    pub text: String,
    /// The reason.
    pub why: Option<String>,
    /// The rejected alternatives.
    #[serde(default)]
    pub alternatives: Vec<String>,
    /// The files or symbols to anchor it to.
    #[serde(default)]
    pub about: Vec<String>,
    /// The id of the decision that this one replaces.
    pub supersedes: Option<String>,
    /// The task and the write mode.
    #[serde(flatten)]
    pub options: WriteOptions,
}

impl Operation for Decide {
    type Response = WriteResponse;

    fn run(self, context: &Context) -> Result<WriteResponse> {
        let alternatives = self.alternatives.iter().map(|text| require_text("alternative", text));
        let mut decision = Decision {
            text: require_text("decision", &self.text)?,
            why: validate_text("reason", self.why.as_deref().unwrap_or(""))?,
            alternatives: alternatives.collect::<Result<_>>()?,
            anchors: create_target_anchors(context, &self.about)?,
            ..Decision::default()
        };
        let mut texts = [&self.text].into_iter().chain(&self.why).chain(&self.alternatives);
        let is_redacted = texts.any(|text| contains_secret(text));

        SessionResolver::new(context).write_in_scope(&self.options, |writer, task_id| {
            decision.task = task_id;
            let (decision_id, superseded_id) = match &self.supersedes {
                None => (writer.create_record(&decision)?, None),
                Some(id_prefix) => {
                    let old_id = writer.resolve_id(id_prefix, Some(RecordKind::Decision))?;
                    let new_id = supersede_decision(writer, &context.workspace, old_id, decision)?;
                    (new_id, Some(writer.abbreviate_id(old_id)))
                }
            };
            Ok(WriteResponse {
                id: writer.abbreviate_id(decision_id),
                message: WriteOutcome::DecisionCreated { superseded_id, is_redacted },
                dry_run: self.options.dry_run,
            })
        })
    }
}

/// Returns `true` if redaction changes `text`. The response includes the result, so that the author
/// can detect a false positive.
fn contains_secret(text: &str) -> bool {
    redact_secrets(text) != text
}

/// Creates an anchor for each of `targets`. The index is not refreshed if `targets` is empty.
fn create_target_anchors(context: &Context, targets: &[String]) -> Result<Vec<Anchor>> {
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    let snapshot = context.refresh_index()?;
    let mut anchors = Vec::new();
    for target in targets {
        anchors.push(create_anchor(&snapshot, resolve_target(&snapshot, target)?));
    }
    Ok(anchors)
}
