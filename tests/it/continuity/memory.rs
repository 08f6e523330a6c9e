//! Tests of anchor resolution and of the retrieval of records for a goal.

use serde_json::json;

use super::*;
use crate::repo::{count_tokens, extract_field};

/// Anchors one decision to `total_price` and another to `cart.py`, then replaces `cart.py` with
/// `files`. Asserts that the anchors equal `expected_function` and `expected_file`, each formatted
/// as `FRESHNESS TARGET`.
#[track_caller]
fn assert_anchor_locations(files: &[(&str, &str)], expected_function: &str, expected_file: &str) {
    let repo = TestRepo::without_git(&[("cart.py", CART_SOURCE)]);
    repo.run_successfully(&["decide", "On the file", "--about", "cart.py"]);
    repo.run_successfully(&["decide", "On the function", "--about", "total_price"]);
    fs::remove_file(repo.root.join("cart.py")).unwrap();
    for (path, text) in files {
        repo.write_file(path, text);
    }

    let decisions = list_records(&repo, "decision");
    let locations = [&decisions[0], &decisions[1]].map(|decision| {
        format!("{} {}", decision["freshness"], decision["about"][0]).replace('"', "")
    });
    assert_eq!(locations, [expected_function, expected_file]);
}

/// Returns the sources of `total_price` and `shipping_weight`.
fn split_cart_source() -> (&'static str, &'static str) {
    CART_SOURCE.split_at(CART_SOURCE.find("def shipping").unwrap())
}

#[test]
fn anchors_ignore_byte_order_mark_and_line_endings() {
    let source = format!("\u{feff}{}", CART_SOURCE.replace('\n', "\r\n"));
    assert_anchor_locations(&[("cart.py", &source)], "fresh cart.py::total_price", "fresh cart.py");
}

#[test]
fn edit_outside_function_changes_only_file_anchor() {
    let source = format!("import os\n{CART_SOURCE}");
    assert_anchor_locations(
        &[("cart.py", &source)],
        "fresh cart.py::total_price",
        "changed cart.py",
    );
}

#[test]
fn edit_inside_function_changes_both_anchors() {
    let source = CART_SOURCE.replace("= 0", "= 1");
    assert_anchor_locations(
        &[("cart.py", &source)],
        "changed cart.py::total_price",
        "changed cart.py",
    );
}

#[test]
fn anchors_resolve_to_moved_file() {
    let files = [("shop/basket.py", CART_SOURCE)];
    assert_anchor_locations(&files, "moved shop/basket.py::total_price", "moved shop/basket.py");
}

#[test]
fn anchors_resolve_to_moved_and_edited_file() {
    let source = CART_SOURCE.replace("= 0", "= 1");
    assert_anchor_locations(
        &[("basket.py", &source)],
        "changed basket.py::total_price",
        "changed basket.py",
    );
}

#[test]
fn anchor_resolves_to_function_moved_to_other_file() {
    let (price_source, weight_source) = split_cart_source();
    let files = [("cart.py", weight_source), ("price.py", price_source)];
    assert_anchor_locations(&files, "moved price.py::total_price", "changed cart.py");
}

#[test]
fn anchor_resolves_to_renamed_function() {
    let source = CART_SOURCE.replace("total_price", "cost");
    assert_anchor_locations(&[("cart.py", &source)], "moved cart.py::cost", "changed cart.py");
}

#[test]
fn anchor_does_not_resolve_to_unrelated_function_of_same_name() {
    let (_, weight_source) = split_cart_source();
    let files =
        [("cart.py", weight_source), ("other.py", "def total_price(items):\n    return 0\n")];
    assert_anchor_locations(&files, "missing cart.py::total_price", "changed cart.py");
}

#[test]
fn anchors_in_deleted_file_are_missing() {
    assert_anchor_locations(&[], "missing cart.py::total_price", "missing cart.py");
}

#[test]
fn pack_includes_only_relevant_record_among_thousand() {
    let repo = create_sample_repo();
    let expected_id =
        create_record(&repo, &["decide", "Coupons never stack with the seasonal discount"]);
    let words = "cache retry header layout logging socket theme queue upload the fix test";
    let words: Vec<_> = words.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(5);
    let mut next_step_args = Vec::new();
    for index in 0..1000 {
        let text = [(); 6].map(|()| words[random.usize(..words.len())]).join(" ");
        next_step_args.push(format!("--next={index} {text}"));
    }
    let mut args = vec!["finalize", "--status", "partial", "--summary", "Planned"];
    args.extend(next_step_args.iter().map(String::as_str));
    repo.run_successfully(&args);
    repo.run_successfully(&["decide", "The latest decision is about the logo"]);
    assert_eq!(list_records(&repo, "note").as_array().unwrap().len(), 1000);

    let goal = "Fix the test: coupons stack with a discount in the cache";
    let pack = repo.run_json(&["prepare", goal]);
    assert_eq!(extract_field(&pack["decisions"], "id"), [expected_id]);
    assert_eq!(pack["work"], json!(null));
    assert!(count_tokens(&repo.run_successfully(&["prepare", goal, "--budget", "300"])) <= 300);
}

