//! The commands that query the symbol graph: `map`, `show`, `refs`, `graph` and `impact`.

use std::process::ExitCode;

use super::arguments::parse_enum;
use super::invocation::CliInvocation;
use crate::error::Result;
use crate::ops::graph::{self as ops, ExportFormat, GraphLevel, TraversalRelation};
use crate::ops::{EdgeKind, Operation};

const SHOW_EXAMPLES: &str = "\
Examples:
  taskpack show parse_header
  taskpack show Session.refresh Token.verify --source
  taskpack show src/auth.py:120-160,200-230 src/api.py:42 --source";

const REFS_EXAMPLES: &str = "\
Examples:
  taskpack refs parse_header
  taskpack refs Session.expires_at --all";

const GRAPH_EXAMPLES: &str = "\
Examples:
  taskpack graph callers parse_header --depth 2
  taskpack graph path src/api src/storage
  taskpack graph export --level dir --format mermaid";

const IMPACT_EXAMPLES: &str = "\
Examples:
  taskpack impact
  taskpack impact src/auth.py
  taskpack impact --since main --tests";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum GraphCommand {
    /// Outline a file or type, or the central symbols of a directory or the repository
    Map {
        /// A file, directory, glob or type [default: the whole repository]
        path: Option<String>,
        #[command(flatten)]
        output: BudgetArgs,
    },
    /// Print the source of symbols, line ranges and files, with their callers and tests
    #[command(after_help = SHOW_EXAMPLES)]
    Show {
        /// A symbol name, Type.name, path::name, path:LINE, path:START-END, file or directory
        #[arg(value_name = "TARGET", required = true)]
        targets: Vec<String>,
        /// Print only the code, without doc comments and lists
        #[arg(long)]
        source: bool,
        /// Maximum number of tokens to print [default: 4000, or 6500 for several targets]
        #[arg(long, value_name = "TOKENS")]
        budget: Option<usize>,
    },
    /// List every definition and use of a symbol, then the unresolved uses of its name
    #[command(after_help = REFS_EXAMPLES)]
    Refs {
        /// A symbol name, Type.member, path::Qualified.name, path:line or path
        target: String,
        /// List every use, without a token budget
        #[arg(long, conflicts_with = "budget")]
        all: bool,
        #[command(flatten)]
        output: BudgetArgs,
    },
    /// Traverse or export the graph of calls and imports
    #[command(subcommand, after_help = GRAPH_EXAMPLES)]
    Graph(GraphQueryCommand),
    /// List the code that a change can affect, and the tests to run
    #[command(after_help = IMPACT_EXAMPLES)]
    Impact {
        /// Symbols, files or directories [default: the uncommitted changes]
        #[arg(value_name = "TARGET")]
        targets: Vec<String>,
        /// Use all changes since the merge base with this revision
        #[arg(long, value_name = "REV")]
        since: Option<String>,
        /// Maximum traversal depth [default: unlimited]
        #[arg(long, value_name = "N")]
        depth: Option<u32>,
        /// Print only the test commands, without truncation
        #[arg(long, conflicts_with = "budget")]
        tests: bool,
        #[command(flatten)]
        output: BudgetArgs,
    },
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum GraphQueryCommand {
    /// List the callers of a target
    Callers(TraversalArgs),
    /// List the callees of a target
    Callees(TraversalArgs),
    /// List the dependencies of a symbol, file or directory
    Deps(TraversalArgs),
    /// List the dependents of a symbol, file or directory
    Dependents(TraversalArgs),
    /// Find a shortest dependency path from one target to another
    Path {
        /// The dependent symbol, file or directory
        from: String,
        /// The symbol, file or directory that it depends on
        to: String,
        #[command(flatten)]
        output: BudgetArgs,
    },
    /// Print the graph as data or as a diagram
    Export(GraphExportArgs),
}

