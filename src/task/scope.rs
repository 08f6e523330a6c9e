//! Parses task scopes, and detects scopes that share files or depend on each other.

use std::collections::BTreeSet;

use super::TaskWarning;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::index::Snapshot;
use crate::store::records::Task;
use crate::store::{Store, Stored, require_text};
use crate::text::summary::truncate_list;
use crate::workspace::Workspace;
use crate::workspace::config::PathMatcher;

/// The maximum number of other tasks, in queue order, whose scopes are compared with the scope of a
/// claimed task.
const MAX_COMPARED_TASKS: u32 = 500;
const MAX_OVERLAP_WARNINGS: usize = 8;
const MAX_LISTED_PATHS: usize = 3;
const MAX_LISTED_DEPENDENCIES: usize = 2;
const SCOPE_HINT: &str =
    "pass a file, a directory or a glob such as 'src/**/*.rs', inside the repository";

/// Validates the scope patterns `inputs`, and returns the patterns relative to the repository root.
pub(super) fn parse_scope<'a>(
    workspace: &Workspace,
    inputs: impl Iterator<Item = &'a str>,
) -> Result<Vec<String>> {
    let mut patterns = Vec::new();
    for input in inputs {
        let pattern = require_text("scope", input)?.replace('\\', "/");
        let Some(path) = workspace.to_relative_path(&pattern) else {
            let message = format!("`{pattern}` is outside the repository");
            return Err(Error::new(ErrorKind::Usage, message, SCOPE_HINT));
        };
        patterns.push(if path.is_root() { "**".to_owned() } else { path.into() });
    }
    let matcher = PathMatcher::try_from(patterns)
        .map_err(|cause| Error::new(ErrorKind::Usage, &cause, SCOPE_HINT).with_source(cause))?;
    Ok(matcher.into())
}

/// Returns a predicate for the paths in `scope`. A pattern such as `app/[id]/page.tsx` matches both
/// as a glob and literally.
pub fn build_scope_matcher(scope: &[String]) -> impl Fn(&str) -> bool {
    let literals = scope
        .iter()
        .filter(|pattern| pattern.contains(['[', '{']))
        .map(|pattern| globset::escape(pattern));
    let patterns: Vec<String> = literals.chain(scope.iter().cloned()).collect();
    let matcher = PathMatcher::try_from(patterns).unwrap_or_default();
    move |path| matcher.matches(path)
}

/// Returns a warning for each owned task whose scope overlaps or depends on the scope of `task`. An
/// error is also returned as a warning, so that a failed comparison does not fail a claim.
///
/// This function refreshes the index, so it must not be called during a write transaction.
pub fn list_overlap_warnings(context: &Context, task: &Stored<Task>) -> Vec<TaskWarning> {
    let mut warnings = match find_overlaps(context, task) {
        Ok(warnings) => warnings,
        Err(error) => return vec![TaskWarning::ScopeComparisonFailed(error.message)],
    };
    if warnings.len() > MAX_OVERLAP_WARNINGS {
        let omitted_count = warnings.len() - MAX_OVERLAP_WARNINGS;
        warnings.truncate(MAX_OVERLAP_WARNINGS);
        warnings.push(TaskWarning::OmittedScopeWarnings(omitted_count));
    }
    warnings
}

/// Returns the warnings about overlapping scopes, followed by the warnings about dependent scopes.
fn find_overlaps(context: &Context, task: &Stored<Task>) -> Result<Vec<TaskWarning>> {
    if task.scope.is_empty() {
        return Ok(Vec::new());
    }
    let store = Store::open_or_empty(&context.workspace)?;
    let mut other_tasks = store.list_owned_tasks_with_scope(MAX_COMPARED_TASKS)?;
    other_tasks.retain(|other_task| other_task.id != task.id);
    if other_tasks.is_empty() {
        return Ok(Vec::new());
    }

    let snapshot = context.refresh_index()?;
    let is_in_scope = build_scope_matcher(&task.scope);
    let files = ScopeFiles::new(&snapshot, &is_in_scope);
    let mut overlaps = Vec::new();
    let mut dependents = Vec::new();
    for other_task in &other_tasks {
        let is_in_other_scope = build_scope_matcher(&other_task.scope);
        let short_id = store.abbreviate_id(other_task.id);
        let owner = other_task.owner.clone().unwrap_or_default();

        let mut shared: BTreeSet<&str> =
            files.paths.iter().copied().filter(|path| is_in_other_scope(path)).collect();
        if shared.is_empty() {
            // Files that do not exist yet can be compared only by their patterns.
            let patterns = task.scope.iter().map(String::as_str);
            shared.extend(patterns.filter(|pattern| is_in_other_scope(pattern)));
            let other_patterns = other_task.scope.iter().map(String::as_str);
            shared.extend(other_patterns.filter(|pattern| is_in_scope(pattern)));
        }
        if !shared.is_empty() {
            let paths: Vec<String> = shared.into_iter().map(str::to_owned).collect();
            let paths = truncate_list(&paths, MAX_LISTED_PATHS);
            overlaps.push(TaskWarning::ScopeOverlap { task: short_id, owner, paths });
            continue;
        }

        let dependencies = files.format_incoming_dependencies(&is_in_other_scope);
        if !dependencies.is_empty() {
            let dependencies = truncate_list(&dependencies, MAX_LISTED_DEPENDENCIES);
            dependents.push(TaskWarning::ScopeDependency { task: short_id, owner, dependencies });
        }
    }
    overlaps.append(&mut dependents);
    Ok(overlaps)
}

/// The indexed files in a scope, and the files outside the scope that depend on those files.
#[derive(Default)]
struct ScopeFiles<'a> {
    paths: Vec<&'a str>,
    /// Pairs of (dependent path outside the scope, dependency path inside the scope).
    incoming_edges: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> ScopeFiles<'a> {
    fn new(snapshot: &'a Snapshot, is_in_scope: impl Fn(&str) -> bool) -> Self {
        let mut files = Self::default();
        for file_id in snapshot.iter_files() {
            let path = snapshot.get_path(file_id).as_str();
            if !is_in_scope(path) {
                continue;
            }
            files.paths.push(path);
            for edge in snapshot.list_edges_to_file(file_id) {
                files.incoming_edges.insert((snapshot.get_path(edge.from.file).as_str(), path));
            }
        }
        files.incoming_edges.retain(|(dependent, _)| !is_in_scope(dependent));
        files
    }

    /// Formats each incoming edge whose dependent satisfies `is_selected` as `A uses B`.
    fn format_incoming_dependencies(&self, is_selected: impl Fn(&str) -> bool) -> Vec<String> {
        self.incoming_edges
            .iter()
            .filter(|(dependent, _)| is_selected(dependent))
            .map(|(dependent, dependency)| format!("{dependent} uses {dependency}"))
            .collect()
    }
}
