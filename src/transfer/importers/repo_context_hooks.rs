//! Imports the Markdown notes of repo-context-hooks.
//!
//! The file is split by lines instead of with a Markdown parser. Record ids are derived from the
//! source text of each entry, so a change to the entry boundaries would import duplicate records.

use std::path::Path;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::json_rows::read_text;
use super::{ImportLog, join_non_empty_parts};
use crate::error::{Error, ErrorKind, Result};
use crate::store::records::{Checkpoint, Decision, NoteKind, NoteStatus, Strategy};

/// The record kind as which the entries of a section are imported.
#[derive(Clone, Copy)]
enum EntryRecordKind {
    Note(NoteKind),
    Decision,
    Strategy,
}

/// The sections of the tool's template. The entries of any other section become `info` notes.
const TEMPLATE_SECTIONS: [(&str, EntryRecordKind); 6] = [
    ("Architecture and Design Constraints", EntryRecordKind::Decision),
    ("Built So Far", EntryRecordKind::Note(NoteKind::Done)),
    ("Design Decisions", EntryRecordKind::Decision),
    ("What Worked", EntryRecordKind::Strategy),
    ("What Failed or Was Reverted", EntryRecordKind::Note(NoteKind::DeadEnd)),
    ("Open Issues and Next Work", EntryRecordKind::Note(NoteKind::Todo)),
];

/// The prefixes of the template's placeholder entries, which are skipped.
const TEMPLATE_ENTRY_PREFIXES: [&str; 17] = [
    "This file is the persistent project",
    "Document hard constraints: security",
    "Explicitly call out non-goals so",
    "Summarize current shipped capabilities",
    "Prefer concrete status over",
    "Record decisions with short rationale",
    "Keep this as the canonical ADR",
    "Capture patterns that produced",
    "Capture dead ends, regressions",
    "List open issues, next priority",
    "Keep this section actionable",
    "Read `README.md` first for user",
    "Read this `specs/README.md` before",
    "Update this file before `compact`",
    "Append decision summaries and",
    "Each entry records what was",
    "Written by the agent via",
];

/// A heading and the lines up to the next heading.
#[derive(Default)]
struct NotesSection<'a> {
    heading: &'a str,
    /// The record kind of the entries; `None` outside template sections and their subsections.
    record_kind: Option<EntryRecordKind>,
    lines: Vec<&'a str>,
}

/// Adds the records in the Markdown file at `path` to `log`.
pub fn import_file(log: &mut ImportLog, path: &Path) -> Result<()> {
    let text = read_text(path)?;
    let sections = parse_sections(&text);
    let is_notes_file = sections.iter().any(|section| {
        section.record_kind.is_some() || parse_checkpoint_heading(section.heading).is_some()
    });
    if !is_notes_file {
        let message =
            format!("{} has no section of the repo-context-hooks template", path.display());
        let hint = "pass the specs/README.md of repo-context-hooks, or a bundle";
        return Err(Error::new(ErrorKind::Data, message, hint));
    }

    for section in &sections {
        if let Some((local_time, label)) = parse_checkpoint_heading(section.heading) {
            log.set_author(None, TimeZone::system().to_timestamp(local_time).ok());
            import_checkpoint(log, section, label)?;
        } else {
            log.set_author(None, None);
            let record_kind = section.record_kind.unwrap_or(EntryRecordKind::Note(NoteKind::Info));
            for entry in parse_entries(&section.lines) {
                import_entry(log, record_kind, entry)?;
            }
        }
    }
    Ok(())
}

