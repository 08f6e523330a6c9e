//! Bash: `source` imports every function of a script.

use super::ModuleResolver;
use crate::repo_path::RepoPath;
use crate::resolve::scope::ScopeAccess;
use crate::resolve::value::{ResolvedValue, ScopeId};
use crate::resolve::{FileId, Resolver};

pub(super) struct BashModuleResolver;

impl ModuleResolver for BashModuleResolver {
    fn resolve_specifier<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        specifier: &'a str,
    ) -> ResolvedValue {
        match find_script(resolver, scope.file, &extract_literal_path(specifier)) {
            Some(file) if file != scope.file => resolver.resolve_file_module(file),
            _ => ResolvedValue::default(),
        }
    }

    fn get_glob_access(&self, _: &mut Resolver, _: ScopeId, _: ScopeId) -> ScopeAccess {
        ScopeAccess::Unrestricted
    }
}

/// Returns the unquoted path after the last expansion in `specifier`, such as `lib/a.sh` in
/// `"$(dirname "$0")/lib/a.sh"`.
fn extract_literal_path(specifier: &str) -> String {
    let literal = match specifier.rfind(['$', ')', '}', '`']) {
        Some(expansion) => specifier[expansion..].split_once('/').map_or_default(|(_, path)| path),
        None => specifier,
    };
    literal.replace(['"', '\''], "")
}

fn find_script(resolver: &mut Resolver, importer: FileId, path: &str) -> Option<FileId> {
    // The working directory may be the script's directory or any ancestor directory.
    let mut working_dirs = resolver.get_path(importer).ancestor_dirs();
    if let Some(file) =
        working_dirs.find_map(|directory| resolver.find_file(&directory.resolve(path)?))
    {
        return Some(file);
    }
    let mut suffix = path.trim_start_matches(['.', '/']);
    if path.starts_with('/') {
        // An installed script keeps its file name, but not its directory.
        suffix = RepoPath::new(suffix).file_name();
    }
    resolver.find_nearest_file_by_suffix(importer, suffix, |_| suffix.ends_with("sh"))
}
