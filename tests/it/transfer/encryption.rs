//! Tests bundles that are encrypted with age.

use std::io::Write;

use age::armor::{ArmoredWriter, Format};
use age::secrecy::ExposeSecret;

use super::*;

struct KeyPair {
    public_key: String,
    identity_path: String,
}

/// Generates a post-quantum key pair, and writes the identity to the file `name` in the parent
/// directory of `repo`. The file has a BOM and CRLF line endings, as on Windows.
fn generate_key_pair(repo: &TestRepo, name: &str) -> KeyPair {
    let identity = age::pq::Identity::generate();
    let path = repo.get_sibling_path(name);
    fs::write(&path, format!("\u{feff}# A key\r\n{}\r\n", identity.to_string().expose_secret()))
        .unwrap();
    KeyPair { public_key: identity.to_public().to_string(), identity_path: format_path(path) }
}

/// Returns a bundle of `repo` that is encrypted to `public_key`.
fn export_encrypted_bundle(repo: &TestRepo, public_key: &str) -> Vec<u8> {
    repo.build_command(&["export", "-", "-r", public_key]).output().unwrap().stdout
}

#[test]
fn encrypted_bundle_is_imported_only_with_identity_of_recipient() {
    let local = TestRepo::new(&[]);
    let [recipient, other_recipient, non_recipient] =
        ["a", "b", "c"].map(|name| generate_key_pair(&local, name));
    let bundle = format_path(local.get_sibling_path("bundle"));
    create_repo_with_notes(&["peer"]).run_successfully(&[
        "export",
        &bundle,
        "--recipient",
        &other_recipient.public_key,
        "--recipient",
        &recipient.public_key,
    ]);
    assert!(fs::read(&bundle).unwrap().starts_with(b"age-encryption.org/v1\n"));

    assert_command_fails(&local, &["import", &bundle], "data", "cannot be decrypted");
    assert_command_fails(
        &local,
        &["import", &bundle, "-i", &non_recipient.identity_path],
        "data",
        "cannot be decrypted",
    );
    assert!(list_event_ids(&local).is_empty());

    local.run_successfully(&["import", &bundle, "--identity", &recipient.identity_path]);
    assert_eq!(list_notes(&local), ["peer"]);
}

#[test]
fn modified_ciphertext_is_rejected() {
    let local = TestRepo::new(&[]);
    let keys = generate_key_pair(&local, "key");
    let mut bundle = export_encrypted_bundle(&create_repo_with_notes(&["peer"]), &keys.public_key);
    *bundle.last_mut().unwrap() ^= 1;
    local.write_file("bundle", bundle);

    assert_command_fails(
        &local,
        &["import", "bundle", "-i", &keys.identity_path],
        "data",
        "is corrupt",
    );
    assert!(list_event_ids(&local).is_empty());
}

#[test]
fn invalid_recipient_is_rejected() {
    let repo = create_repo_with_notes(&["local"]);
    assert_command_fails(
        &repo,
        &["export", "new", "-r", "nobody"],
        "usage",
        "not an age recipient",
    );
}

#[test]
#[expect(deprecated, reason = "most existing keys are X25519 keys")]
fn x25519_keys_are_supported() {
    let identity = age::x25519::Identity::generate();
    let peer = create_repo_with_notes(&["peer"]);
    let local = TestRepo::new(&[("key", identity.to_string().expose_secret())]);
    local.write_file("bundle", export_encrypted_bundle(&peer, &identity.to_public().to_string()));

    local.run_successfully(&["import", "bundle", "-i", "key"]);
    assert_eq!(list_notes(&local), ["peer"]);
}

#[test]
fn export_does_not_add_plaintext_to_encrypted_destination() {
    let local = create_repo_with_notes(&["local"]);
    let peer = create_repo_with_notes(&["peer"]);
    let KeyPair { public_key, identity_path } = &generate_key_pair(&local, "key");
    for name in ["file", "directory/"] {
        let path = format_path(local.get_sibling_path(name));
        peer.run_successfully(&["export", &path, "-r", public_key]);
        assert_command_fails(
            &local,
            &["export", &path, "-i", identity_path],
            "usage",
            "is encrypted",
        );
        local.run_successfully(&["export", &path, "-i", identity_path, "-r", public_key]);
    }
}