/// Splits `text` at its headings, and removes the blocks that the tool generates.
fn parse_sections(text: &str) -> Vec<NotesSection<'_>> {
    let mut sections = Vec::new();
    let mut current = NotesSection::default();
    let mut is_in_generated_block = false;
    let mut is_in_code_block = false;
    for line in text.lines().map(str::trim_end) {
        if line.trim_start().starts_with("```") {
            is_in_code_block = !is_in_code_block;
        }
        if line.starts_with("<!-- AUTO:") {
            is_in_generated_block = line.contains("_START");
            continue;
        }
        if is_in_generated_block {
            continue;
        }
        match parse_heading(line) {
            Some(heading) if !is_in_code_block => {
                let is_subsection = line.starts_with("###");
                let record_kind =
                    if is_subsection { current.record_kind } else { find_record_kind(heading) };
                sections.push(current);
                current = NotesSection { heading, record_kind, lines: Vec::new() };
            }
            _ => current.lines.push(line),
        }
    }
    sections.push(current);
    sections
}

fn parse_heading(line: &str) -> Option<&str> {
    let heading = line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' ')?;
    Some(heading.trim())
}

fn find_record_kind(heading: &str) -> Option<EntryRecordKind> {
    let &(_, kind) =
        TEMPLATE_SECTIONS.iter().find(|(name, _)| name.eq_ignore_ascii_case(heading))?;
    Some(kind)
}

/// Returns each list item or paragraph of `lines`, joined with its continuation lines.
fn parse_entries(lines: &[&str]) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    let mut follows_blank_line = true;
    for line in lines {
        if line.is_empty() {
            follows_blank_line = true;
            continue;
        }
        let list_item = ["- ", "* ", "+ "].iter().find_map(|marker| line.strip_prefix(marker));
        let is_continuation =
            list_item.is_none() && (!follows_blank_line || line.starts_with([' ', '\t']));
        match entries.last_mut() {
            Some(entry) if is_continuation => entry.extend([" ", line.trim()]),
            _ => entries.push(list_item.unwrap_or(line).trim().to_owned()),
        }
        follows_blank_line = false;
    }
    entries
}

/// Returns the local time and the label of a `heading` such as `2027-01-02 12:17 - pre-compact`.
fn parse_checkpoint_heading(heading: &str) -> Option<(DateTime, &str)> {
    let (time, label) = heading.split_once(" - ")?;
    Some((DateTime::strptime("%Y-%m-%d %H:%M", time).ok()?, label))
}

fn import_entry(log: &mut ImportLog, record_kind: EntryRecordKind, text: String) -> Result<()> {
    if TEMPLATE_ENTRY_PREFIXES.iter().any(|prefix| text.starts_with(prefix)) {
        log.record_skipped("lines of the template");
        return Ok(());
    }
    match record_kind {
        EntryRecordKind::Note(kind) => log.add_notes(None, kind, NoteStatus::Open, [text]),
        EntryRecordKind::Decision => import_decision(log, &text),
        EntryRecordKind::Strategy => {
            let strategy = Strategy { summary: text, ..Strategy::default() };
            log.add_record(&strategy.summary, &strategy)?;
            Ok(())
        }
    }
}

/// Imports `section` as a checkpoint, or as a decision if `label` starts with "decision".
fn import_checkpoint(log: &mut ImportLog, section: &NotesSection, label: &str) -> Result<()> {
    let entries = parse_entries(&section.lines);
    if label.to_lowercase().starts_with("decision") {
        return import_decision(log, &entries.join(" "));
    }

    let mut message_parts = vec![label];
    let mut dirty = Vec::new();
    for entry in &entries {
        if let Some(paths) = entry.strip_prefix("Working changes: ") {
            dirty.extend(paths.split(", ").filter(|&path| path != "none").map(String::from));
        } else if !entry.starts_with("Recent commits:") {
            message_parts.push(entry);
        }
    }
    let message = join_non_empty_parts(&message_parts, "; ");
    let key = format!("{}\0{}", section.heading, entries.join("\n"));
    log.add_record(&key, &Checkpoint { message, dirty, ..Checkpoint::default() })?;
    Ok(())
}

fn import_decision(log: &mut ImportLog, text: &str) -> Result<()> {
    if !text.is_empty() {
        log.add_record(text, &Decision { text: text.to_owned(), ..Decision::default() })?;
    }
    Ok(())
}
