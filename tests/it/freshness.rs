//! The index is never stale, and tolerates concurrent commands, killed processes and corruption.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use serde_json::Value;

use crate::repo::{TestRepo, run_with_input};

const NAMES: [&str; 6] = ["alpha", "bravo", "delta", "gamma", "kappa", "omega"];
/// The root, followed by its subdirectories.
const DIRECTORIES: [&str; 4] = ["", "pkg/", "pkg/sub/", "web/"];
/// The commands whose output must not depend on how the index was built.
const QUERIES: [&[&str]; 5] = [
    &["search", "alpha bravo delta gamma", "--limit", "99"],
    &["search", "omegas"],
    &["prepare", "`alpha` breaks when Bravo calls kappa", "--explain"],
    &["graph", "export", "--level", "symbol", "--format", "json"],
    &["impact"],
];
/// A delay after which the fingerprint of a changed path is no longer racy.
const RACY_INTERVAL: Duration = Duration::from_millis(30);

fn choose_name(rng: &mut Rng) -> &'static str {
    NAMES[rng.usize(..NAMES.len())]
}

fn choose_subdirectory(rng: &mut Rng) -> &'static str {
    DIRECTORIES[rng.usize(1..DIRECTORIES.len())]
}

/// Returns the path and the text of a file whose imports and calls refer to other generated files.
fn generate_file(rng: &mut Rng) -> (String, String) {
    let [stem, module, imported, defined, method] = std::array::from_fn(|_| choose_name(rng));
    let (extension, text) = match rng.u8(..5) {
        0 => (
            "py",
            format!(
                "from .{module} import *\nfrom {module} import {imported}\n\n\
                 def {defined}():\n    return {imported}().{method}()\n"
            ),
        ),
        1 => (
            "py",
            format!(
                "from pkg import {module}\n\nclass {defined}({module}.{imported}):\n    \
                 def {method}(self):\n        self.{imported}()\n"
            ),
        ),
        2 | 3 => (
            "ts",
            format!(
                "import {{ {imported} as x }} from './{module}';\nexport * from './{method}';\n\
                 export function {defined}() {{ x(); }}\n"
            ),
        ),
        _ => ("md", format!("# {defined}\n\nOn {imported} and {method}.\n")),
    };
    let directory = DIRECTORIES[rng.usize(..DIRECTORIES.len())];
    (format!("{directory}{stem}.{extension}"), text)
}

fn create_random_repo(rng: &mut Rng, file_count: usize) -> TestRepo {
    let repo = TestRepo::new(&[]);
    for _ in 0..file_count {
        let (path, text) = generate_file(rng);
        repo.write_file(&path, text);
    }
    repo
}

/// Lists the absolute paths of the files of `repo`, except for ignore files.
fn list_source_files(repo: &TestRepo) -> Vec<PathBuf> {
    repo.run_git(&["ls-files", "--cached", "--others", "--exclude=.gitignore"])
        .lines()
        .filter(|path| !path.ends_with(".gitignore"))
        .map(|path| repo.root.join(path))
        .filter(|path| path.exists())
        .collect()
}

/// Replaces `old_name` with `new_name` in the file `path`, and restores its mtime.
fn replace_name_preserving_mtime(path: &Path, old_name: &str, new_name: &str) {
    let mtime = path.metadata().unwrap().modified().unwrap();
    fs::write(path, fs::read_to_string(path).unwrap().replace(old_name, new_name)).unwrap();
    File::options().write(true).open(path).unwrap().set_modified(mtime).unwrap();
}

/// Writes `text` to a temporary file and renames the file to `path`, simulating an editor's atomic
/// save.
fn save_file_by_rename(path: &Path, text: &str) {
    let temp_path = path.with_extension("tmp");
    fs::write(&temp_path, text).unwrap();
    fs::rename(temp_path, path).unwrap();
}

/// Restores the committed text of random files without updating git's index.
fn revert_random_files(repo: &TestRepo, rng: &mut Rng) {
    for path in repo.run_git(&["ls-tree", "-r", "--name-only", "HEAD"]).lines() {
        if path.contains(choose_name(rng)) {
            repo.write_file(path, repo.run_git(&["show", &format!("HEAD:{path}")]));
        }
    }
}

