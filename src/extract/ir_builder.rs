//! The mutable IR that lowering builds. Unlike the final IR, it retains every scope and local
//! variable.

use std::iter;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::ir::{
    Binding, BindingRole, EMPTY_NAME, Expr, ExprId, ExprOp, FILE_SCOPE, NO_SYMBOL, NameId,
    ReferenceKind, ScopeKind, UNKNOWN,
};

// Typical syntax node counts per table entry, used to preallocate the tables.
const NODES_PER_NAME: usize = 24;
const NODES_PER_EXPR: usize = 2;
const NODES_PER_REFERENCE: usize = 8;

/// An index into [`IrBuilder::scopes`].
pub(super) type ScopeIndex = u32;

/// The names, expressions, scopes and references of a file that is being lowered.
pub(super) struct IrBuilder<'a> {
    pub names: Vec<&'a str>,
    name_ids: FxHashMap<&'a str, NameId>,
    pub exprs: Vec<LocatedExpr>,
    pub scopes: Vec<LexicalScope>,
    locals: Vec<LocalListNode>,
    /// The head of the linked list in `locals` for each scope and name.
    latest_locals: FxHashMap<(ScopeIndex, NameId), u32>,
    pub global_bindings: Vec<Binding>,
    pub references: Vec<LocatedReference>,
}

/// An expression with its byte offset in the source.
#[derive(Clone, Copy)]
pub(super) struct LocatedExpr {
    pub expr: Expr,
    pub offset: u32,
}

/// A scope as it appears in the source.
pub(super) struct LexicalScope {
    pub kind: ScopeKind,
    pub parent: ScopeIndex,
    pub symbol: u32,
    pub start_offset: u32,
    /// Whether the scope is a function body, whose execution is deferred relative to enclosing
    /// code.
    pub is_function_body: bool,
    /// Whether code in the scope can access the receiver's members without qualification.
    pub has_implicit_receiver: bool,
    /// Whether the scope contains a class's bases or an extension's target type. Member lookup
    /// depends on these types, so members are not visible in this scope.
    pub is_type_header: bool,
    has_locals: bool,
    /// The qualifier of the scope's definitions in the global name table, or the extended type's
    /// name.
    pub global_name: Option<String>,
    /// The bindings that are visible from outside the scope.
    pub bindings: Vec<Binding>,
}

/// A binding that is visible only inside its scope.
#[derive(Clone, Copy)]
pub(super) struct LocalBinding {
    pub binding: Binding,
    pub extent: LocalExtent,
    /// The byte offset at which the binding takes effect.
    pub start_offset: u32,
    /// The end offset of the code that the binding dominates in the control flow graph.
    pub dominance_end: u32,
}

/// The region of the scope in which a [`LocalBinding`] is visible.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LocalExtent {
    Scope,
    /// The body of a class, excluding the bodies of its methods.
    ClassBody,
    /// One branch, in which a type test has narrowed the name.
    Branch,
}

/// A node in the linked list of the locals that have the same scope and name.
struct LocalListNode {
    local: LocalBinding,
    previous: Option<u32>,
}

/// A reference with a byte offset in place of its line and enclosing symbol.
pub(super) struct LocatedReference {
    pub expr: ExprId,
    pub arguments: ExprId,
    pub type_argument_count: u8,
    pub offset: u32,
    pub kind: ReferenceKind,
    pub is_type_only: bool,
}

impl LocatedReference {
    /// Creates a reference to `expr` at the byte `offset`, with no arguments.
    pub fn new(expr: ExprId, offset: u32, kind: ReferenceKind) -> Self {
        Self { expr, arguments: UNKNOWN, type_argument_count: 0, offset, kind, is_type_only: false }
    }
}

impl<'a> IrBuilder<'a> {
    /// Creates a builder for a syntax tree of `node_count` nodes. It starts with [`EMPTY_NAME`],
    /// [`UNKNOWN`] and [`FILE_SCOPE`].
    pub fn new(node_count: usize) -> Self {
        let name_capacity = node_count / NODES_PER_NAME;
        let mut builder = Self {
            names: Vec::new(),
            name_ids: FxHashMap::with_capacity_and_hasher(name_capacity, FxBuildHasher),
            exprs: Vec::with_capacity(node_count / NODES_PER_EXPR),
            scopes: Vec::new(),
            locals: Vec::new(),
            latest_locals: FxHashMap::default(),
            global_bindings: Vec::new(),
            references: Vec::with_capacity(node_count / NODES_PER_REFERENCE),
        };
        builder.intern_name("");
        builder.add_expr(ExprOp::Unknown, 0, 0);
        builder.add_scope(ScopeKind::Module, FILE_SCOPE, NO_SYMBOL, 0);
        builder
    }

    /// Returns the id of `text`, adding `text` to the name table if absent.
    pub fn intern_name(&mut self, text: &'a str) -> NameId {
        *self.name_ids.entry(text).or_insert_with(|| {
            self.names.push(text);
            self.names.len() as NameId - 1
        })
    }

