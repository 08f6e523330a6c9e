//! Resolves the members that Rust's `impl` blocks add to a type.

use std::rc::Rc;

use super::files::{FileBinding, GlobalSearchArea};
use super::member::MemberQuery;
use super::query_cache::QueryKey;
use super::value::{AbstractValue, ResolvedValue, ScopeId};
use super::{FileId, Resolver};
use crate::extract::ir::{BLANKET_EXTENSION_NAME, Binding, BindingRole};

/// The maximum number of chained blanket impls used to prove that a type satisfies a bound.
const MAX_BLANKET_DEPTH: u32 = 1;
/// The maximum `impl` block count per type and package. Above this limit, members get no edges.
const MAX_IMPLS_PER_TYPE: usize = 1000;

#[derive(Clone)]
struct ImplBlock {
    scope: ScopeId,
    self_type: AbstractValue,
    /// The implemented trait: `None` for an inherent impl, or `Some(AbstractValue::Unknown)` if unresolved.
    trait_type: Option<AbstractValue>,
    global_binding: Binding,
}

impl ImplBlock {
    fn implements_trait(&self, trait_type: &AbstractValue) -> bool {
        self.trait_type.as_ref().is_some_and(|implemented| implemented.is_same_type(trait_type))
    }
}

/// A member that an `impl` block provides.
struct ImplMember {
    /// The member's binding, or the `impl` block's binding for a trait's default method.
    origin: FileBinding,
    resolution: ResolvedValue,
}

impl<'a> Resolver<'a> {
    /// Finds a member of `receiver` in inherent impls, then in trait impls, then in blanket impls.
    pub(super) fn find_impl_member(
        &mut self,
        receiver: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        let areas = self.list_impl_search_areas(receiver, query.file)?;
        let mut impls = self.find_type_impls(receiver, &areas);
        // An external type may implement an external trait in `impl` blocks outside the index.
        if self.is_builtin_instance(receiver)
            || matches!(receiver, AbstractValue::ExternalInstance(_))
        {
            impls.retain(|block| {
                matches!(block.trait_type, None | Some(AbstractValue::Instance(..)))
            });
        }
        let (trait_impls, inherent_impls): (Vec<_>, Vec<_>) =
            impls.into_iter().partition(|block| block.trait_type.is_some());
        self.select_impl_member(&inherent_impls, receiver, query)
            .or_else(|| self.select_impl_member(&trait_impls, receiver, query))
            .or_else(|| {
                let blanket_impls = self.find_blanket_impls(&areas);
                self.select_impl_member(&blanket_impls, receiver, query)
            })
    }

    /// Finds a member of `receiver` in the `impl` blocks of the stubs.
    pub(super) fn find_builtin_impl_member(
        &mut self,
        receiver: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        let stubs = GlobalSearchArea::Stubs(self.files.load_stubs(query.file));
        let impls = self.find_type_impls(receiver, &[stubs]);
        self.select_impl_member(&impls, receiver, query)
    }

