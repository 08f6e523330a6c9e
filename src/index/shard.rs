//! Shards of a snapshot's inverted index. Shards have no file in common, so they can be scored in
//! parallel, and the working set of one shard fits in the CPU cache.

use super::postings::IndexField;
use super::segment::Segment;
use crate::extract::SymbolKind;
use crate::resolve::{FileId, SymbolId};

/// A view of one segment that excludes its dead slots.
pub struct IndexShard<'a> {
    pub(super) segment: &'a Segment,
    /// The file in each slot, or `None` for a dead slot.
    pub(super) files: &'a [Option<FileId>],
}

/// The occurrences of a term in one symbol, with the symbol's properties that scoring needs.
#[derive(Clone, Copy)]
pub struct Posting {
    pub symbol: SymbolId,
    /// The term frequency.
    pub count: u32,
    /// The number of terms in the symbol's body, excluding nested symbols.
    pub length: u32,
    /// The number of terms in the symbol's name.
    pub name_length: u16,
    pub kind: SymbolKind,
    /// Whether the symbol is a test, regardless of the role of its file.
    pub is_test: bool,
}

impl IndexShard<'_> {
    /// Calls `visit` for each live symbol that contains `term` in `field`, in slot order.
    /// Omits the symbols of kind [`SymbolKind::Field`].
    pub fn for_each_posting(&self, field: IndexField, term: &str, mut visit: impl FnMut(Posting)) {
        self.for_each_live_posting(field, term, |posting| {
            if posting.kind != SymbolKind::Field {
                visit(posting);
            }
        });
    }

    /// Calls `visit` for each live symbol of any kind that contains `term` in `field`.
    pub(super) fn for_each_live_posting(
        &self,
        field: IndexField,
        term: &str,
        mut visit: impl FnMut(Posting),
    ) {
        self.segment.for_each_document(field, term, |document, count| {
            if let Some(file) = self.files[document.slot.to_native() as usize] {
                visit(Posting {
                    symbol: SymbolId { file, index: document.index.into() },
                    count,
                    length: document.length.into(),
                    name_length: document.name_length.into(),
                    kind: document.kind,
                    is_test: document.is_test,
                });
            }
        });
    }
}
