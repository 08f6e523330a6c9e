//! Groups the links of one task by direction and kind.

use super::TaskWarning;
use crate::error::Result;
use crate::store::{LinkKind, RecordId, Store, TaskLink};

/// The links from and to one task, each list ordered by the age of the other task.
pub struct TaskLinks {
    outgoing: Vec<TaskLink>,
    incoming: Vec<TaskLink>,
}

impl TaskLinks {
    /// Loads the links of `task_id`.
    pub fn load(store: &Store, task_id: RecordId) -> Result<Self> {
        Ok(Self {
            outgoing: store.list_outgoing_links(task_id)?,
            incoming: store.list_incoming_links(task_id)?,
        })
    }

    /// Returns the tasks that this task depends on through a link of `kind`.
    pub fn iter_dependencies(&self, kind: LinkKind) -> impl Iterator<Item = RecordId> {
        self.outgoing.iter().filter(move |link| link.kind == kind).map(|link| link.dependency)
    }

    /// Returns the tasks that depend on this task through a link of `kind`.
    pub fn iter_dependents(&self, kind: LinkKind) -> impl Iterator<Item = RecordId> {
        self.incoming.iter().filter(move |link| link.kind == kind).map(|link| link.dependent)
    }

    /// Returns a warning for each link that is ignored because it closes a cycle.
    pub fn list_cycle_warnings(&self, store: &Store) -> Vec<TaskWarning> {
        let links = self.outgoing.iter().chain(&self.incoming);
        links
            .filter(|link| link.is_back_edge)
            .map(|link| TaskWarning::IgnoredLink {
                dependent: store.abbreviate_id(link.dependent),
                dependency: store.abbreviate_id(link.dependency),
            })
            .collect()
    }
}
