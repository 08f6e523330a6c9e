//! Parses qualified names in the syntax of any language, and finds the matching definitions.

use crate::extract::{Language, SymbolKind};
use crate::index::{IndexField, Snapshot, get_module_name};
use crate::resolve::{FileId, SymbolId};
use crate::text::{find_closest_match, words};

/// The keywords that may precede a name in a query, as in `def parse`.
const DEFINITION_KEYWORDS: [&str; 14] = [
    "class",
    "const",
    "def",
    "enum",
    "fn",
    "fun",
    "func",
    "function",
    "interface",
    "module",
    "protocol",
    "struct",
    "trait",
    "type",
];
/// Qualifiers that do not identify the location of a definition.
const RELATIVE_QUALIFIERS: [&str; 7] =
    ["self", "Self", "this", "$this", "crate", "super", "prototype"];

/// The precision with which a name matches a symbol. A greater value is a better match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NameMatchRank {
    pub level: NameMatchLevel,
    /// Whether the symbol is not a test. Breaks ties between matches of the same level.
    pub is_production_code: bool,
    /// Whether the symbol is neither a field nor a member variable. Breaks the remaining ties.
    pub is_not_field: bool,
}

/// The kinds of name match, in ascending order of precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameMatchLevel {
    /// A section heading, or a module declaration that only refers to a file.
    Reference,
    File,
    /// Another spelling of the name, a prototype, or a constructor with the name of its class.
    Secondary,
    /// A definition with the exact name. The number, from 0 to 2, counts the satisfied conditions:
    /// all qualifiers match, and the last qualifier is the innermost container.
    Exact(u8, ModuleMatch),
}

/// What the qualifier before the containers of a symbol names, in ascending order of precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ModuleMatch {
    /// The name has no such qualifier, or it skips a container or a directory.
    None,
    /// The directory of the symbol's file, which is its package or may re-export it.
    Directory,
    /// The module of the symbol's file.
    Module,
}

/// Returns the symbol name in a `query` such as `foo::bar(` or `def bar`, or `None` if `query` is
/// not a name.
pub fn parse_symbol_name(query: &str) -> Option<String> {
    let before_arguments = query.split('(').next()?;
    let trimmed =
        before_arguments.trim_matches(|c: char| c.is_whitespace() || "`'\"!:".contains(c));
    match trimmed.split_whitespace().collect::<Vec<_>>()[..] {
        [name] => Some(name.to_owned()),
        [keyword, name] if DEFINITION_KEYWORDS.contains(&keyword) => Some(name.to_owned()),
        _ => None,
    }
}

/// Returns `name` without its trailing parameter list. Keeps an empty list, which may be part of
/// C++'s `operator()` and which [`split_qualified_name`] handles.
pub fn strip_parameter_list(name: &str) -> &str {
    if !name.ends_with(')') || name.ends_with("()") {
        return name;
    }
    let mut depth = 0;
    for (offset, parenthesis) in name.rmatch_indices(['(', ')']) {
        depth += if parenthesis == ")" { 1 } else { -1 };
        if depth == 0 && offset > 0 {
            return name[..offset].trim_end();
        }
    }
    name
}

/// Returns the components `a` and `b` of a `name` such as `a.b`, `a::b`, `a\b`, `a#b`, `a->b()` or
/// `(*a).b`.
pub fn split_qualified_name(name: &str) -> Vec<&str> {
    name.split([':', '.', '\\'])
        .flat_map(split_member_access)
        .map(strip_call_syntax)
        .filter(|component| !component.is_empty())
        .collect()
}

/// Splits `component` at `#` or `->`. The second element is empty if `component` is not a member
/// access.
fn split_member_access(component: &str) -> [&str; 2] {
    let halves = component.split_once('#').or_else(|| component.split_once("->"));
    if let Some((owner, member)) = halves
        && !owner.is_empty()
        && member.starts_with(|c: char| c.is_alphabetic() || c == '_')
    {
        return [owner, member];
    }
    [component, ""]
}

/// Returns `a` for a `component` of the form `(*a)` or `a()`. Keeps C++'s `operator()`.
fn strip_call_syntax(component: &str) -> &str {
    if let Some(receiver) = component.strip_circumfix("(*", ')') {
        return receiver;
    }
    match component.strip_suffix("()") {
        Some(name) if name.trim_end() != "operator" => name,
        _ => component,
    }
}

/// Returns the symbols that `name` matches, each with the rank of the match. A qualifier in `name`
/// may be a container, a module or a directory.
pub fn find_definitions(snapshot: &Snapshot, name: &str) -> Vec<(SymbolId, NameMatchRank)> {
    let mut qualifiers = split_qualified_name(name);
    let Some(base_name) = qualifiers.pop() else { return Vec::new() };
    qualifiers.retain(|qualifier| !RELATIVE_QUALIFIERS.contains(qualifier));

    let mut definitions = Vec::new();
    for id in iter_symbols_and_fields(snapshot, base_name) {
        if qualifiers.last().is_none_or(|qualifier| matches_qualifier(snapshot, id, qualifier)) {
            let level = classify_name_match(snapshot, id, &qualifiers, base_name);
            let rank = NameMatchRank {
                level,
                is_production_code: !snapshot.is_test(id),
                is_not_field: !is_field(snapshot, id),
            };
            definitions.push((id, rank));
        }
    }
    definitions
}

