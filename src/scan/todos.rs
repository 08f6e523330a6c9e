//! Lists the comments that mark unfinished work.

use serde::Serialize;

use super::coverage::ScanCoverage;
use crate::index::Snapshot;
use crate::resolve::SymbolId;

/// A `TODO`, `FIXME` or `HACK` comment.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TodoCommentInfo {
    /// The path of the file, relative to the repository root.
    pub path: String,
    /// The 1-based line number.
    pub line: u32,
    /// The qualified name of the enclosing definition, if any.
    pub symbol: Option<String>,
    /// The text from the marker to the end of the line.
    pub text: String,
}

/// Returns the comments of all files outside external repositories, sorted by path and line.
pub fn list_todo_comments(snapshot: &Snapshot, coverage: &ScanCoverage) -> Vec<TodoCommentInfo> {
    let mut comments = Vec::new();
    for file in snapshot.iter_files() {
        let path = snapshot.get_path(file);
        if coverage.is_external(path) {
            continue;
        }
        for todo in snapshot.get_facts(file).todos.iter() {
            let id = SymbolId { file, index: todo.symbol.into() };
            comments.push(TodoCommentInfo {
                path: path.to_string(),
                line: todo.line.into(),
                symbol: (!id.is_file()).then(|| snapshot.format_qualified_name(id)),
                text: todo.text.to_string(),
            });
        }
    }
    comments
}
