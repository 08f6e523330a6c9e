//! Traverses, summarizes and draws the symbol graph of a snapshot. Independent of the state store.
//!
//! A traversal reads only the edges that it follows. [`MaterializedGraph`] and the centrality
//! scores of an outline load all edges.

mod alternatives;
mod centrality;
mod changes;
mod decorators;
mod descriptions;
pub mod diagram;
mod export;
mod follow;
mod graph_target;
mod impact;
mod impact_origin;
mod materialized;
mod members;
mod neighbors;
mod node;
mod outline;
mod references;
mod shortest_path;
mod source_selection;
mod symbol_details;
mod test_commands;
mod traversal;

pub use self::alternatives::TargetAlternatives;
pub use self::changes::{SymbolChangeKind, read_base_tree};
pub use self::descriptions::{
    AffectedSymbol, NeighborInfo, TestFileInfo, TraversalStep, describe_node,
};
pub use self::export::{ExportedEdge, GraphData, resolve_focus_nodes};
pub use self::follow::TraversalRelation;
pub use self::graph_target::GraphTarget;
pub use self::impact::ImpactAnalysis;
pub use self::impact_origin::{ChangedTarget, ImpactOrigin};
pub use self::materialized::{FileLine, GraphOptions, MaterializedGraph};
pub use self::neighbors::{CALL_EDGES, EdgeDirection, NeighborNode, NeighborRelation};
pub use self::node::{GraphLevel, GraphNode, NodeInfo, NodeKind, NodeMapping};
pub use self::outline::{OutlineFile, OutlineSymbolInfo, RankedOutline};
pub use self::references::{PossibleUses, ResolvedUse, SourceLine, TargetReferences, UseKind};
pub use self::shortest_path::find_shortest_path;
pub use self::source_selection::{SourceSelection, is_directory_target};
pub use self::symbol_details::SymbolDetails;
pub use self::test_commands::{TestCommandBuilder, supports_inline_tests};
pub use self::traversal::TraversalLimits;
