//! Tests of session resolution, briefs and finalization.

use serde_json::json;

use super::*;
use crate::repo::{count_tokens, extract_field, run_with_input};

#[test]
fn repeated_finalize_does_not_complete_another_task() {
    let repo = create_sample_repo();
    let finalize_args = ["finalize", "--status", "success", "--summary", "Mended"];
    repo.run_successfully(&["resume", "--task", "Weigh the parcel"]);
    finalize_session(&repo, "failure", "Gave up");
    repo.run_successfully(&["resume", "--task", "Mend the newsletter"]);
    repo.run_successfully(&finalize_args);
    assert_eq!(repo.run(&finalize_args).exit_code, 3);
    repo.run_successfully(&["task", "create", "Round the total"]);
    repo.run_successfully(&["task", "next"]);
    assert_eq!(repo.run(&finalize_args).exit_code, 3);
    let task_list = repo.run_successfully(&["task", "list"]);
    assert!(
        task_list.contains("Weigh the parcel") && task_list.contains("Round the total"),
        "{task_list}"
    );
}

#[test]
fn contract_includes_declared_task_scope() {
    let repo = create_sample_repo();
    repo.run_successfully(&["task", "create", "Apply the discount", "--scope", "m*.py"]);
    repo.run_successfully(&["resume", "--task", "Apply the discount"]);
    replace_in_file(&repo, "mail.py", "reader.address", "reader.name");
    let stdout = repo.run_successfully(&["finalize", "--status", "success", "--summary", "Done"]);
    assert!(stdout.contains("1 file changed, none outside it"), "{stdout}");
}

#[test]
fn note_reports_redaction_and_keeps_remaining_text() {
    let repo = create_sample_repo();
    let text = "secret: hunter2 has a case. Do not fold it";
    let stdout = repo.run_successfully(&["note", "risk", text]);
    assert!(stdout.contains("redacted"), "{stdout}");
    assert!(repo.run_successfully(&["memory", "list"]).contains("Do not fold it"));
}

#[test]
fn decision_without_secret_reports_no_redaction() {
    let repo = create_sample_repo();
    assert!(!repo.run_successfully(&["decide", "Keep whole cents"]).contains("redacted"));
}

#[test]
fn status_lists_note_without_task_despite_many_task_notes() {
    let repo = create_sample_repo();
    repo.run_successfully(&["note", "blocker", "The tax table is missing"]);
    repo.run_successfully(&["task", "create", "Weigh the parcel"]);
    for index in 0..61 {
        repo.run_successfully(&[
            "note",
            "info",
            &format!("Parcel {index}"),
            "--task",
            "Weigh the parcel",
        ]);
    }
    assert!(repo.run_successfully(&["status"]).contains("The tax table is missing"));
}

#[test]
fn brief_reports_previous_session_of_other_agent() {
    let repo = create_sample_repo();
    repo.write_file("mail.py", format!("{MAIL_SOURCE}# dirty before the session\n"));
    repo.run_successfully(&["resume", "--task", "Apply the discount to the total price"]);
    replace_in_file(&repo, "cart.py", "discount = 0", "discount = 1");
    repo.run_successfully(&["note", "dead-end", "Rounding each item"]);
    repo.run_successfully(&["decide", "Keep whole cents"]);
    let finalized = repo.run_json(&[
        "finalize",
        "--status",
        "partial",
        "--summary",
        "Half done",
        "--next",
        "Read the coupon",
    ]);
    assert_eq!(finalized["changed"], json!(["cart.py::total_price"]));
    repo.write_file("coupon.py", "RATE = 5\n");
    repo.commit_all("Add coupons");

    let brief = repo.run_json(&["--agent", "next", "resume"]);
    assert_eq!(brief["task"]["id"], finalized["task"]);
    assert_eq!(brief["next_action"], "Read the coupon");
    assert_eq!(brief["last_session"]["summary"], "Half done");
    assert_eq!(brief["changed"], json!(["coupon.py"]));
    assert!(brief["commits"][0].as_str().unwrap().ends_with("Add coupons"));
    assert_eq!(brief["dead_ends"][0]["text"], "dead-end: Rounding each item");
    assert_eq!(brief["decisions"][0]["text"], "Keep whole cents");
    assert_eq!(brief["entry_points"][0]["name"], "total_price");
}

#[test]
fn resume_matches_goal_regardless_of_case_and_punctuation() {
    let repo = create_sample_repo();
    repo.run_successfully(&["resume", "--task", "Apply the discount to the total price"]);
    let finalized = finalize_session(&repo, "partial", "Half done");
    let brief = repo.run_json(&["resume", "--task", " apply the DISCOUNT to the total price."]);
    assert_eq!(brief["task"]["id"], finalized["task"]);
}

