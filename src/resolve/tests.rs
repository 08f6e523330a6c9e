//! Runs the cases in `tests/fixtures/resolve`, whose format `docs/resolution.md` describes, and
//! tests invalidation and limits.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::rc::Rc;

use rkyv::rancor::Panic;
use rkyv::util::AlignedVec;

use super::{
    Edge, EdgeKind, EdgeTarget, FileId, LookupKey, ResolvedFile, Resolver, SourceFiles, SymbolId,
    find_changed_lookups,
};
use crate::extract::{ArchivedFileFacts, FactExtractor, Language};

const FIXTURES_DIR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/resolve");
/// The marker that precedes a fixture line's expected edges.
const EXPECTATION_MARKER: &str = "~> ";
const RANDOM_EDIT_COUNT: usize = 24;

/// Maps paths to source texts.
type SourceTexts = BTreeMap<String, String>;

/// A test project parsed from a fixture file.
struct FixtureCase {
    title: String,
    sources: SourceTexts,
}

/// The resolution result for one file, with symbols identified by key as in the index.
#[derive(Debug, PartialEq)]
struct StoredFileResolution {
    edges: BTreeSet<String>,
    lookups: Vec<LookupKey>,
}

impl StoredFileResolution {
    fn has_edge(&self, description: &str) -> bool {
        self.edges.iter().any(|edge| edge.contains(description))
    }

    fn is_invalidated_by(&self, changed_lookups: &[LookupKey]) -> bool {
        self.lookups.iter().any(|lookup| changed_lookups.contains(lookup))
    }
}

/// In-memory paths and serialized facts, sorted by path.
#[derive(Clone, Default)]
struct TestProject(Vec<(String, AlignedVec)>);

impl SourceFiles for TestProject {
    fn find_file(&self, path: &str) -> Option<FileId> {
        let index = self.0.iter().position(|(file_path, _)| file_path == path)?;
        Some(FileId(index as u32))
    }

    fn find_files_with_prefix(&self, prefix: &str) -> Range<u32> {
        let start = self.0.partition_point(|(path, _)| path.as_str() < prefix);
        let count = self.0[start..].partition_point(|(path, _)| path.starts_with(prefix));
        start as u32..(start + count) as u32
    }

    fn get_path(&self, file: FileId) -> &str {
        &self.0[file.0 as usize].0
    }

    fn get_facts(&self, file: FileId) -> &ArchivedFileFacts {
        rkyv::access::<_, Panic>(&self.0[file.0 as usize].1).unwrap()
    }

    fn find_files_exporting(&self, _name: &str) -> Vec<FileId> {
        self.list_files()
    }
}

impl TestProject {
    fn new(sources: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let mut project = Self::default();
        for (path, text) in sources {
            project.update_file(path.as_ref(), Some(text.as_ref()));
        }
        project
    }

    /// Writes `text` to `path`, or removes the file if `text` is `None`. Returns the changed
    /// lookups.
    fn update_file(&mut self, path: &str, text: Option<&str>) -> Vec<LookupKey> {
        let previous = self.clone();
        self.0.retain(|(file_path, _)| file_path != path);
        if let Some(text) = text {
            let facts = FactExtractor::default().extract_facts(path, text);
            self.0.push((path.into(), rkyv::to_bytes::<Panic>(&facts).unwrap()));
            self.0.sort_by(|left, right| left.0.cmp(&right.0));
        }
        find_changed_lookups(path, previous.find_facts(path), self.find_facts(path))
    }

    fn find_facts(&self, path: &str) -> Option<&ArchivedFileFacts> {
        Some(self.get_facts(self.find_file(path)?))
    }

    fn list_files(&self) -> Vec<FileId> {
        self.find_files_with_prefix("").map(FileId).collect()
    }

    /// Formats `edge` in the syntax of the fixtures.
    fn format_edge(&self, edge: &Edge) -> String {
        let target = match &edge.to {
            EdgeTarget::Package(name) => format!("package {name}"),
            EdgeTarget::Missing(specifier) => format!("missing {specifier}"),
            EdgeTarget::Symbol(id) if id.is_file() => self.get_path(id.file).into(),
            EdgeTarget::Symbol(id) => {
                let symbol = self.get_facts(id.file).get_symbol(id.index);
                let path = if id.file == edge.from.file { "" } else { self.get_path(id.file) };
                let separator = if symbol.container.is_empty() { "" } else { "." };
                format!("{path}::{}{separator}{}", symbol.container, symbol.name)
            }
        };
        format!("{} {target}{}", edge.kind, if edge.type_only { " (type)" } else { "" })
    }

