//! Resolves the members that other files add to a type, in languages with global names: the parts
//! of a partial or reopened class, out-of-line methods and extension methods.

use std::rc::Rc;

use super::files::FileBinding;
use super::member::MemberQuery;
use super::namespace::{GlobalDefinition, iter_enclosing_namespaces};
use super::query_cache::QueryKey;
use super::scope::ScopeAccess;
use super::value::{AbstractValue, ExternalOrigin, ResolvedValue, ScopeId};
use super::{FileId, Resolver};
use crate::extract::ir::{
    BLANKET_EXTENSION_NAME, BindingRole, ScopeKind, format_extension_key, join_qualified_name,
};

impl<'a> Resolver<'a> {
    /// Finds a member of `instance` in another partial declaration of `class` or in an extension.
    pub(super) fn find_partial_member(
        &mut self,
        class: ScopeId,
        instance: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        if self.get_scope(class).kind != ScopeKind::Class {
            return None;
        }
        let qualified_name = self.get_qualified_name(class);
        if !qualified_name.is_empty()
            && let Some(member) =
                self.resolve_global_name(qualified_name, query.name, query.space, class.file)
        {
            return Some(member);
        }
        let type_name = self.get_scope_name(class);
        self.find_extension_member(type_name, instance, query)
    }

    /// Finds a member that the project adds to an external type of `receiver`, or to every type.
    pub(super) fn find_external_type_extension(
        &mut self,
        receiver: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        if !self.get_language_rules(query.file).has_extension_methods {
            return None;
        }
        for external in self.list_external_types(receiver) {
            if let AbstractValue::ExternalInstance(path) = &external
                && let Some(member) =
                    self.find_extension_member(path.get_last_segment(), &external, query)
            {
                return Some(member);
            }
        }
        self.find_extension_member(BLANKET_EXTENSION_NAME, receiver, query)
    }

