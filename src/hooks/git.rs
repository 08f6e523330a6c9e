//! Handles git hooks: task trailers, checkpoints, index refreshes and log verification.

use std::fs;
use std::path::Path;

use super::{build_hook_error, index_refresh, resolve_worktree_file};
use crate::error::{Error, Result};
use crate::ops::continuity::{GetStatus, SaveCheckpoint, VerifyLog};
use crate::ops::{Context, Format, Operation, Response};
use crate::text::print;
use crate::workspace::{Workspace, confined_fs};

const TASK_TRAILER_PREFIX: &str = "Task: ";
/// The name of the file that stores the hash of the current commit message template.
const TEMPLATE_HASH_FILE: &str = "commit-template.hash";
const MAX_CHECKPOINT_MESSAGE_CHARS: usize = 200;

/// Handles the hook named by the first of `arguments`. Returns a message for the user, if any.
pub fn handle_git_hook(context: &Context, arguments: &[String]) -> Result<Option<String>> {
    let git = context.workspace.require_git()?;
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["pre-push", ..] => return verify_event_log(context),
        // Commits replayed by a rebase, cherry-pick or bisect do not belong to the current task.
        _ if git.is_replaying_commits() => {}
        ["prepare-commit-msg", message_path, "template", ..] => {
            save_template_hash(&context.workspace, Path::new(message_path))?;
        }
        ["prepare-commit-msg", _, ..] => remove_template_hash(&context.workspace)?,
        ["commit-msg", message_path, ..] => add_task_trailer(context, Path::new(message_path))?,
        ["post-commit", ..] => checkpoint_commit(context)?,
        // A third argument of 0 denotes a checkout of files, which keeps the branch.
        ["post-checkout", _, _, "0"] => {}
        ["post-checkout" | "post-merge", ..] => {
            index_refresh::spawn_background_refresh(&context.workspace)?;
            return describe_current_task(context);
        }
        _ => return Err(build_hook_error(format!("unknown git hook: {}", arguments.join(" ")))),
    }
    Ok(None)
}

/// Returns the verification report if the event log is corrupt.
fn verify_event_log(context: &Context) -> Result<Option<String>> {
    let response = VerifyLog {}.run(context)?;
    Ok(response.is_negative().then(|| format!("taskpack: {}", response.render(Format::Text))))
}

fn describe_current_task(context: &Context) -> Result<Option<String>> {
    let Some(task) = GetStatus::default().run(context)?.task else { return Ok(None) };
    let title = print::sanitize_line(&task.title);
    Ok(Some(format!("taskpack: the current task is {}: {title}\n", task.id)))
}

fn checkpoint_commit(context: &Context) -> Result<()> {
    let message = format!("committed {}", context.workspace.require_git()?.describe_head_commit()?);
    let message = print::truncate_chars(&message, MAX_CHECKPOINT_MESSAGE_CHARS).into_owned();
    SaveCheckpoint { message: Some(message), ..SaveCheckpoint::default() }.run(context)?;
    Ok(())
}

/// Adds a trailer with the current task's id to the commit message in `message_path`.
fn add_task_trailer(context: &Context, message_path: &Path) -> Result<()> {
    let Some(task) = GetStatus::default().run(context)?.task else { return Ok(()) };
    let comment_prefix = context.workspace.require_git()?.read_comment_prefix()?;
    let message = fs::read_to_string(message_path).map_err(Error::io(message_path))?;
    if is_unedited_template(&context.workspace, &message, &comment_prefix)? {
        return Ok(());
    }
    if let Some(edited) = insert_trailer(&message, &comment_prefix, &task.id) {
        fs::write(message_path, edited).map_err(Error::io(message_path))?;
    }
    Ok(())
}

/// Stores the hash of the template in `message_path`. `prepare-commit-msg` is the only hook that
/// receives a template passed to `git commit --template`.
fn save_template_hash(workspace: &Workspace, message_path: &Path) -> Result<()> {
    let hash_path = resolve_worktree_file(workspace, TEMPLATE_HASH_FILE)?;
    let template = fs::read_to_string(message_path).map_err(Error::io(message_path))?;
    let hash = hash_message(&template, &workspace.require_git()?.read_comment_prefix()?);
    confined_fs::write_file(&hash_path, hash.as_bytes(), false)
}

