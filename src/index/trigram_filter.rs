//! A Bloom filter of the trigrams of each file in a segment, which lets a text search skip files.
//!
//! The filters form one byte matrix. A file owns a range of columns, in proportion to its number of
//! distinct trigrams. A trigram sets two bits of one byte, in a row that is the same for every file,
//! so a query reads one contiguous row for each trigram.

use xxhash_rust::xxh3::xxh3_64;

const ROW_COUNT: usize = 256;
/// The filter size for each distinct trigram. About one in eight absent trigrams is a false positive.
const BITS_PER_TRIGRAM: usize = 5;
/// The width of the id to which a trigram is hashed.
const TRIGRAM_ID_BITS: u32 = 20;
/// The bit of each byte of a trigram that distinguishes the ASCII letter cases.
const CASE_BITS: u32 = 0x20_20_20;
/// The multiplier of Fibonacci hashing.
const HASH_MULTIPLIER: u32 = 0x9E37_79B1;

/// A condition on the trigrams of a file, ignoring ASCII case.
#[derive(Clone, Debug, PartialEq)]
pub enum TrigramQuery {
    Trigram(TrigramProbe),
    /// A conjunction, which is true if it is empty.
    All(Vec<Self>),
    /// A disjunction, which is false if it is empty.
    Any(Vec<Self>),
}

impl TrigramQuery {
    /// The query that every file satisfies.
    pub const TRUE: Self = Self::All(Vec::new());

    /// Returns a query that every file that contains `literal` satisfies.
    pub fn from_literal(literal: &[u8]) -> Self {
        let probes = iter_trigram_ids(literal).map(TrigramProbe::new);
        Self::All(probes.map(Self::Trigram).collect())
    }

    /// Returns the number of trigrams in the query.
    pub fn count_trigrams(&self) -> usize {
        match self {
            Self::Trigram(_) => 1,
            Self::All(queries) | Self::Any(queries) => {
                queries.iter().map(Self::count_trigrams).sum()
            }
        }
    }
}

/// The position of a trigram in the filter of any file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrigramProbe {
    row: u8,
    bit_mask: u8,
    column_hash: u32,
}

impl TrigramProbe {
    fn new(trigram_id: u32) -> Self {
        let hash = xxh3_64(&trigram_id.to_le_bytes());
        let [row, first_bit, second_bit, ..] = hash.to_le_bytes();
        let bit_mask = 1 << (first_bit % 8) | 1 << (second_bit % 8);
        Self { row, bit_mask, column_hash: (hash >> u32::BITS) as u32 }
    }

    /// Returns the trigram's column in a filter with `column_count` columns.
    fn get_column(self, column_count: usize) -> usize {
        ((u64::from(self.column_hash) * column_count as u64) >> u32::BITS) as usize
    }
}

fn iter_trigram_ids(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.array_windows().map(|&[first, second, third]| {
        let folded = u32::from_le_bytes([first, second, third, 0]) | CASE_BITS;
        folded.wrapping_mul(HASH_MULTIPLIER) >> (u32::BITS - TRIGRAM_ID_BITS)
    })
}

/// The stored filters of a batch of files.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct TrigramFilters {
    /// The first column of each slot, followed by the total number of columns.
    column_starts: Vec<u32>,
    /// The matrix, in row-major order.
    matrix: Vec<u8>,
}

impl ArchivedTrigramFilters {
    /// Returns `false` only if the file in `slot` does not satisfy `query`.
    pub fn may_match(&self, slot: u32, query: &TrigramQuery) -> bool {
        let start = self.column_starts[slot as usize].to_native() as usize;
        let end = self.column_starts[slot as usize + 1].to_native() as usize;
        let filter = FileFilter {
            bytes: &self.matrix[start..],
            row_length: self.matrix.len() / ROW_COUNT,
            column_count: end - start,
        };
        filter.may_match(query)
    }
}

/// A view of the columns of one file.
struct FileFilter<'a> {
    /// The matrix, starting at the file's first column.
    bytes: &'a [u8],
    row_length: usize,
    column_count: usize,
}

