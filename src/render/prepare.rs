//! Formats a pack as Markdown.

use std::collections::BTreeMap;

use super::continuity::render_pack_memory;
use super::elements::format_section;
use super::setup::format_rules;
use crate::extract::{Language, SymbolKind};
use crate::ops::{Pack, Response};
use crate::pack::{EntryPoint, LikelyTest, PackCode, PackItem, RankingReasons};
use crate::preset::PresetDocument;
use crate::rank::SignalContribution;
use crate::search::SymbolInfo;
use crate::text::print::{
    HEADING, LOCATION, apply_style, escape_markdown, format_code_block, format_code_span,
};

impl Response for Pack {
    fn format_text(&self) -> String {
        let title = format!("# {} ({})", escape_markdown(&self.goal), self.task_type);
        let mut output = apply_style(HEADING, title) + "\n";
        if let Some(confidence) = self.code.confidence {
            output += &format!("Confidence in the top 3: {}\n", format_percentage(confidence));
        }
        for warning in &self.warnings {
            output += &format!("Note: {}.\n", escape_markdown(&warning.to_string()));
        }
        output += &render_pack_memory(&self.memory);
        output += &self.rules.to_markdown();
        output += &format_section("Call path", format_call_path(&self.code));
        output += &format_section("Code", format_files(&self.code));
        output += &format_section("Tests", self.code.tests.iter().map(format_test));
        output + &format_omission_notice(&self.omitted)
    }

    fn is_negative(&self) -> bool {
        self.code.files.is_empty() && self.code.entry_points.is_empty() && self.memory.is_empty()
    }
}

impl PackItem for [PresetDocument] {
    fn to_markdown(&self) -> String {
        format_rules(self)
    }
}

/// Formats one line for each function of the call path. A listed entry point has no location,
/// because the list of files contains that location.
fn format_call_path(code: &PackCode) -> impl Iterator<Item = String> {
    code.call_path.iter().map(|symbol| {
        let name = format_code_span(&symbol.qualified_name());
        let SymbolInfo { path, start_line, .. } = symbol;
        let mut listed_symbols = code.entry_points.iter().map(|entry_point| &entry_point.symbol);
        if listed_symbols.any(|other| other.path == *path && other.start_line == *start_line) {
            return format!("- {name}\n");
        }
        format!("- {name} {}\n", format_location(&format!("{path}:{start_line}")))
    })
}

/// Formats each file of `code`, followed by its entry points. The file of an entry point is
/// included even if `code.files` omits that file.
fn format_files(code: &PackCode) -> Vec<String> {
    let mut files: Vec<(&str, Option<&RankingReasons>)> =
        code.files.iter().map(|file| (file.path.as_str(), Some(&file.reasons))).collect();
    for EntryPoint { symbol, .. } in &code.entry_points {
        if files.iter().all(|&(path, _)| path != symbol.path) {
            files.push((&symbol.path, None));
        }
    }

    let mut entries = Vec::new();
    for (path, reasons) in files {
        let reasons = reasons.map_or_else(|| "\n".to_owned(), format_reasons);
        entries.push(format_location(path) + &reasons);
        let entry_points = code.entry_points.iter().filter(|entry| entry.symbol.path == path);
        entries.extend(entry_points.map(format_entry_point));
    }
    entries
}

fn format_entry_point(entry_point: &EntryPoint) -> String {
    let symbol = &entry_point.symbol;
    let mut output = format!("- {}-{}", symbol.start_line, symbol.end_line);
    if symbol.kind != SymbolKind::File {
        output += &format!(" {}", format_code_span(&symbol.qualified_name()));
    }
    output += &format!(" {}", format_percentage(entry_point.probability));
    if let Some(matching_line) = &entry_point.matching_line {
        output += &format!(" {}: {}", matching_line.line, format_code_span(&matching_line.text));
    }
    output += &format_reasons(&entry_point.reasons);

    let EntryPoint { callers, callees, todos, .. } = entry_point;
    for (label, entries) in [("Called by", callers), ("Calls", callees), ("Line", todos)] {
        if !entries.is_empty() {
            output += &format!("  {label} {}\n", escape_markdown(&entries.join(", ")));
        }
    }
    if let Some(code) = &entry_point.code {
        let language = Language::from_path(&symbol.path).map_or_default(Language::name);
        output += &format_code_block(language, code);
    }
    output
}

fn format_test(test: &LikelyTest) -> String {
    let description = match &test.command {
        Some(command) if command.contains(&test.path) => format_code_span(command),
        Some(command) => format!("{}: {}", format_location(&test.path), format_code_span(command)),
        None => format_location(&test.path),
    };
    format!("- {description}\n{}", format_contributions(&test.signals))
}

fn format_percentage(probability: f32) -> String {
    format!("{:.0}%", probability * 100.0)
}

fn format_location(location: &str) -> String {
    apply_style(LOCATION, format_code_span(location))
}

fn format_reasons(reasons: &RankingReasons) -> String {
    let mut output = String::new();
    if !reasons.why.is_empty() {
        output = format!(" ({})", escape_markdown(&reasons.why.join(", ")));
    }
    output + "\n" + &format_contributions(&reasons.signals)
}

fn format_contributions(contributions: &[SignalContribution]) -> String {
    if contributions.is_empty() {
        return String::new();
    }
    let entries: Vec<String> = contributions
        .iter()
        .map(|SignalContribution { signal, share }| format!("{signal} {share:+}"))
        .collect();
    format!("  {}\n", entries.join(", "))
}

/// Formats the counts in `omitted`, except for code: the line ranges already identify omitted code.
fn format_omission_notice(omitted: &BTreeMap<&str, usize>) -> String {
    let entries: Vec<String> = omitted
        .iter()
        .filter(|&(&kind, _)| kind != "code")
        .map(|(kind, count)| format!("{} ({count})", kind.replace('_', " ")))
        .collect();
    if entries.is_empty() {
        return String::new();
    }
    format!("\nOmitted: {}. Raise `--budget`.\n", entries.join(", "))
}