#[test]
fn pack_finds_record_by_anchor_and_ranks_missing_code_last() {
    let repo = create_sample_repo();
    repo.write_file("old.py", "def legacy():\n    pass\n");
    let moved_id = create_record(&repo, &["decide", "Whole cents only", "--about", "total_price"]);
    repo.run_successfully(&["decide", "Mondays only", "--about", "send_newsletter"]);
    let missing_id =
        create_record(&repo, &["decide", "The total price is cached", "--about", "legacy"]);
    fs::remove_file(repo.root.join("old.py")).unwrap();
    fs::rename(repo.root.join("cart.py"), repo.root.join("basket.py")).unwrap();
    let decisions = &repo.run_json(&["prepare", "total_price is wrong"])["decisions"];
    assert_eq!(extract_field(decisions, "id"), [moved_id, missing_id]);
    assert_eq!(extract_field(decisions, "freshness"), ["moved", "missing"]);
}

#[test]
fn strategy_for_similar_goal_boosts_its_changed_symbols() {
    let repo = create_sample_repo();
    let initial_pack = repo.run_json(&["prepare", "The items get a wrong price"]);
    assert_eq!(initial_pack["entry_points"][0]["name"], "total_price");
    repo.run_successfully(&["resume", "--task", "The items get a wrong price"]);
    replace_in_file(&repo, "cart.py", "1000", "1024");
    repo.run(&["run", "--", "bin/pytest", "-k", "weight"]);
    finalize_session(&repo, "success", "The unit was off");
    repo.commit_all("Mend the unit");
    let pack = repo.run_json(&["prepare", "The items get a wrong price"]);
    assert!(
        extract_field(&pack["entry_points"], "name")[..2].contains(&"shipping_weight".to_owned()),
        "{pack}"
    );
    assert_eq!(pack["strategies"][0]["about"], json!(["cart.py::shipping_weight"]));
}

/// Records a decision and its successor, and returns their ids.
fn create_superseded_decision(repo: &TestRepo) -> (String, String) {
    let old_id = create_record(repo, &["decide", "The total price is a float"]);
    let new_id =
        create_record(repo, &["decide", "The total price is in cents", "--supersedes", &old_id]);
    (old_id, new_id)
}

#[test]
fn pack_excludes_superseded_decision() {
    let repo = create_sample_repo();
    let (_, new_id) = create_superseded_decision(&repo);
    let pack = repo.run_json(&["prepare", "total price"]);
    assert_eq!(extract_field(&pack["decisions"], "id"), [new_id]);
}

#[test]
fn memory_search_finds_superseded_decision_only_by_matching_term() {
    let repo = create_sample_repo();
    create_superseded_decision(&repo);
    let response = repo.run_json(&["search", "--in", "memory", "floats"]);
    assert_eq!(response["results"][0]["status"], "superseded");
    assert_eq!(repo.run(&["search", "--in", "memory", "unheard"]).exit_code, 1);
}

#[test]
fn decision_cannot_be_superseded_twice() {
    let repo = create_sample_repo();
    let (old_id, _) = create_superseded_decision(&repo);
    assert_eq!(repo.run(&["decide", "Again", "--supersedes", &old_id]).exit_code, 3);
}

#[test]
fn view_scores_stale_record_as_half() {
    let repo = create_sample_repo();
    repo.run_successfully(&["decide", "Whole cents only", "--about", "total_price"]);
    replace_in_file(&repo, "cart.py", "= 0", "= 1");
    let report = repo.run_successfully(&["view"]);
    assert!(report.contains("Quality: 50 of 100"), "{report}");
    assert_eq!(report, repo.run_successfully(&["view"]));
}

#[test]
fn view_escapes_markup_in_record_text() {
    let repo = create_sample_repo();
    let text = "x\"] --> <img src=x>\n# ```\x1b[2J";
    repo.run_successfully(&["decide", text, "--about", "total_price"]);
    let report = repo.run_successfully(&["view"]);
    assert!(report.contains("```mermaid\nflowchart LR\n"), "{report}");
    for markup in [" <img", "\n# `", "\x1b"] {
        assert!(!report.contains(markup), "{report}");
    }
}