/// Iterates over the symbols, and then the fields, whose name folds to the same term as `name`.
fn iter_symbols_and_fields(snapshot: &Snapshot, name: &str) -> impl Iterator<Item = SymbolId> {
    let symbols = snapshot.find_symbols_by_folded_name(name);
    symbols.into_iter().chain(snapshot.find_fields_by_folded_name(name))
}

/// Returns `true` if `id` is a field or a member variable.
pub fn is_field(snapshot: &Snapshot, id: SymbolId) -> bool {
    let symbol = snapshot.get_symbol(id);
    symbol.kind == SymbolKind::Field
        || (symbol.kind == SymbolKind::Variable && !symbol.container.is_empty())
}

/// Returns `true` if `qualifier` names a container of `id` or a component of its path.
fn matches_qualifier(snapshot: &Snapshot, id: SymbolId, qualifier: &str) -> bool {
    let mut containers = snapshot.get_symbol(id).container.split('.');
    let mut path_components = snapshot.get_path(id.file).split(['/', '.']);
    containers.any(|container| container == qualifier)
        || path_components.any(|component| component.replace('-', "_") == qualifier)
}

fn classify_name_match(
    snapshot: &Snapshot,
    id: SymbolId,
    qualifiers: &[&str],
    base_name: &str,
) -> NameMatchLevel {
    let symbol = snapshot.get_symbol(id);
    let is_direct_member = qualifiers.last().copied() == symbol.container.rsplit('.').next();
    match symbol.kind {
        SymbolKind::Section => NameMatchLevel::Reference,
        SymbolKind::Module if !has_global_names(snapshot, id.file) => NameMatchLevel::Reference,
        SymbolKind::File => NameMatchLevel::File,
        _ if symbol.name != base_name || symbol.is_declaration => NameMatchLevel::Secondary,
        _ if !is_direct_member && snapshot.is_constructor(id) => NameMatchLevel::Secondary,
        _ => {
            let matches_all =
                qualifiers.iter().all(|qualifier| matches_qualifier(snapshot, id, qualifier));
            let module_match = classify_module_match(snapshot, id, qualifiers);
            NameMatchLevel::Exact(u8::from(matches_all) + u8::from(is_direct_member), module_match)
        }
    }
}

fn classify_module_match(snapshot: &Snapshot, id: SymbolId, qualifiers: &[&str]) -> ModuleMatch {
    let containers: Vec<&str> = snapshot.get_symbol(id).container.split_terminator('.').collect();
    let Some([.., qualifier]) = qualifiers.strip_suffix(containers.as_slice()) else {
        return ModuleMatch::None;
    };
    let path = snapshot.get_path(id.file);
    let is_qualifier = |component: &str| component.replace('-', "_") == *qualifier;
    // Test directories mirror the names of production packages, so a test matches no module.
    if snapshot.is_test(id) {
        ModuleMatch::None
    } else if is_qualifier(get_module_name(path)) {
        ModuleMatch::Module
    } else if path.rsplit('/').nth(1).is_some_and(is_qualifier) {
        ModuleMatch::Directory
    } else {
        ModuleMatch::None
    }
}

fn has_global_names(snapshot: &Snapshot, file: FileId) -> bool {
    snapshot.detect_language(file).is_some_and(|language| language.rules().has_global_names())
}

/// Returns the defined name that is most similar to `word`, in its original spelling.
pub fn suggest_name(snapshot: &Snapshot, word: &str) -> Option<String> {
    let folded = words::fold_name(word);
    let mut similar_names = Vec::new();
    snapshot.for_each_term(IndexField::Exact, "", |name| {
        if find_closest_match(&folded, [name]).is_some() {
            similar_names.push(name.to_owned());
        }
    });
    // The term dictionary also contains the names of deleted symbols.
    similar_names.retain(|name| find_original_spelling(snapshot, name).is_some());
    let closest = find_closest_match(&folded, &similar_names)?;
    find_original_spelling(snapshot, closest).map(str::to_owned)
}

/// Returns the name of a symbol that folds to `folded_name`, preferring a definition to a file and
/// production code to a test.
fn find_original_spelling<'a>(snapshot: &'a Snapshot, folded_name: &str) -> Option<&'a str> {
    let symbols = iter_symbols_and_fields(snapshot, folded_name);
    let preferred = symbols.min_by_key(|&id| (id.is_file(), snapshot.is_test(id)))?;
    Some(snapshot.get_name(preferred))
}

impl Snapshot {
    /// Returns the language that `file` was parsed as. The path is not sufficient, because a `.h`
    /// file may be C or C++.
    pub fn detect_language(&self, file: FileId) -> Option<&'static Language> {
        let language = Language::from_path(self.get_path(file))?;
        Some(if self.get_facts(file).is_dialect { language.resolve_dialect() } else { language })
    }

    /// Returns `true` if `id` is a method that its language treats as a constructor.
    pub fn is_constructor(&self, id: SymbolId) -> bool {
        let symbol = self.get_symbol(id);
        symbol.kind == SymbolKind::Method
            && self.detect_language(id.file).is_some_and(|language| {
                language.rules().is_constructor(&symbol.name, &symbol.container)
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn split_qualified_name_accepts_separators_of_all_languages() {
        for name in ["a.b", "a::b", r"\a\b", "a#b", "a->b()", "(*a).b"] {
            assert_eq!(split_qualified_name(name), ["a", "b"], "{name}");
        }
    }

    #[test]
    fn split_qualified_name_keeps_private_fields_and_operators() {
        for member in ["#b", "operator ()", "operator ->"] {
            assert_eq!(split_qualified_name(&format!("a.{member}")), ["a", member]);
        }
    }
}
