//! Projects the task dependency graph, and derives each task's effective status from the graph.
//!
//! No event records that a task became ready. Readiness is derived from the current graph, so the
//! status is also correct when two clones each finish one of the task's dependencies.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;
use rusqlite::{Params, params};
use serde::Deserialize;

use super::event::to_json;
use super::query::RawRecord;
use super::records::{DependencyKind, Task, TaskStatus};
use super::{RecordId, RecordKind, Store, StoreWriter};
use crate::error::Result;

/// The kind of a [`TaskLink`]. The discriminant is stored in the `tie` column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LinkKind {
    Informational = 0,
    Blocking = 1,
    /// The dependency is a subtask of the dependent.
    Subtask = 2,
}

impl LinkKind {
    fn from_discriminant(discriminant: u8) -> Self {
        match discriminant {
            0 => Self::Informational,
            1 => Self::Blocking,
            _ => Self::Subtask,
        }
    }
}

/// An edge of the task graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskLink {
    pub dependent: RecordId,
    pub dependency: RecordId,
    pub kind: LinkKind,
    /// `true` if the link closes a cycle that a merge created. Such a link does not block.
    pub is_back_edge: bool,
}

impl TaskLink {
    fn new(dependent: RecordId, dependency: RecordId, kind: LinkKind) -> Self {
        Self { dependent, dependency, kind, is_back_edge: false }
    }
}

/// The tasks whose derived state must be recomputed before the transaction commits.
#[derive(Default)]
pub(super) struct DirtyTasks {
    /// The tasks whose effective status may have changed.
    status_changed: BTreeSet<RecordId>,
    /// The dependency end of each link that was added or removed.
    links_changed: BTreeSet<RecordId>,
}

impl Store {
    /// Returns the links from `task_id` to its dependencies and subtasks, oldest task first.
    pub fn list_outgoing_links(&self, task_id: RecordId) -> Result<Vec<TaskLink>> {
        self.query_links("JOIN plan ON id = awaited WHERE waiter = ? ORDER BY born, id", [task_id])
    }

    /// Returns the links to `task_id` from its dependents and its parent, oldest task first.
    pub fn list_incoming_links(&self, task_id: RecordId) -> Result<Vec<TaskLink>> {
        self.query_links("JOIN plan ON id = waiter WHERE awaited = ? ORDER BY born, id", [task_id])
    }

    /// Returns up to `limit` unfinished dependencies and subtasks that block `task_id`.
    pub fn list_blocking_tasks(&self, task_id: RecordId, limit: u32) -> Result<Vec<RecordId>> {
        let sql = "SELECT awaited FROM links JOIN plan ON id = awaited WHERE waiter = ? \
            AND tie > 0 AND NOT void AND status NOT IN ('completed', 'cancelled') LIMIT ?";
        self.query_column(sql, params![task_id, limit])
    }

    /// Returns the status of `task`, or `Blocked` if `task` is ready but is blocked by another
    /// task.
    pub fn compute_effective_status(&self, task_id: RecordId, task: &Task) -> Result<TaskStatus> {
        if task.status == TaskStatus::Ready && self.is_blocked(task_id)? {
            return Ok(TaskStatus::Blocked);
        }
        Ok(task.status)
    }

    /// Returns `true` if `target` equals `source`, or is reachable from `source` by links of any
    /// kind.
    pub fn is_reachable(&self, source: RecordId, target: RecordId) -> Result<bool> {
        let sql = "WITH RECURSIVE reached (id) AS \
            (SELECT ?1 UNION SELECT awaited FROM links JOIN reached ON waiter = id) \
            SELECT 1 FROM reached WHERE id = ?2 LIMIT 1";
        self.has_rows(sql, [source, target])
    }

    fn is_blocked(&self, task_id: RecordId) -> Result<bool> {
        Ok(!self.list_blocking_tasks(task_id, 1)?.is_empty())
    }

    fn query_links(&self, clause: &str, parameters: impl Params) -> Result<Vec<TaskLink>> {
        let sql = format!("SELECT waiter, awaited, tie, void FROM links {clause}");
        self.query_rows(&sql, parameters, |row| {
            Ok(TaskLink {
                dependent: row.get(0)?,
                dependency: row.get(1)?,
                kind: LinkKind::from_discriminant(row.get(2)?),
                is_back_edge: row.get(3)?,
            })
        })
    }
}

