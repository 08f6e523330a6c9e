//! Synchronizes the event log with a git remote: fetches and merges, then pushes the events that
//! the remote lacks, and retries if another clone pushed first.

use std::time::Duration;
use std::{path, thread};

use super::bundle::{BundleReader, encode_bundle, split_into_chunks};
use super::counts::TransferCounts;
use super::encryption::{BundleCipher, EncryptionKeys};
use super::merge::{EventMerger, MergeOptions};
use super::remote::SyncRemote;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::git::{CommitId, Repository};
use crate::store::{MergeResult, RemoteSyncState, SerializedEvent, Store, lock_file};

/// The name of the setting that stores the most recently used remote.
const LAST_REMOTE_SETTING: &str = "remote";
/// The maximum number of push attempts. A push is retried only after another clone's push
/// succeeded, so this value is also the number of clones that can sync concurrently.
const MAX_PUSH_ATTEMPTS: usize = 16;
/// The delay before a retry, during which a concurrent push can release its lock on the ref.
const PUSH_RETRY_DELAY: Duration = Duration::from_millis(200);

pub struct SyncOptions<'a> {
    /// A remote name, a URL or a path. `None` selects the most recently used remote.
    pub remote: Option<&'a str>,
    /// The encryption keys that override the keys stored for the remote.
    pub keys: &'a EncryptionKeys,
    pub no_push: bool,
    pub merge: MergeOptions,
}

/// The result of a sync.
pub struct SyncSummary {
    /// The address of the remote, without credentials.
    pub address: String,
    pub merged: MergeResult,
    /// The counts of the pushed events; `None` if pushing was disabled.
    pub sent: Option<TransferCounts>,
}

/// Merges the events from a remote of `git` into the store of `context`, and pushes the events that
/// the remote lacks.
pub fn sync_with_remote(
    context: &Context,
    git: &Repository,
    options: &SyncOptions,
) -> Result<SyncSummary> {
    let merger = EventMerger::open(context, options.merge)?;
    let remote = select_remote(&merger.store, git, options.remote)?;
    // Concurrent syncs of one clone would race for its tracking refs and its sync state.
    let _lock = lock_file(&Store::resolve_path(&context.workspace).with_file_name("sync.lock"))?;
    let keys = save_settings(&merger, &remote, options.keys)?;
    let cipher = keys.load_cipher()?;

    let mut synchronizer = RemoteSynchronizer {
        merger,
        remote,
        keys,
        cipher,
        options,
        merged: MergeResult::default(),
    };
    let events = synchronizer.exchange_events()?;
    Ok(SyncSummary {
        address: synchronizer.remote.redact_address(),
        merged: synchronizer.merged,
        sent: if options.no_push { None } else { Some(TransferCounts::from_events(&events)) },
    })
}

/// Returns the `requested` remote, or the most recently used remote in `store` if `requested` is
/// `None`.
fn select_remote<'a>(
    store: &Store,
    git: &'a Repository,
    requested: Option<&str>,
) -> Result<SyncRemote<'a>> {
    if let Some(input) = requested {
        return SyncRemote::from_user_input(git, input);
    }
    let Some(Some(address)) = store.get_setting::<Option<String>>(LAST_REMOTE_SETTING)? else {
        let message = "no remote was specified, and this clone has no previous remote";
        let hint =
            "pass one, as in `taskpack sync origin`; anyone who can read it can read the state";
        return Err(Error::new(ErrorKind::Usage, message, hint));
    };
    SyncRemote::from_address(git, &address)
}

/// Stores `remote` and its keys, updated with `requested_keys`, and returns the stored keys.
///
/// Must be called before any network access, so that a retry without arguments after a failed sync
/// neither uses another remote nor sends plaintext.
fn save_settings(
    merger: &EventMerger,
    remote: &SyncRemote,
    requested_keys: &EncryptionKeys,
) -> Result<EncryptionKeys> {
    let keys_setting = format_keys_setting(remote);
    let mut keys: EncryptionKeys = merger.store.get_setting(&keys_setting)?.unwrap_or_default();
    if !requested_keys.recipients.is_empty() || requested_keys.plaintext {
        keys.recipients.clone_from(&requested_keys.recipients);
        keys.plaintext = keys.recipients.is_empty();
    }
    if !requested_keys.identities.is_empty() {
        keys.identities = requested_keys
            .identities
            .iter()
            .map(|file| path::absolute(file).map_err(Error::io(file)))
            .collect::<Result<_>>()?;
    }
    // Loading the cipher validates the keys, so that invalid keys are not stored.
    keys.load_cipher()?;

    let stored_address =
        if remote.has_credentials() { None } else { Some(remote.redact_address()) };
    merger.write_transaction(|writer| {
        if !keys.recipients.is_empty() || writer.has_seen_encryption()? {
            writer.record_encryption()?;
        }
        writer.set_setting(LAST_REMOTE_SETTING, &stored_address)?;
        writer.set_setting(&keys_setting, &keys)
    })?;
    Ok(keys)
}

/// Returns the name of the setting that stores the [`EncryptionKeys`] of `remote`.
fn format_keys_setting(remote: &SyncRemote) -> String {
    format!("{}/keys", remote.derive_key())
}

