//! The findings that rules report, and their construction.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::{RuleScanner, baseline};
use crate::error::{Error, ErrorKind};
use crate::graph::FileLine;
use crate::resolve::{Edge, EdgeTarget, FileId};
use crate::text::print;
use crate::workspace::scan_config::{RuleOptions, Severity};

const MAX_SOURCE_LINE_CHARS: usize = 200;

/// The kind of rule that a finding violates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RuleKind {
    /// A lower layer depends on a higher one.
    Layers,
    /// A file has a forbidden dependency.
    Forbidden,
    /// A file has a dependency that is not in its allowlist.
    Allowed,
    /// One of a set of independent modules depends on another.
    Independent,
    /// A private module is imported from outside its scope.
    Private,
    /// Imports form a cycle.
    Cycle,
    /// Production code imports test code.
    TestImport,
    /// A file is unused.
    UnusedFile,
    /// A definition or its export is unused.
    UnusedExport,
    /// A file or function exceeds a limit.
    Limit,
    /// A local import resolves to no file.
    BrokenImport,
    /// A file has a syntax error.
    SyntaxError,
}

impl Display for RuleKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// One rule table of the configuration: its kind, and the options that all kinds have.
#[derive(Clone, Copy)]
pub(super) struct ConfiguredRule<'a> {
    pub kind: RuleKind,
    pub options: RuleOptions<'a>,
}

impl ConfiguredRule<'_> {
    /// Returns a configuration error for this rule, with `problem` in the message and the given
    /// `hint`.
    pub fn build_config_error(self, problem: &str, hint: &str) -> Error {
        let name = self.options.name.map(|name| format!(" `{name}`")).unwrap_or_default();
        let message = format!("taskpack.toml: {} rule{name}: {problem}", self.kind);
        Error::new(ErrorKind::Config, message, hint)
    }
}

/// One violation of a rule.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ScanFinding {
    /// The kind of the violated rule.
    pub rule: RuleKind,
    /// The rule's `name` in the configuration.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The severity of the violation.
    pub level: Severity,
    /// The path of the violating file.
    pub path: String,
    /// The 1-based number of the violating line.
    pub line: u32,
    /// The description of the violation.
    pub message: String,
    /// The rationale that the configuration gives for the rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The text of the line, trimmed and truncated.
    pub source: String,
    /// The chain of imports that causes the violation, starting at `line`.
    pub chain: Vec<ImportStep>,
    /// For a cycle, a minimal set of imports whose removal makes its component acyclic.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cut: Vec<ImportStep>,
    /// The entries that identify the finding in a baseline. A cycle has one entry per dependency;
    /// any other finding has a single entry.
    #[serde(skip)]
    pub(crate) baseline_entries: Vec<String>,
    /// The length of the line in UTF-16 code units, for SARIF.
    #[serde(skip)]
    pub(crate) line_length_utf16: usize,
    #[serde(skip)]
    pub(super) file: FileId,
}

impl ScanFinding {
    /// Sets `source` and `line_length_utf16` from `file_lines`, the lines of the finding's file.
    pub(super) fn attach_source_line(&mut self, file_lines: &[&str]) {
        let line = file_lines.get(self.line as usize - 1).copied().unwrap_or_default();
        self.source = print::truncate_chars(line.trim(), MAX_SOURCE_LINE_CHARS).into_owned();
        self.line_length_utf16 = line.encode_utf16().count();
    }
}

/// One import in a dependency chain.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ImportStep {
    /// The path of the importing file.
    pub path: String,
    /// The line number of the import.
    pub line: u32,
    /// The imported file, directory or external package.
    pub to: String,
    /// Whether the import is type-only.
    pub type_only: bool,
}

impl RuleScanner<'_> {
    /// Creates a finding of `rule` at `location`. `subject` identifies the finding in a baseline,
    /// and must not contain a line number.
    pub(super) fn create_finding(
        &self,
        rule: ConfiguredRule,
        location: FileLine,
        subject: &str,
        message: String,
    ) -> ScanFinding {
        ScanFinding {
            rule: rule.kind,
            name: rule.options.name.map(str::to_owned),
            level: rule.options.level,
            path: self.snapshot.get_path(location.file).to_string(),
            line: location.line.max(1),
            message,
            why: rule.options.why.map(str::to_owned),
            source: String::new(),
            chain: Vec::new(),
            cut: Vec::new(),
            baseline_entries: vec![baseline::format_entry(rule.kind, subject)],
            line_length_utf16: 0,
            file: location.file,
        }
    }

    /// Creates a finding for the direct import `edge`, which violates `rule` for `reason`.
    pub(super) fn create_import_finding(
        &self,
        rule: ConfiguredRule,
        edge: &Edge,
        reason: &str,
    ) -> ScanFinding {
        let step = self.describe_import(edge);
        let verb = if step.type_only { "imports types of" } else { "imports" };
        let subject = format!("{} -> {}", step.path, step.to);
        let message = format!("{verb} {}: {reason}", step.to);
        let finding = self.create_finding(rule, FileLine::from_edge(edge), &subject, message);
        ScanFinding { chain: vec![step], ..finding }
    }

    /// Creates a finding at the first import of `chain`, which violates `rule` for `reason`.
    /// `destination` names the group of files in which the chain ends.
    pub(super) fn create_chain_finding(
        &self,
        rule: ConfiguredRule,
        chain: &[&Edge],
        destination: &str,
        reason: &str,
    ) -> ScanFinding {
        if let [edge] = chain {
            return self.create_import_finding(rule, edge, reason);
        }

        let steps: Vec<ImportStep> = chain.iter().map(|edge| self.describe_import(edge)).collect();
        let first = &steps[0];
        let last = &steps[steps.len() - 1];
        // The subject omits the intermediate steps, which change if a shorter chain appears.
        let subject = format!("{} -> {} -> {destination}", first.path, first.to);
        let message = format!("reaches {} through {}: {reason}", last.to, first.to);
        let finding = self.create_finding(rule, FileLine::from_edge(chain[0]), &subject, message);
        ScanFinding { chain: steps, ..finding }
    }

    pub(super) fn describe_import(&self, edge: &Edge) -> ImportStep {
        ImportStep {
            path: self.snapshot.get_path(edge.from.file).to_string(),
            line: edge.line,
            to: self.get_target_name(&edge.to).to_owned(),
            type_only: edge.type_only,
        }
    }

    /// Returns the file path, the package name or the unresolved specifier of `target`.
    pub(super) fn get_target_name<'t>(&'t self, target: &'t EdgeTarget) -> &'t str {
        match target {
            EdgeTarget::Symbol(id) => self.snapshot.get_path(id.file).as_str(),
            EdgeTarget::Package(name) | EdgeTarget::Missing(name) => name,
        }
    }
}
