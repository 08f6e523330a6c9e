//! Tests that no acknowledged write is lost, and that no secret or erased text is stored.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Instant;
use std::{fs, thread};

use rusqlite::Connection;

use super::*;
use crate::repo::{extract_field, run_with_input};

fn open_database(repo: &TestRepo) -> Connection {
    Connection::open(repo.root.join(".git/taskpack/state.sqlite")).unwrap()
}

#[test]
fn concurrent_writers_lose_no_record() {
    let repo = &TestRepo::new(&[]);
    thread::scope(|threads| {
        for writer in 0..8 {
            threads.spawn(move || {
                (0..25).for_each(|index| {
                    drop(repo.run_successfully(&["note", "info", &format!("{writer} {index}")]))
                })
            });
        }
    });
    let texts: std::collections::BTreeSet<_> =
        extract_field(&list_records(repo, "note"), "text").into_iter().collect();
    assert_eq!(texts.len(), 200);
    repo.run_successfully(&["doctor"]);
}

#[test]
fn killed_writer_loses_no_acknowledged_write() {
    let repo = TestRepo::new(&[]);
    let mut random = fastrand::Rng::with_seed(9);
    let started = Instant::now();
    TestRepo::new(&[]).run_successfully(&[
        "--agent",
        "a",
        "note",
        "info",
        "How long does a write take?",
    ]);
    let mut max_delay = started.elapsed();
    let mut acknowledged = Vec::new();
    let mut kill_count = 0;
    while kill_count < 100 {
        let text = format!("write {} {kill_count}", acknowledged.len());
        let mut writer = repo.build_command(&["--agent", "a", "note", "info", &text]);
        let mut writer = writer.stdout(Stdio::piped()).spawn().unwrap();
        thread::sleep(max_delay.mul_f64(random.f64()));
        writer.kill().unwrap();
        let output = writer.wait_with_output().unwrap();
        // The delay converges on the duration of a write, regardless of the speed of the machine.
        max_delay = max_delay.mul_f64(if output.status.success() { 0.8 } else { 1.1 });
        kill_count += usize::from(output.status.code().is_none());
        assert!(matches!(output.status.code(), None | Some(0)));
        acknowledged.extend((!output.stdout.is_empty()).then(|| format!("info: {text}")));
    }
    let stored_texts = extract_field(&list_records(&repo, "note"), "text");
    assert!(
        !acknowledged.is_empty() && acknowledged.iter().all(|text| stored_texts.contains(text))
    );
    repo.run_successfully(&["doctor"]);
}

#[test]
fn write_to_full_disk_fails_without_corrupting_store() {
    let repo = TestRepo::new(&[]);
    repo.run_successfully(&["note", "info", "before"]);
    let long_text: String = (0..6000).map(|index| format!("w{index} ")).collect();
    let script = r#"trap '' XFSZ; ulimit -f 256; exec "$0" --json note info "$1""#;
    let output = run_with_input(
        repo.build_program_command("sh").args([
            "-c",
            script,
            env!("CARGO_BIN_EXE_taskpack"),
            &long_text,
        ]),
        "",
    );
    assert_eq!((output.exit_code, &output.parse_json()["error"]["code"]), (2, &"io".into()));
    repo.run_successfully(&["note", "info", "after"]);
    assert_eq!(
        extract_field(&list_records(&repo, "note"), "text"),
        ["info: after", "info: before"]
    );
    repo.run_successfully(&["doctor"]);
}

#[test]
fn newer_store_format_is_rejected_without_modification() {
    let repo = create_sample_repo();
    repo.run_successfully(&["note", "info", "old"]);
    open_database(&repo).pragma_update(None, "user_version", 99).unwrap();
    let read_bytes = || fs::read(repo.root.join(".git/taskpack/state.sqlite")).unwrap();
    let before = read_bytes();
    for args in [&["note", "info", "new"][..], &["status"], &["resume"], &["memory", "prune"]] {
        assert_eq!(repo.run_json(args)["error"]["code"], "data", "{args:?}");
    }
    assert_eq!(repo.run(&["doctor", "--fix"]).exit_code, 1);
    assert!(repo.run_successfully(&["prepare", "total price"]).contains("memory is omitted"));
    assert_eq!(repo.run(&RUN_PYTEST).exit_code, 1);
    assert!(read_bytes() == before);
}

