//! Tests bundles in files, pipes and committed directories.

use super::*;
use crate::repo::run_with_input;

/// Returns the event lines of the bundle at `path`, decoded as `docs/bundle-format.md` specifies.
fn decode_bundle(path: &str) -> String {
    let bytes = fs::read(path).unwrap();
    let body = bytes.splitn(2, |&byte| byte == b'\n').nth(1).unwrap();
    String::from_utf8(zstd::decode_all(body).unwrap()).unwrap()
}

/// Returns a bundle in format `version` that contains `lines` and has a valid checksum.
fn encode_bundle(version: u32, lines: &str) -> Vec<u8> {
    let body = zstd::encode_all(lines.as_bytes(), 1).unwrap();
    let header = format!("taskpack-bundle {version} {}\n", blake3::hash(&body));
    [header.into_bytes(), body].concat()
}

fn hash_text(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_string()
}

#[test]
fn repeated_import_receives_no_events() {
    let local = create_repo_with_notes(&["local"]);
    let peer = create_repo_with_notes(&["peer"]);
    let bundle = export_bundle(&peer, "bundle");
    assert_eq!(local.run_json(&["import", &bundle])["received"]["records"]["note"], 1);
    assert_eq!(local.run_json(&["import", &bundle])["received"]["events"], 0);
}

#[test]
fn imported_record_keeps_its_id_and_shows_its_origin() {
    let local = create_repo_with_notes(&["local"]);
    let peer = TestRepo::new(&[]);
    let note_id = add_note(&peer, "peer");
    local.run_successfully(&["import", &export_bundle(&peer, "bundle")]);
    let output = local.run_successfully(&["memory", "show", &note_id]);
    assert!(output.contains("quoted from Tester in clone"), "{output}");
}

#[test]
fn bundle_is_transferred_through_pipe() {
    let local = create_repo_with_notes(&["local"]);
    let peer = create_repo_with_notes(&["peer"]);
    local.run_successfully(&["import", &export_bundle(&peer, "bundle")]);

    let bundle = local.build_command(&["export", "-"]).output().unwrap().stdout;
    let output = run_with_input(&mut peer.build_command(&["import", "-"]), bundle);

    assert_eq!(output.exit_code, 0);
    assert_eq!(list_notes(&peer), ["local", "peer"]);
    assert_eq!(list_event_ids(&peer), list_event_ids(&local));
}

#[test]
fn dry_run_import_reports_events_without_creating_store() {
    let local = TestRepo::new(&[]);
    let peer = create_repo_with_notes(&["one", "two"]);
    let output = local.run_successfully(&["--dry-run", "import", &export_bundle(&peer, "bundle")]);
    assert!(output.starts_with("Would receive 3 events (note: 2"), "{output}");
    assert!(!local.root.join(STORE_PATH).exists());
}

#[test]
fn dry_run_export_reports_events_without_writing() {
    let repo = create_repo_with_notes(&["one", "two"]);
    for path in ["out", "out/", "-"] {
        assert_eq!(repo.run_json(&["export", path, "--dry-run"])["sent"]["events"], 3);
    }
    assert!(!repo.root.join("out").exists());
}

#[test]
fn export_preserves_events_of_existing_bundle() {
    let local = create_repo_with_notes(&["local"]);
    let peer = create_repo_with_notes(&["peer"]);
    let bundle = export_bundle(&peer, "shared");
    local.run_successfully(&["export", &bundle]);

    let reader = TestRepo::new(&[]);
    reader.run_successfully(&["import", &bundle]);
    assert_eq!(list_notes(&reader), ["local", "peer"]);
}

#[test]
fn export_does_not_overwrite_other_file() {
    let repo = create_repo_with_notes(&["local"]);
    repo.write_file("README.md", "Mine\n");
    assert_command_fails(&repo, &["export", "README.md"], "data", "not a taskpack bundle");
    assert_eq!(fs::read(repo.root.join("README.md")).unwrap(), b"Mine\n");
}

#[test]
fn import_requires_authorized_writer() {
    let repo = TestRepo::new(&[("taskpack.toml", "[team]\nwriters = [\"Tester\"]\n")]);
    let bundle = format!("{FIXTURES_DIRECTORY}/release-0.1.0/bundle.taskpack");
    assert_command_fails(&repo, &["--agent", "bo", "import", &bundle], "config", "bo");
    repo.run_successfully(&["import", &bundle]);
}

