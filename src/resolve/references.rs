//! Converts the references of a file into edges, and resolves mentions and calls.

use std::cmp::Ordering;

use super::value::{AbstractValue, ExternalOrigin, ResolvedValue, ScopeId};
use super::{Edge, EdgeKind, EdgeTarget, FileId, Resolver, SymbolId};
use crate::extract::ir::{
    DeclarationSpace, Expr, ExprId, ExprOp, Reference, ReferenceKind, deserialize_archived,
};

/// A reference in `file`, and the output list for the reference's edges.
pub(super) struct ReferenceSite<'e> {
    pub reference: Reference,
    pub file: FileId,
    edges: &'e mut Vec<Edge>,
}

impl ReferenceSite<'_> {
    /// Adds a `kind` edge from the reference's enclosing symbol to the target `to`.
    pub fn add_edge(&mut self, kind: EdgeKind, to: EdgeTarget) {
        let Reference { enclosing_symbol, line, is_type_only, .. } = self.reference;
        let from = SymbolId { file: self.file, index: enclosing_symbol };
        self.edges.push(Edge { from, line, kind, to, type_only: is_type_only });
    }

    /// Adds a `kind` edge to `symbol`, unless `symbol` is `None` or represents a file.
    pub fn add_definition_edge(&mut self, kind: EdgeKind, symbol: Option<SymbolId>) {
        if let Some(symbol) = symbol
            && !symbol.is_file()
        {
            self.add_edge(kind, EdgeTarget::Symbol(symbol));
        }
    }
}

/// Returns the package or the missing import that `value` belongs to.
pub(super) fn find_external_target(value: &AbstractValue) -> Option<EdgeTarget> {
    let AbstractValue::External(external) = value else { return None };
    match external.origin {
        ExternalOrigin::Missing => Some(EdgeTarget::Missing(external.path.clone())),
        _ => Some(EdgeTarget::Package(external.get_package_name()?.into())),
    }
}

/// Sorts and deduplicates `edges`. Also removes each `References` edge that is a self-loop or that
/// has the same source, line and target as an edge of another kind.
fn normalize_edges(edges: &mut Vec<Edge>) {
    edges.retain(|edge| {
        edge.kind != EdgeKind::References || edge.to != EdgeTarget::Symbol(edge.from)
    });
    edges.sort_unstable_by(|left, right| {
        let rank = |edge: &Edge| (edge.kind == EdgeKind::References, edge.kind, edge.type_only);
        compare_endpoints(left, right).then_with(|| rank(left).cmp(&rank(right)))
    });
    edges.dedup_by(|edge, previous| {
        compare_endpoints(edge, previous).is_eq()
            && (edge.kind == previous.kind || edge.kind == EdgeKind::References)
    });
}

fn compare_endpoints(left: &Edge, right: &Edge) -> Ordering {
    (left.from, left.line, &left.to).cmp(&(right.from, right.line, &right.to))
}

