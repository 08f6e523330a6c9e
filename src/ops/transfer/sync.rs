//! `sync`: exchanges events with a git remote.

use schemars::JsonSchema;
use serde::Deserialize;

use super::TransferResponse;
use crate::error::{Error, ErrorKind, Result};
use crate::ops::{Context, Operation};
use crate::transfer::{EncryptionKeys, MergeOptions, SyncOptions, sync_with_remote};

/// Merges the state with that of a git remote. This is the only operation that uses the network.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SyncState {
    /// A git remote name, a URL or a path. The default is the one that this clone used last.
    pub remote: Option<String>,
    /// The encryption keys. The default is those that were last used with the remote.
    #[serde(flatten)]
    pub keys: EncryptionKeys,
    /// Receive events without sending any.
    pub no_push: bool,
    /// Allow erasing the records that another clone has forgotten.
    pub yes: bool,
    /// Report what would be transferred, without storing or sending anything.
    pub dry_run: bool,
}

impl Operation for SyncState {
    type Response = TransferResponse;

    fn run(self, context: &Context) -> Result<TransferResponse> {
        let Some(git) = &context.workspace.git else {
            let hint = "outside git, use `taskpack export` and `taskpack import`";
            return Err(Error::new(ErrorKind::Usage, "sync requires a git repository", hint));
        };
        let options = SyncOptions {
            remote: self.remote.as_deref(),
            keys: &self.keys,
            no_push: self.no_push,
            merge: MergeOptions { allow_erasure: self.yes, dry_run: self.dry_run },
        };
        let summary = sync_with_remote(context, git, &options)?;
        let response = TransferResponse::from_merge(summary.address, summary.merged, self.dry_run);
        Ok(TransferResponse { sent: summary.sent, ..response })
    }
}
