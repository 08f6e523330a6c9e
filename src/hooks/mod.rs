//! `hook`: handles the events of agent clients and of git. A hook has a timeout, logs its errors
//! instead of printing them, and always exits successfully.

pub mod client;
mod conversation;
mod conversation_state;
pub mod error_log;
mod event;
mod exit_code;
mod git;
mod index_refresh;
mod prompt;
mod tool_event;

use std::fmt::Display;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};
use std::{io, panic, thread};

pub use self::client::{AgentClient, CLIENTS};
use self::conversation::ConversationHandler;
pub use self::conversation::has_conversation_ended;
use self::event::{AgentEvent, HookRequest};
use crate::context::{Caller, Context};
use crate::error::{Error, ErrorKind, Result};
use crate::text;
use crate::workspace::{STATE_DIRECTORY, Workspace, config, confined_fs};

/// The maximum payload size. An edit event can contain both the old and the new content of a file.
const MAX_EVENT_BYTES: usize = 64 << 20;
const WORKER_STACK_BYTES: usize = 8 << 20;

/// The session id with which `doctor` tests a hook. This session receives the brief on every start
/// event.
pub const DOCTOR_SESSION_ID: &str = "taskpack-doctor";

/// The arguments of one run of `taskpack hook`.
pub struct HookInvocation {
    /// The name of an agent client, or `git`.
    pub source: String,
    /// For git: the name of the hook, followed by its arguments.
    pub arguments: Vec<String>,
    /// The working directory to use if the event payload specifies no directory.
    pub directory: PathBuf,
    pub caller: Caller,
}

/// The class of work that an event requires, which determines its timeout.
#[derive(Clone, Copy, PartialEq)]
enum HookWorkload {
    Record,
    /// Reads the index and the git history. A timeout starts a background refresh.
    IndexQuery,
    /// Handles the end of a session, for which clients allow one second.
    SessionEnd,
    /// Verifies the event log before a push. A long timeout is acceptable, because the push is also
    /// slow.
    PrePush,
}

impl HookWorkload {
    fn get_timeout(self) -> Duration {
        match self {
            Self::Record | Self::IndexQuery => Duration::from_millis(2500),
            Self::SessionEnd => Duration::from_millis(800),
            Self::PrePush => Duration::from_secs(20),
        }
    }
}

/// A message from the worker thread to the thread that enforces the timeout.
enum WorkerMessage {
    Started { directory: PathBuf, workload: HookWorkload },
    Finished(Result<Option<String>>),
}

impl HookInvocation {
    /// Handles the event on a worker thread and returns the text to print, if any. After a timeout
    /// the worker is abandoned, and terminates with the process.
    pub fn run(self) -> Option<String> {
        let start_time = Instant::now();
        let source = self.source.clone();
        let mut current_directory = self.directory.clone();
        let mut current_workload = HookWorkload::Record;
        let receiver = self.spawn_worker().ok()?;

        let error = loop {
            let timeout = current_workload.get_timeout();
            match receiver.recv_timeout(timeout.saturating_sub(start_time.elapsed())) {
                Ok(WorkerMessage::Started { directory, workload }) => {
                    current_directory = directory;
                    current_workload = workload;
                }
                Ok(WorkerMessage::Finished(Ok(output))) => return output,
                Ok(WorkerMessage::Finished(Err(error))) => break error,
                Err(_) => {
                    if current_workload == HookWorkload::IndexQuery
                        && let Ok(workspace) = Workspace::discover(&current_directory)
                    {
                        let _ = index_refresh::spawn_background_refresh(&workspace);
                    }
                    break build_hook_error(format!("timed out after {timeout:?}"));
                }
            }
        };
        log_error(&current_directory, &format!("{source}: {error}"));
        None
    }

    /// Spawns the worker thread and returns its message receiver. A panic on any thread is received
    /// as an error.
    fn spawn_worker(self) -> io::Result<mpsc::Receiver<WorkerMessage>> {
        let (sender, receiver) = mpsc::channel();
        let panic_sender = sender.clone();
        panic::set_hook(Box::new(move |panic_info| {
            let _ = panic_sender.send(WorkerMessage::Finished(Err(build_hook_error(panic_info))));
        }));
        thread::Builder::new().stack_size(WORKER_STACK_BYTES).spawn(move || {
            let result = if self.source == "git" {
                self.handle_git_event(&sender)
            } else {
                self.handle_agent_event(&sender)
            };
            let _ = sender.send(WorkerMessage::Finished(result));
        })?;
        Ok(receiver)
    }

