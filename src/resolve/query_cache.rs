//! Memoizes each query's result together with the lookups that the result depends on.
//!
//! A result must not depend on the order of earlier queries. The result of a cyclic query depends
//! on the cycle's entry point, so the result is cached only for the current file. A cached result
//! counts toward the depth limit as if recomputed.

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::files::GlobalSearchArea;
use super::scope::ScopeAccess;
use super::value::ScopeId;
use super::{Edge, FileId, LookupKey, ResolvedFile, Resolver};
use crate::extract::ir::{DeclarationSpace, ExprId};
use crate::repo_path::RepoPath;

/// The maximum query nesting depth. A reference that exceeds this depth produces no edge.
const MAX_QUERY_DEPTH: usize = 96;
/// The number of reads above which the lookups of a module list are stored as a shared set.
const MAX_UNSHARED_READS: usize = 32;

/// A memoized computation and its arguments. Each variant has one result type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum QueryKey<'a> {
    Expr(FileId, ExprId, DeclarationSpace),
    Binding(ScopeId, &'a str, DeclarationSpace, ScopeAccess),
    GlobMember(ScopeId, &'a str, DeclarationSpace, ScopeAccess),
    GlobClosure(ScopeId, ScopeAccess),
    FlattenedGlobs(ScopeId, ScopeAccess),
    /// A member of the value that a CommonJS module exports.
    ModuleExportMember(ScopeId, &'a str, DeclarationSpace),
    TypeVariables(ScopeId),
    Ancestors(ScopeId),
    /// The function that defines a prototype.
    PrototypeDefinition(ScopeId),
    /// Whether a type has all the methods of an interface.
    SatisfiesInterface(ScopeId, ScopeId),
    /// The `impl` blocks for all types with one name.
    ImplsByName(GlobalSearchArea<'a>, &'a str),
    /// The `impl` blocks for one type.
    ImplsByType(GlobalSearchArea<'a>, ScopeId),
    /// A property of a file or directory. The label identifies the computation.
    PathProperty(&'static str, &'a RepoPath),
}

struct CacheEntry<T: ?Sized> {
    reads: Box<[RecordedRead]>,
    /// The query nesting depth that was required to compute `result`.
    height: usize,
    is_cyclic: bool,
    /// The value of `QueryCache::finished_file_count` when `reads` were last collected.
    last_collected: Cell<u32>,
    result: T,
}

/// One dependency of a query or a file.
enum RecordedRead {
    /// A lookup, and the only file that can change the lookup's result, or `None` if several files
    /// can.
    Lookup(LookupKey, Option<FileId>),
    Entry(Rc<CacheEntry<dyn Any>>),
    /// Sorted lookups that files share without copying them.
    SharedLookups(Rc<[LookupKey]>),
}

/// Returns the sorted lookups in `reads`, including the lookups of nested entries.
fn flatten_reads(reads: &[RecordedRead]) -> Rc<[LookupKey]> {
    let mut lookups = Vec::new();
    let mut visited = FxHashSet::default();
    let mut pending = vec![reads];
    while let Some(reads) = pending.pop() {
        for read in reads {
            match read {
                RecordedRead::Lookup(lookup, _) => lookups.push(*lookup),
                RecordedRead::SharedLookups(shared) => lookups.extend_from_slice(shared),
                RecordedRead::Entry(entry) => {
                    if visited.insert(Rc::as_ptr(entry).addr()) {
                        pending.push(&entry.reads);
                    }
                }
            }
        }
    }
    lookups.sort_unstable();
    lookups.dedup();
    lookups.into()
}

#[derive(Default)]
pub(super) struct QueryCache<'a> {
    cross_file_entries: FxHashMap<QueryKey<'a>, Rc<CacheEntry<dyn Any>>>,
    /// Entries that are dropped when `current_file` is finished.
    current_file_entries: FxHashMap<QueryKey<'a>, Rc<CacheEntry<dyn Any>>>,
    /// The stack of queries in progress.
    active_queries: Vec<QueryKey<'a>>,
    /// The reads of the current file and of the active queries, innermost last.
    reads: Vec<RecordedRead>,
    current_file: Option<FileId>,
    finished_file_count: u32,
    /// The greatest height among the entries that the innermost active query has read.
    height: usize,
    /// Whether the innermost active query has encountered a cycle.
    is_cyclic: bool,
    /// Whether the current reference exceeded a limit.
    has_overflowed: bool,
}

impl QueryCache<'_> {
    pub fn start_file(&mut self, file: FileId) {
        self.current_file = Some(file);
    }

    /// Records a dependency on `lookup`. `file` is the only file that can change the lookup's
    /// result, or `None` if several files can.
    pub fn record_lookup(&mut self, lookup: LookupKey, file: Option<FileId>) {
        self.reads.push(RecordedRead::Lookup(lookup, file));
    }

    /// Sets the overflow flag, which aborts the resolution of the current reference.
    pub fn set_overflow(&mut self) {
        self.has_overflowed = true;
    }

    /// Clears the overflow flag and returns its previous value.
    pub fn take_overflow(&mut self) -> bool {
        std::mem::take(&mut self.has_overflowed)
    }

    /// Returns `edges` with the lookups of the current file. Omits lookups that target the current
    /// file, since an edited file is always resolved again.
    pub fn finish_file(&mut self, edges: Vec<Edge>) -> ResolvedFile {
        self.finished_file_count += 1;
        let epoch = self.finished_file_count;
        let mut lookups = Vec::new();
        let mut shared_lookups = Vec::new();
        let mut pending = vec![&self.reads[..]];
        while let Some(reads) = pending.pop() {
            for read in reads {
                match read {
                    RecordedRead::Lookup(_, file) if *file == self.current_file => {}
                    RecordedRead::Lookup(lookup, _) => lookups.push(*lookup),
                    RecordedRead::SharedLookups(shared) => shared_lookups.push(shared.clone()),
                    RecordedRead::Entry(entry) => {
                        if entry.last_collected.replace(epoch) != epoch {
                            pending.push(&entry.reads);
                        }
                    }
                }
            }
        }
        self.reads.clear();
        self.current_file_entries.clear();

        lookups.sort_unstable();
        lookups.dedup();
        shared_lookups.sort_unstable();
        shared_lookups.dedup();
        ResolvedFile { edges, lookups, shared_lookups }
    }

    /// Records a dependency on `entry` and returns its result.
    fn read_entry<T: Clone + 'static>(&mut self, entry: Rc<CacheEntry<dyn Any>>) -> T {
        let result =
            entry.result.downcast_ref::<T>().expect("each query has one result type").clone();
        self.height = self.height.max(entry.height);
        self.is_cyclic |= entry.is_cyclic;
        self.reads.push(RecordedRead::Entry(entry));
        result
    }
}