#[test]
fn doctor_rebuilds_deleted_projections_from_log() {
    let repo = create_sample_repo();
    repo.run_successfully(&["resume", "--task", "Apply the discount"]);
    repo.run(&RUN_PYTEST);
    repo.run_successfully(&["decide", "Round last", "--about", "total_price"]);
    repo.run_successfully(&[
        "finalize",
        "--status",
        "partial",
        "--summary",
        "Begun",
        "--next",
        "Go on",
    ]);
    let before = repo.run_successfully(&["view"]);
    open_database(&repo).execute_batch("DELETE FROM records; DELETE FROM terms").unwrap();
    assert_eq!(repo.run(&["doctor"]).exit_code, 1);
    repo.run_successfully(&["doctor", "--fix"]);
    assert_eq!(repo.run_successfully(&["view"]), before);
}

#[test]
fn doctor_detects_modified_payload() {
    let repo = create_sample_repo();
    repo.run_successfully(&["decide", "Round last"]);
    open_database(&repo)
        .execute_batch("UPDATE payloads SET body = replace(body, 'last', 'first')")
        .unwrap();
    assert!(repo.run(&["doctor", "--fix"]).stdout.contains("does not match its envelope"));
}

#[test]
fn doctor_releases_session_and_task_of_removed_worktree() {
    let repo = create_sample_repo();
    repo.run_git(&["worktree", "add", "-q", "../side"]);
    repo.run_successfully(&["--repo", "../side", "resume", "--task", "Weigh parcels"]);
    repo.run_git(&["worktree", "remove", "../side"]);
    let get_statuses =
        |args: &[&str]| extract_field(&repo.run_json(args)["checks"], "status")[3..5].to_vec();
    assert_eq!(get_statuses(&["doctor"]), ["problem", "problem"]);
    assert_eq!(get_statuses(&["doctor", "--fix"]), ["fixed", "fixed"]);
    assert_eq!(repo.run_json(&["task", "list"])["items"][0]["status"], "ready");
}

#[test]
fn reads_and_dry_runs_do_not_create_or_modify_store() {
    let repo = create_sample_repo();
    let run_read_only_commands = || {
        for args in [
            &["status"][..],
            &["prepare", "total price"],
            &["view"],
            &["doctor"],
            &["memory", "list"],
            &["task", "list"],
            &["--dry-run", "resume", "--task", "Anything"],
            &["note", "todo", "Anything", "--dry-run"],
            &["--dry-run", "finalize", "--status", "success", "--summary", "All"],
        ] {
            repo.run_successfully(args);
        }
    };
    run_read_only_commands();
    assert!(!repo.root.join(".git/taskpack/state.sqlite").exists());
    repo.run_successfully(&["decide", "Prices are in cents"]);
    let before = read_store_bytes(&repo);
    run_read_only_commands();
    assert!(read_store_bytes(&repo) == before);
    assert_eq!(repo.run(&["--dry-run", "view"]).exit_code, 2);
}

#[test]
fn read_only_store_can_be_read() {
    let repo = create_sample_repo();
    repo.run_successfully(&["decide", "The total price is in cents"]);
    let directory = repo.root.join(".git/taskpack");
    let set_mode = |path: &std::path::Path, mode| {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap()
    };
    fs::read_dir(&directory).unwrap().for_each(|file| set_mode(&file.unwrap().path(), 0o444));
    set_mode(&directory, 0o555);
    let outputs =
        [repo.run(&["prepare", "total price"]), repo.run(&["resume", "--task", "total price"])];
    let run = repo.run(&RUN_PYTEST);
    set_mode(&directory, 0o755);
    assert!(outputs.iter().all(|output| output.stdout.contains("in cents")), "{outputs:?}");
    assert!(run.exit_code == 1 && run.stdout.contains("FAILED"));
}

