//! Tests of `graph export`.

use serde_json::Value;

use super::create_sample_repo;
use crate::repo::{TestRepo, extract_field};

fn run_export(repo: &TestRepo, options: &str) -> String {
    repo.run_successfully(&format!("graph export {options}").split_whitespace().collect::<Vec<_>>())
}

fn export_json(repo: &TestRepo, options: &str) -> Value {
    serde_json::from_str(&run_export(repo, &format!("--format json {options}"))).unwrap()
}

#[test]
fn level_and_filters_select_edges() {
    let repo = create_sample_repo();
    for (options, expected) in [
        ("--level dir --edges imports", "tests/>shop/"),
        ("--level package --edges imports", "./>shop/ ./>/outside/pytest shop/>/outside/json"),
        (
            "--edges imports --no-tests",
            "shop/__init__.py>shop/store.py shop/service.py>shop/__init__.py",
        ),
        ("--edges imports --focus tests/test_report.py", "tests/test_report.py>shop/service.py"),
        (
            "--edges imports --focus tests/test_report.py --depth 2 --outside",
            "shop/service.py>shop/__init__.py shop/service.py>/outside/json tests/test_report.py>shop/service.py",
        ),
        (
            "--level symbol --edges inherits --focus Disk",
            "shop/store.py::Disk>shop/store.py::Store",
        ),
    ] {
        let edges = &export_json(&repo, options)["edges"];
        let pairs = extract_field(edges, "from").into_iter().zip(extract_field(edges, "to"));
        let pairs: Vec<String> = pairs.map(|(from, to)| format!("{from}>{to}")).collect();
        assert_eq!(pairs.join(" "), expected, "{options}");
    }
}

#[test]
fn json_edges_have_line_numbers() {
    let repo = create_sample_repo();
    let calls = export_json(&repo, "--level symbol --edges calls --focus Store.save");
    assert_eq!(extract_field(&calls["edges"], "lines"), ["[7,8]", "[14]"]);
}

#[test]
fn cycles_exclude_type_only_imports_and_rust_module_tree() {
    let repo = TestRepo::without_git(&[
        ("a.ts", "import { b } from './b';\nimport { c } from './c';\nexport class A {}\n"),
        ("b.ts", "import { A } from './a';\nexport const b = new A();\n"),
        ("c.ts", "import type { A } from './a';\nexport let c: A;\n"),
        ("Cargo.toml", "[package]\nname = \"kit\"\n"),
        ("src/lib.rs", "mod child;\npub use self::child::run;\nfn base() {}\n"),
        ("src/child.rs", "use super::base;\npub fn run() { base() }\n"),
    ]);
    assert_eq!(export_json(&repo, "")["cycles"], serde_json::json!([["a.ts", "b.ts"]]));
    assert!(
        !extract_field(&export_json(&repo, "--no-type-only")["edges"], "from")
            .contains(&"c.ts".to_owned())
    );
    assert_eq!(run_export(&repo, "").matches("(cycle)").count(), 1);
}

/// Creates 120 modules in 6 directories, each with 4 random imports.
fn create_large_repo() -> TestRepo {
    let repo = TestRepo::without_git(&[]);
    let mut random = fastrand::Rng::with_seed(3);
    for index in 0..120 {
        let mut source = String::new();
        for _ in 0..4 {
            let imported = random.usize(..120);
            source += &format!("import '../p{}/m{imported}';\n", imported % 6);
        }
        repo.write_file(&format!("p{}/m{index}.ts", index % 6), source);
    }
    repo
}

#[test]
fn large_diagram_is_folded_deterministically() {
    let repo = create_large_repo();
    for format in ["tree", "dot", "mermaid", "svg"] {
        let diagram = run_export(&repo, &format!("--format {format}"));
        assert!(diagram.contains("120 files, folded into 25 boxes"), "{diagram}");
        let mut single_threaded = repo.build_command(&["graph", "export", "--format", format]);
        assert_eq!(
            crate::repo::run_with_input(single_threaded.env("RAYON_NUM_THREADS", "1"), "").stdout,
            diagram
        );
    }
}

#[test]
fn mermaid_stays_within_edge_limit() {
    let repo = TestRepo::without_git(&[]);
    let imports: String = (0..25).map(|index| format!("import leaf{index}\n")).collect();
    for index in 0..25 {
        repo.write_file(&format!("leaf{index}.py"), "VALUE = 1\n");
        repo.write_file(&format!("user{index}.py"), &imports);
    }
    let diagram = run_export(&repo, "--format mermaid --max-nodes 1000");
    assert_eq!(diagram.matches("-->").count(), 500);
    assert!(diagram.contains("the main 500 of 625 arrows"), "{diagram}");
}

#[test]
fn mermaid_stays_within_text_limit() {
    let repo = TestRepo::without_git(&[]);
    for directory in 0..8 {
        let source: String = (0..100).map(|index| format!("def run_{index}(): pass\n")).collect();
        repo.write_file(&format!("package{directory}/jobs.py"), &source);
    }
    let diagram = run_export(&repo, "--level symbol --format mermaid --max-nodes 1000");
    assert!((25_000..=50_000).contains(&diagram.len()), "{}", diagram.len());
    assert!(diagram.contains("folded into"), "{diagram}");
}

#[test]
fn large_node_limit_disables_folding() {
    let repo = create_large_repo();
    assert!(!run_export(&repo, "--format dot --max-nodes 999").contains("--max-nodes"));
}

#[test]
fn html_has_one_scene_per_directory() {
    let repo = create_large_repo();
    assert_eq!(run_export(&repo, "--format html").matches("<template ").count(), 7);
}

#[test]
fn every_diagram_format_escapes_names() {
    let name = r#"</script><b>"]x\N&lt;`#1;"#;
    let source = format!("function f() {{}}\nit('{name}\x1b[2J\u{202E}', () => f());\n");
    let repo = TestRepo::without_git(&[("a.test.js", &source)]);
    for (format, expected_text) in [
        ("tree", name),
        ("dot", r#"</script><b>\"]x\\N&amp;lt;`#1;"#),
        ("mermaid", "#60;/script#62;#60;b#62;#34;#93;x#92;N#38;lt#59;#96;#35;1#59;"),
        ("svg", r"&lt;/script&gt;&lt;b&gt;&quot;]x\N&amp;lt;`#1;"),
        ("html", r"\u003c/script>\u003cb>"),
    ] {
        let diagram =
            run_export(&repo, &format!("--level symbol --color always --format {format}"));
        assert!(diagram.contains(expected_text), "{format}: {diagram}");
        assert!(!diagram.contains("\x1b[2J") && !diagram.contains('\u{202E}'), "{format}");
    }
}

#[test]
fn svg_has_fallback_colors_without_css_variables() {
    let diagram = run_export(&TestRepo::without_git(&[]), "--format svg");
    let (fallback_css, _) = diagram.split_once("@supports").unwrap();
    assert!(
        fallback_css.contains(".background { fill: #fbfcfe; }") && !fallback_css.contains("var("),
        "{fallback_css}"
    );
}

#[test]
fn empty_repository_exports_in_every_format() {
    let repo = TestRepo::without_git(&[]);
    for format in ["tree", "dot", "mermaid", "svg"] {
        assert!(run_export(&repo, &format!("--format {format}")).contains("0 files"), "{format}");
    }
    assert!(run_export(&repo, "--format html").contains("scene-0"));
}
