//! Records a command run: the reported failures, the resolved failures, and whether the run
//! verifies the working tree. Recording does not wait for an index refresh.

use serde::Serialize;

use super::activity::PassingCheck;
use super::failure_resolution::{
    FailureConditions, FinishedRun, list_failures_of_command, to_shell_command,
};
use super::failure_tracking::{FailureOccurrence, FailureTracker, compute_failure_id};
use super::resolver::{SessionResolver, WriteOptions};
use super::warning::{SessionWarning, list_branch_warnings};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::failures::{EnvironmentSnapshot, OutputParser, is_check_command};
use crate::memory::{RecordView, WorkingTreeSnapshot, get_note_kind, list_open_notes};
use crate::redact::{redact_arguments, redact_secrets};
use crate::store::records::{Failure, NoteKind};
use crate::store::{
    ActivityKind, ActivityLogEntry, AttachmentKind, RecordId, Store, StoreWriter, Stored,
};
use crate::text::print;
use crate::threads::join_scoped;
use crate::workspace::Workspace;

const MAX_COMMAND_CHARS: usize = 8000;
const MAX_WARNINGS: usize = 5;
const MAX_DEAD_ENDS: usize = 3;
const INTERPRETERS: [&str; 6] = ["python", "node", "sh", "bash", "ruby", "perl"];
/// A project script is treated as a check if its name contains one of these words.
const CHECK_SCRIPT_WORDS: [&str; 3] = ["test", "check", "verify"];

/// The failures that a run reported and resolved.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RecordRunResponse {
    /// The exit code of the command.
    pub exit_code: i32,
    /// The failures in the output, recurring ones first, with their earlier fixes and attempts.
    pub failures: Vec<RecordView>,
    /// The dead-end notes of the task on which an entry of `failures` last occurred.
    pub dead_ends: Vec<RecordView>,
    /// The failures that the run resolved.
    pub resolved: Vec<RecordView>,
    /// The git errors, and the reasons why a passing run resolved no failure or verified no code.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<SessionWarning>,
    /// The error that prevented recording the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unrecorded: Option<Error>,
    /// Whether the write was rolled back.
    pub dry_run: bool,
}

impl RecordRunResponse {
    /// Creates the response for a run that could not be recorded because of `error`.
    pub fn from_error(error: Error) -> Self {
        Self { unrecorded: Some(error), ..Self::default() }
    }
}

/// Parses a command's output incrementally, and records the run after the command exits.
pub struct RunRecorder {
    parser: OutputParser,
    /// The redacted shell command line, relative to the repository root.
    command_line: String,
    is_test_script: bool,
    options: WriteOptions,
    /// The working tree before the command started. Captured only if taskpack started the command
    /// and a passing run can verify the code or resolve a failure.
    initial_tree: Option<Result<WorkingTreeSnapshot>>,
    /// The inherited environment variables, or `None` if taskpack did not start the command.
    environment: Option<EnvironmentSnapshot>,
}

impl RunRecorder {
    /// Captures the working tree and the environment. Must be called before `command` starts in the
    /// current directory of `context`.
    pub fn new(context: &Context, command: &[String], options: WriteOptions) -> Self {
        let mut recorder = Self::for_finished_command(context, command, options);
        recorder.environment = Some(EnvironmentSnapshot::from_process());
        // If the store cannot be read, `finish` reports the error.
        if recorder.is_check() || has_open_failure(context, &recorder.command_line).unwrap_or(true)
        {
            recorder.initial_tree = Some(WorkingTreeSnapshot::from_workspace(&context.workspace));
        }
        recorder
    }

    /// Creates a recorder for a `command` that another program has already run.
    pub fn for_finished_command(
        context: &Context,
        command: &[String],
        options: WriteOptions,
    ) -> Self {
        Self {
            parser: OutputParser::new(context.root()),
            command_line: format_command_line(&context.workspace, command),
            is_test_script: is_test_script(&context.workspace, command),
            options,
            initial_tree: None,
            environment: None,
        }
    }

    fn is_check(&self) -> bool {
        self.is_test_script || is_check_command(&to_shell_command(&self.command_line))
    }

    /// Parses the next `bytes` of output.
    pub fn feed_output(&mut self, bytes: &[u8]) {
        self.parser.push_bytes(bytes);
    }

