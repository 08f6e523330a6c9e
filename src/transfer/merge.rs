//! Merges received events into the local store, and requires the user's consent to erase records.

use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::session::SessionResolver;
use crate::store::{MergeResult, SerializedEvent, Store, StoreOptions, StoreWriter};
use crate::text::print::format_count;
use crate::text::summary::truncate_list;

/// The maximum number of record ids in an error message.
const MAX_LISTED_IDS: usize = 10;

#[derive(Clone, Copy)]
pub struct MergeOptions {
    /// Whether the user consents to erasing the records that another clone has forgotten.
    pub allow_erasure: bool,
    /// Whether all changes are rolled back.
    pub dry_run: bool,
}

/// The local store, opened for a transfer.
pub struct EventMerger<'a> {
    resolver: SessionResolver<'a>,
    pub store: Store,
    options: MergeOptions,
}

impl<'a> EventMerger<'a> {
    pub fn open(context: &'a Context, options: MergeOptions) -> Result<Self> {
        let resolver = SessionResolver::new(context);
        let store_options = StoreOptions { dry_run: options.dry_run, ..StoreOptions::default() };
        let store = resolver.open_store(store_options)?;
        Ok(Self { resolver, store, options })
    }

    /// Runs `write` in a transaction. A transfer creates no event, but the caller must still be an
    /// authorized writer.
    pub fn write_transaction<T>(
        &self,
        write: impl FnOnce(&mut StoreWriter) -> Result<T>,
    ) -> Result<T> {
        self.resolver.write_transaction(&self.store, write)
    }

    /// Merges `events` through `writer`. Returns `ErrorKind::Conflict` if an event would erase a
    /// record and `allow_erasure` is `false`.
    pub fn merge_events(
        &self,
        writer: &mut StoreWriter,
        events: impl Iterator<Item = SerializedEvent>,
    ) -> Result<MergeResult> {
        let result = writer.receive_events(events)?;
        if result.erased.is_empty() || self.options.allow_erasure || self.options.dry_run {
            return Ok(result);
        }
        let message = format!(
            "the transfer would erase {} that another clone forgot: {}",
            format_count(result.erased.len(), "record"),
            truncate_list(&result.erased, MAX_LISTED_IDS).join(", "),
        );
        let hint = "nothing was merged; inspect a record with `taskpack memory show ID`, \
            or pass --yes to confirm";
        Err(Error::new(ErrorKind::Conflict, message, hint))
    }
}
