//! Detects the access tokens of known providers by their prefix and format.

use super::syntax::{count_bytes, find_run_end, is_inside_escape, starts_with_ignore_case};
use super::{ByteSpan, DetectionStrictness};

/// The base64 encodings of `-----BEGIN CERT` and `-----BEGIN PUBLIC `, which start public data.
const PUBLIC_PEM_PREFIXES: [&str; 2] = ["LS0tLS1CRUdJTiBDRVJU", "LS0tLS1CRUdJTiBQVUJMSUMg"];
/// The maximum number of leading bytes that are inspected to classify a token body.
const MAX_INSPECTED_BODY_BYTES: usize = 128;
/// The length of an AWS access key id after its prefix.
const KEY_ID_BODY_BYTES: usize = 16;

/// The format of the token body that must follow a provider prefix.
#[derive(Clone, Copy)]
enum TokenBodyFormat {
    /// Any body, including a short body. No natural-language word starts with the prefix.
    Any,
    /// A random-looking body. Identifiers such as `hf_hub_download` also start with the prefix.
    Random,
    /// The body of an AWS access key id: digits and single-case letters.
    KeyId,
    /// Dot-separated segments, as in a JWT.
    Dotted,
    /// Base64, or the path of a webhook.
    Base64OrPath,
}

/// The known token prefixes, grouped by body format, in the letter case that the provider uses.
const TOKEN_PREFIXES: [(TokenBodyFormat, &[&str]); 5] = [
    (
        TokenBodyFormat::Any,
        &[
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "github_pat_",
            "glpat-",
            "gldt-",
            "glrt-",
            "glptt-",
            "xoxa-",
            "xoxb-",
            "xoxc-",
            "xoxe-",
            "xoxp-",
            "xoxr-",
            "xoxs-",
            "xapp-",
            "sk-ant-",
            "sk-proj-",
            "sk-svcacct-",
            "sk-or-v1-",
            "sk_live_",
            "sk_test_",
            "rk_live_",
            "rk_test_",
            "whsec_",
            "dop_v1_",
            "doo_v1_",
            "dckr_pat_",
            "shpat_",
            "shpss_",
            "shpca_",
            "GOCSPX-",
            "pypi-AgE",
            "AGE-SECRET-KEY-",
            "lin_api_",
            "sntrys_",
            "tskey-",
            "sq0atp-",
            "sq0csp-",
            "AIzaSy",
            "ATATT3",
            "sb_secret_",
        ],
    ),
    (
        TokenBodyFormat::Random,
        &[
            "sk-",
            "hf_",
            "npm_",
            "pypi-",
            "AIza",
            "gsk_",
            "xai-",
            "pplx-",
            "r8_",
            "sbp_",
            "glsa_",
            "nvapi-",
            "PMAK-",
            "ntn_",
            "figd_",
            "rubygems_",
            "lsv2_",
            "hvs.",
            "dp.pt.",
        ],
    ),
    (TokenBodyFormat::KeyId, &["AKIA", "ASIA"]),
    (TokenBodyFormat::Dotted, &["eyJ", "SG.", "ya29."]),
    (
        TokenBodyFormat::Base64OrPath,
        &[
            "hooks.slack.com/services/",
            "discord.com/api/webhooks/",
            "b3BlbnNzaC1rZXk", // "openssh-key" in base64
            "LS0tLS1CRUdJTi",  // "-----BEGIN" in base64
        ],
    ),
];

/// A bit matrix indexed by the first two lowercase bytes of each prefix. The filter rejects most
/// offsets with one lookup.
const PREFIX_FILTER: [u128; 128] = {
    let mut filter = [0; 128];
    let mut group_index = 0;
    while group_index < TOKEN_PREFIXES.len() {
        let mut prefixes = TOKEN_PREFIXES[group_index].1;
        while let [prefix, remaining @ ..] = prefixes {
            let first = prefix.as_bytes()[0].to_ascii_lowercase();
            filter[first as usize] |= 1 << prefix.as_bytes()[1].to_ascii_lowercase();
            prefixes = remaining;
        }
        group_index += 1;
    }
    filter
};

impl TokenBodyFormat {
    /// Returns whether `byte` can occur in a body of this format.
    fn accepts_byte(self, byte: u8) -> bool {
        byte.is_ascii_alphanumeric()
            || match self {
                Self::Any | Self::Random => matches!(byte, b'_' | b'-'),
                Self::KeyId => false,
                Self::Dotted => matches!(byte, b'_' | b'-' | b'.' | b'='),
                Self::Base64OrPath => matches!(byte, b'_' | b'-' | b'/' | b'+' | b'='),
            }
    }

