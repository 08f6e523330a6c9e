//! Queries the task queue, which orders tasks by descending priority and then by age. The queue is
//! the `plan` table; `line_lengths` caches its row counts.

use rusqlite::{Params, params, params_from_iter};

use super::records::{Task, TaskStatus};
use super::{RecordId, Store, Stored};
use crate::error::Result;

/// Selects tasks from the queue. Names are compared ignoring case.
#[derive(Clone, Debug, Default)]
pub struct QueueFilter<'a> {
    pub owner: Option<&'a str>,
    pub role: Option<&'a str>,
    pub team: Option<RecordId>,
    /// If `team` is set, also selects the tasks that have no team.
    pub include_teamless: bool,
}

impl QueueFilter<'_> {
    /// Returns the `FROM` and `WHERE` clauses for tasks with `status`, and their parameters.
    fn build_sql_clause(&self, status: TaskStatus) -> (String, impl Params) {
        let index = if self.owner.is_some() { "plan_by_owner" } else { "plan_in_line" };
        let mut clause = format!("FROM plan INDEXED BY {index} WHERE status = ?");
        let mut parameters = vec![status.to_string()];
        if let Some(owner) = self.owner {
            clause += " AND owner = ?";
            parameters.push(owner.to_lowercase());
        }
        if let Some(role) = self.role {
            clause += " AND role = ?";
            parameters.push(role.to_lowercase());
        }
        if let Some(team_id) = self.team {
            clause += if self.include_teamless {
                " AND (team = ? OR team IS NULL)"
            } else {
                " AND team = ?"
            };
            parameters.push(team_id.to_string());
        }
        (clause, params_from_iter(parameters))
    }
}

impl Store {
    /// Returns the first `limit` tasks that have the effective `status` and match `filter`.
    pub fn list_queued_tasks(
        &self,
        status: TaskStatus,
        filter: &QueueFilter,
        limit: usize,
    ) -> Result<Vec<RecordId>> {
        let (clause, parameters) = filter.build_sql_clause(status);
        let sql = format!("SELECT id {clause} ORDER BY urgency DESC, born, id");
        let mut statement = self.connection.prepare_cached(&sql)?;
        let task_ids = statement.query_map(parameters, |row| row.get(0))?;
        Ok(task_ids.take(limit).collect::<Result<_, _>>()?)
    }

    /// Counts the tasks that have the effective `status` and match `filter`.
    pub fn count_queued_tasks(&self, status: TaskStatus, filter: &QueueFilter) -> Result<usize> {
        let count: Option<u32> = if filter.owner.is_none() && filter.role.is_none() {
            let sql = "SELECT coalesce(sum(tasks), 0) FROM line_lengths \
                WHERE status = ?1 AND (?2 IS NULL OR team = ?2 OR ?3 AND team = '')";
            self.query_value(
                sql,
                params![status.to_string(), filter.team, filter.include_teamless],
            )?
        } else {
            let (clause, parameters) = filter.build_sql_clause(status);
            self.query_value(&format!("SELECT count(*) {clause}"), parameters)?
        };
        Ok(count.unwrap_or(0) as usize)
    }

    /// Returns the first `limit` ready tasks without an owner whose team and role satisfy
    /// `is_eligible`.
    pub fn list_unowned_ready_tasks(
        &self,
        limit: usize,
        is_eligible: impl Fn(Option<RecordId>, Option<&str>) -> bool,
    ) -> Result<Vec<RecordId>> {
        let sql = "SELECT id, team, role FROM plan INDEXED BY plan_in_line \
            WHERE status = 'ready' AND owner IS NULL ORDER BY urgency DESC, born, id";
        let mut statement = self.connection.prepare_cached(sql)?;
        let candidates = statement.query_map([], |row| {
            if is_eligible(row.get(1)?, row.get_ref(2)?.as_str_or_null()?) {
                row.get(0).map(Some)
            } else {
                Ok(None)
            }
        })?;
        Ok(candidates.filter_map(Result::transpose).take(limit).collect::<Result<_, _>>()?)
    }

    /// Returns the first `limit` ready or started tasks that have both an owner and a scope.
    pub fn list_owned_tasks_with_scope(&self, limit: u32) -> Result<Vec<Stored<Task>>> {
        let sql = "SELECT id FROM plan INDEXED BY plan_by_owner JOIN records USING (id) \
            WHERE plan.status IN ('in_progress', 'review', 'blocked', 'ready') \
            AND owner IS NOT NULL AND json_array_length(fields, '$.scope') > 0 \
            ORDER BY urgency DESC, plan.born, id LIMIT ?";
        self.get_tasks(self.query_column(sql, [limit])?)
    }

    /// Returns the tasks that are bound to `worktree`, newest first.
    pub fn list_worktree_tasks(&self, worktree: &str) -> Result<Vec<Stored<Task>>> {
        let sql = "SELECT id FROM plan WHERE worktree = ? ORDER BY born DESC";
        self.get_tasks(self.query_column(sql, [worktree])?)
    }

    /// Returns the tasks with `task_ids`, skipping ids that match no task.
    pub fn get_tasks(
        &self,
        task_ids: impl IntoIterator<Item = RecordId>,
    ) -> Result<Vec<Stored<Task>>> {
        task_ids.into_iter().filter_map(|id| self.get_record(id).transpose()).collect()
    }
}
