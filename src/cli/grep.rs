//! The arguments of `grep`, which have ripgrep's names and meanings.

use crate::ops::Grep;

pub const GREP_EXAMPLES: &str = "\
Examples:
  taskpack grep -w parse_header
  taskpack grep -F 'connection refused' src --source
  taskpack grep -i -t py 'retry_(limit|count)' --all";

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct GrepArgs {
    /// A regular expression, in ripgrep's syntax
    #[arg(required_unless_present = "regexp")]
    pattern: Option<String>,
    /// Search only these files and directories
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// A pattern; repeatable, and every positional argument is then a path
    #[arg(short = 'e', long, value_name = "PATTERN", allow_hyphen_values = true)]
    regexp: Vec<String>,
    /// Treat patterns as literal strings
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// Ignore case
    #[arg(short, long, overrides_with = "smart_case")]
    ignore_case: bool,
    /// Ignore case unless a pattern has an uppercase letter
    #[arg(short = 'S', long)]
    smart_case: bool,
    /// Match whole words only
    #[arg(short, long)]
    word_regexp: bool,
    /// Search only files that match this glob; a leading `!` excludes
    #[arg(short, long)]
    glob: Vec<String>,
    /// Search only files of this ripgrep type, such as py, rust or ts
    #[arg(short = 't', long = "type", value_name = "TYPE")]
    file_types: Vec<String>,
    /// Print N lines after each match
    #[arg(short = 'A', long, value_name = "N")]
    after_context: Option<u32>,
    /// Print N lines before each match
    #[arg(short = 'B', long, value_name = "N")]
    before_context: Option<u32>,
    /// Print N lines before and after each match
    #[arg(short = 'C', long, value_name = "N")]
    context: Option<u32>,
    /// Print the function around each match, or a part of a long function
    #[arg(short = 'W', long)]
    source: bool,
    /// Print only the paths of the matched files
    #[arg(short = 'l', long)]
    files_with_matches: bool,
    /// Print only the number of matching lines in each file
    #[arg(short, long)]
    count: bool,
    /// Accepted for compatibility; line numbers are always printed
    #[arg(short = 'n', long = "line-number")]
    _line_number: bool,
    /// Maximum number of tokens to print [default: 800, or 1200 with context]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// Print every match
    #[arg(long, conflicts_with = "budget")]
    all: bool,
}

impl From<GrepArgs> for Grep {
    fn from(args: GrepArgs) -> Self {
        let mut positionals = args.pattern.into_iter().chain(args.paths);
        let mut patterns = args.regexp.into_iter();
        Self {
            pattern: patterns.next().or_else(|| positionals.next()).unwrap_or_default(),
            extra_patterns: patterns.collect(),
            path: positionals.collect(),
            glob: args.glob,
            file_types: args.file_types,
            ignore_case: args.ignore_case,
            smart_case: args.smart_case,
            word: args.word_regexp,
            fixed: args.fixed_strings,
            context: args.context,
            before_context: args.before_context,
            after_context: args.after_context,
            source: args.source,
            count: args.count,
            files_only: args.files_with_matches,
            budget: args.budget,
            all: args.all,
        }
    }
}
