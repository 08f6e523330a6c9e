//! The commands that find code: `prepare`, `search`, `grep` and `index`.

use std::process::ExitCode;

use super::arguments::{parse_enum, read_positional_text};
use super::grep::{GREP_EXAMPLES, GrepArgs};
use super::invocation::CliInvocation;
use crate::error::Result;
use crate::ops::{self, MAX_QUERY_BYTES, SearchCorpus, SymbolKind, TaskType};

const PREPARE_EXAMPLES: &str = "\
Examples:
  taskpack prepare \"login fails after a password reset\"
  taskpack prepare \"add a retry limit\" --path src/http --budget 2000
  pytest 2>&1 | taskpack prepare -";

const SEARCH_EXAMPLES: &str = "\
Examples:
  taskpack search parse_header --kind function,method
  taskpack search '\"connection refused\"' --lang rust
  taskpack search rounding --in memory";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum CodeCommand {
    /// Rank the files, symbols, tests and memory for a goal, within a token budget
    #[command(after_help = PREPARE_EXAMPLES)]
    Prepare {
        /// A few words, an error message or a whole issue; `-` reads standard input
        #[arg(allow_hyphen_values = true)]
        goal: String,
        /// Further words of the goal
        #[arg(hide = true, value_name = "MORE")]
        extra_words: Vec<String>,
        /// Number of tokens to fill, at least 300 [default: only the likely code, up to 4000]
        #[arg(long, value_name = "TOKENS")]
        budget: Option<usize>,
        /// Restrict results to this file, directory or glob
        #[arg(long)]
        path: Vec<String>,
        /// bug, feature, refactor, test, docs, perf or question [default: inferred from the goal]
        #[arg(long, value_name = "TYPE", value_parser = parse_enum::<TaskType>)]
        task_type: Option<TaskType>,
        /// Show each signal's contribution to each score
        #[arg(long)]
        explain: bool,
    },
    /// Find definitions and text by name, words or "quoted phrases"
    #[command(after_help = SEARCH_EXAMPLES)]
    Search {
        /// The search query; `-` reads standard input
        #[arg(allow_hyphen_values = true)]
        query: String,
        /// Further words of the query
        #[arg(hide = true, value_name = "MORE")]
        extra_words: Vec<String>,
        /// Maximum number of results [default: 10]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        /// Restrict results to a symbol kind, such as function, method, class, struct or section
        #[arg(long, value_delimiter = ',', value_parser = parse_enum::<SymbolKind>)]
        kind: Vec<SymbolKind>,
        /// Restrict results to a language, by name or file extension
        #[arg(long, value_delimiter = ',')]
        lang: Vec<String>,
        /// Restrict results to this file, directory or glob
        #[arg(long)]
        path: Vec<String>,
        /// Search only code, docs or memory [default: code and docs]
        #[arg(long = "in", value_name = "WHERE", value_parser = parse_enum::<SearchCorpus>)]
        within: Option<SearchCorpus>,
    },
    /// Find every line that matches a regular expression, grouped by file and symbol
    #[command(after_help = GREP_EXAMPLES)]
    Grep(GrepArgs),
    /// Refresh the index and print its statistics; other commands refresh it automatically
    Index {
        /// Reparse every file
        #[arg(long)]
        rebuild: bool,
    },
}

impl CodeCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        invocation.reject_write_options()?;
        match self {
            Self::Prepare { goal, extra_words, budget, path, task_type, explain } => {
                let goal = read_positional_text(goal, extra_words, MAX_QUERY_BYTES)?;
                invocation.run_operation(ops::Prepare { goal, budget, path, task_type, explain })
            }
            Self::Search { query, extra_words, limit, kind, lang, path, within } => {
                let query = read_positional_text(query, extra_words, MAX_QUERY_BYTES)?;
                invocation.run_operation(ops::Search { query, limit, kind, lang, path, within })
            }
            Self::Grep(args) => invocation.run_operation(ops::Grep::from(args)),
            Self::Index { rebuild } => invocation.run_operation(ops::RefreshIndex { rebuild }),
        }
    }
}
