//! Derives the role and the module name of a file from its path.

use crate::extract::{self, Language};

const DOCUMENT_EXTENSIONS: [&str; 7] = ["md", "markdown", "mdx", "rst", "adoc", "txt", "org"];
/// The stems of files that define the module of their directory.
const DIRECTORY_MODULE_STEMS: [&str; 3] = ["mod", "index", "__init__"];

/// The purpose of a file in its project.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
    rkyv::Portable,
    rkyv::bytecheck::CheckBytes,
)]
#[bytecheck(crate = rkyv::bytecheck)]
#[rkyv(as = Self)]
#[repr(u8)]
pub enum FileRole {
    /// Non-test code in a supported language.
    Source,
    /// A test or test support code in a supported language.
    Test,
    /// Documentation, such as Markdown.
    Document,
    /// Configuration, data, and code in an unsupported language.
    Other,
}

impl FileRole {
    /// Classifies the file `path` by its extension and its language's test conventions.
    pub fn from_path(path: &str) -> Self {
        match Language::from_path(path) {
            Some(_) if extract::is_test_path(path) => Self::Test,
            Some(_) => Self::Source,
            None if has_extension(path, &DOCUMENT_EXTENSIONS) => Self::Document,
            None => Self::Other,
        }
    }
}

/// Returns the name of the module that `path` defines: `auth` for `auth.py` and for `auth/mod.rs`.
pub fn get_module_name(path: &str) -> &str {
    let mut components = path.rsplit('/');
    let file_name = components.next().unwrap_or(path);
    let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
    match components.next() {
        Some(directory) if DIRECTORY_MODULE_STEMS.contains(&stem) => directory,
        _ => stem,
    }
}

/// Returns whether `path` has one of `extensions`, ignoring ASCII case.
pub(super) fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let Some((_, extension)) = path.rsplit_once('.') else { return false };
    extensions.iter().any(|candidate| candidate.eq_ignore_ascii_case(extension))
}
