//! Tests `export`, `import` and `sync` through the binary. Every remote is a local directory.

mod bundles;
mod convergence;
mod encryption;
mod importers;
mod sync;
mod versions;

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::Value;

use crate::repo::{TestRepo, extract_field};

const FIXTURES_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/transfer");
const STORE_PATH: &str = ".git/taskpack/state.sqlite";
const STATE_REF: &str = "refs/taskpack/state";

/// Creates a repository that has one note for each of `texts`.
fn create_repo_with_notes(texts: &[&str]) -> TestRepo {
    let repo = TestRepo::new(&[]);
    for text in texts {
        add_note(&repo, text);
    }
    repo
}

/// Adds an `info` note and returns its id.
fn add_note(repo: &TestRepo, text: &str) -> String {
    get_record_id(&repo.run_json(&["note", "info", text]))
}

fn get_record_id(response: &Value) -> String {
    response["id"].as_str().unwrap_or_else(|| panic!("no id in {response}")).to_owned()
}

fn list_records(repo: &TestRepo, kind: &str) -> Value {
    repo.run_json(&["memory", "list", "--all", "--kind", kind])["items"].take()
}

/// Returns the sorted texts of all notes.
fn list_notes(repo: &TestRepo) -> Vec<String> {
    let mut texts = extract_field(&list_records(repo, "note"), "text");
    texts.sort();
    texts.iter().map(|text| text.replace("info: ", "")).collect()
}

fn format_path(path: PathBuf) -> String {
    path.into_os_string().into_string().unwrap()
}

/// Exports to `name` in the parent directory of `repo`, and returns that path.
fn export_bundle(repo: &TestRepo, name: &str) -> String {
    let path = format_path(repo.get_sibling_path(name));
    repo.run_successfully(&["export", &path]);
    path
}

/// Creates a bare repository next to `repo` and returns its path.
fn create_remote(repo: &TestRepo) -> String {
    let path = format_path(repo.get_sibling_path("remote.git"));
    repo.run_git(&["init", "-q", "--bare", &path]);
    path
}

/// Returns the first column of the result of `sql`, or no rows if `repo` has no store.
fn query_store(repo: &TestRepo, sql: &str) -> Vec<String> {
    let path = repo.root.join(STORE_PATH);
    if !path.exists() {
        return Vec::new();
    }
    let connection = Connection::open(path).unwrap();
    let mut statement = connection.prepare(sql).unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn list_event_ids(repo: &TestRepo) -> Vec<String> {
    query_store(repo, "SELECT id FROM events ORDER BY id")
}

fn is_in_stored_payloads(repo: &TestRepo, text: &str) -> bool {
    query_store(repo, "SELECT body FROM payloads").iter().any(|payload| payload.contains(text))
}

/// Asserts that the command `args` fails with `expected_code` and a message that contains
/// `expected_text`.
#[track_caller]
fn assert_command_fails(repo: &TestRepo, args: &[&str], expected_code: &str, expected_text: &str) {
    let response = repo.run_json(args);
    let error = &response["error"];
    assert_eq!(error["code"], expected_code, "{args:?}: {response}");
    assert!(error["message"].as_str().unwrap().contains(expected_text), "{args:?}: {error}");
}

fn copy_directory(source: &Path, destination: &Path) {
    fs::create_dir_all(destination).unwrap();
    for entry in fs::read_dir(source).unwrap() {
        let entry = entry.unwrap();
        let target = destination.join(entry.file_name());
        if entry.path().is_dir() {
            copy_directory(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}
