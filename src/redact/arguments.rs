//! Detects secrets by the preceding word: `--password x`, `mysql -px`, `Bearer x`.

use super::ByteSpan;
use super::secret_kind::SecretKind;
use super::syntax::{
    count_bytes, find_run_end, find_run_start, has_digit, is_blank, is_in_word_list, is_name_byte,
    is_placeholder, is_unquoted_word_byte, parse_string_literal, starts_with_ignore_case,
};

/// Programs whose `login` subcommand takes a password after `-p`.
const LOGIN_PROGRAMS: &str = "docker podman buildah nerdctl skopeo oras crane registry az oc cf";
/// Prefixes of algorithm and format names, which mix letters and digits as passwords do.
const TECHNICAL_TERMS: &str =
    "argon2 pbkdf2 sha1 sha2 sha3 sha5 blake2 blake3 base32 base64 oauth2 ed25519 aes128 aes256";
const MAX_TECHNICAL_TERM_BYTES: usize = 14;
/// The length of the longest keyword that [`CommandScanner::record_keyword`] recognizes.
const MAX_KEYWORD_BYTES: usize = 10;
/// The minimum length of a secret in prose that has both letters and digits.
const MIN_MIXED_SECRET_BYTES: usize = 7;
/// The minimum length of a secret in prose that does not mix letters and digits.
const MIN_ENCODED_SECRET_BYTES: usize = 24;
const MIN_BASIC_CREDENTIAL_BYTES: usize = 12;
/// The maximum number of uppercase letters in a natural-language word.
const MAX_UPPERCASE_IN_WORD: usize = 4;

/// The expected role of the next word, as determined by the preceding words.
#[derive(Clone, Copy, Default)]
enum ExpectedWord {
    #[default]
    Unknown,
    /// The value of an option or a setting with a secret name.
    Value(SecretKind),
    /// Credentials of the form `user:password`.
    UserAndPassword,
    /// Either a secret or the rest of a sentence, as after "password is" or "bearer".
    SecretOrProse,
    /// The word "key", which would complete a secret name, as after "API".
    KeySuffix,
    /// Base64 credentials, after "basic".
    Base64,
    /// The name of a setting, after `ENV` or `config set`.
    SettingName,
}

/// The class of the previous word, which affects the interpretation of the current word.
#[derive(Clone, Copy, Default, PartialEq)]
enum PreviousWord {
    #[default]
    Other,
    Article,
    Config,
    LoginProgram,
}

/// A state machine that consumes the words of one command line or sentence.
#[derive(Default)]
pub struct CommandScanner {
    expected_word: ExpectedWord,
    /// The short option with which the current program takes a password.
    password_option: Option<&'static str>,
    /// Whether the current program takes its password in the same word as `-p`.
    has_attached_password: bool,
    previous_word: PreviousWord,
    /// Whether `login` occurred, so that `-p` after a user option takes a password.
    is_login: bool,
    is_curl: bool,
}

impl CommandScanner {
    /// Consumes `word`. Returns the offset at which a secret suffix of `word` starts, or `None` if
    /// `word` contains no secret.
    pub fn find_secret_start(&mut self, word: &str) -> Option<usize> {
        let expected_word = std::mem::take(&mut self.expected_word);
        let previous_word = std::mem::take(&mut self.previous_word);
        if matches!(word, "&&" | "||" | "|" | ";") {
            *self = Self::default();
            return None;
        }
        if word.starts_with('-') {
            let secret_start = self.scan_option(word);
            // "The --token parameter" is prose about an option.
            if previous_word == PreviousWord::Article
                && matches!(self.expected_word, ExpectedWord::Value(_))
            {
                self.expected_word = ExpectedWord::SecretOrProse;
            }
            return secret_start;
        }

        let is_secret = match expected_word {
            ExpectedWord::KeySuffix | ExpectedWord::SecretOrProse
                if word.eq_ignore_ascii_case("key") =>
            {
                self.expected_word = ExpectedWord::SecretOrProse;
                return None;
            }
            ExpectedWord::SecretOrProse if is_in_word_list(word, "is is:") => {
                self.expected_word = ExpectedWord::SecretOrProse;
                return None;
            }
            ExpectedWord::SettingName => {
                if !word.contains('=') {
                    self.expect_setting_value(
                        &word[find_run_start(word, word.len(), is_name_byte)..],
                    );
                }
                return None;
            }
            ExpectedWord::UserAndPassword => return find_password_start(word),
            ExpectedWord::Unknown | ExpectedWord::KeySuffix => false,
            ExpectedWord::Value(kind) => {
                !matches!(word, "=" | "==" | ":=") && kind.is_secret_value(word)
            }
            ExpectedWord::SecretOrProse => is_secret_in_prose(word),
            ExpectedWord::Base64 => is_basic_credential(word),
        };
        if is_secret {
            return Some(0);
        }
        let base_name = &word[find_run_start(word, word.len(), |byte| byte != b'/')..];
        self.record_keyword(base_name, previous_word);
        None
    }