impl FileFilter<'_> {
    fn may_match(&self, query: &TrigramQuery) -> bool {
        match query {
            TrigramQuery::Trigram(_) if self.column_count == 0 => false,
            TrigramQuery::Trigram(probe) => {
                let row_start = usize::from(probe.row) * self.row_length;
                let byte = self.bytes[row_start + probe.get_column(self.column_count)];
                byte & probe.bit_mask == probe.bit_mask
            }
            TrigramQuery::All(queries) => queries.iter().all(|query| self.may_match(query)),
            TrigramQuery::Any(queries) => queries.iter().any(|query| self.may_match(query)),
        }
    }
}

/// Accumulates files in memory and builds [`TrigramFilters`].
pub struct TrigramFilterWriter {
    column_starts: Vec<u32>,
    rows: Vec<Vec<u8>>,
    /// A bit set of trigram ids, which is empty between files.
    seen_ids: Vec<u64>,
}

impl Default for TrigramFilterWriter {
    fn default() -> Self {
        Self {
            column_starts: vec![0],
            rows: vec![Vec::new(); ROW_COUNT],
            seen_ids: vec![0; (1 << TRIGRAM_ID_BITS) / 64],
        }
    }
}

impl TrigramFilterWriter {
    /// Adds the filter of a file with `content` in the next slot.
    pub fn add_file(&mut self, content: &[u8]) {
        let trigram_ids = self.collect_distinct_ids(content);
        let column_count = (trigram_ids.len() * BITS_PER_TRIGRAM).div_ceil(ROW_COUNT * 8);
        let start = self.rows[0].len();
        for row in &mut self.rows {
            row.resize(start + column_count, 0);
        }
        for probe in trigram_ids.into_iter().map(TrigramProbe::new) {
            let row = &mut self.rows[usize::from(probe.row)];
            row[start + probe.get_column(column_count)] |= probe.bit_mask;
        }
        self.column_starts.push((start + column_count) as u32);
    }

    pub fn into_filters(self) -> TrigramFilters {
        TrigramFilters { column_starts: self.column_starts, matrix: self.rows.concat() }
    }

    fn collect_distinct_ids(&mut self, content: &[u8]) -> Vec<u32> {
        let mut ids = vec![0; content.len().min(1 << TRIGRAM_ID_BITS) + 1];
        let mut id_count = 0;
        // The loop has no branch on whether an id is new, because that branch is unpredictable.
        for id in iter_trigram_ids(content) {
            let word = &mut self.seen_ids[id as usize / 64];
            let bit = 1 << (id % 64);
            ids[id_count] = id;
            id_count += usize::from(*word & bit == 0);
            *word |= bit;
        }
        ids.truncate(id_count);
        for &id in &ids {
            self.seen_ids[id as usize / 64] = 0;
        }
        ids
    }
}

#[cfg(test)]
mod tests {
    use rkyv::rancor::Panic;

    use super::*;

    #[test]
    fn filter_accepts_every_substring_and_rejects_most_other_strings() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut generate_text =
            |length| -> Vec<u8> { (0..length).map(|_| random.alphanumeric() as u8).collect() };
        let contents = [0, 2, 3, 40, 500, 3000].map(&mut generate_text);
        let mut writer = TrigramFilterWriter::default();
        for content in &contents {
            writer.add_file(content);
        }
        let bytes = rkyv::to_bytes::<Panic>(&writer.into_filters()).unwrap();
        let filters = rkyv::access::<ArchivedTrigramFilters, Panic>(&bytes).unwrap();

        for (slot, content) in (0..).zip(&contents) {
            let uppercase_query = TrigramQuery::from_literal(&content.to_ascii_uppercase());
            assert!(filters.may_match(slot, &uppercase_query));
            let false_positives = (0..1000).filter(|_| {
                filters.may_match(slot, &TrigramQuery::from_literal(&generate_text(6)))
            });
            assert!(false_positives.count() < 10);
        }
    }
}
