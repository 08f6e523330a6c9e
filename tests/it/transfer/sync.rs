//! Tests `sync` against bare repositories.

use std::thread;

use super::*;

/// Runs `sync` with `args` and returns the numbers of received and sent events.
fn run_sync(repo: &TestRepo, args: &[&str]) -> (u64, u64) {
    let response = repo.run_json(&[&["sync"], args].concat());
    let received = response["received"]["events"].as_u64().unwrap_or_else(|| panic!("{response}"));
    (received, response["sent"]["events"].as_u64().unwrap_or(0))
}

/// Runs git with `args` in the repository at `remote`, and returns its trimmed output.
fn run_remote_git(repo: &TestRepo, remote: &str, args: &[&str]) -> String {
    repo.run_git(&[&["-C", remote], args].concat()).trim().to_owned()
}

#[test]
fn first_sync_requires_explicit_remote() {
    let repo = create_repo_with_notes(&["one"]);
    repo.run_git(&["remote", "add", "origin", &create_remote(&repo)]);
    assert_command_fails(&repo, &["sync"], "usage", "no remote was specified");
}

#[test]
fn dry_run_reports_events_without_pushing() {
    let repo = create_repo_with_notes(&["one"]);
    repo.run_git(&["remote", "add", "origin", &create_remote(&repo)]);
    assert_eq!(run_sync(&repo, &["origin", "--dry-run"]), (0, 2));
    assert_eq!(repo.run_git(&["ls-remote", "origin"]), "");
    assert_eq!(run_sync(&repo, &["origin"]), (0, 2));
}

#[test]
fn sync_transfers_only_new_events() {
    let local = create_repo_with_notes(&["one"]);
    let peer = create_repo_with_notes(&["two"]);
    let remote = create_remote(&local);
    assert_eq!(run_sync(&local, &[&remote]), (0, 2));
    assert_eq!(run_sync(&peer, &[&remote, "--no-push"]), (2, 0));
    assert_eq!(run_sync(&peer, &[]), (0, 2));

    add_note(&local, "three");
    assert_eq!(run_sync(&local, &[]), (2, 1));
    assert_eq!(run_sync(&peer, &[]), (1, 0));
    assert_eq!(run_sync(&local, &[]), (0, 0));

    assert_eq!(list_notes(&peer), ["one", "three", "two"]);
    assert_eq!(run_remote_git(&local, &remote, &["rev-list", "--count", STATE_REF]), "3");
    assert_eq!(run_remote_git(&local, &remote, &["ls-tree", STATE_REF]).lines().count(), 1);
}

#[test]
fn sync_does_not_change_branches_tags_or_working_tree() {
    let repo = create_repo_with_notes(&["one"]);
    let remote = create_remote(&repo);
    repo.run_git(&["remote", "add", "origin", &remote]);
    repo.run_git(&["config", "fetch.pruneTags", "true"]);
    repo.run_git(&["tag", "mine"]);

    // The second sync fetches the ref that the first sync creates.
    repo.run_successfully(&["sync", "origin"]);
    repo.run_successfully(&["sync"]);

    assert_eq!(run_remote_git(&repo, &remote, &["for-each-ref", "--format=%(refname)"]), STATE_REF);
    assert_eq!(repo.run_git(&["tag"]), "mine\n");
    assert_eq!(repo.run_git(&["status", "-s"]), "");
}

#[test]
fn concurrent_pushes_of_several_clones_lose_no_events() {
    let clones: [TestRepo; 3] = std::array::from_fn(|_| TestRepo::new(&[]));
    let remote = &create_remote(&clones[0]);
    thread::scope(|scope| {
        for (clone_index, clone) in clones.iter().enumerate() {
            scope.spawn(move || {
                for round in 0..3 {
                    add_note(clone, &format!("{clone_index} {round}"));
                    clone.run_successfully(&["sync", remote]);
                }
            });
        }
    });
    for clone in &clones {
        let (_, sent_count) = run_sync(clone, &[]);
        assert_eq!(sent_count, 0);
        assert_eq!(list_notes(clone).len(), 9);
    }
}

