//! Adds and removes taskpack's entries in the text of a user's file. Performs no I/O.

mod block;
mod json;
#[cfg(test)]
mod tests;
mod toml;
mod undo;

use serde_json::Value;

use self::block::{HASH_MARKERS, HTML_MARKERS};
pub use self::undo::UndoPatch;

/// Marks a file that taskpack generated and may overwrite.
const GENERATED_FILE_MARKER: &str = "<!-- Written by taskpack.";
/// The key of taskpack's MCP server in every configuration format.
const SERVER_KEY: &str = "taskpack";
const BOM: &str = "\u{feff}";
const SHEBANG: &str = "#!/bin/sh\n";

/// The result of an edit. The error is the reason why the file cannot be edited.
type EditResult<T = String> = Result<T, String>;

/// Selects the MCP servers and hooks that a removal matches.
#[derive(Clone, Copy, PartialEq)]
enum RemovalMode {
    /// Matches only entries that are identical to the output of `init`.
    Generated,
    /// Matches generated entries and entries that the user wrote or customized.
    All,
}

/// Content that `init` manages in a file.
#[derive(Clone, PartialEq)]
pub enum ManagedEntry {
    /// An object that is merged into a JSON file.
    Json(Value),
    /// The TOML table `mcp_servers.taskpack`.
    TomlServer,
    /// A marked block at the end of a Markdown file.
    MarkdownBlock(&'static str),
    /// A marked block at the end of a YAML file.
    YamlBlock(String),
    /// A marked block at the start of a shell script, before any `exec` or `exit`.
    ShellBlock(String),
    /// The entire content of a generated file.
    WholeFile(&'static str),
}

impl ManagedEntry {
    /// Returns `content` with this entry added or updated. `None` denotes a missing file.
    pub fn add_to_content(&self, content: Option<&str>) -> EditResult {
        let initial_content = if matches!(self, Self::ShellBlock(_)) { SHEBANG } else { "" };
        edit_text_preserving_bom(content.unwrap_or(initial_content), |text| match self {
            Self::Json(entry) => json::add_entry(text, entry),
            Self::TomlServer => toml::add_server(text),
            Self::MarkdownBlock(body) => HTML_MARKERS.append_block(text, body),
            Self::YamlBlock(body) => HASH_MARKERS.append_block(text, body),
            Self::ShellBlock(body) => HASH_MARKERS.prepend_block(text, body),
            Self::WholeFile(_) if content.is_some() && !text.contains(GENERATED_FILE_MARKER) => {
                Ok(text.to_owned())
            }
            Self::WholeFile(body) => Ok(match_line_endings(text, body)),
        })
    }

    /// Returns `content` without this entry, or `None` if no other content remains. A customized
    /// server or hook command is kept.
    pub fn remove_from_content(&self, content: &str) -> EditResult<Option<String>> {
        self.remove_matching_entries(content, RemovalMode::Generated)
    }

    /// Returns `true` if `content` has this entry, possibly customized.
    pub fn is_present_in_content(&self, content: &str) -> bool {
        self.remove_matching_entries(content, RemovalMode::All)
            .is_ok_and(|remaining| remaining.as_deref() != Some(content))
    }

    fn remove_matching_entries(
        &self,
        content: &str,
        mode: RemovalMode,
    ) -> EditResult<Option<String>> {
        let remaining = edit_text_preserving_bom(content, |text| match self {
            Self::Json(entry) => json::remove_entry(text, entry, mode),
            Self::TomlServer => toml::remove_server(text, mode),
            Self::MarkdownBlock(_) => HTML_MARKERS.remove_blocks(text),
            Self::YamlBlock(_) | Self::ShellBlock(_) => HASH_MARKERS.remove_blocks(text),
            Self::WholeFile(_) if text.contains(GENERATED_FILE_MARKER) => Ok(String::new()),
            Self::WholeFile(_) => Ok(text.to_owned()),
        })?;
        let trimmed = remaining.trim_start_matches(BOM).trim();
        let is_blank = trimmed.is_empty() || trimmed == SHEBANG.trim();
        if is_blank && remaining != content {
            return Ok(None);
        }
        Ok(Some(remaining))
    }
}

/// Applies `edit` to `content`, preserving a leading byte order mark.
fn edit_text_preserving_bom(content: &str, edit: impl FnOnce(&str) -> EditResult) -> EditResult {
    match content.strip_prefix(BOM) {
        Some(text) => Ok(format!("{BOM}{}", edit(text)?)),
        None => edit(content),
    }
}

/// Converts the line endings of `text` to the line ending used by the first line of `reference`.
fn match_line_endings(reference: &str, text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let is_crlf = reference.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
    if is_crlf { text.replace('\n', "\r\n") } else { text }
}

/// Appends `paragraph` to `text`, separated by a blank line.
fn append_paragraph(text: &str, paragraph: &str) -> String {
    let separator = if text.is_empty() {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    text.to_owned() + &match_line_endings(text, &format!("{separator}{paragraph}"))
}
