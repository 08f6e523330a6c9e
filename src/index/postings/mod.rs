//! The inverted index of a batch of documents, in tantivy's file format.
//!
//! This module inverts documents and passes the postings to tantivy's serializer. tantivy's
//! `IndexWriter` would tokenize and hash every term of every word; [`PostingsWriter`] hashes each
//! word once, and splits and stems each distinct word once.

mod reader;
mod segment_files;
mod writer;

pub use self::reader::PostingsReader;
pub use self::writer::PostingsWriter;

/// The part of a document in which a term occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexField {
    /// The text of a symbol, excluding its nested symbols.
    Body,
    /// The doc comment, which is also part of the body.
    Comment,
    /// The name of a symbol, or the module name of a file.
    Name,
    /// The name as a single case-folded, unstemmed term.
    Exact,
    /// The path of a file.
    Path,
}

impl IndexField {
    /// All fields, in ascending order of field id.
    const ALL: [Self; 5] = [Self::Body, Self::Comment, Self::Name, Self::Exact, Self::Path];

    fn to_tantivy_field(self) -> tantivy::schema::Field {
        tantivy::schema::Field::from_field_id(self as u32)
    }
}

/// The name and content of each file of a single-segment tantivy index.
#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct PostingFiles(Vec<(String, Vec<u8>)>);

#[cfg(test)]
mod tests {
    use rkyv::rancor::Failure;
    use tantivy::directory::OwnedBytes;

    use super::*;

    fn open_reader(writer: PostingsWriter) -> PostingsReader {
        let bytes = rkyv::to_bytes::<Failure>(&writer.into_files().unwrap()).unwrap();
        let files = rkyv::access::<ArchivedPostingFiles, Failure>(&bytes).unwrap();
        PostingsReader::open(files, |content| OwnedBytes::new(content.to_vec())).unwrap()
    }

    fn read_postings(reader: &PostingsReader, field: IndexField, term: &str) -> Vec<(u32, u32)> {
        let mut postings = Vec::new();
        reader.for_each_document(field, term, |id, count| postings.push((id, count))).unwrap();
        postings
    }

    /// `segment_files` relies on the layout of tantivy's files, which its API does not guarantee.
    #[test]
    fn tantivy_version_is_pinned_exactly() {
        let manifest: toml::Table = include_str!("../../../Cargo.toml").parse().unwrap();
        let requirement = manifest["dependencies"]["tantivy"]["version"].as_str().unwrap();
        assert!(requirement.starts_with('='), "{requirement}");
    }

    #[test]
    fn postings_round_trip_across_compressed_blocks() {
        let mut writer = PostingsWriter::default();
        let mut expected = Vec::new();
        for id in 0..1000 {
            let count = id % 4;
            writer.add_text(IndexField::Body, &"cart ".repeat(count as usize));
            writer.end_document();
            if count > 0 {
                expected.push((id, count));
            }
        }
        assert_eq!(read_postings(&open_reader(writer), IndexField::Body, "cart"), expected);
    }

    #[test]
    fn each_field_has_only_its_own_terms() {
        let mut writer = PostingsWriter::default();
        for field in IndexField::ALL {
            writer.add_term(field, &format!("{field:?}"));
        }
        writer.end_document();
        let reader = open_reader(writer);

        for field in IndexField::ALL {
            let mut terms = Vec::new();
            reader.for_each_term(field, "", |term| terms.push(term.to_owned())).unwrap();
            assert_eq!(terms, [format!("{field:?}")]);
        }
    }

    #[test]
    fn compound_identifier_is_indexed_by_its_parts_and_as_a_whole() {
        let mut writer = PostingsWriter::default();
        assert_eq!(writer.add_text(IndexField::Body, "url getUrl get_url"), 7);
        writer.end_document();
        let reader = open_reader(writer);

        assert_eq!(read_postings(&reader, IndexField::Body, "url"), [(0, 3)]);
        assert_eq!(read_postings(&reader, IndexField::Body, "geturl"), [(0, 2)]);
        assert!(read_postings(&reader, IndexField::Body, "cart").is_empty());
    }
}
