//! `init` and `uninstall`: select the entries to add to or remove from each file.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::edit::ManagedEntry;
use super::entries::GENERIC_PARTS;
use super::plan::InstallPlan;
use super::response::{FileAction, FileChange, InstallResponse};
use super::scope::{InstallScope, MANIFEST_FILE_NAME};
use super::{checks, git_hooks};
use crate::error::{Error, Result};
use crate::hooks::{AgentClient, CLIENTS, resolve_worktree_file};
use crate::store::Store;
use crate::workspace::Workspace;

/// The distinct entries of each file. Paths are resolved, so links to one file share a key.
#[derive(Default)]
struct EntriesByFile(BTreeMap<PathBuf, Vec<ManagedEntry>>);

impl EntriesByFile {
    fn insert(&mut self, path: PathBuf, entry: ManagedEntry) {
        let entries = self.0.entry(path).or_default();
        if !entries.contains(&entry) {
            entries.push(entry);
        }
    }
}

/// A request to install the integrations with agent clients.
pub struct InitRequest {
    /// The client names. An empty list selects the detected clients.
    pub agents: Vec<String>,
    pub git_hooks: bool,
    pub dry_run: bool,
}

impl InitRequest {
    pub fn run(self, scope: &InstallScope) -> Result<InstallResponse> {
        let clients = if self.agents.is_empty() {
            detect_clients(scope)
        } else {
            find_clients(&self.agents)?
        };

        let mut notes = Vec::new();
        let mut entries_by_file = EntriesByFile::default();
        for client in &clients {
            for part in scope.list_parts(client) {
                entries_by_file.insert(scope.select_file(Some(client), &part)?, part.entry);
            }
            notes.extend(client.setup_note.map(str::to_owned));
        }
        if clients.is_empty() {
            notes.push(
                "no agent was detected; specify one, as in `taskpack init claude`".to_owned(),
            );
        }
        if let InstallScope::Repository(workspace) = scope {
            if clients.is_empty() {
                for part in GENERIC_PARTS {
                    entries_by_file.insert(scope.select_file(None, &part)?, part.entry);
                }
            }
            if self.git_hooks {
                for (path, entry) in git_hooks::select_hook_files(workspace, &mut notes)? {
                    entries_by_file.insert(path, entry);
                }
            }
        }
        notes.extend(checks::check_executable_path().err());

        let mut plan = InstallPlan::new(scope)?;
        for (path, entries) in &entries_by_file.0 {
            plan.add_entries(path, entries)?;
        }
        apply_plan(&plan, &clients, notes, self.dry_run)
    }
}

/// A request to undo [`InitRequest`].
pub struct UninstallRequest {
    /// The client names. An empty list selects all clients and the git hooks.
    pub agents: Vec<String>,
    /// Whether to delete the state and the index too.
    pub purge: bool,
    pub dry_run: bool,
}

impl UninstallRequest {
    pub fn run(self, scope: &InstallScope) -> Result<InstallResponse> {
        let requested = find_clients(&self.agents)?;
        let (mut removed_clients, kept_clients): (Vec<_>, Vec<_>) =
            CLIENTS.iter().partition(|client| {
                requested.is_empty() || requested.iter().any(|other| other.name == client.name)
            });

        let mut entries_by_file = collect_removable_entries(scope, &removed_clients, &kept_clients);
        if let InstallScope::Repository(workspace) = scope
            && requested.is_empty()
        {
            for (path, entry) in git_hooks::list_possible_hook_files(workspace)? {
                entries_by_file.insert(path, entry);
            }
        }

        let mut plan = InstallPlan::new(scope)?;
        for (path, entries) in &entries_by_file.0 {
            plan.remove_entries(path, entries)?;
        }
        let mut notes = Vec::new();
        for path in &plan.customized_files {
            notes.push(format!(
                "{path} keeps a taskpack entry that differs from the one that `init` writes"
            ));
        }
        removed_clients.retain(|client| scope.is_client_installed(client));
        let mut response = apply_plan(&plan, &removed_clients, notes, self.dry_run)?;

        if let InstallScope::Repository(workspace) = scope
            && self.purge
        {
            for directory in list_state_dirs(workspace)? {
                response.changes.extend(purge_directory(scope, &directory, self.dry_run)?);
            }
        }
        Ok(response)
    }
}

