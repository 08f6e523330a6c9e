//! Converts the data of other continuity tools to events.
//!
//! An importer writes a separate log whose origin is the tool's name. That log is then merged like
//! the log of another clone. Record ids are derived from the source data, so an import is
//! idempotent.

mod aictx;
mod carryctx;
mod json_rows;
mod repo_context_hooks;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use self::json_rows::JsonDirectory;
use super::disk::reject_symlinks_below;
use crate::error::{ErrorKind, Result};
use crate::memory::OutlineCache;
use crate::redact::redact_secrets;
use crate::store::records::{Anchor, Note, NoteKind, NoteStatus, Record};
use crate::store::{EventAuthor, RecordId, RecordKind, SerializedEvent, Store, StoreWriter};
use crate::text::print::truncate_chars;
use crate::workspace::Workspace;

const MAX_AGENT_NAME_CHARS: usize = 80;

#[derive(Clone, Copy)]
enum ExternalTool {
    Aictx,
    Carryctx,
    RepoContextHooks,
}

impl ExternalTool {
    /// Returns the tool's name. Record ids are derived from this name, so the name must not change.
    fn as_str(self) -> &'static str {
        match self {
            Self::Aictx => "aictx",
            Self::Carryctx => "carryctx",
            Self::RepoContextHooks => "repo-context-hooks",
        }
    }
}

/// The file or directory in which another tool stores its data.
pub struct ExternalSource {
    tool: ExternalTool,
    path: PathBuf,
}

/// The output of an importer.
pub struct ConvertedEvents {
    pub events: Vec<SerializedEvent>,
    /// The number of skipped items, by description.
    pub skipped: BTreeMap<String, usize>,
}

impl ExternalSource {
    /// Returns the data of a supported tool at `path`, or at its default location below `path`.
    pub fn detect_source(path: &Path) -> Result<Option<Self>> {
        let Some((tool, data_path)) = find_tool_data(path) else { return Ok(None) };
        reject_symlinks_below(path, &data_path)?;
        Ok(Some(Self { tool, path: data_path }))
    }

    /// Returns the creation events for the source records that `local_store` has never contained.
    /// `now` is the default for a record without a timestamp.
    pub fn read_events(
        &self,
        workspace: &Workspace,
        local_store: &Store,
        now: Timestamp,
    ) -> Result<ConvertedEvents> {
        let import_store = Store::open_in_memory()?;
        let skipped =
            import_store.run_write_transaction(EventAuthor::default(), now, |writer| {
                writer.origin = self.tool.as_str().to_owned();
                let mut log = ImportLog {
                    writer,
                    local_store,
                    workspace,
                    outlines: OutlineCache::new(workspace),
                    now,
                    skipped: BTreeMap::new(),
                };
                log.set_author(None, None);
                match self.tool {
                    ExternalTool::Aictx => aictx::import_directory(&mut log, &self.path),
                    ExternalTool::Carryctx => carryctx::import_directory(&mut log, &self.path),
                    ExternalTool::RepoContextHooks => {
                        repo_context_hooks::import_file(&mut log, &self.path)
                    }
                }?;
                Ok(log.skipped)
            })?;
        let events =
            import_store.list_all_events()?.into_iter().map(|logged| logged.event).collect();
        Ok(ConvertedEvents { events, skipped })
    }
}

fn find_tool_data(path: &Path) -> Option<(ExternalTool, PathBuf)> {
    if path.join(carryctx::MANIFEST_FILE).is_file() {
        return Some((ExternalTool::Carryctx, path.to_owned()));
    }
    if aictx::MARKER_DIRECTORIES.iter().any(|directory| path.join(directory).is_dir()) {
        return Some((ExternalTool::Aictx, path.to_owned()));
    }
    if path.join(".aictx").is_dir() {
        return Some((ExternalTool::Aictx, path.join(".aictx")));
    }
    let is_markdown =
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
    if is_markdown && path.is_file() {
        return Some((ExternalTool::RepoContextHooks, path.to_owned()));
    }
    let default_paths = [path.join("specs/README.md"), path.join("README.md")];
    let notes_path = default_paths.into_iter().find(|candidate| candidate.is_file())?;
    Some((ExternalTool::RepoContextHooks, notes_path))
}

