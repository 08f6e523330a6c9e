//! Tests of `impact`.

use std::fs;

use super::{SERVICE_SOURCE, STORE_SOURCE, create_sample_repo};
use crate::repo::{TestRepo, extract_field};

/// Runs `impact` with `args` and returns its changes as `id=change`, without the `shop/` prefix.
pub fn list_changes(repo: &TestRepo, args: &[&str]) -> String {
    let changed = &repo.run_json(&[&["impact"], args].concat())["changed"];
    let changes: Vec<String> = extract_field(changed, "id")
        .into_iter()
        .zip(extract_field(changed, "change"))
        .map(|(id, change)| format!("{id}={change}"))
        .collect();
    changes.join(" ").replace("shop/", "")
}

/// Runs `impact` with `args` and returns its sorted test paths, without the `tests/` prefix.
pub fn list_tests(repo: &TestRepo, args: &[&str]) -> String {
    let response = repo.run_json(&[&["impact"], args].concat());
    let mut paths = extract_field(&response["tests"], "path");
    paths.sort();
    paths.join(" ").replace("tests/", "")
}

#[test]
fn impact_propagates_through_interfaces_and_fixtures_but_not_barrels() {
    let repo = create_sample_repo();
    insta::assert_snapshot!(repo.run_successfully(&["impact", "encode"]), @r#"
    Changed (1):
    shop/store.py  encode
    Affected, nearest first (3):
    shop/store.py:9 Disk.save → encode
    shop/__init__.py:1 → encode
    shop/service.py:7 checkout → Disk.save
    Tests (2):
    tests/test_row.py → test_row → row → encode
    tests/test_checkout.py → test_checkout → checkout → Disk.save → encode
    $ pytest tests/test_row.py tests/test_checkout.py
    "#);
}

#[test]
fn tests_option_prints_only_commands() {
    let repo = create_sample_repo();
    assert_eq!(
        repo.run_successfully(&["impact", "unrelated", "--tests"]),
        "pytest tests/test_report.py\n"
    );
}

#[test]
fn depth_limits_reached_tests() {
    let repo = create_sample_repo();
    assert_eq!(list_tests(&repo, &["encode", "--depth", "2"]), "test_row.py");
}

#[test]
fn uncommitted_changes_are_mapped_to_symbols() {
    let edit_store = |from: &str, to: &str| ("shop/store.py", Some(STORE_SOURCE.replace(from, to)));
    for ((path, text), expected_changes, expected_tests) in [
        (edit_store("return 1", "return 2"), "store.py::unrelated=modified", "test_report.py"),
        (edit_store("\n", "\r\n\r\n"), "", ""),
        (
            edit_store("class Logged", "def extra():\n    pass\nclass Logged"),
            "store.py::extra=added",
            "",
        ),
        (
            edit_store("def unrelated():\n    return 1\n", ""),
            "store.py::unrelated=deleted __init__.py=orphaned service.py=orphaned service.py::report=orphaned",
            "test_checkout.py test_report.py",
        ),
        (
            (
                "shop/service.py",
                Some(SERVICE_SOURCE.replace("Store, unrelated", "Store, encode as unrelated")),
            ),
            "service.py=modified service.py::checkout=modified service.py::report=modified",
            "test_checkout.py test_report.py",
        ),
        (
            ("tests/test_new.py", Some("def test_new(): pass\n".to_owned())),
            "tests/test_new.py=added",
            "test_new.py",
        ),
        (("pyproject.toml", None), "pyproject.toml=deleted", ""),
    ] {
        let repo = create_sample_repo();
        match text {
            Some(text) => repo.write_file(path, text),
            None => fs::remove_file(repo.root.join(path)).unwrap(),
        }
        assert_eq!(list_changes(&repo, &[]), expected_changes, "{path}");
        assert_eq!(list_tests(&repo, &[]), expected_tests, "{path}");
    }
}

#[test]
fn deleted_file_affects_its_former_importers() {
    let repo = create_sample_repo();
    fs::remove_file(repo.root.join("shop/service.py")).unwrap();
    assert_eq!(list_tests(&repo, &[]), "test_checkout.py test_report.py");
}

#[test]
fn since_includes_only_changes_after_merge_base() {
    let repo = create_sample_repo();
    repo.run_git(&["checkout", "-q", "-b", "work"]);
    repo.write_file("shop/store.py", STORE_SOURCE.replace("return 1", "return 2"));
    repo.commit_all("On the branch");
    repo.run_git(&["checkout", "-q", "main"]);
    repo.write_file("shop/later.py", "x = 1\n");
    repo.commit_all("On main");
    repo.run_git(&["checkout", "-q", "work"]);
    assert_eq!(list_changes(&repo, &[]), "");
    assert_eq!(list_changes(&repo, &["--since", "main"]), "store.py::unrelated=modified");
}

#[test]
fn since_value_is_not_passed_to_git_as_option() {
    let repo = create_sample_repo();
    assert_eq!(repo.run_json(&["impact", "--since=--output=made"])["error"]["code"], "not_found");
    assert_eq!(repo.run_git(&["status", "--porcelain"]), "");
}

#[test]
fn implementation_separated_from_its_overloads_has_their_callers() {
    let format_stub = |kind| format!("@overload\ndef item(a: {kind}) -> {kind}: ...\n");
    let code = format_stub("int")
        + &format_stub("str")
        + "def helper(): pass\ndef item(a):\n    return a\n";
    let test = "from items import item\ndef test_item():\n    item(1)\n";
    let repo = TestRepo::new(&[("items.py", &code), ("test_items.py", test)]);
    assert!(repo.run_successfully(&["graph", "callers", "item"]).contains("test_item"));
    repo.write_file("items.py", code.replace("return a", "return not a"));
    assert!(repo.run_successfully(&["impact", "--tests"]).contains("test_items.py"));
}

#[test]
fn doc_comment_mention_of_deleted_symbol_is_not_a_use() {
    let rest = "def text():\n    \"\"\"Not a boolean.\"\"\"\n\ndef flag():\n    return boolean()\n";
    let repo = TestRepo::new(&[("api.py", &format!("def boolean(): pass\n\n{rest}"))]);
    repo.write_file("api.py", rest);
    let output = repo.run_successfully(&["impact"]);
    assert!(output.contains("flag") && !output.contains("text"), "{output}");
}

#[test]
fn uncommitted_changes_require_git_but_no_commit() {
    let repo = TestRepo::without_git(&[("a.py", "x = 1\n")]);
    assert_eq!(repo.run_json(&["impact"])["error"]["code"], "usage");
    repo.run_git(&["init", "-q"]);
    repo.run_git(&["add", "a.py"]);
    assert_eq!(list_changes(&repo, &[]), "a.py=added");
}

#[test]
fn rust_leaf_module_affects_only_its_own_tests() {
    let format_test = |body: &str| format!("use kit::fs;\n#[test]\nfn works() {{ {body}; }}\n");
    let repo = TestRepo::new(&[
        ("Cargo.toml", "[package]\nname = \"kit\"\nedition = \"2021\"\n"),
        ("src/lib.rs", "pub mod fs;\n"),
        ("src/fs/mod.rs", "mod file;\nmod link;\npub use file::*;\npub use link::read_link;\n"),
        ("src/fs/link.rs", "pub fn read_link() {}\n"),
        (
            "src/fs/file.rs",
            "pub struct File;\nimpl Drop for File { fn drop(&mut self) {} }\npub fn open() -> File { File }\n",
        ),
        ("tests/link.rs", &format_test("fs::read_link()")),
        ("tests/open.rs", &format_test("fs::open()")),
    ]);
    assert_eq!(
        repo.run_successfully(&["impact", "src/fs/link.rs", "--tests"]),
        "cargo test -p kit --test link\n"
    );
    assert_eq!(list_tests(&repo, &["File.drop"]), "open.rs");
}

#[test]
fn fixture_does_not_reach_a_directory_that_shares_its_prefix() {
    let repo = create_sample_repo();
    repo.write_file("tests2/test_other.py", "def test_other(row):\n    assert row\n");
    assert_eq!(list_tests(&repo, &["encode"]), "test_checkout.py test_row.py");
}

#[test]
fn changed_field_affects_only_users_of_its_type_and_of_fields_of_that_type() {
    let source = "pub struct Limits {
    pub max_items: u32,
    pub max_depth: u32,
}
pub struct Settings {
    pub limits: Limits,
    pub title: String,
}
fn create_limits() -> Limits { todo!() }
fn print_limits(settings: &Settings) { dbg!(&settings.limits); }
fn print_title(settings: &Settings) { dbg!(&settings.title); }
fn print_depth() { dbg!(create_limits().max_depth); }
";
    let repo =
        TestRepo::new(&[("Cargo.toml", "[package]\nname = \"kit\"\n"), ("src/lib.rs", source)]);
    for (replacement, expected_changes) in [
        ("    pub max_depth: u32,\n    pub max_weight: u32,\n", "Limits.max_weight=added"),
        ("    pub max_depth: u64,\n", "Limits.max_depth=modified"),
    ] {
        repo.write_file("src/lib.rs", source.replace("    pub max_depth: u32,\n", replacement));
        assert_eq!(list_changes(&repo, &[]), format!("src/lib.rs::{expected_changes}"));
        let mut names = extract_field(&repo.run_json(&["impact"])["affected"], "name");
        names.sort();
        assert_eq!(names, ["create_limits", "limits", "print_depth", "print_limits"]);
    }

    repo.write_file("src/lib.rs", source.replace("    pub max_depth: u32,\n", ""));
    assert_eq!(
        list_changes(&repo, &[]).replace("src/lib.rs::", ""),
        "Limits.max_depth=deleted Limits=modified print_depth=orphaned"
    );
}

