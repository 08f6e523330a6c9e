//! Records each event of an agent's conversation, and selects the text to inject in response.

use std::path::Path;
use std::time::Duration;

use super::conversation_state::{ConversationState, HookFlag, HookFlags, ThrottledAction};
use super::event::{AgentEvent, CommandResult};
use super::exit_code::infer_exit_code;
use super::index_refresh::try_refresh_index;
use super::{DOCTOR_SESSION_ID, prompt};
use crate::error::Result;
use crate::failures;
use crate::ops::continuity::{
    AbandonSessions, ActivityKind, GetStatus, RecordFileAccess, RecordRun, RecordView,
    ResumeSession, SaveCheckpoint, WriteOptions,
};
use crate::ops::{Context, Format, Operation, Pack, Prepare, Response};
use crate::text::{normalize_input, print};

const PACK_TOKEN_BUDGET: usize = 700;
const MAX_GOAL_CHARS: usize = 20_000;
/// The maximum length of injected text. Claude Code accepts 10,000 characters of additional
/// context.
const MAX_INJECTED_CHARS: usize = 9500;
const MAX_NOTICE_LINES: usize = 3;
/// The timeout for a locked store. The value is close to the hook timeout, so that a concurrent
/// writer rarely causes a lost event.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);

/// Returns `true` if the conversation of the caller in `context` has ended, for example after
/// `/clear`.
pub fn has_conversation_ended(context: &Context) -> bool {
    ConversationState::from_context(context)
        .is_ok_and(|state| state.has_flag(HookFlag::ConversationEnded))
}

/// The event handler for one conversation of one agent.
pub struct ConversationHandler {
    context: Context,
    state: ConversationState,
}

impl ConversationHandler {
    pub fn new(context: Context) -> Result<Self> {
        Ok(Self { state: ConversationState::from_context(&context)?, context })
    }

    /// Records `event` and returns the text to inject, which is usually empty.
    pub fn handle_event(mut self, event: AgentEvent) -> Result<String> {
        let mut text = String::new();
        match event {
            AgentEvent::SessionStart { is_context_reset } => {
                text = self.handle_session_start(is_context_reset)?;
            }
            AgentEvent::Prompt(prompt) => text = self.handle_prompt(&prompt)?,
            AgentEvent::FileAccess(kind, paths) => text = self.handle_file_access(kind, paths)?,
            AgentEvent::CommandFinished(result) => text = self.handle_command_result(result)?,
            AgentEvent::PreCompact => self.handle_pre_compact()?,
            AgentEvent::TurnEnd => self.checkpoint_unsaved_edits("end of a turn")?,
            AgentEvent::SessionEnd => self.handle_session_end()?,
        }
        Ok(print::truncate_chars(&text, MAX_INJECTED_CHARS).into_owned())
    }

    fn handle_session_start(&self, is_context_reset: bool) -> Result<String> {
        if self.context.caller.session.as_deref() == Some(DOCTOR_SESSION_ID) {
            self.state.update_flags(HookFlags::clear_injected_flags);
        }
        self.state.remove_expired_files();
        self.state.update_flags(|flags| {
            flags.remove_flag(HookFlag::ConversationEnded);
            flags.remove_flag(HookFlag::CompactionPending);
            if is_context_reset && flags.insert(HookFlag::ContextReset) {
                flags.clear_injected_flags();
            }
        });
        self.build_brief()
    }

    /// Returns the brief, or an empty string if the brief was already injected. Opens no session,
    /// so that an idle conversation creates no record.
    fn build_brief(&self) -> Result<String> {
        let without_index = !try_refresh_index(&self.context.workspace).unwrap_or(false);
        let request = ResumeSession { dry_run: true, without_index, ..ResumeSession::default() };
        let mut brief = request.run(&self.context)?;
        brief.warnings.retain(|warning| !warning.is_session_not_opened());
        brief.session = GetStatus::default().run(&self.context)?.session;
        let text =
            format!("taskpack's record of earlier work here:\n\n{}", brief.render(Format::Text));

        let sections =
            [brief.work, brief.dead_ends, brief.failures, brief.decisions, brief.related];
        let is_new = self.state.update_flags(|flags| {
            for record in sections.iter().flatten() {
                mark_record_injected(flags, record);
            }
            flags.insert(HookFlag::Injected(&text))
        });
        Ok(if is_new { text } else { String::new() })
    }

