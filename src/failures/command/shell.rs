//! Splits a shell script into simple commands, and finds the commands that determine the exit code.

/// Words that start a construct whose effect on the exit code is not analyzed.
const KEYWORDS: [&str; 14] = [
    "if", "then", "elif", "else", "while", "until", "for", "case", "do", "!", "{", "trap", "exit",
    "function",
];

/// A simple command, unquoted and without redirections.
pub(super) struct SimpleCommand {
    pub words: Vec<String>,
    /// Whether the script can exit with 0 only if this command ran and exited with 0.
    pub determines_exit_code: bool,
}

/// The operator that terminates a command.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ControlOperator {
    And,
    Or,
    Pipe,
    /// `;` or a newline.
    Sequence,
}

struct LexedCommand {
    /// The command's words, of which there is at least one.
    words: Vec<String>,
    terminator: ControlOperator,
}

#[derive(Default)]
struct LexedScript {
    commands: Vec<LexedCommand>,
    /// Whether the script has a subshell, a command substitution or a background job.
    has_subshell: bool,
}

/// Returns the simple commands of `script`, in order.
pub(super) fn split_script(script: &str) -> Vec<SimpleCommand> {
    let LexedScript { commands, has_subshell } = lex_script(script);
    let is_analyzable =
        !has_subshell && !commands.iter().any(|command| is_keyword(&command.words[0]));
    let pipefail_index = commands.iter().position(|command| enables_pipefail(&command.words));
    let first_required = find_first_required_command(&commands);

    let mut simple_commands = Vec::new();
    for (index, LexedCommand { mut words, terminator }) in commands.into_iter().enumerate() {
        let is_masked_by_pipe = terminator == ControlOperator::Pipe
            && pipefail_index.is_none_or(|pipefail_index| pipefail_index > index);
        let is_required = first_required.is_some_and(|first| index >= first);
        let keyword_count =
            words.iter().take_while(|word| is_keyword(word) && *word != "exit").count();
        words.drain(..keyword_count);
        let determines_exit_code = is_analyzable && is_required && !is_masked_by_pipe;
        simple_commands.push(SimpleCommand { words, determines_exit_code });
    }
    simple_commands
}

fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(&word)
}

fn enables_pipefail(words: &[String]) -> bool {
    let [program, .., flag, option] = words else { return false };
    program == "set" && flag.starts_with('-') && option == "pipefail"
}

/// Returns the index of the first command that must succeed for the script to exit with 0. Only the
/// last AND-OR list is considered, starting at the first `&&` after its last `||`. Returns `None`
/// if the script ends in the right operand of `||`.
fn find_first_required_command(commands: &[LexedCommand]) -> Option<usize> {
    let (_, leading_commands) = commands.split_last()?;
    let mut first_required = 0;
    let mut is_after_or = false;
    for (index, command) in leading_commands.iter().enumerate() {
        let operator = command.terminator;
        if is_after_or || matches!(operator, ControlOperator::Sequence | ControlOperator::Or) {
            first_required = index + 1;
        }
        is_after_or =
            operator == ControlOperator::Or || is_after_or && operator == ControlOperator::Pipe;
    }
    (!is_after_or).then_some(first_required)
}

/// Tokenizes `script`, dropping comments, redirections and the bodies of here-documents.
fn lex_script(script: &str) -> LexedScript {
    let mut lexed = LexedScript::default();
    let mut words = Vec::new();
    let mut heredoc_delimiter: Option<String> = None;
    let mut rest = script;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r']);
        let redirection = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '&');
        let (terminator, terminator_length) = match rest.as_bytes() {
            [] => (ControlOperator::Sequence, 0),
            [b'&', b'&', ..] => (ControlOperator::And, 2),
            [b'|', b'|', ..] => (ControlOperator::Or, 2),
            [b'|', b'&', ..] => (ControlOperator::Pipe, 2),
            [b'|', ..] => (ControlOperator::Pipe, 1),
            [b';' | b'\n', ..] => (ControlOperator::Sequence, 1),
            _ if redirection.starts_with(['<', '>']) => {
                let operand = redirection.trim_start_matches(['<', '>', '&', '-']).trim_start();
                let (target, remainder) = split_first_word(operand);
                if redirection.starts_with("<<") && !redirection.starts_with("<<<") {
                    heredoc_delimiter = Some(target);
                }
                rest = remainder;
                continue;
            }
            [b'&' | b'(' | b')' | b'`', ..] => {
                lexed.has_subshell = true;
                (ControlOperator::Sequence, 1)
            }
            [b'#', ..] => {
                rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
                continue;
            }
            [b'\\', b'\n', ..] => {
                rest = &rest[2..];
                continue;
            }
            _ => {
                let (word, remainder) = split_first_word(rest);
                words.push(word);
                rest = remainder;
                continue;
            }
        };

        if !words.is_empty() {
            lexed.commands.push(LexedCommand { words: std::mem::take(&mut words), terminator });
        }
        if rest.is_empty() {
            return lexed;
        }
        rest = match heredoc_delimiter.take_if(|_| rest.starts_with('\n')) {
            Some(delimiter) => skip_heredoc(rest, &delimiter),
            None => &rest[terminator_length..],
        };
    }
}

/// Returns the part of `text` after the line that equals `delimiter`.
fn skip_heredoc<'a>(text: &'a str, delimiter: &str) -> &'a str {
    let body_lines = text.split_inclusive('\n').take_while(|line| line.trim() != delimiter);
    let body_length: usize = body_lines.map(str::len).sum();
    text[body_length..].split_once('\n').map_or_default(|(_, rest)| rest)
}

/// Splits `text` into its first word, unquoted, and the remaining text.
fn split_first_word(text: &str) -> (String, &str) {
    let mut open_quote = None;
    let mut characters = text.char_indices();
    let mut end = text.len();
    while let Some((offset, character)) = characters.next() {
        match (open_quote, character) {
            (None | Some('"'), '\\') => {
                characters.next();
            }
            (None, '\'' | '"') => open_quote = Some(character),
            (Some(quote), _) if quote == character => open_quote = None,
            (None, _) if " \t\r\n;&|<>()`".contains(character) => {
                end = offset;
                break;
            }
            _ => {}
        }
    }
    let (word, rest) = text.split_at(end);
    let unquoted = shlex::split(word).and_then(|mut words| words.pop());
    (unquoted.unwrap_or_else(|| word.to_owned()), rest)
}
