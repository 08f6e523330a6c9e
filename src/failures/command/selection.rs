//! Classifies the arguments of a step by their effect on the set of checked files and tests.
//!
//! An unlisted option counts as a setting, and runs with different settings are not comparable. An
//! option missing from the tables can therefore only leave a fixed failure open.

use std::collections::BTreeSet;

use super::{CommandStep, StepRole, is_word_in_list};
use crate::failures::CheckTool;

const COMMON_COSMETIC_OPTIONS: &str =
    "-q --quiet --silent -v -vv -vvv --verbose --color --no-color --";
const COMMON_NO_OP_OPTIONS: &str = "-h --help -V --version --dry-run --if-present";
/// Settings whose value is the next word, which must not be classified as a target or a filter.
const SETTINGS_WITH_VALUE: &str = "-c -o -p -s -t -D -A -W -F --config --config-file --features \
    --select --ignore --exclude --rootdir --dir --cov --ext --import --target --profile \
    --manifest-path --max-warnings -tags";
/// Environment variables that affect only the output formatting of a run.
pub(in crate::failures) const COSMETIC_VARIABLES: &str = "CI TERM COLUMNS NO_COLOR FORCE_COLOR \
    CLICOLOR_FORCE CARGO_TERM_COLOR RUST_BACKTRACE RUST_LOG PYTHONUNBUFFERED \
    PYTHONDONTWRITEBYTECODE";

/// The options of one tool, as whitespace-separated lists. A trailing `=` marks an option that
/// takes a value.
#[derive(Default)]
struct ToolOptions {
    /// Options that change only the output format, the speed or the stop condition.
    cosmetic: &'static str,
    /// Options that select tests by name.
    filters: &'static str,
    /// Options that exclude files, packages or tests.
    narrowing: &'static str,
    /// Options that include additional files, packages or tests.
    widening: &'static str,
    /// Options with which exit code 0 does not imply that a check passed.
    no_op: &'static str,
}

fn get_tool_options(tool: CheckTool) -> ToolOptions {
    let defaults = ToolOptions::default();
    match tool {
        CheckTool::Cargo | CheckTool::Clippy | CheckTool::CargoTest => ToolOptions {
            cosmetic: "--color= -j= --jobs= --locked --offline --frozen --message-format= --nocapture \
                --no-capture --show-output --no-fail-fast --test-threads= --keep-going",
            narrowing: "-p= --package= --lib --bins --bin= --test= --doc --example= --exclude= --skip= \
                --exact -E=",
            widening: "--workspace --all --all-targets --include-ignored",
            no_op: "--list",
            ..defaults
        },
        CheckTool::Pytest => ToolOptions {
            cosmetic: "-qq -x -s -l -r= -n= --tb= --color= --maxfail= --durations= --capture= --ff \
                --exitfirst --no-header --disable-warnings --showlocals",
            filters: "-k=",
            narrowing: "-m= --deselect= --ignore= --ignore-glob= --lf --last-failed --sw --stepwise",
            no_op: "--co --collect-only --collectonly --fixtures --markers --setup-only --setup-plan",
            ..defaults
        },
        CheckTool::Unittest => ToolOptions {
            cosmetic: "-f --failfast -b --buffer --locals discover",
            filters: "-k=",
            ..defaults
        },
        CheckTool::Jest | CheckTool::Vitest => ToolOptions {
            cosmetic: "--colors --ci -i --runInBand --bail --run --no-cache --maxWorkers= --reporter= \
                --watch=false --watchAll=false --passWithNoTests",
            filters: "-t= --testNamePattern=",
            narrowing: "--shard= --project= --exclude=",
            no_op: "--listTests --showConfig list -o --onlyChanged --changed --changedSince=",
            ..defaults
        },
        CheckTool::NodeTest => ToolOptions {
            cosmetic: "--test-reporter= --test-concurrency=",
            filters: "--test-name-pattern=",
            narrowing: "--test-only --test-skip-pattern= --test-shard=",
            ..defaults
        },
        CheckTool::Go | CheckTool::GoTest => ToolOptions {
            cosmetic: "-count= -failfast -timeout= -parallel= -cover",
            filters: "-run=",
            narrowing: "-short -skip=",
            no_op: "-n -c -list=",
            ..defaults
        },
        CheckTool::Mypy | CheckTool::Ruff | CheckTool::Eslint | CheckTool::Tsc => ToolOptions {
            cosmetic: "--pretty --noEmit --fix --no-fix --cache --no-cache --output-format= --format= \
                --show-error-codes --no-error-summary",
            no_op: "--exit-zero --fix-only --add-noqa --show-files --showConfig --listFilesOnly --init",
            ..defaults
        },
        CheckTool::Python | CheckTool::Cc | CheckTool::Other => defaults,
    }
}

