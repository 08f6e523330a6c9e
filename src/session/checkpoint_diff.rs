//! Builds the diff of a checkpoint: a patch that `git apply` accepts and that contains no secret,
//! preceded by comment lines that list the omitted changes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::error::{Error, ErrorKind, Result};
use crate::git::Repository;
use crate::git::patch::PatchSource;
use crate::redact::{mask_secrets, redact_secrets};
use crate::text::print;
use crate::workspace::Workspace;
use crate::workspace::credentials::is_credential_file;
use crate::workspace::status::DirtyFile;

pub(super) const MAX_DIFF_BYTES: usize = 16 << 20;
/// The prefix of each header line that names an omission. The prefix is part of the stored diff
/// format.
const OMISSION_PREFIX: &str = "# This diff lacks ";

/// The uncommitted changes of a workspace, as a patch.
pub(super) struct CheckpointDiff {
    pub text: String,
    /// The encoded patches of binary files in which redaction found no secret. Stored after `text`.
    pub binary_patches: String,
    /// The changes that `git apply` does not restore, each with its cause.
    pub omissions: Vec<String>,
}

/// The dirty files of the root repository or of a nested repository.
pub(super) struct RepositoryChanges<'a> {
    pub repository: Repository,
    /// The repository's path in the workspace: empty, or ending with `/`.
    prefix: &'a str,
    files: Vec<&'a DirtyFile>,
}

/// Groups `files` by the innermost repository that contains each file.
pub(super) fn group_by_repository<'a>(
    workspace: &Workspace,
    files: &'a [DirtyFile],
) -> Vec<RepositoryChanges<'a>> {
    let mut groups = BTreeMap::new();
    for file in files {
        let prefix_lengths = file.path.rmatch_indices('/').map(|(index, _)| index + 1).chain([0]);
        for prefix in prefix_lengths.map(|length| &file.path[..length]) {
            let group = groups.entry(prefix).or_insert_with(|| {
                let repository = Repository::open(&workspace.root.join(prefix))?;
                Some(RepositoryChanges { repository, prefix, files: Vec::new() })
            });
            if let Some(group) = group {
                group.files.push(file);
                break;
            }
        }
    }
    groups.into_values().flatten().collect()
}

/// Returns the omissions in the header of the stored `diff`.
pub fn parse_diff_omissions(diff: &str) -> Vec<&str> {
    diff.lines().map_while(|line| line.strip_prefix(OMISSION_PREFIX)).collect()
}

/// Builds the diff of `groups`. Returns `ErrorKind::Limit` if the diff text exceeds
/// [`MAX_DIFF_BYTES`].
pub(super) fn build_diff(
    workspace: &Workspace,
    groups: &[RepositoryChanges],
) -> Result<CheckpointDiff> {
    let mut builder = DiffBuilder::default();
    match workspace.git.clone() {
        None => builder
            .record_omission("the files outside a git repository", "no commit to compare with"),
        // The commit of a submodule can differ while no file is dirty.
        Some(repository) if !groups.iter().any(|group| group.prefix.is_empty()) => {
            let group = RepositoryChanges { repository, prefix: "", files: Vec::new() };
            builder.add_repository(&workspace.root, &group)?;
        }
        Some(_) => {}
    }
    for group in groups {
        builder.add_repository(&workspace.root, group)?;
    }
    Ok(builder.into_saved_diff())
}

/// Accumulates the redacted patches of several repositories.
#[derive(Default)]
struct DiffBuilder {
    patch: String,
    /// Hunks that do not apply once redacted, as comment lines.
    comments: String,
    /// The path and patch of each binary file. Binary patches are appended last, so that text
    /// patches take precedence under the size limit.
    binary_patches: Vec<(String, String)>,
    omissions: BTreeSet<String>,
}

impl DiffBuilder {
    fn record_omission(&mut self, subject: &str, cause: &str) {
        self.omissions.insert(format!("{} ({cause})", print::sanitize_line(subject)));
    }

    /// Adds the patches of the dirty files of `group`. `root` is the root of the workspace.
    fn add_repository(&mut self, root: &Path, group: &RepositoryChanges) -> Result<()> {
        let mut untracked_paths = Vec::new();
        for file in group.files.iter().filter(|file| file.is_untracked) {
            match root.join(&file.path).symlink_metadata() {
                _ if is_credential_file(&file.path) => {
                    self.record_omission(&file.path, "a credential file")
                }
                Ok(metadata) if metadata.len() > MAX_DIFF_BYTES as u64 => {
                    self.record_omission(&file.path, "over the size limit");
                }
                Ok(_) => untracked_paths.push(&file.path[group.prefix.len()..]),
                Err(cause) => self.record_omission(&file.path, &cause.to_string()),
            }
        }
        for path in group.repository.list_hidden_changes()? {
            self.record_omission(
                &format!("{}{path}", group.prefix),
                "marked skip-worktree or assume-unchanged",
            );
        }
        let source = group.repository.open_patch_source(&untracked_paths, group.prefix)?;
        let patches = source.read_patches()?;
        let binary_paths: BTreeSet<&str> = patches
            .iter()
            .filter(|patch| patch.text.is_none())
            .map(|patch| patch.path.as_str())
            .collect();
        for patch in &patches {
            if is_credential_file(&patch.path) {
                self.record_omission(&patch.path, "a credential file");
            } else if patch.is_submodule() {
                self.record_omission(&patch.path, "the commit of a submodule");
            } else if let Some(text) = &patch.text
                && !binary_paths.contains(patch.path.as_str())
            {
                self.add_text_patch(&patch.path, text)?;
            }
        }
        for path in binary_paths.into_iter().filter(|path| !is_credential_file(path)) {
            self.add_binary_patch(&source, root, path, group.prefix)?;
        }
        Ok(())
    }