    /// Consumes `option`, which starts with `-`. Returns the offset of a secret value within
    /// `option`, if any.
    fn scan_option(&mut self, option: &str) -> Option<usize> {
        if self.has_attached_password
            && let Some(password) = option.strip_prefix("-p")
            && !is_placeholder(password)
        {
            return Some("-p".len());
        }
        if let Some(credentials) = option.strip_prefix("--user=") {
            return find_password_start(credentials).map(|start| "--user=".len() + start);
        }
        if self.is_login && matches!(option, "-u" | "--user" | "--username") {
            self.password_option = Some("-p");
        }

        let is_long_option = option.starts_with("--");
        // curl accepts combined short options: `-su user:password`.
        let is_combined_user_option = self.is_curl && option.ends_with('u') && !is_long_option;
        if self.password_option == Some(option) {
            self.expected_word = ExpectedWord::Value(SecretKind::Password);
        } else if is_combined_user_option
            || matches!(option, "-u" | "--user" | "--proxy-user" | "--auth")
        {
            self.expected_word = ExpectedWord::UserAndPassword;
        } else if can_take_value(option) {
            self.expected_word = match SecretKind::from_name(option) {
                Some(SecretKind::Token) if is_long_option => {
                    ExpectedWord::Value(SecretKind::Password)
                }
                Some(kind) => ExpectedWord::Value(kind),
                None => ExpectedWord::Unknown,
            };
        }
        None
    }

    /// Marks the next word as a secret value if the setting `name` indicates a secret.
    fn expect_setting_value(&mut self, name: &str) {
        if let Some(kind) = SecretKind::from_name(name) {
            self.expected_word = ExpectedWord::Value(kind);
        }
    }

    /// Updates the state if `word`, which follows `previous_word`, is a known program or keyword.
    fn record_keyword(&mut self, word: &str, previous_word: PreviousWord) {
        let mut buffer = [0; MAX_KEYWORD_BYTES];
        let Some(lowercase) = buffer.get_mut(..word.len()) else { return };
        lowercase.copy_from_slice(word.as_bytes());
        lowercase.make_ascii_lowercase();
        match &*lowercase {
            b"bearer" | b"password" | b"passphrase" | b"token" | b"secret" => {
                self.expected_word = ExpectedWord::SecretOrProse;
            }
            b"api" | b"access" => self.expected_word = ExpectedWord::KeySuffix,
            b"basic" => self.expected_word = ExpectedWord::Base64,
            b"mysql" | b"mysqldump" | b"mysqladmin" | b"mariadb" | b"7z" => {
                self.has_attached_password = true;
            }
            b"login" if previous_word == PreviousWord::LoginProgram => {
                self.password_option = Some("-p");
            }
            b"login" => self.is_login = true,
            b"curl" => self.is_curl = true,
            b"the" | b"a" | b"an" => self.previous_word = PreviousWord::Article,
            b"config" | b"configure" => self.previous_word = PreviousWord::Config,
            b"set" if previous_word == PreviousWord::Config => {
                self.expected_word = ExpectedWord::SettingName;
            }
            b"setenv" | b"setx" => self.expected_word = ExpectedWord::SettingName,
            b"env" if word == "ENV" => self.expected_word = ExpectedWord::SettingName,
            b"sshpass" | b"twine" | b"mongo" | b"mongosh" => self.password_option = Some("-p"),
            b"sqlcmd" | b"zip" | b"unzip" => self.password_option = Some("-P"),
            b"redis-cli" => self.password_option = Some("-a"),
            _ if is_in_word_list(word, LOGIN_PROGRAMS) => {
                self.previous_word = PreviousWord::LoginProgram;
            }
            _ => {}
        }
    }
}

