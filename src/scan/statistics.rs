//! Computes summary statistics of a repository: languages, packages and hotspots.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::RuleScanner;
use crate::error::Result;
use crate::graph::{GraphLevel, NodeMapping};
use crate::index::{CommitHistory, FileRole, Snapshot};
use crate::resolve::{FileId, SymbolId};
use crate::workspace::scan_config::ImportFilter;

/// The maximum number of files in each ranking.
const RANKING_LENGTH: usize = 10;

/// Summary statistics of a repository.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct RepositoryStatistics {
    /// The size of the code in each language, largest first.
    pub languages: Vec<CodeSize>,
    /// The size of each package's production code, largest first. Test-only packages are omitted.
    pub packages: Vec<CodeSize>,
    /// The ten files with the most importers in production code.
    pub most_depended_on: Vec<RankedFileCount>,
    /// The ten production files with the most recent commits; empty without git history.
    pub most_changed: Vec<RankedFileCount>,
}

/// The size of the code of one language or package.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct CodeSize {
    /// The name of the language, or the root directory of the package.
    pub name: String,
    /// The number of files.
    pub files: usize,
    /// The total number of lines.
    pub lines: usize,
}

/// One entry of a ranking of files.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct RankedFileCount {
    /// The path relative to the repository root.
    pub path: String,
    /// The number of importers or commits.
    pub count: usize,
}

impl RuleScanner<'_> {
    /// Computes the statistics of the snapshot, which includes reading its git history.
    pub fn compute_statistics(&self) -> Result<RepositoryStatistics> {
        let _span = tracing::info_span!("repository_statistics").entered();
        let snapshot = self.snapshot;
        let languages = sum_code_sizes(snapshot, |file| {
            snapshot.detect_language(file).map(|language| language.name().to_owned())
        });

        let package_mapping = NodeMapping::new(snapshot, GraphLevel::Package);
        let packages = sum_code_sizes(snapshot, |file| {
            if snapshot.get_role(file) != FileRole::Source {
                return None;
            }
            Some(package_mapping.get_node(SymbolId::for_file(file)).to_info(snapshot).path)
        });

        let degrees = self.compute_file_degrees(ImportFilter { type_only: true, tests: false });
        let most_depended_on =
            rank_source_files(snapshot, |file| degrees[file.0 as usize].fan_in as usize);

        let mut most_changed = Vec::new();
        if let Some(history) = CommitHistory::open(snapshot)? {
            let file_history = history.build_file_history(snapshot);
            most_changed =
                rank_source_files(snapshot, |file| file_history.iter_commits(file).len());
        }
        Ok(RepositoryStatistics { languages, packages, most_depended_on, most_changed })
    }
}

/// Returns the size of each group of files, largest first. `get_group_name` returns `None` for a
/// file that is in no group.
fn sum_code_sizes(
    snapshot: &Snapshot,
    get_group_name: impl Fn(FileId) -> Option<String>,
) -> Vec<CodeSize> {
    let mut sizes_by_name = BTreeMap::new();
    for file in snapshot.iter_files() {
        let Some(name) = get_group_name(file) else { continue };
        let size = sizes_by_name.entry(name).or_insert_with_key(|name| CodeSize {
            name: name.clone(),
            files: 0,
            lines: 0,
        });
        size.files += 1;
        size.lines += snapshot.get_symbol(SymbolId::for_file(file)).end_line.to_native() as usize;
    }

    let mut sizes: Vec<CodeSize> = sizes_by_name.into_values().collect();
    sizes.sort_by_key(|size| Reverse(size.lines));
    sizes
}

/// Returns the production files with the highest nonzero values of `get_count`.
fn rank_source_files(
    snapshot: &Snapshot,
    get_count: impl Fn(FileId) -> usize,
) -> Vec<RankedFileCount> {
    let mut counts: Vec<(FileId, usize)> = snapshot
        .iter_files()
        .filter(|&file| snapshot.get_role(file) == FileRole::Source)
        .map(|file| (file, get_count(file)))
        .filter(|&(_, count)| count > 0)
        .collect();
    counts.sort_unstable_by_key(|&(file, count)| (Reverse(count), file));
    counts
        .into_iter()
        .take(RANKING_LENGTH)
        .map(|(file, count)| RankedFileCount { path: snapshot.get_path(file).to_string(), count })
        .collect()
}
