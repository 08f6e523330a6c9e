//! Builds the parts of a pack: collects its inputs, and fills a token budget with the top files,
//! entry points, excerpts and tests of a ranking.

mod allocation;
mod call_path;
mod excerpt;
mod inputs;
mod item_builder;
mod items;
mod selection;
mod warning;

pub use self::inputs::PackInputs;
pub use self::item_builder::PackItemBuilder;
pub use self::items::{
    EntryPoint, LikelyTest, MatchingLine, PackCode, PackItem, RankedFile, RankingReasons,
};
pub use self::selection::{CodeBudget, OmittedCodeCounts, select_code};
pub use self::warning::PackWarning;
use crate::text::print::{sanitize_line, truncate_chars};
use crate::text::tokens::count_tokens;

/// The character limits to which the goal is truncated, tried in order until the summary fits.
const GOAL_SUMMARY_CHARS: [usize; 4] = [60, 40, 20, 10];

/// Returns the first line of `goal`, truncated to at most `token_limit` tokens.
pub fn summarize_goal(goal: &str, token_limit: usize) -> String {
    let first_line = sanitize_line(goal.trim().lines().next().unwrap_or_default().trim());
    for max_chars in GOAL_SUMMARY_CHARS {
        let summary = truncate_chars(&first_line, max_chars);
        if count_tokens(&summary) <= token_limit {
            return summary.into_owned();
        }
    }
    String::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summarize_goal_keeps_only_first_line() {
        assert_eq!(summarize_goal("\n Crash on save \nDetails", 25), "Crash on save");
    }

    #[test]
    fn summarize_goal_truncates_to_token_limit() {
        let summary = summarize_goal(&"a1 ".repeat(100), 25);
        assert!(summary.starts_with("a1 a1") && count_tokens(&summary) <= 25, "{summary}");
    }
}
