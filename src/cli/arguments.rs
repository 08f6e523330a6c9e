//! The arguments and value parsers that several commands share.

use std::path::{Path, PathBuf};
use std::{env, io};

use serde::de::DeserializeOwned;

use crate::error::{Error, ErrorKind, Result};
use crate::ops::continuity::MAX_TEXT_BYTES;
use crate::text;

// The options that every command accepts.
#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct GlobalArgs {
    /// Any directory inside the repository
    #[arg(long, global = true, value_name = "DIR", default_value = ".", hide_default_value = true)]
    pub repo: PathBuf,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// The agent's name [default: detected, or the git user]
    #[arg(long, global = true, value_name = "NAME")]
    #[arg(env = "TASKPACK_AGENT", hide_env_values = true)]
    pub agent: Option<String>,
    /// The session to use
    #[arg(long, global = true, value_name = "ID")]
    #[arg(env = "TASKPACK_SESSION", hide_env_values = true)]
    pub session: Option<String>,
    /// Suppress progress and warnings
    #[arg(long, global = true)]
    pub quiet: bool,
    /// When to use color
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: clap::ColorChoice,
}

// The options of a command that writes to a task. These options may also precede the command name.
#[derive(clap::Args)]
pub struct WriteArgs {
    /// The id or goal of the task that a write command modifies [default: TASKPACK_TASK, or the current task]
    #[arg(long, value_name = "TASK")]
    pub task: Option<String>,
    /// Report the result of a write command without recording it
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(clap::Args)]
pub struct DryRunArgs {
    /// Report the changes without applying them
    #[arg(long)]
    pub dry_run: bool,
}

// A positional text, which may be given as several unquoted words.
#[derive(clap::Args)]
pub struct TextArgs {
    /// The text; `-` reads standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[arg(hide = true, value_name = "MORE")]
    extra_words: Vec<String>,
}

impl TextArgs {
    pub fn read_text(self) -> Result<String> {
        read_positional_text(self.text, self.extra_words, MAX_TEXT_BYTES)
    }
}

/// Reads a positional text as [`read_text_argument`] does, but returns an error if `first_word` is
/// an unknown option.
pub fn read_positional_text(
    first_word: String,
    extra_words: Vec<String>,
    max_bytes: usize,
) -> Result<String> {
    reject_unknown_option(&first_word)?;
    read_text_argument([first_word].into_iter().chain(extra_words), max_bytes)
}

/// Joins `words` with spaces, or reads standard input if the joined text is `-`. Returns an error
/// as soon as standard input exceeds `max_bytes`.
pub fn read_text_argument(
    words: impl IntoIterator<Item = String>,
    max_bytes: usize,
) -> Result<String> {
    let argument = Vec::from_iter(words).join(" ");
    if argument != "-" {
        return Ok(argument);
    }
    text::read_bounded_text(Path::new("standard input"), io::stdin().lock(), max_bytes)
}

/// Returns `ErrorKind::Usage` if `word` has the form of an option and precedes any `--` in the
/// process arguments. clap accepts such a word, so that a text can start with a hyphen.
fn reject_unknown_option(word: &str) -> Result<()> {
    let Some(name) = word.strip_prefix("--").or_else(|| word.strip_prefix('-')) else {
        return Ok(());
    };
    let name = name.split_once('=').map_or(name, |(name, _)| name);
    let is_option = name.starts_with(|character: char| character.is_ascii_alphabetic())
        && name
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));
    let mut leading_arguments = env::args_os().take_while(|argument| argument != "--");
    if is_option && leading_arguments.any(|argument| argument == word) {
        let hint = "see --help; to pass it as text, put `--` before it";
        return Err(Error::new(ErrorKind::Usage, format!("unknown option `{word}`"), hint));
    }
    Ok(())
}

/// Parses `value` as the serialized name of a variant of `T`, ignoring case.
pub fn parse_enum<T: DeserializeOwned>(value: &str) -> serde_json::Result<T> {
    serde_json::from_value(value.to_lowercase().into())
}