/// A command-line option. `value` is empty for a flag.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::failures) struct ParsedOption<'a> {
    pub name: &'a str,
    pub value: &'a str,
}

/// The files and tests that a step checks, and the settings of that check.
#[derive(Default)]
pub(in crate::failures) struct CheckSelection<'a> {
    /// The selected files, directories, packages and test ids.
    pub targets: BTreeSet<&'a str>,
    pub filters: BTreeSet<&'a str>,
    pub narrowing: BTreeSet<ParsedOption<'a>>,
    pub widening: BTreeSet<&'a str>,
    pub settings: Vec<&'a str>,
    /// Whether the step checks nothing, or exits with 0 regardless of errors.
    pub is_no_op: bool,
}

impl<'a> CheckSelection<'a> {
    /// Classifies the arguments of `step`. A wrapper's arguments are parsed as arguments of
    /// `wrapped_tool`, the tool that produced the wrapper's output.
    pub fn from_step(step: &'a CommandStep, wrapped_tool: CheckTool) -> Self {
        let tool = match step.role {
            StepRole::Tool(tool) => tool,
            StepRole::Wrapper if !step.program.contains("make") => wrapped_tool,
            _ => CheckTool::Other,
        };
        let options = get_tool_options(tool);
        let mut selection = Self::default();
        for assignment in &step.environment {
            let name = assignment.split('=').next().unwrap_or_default();
            if !is_word_in_list(name, COSMETIC_VARIABLES) {
                selection.settings.push(assignment);
            }
        }

        let mut words = step.arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let mut parse = |list| parse_option(word, list, &mut words);
            if parse(options.no_op).is_some() || parse(COMMON_NO_OP_OPTIONS).is_some() {
                selection.is_no_op = true;
            } else if let Some(filter) = parse(options.filters) {
                selection.filters.insert(filter.value);
            } else if let Some(option) = parse(options.narrowing) {
                selection.narrowing.insert(option);
            } else if parse(options.widening).is_some() {
                selection.widening.insert(word);
            } else {
                let is_cosmetic = parse(options.cosmetic).is_some()
                    || step.is_check() && is_common_cosmetic_option(word, tool);
                if !is_cosmetic {
                    selection.add_unlisted_argument(word, tool);
                }
            }
        }
        selection
    }

    /// Classifies and adds the argument `word`, which is not in any option table of `tool`.
    fn add_unlisted_argument(&mut self, word: &'a str, tool: CheckTool) {
        use CheckTool::{Cargo, CargoTest, Cc, Clippy, Other, Python, Tsc};
        let is_setting = word.starts_with(['-', '+'])
            || self.settings.last().is_some_and(|last| is_word_in_list(last, SETTINGS_WITH_VALUE));
        match tool {
            _ if is_setting => self.settings.push(word),
            CargoTest => {
                self.filters.insert(word);
            }
            // A positional argument changes how these tools process every file, so no argument list
            // is a superset of a different argument list.
            Cargo | Clippy | Tsc | Cc | Python | Other => self.settings.push(word),
            _ => {
                self.targets.insert(word);
            }
        }
    }
}

/// Returns `true` if `word` is a cosmetic option in every tool, or a cluster of cosmetic short
/// options for `tool`, such as pytest's `-xq`.
fn is_common_cosmetic_option(word: &str, tool: CheckTool) -> bool {
    let flags = word.strip_prefix('-').unwrap_or_default();
    let is_pytest_cluster = tool == CheckTool::Pytest
        && !flags.is_empty()
        && flags.chars().all(|flag| "qvxs".contains(flag));
    is_pytest_cluster || is_word_in_list(word, COMMON_COSMETIC_OPTIONS)
}

/// Parses `word` as one of the options in `list`. A separate value is taken from `next_words`.
fn parse_option<'a>(
    word: &'a str,
    list: &str,
    next_words: &mut impl Iterator<Item = &'a str>,
) -> Option<ParsedOption<'a>> {
    for entry in list.split_whitespace() {
        let Some(name) = entry.strip_suffix('=') else {
            if entry == word {
                return Some(ParsedOption { name: word, value: "" });
            }
            continue;
        };
        let Some(suffix) = word.strip_prefix(name) else { continue };
        let is_short_option = name.len() == "-x".len();
        let value = match suffix.strip_prefix('=') {
            Some(value) => value,
            None if suffix.is_empty() => next_words.next().unwrap_or_default(),
            None if is_short_option => suffix,
            None => continue,
        };
        return Some(ParsedOption { name: &word[..name.len()], value });
    }
    None
}