    /// Returns the type of `value` if the type is external, or else the external bases of its
    /// class.
    pub(super) fn list_external_types(&mut self, value: &AbstractValue) -> Vec<AbstractValue> {
        match value {
            AbstractValue::ExternalInstance(_) => vec![value.clone()],
            AbstractValue::Variable(variable) => {
                let bounds = self.evaluate_bound(*variable);
                let bounds = bounds.as_alternatives().iter();
                bounds.flat_map(|bound| self.list_external_types(bound)).collect()
            }
            AbstractValue::Instance(class, _) => {
                let ancestors = self.list_ancestors(*class);
                let classes =
                    ancestors.iter().filter_map(AbstractValue::as_instance).chain([*class]);
                classes
                    .flat_map(|class| self.list_bases(class))
                    .filter(|base| matches!(base, AbstractValue::ExternalInstance(_)))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn has_external_base(&mut self, class: ScopeId) -> bool {
        let instance = self.build_self_instance(class);
        !self.list_external_types(&instance).is_empty()
    }

    /// Finds a member of `instance` in the extensions of the types named `type_name`.
    fn find_extension_member(
        &mut self,
        type_name: &str,
        instance: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        let requester = query.file;
        if !self.get_language_rules(requester).has_extension_methods {
            return None;
        }
        let key = format_extension_key(type_name, query.name);
        let class = instance.as_instance();
        let center = class.map_or(requester, |class| class.file);
        let mut origins =
            self.find_global_scopes_near(center, &key, BindingRole::DefiningScope, requester);
        if let Some(class) = class {
            let modules = self.get_module_resolver(requester);
            let type_path = self.get_path(class.file);
            origins.retain(|origin| {
                modules.can_extend_type(self.get_path(origin.scope.file), type_path)
            });
        }

        let is_blanket = type_name == BLANKET_EXTENSION_NAME;
        let mut definitions = Vec::new();
        for origin in origins {
            let target = self.evaluate_scope_result(origin.scope);
            if (is_blanket || target.is_same_type(instance))
                && let Some(resolution) =
                    self.find_member_in_extension(origin.scope, &target, instance, query)
            {
                definitions.push(GlobalDefinition { origin, resolution });
            }
        }
        self.select_definition(definitions, &key, requester)
    }

    /// Finds a member of `instance` in `extension`, which extends the type `target`.
    fn find_member_in_extension(
        &mut self,
        extension: ScopeId,
        target: &AbstractValue,
        instance: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        if !self.is_extension_in_scope(query.file, extension, query.name) {
            return None;
        }
        // An extension of `List<A>` does not apply to `List<B>`.
        let mut inferred = Vec::new();
        if !self.unify_types(target, instance, &mut inferred)
            && self.get_language_rules(query.file).has_overloads
        {
            return None;
        }
        let access = ScopeAccess::for_requester(query.file, extension);
        let member = self.resolve_binding(extension, query.name, query.space, access)?;
        Some(ResolvedValue { value: member.value.apply_substitutions(&inferred), ..member })
    }

    /// Returns `true` if `requester` imports the member `name` of `extension`, or needs no import.
    fn is_extension_in_scope(&mut self, requester: FileId, extension: ScopeId, name: &str) -> bool {
        if extension.file == requester {
            return true;
        }
        let namespace = self.find_enclosing_namespace(extension);
        if !self.get_module_resolver(requester).requires_extension_import(namespace)
            || self.list_open_namespaces(requester).iter().any(|open| open == namespace)
        {
            return true;
        }

        let mut bindings = Vec::new();
        for scope in self.list_import_scopes(requester) {
            bindings.extend(self.find_bindings(scope, name));
        }
        let mut imports = bindings.iter().filter(|binding| binding.role == BindingRole::Alias);
        imports.any(|import| match self.evaluate_expr(requester, import.value) {
            AbstractValue::External(imported) => {
                imported.path == join_qualified_name(namespace, name)
            }
            // The import names an object member, or a non-extension definition with the same name.
            _ => true,
        })
    }

    /// Returns the namespaces that `file` declares or imports with a glob.
    fn list_open_namespaces(&mut self, file: FileId) -> Rc<[String]> {
        self.memoize_query(
            QueryKey::PathProperty("open namespaces", self.get_path(file)),
            |resolver| {
                let scopes = resolver.list_import_scopes(file);
                let has_nested_namespaces = resolver.get_language_rules(file).has_nested_namespaces;
                let mut namespaces = Vec::new();
                for &scope in &scopes {
                    let declared = resolver.get_qualified_name(scope);
                    if has_nested_namespaces {
                        namespaces.extend(iter_enclosing_namespaces(declared).map(String::from));
                    } else if !scope.is_file() || scopes.len() == 1 {
                        namespaces.push(declared.to_owned());
                    }
                    for import in resolver.list_namespace_imports(scope) {
                        resolver.append_imported_namespaces(import, &mut namespaces);
                    }
                }
                namespaces.into()
            },
        )
    }

    /// Appends to `namespaces` each namespace that the glob `import` may open.
    fn append_imported_namespaces(&mut self, import: FileBinding, namespaces: &mut Vec<String>) {
        let imported = self.evaluate_expr(import.file, import.binding.value);
        if let Some(class) = imported.as_class() {
            namespaces.push(self.find_enclosing_namespace(class).to_owned());
        } else if let AbstractValue::External(external) = &imported
            && let ExternalOrigin::Namespace(enclosing) = &external.origin
        {
            for outer in iter_enclosing_namespaces(enclosing) {
                namespaces.push(join_qualified_name(outer, &external.path));
            }
        }
    }

    /// Returns the qualified name of the namespace that contains `scope`.
    fn find_enclosing_namespace(&mut self, mut scope: ScopeId) -> &'a str {
        while !scope.is_file() && self.get_scope(scope).kind != ScopeKind::Namespace {
            scope = self.get_parent_scope(scope);
        }
        self.get_qualified_name(scope)
    }

    /// Returns `class`, followed by the partial declarations and extensions that add bases to
    /// `class`.
    pub(super) fn list_class_parts(&mut self, class: ScopeId) -> Vec<ScopeId> {
        let mut parts = vec![class];
        let qualified_name = self.get_qualified_name(class);
        if !qualified_name.is_empty() {
            let key = format_extension_key(qualified_name, "");
            let globals = self.find_global_scopes(&key, BindingRole::PartialScope, class.file);
            parts.extend(globals.iter().map(|global| global.scope).filter(|&part| part != class));
        } else if self.get_language_rules(class.file).has_extension_methods {
            let key = format_extension_key(self.get_scope_name(class), "");
            for global in self.find_global_scopes(&key, BindingRole::PartialScope, class.file) {
                if self.evaluate_scope_result(global.scope).as_instance() == Some(class) {
                    parts.push(global.scope);
                }
            }
        }
        parts
    }
}