    /// Returns the text to inject for `prompt`: any pending brief, followed by a pack if `prompt`
    /// describes a task.
    fn handle_prompt(&self, prompt: &str) -> Result<String> {
        // Most clients send no event after a compaction, and some clients send frequent
        // pre-compaction events.
        let is_brief_due = self.state.update_flags(|flags| {
            let is_due = flags.remove_flag(HookFlag::CompactionPending)
                && flags.insert(HookFlag::Throttled(ThrottledAction::RepeatBrief));
            if is_due {
                flags.clear_injected_flags();
            }
            is_due
        });
        let brief = if is_brief_due { self.build_brief()? } else { String::new() };

        let prompt = normalize_input(prompt);
        if !prompt::is_task_prompt(&prompt) || !try_refresh_index(&self.context.workspace)? {
            return Ok(brief);
        }
        let goal = print::truncate_chars(&prompt, MAX_GOAL_CHARS).into_owned();
        let request = Prepare { goal, budget: Some(PACK_TOKEN_BUDGET), ..Prepare::default() };
        let pack = request.run(&self.context)?;
        Ok(brief + &self.state.update_flags(|flags| render_new_pack_items(pack, flags)))
    }

    /// Records the access to `paths`, and returns a notice for edits outside the task's scope.
    fn handle_file_access(&self, kind: ActivityKind, paths: Vec<String>) -> Result<String> {
        let request = RecordFileAccess { kind, paths, busy_timeout: Some(BUSY_TIMEOUT) };
        let notice = request.run(&self.context)?.render(Format::Text);

        if kind == ActivityKind::Edit {
            let is_checkpoint_due = self.state.update_flags(|flags| {
                let is_first_edit = flags.insert(HookFlag::UnsavedEdits);
                let has_interval_elapsed =
                    flags.insert(HookFlag::Throttled(ThrottledAction::EditCheckpoint));
                has_interval_elapsed && !is_first_edit
            });
            if is_checkpoint_due {
                self.checkpoint_unsaved_edits("while editing")?;
            }
        }
        let lines = notice.lines().take(MAX_NOTICE_LINES);
        Ok(lines.map(|line| format!("taskpack: {line}\n")).collect())
    }

    /// Records `result` if the command is a build, test or lint. Returns the text of earlier
    /// records that match the command's failures.
    fn handle_command_result(&mut self, result: CommandResult) -> Result<String> {
        let CommandResult { tool_call_id, command_line, output, exit_code } = result;
        let command = ["sh", "-c", &command_line].map(str::to_owned).to_vec();
        let is_duplicate = self.state.update_flags(|flags| {
            flags.insert(HookFlag::CommandExecuted);
            tool_call_id.is_some_and(|id| !flags.insert(HookFlag::ToolCallHandled(&id)))
        });
        if is_duplicate || is_taskpack_run(&command_line) || !failures::is_check_command(&command) {
            return Ok(String::new());
        }
        let Some(exit_code) =
            exit_code.or_else(|| infer_exit_code(self.context.root(), &command, &output))
        else {
            tracing::debug!("not recording the command: its exit code is unknown");
            return Ok(String::new());
        };

        let workspace = &mut self.context.workspace;
        if let Some(start_dir) = infer_start_dir(&workspace.current_dir, &command_line)
            && start_dir.starts_with(&workspace.root)
        {
            workspace.current_dir = start_dir.to_owned();
        }
        let request = RecordRun { command, exit_code, output, options: build_write_options() };
        let mut response = request.run(&self.context)?;

        // The command output is already in the agent's context, so only earlier records are
        // injected.
        response.resolved.clear();
        self.state.update_flags(|flags| {
            response.failures.retain(|failure| {
                mark_record_injected(flags, failure) && failure.occurrences > Some(1)
            });
            response.dead_ends.retain(|dead_end| mark_record_injected(flags, dead_end));
        });
        Ok(response.render(Format::Text))
    }

    fn handle_pre_compact(&self) -> Result<()> {
        let is_checkpoint_due = self.state.update_flags(|flags| {
            flags.remove_flag(HookFlag::ContextReset);
            flags.insert(HookFlag::CompactionPending);
            let has_edits = flags.remove_flag(HookFlag::UnsavedEdits);
            let has_interval_elapsed =
                flags.insert(HookFlag::Throttled(ThrottledAction::CompactionCheckpoint));
            has_edits || has_interval_elapsed
        });
        if is_checkpoint_due {
            self.save_checkpoint("before compaction")?;
        }
        Ok(())
    }

