//! Translates git's wildcard syntax to the syntax of the `ignore` crate, which differs in braces,
//! character classes and trailing whitespace.

use std::iter::Peekable;
use std::str::Chars;

/// Translates one `line` of an ignore file. Returns `None` for a malformed pattern, which matches
/// nothing in git.
pub fn translate_pattern(line: &str) -> Option<String> {
    let mut glob = String::new();
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next()? {
                ' ' => glob.push_str("[ ]"),
                escaped => glob.extend(['\\', escaped]),
            },
            // Git has no brace alternation, and spaces are the only whitespace that git trims.
            '{' | '}' | '\t' => glob.extend(['[', character, ']']),
            '[' => glob.push_str(&translate_class(&mut characters)?),
            _ => glob.push(character),
        }
    }
    Some(glob)
}

/// Translates the character class that follows a `[` by listing its members.
fn translate_class(characters: &mut Peekable<Chars>) -> Option<String> {
    let is_negated = characters.next_if(|next| matches!(next, '!' | '^')).is_some();
    let mut members: Vec<char> = Vec::new();
    let mut range_start = None;
    loop {
        match (characters.next()?, range_start.take()) {
            (']', _) if !members.is_empty() => break,
            ('[', _) if characters.next_if_eq(&':').is_some() => {
                let name: String = characters.by_ref().take_while(|&next| next != ']').collect();
                let is_member = get_named_class(name.strip_suffix(':')?)?;
                members.extend(('\0'..='\x7f').filter(is_member));
            }
            ('-', Some(start)) if characters.peek() != Some(&']') => {
                let end = unescape_character(characters.next()?, characters)?;
                members.extend(start..=end.min('\x7f'));
            }
            (character, _) => {
                range_start = Some(unescape_character(character, characters)?);
                members.extend(range_start);
            }
        }
    }
    // A class of the `ignore` crate has no escapes: `]` must be first, `-` last, and `!` or `^`
    // must not be first. NUL, which no path contains, is the placeholder for the first position.
    let mut class = String::from(if is_negated { "[!" } else { "[" });
    class.push(if members.contains(&']') { ']' } else { '\0' });
    class.extend(members.iter().filter(|member| !matches!(member, ']' | '-' | '/')));
    class.push_str(if members.contains(&'-') { "-]" } else { "]" });
    Some(class)
}

/// Returns `character`, or the next character of `following` if `character` is a backslash.
fn unescape_character(character: char, following: &mut Peekable<Chars>) -> Option<char> {
    if character == '\\' { following.next() } else { Some(character) }
}

/// Returns the predicate of the POSIX character class `name`.
fn get_named_class(name: &str) -> Option<fn(&char) -> bool> {
    Some(match name {
        "alnum" => char::is_ascii_alphanumeric,
        "alpha" => char::is_ascii_alphabetic,
        "blank" => |character| matches!(character, ' ' | '\t'),
        "cntrl" => char::is_ascii_control,
        "digit" => char::is_ascii_digit,
        "graph" => char::is_ascii_graphic,
        "lower" => char::is_ascii_lowercase,
        "print" => |character| !character.is_ascii_control(),
        "punct" => char::is_ascii_punctuation,
        "space" => char::is_ascii_whitespace,
        "upper" => char::is_ascii_uppercase,
        "xdigit" => char::is_ascii_hexdigit,
        _ => return None,
    })
}
