//! Resolves a name by searching a scope's bindings, glob imports and enclosing scopes.

use std::rc::Rc;

use super::query_cache::QueryKey;
use super::value::{AbstractValue, ExternalOrigin, ExternalPath, ResolvedValue, ScopeId};
use super::{FileId, Resolver, SymbolId};
use crate::extract::ir::{
    Binding, BindingRole, DeclarationSpace, MODULE_EXPORT_NAME, ScopeKind, Visibility,
};

/// The access level that determines which bindings of a scope are visible to a lookup.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ScopeAccess {
    /// The bindings that are visible to code in the scope.
    Internal,
    /// The bindings that are visible to other files.
    Public,
    Unrestricted,
}

impl ScopeAccess {
    /// Returns the access that code in `requester` has to `scope`.
    pub(super) fn for_requester(requester: FileId, scope: ScopeId) -> Self {
        if scope.file == requester { Self::Internal } else { Self::Public }
    }

    pub(super) fn can_access_binding(self, binding: &Binding) -> bool {
        match self {
            Self::Internal => binding.visibility != Visibility::Exported,
            Self::Public => binding.visibility != Visibility::Private,
            Self::Unrestricted => true,
        }
    }
}

impl<'a> Resolver<'a> {
    /// Resolves the unqualified `name` in `space`, starting from the scope `start`.
    pub(super) fn resolve_name(
        &mut self,
        start: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> ResolvedValue {
        if self.get_language_rules(start.file).has_global_names() {
            return self.resolve_name_with_globals(start, name, space);
        }
        let modules = self.get_module_resolver(start.file);
        let mut scope = start;
        loop {
            let resolution = self
                .resolve_binding(scope, name, space, ScopeAccess::Internal)
                .or_else(|| modules.resolve_implicit_name(self, scope, name, space)?.into_known())
                .or_else(|| {
                    self.resolve_glob_imported_name(scope, name, space, ScopeAccess::Internal)
                });
            if let Some(resolution) = resolution {
                return resolution;
            }
            let current = self.get_scope(scope);
            let is_boundary =
                current.kind == ScopeKind::Module && !modules.inherits_outer_names(space);
            if scope.is_file() || is_boundary {
                break;
            }
            scope.index = current.parent;
        }
        modules
            .resolve_fallback_name(self, start, name, space)
            .or_else(|| self.resolve_builtin_name(start.file, name, space))
            .unwrap_or_default()
    }

    /// Resolves `name` in the stubs for the language of `file`.
    pub(super) fn resolve_builtin_name(
        &mut self,
        file: FileId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        let stubs = ScopeId::for_file(self.files.load_stubs(file));
        self.resolve_binding(stubs, name, space, ScopeAccess::Unrestricted)
    }

    /// Returns the resolution for an import of `file`.
    pub(super) fn resolve_file_module(&mut self, file: FileId) -> ResolvedValue {
        self.resolve_module(ScopeId::for_file(file))
    }

    /// Returns the resolution for an import of `module`. A data file has a symbol but no value.
    pub(super) fn resolve_module(&mut self, module: ScopeId) -> ResolvedValue {
        let file = module.file;
        if self.files.load_file(file).language.is_none() {
            return ResolvedValue {
                symbol: Some(SymbolId::for_file(file)),
                value: AbstractValue::Unknown,
            };
        }
        let module_symbol = SymbolId { file, index: self.get_scope(module).symbol };
        let symbol = self.resolve_module_export(module).symbol.unwrap_or(module_symbol);
        ResolvedValue { symbol: Some(symbol), value: AbstractValue::Module(module) }
    }

    /// Resolves the single value that `module` exports, as with `module.exports = …`.
    pub(super) fn resolve_module_export(&mut self, module: ScopeId) -> ResolvedValue {
        if !self.get_module_resolver(module.file).has_module_exports() {
            return ResolvedValue::default();
        }
        let space = DeclarationSpace::Value;
        self.resolve_binding(module, MODULE_EXPORT_NAME, space, ScopeAccess::Unrestricted)
            .unwrap_or_default()
    }

    pub(super) fn resolve_module_member(
        &mut self,
        module: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> ResolvedValue {
        let modules = self.get_module_resolver(module.file);
        let access = modules.get_member_access();
        self.resolve_binding(module, name, space, access)
            .or_else(|| modules.resolve_implicit_member(self, module, name, space))
            .or_else(|| self.resolve_glob_imported_name(module, name, space, access))
            .unwrap_or_default()
    }

    /// Resolves `owner.name` to a submodule, a namespace member or a stub, or else to a longer
    /// external path.
    pub(super) fn resolve_external_member(
        &mut self,
        owner: &Rc<ExternalPath>,
        name: &'a str,
        space: DeclarationSpace,
    ) -> ResolvedValue {
        let importer = owner.importer;
        let modules = self.get_module_resolver(importer);
        if let Some(file) =
            modules.find_submodule(self, &AbstractValue::External(owner.clone()), name)
        {
            return self.resolve_file_module(file);
        }
        if let Some(member) = self.resolve_namespace_member(owner, name, space) {
            return member;
        }

        let package = match owner.origin {
            ExternalOrigin::Namespace(_) => owner.path.split('.').next(),
            _ => owner.get_package_name(),
        };
        let standard_packages = &self.get_language_rules(importer).standard_packages;
        if standard_packages.iter().any(|standard| package == Some(standard))
            && let Some(builtin) = self.resolve_builtin_name(importer, name, space)
        {
            return builtin;
        }

        let separator = if owner.path.ends_with('.') || owner.path.is_empty() { "" } else { "." };
        let path = [&owner.path, separator, name].concat();
        AbstractValue::new_external(owner.origin.clone(), &path, importer).into()
    }

    /// Resolves `name` among the direct bindings of `scope`. Returns `None` if `name` is unbound or
    /// the binding's target is unknown.
    pub(super) fn resolve_binding(
        &mut self,
        scope: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
        access: ScopeAccess,
    ) -> Option<ResolvedValue> {
        let bindings = self.find_bindings(scope, name).filter(move |binding| {
            binding.space.overlaps(space) && access.can_access_binding(binding)
        });
        if name.is_empty() || bindings.clone().next().is_none() {
            return None;
        }
        let resolution =
            self.memoize_query(QueryKey::Binding(scope, name, space, access), |resolver| {
                let mut bindings: Vec<Binding> = bindings.collect();
                resolver.sort_fallbacks_last(scope.file, &mut bindings);
                resolver
                    .resolve_definition(scope.file, &bindings, space)
                    .unwrap_or_else(|| resolver.resolve_variable(scope.file, &bindings))
            });
        resolution.into_known()
    }

    /// Marks each element of `bindings` that is disabled in the default build, and sorts the marked
    /// bindings last.
    fn sort_fallbacks_last(&mut self, file: FileId, bindings: &mut [Binding]) {
        if bindings.len() < 2 {
            return;
        }
        for binding in bindings.iter_mut() {
            binding.is_fallback = self.is_fallback_binding(file, binding);
        }
        bindings.sort_by_key(|binding| binding.is_fallback);
    }

    /// Returns `true` if the condition of `binding` or of an enclosing macro disables `binding` in
    /// the default build.
    pub(super) fn is_fallback_binding(&mut self, file: FileId, binding: &Binding) -> bool {
        if binding.is_fallback {
            return true;
        }
        let macros = self.get_ir(file).collect_list_items(binding.enclosing_macros);
        macros.into_iter().any(|expr| {
            let AbstractValue::Function(definition) = self.evaluate_expr(file, expr) else {
                return false;
            };
            let role = BindingRole::ConditionalMacro;
            self.find_unnamed_bindings(definition.scope, role).next().is_some()
        })
    }

    /// Resolves a getter in `bindings`, or else the first definition or import in `bindings`.
    fn resolve_definition(
        &mut self,
        file: FileId,
        bindings: &[Binding],
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        if let Some(getter) = bindings.iter().find(|binding| binding.role == BindingRole::Getter) {
            let function = self.evaluate_expr(file, getter.value);
            let value = self.evaluate_call(&function, file, &[]);
            let symbol = self.get_definition_symbol(file, getter.symbol);
            return Some(ResolvedValue { symbol, value });
        }

        // An external import has the lowest priority, because its declaration space may differ from
        // `space`.
        let mut external_import = None;
        for binding in bindings {
            if binding.is_fallback && external_import.is_some() {
                break;
            }
            match binding.role {
                BindingRole::Definition => {
                    return self.resolve_overloads(file, bindings, binding.symbol);
                }
                BindingRole::Alias => {
                    let mut target = self.resolve_expr_in_space(file, binding.value, space);
                    // An alias of a field has the field's value, and is not a use of the field.
                    target.symbol.take_if(|symbol| self.is_field(*symbol));
                    if matches!(target.value, AbstractValue::External(_)) {
                        external_import.get_or_insert(target);
                    } else if target.is_known() {
                        return Some(target);
                    }
                }
                _ => {}
            }
        }
        external_import
    }

    /// Merges the definitions in `bindings`. In a language without global names, merges only the
    /// definitions of the symbol at `symbol_index`.
    fn resolve_overloads(
        &mut self,
        file: FileId,
        bindings: &[Binding],
        symbol_index: u32,
    ) -> Option<ResolvedValue> {
        let definitions = bindings.iter().filter(|binding| binding.role == BindingRole::Definition);
        if !self.get_language_rules(file).has_global_names() {
            let overloads = definitions.filter(|binding| binding.symbol == symbol_index);
            let value = AbstractValue::union(
                overloads.map(|binding| self.evaluate_expr(file, binding.value)),
            );
            let symbol = self.get_definition_symbol(file, symbol_index);
            return Some(ResolvedValue { symbol, value });
        }
        let resolutions = definitions
            .map(|binding| ResolvedValue {
                symbol: self.get_definition_symbol(file, binding.symbol),
                value: self.evaluate_expr(file, binding.value),
            })
            .collect();
        self.merge_definitions(resolutions)
    }

    /// Resolves a variable to its declared type, or else to the union of its assigned values.
    fn resolve_variable(&mut self, file: FileId, bindings: &[Binding]) -> ResolvedValue {
        let symbol =
            bindings.iter().find_map(|binding| self.get_definition_symbol(file, binding.symbol));
        let mut value = AbstractValue::Unknown;
        for role in [BindingRole::Declared, BindingRole::Assigned] {
            let with_role = bindings.iter().filter(|binding| binding.role == role);
            value = AbstractValue::union(
                with_role.map(|binding| self.evaluate_expr(file, binding.value)),
            );
            if value.is_known() {
                break;
            }
        }
        ResolvedValue { symbol, value }
    }
}