    /// Records the run with `exit_code`, the reported failures and the resolved failures.
    pub fn finish_recording(self, context: &Context, exit_code: i32) -> Result<RecordRunResponse> {
        let _span = tracing::info_span!("record_run").entered();
        let is_check = self.is_check();
        let resolver = SessionResolver::new(context);
        let report = self.parser.into_report(&to_shell_command(&self.command_line), exit_code);
        let run = FinishedRun {
            resolver: &resolver,
            report: &report,
            command_line: &self.command_line,
            environment: self.environment.as_ref(),
        };

        // Git and the parser run concurrently, and before the store is locked.
        let workspace = &context.workspace;
        let mut analysis = RunAnalysis::new(&run, &self.options);
        let needs_tree = is_check || !report.failures.is_empty();
        let (mut final_tree, store) = join_scoped(
            || needs_tree.then(|| WorkingTreeSnapshot::from_workspace(workspace)),
            || analysis.load_candidate_failures(),
        );
        let store = store?;
        if final_tree.is_none() && !analysis.candidates.is_empty() {
            final_tree = Some(WorkingTreeSnapshot::from_workspace(workspace));
        }
        if let Some(final_tree) = final_tree {
            analysis.validate_working_tree(self.initial_tree, final_tree);
        }
        analysis.resolve_candidate_failures(&store)?;
        analysis.build_occurrences(&store)?;
        analysis.build_passing_check(is_check)?;

        resolver.write_transaction(&store, |writer| analysis.write_to_store(writer, exit_code))
    }
}

/// The store updates for one run, which are computed before the store is locked.
struct RunAnalysis<'a> {
    run: &'a FinishedRun<'a>,
    options: &'a WriteOptions,
    tracker: FailureTracker<'a>,
    /// The run's session. `None` if the run has no session or there is no failure to compare.
    session_id: Option<RecordId>,
    /// Whether the run passed and the working tree was unchanged during the run.
    is_valid_pass: bool,
    /// The open failures that the run may resolve.
    candidates: Vec<Stored<Failure>>,
    resolved: Vec<(RecordId, Failure)>,
    occurrences: Vec<(FailureOccurrence, FailureConditions)>,
    passing_check: Option<PassingCheck>,
    warnings: Vec<SessionWarning>,
}

impl<'a> RunAnalysis<'a> {
    fn new(run: &'a FinishedRun<'a>, options: &'a WriteOptions) -> Self {
        Self {
            run,
            options,
            tracker: FailureTracker::new(&run.resolver.context.workspace),
            session_id: None,
            is_valid_pass: run.report.is_conclusive_pass(),
            candidates: Vec::new(),
            resolved: Vec::new(),
            occurrences: Vec::new(),
            passing_check: None,
            warnings: Vec::new(),
        }
    }

    /// Opens the store, loads `candidates` and `session_id`, and returns the store.
    fn load_candidate_failures(&mut self) -> Result<Store> {
        let resolver = self.run.resolver;
        let store = resolver.open_store(self.options.to_store_options())?;
        self.candidates = self.run.list_candidate_failures(&store)?;

        let first_reported_id = self.run.report.failures.first().map(compute_failure_id);
        let first_candidate_id = self.candidates.first().map(|failure| failure.id);
        if let Some(failure_id) = first_reported_id.or(first_candidate_id)
            && let Some(session) =
                resolver.resolve_activity_scope(&store, self.options.task.as_deref())?.session
        {
            self.tracker.prefetch_last_edit(&store, session.id, failure_id)?;
            self.session_id = Some(session.id);
        }
        Ok(store)
    }

    /// Invalidates the run if the working tree changed between `initial_tree` and `final_tree`, or
    /// could not be read.
    fn validate_working_tree(
        &mut self,
        initial_tree: Option<Result<WorkingTreeSnapshot>>,
        final_tree: Result<WorkingTreeSnapshot>,
    ) {
        let resolver = self.run.resolver;
        let is_evidence = self.is_valid_pass || !self.candidates.is_empty();
        let initial_tree = initial_tree.filter(|_| is_evidence);
        if let Some(warning) =
            find_invalidation_reason(&resolver.context.workspace, initial_tree, &final_tree)
        {
            self.warnings.push(warning);
            self.is_valid_pass = false;
            self.candidates.clear();
        }
        // The failures of a run are recorded even if git cannot list the changes.
        self.tracker.current_tree = Some(final_tree.unwrap_or_else(|error| {
            tracing::debug!("assuming a clean working tree: {error}");
            WorkingTreeSnapshot::from_commit(resolver.branches.head.commit.as_deref())
        }));
    }

