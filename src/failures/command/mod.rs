//! Parses a command line into the invoked programs, unwrapping shells, variable assignments and
//! launchers.

mod programs;
pub(super) mod selection;
mod shell;

use self::programs::{
    AUXILIARY_PROGRAMS, CHECK_TASKS, LAUNCHERS, PACKAGE_MANAGERS, SHELLS, TASK_RUNNERS, TOOLS,
    WRAPPERS,
};
use super::CheckTool;
use super::paths::join_paths;

const MAX_SHELL_DEPTH: usize = 4;
/// The maximum number of commands parsed from one script, which bounds each step's inherited
/// environment.
const MAX_SCRIPT_COMMANDS: usize = 200;

/// One program invocation within a command line.
#[derive(Debug)]
pub(super) struct CommandStep {
    /// The working directory, relative to the directory in which the command started.
    pub directory: String,
    /// The variable assignments and launcher options that apply to the program.
    pub environment: Vec<String>,
    /// The program with its subcommand or tasks, such as `cargo test` or `npm lint`.
    pub program: String,
    pub arguments: Vec<String>,
    pub role: StepRole,
    /// Whether the command can exit with 0 only if this step passed.
    pub determines_exit_code: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StepRole {
    Tool(CheckTool),
    /// A check that may run any tool, such as `make test`.
    Wrapper,
    Unknown,
    /// A program that prepares a check or filters its output, such as `tail`.
    Auxiliary,
}

impl CommandStep {
    pub(super) fn is_check(&self) -> bool {
        matches!(self.role, StepRole::Tool(_) | StepRole::Wrapper)
    }
}

/// Returns `true` if `command` runs a known build, test or lint tool, through any shell or
/// launcher.
pub fn is_check_command(command: &[String]) -> bool {
    let is_info_option = |word: &String| matches!(word.as_str(), "--help" | "--version");
    parse_steps(command)
        .iter()
        .any(|step| step.is_check() && !step.arguments.iter().any(is_info_option))
}

/// Returns the programs that `command` runs, in order.
pub(super) fn parse_steps(command: &[String]) -> Vec<CommandStep> {
    let context = ExecutionContext {
        directory: String::new(),
        environment: Vec::new(),
        determines_exit_code: true,
        shell_depth: 0,
    };
    let mut steps = Vec::new();
    context.parse_command(command, &mut steps);
    steps
}

/// Returns the working directory of the first check in `steps`, or of the last step if none is a
/// check.
pub(super) fn find_main_directory(steps: &[CommandStep]) -> &str {
    let first_check = steps.iter().find(|step| step.is_check());
    first_check.or(steps.last()).map_or("", |step| &step.directory)
}

/// Formats `steps` on one line, without launchers. Omits auxiliary steps unless all steps are
/// auxiliary.
pub(super) fn summarize_steps(steps: &[CommandStep]) -> String {
    let is_all_auxiliary = steps.iter().all(|step| step.role == StepRole::Auxiliary);
    let mut commands = Vec::new();
    for step in steps {
        if is_all_auxiliary || step.role != StepRole::Auxiliary {
            let words = [std::slice::from_ref(&step.program), &step.arguments].concat();
            commands.push(words.join(" "));
        }
    }
    commands.join("; ")
}

/// The state that a step inherits from the enclosing shells and launchers.
#[derive(Clone)]
struct ExecutionContext {
    directory: String,
    environment: Vec<String>,
    determines_exit_code: bool,
    shell_depth: usize,
}

impl ExecutionContext {
    /// Appends the steps of the simple command `words` to `steps`.
    fn parse_command(mut self, mut words: &[String], steps: &mut Vec<CommandStep>) {
        while let Some(rest) = self.consume_prefix(words) {
            words = rest;
        }
        let Some((program, arguments)) = words.split_first() else { return };
        if is_word_in_list(normalize_program_name(program), SHELLS)
            && self.shell_depth < MAX_SHELL_DEPTH
            && let Some(script) = extract_shell_script(arguments)
        {
            self.parse_script(&script, steps);
        } else {
            steps.push(self.classify_command(words));
        }
    }

