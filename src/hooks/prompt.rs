//! Distinguishes a prompt that describes a task from a follow-up such as "yes, go on".

use std::collections::BTreeSet;

use crate::text::{print, words};

/// The maximum number of leading prompt characters that are used for classification.
const MAX_PROMPT_CHARS: usize = 2000;
/// The leading verbs with which a prompt needs only one significant term to be classified as a
/// task.
const IMPERATIVE_VERBS: [&str; 3] = ["fix", "add", "explain"];
const MIN_IMPERATIVE_WORDS: usize = 3;

/// Conversational words that do not help to locate code.
const STOP_WORDS: &str = "a about add after again ahead all alright already also an and another any \
    anything approve are as at awesome be both branch but by can carry change check commit continue cool \
    correct could did do does doing don done else everything exactly explain file fine finish first \
    fix for from further go going good got great had has have hello help here hey hi hmm how i if in \
    instead is it just keep last left let lgtm like ll look m main make me mean more much my next nice no \
    nope not now of off ok okay on once one option or other perfect please pr proceed push re really redo \
    rest resume retry revert right run s same say second see seem should so sorry sound start status step \
    still stop summarize sure t test than thank that the them then there these they thing think third this \
    those time to too try undo up us ve wait want was way we well were what when where which why will with \
    work would yeah yep yes yet you your";

/// Returns `true` if `prompt` has enough significant terms to be used as a ranking goal.
pub fn is_task_prompt(prompt: &str) -> bool {
    let first_word = prompt.split_whitespace().next().unwrap_or_default();
    let is_slash_command =
        first_word.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.']));
    // Clients submit their own notifications as prompts wrapped in XML tags.
    let is_notification = first_word.starts_with('<') && prompt.trim_end().ends_with('>');
    if is_slash_command || is_notification {
        return false;
    }

    let is_imperative = prompt.split_whitespace().count() >= MIN_IMPERATIVE_WORDS
        && IMPERATIVE_VERBS.contains(&first_word.to_lowercase().as_str());
    let min_term_count = if is_imperative { 1 } else { 2 };
    count_significant_terms(prompt) >= min_term_count
}

/// Counts the distinct terms of `prompt` that are neither numbers nor stop words.
fn count_significant_terms(prompt: &str) -> usize {
    let mut terms = BTreeSet::new();
    words::for_each_word(&print::truncate_chars(prompt, MAX_PROMPT_CHARS), |word, _| {
        for part in words::split_identifier(word) {
            if part.parse::<u32>().is_err() {
                terms.insert(words::normalize_term(part));
            }
        }
    });
    for stop_word in STOP_WORDS.split_whitespace() {
        terms.remove(&words::normalize_term(stop_word));
    }
    terms.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompt_with_significant_terms_is_a_task() {
        let prompts = [
            "Fix the rounding of invoice totals",
            "fix the parser",
            "why does parse_header drop cookies?",
            "/src/app.py crashes on startup",
            "修复数据库连接超时",
        ];
        for prompt in prompts {
            assert!(is_task_prompt(prompt), "{prompt}");
        }
    }

    #[test]
    fn follow_ups_and_client_messages_are_not_tasks() {
        let prompts = [
            "",
            "yes, go on",
            "Thanks, that looks good. Please continue with the next step!",
            "OK, run the tests again and commit it",
            "fix it please",
            "option 2",
            "/compact keep the invoice totals",
            "<task-notification>invoice totals finished</task-notification>",
        ];
        for prompt in prompts {
            assert!(!is_task_prompt(prompt), "{prompt}");
        }
    }
}
