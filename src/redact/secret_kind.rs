//! Classifies a name, such as `DB_PASSWORD` or `apiKey`, by the kind of secret that it indicates.

use super::syntax::{find_run_start, has_digit, is_in_word_list, is_placeholder};

/// The kind of secret that a name indicates. The kind determines which values of the name are
/// redacted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SecretKind {
    /// A password. Every value is secret, including a dictionary word.
    Password,
    /// A token. A short dictionary word is not secret, because the name may denote a lexer token.
    Token,
    /// A key. Only a value that appears random is secret.
    Key,
    /// A name such as `STRIPE_KEY`, which is a token in the environment and a key in a constant.
    Variable,
    /// An HTTP header whose value has several words.
    Header,
}

/// The suffixes of secret names, in lower case and without separators.
const NAME_SUFFIXES: [(SecretKind, &[&str]); 5] = [
    (SecretKind::Password, &["password", "passwd", "passphrase", "secret", "secretkey", "apikey"]),
    (
        SecretKind::Password,
        &["accesskey", "privatekey", "accountkey", "masterkey", "secretkeybase"],
    ),
    (SecretKind::Token, &["token", "credential", "credentials", "signingkey", "encryptionkey"]),
    (SecretKind::Key, &["passwords", "secrets", "apikeys", "accesskeys", "secretkeys", "tokens"]),
    (SecretKind::Header, &["authorization", "cookie"]),
];
/// The suffixes that count only as a whole word: `DB_PASS` matches and `bypass` does not.
const LAST_WORDS: [(SecretKind, &str); 3] = [
    (SecretKind::Token, "pass pwd pw"),
    (SecretKind::Variable, "key auth pat salt"),
    (SecretKind::Key, "sig signature"),
];
/// The words that indicate a secret in the second-to-last position, as in `API_KEY_PROD`.
const SECRET_QUALIFIERS: &str = "password secret token key";
/// The last words of names whose value only describes a secret, as in `password_file`.
const METADATA_WORDS: &str =
    "id file path dir url uri name type env endpoint header field commit sha rev";
/// The qualifiers of keys that are not secret, as in `primary_key`.
const PUBLIC_KEY_QUALIFIERS: &str = "public primary foreign cache sort partition idempotency";
/// The qualifiers of `token` in the names of tokenizers, as in `pad_token` and `MAX_TOKEN`.
const LEXER_TOKEN_QUALIFIERS: &str = "max min num pad eos bos eof unk sep cls mask";
/// The keywords, type names and common English words that are never secret.
const NON_SECRET_WORDS: &str = "none null nil undefined true false yes no on off str string bytes \
    int bool boolean number any unknown object await new self this lambda function async not if \
    match the a an is was must should or and to for optional required missing invalid expired read \
    write inherit include omit value option options flag argument needs cannot impl dyn";

/// The number of trailing characters of a name that are compared with `NAME_SUFFIXES`.
const MAX_COMPARED_NAME_BYTES: usize = 48;
/// The minimum length of a token that is not a dictionary word.
pub const MIN_TOKEN_BYTES: usize = 6;
/// The minimum length of a token that has only letters, underscores and spaces.
const MIN_ALPHABETIC_TOKEN_BYTES: usize = 12;
const MIN_KEY_BYTES: usize = 16;
/// The minimum length at which a run with a digit looks random.
const MIN_RANDOM_RUN_BYTES: usize = 12;
/// The minimum length at which a run of single-case letters is not a natural-language word.
const MIN_SINGLE_CASE_RUN_BYTES: usize = 20;
const COMMIT_HASH_BYTES: usize = 40;

impl SecretKind {
    /// Classifies `name`. Returns `None` if `name` does not indicate a secret.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '_');
        let (stem, last_word) = split_last_word(name);
        let (_, qualifier) = split_last_word(stem);
        if last_word.eq_ignore_ascii_case("token")
            && is_in_word_list(qualifier, LEXER_TOKEN_QUALIFIERS)
        {
            return None;
        }
        if let Some(kind) = Self::from_suffix(name) {
            return Some(kind);
        }

