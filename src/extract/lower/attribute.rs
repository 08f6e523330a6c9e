//! Lowers attributes, decorators and build conditions.

use super::{CodeMatch, ExprContext, Lowerer};
use crate::extract::ir::ReferenceKind;
use crate::extract::query_matcher::Capture;
use crate::extract::syntax_tree::NodeId;

/// The combined effect of the attributes that precede an item.
#[derive(Clone, Copy, Default)]
pub(super) struct ItemAttributes {
    /// Whether the item is excluded from the default build.
    pub is_fallback: bool,
    pub is_getter: bool,
    pub is_public: bool,
    /// The module's file path, as specified by `#[path = "…"]`.
    pub module_path: Option<NodeId>,
    pub type_parameters: Option<NodeId>,
}

impl Lowerer<'_> {
    /// Lowers the attribute `code_match` and merges the result with the item's `previous`
    /// attributes.
    pub(super) fn lower_attribute(&mut self, code_match: &CodeMatch, previous: ItemAttributes) {
        if let Some(decorator) = code_match.get_capture(Capture::Value) {
            let expr = self.lower_expr(decorator, ExprContext::default());
            if self.is_name_or_member(expr) {
                self.record_reference(expr, ReferenceKind::Call);
            }
        }
        self.pending_attributes = ItemAttributes {
            is_fallback: previous.is_fallback || self.is_excluded_from_build(code_match),
            is_getter: previous.is_getter || code_match.has_capture(Capture::Getter),
            is_public: previous.is_public || code_match.has_capture(Capture::Public),
            module_path: previous.module_path.or(code_match.get_capture(Capture::Source)),
            type_parameters: previous.type_parameters.or(code_match.get_capture(Capture::Generics)),
        };
    }

    /// Returns `true` if the `@condition` of `code_match` is false in the default build.
    pub(super) fn is_excluded_from_build(&self, code_match: &CodeMatch) -> bool {
        let Some(condition) = code_match.get_capture(Capture::Condition) else { return false };
        !self.rules.evaluate_build_condition(self.tree.get_text(condition))
    }
}