#[test]
fn failed_sync_stores_its_keys() {
    let peer = create_repo_with_notes(&["peer"]);
    let keys = generate_key_pair(&peer, "key");
    let missing_remote = format_path(peer.get_sibling_path("remote.git"));
    assert_command_fails(
        &peer,
        &["sync", &missing_remote, "-r", &keys.public_key],
        "git",
        "cannot fetch",
    );

    let remote = create_remote(&peer);
    peer.run_successfully(&["sync", &remote]);
    assert_command_fails(&TestRepo::new(&[]), &["sync", &remote], "data", "cannot be decrypted");
}

#[test]
fn sync_does_not_add_plaintext_to_encrypted_remote() {
    let local = create_repo_with_notes(&["local"]);
    let peer = create_repo_with_notes(&["peer"]);
    let KeyPair { public_key, identity_path } = &generate_key_pair(&local, "key");
    let remote = create_remote(&local);
    peer.run_successfully(&["sync", &remote, "-r", public_key, "-i", identity_path]);

    local.run_successfully(&["sync", &remote, "--no-push", "-i", identity_path]);
    assert_command_fails(&local, &["sync"], "usage", "is encrypted");

    local.run_successfully(&["sync", "-r", public_key]);
    peer.run_successfully(&["sync"]);
    assert_eq!(list_notes(&peer), ["local", "peer"]);
}

#[test]
fn clone_that_received_encrypted_state_sends_plaintext_only_with_consent() {
    let reader = TestRepo::new(&[]);
    let writer = create_repo_with_notes(&["confidential"]);
    let keys = generate_key_pair(&reader, "key");
    let remote = create_remote(&reader);
    writer.run_successfully(&["sync", &remote, "-r", &keys.public_key]);
    assert_command_fails(&reader, &["sync", &remote], "data", "cannot be decrypted");
    reader.run_successfully(&["sync", &remote, "-i", &keys.identity_path]);
    add_note(&reader, "own");
    assert_command_fails(&reader, &["sync", "--plaintext"], "usage", "is encrypted");

    // The restriction belongs to the clone, so it also applies to an empty or a new destination.
    writer.run_git(&["-C", &remote, "update-ref", "-d", STATE_REF]);
    reader.run_git(&["remote", "add", "alias", &remote]);
    for args in [&["sync"][..], &["sync"], &["sync", "alias"], &["export", "memory/"]] {
        assert_command_fails(&reader, args, "usage", "was encrypted");
    }
    assert_eq!(reader.run_git(&["ls-remote", "alias"]), "");

    reader.run_successfully(&["export", "memory/", "--plaintext"]);
    reader.run_successfully(&["sync", "--plaintext"]);
    add_note(&reader, "remembered");
    reader.run_successfully(&["sync"]);
    let clone_without_key = TestRepo::new(&[]);
    clone_without_key.run_successfully(&["sync", &remote]);
    assert_eq!(list_notes(&clone_without_key), ["confidential", "own", "remembered"]);
}

#[test]
fn import_accepts_armored_bundle() {
    let source = create_repo_with_notes(&["armored"]);
    let KeyPair { public_key, identity_path } = &generate_key_pair(&source, "key");
    let mut encoder = ArmoredWriter::wrap_output(Vec::new(), Format::AsciiArmor).unwrap();
    encoder.write_all(&export_encrypted_bundle(&source, public_key)).unwrap();
    let armored = String::from_utf8(encoder.finish().unwrap()).unwrap().replace('\r', "");
    let windows_armored = format!("\u{feff}\n{armored}\n").replace('\n', "\r\n");

    for content in [&armored, &windows_armored] {
        let repo = TestRepo::new(&[("state.txt", content), ("truncated.txt", &armored[..400])]);
        assert_command_fails(
            &repo,
            &["import", "truncated.txt", "-i", identity_path],
            "data",
            "truncated.txt",
        );
        repo.run_successfully(&["import", "state.txt", "-i", identity_path]);
        assert_eq!(list_notes(&repo), ["armored"]);
        assert_command_fails(&repo, &["sync", &create_remote(&repo)], "usage", "was encrypted");
    }
}
