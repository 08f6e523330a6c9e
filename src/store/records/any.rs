//! A record whose kind is known only at run time, and the properties that the kinds share.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use super::{
    Agent, Anchor, Checkpoint, Decision, Failure, Handoff, Note, Session, Strategy, Task, Team,
};
use crate::store::{RecordId, RecordKind};
use crate::text::print::format_count;

/// The fields of one kind of record.
pub trait Record: Serialize + DeserializeOwned {
    const KIND: RecordKind;
}

/// Implements [`Record`] for each type, and declares [`AnyRecord`] with a variant for each.
macro_rules! declare_records {
    ($($kind:ident),*) => {
        $(impl Record for $kind {
            const KIND: RecordKind = RecordKind::$kind;
        })*

        /// A record of any kind.
        #[derive(Clone, Debug, Serialize)]
        #[serde(untagged)]
        pub enum AnyRecord {
            $($kind($kind)),*
        }

        impl AnyRecord {
            /// Deserializes `fields` as a record of `kind`. Returns `None` if `fields` is invalid
            /// for `kind`.
            pub(in crate::store) fn from_fields<'a>(
                kind: RecordKind,
                fields: impl Deserializer<'a>,
            ) -> Option<Self> {
                match kind {
                    $(RecordKind::$kind => $kind::deserialize(fields).ok().map(Self::$kind)),*
                }
            }
        }
    };
}

declare_records!(
    Task, Note, Session, Checkpoint, Decision, Failure, Strategy, Agent, Handoff, Team
);

impl AnyRecord {
    /// Returns the record's main text, for display in lists.
    pub fn format_headline(&self) -> String {
        match self {
            Self::Task(task) => task.title.clone(),
            Self::Note(note) => format!("{}: {}", note.kind, note.text),
            Self::Session(session) => session.summary.clone(),
            Self::Checkpoint(Checkpoint { message, dirty, insertions, deletions, .. }) => {
                let file_count = format_count(dirty.len(), "dirty file");
                format!("{message} ({file_count}, +{insertions} -{deletions})").trim().to_owned()
            }
            Self::Decision(decision) => decision.text.clone(),
            Self::Failure(Failure { diagnosis, .. }) => match &diagnosis.subject {
                Some(subject) => format!("{subject}: {}", diagnosis.message),
                None => diagnosis.message.clone(),
            },
            Self::Strategy(strategy) if strategy.goal.is_empty() => strategy.summary.clone(),
            Self::Strategy(strategy) => format!("{}: {}", strategy.goal, strategy.summary),
            Self::Handoff(handoff) => handoff.summary.clone(),
            Self::Agent(Agent { name, .. }) | Self::Team(Team { name, .. }) => name.clone(),
        }
    }

    /// Returns the text that the record's search terms are extracted from.
    pub fn build_search_text(&self) -> String {
        let mut parts = match self {
            Self::Note(note) => vec![note.text.clone()],
            Self::Checkpoint(checkpoint) => vec![checkpoint.message.clone()],
            Self::Agent(_) | Self::Team(_) => Vec::new(),
            _ => vec![self.format_headline()],
        };
        match self {
            Self::Decision(decision) => {
                parts.push(decision.why.clone());
                parts.extend_from_slice(&decision.alternatives);
            }
            Self::Task(task) => parts.push(task.description.clone()),
            Self::Failure(failure) => parts.extend(failure.resolution.clone()),
            _ => {}
        }
        parts.extend(self.iter_anchors().filter_map(|anchor| anchor.symbol.clone()));
        parts.join("\n")
    }

    /// Returns the record's anchors. For a failure, the anchors in `fix` come first.
    pub fn iter_anchors(&self) -> impl Iterator<Item = &Anchor> {
        let (fix_anchors, anchors): (&[Anchor], &[Anchor]) = match self {
            Self::Note(Note { anchors, .. })
            | Self::Decision(Decision { anchors, .. })
            | Self::Strategy(Strategy { anchors, .. }) => (&[], anchors),
            Self::Failure(failure) => (&failure.fix, &failure.anchors),
            _ => (&[], &[]),
        };
        fix_anchors.iter().chain(anchors)
    }

    /// Returns the id of the task that the record belongs to.
    pub fn get_task_id(&self) -> Option<RecordId> {
        match self {
            Self::Note(Note { task, .. })
            | Self::Session(Session { task, .. })
            | Self::Checkpoint(Checkpoint { task, .. })
            | Self::Decision(Decision { task, .. })
            | Self::Failure(Failure { task, .. })
            | Self::Handoff(Handoff { task, .. })
            | Self::Strategy(Strategy { task, .. }) => *task,
            Self::Task(_) | Self::Agent(_) | Self::Team(_) => None,
        }
    }
}