    fn format_stored_edge(&self, edge: &Edge) -> String {
        let get_key = |id: SymbolId| self.get_facts(id.file).get_symbol(id.index).key.to_native();
        let target_key = if let EdgeTarget::Symbol(id) = edge.to { get_key(id) } else { 0 };
        format!("{} {} {} {target_key}", get_key(edge.from), edge.line, self.format_edge(edge))
    }

    /// Resolves `files` in order with one resolver, and returns the results by path.
    fn resolve_files(&self, files: &[FileId]) -> BTreeMap<String, StoredFileResolution> {
        let mut resolver = Resolver::new(self);
        let mut results = BTreeMap::new();
        for &file in files {
            let ResolvedFile { edges, mut lookups, shared_lookups } = resolver.resolve_file(file);
            lookups.extend(shared_lookups.iter().flat_map(|shared| shared.iter()));
            let edges = edges.iter().map(|edge| self.format_stored_edge(edge)).collect();
            results.insert(self.get_path(file).to_owned(), StoredFileResolution { edges, lookups });
        }
        results
    }

    fn resolve_path(&self, path: &str) -> StoredFileResolution {
        self.resolve_files(&[self.find_file(path).unwrap()]).remove(path).unwrap()
    }
}

/// Returns the cases whose languages are enabled in this build.
fn load_fixture_cases() -> Vec<FixtureCase> {
    let entries = fs::read_dir(FIXTURES_DIR).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let mut cases = Vec::new();
    for path in paths {
        let bytes = fs::read(path).unwrap();
        for section in crate::text::decode_text(&bytes).split("\n## ").skip(1) {
            let mut sources = SourceTexts::new();
            for code_block in section.split("```").skip(1).step_by(2) {
                let (info_string, text) = code_block.split_once('\n').unwrap();
                sources.insert(info_string.rsplit(' ').next().unwrap().into(), text.into());
            }
            if !sources.iter().any(|(path, text)| Language::is_feature_disabled(path, text)) {
                cases.push(FixtureCase { title: section.lines().next().unwrap().into(), sources });
            }
        }
    }
    cases
}

fn parse_expected_edges(line: &str) -> BTreeSet<String> {
    let Some((_, expectations)) = line.split_once(EXPECTATION_MARKER) else {
        return BTreeSet::new();
    };
    expectations.split(", ").filter(|&edge| edge != "nothing").map(String::from).collect()
}

#[test]
fn fixture_lines_have_expected_edges() {
    let mut mismatches = Vec::new();
    for FixtureCase { title, sources } in load_fixture_cases() {
        let project = TestProject::new(&sources);
        let mut resolver = Resolver::new(&project);
        for (file, (path, text)) in project.list_files().into_iter().zip(&sources) {
            let edges = resolver.resolve_file(file).edges;
            for (line_number, line) in (1..).zip(text.lines()) {
                let checks_references = line.ends_with("nothing") || line.contains("references ");
                let actual: BTreeSet<String> = edges
                    .iter()
                    .filter(|edge| edge.line == line_number)
                    .filter(|edge| checks_references || edge.kind != EdgeKind::References)
                    .map(|edge| project.format_edge(edge))
                    .collect();
                if actual != parse_expected_edges(line) {
                    mismatches
                        .push(format!("{title}: {path}: {}\n    got {actual:?}", line.trim()));
                }
            }
        }
    }
    assert!(mismatches.is_empty(), "\n{}", mismatches.join("\n"));
}

fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

/// Removes, duplicates or moves a line of `text`, or replaces a word with a word from `vocabulary`.
fn mutate_text(text: &str, vocabulary: &[&str], rng: &mut fastrand::Rng) -> String {
    let mut lines: Vec<String> = text.lines().chain([""]).map(String::from).collect();
    let index = rng.usize(..lines.len());
    let other_index = rng.usize(..lines.len());
    match rng.u8(..5) {
        0 => _ = lines.remove(index),
        1 => lines.insert(other_index, lines[index].clone()),
        2 => lines.swap(index, other_index),
        _ => {
            let code = lines[index].split(EXPECTATION_MARKER).next().unwrap();
            let words: Vec<&str> = split_words(code).collect();
            if let Some(word) = rng.choice(words) {
                lines[index] = code.replacen(word, vocabulary[rng.usize(..vocabulary.len())], 1);
            }
        }
    }
    lines.join("\n")
}

