//! Lowers a syntax tree to IR. The queries and the descriptor supply all language-specific rules.
//!
//! This file contains the traversal and its state. Each submodule lowers one group of constructs.

mod attribute;
mod call;
mod control_flow;
mod declaration;
mod export;
mod expression;
mod function;
mod generics;
mod import;
mod namespace;
mod parameter;
mod pattern_kind;
mod target;
mod type_definition;
mod variable;

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};

use self::attribute::ItemAttributes;
pub(super) use self::pattern_kind::{CodePatternKind, ImportPatternKind, TargetPatternKind};
use super::ir::{
    Binding, DeclarationSpace, ExprId, ExprOp, FILE_SCOPE, NO_SYMBOL, NameId, ReferenceKind,
    ScopeKind, UNKNOWN,
};
use super::ir_builder::{IrBuilder, LocatedReference, ScopeIndex};
use super::language::{CompiledSyntax, LanguageRules};
use super::query_matcher::{Capture, QueryMatch};
use super::syntax_tree::{NodeId, ROOT_NODE, SyntaxTree};

/// The maximum nesting depth of matches. Deeper code has symbols but no edges.
const MAX_NESTING_DEPTH: u32 = 120;
/// The maximum number of arguments, elements, union members or return values used for inference.
const MAX_INFERRED_ITEMS: usize = 8;

type CodeMatch = QueryMatch<CodePatternKind>;

/// The signature scope and the body scope of a function.
#[derive(Clone, Copy)]
struct FunctionScopes {
    /// The scope that contains the type parameters, parameter types and return type.
    signature: ScopeIndex,
    /// The block scope that contains the local variables.
    body: ScopeIndex,
}

/// The lowering state that nested code inherits, restored at the end of each match.
#[derive(Clone, Copy, Default)]
struct LoweringState {
    scope: ScopeIndex,
    /// The innermost function.
    function: Option<FunctionScopes>,
    /// The innermost class or extension.
    class: Option<ScopeIndex>,
    /// The declared or expected return type of the innermost function.
    return_type: ExprId,
    /// The end offset of the innermost conditionally executed block.
    branch_end: u32,
    /// The scope whose new bindings are exported.
    export_scope: Option<ScopeIndex>,
    /// The list of macro calls whose arguments contain the current item.
    enclosing_macros: ExprId,
    /// The object at the start of the current optional chain.
    chain_object: ExprId,
    /// The variable that each case of the current type switch narrows.
    type_switch_variable: Option<NodeId>,
    /// The type parameter list that precedes the current match, such as a C++ `template` header.
    leading_type_parameters: Option<NodeId>,
    /// The scope in which blocks do not open a nested scope.
    inline_block_scope: Option<ScopeIndex>,
    /// Whether the current code is excluded from the default build.
    is_fallback: bool,
    is_type_only: bool,
    /// Whether new definitions are visible only in the current file.
    is_private: bool,
    /// Whether new methods belong to the class rather than to its instances.
    defines_static_members: bool,
    /// Whether the receiver is the class rather than an instance.
    has_static_receiver: bool,
}

/// The context that an expression inherits from its direct parent.
#[derive(Clone, Copy, Default)]
struct ExprContext {
    space: DeclarationSpace,
    /// The expected type, from which a callback's parameter types are inferred.
    expected_type: ExprId,
    /// The type annotation of the enclosing declaration.
    declared_type: ExprId,
    is_callee: bool,
    is_type: bool,
    /// The scope whose instance is `this` in the expression, if the expression is a function.
    receiver: Option<ScopeIndex>,
    /// Whether the expression's variable declarations are hoisted to the enclosing function.
    is_hoisted: bool,
}

impl ExprContext {
    fn with_expected_type(expected_type: ExprId) -> Self {
        Self { expected_type, ..Self::default() }
    }

    fn with_space(space: DeclarationSpace) -> Self {
        Self { space, ..Self::default() }
    }
}

/// Lowers the syntax tree of one file into an [`IrBuilder`].
struct Lowerer<'a> {
    tree: &'a SyntaxTree<'a>,
    syntax: &'static CompiledSyntax,
    rules: &'static LanguageRules,
    symbol_by_node: &'a FxHashMap<NodeId, u32>,
    builder: IrBuilder<'a>,
    /// Whether each node is already lowered, indexed by node id. The traversal skips lowered
    /// subtrees.
    is_lowered: Vec<bool>,
    state: LoweringState,
    /// The attributes that apply to the next item.
    pending_attributes: ItemAttributes,
    /// The names that a function declares as belonging to an outer scope.
    nonlocal_names: FxHashSet<(ScopeIndex, NameId)>,
    /// The complete list of public names, if the file declares one.
    export_list: Option<FxHashSet<NameId>>,
    /// The top-level functions, to which prototype members may be added.
    top_level_functions: FxHashMap<NameId, ScopeIndex>,
    depth: u32,
}

