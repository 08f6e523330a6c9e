//! Tests of `map`.

use super::create_sample_repo;
use crate::repo::TestRepo;

#[test]
fn map_of_file_prints_nested_outline() {
    let repo = create_sample_repo();
    insta::assert_snapshot!(repo.run_successfully(&["map", "shop/store.py"]), @r"
    shop/store.py
    1-3 class Store
     2-3 def save(self, row)
    6-9 class Disk(Store)
     7-9 def save(self, row)
    12-14 class Logged(Store)
     13-14 def save(self, row)
    17-18 def encode(row)
    21-22 def unrelated()
    ");
}

#[test]
fn map_of_type_prints_only_its_members() {
    let output = create_sample_repo().run_successfully(&["map", "Disk"]);
    assert_eq!(output, "shop/store.py\n6-9 class Disk(Store)\n 7-9 def save(self, row)\n");
}

#[test]
fn map_of_file_with_many_symbols_prints_names() {
    let functions: String = (0..30).map(|n| format!("def step_{n}(a, b):\n    pass\n")).collect();
    let repo = TestRepo::without_git(&[("a.py", &format!("LOW = 1\nHIGH = 2\n{functions}"))]);
    let output = repo.run_successfully(&["map", "a.py"]);
    assert!(output.starts_with("a.py\n1-2 LOW, HIGH\n3-4 step_0\n"), "{output}");
}

#[test]
fn map_keeps_decorators() {
    let python =
        "@app.post(\n    '/pay',\n)\n# A comment.\n@login_required\ndef pay():\n    pass\n";
    let rust = "/// A comment.\n#[derive(Debug)]\npub struct Cart;\n";
    let repo = TestRepo::without_git(&[("views.py", python), ("lib.rs", rust)]);
    let expected = "6-7 def pay() @app.post('/pay',) @login_required\n";
    assert!(repo.run_successfully(&["map", "views.py"]).ends_with(expected));
    assert!(repo.run_successfully(&["map"]).ends_with(expected));
    let symbols = repo.run_json(&["map", "lib.rs"])["files"][0]["symbols"].take();
    assert_eq!(symbols[0]["decorators"][0], "#[derive(Debug)]");
}

#[test]
fn map_of_repository_keeps_central_production_symbols() {
    let repo = create_sample_repo();
    repo.write_file(
        "a/idle.py",
        (0..80).map(|n| format!("def idle_{n}(): pass\n")).collect::<String>(),
    );
    let map = repo.run_successfully(&["map", "--budget", "90"]);
    assert!(
        map.contains("class Store") && !map.contains("idle_9") && !map.contains("test_"),
        "{map}"
    );
}

#[test]
fn map_of_unknown_path_is_not_found() {
    let repo = create_sample_repo();
    assert_eq!(repo.run_json(&["map", "nowhere/"])["error"]["code"], "not_found");
}
