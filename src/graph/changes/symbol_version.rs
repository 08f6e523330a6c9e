//! Represents the symbols of one file version, and matches symbols between two versions.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::extract::{Symbol, SymbolKind};
use crate::index::Snapshot;
use crate::resolve::FileId;

/// A line of a file, without trailing whitespace.
#[derive(Clone, Copy)]
pub struct NumberedLine<'a> {
    /// The 1-based line number.
    pub number: u32,
    pub text: &'a str,
}

/// The identity of a symbol across versions. Overloads have equal keys.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SymbolMatchKey<'a> {
    name: &'a str,
    container: &'a str,
    kind: SymbolKind,
}

/// The property by which symbols with equal keys are paired.
#[derive(Clone, Copy)]
enum MatchCriterion {
    Text,
    Signature,
    SourceOrder,
}

/// One symbol in one version of its file.
pub struct SymbolVersion<'a> {
    key: SymbolMatchKey<'a>,
    signature: &'a str,
    /// The non-blank lines of the symbol, excluding the lines of nested symbols.
    pub lines: Vec<NumberedLine<'a>>,
}

impl<'a> SymbolVersion<'a> {
    /// Returns the versions of `symbols`, which were extracted from `text`.
    pub fn from_extracted(symbols: &'a [Symbol], text: &'a str) -> Vec<Self> {
        let spans: Vec<_> = symbols.iter().map(|symbol| symbol.bytes.clone()).collect();
        let mut versions = Vec::with_capacity(spans.len());
        for (symbol, lines) in symbols.iter().zip(assign_lines_to_symbols(text, &spans)) {
            let Symbol { name, container, kind, signature, .. } = symbol;
            let key = SymbolMatchKey { name, container, kind: *kind };
            versions.push(Self { key, signature, lines });
        }
        versions
    }

    /// Returns the versions of the indexed symbols of `file`, whose content is `text`.
    pub fn from_snapshot(snapshot: &'a Snapshot, file: FileId, text: &'a str) -> Vec<Self> {
        let spans: Vec<Range<u32>> = snapshot
            .iter_symbols(file)
            .map(|(_, symbol)| symbol.bytes.start.into()..symbol.bytes.end.into())
            .collect();
        let lines_by_symbol = assign_lines_to_symbols(text, &spans);

        let mut versions = Vec::with_capacity(spans.len());
        for ((_, symbol), lines) in snapshot.iter_symbols(file).zip(lines_by_symbol) {
            let key = SymbolMatchKey {
                name: symbol.name.as_str(),
                container: symbol.container.as_str(),
                kind: symbol.kind,
            };
            versions.push(Self { key, signature: symbol.signature.as_str(), lines });
        }
        versions
    }

    /// Replaces each line of `versions` with the line of `text` that has the same number.
    pub fn replace_lines(versions: &mut [Self], text: &'a str) {
        let replacements: Vec<&str> = text.lines().map(str::trim_end).collect();
        for line in versions.iter_mut().flat_map(|version| &mut version.lines) {
            line.text = replacements.get(line.number as usize - 1).copied().unwrap_or_default();
        }
    }

    /// Returns the text of the symbol's own lines, without line numbers.
    pub fn collect_line_texts(&self) -> Vec<&'a str> {
        self.lines.iter().map(|line| line.text).collect()
    }

    /// Returns, for each of the `current` versions, the index of its counterpart in `base`.
    ///
    /// Overloads are paired by text, then by signature, and only then in source order, so that a
    /// new overload does not change the pairing of existing overloads.
    pub fn match_versions(base: &[Self], current: &[Self]) -> Vec<Option<usize>> {
        let mut base_indices = vec![None; current.len()];
        let mut is_base_matched = vec![false; base.len()];
        for criterion in
            [MatchCriterion::Text, MatchCriterion::Signature, MatchCriterion::SourceOrder]
        {
            // Each list is in reverse source order, so that `pop` returns the first candidate.
            let mut candidates = FxHashMap::<_, Vec<usize>>::default();
            for (index, version) in base.iter().enumerate().rev() {
                if !is_base_matched[index] {
                    candidates.entry(version.build_lookup_key(criterion)).or_default().push(index);
                }
            }

            for (version, base_index) in current.iter().zip(&mut base_indices) {
                if base_index.is_none()
                    && let Some(indices) = candidates.get_mut(&version.build_lookup_key(criterion))
                    && let Some(index) = indices.pop()
                {
                    *base_index = Some(index);
                    is_base_matched[index] = true;
                }
            }
        }
        base_indices
    }

    /// Returns a key that is equal for the versions that match under `criterion`.
    fn build_lookup_key(&self, criterion: MatchCriterion) -> (SymbolMatchKey<'a>, Vec<&'a str>) {
        let compared_text = match criterion {
            MatchCriterion::Text => self.collect_line_texts(),
            MatchCriterion::Signature => vec![self.signature],
            MatchCriterion::SourceOrder => Vec::new(),
        };
        (self.key, compared_text)
    }
}

