//! Tests of the rules in languages with includes, namespaces or overloads.

use super::assert_findings;
use crate::repo::{TestRepo, extract_field};

#[test]
fn comment_suppresses_finding_on_include() {
    assert_findings(
        &[
            ("lib/a.h", "int a;\n"),
            ("app/above.c", "// taskpack-ignore forbidden: old\n#include \"../lib/a.h\"\n"),
            ("app/after.c", "#include \"../lib/a.h\" /* taskpack-ignore forbidden: old */\n"),
            ("app/plain.c", "#include \"../lib/a.h\"\n"),
        ],
        &[("[[scan.forbidden]]\nfrom = 'app'\nto = 'lib'", &["forbidden app/plain.c:1"])],
    );
}

#[test]
fn package_pattern_matches_nested_namespaces() {
    let rule = "from = 'app'\npackages = ['org.junit', 'Psr\\Log', 'socket']";
    assert_findings(
        &[
            ("app/A.java", "import org.junit.jupiter.api.Test;\nimport org.junitx.more.B;\n"),
            ("app/b.php", "<?php\nuse Psr\\Log\\LoggerInterface;\n"),
            ("app/c.js", "import 'socket.io';\n"),
        ],
        &[
            (
                &format!("[[scan.forbidden]]\n{rule}"),
                &["forbidden app/A.java:1", "forbidden app/b.php:2"],
            ),
            (&format!("[[scan.allowed]]\n{rule}"), &["allowed app/A.java:2", "allowed app/c.js:1"]),
        ],
    );
}

#[test]
fn private_rule_applies_to_uses_without_import() {
    assert_findings(
        &[
            ("store/inner/Row.swift", "func row() {}\n"),
            ("store/Store.swift", "func load() { row() }\n"),
            ("web/Page.swift", "func page() { row() }\n"),
        ],
        &[("[[scan.private]]\npaths = 'store/inner'", &["private web/Page.swift:1"])],
    );
}

#[test]
fn new_overload_is_reported_as_added() {
    let format_class =
        |members: &str| format!("public class A {{\n{members}public void f(int a) {{}}\n}}\n");
    let repo = TestRepo::new(&[("A.java", &format_class(""))]);
    repo.write_file("A.java", format_class("public void f() {}\n"));
    let symbols = &repo.run_json(&["scan", "--since", "HEAD"])["change"]["public_symbols"];
    assert_eq!(
        [extract_field(symbols, "change"), extract_field(symbols, "after")],
        [["added"], ["public void f()"]]
    );
}

#[test]
fn header_is_counted_under_its_detected_language() {
    let repo = TestRepo::without_git(&[("a.h", "class A {};\n")]);
    assert_eq!(extract_field(&repo.run_json(&["scan"])["shape"]["languages"], "name"), ["cpp"]);
}