    /// Resolves each failure in `candidates`, or adds a warning with the reason why the failure
    /// stays open.
    fn resolve_candidate_failures(&mut self, store: &Store) -> Result<()> {
        for failure in std::mem::take(&mut self.candidates) {
            let final_tree = self.tracker.get_current_tree()?;
            if let Some(reason) =
                self.run.find_reason_to_keep_open(store, &failure, self.session_id, final_tree)?
            {
                let failure_id = store.abbreviate_id(failure.id);
                self.warnings.push(SessionWarning::FailureNotResolved { failure_id, reason });
                continue;
            }
            let mut resolved = self.tracker.resolve_failure(store, failure.id, failure.record)?;
            resolved.fixed_by = Some(self.run.command_line.to_owned());
            self.resolved.push((failure.id, resolved));
        }
        Ok(())
    }

    fn build_occurrences(&mut self, store: &Store) -> Result<()> {
        let workspace = &self.run.resolver.context.workspace;
        for failure in &self.run.report.failures {
            let conditions =
                FailureConditions::new(workspace, failure, self.run.environment.cloned());
            self.occurrences.push((self.tracker.build_occurrence(store, failure)?, conditions));
        }
        Ok(())
    }

    /// Records a valid passing run as verification if `is_check` is set or the run resolved a
    /// failure.
    fn build_passing_check(&mut self, is_check: bool) -> Result<()> {
        if self.is_valid_pass && (is_check || !self.resolved.is_empty()) {
            self.passing_check = Some(PassingCheck {
                command: self.run.command_line.to_owned(),
                working_tree: self.tracker.get_current_tree()?.clone(),
            });
        }
        Ok(())
    }

    fn write_to_store(
        mut self,
        writer: &mut StoreWriter,
        exit_code: i32,
    ) -> Result<RecordRunResponse> {
        let resolver = self.run.resolver;
        let mut response = RecordRunResponse {
            exit_code,
            warnings: self.take_warnings(),
            dry_run: self.options.dry_run,
            ..RecordRunResponse::default()
        };

        let scope = resolver.resolve_activity_scope(writer, self.options.task.as_deref())?;
        let session_id = resolver.enter_session(writer, &scope)?;
        let subject = self.run.command_line.to_owned();
        let activity =
            ActivityLogEntry { kind: ActivityKind::Run, subject, exit_code: Some(exit_code) };
        writer.record_activity(session_id, &activity)?;
        if let Some(check) = &self.passing_check {
            writer.attach_value(session_id, AttachmentKind::PassingRun, check)?;
        }

        self.write_occurrences(writer, scope.task, &mut response)?;
        for (failure_id, resolved) in self.resolved {
            // A concurrent run may have incremented the counts since the failure was read.
            writer.update_record(failure_id, |failure: &mut Failure| {
                let occurrences = std::mem::take(&mut failure.occurrences);
                *failure = Failure { occurrences, ..resolved };
            })?;
            response.resolved.extend(load_summary(resolver, writer, failure_id)?);
        }
        Ok(response)
    }

    /// Stores the reported failures on `task_id`, and adds the failures and related dead-end notes
    /// to `response`.
    fn write_occurrences(
        &mut self,
        writer: &mut StoreWriter,
        task_id: Option<RecordId>,
        response: &mut RecordRunResponse,
    ) -> Result<()> {
        if self.occurrences.is_empty() {
            return Ok(());
        }
        let resolver = self.run.resolver;
        let mut failure_ids = Vec::new();
        let mut previous_task_id = None;
        for (occurrence, conditions) in &self.occurrences {
            let last_task_id = occurrence.write_to_store(writer, self.run.command_line, task_id)?;
            previous_task_id = previous_task_id.or(last_task_id);
            writer.attach_value(occurrence.id, AttachmentKind::FailureConditions, conditions)?;
            response.failures.extend(load_summary(resolver, writer, occurrence.id)?);
            failure_ids.push(occurrence.id);
        }
        let final_tree = self.tracker.get_current_tree()?;
        writer.attach_value_to_records(
            &failure_ids,
            AttachmentKind::WorkingTreeSnapshot,
            final_tree,
        )?;

        // Failures with a known fix sort first, and new failures last.
        response.failures.sort_by_key(|view| (view.fix.is_empty(), view.occurrences == Some(1)));
        if previous_task_id.is_some() {
            let mut notes = list_open_notes(writer, previous_task_id)?;
            notes.retain(|note| get_note_kind(note) == Some(NoteKind::DeadEnd));
            notes.truncate(MAX_DEAD_ENDS);
            response.dead_ends = resolver.create_view_builder(writer).build_summaries(&notes)?;
        }
        Ok(())
    }

