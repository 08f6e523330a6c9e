//! Serializes inverted postings as the files of a tantivy index.
//!
//! tantivy exposes its postings serializer, but no way to commit the result as a segment. This
//! module commits an empty segment, rewrites the schema in `meta.json` and replaces three of the
//! segment's files. That depends on tantivy's file layout, so `Cargo.toml` pins its exact version,
//! and the tests of the parent module check the round trip.

use std::io;
use std::path::{Path, PathBuf};

use tantivy::directory::RamDirectory;
use tantivy::index::SegmentComponent;
use tantivy::postings::InvertedIndexSerializer;
use tantivy::schema::{IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Directory, Index, IndexMeta, TantivyDocument};

use super::{IndexField, PostingFiles};

const META_FILE: &str = "meta.json";
/// The memory budget of the tantivy writer, which receives no documents.
const EMPTY_WRITER_BYTES: usize = 1 << 20;

/// Returns the files of an index whose terms and postings `write_fields` serializes.
pub fn build_segment_files(
    write_fields: impl FnOnce(&mut InvertedIndexSerializer) -> io::Result<()>,
) -> tantivy::Result<PostingFiles> {
    let directory = RamDirectory::create();
    let index = create_empty_segment(&directory)?;
    let segment = index.searchable_segments()?.remove(0);
    for component in
        [SegmentComponent::Terms, SegmentComponent::Postings, SegmentComponent::Positions]
    {
        directory.delete(&segment.relative_path(component)).map_err(io::Error::other)?;
    }

    let mut serializer = InvertedIndexSerializer::open(&segment)?;
    write_fields(&mut serializer)?;
    serializer.close()?;

    let mut files = Vec::new();
    for path in index.directory().list_managed_files().into_iter().chain([PathBuf::from(META_FILE)])
    {
        if let Some(name) = path.to_str()
            && let Ok(content) = directory.atomic_read(&path)
        {
            files.push((name.to_owned(), content));
        }
    }
    Ok(PostingFiles(files))
}

/// Creates an index with one empty segment in `directory`. The segment supplies the files that a
/// reader requires in addition to the postings.
fn create_empty_segment(directory: &RamDirectory) -> tantivy::Result<Index> {
    // A writer zeroes megabytes of memory for each field, so the fields are added after the commit.
    let index = Index::builder()
        .schema(Schema::builder().build())
        .single_segment_index_writer::<TantivyDocument>(directory.clone(), EMPTY_WRITER_BYTES)?
        .finalize()?;
    let metadata = IndexMeta { schema: build_schema(), ..index.load_metas()? };
    directory.atomic_write(Path::new(META_FILE), &serde_json::to_vec(&metadata)?)?;
    Index::open(directory.clone())
}

/// Builds a schema in which each [`IndexField`] has term frequencies, but no positions or norms.
fn build_schema() -> Schema {
    let indexing = TextFieldIndexing::default()
        .set_tokenizer("raw")
        .set_fieldnorms(false)
        .set_index_option(IndexRecordOption::WithFreqs);
    let options = TextOptions::default().set_indexing_options(indexing);
    let mut schema = Schema::builder();
    for field in IndexField::ALL {
        schema.add_text_field(&format!("{field:?}"), options.clone());
    }
    schema.build()
}