    fn handle_git_event(self, sender: &Sender<WorkerMessage>) -> Result<Option<String>> {
        let is_pre_push = self.arguments.first().is_some_and(|name| name == "pre-push");
        let workload = if is_pre_push { HookWorkload::PrePush } else { HookWorkload::Record };
        let context = open_project(&self.directory, self.caller);
        let _ = sender.send(WorkerMessage::Started { directory: self.directory, workload });

        let Some(context) = context else { return Ok(None) };
        git::handle_git_hook(&context, &self.arguments)
    }

    /// Reads an event from standard input and returns the JSON response, if any.
    fn handle_agent_event(self, sender: &Sender<WorkerMessage>) -> Result<Option<String>> {
        let input = text::read_bounded_text(Path::new("the event"), io::stdin(), MAX_EVENT_BYTES)?;
        let payload = serde_json::from_str(&input).map_err(|cause| {
            build_hook_error(format!("the event is not valid JSON: {cause}")).with_source(cause)
        })?;
        let Some(request) = HookRequest::parse(AgentClient::from_name(&self.source)?, &payload)
        else {
            return Ok(None);
        };

        let caller = Caller {
            agent: self.caller.agent.or_else(|| Some(request.client.name.to_owned())),
            session: self.caller.session.or(request.session_id),
        };
        let directory = request.directory.filter(|path| path.is_dir()).unwrap_or(self.directory);
        let workload = match request.event {
            AgentEvent::SessionStart { .. } | AgentEvent::Prompt(_) => HookWorkload::IndexQuery,
            AgentEvent::SessionEnd => HookWorkload::SessionEnd,
            _ => HookWorkload::Record,
        };
        let context = open_project(&directory, caller);
        let _ = sender.send(WorkerMessage::Started { directory, workload });

        let Some(context) = context else { return Ok(None) };
        let injected_text = ConversationHandler::new(context)?.handle_event(request.event)?;
        if injected_text.is_empty() {
            return Ok(None);
        }
        let response = request.client.build_hook_response(&request.event_name, &injected_text);
        Ok(Some(format!("{response}\n")))
    }
}

/// Opens the project that contains `directory`. Returns `None` outside a project.
fn open_project(directory: &Path, caller: Caller) -> Option<Context> {
    let mut context = Context::open(directory).ok()?;
    context.caller = caller;
    is_project(&context.workspace).then_some(context)
}

/// Appends `message` to the hook error log of the project that contains `directory`.
pub fn log_error(directory: &Path, message: &str) {
    if let Ok(workspace) = Workspace::discover(directory)
        && is_project(&workspace)
        && let Err(error) = error_log::append_message(&workspace, message)
    {
        tracing::debug!(%error, "cannot write the hook error log");
    }
}

/// Returns `true` if hooks may write to `workspace`. Globally installed hooks run in any directory.
fn is_project(workspace: &Workspace) -> bool {
    workspace.git.is_some()
        || workspace.root.join(STATE_DIRECTORY).exists()
        || workspace.root.join(config::CONFIG_FILE_NAME).exists()
}

/// Returns the path of the untracked, per-worktree file `name`.
pub fn resolve_worktree_file(workspace: &Workspace, name: &str) -> Result<PathBuf> {
    if let Some(git) = &workspace.git {
        return Ok(git.git_dir.join("taskpack").join(name));
    }
    confined_fs::resolve_path_without_symlinks(
        &workspace.root,
        &format!("{STATE_DIRECTORY}/{name}"),
    )
}

fn build_hook_error(message: impl Display) -> Error {
    Error::new(ErrorKind::Data, message, "see `taskpack doctor`")
}

/// Opens `path` for reading and writing. Creates the file and its parent directory if necessary.
fn open_or_create_file(path: &Path) -> io::Result<File> {
    if let Some(directory) = path.parent() {
        fs::create_dir_all(directory)?;
    }
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}