        let Some(&(kind, _)) =
            LAST_WORDS.iter().find(|(_, words)| is_in_word_list(last_word, words))
        else {
            let is_qualified_secret = is_in_word_list(qualifier, SECRET_QUALIFIERS)
                && !is_in_word_list(last_word, METADATA_WORDS);
            return is_qualified_secret.then_some(Self::Key);
        };
        let is_environment_variable = !stem.is_empty() && is_upper_case(name);
        match kind {
            Self::Variable if is_in_word_list(qualifier, PUBLIC_KEY_QUALIFIERS) => None,
            Self::Variable if !is_environment_variable => Some(Self::Key),
            Self::Token if is_environment_variable || qualifier.eq_ignore_ascii_case("db") => {
                Some(Self::Password)
            }
            // Without a stem, `PASS` is a test result and `PWD` is the working directory.
            Self::Token if stem.is_empty() && is_upper_case(name) => Some(Self::Key),
            _ => Some(kind),
        }
    }

    /// Looks up the end of `name` in `NAME_SUFFIXES`, without allocating.
    fn from_suffix(name: &str) -> Option<Self> {
        let mut buffer = [0; MAX_COMPARED_NAME_BYTES];
        let mut start = buffer.len();
        for byte in name.bytes().rev().filter(u8::is_ascii_alphanumeric).take(buffer.len()) {
            start -= 1;
            buffer[start] = byte.to_ascii_lowercase();
        }
        let folded_name = &buffer[start..];

        for (kind, suffixes) in NAME_SUFFIXES {
            if suffixes.iter().any(|suffix| folded_name.ends_with(suffix.as_bytes())) {
                return Some(kind);
            }
        }
        None
    }

    /// Returns whether `value`, which is a literal and not code, is secret under a name of this kind.
    pub fn is_secret_value(self, value: &str) -> bool {
        if is_placeholder(value) || is_in_word_list(value, NON_SECRET_WORDS) {
            return false;
        }
        match self {
            Self::Password => true,
            Self::Token | Self::Variable | Self::Header => {
                let is_alphabetic =
                    value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_ ".contains(&byte));
                value.len()
                    >= if is_alphabetic { MIN_ALPHABETIC_TOKEN_BYTES } else { MIN_TOKEN_BYTES }
            }
            Self::Key => is_random_key(value),
        }
    }
}

/// Returns whether `value` has a random-looking run and is not a commit hash, a path or a phrase.
fn is_random_key(value: &str) -> bool {
    let is_commit_hash =
        value.len() == COMMIT_HASH_BYTES && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    if value.len() < MIN_KEY_BYTES
        || is_commit_hash
        || value.starts_with('/')
        || value.contains(' ')
    {
        return false;
    }
    value.split(['_', '-', '.', '/']).any(|run| {
        run.len() >= MIN_RANDOM_RUN_BYTES && has_digit(run) || is_long_single_case_run(run)
    })
}

/// Splits `name` before its last word: `db_pass` yields `("db", "pass")` and `dbPass` `("db", "Pass")`.
fn split_last_word(name: &str) -> (&str, &str) {
    let mut start = find_run_start(name, name.len(), |byte| byte.is_ascii_lowercase());
    if start == name.len() {
        start = find_run_start(name, start, |byte| byte.is_ascii_uppercase());
    } else if name[..start].ends_with(|last: char| last.is_ascii_uppercase()) {
        start -= 1;
    }
    (name[..start].trim_end_matches(['_', '-', '.']), &name[start..])
}

/// Returns whether `text` has only letters of one case and is longer than a natural word.
pub fn is_long_single_case_run(text: &str) -> bool {
    text.len() >= MIN_SINGLE_CASE_RUN_BYTES
        && (text.bytes().all(|byte| byte.is_ascii_lowercase())
            || text.bytes().all(|byte| byte.is_ascii_uppercase()))
}

/// Returns whether `name` has no lowercase ASCII letter.
pub fn is_upper_case(name: &str) -> bool {
    !name.bytes().any(|byte| byte.is_ascii_lowercase())
}
