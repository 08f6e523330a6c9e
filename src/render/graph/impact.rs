//! Formats the responses of `impact` and `impact --tests`.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::refs::write_possible_uses;
use super::rows::{RAISE_BUDGET_HINT, format_chain, format_test_row, write_note};
use crate::index::get_module_name;
use crate::ops::Response;
use crate::ops::graph::{
    AffectedSymbol, ChangedTarget, ImpactResponse, ImpactedTestsResponse, SymbolChangeKind,
};
use crate::text::print::{DIMMED, HEADING, LOCATION, apply_style, format_count, sanitize_line};

/// The maximum number of tests that are printed with their dependency chain.
const MAX_EXPLAINED_TESTS: usize = 3;

impl Response for ImpactResponse {
    fn format_text(&self) -> String {
        let omitted = &self.omitted;
        let unindexed_warning = format_unindexed_warning(self.not_indexed);
        if self.changed.is_empty() && omitted.changed == 0 {
            let message = unindexed_warning.as_deref();
            return format!("{}\n", message.unwrap_or("No changes. Pass a target or --since REV."));
        }

        let mut output = String::new();
        let rows = format_changed_rows(&self.changed);
        write_summary(&mut output, "Changed", self.changed.len(), &rows, omitted.changed);
        let rows = format_affected_rows(&self.affected);
        let title = "Affected, nearest first";
        write_summary(&mut output, title, self.affected.len(), &rows, omitted.affected);
        let possible_count = self.possible.len() + omitted.possible;
        write_possible_uses(&mut output, &self.possible, possible_count, self.possible_complete);
        if omitted.possible > 0 {
            write_note(&mut output, &format!("{} more; `refs` lists them.", omitted.possible));
        }
        self.write_tests(&mut output);

        if !self.complete {
            write_note(&mut output, "The traversal stopped early; --tests finds all tests.");
        } else if self.tests.is_empty() && omitted.tests == 0 {
            output += "No known test reaches this.\n";
        }
        if self.not_followed > 0 {
            let files = format_count(self.not_followed, "file");
            write_note(&mut output, &format!("Not followed: {files} in no supported language."));
        }
        if let Some(warning) = &unindexed_warning {
            write_note(&mut output, warning);
        }
        output
    }
}

impl ImpactResponse {
    /// Appends the nearest tests, each other test that no command names, and the commands.
    fn write_tests(&self, output: &mut String) {
        let mut rows = Vec::new();
        for (index, test) in self.tests.iter().enumerate() {
            let module_name = get_module_name(&test.path);
            if index < MAX_EXPLAINED_TESTS {
                rows.push(format_test_row(test));
            } else if !self.commands.iter().any(|command| command.contains(module_name)) {
                rows.push(apply_style(LOCATION, sanitize_line(&test.path)));
            }
        }
        rows.extend(self.commands.iter().map(|command| format!("$ {}", sanitize_line(command))));
        write_summary(output, "Tests", self.tests.len() + self.omitted.tests, &rows, 0);
        if self.omitted.tests > 0 {
            write_note(
                output,
                &format!("{} more; --tests prints all commands.", self.omitted.tests),
            );
        }
    }
}

impl Response for ImpactedTestsResponse {
    fn format_text(&self) -> String {
        self.commands.iter().map(|command| format!("{}\n", sanitize_line(command))).collect()
    }
}

impl ImpactedTestsResponse {
    /// Returns a warning that the test list may be incomplete, if a change or a use was not followed.
    pub fn format_warning(&self) -> Option<String> {
        let mut warnings = Vec::from_iter(format_unindexed_warning(self.not_indexed));
        if self.possible_not_followed > 0 {
            let uses = format_count(self.possible_not_followed, "possible use");
            warnings.push(format!("Not followed: {uses} outside tests; `refs` lists them."));
        }
        if !self.possible_complete {
            warnings.push(
                "The search for possible uses stopped early; `refs` reads every file.".to_owned(),
            );
        }
        (!warnings.is_empty()).then(|| warnings.join(" "))
    }
}