impl StoreWriter<'_> {
    /// Updates the links and the queue row of record `id` from `old` to `new`, if the record is a
    /// task. [`Self::update_derived_status`] later recomputes the affected statuses.
    pub(super) fn project_task(
        &self,
        id: RecordId,
        old: Option<&RawRecord>,
        new: Option<&RawRecord>,
    ) -> Result<()> {
        if id.kind != RecordKind::Task {
            return Ok(());
        }
        if let (Some(old), Some(new)) = (old, new)
            && old.meta.created_clock == new.meta.created_clock
            && old.record == new.record
        {
            return Ok(());
        }

        let old_task = old.and_then(parse_task);
        let new_task = new.and_then(parse_task);
        self.update_links(id, old_task.as_ref(), new_task.as_ref())?;

        let was_unfinished = old_task.is_some_and(|task| task.status.is_unfinished());
        let is_unfinished = new_task.as_ref().is_some_and(|task| task.status.is_unfinished());
        if was_unfinished != is_unfinished {
            let sql = "SELECT waiter FROM links WHERE awaited = ?";
            let dependents: Vec<RecordId> = self.query_column(sql, [id])?;
            self.dirty_tasks.borrow_mut().status_changed.extend(dependents);
        }

        match (new_task, new) {
            (Some(task), Some(raw)) => self.enqueue_task(id, &task, raw.meta.created_clock),
            _ => self.update_queue_row(id, "DELETE FROM plan WHERE id = ?", [id]),
        }
    }

    /// Replaces the links that `old_task` declares with the links that `new_task` declares.
    fn update_links(
        &self,
        task_id: RecordId,
        old_task: Option<&Task>,
        new_task: Option<&Task>,
    ) -> Result<()> {
        let old_links = old_task.map_or_default(|task| collect_links(task_id, task));
        let new_links = new_task.map_or_default(|task| collect_links(task_id, task));
        let mut dirty_tasks = self.dirty_tasks.borrow_mut();
        for link in old_links.symmetric_difference(&new_links) {
            let sql = if new_links.contains(link) {
                "INSERT OR IGNORE INTO links VALUES (?, ?, ?, 0)"
            } else {
                "DELETE FROM links WHERE waiter = ? AND awaited = ? AND tie = ?"
            };
            self.execute_statement(sql, params![link.dependent, link.dependency, link.kind as u8])?;
            dirty_tasks.status_changed.insert(link.dependent);
            dirty_tasks.links_changed.insert(link.dependency);
        }
        Ok(())
    }

    /// Inserts or replaces the queue row of `task`, with its declared status.
    fn enqueue_task(&self, task_id: RecordId, task: &Task, created_clock: i64) -> Result<()> {
        self.dirty_tasks.borrow_mut().status_changed.insert(task_id);
        let sql = "INSERT OR REPLACE INTO plan VALUES (?1, ?2, ?2, ?3, ?4, ?5, ?6, ?7, ?8)";
        let parameters = params![
            task_id,
            task.status.to_string(),
            task.priority as u8,
            created_clock,
            task.owner.as_deref().map(str::to_lowercase),
            task.team,
            task.role.as_deref().map(str::to_lowercase),
            task.worktree,
        ];
        self.update_queue_row(task_id, sql, parameters)
    }

    /// Executes `sql`, which changes the `plan` row of `task_id`, and updates the cached counts.
    fn update_queue_row(
        &self,
        task_id: RecordId,
        sql: &str,
        parameters: impl Params,
    ) -> Result<()> {
        let adjust_count_sql = "INSERT INTO line_lengths SELECT status, coalesce(team, ''), ?2 \
            FROM plan WHERE id = ?1 ON CONFLICT DO UPDATE SET tasks = tasks + ?2";
        self.execute_statement(adjust_count_sql, params![task_id, -1])?;
        self.execute_statement(sql, parameters)?;
        self.execute_statement(adjust_count_sql, params![task_id, 1])?;
        self.execute_statement("DELETE FROM line_lengths WHERE tasks = 0", [])?;
        Ok(())
    }

    /// Breaks the cycles that this transaction created, and recomputes the effective status of each
    /// affected task.
    pub(super) fn update_derived_status(&self) -> Result<()> {
        let DirtyTasks { mut status_changed, links_changed } = self.dirty_tasks.take();
        if !links_changed.is_empty() {
            status_changed.extend(self.update_back_edges(&links_changed)?);
        }

        for task_id in status_changed {
            let status =
                if self.is_blocked(task_id)? { TaskStatus::Blocked } else { TaskStatus::Ready };
            let sql =
                "UPDATE plan SET status = ?1 WHERE id = ?2 AND declared = 'ready' AND status != ?1";
            self.update_queue_row(task_id, sql, params![status.to_string(), task_id])?;
        }
        Ok(())
    }

    /// Recomputes `is_back_edge` for the links reachable from `roots`, which include every cycle
    /// that was created or removed. Returns the dependent of each link that changed.
    fn update_back_edges(&self, roots: &BTreeSet<RecordId>) -> Result<Vec<RecordId>> {
        let clause = "WHERE tie > 0 AND waiter IN (WITH RECURSIVE reached (id) AS \
            (SELECT value FROM json_each(?) UNION \
            SELECT awaited FROM links JOIN reached ON waiter = id WHERE tie > 0) \
            SELECT id FROM reached) ORDER BY waiter, awaited, tie";
        let links = self.query_links(clause, [to_json(roots)])?;

        let mut dependents = Vec::new();
        for (link, is_back_edge) in links.iter().zip(find_back_edges(&links)) {
            if link.is_back_edge != is_back_edge {
                self.execute_statement(
                    "UPDATE links SET void = ? WHERE waiter = ? AND awaited = ? AND tie = ?",
                    params![is_back_edge, link.dependent, link.dependency, link.kind as u8],
                )?;
                dependents.push(link.dependent);
            }
        }
        Ok(dependents)
    }
}

