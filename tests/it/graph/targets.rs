//! Tests of how a name selects among symbols with the same name.

use crate::repo::TestRepo;

fn create_auth_repo() -> TestRepo {
    TestRepo::without_git(&[
        ("site/auth/__init__.py", "def login(user):\n    return 1\n"),
        ("site/auth/backends.py", "class Backend:\n    def login(self, user):\n        return 2\n"),
        ("site/auth/views.py", "def login(request):\n    return 3\n"),
    ])
}

#[test]
fn qualified_name_prefers_definition_without_skipped_container() {
    let repo = create_auth_repo();
    for (target, expected) in [
        ("site.auth.login", "site/auth/__init__.py::login"),
        ("auth.views.login", "site/auth/views.py::login"),
        ("backends.login", "site/auth/backends.py::Backend.login"),
    ] {
        assert_eq!(repo.run_json(&["show", target])["id"], expected, "{target}");
    }
}

#[test]
fn directory_qualifier_prefers_free_function() {
    let repo = TestRepo::without_git(&[
        ("kit/task/builder.rs", "pub struct Builder;\nimpl Builder {\n    pub fn spawn() {}\n}\n"),
        ("kit/task/spawn.rs", "pub fn spawn() {}\n"),
    ]);
    assert_eq!(repo.run_json(&["show", "kit::task::spawn"])["id"], "kit/task/spawn.rs::spawn");
    let stderr = repo.run(&["refs", "kit::spawn"]).stderr;
    assert_eq!(stderr.lines().nth(1), Some("kit/task/spawn.rs:1-1 spawn"), "{stderr}");
}

#[test]
fn symbol_of_several_targets_is_printed_once() {
    let repo = create_auth_repo();
    let output = repo.run_successfully(&["show", "login", "Backend.login", "--source"]);
    assert_eq!(output.matches("return 2").count(), 1, "{output}");
    let response = repo.run_json(&["show", "backends.login", "Backend.login"]);
    assert_eq!(response["results"].as_array().map(Vec::len), Some(2));
}

#[test]
fn parameter_list_is_ignored_unless_part_of_name() {
    let repo = create_auth_repo();
    for target in [
        "Backend.login(String, int)",
        "Backend#login(java.lang.String)",
        "(*Backend).login(callback func(int))",
        "backends.py::Backend.login(std::string)",
    ] {
        let output = repo.run_successfully(&["show", target, "--source"]);
        assert!(output.starts_with("site/auth/backends.py:2-3 Backend.login"), "{output}");
    }
    repo.write_file("a.test.js", "function add() {}\nit('add(1)', () => {});\n");
    assert_eq!(repo.run_json(&["show", "a.test.js::add(1)"])["id"], "a.test.js::add(1)");
}

#[test]
fn refs_lists_field_as_candidate() {
    let source = "pub struct Config {\n    pub drafts: bool,\n}\npub fn drafts() {}\n";
    let repo = TestRepo::without_git(&[("lib.rs", source)]);
    let stderr = repo.run(&["refs", "drafts"]).stderr;
    assert!(stderr.contains("matches 2 symbols:"), "{stderr}");
    assert!(stderr.contains("lib.rs:2-2 Config.drafts"), "{stderr}");
}
