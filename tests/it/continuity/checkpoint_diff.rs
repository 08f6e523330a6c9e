//! Tests that the diff of a checkpoint applies with `git apply` and lists its omissions.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::repo::TestRepo;

/// Saves a checkpoint diff, discards the uncommitted changes in `repo` and applies the diff.
/// Returns the diff's text.
fn save_and_apply_diff(repo: &TestRepo) -> String {
    let status = repo.run_git(&["status", "--porcelain"]);
    let checkpoint = repo.run_json(&["checkpoint", "--diff"]);
    let id = checkpoint["id"].as_str().unwrap_or_else(|| panic!("{checkpoint}"));
    assert_eq!(repo.run_git(&["status", "--porcelain"]), status);
    let diff = repo.run_successfully(&["memory", "show", id, "--diff"]);
    fs::write(repo.get_sibling_path("saved.diff"), &diff).unwrap();
    repo.run_git(&["reset", "-q", "--hard"]);
    repo.run_git(&["clean", "-qfd"]);
    repo.run_git(&["apply", "../saved.diff"]);
    diff
}

#[test]
fn diff_restores_every_kind_of_file() {
    let repo =
        TestRepo::new(&[("edited.py", "a = 1\n"), ("deleted.py", "b\n"), ("old.bin", "\0\x01")]);
    let mut random = fastrand::Rng::with_seed(1);
    let image: Vec<u8> = (0..500_000).map(|_| random.u8(..)).collect();
    let files: [(&str, &[u8]); 11] = [
        ("image.png", &image),
        (".gitattributes", b"*.txt diff=python\n"),
        ("edited.py", b"a = 2"),
        ("old.bin", b"\0\x02\xff"),
        ("new.bin", b"\0\xfe\n\n"),
        ("crlf.bat", b"one\r\n\ttwo\x1b[0m\r\n"),
        ("latin1.txt", b"caf\xe9\n"),
        ("package/__init__.py", b""),
        ("a \"quoted\" caf\u{e9}.txt", b"diff --git a/x b/x\n@@ -1 +1 @@\n"),
        ("notebook.ipynb", br#"{"cells":[{"cell_type":"code","source":["x=1"]}],"nbformat":4}"#),
        ("run.sh", b"true\n"),
    ];
    for (path, content) in files {
        repo.write_file(path, content);
    }
    fs::set_permissions(repo.root.join("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::remove_file(repo.root.join("deleted.py")).unwrap();
    symlink("edited.py", repo.root.join("link")).unwrap();

    let diff = save_and_apply_diff(&repo);
    assert!(diff.starts_with("diff --git"), "{diff:.500}");
    for (path, expected) in files {
        assert_eq!(fs::read(repo.root.join(path)).unwrap(), expected, "{path}");
    }
    assert_ne!(fs::metadata(repo.root.join("run.sh")).unwrap().permissions().mode() & 0o100, 0);
    assert!(!repo.root.join("deleted.py").exists() && repo.root.join("link").is_symlink());
}

#[test]
fn diff_applies_before_the_first_commit() {
    let repo = TestRepo::without_git(&[("staged.py", "a = 1\n"), ("untracked.py", "b = 1\n")]);
    repo.run_git(&["init", "-q"]);
    repo.run_git(&["add", "staged.py"]);
    save_and_apply_diff(&repo);
    assert!(repo.root.join("staged.py").exists() && repo.root.join("untracked.py").exists());
}

#[test]
fn diff_with_secrets_applies_and_lists_its_omissions() {
    let token = format!("ghp_{}", "Zq8xV3mKt7RwN2pLc9YhB4dFj6Gs1TaE5uXo");
    let filler = "pass\n".repeat(10);
    let repo = TestRepo::new(&[("context.py", &format!("a = 1\nb = '{token}'\n{filler}c = 1\n"))]);
    repo.write_file("context.py", format!("a = 2\nb = '{token}'\n{filler}c = 2\n"));
    repo.write_file("added.py", format!("d = '{token}'\ne = 1\n"));
    repo.write_file("data.bin", format!("\0 {token}"));
    repo.write_file(".env", "A=1\n");

    let diff = save_and_apply_diff(&repo);
    assert!(!diff.contains(&token) && diff.contains("# +a = 2"), "{diff}");
    for omission in [".env", "data.bin", "a hunk of context.py", "secret values in added.py"] {
        assert!(diff.contains(&format!("# This diff lacks {omission} (")), "{diff}");
    }
    let read_file = |path| fs::read_to_string(repo.root.join(path)).unwrap();
    assert_eq!(read_file("context.py"), format!("a = 1\nb = '{token}'\n{filler}c = 2\n"));
    assert!(read_file("added.py").ends_with("\ne = 1\n"));
}

#[test]
fn checkpoint_reports_the_commit_of_a_submodule_as_an_omission() {
    let library = TestRepo::new(&[("lib.py", "a = 1\n")]);
    library.commit_all("Second");
    let repo = TestRepo::new(&[]);
    let url = library.root.to_str().unwrap();
    repo.run_git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", url, "library"]);
    repo.commit_all("Add the library");
    repo.run_git(&["-C", "library", "checkout", "-q", "HEAD~1"]);
    let stdout = repo.run_successfully(&["checkpoint", "--diff"]);
    assert!(stdout.contains("omits library (the commit of a submodule)"), "{stdout}");
}

#[test]
fn diff_lists_skip_worktree_edit_as_omission() {
    let repo = TestRepo::new(&[("local.py", "a = 1\n"), ("edited.py", "b = 1\n")]);
    repo.run_git(&["update-index", "--skip-worktree", "local.py"]);
    repo.write_file("local.py", "a = 2\n");
    repo.write_file("edited.py", "b = 2\n");
    assert!(
        save_and_apply_diff(&repo).starts_with("# This diff lacks local.py (marked skip-worktree")
    );
}