fn format_unindexed_warning(path_count: usize) -> Option<String> {
    if path_count == 0 {
        return None;
    }
    let paths = format_count(path_count, "changed path");
    Some(format!("Not followed: {paths}, skipped by the index or not checked out."))
}

/// Appends `title`, the total number of items, the `rows` that describe `listed_count` items, and
/// `omitted_count` to `output`. Appends nothing if there are no items.
fn write_summary(
    output: &mut String,
    title: &str,
    listed_count: usize,
    rows: &[String],
    omitted_count: usize,
) {
    if listed_count + omitted_count == 0 {
        return;
    }
    let _ = writeln!(output, "{} ({}):", apply_style(HEADING, title), listed_count + omitted_count);
    for row in rows {
        let _ = writeln!(output, "{row}");
    }
    if omitted_count > 0 {
        write_note(output, &format!("{omitted_count} more; {RAISE_BUDGET_HINT}."));
    }
}

/// Groups `items` by the path in their id, in order of first occurrence. Each item is paired with
/// the qualified name in its id, which is empty for a file or a directory.
fn group_by_path<T>(items: &[T], get_id: impl Fn(&T) -> &str) -> Vec<(&str, Vec<(&str, &T)>)> {
    let mut groups: Vec<(&str, Vec<(&str, &T)>)> = Vec::new();
    let mut indices_by_path = FxHashMap::default();
    for item in items {
        let id = get_id(item);
        let (path, name) = id.split_once("::").unwrap_or((id, ""));
        let index = *indices_by_path.entry(path).or_insert(groups.len());
        if index == groups.len() {
            groups.push((path, Vec::new()));
        }
        groups[index].1.push((name, item));
    }
    groups
}

/// Formats one row for each file of `targets`, with the names of the file's changed symbols.
fn format_changed_rows(targets: &[ChangedTarget]) -> Vec<String> {
    let mut rows = Vec::new();
    for (path, file_targets) in group_by_path(targets, |target| &target.id) {
        let mut row = apply_style(LOCATION, sanitize_line(path));
        let mut names = Vec::new();
        for (name, target) in file_targets {
            let note = match target.change {
                Some(SymbolChangeKind::Added) => " (added)",
                Some(SymbolChangeKind::Deleted) => " (deleted)",
                Some(SymbolChangeKind::Orphaned) => " (may use deleted code)",
                Some(SymbolChangeKind::Modified) | None => "",
            };
            let entry = sanitize_line(name).into_owned() + &apply_style(DIMMED, note);
            if name.is_empty() { row += &entry } else { names.push(entry) }
        }
        if !names.is_empty() {
            row += &format!("  {}", names.join(", "));
        }
        rows.push(row);
    }
    rows
}

/// Formats one row for each file of `symbols`: the line of each symbol's first use with the
/// symbol's name, and the direct dependency through which the change arrives.
fn format_affected_rows(symbols: &[AffectedSymbol]) -> Vec<String> {
    let mut rows = Vec::new();
    for (path, file_symbols) in group_by_path(symbols, |symbol| &symbol.neighbor.node.id) {
        let mut entries = String::new();
        for (index, (name, symbol)) in file_symbols.iter().enumerate() {
            let neighbor = &symbol.neighbor;
            let line = neighbor.lines.first().unwrap_or(&neighbor.node.start_line);
            let mut entry = format!("{line} {}", sanitize_line(name)).trim_end().to_owned();
            // Consecutive symbols with the same dependency share one arrow.
            let next_symbol = file_symbols.get(index + 1);
            if next_symbol.is_none_or(|(_, next)| next.chain[0] != symbol.chain[0]) {
                entry += &format_chain(&symbol.chain[..1]);
                entry += "; ";
            } else {
                entry += ", ";
            }
            entries += &entry;
        }
        rows.push(format!(
            "{}:{}",
            apply_style(LOCATION, sanitize_line(path)),
            entries.trim_end_matches("; ")
        ));
    }
    rows
}