fn parse_task(raw: &RawRecord) -> Option<Task> {
    Task::deserialize(&raw.record).ok()
}

/// Returns the links that `task` declares: to its dependencies, and from its parent.
fn collect_links(task_id: RecordId, task: &Task) -> BTreeSet<TaskLink> {
    let mut links = BTreeSet::new();
    for (&dependency_id, dependency_kind) in &task.dependencies {
        let kind = match dependency_kind {
            DependencyKind::Blocking => LinkKind::Blocking,
            DependencyKind::Informational => LinkKind::Informational,
        };
        links.insert(TaskLink::new(task_id, dependency_id, kind));
    }
    if let Some(parent_id) = task.parent {
        links.insert(TaskLink::new(parent_id, task_id, LinkKind::Subtask));
    }
    links
}

/// Returns one flag for each entry in the sorted `links`: `true` if the link is a back edge. Each
/// strongly connected component is searched depth-first from its smallest id, so all clones compute
/// the same result.
fn find_back_edges(links: &[TaskLink]) -> Vec<bool> {
    let task_ids: BTreeSet<RecordId> =
        links.iter().flat_map(|link| [link.dependent, link.dependency]).collect();
    let nodes: BTreeMap<RecordId, NodeIndex> =
        task_ids.into_iter().zip((0..).map(NodeIndex::new)).collect();
    let edges = links.iter().map(|link| (nodes[&link.dependent], nodes[&link.dependency]));

    let components = label_components(&DiGraph::from_edges(edges.clone()));
    let is_in_cycle = |(source, target): &(NodeIndex, NodeIndex)| {
        components[source.index()] == components[target.index()]
    };
    let finish_times =
        compute_finish_times(&DiGraph::from_edges(edges.clone().filter(is_in_cycle)));

    edges
        .map(|(source, target)| {
            is_in_cycle(&(source, target))
                && finish_times[source.index()] <= finish_times[target.index()]
        })
        .collect()
}

/// Returns the index of each node's strongly connected component in `graph`.
fn label_components(graph: &DiGraph<(), ()>) -> Vec<usize> {
    let mut components = vec![0; graph.node_count()];
    for (component_index, nodes) in kosaraju_scc(graph).iter().enumerate() {
        for node in nodes {
            components[node.index()] = component_index;
        }
    }
    components
}

/// Returns each node's position in the post-order of a depth-first search of `graph`.
fn compute_finish_times(graph: &DiGraph<(), ()>) -> Vec<usize> {
    let mut finish_times = vec![0; graph.node_count()];
    let mut search = DfsPostOrder::empty(graph);
    let mut time = 0;
    for root in graph.node_indices() {
        search.move_to(root);
        while let Some(node) = search.next(graph) {
            time += 1;
            finish_times[node.index()] = time;
        }
    }
    finish_times
}
