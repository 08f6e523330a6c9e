//! Detects the values of secret names in `KEY=value`, `key: value`, JSON, XML and HTTP headers, and
//! distinguishes them from code and prose that only refer to a secret.

use super::ByteSpan;
use super::secret_kind::{MIN_TOKEN_BYTES, SecretKind, is_long_single_case_run, is_upper_case};
use super::syntax::{
    ends_with_ignore_case, find_run_end, find_run_start, has_digit, is_blank, is_in_word_list,
    is_line_end, is_name_byte, is_quote, is_unquoted_word_byte, parse_string_literal,
};

/// The maximum number of leading bytes that are inspected to classify an unquoted value.
const MAX_INSPECTED_VALUE_BYTES: usize = 200;
const MIN_NAME_BYTES: usize = 2;
/// The minimum length of an unquoted alphabetic secret in code. A shorter value is treated as a
/// variable.
const MIN_BARE_SECRET_BYTES: usize = 4;
const MIN_CREDENTIAL_BYTES: usize = 3;

/// The words that can follow a value in a sentence, as in "password: sesame for staging".
const PREPOSITIONS: &str = "for on in at to from with and or until";
/// The words that occur in a sentence and not in a passphrase.
const FUNCTION_WORDS: &str = "the a an is are was be it to for of on in with without when after \
    before not no and but if must should does";
const VERB_SUFFIXES: [&str; 3] = ["s", "ed", "ing"];
const COOKIE_ATTRIBUTES: &str = "samesite path domain expires max-age";
const AUTH_SCHEMES: &str = "bearer basic token digest negotiate ntlm apikey bot";
const DECLARATION_KEYWORDS: [&str; 5] = ["let ", "const ", "var ", "mut ", "type "];
const TYPE_NAME_SUFFIXES: [&str; 9] =
    ["Str", "String", "Bytes", "Type", "Key", "Token", "Secret", "Password", "Credentials"];
/// The strings that, after a value, indicate that the value is part of an expression.
const EXPRESSION_CONTINUATIONS: [&str; 10] =
    [",", ")", ";", " }", " = ", " | ", " or ", " if ", " || ", " ?"];

/// Returns the offset of the secret in an `argument` of the form `NAME=value`, whose value can
/// contain spaces.
pub fn find_assignment_secret(argument: &str) -> Option<usize> {
    let (name, value) = argument.split_once('=')?;
    let is_secret =
        name.bytes().all(is_name_byte) && SecretKind::from_name(name)?.is_secret_value(value);
    is_secret.then_some(name.len() + 1)
}

/// Appends to `spans` the span of each secret in `text` that follows a secret name and an operator.
pub fn find_key_value_secrets(text: &str, spans: &mut Vec<ByteSpan>) {
    let mut last_secret_end = 0;
    for offset in memchr::memchr3_iter(b'=', b':', b'>', text.as_bytes()) {
        if offset >= last_secret_end
            && let Some(pair) = KeyValuePair::parse_at(text, offset)
            && let Some(secret) = pair.find_secret()
        {
            last_secret_end = secret.end;
            spans.push(secret);
        }
    }
}

/// A secret name, its operator and the start of its value.
struct KeyValuePair<'a> {
    text: &'a str,
    kind: SecretKind,
    name: &'a str,
    /// The text before the name.
    preceding_text: &'a str,
    /// An assignment or comparison operator, `:`, or the `>` of an XML tag.
    operator: &'a str,
    /// Whether there is no space on either side of the operator.
    is_unspaced: bool,
    value_start: usize,
}

impl<'a> KeyValuePair<'a> {
    /// Parses the pair whose operator starts at `operator_start` in `text`. Returns `None` unless
    /// `operator_start` is the offset of an operator that follows a secret name.
    fn parse_at(text: &'a str, operator_start: usize) -> Option<Self> {
        let key_end = find_run_start(text, operator_start, is_blank);
        let name_end =
            find_run_start(text, key_end, |byte| is_quote(byte) || b"\\]".contains(&byte));
        let name_start = find_run_start(text, name_end, is_name_byte);
        let (preceding_text, name) = text[..name_end].split_at(name_start);
        if name.len() < MIN_NAME_BYTES {
            return None;
        }
        let operator_end = find_run_end(text, operator_start, |byte| b"=:>".contains(&byte));
        let operator = &text[operator_start..operator_end];
        if !is_pair_operator(operator, preceding_text) {
            return None;
        }

        let value_start = find_run_end(text, operator_end, is_blank);
        let is_unspaced = key_end == operator_start && value_start == operator_end;
        let mut kind = SecretKind::from_name(name)?;
        if kind == SecretKind::Variable {
            let is_environment =
                is_unspaced || operator == ":" && !preceding_text.ends_with("const ");
            kind = if is_environment { SecretKind::Token } else { SecretKind::Key };
        }
        Some(Self { text, kind, name, preceding_text, operator, is_unspaced, value_start })
    }