/// Returns the clients that are in use in `scope` or in the home directory.
fn detect_clients(scope: &InstallScope) -> Vec<&'static AgentClient> {
    let home_scope = InstallScope::from_home_dir().ok();
    let scopes: Vec<_> = home_scope.iter().chain([scope]).collect();
    CLIENTS
        .iter()
        .filter(|client| scopes.iter().any(|scope| scope.is_client_detected(client)))
        .collect()
}

/// Looks up `names`, and returns the distinct clients sorted by name.
fn find_clients(names: &[String]) -> Result<Vec<&'static AgentClient>> {
    let mut clients =
        names.iter().map(|name| AgentClient::from_name(name)).collect::<Result<Vec<_>>>()?;
    clients.sort_by_key(|client| client.name);
    clients.dedup_by_key(|client| client.name);
    Ok(clients)
}

/// Collects the entries of `removed_clients`, excluding files that are shared with an installed
/// client in `kept_clients`.
fn collect_removable_entries(
    scope: &InstallScope,
    removed_clients: &[&AgentClient],
    kept_clients: &[&AgentClient],
) -> EntriesByFile {
    let mut entries_by_file = EntriesByFile::default();
    for client in removed_clients {
        for part in scope.list_parts(client) {
            for file in part.candidate_files {
                // A file that resolves outside the working tree was never written by `init`.
                if let Ok(path) = scope.resolve_file(Some(client), file) {
                    entries_by_file.insert(path, part.entry.clone());
                }
            }
        }
    }
    for client in kept_clients.iter().filter(|client| scope.is_client_installed(client)) {
        for part in scope.list_parts(client) {
            if let Ok(path) = scope.select_file(Some(client), &part) {
                entries_by_file.0.remove(&path);
            }
        }
    }
    entries_by_file
}

/// Applies `plan` unless `dry_run` is set, and reports its changes.
fn apply_plan(
    plan: &InstallPlan,
    clients: &[&AgentClient],
    notes: Vec<String>,
    dry_run: bool,
) -> Result<InstallResponse> {
    if !dry_run {
        plan.apply_edits()?;
    }
    let agents = clients.iter().map(|client| client.name).collect();
    Ok(InstallResponse { agents, changes: plan.list_changes(), notes, dry_run })
}

/// Lists the directories that contain the index and the state of `workspace`.
fn list_state_dirs(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let mut directories = vec![resolve_worktree_file(workspace, "")?];
    directories.extend(Store::resolve_path(workspace).parent().map(Path::to_owned));
    if let Some(store) = Store::find_in_working_tree(workspace, &workspace.root)?
        && store.is_untracked
    {
        directories.extend(store.path.parent().map(Path::to_owned));
    }
    directories.dedup();
    Ok(directories)
}

/// Deletes the contents of a state `directory`, except for presets and the install manifest.
fn purge_directory(
    scope: &InstallScope,
    directory: &Path,
    dry_run: bool,
) -> Result<Vec<FileChange>> {
    let mut changes = Vec::new();
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let path = entry.path();
        if path.ends_with("presets") || path.ends_with(MANIFEST_FILE_NAME) {
            continue;
        }
        if !dry_run {
            if entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
                fs::remove_dir_all(&path).map_err(Error::io(&path))?;
            } else {
                fs::remove_file(&path).map_err(Error::io(&path))?;
            }
            // Removing the directory fails unless the directory is empty.
            let _ = fs::remove_dir(directory);
        }
        changes.push(FileChange { path: scope.format_path(&path), action: FileAction::Removed });
    }
    changes.sort_by(|left, right| left.path.cmp(&right.path));
    Ok(changes)
}
