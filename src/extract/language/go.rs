//! Go: build constraints, packages and `go.mod`.

use serde_json::{Map, Value};

use crate::extract::ArchivedSymbol;
use crate::extract::wildcard::matches_any_wildcard;
use crate::repo_path::RepoPath;

pub const MANIFEST_FILE_NAME: &str = "go.mod";
/// The name of the functions that run when their package is loaded.
pub const INIT_FUNCTION_NAME: &str = "init";
/// The maximum nesting depth of a build constraint. Deeper expressions evaluate to `true`.
const MAX_CONSTRAINT_DEPTH: u32 = 16;

/// Evaluates the build constraint `comment`, treating only the tags that match `tag_patterns` as
/// set. Returns `true` if `comment` is not a build constraint.
pub fn evaluate_build_constraint(comment: &str, tag_patterns: &[String]) -> bool {
    if let Some(expression) = comment.strip_prefix("//go:build") {
        evaluate_expression(expression, tag_patterns, MAX_CONSTRAINT_DEPTH)
    } else if let Some(legacy_constraint) = comment.strip_prefix("// +build ") {
        let expression = legacy_constraint.trim().replace(' ', "||").replace(',', "&&");
        evaluate_expression(&expression, tag_patterns, MAX_CONSTRAINT_DEPTH)
    } else {
        true
    }
}

/// Evaluates an `expression` of tags, `||`, `&&`, `!` and parentheses.
fn evaluate_expression(expression: &str, tag_patterns: &[String], remaining_depth: u32) -> bool {
    if remaining_depth == 0 {
        return true;
    }
    let evaluate_operand =
        |operand: &str| evaluate_expression(operand, tag_patterns, remaining_depth - 1);

    let disjuncts = split_operands(expression, '|');
    if disjuncts.len() != 1 {
        return disjuncts.into_iter().any(evaluate_operand);
    }
    let conjuncts = split_operands(expression, '&');
    let [term] = conjuncts[..] else { return conjuncts.into_iter().all(evaluate_operand) };

    if let Some(negated) = term.strip_prefix('!') {
        !evaluate_operand(negated)
    } else if let Some(parenthesized) = term.strip_prefix('(') {
        evaluate_operand(parenthesized.strip_suffix(')').unwrap_or(parenthesized))
    } else {
        matches_any_wildcard(tag_patterns, term)
    }
}

/// Splits `expression` at each `operator` outside parentheses, and drops empty operands.
fn split_operands(expression: &str, operator: char) -> Vec<&str> {
    let mut depth = 0;
    expression
        .split(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth == 0 && character == operator
        })
        .map(str::trim)
        .filter(|operand| !operand.is_empty())
        .collect()
}

/// Parses the `text` of a `go.mod` into an object that maps each line's first word to its second
/// word.
pub fn parse_manifest(text: &str) -> Value {
    let mut directives = Map::new();
    for line in text.lines() {
        let mut words = line.split_whitespace();
        if let Some(directive) = words.next()
            && let Some(argument) = words.next()
        {
            directives.insert(directive.to_owned(), argument.trim_matches('"').into());
        }
    }
    Value::Object(directives)
}

/// Returns `true` if `first` is a Go file and `second` is another file of its package.
pub fn is_same_package(first: &RepoPath, second: &RepoPath) -> bool {
    first.ends_with(".go") && first != second && first.parent_dir() == second.parent_dir()
}

/// Returns `true` if `symbol` is a top-level `init` function.
pub fn is_init_function(symbol: &ArchivedSymbol) -> bool {
    symbol.name == INIT_FUNCTION_NAME && symbol.container.is_empty()
}

#[cfg(test)]
mod tests {
    use super::evaluate_build_constraint;

    #[test]
    fn build_constraint_follows_operator_precedence() {
        let tag_patterns = ["unix".into()];
        for (comment, expected) in [
            ("//go:build windows || unix && !(js || wasm)", true),
            ("//go:build (windows || unix) && test", false),
            ("// +build windows unix,!js", true),
        ] {
            assert_eq!(evaluate_build_constraint(comment, &tag_patterns), expected, "{comment}");
        }
    }
}
