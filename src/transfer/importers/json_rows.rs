//! Reads another tool's directory of JSON and JSON Lines files. Parsing is lenient, because the
//! schemas differ between versions of a tool.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::text::read_bounded_text;
use crate::transfer::disk::reject_symlinks_below;

const MAX_FILE_BYTES: usize = 64 << 20;

/// Reads the text file at `path`. Returns `ErrorKind::Limit` if the file exceeds
/// [`MAX_FILE_BYTES`].
pub fn read_text(path: &Path) -> Result<String> {
    let file = File::open(path).map_err(Error::io(path))?;
    read_bounded_text(path, file, MAX_FILE_BYTES)
}

/// A directory of JSON files, with the set of files that have been read.
pub struct JsonDirectory<'a> {
    directory: &'a Path,
    read_paths: BTreeSet<PathBuf>,
    /// One description for each row that is not a JSON object.
    invalid_rows: Vec<String>,
}

impl<'a> JsonDirectory<'a> {
    pub fn new(directory: &'a Path) -> Self {
        Self { directory, read_paths: BTreeSet::new(), invalid_rows: Vec::new() }
    }

    /// Returns the rows of the `.jsonl` file, or the single row of the `.json` file, at
    /// `relative_path`. A missing or empty file has no rows.
    pub fn read_rows(&mut self, relative_path: impl AsRef<Path>) -> Result<Vec<JsonRow>> {
        let relative_path = relative_path.as_ref();
        let path = self.directory.join(relative_path);
        reject_symlinks_below(self.directory, &path)?;
        let text = if path.is_file() { read_text(&path)? } else { String::new() };
        self.read_paths.insert(path);

        let is_json_lines = relative_path.extension().is_some_and(|extension| extension == "jsonl");
        let documents = if is_json_lines { text.lines().collect() } else { vec![text.as_str()] };
        let mut rows = Vec::new();
        for document in documents.into_iter().filter(|document| !document.trim().is_empty()) {
            match serde_json::from_str(document) {
                Ok(object @ Value::Object(_)) => rows.push(JsonRow(object)),
                _ => self
                    .invalid_rows
                    .push(format!("unreadable rows of {}", relative_path.display())),
            }
        }
        Ok(rows)
    }

    /// Returns one description for each invalid row, and for each file that was not read.
    pub fn list_skipped_items(self) -> Vec<String> {
        let mut descriptions = self.invalid_rows;
        for entry in
            ignore::WalkBuilder::new(self.directory).standard_filters(false).build().flatten()
        {
            let path = entry.path();
            if !path.is_dir() && !self.read_paths.contains(path) {
                descriptions.push(describe_file(path.strip_prefix(self.directory).unwrap_or(path)));
            }
        }
        descriptions
    }
}

/// Returns the name of a top-level file, or `files in DIRECTORY/` for a nested `relative_path`.
fn describe_file(relative_path: &Path) -> String {
    let mut components = relative_path.iter();
    let top_level = components.next().unwrap_or_default().display();
    if components.next().is_some() {
        format!("files in {top_level}/")
    } else {
        top_level.to_string()
    }
}

/// A JSON object. Its getters return an empty value for a field that is missing or has another
/// type.
#[derive(Default)]
pub struct JsonRow(pub Value);

impl JsonRow {
    /// Returns the trimmed string in `field`.
    pub fn get_str(&self, field: &str) -> &str {
        self.0[field].as_str().unwrap_or_default().trim()
    }

    /// Returns the trimmed string in `field`, or `None` if the string is empty.
    pub fn get_non_empty_field(&self, field: &str) -> Option<String> {
        match self.get_str(field) {
            "" => None,
            text => Some(text.to_owned()),
        }
    }

    pub fn get_count(&self, field: &str) -> usize {
        self.0[field].as_u64().unwrap_or_default() as usize
    }

    pub fn get_timestamp(&self, field: &str) -> Option<Timestamp> {
        self.get_str(field).parse().ok()
    }

    /// Returns `true` if `field` is the boolean `true` or the string `"true"` in any case.
    pub fn is_field_true(&self, field: &str) -> bool {
        self.0[field] == true || self.get_str(field).eq_ignore_ascii_case("true")
    }

    /// Returns the value of `field`. If `field` ends with `_json`, parses the string value as JSON.
    pub fn get_nested_row(&self, field: &str) -> Self {
        if field.ends_with("_json") {
            Self(serde_json::from_str(self.get_str(field)).unwrap_or_default())
        } else {
            Self(self.0[field].clone())
        }
    }

    /// Returns the elements of the array in `field`.
    pub fn get_rows(&self, field: &str) -> Vec<Self> {
        match self.get_nested_row(field).0 {
            Value::Array(elements) => elements.into_iter().map(Self).collect(),
            _ => Vec::new(),
        }
    }

    /// Returns the trimmed strings of the array in `field`.
    pub fn get_strings(&self, field: &str) -> Vec<String> {
        let elements = self.get_rows(field);
        elements
            .iter()
            .filter_map(|element| element.0.as_str())
            .map(|text| text.trim().to_owned())
            .collect()
    }

    /// Formats the array in `field` with its name, as in `next steps: one, two`. Returns an empty
    /// string for an empty array.
    pub fn format_labeled_list(&self, field: &str) -> String {
        let items = self.get_strings(field);
        if items.is_empty() {
            return String::new();
        }
        let label = field.trim_end_matches("_json").replace('_', " ");
        format!("{label}: {}", items.join(", "))
    }
}
