//! Converts an [`IrBuilder`] to the final IR: replaces each local by its reaching definitions, and
//! copies only the names, expressions and scopes that the resolver can reach.

mod lookup;

use std::collections::VecDeque;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::lookup::LocalLookup;
use super::ir::{
    Binding, BindingRole, DeclarationSpace, EMPTY_NAME, Expr, ExprId, ExprOp, FILE_SCOPE, FileIr,
    NO_SYMBOL, NameId, OperandKind, Reference, ReferenceKind, Scope, ScopeKind, UNKNOWN,
    format_extension_key, join_qualified_name,
};
use super::ir_builder::{IrBuilder, LexicalScope, LocatedExpr, ScopeIndex};
use super::language::LanguageRules;
use super::symbol::Symbol;
use super::syntax_tree::SyntaxTree;

/// The maximum depth of an expression after its locals are substituted.
const MAX_EXPR_DEPTH: u32 = 96;
/// The typical ratio of builder expressions to final expressions, used to preallocate tables.
const EXPR_DEDUPLICATION_RATIO: usize = 4;
/// The sentinel in an id map for an item that has not been copied yet.
const UNMAPPED: u32 = u32::MAX;

/// Copies the reachable part of an [`IrBuilder`] into a [`FileIr`].
struct LocalBinder<'a> {
    builder: &'a IrBuilder<'a>,
    symbols: &'a [Symbol],
    hoists_locals: bool,
    has_global_names: bool,
    ir: FileIr,
    // The id in `ir` of each name, expression and scope of `builder`.
    name_map: Vec<NameId>,
    expr_map: Vec<ExprId>,
    scope_map: Vec<u32>,
    interned_exprs: FxHashMap<Expr, ExprId>,
    /// The scopes that have been copied without their bindings.
    pending_scopes: VecDeque<ScopeIndex>,
    /// The number of scopes copied so far for each symbol.
    scope_counts: FxHashMap<u32, u64>,
    depth: u32,
}

/// Builds the final IR from `builder`, which was lowered from `tree`.
pub(super) fn build_file_ir(
    builder: &IrBuilder,
    tree: &SyntaxTree,
    symbols: &[Symbol],
    rules: &LanguageRules,
) -> FileIr {
    let mut binder = LocalBinder::new(builder, symbols, rules);

    // The interface is copied first, so that editing a function body cannot change its scope keys.
    binder.copy_scope(FILE_SCOPE);
    binder.copy_global_bindings();
    binder.fill_pending_scopes();
    binder.ir.interface_scope_count = binder.ir.scopes.len() as u32;

    binder.copy_references(tree);
    binder.fill_pending_scopes();
    binder.ir
}

/// Returns the index of the innermost symbol that contains the byte `offset`.
fn find_enclosing_symbol(symbols: &[Symbol], offset: u32) -> u32 {
    let mut index = symbols.partition_point(|symbol| symbol.bytes.start <= offset) - 1;
    while index > 0 && !symbols[index].bytes.contains(&offset) {
        index = symbols[index].parent as usize;
    }
    index as u32
}

impl<'a> LocalBinder<'a> {
    fn new(builder: &'a IrBuilder<'a>, symbols: &'a [Symbol], rules: &LanguageRules) -> Self {
        let expr_capacity = builder.exprs.len() / EXPR_DEDUPLICATION_RATIO;
        let mut binder = Self {
            builder,
            symbols,
            hoists_locals: rules.hoists_locals,
            has_global_names: rules.has_global_names(),
            ir: FileIr::default(),
            name_map: vec![UNMAPPED; builder.names.len()],
            expr_map: vec![UNMAPPED; builder.exprs.len()],
            scope_map: vec![UNMAPPED; builder.scopes.len()],
            interned_exprs: FxHashMap::with_capacity_and_hasher(expr_capacity, FxBuildHasher),
            pending_scopes: VecDeque::new(),
            scope_counts: FxHashMap::default(),
            depth: 0,
        };
        binder.copy_name(EMPTY_NAME);
        binder.ir.exprs.push(builder.get_expr(UNKNOWN));
        binder.expr_map[UNKNOWN as usize] = UNKNOWN;
        binder
    }

    /// Returns the final id of the builder's `name`, copying it on first use.
    fn copy_name(&mut self, name: NameId) -> NameId {
        if self.name_map[name as usize] == UNMAPPED {
            self.name_map[name as usize] = self.append_name(self.builder.get_name(name));
        }
        self.name_map[name as usize]
    }

