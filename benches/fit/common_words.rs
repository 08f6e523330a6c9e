//! Computes the discount for words that are frequent in issues regardless of their subject.

use std::collections::{BTreeMap, BTreeSet};

use taskpack::fitting::extract_terms;

use crate::tasks::BenchmarkTask;

/// A term that occurs in this fraction of the issues has weight 0.5.
const HALF_WEIGHT_FREQUENCY: f32 = 0.22;
/// The minimum task count of a repository. Term frequencies from fewer tasks are too noisy.
const MIN_TASKS_PER_REPOSITORY: usize = 9;
/// The maximum listed weight, in tenths. A term with a higher weight is omitted and has weight 1.
const MAX_LISTED_TENTHS: u32 = 8;
const TERMS_PER_LINE: usize = 12;

/// Returns the contents of `common_words.txt` for `tasks`, which must be grouped by repository.
pub fn format_common_words(tasks: &[BenchmarkTask]) -> String {
    let mut terms_by_tenths: BTreeMap<u32, Vec<String>> = BTreeMap::new();
    for (term, mut frequencies) in compute_term_frequencies(tasks) {
        // The median prevents terms that are frequent in only one repository from being discounted.
        frequencies.sort_by(f32::total_cmp);
        let median = frequencies[frequencies.len() / 2];
        let tenths = 10.0 / (1.0 + (median / HALF_WEIGHT_FREQUENCY).powf(1.5));
        terms_by_tenths.entry(tenths.round() as u32).or_default().push(term);
    }

    let mut table = String::new();
    for (tenths, terms) in terms_by_tenths.range(..=MAX_LISTED_TENTHS) {
        for line_terms in terms.chunks(TERMS_PER_LINE) {
            table += &format!("0.{tenths} {}\n", line_terms.join(" "));
        }
    }
    table
}

/// Returns the document frequency of each term in `tasks`, as one fraction per repository.
fn compute_term_frequencies(tasks: &[BenchmarkTask]) -> BTreeMap<String, Vec<f32>> {
    let repositories: Vec<&[BenchmarkTask]> = tasks
        .chunk_by(|a, b| a.repo == b.repo)
        .filter(|repository_tasks| repository_tasks.len() >= MIN_TASKS_PER_REPOSITORY)
        .collect();
    let mut frequencies_by_term: BTreeMap<String, Vec<f32>> = BTreeMap::new();
    for (index, &repository_tasks) in repositories.iter().enumerate() {
        for task in repository_tasks {
            for term in BTreeSet::from_iter(extract_terms(&task.goal)) {
                let frequencies = frequencies_by_term
                    .entry(term)
                    .or_insert_with(|| vec![0.0; repositories.len()]);
                frequencies[index] += 1.0 / repository_tasks.len() as f32;
            }
        }
    }
    frequencies_by_term
}
