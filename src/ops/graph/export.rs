//! `graph export`: the graph as JSON or as a diagram.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::graph::diagram::{self, DiagramHierarchy};
use crate::graph::{
    ExportedEdge, GraphData, GraphLevel, GraphOptions, MaterializedGraph, NodeInfo,
    resolve_focus_nodes,
};
use crate::index::Snapshot;
use crate::ops::{Context, EdgeKind, Format, Operation};

const DEFAULT_MAX_NODES: usize = 36;
const MIN_DIAGRAM_NODES: usize = 2;
/// The maximum node count for SVG and HTML, whose layout time is cubic in the node count.
const MAX_LAYOUT_NODES: usize = 150;

/// Exports the graph.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExportGraph {
    /// The granularity of the nodes.
    pub level: GraphLevel,
    /// The output format. Defaults to JSON if the context's format is JSON, and otherwise to a
    /// tree.
    pub format: Option<ExportFormat>,
    /// Restrict the graph to these symbols, files or directories, with their neighborhoods.
    pub focus: Vec<String>,
    /// The maximum distance from `focus`; 1 by default.
    pub depth: Option<u32>,
    /// The kinds of edge to include; all if empty.
    pub edges: Vec<EdgeKind>,
    /// Exclude tests.
    pub no_tests: bool,
    /// Exclude type-only edges.
    pub no_type_only: bool,
    /// Include external packages at every level.
    pub outside: bool,
    /// Fold a diagram to at most this many nodes.
    pub max_nodes: Option<usize>,
}

/// The output format of an export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum ExportFormat {
    #[serde(alias = "text")]
    Tree,
    Json,
    Dot,
    Mermaid,
    Svg,
    Html,
}

/// The response to [`ExportGraph`].
#[derive(Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum ExportGraphResponse {
    /// The complete graph.
    Data {
        /// The nodes, sorted by path and position.
        nodes: Vec<NodeInfo>,
        /// The edges, sorted by source, target and kind.
        edges: Vec<ExportedEdge>,
        /// The node ids of each strongly connected component, largest first.
        cycles: Vec<Vec<String>>,
    },
    /// A rendered diagram.
    Diagram {
        /// The format of `content`.
        format: ExportFormat,
        /// The text of the diagram.
        content: String,
    },
}

impl Operation for ExportGraph {
    type Response = ExportGraphResponse;

    fn run(self, context: &Context) -> Result<ExportGraphResponse> {
        let format = self.format.unwrap_or(match context.format {
            Format::Text => ExportFormat::Tree,
            Format::Json => ExportFormat::Json,
        });
        self.validate_options(format)?;

        let snapshot = context.refresh_index()?;
        let focus = resolve_focus_nodes(&snapshot, &self.focus, self.level)?;
        let mut graph = self.build_graph(&snapshot);
        if !self.focus.is_empty() {
            graph = graph.extract_neighborhood(&focus, self.depth.unwrap_or(1));
        }

        let render_diagram = match format {
            ExportFormat::Json => {
                let GraphData { nodes, edges, cycles } = GraphData::from_graph(&snapshot, &graph);
                return Ok(ExportGraphResponse::Data { nodes, edges, cycles });
            }
            ExportFormat::Tree => diagram::render_tree,
            ExportFormat::Dot => diagram::render_dot,
            ExportFormat::Mermaid => diagram::render_mermaid,
            ExportFormat::Svg => diagram::render_svg,
            ExportFormat::Html => diagram::render_html,
        };
        let hierarchy = DiagramHierarchy::new(&snapshot, &graph, self.level, &focus);
        let content = render_diagram(&hierarchy, self.max_nodes.unwrap_or(DEFAULT_MAX_NODES));
        Ok(ExportGraphResponse::Diagram { format, content })
    }
}

impl ExportGraph {
    /// Rejects a `depth` without a `focus`, and a `max_nodes` that `format` does not support.
    fn validate_options(&self, format: ExportFormat) -> Result<()> {
        if let Some(depth) = self.depth
            && self.focus.is_empty()
        {
            let message = format!("--depth {depth} requires --focus");
            return Err(Error::new(ErrorKind::Usage, message, "add --focus TARGET"));
        }

        let Some(max_nodes) = self.max_nodes else { return Ok(()) };
        match format {
            ExportFormat::Json => Err(Error::new(
                ErrorKind::Usage,
                format!("--max-nodes {max_nodes} does not apply to JSON, which is never folded"),
                "omit --max-nodes, or use --focus",
            )),
            _ if max_nodes < MIN_DIAGRAM_NODES => Err(Error::new(
                ErrorKind::Usage,
                format!("--max-nodes is {max_nodes}; a diagram needs at least {MIN_DIAGRAM_NODES}"),
                "raise --max-nodes",
            )),
            ExportFormat::Svg | ExportFormat::Html if max_nodes > MAX_LAYOUT_NODES => {
                Err(Error::new(
                    ErrorKind::Limit,
                    format!(
                        "--max-nodes is {max_nodes}; SVG and HTML allow at most {MAX_LAYOUT_NODES}"
                    ),
                    "lower --max-nodes, or render --format dot with Graphviz",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Builds the graph of the nodes and edges that pass the request's filters.
    fn build_graph(&self, snapshot: &Snapshot) -> MaterializedGraph {
        let options = GraphOptions {
            level: self.level,
            include_external: self.outside || self.level == GraphLevel::Package,
            include_tests: !self.no_tests,
        };
        let edges = snapshot.iter_edges().filter(|edge| {
            let is_requested_kind = self.edges.is_empty() || self.edges.contains(&edge.kind);
            is_requested_kind && !(self.no_type_only && edge.type_only)
        });
        MaterializedGraph::from_edges(snapshot, edges, &options)
    }
}
