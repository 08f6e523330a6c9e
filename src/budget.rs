//! Fits rendered output to a token budget.
//!
//! The items of all sections are merged into one priority order, and the longest prefix of that
//! order that fits is kept.

use std::cmp::Reverse;

use serde::Serialize;

use crate::error::{Error, ErrorKind, Result};
use crate::text::tokens;

/// The initial estimate of the token count of one item.
const ESTIMATED_ITEM_TOKENS: usize = 30;

/// The budget and the actual size of a response, in o200k_base tokens as printed.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct TokenBudget {
    /// The maximum number of tokens.
    pub limit: usize,
    /// The actual number of tokens.
    pub used: usize,
}

impl TokenBudget {
    /// Stores the token count `used`, which was measured while `self.used` equaled `self.limit`.
    ///
    /// The value of `used` is itself part of the output. Returns `true` if `used` and `self.limit`
    /// have different token counts when printed, in which case the caller must count again.
    pub(crate) fn record_usage(&mut self, used: usize) -> bool {
        self.used = used;
        tokens::count_tokens(&used.to_string()) != tokens::count_tokens(&self.limit.to_string())
    }
}

/// A truncatable list whose items are in descending order of importance.
#[derive(Clone, Copy, Debug)]
pub struct TruncatableSection {
    pub item_count: usize,
    /// Sections are truncated to lengths in proportion to their weights.
    pub weight: usize,
}

/// Returns the output with as many items of `sections` as fit in `token_limit`.
///
/// `build` receives the number of items to keep in each section. Returns `ErrorKind::Limit` if the
/// output without any item exceeds `token_limit`.
pub fn fit_sections<T>(
    token_limit: usize,
    sections: &[TruncatableSection],
    mut build: impl FnMut(&[usize]) -> T,
    count_tokens: impl Fn(&T) -> usize,
) -> Result<T> {
    let order = order_items_by_priority(sections);
    let build_prefix = |length: usize| {
        let mut kept_counts = vec![0; sections.len()];
        for &section_index in &order[..length] {
            kept_counts[section_index] += 1;
        }
        build(&kept_counts)
    };
    fit_items(token_limit, order.len(), build_prefix, count_tokens)
}

/// Returns the output with as many of `item_count` items as fit in `token_limit`: the case of
/// [`fit_sections`] with one section.
///
/// Token counting dominates the cost, so the function uses an interpolation search. If not all
/// items fit, the search stops within 3% of `token_limit`.
pub fn fit_items<T>(
    token_limit: usize,
    item_count: usize,
    mut build: impl FnMut(usize) -> T,
    count_tokens: impl Fn(&T) -> usize,
) -> Result<T> {
    let mut best = build(0);
    let mut best_tokens = count_tokens(&best);
    if best_tokens > token_limit {
        let message = format!(
            "the shortest output has {best_tokens} tokens, which exceeds the budget of {token_limit}"
        );
        return Err(Error::new(ErrorKind::Limit, message, "raise --budget"));
    }

    let target_tokens = token_limit - token_limit / 100;
    let sufficient_tokens = token_limit - token_limit / 33;
    let mut best_count = 0;
    let mut excessive_count = item_count + 1;
    let mut estimate = token_limit / ESTIMATED_ITEM_TOKENS;
    while best_count + 1 < excessive_count {
        let count = estimate.clamp(best_count + 1, excessive_count - 1);
        let output = build(count);
        let tokens = count_tokens(&output);

        let added_tokens = tokens.saturating_sub(best_tokens).max(1);
        let tokens_per_item = added_tokens as f64 / (count - best_count) as f64;
        let remaining_tokens = target_tokens.saturating_sub(best_tokens);
        estimate = best_count.saturating_add((remaining_tokens as f64 / tokens_per_item) as usize);

        if tokens > token_limit {
            excessive_count = count;
            continue;
        }
        best = output;
        best_count = count;
        best_tokens = tokens;
        if tokens >= sufficient_tokens && estimate < item_count {
            break;
        }
    }
    Ok(best)
}

/// Returns the section index of each item of `sections`, in descending order of priority. The
/// priority of a section's nth item is the section's weight divided by n. For equal priorities, the
/// later section comes first.
fn order_items_by_priority(sections: &[TruncatableSection]) -> Vec<usize> {
    let mut items = Vec::new();
    for (section_index, section) in sections.iter().enumerate() {
        for position in 1..=section.item_count {
            items.push((1000 * section.weight / position, section_index));
        }
    }
    items.sort_by_key(|&item| Reverse(item));
    items.into_iter().map(|(_, section_index)| section_index).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fit_items_fills_budget_without_exceeding_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let costs: Vec<usize> = (0..60).map(|_| random.usize(1..4).pow(3)).collect();
            let count_tokens = |count: &usize| costs[..*count].iter().sum::<usize>();
            let limit = random.usize(..1000);

            let count = fit_items(limit, costs.len(), |count| count, count_tokens).unwrap();

            let used = count_tokens(&count);
            assert!(used <= limit);
            let is_maximal = count == costs.len() || count_tokens(&(count + 1)) > limit;
            assert!(is_maximal || used * 100 >= limit * 96);
        }
    }

    #[test]
    fn fit_items_rejects_budget_below_empty_output() {
        let error = fit_items(5, 3, |count| count, |count| 10 + count).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Limit);
    }

    #[test]
    fn fit_sections_truncates_in_proportion_to_weights() {
        let sections = [1, 3].map(|weight| TruncatableSection { item_count: 20, weight });
        let count_tokens = |counts: &Vec<usize>| counts.iter().sum();
        let counts = fit_sections(8, &sections, <[usize]>::to_vec, count_tokens).unwrap();
        assert_eq!(counts, [2, 6]);
    }
}
