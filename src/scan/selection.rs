//! Selects the files that the patterns of a rule match. A pattern that matches no file is an error.

use super::RuleScanner;
use super::finding::ConfiguredRule;
use crate::error::{Error, Result};
use crate::index::FileRole;
use crate::repo_path::RepoPath;
use crate::resolve::FileId;
use crate::text;
use crate::workspace::config::{PathMatcher, strip_negation};
use crate::workspace::scan_config::GlobPattern;

/// The files that a list of patterns matches.
pub struct FileSelection<'a> {
    /// For each selected file, the outermost path that matched: an ancestor directory or the file.
    matched_paths: Vec<Option<&'a RepoPath>>,
}

impl<'a> FileSelection<'a> {
    pub fn contains(&self, file: FileId) -> bool {
        self.get_matched_path(file).is_some()
    }

    /// Returns the outermost path through which `file` is selected.
    pub fn get_matched_path(&self, file: FileId) -> Option<&'a RepoPath> {
        self.matched_paths[file.0 as usize]
    }

    /// Returns the length of the matched path of `file`, which is greater for a narrower match.
    pub fn get_specificity(&self, file: FileId) -> Option<usize> {
        self.get_matched_path(file).map(|path| path.len())
    }

    pub fn iter_files(&self) -> impl Iterator<Item = FileId> {
        (0..self.matched_paths.len() as u32).map(FileId).filter(|&file| self.contains(file))
    }
}

/// The file role that each pattern of a rule must match at least once.
#[derive(Clone, Copy, PartialEq)]
pub enum RequiredRole {
    Any,
    /// Production code or test code.
    Code,
    /// Production code.
    Source,
}

impl RequiredRole {
    pub fn from_include_tests(include_tests: bool) -> Self {
        if include_tests { Self::Code } else { Self::Source }
    }

    fn is_satisfied_by(self, role: FileRole) -> bool {
        match self {
            Self::Any => true,
            Self::Code => matches!(role, FileRole::Source | FileRole::Test),
            Self::Source => role == FileRole::Source,
        }
    }
}

impl<'a> RuleScanner<'a> {
    /// Returns the files that `patterns` match. In the working tree, returns an error if a pattern
    /// matches neither a file with `required_role` nor a path that is not checked out.
    pub(super) fn select_files(
        &self,
        rule: ConfiguredRule,
        patterns: &[GlobPattern],
        required_role: RequiredRole,
    ) -> Result<FileSelection<'a>> {
        let snapshot = self.snapshot;
        let mut matched_paths = vec![None; snapshot.iter_files().len()];
        let mut has_absent_match = false;
        for GlobPattern(pattern) in patterns {
            let negated_pattern = strip_negation(pattern);
            let is_negated = negated_pattern.is_some();
            let pattern = negated_pattern.unwrap_or(pattern);
            let matcher = compile_pattern(rule, pattern)?;
            let literal_prefix = extract_literal_prefix(pattern);

            let mut matched_roles = Vec::new();
            for file in snapshot.find_files_with_prefix(literal_prefix) {
                let path = snapshot.get_path(file);
                if !matcher.matches(path) {
                    continue;
                }
                matched_roles.push(snapshot.get_role(file));
                let matched_path = &mut matched_paths[file.0 as usize];
                if is_negated {
                    *matched_path = None;
                } else if matched_path.is_none() {
                    *matched_path = Some(find_outermost_match(&matcher, path));
                }
            }

            let is_satisfied =
                matched_roles.iter().any(|&role| is_negated || required_role.is_satisfied_by(role));
            if !is_satisfied && self.is_working_tree() {
                if !self.coverage.matches_absent_path(&matcher, literal_prefix) {
                    return Err(self.build_unmatched_pattern_error(rule, pattern, &matched_roles));
                }
                has_absent_match = true;
            }
        }