    /// Appends the steps of the shell script `script` to `steps`.
    fn parse_script(mut self, script: &str, steps: &mut Vec<CommandStep>) {
        self.shell_depth += 1;
        for command in shell::split_script(script).into_iter().take(MAX_SCRIPT_COMMANDS) {
            match command.words.as_slice() {
                [builtin, .., directory] if builtin == "cd" || builtin == "pushd" => {
                    self.change_directory(directory);
                }
                [builtin, assignments @ ..] if builtin == "export" => {
                    self.environment.extend_from_slice(assignments);
                }
                words => {
                    let mut context = self.clone();
                    context.determines_exit_code &= command.determines_exit_code;
                    context.parse_command(words, steps);
                }
            }
        }
    }

    /// Applies the variable assignment or launcher at the start of `words`, and returns the
    /// remaining words. Returns `None` if `words` has no such prefix.
    fn consume_prefix<'a>(&mut self, words: &'a [String]) -> Option<&'a [String]> {
        let (first_word, arguments) = words.split_first()?;
        if is_assignment(first_word) {
            self.environment.push(first_word.clone());
            return Some(arguments);
        }

        let program = normalize_program_name(first_word);
        let is_python =
            program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "python";
        let (value_options, mut rest) = if is_python {
            ("-W -X", arguments)
        } else if is_word_in_list(program, PACKAGE_MANAGERS) && find_tool(arguments).is_some() {
            ("", arguments)
        } else {
            match_command_prefix(words, LAUNCHERS)
                .map(|matched| (matched.value, matched.arguments))?
        };

        while let [option, remaining @ ..] = rest {
            let is_duration =
                program == "timeout" && option.starts_with(|c: char| c.is_ascii_digit());
            rest = match remaining {
                _ if option == "-m" || option == "--" => return Some(remaining),
                _ if is_python && option == "-c" => return None,
                [directory, remaining @ ..]
                    if is_word_in_list(option, "-C --chdir --directory") =>
                {
                    self.change_directory(directory);
                    remaining
                }
                [value, remaining @ ..] if is_word_in_list(option, value_options) => {
                    self.environment.push(format!("{option} {value}"));
                    remaining
                }
                _ if option.starts_with('-') || is_duration => remaining,
                _ => return Some(rest),
            };
        }
        None
    }

    /// Builds the step for `words`, which must be non-empty and must not start with a launcher.
    fn classify_command(self, words: &[String]) -> CommandStep {
        let words = normalize_subcommand(words);
        if let Some(PrefixMatch { prefix, value: tool, arguments }) = find_tool(&words) {
            let program = if tool == CheckTool::Vitest { "vitest" } else { prefix };
            return self.into_step(program, StepRole::Tool(tool), arguments.to_vec());
        }
        for wrapper in WRAPPERS {
            if let Some(arguments) = strip_command_prefix(&words, wrapper) {
                return self.into_step(wrapper, StepRole::Wrapper, arguments.to_vec());
            }
        }
        let program = normalize_program_name(&words[0]);
        if is_word_in_list(program, TASK_RUNNERS) {
            return self.classify_tasks(program, &words[1..]);
        }
        let is_auxiliary = is_word_in_list(program, AUXILIARY_PROGRAMS);
        let role = if is_auxiliary { StepRole::Auxiliary } else { StepRole::Unknown };
        self.into_step(&words[0], role, words[1..].to_vec())
    }

    /// Builds the step for the task runner `runner`, whose arguments are `words`.
    fn classify_tasks(mut self, runner: &str, words: &[String]) -> CommandStep {
        let is_package_manager = is_word_in_list(runner, PACKAGE_MANAGERS);
        let mut tasks = Vec::new();
        let mut arguments = Vec::new();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            match word.as_str() {
                // A package manager runs one script, and the remaining words are the script's
                // arguments.
                _ if is_package_manager && !tasks.is_empty() => arguments.push(word.clone()),
                "-C" | "--prefix" | "--cwd" | "--dir" => {
                    self.change_directory(words.next().map_or_default(String::as_str));
                }
                "--filter" | "-F" | "--workspace" | "workspace" | "-f" => {
                    self.environment.extend(words.next().map(|value| format!("{word} {value}")));
                }
                "run" | "run-script" if is_package_manager => {}
                "t" if is_package_manager => tasks.push("test"),
                _ if word.parse::<u32>().is_ok() || word.starts_with("-j") => {}
                _ if word.starts_with('-') || word.contains('=') => arguments.push(word.clone()),
                task => tasks.push(task),
            }
        }

        let is_check = tasks.iter().any(|task| is_check_task(task, is_package_manager))
            || tasks.is_empty() && runner.ends_with("make");
        let role = if is_check { StepRole::Wrapper } else { StepRole::Unknown };
        tasks.insert(0, runner);
        self.into_step(&tasks.join(" "), role, arguments)
    }

    fn change_directory(&mut self, directory: &str) {
        self.directory = join_paths(&self.directory, directory);
    }

    fn into_step(self, program: &str, role: StepRole, arguments: Vec<String>) -> CommandStep {
        CommandStep {
            directory: self.directory,
            environment: self.environment,
            program: program.to_owned(),
            arguments,
            role,
            determines_exit_code: self.determines_exit_code,
        }
    }
}

