//! The rules that check one file at a time: `test_imports`, `broken_imports`, `syntax_errors` and
//! `limits`.

use super::RuleScanner;
use super::dependencies::get_imported_file;
use super::finding::{ConfiguredRule, RuleKind, ScanFinding};
use super::selection::RequiredRole;
use crate::error::Result;
use crate::graph::FileLine;
use crate::index::FileRole;
use crate::resolve::SymbolId;
use crate::workspace::scan_config::{ImportFilter, LimitsConfig, PathRuleConfig};

/// The fan-in and fan-out of a file: the number of dependent files and of dependency files.
#[derive(Clone, Copy, Default)]
pub struct FileDegree {
    pub fan_in: u32,
    pub fan_out: u32,
}

/// A measured value of a file or function, and its configured limit.
struct SizeMetric {
    /// The plural unit name of `value`, which is part of the baseline entry.
    unit: &'static str,
    value: u32,
    limit: Option<u32>,
}

impl RuleScanner<'_> {
    /// Reports each import of test code by production code.
    pub(super) fn check_test_imports(&self, config: &PathRuleConfig) -> Result<Vec<ScanFinding>> {
        let rule = ConfiguredRule { kind: RuleKind::TestImport, options: config.get_options() };
        let scope = self.select_scope(rule, &config.paths, RequiredRole::Source)?;
        let filter = ImportFilter { type_only: true, tests: false };

        let mut findings = Vec::new();
        for edge in self.dependencies.select_edges(self.snapshot, filter) {
            if scope.contains(edge.from.file)
                && let Some(imported) = get_imported_file(edge)
                && self.snapshot.get_role(imported) == FileRole::Test
            {
                let reason = "production code must not depend on test code";
                findings.push(self.create_import_finding(rule, edge, reason));
            }
        }
        Ok(findings)
    }

    /// Reports each local import that resolves to no file, except imports that may refer to an
    /// unchecked file.
    pub(super) fn check_broken_imports(&self, config: &PathRuleConfig) -> Result<Vec<ScanFinding>> {
        let rule = ConfiguredRule { kind: RuleKind::BrokenImport, options: config.get_options() };
        let scope = self.select_scope(rule, &config.paths, RequiredRole::Code)?;

        let mut findings = Vec::new();
        for edge in &self.dependencies.broken_imports {
            let importer = self.snapshot.get_path(edge.from.file);
            let specifier = self.get_target_name(&edge.to);
            if scope.contains(edge.from.file)
                && !self.coverage.is_unchecked_import(importer, specifier)
            {
                findings.push(self.create_import_finding(rule, edge, "no such file"));
            }
        }
        Ok(findings)
    }

    /// Reports the first syntax error of each file.
    pub(super) fn check_syntax_errors(&self, config: &PathRuleConfig) -> Result<Vec<ScanFinding>> {
        let rule = ConfiguredRule { kind: RuleKind::SyntaxError, options: config.get_options() };
        let scope = self.select_scope(rule, &config.paths, RequiredRole::Code)?;

        let mut findings = Vec::new();
        for file in scope.iter_files() {
            let line = self.snapshot.get_facts(file).error_line.to_native();
            if line != 0 {
                let message = "syntax error; parts of the file may not be indexed".to_owned();
                let path = self.snapshot.get_path(file);
                findings.push(self.create_finding(rule, FileLine { file, line }, path, message));
            }
        }
        Ok(findings)
    }

    /// Reports each file and function that exceeds a limit of `config`.
    pub(super) fn check_limits(&self, config: &LimitsConfig) -> Result<Vec<ScanFinding>> {
        let rule = ConfiguredRule { kind: RuleKind::Limit, options: config.get_options() };
        let max_file_lines = config.lines.map(u32::from);
        let max_function_lines = config.function_lines.map(u32::from);
        if [max_file_lines, max_function_lines, config.fan_in, config.fan_out] == [None; 4] {
            let hint = "set `lines`, `function_lines`, `fan_in` or `fan_out`";
            return Err(rule.build_config_error("it limits nothing", hint));
        }
        let required_role = RequiredRole::from_include_tests(config.tests);
        let scope = self.select_scope(rule, &config.paths, required_role)?;
        let degrees = self.compute_file_degrees(config.get_import_filter());

        let mut findings = Vec::new();
        for file in scope.iter_files() {
            let path = self.snapshot.get_path(file);
            let line_count = self.snapshot.get_symbol(SymbolId::for_file(file)).end_line.into();
            let FileDegree { fan_in, fan_out } = degrees[file.0 as usize];
            for metric in [
                SizeMetric { unit: "lines", value: line_count, limit: max_file_lines },
                SizeMetric { unit: "dependents", value: fan_in, limit: config.fan_in },
                SizeMetric { unit: "dependencies", value: fan_out, limit: config.fan_out },
            ] {
                findings.extend(self.check_metric(rule, FileLine { file, line: 1 }, path, metric));
            }

            if max_function_lines.is_none() {
                continue;
            }
            for (id, symbol) in self.snapshot.iter_symbols(file) {
                if symbol.kind.is_callable() && (config.tests || !symbol.is_test) {
                    let location = FileLine { file, line: symbol.start_line.into() };
                    let name = format!("{path}::{}", self.snapshot.format_qualified_name(id));
                    let value = symbol.end_line.to_native() + 1 - location.line;
                    let metric = SizeMetric { unit: "lines", value, limit: max_function_lines };
                    findings.extend(self.check_metric(rule, location, &name, metric));
                }
            }
        }
        Ok(findings)
    }

    /// Returns the degree of each file in the graph of the dependencies that pass `filter`.
    pub(super) fn compute_file_degrees(&self, filter: ImportFilter) -> Vec<FileDegree> {
        let mut degrees = vec![FileDegree::default(); self.snapshot.iter_files().len()];
        for edge in self.dependencies.select_edges(self.snapshot, filter) {
            if let Some(imported) = get_imported_file(edge) {
                degrees[imported.0 as usize].fan_in += 1;
                degrees[edge.from.file.0 as usize].fan_out += 1;
            }
        }
        degrees
    }

    /// Returns a finding at `location` if `metric` exceeds its limit for the file or function
    /// `name`.
    fn check_metric(
        &self,
        rule: ConfiguredRule,
        location: FileLine,
        name: &str,
        metric: SizeMetric,
    ) -> Option<ScanFinding> {
        let SizeMetric { unit, value, limit } = metric;
        let limit = limit?;
        if value <= limit {
            return None;
        }
        let message = format!("{name} has {value} {unit}; the limit is {limit}");
        Some(self.create_finding(rule, location, &format!("{name} {unit}"), message))
    }
}
