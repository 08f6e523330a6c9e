//! Tests of `refs`, and of the possible uses that other commands report.

use super::create_sample_repo;
use crate::repo::{TestRepo, count_tokens, extract_field};

const CARGO_MANIFEST: (&str, &str) =
    ("Cargo.toml", "[package]\nname = \"kit\"\nedition = \"2024\"\n");

const UNTYPED_SOURCE: &str = r#"def remind(invoice):
    """Calls compute_fee."""
    # compute_fee
    print("see compute_fee for details")
    return f"{invoice.compute_fee()}"


class Loan:
    def compute_fee(self):
        return 1

    def charge(self):
        return self.compute_fee()
"#;

fn create_untyped_repo() -> TestRepo {
    TestRepo::new(&[
        ("invoice.py", "class Invoice:\n    def compute_fee(self):\n        return 5\n"),
        ("remind.py", UNTYPED_SOURCE),
        ("page.js", "invoice.compute_fee()\n"),
    ])
}

/// Runs `refs` for `target`, and returns its resolved uses as `line=kind` and then its possible
/// uses as `line=possible`.
fn list_uses(repo: &TestRepo, target: &str) -> String {
    let response = repo.run_json(&["refs", target]);
    let kinds = extract_field(&response["references"], "kind");
    let mut uses = Vec::new();
    for (line, kind) in extract_field(&response["references"], "line").iter().zip(kinds) {
        uses.push(format!("{line}={kind}"));
    }
    for line in extract_field(&response["possible"], "line") {
        uses.push(format!("{line}=possible"));
    }
    uses.join(" ")
}

#[test]
fn refs_groups_lines_by_file_and_symbol() {
    insta::assert_snapshot!(create_sample_repo().run_successfully(&["refs", "encode"]), @r#"
    shop/store.py:17 def encode(row):
    4 uses:
    shop/store.py
    [Disk.save 7-9]
    9:return encode(row)
    shop/__init__.py
    1:from .store import Store, encode, unrelated
    tests/conftest.py
    2:from shop import encode
    [row 5-6]
    6:return encode(1)
    "#);
}

#[test]
fn refs_classifies_imports_types_and_calls_through_a_declaration() {
    let repo = create_sample_repo();
    assert_eq!(list_uses(&repo, "Store"), "6=type 12=type 1=import 3=import 6=type");
    assert_eq!(list_uses(&repo, "Disk.save"), "2=other 7=call 8=call");
    assert_eq!(list_uses(&repo, "Store.save"), "7=other 13=other 14=call 7=call 8=call");
}

#[test]
fn refs_of_a_file_lists_uses_from_other_files() {
    assert_eq!(
        list_uses(&create_sample_repo(), "shop/service.py"),
        "1=import 4=call 1=import 4=call"
    );
}

#[test]
fn refs_of_a_field_distinguishes_reads_writes_and_other_types() {
    let source = "pub struct Cart { pub total: u32 }
pub struct Order { pub total: u32 }
fn update(cart: &mut Cart, order: &Order) -> Cart {
    let total = cart.total;
    cart.total += total;
    drop(order.total);
    drop(order.total == 1);
    Cart { total: 1 }
}
";
    let repo = TestRepo::new(&[CARGO_MANIFEST, ("src/lib.rs", source)]);
    assert_eq!(list_uses(&repo, "Cart.total"), "4=read 5=write 8=write");
}

#[test]
fn possible_uses_exclude_comments_prose_other_symbols_and_other_languages() {
    assert_eq!(list_uses(&create_untyped_repo(), "Invoice.compute_fee"), "5=possible");
}

#[test]
fn local_variable_is_not_a_possible_use() {
    let repo = TestRepo::new(&[
        ("a.py", "def path():\n    pass\n"),
        ("b.py", "def f(path):\n    return path\ndef g(m):\n    return m.path()\n"),
    ]);
    assert_eq!(list_uses(&repo, "path"), "4=possible");
}

#[test]
fn uses_of_the_default_build_are_possible_uses_of_another_build() {
    let root = "#[cfg(unix)]\n#[path = \"unix.rs\"]\nmod os;\n#[cfg(windows)]\n#[path = \"windows.rs\"]\nmod os;\nfn run() { os::open(); }\n";
    let repo = TestRepo::new(&[
        CARGO_MANIFEST,
        ("src/lib.rs", root),
        ("src/unix.rs", "pub fn open() {}\n"),
        ("src/windows.rs", "pub fn open() {}\n"),
    ]);
    assert_eq!(list_uses(&repo, "unix.rs::open"), "7=call");
    assert_eq!(list_uses(&repo, "windows.rs::open"), "7=possible");
}

#[test]
fn callers_and_impact_report_possible_uses() {
    let repo = create_untyped_repo();
    for command in [&["graph", "callers"][..], &["impact"]] {
        let args = [command, &["Invoice.compute_fee"]].concat();
        assert_eq!(extract_field(&repo.run_json(&args)["possible"], "symbol"), ["remind"]);
        let output = repo.run_successfully(&args);
        assert!(output.contains("1 possible") && !output.contains("No known callers"), "{output}");
    }
}

#[test]
fn unused_symbol_exits_with_1() {
    let output = create_untyped_repo().run(&["refs", "charge"]);
    assert_eq!(output.stdout, "remind.py:12 def charge(self):\nNo uses.\n");
    assert_eq!(output.exit_code, 1);
}

#[test]
fn budget_limits_lines_and_all_lifts_the_budget() {
    let source = "def hub():\n    pass\n".to_owned() + &"hub()\nunknown.hub()\n".repeat(1000);
    let repo = TestRepo::without_git(&[("a.py", &source)]);
    let output = repo.run_successfully(&["refs", "hub", "--budget", "300"]);
    assert!(count_tokens(&output) <= 300);
    assert!(output.contains("1000 uses") && output.contains("1000 possible"), "{output}");

    let response = repo.run_json(&["refs", "hub", "--all"]);
    assert_eq!(response["omitted"], 0);
    assert_eq!(extract_field(&response["possible"], "line").len(), 1000);
}

#[test]
fn ruby_method_suffix_is_part_of_name() {
    let repo = TestRepo::new(&[
        ("lib/page.rb", "class Page\n  def redirect\n  end\nend\n"),
        (
            "lib/app.rb",
            "def run(a)\n  a.redirect?\n  a.redirect!\n  a.redirect!=1\n  a.redirect ? 1 : 2\nend\n",
        ),
    ]);
    let response = repo.run_json(&["refs", "Page.redirect"]);
    let lines = extract_field(&response["possible"], "text");
    assert_eq!(lines, ["a.redirect!=1", "a.redirect ? 1 : 2"]);
}
