//! Patches of uncommitted work.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::command::{DISABLE_HOOKS, read_stdout};
use super::{Repository, TreeIsh};
use crate::error::{Error, Result};

const DIFF_COMMAND: [&str; 5] =
    ["diff-index", "--no-ext-diff", "--no-textconv", "--no-renames", "--ignore-submodules=dirty"];
const FILE_HEADER: &str = "diff --git ";

/// The numbers of lines that a diff adds and removes.
#[derive(Default)]
pub struct LineCounts {
    pub insertions: usize,
    pub deletions: usize,
}

/// The part of a patch that changes one file.
pub struct FilePatch {
    /// The path with its prefix, C-escaped if it contains a quote or a control character.
    pub path: String,
    /// The patch text, or `None` if the content is binary or not UTF-8; see
    /// [`PatchSource::read_binary_patch`].
    pub text: Option<String>,
}

impl FilePatch {
    /// Returns whether the patch changes the commit of a submodule, which `git apply` does not check out.
    pub fn is_submodule(&self) -> bool {
        let is_mode_line = |line: &str| line.ends_with(" 160000");
        let lines = self.text.as_deref().unwrap_or_default().lines();
        lines.skip(1).take(1).any(is_mode_line)
    }
}

/// Produces patches from `HEAD` to the working tree, without changing git's index.
pub struct PatchSource<'a> {
    repository: &'a Repository,
    index: TemporaryIndex,
    base: TreeIsh,
    prefix: &'a str,
}

impl Repository {
    /// Counts the lines in which the tracked files differ from `HEAD`.
    pub fn count_changed_lines(&self) -> Result<LineCounts> {
        let base = self.find_head_or_empty_tree()?;
        let mut counts = LineCounts::default();
        let args = [&DIFF_COMMAND[..], &["--numstat", &base.0, "--"]].concat();
        for line in self.run_git_without_filters(&args)?.lines() {
            // A binary file has `-` for both counts.
            let mut fields = line.split('\t').map(|count| count.parse().unwrap_or(0));
            counts.insertions += fields.next().unwrap_or(0);
            counts.deletions += fields.next().unwrap_or(0);
        }
        Ok(counts)
    }

    /// Prepares patches of the tracked files and `untracked_paths`, with `prefix` before each path.
    pub fn open_patch_source<'a>(
        &'a self,
        untracked_paths: &[&str],
        prefix: &'a str,
    ) -> Result<PatchSource<'a>> {
        let index = TemporaryIndex::new()?;
        let original = self.get_index_path();
        if original.exists() {
            // Git detects racily clean entries by the modification time of the index.
            let copy_index = || -> io::Result<()> {
                let modified = original.metadata()?.modified()?;
                fs::copy(&original, index.get_path())?;
                File::options().write(true).open(index.get_path())?.set_modified(modified)
            };
            copy_index().map_err(Error::io(&original))?;
        }
        if !untracked_paths.is_empty() {
            let add_args = [
                "add",
                "--intent-to-add",
                "--force",
                "--sparse",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            ];
            let mut command = self.build_command_without_filters(&[])?;
            index.run_command(&mut command, &add_args, untracked_paths.join("\0").as_bytes())?;
        }
        Ok(PatchSource { repository: self, index, base: self.find_head_or_empty_tree()?, prefix })
    }
}