    /// Returns the first [`MAX_WARNINGS`] warnings, followed by a count of the omitted warnings.
    fn take_warnings(&mut self) -> Vec<SessionWarning> {
        let mut warnings = std::mem::take(&mut self.warnings);
        warnings.append(&mut self.tracker.warnings);
        warnings.extend(list_branch_warnings(&self.run.resolver.branches));
        if warnings.len() > MAX_WARNINGS {
            let count = warnings.split_off(MAX_WARNINGS).len();
            warnings.push(SessionWarning::Omitted { count });
        }
        warnings
    }
}

fn load_summary(
    resolver: &SessionResolver,
    store: &Store,
    record_id: RecordId,
) -> Result<Option<RecordView>> {
    let Some(stored) = store.get_any_record(record_id)? else { return Ok(None) };
    resolver.create_view_builder(store).build_summary(&stored).map(Some)
}

/// Formats `command` as a redacted shell command line that runs from the repository root.
fn format_command_line(workspace: &Workspace, command: &[String]) -> String {
    let directory = workspace.to_relative_path(".").unwrap_or_default();
    let words = redact_arguments(command);
    let mut line = match &words[..] {
        [shell, flag, script] if shell == "sh" && flag == "-c" && directory.is_root() => {
            script.clone()
        }
        _ => shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default(),
    };
    if !directory.is_root() {
        line = format!("cd {} && {line}", print::quote_shell_word(&directory));
    }
    // The line is redacted before truncation, which could split a secret. The line is redacted
    // again afterward, so that redaction in the store has no effect.
    redact_secrets(&print::truncate_chars(&redact_secrets(&line), MAX_COMMAND_CHARS)).into_owned()
}

/// Returns `true` if `command` runs a project script whose name contains a word in
/// [`CHECK_SCRIPT_WORDS`].
fn is_test_script(workspace: &Workspace, command: &[String]) -> bool {
    let Some(script) = command.iter().find(|word| !is_interpreter(word)) else { return false };
    let script_name = normalize_program_name(script);
    CHECK_SCRIPT_WORDS.iter().any(|word| script_name.contains(word))
        && workspace.current_dir.join(script).is_file()
}

/// Returns `true` if `program` is one of [`INTERPRETERS`], with or without a version suffix.
fn is_interpreter(program: &str) -> bool {
    let name = normalize_program_name(program);
    INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// Returns the last path component of `program` in lowercase.
fn normalize_program_name(program: &str) -> String {
    program.rsplit('/').next().unwrap_or(program).to_lowercase()
}

fn has_open_failure(context: &Context, command_line: &str) -> Result<bool> {
    let Some(store) = Store::open_read_only(&context.workspace)? else { return Ok(false) };
    Ok(!list_failures_of_command(&store, command_line)?.is_empty())
}

/// Returns the reason why a run cannot verify `final_tree`, or `None` if the run is valid.
/// `initial_tree` is the working tree before the run, or `None` if no snapshot was captured.
fn find_invalidation_reason(
    workspace: &Workspace,
    initial_tree: Option<Result<WorkingTreeSnapshot>>,
    final_tree: &Result<WorkingTreeSnapshot>,
) -> Option<SessionWarning> {
    let final_tree = match final_tree {
        Ok(tree) => tree,
        Err(error) => return Some(SessionWarning::UnverifiableRun { cause: error.to_string() }),
    };
    match initial_tree?.and_then(|tree| final_tree.find_edit_during_run(&tree, workspace)) {
        Ok(edited_path) => Some(SessionWarning::EditDuringRun { path: edited_path?.into() }),
        Err(error) => Some(SessionWarning::UnverifiableRun { cause: error.message }),
    }
}