/// The event log to which an importer writes its records.
struct ImportLog<'a, 'w> {
    writer: &'a mut StoreWriter<'w>,
    local_store: &'a Store,
    workspace: &'a Workspace,
    outlines: OutlineCache<'a>,
    now: Timestamp,
    skipped: BTreeMap<String, usize>,
}

impl ImportLog<'_, '_> {
    /// Sets the author and the time of subsequent records. The defaults are the tool's name and the
    /// time of the import.
    fn set_author(&mut self, agent: Option<String>, time: Option<Timestamp>) {
        let agent = redact_secrets(agent.as_deref().unwrap_or(&self.writer.origin));
        self.writer.author.agent = truncate_chars(&agent, MAX_AGENT_NAME_CHARS).into_owned();
        self.writer.now = time.unwrap_or(self.now);
    }

    /// Returns the id of the record of `kind` that has `key` in the source data.
    fn derive_id(&self, kind: RecordKind, key: &str) -> RecordId {
        RecordId::from_key(kind, &format!("{}\0{}", self.writer.origin, redact_secrets(key)))
    }

    /// Adds `record` with the id that is derived from `key`, and returns that id.
    fn add_record<R: Record>(&mut self, key: &str, record: &R) -> Result<RecordId> {
        let id = self.derive_id(R::KIND, key);
        self.add_record_with_id(id, record)?;
        Ok(id)
    }

    /// Adds `record`, unless `id` already exists or the record exceeds the size limit.
    fn add_record_with_id<R: Record>(&mut self, id: RecordId, record: &R) -> Result<()> {
        if self.local_store.has_events_for(id)? {
            self.record_skipped("records that are here already, or were forgotten");
            return Ok(());
        }
        if self.writer.has_events_for(id)? {
            return Ok(());
        }
        match self.writer.create_record_with_id(id, record) {
            Ok(_) => Ok(()),
            Err(error) if error.kind == ErrorKind::Limit => {
                self.record_skipped("records that are over the limit of their size");
                Ok(())
            }
            Err(error) => Err(error),
        }
    }

    /// Adds one note for each of `texts` that is not empty.
    fn add_notes(
        &mut self,
        task: Option<RecordId>,
        kind: NoteKind,
        status: NoteStatus,
        texts: impl IntoIterator<Item = String>,
    ) -> Result<()> {
        for text in texts.into_iter().filter(|text| !text.is_empty()) {
            let key = format!("{}\0{kind}\0{text}", task.map(String::from).unwrap_or_default());
            self.add_record(&key, &Note { task, kind, text, status, ..Note::default() })?;
        }
        Ok(())
    }

    /// Returns an anchor for each of `paths` that exists in the working tree. The anchors refer to
    /// the current content, because no supported tool stores a content hash.
    fn create_anchors(&mut self, paths: &[String]) -> Vec<Anchor> {
        let mut anchors = Vec::new();
        for path in paths {
            if let Some(relative_path) = self.workspace.to_relative_path(path)
                && let Some(outline) = self.outlines.load_outline(&relative_path)
            {
                anchors.push(outline.create_anchor_at_line(None));
            }
        }
        anchors
    }

    /// Counts one skipped item. `description` is a key of `left` in the JSON response.
    fn record_skipped(&mut self, description: &str) {
        *self.skipped.entry(description.to_owned()).or_default() += 1;
    }

    /// Counts the invalid rows of `source`, and the files that were not read, as skipped.
    fn record_unread_files(&mut self, source: JsonDirectory) {
        for description in source.list_skipped_items() {
            self.record_skipped(&description);
        }
    }
}

/// Joins the non-empty `parts` with `separator`.
fn join_non_empty_parts(parts: &[impl AsRef<str>], separator: &str) -> String {
    let parts: Vec<&str> =
        parts.iter().map(AsRef::as_ref).filter(|part| !part.is_empty()).collect();
    parts.join(separator)
}