impl<'a> Resolver<'a> {
    /// Returns the cached result of `key`, or calls `compute` and caches its result. Returns the
    /// default value on a cycle or after an overflow.
    pub(super) fn memoize_query<T: Clone + Default + 'static>(
        &mut self,
        key: QueryKey<'a>,
        compute: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let cache = &mut self.queries;
        let depth = cache.active_queries.len();
        cache.has_overflowed |= depth == MAX_QUERY_DEPTH;
        if cache.has_overflowed {
            return T::default();
        }
        let cached =
            cache.current_file_entries.get(&key).or_else(|| cache.cross_file_entries.get(&key));
        if let Some(entry) = cached
            && depth + entry.height <= MAX_QUERY_DEPTH
        {
            return cache.read_entry(entry.clone());
        }
        if cache.active_queries.contains(&key) {
            cache.is_cyclic = true;
            return T::default();
        }

        cache.active_queries.push(key);
        let first_read = cache.reads.len();
        let outer_height = std::mem::take(&mut cache.height);
        let is_outer_cyclic = std::mem::take(&mut cache.is_cyclic);
        let result = compute(self);
        let cache = &mut self.queries;
        cache.active_queries.pop();
        let height = std::mem::replace(&mut cache.height, outer_height) + 1;
        let is_cyclic = std::mem::replace(&mut cache.is_cyclic, is_outer_cyclic);
        if cache.has_overflowed {
            return T::default();
        }

        let mut reads: Box<[RecordedRead]> = cache.reads.drain(first_read..).collect();
        let is_module_list =
            matches!(key, QueryKey::GlobClosure(..) | QueryKey::FlattenedGlobs(..));
        if is_module_list && !is_cyclic && reads.len() > MAX_UNSHARED_READS {
            reads = Box::new([RecordedRead::SharedLookups(flatten_reads(&reads))]);
        }
        let entry: Rc<CacheEntry<dyn Any>> =
            Rc::new(CacheEntry { reads, height, is_cyclic, last_collected: Cell::new(0), result });
        // Other files rarely evaluate the current file's expressions, so these entries are
        // short-lived.
        let is_local = matches!(key, QueryKey::Expr(file, ..) if Some(file) == cache.current_file);
        if is_cyclic || is_local {
            cache.current_file_entries.insert(key, entry.clone());
        } else {
            cache.cross_file_entries.insert(key, entry.clone());
        }
        cache.read_entry(entry)
    }
}