    /// Returns the span of the value, or `None` if the value is not secret.
    fn find_secret(&self) -> Option<ByteSpan> {
        let literal = parse_string_literal(self.text, self.value_start)
            .or_else(|| self.find_annotated_string());
        if self.kind == SecretKind::Header {
            return self.find_header_secret(literal.map_or(self.value_start, |span| span.start));
        }
        match literal {
            Some(span) => self.is_secret_literal(&span).then_some(span),
            None => self.find_unquoted_secret(),
        }
    }

    /// Returns whether the string literal with the content `span` is secret.
    fn is_secret_literal(&self, span: &ByteSpan) -> bool {
        let value = &self.text[span.clone()];
        // In `print("Password: ")`, the quote closes the string that contains the name.
        let is_closing_quote = value.starts_with([')', ',', ';', ' '])
            && !self.text[span.end..].starts_with(['"', '\'']);
        let is_qualified_name = self.name.len() > "token".len();
        !is_closing_quote && self.is_secret_value(value, is_qualified_name)
    }

    /// Returns the span of the unquoted value, or `None` if the value is code, prose or otherwise
    /// not secret.
    fn find_unquoted_secret(&self) -> Option<ByteSpan> {
        let start = self.value_start;
        let window = &self.text[..self.text.floor_char_boundary(start + MAX_INSPECTED_VALUE_BYTES)];
        let word_end = find_run_end(window, start, |byte| self.is_value_byte(byte));
        let value = trim_trailing_punctuation(&window[start..word_end]);
        let following_text = &window[start + value.len()..];

        let is_setting = self.is_setting();
        let is_secret = !self.operator.starts_with("==")
            && value.contains(char::is_alphanumeric)
            && !is_call(value, is_setting)
            && (is_setting || !self.is_code(value, following_text))
            && !self.is_sentence_start(value, following_text)
            && self.is_secret_value(value, is_setting);
        if !is_secret {
            return None;
        }

        let is_passphrase = self.operator == ":"
            && self.kind == SecretKind::Password
            && self.is_at_line_start()
            && following_text.starts_with(' ');
        let end = if is_passphrase {
            self.find_passphrase_end(value.len())
        } else if following_text.is_empty() {
            // The value may extend beyond the inspected prefix.
            find_run_end(self.text, start, |byte| self.is_value_byte(byte))
        } else {
            start + value.len()
        };
        Some(start..end)
    }

    /// Returns whether `byte` continues an unquoted value in this pair's syntax: a query string, an
    /// XML element, a connection string or plain text.
    fn is_value_byte(&self, byte: u8) -> bool {
        match byte {
            b'&' => !self.preceding_text.ends_with(['?', '&']),
            b'<' => self.operator != ">",
            b';' => !self.preceding_text.ends_with(';'),
            _ => is_unquoted_word_byte(byte) && !byte.is_ascii_control(),
        }
    }

    /// Returns the end offset of a passphrase whose first word has `first_word_length` bytes. The
    /// passphrase extends to the end of the line or to the start of the next sentence.
    fn find_passphrase_end(&self, first_word_length: usize) -> usize {
        let line_end = find_run_end(self.text, self.value_start, |byte| !is_line_end(byte));
        let line = &self.text[self.value_start..line_end];
        for (offset, separator) in line.match_indices(". ") {
            let next_sentence = &line[offset + separator.len()..];
            if offset > first_word_length && next_sentence.starts_with(char::is_uppercase) {
                return self.value_start + offset;
            }
        }
        line_end
    }

    /// Returns whether `value` is secret under this pair's name. If `is_credential_name` is `true`,
    /// the name cannot denote a lexer token, so a dictionary word is also secret.
    fn is_secret_value(&self, value: &str, is_credential_name: bool) -> bool {
        if is_credential_name && self.kind == SecretKind::Token && value.len() >= MIN_TOKEN_BYTES {
            return SecretKind::Password.is_secret_value(value);
        }
        self.kind.is_secret_value(value)
    }

    /// Returns the content of the string after a type annotation, as in `password: str = "…"`.
    fn find_annotated_string(&self) -> Option<ByteSpan> {
        if self.operator != ":" {
            return None;
        }
        let type_end = find_run_end(self.text, self.value_start, |byte| {
            is_name_byte(byte) || b" &[]<>|".contains(&byte)
        });
        if !self.text[type_end..].starts_with("= ") {
            return None;
        }
        parse_string_literal(self.text, type_end + "= ".len())
    }

