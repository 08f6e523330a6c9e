//! Lowers import statements, whose items `imports.scm` classifies.

use super::{CodeMatch, ImportPatternKind, Lowerer, LoweringState, MAX_NESTING_DEPTH};
use crate::extract::ir::{
    Binding, BindingRole, DEFAULT_EXPORT_NAME, DeclarationSpace, EMPTY_NAME, Expr, ExprId, ExprOp,
    FILE_SCOPE, GLOBAL_IMPORTS_NAME, NameId, ReferenceKind, ScopeKind, UNKNOWN, Visibility,
};
use crate::extract::query_matcher::{Capture, QueryMatch};
use crate::extract::syntax_tree::NodeId;

type ImportMatch = QueryMatch<ImportPatternKind>;

/// The information that an import item inherits from its statement and enclosing items.
#[derive(Clone, Copy)]
struct ImportContext {
    /// The source module followed by the path of the enclosing items.
    prefix: Option<ExprId>,
    visibility: Visibility,
    reference_kind: ReferenceKind,
    /// Whether each item's path is a module specifier, as in `import a.b`.
    has_specifier_items: bool,
}

impl Lowerer<'_> {
    /// Lowers the module specifier `node`.
    fn lower_specifier(&mut self, node: NodeId) -> ExprId {
        self.add_named_expr(ExprOp::Module, DeclarationSpace::Value, self.state.scope, node)
    }

    /// Lowers an import expression that binds no name, such as `require("a")`, to a module
    /// expression.
    pub(super) fn lower_require_call(&mut self, code_match: &CodeMatch) -> ExprId {
        let Some(specifier) = code_match.get_capture(Capture::Source) else { return UNKNOWN };
        let module = self.lower_specifier(specifier);
        self.record_reference(module, ReferenceKind::Import);
        if code_match.has_capture(Capture::Dependency) {
            self.builder.add_scope_property(FILE_SCOPE, BindingRole::Dependency, module);
        }
        module
    }

    /// Lowers the import or re-export statement `node`.
    pub(super) fn lower_import(&mut self, node: NodeId, code_match: &CodeMatch) {
        self.state.is_type_only |= code_match.has_capture(Capture::TypeOnly);
        let module =
            code_match.get_capture(Capture::Source).map(|source| self.lower_specifier(source));
        let context = self.build_import_context(code_match, module);
        let first_new_binding = self.builder.get_scope(self.state.scope).bindings.len();
        let previous_reference_count = self.builder.references.len();

        let is_single_item = code_match.has_capture(Capture::SingleItem);
        if is_single_item {
            self.lower_import_item(node, context);
        }
        for child in self.tree.iter_children(node) {
            if !is_single_item && !self.is_lowered[child as usize] {
                self.lower_import_item(child, context);
            }
            self.mark_node_lowered(child);
        }

        // A statement without items still depends on its module.
        if let Some(module) = module
            && self.builder.references.len() == previous_reference_count
        {
            self.record_reference(module, ReferenceKind::Import);
        }
        if code_match.has_capture(Capture::Global)
            && let Some(&binding) =
                self.builder.get_scope(self.state.scope).bindings.get(first_new_binding)
        {
            let name = self.builder.intern_name(GLOBAL_IMPORTS_NAME);
            self.add_global_binding(Binding { name, ..binding });
        }
    }

    /// Builds the context for the items of `code_match`, a statement with the source `module`.
    fn build_import_context(
        &mut self,
        code_match: &CodeMatch,
        module: Option<ExprId>,
    ) -> ImportContext {
        let mut prefix = module;
        if prefix.is_none() && self.rules.has_global_names() {
            let scope =
                if self.rules.has_nested_namespaces { self.state.scope } else { FILE_SCOPE };
            prefix = Some(self.builder.add_unary_expr(ExprOp::Namespace, scope));
        }

        let is_public = code_match.has_capture(Capture::Public);
        let visibility = if is_public && code_match.has_capture(Capture::Exported) {
            Visibility::Exported
        } else if is_public || self.syntax.descriptor.public_by_default {
            Visibility::Public
        } else {
            Visibility::Private
        };

        // `export { a }` has no source module, so the item only mentions a name in the current
        // file.
        let is_local_export = prefix.is_none() && visibility == Visibility::Exported;
        let reference_kind =
            if is_local_export { ReferenceKind::Mention } else { ReferenceKind::Import };
        let has_specifier_items = code_match.has_capture(Capture::SpecifierItems);
        ImportContext { prefix, visibility, reference_kind, has_specifier_items }
    }

    /// Lowers `node`, which is an import item or a list of import items.
    fn lower_import_item(&mut self, node: NodeId, context: ImportContext) {
        self.mark_node_lowered(node);
        if self.depth == MAX_NESTING_DEPTH {
            return;
        }
        self.depth += 1;
        if let Some(import_match) = self.syntax.import_query.match_node(self.tree, node) {
            let is_type_only =
                self.state.is_type_only || import_match.has_capture(Capture::TypeOnly);
            self.with_state(LoweringState { is_type_only, ..self.state }, |lowerer| {
                lowerer.lower_import_match(&import_match, context);
            });
        } else {
            for operand in self.tree.iter_operands(node) {
                self.lower_import_item(operand, context);
            }
        }
        self.depth -= 1;
    }

    /// Records the reference for the item `import_match` and binds the imported name.
    fn lower_import_match(&mut self, import_match: &ImportMatch, context: ImportContext) {
        if context.has_specifier_items || import_match.kind == ImportPatternKind::Module {
            self.lower_module_import(import_match, context.visibility);
            return;
        }

        let is_path = import_match.kind == ImportPatternKind::Path;
        let nested_items = import_match.get_capture(Capture::Items);
        let last_space = if is_path && nested_items.is_none() {
            DeclarationSpace::Any
        } else {
            DeclarationSpace::Type
        };
        let prefix = self.lower_import_path(
            context.prefix,
            import_match.get_capture(Capture::Path),
            last_space,
        );
        if is_path && let Some(items) = nested_items {
            self.lower_import_item(items, ImportContext { prefix, ..context });
            return;
        }

        let Some(path) = prefix else { return };
        let alias = import_match.get_capture(Capture::Alias);
        let value = match import_match.kind {
            ImportPatternKind::Skip => return,
            ImportPatternKind::Default => self.add_default_export_expr(path, alias),
            _ => path,
        };
        self.record_reference(value, context.reference_kind);

        if import_match.kind == ImportPatternKind::Glob {
            let binding = Binding {
                visibility: context.visibility,
                is_fallback: self.state.is_fallback,
                ..Binding::new(BindingRole::GlobImport, EMPTY_NAME, value)
            };
            self.builder.add_binding(self.state.scope, binding);
            return;
        }
        let name = match alias {
            Some(alias) => self.consume_name(alias),
            None => self.builder.get_expr(value).right,
        };
        self.bind_import(name, value, context.visibility);
    }

    /// Adds the expression for the default export of `module`, located at `alias`.
    fn add_default_export_expr(&mut self, module: ExprId, alias: Option<NodeId>) -> ExprId {
        let name = self.builder.intern_name(DEFAULT_EXPORT_NAME);
        let member = Expr::new(ExprOp::Member, module, name);
        let offset = alias.map_or(0, |alias| self.tree[alias].start);
        self.builder.add_expr_at(Expr { space: DeclarationSpace::Any, ..member }, offset)
    }

    /// Appends the segments of `path_node` to `prefix`, with the last segment in `last_space`. If
    /// `prefix` is `None`, the first segment is looked up as a name.
    fn lower_import_path(
        &mut self,
        prefix: Option<ExprId>,
        path_node: Option<NodeId>,
        last_space: DeclarationSpace,
    ) -> Option<ExprId> {
        let segments = path_node.map_or_default(|node| self.tree.collect_path_segments(node));
        let mut path = prefix;
        for (index, &segment) in segments.iter().enumerate() {
            let is_last = index + 1 == segments.len();
            let space = if is_last { last_space } else { DeclarationSpace::Type };
            path = Some(match path {
                Some(owner) => self.add_named_expr(ExprOp::Member, space, owner, segment),
                None => self.lower_import_root(segment, space),
            });
        }
        path
    }

    /// Lowers the first `segment` of an import path. The lookup skips block-level glob imports,
    /// because this path may itself be the target of such an import.
    fn lower_import_root(&mut self, segment: NodeId, space: DeclarationSpace) -> ExprId {
        let name = self.consume_name(segment);
        let builder = &self.builder;
        let scope = builder
            .iter_enclosing_scopes(self.state.scope)
            .find(|&scope| {
                builder.get_scope(scope).kind == ScopeKind::Module || builder.has_local(scope, name)
            })
            .unwrap_or(FILE_SCOPE);
        self.add_named_expr(ExprOp::Name, space, scope, segment)
    }

    /// Lowers an item whose path is a module specifier. Without an alias, `import a.b` binds `a`.
    fn lower_module_import(&mut self, import_match: &ImportMatch, visibility: Visibility) {
        let Some(specifier) = import_match.get_capture(Capture::Path) else { return };
        let module = self.lower_specifier(specifier);
        self.record_reference(module, ReferenceKind::Import);

        if let Some(alias) = import_match.get_capture(Capture::Alias) {
            let name = self.consume_name(alias);
            self.bind_import(name, module, visibility);
        } else if let Some(first_segment) = self.tree.find_first_leaf(specifier) {
            let root_module = self.lower_specifier(first_segment);
            let name = self.consume_name(first_segment);
            self.bind_import(name, root_module, visibility);
        }
    }

    /// Defines `name` in the current scope as an alias of the imported `value`.
    fn bind_import(&mut self, name: NameId, value: ExprId, visibility: Visibility) {
        let space = match self.builder.get_expr(value).space {
            DeclarationSpace::Type => DeclarationSpace::Type,
            _ => DeclarationSpace::Any,
        };
        let binding =
            Binding { space, visibility, ..Binding::new(BindingRole::Alias, name, value) };
        self.define_binding(self.state.scope, binding, 0);
    }
}
