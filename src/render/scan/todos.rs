//! Formats the response of `scan --todos`.

use super::document::{ReportDocument, ReportItem};
use crate::ops::Response;
use crate::ops::scan::{ListTodosResponse, TodoCommentInfo};
use crate::text::print::format_count;

impl Response for ListTodosResponse {
    fn format_text(&self) -> String {
        let comments = format_count(self.todos.len(), "comment");
        let files = format_count(self.todos.chunk_by(|a, b| a.path == b.path).count(), "file");
        let summary = format!("{comments} in {files}.");
        let mut document = ReportDocument::new(summary, self.max_list_length);
        document.add_list("To do", &self.todos, build_todo_item);
        document.add_skipped_paths(&self.skipped);
        document.format_text()
    }
}

fn build_todo_item(todo: &TodoCommentInfo) -> ReportItem {
    let description = match &todo.symbol {
        Some(symbol_name) => format!("{symbol_name}  {}", todo.text),
        None => todo.text.clone(),
    };
    ReportItem::new(format!("{}:{}", todo.path, todo.line), description)
}