/// Returns the script after `-c` in a shell's `arguments`. If `-o pipefail` precedes `-c`, the
/// result starts with the equivalent `set` command.
fn extract_shell_script(arguments: &[String]) -> Option<String> {
    let flag_index = arguments
        .iter()
        .position(|flag| flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('c'))?;
    let script = arguments.get(flag_index + 1)?;
    let has_pipefail = arguments[..flag_index].iter().any(|word| word == "pipefail");
    let prelude = if has_pipefail { "set -o pipefail\n" } else { "" };
    Some(format!("{prelude}{script}"))
}

fn is_assignment(word: &str) -> bool {
    let Some((name, _)) = word.split_once('=') else { return false };
    name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn is_check_task(task: &str, is_package_manager: bool) -> bool {
    // `npm ci` installs dependencies.
    let is_install = is_package_manager && task == "ci";
    !is_install && task.split([':', '-', '_']).any(|word| is_word_in_list(word, CHECK_TASKS))
}

/// Moves the subcommand before the options, as in `cargo +nightly -q test` and
/// `node --import tsx --test`, and expands Cargo's one-letter aliases.
fn normalize_subcommand(words: &[String]) -> Vec<String> {
    let program = normalize_program_name(&words[0]);
    let subcommand_index = match program {
        "cargo" => (1..words.len()).find(|&index| !words[index].starts_with(['+', '-'])),
        "node" | "tsx" => words.iter().position(|word| word == "--test"),
        _ => None,
    };
    let mut normalized = words.to_vec();
    let Some(subcommand_index) = subcommand_index else { return normalized };
    normalized[1..=subcommand_index].rotate_right(1);
    match (program, normalized[1].as_str()) {
        ("cargo", "b") => normalized[1] = "build".into(),
        ("cargo", "c") => normalized[1] = "check".into(),
        ("cargo", "t") => normalized[1] = "test".into(),
        _ => {}
    }
    normalized
}

/// The table entry whose prefix matches a command, and the words after that prefix.
struct PrefixMatch<'a, T> {
    prefix: &'static str,
    value: T,
    arguments: &'a [String],
}

fn find_tool(words: &[String]) -> Option<PrefixMatch<'_, CheckTool>> {
    match_command_prefix(words, TOOLS)
}

/// Returns the first entry of `table` whose key is a prefix of `words`.
fn match_command_prefix<T>(
    words: &[String],
    table: impl IntoIterator<Item = (&'static str, T)>,
) -> Option<PrefixMatch<'_, T>> {
    table.into_iter().find_map(|(prefix, value)| {
        Some(PrefixMatch { prefix, value, arguments: strip_command_prefix(words, prefix)? })
    })
}

/// Strips the space-separated `prefix` from `words`. Returns `None` if `words` lacks that prefix.
fn strip_command_prefix<'a>(words: &'a [String], prefix: &str) -> Option<&'a [String]> {
    let (head, arguments) = words.split_at_checked(prefix.split(' ').count())?;
    let program = normalize_program_name(&head[0]);
    let actual = std::iter::once(program).chain(head[1..].iter().map(String::as_str));
    actual.eq(prefix.split(' ')).then_some(arguments)
}

/// Strips the directory, a Windows extension and a version suffix such as `-13` from `program`.
fn normalize_program_name(program: &str) -> &str {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    let name = name.trim_end_matches(".exe").trim_end_matches(".cmd");
    match name.rsplit_once('-') {
        Some((unversioned, version)) if version.parse::<u8>().is_ok() => unversioned,
        _ => name,
    }
}

/// Returns `true` if `word` is an entry of the whitespace-separated `list`.
pub(super) fn is_word_in_list(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}
