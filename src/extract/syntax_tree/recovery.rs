//! Recovers from syntax errors by parsing each top-level definition separately.
//!
//! With tree-sitter's built-in recovery, one unclosed bracket can extend a node to the end of the
//! file.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::builder::{InsertionPoint, SyntaxTreeBuilder, parse_with_fuel};

/// An opening bracket whose closing bracket has not been read.
struct OpenBracket {
    line_index: usize,
    indent_width: usize,
}

impl SyntaxTreeBuilder<'_, '_> {
    /// Appends the valid children of `root` and parses the ranges that contain errors again.
    pub(super) fn recover_from_errors(&mut self, root: Node) {
        self.tree.error_line = find_first_error_line(root);
        let source_length = self.masked_source.len();
        if self.syntax.descriptor.recovery_prefixes.is_empty() {
            self.append_children(root, InsertionPoint::from_offset(0));
            return;
        }
        if root.is_error() {
            self.parse_chunks(0..source_length);
            return;
        }

        let mut error_start = None;
        for child in root.children(&mut root.walk()) {
            if child.has_error() {
                error_start.get_or_insert(child.start_byte());
            } else if error_start.is_none() || self.is_recovery_point(child.start_byte()) {
                if let Some(start) = error_start.take() {
                    self.parse_chunks(start..child.start_byte());
                }
                self.append_subtrees(child.walk(), InsertionPoint::from_offset(0));
            }
        }
        if let Some(start) = error_start {
            self.parse_chunks(start..source_length);
        }
    }

    /// Returns `true` if a line starts at `offset` with a prefix of a top-level definition.
    fn is_recovery_point(&self, offset: usize) -> bool {
        let (before, after) = self.masked_source.as_bytes().split_at(offset);
        let prefixes = &self.syntax.descriptor.recovery_prefixes;
        before.ends_with(b"\n")
            && prefixes.iter().any(|prefix| after.starts_with(prefix.as_bytes()))
    }

    /// Splits the range `bytes` at its recovery points, then parses and appends each chunk.
    pub(super) fn parse_chunks(&mut self, bytes: Range<usize>) {
        let next_line_index = self.tree.find_line_number(bytes.start as u32) as usize;
        let chunk_ends: Vec<usize> = self.tree.line_starts[next_line_index..]
            .iter()
            .map(|&line_start| line_start as usize)
            .take_while(|&line_start| line_start < bytes.end)
            .filter(|&line_start| self.is_recovery_point(line_start))
            .chain([bytes.end])
            .collect();

        let mut start = bytes.start;
        for end in chunk_ends {
            let text = self.masked_source.get(start..end).unwrap_or_default();
            if let Some(parsed) = self.parse_chunk(text) {
                self.append_children(parsed.root_node(), InsertionPoint::from_offset(start));
            }
            start = end;
        }
    }

    /// Parses `text`. Lines with unclosed brackets are masked if masking removes all syntax errors.
    fn parse_chunk(&mut self, text: &str) -> Option<Tree> {
        let parsed = parse_with_fuel(self.parser, text);
        let is_valid = parsed.as_ref().is_some_and(|tree| !tree.root_node().has_error());
        if !is_valid
            && let Some(repaired_text) = blank_unclosed_lines(text)
            && let Some(repaired) = parse_with_fuel(self.parser, &repaired_text)
            && !repaired.root_node().has_error()
        {
            return Some(repaired);
        }
        parsed
    }
}

/// Returns the 1-based line of the first syntax error under `root`.
fn find_first_error_line(root: Node) -> u32 {
    let mut node = root;
    while let Some(child) = node.children(&mut node.walk()).find(|child| child.has_error()) {
        node = child;
    }
    node.start_position().row as u32 + 1
}

/// Returns `text` with spaces in place of each line that has an unclosed bracket, as determined by
/// indentation. Returns `None` if no line has an unclosed bracket, or if the first line does.
fn blank_unclosed_lines(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut is_line_unclosed = vec![false; lines.len()];
    let mut open_brackets: Vec<OpenBracket> = Vec::new();
    for (line_index, line) in lines.iter().enumerate() {
        let code = line.trim_start();
        if code.is_empty() {
            continue;
        }

        let indent_width = line.len() - code.len();
        let dedent_width = indent_width + usize::from(code.starts_with([')', ']', '}']));
        while let Some(bracket) =
            open_brackets.pop_if(|bracket| bracket.indent_width >= dedent_width)
        {
            is_line_unclosed[bracket.line_index] = true;
        }
        for byte in code.bytes() {
            match byte {
                b'(' | b'[' | b'{' => open_brackets.push(OpenBracket { line_index, indent_width }),
                b')' | b']' | b'}' => _ = open_brackets.pop(),
                _ => {}
            }
        }
    }

    // The first line contains the definition's name, so it is kept even if the parse has errors.
    if !is_line_unclosed.contains(&true) || is_line_unclosed[0] {
        return None;
    }
    let mut repaired = String::with_capacity(text.len());
    for (line, is_unclosed) in lines.iter().zip(is_line_unclosed) {
        if is_unclosed {
            repaired.extend(std::iter::repeat_n(' ', line.len() - 1));
            repaired.push('\n');
        } else {
            repaired.push_str(line);
        }
    }
    Some(repaired)
}