#[test]
fn unfinalized_session_is_reported_and_its_changes_are_inherited() {
    let repo = create_sample_repo();
    repo.run_successfully(&["--agent", "first", "resume", "--task", "Apply the discount"]);
    replace_in_file(&repo, "cart.py", "discount = 0", "discount = 1");
    repo.run_successfully(&["--agent", "first", "run", "--", "git", "status"]);
    let brief = repo.run_successfully(&["resume"]);
    assert!(
        brief.contains("was never finalized\n  changed: cart.py\n  ran: `git status` (exit 0)"),
        "{brief}"
    );
    let finalized = repo.run_json(&["finalize", "--status", "success", "--summary", "Done"]);
    assert_eq!(finalized["changed"], json!(["cart.py::total_price"]));
}

#[test]
fn clients_of_one_agent_have_separate_sessions() {
    let repo = create_sample_repo();
    for client in ["left", "right"] {
        repo.run_successfully(&[
            "--session",
            client,
            "resume",
            "--task",
            &format!("Task of the {client}"),
        ]);
    }
    for client in ["left", "right"] {
        repo.run_successfully(&["note", "todo", client, "--session", client]);
        let task = repo.run_json(&["task", "show", &format!("Task of the {client}")]);
        assert_eq!(extract_field(&task["notes"], "text"), [format!("todo: {client}")]);
    }
    assert_eq!(repo.run_json(&["note", "todo", "Whose?"])["error"]["code"], "ambiguous");
    repo.run_successfully(&["--task", "Task of the left", "note", "todo", "Mine"]);
}

#[test]
fn brief_fits_budget_and_reports_omissions() {
    let repo = create_sample_repo();
    repo.run_successfully(&["resume", "--task", &format!("total price {}", "价格🧾".repeat(300))]);
    let steps: Vec<_> =
        (0..60).map(|index| format!("--next=Step {index} {}", "is long ".repeat(60))).collect();
    let mut args = vec!["finalize", "--status", "partial", "--summary", &steps[0]];
    args.extend(steps.iter().map(String::as_str));
    repo.run_successfully(&args);
    for (budget, flag) in [(1500, "--quiet"), (1500, "--json"), (300, "--quiet"), (300, "--json")] {
        let brief = repo.run_successfully(&["resume", "--budget", &budget.to_string(), flag]);
        assert!(
            count_tokens(&brief) <= budget
                && (brief.contains("Omitted") || brief.contains(r#""omitted":{""#)),
            "{brief}"
        );
    }
}

#[test]
fn sessions_work_outside_git_and_before_first_commit() {
    for is_git in [false, true] {
        let repo = TestRepo::without_git(&[("cart.py", CART_SOURCE)]);
        if is_git {
            repo.run_git(&["init", "-q"]);
        }
        repo.run_successfully(&["resume", "--task", "Apply the discount"]);
        repo.run_successfully(&["checkpoint", "--diff", "Begun"]);
        finalize_session(&repo, "partial", "Half done");
        assert!(repo.run_successfully(&["resume"]).contains("Half done"));
        assert_eq!(repo.root.join(".taskpack/state.sqlite").exists(), !is_git);
    }
}

#[test]
fn task_list_shows_created_task() {
    let repo = create_sample_repo();
    let id = create_record(&repo, &["task", "create", "Weigh parcels", "--priority", "high"]);
    let expected = format!("{id} (ready, high) Weigh parcels\n");
    assert_eq!(repo.run_successfully(&["task", "list"]), expected);
}

#[test]
fn task_is_closed_once_by_lowercase_id_prefix() {
    let repo = create_sample_repo();
    let id = create_record(&repo, &["task", "create", "Weigh parcels"]);
    repo.run_successfully(&["task", "close", &id[..5].to_lowercase()]);
    assert_eq!(repo.run(&["task", "close", &id]).exit_code, 3);
    assert_eq!(repo.run_successfully(&["task", "list"]), "No tasks.\n");
}

#[test]
fn resume_rejects_unknown_task_id() {
    let repo = create_sample_repo();
    assert_eq!(repo.run_json(&["resume", "--task", "T-zzzzzz"])["error"]["code"], "not_found");
}

#[test]
fn note_rejects_blank_text() {
    let repo = create_sample_repo();
    assert_eq!(repo.run_json(&["note", "todo", " "])["error"]["code"], "usage");
}

#[test]
fn dash_reads_record_text_from_stdin() {
    let repo = create_sample_repo();
    for (kind, args) in [("note", &["note", "info", "-"][..]), ("checkpoint", &["checkpoint", "-"])]
    {
        assert_eq!(run_with_input(&mut repo.build_command(args), "Piped in\n").exit_code, 0);
        assert!(
            extract_field(&list_records(&repo, kind), "text")[0].contains("Piped in"),
            "{kind}"
        );
    }
}
