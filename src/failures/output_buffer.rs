//! Buffers the head and the tail of a command's output, applying terminal line-overwrite semantics.

use std::collections::VecDeque;

use crate::text;

/// The byte limit for each of the head and the tail. Compilers print the cause of a failure first,
/// and test runners print the cause last.
const MAX_BYTES_PER_END: usize = 4 << 20;
const MAX_LINE_BYTES: usize = 8 << 10;

#[derive(Default)]
pub(super) struct OutputBuffer {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    /// Whether bytes were dropped between `head` and `tail`.
    is_truncated: bool,
    current_line: Vec<u8>,
    /// Whether a carriage return was seen, so that further text replaces `current_line`.
    has_carriage_return: bool,
}

impl OutputBuffer {
    pub(super) fn push_bytes(&mut self, mut bytes: &[u8]) {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) {
            self.extend_line(&bytes[..end]);
            if bytes[end] == b'\n' {
                self.flush_line();
            } else {
                self.has_carriage_return = true;
            }
            bytes = &bytes[end + 1..];
        }
        self.extend_line(bytes);
    }

    /// Returns the buffered lines without ANSI escape sequences and trailing whitespace.
    pub(super) fn into_text(mut self) -> String {
        self.flush_line();
        let mut tail_start = 0;
        if self.is_truncated {
            // The first line of the tail is incomplete.
            tail_start = self.tail.iter().position(|&byte| byte == b'\n').unwrap_or(0);
        }
        self.head.extend(self.tail.range(tail_start..));

        // Lines are stripped separately, so that a truncated escape sequence affects only one line.
        let mut plain_text = String::with_capacity(self.head.len());
        for line in text::decode_text(&self.head).lines() {
            plain_text.extend(anstream::adapter::strip_str(line));
            plain_text.truncate(plain_text.trim_end_matches([' ', '\t']).len());
            plain_text.push('\n');
        }
        plain_text
    }

    fn extend_line(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() && std::mem::take(&mut self.has_carriage_return) {
            self.current_line.clear();
        }
        let length = bytes.len().min(MAX_LINE_BYTES - self.current_line.len());
        self.current_line.extend_from_slice(&bytes[..length]);
    }

    fn flush_line(&mut self) {
        self.current_line.push(b'\n');
        if self.head.len() < MAX_BYTES_PER_END {
            self.head.extend_from_slice(&self.current_line);
        } else {
            let total_bytes = self.tail.len() + self.current_line.len();
            let excess_bytes = total_bytes.saturating_sub(MAX_BYTES_PER_END);
            self.is_truncated |= excess_bytes > 0;
            self.tail.drain(..excess_bytes);
            self.tail.extend(&self.current_line);
        }
        self.current_line.clear();
    }
}