    /// Appends `text` to the name table without deduplication.
    fn append_name(&mut self, text: &str) -> NameId {
        self.ir.names.push_str(text);
        self.ir.name_ends.push(self.ir.names.len() as u32);
        self.ir.name_ends.len() as NameId - 1
    }

    /// Copies the builder's references, omitting duplicates and references to unknown expressions.
    fn copy_references(&mut self, tree: &SyntaxTree) {
        let references = &self.builder.references;
        let mut seen = FxHashSet::with_capacity_and_hasher(references.len(), FxBuildHasher);
        for located in references {
            let expr = self.copy_referenced_expr(located.expr);
            if expr == UNKNOWN {
                continue;
            }
            let reference = Reference {
                expr,
                arguments: self.copy_expr(located.arguments),
                type_argument_count: located.type_argument_count,
                line: tree.find_line_number(located.offset),
                enclosing_symbol: find_enclosing_symbol(self.symbols, located.offset),
                kind: located.kind,
                is_type_only: located.is_type_only,
            };

            // Further mentions in the same symbol add no edge, so their lines are ignored.
            let line = match reference.kind {
                ReferenceKind::Mention
                | ReferenceKind::Assignment
                | ReferenceKind::FieldInitializer => 0,
                _ => reference.line,
            };
            if seen.insert(Reference { line, ..reference }) {
                self.ir.references.push(reference);
            }
        }
    }

    /// Copies the builder's global bindings, and exports each scope that has a global name.
    fn copy_global_bindings(&mut self) {
        let builder = self.builder;
        for &binding in &builder.global_bindings {
            let binding = self.copy_binding(binding);
            self.ir.global_bindings.push(binding);
        }
        for (index, scope) in (0..).zip(&builder.scopes) {
            if let Some(global_name) = &scope.global_name {
                self.export_scope(index, global_name);
            }
        }

        let mut global_bindings = std::mem::take(&mut self.ir.global_bindings);
        global_bindings.sort_by_key(|binding| self.ir.get_name(binding.name));
        self.ir.global_bindings = global_bindings;
    }

    /// Adds the scope `index` and its definitions to the global name table under `global_name`.
    fn export_scope(&mut self, index: ScopeIndex, global_name: &str) {
        let builder = self.builder;
        let scope = builder.get_scope(index);
        let value = self.copy_operands(Expr::new(ExprOp::Scope, index, 0));

        let partial_scope_key = if scope.kind == ScopeKind::Namespace {
            Some(global_name.to_owned())
        } else if scope.bindings.iter().any(|binding| binding.role.is_supertype()) {
            Some(format_extension_key(global_name, ""))
        } else {
            None
        };
        if let Some(key) = partial_scope_key {
            let name = self.append_name(&key);
            self.ir.global_bindings.push(Binding::new(BindingRole::PartialScope, name, value));
        }

        let mut seen_names = FxHashSet::default();
        for binding in &scope.bindings {
            if binding.symbol == NO_SYMBOL || !seen_names.insert(binding.name) {
                continue;
            }
            let member_name = builder.get_name(binding.name);
            let name = if index == FILE_SCOPE {
                self.copy_name(binding.name)
            } else if scope.kind == ScopeKind::Extension {
                self.append_name(&format_extension_key(global_name, member_name))
            } else {
                self.append_name(&join_qualified_name(global_name, member_name))
            };
            self.ir.global_bindings.push(Binding {
                is_fallback: binding.is_fallback,
                ..Binding::new(BindingRole::DefiningScope, name, value)
            });
        }
    }

    /// Returns the final index of the builder's scope `index`. On first use, copies the scope and
    /// queues it for [`Self::fill_pending_scopes`].
    fn copy_scope(&mut self, index: ScopeIndex) -> u32 {
        if self.scope_map[index as usize] != UNMAPPED {
            return self.scope_map[index as usize];
        }
        let scope = self.builder.get_scope(index);
        let qualified_name = match &scope.global_name {
            Some(name) if !name.is_empty() && scope.kind != ScopeKind::Extension => {
                self.append_name(name)
            }
            _ => EMPTY_NAME,
        };
        let is_anonymous = scope.symbol == NO_SYMBOL && index != FILE_SCOPE;
        let owner = if is_anonymous {
            find_enclosing_symbol(self.symbols, scope.start_offset)
        } else {
            scope.symbol
        };
        let key = self.allocate_scope_key(owner);

        let final_index = self.ir.scopes.len() as u32;
        self.ir.scopes.push(Scope {
            kind: scope.kind,
            key,
            symbol: scope.symbol,
            parent: FILE_SCOPE,
            qualified_name,
            bindings: 0..0,
        });
        self.scope_map[index as usize] = final_index;
        self.pending_scopes.push_back(index);
        final_index
    }

