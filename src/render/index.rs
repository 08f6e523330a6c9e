//! Formats the response of `index`.

use std::fmt::Write;

use crate::ops::{IndexResponse, Response, SkippedPath};
use crate::text::print::{format_count, sanitize_line};

impl Response for IndexResponse {
    fn format_text(&self) -> String {
        let files = format_count(self.files, "file");
        let symbols = format_count(self.symbols as usize, "symbol");
        let mut output = format!("Indexed {files} with {symbols}; {} parsed.\n", self.parsed);
        for (language, file_count) in &self.languages {
            let _ = writeln!(output, "{file_count:>8}  {language}");
        }
        output + &format_skipped_paths(&self.skipped)
    }
}

/// Formats the number of `paths` for each skip reason, with one example.
fn format_skipped_paths(paths: &[SkippedPath]) -> String {
    if paths.is_empty() {
        return String::new();
    }
    let mut output = format!("Skipped {}; --json lists each.\n", format_count(paths.len(), "path"));
    let mut sorted_paths: Vec<&SkippedPath> = paths.iter().collect();
    sorted_paths.sort_by_key(|skipped| skipped.reason);
    for group in sorted_paths.chunk_by(|left, right| left.reason == right.reason) {
        let SkippedPath { path, reason } = group[0];
        let _ = writeln!(output, "{:>8}  {reason}, such as {}", group.len(), sanitize_line(path));
    }
    output
}
