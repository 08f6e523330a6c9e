//! The environment in which operations run: a workspace, a caller, an output format and a time.

use std::path::Path;

use jiff::Timestamp;

use crate::error::Result;
use crate::index::{Index, ProgressCallback, Snapshot};
use crate::text::Format;
use crate::workspace::Workspace;

/// The environment of one or more operations.
pub struct Context {
    pub(crate) workspace: Workspace,
    /// The format in which responses are rendered and token budgets are measured.
    pub format: Format,
    /// The agent and session on whose behalf operations run.
    pub caller: Caller,
    /// The timestamp of writes, and the reference time for the age of records.
    pub now: Timestamp,
    /// Called during an index update with the number of files read and the total number to read.
    pub progress: Box<ProgressCallback>,
}

/// The identity that a caller declares.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// The name of the agent, or `None` to detect it from the environment.
    pub agent: Option<String>,
    /// The session in which operations run, or `None` to select a session automatically.
    pub session: Option<String>,
}

impl Context {
    /// Opens the repository that contains `directory`.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        Ok(Self {
            workspace: Workspace::discover(directory.as_ref())?,
            format: Format::default(),
            caller: Caller::default(),
            now: Timestamp::now(),
            progress: Box::new(|_, _| ()),
        })
    }

    /// Returns the root directory of the working tree.
    pub fn root(&self) -> &Path {
        &self.workspace.root
    }

    /// Refreshes the index from the working tree and returns the current index snapshot.
    pub(crate) fn refresh_index(&self) -> Result<Snapshot> {
        let (snapshot, _) = Index::locate(&self.workspace)?.refresh(&self.progress)?;
        Ok(snapshot)
    }
}
