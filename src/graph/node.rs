//! The nodes of the graph at each level of granularity: symbols, files, directories and packages.

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::extract::{SymbolKind, conventions};
use crate::index::Snapshot;
use crate::repo_path::{RepoPath, RepoPathBuf};
use crate::resolve::SymbolId;
use crate::search::target;

/// The prefix of an external package's id. No repository path starts with `/`.
pub const EXTERNAL_ID_PREFIX: &str = "/outside/";

/// The granularity of a graph's nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum GraphLevel {
    Symbol,
    #[default]
    File,
    #[serde(alias = "folder")]
    Dir,
    Package,
}

impl GraphLevel {
    /// Returns the noun for `node_count` nodes of this level: singular for 1, otherwise plural.
    pub(crate) fn select_noun(self, node_count: usize) -> &'static str {
        let (singular, plural) = match self {
            Self::Symbol => ("symbol", "symbols"),
            Self::File => ("file", "files"),
            Self::Dir => ("directory", "directories"),
            Self::Package => ("package", "packages"),
        };
        if node_count == 1 { singular } else { plural }
    }
}

/// The identity of a node at any [`GraphLevel`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum GraphNode {
    /// A definition or a file.
    Symbol(SymbolId),
    Directory(RepoPathBuf),
    /// A package of the repository, identified by its root directory.
    Package(RepoPathBuf),
    /// An external package, identified by its name.
    External(String),
}

impl GraphNode {
    /// Returns the symbol id if this node is a definition or a file.
    pub fn as_symbol(&self) -> Option<SymbolId> {
        match self {
            Self::Symbol(id) => Some(*id),
            _ => None,
        }
    }

    /// Returns the description of this node that responses contain.
    pub fn to_info(&self, snapshot: &Snapshot) -> NodeInfo {
        match self {
            Self::Symbol(id) => NodeInfo::from_symbol(snapshot, *id),
            Self::Directory(path) => NodeInfo::from_directory(NodeKind::Dir, path),
            Self::Package(path) => NodeInfo::from_directory(NodeKind::Package, path),
            Self::External(name) => NodeInfo::from_external_package(name),
        }
    }
}

/// The kind of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NodeKind {
    /// A directory.
    Dir,
    /// A package of the repository.
    Package,
    /// An external package.
    #[serde(rename = "outside")]
    External,
    /// A definition or a file.
    #[serde(untagged)]
    Symbol(SymbolKind),
}

/// The description of a node in a response.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NodeInfo {
    /// A target that identifies the node. An export appends `#2`, `#3` and so on to duplicates.
    pub id: String,
    /// The kind of the node.
    pub kind: NodeKind,
    /// The unqualified name.
    pub name: String,
    /// The path of the file or directory; empty for an external package.
    pub path: String,
    /// The first line of a symbol or file; 0 for other nodes.
    pub start_line: u32,
    /// The last line of a symbol or file; 0 for other nodes.
    pub end_line: u32,
}

impl NodeInfo {
    fn from_symbol(snapshot: &Snapshot, id: SymbolId) -> Self {
        let symbol = snapshot.get_symbol(id);
        Self {
            id: target::format_target(snapshot, id),
            kind: NodeKind::Symbol(symbol.kind),
            name: snapshot.get_name(id).to_owned(),
            path: snapshot.get_path(id.file).as_str().to_owned(),
            start_line: symbol.start_line.into(),
            end_line: symbol.end_line.into(),
        }
    }

    fn from_directory(kind: NodeKind, directory: &RepoPath) -> Self {
        let path = if directory.is_root() { RepoPath::new(".") } else { directory };
        Self {
            id: format!("{path}/"),
            kind,
            name: path.file_name().to_owned(),
            path: path.as_str().to_owned(),
            start_line: 0,
            end_line: 0,
        }
    }

    fn from_external_package(name: &str) -> Self {
        Self {
            id: format!("{EXTERNAL_ID_PREFIX}{name}"),
            kind: NodeKind::External,
            name: name.to_owned(),
            path: String::new(),
            start_line: 0,
            end_line: 0,
        }
    }
}

