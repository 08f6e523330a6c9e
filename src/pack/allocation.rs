//! Orders the increments by which the excerpts of a pack grow, by probability per printed line.

use super::excerpt::SourceExcerpt;

/// The number of lines that a default pack prints for an entry point with probability 1.
const LINES_PER_PROBABILITY: f32 = 90.0;
/// The probability below which a default pack prints no code, except for the top entry point.
const MIN_CODE_PROBABILITY: f32 = 0.13;
/// The minimum line count of a truncated excerpt. The top entry point gets these lines first.
const MIN_TRUNCATED_LINES: usize = 20;
const LINES_PER_INCREMENT: usize = 4;
/// The cost of complete code, as a fraction of its line count. Complete code is discounted because
/// it saves the reader a second command.
const COMPLETE_CODE_COST: f32 = 0.37;
/// The cost of complete code with the doc comment in its body, as a multiple of its line count.
const DOCUMENTED_CODE_COST: f32 = 4.0;

/// Extends the excerpt of one entry point.
#[derive(Clone, Copy)]
pub struct ExcerptIncrement {
    pub entry_point_index: usize,
    /// The total line count of the excerpt after the increment.
    pub line_count: usize,
    /// Whether a pack without an explicit budget includes the increment.
    pub is_default: bool,
    priority: f32,
}

/// Returns the increments of `excerpts`, each paired with its entry point's probability. Default
/// increments come first, and each group is in descending order of priority.
pub fn order_increments<'a>(
    excerpts: impl Iterator<Item = (&'a SourceExcerpt<'a>, f32)>,
) -> Vec<ExcerptIncrement> {
    let mut increments = Vec::new();
    for (entry_point_index, (excerpt, probability)) in excerpts.enumerate() {
        let is_top = entry_point_index == 0;
        let is_likely = is_top || probability >= MIN_CODE_PROBABILITY;
        for (line_count, cost) in list_line_counts(excerpt, is_top) {
            let is_required = is_top && cost <= MIN_TRUNCATED_LINES as f32;
            let priority = if is_required { 1.0 } else { probability } / cost;
            let is_default = is_likely && priority * LINES_PER_PROBABILITY >= 1.0;
            increments.push(ExcerptIncrement {
                entry_point_index,
                line_count,
                is_default,
                priority,
            });
        }
    }
    increments
        .sort_by(|a, b| b.is_default.cmp(&a.is_default).then(b.priority.total_cmp(&a.priority)));
    increments
}

/// Returns the line counts at which `excerpt` may be printed, in ascending order, each with its cost.
/// If `is_top` is set, includes counts below `MIN_TRUNCATED_LINES`, which fit in any budget.
fn list_line_counts(excerpt: &SourceExcerpt, is_top: bool) -> Vec<(usize, f32)> {
    let code_line_count = excerpt.count_code_lines();
    let printable_line_count = excerpt.count_printable_lines();
    let min_count = if is_top { LINES_PER_INCREMENT } else { MIN_TRUNCATED_LINES };
    let complete_cost = code_line_count as f32 * COMPLETE_CODE_COST;

    let mut line_counts: Vec<_> = (min_count..code_line_count)
        .step_by(LINES_PER_INCREMENT)
        .map(|count| (count, complete_cost.min(count as f32)))
        .collect();
    if code_line_count > 0 {
        line_counts.push((code_line_count, complete_cost));
    }
    if printable_line_count > code_line_count {
        let cost = printable_line_count as f32 * DOCUMENTED_CODE_COST;
        line_counts.push((printable_line_count, cost));
    }
    line_counts
}
