//! Proposes a session's contract in `resume`, and audits the contract in `finalize`. A contract is
//! advisory: a `Gap` verdict blocks no operation.

use std::collections::BTreeSet;

use crate::extract;
use crate::index::{FileRole, Snapshot};
use crate::rank::{self, Ranking};
use crate::resolve::SymbolId;
use crate::search::target::format_target;
use crate::store::records::{Anchor, AuditClause, AuditFinding, AuditVerdict, Contract};
use crate::store::{ActivityKind, ActivityLogEntry};
use crate::task::build_scope_matcher;
use crate::text::print;
use crate::text::summary::truncate_list;

const MAX_RANKED_SCOPE_FILES: usize = 5;
const MAX_PREVIOUSLY_CHANGED_FILES: usize = 5;
const MAX_LISTED_OUT_OF_SCOPE_FILES: usize = 5;
/// The minimum probability for a file to enter the scope, as a fraction of the highest probability.
const MIN_RELATIVE_PROBABILITY: f32 = 0.1;

/// The inputs of a contract, other than the ranking.
pub(super) struct ContractInputs<'a> {
    pub entry_points: &'a [SymbolId],
    /// The code that earlier sessions of the task changed.
    pub previous_changes: &'a [Anchor],
    /// The paths and globs that the task declares.
    pub task_scope: &'a [String],
    /// A command that reproduced a failure of the task, or that verified similar work.
    pub known_command: Option<String>,
}

/// The verdict of one clause, with its explanation.
type ClauseResult = (AuditVerdict, String);

impl Contract {
    pub(super) fn propose_contract(
        snapshot: &Snapshot,
        ranking: &Ranking,
        inputs: ContractInputs,
    ) -> Self {
        let mut scope = inputs.task_scope.to_vec();
        if let Some(entry_point) = inputs.entry_points.first() {
            scope.push(snapshot.get_path(entry_point.file).to_string());
        }
        let files = rank::compute_probabilities(&ranking.files, MAX_RANKED_SCOPE_FILES);
        for &(symbol_id, probability) in &files {
            if probability >= MIN_RELATIVE_PROBABILITY * files[0].1 {
                scope.push(snapshot.get_path(symbol_id.file).to_string());
            }
        }
        for anchor in inputs.previous_changes.iter().take(MAX_PREVIOUSLY_CHANGED_FILES) {
            scope.push(anchor.path.clone());
        }
        let mut seen_paths = BTreeSet::new();
        scope.retain(|path| seen_paths.insert(path.clone()));

        Self {
            entry_points: inputs
                .entry_points
                .iter()
                .map(|&id| format_target(snapshot, id))
                .collect(),
            scope,
            validate: inputs.known_command.or_else(|| build_test_command(snapshot, ranking)),
        }
    }

    /// Returns `true` if `scope` contains `path`, or a directory or glob that matches `path`.
    fn is_in_scope(&self, path: &str) -> bool {
        self.scope.iter().any(|pattern| pattern == path) || build_scope_matcher(&self.scope)(path)
    }

    /// Returns `true` if `path` is in scope, or is a test or documentation file, which is always
    /// allowed.
    pub(super) fn allows_edit(&self, path: &str) -> bool {
        self.scope.is_empty()
            || self.is_in_scope(path)
            || matches!(FileRole::from_path(path), FileRole::Test | FileRole::Document)
    }

    /// Returns one finding for each clause. `verification` contains the check that passed on the
    /// final code, or the reason why the code is unverified.
    pub(super) fn audit_clauses(
        &self,
        activity_log: &[ActivityLogEntry],
        changed: &[Anchor],
        verification: &Result<String, String>,
    ) -> Vec<AuditFinding> {
        let results = [
            (AuditClause::FirstAction, self.audit_first_action(activity_log)),
            (AuditClause::Scope, self.audit_scope(changed)),
            (AuditClause::Validation, self.audit_validation(changed, verification)),
            (AuditClause::Fit, self.audit_entry_points(changed)),
        ];
        results.map(|(clause, (verdict, detail))| AuditFinding { clause, verdict, detail }).into()
    }