    /// Returns the text of `name`.
    pub fn get_name(&self, name: NameId) -> &'a str {
        self.names[name as usize]
    }

    /// Adds an expression in the value space that has no source location.
    pub fn add_expr(&mut self, op: ExprOp, left: u32, right: u32) -> ExprId {
        self.add_expr_at(Expr::new(op, left, right), 0)
    }

    /// Adds an expression whose only operand is `operand`.
    pub fn add_unary_expr(&mut self, op: ExprOp, operand: u32) -> ExprId {
        self.add_expr(op, operand, 0)
    }

    /// Adds `expr`, located at the byte `offset`.
    pub fn add_expr_at(&mut self, expr: Expr, offset: u32) -> ExprId {
        self.exprs.push(LocatedExpr { expr, offset });
        self.exprs.len() as ExprId - 1
    }

    /// Adds the union of `left` and `right`. If either operand is unknown, returns the other
    /// operand.
    pub fn add_union(&mut self, left: ExprId, right: ExprId) -> ExprId {
        match (left, right) {
            (UNKNOWN, operand) | (operand, UNKNOWN) => operand,
            _ => self.add_expr(ExprOp::Union, left, right),
        }
    }

    /// Returns the expression with the id `expr`.
    pub fn get_expr(&self, expr: ExprId) -> Expr {
        self.exprs[expr as usize].expr
    }

    /// Returns the number of items in `list`.
    pub fn count_list_items(&self, mut list: ExprId) -> usize {
        let mut item_count = 0;
        while list != UNKNOWN {
            item_count += 1;
            list = self.get_expr(list).left;
        }
        item_count
    }

    /// Adds an empty scope inside `parent`.
    pub fn add_scope(
        &mut self,
        kind: ScopeKind,
        parent: ScopeIndex,
        symbol: u32,
        start_offset: u32,
    ) -> ScopeIndex {
        self.scopes.push(LexicalScope {
            kind,
            parent,
            symbol,
            start_offset,
            is_function_body: false,
            has_implicit_receiver: false,
            is_type_header: false,
            has_locals: false,
            global_name: None,
            bindings: Vec::new(),
        });
        self.scopes.len() as ScopeIndex - 1
    }

    /// Returns the scope with the index `scope`.
    pub fn get_scope(&self, scope: ScopeIndex) -> &LexicalScope {
        &self.scopes[scope as usize]
    }

    /// Returns the scope with the index `scope` for modification.
    pub fn get_scope_mut(&mut self, scope: ScopeIndex) -> &mut LexicalScope {
        &mut self.scopes[scope as usize]
    }

    /// Returns `scope` and its ancestors, ending with the file scope.
    pub fn iter_enclosing_scopes(&self, scope: ScopeIndex) -> impl Iterator<Item = ScopeIndex> {
        iter::successors(Some(scope), |&scope| {
            (scope != FILE_SCOPE).then(|| self.get_scope(scope).parent)
        })
    }

    /// Appends `binding` to the externally visible bindings of `scope`.
    pub fn add_binding(&mut self, scope: ScopeIndex, binding: Binding) {
        self.get_scope_mut(scope).bindings.push(binding);
    }

    /// Adds an unnamed binding, such as a parameter or a base class, to `scope`.
    pub fn add_scope_property(&mut self, scope: ScopeIndex, role: BindingRole, value: ExprId) {
        self.add_binding(scope, Binding::new(role, EMPTY_NAME, value));
    }

    /// Adds `local` to `scope` as the most recent binding of its name.
    pub fn add_local(&mut self, scope: ScopeIndex, local: LocalBinding) {
        let index = self.locals.len() as u32;
        let previous = self.latest_locals.insert((scope, local.binding.name), index);
        self.locals.push(LocalListNode { local, previous });
        self.get_scope_mut(scope).has_locals = true;
    }

    /// Returns the locals of `scope` that bind `name`, latest first.
    pub fn iter_locals(
        &self,
        scope: ScopeIndex,
        name: NameId,
    ) -> impl Iterator<Item = &LocalBinding> + Clone {
        // Most scopes have no locals, so this check avoids a hash lookup.
        let latest = if self.get_scope(scope).has_locals {
            self.latest_locals.get(&(scope, name)).copied()
        } else {
            None
        };
        iter::successors(latest, |&index| self.locals[index as usize].previous)
            .map(|index| &self.locals[index as usize].local)
    }

    /// Returns `true` if `scope` has a local that binds `name`.
    pub fn has_local(&self, scope: ScopeIndex, name: NameId) -> bool {
        self.iter_locals(scope, name).next().is_some()
    }

    /// Searches `scope` and then its ancestors for a local that binds `name`. Returns the first
    /// matching scope and its most recent binding of `name`.
    pub fn find_nearest_local(
        &self,
        scope: ScopeIndex,
        name: NameId,
    ) -> Option<(ScopeIndex, Binding)> {
        self.iter_enclosing_scopes(scope)
            .find_map(|scope| Some((scope, self.iter_locals(scope, name).next()?.binding)))
    }
}
