//! Java and Kotlin: each file declares its package, regardless of its directory.

use super::ModuleResolver;
use crate::extract::ir::DeclarationSpace;

pub(super) struct JvmModuleResolver;

impl ModuleResolver for JvmModuleResolver {
    fn requires_extension_import(&self, _namespace: &str) -> bool {
        true
    }

    fn inherits_outer_names(&self, _space: DeclarationSpace) -> bool {
        false
    }
}
