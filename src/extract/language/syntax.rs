//! Loads a language's grammar, and compiles its queries and node kinds against it.

use serde::de::DeserializeOwned;

use super::descriptor::LanguageDescriptor;
use super::find_embedded_file;
use crate::extract::lower::{CodePatternKind, ImportPatternKind, TargetPatternKind};
use crate::extract::outline::SymbolPatternKind;
use crate::extract::query_matcher::CompiledQuery;

/// A grammar with the node kinds and queries of its descriptor in compiled form.
pub(in crate::extract) struct CompiledSyntax {
    pub descriptor: &'static LanguageDescriptor,
    pub grammar: tree_sitter::Language,
    pub opaque_kinds: Vec<u16>,
    pub transparent_kinds: Vec<u16>,
    pub injection_kinds: InjectionKinds,
    pub symbol_query: CompiledQuery<SymbolPatternKind>,
    pub code_query: CompiledQuery<CodePatternKind>,
    pub target_query: CompiledQuery<TargetPatternKind>,
    pub import_query: CompiledQuery<ImportPatternKind>,
}

/// The node kinds of a descriptor's `[injection]`. The default ids match no node.
#[derive(Clone, Copy, Default)]
pub(in crate::extract) struct InjectionKinds {
    pub node: u16,
    pub ancestor: u16,
}

impl CompiledSyntax {
    /// Loads the grammar that `descriptor` names and compiles its queries.
    pub(super) fn new(descriptor: &'static LanguageDescriptor) -> Self {
        let grammar = load_grammar(&descriptor.parser);
        let get_kind_id = |name: &String| grammar.id_for_node_kind(name, true);
        let injection_kinds = descriptor.injection.as_ref().map_or_default(|rule| InjectionKinds {
            node: get_kind_id(&rule.node_kind),
            ancestor: get_kind_id(&rule.ancestor_kind),
        });
        Self {
            descriptor,
            opaque_kinds: descriptor.opaque_nodes.iter().map(get_kind_id).collect(),
            transparent_kinds: descriptor.transparent_nodes.iter().map(get_kind_id).collect(),
            injection_kinds,
            symbol_query: compile_query(descriptor, &grammar, "symbols.scm"),
            code_query: compile_query(descriptor, &grammar, "code.scm"),
            target_query: compile_query(descriptor, &grammar, "targets.scm"),
            import_query: compile_query(descriptor, &grammar, "imports.scm"),
            grammar,
        }
    }
}

/// Compiles the files called `file_name` in the query directories of `descriptor` as one query.
fn compile_query<K: DeserializeOwned + Copy>(
    descriptor: &LanguageDescriptor,
    grammar: &tree_sitter::Language,
    file_name: &str,
) -> CompiledQuery<K> {
    let sources = descriptor
        .query_directories
        .iter()
        .filter_map(|directory| find_embedded_file(&format!("queries/{directory}/{file_name}")));
    CompiledQuery::new(grammar, sources)
}

/// Returns the grammar called `parser_name`. No other code refers to a parser crate.
fn load_grammar(parser_name: &str) -> tree_sitter::Language {
    let language_fn = match parser_name {
        #[cfg(feature = "bash")]
        "bash" => tree_sitter_bash::LANGUAGE,
        #[cfg(feature = "c")]
        "c" => tree_sitter_c::LANGUAGE,
        #[cfg(feature = "cpp")]
        "cpp" => tree_sitter_cpp::LANGUAGE,
        #[cfg(feature = "csharp")]
        "csharp" => tree_sitter_c_sharp::LANGUAGE,
        #[cfg(feature = "go")]
        "go" => tree_sitter_go::LANGUAGE,
        #[cfg(feature = "java")]
        "java" => tree_sitter_java::LANGUAGE,
        #[cfg(feature = "kotlin")]
        "kotlin" => tree_sitter_kotlin_ng::LANGUAGE,
        #[cfg(feature = "php")]
        "php" => tree_sitter_php::LANGUAGE_PHP,
        "python" => tree_sitter_python::LANGUAGE,
        #[cfg(feature = "ruby")]
        "ruby" => tree_sitter_ruby::LANGUAGE,
        "rust" => tree_sitter_rust::LANGUAGE,
        #[cfg(feature = "swift")]
        "swift" => tree_sitter_swift::LANGUAGE,
        "tsx" => tree_sitter_typescript::LANGUAGE_TSX,
        "typescript" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        _ => panic!("unknown parser `{parser_name}` in a descriptor"),
    };
    language_fn.into()
}
