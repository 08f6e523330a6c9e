//! Resolves references and imports across files into edges, by evaluating the IR of each file.
//!
//! This module performs no I/O and does not depend on ranking.

mod c_prototypes;
mod call;
mod edge;
mod evaluate;
mod files;
mod globs;
mod go_interfaces;
mod imports;
mod inheritance;
mod invalidation;
mod member;
mod modules;
mod namespace;
mod overload;
mod partial_types;
mod query_cache;
mod references;
mod rust_impls;
mod scope;
#[cfg(test)]
mod tests;
mod unify;
mod value;

pub use self::edge::{
    Edge, EdgeKind, EdgeTarget, FileId, LookupKey, ResolvedFile, SourceFiles, SymbolId,
};
use self::files::FileCache;
pub use self::invalidation::find_changed_lookups;
use self::query_cache::QueryCache;

/// Resolves files sequentially and caches intermediate results. Each thread has its own instance.
pub struct Resolver<'a> {
    files: FileCache<'a>,
    queries: QueryCache<'a>,
}

impl<'a> Resolver<'a> {
    /// Creates a resolver that reads from `sources`.
    pub fn new(sources: &'a dyn SourceFiles) -> Self {
        Self { files: FileCache::new(sources), queries: QueryCache::default() }
    }

    /// Returns the edges of `file`. The result is independent of previously resolved files.
    pub fn resolve_file(&mut self, file: FileId) -> ResolvedFile {
        self.queries.start_file(file);
        let edges = self.collect_edges(file);
        self.queries.finish_file(edges)
    }
}
