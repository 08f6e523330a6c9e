//! The selection of indexed files, the location of the index, and their configuration.

mod repositories;

use std::fs;

use crate::repo::{TestRepo, extract_field, run_with_input};

const CODE: &str = "def needle():\n    pass\n";

/// Lists the indexed files of `repo` that contain `needle`, sorted.
fn list_indexed_paths(repo: &TestRepo) -> Vec<String> {
    let response = repo.run_json(&["search", "needle", "--limit", "99"]);
    let mut paths = extract_field(&response["results"], "path");
    paths.sort();
    paths
}

/// Lists the skipped paths of `repo`, each as `PATH REASON`.
fn list_skipped_paths(repo: &TestRepo) -> Vec<String> {
    let skipped = &repo.run_json(&["index"])["skipped"];
    let entries = extract_field(skipped, "path").into_iter().zip(extract_field(skipped, "reason"));
    entries.map(|(path, reason)| format!("{path} {reason}")).collect()
}

/// Runs `command` in `repo` and returns its error message.
fn read_error_message(repo: &TestRepo, command: &str) -> String {
    repo.run_json(&[command])["error"]["message"].to_string()
}

#[test]
fn gitignore_and_tracking_determine_the_indexed_files() {
    let repo =
        TestRepo::new(&[("src/build/a.py", CODE), (".github/b.py", CODE), ("vendor/c.py", CODE)]);
    repo.write_file(".gitignore", "\u{feff}build/\r\n*.log\r\n");
    for path in ["src/build/untracked.py", "build/out.py", "x.log", "new.py"] {
        repo.write_file(path, CODE);
    }
    assert_eq!(
        list_indexed_paths(&repo),
        [".github/b.py", "new.py", "src/build/a.py", "vendor/c.py"]
    );

    repo.run_git(&["add", "--force", "build/out.py"]);
    repo.write_file(".git/info/exclude", "new.py\n");
    assert_eq!(
        list_indexed_paths(&repo),
        [".github/b.py", "build/out.py", "src/build/a.py", "vendor/c.py"]
    );
}

