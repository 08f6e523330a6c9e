//! Compares the fields of two versions of a type.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::SymbolChangeKind;
use super::symbol_version::SymbolVersion;
use crate::extract::Symbol;
use crate::index::Snapshot;
use crate::resolve::SymbolId;
use crate::text::get_slice_offset;

/// The lines of one version of a type, grouped by field.
pub struct TypeVersion<'a> {
    /// Maps the name of each field in the type's own lines to the field's source.
    field_sources: FxHashMap<&'a str, Vec<&'a str>>,
    /// The lines of the type that belong to no field and to no nested symbol.
    other_lines: Vec<&'a str>,
}

impl<'a> TypeVersion<'a> {
    /// Assigns each line of `version`, a slice of `text`, to those of `fields` that overlap the
    /// line. `fields` are names and byte ranges in `text`, in source order.
    fn new(version: &SymbolVersion<'a>, text: &str, fields: &[(&'a str, Range<u32>)]) -> Self {
        let mut field_sources = FxHashMap::<_, Vec<_>>::default();
        let mut other_lines = Vec::new();
        for line in &version.lines {
            let start = get_slice_offset(text, line.text) as u32;
            let end = start + line.text.len() as u32;
            let first_index = fields.partition_point(|(_, bytes)| bytes.end <= start);
            let overlapping =
                fields[first_index..].iter().take_while(|(_, bytes)| bytes.start < end);
            let mut is_field_line = false;
            for (name, _) in overlapping {
                // Appending a field adds a separator to the preceding field.
                field_sources.entry(*name).or_default().push(line.text.trim_end_matches(','));
                is_field_line = true;
            }
            if !is_field_line {
                other_lines.push(line.text);
            }
        }
        Self { field_sources, other_lines }
    }

    /// Creates the base version of a type from its `version` and its `fields` in `text`.
    pub fn from_extracted(version: &SymbolVersion<'a>, text: &str, fields: &[&'a Symbol]) -> Self {
        let fields: Vec<_> =
            fields.iter().map(|field| (field.name.as_str(), field.bytes.clone())).collect();
        Self::new(version, text, &fields)
    }

    /// Creates the current version of a type from its `version` and its `fields` in `text`.
    pub fn from_snapshot(
        snapshot: &'a Snapshot,
        version: &SymbolVersion<'a>,
        text: &str,
        fields: &[SymbolId],
    ) -> Self {
        let fields: Vec<_> = fields
            .iter()
            .map(|&id| snapshot.get_symbol(id))
            .map(|field| (field.name.as_str(), field.bytes.start.into()..field.bytes.end.into()))
            .collect();
        Self::new(version, text, &fields)
    }

    /// Returns how the field `name` differs from its counterpart in `base`, or `None` if the field
    /// is unchanged.
    pub fn compare_field(&self, base: &Self, name: &str) -> Option<SymbolChangeKind> {
        match (base.field_sources.get(name), self.field_sources.get(name)) {
            (None, Some(_)) => Some(SymbolChangeKind::Added),
            (Some(_), None) => Some(SymbolChangeKind::Deleted),
            (base_source, source) => (base_source != source).then_some(SymbolChangeKind::Modified),
        }
    }

    /// Returns whether the lines outside the fields equal those of `base`.
    pub fn has_same_header(&self, base: &Self) -> bool {
        self.other_lines == base.other_lines
    }
}
