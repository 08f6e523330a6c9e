//! Stores bundles on a ref of a git remote.
//!
//! The ref has a linear history. Each commit's tree contains only the bundles added by that commit,
//! so the cost of a fetch or a push does not depend on the earlier commits.

use std::path::{self, Path};

use super::bundle::BundleReader;
use super::disk::derive_file_name;
use crate::error::{Error, ErrorKind, Result};
use crate::git::{CommitId, Repository};
use crate::redact::redact_secrets;
use crate::text::print::truncate_chars;

const STATE_REF: &str = "refs/taskpack/state";
const MAX_GIT_ERROR_CHARS: usize = 600;

/// A remote repository that the user specified.
pub struct SyncRemote<'a> {
    git: &'a Repository,
    /// The name of a git remote, a URL or an absolute path.
    address: String,
}

impl<'a> SyncRemote<'a> {
    /// Parses `input` like [`Self::from_address`], but also accepts a relative path.
    pub fn from_user_input(git: &'a Repository, input: &str) -> Result<Self> {
        let path = Path::new(input);
        match Self::from_address(git, input) {
            Err(error)
                if error.kind == ErrorKind::NotFound
                    && (path.components().count() > 1 || path.exists()) =>
            {
                let absolute_path = path::absolute(path).map_err(Error::io(path))?;
                Self::from_address(git, &absolute_path.to_string_lossy())
            }
            result => result,
        }
    }

    /// Validates that `address` is a URL, an absolute path or the name of a git remote. git would
    /// interpret any other name as a directory in the untrusted working tree.
    pub fn from_address(git: &'a Repository, address: &str) -> Result<Self> {
        let hint = "pass a name that `git remote` lists, a URL or a path";
        if address.is_empty() || address.starts_with('-') {
            let message = format!("`{address}` is not a valid remote");
            return Err(Error::new(ErrorKind::Usage, message, hint));
        }
        let is_url = address.split('/').next().is_some_and(|prefix| prefix.contains(':'));
        let is_location = is_url || Path::new(address).is_absolute();
        if !is_location && !git.list_remotes()?.iter().any(|name| name == address) {
            let message = format!("there is no remote `{address}`");
            return Err(Error::new(ErrorKind::NotFound, message, hint));
        }
        Ok(Self { git, address: address.to_owned() })
    }

    /// Returns the address without credentials.
    pub fn redact_address(&self) -> String {
        redact_secrets(&self.address).into_owned()
    }

    pub fn has_credentials(&self) -> bool {
        self.redact_address() != self.address
    }

    /// Returns the key that identifies this remote in local settings and refs.
    pub fn derive_key(&self) -> String {
        format!("remotes/{:.16}", blake3::hash(self.redact_address().as_bytes()).to_hex())
    }

    /// Returns the name of the local tracking ref, which lets git skip objects that were already
    /// transferred.
    fn format_tracking_ref(&self) -> String {
        format!("refs/taskpack/{}/state", self.derive_key())
    }

    /// Fetches the state ref and returns its commit, or `None` if the ref does not exist.
    pub fn fetch_head(&self) -> Result<Option<CommitId>> {
        let _span = tracing::info_span!("fetch").entered();
        self.git
            .fetch_ref(&self.address, STATE_REF, &self.format_tracking_ref())
            .map_err(|error| self.wrap_git_error("fetch from", error))
    }

    /// Returns `true` if `commit` is in the history of `head`. The result can be `false` after the
    /// remote ref was rewritten.
    pub fn is_ancestor(&self, commit: &CommitId, head: &CommitId) -> Result<bool> {
        self.git.is_descendant_of(head, commit).map_err(|error| self.wrap_git_error("read", error))
    }

    /// Reads the bundles that were added after `base`, up to `head`, into `reader`.
    pub fn read_bundles(
        &self,
        base: Option<&CommitId>,
        head: &CommitId,
        reader: &mut BundleReader,
    ) -> Result<()> {
        if base == Some(head) {
            return Ok(());
        }
        let files = self
            .git
            .list_added_files(base, head)
            .map_err(|error| self.wrap_git_error("read", error))?;
        self.git.stream_files(&files, |file, size, content| {
            let name = format!("{} on {}", file.path, self.redact_address());
            reader.check_size(&name, size)?;
            reader.read_bundle(&name, content)
        })
    }

    /// Creates a commit on `parent` that contains `bundles`. The commit is signed if git is
    /// configured to sign commits.
    pub fn commit_bundles(
        &self,
        parent: Option<&CommitId>,
        bundles: &[Vec<u8>],
    ) -> Result<CommitId> {
        let files: Vec<_> =
            bundles.iter().map(|bundle| (derive_file_name(bundle), bundle.as_slice())).collect();
        self.git
            .commit_files(parent, "Add taskpack events", &files)
            .map_err(|error| self.wrap_git_error("commit for", error))
    }

    /// Pushes `commit` without force, so the push fails if another clone has pushed since the
    /// fetch.
    pub fn push_commit(&self, commit: &CommitId) -> Result<()> {
        let _span = tracing::info_span!("push").entered();
        self.git
            .push_commit(&self.address, commit, STATE_REF)
            .map_err(|error| self.wrap_git_error("push to", error))?;
        if let Err(error) = self.git.update_ref(&self.format_tracking_ref(), commit) {
            tracing::debug!(%error, "the tracking ref is outdated until the next fetch");
        }
        Ok(())
    }

    /// Returns the redacted message of `error`, prefixed with `action` and the remote address.
    /// `error` is not retained as the source, because its text may contain credentials.
    fn wrap_git_error(&self, action: &str, error: Error) -> Error {
        let cause = redact_secrets(&error.message);
        let cause = truncate_chars(&cause, MAX_GIT_ERROR_CHARS);
        let message = format!("cannot {action} {}: {cause}", self.redact_address());
        let hint = "no data is lost: the next successful sync sends all unsent events";
        Error::new(ErrorKind::Git, message, hint)
    }
}
