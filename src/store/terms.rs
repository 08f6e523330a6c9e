//! The inverted index of records. A record's terms are the words of its text, and keys for its
//! anchors, goal or command. Each key starts with a character that no word contains.

use std::collections::BTreeSet;

use rusqlite::params;

use super::query::RawRecord;
use super::records::AnyRecord;
use super::{RecordId, Store, StoreWriter};
use crate::error::Result;
use crate::text::words;

/// A term that is counted for every record, so that its document frequency equals the record count.
const UNIVERSAL_TERM: &str = "";

/// Returns the index term for records that are anchored in the file `path`.
pub fn build_path_term(path: &str) -> String {
    format!("/{path}")
}

/// Returns the index term for records that are anchored to `qualified_name` in any file.
pub fn build_symbol_term(qualified_name: &str) -> String {
    format!("#{qualified_name}")
}

/// Returns the index term for tasks with `goal`, ignoring case, whitespace and trailing periods.
pub fn build_goal_term(goal: &str) -> String {
    let words: Vec<_> = goal.trim().trim_end_matches('.').split_whitespace().collect();
    let normalized_goal = words.join(" ").to_lowercase();
    format!("={:.32}", blake3::hash(normalized_goal.as_bytes()).to_hex())
}

/// Returns the index term for open failures that `command` reported.
pub fn build_command_term(command: &str) -> String {
    format!("${:.32}", blake3::hash(command.as_bytes()).to_hex())
}

/// Returns each term of `raw` with the record's creation clock, which orders the postings.
fn extract_postings(raw: Option<&RawRecord>) -> BTreeSet<(String, i64)> {
    let Some(stored) = raw.cloned().and_then(RawRecord::into_any_record) else {
        return BTreeSet::new();
    };
    let mut terms = words::extract_terms(&stored.build_search_text());
    for anchor in stored.iter_anchors() {
        terms.push(build_path_term(&anchor.path));
        for name in anchor.symbol.iter().chain(&anchor.landmarks) {
            terms.push(build_symbol_term(name));
        }
    }
    match &stored.record {
        AnyRecord::Task(task) => terms.push(build_goal_term(&task.title)),
        AnyRecord::Failure(failure) if failure.status.is_open() => {
            terms.push(build_command_term(&failure.command));
        }
        _ => {}
    }
    terms.into_iter().map(|term| (term, stored.meta.created_clock)).collect()
}

impl Store {
    /// Returns the number of records that contain `term`.
    pub fn get_document_frequency(&self, term: &str) -> Result<u32> {
        let sql = "SELECT records FROM term_counts WHERE term = ?";
        Ok(self.query_value(sql, [term])?.unwrap_or(0))
    }

    /// Returns the ids of the `limit` newest records that contain `term`.
    pub fn list_records_with_term(&self, term: &str, limit: u32) -> Result<Vec<RecordId>> {
        let sql = "SELECT record FROM terms WHERE term = ? ORDER BY born DESC, record DESC LIMIT ?";
        self.query_column(sql, params![term, limit])
    }

    /// Returns the number of indexed records, without a table scan.
    pub fn get_record_count(&self) -> Result<u32> {
        self.get_document_frequency(UNIVERSAL_TERM)
    }
}

impl StoreWriter<'_> {
    /// Replaces the postings of record `id`: removes the terms of `old` and adds the terms of
    /// `new`.
    pub(super) fn update_terms(
        &self,
        id: RecordId,
        old: Option<&RawRecord>,
        new: Option<&RawRecord>,
    ) -> Result<()> {
        let record_count_delta = i32::from(new.is_some()) - i32::from(old.is_some());
        self.adjust_term_count(UNIVERSAL_TERM, record_count_delta)?;

        let old_postings = extract_postings(old);
        let new_postings = extract_postings(new);
        for (term, created_clock) in old_postings.difference(&new_postings) {
            let sql = "DELETE FROM terms WHERE term = ? AND born = ? AND record = ?";
            self.execute_statement(sql, params![term, created_clock, id])?;
            self.adjust_term_count(term, -1)?;
        }
        for (term, created_clock) in new_postings.difference(&old_postings) {
            let sql = "INSERT OR IGNORE INTO terms VALUES (?, ?, ?)";
            self.execute_statement(sql, params![term, created_clock, id])?;
            self.adjust_term_count(term, 1)?;
        }
        Ok(())
    }

    /// Adds `delta` to the document frequency of `term`, and deletes the row if the frequency
    /// reaches 0.
    fn adjust_term_count(&self, term: &str, delta: i32) -> Result<()> {
        if delta != 0 {
            let sql = "INSERT INTO term_counts VALUES (?1, ?2) \
                ON CONFLICT DO UPDATE SET records = records + ?2";
            self.execute_statement(sql, params![term, delta])?;
        }
        if delta < 0 {
            self.execute_statement(
                "DELETE FROM term_counts WHERE term = ? AND records <= 0",
                [term],
            )?;
        }
        Ok(())
    }
}
