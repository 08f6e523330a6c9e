//! Git's ignore configuration, workspaces with several repositories, and git failures.

use std::fs;

use super::{CODE, list_indexed_paths};
use crate::repo::{TestRepo, extract_field, run_with_input};

/// Commits all changes of the repository at `directory` with `message`.
fn commit_changes_in_directory(repo: &TestRepo, directory: &str, message: &str) {
    repo.run_git(&["-C", directory, "add", "--all"]);
    let identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.invalid"];
    repo.run_git(&[&identity[..], &["-C", directory, "commit", "-qm", message]].concat());
}

fn init_nested_repository(repo: &TestRepo, directory: &str) {
    repo.run_git(&["init", "-q", directory]);
    commit_changes_in_directory(repo, directory, "Start");
}

/// Creates one workspace for each kind of inner repository, with `files` committed in `inner/`.
fn create_workspaces(files: &[(&str, &str)]) -> [TestRepo; 3] {
    let [member, nested, submodule] =
        [TestRepo::without_git(&[]), TestRepo::new(&[]), TestRepo::new(&[])];
    for repo in [&member, &nested, &submodule] {
        for (path, text) in files {
            repo.write_file(&format!("inner/{path}"), text);
        }
        init_nested_repository(repo, "inner");
    }
    submodule.run_git(&["submodule", "-q", "add", "./inner", "inner"]);
    submodule.run_git(&["submodule", "-q", "absorbgitdirs"]);
    submodule.commit_all("Add a submodule");
    [member, nested, submodule]
}

#[test]
fn excludes_file_follows_every_change_of_git_configuration() {
    let repo = TestRepo::new(&[("tracked.py", CODE)]);
    for name in ["a", "b", "c"] {
        repo.write_file(&format!("{name}.py"), CODE);
        fs::write(repo.get_home_dir().join(name), format!("{name}.py\ntracked.py\n")).unwrap();
    }
    repo.run_git(&["config", "--global", "include.path", "included"]);
    assert_eq!(list_indexed_paths(&repo), ["a.py", "b.py", "c.py", "tracked.py"]);

    fs::write(repo.get_home_dir().join("included"), "[core]\nexcludesFile = ~/a # comment\n")
        .unwrap();
    assert_eq!(list_indexed_paths(&repo), ["b.py", "c.py", "tracked.py"]);

    repo.run_git(&["config", "includeIf.onbranch:topic.path", "~/topic"]);
    fs::write(repo.get_home_dir().join("topic"), "[core]\nexcludesFile = ~/b\n").unwrap();
    assert_eq!(list_indexed_paths(&repo), ["b.py", "c.py", "tracked.py"]);
    repo.run_git(&["symbolic-ref", "HEAD", "refs/heads/topic"]);
    assert_eq!(list_indexed_paths(&repo), ["a.py", "c.py", "tracked.py"]);

    repo.run_git(&["symbolic-ref", "HEAD", "refs/heads/main"]);
    repo.run_git(&["config", "core.excludesFile", "~/c"]);
    assert_eq!(list_indexed_paths(&repo), ["a.py", "b.py", "tracked.py"]);
    fs::write(repo.get_home_dir().join("c"), "?.PY\n").unwrap();
    repo.run_git(&["config", "core.ignoreCase", "false"]);
    assert_eq!(list_indexed_paths(&repo), ["a.py", "b.py", "c.py", "tracked.py"]);
    repo.run_git(&["config", "core.ignoreCase", "yes"]);
    assert_eq!(list_indexed_paths(&repo), ["tracked.py"]);
}

#[cfg(unix)]
#[test]
fn patterns_match_the_same_files_as_in_git() {
    let patterns = r"*.{js,css} {a,b} a{ a} [[:digit:]] [![:alpha:]] [[:bogus:]] [a-c] [c-a] []a]
        [!]a] [\]] [a\-c] [a-] [-a] [\!] [^a] [a a\ \!a \#a a** **a d/**/a d/* /a d/ ? a\{ [{]";
    let names = r"a b c 1 - ] ! a.js a.{js,css} {a,b} a{ a} [a !a #a d/a d/e/a";
    let repo = TestRepo::new(&[]);
    let patterns: Vec<&str> = patterns.split_whitespace().chain(["a\\ ", "a  ", "a\t"]).collect();
    for (number, pattern) in patterns.iter().enumerate() {
        repo.write_file(&format!("{number}/.gitignore"), format!("{pattern}\n.gitignore\n"));
        for name in names.split(' ').chain(["a ", "a\t"]) {
            // A binary file is listed by `index --json` without being parsed.
            repo.write_file(&format!("{number}/{name}"), "\0");
        }
    }
    let indexed = extract_field(&repo.run_json(&["index"])["skipped"], "path");
    let listing = repo.run_git(&["ls-files", "-z", "--others", "--exclude-standard"]);
    for (number, pattern) in patterns.iter().enumerate() {
        let prefix = format!("{number}/");
        let expected: Vec<_> =
            listing.split('\0').filter(|path| path.starts_with(&prefix)).collect();
        let actual: Vec<_> = indexed.iter().filter(|path| path.starts_with(&prefix)).collect();
        assert_eq!(actual, expected, "{pattern:?}");
    }
}