/// Maps each symbol to its enclosing node at one [`GraphLevel`].
pub struct NodeMapping {
    /// The node of each file; `None` at the symbol level, where each symbol is its own node.
    file_nodes: Option<Vec<GraphNode>>,
}

impl NodeMapping {
    pub fn new(snapshot: &Snapshot, level: GraphLevel) -> Self {
        let files = snapshot.iter_files();
        let file_nodes = match level {
            GraphLevel::Symbol => return Self { file_nodes: None },
            GraphLevel::File => {
                files.map(|file| GraphNode::Symbol(SymbolId::for_file(file))).collect()
            }
            GraphLevel::Dir => files
                .map(|file| GraphNode::Directory(snapshot.get_path(file).parent_dir().to_owned()))
                .collect(),
            GraphLevel::Package => {
                let paths = files.map(|file| snapshot.get_path(file));
                let roots = PackageRoots::from_paths(paths.clone());
                paths
                    .map(|path| GraphNode::Package(roots.find_package_root(path).to_owned()))
                    .collect()
            }
        };
        Self { file_nodes: Some(file_nodes) }
    }

    /// Returns the node that contains the symbol `id`.
    pub fn get_node(&self, id: SymbolId) -> GraphNode {
        match &self.file_nodes {
            Some(file_nodes) => file_nodes[id.file.0 as usize].clone(),
            None => GraphNode::Symbol(id),
        }
    }
}

/// The directories that define packages.
#[derive(Default)]
struct PackageRoots<'a> {
    manifest_directories: FxHashSet<&'a RepoPath>,
    /// The directories that contain a package marker, such as `__init__.py`.
    marker_directories: FxHashSet<&'a RepoPath>,
}

impl<'a> PackageRoots<'a> {
    fn from_paths(file_paths: impl Iterator<Item = &'a RepoPath>) -> Self {
        let mut roots = Self::default();
        for path in file_paths {
            if conventions::is_package_manifest(path.file_name()) {
                roots.manifest_directories.insert(path.parent_dir());
            } else if conventions::is_package_marker(path.file_name()) {
                roots.marker_directories.insert(path.parent_dir());
            }
        }
        roots
    }

    /// Returns the root directory of the package that contains `path`. Tries, in order: the
    /// outermost directory with a package marker below the nearest manifest, the manifest's
    /// directory, and the repository root.
    fn find_package_root<'p>(&self, path: &'p RepoPath) -> &'p RepoPath {
        let mut outermost_marked = None;
        for directory in path.ancestor_dirs() {
            if directory.is_root() || self.manifest_directories.contains(directory) {
                return outermost_marked.unwrap_or(directory);
            }
            if self.marker_directories.contains(directory) {
                outermost_marked = Some(directory);
            }
        }
        RepoPath::ROOT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_package_root(file_paths: &[&str], path: &str, expected: &str) {
        let roots = PackageRoots::from_paths(file_paths.iter().map(|path| RepoPath::new(path)));
        assert_eq!(roots.find_package_root(RepoPath::new(path)), expected);
    }

    #[test]
    fn package_root_is_directory_of_nearest_manifest() {
        assert_package_root(&["a/package.json", "a/b/package.json"], "a/b/src/c.js", "a/b");
    }

    #[test]
    fn package_root_is_outermost_python_package_below_manifest() {
        let file_paths = ["a/setup.py", "a/kit/__init__.py", "a/kit/db/__init__.py"];
        assert_package_root(&file_paths, "a/kit/db/c.py", "a/kit");
    }

    #[test]
    fn package_root_defaults_to_repository_root() {
        assert_package_root(&["__init__.py"], "a/b.py", "");
    }

    #[test]
    fn root_directory_is_described_as_dot() {
        assert_eq!(NodeInfo::from_directory(NodeKind::Dir, RepoPath::ROOT).id, "./");
    }
}
