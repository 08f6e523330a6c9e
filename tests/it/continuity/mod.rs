//! End-to-end tests of sessions, runs and memory.

mod branches;
#[cfg(unix)]
mod checkpoint_diff;
#[cfg(unix)]
mod erasure;
mod memory;
mod relocation;
#[cfg(unix)]
mod run_transparency;
#[cfg(unix)]
mod runs;
mod sessions;
#[cfg(unix)]
mod store;
#[cfg(unix)]
mod verification;

use std::fs;

use serde_json::Value;

use crate::repo::TestRepo;

const CART_SOURCE: &str = "\
def total_price(items):
    subtotal = sum(item.price for item in items)
    discount = 0
    return subtotal - discount


def shipping_weight(items):
    grams = sum(item.grams for item in items)
    return grams / 1000
";
const MAIL_SOURCE: &str = "def send_newsletter(reader):\n    return reader.address\n";
/// A pytest mock in which `test_total` fails unless the discount is 5 or a filter excludes the
/// test.
const FAKE_PYTEST: &str = r#"#!/bin/sh
if grep -q 'discount = 5' cart.py || [ "$1" = -k ]; then
  echo "============ 1 passed in 0.01s ============"
else
  echo "============ short test summary info ============"
  echo "FAILED tests/test_cart.py::test_total - assert 10 == 5"
  echo "============ 1 failed in 0.01s ============"
  exit 1
fi
"#;
#[cfg(unix)]
const RUN_PYTEST: [&str; 3] = ["run", "--", "bin/pytest"];

/// Creates a repository with two modules, one failing test and the mock of pytest.
fn create_sample_repo() -> TestRepo {
    let test_source =
        "from cart import total_price\n\n\ndef test_total():\n    assert total_price([]) == 5\n";
    let repo = TestRepo::new(&[
        ("cart.py", CART_SOURCE),
        ("mail.py", MAIL_SOURCE),
        ("tests/test_cart.py", test_source),
        ("bin/pytest", FAKE_PYTEST),
    ]);
    #[cfg(unix)]
    fs::set_permissions(
        repo.root.join("bin/pytest"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    repo.commit_all("Make the check runnable");
    repo
}

fn replace_in_file(repo: &TestRepo, path: &str, from: &str, to: &str) {
    repo.write_file(path, fs::read_to_string(repo.root.join(path)).unwrap().replace(from, to));
}

/// Runs the command `args`, and returns the id of the record that it creates.
fn create_record(repo: &TestRepo, args: &[&str]) -> String {
    let response = repo.run_json(args);
    response["id"].as_str().unwrap_or_else(|| panic!("{args:?}: {response}")).to_owned()
}

/// Returns all records of `kind`, most recently changed first.
fn list_records(repo: &TestRepo, kind: &str) -> Value {
    repo.run_json(&["memory", "list", "--all", "--kind", kind])["items"].take()
}

/// Returns the contents of the database file and its write-ahead log, in lowercase.
#[cfg(unix)]
fn read_store_bytes(repo: &TestRepo) -> String {
    let read = |suffix| fs::read(repo.root.join(format!(".git/taskpack/state.sqlite{suffix}")));
    String::from_utf8_lossy(&[read("").unwrap(), read("-wal").unwrap()].concat()).to_lowercase()
}

/// Runs `finalize` with `status` and `summary`, and returns its JSON response.
fn finalize_session(repo: &TestRepo, status: &str, summary: &str) -> Value {
    let output = repo.run(&["--json", "finalize", "--status", status, "--summary", summary]);
    assert_eq!(output.exit_code, 0, "{output:?}");
    output.parse_json()
}