    fn handle_session_end(&self) -> Result<()> {
        self.state.update_flags(|flags| {
            flags.insert(HookFlag::ConversationEnded);
            // A command may have edited files.
            if flags.remove_flag(HookFlag::CommandExecuted) {
                flags.insert(HookFlag::UnsavedEdits);
            }
        });
        // The session is closed even if the checkpoint fails.
        let checkpoint_result = self.checkpoint_unsaved_edits("end of the session");
        AbandonSessions { busy_timeout: Some(BUSY_TIMEOUT) }.run(&self.context)?;
        checkpoint_result
    }

    /// Saves a checkpoint if there are unsaved edits and the session has not been finalized.
    fn checkpoint_unsaved_edits(&self, reason: &str) -> Result<()> {
        let has_edits = self.state.update_flags(|flags| flags.remove_flag(HookFlag::UnsavedEdits));
        if has_edits && GetStatus::default().run(&self.context)?.session.is_some() {
            self.save_checkpoint(reason)?;
        }
        Ok(())
    }

    fn save_checkpoint(&self, reason: &str) -> Result<()> {
        let message = Some(format!("automatic, {reason}"));
        SaveCheckpoint { message, diff: false, options: build_write_options() }
            .run(&self.context)?;
        Ok(())
    }
}

fn build_write_options() -> WriteOptions {
    WriteOptions { busy_timeout: Some(BUSY_TIMEOUT), ..WriteOptions::default() }
}

/// Marks `record` as injected. Returns `false` if its id, status and fix were already injected.
fn mark_record_injected(flags: &mut HookFlags, record: &RecordView) -> bool {
    let status = record.status.as_ref().map(ToString::to_string);
    flags.insert(HookFlag::Injected(&format!("{} {status:?} {:?}", record.id, record.fix)))
}

/// Renders the items of `pack` that have not been injected, and marks these items as injected in
/// `flags`.
fn render_new_pack_items(mut pack: Pack, flags: &mut HookFlags) -> String {
    let memory = &mut pack.memory;
    let sections = [&mut memory.failures, &mut memory.strategies, &mut memory.decisions];
    for records in sections.into_iter().chain(&mut memory.work) {
        records.retain(|record| mark_record_injected(flags, record));
    }

    let code = &mut pack.code;
    code.entry_points.retain(|entry_point| {
        let symbol = &entry_point.symbol;
        flags.insert(HookFlag::Injected(&format!("{} {}", symbol.path, symbol.qualified_name())))
    });
    code.files.retain(|file| flags.insert(HookFlag::Injected(&format!("file {}", file.path))));
    code.tests.retain(|test| flags.insert(HookFlag::Injected(&format!("test {}", test.path))));
    pack.rules.retain(|rule| flags.insert(HookFlag::Injected(&rule.text)));
    if pack.is_negative() {
        return String::new();
    }

    pack.goal = "What taskpack finds for this request".to_owned();
    pack.warnings.clear();
    pack.omitted.clear();
    pack.render(Format::Text)
}

/// Returns `true` if `command_line` invokes `taskpack run`, which records the command itself.
fn is_taskpack_run(command_line: &str) -> bool {
    let mut words = command_line.split_whitespace().skip_while(|word| !word.ends_with("taskpack"));
    words.any(|word| word == "run")
}

/// Infers the initial working directory of a `command_line` of the form `cd DIR && …` from the
/// shell's `final_dir`. Returns `None` if `final_dir` is not the result of the `cd`.
fn infer_start_dir<'a>(final_dir: &'a Path, command_line: &str) -> Option<&'a Path> {
    let cd_arguments = command_line.strip_prefix("cd ")?.split(['&', ';', '\n']).next()?;
    let words = shlex::split(cd_arguments)?;
    let target = Path::new(words.first()?.trim_start_matches("./"));
    if !target.is_relative() || !final_dir.ends_with(target) || final_dir.join(target).is_dir() {
        return None;
    }
    final_dir.ancestors().nth(target.components().count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn infer_start_dir_reverses_a_leading_relative_cd() {
        let cases = [
            ("cd web/app && npm test", Some("/no/repo")),
            ("cd './app'; npm test", Some("/no/repo/web")),
            ("cd /no/repo/web/app && npm test", None),
            ("cd other && npm test", None),
            ("npm test", None),
        ];
        for (command_line, expected) in cases {
            let start_dir = infer_start_dir(Path::new("/no/repo/web/app"), command_line);
            assert_eq!(start_dir, expected.map(Path::new), "{command_line}");
        }
    }
}