#[derive(clap::Args)]
pub struct GraphExportArgs {
    /// The granularity of nodes: symbol, file, dir or package
    #[arg(long, default_value = "file", value_parser = parse_enum::<GraphLevel>)]
    level: GraphLevel,
    /// tree, json, dot, mermaid, svg or html [default: tree]
    #[arg(long, value_parser = parse_enum::<ExportFormat>)]
    format: Option<ExportFormat>,
    /// Include only this symbol, file or directory, with its dependencies and dependents
    #[arg(long, value_name = "TARGET")]
    focus: Vec<String>,
    /// Maximum distance from the focus [default: 1]
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Include only these edges: calls, imports, references, inherits, implements, overrides, declares
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = parse_enum::<EdgeKind>)]
    edges: Vec<EdgeKind>,
    /// Exclude tests
    #[arg(long)]
    no_tests: bool,
    /// Exclude type-only edges
    #[arg(long)]
    no_type_only: bool,
    /// Include external packages at every level
    #[arg(long = "outside")]
    include_external: bool,
    /// Collapse a diagram to this many nodes, and about as many edges [default: 36]
    #[arg(long, value_name = "N")]
    max_nodes: Option<usize>,
}

#[derive(clap::Args)]
pub struct TraversalArgs {
    /// A path, path:line, symbol name or path::Qualified.name
    target: String,
    /// Maximum traversal depth [default: 1]
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    #[command(flatten)]
    output: BudgetArgs,
}

#[derive(clap::Args)]
pub struct BudgetArgs {
    /// Maximum number of tokens to print [default: 4000]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
}

impl GraphCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        invocation.reject_write_options()?;
        match self {
            Self::Map { path, output } => {
                invocation.run_operation(ops::BuildOutline { path, budget: output.budget })
            }
            Self::Show { targets, source, budget } => {
                invocation.run_operation(ops::ShowTargets { targets, source, budget })
            }
            Self::Refs { target, all, output } => {
                invocation.run_operation(ops::FindReferences { target, all, budget: output.budget })
            }
            Self::Graph(command) => command.run(invocation),
            Self::Impact { targets, since, depth, tests, output } => {
                let request = ops::AnalyzeImpact { targets, since, depth, budget: output.budget };
                if tests {
                    print_impacted_tests(invocation, request)
                } else {
                    invocation.run_operation(request)
                }
            }
        }
    }
}

/// Prints the test commands for `request`. Any warning goes to standard error, so that standard
/// output can be piped to a shell.
fn print_impacted_tests(
    invocation: &CliInvocation,
    request: ops::AnalyzeImpact,
) -> Result<ExitCode> {
    let response = ops::ListImpactedTests(request).run(&invocation.open_context()?)?;
    if let Some(warning) = response.format_warning() {
        invocation.console.print_warning(&warning);
    }
    invocation.console.print_response(&response)
}

impl GraphQueryCommand {
    fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::Callers(args) => {
                invocation.run_operation(args.into_request(TraversalRelation::Callers))
            }
            Self::Callees(args) => {
                invocation.run_operation(args.into_request(TraversalRelation::Callees))
            }
            Self::Deps(args) => {
                invocation.run_operation(args.into_request(TraversalRelation::Deps))
            }
            Self::Dependents(args) => {
                invocation.run_operation(args.into_request(TraversalRelation::Dependents))
            }
            Self::Path { from, to, output } => {
                invocation.run_operation(ops::FindPath { from, to, budget: output.budget })
            }
            Self::Export(args) => invocation.run_operation(ops::ExportGraph {
                level: args.level,
                format: args.format,
                focus: args.focus,
                depth: args.depth,
                edges: args.edges,
                no_tests: args.no_tests,
                no_type_only: args.no_type_only,
                outside: args.include_external,
                max_nodes: args.max_nodes,
            }),
        }
    }
}

impl TraversalArgs {
    fn into_request(self, follow: TraversalRelation) -> ops::TraverseGraph {
        ops::TraverseGraph {
            follow,
            target: self.target,
            depth: self.depth,
            budget: self.output.budget,
        }
    }
}