/// Assigns each non-blank line of `text` to the innermost symbol that contains it. `spans` are the
/// byte ranges of the symbols in source order, starting with the file itself.
fn assign_lines_to_symbols<'a>(text: &'a str, spans: &[Range<u32>]) -> Vec<Vec<NumberedLine<'a>>> {
    let mut lines_by_symbol = vec![Vec::new(); spans.len()];
    let mut open_symbols = vec![0];
    let mut next_symbol = 1;
    let mut line_end = 0;
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let line_start = line_end;
        line_end += line.len() as u32;
        open_symbols.retain(|&index| index == 0 || spans[index].end > line_start);
        let continued_count = open_symbols.len();
        while spans.get(next_symbol).is_some_and(|span| span.start < line_end) {
            open_symbols.push(next_symbol);
            next_symbol += 1;
        }
        if line.trim().is_empty() {
            continue;
        }

        // If several symbols start on one line, the line is assigned to each of these symbols.
        let first_owner = continued_count.min(open_symbols.len() - 1);
        for &owner in &open_symbols[first_owner..] {
            lines_by_symbol[owner].push(NumberedLine { number, text: line.trim_end() });
        }
    }
    lines_by_symbol
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_line_numbers(text: &str, spans: &[Range<u32>]) -> Vec<Vec<u32>> {
        let lines_by_symbol = assign_lines_to_symbols(text, spans);
        lines_by_symbol.iter().map(|lines| lines.iter().map(|line| line.number).collect()).collect()
    }

    fn create_overload<'a>(signature: &'a str, body: &'a str) -> SymbolVersion<'a> {
        let key = SymbolMatchKey { name: "f", container: "", kind: SymbolKind::Function };
        let lines = [signature, body].map(|text| NumberedLine { number: 1, text });
        SymbolVersion { key, signature, lines: lines.to_vec() }
    }

    #[test]
    fn non_blank_line_belongs_to_innermost_symbol() {
        let line_numbers = list_line_numbers("a\nb\nc\n\nd\ne\n", &[0..11, 2..8, 4..5]);
        assert_eq!(line_numbers, [vec![1, 6], vec![2, 5], vec![3]]);
    }

    #[test]
    fn line_belongs_to_every_symbol_that_starts_on_it() {
        assert_eq!(list_line_numbers("a b\n", &[0..4, 0..1, 2..3]), [vec![], vec![1], vec![1]]);
    }

    #[test]
    fn new_overload_does_not_shift_existing_ones() {
        let base = [create_overload("f(a)", "1"), create_overload("f(a, b)", "2")];
        let current = [
            create_overload("f()", "0"),
            create_overload("f(a)", "changed"),
            create_overload("f(a, b)", "2"),
        ];
        assert_eq!(SymbolVersion::match_versions(&base, &current), [None, Some(0), Some(1)]);
    }

    #[test]
    fn changed_signature_is_matched_in_source_order() {
        let base = [create_overload("f(a)", "1")];
        let current = [create_overload("f(b)", "1"), create_overload("f(c)", "1")];
        assert_eq!(SymbolVersion::match_versions(&base, &current), [Some(0), None]);
    }
}