/// Checks invalidation and order independence together, because both checks require the same
/// expensive edits.
#[test]
fn random_edits_invalidate_all_changed_files_and_results_ignore_order() {
    for (seed, FixtureCase { title, sources }) in (0..).zip(load_fixture_cases()) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let vocabulary: Vec<&str> = sources.values().flat_map(|text| split_words(text)).collect();
        let mut project = TestProject::new(&sources);
        let mut before = project.resolve_files(&project.list_files());
        let mut edited_path = None;
        for step in 0..RANDOM_EDIT_COUNT {
            // Every second step reverts the edit, so that most of the project still resolves.
            let (path, text) = match edited_path.take() {
                Some(path) => (path, Some(sources[path].clone())),
                None => {
                    let (path, text) = rng.choice(&sources).unwrap();
                    edited_path = Some(path);
                    let is_deleted = rng.u8(..5) == 0;
                    (path, (!is_deleted).then(|| mutate_text(text, &vocabulary, &mut rng)))
                }
            };
            let changed_lookups = project.update_file(path, text.as_deref());

            let mut files = project.list_files();
            let after = project.resolve_files(&files);
            rng.shuffle(&mut files);
            assert_eq!(after, project.resolve_files(&files), "{title}, step {step}");
            for (other_path, result) in &before {
                if other_path != path && !result.is_invalidated_by(&changed_lookups) {
                    let context =
                        format!("{title}, step {step}: {other_path} after editing {path}");
                    assert_eq!(*result, after[other_path], "{context}");
                }
            }
            before = after;
        }
    }
}

