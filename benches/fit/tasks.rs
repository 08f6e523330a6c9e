//! The benchmark's tasks, and the same metrics that `benches/localize.py` reports.

use std::collections::BTreeMap;

use serde::Deserialize;
use taskpack::ops::{EntryPoint, Pack, SymbolInfo};

const METRICS: [&str; 6] = ["file@1", "file@5", "file@10", "func@10", "shown", "test@3"];

/// An issue, with the files, symbols and test files that its fix changed.
#[derive(Clone, Deserialize)]
pub struct BenchmarkTask {
    pub id: String,
    pub repo: String,
    pub language: String,
    pub goal: String,
    pub files: Vec<String>,
    pub symbols: Vec<ChangedSymbol>,
    pub test_files: Vec<String>,
}

/// A definition that a fix changed, with its line range.
#[derive(Clone, Deserialize)]
pub struct ChangedSymbol {
    pub file: String,
    pub kind: String,
    pub start: u32,
    pub end: u32,
}

impl ChangedSymbol {
    pub fn is_function(&self) -> bool {
        self.kind == "function"
    }

    /// Returns `true` if `symbol` has the same category as this definition and spans at least the
    /// second half of its lines. Start lines may differ because of decorators and comments.
    pub fn is_covered_by(&self, symbol: &SymbolInfo) -> bool {
        symbol.path == self.file
            && symbol.kind.is_callable() == self.is_function()
            && symbol.start_line <= (self.start + self.end).div_ceil(2)
            && self.end <= symbol.end_line + 1
    }

    fn is_covered_by_any<'a>(
        &self,
        mut entry_points: impl Iterator<Item = &'a EntryPoint>,
    ) -> bool {
        entry_points.any(|entry_point| self.is_covered_by(&entry_point.symbol))
    }
}

impl BenchmarkTask {
    /// Returns a copy whose goal is only the title.
    pub fn to_title_only(&self) -> Self {
        Self { goal: self.goal.lines().next().unwrap_or_default().to_owned(), ..self.clone() }
    }

    /// Returns whether `pack` satisfies each of [`METRICS`], or `None` if a metric does not apply.
    fn evaluate_pack(&self, pack: &Pack) -> [Option<bool>; METRICS.len()] {
        let code = &pack.code;
        let is_in_top_files =
            |path: &String, count| code.files.iter().take(count).any(|file| file.path == *path);

        let functions: Vec<_> = self.symbols.iter().filter(|symbol| symbol.is_function()).collect();
        let lists_all_functions = functions
            .iter()
            .all(|function| function.is_covered_by_any(code.entry_points.iter().take(10)));
        let shows_any_function = functions.iter().any(|function| {
            function
                .is_covered_by_any(code.entry_points.iter().filter(|entry| entry.code.is_some()))
        });
        let lists_any_test =
            code.tests.iter().take(3).any(|test| self.test_files.contains(&test.path));
        [
            Some(self.files.iter().any(|path| is_in_top_files(path, 1))),
            Some(self.files.iter().all(|path| is_in_top_files(path, 5))),
            Some(self.files.iter().all(|path| is_in_top_files(path, 10))),
            (!functions.is_empty()).then_some(lists_all_functions),
            (!functions.is_empty()).then_some(shows_any_function),
            (!self.test_files.is_empty()).then_some(lists_any_test),
        ]
    }
}

#[derive(Default)]
struct MetricCounts {
    passed: u32,
    total: u32,
}

/// Prints one row of percentages for each language in `results`, prefixed with `label`.
pub fn print_metrics<'a>(
    label: &str,
    results: impl Iterator<Item = (&'a BenchmarkTask, &'a Pack)>,
) {
    let mut counts_by_language: BTreeMap<String, [MetricCounts; METRICS.len()]> = BTreeMap::new();
    for (task, pack) in results {
        let row = counts_by_language
            .entry(task.language.replace("javascript", "typescript"))
            .or_default();
        for (counts, outcome) in row.iter_mut().zip(task.evaluate_pack(pack)) {
            if let Some(has_passed) = outcome {
                counts.passed += u32::from(has_passed);
                counts.total += 1;
            }
        }
    }
    for (language, row) in counts_by_language {
        print!("{label:<20}{language:<11}");
        for (metric, counts) in METRICS.iter().zip(row) {
            print!("  {metric} {:4.1}", f64::from(100 * counts.passed) / f64::from(counts.total));
        }
        println!();
    }
}
