//! Suggests a command for a name that other code navigation tools use.

use std::env;

use clap::CommandFactory;
use clap::error::{ContextKind, ContextValue};

use super::CommandLine;
use crate::error::{Error, ErrorKind};

/// Each command, with the unknown names for which the command is suggested.
const SUGGESTIONS: [(&str, &[&str]); 13] = [
    ("show TARGET", &["def", "defs", "definition", "goto", "read", "cat", "view", "source", "get"]),
    ("map PATH", &["outline", "symbols", "tree", "ls", "overview", "structure"]),
    ("search QUERY", &["find", "query", "lookup", "symbol", "where"]),
    ("grep PATTERN", &["rg", "ripgrep", "regex"]),
    ("refs TARGET", &["usages", "usage", "uses", "references", "ref", "xref"]),
    ("prepare GOAL", &["pack", "context", "ask", "explain"]),
    ("graph callers TARGET", &["callers", "caller"]),
    ("graph callees TARGET", &["callees", "calls"]),
    ("graph deps TARGET", &["deps", "dependencies", "imports"]),
    ("graph dependents TARGET", &["dependents", "rdeps", "implementations", "impls"]),
    ("graph path FROM TO", &["path", "trace"]),
    ("impact --tests", &["tests", "affected"]),
    ("scan --since REV", &["review", "diff"]),
];

/// Returns an error that names the equivalent command, if `parse_error` reports an unknown
/// top-level command that is in [`SUGGESTIONS`].
pub fn build_unknown_command_error(parse_error: &clap::Error) -> Option<Error> {
    let ContextValue::String(name) = parse_error.get(ContextKind::InvalidSubcommand)? else {
        return None;
    };
    let definition = CommandLine::command();
    let mut preceding = env::args_os().skip(1).take_while(|argument| argument != name.as_str());
    if preceding.any(|argument| definition.find_subcommand(argument).is_some()) {
        return None;
    }
    let (command, _) = SUGGESTIONS.iter().find(|(_, names)| names.contains(&name.as_str()))?;
    let hint = format!("use `taskpack {command}`");
    Some(Error::new(ErrorKind::Usage, format!("unknown command `{name}`"), hint))
}