#[test]
fn edit_that_preserves_interface_changes_no_lookup() {
    for (path, old_text, new_text) in [
        (
            "a.py",
            "def f():\n  x = A()\n  return x",
            "\n\ndef f():\n  import os\n  def g(): 1\n  y = A()\n  h(y)\n  return y",
        ),
        (
            "a.ts",
            "export function f() { return { a() {} } }",
            "export function f() { g({ b: h }).i(); return { a() { j() } } }",
        ),
        (
            "a.rs",
            "impl A { fn f(&self) -> B { g() } }",
            "/// Doc.\nimpl A { fn f(&self) -> B { use c::*; h(|x| x.i()) } }",
        ),
        ("package.json", r#"{"name": "a", "version": "1"}"#, r#"{"name": "a", "version": "2"}"#),
    ] {
        let mut project = TestProject::new([(path, old_text)]);
        assert_eq!(project.update_file(path, Some(new_text)), [], "{path}");
    }
}

#[test]
fn new_name_invalidates_only_files_with_matching_lookup() {
    let mut project = TestProject::new([
        ("a.py", "def f(): 1"),
        ("b.py", "from a import f"),
        ("c.py", "from a import g"),
    ]);
    let before = project.resolve_files(&project.list_files());
    let changed_lookups = project.update_file("a.py", Some("def g(): 1\ndef f(): 1"));
    assert!(!before["b.py"].is_invalidated_by(&changed_lookups));
    assert!(before["c.py"].is_invalidated_by(&changed_lookups));
}

#[test]
fn long_import_chain_with_exponential_types_resolves_equally_in_any_order() {
    let mut sources = SourceTexts::from([("m0.py".into(), "def f(): 1\nt = (f, f)".into())]);
    for index in 1..150 {
        let text = format!("from m{} import f, t as u\nt = (u, u)\nx: t = f()", index - 1);
        sources.insert(format!("m{index}.py"), text);
    }
    let project = TestProject::new(&sources);
    let mut files = project.list_files();
    let results = project.resolve_files(&files);
    files.reverse();
    assert_eq!(results, project.resolve_files(&files));
    assert!(results["m20.py"].has_edge("calls m0.py::f"));
}

#[test]
fn python_projects_are_searched_in_path_order() {
    let project = TestProject::new([
        ("app/main.py", "import shared"),
        ("core/pyproject.toml", ""),
        ("core/shared/__init__.py", ""),
        ("core-next/pyproject.toml", ""),
        ("core-next/shared/__init__.py", ""),
    ]);
    assert!(project.resolve_path("app/main.py").has_edge("imports core-next/shared/__init__.py"));
}

#[test]
#[cfg(feature = "ruby")]
fn lookup_count_is_independent_of_files_that_reopen_module() {
    let count_lookups = |file_count: usize| {
        let mut sources = SourceTexts::from([("use.rb".into(), "Shop::P0.new\n".into())]);
        for index in 0..file_count {
            let text = format!("module Shop\n  class P{index}; X; end\nend\n");
            sources.insert(format!("lib/p{index}.rb"), text);
        }
        let project = TestProject::new(&sources);
        let files = ["lib/p0.rb", "use.rb"].map(|path| project.find_file(path).unwrap());
        let results = project.resolve_files(&files);
        assert!(results["use.rb"].has_edge("calls lib/p0.rb::Shop.P0"));
        Vec::from_iter(results.values().map(|result| result.lookups.len()))
    };
    assert_eq!(count_lookups(50), count_lookups(100));
}

#[test]
#[cfg(feature = "go")]
fn go_method_lookup_ignores_other_packages() {
    let text = "package v1\ntype T struct{}\nfunc (t T) Get() { t.Get() }\n";
    let resolve_first_package = |package_count: usize| {
        let sources = (0..package_count).map(|index| (format!("p{index}/a.go"), text));
        TestProject::new(sources).resolve_path("p0/a.go")
    };
    assert_eq!(resolve_first_package(1), resolve_first_package(5));
}

#[test]
#[cfg(feature = "c")]
fn new_header_invalidates_include_with_backslashes() {
    let mut project = TestProject::new([("main.c", "#include \"sub\\table.inc\"\n")]);
    let before = project.resolve_path("main.c");
    assert!(before.is_invalidated_by(&project.update_file("sub/table.inc", Some(""))));
}

#[test]
fn glob_count_above_limit_produces_no_edge() {
    let has_call_edge = |glob_count: usize| {
        let importer = "from b import *\n".repeat(glob_count) + "f()\n";
        let project = TestProject::new([("a.py", importer.as_str()), ("b.py", "def f(): 1")]);
        project.resolve_path("a.py").has_edge("calls")
    };
    assert!(has_call_edge(2000));
    assert!(!has_call_edge(2001));
}

#[test]
fn impl_count_above_limit_produces_no_edge() {
    let has_call_edge = |impl_count: usize| {
        let impls: String =
            (0..impl_count).map(|index| format!("impl A {{ fn f{index}() {{}} }}\n")).collect();
        let project = TestProject::new([("lib.rs", impls + "struct A;\nfn main() { A::f0() }")]);
        project.resolve_path("lib.rs").has_edge("calls")
    };
    assert!(has_call_edge(1000));
    assert!(!has_call_edge(1001));
}

#[test]
#[cfg(feature = "java")]
fn nearest_definition_is_found_when_definition_count_exceeds_limit() {
    let definitions =
        (0..1200).map(|index| (format!("p{index:04}/A.java"), "class A { static void f() {} }"));
    let caller = ("p0900/B.java".into(), "class B { void g() { A.f(); } }");
    let project = TestProject::new(definitions.chain([caller]));
    assert!(project.resolve_path("p0900/B.java").has_edge("calls p0900/A.java::A.f"));
}

#[test]
fn barrel_importers_share_one_set_of_lookups() {
    let count_own_lookups = |module_count: usize| {
        let mut sources = SourceTexts::new();
        for index in 0..module_count {
            let text =
                format!("import {{ f0 }} from './index';\nexport function f{index}() {{ f0() }}\n");
            sources.insert(format!("m{index}.ts"), text);
            *sources.entry("index.ts".into()).or_default() +=
                &format!("export * from './m{index}';\n");
        }
        let project = TestProject::new(&sources);
        let mut resolver = Resolver::new(&project);
        let first = resolver.resolve_file(project.find_file("m1.ts").unwrap());
        let second = resolver.resolve_file(project.find_file("m2.ts").unwrap());
        assert!(second.edges.iter().any(|edge| project.format_edge(edge) == "calls m0.ts::f0"));
        assert!(Rc::ptr_eq(&first.shared_lookups[0], &second.shared_lookups[0]));
        (second.lookups.len(), second.shared_lookups.len())
    };
    assert_eq!(count_own_lookups(40), count_own_lookups(80));
}