#[test]
fn concurrent_syncs_of_one_clone_all_succeed() {
    let local = TestRepo::new(&[]);
    let peer = TestRepo::new(&[]);
    let remote = create_remote(&local);
    for round in 0..3 {
        add_note(&peer, &format!("peer {round}"));
        peer.run_successfully(&["sync", &remote]);
        add_note(&local, &format!("local {round}"));
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| local.run_successfully(&["sync", &remote]));
            }
        });
    }
    assert_eq!(run_remote_git(&local, &remote, &["rev-list", "--count", STATE_REF]), "6");
}

/// The state of one clone after concurrent changes to a task have been merged.
#[derive(Debug, PartialEq)]
struct MergedTask {
    fields: Value,
    /// The warnings of `status`, as JSON.
    warnings: String,
}

/// Runs `task` with `ada_args` in one clone and with `bo_args` in another, on the same task, and
/// then syncs the clones. Returns the task's state in each clone.
fn merge_concurrent_changes(ada_args: &[&str], bo_args: &[&str]) -> [MergedTask; 2] {
    let ada = TestRepo::new(&[]);
    let bo = TestRepo::new(&[]);
    let remote = create_remote(&ada);
    let sync_clones = || {
        for clone in [&ada, &bo, &ada] {
            clone.run_successfully(&["sync", &remote]);
        }
    };
    let task_id = get_record_id(&ada.run_json(&["task", "create", "Weigh parcels"]));
    sync_clones();
    ada.run_successfully(&[&["--agent", "ada", "task"], ada_args, &[&task_id]].concat());
    bo.run_successfully(&[&["--agent", "bo", "task"], bo_args, &[&task_id]].concat());
    sync_clones();

    [&ada, &bo].map(|clone| MergedTask {
        fields: clone.run_json(&["memory", "show", &task_id])["fields"].take(),
        warnings: clone.run_json(&["status"])["warnings"].to_string(),
    })
}

#[test]
fn concurrent_claims_converge_and_status_reports_rejected_claim() {
    let [local, peer] = merge_concurrent_changes(&["claim"], &["claim"]);
    assert_eq!(local, peer);
    let loser = if local.fields["owner"] == "ada" { "bo's change" } else { "ada's change" };
    assert!(local.warnings.contains(loser), "{local:?}");
}

#[test]
fn concurrent_edits_of_one_field_converge_and_status_reports_overwritten_edit() {
    let [local, peer] =
        merge_concurrent_changes(&["edit", "--title", "Ada"], &["edit", "--title", "Bo"]);
    assert_eq!(local, peer);
    let (winner, loser) =
        if local.fields["title"] == "Ada" { ("ada's", "bo's") } else { ("bo's", "ada's") };
    assert!(local.warnings.contains(loser), "{local:?}");
    assert!(!local.warnings.contains(winner), "{local:?}");
}

#[test]
fn concurrent_edits_of_different_fields_are_both_kept() {
    for task in
        merge_concurrent_changes(&["edit", "--title", "Mine"], &["edit", "--priority", "high"])
    {
        assert_eq!(task.fields["title"], "Mine");
        assert_eq!(task.fields["priority"], "high");
        assert_eq!(task.warnings, "[]");
    }
}

#[test]
fn events_are_sent_after_unreachable_remote_becomes_available() {
    let repo = create_repo_with_notes(&["one"]);
    let missing_remote = format_path(repo.get_sibling_path("remote.git"));
    assert_command_fails(&repo, &["sync", &missing_remote], "git", "cannot fetch from");
    assert_eq!(run_sync(&repo, &[&create_remote(&repo)]), (0, 2));
}

