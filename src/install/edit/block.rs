//! Edits a block of lines that is delimited by two marker comments.

use std::ops::Range;

use super::{EditResult, append_paragraph, match_line_endings};

/// The comment lines that delimit a managed block.
pub struct BlockMarkers {
    begin: &'static str,
    end: &'static str,
}

pub const HTML_MARKERS: BlockMarkers =
    BlockMarkers { begin: "<!-- taskpack:begin -->", end: "<!-- taskpack:end -->" };
pub const HASH_MARKERS: BlockMarkers =
    BlockMarkers { begin: "# taskpack:begin", end: "# taskpack:end" };

impl BlockMarkers {
    /// Replaces the body of the existing block with `body`, or adds a block at the end of `text`.
    pub fn append_block(&self, text: &str, body: &str) -> EditResult {
        match self.find_blocks(text)?.first() {
            Some(range) => Ok(self.splice_block(text, range.clone(), body)),
            None => Ok(append_paragraph(text, &self.format_block(body))),
        }
    }

    /// Replaces the body of the existing block with `body`, or adds a block at the start of `text`,
    /// after any shebang line.
    pub fn prepend_block(&self, text: &str, body: &str) -> EditResult {
        if let Some(range) = self.find_blocks(text)?.first() {
            return Ok(self.splice_block(text, range.clone(), body));
        }
        if !text.starts_with("#!") {
            return Ok(self.splice_block(text, 0..0, body));
        }
        match text.find('\n') {
            Some(index) => Ok(self.splice_block(text, index + 1..index + 1, body)),
            None => Ok(append_paragraph(text, &self.format_block(body))),
        }
    }

    /// Removes every managed block from `text`, including one preceding blank line per block.
    pub fn remove_blocks(&self, text: &str) -> EditResult {
        let mut remaining = text.to_owned();
        for mut range in self.find_blocks(text)?.into_iter().rev() {
            let preceding = &text[..range.start];
            if preceding.ends_with("\n\n") {
                range.start -= "\n".len();
            } else if preceding.ends_with("\n\r\n") {
                range.start -= "\r\n".len();
            }
            remaining.replace_range(range, "");
        }
        Ok(remaining)
    }

    fn format_block(&self, body: &str) -> String {
        format!("{}\n{}\n{}\n", self.begin, body.trim_end(), self.end)
    }

    /// Replaces `range` of `text` with a block that contains `body`.
    fn splice_block(&self, text: &str, range: Range<usize>, body: &str) -> String {
        let reference = if range.is_empty() { text } else { &text[range.clone()] };
        let block = match_line_endings(reference, &self.format_block(body));
        [&text[..range.start], &block, &text[range.end..]].concat()
    }

    /// Returns the byte range of each managed block in `text`. Returns an error for unbalanced
    /// markers, because the block boundaries are then ambiguous.
    fn find_blocks(&self, text: &str) -> EditResult<Vec<Range<usize>>> {
        let mut ranges = Vec::new();
        let mut block_start = None;
        let mut offset = 0;
        for line in text.split_inclusive('\n') {
            if line.trim() == self.begin && block_start.replace(offset).is_some() {
                return Err(self.format_unbalanced_error());
            }
            offset += line.len();
            if line.trim() == self.end {
                let start = block_start.take().ok_or_else(|| self.format_unbalanced_error())?;
                ranges.push(start..offset);
            }
        }
        if block_start.is_some() {
            return Err(self.format_unbalanced_error());
        }
        Ok(ranges)
    }

    fn format_unbalanced_error(&self) -> String {
        format!("the markers `{}` and `{}` are unbalanced", self.begin, self.end)
    }
}
