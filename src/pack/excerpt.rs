//! Selects the lines of an entry point to print: its declaration and one contiguous range.

use std::ops::Range;

use super::items::MatchingLine;
use crate::index::Snapshot;
use crate::resolve::SymbolId;
use crate::text::get_slice_offset;
use crate::text::highlight::TermHighlighter;
use crate::text::print::truncate_chars;

/// The minimum line count of an omitted range. A shorter range costs about as much as its marker.
const MIN_OMITTED_LINES: usize = 4;
const MAX_LINE_CHARS: usize = 200;
const MAX_MATCHING_LINE_CHARS: usize = 80;
/// The number of leading signature lines that are searched for the symbol's name.
const MAX_DECLARATION_LINES: usize = 8;

/// One line of an entry point.
struct ExcerptLine<'a> {
    text: &'a str,
    /// The total weight of the goal's terms that occur in `text`.
    weight: f32,
    is_doc_comment: bool,
}

/// The source of an entry point, which can be printed at any length.
pub struct SourceExcerpt<'a> {
    path: &'a str,
    first_line_number: usize,
    lines: Vec<ExcerptLine<'a>>,
    /// The number of leading lines that are always printed: the decorators and the declaration.
    header_length: usize,
    /// The indices of the lines after the header that a range may include.
    body_indices: Vec<usize>,
    /// The number of leading lines that precede every nested entry point.
    printable_length: usize,
}

impl<'a> SourceExcerpt<'a> {
    /// Returns the excerpt of the symbol `id` in `file_text`. Lines from `nested_line_number`
    /// onwards are not printed, because another entry point starts there.
    pub fn new(
        snapshot: &'a Snapshot,
        id: SymbolId,
        file_text: &'a str,
        highlighter: &TermHighlighter,
        nested_line_number: Option<usize>,
    ) -> Self {
        let symbol = snapshot.get_symbol(id);
        let first_line_number = symbol.decorator_line.to_native() as usize;
        let doc_range = symbol.doc.start.to_native() as usize..symbol.doc.end.to_native() as usize;
        let source = file_text.lines().take(symbol.end_line.to_native() as usize);
        let lines: Vec<ExcerptLine> = source
            .skip(first_line_number.saturating_sub(1))
            .map(|text| {
                let last_byte = get_slice_offset(file_text, text) + text.len().saturating_sub(1);
                let (_, weight) = highlighter.find_matches(text);
                ExcerptLine { text, weight, is_doc_comment: doc_range.contains(&last_byte) }
            })
            .collect();

        let decorator_count =
            (symbol.start_line.to_native() as usize).saturating_sub(first_line_number);
        let name_offset = lines
            .iter()
            .skip(decorator_count)
            .take(MAX_DECLARATION_LINES)
            .position(|line| line.text.contains(symbol.name.as_str()));
        let header_length = decorator_count + name_offset.unwrap_or(0) + 1;
        let printable_length = nested_line_number
            .map_or(usize::MAX, |line_number| line_number.saturating_sub(first_line_number));
        let path = snapshot.get_path(id.file);
        Self::from_lines(path, first_line_number, lines, header_length, printable_length)
    }

    fn from_lines(
        path: &'a str,
        first_line_number: usize,
        lines: Vec<ExcerptLine<'a>>,
        header_length: usize,
        printable_length: usize,
    ) -> Self {
        let header_length = header_length.min(lines.len());
        let printable_length = printable_length.clamp(header_length, lines.len());
        let body_indices = (header_length..printable_length)
            .filter(|&index| !lines[index].is_doc_comment)
            .collect();
        Self { path, first_line_number, lines, header_length, body_indices, printable_length }
    }

    /// Returns the number of printable lines, excluding a doc comment in the body.
    pub fn count_code_lines(&self) -> usize {
        self.header_length + self.body_indices.len()
    }

    /// Returns the number of printable lines, including a doc comment in the body.
    pub fn count_printable_lines(&self) -> usize {
        self.printable_length
    }

    /// Returns `true` if [`Self::format_code`] omits no line for `line_count`.
    pub fn is_complete(&self, line_count: usize) -> bool {
        !self.select_lines(line_count).contains(&false)
    }

    /// Returns approximately `line_count` numbered and dedented lines, with a marker that contains
    /// the `show` target of each omitted range.
    pub fn format_code(&self, line_count: usize) -> String {
        let common_indent = self
            .lines
            .iter()
            .filter(|line| !line.text.trim().is_empty())
            .map(|line| line.text.len() - line.text.trim_start_matches([' ', '\t']).len())
            .min()
            .unwrap_or(0);
        let mut code = String::new();
        let mut start = 0;
        for run in self.select_lines(line_count).chunk_by(|a, b| a == b) {
            let first_number = self.first_line_number + start;
            if run[0] {
                for (number, line) in (first_number..).zip(&self.lines[start..][..run.len()]) {
                    let text = line.text.get(common_indent..).unwrap_or_default();
                    code += format!("{number} {}", truncate_chars(text, MAX_LINE_CHARS)).trim_end();
                    code.push('\n');
                }
            } else {
                let last_number = first_number + run.len() - 1;
                code += &format!("… {}:{first_number}-{last_number}\n", self.path);
            }
            start += run.len();
        }
        code
    }

