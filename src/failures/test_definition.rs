//! Locates a failed test in its source file. Output that does not list individual tests cannot show
//! that a test was deleted or, under `go test`, skipped.

use serde::{Deserialize, Serialize};

use super::{CheckTool, ParsedFailure};

/// The definition of a test at the time of the failure.
#[derive(Debug, Serialize, Deserialize)]
pub struct TestDefinition {
    pub path: String,
    name: String,
    /// The number of `Skip` calls in a Go test.
    skip_count: usize,
}

impl TestDefinition {
    /// Finds the test of `failure` in the files that `failure` refers to. `read_file` returns a
    /// file's text. Returns `None` for a generated or inherited test.
    pub fn find_for_failure(
        failure: &ParsedFailure,
        read_file: impl Fn(&str) -> Option<String>,
    ) -> Option<Self> {
        let subject = failure.subject.as_deref()?;
        let (path, name) = match failure.tool {
            CheckTool::Pytest => {
                let (path, test) = subject.split('[').next()?.split_once("::")?;
                (path, test.rsplit("::").next()?)
            }
            CheckTool::Jest | CheckTool::Vitest => {
                let (path, test) = subject.split_once(" > ")?;
                (path, test.rsplit(" > ").next()?)
            }
            CheckTool::Unittest => (failure.path.as_deref()?, subject.rsplit('.').next()?),
            CheckTool::GoTest => (failure.path.as_deref()?, subject.split('/').next()?),
            CheckTool::NodeTest => (failure.path.as_deref()?, subject),
            _ => return None,
        };
        let source = read_file(path)?;
        contains_word(&source, name).then(|| Self {
            path: path.to_owned(),
            name: name.to_owned(),
            skip_count: count_go_skips(&source, name),
        })
    }

    /// Returns `true` if `source`, the current text of `self.path`, defines the test and adds no
    /// `Skip` call.
    pub fn is_intact(&self, source: &str) -> bool {
        contains_word(source, &self.name) && count_go_skips(source, &self.name) <= self.skip_count
    }
}

fn contains_word(source: &str, word: &str) -> bool {
    let is_identifier_part = |character: char| character.is_alphanumeric() || character == '_';
    source.match_indices(word).any(|(start, _)| {
        !source[..start].ends_with(is_identifier_part)
            && !source[start + word.len()..].starts_with(is_identifier_part)
    })
}

fn count_go_skips(source: &str, test_name: &str) -> usize {
    let Some((_, rest)) = source.split_once(&format!("func {test_name}(")) else { return 0 };
    rest.split("\n}").next().unwrap_or_default().matches(".Skip").count()
}
