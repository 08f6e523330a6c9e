//! Declares the MCP server in a TOML file. An existing declaration is never modified.

use toml_edit::{DocumentMut, Item, TomlError};

use super::{EditResult, RemovalMode, SERVER_KEY, append_paragraph, match_line_endings};

const SERVERS_KEY: &str = "mcp_servers";
const SERVER_TABLE: &str = "[mcp_servers.taskpack]\ncommand = \"taskpack\"\nargs = [\"mcp\"]\n";

pub fn add_server(text: &str) -> EditResult {
    let mut document = parse_document(text)?;
    match document.get_mut(SERVERS_KEY) {
        Some(servers) if servers.get(SERVER_KEY).is_some() => Ok(text.to_owned()),
        // Appending text, unlike serializing the document, preserves every existing byte.
        None | Some(Item::Table(_)) => Ok(append_paragraph(text, SERVER_TABLE)),
        Some(servers) => {
            let servers = servers.as_inline_table_mut().ok_or("`mcp_servers` is not a table")?;
            let server = parse_document(SERVER_TABLE)?[SERVERS_KEY][SERVER_KEY].clone();
            servers.extend(server.into_value().map(|value| (SERVER_KEY, value)));
            Ok(match_line_endings(text, &document.to_string()))
        }
    }
}

pub fn remove_server(text: &str, mode: RemovalMode) -> EditResult {
    let mut document = parse_document(text)?;
    if mode == RemovalMode::Generated && parse_server(text) != parse_server(SERVER_TABLE) {
        return Ok(text.to_owned());
    }
    let servers = document.get_mut(SERVERS_KEY).and_then(Item::as_table_like_mut);
    let Some(server) = servers.and_then(|servers| servers.remove(SERVER_KEY)) else {
        return Ok(text.to_owned());
    };

    let mut remaining = document.to_string();
    // The parser attaches the user's preceding comments to the removed table.
    if let Some(prefix) = server.as_table().and_then(|table| table.decor().prefix()?.as_str())
        && prefix.contains('#')
    {
        remaining += prefix.trim_end();
        remaining.push('\n');
    }
    Ok(match_line_endings(text, &remaining))
}

/// Returns the value of taskpack's server in `text`, without its formatting.
fn parse_server(text: &str) -> Option<toml::Value> {
    text.parse::<toml::Table>().ok()?.get(SERVERS_KEY)?.get(SERVER_KEY).cloned()
}

fn parse_document(text: &str) -> EditResult<DocumentMut> {
    text.parse().map_err(|cause: TomlError| {
        let offset = cause.span().map_or(0, |span| span.start);
        let line_number = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        format!("{} on line {line_number}", cause.message().trim())
    })
}