impl PatchSource<'_> {
    /// Returns the patch of each changed file. A file whose type changed has two patches.
    pub fn read_patches(&self) -> Result<Vec<FilePatch>> {
        let command = self.repository.build_command_without_filters(&[])?;
        let output = self.run_diff(command, &["--patch"], &[])?;
        let mut patches = Vec::new();
        for section in split_file_sections(&output) {
            let text = str::from_utf8(section).ok().filter(|text| !is_binary_placeholder(text));
            patches.push(FilePatch {
                path: parse_section_path(section),
                text: text.map(str::to_owned),
            });
        }
        Ok(patches)
    }

    /// Returns the ASCII-encoded binary patch of `path`, which is given without the prefix. The
    /// patch has no reverse hunk and therefore no old content. Returns `None` if git does not
    /// encode the file.
    pub fn read_binary_patch(&self, path: &str) -> Result<Option<String>> {
        // Git encodes only files that it classifies as binary, so these attributes override the
        // attributes of the working tree.
        let attributes_path = self.index.0.path().join("attributes");
        fs::write(&attributes_path, "* -diff\n").map_err(Error::io(&attributes_path))?;
        let setting = format!("core.attributesFile={}", attributes_path.display());
        let mut command = self.repository.build_command_without_filters(&["-c", &setting])?;
        command.env("GIT_ATTR_SOURCE", self.repository.hash_empty_tree()?.0);
        let output = self.run_diff(command, &["--binary", "--full-index"], &[path])?;
        let expected_path = format!("{}{path}", self.prefix);
        let mut patch = String::new();
        for section in split_file_sections(&output) {
            if parse_section_path(section) != expected_path {
                continue;
            }
            let Ok(text) = str::from_utf8(section) else { return Ok(None) };
            let forward_end = text.find("\n\n").filter(|_| text.contains("\nGIT binary patch\n"));
            patch += forward_end.map_or(text, |end| &text[..end + 2]);
        }
        Ok((!patch.is_empty()).then_some(patch))
    }

    /// Runs `diff-index` with `options` on `paths`, or on all files if `paths` is empty.
    fn run_diff(&self, mut command: Command, options: &[&str], paths: &[&str]) -> Result<Vec<u8>> {
        let source_prefix = format!("--src-prefix=a/{}", self.prefix);
        let destination_prefix = format!("--dst-prefix=b/{}", self.prefix);
        let operands = [source_prefix.as_str(), &destination_prefix, &self.base.0, "--"];
        command.args(["-c", "diff.suppressBlankEmpty=false"]).env_remove("GIT_DIFF_OPTS");
        self.index.run_command(
            &mut command,
            &[&DIFF_COMMAND, options, &operands, paths].concat(),
            b"",
        )
    }
}

/// Splits `patch` before each file header. A content line starts with a diff marker, so it never
/// matches a header.
fn split_file_sections(patch: &[u8]) -> Vec<&[u8]> {
    let mut sections = Vec::new();
    let mut start = 0;
    for index in memchr::memmem::find_iter(patch, &format!("\n{FILE_HEADER}")) {
        sections.push(&patch[start..=index]);
        start = index + 1;
    }
    if start < patch.len() {
        sections.push(&patch[start..]);
    }
    sections
}

/// Returns the path in the header of `section`, which is `a/PATH b/PATH` without rename detection.
fn parse_section_path(section: &[u8]) -> String {
    let end = memchr::memchr(b'\n', section).unwrap_or(section.len());
    let paths = section.get(FILE_HEADER.len()..end).unwrap_or_default();
    let path = String::from_utf8_lossy(&paths[..paths.len() / 2]);
    let path = path.strip_circumfix('"', '"').unwrap_or(&path);
    path.strip_prefix("a/").unwrap_or(path).to_owned()
}

/// Returns whether `section` has the line that git prints instead of a binary diff.
fn is_binary_placeholder(section: &str) -> bool {
    section.lines().next_back().is_some_and(|line| line.starts_with("Binary files "))
}

/// An index file that is deleted on drop.
pub(super) struct TemporaryIndex(TempDir);

impl TemporaryIndex {
    pub fn new() -> Result<Self> {
        tempfile::tempdir().map(Self).map_err(Error::io(&std::env::temp_dir()))
    }

    fn get_path(&self) -> PathBuf {
        self.0.path().join("index")
    }

    /// Runs `command` with `args` on this index, with `input` as its standard input.
    pub fn run_command(
        &self,
        command: &mut Command,
        args: &[&str],
        input: &[u8],
    ) -> Result<Vec<u8>> {
        let input_path = self.0.path().join("input");
        let input_file = fs::write(&input_path, input).and_then(|()| File::open(&input_path));
        command.stdin(input_file.map_err(Error::io(&input_path))?);
        command.env("GIT_INDEX_FILE", self.get_path()).args(DISABLE_HOOKS);
        read_stdout(command.args(["-c", "core.splitIndex=false"]).args(args))
    }
}
