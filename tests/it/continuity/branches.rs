//! Tests that work on another branch or in another worktree is listed, but is not the current task.

use super::*;

#[test]
fn task_on_other_branch_becomes_current_only_after_merge() {
    let repo = create_sample_repo();
    repo.run_successfully(&["resume", "--task", "Apply the discount"]);
    repo.run_git(&["checkout", "-qb", "feature"]);
    replace_in_file(&repo, "cart.py", "discount = 0", "discount = 1");
    repo.run_successfully(&["note", "next", "Read the coupon"]);
    repo.commit_all("Begin");
    repo.run_git(&["checkout", "-q", "main"]);
    repo.run_git(&["pack-refs", "--all"]);
    let brief = repo.run_json(&["resume"]);
    assert!(brief["task"].is_null() && !brief.to_string().contains("coupon"), "{brief}");
    assert_eq!(brief["other_tasks"][0]["branch"], "feature");
    repo.run_git(&["merge", "-q", "feature"]);
    assert_eq!(repo.run_json(&["resume"])["next_action"], "Read the coupon");
}

#[test]
fn worktrees_share_memory_but_not_current_task() {
    let repo = create_sample_repo();
    repo.run_git(&["worktree", "add", "-q", "../side"]);
    repo.run_successfully(&["resume", "--task", "Apply the discount"]);
    repo.run_successfully(&["--repo", "../side", "resume", "--task", "Weigh parcels"]);
    repo.run_successfully(&["--repo", "../side", "decide", "Newsletters are sent on Mondays"]);
    let brief = repo.run_json(&["resume"]);
    assert_eq!(brief["task"]["title"], "Apply the discount");
    assert_eq!(brief["other_tasks"][0]["branch"], "side");
    assert!(repo.run_successfully(&["prepare", "send the newsletter"]).contains("Mondays"));
}
