//! Limits the time that a hook spends refreshing the index. Longer refreshes run in a single
//! background process.

use std::fs::{File, TryLockError};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use super::{open_or_create_file, resolve_worktree_file};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::workspace::Workspace;

/// The maximum number of files that a hook parses in-process. Parsing this many files takes about
/// 200 ms.
const MAX_INLINE_REFRESH_FILES: usize = 100;
const INDEX_REFRESH_TIMEOUT: Duration = Duration::from_millis(600);

/// Refreshes the index within [`MAX_INLINE_REFRESH_FILES`] and [`INDEX_REFRESH_TIMEOUT`], or else
/// spawns a background refresh. Returns `true` if the index is up to date.
pub fn try_refresh_index(workspace: &Workspace) -> Result<bool> {
    // Hooks take a shared lock, so that only a background refresh causes lock contention.
    if let Err(TryLockError::WouldBlock) = open_refresh_lock(workspace)?.try_lock_shared() {
        tracing::debug!("skipping the index: a background refresh is running");
        return Ok(false);
    }

    let mut context = Context::open(&workspace.root)?;
    let (sender, receiver) = mpsc::channel();
    let progress_sender = sender.clone();
    context.progress = Box::new(move |_, file_count| {
        if file_count > MAX_INLINE_REFRESH_FILES {
            let _ = progress_sender.send(Ok(false));
        }
    });
    // A refresh thread that times out terminates with the process and leaves the index unchanged.
    thread::spawn(move || {
        let _ = sender.send(context.refresh_index().map(|_| true));
    });

    let is_up_to_date = receiver.recv_timeout(INDEX_REFRESH_TIMEOUT).unwrap_or(Ok(false))?;
    if !is_up_to_date {
        tracing::debug!("refreshing in the background: the file or time limit was exceeded");
        spawn_background_refresh(workspace)?;
    }
    Ok(is_up_to_date)
}

/// Spawns a detached process that refreshes the index of `workspace`, unless a refresh is already
/// running.
pub fn spawn_background_refresh(workspace: &Workspace) -> Result<()> {
    let lock = open_refresh_lock(workspace)?;
    if lock.try_lock().is_err() {
        return Ok(());
    }

    let mut command = Command::new(env::current_exe().map_err(Error::io(&workspace.root))?);
    // Unlike `index`, `prepare` also caches the git history, which a pack needs.
    command.args(["prepare", "index"]).current_dir(&workspace.root);
    // The child inherits the lock file as standard input, which keeps the lock held until the child
    // exits.
    command.stdin(lock).stdout(Stdio::null()).stderr(Stdio::null());
    detach_command(&mut command);
    command.spawn().map_err(Error::io(&workspace.root))?;
    Ok(())
}

#[cfg(unix)]
fn detach_command(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// Configures `command` to run detached and without inheriting this process's pipes, which would
/// block the client.
#[cfg(windows)]
fn detach_command(command: &mut Command) {
    use std::os::windows::io::{AsRawHandle, RawHandle};
    use std::os::windows::process::CommandExt;

    const HANDLE_FLAG_INHERIT: u32 = 1;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }

    for handle in [std::io::stdout().as_raw_handle(), std::io::stderr().as_raw_handle()] {
        // SAFETY: the call only clears a flag, and returns an error for an invalid handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

fn open_refresh_lock(workspace: &Workspace) -> Result<File> {
    let path = resolve_worktree_file(workspace, "builder.lock")?;
    open_or_create_file(&path).map_err(Error::io(&path))
}