fn remove_template_hash(workspace: &Workspace) -> Result<()> {
    let hash_path = resolve_worktree_file(workspace, TEMPLATE_HASH_FILE)?;
    if hash_path.exists() {
        confined_fs::remove_file(&hash_path, 0)?;
    }
    Ok(())
}

/// Returns `true` if `message` equals the commit template. Git aborts such a commit unless a hook
/// modifies the message.
fn is_unedited_template(
    workspace: &Workspace,
    message: &str,
    comment_prefix: &str,
) -> Result<bool> {
    let hash = hash_message(message, comment_prefix);
    let hash_path = resolve_worktree_file(workspace, TEMPLATE_HASH_FILE)?;
    let saved_hash = confined_fs::read_file(&hash_path, blake3::OUT_LEN as u64)?;
    if saved_hash.is_some_and(|saved_hash| saved_hash == hash.as_bytes()) {
        return Ok(true);
    }
    // `prepare-commit-msg` may not be installed.
    let template = workspace.require_git()?.read_commit_template()?;
    Ok(template.is_some_and(|template| hash_message(&template, comment_prefix) == hash))
}

/// Hashes the lines of `message` that git compares with a template.
fn hash_message(message: &str, comment_prefix: &str) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for line in message.lines().take_while(|line| !is_scissors_line(line, comment_prefix)) {
        if is_content_line(line, comment_prefix) {
            hasher.update(line.trim_end().as_bytes()).update(b"\n");
        }
    }
    hasher.finalize()
}

/// Returns `message` with a trailer for `task_id`. Returns `None` if `message` already has a task
/// trailer, or is empty and must abort the commit.
///
/// `git interpret-trailers` is not used, because it runs commands from the repository's config.
fn insert_trailer(message: &str, comment_prefix: &str, task_id: &str) -> Option<String> {
    let mut lines: Vec<&str> = message.lines().collect();
    let scissors_index = lines.iter().position(|line| is_scissors_line(line, comment_prefix));
    let editable_lines = &lines[..scissors_index.unwrap_or(lines.len())];
    let last_index = editable_lines.iter().rposition(|line| is_text_line(line, comment_prefix))?;
    let body = &editable_lines[..=last_index];

    let is_empty = !body.iter().any(|line| is_content_line(line, comment_prefix));
    if is_empty || body[1..].iter().any(|line| line.starts_with(TASK_TRAILER_PREFIX)) {
        return None;
    }

    let last_blank_index = body.iter().rposition(|line| line.trim().is_empty());
    let ends_with_trailers = last_blank_index
        .is_some_and(|index| body[index + 1..].iter().all(|line| is_trailer_line(line)));
    let separator = if ends_with_trailers { "" } else { "\n" };
    let trailer = format!("{separator}{TASK_TRAILER_PREFIX}{task_id}");
    lines.insert(last_index + 1, &trailer);
    Some(lines.join("\n") + "\n")
}

fn is_scissors_line(line: &str, comment_prefix: &str) -> bool {
    line.starts_with(comment_prefix) && line.contains("-- >8 --")
}

/// Returns `true` if `line` is neither blank nor a comment.
fn is_text_line(line: &str, comment_prefix: &str) -> bool {
    !line.trim().is_empty() && !line.starts_with(comment_prefix)
}

/// Returns `true` if `line` makes a commit message non-empty.
fn is_content_line(line: &str, comment_prefix: &str) -> bool {
    is_text_line(line, comment_prefix) && !line.starts_with("Signed-off-by:")
}

fn is_trailer_line(line: &str) -> bool {
    let Some((key, _)) = line.split_once(": ") else { return false };
    !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trailer_is_inserted_after_the_last_text_line() {
        let cases = [
            ("fix: a", "fix: a\n\nTask: T-1\n"),
            ("A\r\n\r\nSigned-off-by: B\r\n", "A\n\nSigned-off-by: B\nTask: T-1\n"),
            ("A\n# c\n# -- >8 --\ndiff\n", "A\n\nTask: T-1\n# c\n# -- >8 --\ndiff\n"),
        ];
        for (message, expected) in cases {
            assert_eq!(insert_trailer(message, "#", "T-1").as_deref(), Some(expected));
        }
    }

    #[test]
    fn trailer_is_not_added_to_empty_or_already_tagged_message() {
        for message in ["A\n\nTask: T-2\n", "\n# c\n# -- >8 --\ndiff\n", "\n\nSigned-off-by: B\n"] {
            assert_eq!(insert_trailer(message, "#", "T-1"), None, "{message}");
        }
    }
}