/// Lowers `tree`. `symbol_by_node` maps each name or value node to the symbol that it defines.
pub(super) fn lower_tree<'a>(
    tree: &'a SyntaxTree,
    syntax: &'static CompiledSyntax,
    symbol_by_node: &'a FxHashMap<NodeId, u32>,
) -> IrBuilder<'a> {
    let mut lowerer = Lowerer {
        tree,
        syntax,
        rules: &syntax.descriptor.rules,
        symbol_by_node,
        builder: IrBuilder::new(tree.nodes.len()),
        is_lowered: vec![false; tree.nodes.len()],
        state: LoweringState { branch_end: u32::MAX, ..LoweringState::default() },
        pending_attributes: ItemAttributes::default(),
        nonlocal_names: FxHashSet::default(),
        export_list: None,
        top_level_functions: FxHashMap::default(),
        depth: 0,
    };
    if lowerer.rules.has_global_names() {
        lowerer.builder.get_scope_mut(FILE_SCOPE).global_name = Some(String::new());
    }
    lowerer.lower_remaining_nodes(ROOT_NODE);
    lowerer.apply_export_list();
    lowerer.builder
}

impl Lowerer<'_> {
    /// Lowers the descendants of `node` that no match has consumed.
    fn lower_remaining_nodes(&mut self, node: NodeId) {
        let tree = self.tree;
        let end = tree[node].subtree_end;
        let mut next = node + 1;
        while next < end {
            if self.is_lowered[next as usize] {
                next = tree[next].subtree_end;
            } else if let Some(code_match) = self.syntax.code_query.match_node(tree, next)
                && !(code_match.kind == CodePatternKind::QualifiedName
                    && self.is_in_lowered_path(next))
            {
                let expr = self.lower_match(next, &code_match, ExprContext::default());
                self.record_mention(expr);
                next = tree[next].subtree_end;
            } else {
                next += 1;
            }
        }
    }

    /// Returns `true` if `node` is part of an already lowered path, such as `b::c` in `a::b::c`.
    fn is_in_lowered_path(&self, node: NodeId) -> bool {
        self.tree.find_first_leaf(node).is_some_and(|leaf| self.is_lowered[leaf as usize])
    }

    /// Lowers `node` to an expression. The caller is responsible for recording any reference.
    fn lower_expr(&mut self, node: NodeId, context: ExprContext) -> ExprId {
        if let Some(code_match) = self.syntax.code_query.match_node(self.tree, node) {
            return self.lower_match(node, &code_match, context);
        }
        self.mark_node_lowered(node);
        self.lower_remaining_nodes(node);
        UNKNOWN
    }

    /// Lowers `node` in `context` and records a mention. Returns [`UNKNOWN`] if `node` is `None`.
    fn lower_value_in_context(&mut self, node: Option<NodeId>, context: ExprContext) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        let expr = self.lower_expr(node, context);
        self.record_mention(expr);
        expr
    }

    /// Lowers `node` in the default context and records a mention of the resulting expression.
    fn lower_value(&mut self, node: Option<NodeId>) -> ExprId {
        self.lower_value_in_context(node, ExprContext::default())
    }

    /// Lowers the type annotation `node` to an instance of that type.
    fn lower_annotation(&mut self, node: Option<NodeId>) -> ExprId {
        if node.is_none() {
            return UNKNOWN;
        }
        let state = LoweringState { is_type_only: self.rules.erases_types, ..self.state };
        let context = ExprContext { is_type: true, ..ExprContext::default() };
        let type_expr =
            self.with_state(state, |lowerer| lowerer.lower_value_in_context(node, context));
        self.builder.add_unary_expr(ExprOp::Instance, type_expr)
    }

    /// Lowers `node` according to `code_match`, then lowers the descendants that the match did not
    /// consume.
    fn lower_match(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        context: ExprContext,
    ) -> ExprId {
        self.mark_node_lowered(node);
        let attributes = mem::take(&mut self.pending_attributes);
        if self.depth == MAX_NESTING_DEPTH || code_match.kind == CodePatternKind::Skip {
            return UNKNOWN;
        }

        let outer_state = self.state;
        self.state.is_fallback |= attributes.is_fallback;
        self.state.leading_type_parameters = attributes.type_parameters;
        self.state.is_private |= code_match.has_capture(Capture::Private);
        self.state.defines_static_members |= code_match.has_capture(Capture::Static);
        if let Some(ignored) = code_match.get_capture(Capture::Ignored) {
            self.mark_node_lowered(ignored);
        }

        self.depth += 1;
        let mut expr = self.dispatch_match(node, code_match, context, attributes);
        if code_match.kind != CodePatternKind::Attribute {
            self.lower_remaining_nodes(node);
        }
        if let Some(stub_type) = code_match.properties.wrap {
            expr = self.wrap_in_stub_type(stub_type, expr);
        }
        self.depth -= 1;

        self.state = outer_state;
        expr
    }

    /// Calls the method that lowers the kind of `code_match`. A statement yields [`UNKNOWN`].
    fn dispatch_match(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        mut context: ExprContext,
        attributes: ItemAttributes,
    ) -> ExprId {
        use CodePatternKind as Kind;

        context.is_callee |= code_match.get_capture(Capture::Callee) == Some(node);
        match code_match.kind {
            Kind::Name => {
                let name = code_match.get_capture(Capture::Name).unwrap_or(node);
                return self.lower_name(name, self.select_declaration_space(context));
            }
            Kind::TypeName => {
                let name = code_match.get_capture(Capture::Name).unwrap_or(node);
                return self.lower_name(name, DeclarationSpace::Type);
            }
            Kind::StringAnnotation if context.is_type => {
                return self.lower_name(node, DeclarationSpace::Value);
            }
            Kind::SelfType | Kind::Super => return self.lower_self_or_super(node, code_match),
            Kind::Member | Kind::TypeMember | Kind::Field => {
                return self.lower_member(code_match, context);
            }
            Kind::QualifiedName => return self.lower_qualified_name(node, code_match, context),
            Kind::ImplicitCall => return self.lower_implicit_call(code_match),
            Kind::OptionalChain => return self.lower_optional_chain(code_match, context),
            Kind::Labelled => return self.lower_labelled_argument(code_match, context),
            Kind::TupleElement => return self.lower_tuple_element(code_match),
            Kind::Call | Kind::New => return self.lower_call(node, code_match),
            Kind::MacroCall => return self.lower_macro_call(code_match),
            Kind::Apply => return self.lower_generic_or_subscript(node, code_match, context),
            Kind::Passthrough => return self.lower_value_capture(code_match, context),
            Kind::Instance => return self.lower_annotation(code_match.get_capture(Capture::Type)),
            Kind::TypeOf => return self.lower_type_of(code_match),
            Kind::Union => return self.lower_union(node, code_match, context),
            Kind::Tuple => return self.lower_tuple(node, code_match),
            Kind::Scope | Kind::Arm => return self.lower_block(node, code_match, context),
            Kind::Match => return self.lower_match_expression(node, code_match),
            Kind::Let | Kind::Assign => return self.lower_assignment(node, code_match, context),
            Kind::Function | Kind::Variant => {
                return self.lower_function(node, code_match, context, attributes);
            }
            Kind::Class | Kind::Alias => return self.lower_type_definition(node, code_match),
            Kind::WithReceiver => return self.lower_receiver_block(node, code_match),
            Kind::Object => return self.lower_object(node, context),
            Kind::TypeVariable => return self.lower_type_variable(node, code_match),
            Kind::Require => return self.lower_require_call(code_match),

            Kind::Branch => self.lower_branch(node, code_match),
            Kind::Narrow => self.lower_narrowing(node, code_match),
            Kind::Return => self.lower_return(code_match),
            Kind::Hoist => self.lower_hoisted_declarations(node),
            Kind::TypedDeclaration => self.lower_typed_declaration(node, code_match),
            Kind::BindingList => self.lower_binding_list(node, code_match),
            Kind::Nonlocal => self.lower_nonlocal_statement(node),
            Kind::Variable => self.lower_variable(code_match, context),
            Kind::PrototypeMember => self.lower_prototype_member(code_match),
            Kind::Extension => self.lower_extension(node, code_match),
            Kind::Module => self.lower_module(node, code_match, attributes),
            Kind::Namespace => self.lower_namespace(node, code_match),
            Kind::Macro => self.lower_macro_definition(node, code_match, attributes),
            Kind::TypeParameter => {
                let name = code_match.get_capture(Capture::Name);
                self.declare_type_parameter(name, code_match.get_capture(Capture::Type));
            }
            Kind::TypeBound => self.lower_type_bound(code_match),
            Kind::Base | Kind::Interface => self.lower_base_clause(node, code_match),
            Kind::Attribute => self.lower_attribute(code_match, attributes),
            Kind::Import => self.lower_import(node, code_match),
            Kind::Export => self.lower_export(node, code_match),
            Kind::ExportValue => self.lower_export_value(code_match),
            Kind::ExportList => self.lower_export_list(code_match),
            Kind::StringAnnotation | Kind::Skip => {}
        }
        UNKNOWN
    }

    /// Calls `lower` with `state` in effect, then restores the previous state.
    fn with_state<T>(&mut self, state: LoweringState, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer_state = mem::replace(&mut self.state, state);
        let result = lower(self);
        self.state = outer_state;
        result
    }

    /// Enters a new scope that starts at `node` and lasts until the end of the current match.
    fn enter_scope(&mut self, kind: ScopeKind, node: NodeId, symbol: u32) -> ScopeIndex {
        let start_offset = self.tree[node].start;
        self.state.scope = self.builder.add_scope(kind, self.state.scope, symbol, start_offset);
        self.state.scope
    }

    /// Enters a block scope for `node` if `code_match` has the `@scoped` flag.
    fn enter_block_if_scoped(&mut self, node: NodeId, code_match: &CodeMatch) {
        if code_match.has_capture(Capture::Scoped) {
            self.enter_scope(ScopeKind::Block, node, NO_SYMBOL);
        }
    }

    /// Excludes `node` and its subtree from [`Self::lower_remaining_nodes`].
    fn mark_node_lowered(&mut self, node: NodeId) {
        self.is_lowered[node as usize] = true;
    }

    /// Marks the identifier `node` as lowered and returns the id of its text.
    fn consume_name(&mut self, node: NodeId) -> NameId {
        self.mark_node_lowered(node);
        self.builder.intern_name(self.tree.get_identifier(node))
    }

    /// Returns the symbol that `node` defines, or [`NO_SYMBOL`].
    fn get_defined_symbol(&self, node: NodeId) -> u32 {
        self.symbol_by_node.get(&node).copied().unwrap_or(NO_SYMBOL)
    }

    /// Returns the unlowered operands of the `capture` node, or of `node` if `capture` is absent.
    fn collect_unlowered_operands(
        &self,
        node: NodeId,
        code_match: &CodeMatch,
        capture: Capture,
    ) -> Vec<NodeId> {
        let list = code_match.get_capture(capture).unwrap_or(node);
        self.tree.iter_operands(list).filter(|&item| !self.is_lowered[item as usize]).collect()
    }

    /// Returns `true` if `expr` is a name or a member access.
    fn is_name_or_member(&self, expr: ExprId) -> bool {
        matches!(self.builder.get_expr(expr).op, ExprOp::Name | ExprOp::Member)
    }

    /// Records a mention reference if `expr` is a name or a member access.
    fn record_mention(&mut self, expr: ExprId) {
        if self.is_name_or_member(expr) {
            self.record_reference(expr, ReferenceKind::Mention);
        }
    }

    /// Records a reference of `kind` to `expr`, at the location of `expr`.
    fn record_reference(&mut self, expr: ExprId, kind: ReferenceKind) {
        let offset = self.builder.exprs[expr as usize].offset;
        self.builder.references.push(LocatedReference {
            is_type_only: self.state.is_type_only,
            ..LocatedReference::new(expr, offset, kind)
        });
    }

    /// Records a reference of `kind` to `scope`, at the start of `node`.
    fn record_scope_reference(&mut self, scope: ScopeIndex, node: NodeId, kind: ReferenceKind) {
        let expr = self.builder.add_unary_expr(ExprOp::Scope, scope);
        self.builder.references.push(LocatedReference::new(expr, self.tree[node].start, kind));
    }

    /// Adds `binding` to the global name table under the current build conditions.
    fn add_global_binding(&mut self, binding: Binding) {
        let LoweringState { is_fallback, enclosing_macros, .. } = self.state;
        self.builder.global_bindings.push(Binding { is_fallback, enclosing_macros, ..binding });
    }

    /// Returns the declaration space in which a name in `context` is looked up.
    fn select_declaration_space(&self, context: ExprContext) -> DeclarationSpace {
        if context.space != DeclarationSpace::Value {
            context.space
        } else if context.is_type && self.rules.has_global_names() {
            DeclarationSpace::Type
        } else if self.rules.has_separate_variable_space && !context.is_callee {
            DeclarationSpace::FieldOrType
        } else if self.state.has_static_receiver {
            DeclarationSpace::ValueOrStatic
        } else {
            DeclarationSpace::Value
        }
    }

    /// Returns `true` if new methods are declared in [`DeclarationSpace::Static`].
    fn is_defining_in_static_space(&self) -> bool {
        self.rules.has_separate_static_space && self.state.defines_static_members
    }
}
