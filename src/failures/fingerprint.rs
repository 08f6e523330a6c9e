//! Computes the fingerprint that identifies a failure across runs and machines.

use super::{CheckTool, ParsedFailure};

/// The hash format version. Increment it whenever the fingerprint of an existing failure changes.
const FINGERPRINT_VERSION: u32 = 1;
const FINGERPRINT_HEX_DIGITS: usize = 32;
/// The maximum hashed message length. It is below the truncation limit, so truncation cannot affect
/// the hash.
const MAX_HASHED_MESSAGE_CHARS: usize = 240;

const TEMP_DIRS: [&str; 5] = ["/tmp/", "/var/folders/", "/private/", "/var/tmp/", "/dev/shm/"];
const WINDOWS_TEMP_DIR: &str = "/Local/Temp/";
/// Directories of installed dependencies. The path prefix before such a directory is
/// machine-specific.
const DEPENDENCY_DIRS: [&str; 6] = [
    "/site-packages/",
    "/node_modules/",
    "/registry/src/",
    "/library/",
    "/lib/python",
    "/pkg/mod/",
];

/// Lowercase labels that precede a number that differs between runs.
const VOLATILE_NUMBER_LABELS: [&str; 14] = [
    "line ",
    "column ",
    "pid ",
    "pid=",
    "pid: ",
    "process ",
    "thread ",
    "thread-",
    "threadid(",
    "goroutine ",
    "port ",
    "port=",
    "localhost:",
    "]:",
];
/// An upper bound on the byte length of each entry in `VOLATILE_NUMBER_LABELS`.
const MAX_LABEL_BYTES: usize = 12;
/// The prefixes that precede the port number in a Python socket address.
const SOCKET_HOST_PREFIXES: [&str; 2] = ["'127.0.0.1', ", "'localhost', "];
const DURATION_UNITS: [&str; 10] =
    ["ns", "us", "µs", "ms", "s", "sec", "secs", "seconds", "milliseconds", "minutes"];
/// Templates for UUIDs and timestamps. `x` matches a hexadecimal digit, and `0` a decimal digit.
const VOLATILE_TEMPLATES: [&str; 4] = [
    "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx",
    "0000-00-00T00:00:00",
    "0000-00-00 00:00:00",
    "00:00:00",
];
/// The minimum byte length of a memory address, including the `0x` prefix.
const MIN_ADDRESS_BYTES: usize = 8;
const MIN_HASH_DIGITS: usize = 16;
/// The digit count of a Unix timestamp in seconds.
const MIN_TIMESTAMP_DIGITS: usize = 10;

impl ParsedFailure {
    /// Returns a hash of this failure that is independent of the line number, time and machine.
    pub fn compute_fingerprint(&self) -> String {
        let subject = self.subject.as_deref().unwrap_or_default();
        let subject = match self.tool {
            CheckTool::Other => normalize_text(subject),
            _ => subject.to_owned(),
        };
        let path = match self.tool {
            // The test id contains the file, and the error's location is not always printed.
            CheckTool::Pytest | CheckTool::Unittest | CheckTool::Jest | CheckTool::Vitest => "",
            _ => self.path.as_deref().unwrap_or_default(),
        };
        let message: String =
            normalize_text(&self.message).chars().take(MAX_HASHED_MESSAGE_CHARS).collect();

        let input = [self.tool.as_str(), &subject, &normalize_text(path), &message].join("\0");
        let hash = blake3::hash(input.as_bytes()).to_hex();
        format!("v{FINGERPRINT_VERSION}-{}", &hash[..FINGERPRINT_HEX_DIGITS])
    }
}

/// Returns `text` with each run-specific value, such as an address or timestamp, replaced by `#`.
fn normalize_text(text: &str) -> String {
    let text = text.replace(['‘', '’'], "'").replace('\\', "/");
    let is_delimiter = |c: char| c.is_whitespace() || "'\"`()[]<>,=;".contains(c);
    let text: String = text.split_inclusive(is_delimiter).map(normalize_path).collect();

    let mut normalized = String::with_capacity(text.len());
    let mut rest = text.as_str();
    while let Some(word_start) = rest.find(char::is_alphanumeric) {
        normalized.push_str(&rest[..word_start]);
        rest = &rest[word_start..];
        let word_length = find_match_end(rest, 0, char::is_alphanumeric);
        if let Some(length) = measure_volatile_prefix(&normalized, rest, word_length) {
            normalized.push('#');
            rest = &rest[length..];
        } else {
            normalized.push_str(&rest[..word_length]);
            rest = &rest[word_length..];
        }
    }
    normalized + rest
}

