//! The schema of the descriptors in `grammars/`. `docs/adding-a-language.md` documents each key.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{find_embedded_file, go, rust};
use crate::extract::ir::CLASS_NAMED_CONSTRUCTOR;
use crate::extract::mask::SourceMask;
use crate::extract::test_paths::TestConventions;

/// The keys before a descriptor's first blank line, which are parsed even for an unused language.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DescriptorHeader {
    pub name: String,
    pub extensions: Vec<String>,
}

/// The keys of a descriptor after its header.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::extract) struct LanguageDescriptor {
    /// The name of the tree-sitter grammar.
    pub parser: String,
    /// The subdirectories of `queries/`, in order of precedence.
    pub query_directories: Vec<String>,
    /// The prefixes of lines that start a top-level definition, where parsing resumes after errors.
    pub recovery_prefixes: Vec<String>,
    /// The node kinds whose children are not copied into the syntax tree.
    pub opaque_nodes: Vec<String>,
    /// The node kinds that pattern matching replaces with their last operand.
    pub transparent_nodes: Vec<String>,
    pub mask: SourceMask,
    pub dialect: Option<HeaderDialect>,
    pub injection: Option<InjectionRule>,
    /// Whether definitions without a visibility modifier are public.
    pub public_by_default: bool,
    pub rules: LanguageRules,
    /// Maps each manifest file name pattern to the key patterns that the module system reads.
    pub manifests: BTreeMap<String, Vec<String>>,
    pub conventions: ConventionLists,
    pub tests: TestConventions,
}

/// The `[dialect]` table: the alternative language for header files that contain a marker string.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::extract) struct HeaderDialect {
    pub name: String,
    pub markers: Vec<String>,
}

/// The `[injection]` table: nodes whose code the grammar leaves unparsed, as tokens or text.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::extract) struct InjectionRule {
    pub node_kind: String,
    /// The ancestor node kind that a node must have for its injected code to be parsed.
    pub ancestor_kind: String,
    /// The text that is appended to make the code a complete statement.
    #[serde(default)]
    pub suffix: String,
    /// The preceding names that disable injection parsing, such as the macro `stringify`.
    #[serde(default)]
    pub excluded_names: Vec<String>,
}

/// The `[conventions]` table: names that are special to a language's runtime, tools and frameworks.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::extract) struct ConventionLists {
    /// The file name patterns that identify a package's root directory.
    pub package_manifests: Vec<String>,
    /// The prefixes of import statements that may span several lines.
    pub import_prefixes: Vec<String>,
    /// The substrings that indicate that a file may access its definitions through computed names.
    pub reflection_markers: Vec<String>,
    /// The methods that the standard library calls even if their type declares no supertype.
    pub implicit_methods: Vec<String>,
    /// The stems of files that are run or loaded by name.
    pub entry_file_stems: Vec<String>,
    /// The file name prefixes of entry files.
    pub entry_file_prefixes: Vec<String>,
    /// The dot-separated file name suffixes of entry files, such as `config` in `vite.config.ts`.
    pub entry_file_suffixes: Vec<String>,
    /// The directories whose files are loaded by location.
    pub entry_directories: Vec<String>,
    /// The directories with file-based routing. This list applies only to the language's own files.
    pub route_directories: Vec<String>,
}

