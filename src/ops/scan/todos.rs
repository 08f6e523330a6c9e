//! `scan --todos`: lists the comments that mark unfinished work.

use serde::Serialize;

use super::fit_list_length;
use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::scan::{ScanCoverage, TodoCommentInfo, UncheckedPath, list_todo_comments};

/// Lists the TODO, FIXME and HACK comments.
#[derive(Debug, Default)]
pub struct ListTodos {
    /// The maximum token count of text output. JSON output is never truncated.
    pub budget: Option<usize>,
}

/// The response to [`ListTodos`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ListTodosResponse {
    /// The comments, sorted by path and line.
    pub todos: Vec<TodoCommentInfo>,
    /// The source files, manifests and directories that were not read, sorted by path.
    pub skipped: Vec<UncheckedPath>,
    /// The maximum number of items per list in the text output.
    #[serde(skip)]
    pub(crate) max_list_length: usize,
}

impl Operation for ListTodos {
    type Response = ListTodosResponse;

    fn run(self, context: &Context) -> Result<ListTodosResponse> {
        let snapshot = context.refresh_index()?;
        let coverage = ScanCoverage::new(&snapshot)?;
        let todos = list_todo_comments(&snapshot, &coverage);
        let max_list_length = todos.len().max(coverage.unchecked.len());
        let response = ListTodosResponse { todos, skipped: coverage.unchecked, max_list_length };
        fit_list_length(context, self.budget, response, |response| &mut response.max_list_length)
    }
}