/// Returns `word` without the path components that are specific to one machine or one run.
fn normalize_path(word: &str) -> String {
    if let Some(start) = DEPENDENCY_DIRS.iter().find_map(|directory| word.rfind(directory)) {
        return word[start..].to_owned();
    }
    let path = word.trim_start_matches("file://");
    let is_temporary = TEMP_DIRS.iter().any(|directory| path.starts_with(directory))
        || path.contains(WINDOWS_TEMP_DIR);
    if !is_temporary {
        return word.to_owned();
    }
    let file_name = path.rsplit('/').next().unwrap_or_default();
    format!("/tmp/{}", if is_generated_name(file_name) { " " } else { file_name })
}

/// Returns `true` if the temporary file name `file_name` may be randomly generated.
fn is_generated_name(file_name: &str) -> bool {
    let is_stem_end = |c: char| c.is_ascii_punctuation() && !"_-".contains(c);
    let stem = file_name.split(is_stem_end).next().unwrap_or_default().trim_end();
    stem.is_empty()
        || stem.starts_with("tmp")
        || !stem.chars().all(|c| c.is_lowercase() || "_-".contains(c))
}

/// Returns the length of the address, id, timestamp, duration or position at the start of `text`.
/// `preceding` is the input before `text`, and `word_length` is the length of the first word in
/// `text`.
fn measure_volatile_prefix(preceding: &str, text: &str, word_length: usize) -> Option<usize> {
    let is_decimal = |c: char| c.is_ascii_digit() || c == '.';
    if let Some(template) =
        VOLATILE_TEMPLATES.iter().find(|template| matches_template(text, template))
    {
        return Some(find_match_end(text, template.len(), is_decimal));
    }

    let digit_count = find_match_end(text, 0, |c| c.is_ascii_digit());
    let is_address = text.starts_with("0x") && word_length >= MIN_ADDRESS_BYTES;
    let is_hash = word_length >= MIN_HASH_DIGITS
        && find_match_end(text, 0, |c| c.is_ascii_hexdigit()) == word_length;
    if is_address || is_hash || digit_count >= MIN_TIMESTAMP_DIGITS {
        return Some(word_length);
    }
    if digit_count == 0 {
        return None;
    }

    let number_end = find_match_end(text, 0, is_decimal);
    let unit_start = number_end + usize::from(text[number_end..].starts_with(' '));
    let unit_end = find_match_end(text, unit_start, char::is_alphabetic);
    if DURATION_UNITS.contains(&&text[unit_start..unit_end]) {
        return Some(unit_end);
    }
    (digit_count == word_length && precedes_volatile_number(preceding)).then_some(word_length)
}

/// Returns `true` if a number after `text` is a source position, a port, or a process or thread id.
fn precedes_volatile_number(text: &str) -> bool {
    let last_word = text.rsplit(' ').next().unwrap_or_default();
    let is_source_position = last_word.ends_with(':') && last_word.contains('.');
    let label_start = text.floor_char_boundary(text.len().saturating_sub(MAX_LABEL_BYTES));
    let suffix = text[label_start..].to_lowercase();
    is_source_position
        || SOCKET_HOST_PREFIXES.iter().any(|host| text.ends_with(host))
        || VOLATILE_NUMBER_LABELS.iter().any(|label| suffix.ends_with(label))
}

/// Returns `true` if a prefix of `text` matches `template`, one of `VOLATILE_TEMPLATES`.
fn matches_template(text: &str, template: &str) -> bool {
    text.len() >= template.len()
        && template.bytes().zip(text.bytes()).all(|(expected, byte)| match expected {
            b'x' => byte.is_ascii_hexdigit(),
            b'0' => byte.is_ascii_digit(),
            _ => byte == expected,
        })
}

/// Returns the offset of the first character at or after `start` that fails `predicate`.
fn find_match_end(text: &str, start: usize, predicate: impl Fn(char) -> bool) -> usize {
    text[start..].find(|c| !predicate(c)).map_or(text.len(), |length| start + length)
}
