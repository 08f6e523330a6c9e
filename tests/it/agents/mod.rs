//! Tests of installation, hooks, the MCP server, presets and the command line's own features.

mod command_line;
#[cfg(unix)]
mod git_hooks;
mod hooks;
mod init;
mod mcp;
mod presets;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Returns every path below `directory`, except `.git`, mapped to the file content or to `None` for
/// a directory.
fn snapshot_tree(directory: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut snapshot = BTreeMap::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.ends_with(".git") {
            continue;
        }
        if path.is_dir() && !path.is_symlink() {
            snapshot.extend(snapshot_tree(&path));
        }
        snapshot.insert(path.clone(), fs::read(path).ok());
    }
    snapshot
}

/// Returns `true` if any file below `directory` contains `text`.
fn tree_contains_text(directory: &Path, text: &str) -> bool {
    let snapshot = snapshot_tree(directory);
    snapshot.values().flatten().any(|bytes| memchr::memmem::find(bytes, text.as_bytes()).is_some())
}

/// Prepends the directory of the binary under test to the `PATH` of `command`.
fn add_binary_to_path(command: &mut Command) -> &mut Command {
    let binary_dir = Path::new(env!("CARGO_BIN_EXE_taskpack")).parent().unwrap();
    let mut directories = vec![binary_dir.to_owned()];
    directories.extend(env::split_paths(&env::var_os("PATH").unwrap()));
    command.env("PATH", env::join_paths(directories).unwrap())
}

fn read_text(root: &Path, path: &str) -> String {
    fs::read_to_string(root.join(path)).unwrap_or_else(|cause| panic!("{path}: {cause}"))
}
