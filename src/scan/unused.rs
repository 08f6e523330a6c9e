//! The `unused` rule: reports files and top-level definitions that have no user.
//!
//! The graph misses code that is loaded by name, so the absence of an edge is not sufficient: the
//! name must also occur in no other file of any kind.

use rustc_hash::{FxHashMap, FxHashSet};

use super::external_usage::ExternalUsage;
use super::finding::{ConfiguredRule, RuleKind, ScanFinding};
use super::selection::RequiredRole;
use super::{RuleScanner, find_files_with_term};
use crate::error::Result;
use crate::extract::ir::{Reference, ReferenceKind, deserialize_archived, get_module_stem};
use crate::extract::{SymbolKind, conventions};
use crate::graph::FileLine;
use crate::index::{FileRole, Snapshot};
use crate::repo_path::RepoPath;
use crate::resolve::{EdgeKind, EdgeTarget, FileId, SymbolId};
use crate::workspace::scan_config::UnusedConfig;

/// The maximum number of candidate files to read for one word. A word with more candidates is
/// assumed to be mentioned.
const MAX_CANDIDATE_FILES: usize = 12;
/// The minimum number of unimported files in a plugin directory. The unimported files must also be
/// the majority of the directory's files.
const MIN_PLUGIN_FILES: usize = 3;

/// The files and symbols that have an edge from another file.
#[derive(Default)]
struct CrossFileUsage {
    files: FxHashSet<FileId>,
    symbols: FxHashSet<SymbolId>,
    /// The files that are imported without naming any definition, as by `export *` or `import()`.
    wildcard_imported_files: FxHashSet<FileId>,
}

impl CrossFileUsage {
    fn new(snapshot: &Snapshot) -> Self {
        let mut usage = Self::default();
        let mut import_pairs = FxHashSet::default();
        let mut reference_pairs = FxHashSet::default();
        for edge in snapshot.iter_edges() {
            let EdgeTarget::Symbol(target) = edge.to else { continue };
            if target.file == edge.from.file {
                continue;
            }
            usage.files.insert(target.file);
            usage.symbols.insert(target);
            if edge.kind == EdgeKind::Imports {
                import_pairs.insert((edge.from.file, target.file));
            } else if edge.kind != EdgeKind::Declares {
                reference_pairs.insert((edge.from.file, target.file));
            }
        }
        usage.wildcard_imported_files =
            import_pairs.difference(&reference_pairs).map(|&(_, imported)| imported).collect();
        usage
    }
}

/// The numbers of used and unused production files in one directory.
#[derive(Default)]
struct DirectoryUsage {
    used_count: usize,
    unused_count: usize,
}

/// The way in which a definition is unused.
enum UnusedSymbolKind {
    Unreferenced,
    /// The definition is exported, but used only in the defining file.
    UnnecessaryExport,
}

