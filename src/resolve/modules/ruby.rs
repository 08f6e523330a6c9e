//! Ruby: `require` loads a file. Constants are global, whether they are required or autoloaded.

use super::ModuleResolver;
use crate::resolve::Resolver;
use crate::resolve::value::{AbstractValue, ExternalOrigin, ResolvedValue, ScopeId};

/// The directories that gems and test runners add to the load path.
const LOAD_PATH_DIRS: [&str; 3] = ["lib", "spec", "test"];

pub(super) struct RubyModuleResolver;

impl ModuleResolver for RubyModuleResolver {
    /// Resolves `call`, the text of an entire `require` or `require_relative` call.
    fn resolve_specifier<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        call: &'a str,
    ) -> ResolvedValue {
        let Some(feature) = call.split(['"', '\'']).nth(1) else { return ResolvedValue::default() };
        let importer = scope.file;
        let relative_path = [feature.trim_end_matches(".rb"), ".rb"].concat();
        let is_relative = call.starts_with("require_relative");
        let file = if is_relative {
            let path = resolver.get_path(importer).parent_dir().resolve(&relative_path);
            path.and_then(|path| resolver.find_file(&path))
        } else {
            let suffix = relative_path.trim_start_matches("./");
            resolver.find_nearest_file_by_suffix(importer, suffix, |directory| {
                LOAD_PATH_DIRS.contains(&directory.file_name()) || feature.starts_with("./")
            })
        };

        let origin = match file {
            Some(file) => return resolver.resolve_file_module(file),
            None if is_relative => ExternalOrigin::Missing,
            None if feature.starts_with(['.', '/']) => return ResolvedValue::default(),
            None => ExternalOrigin::Package(feature.split('/').next().unwrap_or(feature).into()),
        };
        AbstractValue::new_external(origin, feature, importer).into()
    }

    fn can_see_qualifier_scopes(&self) -> bool {
        false
    }
}