/// Adds, edits, renames, deletes or ignores a random file or directory of `repo`.
fn apply_random_change(repo: &TestRepo, rng: &mut Rng) {
    let existing_file = rng.choice(list_source_files(repo));
    let (new_path, text) = generate_file(rng);
    let directory = choose_subdirectory(rng);
    match (rng.u8(..15), existing_file) {
        (0, Some(path)) => fs::remove_file(path).unwrap(),
        (1, Some(path)) => {
            repo.write_file(&new_path, "");
            fs::rename(path, repo.root.join(new_path)).unwrap();
        }
        (2 | 3, Some(path)) => {
            replace_name_preserving_mtime(&path, choose_name(rng), choose_name(rng))
        }
        (4, _) => repo.write_file(".gitignore", ["", "sub/", "*.ts", "/alpha.*"][rng.usize(..4)]),
        (5, _) => {
            let patterns = format!("{}.*\n!*.ts\n", choose_name(rng));
            repo.write_file(&format!("{directory}.gitignore"), patterns);
        }
        (6, _) => {
            // A rename onto a non-empty directory fails and changes nothing.
            let _ = fs::rename(repo.root.join(directory), repo.root.join(choose_subdirectory(rng)));
        }
        (7 | 8, Some(path)) => save_file_by_rename(&path, &text),
        (9 | 10, _) => revert_random_files(repo, rng),
        _ => repo.write_file(&new_path, text),
    }
}

/// Returns the JSON output of each query in `QUERIES`. `cache_dir`, if set, overrides the index
/// location.
fn run_queries(repo: &TestRepo, cache_dir: Option<&Path>) -> Vec<String> {
    let mut responses = Vec::new();
    for query in QUERIES {
        let mut command = repo.build_command(query);
        if let Some(cache_dir) = cache_dir {
            command.env("TASKPACK_CACHE_DIR", cache_dir);
        }
        let output = run_with_input(command.arg("--json"), "");
        assert!(output.exit_code < 2, "{query:?}: {output:?}");
        responses.push(output.stdout);
    }
    responses
}

/// Returns the output of `QUERIES` on an index that one thread built from scratch.
fn run_queries_on_fresh_index(repo: &TestRepo) -> Vec<String> {
    let cache_dir = tempfile::tempdir().unwrap();
    let mut command = repo.build_command(&["index", "--rebuild"]);
    command.env("TASKPACK_CACHE_DIR", cache_dir.path()).env("RAYON_NUM_THREADS", "1");
    assert_eq!(run_with_input(&mut command, "").exit_code, 0);
    run_queries(repo, Some(cache_dir.path()))
}

fn build_index_with_threads(repo: &TestRepo, thread_count: usize) -> Value {
    let mut command = repo.build_command(&["index", "--json"]);
    run_with_input(command.env("RAYON_NUM_THREADS", thread_count.to_string()), "").parse_json()
}

/// Runs taskpack with `args` and returns the git commands that it started, except for `git config`.
fn trace_git_commands(repo: &TestRepo, args: &[&str]) -> Vec<String> {
    thread::sleep(RACY_INTERVAL);
    let trace_path = repo.get_sibling_path("trace");
    fs::write(&trace_path, "").unwrap();
    let output = run_with_input(repo.build_command(args).env("GIT_TRACE", &trace_path), "");
    assert!(output.exit_code < 2, "{output:?}");

    let trace = fs::read_to_string(trace_path).unwrap();
    let commands = trace.lines().filter_map(|line| Some(line.split_once(": git ")?.1));
    commands.filter(|command| !command.starts_with("config")).map(str::to_owned).collect()
}

/// Creates a repository whose index, history and git status are cached.
fn create_warm_repo() -> TestRepo {
    let repo =
        TestRepo::new(&[("a.py", "def f():\n    pass\n"), ("pkg/b.py", "def g():\n    pass\n")]);
    trace_git_commands(&repo, &["prepare", "f"]);
    repo
}

/// Lists the non-empty files of the index directory of `repo`, sorted.
fn list_cache_files(repo: &TestRepo) -> Vec<PathBuf> {
    let entries = fs::read_dir(repo.root.join(".git/taskpack/index")).unwrap();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.metadata().unwrap().len() > 0);
    files.sort();
    files
}

#[test]
fn updated_index_gives_the_same_results_as_a_fresh_index() {
    for seed in 0..3 {
        let mut rng = Rng::with_seed(seed);
        let repo = create_random_repo(&mut rng, 30);
        for step in 0..16 {
            if seed > 0 && step % 10 == 0 {
                repo.commit_all("Update files");
            }
            for _ in 0..rng.u8(1..4) {
                apply_random_change(&repo, &mut rng);
            }
            let actual = run_queries(&repo, None);
            assert_eq!(actual, run_queries_on_fresh_index(&repo), "seed {seed}, step {step}");
        }
    }
}

