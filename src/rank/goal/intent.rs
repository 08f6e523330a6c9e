//! Infers a goal's task type and target file kind from keywords in the title.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lines::{GoalLine, GoalLineKind};

/// The kind of work that a goal asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "doc comments on the variants would enlarge the MCP schema")]
pub enum TaskType {
    Bug,
    Feature,
    Refactor,
    Test,
    Docs,
    Perf,
    Question,
}

impl Display for TaskType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The kind of file that a goal targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetFileKind {
    Code,
    Tests,
    Documents,
    Configuration,
}

// Keywords are separated by `|` and match whole words; `^` anchors a keyword to the title's start.
// The lists are restrictive because tests and documents are the domain of many programs.
const TEST_KEYWORDS: &str = "^test|^tests|^cover|tests for|test for|test case for|test cases for|\
    add test|add tests|add a test|write test|write tests|write a test|unit tests|regression test|\
    test coverage|flaky|fix the test|fix the tests|update the tests|fix tests";
const DOCS_KEYWORDS: &str = "^doc|^docs|^document|^documentation|^clarify|readme|\
    changelog|release notes|tutorial|typo|typos|the docs|the documentation|the guide|the manual|\
    docs for|documentation for|update docs|improve docs|update documentation|improve documentation";
const CONFIGURATION_KEYWORDS: &str = "^ci|^bump|^pin|^chore|in ci|ci workflow|ci job|ci matrix|\
    ci pipeline|ci config|release workflow|github actions|dockerfile|docker image|makefile|\
    dependabot|pre commit|the dependency|dependency version|lockfile";
const PERF_KEYWORDS: &str = "slow|slower|slowly|faster|speed|speedup|performance|perf|optimize|\
    optimise|latency|quadratic|memory usage|allocations";
const REFACTOR_KEYWORDS: &str = "refactor|refactoring|^rename|^extract|^move|^split|^simplify|\
    ^inline|^deduplicate|clean up|cleanup";
const FEATURE_KEYWORDS: &str = "^add|^allow|^support|^implement|^provide|^introduce|^enable|\
    ^expose|^make|^create|^let|feat|feature|proposal|ability|option to|support for";
const QUESTION_KEYWORDS: &str = "^how|^where|^what|^which|^who|^why|^explain|^when is|^when are|\
    ^when does|^when do";
const BUG_KEYWORDS: &str = "bug|crash|crashes|error|exception|fails|panic|panics|broken|incorrect|\
    incorrectly|wrong|not|doesn|cannot";

/// Returns the task type and the target file kind of a goal's `lines`. `requested_type` overrides
/// the inferred task type.
pub fn infer_intent(
    lines: &[GoalLine],
    requested_type: Option<TaskType>,
) -> (TaskType, TargetFileKind) {
    let title = TitleMatcher::new(lines);
    // A bug report that mentions tests, documents or CI describes a defect of the program itself.
    let is_bug_report = lines.len() > 1 && title.matches_any_keyword(BUG_KEYWORDS);

    let task_type = requested_type.unwrap_or_else(|| infer_task_type(&title, is_bug_report));
    let file_kind = match task_type {
        TaskType::Test => TargetFileKind::Tests,
        TaskType::Docs => TargetFileKind::Documents,
        _ if !is_bug_report && title.matches_any_keyword(CONFIGURATION_KEYWORDS) => {
            TargetFileKind::Configuration
        }
        _ => TargetFileKind::Code,
    };
    (task_type, file_kind)
}

fn infer_task_type(title: &TitleMatcher, is_bug_report: bool) -> TaskType {
    if !is_bug_report && title.matches_any_keyword(TEST_KEYWORDS) {
        TaskType::Test
    } else if !is_bug_report && title.matches_any_keyword(DOCS_KEYWORDS) {
        TaskType::Docs
    } else if title.matches_any_keyword(PERF_KEYWORDS) {
        TaskType::Perf
    } else if !is_bug_report && title.matches_any_keyword(QUESTION_KEYWORDS) {
        TaskType::Question
    } else if title.matches_any_keyword(REFACTOR_KEYWORDS) {
        TaskType::Refactor
    } else if title.matches_any_keyword(FEATURE_KEYWORDS) {
        TaskType::Feature
    } else if !is_bug_report && title.has_question_mark {
        TaskType::Question
    } else {
        TaskType::Bug
    }
}

/// Matches keywords against the title of a goal.
struct TitleMatcher {
    /// The lowercase, space-delimited words, with a leading and a trailing space.
    words: String,
    has_question_mark: bool,
}

impl TitleMatcher {
    fn new(lines: &[GoalLine]) -> Self {
        let title = lines.iter().find(|line| line.kind == GoalLineKind::Title);
        let title = title.map_or_default(|line| line.text.to_lowercase());
        let words: Vec<&str> = title
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty())
            .collect();
        Self {
            words: format!(" {} ", words.join(" ")),
            has_question_mark: title.trim_end().ends_with(['?', '？']),
        }
    }

    fn matches_any_keyword(&self, keywords: &str) -> bool {
        keywords.split('|').any(|keyword| match keyword.strip_prefix('^') {
            Some(prefix) => self.words.starts_with(&format!(" {prefix} ")),
            None => self.words.contains(&format!(" {keyword} ")),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rank::goal::lines::classify_lines;

    #[test]
    fn title_keywords_determine_task_type_and_file_kind() {
        use TargetFileKind::{Code, Configuration, Documents, Tests};
        for (goal, task_type, file_kind) in [
            ("nested blueprints get the wrong url prefix", TaskType::Bug, Code),
            ("Add a --json option to routes", TaskType::Feature, Code),
            ("add tests for the session cookie", TaskType::Test, Tests),
            ("Test client crashes on redirects\nIt raises.", TaskType::Bug, Code),
            ("docs: explain key rotation", TaskType::Docs, Documents),
            ("Rename Pool to Workers", TaskType::Refactor, Code),
            ("how is a request authenticated?", TaskType::Question, Code),
            ("explain the feature flags", TaskType::Question, Code),
            ("are errors retried?", TaskType::Question, Code),
            ("Why does save crash?\nIt raises.", TaskType::Bug, Code),
            ("listing is slow", TaskType::Perf, Code),
            ("Add Python 3.14 to the CI matrix", TaskType::Feature, Configuration),
        ] {
            assert_eq!(infer_intent(&classify_lines(goal), None), (task_type, file_kind), "{goal}");
        }
    }
}