    /// Returns the body line that best matches the goal, or `None` if no body line matches better
    /// than the declaration.
    pub fn find_matching_line(&self) -> Option<MatchingLine> {
        let mut best_index = self.header_length.checked_sub(1)?;
        for &index in &self.body_indices {
            if self.lines[index].weight > self.lines[best_index].weight {
                best_index = index;
            }
        }
        let text = truncate_chars(self.lines[best_index].text.trim(), MAX_MATCHING_LINE_CHARS);
        (best_index >= self.header_length).then(|| MatchingLine {
            line: (self.first_line_number + best_index) as u32,
            text: text.into_owned(),
        })
    }

    /// Returns the visibility of each line if approximately `line_count` lines are printed.
    fn select_lines(&self, line_count: usize) -> Vec<bool> {
        let mut is_visible = vec![false; self.lines.len()];
        if line_count >= self.printable_length {
            is_visible[..self.printable_length].fill(true);
        } else {
            is_visible[..self.header_length].fill(true);
            let range = self.find_best_range(line_count.saturating_sub(self.header_length));
            for &index in &self.body_indices[range] {
                is_visible[index] = true;
            }
        }
        let runs = is_visible.chunk_by(|a, b| a == b);
        runs.flat_map(|run| vec![run[0] || run.len() < MIN_OMITTED_LINES; run.len()]).collect()
    }

    /// Returns the range of at most `length` positions in `body_indices` that best matches the
    /// goal. The range is centered on its matches, so that each match has context.
    fn find_best_range(&self, length: usize) -> Range<usize> {
        let length = length.min(self.body_indices.len());
        // Squaring favors one line with several terms over several lines with one common term.
        let weights: Vec<f64> = self
            .body_indices
            .iter()
            .map(|&index| f64::from(self.lines[index].weight).powi(2))
            .collect();
        let mut sum: f64 = weights[..length].iter().sum();
        let mut best_sum = sum;
        let mut best_start = 0;
        for start in 1..=weights.len() - length {
            sum += weights[start + length - 1] - weights[start - 1];
            if sum > best_sum {
                best_sum = sum;
                best_start = start;
            }
        }

        // The earliest best range ends at a match, so it shifts by half of its unmatched prefix.
        let best_weights = &weights[best_start..][..length];
        let unmatched_count = best_weights.iter().take_while(|&&weight| weight == 0.0).count();
        let shift = if best_start == 0 { 0 } else { unmatched_count.div_ceil(2) };
        let start = (best_start + shift).min(weights.len() - length);
        start..start + length
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the excerpt of `source`, in which `renew` matches the goal and `#` starts a doc
    /// comment.
    fn create_excerpt<'a>(source: &[&'a str], printable_length: usize) -> SourceExcerpt<'a> {
        let lines = source.iter().map(|&text| ExcerptLine {
            text,
            weight: f32::from(text.contains("renew")),
            is_doc_comment: text.contains('#'),
        });
        SourceExcerpt::from_lines("job.py", 1, lines.collect(), 1, printable_length)
    }

    fn create_long_excerpt(match_index: usize) -> SourceExcerpt<'static> {
        let mut source = vec!["  step()"; 100];
        source[0] = "def run():";
        source[match_index] = "  renew()";
        create_excerpt(&source, usize::MAX)
    }

    #[test]
    fn truncated_excerpt_has_declaration_and_range_around_match() {
        assert_eq!(
            create_long_excerpt(49).format_code(4),
            "1 def run():\n… job.py:2-48\n49   step()\n50   renew()\n51   step()\n… job.py:52-100\n"
        );
    }

    #[test]
    fn excerpt_includes_match_and_never_omits_short_range() {
        for match_index in 1..100 {
            let excerpt = create_long_excerpt(match_index);
            for line_count in 4..=100 {
                let is_visible = excerpt.select_lines(line_count);
                let gaps: Vec<_> =
                    is_visible.chunk_by(|a, b| a == b).filter(|run| !run[0]).collect();
                assert!(is_visible[match_index] && gaps.len() <= 2, "{match_index} {line_count}");
                assert!(gaps.iter().all(|gap| gap.len() >= MIN_OMITTED_LINES));
            }
        }
    }

    #[test]
    fn complete_excerpt_is_numbered_and_dedented() {
        let excerpt = create_excerpt(&["    def run():", "", "        pass"], usize::MAX);
        assert!(excerpt.is_complete(3));
        assert_eq!(excerpt.format_code(3), "1 def run():\n2\n3     pass\n");
    }

    #[test]
    fn long_doc_comment_is_omitted_before_code() {
        let source = ["def run():", " # renew", " #", " #", " #", " pass"];
        let excerpt = create_excerpt(&source, usize::MAX);
        let code = excerpt.format_code(excerpt.count_code_lines());
        assert_eq!(code, "1 def run():\n… job.py:2-5\n6  pass\n");
        assert!(excerpt.is_complete(excerpt.count_printable_lines()));
    }

    #[test]
    fn excerpt_ends_before_nested_entry_point() {
        let source = ["class Job:", " size = 1", " def run():", "  a()", "  b()", "  c()"];
        let code = create_excerpt(&source, 2).format_code(6);
        assert_eq!(code, "1 class Job:\n2  size = 1\n… job.py:3-6\n");
    }

    #[test]
    fn matching_line_must_match_better_than_declaration() {
        assert_eq!(create_long_excerpt(49).find_matching_line().unwrap().line, 50);
        assert!(create_excerpt(&["def renew():", " renew()"], 2).find_matching_line().is_none());
    }
}