/// The `[rules]` table of a descriptor: the semantics of names and types in the language.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LanguageRules {
    pub module_system: ModuleSystem,
    /// The separator of module paths that code may use without an import, as in `a::b::f()`.
    pub module_path_separator: Option<String>,
    /// The file in `grammars/` that declares the standard types that inference needs.
    pub stubs_file: String,
    /// The packages whose names the stubs declare.
    pub standard_packages: Vec<String>,
    /// The patterns for the build options that count as enabled when a build condition is
    /// evaluated.
    pub default_build_options: Vec<String>,
    /// Whether a local is visible in its entire scope, including the code before its declaration.
    pub hoists_locals: bool,
    /// Whether code directly in a class body can access earlier members without a receiver.
    pub class_body_sees_members: bool,
    /// Whether types are ordinary expressions, and a type variable may come from a base class.
    pub types_are_values: bool,
    /// Whether annotations are erased at run time, so that their edges are type-only.
    pub erases_types: bool,
    /// Whether the names of namespace `A` are visible in `A.B`, and imports are namespace-relative.
    pub has_nested_namespaces: bool,
    /// Whether code in a class can access the class's members without a receiver.
    pub has_implicit_receiver: bool,
    /// Whether methods may be defined outside their type and resolved through the global name
    /// table.
    pub has_extension_methods: bool,
    /// Whether methods are defined in blocks outside their type, possibly in other modules.
    pub has_impl_blocks: bool,
    /// Whether interfaces are implemented implicitly by matching methods, and bases are embedded.
    pub has_structural_interfaces: bool,
    /// Whether a variable and a function may have the same name.
    pub has_separate_variable_space: bool,
    /// Whether a function-valued variable is callable by name despite its separate declaration
    /// space.
    pub has_callable_variables: bool,
    /// Whether a class method and an instance method may have the same name.
    pub has_separate_static_space: bool,
    /// Whether functions can be overloaded, so that the arguments select among same-name functions.
    pub has_overloads: bool,
    /// Groups of types whose values convert only to other types of the same group.
    pub primitive_type_groups: Vec<Vec<String>>,
    /// The types that accept any value.
    pub top_types: Vec<String>,
    /// The file extensions of header files. A language with header files also has prototypes.
    pub header_extensions: Vec<String>,
    /// The name of the implicit receiver, such as `this`.
    pub receiver_name: Option<String>,
    /// The name of constructors, or [`CLASS_NAMED_CONSTRUCTOR`].
    pub constructor_name: Option<String>,
    /// The name of the method that allocates an instance before the constructor runs.
    allocator_name: Option<String>,
    /// The member that is invoked by calling an instance.
    pub call_member: Option<String>,
    /// The member that is invoked by applying `new` to an instance.
    pub construct_member: Option<String>,
    /// The member that is invoked by indexing an instance.
    pub index_member: Option<String>,
    /// The member that gives the target type of a smart pointer.
    pub deref_member: Option<String>,
    /// The stub type that wraps the declared return type of an `async` function.
    pub future_type: Option<String>,
}

/// The module system of a language, which selects the import resolver in `resolve::modules`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModuleSystem {
    #[default]
    None,
    Cargo,
    Composer,
    Dotnet,
    Gems,
    Go,
    Includes,
    Jvm,
    Node,
    Python,
    Shell,
    Swift,
}

/// Splits the `text` of a descriptor at its first blank line into the header and the body.
pub(super) fn split_header(text: &str) -> (&str, &str) {
    let last_newline = text.find("\n\n").or_else(|| text.find("\n\r\n"));
    text.split_at(last_newline.expect("a blank line follows the header of a descriptor") + 1)
}

impl LanguageDescriptor {
    /// Parses the `body` of a descriptor. Missing top-level keys are inherited from the descriptor
    /// named by the `extends` key.
    pub(super) fn parse(body: &str) -> Self {
        let mut table = parse_table(body);
        if let Some(toml::Value::String(base_name)) = table.remove("extends") {
            let base_text = find_embedded_file(&format!("grammars/{base_name}.toml"))
                .unwrap_or_else(|| panic!("a descriptor extends unknown language `{base_name}`"));
            let (_, base_body) = split_header(base_text);
            table = parse_table(base_body).into_iter().chain(table).collect();
        }
        table.try_into().expect("an embedded descriptor matches the schema")
    }
}

/// Parses the `body` of an embedded descriptor as TOML.
fn parse_table(body: &str) -> toml::Table {
    body.parse().expect("an embedded descriptor is valid TOML")
}

impl LanguageRules {
    /// Returns `true` if files add names to shared namespaces, which other files can access without
    /// an import.
    pub fn has_global_names(&self) -> bool {
        use ModuleSystem::{Cargo, Node, None, Python, Shell};
        !matches!(self.module_system, None | Cargo | Node | Python | Shell)
    }

    /// Returns `true` if the language has header files, and therefore prototypes.
    pub fn has_headers(&self) -> bool {
        !self.header_extensions.is_empty()
    }

    /// Returns `true` if the method `name` runs when an instance of `container` is created.
    pub fn is_constructor(&self, name: &str, container: &str) -> bool {
        match self.constructor_name.as_deref() {
            // Kotlin declares secondary constructors with a keyword instead of the class name.
            Some(CLASS_NAMED_CONSTRUCTOR) => {
                name == "constructor" || container.rsplit('.').next() == Some(name)
            }
            constructor_name => {
                constructor_name == Some(name) || self.allocator_name.as_deref() == Some(name)
            }
        }
    }

    /// Returns `true` if `path` has the extension of a header file.
    pub fn is_header(&self, path: &str) -> bool {
        self.header_extensions.iter().any(|header_extension| {
            path.rsplit_once('.')
                .is_some_and(|(_, extension)| extension.eq_ignore_ascii_case(header_extension))
        })
    }

    /// Returns `true` unless `text` contains a build condition that is false in the default build.
    pub(in crate::extract) fn evaluate_build_condition(&self, text: &str) -> bool {
        match self.module_system {
            ModuleSystem::Cargo => rust::evaluate_cfg(text, &self.default_build_options),
            ModuleSystem::Go => go::evaluate_build_constraint(text, &self.default_build_options),
            _ => true,
        }
    }
}