    /// Returns the secret in the header value at `start`: the credentials after the scheme of an
    /// `Authorization` header, or all of a `Cookie` header.
    fn find_header_secret(&self, start: usize) -> Option<ByteSpan> {
        let text = self.text;
        let scheme_end = find_run_end(text, start, |byte| byte.is_ascii_alphanumeric());
        if is_in_word_list(&text[start..scheme_end], AUTH_SCHEMES) {
            let credential_start = find_run_end(text, scheme_end, is_blank);
            let span = credential_start..find_run_end(text, credential_start, is_credential_byte);
            let is_secret = span.len() >= MIN_CREDENTIAL_BYTES
                && SecretKind::Password.is_secret_value(&text[span.clone()]);
            return is_secret.then_some(span);
        }
        if self.operator != ":" {
            return None;
        }

        let first_word = &text[start..find_run_end(text, start, is_credential_byte)];
        if ends_with_ignore_case(self.name.as_bytes(), "cookie")
            && let Some((cookie_name, _)) = first_word.split_once('=')
            && !is_in_word_list(cookie_name, COOKIE_ATTRIBUTES)
        {
            let end = find_run_end(text, start, |byte| {
                !is_quote(byte) && !is_line_end(byte) && byte != b'\\'
            });
            return Some(start..end);
        }
        SecretKind::Key.is_secret_value(first_word).then(|| start..start + first_word.len())
    }

    /// Returns whether the pair is an XML element, an environment variable, an option or part of a
    /// URL or a connection string, whose value cannot be code.
    fn is_setting(&self) -> bool {
        match self.operator {
            ">" => true,
            "=" if self.is_unspaced => {
                is_upper_case(self.name)
                    || self.name.starts_with("--")
                    || self.preceding_text.ends_with(['?', '&', ';'])
            }
            _ => false,
        }
    }

    /// Returns whether only indentation and diff markers precede the name on its line.
    fn is_at_line_start(&self) -> bool {
        let text = self.preceding_text;
        let indent_start = find_run_start(text, text.len(), |byte| b" \t+-".contains(&byte));
        indent_start == 0 || text[..indent_start].ends_with('\n')
    }

    /// Returns whether `value` and `following_text` are prose under a label, as in
    /// "Password: validation fails".
    fn is_sentence_start(&self, value: &str, following_text: &str) -> bool {
        let is_word = value.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
        if self.operator != ":" || !is_word || is_long_single_case_run(value) {
            return false;
        }
        // "second pass: resolve-imports" names a phase.
        if self.name == "pass" && !self.is_at_line_start() {
            return true;
        }

        let rest_of_line = following_text.lines().next().and_then(|line| line.strip_prefix(' '));
        let Some(rest_of_line) = rest_of_line else { return false };
        let mut words = rest_of_line.split(' ').map(|word| word.trim_end_matches([',', '.', ';']));
        let next_word = words.clone().next().unwrap_or_default();
        if next_word.is_empty()
            || !next_word.chars().all(|character| character.is_alphabetic() || character == '\'')
        {
            return false;
        }
        if is_in_word_list(next_word, PREPOSITIONS) {
            return VERB_SUFFIXES.iter().any(|suffix| value.ends_with(suffix));
        }
        // At the start of a line, a lowercase key may be YAML with a passphrase of several words.
        !self.is_at_line_start()
            || self.name.starts_with(char::is_uppercase) && !is_upper_case(self.name)
            || words.any(|word| is_in_word_list(word, FUNCTION_WORDS))
    }

    /// Returns whether the unquoted `value`, followed by `following_text`, is a variable, a type or
    /// prose.
    fn is_code(&self, value: &str, following_text: &str) -> bool {
        let value =
            value.trim_start_matches(['&', '*', '!']).trim_end_matches(['?', '!', ':', '.']);
        if self.is_declaration() || is_self_member(value) || is_secret_field_access(value) {
            return true;
        }
        let is_identifier_path =
            value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.:".contains(&byte));
        if !is_identifier_path || is_long_single_case_run(value) {
            return false;
        }

        let has_colon = self.operator == ":";
        let is_same_name =
            !has_colon && fold_ascii_name(self.name).ends_with(&fold_ascii_name(value));
        if is_same_name || has_colon && is_type_name(value) {
            return true;
        }
        if self.is_config_entry(following_text) {
            return false;
        }

        let is_spaced_assignment = !has_colon && !self.is_unspaced;
        self.kind == SecretKind::Token && is_spaced_assignment
            || self.is_inline_prose(following_text)
            || value.len() < MIN_BARE_SECRET_BYTES
            || value.contains(['.', ':'])
            || value.contains('_')
                && (is_spaced_assignment || SecretKind::from_name(value).is_some())
            || EXPRESSION_CONTINUATIONS.iter().any(|prefix| following_text.starts_with(prefix))
    }