    /// Returns the key of the next scope that belongs to the symbol `owner`.
    fn allocate_scope_key(&mut self, owner: u32) -> u32 {
        let owner_key = self.symbols[owner as usize].key.to_le_bytes();
        let scope_count = self.scope_counts.entry(owner).or_default();
        let key = xxh3_64_with_seed(&owner_key, *scope_count) as u32;
        *scope_count += 1;
        key
    }

    /// Copies the bindings and the parent of each pending scope, which may queue further scopes.
    fn fill_pending_scopes(&mut self) {
        while let Some(index) = self.pending_scopes.pop_front() {
            let scope = self.builder.get_scope(index);
            let start = self.ir.bindings.len() as u32;
            self.copy_scope_bindings(scope);
            let end = self.ir.bindings.len() as u32;
            let parent = self.copy_parent_scope(scope);

            let final_scope = &mut self.ir.scopes[self.scope_map[index as usize] as usize];
            final_scope.parent = parent;
            final_scope.bindings = start..end;
        }
    }

    /// Appends the bindings of `scope` that the resolver can use, sorted by name.
    fn copy_scope_bindings(&mut self, scope: &LexicalScope) {
        let builder = self.builder;
        let mut bindings = scope.bindings.clone();
        bindings.sort_by_key(|binding| builder.get_name(binding.name));

        // Untyped parameters give a caller no information, unless their count selects a function.
        let is_parameter = |binding: &Binding| {
            matches!(binding.role, BindingRole::Parameter | BindingRole::Receiver)
        };
        let has_typed_parameter = bindings.iter().any(|binding| {
            is_parameter(binding)
                && !matches!(builder.get_expr(binding.value).op, ExprOp::Unknown | ExprOp::This)
        });
        if !self.has_global_names && !has_typed_parameter {
            bindings.retain(|binding| !is_parameter(binding));
        }

        for binding in bindings {
            // A module's bindings shadow its glob imports even when their values are unknown.
            let is_needed = matches!(scope.kind, ScopeKind::Module | ScopeKind::Namespace)
                || binding.name == EMPTY_NAME
                || binding.symbol != NO_SYMBOL
                || self.copy_expr(binding.value) != UNKNOWN;
            if is_needed {
                let binding = self.copy_binding(binding);
                self.ir.bindings.push(binding);
            }
        }
    }

    /// Copies the scope in which a lookup in `scope` continues, and returns its final index.
    fn copy_parent_scope(&mut self, scope: &LexicalScope) -> u32 {
        if !self.has_global_names && !matches!(scope.kind, ScopeKind::Module | ScopeKind::Block) {
            return FILE_SCOPE;
        }

        // The resolver needs a method's owner type even when member lookup does not search that
        // type.
        let parent_kind = self.builder.get_scope(scope.parent).kind;
        let is_method = scope.kind == ScopeKind::Function
            && matches!(parent_kind, ScopeKind::Class | ScopeKind::Extension);
        let parent = if is_method { scope.parent } else { self.find_lookup_scope(scope.parent) };
        self.copy_scope(parent)
    }

    /// Returns the nearest scope, from `start` outwards, that the resolver must search: a module, a
    /// namespace, a block with glob imports, or a type with an implicit receiver.
    fn find_lookup_scope(&self, start: ScopeIndex) -> ScopeIndex {
        let mut is_child_type_header = false;
        for index in self.builder.iter_enclosing_scopes(start) {
            let scope = self.builder.get_scope(index);
            let is_searched = match scope.kind {
                ScopeKind::Module | ScopeKind::Namespace => true,
                ScopeKind::Block => !scope.bindings.is_empty(),
                _ => scope.has_implicit_receiver && !is_child_type_header,
            };
            if is_searched {
                return index;
            }
            is_child_type_header = scope.is_type_header;
        }
        FILE_SCOPE
    }

    /// Returns `binding` with its name and expressions copied.
    fn copy_binding(&mut self, binding: Binding) -> Binding {
        let value = self.copy_expr(binding.value);
        let enclosing_macros = self.copy_expr(binding.enclosing_macros);
        Binding { name: self.copy_name(binding.name), value, enclosing_macros, ..binding }
    }

    /// Copies the expression `id` of a reference. Returns [`UNKNOWN`] for a variable without a
    /// symbol, because such a reference creates no edge.
    fn copy_referenced_expr(&mut self, id: ExprId) -> ExprId {
        let LocatedExpr { expr, offset } = self.builder.exprs[id as usize];
        if expr.op != ExprOp::Name {
            return self.copy_expr(id);
        }
        match self.look_up_local(expr, offset) {
            LocalLookup::Variable { symbol: NO_SYMBOL, .. } => UNKNOWN,
            lookup => self.substitute_name(expr, lookup),
        }
    }