        let is_empty = !has_absent_match && matched_paths.iter().all(Option::is_none);
        if is_empty && !patterns.is_empty() && self.is_working_tree() {
            let hint = "list the patterns to include before those that start with `!`";
            return Err(rule.build_config_error("its negated patterns exclude every file", hint));
        }
        Ok(FileSelection { matched_paths })
    }

    /// Returns the files with `required_role` that `patterns` match; empty `patterns` match all
    /// files. Excludes the exceptions of `rule` and the files of external repositories.
    pub(super) fn select_scope(
        &self,
        rule: ConfiguredRule,
        patterns: &[GlobPattern],
        required_role: RequiredRole,
    ) -> Result<FileSelection<'a>> {
        let mut scope = self.select_files(rule, patterns, required_role)?;
        let exceptions = self.select_files(rule, rule.options.except, RequiredRole::Any)?;
        for (file, matched_path) in self.snapshot.iter_files().zip(&mut scope.matched_paths) {
            let path = self.snapshot.get_path(file);
            if exceptions.contains(file)
                || self.coverage.is_external(path)
                || !required_role.is_satisfied_by(self.snapshot.get_role(file))
            {
                *matched_path = None;
            } else if patterns.is_empty() {
                *matched_path = Some(path);
            }
        }
        Ok(scope)
    }

    /// Returns the error for a `pattern` whose matches have only the unsuitable `matched_roles`.
    fn build_unmatched_pattern_error(
        &self,
        rule: ConfiguredRule,
        pattern: &str,
        matched_roles: &[FileRole],
    ) -> Error {
        if matched_roles.contains(&FileRole::Test) {
            let hint = "remove it or, in a rule on imports, set `tests = true`";
            return rule.build_config_error(&format!("`{pattern}` matches only test code"), hint);
        }
        if !matched_roles.is_empty() {
            let problem = format!("`{pattern}` matches no code in a supported language");
            return rule.build_config_error(&problem, "correct or remove it");
        }

        let file_paths = self.snapshot.iter_files().map(|file| self.snapshot.get_path(file));
        let candidates = file_paths
            .flat_map(|path| path.ancestor_dirs().chain([path]))
            .filter(|path| !path.is_root())
            .map(RepoPath::as_str);
        let hint = match text::find_closest_match(pattern.trim_end_matches(['/', '*']), candidates)
        {
            Some(path) => format!("did you mean `{path}`?"),
            None => "patterns are relative to the repository root, as in .gitignore".to_owned(),
        };
        rule.build_config_error(&format!("`{pattern}` matches no file"), &hint)
    }
}

fn compile_pattern(rule: ConfiguredRule, pattern: &str) -> Result<PathMatcher> {
    PathMatcher::try_from(vec![pattern.to_owned()]).map_err(|cause| {
        rule.build_config_error(&cause.to_string(), "correct the pattern").with_source(cause)
    })
}

/// Returns the outermost ancestor directory of `path` that `matcher` matches, or `path` if no
/// ancestor matches.
fn find_outermost_match<'p>(matcher: &PathMatcher, path: &'p RepoPath) -> &'p RepoPath {
    let mut directories = path.ancestor_dirs().rev().filter(|directory| !directory.is_root());
    directories.find(|directory| matcher.matches(directory)).unwrap_or(path)
}

/// Returns a prefix of every path that `pattern` matches, so that other paths can be skipped.
fn extract_literal_prefix(pattern: &str) -> &str {
    let pattern = pattern.trim().trim_end_matches('/');
    if !pattern.contains('/') {
        // An unanchored pattern matches at any depth.
        return "";
    }
    let path = pattern.trim_start_matches("./").trim_start_matches('/');
    path.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default().trim_end_matches('/')
}

#[cfg(test)]
mod tests {
    use super::extract_literal_prefix;

    #[test]
    fn literal_prefix_ends_before_first_wildcard() {
        assert_eq!(extract_literal_prefix("./src/db/*.rs"), "src/db");
        assert_eq!(extract_literal_prefix("/src/a{b,c}"), "src/a");
    }

    #[test]
    fn unanchored_pattern_has_no_literal_prefix() {
        assert_eq!(extract_literal_prefix("db/"), "");
    }
}