#[test]
fn index_reports_the_reason_for_each_skipped_path() {
    let repo = TestRepo::new(&[
        ("a.py", CODE),
        ("taskpack.toml", "[index]\nexclude = ['old/']\nmax_file_size = 9000\n"),
    ]);
    repo.write_file("image.png", b"needle\0");
    repo.write_file("bundle.js", "function needle(){};".repeat(300));
    repo.write_file("big.txt", "needle\n".repeat(2000));
    repo.write_file(".env", "needle=1");
    repo.write_file("deploy", concat!("-----BEGIN RSA PRIVATE", " KEY-----\nneedle"));
    repo.write_file("old/b.py", CODE);
    repo.write_file("env/pyvenv.cfg", "");
    repo.write_file("env/lib/c.py", CODE);
    repo.run_git(&["worktree", "add", "-q", "nested"]);
    assert_eq!(list_indexed_paths(&repo), ["a.py"]);
    insta::assert_snapshot!(list_skipped_paths(&repo).join("\n"), @r"
    .env credentials
    big.txt too_large
    bundle.js minified
    deploy credentials
    env installed
    image.png binary
    nested nested_checkout
    old excluded
    ");
}

#[cfg(unix)]
#[test]
fn symlinks_are_skipped() {
    let repo = TestRepo::new(&[("a.py", CODE)]);
    fs::write(repo.get_sibling_path("outside.py"), CODE).unwrap();
    for (target, link) in [("outside.py", "b.py"), ("", "up")] {
        std::os::unix::fs::symlink(repo.get_sibling_path(target), repo.root.join(link)).unwrap();
    }
    assert_eq!(list_indexed_paths(&repo), ["a.py"]);
    assert_eq!(list_skipped_paths(&repo), ["b.py not_regular", "up not_regular"]);
}

#[test]
fn encoding_and_line_ends_do_not_affect_results() {
    let text = "# one\ndef needle():\n    return 'two'\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let repo = TestRepo::new(&[("a.py", text)]);
    let expected = repo.run_successfully(&["search", "needle two"]);
    for bytes in [
        text.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{text}").into_bytes(),
        utf16,
        [b"#\xe9", text.as_bytes()].concat(),
    ] {
        repo.write_file("a.py", bytes);
        assert_eq!(repo.run_successfully(&["search", "needle two"]), expected);
    }
}

#[test]
fn include_restricts_the_index_to_matching_files() {
    let repo = TestRepo::new(&[("src/a.py", CODE), ("lib/b.py", CODE)]);
    assert_eq!(list_indexed_paths(&repo).len(), 2);
    repo.write_file("taskpack.toml", "\u{feff}\r\n[index]\r\ninclude = ['./src']\r\n");
    assert_eq!(list_indexed_paths(&repo), ["src/a.py"]);
}

#[test]
fn misspelled_config_key_reports_its_line_and_a_suggestion() {
    let repo = TestRepo::new(&[("taskpack.toml", "[index]\n\nexlude = ['a']\n")]);
    let output = repo.run(&["index", "--json"]);
    let error = &output.parse_json()["error"];
    assert_eq!((output.exit_code, &error["hint"]), (2, &"did you mean `exclude`?".into()));
    assert!(
        error["message"].as_str().unwrap().starts_with("taskpack.toml:3: unknown field `exlude`")
    );
}

#[test]
#[cfg(unix)]
fn config_symlink_inside_the_repository_is_followed() {
    let repo = TestRepo::new(&[
        ("a.py", CODE),
        ("b.py", CODE),
        ("etc/config", "index.exclude = ['b.py']"),
    ]);
    std::os::unix::fs::symlink("etc/config", repo.root.join("taskpack.toml")).unwrap();
    assert_eq!(list_indexed_paths(&repo), ["a.py"]);
}

#[test]
#[cfg(unix)]
fn config_symlink_out_of_the_repository_is_an_error() {
    let repo = TestRepo::new(&[("a.py", CODE)]);
    let target = repo.get_sibling_path("config");
    fs::write(&target, "").unwrap();
    std::os::unix::fs::symlink(target, repo.root.join("taskpack.toml")).unwrap();
    assert!(read_error_message(&repo, "index").contains("outside the repository"));
}

#[test]
fn oversized_config_is_an_error() {
    let repo = TestRepo::new(&[("a.py", CODE)]);
    repo.write_file("taskpack.toml", " ".repeat(5 << 20));
    assert!(read_error_message(&repo, "index").contains("exceeds the limit"));
}

#[test]
fn negated_exclude_pattern_includes_a_file_again() {
    let config = "index.exclude = ['*.py', '!b.py']";
    let repo = TestRepo::new(&[("a.py", CODE), ("b.py", CODE), ("taskpack.toml", config)]);
    assert_eq!(list_indexed_paths(&repo), ["b.py"]);
}

#[test]
fn include_that_matches_no_file_is_an_error() {
    let repo = TestRepo::new(&[("a.py", CODE)]);
    assert_eq!(list_indexed_paths(&repo), ["a.py"]);
    repo.write_file("taskpack.toml", "index.include = ['src']");
    // The second run uses the cached index.
    for _ in 0..2 {
        let message = read_error_message(&repo, "scan");
        assert!(message.contains("index.include"), "{message}");
    }
}

#[test]
fn tracked_directory_is_indexed_despite_a_stray_git_file() {
    let repo = TestRepo::new(&[("suite/a.py", CODE)]);
    repo.write_file("suite/.git", "gitdir: ../.git/modules/suite\n");
    assert_eq!(list_indexed_paths(&repo), ["suite/a.py"]);
}

#[test]
fn indexing_outside_git_creates_no_file_in_the_tree() {
    let repo = TestRepo::without_git(&[("a.py", CODE), ("b.py", CODE), (".gitignore", "b.py")]);
    assert_eq!(list_indexed_paths(&repo), ["a.py"]);
    assert_eq!(fs::read_dir(&repo.root).unwrap().count(), 3);
}

#[test]
fn empty_repository_has_an_empty_index() {
    let repo = TestRepo::without_git(&[]);
    repo.run_git(&["init", "-q"]);
    assert_eq!(repo.run_json(&["index"])["files"], 0);
    assert_eq!(repo.run(&["search", "needle"]).exit_code, 1);
}

/// Runs `search needle` with `options` in the directory `sub`, and returns the result paths.
fn search_from_subdirectory(options: &[&str]) -> Vec<String> {
    let repo = TestRepo::new(&[("a.py", CODE), ("sub/b.py", CODE)]);
    let mut command = repo.build_command(&["search", "needle", "--json"]);
    command.args(options).current_dir(repo.root.join("sub"));
    extract_field(&run_with_input(&mut command, "").parse_json()["results"], "path")
}

#[test]
fn command_in_a_subdirectory_covers_the_whole_tree() {
    assert_eq!(search_from_subdirectory(&[]), ["a.py", "sub/b.py"]);
}

#[test]
fn relative_path_argument_starts_at_the_working_directory() {
    assert_eq!(search_from_subdirectory(&["--path", "."]), ["sub/b.py"]);
}

#[test]
fn linked_worktree_seeds_a_separate_index_from_the_main_worktree() {
    let repo = TestRepo::new(&[("a.py", CODE), ("b.py", "pass\n")]);
    repo.run_git(&["worktree", "add", "-q", "linked"]);
    repo.write_file("linked/b.py", CODE);
    assert_eq!(list_indexed_paths(&repo), ["a.py"]);
    assert_eq!(repo.run_json(&["index", "--repo", "linked"])["parsed"], 1);
    assert_eq!(
        extract_field(&repo.run_json(&["search", "needle", "--repo", "linked"])["results"], "path"),
        ["a.py", "b.py"]
    );
}

#[test]
fn unwritable_git_directory_falls_back_to_the_user_cache() {
    // Permissions do not restrict root, so a regular file blocks the creation of the directory.
    let repo = TestRepo::new(&[("a.py", CODE)]);
    repo.write_file(".git/taskpack", "");
    assert_eq!(list_indexed_paths(&repo), ["a.py"]);
    assert_eq!(repo.run_json(&["index"])["parsed"], 0);
}

#[test]
fn cache_directory_inside_the_tree_is_not_indexed() {
    let repo = TestRepo::new(&[("a.py", CODE)]);
    let mut command = repo.build_command(&["index", "--json"]);
    command.env("TASKPACK_CACHE_DIR", "cache");
    for expected_parsed_count in [1, 0, 0] {
        let response = run_with_input(&mut command, "").parse_json();
        assert_eq!([&response["parsed"], &response["files"]], [expected_parsed_count, 1]);
    }
    assert!(!repo.root.join(".git/taskpack").exists());
}

#[test]
fn home_directory_and_file_system_root_are_rejected() {
    let repo = TestRepo::without_git(&[]);
    for directory in [repo.get_home_dir().to_str().unwrap(), "/"] {
        let output = repo.run(&["index", "--repo", directory]);
        assert!(output.exit_code == 2 && output.stderr.contains("refusing"), "{output:?}");
    }
}
