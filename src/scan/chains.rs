//! Finds shortest chains of file dependencies, by searching backward from their destinations.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::graph::FileLine;
use crate::resolve::{Edge, EdgeKind, EdgeTarget, FileId, SymbolId};

/// The role of a file in a search for dependency chains.
#[derive(Clone, Copy, PartialEq)]
pub enum ChainRole {
    /// Chains start at this file.
    Start,
    /// Chains may pass through this file.
    Intermediate,
    /// No chain contains a dependency of this file.
    Excluded,
}

/// File dependencies, indexed by target.
pub struct ChainFinder<'a> {
    incoming_edges: FxHashMap<&'a EdgeTarget, Vec<&'a Edge>>,
}

impl<'a> ChainFinder<'a> {
    pub fn new(edges: &[&'a Edge]) -> Self {
        let mut incoming_edges = FxHashMap::<_, Vec<_>>::default();
        for &edge in edges {
            incoming_edges.entry(&edge.to).or_default().push(edge);
        }
        Self { incoming_edges }
    }

    /// Returns every target that has a dependent, sorted.
    pub fn list_targets(&self) -> Vec<&'a EdgeTarget> {
        let mut targets: Vec<&EdgeTarget> = self.incoming_edges.keys().copied().collect();
        targets.sort_unstable();
        targets
    }

    /// Returns a shortest chain for each dependency of a start file that leads to one of
    /// `destinations`. `get_role` classifies the files. Chains are sorted by their first import.
    pub fn find_chains_to(
        &self,
        destinations: impl IntoIterator<Item = EdgeTarget>,
        get_role: impl Fn(FileId) -> ChainRole,
    ) -> Vec<Vec<&'a Edge>> {
        let mut queue: VecDeque<EdgeTarget> = destinations.into_iter().collect();
        // Maps each visited target to its first edge toward a destination.
        let mut next_edges: FxHashMap<EdgeTarget, Option<&Edge>> =
            queue.iter().map(|destination| (destination.clone(), None)).collect();

        let mut chains: Vec<Vec<&Edge>> = Vec::new();
        while let Some(target) = queue.pop_front() {
            for &edge in self.incoming_edges.get(&target).into_iter().flatten() {
                let source = create_file_target(edge.from.file);
                match get_role(edge.from.file) {
                    ChainRole::Start => {
                        let chain = std::iter::successors(Some(edge), |edge| next_edges[&edge.to]);
                        chains.push(chain.collect());
                    }
                    ChainRole::Intermediate if !next_edges.contains_key(&source) => {
                        next_edges.insert(source.clone(), Some(edge));
                        queue.push_back(source);
                    }
                    ChainRole::Intermediate | ChainRole::Excluded => {}
                }
            }
        }

        // An import of a re-exported name creates two dependencies, but counts as one violation.
        chains.sort_by_key(|chain| (FileLine::from_edge(chain[0]), chain[0].kind));
        chains.dedup_by(|duplicate, kept| {
            duplicate[0].kind == EdgeKind::References
                && kept[0].kind == EdgeKind::Imports
                && FileLine::from_edge(duplicate[0]) == FileLine::from_edge(kept[0])
        });
        chains
    }
}

/// Returns the edge target that represents all of `file`.
pub fn create_file_target(file: FileId) -> EdgeTarget {
    EdgeTarget::Symbol(SymbolId::for_file(file))
}
