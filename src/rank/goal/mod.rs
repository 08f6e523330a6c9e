//! Parses a goal, which may be a few words or a complete issue. Does not depend on the index.

mod identifiers;
mod intent;
mod lines;
mod locations;
mod terms;

pub use self::identifiers::MentionedIdentifier;
pub use self::intent::{TargetFileKind, TaskType};
pub use self::lines::{GoalLine, GoalLineKind};
pub use self::locations::MentionedLocation;
pub use self::terms::GoalTerm;
use super::model::RankingModel;
use crate::text::normalize_input;

/// A parsed goal.
pub struct Goal {
    /// The lines without template boilerplate, version listings and the hosts of URLs.
    pub lines: Vec<GoalLine>,
    /// The search terms, in descending order of weight.
    pub terms: Vec<GoalTerm>,
    pub identifiers: Vec<MentionedIdentifier>,
    pub locations: Vec<MentionedLocation>,
    pub task_type: TaskType,
    pub target_file_kind: TargetFileKind,
}

impl Goal {
    /// Parses `text` and weights its terms with `model`. Infers the task type if `task_type` is
    /// `None`.
    pub fn parse(text: &str, task_type: Option<TaskType>, model: &RankingModel) -> Self {
        let lines = lines::classify_lines(&normalize_input(text));
        let (task_type, target_file_kind) = intent::infer_intent(&lines, task_type);
        Self {
            terms: terms::extract_terms(&lines, model),
            identifiers: identifiers::find_identifiers(&lines),
            locations: locations::find_locations(&lines),
            task_type,
            target_file_kind,
            lines,
        }
    }
}
