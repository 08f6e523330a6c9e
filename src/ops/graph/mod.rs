//! Operations on the symbol graph: traversals, outlines, impact analysis and exports.

mod export;
mod impact;
mod map;
mod path;
mod refs;
mod show;
mod show_targets;
mod walk;

pub use self::export::{ExportFormat, ExportGraph, ExportGraphResponse};
pub use self::impact::{
    AnalyzeImpact, ImpactOmittedCounts, ImpactResponse, ImpactedTestsResponse, ListImpactedTests,
};
pub use self::map::{BuildOutline, BuildOutlineResponse};
pub use self::path::{FindPath, FindPathResponse};
pub use self::refs::{FindReferences, FindReferencesResponse};
pub(crate) use self::show::ShowLayout;
pub use self::show::{Show, ShowOmittedCounts, ShowResponse};
pub use self::show_targets::{ShowResult, ShowTargets, ShowTargetsResponse};
pub use self::walk::{TraverseGraph, TraverseGraphResponse};
use super::{Context, Response};
use crate::budget::fit_items;
use crate::error::{Error, ErrorKind, Result};
pub use crate::graph::{
    AffectedSymbol, ChangedTarget, ExportedEdge, GraphLevel, NeighborInfo, NeighborRelation,
    NodeInfo, NodeKind, OutlineFile, OutlineSymbolInfo, ResolvedUse, SourceLine, SymbolChangeKind,
    TestFileInfo, TraversalRelation, TraversalStep, UseKind,
};

/// The default token budget for graph and scan requests.
pub(super) const DEFAULT_TOKEN_BUDGET: usize = 4000;

/// Calls `build` with the largest count, up to `item_count`, whose response fits in `token_budget`,
/// and returns that response. Tokens are counted in the output format of `context`.
fn fit_response<R: Response>(
    context: &Context,
    token_budget: usize,
    item_count: usize,
    build: impl FnMut(usize) -> R,
) -> Result<R> {
    fit_items(token_budget, item_count, build, |response| response.count_tokens(context.format))
}

/// Returns `depth`, or `default` if `depth` is `None`. Returns an error for a depth of 0.
fn validate_depth(depth: Option<u32>, default: u32) -> Result<u32> {
    match depth {
        Some(0) => {
            Err(Error::new(ErrorKind::Usage, "invalid depth 0", "pass a depth of 1 or more"))
        }
        _ => Ok(depth.unwrap_or(default)),
    }
}
