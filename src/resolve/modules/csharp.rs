//! C#: each file declares its namespaces, regardless of its directory.

use super::ModuleResolver;
use crate::repo_path::RepoPath;
use crate::resolve::files::format_directory_prefix;

pub(super) struct CSharpModuleResolver;

impl ModuleResolver for CSharpModuleResolver {
    /// Returns `false` if `namespace` is a platform namespace. The build imports platform
    /// namespaces implicitly, and projects declare extensions in these namespaces.
    fn requires_extension_import(&self, namespace: &str) -> bool {
        !matches!(namespace.split('.').next(), Some("System" | "Microsoft"))
    }

    /// Returns `true` if `target` is in the project of `source`. Assumes that `source`, which
    /// contains a `global using`, is in the project's root or `Properties` directory.
    fn shares_project_imports(&self, source: &RepoPath, target: &RepoPath) -> bool {
        let mut project_dir = source.parent_dir();
        if project_dir.file_name() == "Properties" {
            project_dir = project_dir.parent_dir();
        }
        target.starts_with(&format_directory_prefix(project_dir))
    }
}
