//! Tests of creating and answering handoffs.

use super::{create_sample_repo, run_json, run_script};
use crate::repo::TestRepo;

/// Returns a repository in which `ada` has a note and an edit on the task `totals`.
fn create_repo_with_started_task() -> TestRepo {
    let repo = create_sample_repo();
    run_script(&repo, "ada resume --task totals\nada note next 'Round the cents'");
    repo.write_file("cart.py", "def total_price(items):\n    return 0\n");
    repo
}

/// Returns a repository in which `ada` has offered the task `totals` to `bo`, and finalized.
fn create_repo_with_pending_handoff() -> TestRepo {
    let repo = create_repo_with_started_task();
    run_script(
        &repo,
        "ada handoff create --to Bo 'Over to you'
         ada finalize --status success --summary Half => 0 not completed",
    );
    repo
}

#[test]
fn create_validates_sender_and_recipient() {
    run_script(
        &create_repo_with_started_task(),
        "cy handoff create --task totals --to cy Mine => 3
         ada handoff create 'Over to you' => 2 either
         ada handoff create --to Bo 'Over to you' => 0 not a known agent
         ada handoff create --to cy Twice => 3 already offered",
    );
}

#[test]
fn only_recipient_is_prompted_to_answer() {
    run_script(
        &create_repo_with_pending_handoff(),
        "bo resume => 0 work state: next: Round the cents
         bo resume --task totals => 3 handoff accept H-
         bo prepare 'send the mail' => 0 changed: cart.py
         cy resume => 0 !Over to you
         cy prepare totals => 0 !Over to you
         lea team context => 0 !handoff accept
         lea view => 0 Over to you",
    );
}

#[test]
fn other_agents_cannot_answer() {
    run_script(
        &create_repo_with_pending_handoff(),
        "cy handoff accept totals => 3 not to cy
         ada handoff accept totals => 3
         cy handoff reject totals => 3
         cy handoff cancel totals => 3",
    );
}

#[test]
fn accept_transfers_task_to_recipient() {
    let repo = create_repo_with_pending_handoff();
    let id = run_json(&repo, "bo prepare totals")["handoffs"][0]["id"].take();
    run_script(
        &repo,
        &format!(
            "bo handoff accept {id}
             bo handoff accept {id} => 3 already accepted
             bo handoff show {id} => 0 Round the cents
             bo resume => 0 (in progress, bo) totals
             ada task complete totals => 3"
        ),
    );
}

#[test]
fn agent_names_are_case_insensitive() {
    run_script(
        &create_sample_repo(),
        "lea task create totals --owner BO
         lea handoff create --task totals --to cy Yours --force
         bo resume --task totals
         Cy handoff accept totals
         cy task complete totals",
    );
}

#[test]
fn role_member_can_reject_and_task_keeps_its_owner() {
    run_script(
        &create_sample_repo(),
        "lea team create core --member ada=dev --member bo=dev --member cy=writer
         ada resume --task totals
         ada handoff create --role dev Review => 0 !Warning
         ada handoff accept totals => 3
         cy handoff accept totals => 3 any dev
         cy handoff list --to bo => 0 Review
         bo handoff reject totals --why Busy
         bo task show totals => 0 (in progress, ada)",
    );
}

#[test]
fn completing_task_cancels_its_pending_handoff() {
    run_script(
        &create_repo_with_started_task(),
        "ada handoff create --role tester Test => 0 no other agent has the role
         ada task complete totals
         ada handoff list => 0 No handoffs
         ada handoff list --all => 0 (cancelled",
    );
}