#[test]
fn secrets_are_never_stored() {
    const SECRET: &str = "Zq8xV3mKt7RwN2pLc9YhB4dFj6Gs1TaE5uXo";
    let repo = create_sample_repo();
    let commit = repo.run_git(&["rev-parse", "HEAD"]);
    let texts = [
        format!("ghp_{SECRET}"),
        format!("postgres://app:{SECRET}@db.example.invalid/shop"),
        format!("API_KEY={SECRET}"),
        format!("Authorization: Bearer {SECRET}"),
        format!("-----BEGIN {0} KEY-----\n{SECRET}\n-----END {0} KEY-----", "RSA PRIVATE"),
    ];
    repo.write_file(".env", "plainword=unrecognisable\n");
    for text in &texts {
        repo.write_file("mail.py", format!("{MAIL_SOURCE}'''\n{text}\n'''\n"));
        repo.write_file("new.txt", text);
        repo.run_successfully(&["resume", "--task", &format!("Try {text}")]);
        repo.run(&["run", "--", "sh", "-c", r#"echo "error: $1"; exit 1"#, "sh", text]);
        repo.run_successfully(&["note", "info", text]);
        repo.run_successfully(&["decide", text, "--why", text, "--alternative", text]);
        let diff = repo.run_successfully(&[
            "memory",
            "show",
            &create_record(&repo, &["checkpoint", "--diff"]),
            "--diff",
        ]);
        assert!(
            diff.contains("+++ b/new.txt") && !diff.contains(SECRET) && !diff.contains("plainword")
        );
        repo.run_successfully(&[
            "finalize",
            "--status",
            "success",
            "--summary",
            text,
            "--next",
            text,
        ]);
    }
    repo.run(&["run", "--", "false", "--password", SECRET]);
    let non_secret_text = format!("see {} and token = parse(text)", commit.trim());
    assert!(
        repo.run_successfully(&[
            "memory",
            "show",
            &create_record(&repo, &["note", "info", &non_secret_text])
        ])
        .contains(&non_secret_text)
    );
    let bytes = read_store_bytes(&repo);
    assert!(
        !bytes.contains(&SECRET[..12].to_lowercase())
            && !bytes.contains(&SECRET[24..].to_lowercase())
    );
}

#[test]
fn forget_removes_text_from_database_files() {
    let repo = create_sample_repo();
    let task = repo.run_json(&["resume", "--task", "Feed the quokka"])["task"]["id"].take();
    let note = create_record(&repo, &["note", "risk", "The wombat bites"]);
    repo.run_successfully(&["checkpoint"]);
    finalize_session(&repo, "success", "The numbat is fed too");
    repo.run_successfully(&["memory", "forget", &note, "--dry-run"]);
    for (id, words) in [(&*note, &["wombat"][..]), (task.as_str().unwrap(), &["quokka", "numbat"])]
    {
        assert!(words.iter().all(|word| read_store_bytes(&repo).contains(word)));
        repo.run_successfully(&["memory", "forget", id]);
        assert!(words.iter().all(|word| !read_store_bytes(&repo).contains(word)));
    }
    repo.run_successfully(&["doctor"]);
}

#[test]
fn prune_deletes_old_diffs_and_keeps_records() {
    let repo = create_sample_repo();
    replace_in_file(&repo, "cart.py", "= 0", "= 1");
    let id = create_record(&repo, &["checkpoint", "--diff"]);
    repo.run_successfully(&["memory", "prune"]);
    assert!(
        repo.run_successfully(&["memory", "show", &id, "--diff"]).contains("+    discount = 1")
    );
    repo.run_successfully(&["memory", "prune", "--days", "0"]);
    assert_eq!(repo.run(&["memory", "show", &id, "--diff"]).exit_code, 2);
    assert!(repo.run_successfully(&["memory", "show", &id]).contains("1 dirty file, +1 -1"));
}

#[test]
fn view_rejects_symlink_as_output_file() {
    let repo = create_sample_repo();
    let external_path = repo.get_sibling_path("profile");
    fs::write(&external_path, "Mine\n").unwrap();
    std::os::unix::fs::symlink(&external_path, repo.root.join("linked.md")).unwrap();
    assert_eq!(repo.run(&["view", "-o", "linked.md"]).exit_code, 2);
    assert_eq!(fs::read_to_string(external_path).unwrap(), "Mine\n");
    repo.run_successfully(&["view", "-o", "plain.md"]);
    assert_eq!(
        fs::read_to_string(repo.root.join("plain.md")).unwrap(),
        repo.run_successfully(&["view"])
    );
}
