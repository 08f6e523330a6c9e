//! Tests of the rules on dependencies, cycles and sizes.

use super::{LAYERS_CONFIG, SHOP_FILES, assert_findings, create_shop_repo, list_findings};
use crate::repo::{TestRepo, extract_field};

#[test]
fn layers_rule_reports_dependencies_on_higher_layers() {
    let direct = "layers shop/db/direct.py:2";
    let indirect = "layers shop/db/far.py:1";
    assert_findings(
        &SHOP_FILES,
        &[
            (LAYERS_CONFIG, &[direct, indirect]),
            (&format!("{LAYERS_CONFIG}indirect = false"), &[direct]),
            (&format!("{LAYERS_CONFIG}except = 'direct.py'"), &[indirect]),
            (&format!("{LAYERS_CONFIG}level = 'Off'"), &[]),
            ("[scan.layers]\norder = [['shop/web', 'direct.py'], 'shop/db']", &[indirect]),
        ],
    );
}

#[test]
fn forbidden_rule_reports_files_and_packages() {
    assert_findings(
        &SHOP_FILES,
        &[
            (
                "[scan.forbidden]\nfrom = 'shop/db'\nto = 'shop/web'",
                &["forbidden shop/db/direct.py:2"],
            ),
            (
                "[scan.forbidden]\nfrom = 'shop/db'\npackages = 'requests'\nindirect = true",
                &["forbidden shop/db/direct.py:2", "forbidden shop/db/far.py:1"],
            ),
        ],
    );
}

#[test]
fn forbidden_rule_assigns_file_to_narrower_pattern() {
    assert_findings(
        &SHOP_FILES,
        &[
            ("[scan.forbidden]\nfrom = 'far.py'\nto = 'shop'", &["forbidden shop/db/far.py:1"]),
            ("[scan.forbidden]\nfrom = 'shop'\nto = 'shop/db'", &["forbidden shop/web/views.py:1"]),
        ],
    );
}

#[test]
fn allowed_rule_reports_unlisted_dependencies() {
    assert_findings(
        &SHOP_FILES,
        &[
            ("[scan.allowed]\nfrom = 'shop/db'\nto = 'shop/web'", &["allowed shop/db/far.py:1"]),
            (
                "[scan.allowed]\nfrom = 'shop/web'\nto = 'shop/db'\npackages = []",
                &["allowed shop/web/forms.py:1"],
            ),
            (
                "[scan.allowed]\nfrom = 'far.py'\nto = 'glue.py'\nindirect = true",
                &["allowed shop/db/far.py:1"],
            ),
        ],
    );
}

#[test]
fn independent_rule_reports_both_directions() {
    let config = "[scan.independent]\npaths = 'shop/{web,db}'\nindirect = false";
    let expected = ["independent shop/db/direct.py:2", "independent shop/web/views.py:1"];
    assert_findings(&SHOP_FILES, &[(config, &expected)]);
}

#[test]
fn private_rule_reports_imports_from_outside_scope() {
    assert_findings(
        &SHOP_FILES,
        &[
            ("[scan.private]\npaths = 'shop/db/store.py'", &["private shop/web/views.py:1"]),
            (
                "[scan.private]\npaths = 'forms.py'\nvisible_to = 'shop/db'",
                &["private shop/glue.py:1"],
            ),
        ],
    );
}

#[test]
fn cycles_rule_passes_on_acyclic_imports() {
    assert_findings(&SHOP_FILES, &[("[scan.cycles]", &[])]);
}

#[test]
fn limits_rule_reports_length_and_fan_in() {
    assert_findings(
        &SHOP_FILES,
        &[
            ("[scan.limits]\nlines = 3\npaths = 'views.py'", &["limit shop/web/views.py:1"]),
            ("[scan.limits]\nfunction_lines = 2", &["limit shop/db/store.py:1"]),
            ("[scan.limits]\nfan_in = 1", &["limit shop/web/forms.py:1"]),
        ],
    );
}

#[test]
fn negated_pattern_excludes_earlier_matches() {
    let format_rule = |from| format!("[[scan.forbidden]]\nfrom = {from}\nto = 'shop/web'\n");
    let report = create_shop_repo(&format_rule("['shop/*.py', 'shop/db', '!shop/db']"))
        .run(&["scan", "--json"]);
    assert_eq!(list_findings(&report.parse_json()), ["forbidden shop/glue.py:1"]);
    assert_eq!(create_shop_repo(&format_rule("'!shop/db'")).run(&["scan"]).exit_code, 2);
}

#[test]
fn finding_has_source_line_and_import_chain() {
    let repo = create_shop_repo(LAYERS_CONFIG);
    assert_eq!(repo.run(&["scan"]).exit_code, 1);
    let finding = &repo.run_json(&["scan"])["findings"][1];
    assert_eq!(finding["source"], "from shop import glue");
    assert_eq!(extract_field(&finding["chain"], "to"), ["shop/glue.py", "shop/web/forms.py"]);
}

#[test]
fn warning_level_findings_do_not_fail_scan() {
    let repo = create_shop_repo(LAYERS_CONFIG);
    repo.write_file("taskpack.toml", format!("{LAYERS_CONFIG}level = 'warning'"));
    assert!(repo.run_successfully(&["scan"]).ends_with("2 warnings. Checked 1 rule.\n"));
}

