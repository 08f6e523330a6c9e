//! Checks that skipping files with the index loses no match.

use std::fs;

use fastrand::Rng;

use super::*;
use crate::context::Context;
use crate::index::{Snapshot, TrigramQuery};

/// Includes the characters whose case folding is not ASCII: the Kelvin sign, the long s and sigma.
const WORDS: [&str; 16] = [
    "ask",
    "Key",
    "SESSION",
    "maſk",
    "\u{212A}ey",
    "straße",
    "ΟΔΟΣ",
    "οδος",
    "é",
    "_id",
    "x",
    "42",
    "(a)",
    "[0]",
    "数据",
    " ",
];

fn choose_word(random: &mut Rng) -> &'static str {
    WORDS[random.usize(..WORDS.len())]
}

fn generate_pattern(random: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        let atoms = [r"\w", ".", r"\b", "^", "$", "[ks]", "[a-e]", r"(?-u:\xC5)", r"\s", ""];
        return match random.u8(..5) {
            0 => atoms[random.usize(..atoms.len())].to_owned(),
            _ => regex_syntax::escape(choose_word(random)),
        };
    }
    let left = generate_pattern(random, depth - 1);
    let right = generate_pattern(random, depth - 1);
    match random.u8(..10) {
        0 | 1 => format!("(?:{left}|{right})"),
        2 => format!("({left})?{right}"),
        3 => format!("{left}({right})*"),
        4 => format!("(?:{left}){{1,2}}{right}"),
        5 => format!("(?i:{left}){right}"),
        _ => left + &right,
    }
}

/// Returns random lines in a random encoding, with LF or CRLF line ends.
fn generate_content(random: &mut Rng) -> Vec<u8> {
    let line_end = if random.bool() { "\n" } else { "\r\n" };
    let mut text = String::new();
    for _ in 0..random.usize(..5) {
        text.extend((0..random.usize(..7)).map(|_| choose_word(random)));
        text += line_end;
    }
    match random.u8(..6) {
        0 => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        1 => format!("\u{FEFF}{text}").into_bytes(),
        2 => [text.as_bytes(), b"\xC5ask"].concat(),
        _ => text.into_bytes(),
    }
}

fn search_snapshot(snapshot: &Snapshot, pattern: &LinePattern) -> Vec<MatchedFile> {
    let filter = FileFilter::new(snapshot.workspace(), &[], &[], &[]).unwrap();
    find_matched_files(snapshot, pattern, &filter).unwrap()
}

#[test]
fn filtered_search_equals_unfiltered_search_after_each_update() {
    let directory = tempfile::tempdir().unwrap();
    let git_init =
        std::process::Command::new("git").args(["init", "-q"]).arg(directory.path()).status();
    assert!(git_init.unwrap().success());
    let context = Context::open(directory.path()).unwrap();
    let mut random = Rng::with_seed(1);
    let mut selective_match_count = 0;
    for _ in 0..8 {
        for _ in 0..25 {
            let path = directory.path().join(format!("{}.txt", random.u8(..60)));
            fs::write(path, generate_content(&mut random)).unwrap();
        }
        let snapshot = context.refresh_index().unwrap();
        for _ in 0..100 {
            let depth = random.u32(1..4);
            let source = generate_pattern(&mut random, depth);
            let case_modes = [CaseMode::Sensitive, CaseMode::Insensitive, CaseMode::Smart];
            let case_mode = random.choice(case_modes).unwrap();
            let options = PatternOptions { case_mode, is_fixed: false, is_whole_word: false };
            let mut pattern = LinePattern::compile(std::slice::from_ref(&source), options).unwrap();
            let candidate_count = snapshot.find_candidate_files(&pattern.query).len();

            let filtered = search_snapshot(&snapshot, &pattern);
            pattern.query = TrigramQuery::TRUE;

            assert_eq!(filtered, search_snapshot(&snapshot, &pattern), "{source} {case_mode:?}");
            if !filtered.is_empty() && candidate_count * 2 < snapshot.iter_files().len() {
                selective_match_count += 1;
            }
        }
    }
    assert!(selective_match_count > 100, "{selective_match_count}");
}