#[test]
fn edit_inside_a_function_parses_and_resolves_one_file() {
    let repo =
        TestRepo::new(&[("a.py", "def f():\n    print(1)\n"), ("b.py", "from a import f\nf()\n")]);
    repo.run_successfully(&["index"]);

    repo.write_file("a.py", "\ndef f():\n    print(2)\n    print(3)\n");

    let response = repo.run_json(&["index"]);
    assert_eq!([&response["parsed"], &response["resolved"]], [1, 1]);
}

#[test]
fn edit_parses_one_file_after_a_build_on_many_threads() {
    let repo = TestRepo::new(&[]);
    for number in 0..200 {
        repo.write_file(&format!("file{number}.py"), "def f():\n    pass\n".repeat(50));
    }
    build_index_with_threads(&repo, 24);

    repo.write_file("file0.py", "def g():\n    pass\n");

    let response = build_index_with_threads(&repo, 24);
    assert_eq!([&response["parsed"], &response["resolved"]], [1, 1]);
}

#[test]
fn commands_on_an_unchanged_tree_run_no_git_command() {
    let repo = create_warm_repo();
    for args in [&["prepare", "f"][..], &["impact"], &["resume", "--task", "fix f"]] {
        assert_eq!(trace_git_commands(&repo, args), [""; 0], "{args:?}");
    }
}

#[test]
fn git_status_after_an_edit_covers_only_the_edited_file() {
    let repo = create_warm_repo();

    save_file_by_rename(&repo.root.join("pkg/b.py"), "def g():\n    return 1\n");

    assert_eq!(trace_git_commands(&repo, &["search", "g"]), [""; 0]);
    let commands = trace_git_commands(&repo, &["prepare", "g"]);
    assert!(matches!(&commands[..], [command] if command.ends_with("-- pkg/b.py")), "{commands:?}");
}

#[test]
fn compaction_bounds_the_number_of_cache_files() {
    let repo = TestRepo::new(&[]);
    for number in 0..40 {
        repo.write_file(&format!("file{number}.py"), "def f():\n    pass\n");
        repo.run_successfully(&["index"]);
    }
    let cache_files = list_cache_files(&repo);
    assert!(cache_files.len() < 20, "{cache_files:?}");
}

#[test]
fn concurrent_commands_give_the_same_results() {
    const THREAD_COUNT: usize = 8;
    let repo = create_random_repo(&mut Rng::with_seed(4), 60);
    let results: Vec<_> = thread::scope(|scope| {
        let handles: Vec<_> =
            (0..THREAD_COUNT).map(|_| scope.spawn(|| run_queries(&repo, None))).collect();
        handles.into_iter().map(|handle| handle.join().unwrap()).collect()
    });
    assert_eq!(results, vec![run_queries_on_fresh_index(&repo); THREAD_COUNT]);
}

#[test]
fn killing_a_rebuild_does_not_affect_later_results() {
    let repo = create_random_repo(&mut Rng::with_seed(5), 200);
    let expected = run_queries_on_fresh_index(&repo);
    for delay_ms in [2, 5, 10, 20, 40, 80] {
        let mut child =
            repo.build_command(&["index", "--rebuild"]).stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(Duration::from_millis(delay_ms));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(run_queries(&repo, None), expected, "killed after {delay_ms} ms");
    }
}

#[test]
fn corrupt_index_is_rebuilt() {
    #[derive(Clone, Copy, Debug)]
    enum CorruptionKind {
        BitFlip,
        Truncation,
        EmptyFile,
    }

    let mut rng = Rng::with_seed(6);
    let repo = create_random_repo(&mut rng, 7);
    let expected = run_queries(&repo, None);
    for corruption in
        [CorruptionKind::BitFlip, CorruptionKind::Truncation, CorruptionKind::EmptyFile]
    {
        // Each rebuild can rename the files, so they are listed again.
        for index in 0..list_cache_files(&repo).len() {
            let path = &list_cache_files(&repo)[index];
            let mut bytes = fs::read(path).unwrap();
            let offset = rng.usize(..bytes.len());
            match corruption {
                CorruptionKind::BitFlip => bytes[offset] ^= 0x40,
                CorruptionKind::Truncation => bytes.truncate(offset),
                CorruptionKind::EmptyFile => bytes.clear(),
            }
            fs::write(path, bytes).unwrap();
            assert_eq!(run_queries(&repo, None), expected, "{path:?}, {corruption:?}");
        }
    }
}