    fn audit_first_action(&self, activity_log: &[ActivityLogEntry]) -> ClauseResult {
        let Some(entry_point) = self.entry_points.first() else {
            return (AuditVerdict::Unknown, "no start was proposed".to_owned());
        };
        let Some(access) = activity_log.iter().find(|entry| entry.kind != ActivityKind::Run) else {
            return (AuditVerdict::Unknown, "no read or edit was recorded".to_owned());
        };
        let path = &access.subject;
        if self.is_in_scope(path) || FileRole::from_path(path) == FileRole::Test {
            (AuditVerdict::Kept, "began in the scope or its tests".to_owned())
        } else {
            // The audit is synced to other clones, so the finding must not name the files that were
            // read.
            (AuditVerdict::Gap, format!("did not begin at {entry_point}"))
        }
    }

    fn audit_scope(&self, changed: &[Anchor]) -> ClauseResult {
        if self.scope.is_empty() {
            return (AuditVerdict::Unknown, "no scope was proposed".to_owned());
        }
        let paths: BTreeSet<&String> = changed.iter().map(|anchor| &anchor.path).collect();
        let file_count = print::format_count(paths.len(), "file");
        let out_of_scope: Vec<String> =
            paths.into_iter().filter(|path| !self.allows_edit(path)).cloned().collect();
        if out_of_scope.is_empty() {
            return (AuditVerdict::Kept, format!("{file_count} changed, none outside it"));
        }
        let listed_paths = truncate_list(&out_of_scope, MAX_LISTED_OUT_OF_SCOPE_FILES).join(", ");
        (AuditVerdict::Gap, format!("changed outside the expected scope: {listed_paths}"))
    }

    fn audit_validation(
        &self,
        changed: &[Anchor],
        verification: &Result<String, String>,
    ) -> ClauseResult {
        match (verification, &self.validate) {
            (Ok(command), _) => {
                let command = print::format_code_span(command);
                (AuditVerdict::Kept, format!("{command} passed on the final code"))
            }
            (Err(reason), _) if changed.is_empty() => {
                (AuditVerdict::Unknown, format!("nothing changed, and {reason}"))
            }
            (Err(reason), Some(command)) => {
                let command = print::format_code_span(command);
                (AuditVerdict::Gap, format!("{reason}; validate with {command}"))
            }
            (Err(reason), None) => (AuditVerdict::Gap, reason.clone()),
        }
    }

    fn audit_entry_points(&self, changed: &[Anchor]) -> ClauseResult {
        if let Some(anchor) =
            changed.iter().find(|anchor| self.entry_points.contains(&anchor.to_string()))
        {
            return (AuditVerdict::Kept, format!("changed the entry point {anchor}"));
        }
        let source_change =
            changed.iter().find(|anchor| FileRole::from_path(&anchor.path) == FileRole::Source);
        let Some(source_change) = source_change.filter(|_| !self.entry_points.is_empty()) else {
            return (AuditVerdict::Unknown, "there is nothing to compare".to_owned());
        };
        match changed.iter().find(|anchor| self.has_entry_point_in_file(&anchor.path)) {
            Some(anchor) => {
                (AuditVerdict::Kept, format!("changed {anchor}, beside an entry point"))
            }
            None => (
                AuditVerdict::Gap,
                format!("the work lay in {source_change}, away from the entry points"),
            ),
        }
    }

    fn has_entry_point_in_file(&self, path: &str) -> bool {
        self.entry_points.iter().any(|target| get_target_path(target) == path)
    }
}

/// Returns the path of `target`, which is `PATH` or `PATH::SYMBOL`.
pub fn get_target_path(target: &str) -> &str {
    target.split_once("::").map_or(target, |(path, _)| path)
}

/// Builds the command that runs the highest-ranked test file in `ranking`.
fn build_test_command(snapshot: &Snapshot, ranking: &Ranking) -> Option<String> {
    let test_path = snapshot.get_path(ranking.tests.first()?.symbol.file);
    let read_file = |path: &str| snapshot.find_file(path).map(|file| snapshot.read_text(file));
    extract::build_test_commands(&[test_path], &read_file).pop()
}