    /// Returns whether the name is a member of `self` or follows a declaration keyword.
    fn is_declaration(&self) -> bool {
        is_self_member(self.name)
            || DECLARATION_KEYWORDS
                .iter()
                .filter_map(|keyword| self.preceding_text.strip_suffix(keyword))
                .any(|before_keyword| !before_keyword.bytes().last().is_some_and(is_name_byte))
    }

    /// Returns whether the pair, whose value precedes `following_text`, has the form of an entry in
    /// YAML, a properties file or a log line. In code, a comma or an operator would follow.
    fn is_config_entry(&self, following_text: &str) -> bool {
        let is_at_line_start = self.is_at_line_start();
        let is_whole_line =
            is_at_line_start && following_text.bytes().next().is_none_or(is_line_end);
        let is_keyword_argument =
            is_at_line_start || self.preceding_text.trim_end_matches(' ').ends_with(['(', ',']);
        match self.operator {
            ":" => is_whole_line,
            "=" => self.is_unspaced && (is_whole_line || !is_keyword_argument),
            _ => false,
        }
    }

    /// Returns whether the pair is in the middle of a sentence that `following_text` continues.
    fn is_inline_prose(&self, following_text: &str) -> bool {
        self.operator == ":"
            && self.kind != SecretKind::Password
            && !self.is_at_line_start()
            && following_text
                .strip_prefix(' ')
                .is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    }
}

/// Returns whether `operator` joins a name and a value, given the `preceding_text` of the name.
fn is_pair_operator(operator: &str, preceding_text: &str) -> bool {
    match operator {
        "=" | ":=" | "=>" | "==" | "===" => true,
        // `tests.py::test_password: …` and `src/token:12` are locations.
        ":" => {
            !preceding_text.ends_with("::") && !preceding_text.ends_with('/')
                || preceding_text.ends_with("/:")
        }
        ">" => preceding_text.ends_with('<'),
        _ => false,
    }
}

/// Removes trailing separators from `word`. Also removes trailing closing brackets if `word` has no
/// opening bracket.
fn trim_trailing_punctuation(word: &str) -> &str {
    let word = word.trim_end_matches([',', ';', '\\']);
    if word.contains(['(', '{', '[', '<']) {
        return word;
    }
    word.trim_end_matches([')', '}', ']', ',', ':', '|'])
}

/// Returns whether `byte` can occur in the credentials of an HTTP header.
fn is_credential_byte(byte: u8) -> bool {
    is_name_byte(byte) || b"+/=~%".contains(&byte)
}

fn is_self_member(expression: &str) -> bool {
    expression.starts_with("self.") || expression.starts_with("this.")
}

/// Returns whether `value` reads a field with a secret name, as `settings.SECRET_KEY` does.
fn is_secret_field_access(value: &str) -> bool {
    let Some((object, field)) = value.split_once('.') else { return false };
    !has_digit(object) && SecretKind::from_name(field).is_some()
}

/// Returns whether `value` looks like the type of a secret, such as `SecretStr`.
fn is_type_name(value: &str) -> bool {
    value.starts_with(char::is_uppercase)
        && TYPE_NAME_SUFFIXES.iter().any(|suffix| value.ends_with(suffix))
}

/// Returns `name` in lower case and without separators.
fn fold_ascii_name(name: &str) -> String {
    name.replace(['_', '-'], "").to_ascii_lowercase()
}

/// Returns whether `value` starts a call, an index expression, a generic type or a collection. If
/// `is_setting` is `true`, `value` must also end with a bracket.
fn is_call(value: &str, is_setting: bool) -> bool {
    let value = value.trim_start_matches(['&', '*']);
    let callee_end =
        find_run_end(value, 0, |byte| byte.is_ascii_alphanumeric() || b"_.:!?".contains(&byte));
    let (callee, arguments) = value.split_at(callee_end);
    // `Xk9(2mQ` is a password; `b64decode(raw)` and `getenv(` are calls.
    let ends_with_bracket =
        arguments.len() == 1 || arguments.ends_with([')', ']', '>', '}', '(', '[']);
    arguments.starts_with(['(', '[', '<', '{'])
        && (ends_with_bracket || !is_setting && !has_digit(callee))
}