    /// Returns whether `body`, which may be truncated, has the length and the character
    /// distribution of this format.
    fn matches_body(self, body: &[u8]) -> bool {
        let runs = body.split(|byte| !byte.is_ascii_alphanumeric());
        let longest_run = runs.map(<[u8]>::len).max().unwrap_or(0);
        let digit_count = count_bytes(body, u8::is_ascii_digit);
        let minority_case_count = count_bytes(body, u8::is_ascii_lowercase)
            .min(count_bytes(body, u8::is_ascii_uppercase));
        match self {
            Self::Any | Self::Base64OrPath => {
                longest_run >= 12 || body.len() >= 8 && digit_count > 0
            }
            // A branch name such as `sk-1234-fix-the-login` has digits, but only one letter case.
            Self::Random => {
                longest_run >= 20 || body.len() >= 30 && digit_count > 2 && minority_case_count > 2
            }
            Self::KeyId => {
                body.len() >= KEY_ID_BODY_BYTES && (minority_case_count == 0 || digit_count > 1)
            }
            Self::Dotted => longest_run >= 22 || longest_run >= 12 && digit_count > 0,
        }
    }

    /// Returns whether `body`, which matches this format, is neither an identifier nor a placeholder.
    fn is_token_in_source(self, body: &[u8]) -> bool {
        match self {
            Self::Any | Self::Base64OrPath => {
                let mut runs = body.split(|byte| !byte.is_ascii_alphanumeric());
                runs.any(|run| run.len() >= 12 && !is_placeholder_run(run))
                    || body.len() >= 20 && is_random(body)
            }
            Self::Random => is_random(body),
            Self::KeyId => {
                body.len() == KEY_ID_BODY_BYTES && !body.iter().any(u8::is_ascii_lowercase)
            }
            Self::Dotted => body.contains(&b'.') && is_random(body) || body.len() >= 60,
        }
    }
}

/// Returns whether `run` has only the letter `x`, as in `ghp_xxxxxxxxxxxx`.
fn is_placeholder_run(run: &[u8]) -> bool {
    run.iter().all(|byte| byte.eq_ignore_ascii_case(&b'x'))
}

/// Returns whether `value` appears random: at least 1/8 of the bytes are digits, or `value` has
/// lowercase letters and at least 1/4 of the bytes are digits or uppercase letters.
pub fn is_random(value: &[u8]) -> bool {
    let digit_count = count_bytes(value, u8::is_ascii_digit);
    let uppercase_count = count_bytes(value, u8::is_ascii_uppercase);
    let has_lowercase = value.iter().any(u8::is_ascii_lowercase);
    digit_count * 8 >= value.len()
        || has_lowercase && (uppercase_count + digit_count) * 4 >= value.len()
}

/// Appends the span of each provider token in `text` that meets `strictness` to `spans`.
pub fn find_provider_tokens(
    text: &str,
    strictness: DetectionStrictness,
    spans: &mut Vec<ByteSpan>,
) {
    let bytes = text.as_bytes();
    let mut last_token_end = 0;
    for (offset, pair) in bytes.windows(2).enumerate() {
        let [first, second] = [pair[0], pair[1]].map(|byte| byte.to_ascii_lowercase());
        let may_start_token =
            pair.is_ascii() && PREFIX_FILTER[usize::from(first)] >> second & 1 == 1;
        if may_start_token
            && offset >= last_token_end
            && is_word_boundary(&bytes[..offset])
            && let Some(end) = find_token_end(text, offset, strictness)
        {
            spans.push(offset..end);
            last_token_end = end;
        }
    }
}

/// Returns the end offset of the token at `start` in `text`, or `None` if no token at `start` meets
/// `strictness`.
fn find_token_end(text: &str, start: usize, strictness: DetectionStrictness) -> Option<usize> {
    let candidate = &text.as_bytes()[start..];
    for (format, prefixes) in TOKEN_PREFIXES {
        for prefix in prefixes.iter().filter(|prefix| starts_with_ignore_case(candidate, prefix)) {
            let rest = &candidate[prefix.len()..];
            let inspected = rest.iter().take(MAX_INSPECTED_BODY_BYTES);
            let body = &rest[..inspected.take_while(|&&byte| format.accepts_byte(byte)).count()];
            if !format.matches_body(body) {
                continue;
            }
            if strictness == DetectionStrictness::State
                || candidate.starts_with(prefix.as_bytes())
                    && format.is_token_in_source(body)
                    && is_token_start(text, start)
            {
                return Some(find_run_end(text, start + prefix.len(), |byte| {
                    format.accepts_byte(byte)
                }));
            }
        }
    }
    None
}

/// Returns `false` if `offset` is inside an escape sequence or starts a public PEM block.
fn is_token_start(text: &str, offset: usize) -> bool {
    !is_inside_escape(text, offset)
        && !PUBLIC_PEM_PREFIXES.iter().any(|prefix| text[offset..].starts_with(prefix))
}

/// Returns whether a word can start after `preceding_bytes`, which can end with an escape sequence
/// such as `\n`, `%3D` or an ANSI color code.
fn is_word_boundary(preceding_bytes: &[u8]) -> bool {
    match preceding_bytes {
        [.., b'\\', _] | [.., b'%', _, _] | [.., b'0'..=b'9' | b'[', b'm' | b'M' | b'K'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}
