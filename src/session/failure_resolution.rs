//! Decides which open failures a passing run resolves, and resolves a failure on request.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::failure_tracking::{FailureTracker, compute_failure_id};
use super::resolver::SessionResolver;
use crate::error::Result;
use crate::failures::{
    EnvironmentSnapshot, ParsedFailure, RunReport, TestDefinition, is_check_command,
};
use crate::memory::{WorkingTreeSnapshot, read_source};
use crate::redact::PLACEHOLDER;
use crate::repo_path::RepoPath;
use crate::store::records::{Failure, FailureStatus};
use crate::store::terms::build_command_term;
use crate::store::{AttachmentKind, RecordFilter, RecordId, Store, Stored};
use crate::workspace::Workspace;

/// The last character of a command line that was truncated for storage.
const TRUNCATION_MARKER: char = '…';

/// The reason why a passing run does not resolve a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnresolvedReason {
    /// The stored command is redacted or truncated, and may differ from the command that ran.
    AmbiguousCommand,
    /// The stored branch or worktree name is redacted, and may identify another checkout.
    AmbiguousCheckout,
    /// The failing test was removed from the file at this path, or is skipped.
    TestDisabled(String),
    /// The named environment variable has a different value than in the failing run.
    VariableChanged(String),
}

impl Display for UnresolvedReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AmbiguousCommand => formatter
                .write_str("its command is stored redacted or truncated, and may be another one"),
            Self::AmbiguousCheckout => formatter.write_str(
                "its branch or worktree name is stored redacted, and may be another one",
            ),
            Self::TestDisabled(path) => {
                write!(formatter, "its test was removed from {path} or is skipped")
            }
            Self::VariableChanged(name) => {
                write!(formatter, "the variable {name} differs from the failing run")
            }
        }
    }
}

/// The conditions under which a failure last occurred. The conditions are never exported.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct FailureConditions {
    /// The environment of the failing run, or `None` if taskpack did not start the command.
    environment: Option<EnvironmentSnapshot>,
    test: Option<TestDefinition>,
}

impl FailureConditions {
    pub fn new(
        workspace: &Workspace,
        failure: &ParsedFailure,
        environment: Option<EnvironmentSnapshot>,
    ) -> Self {
        let test = TestDefinition::find_for_failure(failure, |path| {
            read_source(workspace, RepoPath::new(path))
        });
        Self { environment, test }
    }
}

/// A finished command run, which may resolve open failures.
pub(super) struct FinishedRun<'a> {
    pub resolver: &'a SessionResolver<'a>,
    pub report: &'a RunReport,
    /// The redacted command line.
    pub command_line: &'a str,
    pub environment: Option<&'a EnvironmentSnapshot>,
}

impl FinishedRun<'_> {
    /// Lists the open failures that the run may resolve: failures that the run's command covers,
    /// and failures whose redacted command line equals `command_line`.
    pub fn list_candidate_failures(&self, store: &Store) -> Result<Vec<Stored<Failure>>> {
        let mut failures = if is_check_command(&to_shell_command(self.command_line)) {
            store.list_records(&RecordFilter::all().with_statuses(&FailureStatus::OPEN))?
        } else {
            list_failures_of_command(store, self.command_line)?
        };
        failures.retain(|failure: &Stored<Failure>| {
            (self.covers_failure(failure) || self.is_ambiguous_rerun(failure))
                && !self.has_reported_failure(failure.id)
                && self.resolver.branches.is_local(&failure.meta)
        });
        Ok(failures)
    }

    /// Returns the reason why the run does not resolve `failure`, or `None` if the run resolves
    /// `failure`. `session_id` is the run's session, and `final_tree` is the working tree after the
    /// run.
    pub fn find_reason_to_keep_open(
        &self,
        store: &Store,
        failure: &Stored<Failure>,
        session_id: Option<RecordId>,
        final_tree: &WorkingTreeSnapshot,
    ) -> Result<Option<UnresolvedReason>> {
        if !self.covers_failure(failure) {
            return Ok(Some(UnresolvedReason::AmbiguousCommand));
        }
        if !self.resolver.branches.is_unambiguously_local(&failure.meta) {
            return Ok(Some(UnresolvedReason::AmbiguousCheckout));
        }

        let workspace = &self.resolver.context.workspace;
        let conditions: FailureConditions = store
            .read_attached_value(failure.id, AttachmentKind::FailureConditions)?
            .unwrap_or_default();
        if let Some(test) = &conditions.test
            && !self.report.lists_test_as_passed(&failure.diagnosis)
            && !read_source(workspace, RepoPath::new(&test.path))
                .is_some_and(|source| test.is_intact(&source))
        {
            return Ok(Some(UnresolvedReason::TestDisabled(test.path.to_string())));
        }

        let (Some(current), Some(previous)) = (self.environment, &conditions.environment) else {
            return Ok(None);
        };
        let mut variable_names = current.list_differences(previous);
        // Variables differ between terminals. If another session has edited the code, that edit is
        // the more likely cause of the pass, unless the variable sets options of the tool.
        if !variable_names.is_empty()
            && failure.meta.last_author.session != session_id
            && let Some(failing_tree) =
                WorkingTreeSnapshot::load_from_attachment(store, failure.id)?
            && let Ok(Some(_)) = final_tree.find_edit_after_check(&failing_tree, workspace)
        {
            variable_names.retain(|name| EnvironmentSnapshot::is_option_variable(name));
        }
        Ok(variable_names.first().map(|&name| UnresolvedReason::VariableChanged(name.to_owned())))
    }

    fn has_reported_failure(&self, failure_id: RecordId) -> bool {
        self.report.failures.iter().any(|failure| compute_failure_id(failure) == failure_id)
    }

    fn covers_failure(&self, failure: &Failure) -> bool {
        !failure.command.ends_with(TRUNCATION_MARKER)
            && self
                .report
                .proves_failure_fixed(&failure.diagnosis, &to_shell_command(&failure.command))
    }

    /// Returns `true` if the run passed and its command line equals `failure.command` only after
    /// redaction or truncation.
    fn is_ambiguous_rerun(&self, failure: &Failure) -> bool {
        let is_lossy = self.command_line.contains(PLACEHOLDER)
            || self.command_line.ends_with(TRUNCATION_MARKER);
        failure.command == self.command_line && is_lossy && self.report.is_conclusive_pass()
    }
}

/// Resolves the open `failure` without a passing run, and stores `reason` as its resolution.
pub fn resolve_failure_manually(
    resolver: &SessionResolver,
    store: &Store,
    failure_id: RecordId,
    failure: Failure,
    reason: Option<String>,
) -> Result<()> {
    let mut tracker = FailureTracker::new(&resolver.context.workspace);
    let mut resolved = tracker.resolve_failure(store, failure_id, failure)?;
    resolved.resolution = reason;
    resolved.fixed_by = None;
    resolver.write_transaction(store, |writer| {
        writer.update_record(failure_id, |failure| *failure = resolved)?;
        Ok(())
    })
}

/// Lists the open failures that the redacted `command_line` last reported.
pub(super) fn list_failures_of_command(
    store: &Store,
    command_line: &str,
) -> Result<Vec<Stored<Failure>>> {
    let mut failures = Vec::new();
    for failure_id in store.list_records_with_term(&build_command_term(command_line), u32::MAX)? {
        failures.extend(store.get_record(failure_id)?);
    }
    Ok(failures)
}

/// Returns the program and the arguments that run `command_line` in a shell.
pub(super) fn to_shell_command(command_line: &str) -> [String; 3] {
    ["sh", "-c", command_line].map(str::to_owned)
}