#[test]
fn events_are_sent_again_after_remote_ref_is_deleted() {
    let local = create_repo_with_notes(&["one"]);
    let remote = create_remote(&local);
    local.run_successfully(&["sync", &remote]);
    run_remote_git(&local, &remote, &["update-ref", "-d", STATE_REF]);

    assert_eq!(run_sync(&local, &[]), (0, 2));
    assert_eq!(run_sync(&TestRepo::new(&[]), &[&remote]), (2, 0));
}

#[test]
fn rejected_push_is_reported_and_retried_by_next_sync() {
    let repo = create_repo_with_notes(&["one"]);
    let remote = create_remote(&repo);
    run_remote_git(&repo, &remote, &["config", "receive.hideRefs", STATE_REF]);
    assert_command_fails(&repo, &["sync", &remote], "git", "cannot push to");

    run_remote_git(&repo, &remote, &["config", "--unset", "receive.hideRefs"]);
    assert_eq!(run_sync(&repo, &[]), (0, 2));
}

#[test]
fn remote_that_looks_like_option_is_rejected() {
    let repo = create_repo_with_notes(&["one"]);
    assert_command_fails(&repo, &["sync", "--", "--version"], "usage", "is not a valid remote");
}

#[test]
fn removed_remote_is_not_resolved_to_directory_of_same_name() {
    let repo = create_repo_with_notes(&["one"]);
    repo.run_git(&["remote", "add", "team", &create_remote(&repo)]);
    repo.run_successfully(&["sync", "team"]);
    repo.run_git(&["remote", "remove", "team"]);
    repo.run_git(&["init", "-q", "--bare", "team"]);
    assert_command_fails(&repo, &["sync"], "not_found", "there is no remote `team`");
}

#[test]
fn state_ref_with_other_content_is_rejected() {
    let repo = TestRepo::new(&[("README.md", "Code\n")]);
    let remote = create_remote(&repo);
    repo.run_git(&["push", "-q", &remote, &format!("HEAD:{STATE_REF}")]);
    assert_command_fails(&repo, &["sync", &remote], "data", "not a taskpack bundle");
}

#[test]
fn sync_erases_record_only_with_consent() {
    let local = TestRepo::new(&[]);
    let peer = TestRepo::new(&[]);
    let remote = create_remote(&local);
    let note_id = add_note(&peer, "wombat");
    peer.run_successfully(&["sync", &remote]);
    local.run_successfully(&["sync", &remote]);
    peer.run_successfully(&["memory", "forget", &note_id]);
    peer.run_successfully(&["sync"]);

    assert_eq!(local.run(&["sync"]).exit_code, 3);
    assert_eq!(list_notes(&local), ["wombat"]);
    assert!(local.run_successfully(&["sync", "--yes"]).contains(&note_id));
    assert!(list_notes(&local).is_empty());

    // A clone that never stored the record does not require `--yes`.
    let new_clone = TestRepo::new(&[]);
    new_clone.run_successfully(&["sync", &remote]);
    assert!(list_notes(&new_clone).is_empty());
}

#[cfg(unix)]
#[test]
fn commit_is_signed_if_configured_and_needs_no_git_user() {
    use std::os::unix::fs::PermissionsExt;

    let repo = create_repo_with_notes(&["one"]);
    let remote = create_remote(&repo);
    let signer_path = repo.get_sibling_path("signer");
    let script =
        "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho Signature\n";
    fs::write(&signer_path, script).unwrap();
    fs::set_permissions(&signer_path, fs::Permissions::from_mode(0o755)).unwrap();
    repo.run_git(&["config", "--remove-section", "user"]);
    repo.run_git(&["config", "user.useConfigOnly", "true"]);
    repo.run_git(&["config", "gpg.program", &format_path(signer_path)]);
    repo.run_git(&["config", "commit.gpgSign", "yes"]);

    repo.run_successfully(&["sync", &remote]);

    let commit = run_remote_git(&repo, &remote, &["cat-file", "commit", STATE_REF]);
    assert!(commit.contains("gpgsig Signature"), "{commit}");
}