#[test]
fn tests_with_possible_uses_are_selected_and_other_possible_uses_are_counted() {
    let repo = TestRepo::new(&[
        ("fees.py", "class Invoice:\n    def compute_fee(self):\n        return 1\n"),
        ("mail.py", "def remind(invoice):\n    return invoice.compute_fee()\n"),
        ("tests/test_fee.py", "def test_fee(invoice):\n    assert invoice.compute_fee()\n"),
    ]);
    let output = repo.run(&["impact", "compute_fee", "--tests"]);
    assert_eq!(output.stdout, "pytest tests/test_fee.py\n");
    assert!(output.stderr.contains("Not followed: 1 possible use outside"), "{output:?}");
    assert_eq!(repo.run_json(&["impact", "compute_fee"])["tests"][0]["possible"], true);
}

#[test]
fn product_file_with_function_named_like_test_is_not_offered_as_test() {
    let source =
        "def load_session():\n    return 1\n\ndef test_cookie():\n    return load_session()\n";
    let repo = TestRepo::new(&[("shop/session.py", source)]);
    assert_eq!(list_tests(&repo, &["load_session"]), "");
    let pack = repo.run_successfully(&["prepare", "fix `load_session`"]);
    assert!(pack.contains("shop/session.py") && !pack.contains("pytest"), "{pack}");
}

#[test]
fn product_code_precedes_benchmarks_and_each_changed_file_is_listed() {
    let caller = "from shop.store import save\n\ndef run():\n    save()\n";
    let repo = TestRepo::new(&[
        ("benches/speed.py", caller),
        ("shop/service.py", caller),
        ("shop/store.py", "def save():\n    return 1\n"),
    ]);
    let affected = extract_field(&repo.run_json(&["impact", "save"])["affected"], "id");
    assert_eq!(affected, ["shop/service.py::run", "benches/speed.py::run"]);

    let functions: String = (0..40).map(|index| format!("def f{index}():\n    pass\n")).collect();
    for path in ["benches/speed.py", "shop/service.py"] {
        repo.write_file(path, format!("{caller}{functions}"));
    }
    repo.write_file("shop/store.py", "def save():\n    return 2\n");
    let output = repo.run_successfully(&["impact"]);
    let rows: Vec<&str> = output.lines().collect();
    assert!(rows[1].starts_with("shop/service.py"), "{output}");
    assert_eq!(rows[2], "shop/store.py  save");
}