#[test]
fn invalid_bundle_is_rejected_without_storing_events() {
    let peer = create_repo_with_notes(&["first", "second"]);
    let lines = decode_bundle(&export_bundle(&peer, "bundle"));
    let (_, without_first_line) = lines.split_once('\n').unwrap();
    let (earlier_lines, last_line) = lines.trim_end().rsplit_once('\n').unwrap();
    let (envelope, payload) = last_line.split_once('\t').unwrap();
    let secret_payload =
        payload.replace("second", "postgres://app:Zq8xV3mKt7RwN2pL@db.example.invalid");
    let secret_envelope = envelope.replace(&hash_text(payload), &hash_text(&secret_payload));
    let mut truncated_bundle = encode_bundle(1, &lines);
    truncated_bundle.pop();

    let local = create_repo_with_notes(&["local"]);
    let expected_events = list_event_ids(&local);
    for (bundle, expected_text) in [
        (truncated_bundle, "checksum does not match"),
        (encode_bundle(2, &lines), "bundle format 2"),
        (encode_bundle(1, &lines.replace("second", "altered")), "does not match its envelope"),
        (encode_bundle(1, &format!("{earlier_lines}\n{envelope}\n")), "payload is missing"),
        (encode_bundle(1, without_first_line), "its parent"),
        (encode_bundle(1, &(lines.clone() + &" ".repeat(3 << 20))), "too long"),
        (
            encode_bundle(1, &lines.replace(r#""clock":3"#, r#""clock":9007199254740991"#)),
            "skips ahead",
        ),
        (
            encode_bundle(1, &format!("{earlier_lines}\n{secret_envelope}\t{secret_payload}\n")),
            "looks like a secret",
        ),
        (Vec::new(), "not a taskpack bundle"),
    ] {
        local.write_file("bundle", bundle);
        assert_command_fails(&local, &["import", "bundle"], "data", expected_text);
        assert_eq!(list_event_ids(&local), expected_events);
    }
}

/// A clone that exported a note with the text "wombat", erased the note with `memory forget`, and
/// exported again.
struct ForgottenNoteFixture {
    peer: TestRepo,
    note_id: String,
    bundle_before_forget: String,
    bundle_after_forget: String,
}

impl ForgottenNoteFixture {
    fn new() -> Self {
        let peer = create_repo_with_notes(&["kept"]);
        let note_id = add_note(&peer, "wombat");
        let bundle_before_forget = export_bundle(&peer, "before");
        let output = peer.run_successfully(&["memory", "forget", &note_id]);
        assert!(output.contains("earlier keep their copy"), "{output}");
        let bundle_after_forget = export_bundle(&peer, "after");
        Self { peer, note_id, bundle_before_forget, bundle_after_forget }
    }
}

#[test]
fn export_omits_forgotten_payload() {
    let fixture = ForgottenNoteFixture::new();
    assert!(!decode_bundle(&fixture.bundle_after_forget).contains("wombat"));
}

#[test]
fn import_requires_confirmation_to_erase_record() {
    let fixture = ForgottenNoteFixture::new();
    let bundle = &fixture.bundle_after_forget;
    let local = TestRepo::new(&[]);
    local.run_successfully(&["import", &fixture.bundle_before_forget]);

    assert_eq!(local.run(&["import", bundle]).exit_code, 3);
    assert_eq!(local.run_json(&["import", bundle, "--dry-run"])["erased"][0], *fixture.note_id);
    assert_eq!(list_notes(&local), ["kept", "wombat"]);

    local.run_successfully(&["import", bundle, "--yes"]);
    assert_eq!(list_notes(&local), ["kept"]);
}

#[test]
fn older_bundle_does_not_restore_forgotten_record() {
    let fixture = ForgottenNoteFixture::new();
    let early_clone = TestRepo::new(&[]);
    early_clone.run_successfully(&["import", &fixture.bundle_before_forget]);
    early_clone.run_successfully(&["import", &fixture.bundle_after_forget, "--yes"]);
    let late_clone = TestRepo::new(&[]);
    late_clone.run_successfully(&["import", &fixture.bundle_after_forget]);

    for repo in [&early_clone, &fixture.peer, &late_clone] {
        repo.run_successfully(&["import", &fixture.bundle_before_forget]);
        assert_eq!(list_notes(repo), ["kept"]);
        assert!(!is_in_stored_payloads(repo, "wombat"));
    }
}

#[test]
fn export_omits_checkpoint_diffs() {
    let repo = TestRepo::new(&[("cart.py", "total = 1\n")]);
    repo.write_file("cart.py", "total = 'numbat'\n");
    repo.run_successfully(&["checkpoint", "--diff"]);
    assert!(!decode_bundle(&export_bundle(&repo, "bundle")).contains("numbat"));
}

#[cfg(unix)]
#[test]
fn imported_command_is_not_suggested_until_it_runs_locally() {
    let failing_run =
        ["run", "--", "sh", "-c", "echo 'cart.py:1: error: No total  [misc]'; exit 1"];
    let peer = TestRepo::new(&[("cart.py", "total = 1\n")]);
    peer.run(&failing_run);
    let local = TestRepo::new(&[]);
    local.run_successfully(&["import", &export_bundle(&peer, "bundle")]);

    let failure = &list_records(&local, "failure")[0];
    assert!(failure.is_object() && failure["command"].is_null(), "{failure}");
    local.run(&failing_run);
    assert!(list_records(&local, "failure")[0]["command"].is_string());
}

#[test]
fn branches_that_commit_bundle_directory_merge_without_conflict() {
    let local = create_repo_with_notes(&["local"]);
    let peer = create_repo_with_notes(&["peer"]);
    local.write_file(".gitattributes", "* text eol=crlf\n");
    local.commit_all("Convert line endings");
    peer.run_git(&["fetch", "-q", &format_path(local.root.clone())]);
    peer.run_git(&["reset", "-q", "--hard", "FETCH_HEAD"]);
    for repo in [&local, &peer] {
        repo.run_successfully(&["export", "memory/"]);
        repo.commit_all("Export the state");
    }

    local.run_git(&["pull", "-q", "--no-rebase", "--no-edit", &format_path(peer.root.clone())]);
    local.run_successfully(&["import", "memory"]);

    assert_eq!(list_notes(&local), ["local", "peer"]);
    assert_eq!(local.run_json(&["export", "memory"])["sent"]["events"], 0);
    assert_eq!(local.run_git(&["status", "--porcelain"]), "");
}

#[cfg(unix)]
#[test]
fn symlinks_in_working_tree_are_rejected() {
    use std::os::unix::fs::symlink;

    let local = create_repo_with_notes(&["local"]);
    let peer = create_repo_with_notes(&["peer"]);
    fs::create_dir(local.root.join("memory")).unwrap();
    symlink(export_bundle(&peer, "bundle"), local.root.join("memory/a.taskpack")).unwrap();
    symlink(export_bundle(&peer, "directory/"), local.root.join("out")).unwrap();
    for command in ["import", "export"] {
        for path in ["memory", "memory/a.taskpack", "out/", "out/deeper/"] {
            assert_command_fails(&local, &[command, path], "data", "is a symbolic link");
        }
    }
}

#[cfg(unix)]
#[test]
fn killed_import_stores_all_events_or_none() {
    use std::process::Stdio;
    use std::time::Duration;

    let peer = TestRepo::new(&[]);
    let next_steps: Vec<String> = (0..300).map(|index| format!("--next=Step {index}")).collect();
    let mut finalize_args = vec!["finalize", "--status=partial", "--summary=Many steps"];
    finalize_args.extend(next_steps.iter().map(String::as_str));
    peer.run_successfully(&finalize_args);
    let bundle = export_bundle(&peer, "bundle");

    let local = create_repo_with_notes(&["local"]);
    let initial_events = list_event_ids(&local);
    let mut expected_events = [initial_events.clone(), list_event_ids(&peer)].concat();
    expected_events.sort();

    // The delay increases until an import commits before it is killed.
    let mut delay = Duration::from_millis(1);
    let mut kill_count = 0;
    while list_event_ids(&local) == initial_events {
        let mut child =
            local.build_command(&["import", &bundle]).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(delay);
        child.kill().unwrap();
        match child.wait().unwrap().code() {
            None => kill_count += 1,
            Some(exit_code) => assert_eq!(exit_code, 0),
        }
        delay = delay.mul_f64(1.25);
    }
    assert!(kill_count > 0);
    assert_eq!(list_event_ids(&local), expected_events);
    local.run_successfully(&["doctor"]);
}

#[test]
fn session_finalized_by_peer_stays_finalized_after_worktree_removal() {
    let local = TestRepo::new(&[]);
    local.run_successfully(&["task", "create", "totals"]);
    local.run_successfully(&["worktree", "create", "totals", "--path", "../side"]);
    let brief = local.run_json(&["--repo", "../side", "resume"]);
    let session_id = brief["session"].as_str().unwrap();

    let peer = TestRepo::new(&[]);
    peer.run_successfully(&["import", &export_bundle(&local, "bundle")]);
    peer.run_successfully(&[
        "--session",
        session_id,
        "finalize",
        "--status=partial",
        "--summary=Begun",
    ]);
    local.run_successfully(&["import", &export_bundle(&peer, "bundle")]);
    local.run_successfully(&["worktree", "remove", "totals"]);

    assert_eq!(extract_field(&list_records(&local, "session"), "status"), ["finalized"]);
}
