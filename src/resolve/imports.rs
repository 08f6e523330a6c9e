//! Adds the edges of imports and of child module declarations.
//!
//! A module import depends on the module's file. In a language with global names, an import depends
//! on the imported definition's file, or on the namespace's files that the importer references.

use super::namespace::iter_enclosing_namespaces;
use super::references::{ReferenceSite, find_external_target};
use super::value::{AbstractValue, ExternalOrigin, ExternalPath, ResolvedValue};
use super::{EdgeKind, EdgeTarget, FileId, Resolver, SymbolId};
use crate::extract::ir::{
    BindingRole, DeclarationSpace, Expr, ExprId, ExprOp, join_qualified_name,
};

/// Prefixes of reverse domain names, whose first segment identifies no vendor.
const DOMAIN_PREFIXES: [&str; 5] = ["com.", "org.", "io.", "net.", "dev."];

impl Resolver<'_> {
    /// Adds the edge from a `mod` item to the file of the module.
    pub(super) fn add_child_module_edge(&mut self, site: &mut ReferenceSite) {
        let module = self.resolve_expr(site.file, site.reference.expr);
        let target =
            module.symbol.map(EdgeTarget::Symbol).or_else(|| find_external_target(&module.value));
        if let Some(target) = target {
            site.add_edge(EdgeKind::Declares, target);
        }
    }

    /// Adds the edges of the import at `site`. The importer's code refers to `referenced_files`.
    pub(super) fn add_import_edges(
        &mut self,
        site: &mut ReferenceSite,
        referenced_files: &[FileId],
    ) {
        let file = site.file;
        let prefixes = self.list_path_prefixes(file, site.reference.expr);
        let segments: Vec<ResolvedValue> =
            prefixes.iter().map(|&(id, _)| self.resolve_expr(file, id)).collect();
        for segment in &segments {
            site.add_definition_edge(EdgeKind::References, segment.symbol);
        }

        let is_qualified_name = prefixes[0].1.op == ExprOp::Namespace;
        // In a language with headers, `using` adds no dependency beyond the `#include` edges.
        if is_qualified_name && !self.get_language_rules(file).header_extensions.is_empty() {
            return;
        }
        if let Some(ResolvedValue { value: AbstractValue::External(namespace), .. }) =
            segments.last()
            && matches!(namespace.origin, ExternalOrigin::Namespace(_))
        {
            let may_be_item =
                prefixes.last().is_some_and(|(_, expr)| expr.space == DeclarationSpace::Any);
            for target in self.find_namespace_targets(namespace, may_be_item, referenced_files) {
                site.add_edge(EdgeKind::Imports, target);
            }
            return;
        }

        let target = if is_qualified_name {
            self.find_definition_target(file, &segments)
        } else {
            self.find_module_target(file, &prefixes, &segments)
        };
        if let Some(target) = target {
            site.add_edge(EdgeKind::Imports, target);
        }
    }

    /// Returns the file that the import specifier names, or else the last module in the import
    /// path. `segments` contains one resolution per element of `prefixes`.
    fn find_module_target(
        &mut self,
        importer: FileId,
        prefixes: &[(ExprId, Expr)],
        segments: &[ResolvedValue],
    ) -> Option<EdgeTarget> {
        let first = &segments[0];
        let imported_file = match prefixes {
            [(_, Expr { op: ExprOp::Module, .. }), (_, member), ..] => {
                let name = self.get_ir(importer).get_name(member.right);
                let modules = self.get_module_resolver(importer);
                modules.find_submodule(self, &first.value, name).or(find_module_file(first))
            }
            _ => segments.iter().map_while(find_module_file).last(),
        };
        match imported_file {
            Some(file) if file == importer => None,
            Some(file) => Some(build_file_target(file)),
            None => find_external_target(&first.value),
        }
    }

    /// Returns the file of the last definition among `segments`, the parts of a qualified name.
    fn find_definition_target(
        &mut self,
        importer: FileId,
        segments: &[ResolvedValue],
    ) -> Option<EdgeTarget> {
        if let Some(file) = segments.iter().rev().find_map(find_defining_file)
            && file != importer
            && !self.files.is_stub_file(file)
        {
            return Some(build_file_target(file));
        }
        // A definition in the stubs belongs to the package named by the definition's qualifier.
        let [.., ResolvedValue { value: AbstractValue::External(package), .. }, _] = segments
        else {
            return None;
        };
        self.find_namespace_targets(package, false, &[]).pop()
    }

    /// Returns the edge targets for an import of `namespace`. If `may_be_item` is `true`, the last
    /// segment may name an unindexed definition. The importer's code refers to `referenced_files`.
    fn find_namespace_targets(
        &mut self,
        namespace: &ExternalPath,
        may_be_item: bool,
        referenced_files: &[FileId],
    ) -> Vec<EdgeTarget> {
        let ExternalPath { origin: ExternalOrigin::Namespace(enclosing), path, importer } =
            namespace
        else {
            return Vec::new();
        };
        let modules = self.get_module_resolver(*importer);
        let unit = modules.find_compilation_unit(self, *importer);
        let mut files = referenced_files.to_vec();
        files.retain(|&file| modules.find_compilation_unit(self, file) == unit);
        if path.is_empty() {
            return files.into_iter().map(build_file_target).collect();
        }
        let declared_name = iter_enclosing_namespaces(enclosing)
            .map(|outer| join_qualified_name(outer, path))
            .find(|name| self.has_global(name, BindingRole::PartialScope));
        if let Some(name) = declared_name {
            files.retain(|&file| !self.get_ir(file).find_global_bindings(&name).is_empty());
            return files.into_iter().map(build_file_target).collect();
        }

        let qualifier = iter_enclosing_namespaces(path).nth(1).unwrap_or_default();
        if !may_be_item {
            vec![build_package_target(path)]
        } else if qualifier.is_empty() {
            Vec::new()
        } else if !self.has_global(qualifier, BindingRole::PartialScope) {
            vec![build_package_target(qualifier)]
        } else if modules.is_missing_definition(self, *importer, path, referenced_files) {
            vec![EdgeTarget::Missing(path.clone())]
        } else {
            // The build may generate the definition.
            Vec::new()
        }
    }
}

/// Returns the file of `resolution`, or `None` if `resolution` is not a module or a data file.
fn find_module_file(resolution: &ResolvedValue) -> Option<FileId> {
    match (&resolution.value, resolution.symbol) {
        (AbstractValue::Module(module), _) => Some(module.file),
        (_, Some(symbol)) if symbol.is_file() => Some(symbol.file),
        _ => None,
    }
}

/// Returns the file that defines `resolution.symbol`, or else the file of the first overload.
fn find_defining_file(resolution: &ResolvedValue) -> Option<FileId> {
    if let Some(symbol) = resolution.symbol {
        return Some(symbol.file);
    }
    let (scope, _) = resolution.value.as_alternatives().first()?.as_member_scope()?;
    Some(scope.file)
}

fn build_file_target(file: FileId) -> EdgeTarget {
    EdgeTarget::Symbol(SymbolId::for_file(file))
}

/// Returns the vendor and product prefix of the external `namespace`, such as `org.junit.jupiter`.
fn build_package_target(namespace: &str) -> EdgeTarget {
    let is_domain = DOMAIN_PREFIXES.iter().any(|prefix| namespace.starts_with(prefix));
    let segment_count = if is_domain { 3 } else { 2 };
    let segments: Vec<_> = namespace.split('.').take(segment_count).collect();
    EdgeTarget::Package(segments.join("."))
}
