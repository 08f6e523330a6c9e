//! Lowers export statements and lists of public names.

use super::{CodeMatch, Lowerer};
use crate::extract::ir::{
    Binding, DEFAULT_EXPORT_NAME, DeclarationSpace, EMPTY_NAME, ExprId, ExprOp, FILE_SCOPE,
    MODULE_EXPORT_NAME, NameId, Visibility,
};
use crate::extract::ir_builder::ScopeIndex;
use crate::extract::query_matcher::Capture;
use crate::extract::syntax_tree::NodeId;

impl Lowerer<'_> {
    /// Lowers a default export, or exports the names that the declaration in `node` defines.
    pub(super) fn lower_export(&mut self, node: NodeId, code_match: &CodeMatch) {
        if code_match.has_capture(Capture::DefaultExport) {
            let value = self.lower_value(code_match.get_capture(Capture::Value));
            let name = self.builder.intern_name(DEFAULT_EXPORT_NAME);
            self.define_export(self.state.scope, name, None, value);
        } else {
            self.state.export_scope = Some(self.state.scope);
            self.lower_remaining_nodes(node);
        }
    }

    /// Exports `@value` under `@name` or, if `@name` is absent, as the value of the entire module.
    pub(super) fn lower_export_value(&mut self, code_match: &CodeMatch) {
        let value = self.lower_value(code_match.get_capture(Capture::Value));
        let name_node = code_match.get_capture(Capture::Name);
        let name = match name_node {
            Some(name_node) => self.consume_name(name_node),
            None => self.builder.intern_name(MODULE_EXPORT_NAME),
        };
        self.define_export(FILE_SCOPE, name, name_node, value);
    }

    /// Binds `name` to `value` in `scope`, for importers only.
    fn define_export(
        &mut self,
        scope: ScopeIndex,
        name: NameId,
        name_node: Option<NodeId>,
        value: ExprId,
    ) {
        // `export default Foo` exports the type `Foo` as well as the value.
        let expr = &mut self.builder.exprs[value as usize].expr;
        if expr.op == ExprOp::Name {
            expr.space = DeclarationSpace::Any;
        }
        let binding = Binding {
            space: DeclarationSpace::Any,
            visibility: Visibility::Exported,
            ..self.build_property_binding(name, name_node, value)
        };
        self.define_binding(scope, binding, 0);
    }

    /// Lowers a list of strings that name the file's public definitions, such as `__all__`.
    pub(super) fn lower_export_list(&mut self, code_match: &CodeMatch) {
        let mut export_list = self.export_list.take().unwrap_or_default();
        for item in self.tree.iter_list_items(code_match.get_capture(Capture::Items)) {
            export_list.insert(self.consume_name(item));
            self.lower_name_mention(item, DeclarationSpace::Value);
        }
        self.export_list = Some(export_list);
    }

    /// Restricts the public top-level names to the file's export list, if the file declares an
    /// export list.
    pub(super) fn apply_export_list(&mut self) {
        let Some(export_list) = &self.export_list else { return };
        for binding in &mut self.builder.get_scope_mut(FILE_SCOPE).bindings {
            if binding.name != EMPTY_NAME {
                let is_listed = export_list.contains(&binding.name);
                binding.visibility =
                    if is_listed { Visibility::Public } else { Visibility::Private };
            }
        }
    }
}