#[test]
fn each_repository_has_its_own_ignore_rules_and_tracked_files() {
    for repo in create_workspaces(&[("a.py", CODE), ("generated/b.py", CODE)]) {
        repo.write_file(".gitignore", "new.py\n");
        repo.write_file("inner/.gitignore", "generated/\n");
        for path in ["new.py", "inner/new.py", "inner/scratch.py", "inner/generated/c.py"] {
            repo.write_file(path, CODE);
        }
        let expected = ["inner/a.py", "inner/generated/b.py", "inner/new.py", "inner/scratch.py"];
        assert_eq!(list_indexed_paths(&repo), expected);

        let exclude_file = repo.get_sibling_path("excludes");
        fs::write(&exclude_file, "scratch.py\n").unwrap();
        repo.run_git(&[
            "-C",
            "inner",
            "config",
            "core.excludesFile",
            exclude_file.to_str().unwrap(),
        ]);
        assert_eq!(list_indexed_paths(&repo), expected[..3]);

        repo.run_git(&["-C", "inner", "rm", "-q", "--cached", "generated/b.py"]);
        assert_eq!(list_indexed_paths(&repo), ["inner/a.py", "inner/new.py"]);
    }
}

#[test]
fn imports_resolve_into_a_submodule_only_while_it_is_checked_out() {
    let [_, _, repo] = create_workspaces(&[("tax.ts", "export function needle() {}\n")]);
    repo.write_file(
        "main.ts",
        "import { needle } from './inner/tax';\nfunction run() { needle(); }\n",
    );
    let list_callees = || {
        let graph = repo.run_json(&["graph", "export", "--level", "symbol", "--format", "json"]);
        extract_field(&graph["edges"], "to")
    };
    let callee = "inner/tax.ts::needle".to_owned();
    assert!(list_callees().contains(&callee));
    repo.run_git(&["submodule", "-q", "deinit", "--force", "inner"]);
    assert!(!list_callees().contains(&callee));
}

#[test]
fn ranking_uses_the_history_and_status_of_an_inner_repository() {
    let code = "def apply(rule):\n    return rule\n";
    for repo in create_workspaces(&[("east.py", code), ("north.py", code), ("west.py", code)]) {
        let get_top_file = || {
            let pack = repo.run_json(&["prepare", "rounding goes wrong when we apply a rule"]);
            extract_field(&pack["files"], "path").remove(0)
        };
        assert_eq!(get_top_file(), "inner/east.py");
        repo.write_file("inner/west.py", format!("{code}\n"));
        assert_eq!(get_top_file(), "inner/west.py");
        repo.write_file("inner/west.py", code);
        repo.write_file("inner/north.py", format!("{code}\n"));
        commit_changes_in_directory(&repo, "inner", "Fix rounding");
        assert_eq!(get_top_file(), "inner/north.py");
    }
}

#[test]
fn warm_commands_start_no_git_process() {
    for repo in create_workspaces(&[("a.py", CODE)]) {
        // A file modified within the last clock tick has a racy fingerprint, so the first runs may
        // miss the cache.
        let trace = repo.get_sibling_path("trace");
        let is_warm = (0..200).any(|_| {
            fs::write(&trace, "").unwrap();
            for command in ["prepare", "search"] {
                let output = run_with_input(
                    repo.build_command(&[command, "needle"]).env("GIT_TRACE", &trace),
                    "",
                );
                assert_eq!(output.exit_code, 0, "{output:?}");
            }
            fs::read(&trace).unwrap().is_empty()
        });
        assert!(is_warm);
    }
}

#[test]
fn safe_directory_rejection_is_an_error_that_names_the_setting() {
    let repo = TestRepo::new(&[("a.py", CODE)]);
    let mut command = repo.build_command(&["search", "needle"]);
    let output = run_with_input(command.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"), "");
    assert!(output.exit_code == 2 && output.stderr.contains("safe.directory"), "{output:?}");
}

#[test]
fn unreadable_history_is_reported_in_the_pack() {
    let repo = TestRepo::new(&[("a.py", CODE)]);
    let parent = repo.run_git(&["rev-parse", "HEAD"]);
    repo.commit_all("Second");
    let (directory, file) = parent.trim().split_at(2);
    fs::remove_file(repo.root.join(format!(".git/objects/{directory}/{file}"))).unwrap();
    let pack = repo.run_json(&["prepare", "needle"]);
    assert_eq!(extract_field(&pack["files"], "path"), ["a.py"]);
    assert!(pack["warnings"].to_string().contains("ranked without history: git failed"), "{pack}");
}

#[test]
fn partial_and_shallow_clones_are_ranked_without_a_warning() {
    let repo = TestRepo::new(&[("a.py", "pass\n")]);
    repo.write_file("a.py", CODE);
    repo.commit_all("Add the function");
    repo.run_git(&["config", "uploadpack.allowFilter", "true"]);
    for (number, option) in
        ["--filter=blob:none", "--filter=tree:0", "--depth=1"].iter().enumerate()
    {
        let clone = repo.get_sibling_path(&number.to_string());
        repo.run_git(&["clone", "-q", "--no-local", option, ".", clone.to_str().unwrap()]);
        let pack = repo.run_json(&["prepare", "needle", "--repo", clone.to_str().unwrap()]);
        assert_eq!(extract_field(&pack["files"], "path"), ["a.py"]);
        assert!(!pack.to_string().contains("ranked without"), "{pack}");
    }
}

#[test]
fn lfs_file_is_changed_only_if_it_differs_from_its_pointer() {
    let pointer = "version https://git-lfs.github.com/spec/v1\n\
        oid sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\nsize 3\n";
    let repo = TestRepo::new(&[(".gitattributes", "*.csv filter=lfs\n"), ("rates.csv", pointer)]);
    repo.run_git(&["config", "filter.lfs.clean", "false"]);
    repo.write_file("rates.csv", "abc");
    assert!(!repo.run_json(&["impact"]).to_string().contains("rates.csv"));
    repo.write_file("rates.csv", "abd");
    assert!(repo.run_json(&["impact"]).to_string().contains("rates.csv"));
}