impl Resolver<'_> {
    /// Returns the sorted edges of all references in `file`.
    pub(super) fn collect_edges(&mut self, file: FileId) -> Vec<Edge> {
        // Imports are resolved last, because import targets may depend on the file's other
        // references.
        let references = self.get_ir(file).references.iter().map(deserialize_archived::<Reference>);
        let uses = references.clone().filter(|reference| reference.kind != ReferenceKind::Import);
        let imports = references.filter(|reference| reference.kind == ReferenceKind::Import);

        let mut edges = Vec::new();
        let mut referenced_files = None;
        for reference in uses.chain(imports) {
            let previous_count = edges.len();
            let site = &mut ReferenceSite { reference, file, edges: &mut edges };
            match reference.kind {
                ReferenceKind::Mention | ReferenceKind::Assignment | ReferenceKind::Call => {
                    self.add_use_edges(site)
                }
                ReferenceKind::FieldInitializer => {
                    let mut member = self.resolve_expr(file, reference.expr);
                    self.add_field_edge(site, &mut member);
                }
                ReferenceKind::Import => {
                    let files =
                        referenced_files.get_or_insert_with(|| self.list_referenced_files(site));
                    self.add_import_edges(site, files);
                }
                ReferenceKind::Definition => self.add_implementation_edges(site),
                ReferenceKind::ModuleDeclaration => self.add_child_module_edge(site),
                ReferenceKind::Inheritance => self.add_inheritance_edges(site),
            }
            if self.queries.take_overflow() {
                tracing::debug!(
                    path = %self.get_path(file),
                    line = reference.line,
                    "reference exceeds a resolution limit and gets no edge"
                );
                edges.truncate(previous_count);
            }
        }
        normalize_edges(&mut edges);
        edges
    }

    /// Returns the sorted ids of the other files that the edges at `site` reference by name. The use
    /// of a field does not make its file a dependency.
    fn list_referenced_files(&mut self, site: &ReferenceSite) -> Vec<FileId> {
        let mut files = Vec::new();
        for edge in site.edges.iter().filter(|edge| edge.kind != EdgeKind::Overrides) {
            if let EdgeTarget::Symbol(target) = edge.to
                && target.file != site.file
                && !self.is_field(target)
            {
                files.push(target.file);
            }
        }
        files.sort_unstable();
        files.dedup();
        files
    }

    /// Returns the prefixes of the member access `id` in `file`. For `a.b.c`, returns `a`, `a.b`
    /// and `a.b.c`.
    pub(super) fn list_path_prefixes(
        &mut self,
        file: FileId,
        mut id: ExprId,
    ) -> Vec<(ExprId, Expr)> {
        let ir = self.get_ir(file);
        let mut prefixes = Vec::new();
        loop {
            let expr = ir.get_expr(id);
            prefixes.push((id, expr));
            if expr.op != ExprOp::Member {
                break;
            }
            id = expr.left;
        }
        prefixes.reverse();
        prefixes
    }

    /// Returns the class, extension or function that the reference at `site` describes.
    pub(super) fn get_referenced_scope(&mut self, site: &ReferenceSite) -> ScopeId {
        let index = self.get_ir(site.file).get_expr(site.reference.expr).left;
        ScopeId { file: site.file, index }
    }

    /// Adds an edge for each segment of the path that `site` mentions or calls.
    fn add_use_edges(&mut self, site: &mut ReferenceSite) {
        let ReferenceSite { file, reference, .. } = *site;
        for (id, expr) in self.list_path_prefixes(file, reference.expr) {
            let mut resolution = self.resolve_expr(file, id);
            self.add_field_edge(site, &mut resolution);
            if id == reference.expr && reference.kind == ReferenceKind::Call {
                self.add_call_edges(site, &resolution);
            } else {
                let symbol = self.select_symbol(&resolution, file, None);
                let is_read = id != reference.expr || reference.kind != ReferenceKind::Assignment;
                let is_call =
                    is_read && symbol.is_some_and(|symbol| self.is_getter_call(file, expr, symbol));
                let kind = if is_call { EdgeKind::Calls } else { EdgeKind::References };
                site.add_definition_edge(kind, symbol);
            }

            // A path that starts with a package name depends on the package, as an import does.
            if expr.op == ExprOp::Name
                && let AbstractValue::External(external) = &resolution.value
                && let ExternalOrigin::Prelude(package) = &external.origin
                && !external.path.contains('.')
                && !self.get_language_rules(file).standard_packages.contains(package)
            {
                site.add_edge(EdgeKind::Imports, EdgeTarget::Package(package.clone()));
            }
        }
    }

    /// If the symbol of `resolution` is a field, adds an edge to the field and removes the symbol,
    /// so that a call resolves to the field's value.
    fn add_field_edge(&mut self, site: &mut ReferenceSite, resolution: &mut ResolvedValue) {
        let field = resolution.symbol.take_if(|symbol| self.is_field(*symbol));
        site.add_definition_edge(EdgeKind::References, field);
    }

    /// Returns `true` if `symbol` is a getter and `expr` in `file` reads it from an instance. A name
    /// in the class body, as in `@total.setter`, refers to the property object instead.
    fn is_getter_call(&mut self, file: FileId, expr: Expr, symbol: SymbolId) -> bool {
        if expr.op != ExprOp::Member {
            return false;
        }
        let ir = self.get_ir(file);
        let getter = self.files.load_file(symbol.file).facts.get_symbol(symbol.index);
        getter.is_getter
            && getter.name == ir.get_name(expr.right)
            && ir.get_expr(expr.left).op != ExprOp::SelfInstance
            && !(self.get_language_rules(file).types_are_values
                && matches!(self.evaluate_expr(file, expr.left), AbstractValue::Class(_)))
    }

    /// Adds the edges for a call to `callee`. An instantiation has call edges to both the class and
    /// the constructor.
    fn add_call_edges(&mut self, site: &mut ReferenceSite, callee: &ResolvedValue) {
        let ReferenceSite { file, reference, .. } = *site;
        let arguments = self.get_ir(file).collect_list_items(reference.arguments);
        let type_arity = reference.type_argument_count.into();
        let value = self.filter_union_by_type_arity(&callee.value, file, type_arity).into_owned();
        let callee = ResolvedValue { symbol: callee.symbol, value };
        let called = self.select_symbol(&callee, file, Some(&arguments));
        site.add_definition_edge(EdgeKind::Calls, called);

        // Reading a getter that returns a class does not instantiate the class.
        if called.is_some_and(|symbol| self.get_symbol_kind(symbol).is_callable()) {
            return;
        }
        let Some(instance) = self.find_constructed_instance(&callee.value, file) else { return };
        if callee.symbol.is_none()
            && let Some(class) = instance.as_instance()
        {
            site.add_definition_edge(EdgeKind::Calls, self.get_scope_symbol(class));
        }
        if let Some(name) = &self.get_language_rules(file).constructor_name {
            let constructor = self.resolve_member(&instance, name, DeclarationSpace::Value, file);
            let symbol = self.select_symbol(&constructor, file, Some(&arguments));
            site.add_definition_edge(EdgeKind::Calls, symbol);
        }
    }

    /// Returns the instance that calling `callee` constructs, or `None` if the call runs no
    /// constructor.
    fn find_constructed_instance(
        &mut self,
        callee: &AbstractValue,
        file: FileId,
    ) -> Option<AbstractValue> {
        match callee {
            AbstractValue::Module(module) => match self.resolve_module_export(*module).value {
                class @ AbstractValue::Class(_) => Some(self.instantiate_type(&class)),
                _ => None,
            },
            AbstractValue::Class(_) => Some(self.instantiate_type(callee)),
            // In Python, `super()` runs no constructor.
            AbstractValue::Super(_) if !self.get_language_rules(file).types_are_values => {
                Some(callee.clone())
            }
            _ => None,
        }
    }
}