/// The state of one sync across its push attempts.
struct RemoteSynchronizer<'a> {
    merger: EventMerger<'a>,
    remote: SyncRemote<'a>,
    keys: EncryptionKeys,
    cipher: BundleCipher,
    options: &'a SyncOptions<'a>,
    /// The combined result of all merges.
    merged: MergeResult,
}

impl RemoteSynchronizer<'_> {
    /// Fetches, merges and pushes until a push succeeds or none is needed. Returns the events that
    /// the remote lacked.
    fn exchange_events(&mut self) -> Result<Vec<SerializedEvent>> {
        let mut head = self.remote.fetch_head()?;
        let mut attempt_count = 0;
        loop {
            let (state, unsent) = self.merge_remote_events(head.as_ref())?;
            if state.is_encrypted {
                self.revoke_plaintext_consent()?;
            }
            if unsent.is_empty() || self.options.no_push {
                return Ok(unsent);
            }
            self.cipher.ensure_no_downgrade(&self.remote.redact_address(), state.is_encrypted)?;
            self.keys.ensure_plaintext_consent(&self.merger.store)?;
            if self.options.merge.dry_run {
                return Ok(unsent);
            }

            let commit = self.commit_events(head.as_ref(), &unsent)?;
            let Err(push_error) = self.remote.push_commit(&commit) else {
                self.record_push(state, commit)?;
                return Ok(unsent);
            };

            thread::sleep(PUSH_RETRY_DELAY);
            let new_head = self.remote.fetch_head()?;
            attempt_count += 1;
            // If the ref has not moved, the failure was not caused by a concurrent push.
            if new_head == head || attempt_count == MAX_PUSH_ATTEMPTS {
                return Err(push_error);
            }
            tracing::debug!(attempt_count, "retrying the push: another clone pushed first");
            head = new_head;
        }
    }

    /// Merges the bundles that were added up to `head` since the last sync. Returns the new sync
    /// state and the events that the remote lacks.
    fn merge_remote_events(
        &mut self,
        head: Option<&CommitId>,
    ) -> Result<(RemoteSyncState, Vec<SerializedEvent>)> {
        let previous_state = self.load_sync_state(head)?;
        let mut reader = BundleReader::new(&self.cipher);
        if let Some(head) = head {
            let base = previous_state.commit.as_deref().and_then(CommitId::parse);
            self.remote.read_bundles(base.as_ref(), head, &mut reader)?;
        }
        let is_encrypted = previous_state.is_encrypted || reader.is_encrypted;

        self.merger.write_transaction(|writer| {
            if is_encrypted {
                writer.record_encryption()?;
            }
            let mut unsent = writer.list_unsent_events(&previous_state)?;
            unsent.retain(|logged| !reader.contains(&logged.id));

            let result = self.merger.merge_events(writer, reader.into_events())?;
            self.merged.records.extend(result.records);
            self.merged.erased.extend(result.erased);

            let mut state = writer.build_sync_state(head.map(CommitId::to_string), &unsent)?;
            state.is_encrypted = is_encrypted;
            writer.set_setting(&self.remote.derive_key(), &state)?;
            Ok((state, unsent.into_iter().map(|logged| logged.event).collect()))
        })
    }

    /// Returns the stored sync state of the remote, or an empty state if the stored commit is not
    /// an ancestor of `head`.
    fn load_sync_state(&self, head: Option<&CommitId>) -> Result<RemoteSyncState> {
        let stored: RemoteSyncState =
            self.merger.store.get_setting(&self.remote.derive_key())?.unwrap_or_default();
        if let Some(commit) = stored.commit.as_deref().and_then(CommitId::parse)
            && let Some(head) = head
            && self.remote.is_ancestor(&commit, head)?
        {
            return Ok(stored);
        }
        tracing::debug!("syncing the whole log: the remote ref is new, deleted or rewritten");
        Ok(RemoteSyncState::default())
    }

    /// Clears the stored `--plaintext` option, which does not apply to a remote that has encrypted
    /// bundles.
    fn revoke_plaintext_consent(&mut self) -> Result<()> {
        if !self.keys.plaintext {
            return Ok(());
        }
        self.keys.plaintext = false;
        let setting = format_keys_setting(&self.remote);
        self.merger.write_transaction(|writer| writer.set_setting(&setting, &self.keys))
    }

    fn commit_events(
        &self,
        parent: Option<&CommitId>,
        events: &[SerializedEvent],
    ) -> Result<CommitId> {
        let bundles: Vec<Vec<u8>> = split_into_chunks(events)
            .map(|chunk| encode_bundle(chunk, &self.cipher))
            .collect::<Result<_>>()?;
        self.remote.commit_bundles(parent, &bundles)
    }

    /// Records that all unsent events of `state` were pushed in `commit`.
    fn record_push(&self, state: RemoteSyncState, commit: CommitId) -> Result<()> {
        let mut state = state.with_all_events_pushed(commit.into());
        state.is_encrypted |= !self.keys.recipients.is_empty();
        self.merger
            .write_transaction(|writer| writer.set_setting(&self.remote.derive_key(), &state))
    }
}