/// Returns whether `option` can take the next word as its value.
fn can_take_value(option: &str) -> bool {
    let is_flag = option.starts_with("--no-") || option.starts_with("--ask-");
    // In a diff, a removed line also starts with one dash.
    let is_removed_line = !option.starts_with("--") && option.contains(['_', '.']);
    option.bytes().all(is_name_byte) && !is_flag && !is_removed_line
}

/// Returns whether `word`, which follows a phrase such as "the password is", is a secret.
fn is_secret_in_prose(word: &str) -> bool {
    if is_placeholder(word) || is_technical_term(word) {
        return false;
    }
    let is_mixed = word.len() >= MIN_MIXED_SECRET_BYTES
        && has_digit(word)
        && word.contains(char::is_alphabetic)
        && !word.contains(['(', ':', '[', '/', '=']);
    is_mixed
        || word.len() >= MIN_ENCODED_SECRET_BYTES && is_encoded_data(word) && !word.contains('_')
}

/// Returns whether `word` looks like the base64 credentials of HTTP basic authentication.
fn is_basic_credential(word: &str) -> bool {
    let uppercase_count = count_bytes(word.as_bytes(), u8::is_ascii_uppercase);
    word.len() >= MIN_BASIC_CREDENTIAL_BYTES
        && word.len().is_multiple_of(4)
        && is_encoded_data(word)
        && !word.contains(['_', '-', '.'])
        && (word.ends_with('=') || has_digit(word) || uppercase_count > MAX_UPPERCASE_IN_WORD)
}

/// Returns whether `word` has only the characters of a bearer token.
fn is_encoded_data(word: &str) -> bool {
    word.bytes().all(|byte| is_name_byte(byte) || b"+/=~".contains(&byte))
}

fn is_technical_term(word: &str) -> bool {
    word.len() <= MAX_TECHNICAL_TERM_BYTES
        && TECHNICAL_TERMS.split(' ').any(|term| starts_with_ignore_case(word.as_bytes(), term))
}

/// Returns the offset of the password in `credentials` of the form `user:password`. Returns `None`
/// for a URL and for Docker's `user:group` syntax, as in `-u 1000:1000`.
fn find_password_start(credentials: &str) -> Option<usize> {
    let (user, password) = credentials.split_once(':')?;
    let is_group = password.parse::<u16>().is_ok() || password == user;
    if is_group || password.starts_with("//") || is_placeholder(password) {
        return None;
    }
    Some(user.len() + 1)
}

/// Splits each line of `text` into words, and appends the span of each secret argument to `spans`.
pub fn find_argument_secrets(text: &str, spans: &mut Vec<ByteSpan>) {
    let bytes = text.as_bytes();
    let mut scanner = CommandScanner::default();
    let mut offset = 0;
    while let Some(&byte) = bytes.get(offset) {
        let expects_value =
            matches!(scanner.expected_word, ExpectedWord::Value(_) | ExpectedWord::UserAndPassword);
        let word = match byte {
            _ if expects_value && let Some(content) = parse_string_literal(text, offset) => content,
            b'\n' => {
                scanner = CommandScanner::default();
                offset += 1;
                continue;
            }
            // A comma separates the elements of an argument list.
            b',' => {
                // In `["--password", password]`, the value is a variable.
                if expects_value
                    && parse_string_literal(text, find_run_end(text, offset + 1, is_blank))
                        .is_none()
                {
                    scanner.expected_word = ExpectedWord::Unknown;
                }
                offset += 1;
                continue;
            }
            // A backslash before a line end continues the command.
            b'\\' => {
                offset = find_run_end(text, offset, |byte| byte == b'\\');
                offset += usize::from(bytes.get(offset) == Some(&b'\n'));
                continue;
            }
            _ => offset..find_run_end(text, offset, is_unquoted_word_byte),
        };

        if !word.is_empty()
            && let Some(start) = scanner.find_secret_start(&text[word.clone()])
        {
            spans.push(word.start + start..word.end);
        }
        // The delimiter is skipped, except for a line end, which resets the scanner.
        offset = word.end + usize::from(bytes.get(word.end) != Some(&b'\n'));
    }
}
