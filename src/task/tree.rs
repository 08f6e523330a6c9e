//! Orders tasks as a forest of parents and subtasks, and collects the links between the tasks.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{TaskView, TaskViewBuilder};
use crate::error::Result;
use crate::store::records::Task;
use crate::store::{LinkKind, RecordId, Store, Stored};

/// A task at its depth in the task tree.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TaskTreeNode {
    /// The summary of the task.
    #[serde(flatten)]
    pub task: TaskView,
    /// The number of ancestors that the task has in the tree.
    pub depth: usize,
}

/// A graph of tasks and their links, which is displayed and serialized as a Mermaid flowchart.
#[derive(Debug)]
pub struct TaskDiagram {
    pub(crate) tasks: Vec<TaskView>,
    pub(crate) edges: BTreeSet<TaskDiagramEdge>,
}

/// An edge between the tasks at `dependency_index` and `dependent_index` of
/// [`TaskDiagram::tasks`].
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TaskDiagramEdge {
    pub dependency_index: usize,
    pub dependent_index: usize,
    pub kind: LinkKind,
}

/// A forest of tasks in pre-order: each task precedes its subtasks.
#[derive(Default)]
pub struct TaskForest {
    pub nodes: Vec<TaskTreeNode>,
    /// Maps each task id to its index in `nodes`.
    node_indexes: BTreeMap<RecordId, usize>,
}

impl TaskForest {
    /// Builds the forest of `tasks` and all their subtasks, oldest first.
    pub fn new(
        store: &Store,
        views: &TaskViewBuilder,
        mut tasks: Vec<Stored<Task>>,
    ) -> Result<Self> {
        let task_ids: BTreeSet<RecordId> = tasks.iter().map(|task| task.id).collect();
        // Subtasks sort last. A subtask becomes a root only if a cycle from a merge makes the
        // subtask unreachable.
        tasks.sort_by_key(|task| {
            let is_subtask = task.parent.is_some_and(|parent_id| task_ids.contains(&parent_id));
            (is_subtask, task.meta.created_clock, task.id)
        });

        let mut forest = Self::default();
        let mut stack: Vec<_> = tasks.iter().rev().map(|task| (task.id, 0)).collect();
        while let Some((task_id, depth)) = stack.pop() {
            if forest.node_indexes.contains_key(&task_id) {
                continue;
            }
            forest.node_indexes.insert(task_id, forest.nodes.len());
            forest.nodes.push(TaskTreeNode { task: views.load_view(task_id)?, depth });
            for link in store.list_outgoing_links(task_id)?.into_iter().rev() {
                if link.kind == LinkKind::Subtask {
                    stack.push((link.dependency, depth + 1));
                }
            }
        }
        Ok(forest)
    }

    /// Returns the diagram of the forest's tasks and links.
    pub fn build_diagram(&self, store: &Store) -> Result<TaskDiagram> {
        let mut edges = BTreeSet::new();
        for (&task_id, &dependent_index) in &self.node_indexes {
            for link in store.list_outgoing_links(task_id)? {
                if let Some(&dependency_index) = self.node_indexes.get(&link.dependency) {
                    let kind = link.kind;
                    edges.insert(TaskDiagramEdge { dependency_index, dependent_index, kind });
                }
            }
        }
        let tasks = self.nodes.iter().map(|node| node.task.clone()).collect();
        Ok(TaskDiagram { tasks, edges })
    }
}