impl RuleScanner<'_> {
    /// Reports the unused files, and the unused top-level definitions of the used files.
    pub(super) fn check_unused_code(&self, config: &UnusedConfig) -> Result<Vec<ScanFinding>> {
        let snapshot = self.snapshot;
        let file_rule =
            ConfiguredRule { kind: RuleKind::UnusedFile, options: config.get_options() };
        let export_rule = ConfiguredRule { kind: RuleKind::UnusedExport, ..file_rule };
        let scope = self.select_scope(file_rule, &config.paths, RequiredRole::Source)?;
        let entry_files = self.select_files(file_rule, &config.entries, RequiredRole::Code)?;
        let external_usage = ExternalUsage::new(self, config.library);
        let usage = CrossFileUsage::new(snapshot);
        let plugin_directories = find_plugin_directories(snapshot, |file| {
            usage.files.contains(&file) || external_usage.is_entry_file(file)
        });

        let mut findings = Vec::new();
        for file in scope.iter_files() {
            if entry_files.contains(file)
                || external_usage.is_entry_file(file)
                || snapshot.get_facts(file).error_line != 0
                || usage.wildcard_imported_files.contains(&file)
            {
                continue;
            }

            let path = snapshot.get_path(file);
            if usage.files.contains(&file) {
                for (id, _) in snapshot.iter_symbols(file).skip(1) {
                    if !usage.symbols.contains(&id)
                        && self.is_unused_candidate(id)
                        && !external_usage.is_public_api(id)
                    {
                        findings.extend(self.check_unused_symbol(export_rule, id));
                    }
                }
            } else if !plugin_directories.contains(path.parent_dir())
                && !external_usage.is_public_api(SymbolId::for_file(file))
                && self.is_dead_file(file)
            {
                let message = "no other file imports or mentions this file".to_owned();
                let location = FileLine { file, line: 1 };
                findings.push(self.create_finding(file_rule, location, path, message));
            }
        }
        Ok(findings)
    }

    /// Returns whether `id` is a top-level definition that has no effect without a reference.
    fn is_unused_candidate(&self, id: SymbolId) -> bool {
        let symbol = self.snapshot.get_symbol(id);
        let is_top_level = symbol.parent == 0 && symbol.container.is_empty();
        let is_used_implicitly = symbol.is_decorated
            || symbol.is_test
            || symbol.kind == SymbolKind::Module
            || symbol.name == "main";
        is_top_level
            && !is_used_implicitly
            && conventions::requires_reference(self.snapshot.get_path(id.file), symbol)
    }

    /// Returns a finding if `id`, which has no edge from another file, is certainly unused.
    fn check_unused_symbol(&self, rule: ConfiguredRule, id: SymbolId) -> Option<ScanFinding> {
        let problem = match self.classify_unused_symbol(id)? {
            UnusedSymbolKind::Unreferenced => "is never used",
            UnusedSymbolKind::UnnecessaryExport => "is exported, but only its own file uses it",
        };
        let symbol = self.snapshot.get_symbol(id);
        let location = FileLine { file: id.file, line: symbol.start_line.into() };
        let subject = format!("{}::{}", self.snapshot.get_path(id.file), symbol.name);
        let message = format!("the {} {} {problem}", symbol.kind, symbol.name);
        Some(self.create_finding(rule, location, &subject, message))
    }

    /// Classifies `id`, which has no edge from another file. Returns `None` if `id` may be in use.
    fn classify_unused_symbol(&self, id: SymbolId) -> Option<UnusedSymbolKind> {
        let symbol = self.snapshot.get_symbol(id);
        let path = self.snapshot.get_path(id.file);
        let has_local_user = self.snapshot.list_edges_to(id).iter().any(|edge| edge.from != id);
        if has_local_user && !conventions::is_export_removable(path, symbol) {
            return None;
        }
        // If `candidates` lacks the defining file, `symbol.name` is not a searchable index term.
        let candidates = find_files_with_term(self.snapshot, &symbol.name);
        if !candidates.contains(&id.file)
            || self.is_mentioned_in_other_file(&symbol.name, &candidates, id.file)
        {
            return None;
        }

        let text = self.read_text(id.file);
        if conventions::uses_reflection(&text) {
            return None;
        }
        let text_before = text.get(..symbol.bytes.start.to_native() as usize)?;
        let text_after = text.get(symbol.bytes.end.to_native() as usize..)?;
        if !contains_word(text_before, &symbol.name) && !contains_word(text_after, &symbol.name) {
            return Some(UnusedSymbolKind::Unreferenced);
        }
        let first_line = text.lines().nth(symbol.start_line.to_native() as usize - 1)?;
        (has_local_user && conventions::is_named_export(first_line))
            .then_some(UnusedSymbolKind::UnnecessaryExport)
    }

    /// Returns whether the unimported `file` is dead code: `file` has public definitions and is not
    /// a script, and no other file mentions the file name or a public definition's name.
    fn is_dead_file(&self, file: FileId) -> bool {
        let definitions = &self.snapshot.get_facts(file).symbols[1..];
        let public_names: Vec<&str> = definitions
            .iter()
            .filter(|symbol| symbol.parent == 0 && symbol.is_public)
            .map(|symbol| symbol.name.as_str())
            .collect();
        if public_names.is_empty() || self.has_implicitly_executed_code(file) {
            return false;
        }

        let module_stem = get_module_stem(self.snapshot.get_path(file));
        let is_mentioned = [module_stem].into_iter().chain(public_names).any(|name| {
            self.is_mentioned_in_other_file(name, &find_files_with_term(self.snapshot, name), file)
        });
        !is_mentioned && !self.read_text(file).starts_with("#!")
    }

    /// Returns whether `file` has a decorated definition, a test, an entry function or a top-level
    /// call.
    fn has_implicitly_executed_code(&self, file: FileId) -> bool {
        let facts = self.snapshot.get_facts(file);
        let has_implicit_definition = facts.symbols.iter().any(|symbol| {
            symbol.is_decorated || symbol.is_test || conventions::is_entry_function(symbol)
        });
        let mut references = facts.ir.references.iter().map(deserialize_archived::<Reference>);
        has_implicit_definition
            || references.any(|reference| {
                reference.enclosing_symbol == 0 && reference.kind == ReferenceKind::Call
            })
    }

    /// Returns whether any of `candidates` contains `word`, except `defining_file`, the baseline
    /// and SARIF reports.
    fn is_mentioned_in_other_file(
        &self,
        word: &str,
        candidates: &[FileId],
        defining_file: FileId,
    ) -> bool {
        let baseline_path = self.config.baseline.replace('\\', "/");
        let baseline_path = baseline_path.trim_start_matches("./");
        let mut other_files = candidates.iter().copied().filter(|&file| {
            let path = self.snapshot.get_path(file);
            file != defining_file && path != baseline_path && path.extension() != Some("sarif")
        });
        other_files.clone().count() > MAX_CANDIDATE_FILES
            || other_files.any(|file| contains_word(&self.read_text(file), word))
    }
}

/// Returns the directories that are probably loaded dynamically: `is_used` is `false` for the
/// majority of their production files, and for at least `MIN_PLUGIN_FILES` files.
fn find_plugin_directories(
    snapshot: &Snapshot,
    is_used: impl Fn(FileId) -> bool,
) -> FxHashSet<&RepoPath> {
    let mut directories = FxHashMap::<&RepoPath, DirectoryUsage>::default();
    for file in snapshot.iter_files().filter(|&file| snapshot.get_role(file) == FileRole::Source) {
        let usage = directories.entry(snapshot.get_path(file).parent_dir()).or_default();
        if is_used(file) {
            usage.used_count += 1;
        } else {
            usage.unused_count += 1;
        }
    }
    directories.retain(|_, usage| {
        usage.unused_count >= MIN_PLUGIN_FILES && usage.unused_count > usage.used_count
    });
    directories.into_keys().collect()
}

/// Returns whether `word` occurs in `text` with no identifier character on either side.
fn contains_word(text: &str, word: &str) -> bool {
    let is_identifier_char = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word).any(|(offset, _)| {
        !text[..offset].ends_with(is_identifier_char)
            && !text[offset + word.len()..].starts_with(is_identifier_char)
    })
}
