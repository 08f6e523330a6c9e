//! Tests of `show`, and of the targets that all commands accept.

use super::create_sample_repo;
use crate::repo::{TestRepo, extract_field};

/// Creates a repository whose class `Big` has 80 methods of three lines each.
fn create_large_class_repo() -> TestRepo {
    let methods: String =
        (0..80).map(|n| format!("    def step_{n}(self):\n        return {n}\n\n")).collect();
    TestRepo::without_git(&[("big.py", &format!("class Big:\n{methods}"))])
}

#[test]
fn show_prints_source_and_one_line_for_each_relation() {
    insta::assert_snapshot!(create_sample_repo().run_successfully(&["show", "Disk.save"]), @r#"
    shop/store.py:7-9 Disk.save (dedented 4)
    7 def save(self, row):
    8     """Writes one row."""
    9     return encode(row)
    bases: shop/store.py:2 Store.save
    callers: shop/service.py:7 checkout
    callees: encode
    tests: tests/test_checkout.py
    "#);
}

#[test]
fn show_lists_unresolved_calls_as_possible_uses() {
    let repo = create_sample_repo();
    repo.write_file("shop/untyped.py", "def flush(sink):\n    sink.save(1)\n");
    let output = repo.run_successfully(&["show", "Disk.save"]);
    assert!(output.contains("possible uses: shop/untyped.py:2\n"), "{output}");
}

#[test]
fn unknown_target_does_not_discard_other_targets() {
    let repo = create_sample_repo();
    let output = repo.run(&["show", "encode", "absent", "shop/service.py:1-1,7-8", "--source"]);
    assert_eq!(output.exit_code, 1);
    insta::assert_snapshot!(output.stdout, @r"
    shop/store.py:17-18 encode
    17 def encode(row):
    18     return str(row)
    error: no file or symbol is named `absent`; try `taskpack search absent`
    shop/service.py:1
    1 import json
    shop/service.py:7-8 checkout (dedented 4)
    7 store.save(1)
    8 return store.save(2)
    ");

    let results = repo.run_json(&["show", "encode", "absent"])["results"].take();
    assert_eq!(results[0]["id"], "shop/store.py::encode");
    assert_eq!(results[1]["error"]["code"], "not_found");
}

#[test]
fn range_prints_only_its_lines() {
    let repo = create_sample_repo();
    let output = repo.run_successfully(&["show", "shop/store.py:22-900"]);
    assert_eq!(output, "shop/store.py:22 unrelated (dedented 4)\n22 return 1\n");
    assert_eq!(repo.run_json(&["show", "shop/store.py:9-7"])["error"]["code"], "usage");
    assert_eq!(repo.run_json(&["show", "shop/store.py:90-99"])["error"]["code"], "not_found");
}

#[test]
fn location_is_a_target_of_every_command() {
    let repo = create_sample_repo();
    for location in ["shop/store.py:17", "shop/store.py:17-18", "store.py:18:5"] {
        for command in [&["refs"][..], &["impact"], &["graph", "callers"]] {
            let expected = repo.run_successfully(&[command, &["encode"]].concat());
            assert_eq!(repo.run_successfully(&[command, &[location]].concat()), expected);
        }
        assert!(repo.run_successfully(&["map", location]).ends_with("17-18 def encode(row)\n"));
    }
}

#[test]
fn decorator_line_selects_its_function() {
    let repo = create_sample_repo();
    for location in ["tests/conftest.py:4", "tests/conftest.py:4-6"] {
        assert_eq!(repo.run_json(&["show", location])["id"], "tests/conftest.py::row");
    }
}

#[test]
fn large_class_prints_outline_and_json_keeps_source() {
    let repo = create_large_class_repo();
    for args in [&["show", "Big"][..], &["show", "big.py", "--source"]] {
        let output = repo.run_successfully(args);
        assert!(output.contains("\n 5-6 step_1\n") && !output.contains("return"), "{output}");
    }
    assert!(repo.run_json(&["show", "Big"])["code"].as_str().unwrap().contains("return 79"));
    let source = repo.run_successfully(&["show", "Big", "--source", "--budget", "4000"]);
    assert!(source.contains("return 79"), "{source}");
}

#[test]
fn line_in_large_class_prints_surrounding_lines() {
    let output = create_large_class_repo().run_successfully(&["show", "big.py:100"]);
    assert!(output.starts_with("big.py:90-110 Big"), "{output}");
    assert_eq!(output.lines().count(), 22);
}

#[test]
fn long_function_is_truncated_with_its_remaining_range() {
    let source = format!("def long():\n{}", "    step()\n".repeat(299));
    let repo = TestRepo::without_git(&[("a.py", &source)]);
    let output = repo.run_successfully(&["show", "long", "--source"]);
    assert!(
        output.ends_with("120     step()\nOmitted: a.py:121-300; show it or raise --budget.\n")
    );
    assert!(repo.run_successfully(&["show", "a.py:121-300"]).ends_with("300 step()\n"));
}

#[test]
fn source_option_folds_long_docstrings() {
    let source =
        "class A:\n    def b(self):\n        '''One.\n\n        Two.\n        '''\n        pass\n";
    let repo = TestRepo::without_git(&[("a.py", source)]);
    let output = repo.run_successfully(&["show", "A", "--source"]);
    assert_eq!(output, "a.py:1-7 A\n1 class A:\n2     def b(self):\n3-6 (doc)\n7         pass\n");
    assert!(repo.run_successfully(&["show", "a.py:1-7", "--source"]).contains("Two."));
}

#[test]
fn directory_prints_outline() {
    let repo = create_sample_repo();
    assert_eq!(repo.run_successfully(&["show", "shop"]), repo.run_successfully(&["map", "shop"]));
}

#[test]
fn path_never_selects_another_file() {
    let repo = TestRepo::new(&[
        (".env", "GREETING=sample\n"),
        (".gitignore", "/notes.md\n"),
        ("notes.md", "private\n"),
        ("docs/notes.md", "# Public\n"),
        ("config/env.py", "env = 1\n\ndef envrc():\n    pass\n"),
    ]);
    for (target, expected) in [
        (".env", "`.env` is not indexed (credentials)"),
        (".env:1-1", "`.env` is not indexed (credentials)"),
        (".envrc", "no file or symbol is named `.envrc`"),
        ("notes.md:1-1", "`notes.md` is not indexed (ignored)"),
    ] {
        let output = repo.run(&["show", target]);
        assert!(output.stdout.is_empty() && output.stderr.contains(expected), "{output:?}");
    }
}

#[test]
fn range_of_unindexed_text_file_is_masked() {
    let repo = TestRepo::new(&[("app.min.js", "a()\nb('postgres://ada:Xk29fQ7zLp@db/x')\nc()\n")]);
    let output = repo.run_successfully(&["show", "app.min.js:2-2"]);
    assert_eq!(output, "app.min.js:2\n2 b('postgres://ada:[redacted]@db/x')\n");
}

#[test]
fn test_title_and_field_do_not_make_function_ambiguous() {
    let repo = TestRepo::without_git(&[
        ("math.js", "export function add(a, b) {\n  return a + b;\n}\n"),
        ("math.test.js", "describe('add', () => {});\n"),
        ("lib.rs", "pub struct Flags {\n    pub add: bool,\n}\n"),
    ]);
    assert_eq!(repo.run_json(&["show", "add"])["id"], "math.js::add");
    for target in ["Flags::add", "lib.rs::Flags.add", "lib.rs:2"] {
        assert_eq!(repo.run_json(&["show", target])["code"], "    pub add: bool,", "{target}");
    }
}

#[test]
fn ambiguous_name_prints_few_production_definitions() {
    let repo = create_sample_repo();
    repo.write_file("a/test_fake.py", "class Fake:\n    def save(self): pass\n");
    let output = repo.run_successfully(&["show", "save", "--source"]);
    assert!(output.starts_with("`save` matches 4 symbols; omitting 1 outside"), "{output}");
    assert_eq!(output.matches("def save(self, row)").count(), 3, "{output}");
    assert_eq!(repo.run_json(&["show", "save"])["error"]["code"], "ambiguous");
}

#[test]
fn ambiguous_name_lists_many_definitions_with_production_code_first() {
    let repo = create_sample_repo();
    repo.write_file("a/test_fake.py", "class Fake:\n    def save(self): pass\n");
    repo.write_file("z.py", "def save(): pass\n\nclass Z:\n    def save(self): pass\n");
    insta::assert_snapshot!(repo.run(&["show", "save"]).stderr, @r"
    error: `save` matches 6 symbols:
    z.py:1-1
    shop/store.py:2-3 Store.save
    shop/store.py:7-9 Disk.save
    shop/store.py:13-14 Logged.save
    z.py:4-4 Z.save
    a/test_fake.py:2-2 Fake.save
    hint: pass a location, Type.name or path::name
    ");
}

#[test]
fn wrong_owner_selects_inherited_or_only_definition() {
    let repo = create_sample_repo();
    repo.write_file("shop/fast.py", "from shop.store import Disk\n\nclass Fast(Disk):\n    pass\n");
    for (target, expected) in [
        ("Fast.save", "no `Fast.save`; showing `save`\nshop/store.py:7-9 Disk.save"),
        ("shop/fast.py::encode", "showing `encode`\nshop/store.py:17-18 encode"),
    ] {
        let output = repo.run_successfully(&["show", target, "--source"]);
        assert!(output.contains(expected) && output.matches("def ").count() == 1, "{output}");
    }
}

#[test]
fn source_option_prints_each_overload() {
    let source = "class A:\n    @property\n    def b(self):\n        return 1\n\n    c = 1\n\n    \
        @b.setter\n    def b(self, value):\n        pass\n";
    let repo = TestRepo::without_git(&[("a.py", source)]);
    let output = repo.run_successfully(&["show", "A.b", "--source"]);
    assert!(output.contains("2 @property") && output.contains("8 @b.setter"), "{output}");
    assert_eq!(extract_field(&repo.run_json(&["show", "A.b"])["namesakes"], "name"), ["b"]);
}

#[test]
fn show_keeps_code_when_doc_comment_exceeds_budget() {
    let source = "/// A line of the manual.\n".repeat(300) + "pub fn short() {}\n";
    let repo = TestRepo::without_git(&[("lib.rs", &source)]);
    let response = repo.run_json(&["show", "short", "--budget", "400"]);
    assert_eq!(response["code"], "pub fn short() {}");
    assert_eq!(response["code_start_line"], 301);
    assert!(response["doc"].as_str().unwrap().starts_with("/// A line"));
}