    /// Returns the final id of the builder's expression `id`, copying it on first use.
    fn copy_expr(&mut self, id: ExprId) -> ExprId {
        if self.expr_map[id as usize] != UNMAPPED {
            return self.expr_map[id as usize];
        }
        // This entry breaks the cycle when a variable depends on itself.
        self.expr_map[id as usize] = UNKNOWN;
        if self.depth == MAX_EXPR_DEPTH {
            return UNKNOWN;
        }

        self.depth += 1;
        let LocatedExpr { expr, offset } = self.builder.exprs[id as usize];
        let final_id = match expr.op {
            ExprOp::Name => self.substitute_name(expr, self.look_up_local(expr, offset)),
            ExprOp::Module | ExprOp::Namespace => {
                self.copy_operands(Expr { left: self.find_lookup_scope(expr.left), ..expr })
            }
            _ => self.copy_operands(expr),
        };
        self.depth -= 1;

        self.expr_map[id as usize] = final_id;
        final_id
    }

    /// Copies the operands of `expr` and interns the result. Returns [`UNKNOWN`] if the operator
    /// cannot be evaluated because its left operand is unknown.
    fn copy_operands(&mut self, expr: Expr) -> ExprId {
        let [left_kind, right_kind] = expr.op.get_operand_kinds();
        let left = self.copy_operand(left_kind, expr.left);
        let accepts_unknown_left = matches!(
            expr.op,
            ExprOp::Union
                | ExprOp::Fallback
                | ExprOp::List
                | ExprOp::Destructure
                | ExprOp::Labelled
                | ExprOp::Optional
                | ExprOp::Variadic
        );
        if left_kind == OperandKind::Expr && left == UNKNOWN && !accepts_unknown_left {
            return UNKNOWN;
        }
        let right = self.copy_operand(right_kind, expr.right);
        self.intern_expr(Expr { left, right, ..expr })
    }

    /// Returns the final value of `operand`, which indexes the table that `kind` selects.
    fn copy_operand(&mut self, kind: OperandKind, operand: u32) -> u32 {
        match kind {
            OperandKind::Expr => self.copy_expr(operand),
            OperandKind::Name => self.copy_name(operand),
            OperandKind::Scope => self.copy_scope(operand),
            OperandKind::Symbol | OperandKind::Number => operand,
        }
    }

    /// Simplifies `expr`, whose operands are final, and returns its id.
    fn intern_expr(&mut self, expr: Expr) -> ExprId {
        match (expr.op, expr.left, expr.right) {
            (ExprOp::Union | ExprOp::Fallback, UNKNOWN, operand)
            | (ExprOp::Union | ExprOp::Fallback, operand, UNKNOWN) => operand,
            (ExprOp::Union | ExprOp::Fallback, left, right) if left == right => left,
            (ExprOp::Local, UNKNOWN, NO_SYMBOL) => UNKNOWN,
            _ => *self.interned_exprs.entry(expr).or_insert_with(|| {
                self.ir.exprs.push(expr);
                self.ir.exprs.len() as ExprId - 1
            }),
        }
    }

    /// Returns the final expression that replaces `name_expr`, given the local `lookup` result.
    fn substitute_name(&mut self, name_expr: Expr, lookup: LocalLookup) -> ExprId {
        match lookup {
            LocalLookup::Free(scope) => self.copy_operands(Expr { left: scope, ..name_expr }),
            LocalLookup::Definition(binding) => {
                let value = self.copy_expr(binding.value);
                let value_expr = self.ir.exprs[value as usize];
                if value_expr.space == DeclarationSpace::Any {
                    // An import binds every declaration space, so the use site selects the space.
                    return self.intern_expr(Expr { space: name_expr.space, ..value_expr });
                }
                value
            }
            LocalLookup::Variable { assigned_values, declared_type, symbol } => {
                let mut union = UNKNOWN;
                for value in assigned_values {
                    let value = self.copy_expr(value);
                    union = self.intern_expr(Expr::new(ExprOp::Union, union, value));
                }
                let declared_type = self.copy_expr(declared_type);
                let value = self.intern_expr(Expr::new(ExprOp::Fallback, union, declared_type));
                if symbol == NO_SYMBOL && self.ir.exprs[value as usize].op == ExprOp::This {
                    return value;
                }
                self.intern_expr(Expr::new(ExprOp::Local, value, symbol))
            }
        }
    }
}
