//! The text predicates of a query: `#eq?`, `#any-of?`, `#match?` and their negations.

/// The only supported character class. It also accepts non-ASCII uppercase letters.
const UPPERCASE_START_REGEX: &str = "^[A-Z]";
/// The characters that have a special meaning in a regex unless they are escaped.
const REGEX_METACHARACTERS: &str = ".*+?()[{^$";

/// A test on the text of a captured node.
#[derive(Clone, Debug)]
pub(super) struct TextPredicate {
    alternatives: Vec<TextMatcher>,
    is_negated: bool,
}

/// One alternative of a [`TextPredicate`].
#[derive(Clone, Debug)]
enum TextMatcher {
    Exact(String),
    Prefix(String),
    Suffix(String),
    Substring(String),
    UppercaseStart,
}

impl TextPredicate {
    /// Parses the predicate `operator`, such as `#not-eq?`, with its string `arguments`.
    ///
    /// Returns an error for an unknown operator, and for a regex that is not an alternation of
    /// optionally anchored literals and `^[A-Z]`.
    pub fn parse(operator: &str, arguments: &[&str]) -> Result<Self, String> {
        let alternatives = match (operator, arguments) {
            ("#eq?" | "#not-eq?" | "#any-of?" | "#not-any-of?", _) => {
                arguments.iter().map(|&text| TextMatcher::Exact(text.to_owned())).collect()
            }
            ("#match?" | "#not-match?", [source]) => parse_regex(source).ok_or_else(|| {
                format!(
                    "unsupported `{operator}` regex \"{source}\": expected literals separated by \
                     `|`, with optional `^` and `$`, or `{UPPERCASE_START_REGEX}`"
                )
            })?,
            _ => return Err(format!("unsupported predicate `{operator}` with {arguments:?}")),
        };
        Ok(Self { alternatives, is_negated: operator.starts_with("#not-") })
    }

    /// Returns `true` if `text` satisfies the predicate.
    pub fn is_match(&self, text: &str) -> bool {
        self.alternatives.iter().any(|matcher| matcher.is_match(text)) != self.is_negated
    }
}

impl TextMatcher {
    /// Parses one `alternative` of a regex. Returns `None` for unsupported syntax.
    fn parse(alternative: &str) -> Option<Self> {
        if alternative == UPPERCASE_START_REGEX {
            return Some(Self::UppercaseStart);
        }

        let has_start_anchor = alternative.starts_with('^');
        let mut has_end_anchor = false;
        let mut literal = String::new();
        let mut characters = alternative[usize::from(has_start_anchor)..].chars();
        while let Some(character) = characters.next() {
            match character {
                // An escaped letter or digit is a character class or an assertion, such as `\d` or
                // `\b`.
                '\\' => literal.push(characters.next().filter(char::is_ascii_punctuation)?),
                '$' if characters.as_str().is_empty() => has_end_anchor = true,
                _ if REGEX_METACHARACTERS.contains(character) => return None,
                _ => literal.push(character),
            }
        }

        Some(match (has_start_anchor, has_end_anchor) {
            (true, true) => Self::Exact(literal),
            (true, false) => Self::Prefix(literal),
            (false, true) => Self::Suffix(literal),
            (false, false) => Self::Substring(literal),
        })
    }

    fn is_match(&self, text: &str) -> bool {
        match self {
            Self::Exact(literal) => text == literal,
            Self::Prefix(literal) => text.starts_with(literal),
            Self::Suffix(literal) => text.ends_with(literal),
            Self::Substring(literal) => text.contains(literal),
            Self::UppercaseStart => text.starts_with(char::is_uppercase),
        }
    }
}

/// Parses the regex in the query string `source`, in which each backslash is doubled. Returns
/// `None` for unsupported syntax.
fn parse_regex(source: &str) -> Option<Vec<TextMatcher>> {
    // A single backslash is a query string escape, which is not part of the regex.
    if source.split(r"\\").any(|segment| segment.contains('\\')) {
        return None;
    }
    source.replace(r"\\", r"\").split('|').map(TextMatcher::parse).collect()
}

#[cfg(test)]
mod tests {
    use super::TextPredicate;

    #[test]
    fn match_evaluates_anchored_literals() {
        for (regex, text, expected) in [
            ("^test$|_test$", "test", true),
            ("^test$|_test$", "unit_test", true),
            ("^test$|_test$", "tests", false),
            ("Case", "TestCases", true),
            (r"\\.Tuple$", "typing.Tuple", true),
            (r"\\.Tuple$", "NamedTuple", false),
            (r"^\\\\", r"\App", true),
            (r"US\\$", "US$5", true),
            ("^[A-Z]", "Name", true),
            ("^[A-Z]", "name", false),
        ] {
            let predicate = TextPredicate::parse("#match?", &[regex]).unwrap();
            assert_eq!(predicate.is_match(text), expected, "{regex} on {text}");
        }
    }

    #[test]
    fn not_prefix_negates_predicate() {
        let predicate = TextPredicate::parse("#not-any-of?", &["a", "b"]).unwrap();
        assert!(!predicate.is_match("b"));
        assert!(predicate.is_match("ab"));
    }

    #[test]
    fn match_rejects_unsupported_regex() {
        for regex in [
            "a.b", "a*", "a+", "a?", "a{2}", "^(a|b)$", "^[a-z]", "^[A-Z]x", "a^b", "a$b", r"\\d",
            r"a\\|b", r"\.",
        ] {
            let error = TextPredicate::parse("#match?", &[regex]).unwrap_err();
            assert!(error.contains(regex), "{error}");
        }
    }

    #[test]
    fn unknown_operator_is_rejected() {
        assert!(TextPredicate::parse("#is?", &["local"]).is_err());
    }
}
