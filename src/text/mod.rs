//! Decodes, tokenizes, measures and sanitizes text. This module does not depend on repositories.

mod decode;
mod format;
pub mod highlight;
mod notebook;
pub mod print;
mod spelling;
pub mod summary;
pub mod tokens;
mod vocabulary_hash;
pub mod words;

pub use self::decode::{
    decode_byte_order_mark, decode_file, decode_text, normalize_input, read_bounded_text,
};
pub use self::format::Format;
pub use self::notebook::is_notebook;
pub use self::spelling::find_closest_match;

/// Returns the byte offset of `slice` in `text`. Panics if `slice` is not a subslice of `text`.
pub fn get_slice_offset(text: &str, slice: &str) -> usize {
    text.substr_range(slice).expect("`slice` is a subslice of `text`").start
}
