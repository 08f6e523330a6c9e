//! Restores the exact original content of an edited file. Configuration files contain credentials,
//! so a patch stores only byte ranges and whitespace.

use serde::{Deserialize, Serialize};

/// The instructions that rebuild a file's original content from its edited content.
#[derive(Serialize, Deserialize)]
pub struct UndoPatch {
    #[serde(rename = "edited")]
    edited_hash: String,
    /// The segments of the original content, or `None` if the file did not exist.
    #[serde(rename = "pieces")]
    segments: Option<Vec<PatchSegment>>,
}

/// A contiguous segment of the original content.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum PatchSegment {
    /// The start and end offsets of a range of the edited content.
    Copy(usize, usize),
    /// A whitespace character that the edit removed.
    Whitespace(char),
}

impl UndoPatch {
    /// Computes the patch from `edited` back to `original`. Returns `None` if the edit removed a
    /// non-whitespace character.
    pub fn new(original: Option<&str>, edited: &str) -> Option<Self> {
        let segments = match original {
            Some(original) => Some(compute_segments(original, edited)?),
            None => None,
        };
        Some(Self { edited_hash: hash_text(edited), segments })
    }

    /// Returns the original content, or `Some(None)` if the file did not exist. Returns `None` if
    /// `content` has changed since the edit, or the patch is invalid.
    pub fn restore_original_content(&self, content: &str) -> Option<Option<String>> {
        if hash_text(content) != self.edited_hash {
            return None;
        }
        let Some(segments) = &self.segments else { return Some(None) };

        let mut original = String::new();
        let mut offset = 0;
        for segment in segments {
            match *segment {
                PatchSegment::Copy(start, end) if start >= offset => {
                    original += content.get(start..end)?;
                    offset = end;
                }
                PatchSegment::Whitespace(character) if character.is_whitespace() => {
                    original.push(character);
                }
                _ => return None,
            }
        }
        Some(Some(original))
    }
}

/// Computes the segments that rebuild `original` from `edited`. Returns `None` unless `original`,
/// ignoring whitespace, is a subsequence of `edited`.
fn compute_segments(original: &str, edited: &str) -> Option<Vec<PatchSegment>> {
    let mut segments = Vec::new();
    let mut offset = 0;
    for character in original.chars() {
        if character.is_whitespace() && !edited[offset..].starts_with(character) {
            segments.push(PatchSegment::Whitespace(character));
            continue;
        }
        let start = offset + edited[offset..].find(character)?;
        offset = start + character.len_utf8();
        match segments.last_mut() {
            Some(PatchSegment::Copy(_, end)) if *end == start => *end = offset,
            _ => segments.push(PatchSegment::Copy(start, offset)),
        }
    }
    Some(segments)
}

fn hash_text(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_string()
}