    /// Returns the stubs, the package of `file`, and the packages that define the type or bounds of
    /// `receiver`. Returns `None` if the language of `file` has no `impl` blocks.
    fn list_impl_search_areas(
        &mut self,
        receiver: &AbstractValue,
        file: FileId,
    ) -> Option<Vec<GlobalSearchArea<'a>>> {
        let modules = self.get_module_resolver(file);
        let mut areas = vec![GlobalSearchArea::Stubs(self.files.load_stubs(file))];
        if !self.files.is_stub_file(file) {
            areas.push(GlobalSearchArea::Directory(modules.find_impl_search_dir(self, file)?));
        }
        let receiver_types = self.widen_to_bound(receiver);
        for class in receiver_types.as_alternatives().iter().filter_map(AbstractValue::as_instance)
        {
            if !self.files.is_stub_file(class.file)
                && let Some(package) = modules.find_impl_search_dir(self, class.file)
                && !areas.contains(&GlobalSearchArea::Directory(package))
            {
                areas.push(GlobalSearchArea::Directory(package));
            }
        }
        Some(areas)
    }

    /// Returns the `impl` blocks in `areas` for the type of `receiver`, without blanket impls.
    fn find_type_impls(
        &mut self,
        receiver: &AbstractValue,
        areas: &[GlobalSearchArea<'a>],
    ) -> Vec<ImplBlock> {
        let type_name = match receiver {
            AbstractValue::Instance(class, _) => self.get_scope_name(*class),
            AbstractValue::ExternalInstance(path) => path.get_last_segment(),
            _ => return Vec::new(),
        };
        // A project's impl for `Arc<Handle>` does not apply to an `Arc` with an unknown type
        // argument.
        let is_raw_builtin = self.is_builtin_instance(receiver)
            && receiver.is_raw_instance()
            && receiver
                .as_instance()
                .is_some_and(|class| !self.list_type_variables(class).is_empty());

        let mut impls = Vec::new();
        for &area in areas {
            if is_raw_builtin && matches!(area, GlobalSearchArea::Directory(_)) {
                continue;
            }
            let area_impls = match receiver.as_instance() {
                Some(class) => self.memoize_query(QueryKey::ImplsByType(area, class), |resolver| {
                    resolver.find_type_impls_in_area(receiver, type_name, area)
                }),
                None => self.find_type_impls_in_area(receiver, type_name, area),
            };
            if area_impls.len() > MAX_IMPLS_PER_TYPE {
                self.queries.set_overflow();
                break;
            }
            impls.extend_from_slice(&area_impls);
        }
        impls
    }

    fn find_type_impls_in_area(
        &mut self,
        receiver: &AbstractValue,
        type_name: &str,
        area: GlobalSearchArea<'a>,
    ) -> Rc<[ImplBlock]> {
        self.find_impls_by_name(area, type_name)
            .iter()
            .filter(|block| {
                block.self_type.as_alternatives().iter().any(|target| target.is_same_type(receiver))
            })
            .cloned()
            .collect()
    }

    fn find_blanket_impls(&mut self, areas: &[GlobalSearchArea<'a>]) -> Vec<ImplBlock> {
        let mut impls = Vec::new();
        for &area in areas {
            impls.extend_from_slice(&self.find_impls_by_name(area, BLANKET_EXTENSION_NAME));
        }
        impls
    }

    /// Returns the `impl` blocks in `area` for every type named `type_name`.
    fn find_impls_by_name(
        &mut self,
        area: GlobalSearchArea<'a>,
        type_name: &str,
    ) -> Rc<[ImplBlock]> {
        let globals = self.find_globals(area, type_name, BindingRole::Extension);
        let Some(first) = globals.first() else { return Rc::default() };
        // Borrow the name from the IR, because the cache key requires the lifetime `'a`.
        let type_name = self.get_ir(first.file).get_name(first.binding.name);
        self.memoize_query(QueryKey::ImplsByName(area, type_name), |resolver| {
            globals.into_iter().map(|global| resolver.evaluate_impl_block(global)).collect()
        })
    }

    fn evaluate_impl_block(&mut self, global: FileBinding) -> ImplBlock {
        let scope = self.get_bound_scope(global);
        let declared_trait = self.evaluate_unnamed_bindings(scope, BindingRole::Interface).pop();
        let trait_type = declared_trait.map(|declared| self.instantiate_type(&declared));
        let self_type = self.evaluate_scope_result(scope);
        ImplBlock { scope, self_type, trait_type, global_binding: global.binding }
    }

    /// Returns the member from the `impls` that apply to `receiver`, preferring the default build.
    /// If the impls provide different symbols, the result has no symbol.
    fn select_impl_member(
        &mut self,
        impls: &[ImplBlock],
        receiver: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        let mut members: Vec<ImplMember> = impls
            .iter()
            .filter_map(|block| self.find_member_in_impl(block, receiver, query))
            .collect();
        let mut is_default_build = |member: &ImplMember| {
            !self.is_fallback_binding(member.origin.file, &member.origin.binding)
        };
        if members.len() > 1 && members.iter().any(&mut is_default_build) {
            members.retain(is_default_build);
        }

        let mut selected = members.first()?.resolution.clone();
        if members.iter().any(|member| member.resolution.symbol != selected.symbol) {
            selected.symbol = None;
        }
        Some(selected)
    }

    /// Finds `query.name` in `block` or in the implemented trait, if `block` applies to `receiver`.
    fn find_member_in_impl(
        &mut self,
        block: &ImplBlock,
        receiver: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ImplMember> {
        let own_binding = self.find_bindings(block.scope, query.name).next();
        if own_binding.is_none() {
            let trait_scope = block.trait_type.as_ref()?.as_instance()?;
            self.find_bindings(trait_scope, query.name).next()?;
        }
        let mut inferred = Vec::new();
        if !self.unify_types(&block.self_type, receiver, &mut inferred)
            || !self.satisfies_blanket_bounds(block, receiver, query.file, MAX_BLANKET_DEPTH)
        {
            return None;
        }

        let substitutions = self.complete_type_arguments(block.scope, &inferred);
        let owner = match (&block.trait_type, own_binding) {
            (Some(trait_type), None) => trait_type.apply_substitutions(&substitutions),
            _ => AbstractValue::Instance(block.scope, substitutions.into_iter().collect()),
        };
        let resolution = self.find_non_inherited_member(&owner, receiver, query)?;
        let binding = own_binding.unwrap_or(block.global_binding);
        Some(ImplMember { origin: FileBinding { file: block.scope.file, binding }, resolution })
    }

    /// Returns `true` if `receiver` meets the bounds of `block`, or `block` is not a blanket impl.
    fn satisfies_blanket_bounds(
        &mut self,
        block: &ImplBlock,
        receiver: &AbstractValue,
        file: FileId,
        depth: u32,
    ) -> bool {
        let AbstractValue::Variable(variable) = block.self_type else { return true };
        let bounds = self.evaluate_bound(variable);
        bounds
            .as_alternatives()
            .iter()
            .all(|bound| self.has_trait_impl(receiver, bound, file, depth))
    }

    /// Returns `true` if `receiver` implements `trait_type`, through at most `depth` blanket impls.
    fn has_trait_impl(
        &mut self,
        receiver: &AbstractValue,
        trait_type: &AbstractValue,
        file: FileId,
        depth: u32,
    ) -> bool {
        let receiver_types = self.widen_to_bound(receiver);
        let is_declared = receiver_types.as_alternatives().iter().any(|value| {
            value.is_same_type(trait_type)
                || value.as_instance().is_some_and(|class| {
                    self.list_ancestors(class).iter().any(|base| base.is_same_type(trait_type))
                })
        });
        let Some(areas) = self.list_impl_search_areas(receiver, file) else { return is_declared };
        if is_declared
            || self
                .find_type_impls(receiver, &areas)
                .iter()
                .any(|block| block.implements_trait(trait_type))
        {
            return true;
        }
        depth > 0
            && self.find_blanket_impls(&areas).iter().any(|block| {
                block.implements_trait(trait_type)
                    && self.satisfies_blanket_bounds(block, receiver, file, depth - 1)
            })
    }
}