    /// Adds the redacted `patch` of `path`. A hunk that no longer applies becomes a comment.
    fn add_text_patch(&mut self, path: &str, patch: &str) -> Result<()> {
        let (header, hunks) = split_hunks(patch);
        let mut applicable_hunks = String::new();
        let mut rejected_hunks = String::new();
        for hunk in &hunks {
            let redacted = redact_secrets(hunk);
            if redacted == *hunk {
                applicable_hunks += hunk;
            } else if changes_only_added_text(hunk, &redacted) {
                self.record_omission(&format!("secret values in {path}"), "redacted");
                applicable_hunks += &redacted;
            } else {
                let cause = "it has a secret; apply the redacted comment by hand";
                self.record_omission(&format!("a hunk of {path}"), cause);
                rejected_hunks += &redacted;
            }
        }
        if hunks.is_empty() || !applicable_hunks.is_empty() {
            self.patch.extend([header, &applicable_hunks]);
        }
        if !rejected_hunks.is_empty() {
            for line in header.lines().chain(rejected_hunks.lines()) {
                self.comments.extend(["# ", line, "\n"]);
            }
        }
        if self.patch.len() + self.comments.len() > MAX_DIFF_BYTES {
            let message = format!("the diff exceeds the limit of {MAX_DIFF_BYTES} bytes");
            let hint = "commit or ignore the largest files, or omit --diff";
            return Err(Error::new(ErrorKind::Limit, message, hint));
        }
        Ok(())
    }

    /// Adds the patch of the binary file `path`, unless the patch is too large or the file contains
    /// a secret.
    fn add_binary_patch(
        &mut self,
        source: &PatchSource,
        root: &Path,
        path: &str,
        prefix: &str,
    ) -> Result<()> {
        let full_path = root.join(path);
        if let Ok(metadata) = full_path.symlink_metadata()
            && metadata.is_file()
        {
            let used_bytes: usize = self.binary_patches.iter().map(|(_, patch)| patch.len()).sum();
            if metadata.len() + used_bytes as u64 > MAX_DIFF_BYTES as u64 {
                self.record_omission(path, "over the size limit");
                return Ok(());
            }
            // The encoding would hide a secret from redaction. Without NULs, UTF-16 reads as ASCII.
            let bytes = fs::read(&full_path).map_err(Error::io(&full_path))?;
            let content = String::from_utf8_lossy(&bytes).replace('\0', "");
            if redact_secrets(&content) != content {
                self.record_omission(path, "a binary file with a secret");
                return Ok(());
            }
        }
        match source.read_binary_patch(path.strip_prefix(prefix).unwrap_or(path))? {
            Some(patch) if mask_secrets(&patch) == patch => {
                self.binary_patches.push((path.to_owned(), patch));
            }
            _ => self.record_omission(path, "its content cannot be encoded"),
        }
        Ok(())
    }

    /// Applies the size limit to the binary patches, and prepends the omissions.
    fn into_saved_diff(mut self) -> CheckpointDiff {
        let text_bytes = self.comments.len() + self.patch.len();
        let mut binary_patches = String::new();
        for (path, patch) in std::mem::take(&mut self.binary_patches) {
            if text_bytes + binary_patches.len() + patch.len() > MAX_DIFF_BYTES {
                self.record_omission(&path, "over the size limit");
            } else {
                binary_patches += &patch;
            }
        }
        // The store redacts the whole text again, which can match a header or span two hunks.
        if redact_secrets(&self.patch) != self.patch {
            self.record_omission(
                "text that resembles a secret",
                "redacted, so the diff may not apply",
            );
        }
        let omissions = Vec::from_iter(self.omissions);
        let mut text: String =
            omissions.iter().map(|omission| format!("{OMISSION_PREFIX}{omission}\n")).collect();
        text.extend([self.comments, self.patch]);
        CheckpointDiff { text, binary_patches, omissions }
    }
}

/// Splits the single-file `patch` into a header and a list of hunks.
fn split_hunks(patch: &str) -> (&str, Vec<&str>) {
    let mut boundaries = Vec::from_iter(patch.match_indices("\n@@ ").map(|(index, _)| index + 1));
    boundaries.push(patch.len());
    let hunks = boundaries.windows(2).map(|pair| &patch[pair[0]..pair[1]]).collect();
    (&patch[..boundaries[0]], hunks)
}

/// Returns `true` if `redacted` applies wherever `hunk` applies: both have the same lines, except
/// for the text of added lines and the function name in the hunk header.
fn changes_only_added_text(hunk: &str, redacted: &str) -> bool {
    let original_lines = Vec::from_iter(hunk.split('\n'));
    let redacted_lines = Vec::from_iter(redacted.split('\n'));
    original_lines.len() == redacted_lines.len()
        && original_lines.iter().zip(&redacted_lines).skip(1).all(|(original, redacted)| {
            original == redacted || (original.starts_with('+') && redacted.starts_with('+'))
        })
}
