//! Tests of creating, binding and removing the worktrees of tasks.

use std::fs;

use super::{create_sample_repo, run_script};

#[test]
fn created_worktree_selects_its_task() {
    run_script(
        &create_sample_repo(),
        "ada task create totals
         ada worktree create totals --path ../side --dry-run
         ada worktree list => 0 No worktrees
         ada worktree create totals --path ../side --branch side
         ada worktree create totals => 3 already has
         ada --repo ../side resume => 0 (in progress, ada) totals
         ada resume --dry-run => 0 Task: none",
    );
}

#[test]
fn remove_requires_owner_and_no_unsaved_work() {
    let repo = create_sample_repo();
    repo.write_file(".gitignore", ".env\nbuild/\n");
    repo.commit_all("Ignore");
    repo.run_git(&["config", "status.showUntrackedFiles", "no"]);
    run_script(
        &repo,
        "ada task create totals
         ada worktree create totals --path ../side --branch side
         ada --repo ../side resume
         bo worktree remove totals => 3 is managed by",
    );

    let worktree_root = repo.get_sibling_path("side");
    for path in ["draft.py", ".env"] {
        fs::write(worktree_root.join(path), "x = 1\n").unwrap();
        run_script(&repo, &format!("ada worktree remove totals => 3 uncommitted work: {path}"));
        fs::remove_file(worktree_root.join(path)).unwrap();
    }
    repo.run_git(&["-C", "../side", "commit", "-q", "--allow-empty", "-m", "Experiment"]);
    run_script(&repo, "ada worktree remove totals => 3 Experiment");

    repo.run_git(&["merge", "-q", "side"]);
    run_script(
        &repo,
        "ada worktree remove side
         ada task show totals => 0 !worktree
         ada doctor",
    );
    assert!(!worktree_root.exists());
}

#[test]
fn bind_requires_linked_worktree_without_other_task() {
    let repo = create_sample_repo();
    repo.run_git(&["worktree", "add", "-q", "../side"]);
    run_script(
        &repo,
        "ada task create totals
         ada task create post
         ada worktree bind totals => 2 not a linked worktree
         ada --repo ../side worktree bind totals
         ada worktree bind post --path ../side => 3 is bound to
         ada --repo ../side note todo Round => 0 on T-",
    );
}

#[test]
fn jj_repository_allows_bind_but_rejects_create_and_remove() {
    let repo = create_sample_repo();
    repo.run_git(&["worktree", "add", "-q", "../side"]);
    fs::create_dir(repo.root.join(".jj")).unwrap();
    run_script(
        &repo,
        "ada task create totals
         ada task create post
         ada --repo ../side worktree bind totals
         ada worktree create post => 2 jj
         ada worktree remove totals --force => 2 jj",
    );
}

#[cfg(unix)]
#[test]
fn create_runs_no_git_hook() {
    use std::os::unix::fs::PermissionsExt;
    let repo = create_sample_repo();
    let hook_path = ".git/hooks/post-checkout";
    repo.write_file(hook_path, "#!/bin/sh\ntouch ../ran\n");
    fs::set_permissions(repo.root.join(hook_path), fs::Permissions::from_mode(0o755)).unwrap();
    run_script(
        &repo,
        "ada task create 'Add up: all!'\nada worktree create 'Add up: all!' => 0 -add-up-all) ",
    );
    assert!(!repo.get_sibling_path("ran").exists());
}

#[test]
fn doctor_releases_only_orphaned_task_and_cancels_its_handoff() {
    let repo = create_sample_repo();
    repo.run_git(&["worktree", "add", "-q", "../side"]);
    run_script(
        &repo,
        "ada resume --task totals
         lea --repo ../side task edit totals --priority high
         bo --repo ../side resume --task post
         bo --repo ../side handoff create --to cy Yours",
    );
    repo.run_git(&["worktree", "remove", "../side"]);
    run_script(
        &repo,
        "lea doctor --fix
         lea task show totals => 0 (in progress, high, ada)
         lea task show post => 0 (ready) post
         lea handoff list => 0 No handoffs",
    );
}

#[test]
fn remove_rejects_ignored_files_that_cannot_be_regenerated() {
    let repo = create_sample_repo();
    repo.write_file(".gitignore", "local/\nbuild/\nnode_modules/\n.env\n*.pyc\n");
    repo.commit_all("Ignore");
    run_script(&repo, "ada task create totals\nada worktree create totals --path ../side");
    for path in ["local/deep/.env", "local/notes.md", "build/signing.key"] {
        repo.write_file(&format!("../side/{path}"), "A=1\n");
        run_script(&repo, &format!("ada worktree remove totals => 3 uncommitted work: {path}"));
        fs::remove_file(repo.get_sibling_path("side").join(path)).unwrap();
    }
    repo.write_file(".env", "A=1\n");
    for path in [".env", "build/app.js", "node_modules/tls/test.pem", "cart.pyc"] {
        repo.write_file(&format!("../side/{path}"), "A=1\n");
    }
    run_script(&repo, "ada worktree remove totals");
    assert!(!repo.get_sibling_path("side").exists());
}

#[test]
fn remove_rejects_edits_that_git_status_hides() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let repo = create_sample_repo();
        run_script(&repo, "ada task create totals\nada worktree create totals --path ../side");
        repo.run_git(&["-C", "../side", "update-index", flag, "README.md"]);
        repo.write_file("../side/README.md", "# Edited\n");
        run_script(&repo, "ada worktree remove totals => 3 uncommitted work: README.md");
        repo.write_file("../side/README.md", "# Shop\n");
        run_script(&repo, "ada worktree remove totals");
    }
}

#[cfg(unix)]
#[test]
fn create_fetches_missing_blobs_and_deletes_its_branch_on_failure() {
    let repo = create_sample_repo();
    repo.write_file("README.md", "# Edited\n");
    repo.commit_all("Edit");
    repo.run_git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", repo.root.display());
    repo.run_git(&["clone", "-q", "--filter=blob:none", &url, "../clone"]);
    let create_command = "ada --repo ../clone worktree create totals --base HEAD~1 --path ../side";
    run_script(&repo, "ada --repo ../clone task create totals");

    // The repository's own configuration must not name a command that taskpack starts.
    let key = "remote.origin.uploadpack";
    repo.run_git(&["-C", "../clone", "config", key, "touch ../ran; git-upload-pack"]);
    run_script(&repo, &format!("{create_command} => 2 git failed"));
    assert!(!repo.get_sibling_path("ran").exists() && !repo.get_sibling_path("side").exists());
    assert_eq!(repo.run_git(&["-C", "../clone", "branch"]), "* main\n");

    repo.run_git(&["-C", "../clone", "config", "--unset", key]);
    run_script(
        &repo,
        &format!("{create_command} --branch main => 2 already exists\n{create_command}"),
    );
    assert_eq!(fs::read_to_string(repo.get_sibling_path("side/README.md")).unwrap(), "# Shop\n");
}

#[cfg(unix)]
#[test]
fn create_runs_global_filters_but_not_repository_filters() {
    for (scope, expected) in [("--global", "# SHOP\n"), ("--local", "# Shop\n")] {
        let repo = create_sample_repo();
        repo.write_file(".gitattributes", "README.md filter=upper\n");
        repo.commit_all("Add a filter");
        repo.run_git(&["config", scope, "filter.upper.smudge", "tr a-z A-Z"]);
        run_script(&repo, "ada task create totals\nada worktree create totals --path ../side");
        assert_eq!(fs::read_to_string(repo.get_sibling_path("side/README.md")).unwrap(), expected);
    }
}
