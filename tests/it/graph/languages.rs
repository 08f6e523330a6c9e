//! Tests of overloads, prototypes, namespaces, and types whose members span several files.

use super::impact::{list_changes, list_tests};
use crate::repo::{TestRepo, extract_field};

const PRICE_SOURCE: &str = "package shop;
class Price {
  Price() {}
  static void round(int a) {}
  static void round(int a, int b) {
  }
  public String toString() { return null; }
}
";
const TABLE_SOURCE: &str = "#include \"table.h\"
Table::Table() {}
Table::~Table() {}
int Table::Get() { return probe(); }
int probe() { return 1; }
";
const HELP_SOURCE: &str = "package a\n\nfunc helper() {}\n";

fn create_polyglot_repo() -> TestRepo {
    TestRepo::new(&[
        ("java/shop/Price.java", PRICE_SOURCE),
        ("java/shop/Tax.java", "package shop;\nclass Tax { static void rate() {} }\n"),
        ("test/OneTest.java", "package shop;\nclass OneTest { void one() { Price.round(1); } }\n"),
        ("test/TwoTest.java", "package shop;\nclass TwoTest { void two() { Price.round(1, 2); } }"),
        ("test/Base.java", "package shop;\nclass Base { @BeforeEach void up() { Tax.rate(); } }\n"),
        ("test/HeirTest.java", "package shop;\nclass HeirTest extends Base {}\n"),
        (
            "table.h",
            "class Table {\n public:\n  Table();\n  ~Table();\n  int Get();\n};\nint probe();\n",
        ),
        ("table.cc", TABLE_SOURCE),
        ("table_test.cc", "#include \"table.h\"\nvoid reads() { Table table; table.Get(); }\n"),
        ("go.mod", "module m\n"),
        ("a/type.go", "package a\n\ntype Cart struct{}\n\nfunc New() Cart { return Cart{} }\n"),
        ("a/text.go", "package a\n\nfunc (c Cart) String() string { helper(); return \"\" }\n"),
        ("a/help.go", HELP_SOURCE),
        ("a/a_test.go", "package a\n\nfunc TestNew(t *testing.T) { New() }\n"),
        ("b/help.go", "package b\n\nfunc helper() {}\n"),
        ("web.rb", "module Web\n  class Server\n    def run; end\n  end\nend\n"),
        ("tls.rb", "module Web\n  module Tls\n    class Server; end\n  end\nend\n"),
    ])
}

#[test]
fn target_accepts_language_specific_syntax() {
    let repo = create_polyglot_repo();
    for (target, expected_id) in [
        ("shop.Price", "java/shop/Price.java::Price"),
        ("Price.Price", "java/shop/Price.java::Price.Price"),
        ("Price#toString()", "java/shop/Price.java::Price.toString"),
        ("Table", "table.h::Table"),
        ("(*Cart).String", "a/text.go::Cart.String"),
        ("Web::Server", "web.rb::Web.Server"),
        ("Tls", "tls.rb::Web.Tls"),
    ] {
        assert_eq!(repo.run_json(&["show", target])["id"], expected_id, "{target}");
    }
}

#[test]
fn show_selects_longest_overload() {
    let repo = create_polyglot_repo();
    let response = repo.run_json(&["show", "java/shop/Price.java::Price.round"]);
    assert_eq!(response["start_line"], 5);
    assert_eq!(extract_field(&response["namesakes"], "signature"), ["static void round(int a)"]);
}

#[test]
fn search_ranks_class_above_its_constructor() {
    let repo = create_polyglot_repo();
    assert_eq!(
        repo.run_json(&["search", "Table", "--lang", "cpp"])["results"][0]["path"],
        "table.h"
    );
}

#[test]
fn traversal_starts_from_overloads_prototypes_and_members() {
    let repo = create_polyglot_repo();
    for (relation, target, expected_names) in [
        ("callers", "Price.round", "one two"),
        ("callers", "Price.java:4", "one"),
        ("callers", "table.h::probe", "Get"),
        ("callees", "Table", "probe"),
        ("callees", "Cart", "helper"),
    ] {
        let response = repo.run_json(&["graph", relation, target]);
        assert_eq!(
            extract_field(&response["results"], "name").join(" "),
            expected_names,
            "{relation} {target}"
        );
    }
}

#[test]
fn implicitly_invoked_method_affects_tests_of_its_type() {
    let repo = create_polyglot_repo();
    for (target, expected_tests) in [
        ("Table::~Table", "table_test.cc"),
        ("Cart.String", "a/a_test.go"),
        ("Price.toString", "test/OneTest.java test/TwoTest.java"),
        ("Tax.rate", "test/HeirTest.java"),
    ] {
        assert_eq!(list_tests(&repo, &[target]), expected_tests, "{target}");
    }
}

#[test]
fn change_is_distinguished_from_same_name_symbols() {
    let repo = create_polyglot_repo();
    for (path, text, expected_changes, expected_tests) in [
        (
            "java/shop/Price.java",
            PRICE_SOURCE.replace("  Price() {}\n", "  Price() {}\n  static void round() {}\n"),
            "java/Price.java::Price.round=added",
            "",
        ),
        (
            "table.cc",
            TABLE_SOURCE.replace("int Table::Get() { return probe(); }\n", ""),
            "table.cc::Table.Get=deleted table.h::Table.Get=orphaned",
            "table_test.cc",
        ),
        (
            "a/help.go",
            HELP_SOURCE.replace("func helper() {}", ""),
            "a/help.go::helper=deleted a/text.go::Cart.String=orphaned",
            "a/a_test.go",
        ),
    ] {
        repo.write_file(path, text);
        assert_eq!(list_changes(&repo, &[]), expected_changes, "{path}");
        assert_eq!(list_tests(&repo, &[]), expected_tests, "{path}");
        repo.run_git(&["checkout", "-q", "."]);
    }
}