#[test]
fn type_only_and_test_imports_count_only_when_enabled() {
    let layers = "[scan.layers]\norder = ['ui', 'core']\n";
    assert_findings(
        &[
            (
                "ui/view.ts",
                "import { make } from '../core/model';\nexport class View { m = make(); }\n",
            ),
            (
                "core/model.ts",
                "import type { View } from '../ui/view';\nexport function make(v?: View) {}\n",
            ),
            (
                "core/model.test.ts",
                "import { View } from '../ui/view';\nexport const view = new View();\n",
            ),
            ("ui/demo.ts", "import { view } from '../core/model.test';\nconsole.log(view);\n"),
        ],
        &[
            (layers, &[]),
            (&format!("{layers}type_only = true"), &["layers core/model.ts:1"]),
            (&format!("{layers}tests = true"), &["layers core/model.test.ts:1"]),
            ("[scan.cycles]", &[]),
            ("[scan.cycles]\ntype_only = true", &["cycle ui/view.ts:1"]),
            ("[scan.test_imports]", &["test-import ui/demo.ts:1"]),
        ],
    );
}

#[test]
fn rust_paths_are_dependencies_and_module_tree_is_not_a_cycle() {
    assert_findings(
        &[
            ("Cargo.toml", "[package]\nname = \"x\"\nedition = \"2021\"\n"),
            ("src/lib.rs", "mod high;\nmod low;\npub use high::top;\npub use low::base;\n"),
            ("src/high/mod.rs", "mod inner;\npub use inner::top;\nfn shared() {}\n"),
            ("src/high/inner.rs", "use super::shared;\npub fn top() { shared() }\n"),
            ("src/low/mod.rs", "mod a;\nmod b;\nmod c;\npub fn base() {}\n"),
            ("src/low/a.rs", "use crate::base;\nfn f() { base() }\n"),
            ("src/low/b.rs", "fn f() {\n    crate::high::top()\n}\n"),
            ("src/low/c.rs", "fn f() { crate::high::inner::top() }\n"),
        ],
        &[
            ("[scan.cycles]", &[]),
            (
                "[scan.layers]\norder = ['src/high', 'src/low']",
                &["layers src/low/b.rs:2", "layers src/low/c.rs:1"],
            ),
            ("[scan.private]\npaths = 'inner.rs'", &["private src/low/c.rs:1"]),
        ],
    );
}

#[test]
fn cycle_finding_names_import_to_remove() {
    let repo = TestRepo::without_git(&[
        ("x/a.py", "import x.b\nimport y.c\n"),
        ("x/b.py", "import y.c\n"),
        ("y/c.py", "import x.a\n"),
        ("x/__init__.py", ""),
        ("y/__init__.py", ""),
    ]);
    for granularity in ["file", "folder", "package"] {
        repo.write_file("taskpack.toml", format!("[scan.cycles]\nby = '{granularity}'"));
        let report = repo.run_json(&["scan"]);
        assert_eq!(list_findings(&report), ["cycle y/c.py:1"], "{granularity}");
        assert_eq!(extract_field(&report["findings"][0]["cut"], "path"), ["y/c.py"]);
    }
}

#[test]
fn scan_without_rules_prints_statistics_and_passes() {
    let repo = TestRepo::new(&[
        ("a.ts", "import { b } from './b';\nexport const a = () => b;\n"),
        ("b.ts", "import { a } from './a';\nimport './gone';\nexport const b = () => a;\n"),
        ("c.py", "def (:\n"),
    ]);
    assert!(repo.run_successfully(&["scan"]).contains("Most depended on"));
    let report = repo.run_json(&["scan"]);
    assert_eq!(
        list_findings(&report),
        ["cycle b.ts:1", "broken-import b.ts:2", "syntax-error c.py:1"]
    );
    assert_eq!(extract_field(&report["shape"]["languages"], "name"), ["typescript", "python"]);
}

#[test]
fn import_of_skipped_file_is_not_broken() {
    let imports =
        "import './logo.png';\nimport './lib.min';\nimport './made/api';\nimport './logo';\n";
    assert_findings(
        &[("a.ts", imports), ("logo.png", "\0"), ("lib.min.js", "x"), ("made/api.ts", "")],
        &[("[index]\nexclude = ['made']", &["broken-import a.ts:4"])],
    );
}

#[test]
fn vacuous_or_invalid_rule_is_an_error() {
    let repo = create_shop_repo("");
    repo.write_file("tests/test_shop.py", "");
    for (config, expected_text) in [
        ("[scan.layers]\norder = ['shop/web', 'shop/bd']", "did you mean `shop/db`?"),
        ("[scan.layers]\norder = ['shop/web']", "two layers"),
        ("[scan.layers]\nordre = []", "did you mean `order`?"),
        ("[[scan.forbidden]]\nfrom = 'tests'\nto = 'shop'", "only test code"),
        ("[[scan.forbidden]]\nfrom = 'shop'", "forbids nothing"),
        ("[scan.independent]\npaths = 'shop'", "fewer than two"),
        ("[scan.cycles]\nexcept = 'gone'", "`gone` matches no file"),
        ("[scan.cycles]\n\npaths = ['a[']", "taskpack.toml:3"),
        ("[scan.limits]", "limits nothing"),
        ("[scan.layers]\norder = ['shop/db', 'shop/db']", "is in another layer"),
    ] {
        repo.write_file("taskpack.toml", config);
        let output = repo.run(&["scan"]);
        assert!(
            output.exit_code == 2 && output.stderr.contains(expected_text),
            "{config}: {output:?}"
        );
    }
}

#[test]
fn suggested_layers_produce_no_findings() {
    let repo = TestRepo::without_git(&SHOP_FILES[..7]);
    repo.write_file("shop/index/words.py", "");
    let layers = repo.run_json(&["scan", "--suggest"])["layers"].to_string();
    assert_eq!(layers, r#"[["shop/glue.py"],["shop/web"],["shop/db","shop/index"]]"#);
    repo.write_file("taskpack.toml", repo.run_successfully(&["scan", "--suggest"]));
    assert_eq!(repo.run_successfully(&["scan"]), "No findings. Checked 1 rule.\n");
}
