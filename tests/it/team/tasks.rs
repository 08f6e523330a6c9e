//! Tests of task dependencies, claims and permissions.

use std::collections::BTreeSet;
use std::thread;

use super::{create_sample_repo, run_command, run_json, run_script};
use crate::repo::{CommandOutput, TestRepo, count_tokens, extract_field};

const PROCESS_COUNT: usize = 16;

/// Runs `command` in [`PROCESS_COUNT`] concurrent processes. Each agent name is used twice, because
/// two clients of one agent also compete.
fn run_command_concurrently(repo: &TestRepo, command: &str) -> Vec<CommandOutput> {
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for index in 0..PROCESS_COUNT {
            let command_line = format!("agent{} {command} --json", index / 2);
            threads.push(scope.spawn(move || run_command(repo, &command_line)));
        }
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn exactly_one_concurrent_claim_succeeds() {
    let repo = create_sample_repo();
    run_script(&repo, "lea task create job");

    let outputs = run_command_concurrently(&repo, "task claim job");

    let (succeeded, failed): (Vec<_>, Vec<_>) =
        outputs.into_iter().partition(|output| output.exit_code == 0);
    let failure_codes: Vec<_> = failed.iter().map(|output| output.exit_code).collect();
    assert_eq!(failure_codes, [3; PROCESS_COUNT - 1]);
    assert_eq!(run_json(&repo, "lea task show job")["owner"], succeeded[0].parse_json()["owner"]);
}

#[test]
fn concurrent_next_claims_distinct_tasks() {
    let repo = create_sample_repo();
    for index in 0..PROCESS_COUNT {
        run_script(&repo, &format!("lea task create job{index}"));
    }

    let outputs = run_command_concurrently(&repo, "task next");

    let task_ids: BTreeSet<_> = outputs
        .iter()
        .map(|output| output.parse_json()["id"].as_str().unwrap().to_owned())
        .collect();
    assert_eq!(task_ids.len(), PROCESS_COUNT);
    run_script(&repo, "lea task next => 1 No task is ready");
}

/// Returns a repository in which `api` depends on `schema`, `client` depends on `api`, and the
/// planned task `docs` is related to `client`.
fn create_repo_with_dependency_chain() -> TestRepo {
    let repo = create_sample_repo();
    run_script(
        &repo,
        "lea task create schema
         lea task create api --depends-on schema => 0 (blocked, waits for T-
         lea task create client --depends-on api --priority urgent
         lea task create docs --related client --planned => 0 (planned)",
    );
    repo
}

#[test]
fn link_that_closes_cycle_is_rejected() {
    run_script(
        &create_repo_with_dependency_chain(),
        "lea task edit schema --depends-on client => 3 cycle
         lea task edit schema --depends-on schema => 3 cycle
         lea task edit client --related docs => 3 cycle
         lea task edit api --parent schema => 3 cycle
         lea task create loop --parent schema --depends-on api => 3 cycle
         lea doctor",
    );
}

#[test]
fn blocked_or_planned_task_cannot_start() {
    run_script(
        &create_repo_with_dependency_chain(),
        "ada task claim api --force => 3 waits for
         ada resume --task api => 3 waits for
         ada task claim docs => 3 is planned
         ada task complete api => 3 waits for
         ada task next --dry-run => 0 schema
         ada task next => 0 schema
         bo task next => 1",
    );
}

#[test]
fn finishing_or_unlinking_dependency_unblocks_task() {
    run_script(
        &create_repo_with_dependency_chain(),
        "ada task claim schema
         ada task complete schema => 0 Now ready: T-
         bo task list --status ready => 0 api
         bo task cancel api => 0 (ready, urgent) client
         lea task edit docs --status ready --depends-on client => 0 (blocked
         lea task edit docs --unlink client => 0 (ready)
         bo task next => 0 client
         lea doctor",
    );
}

/// Returns a repository whose team has a task `one` for the role `dev`, and `two` assigned to `bo`.
fn create_repo_with_team() -> TestRepo {
    let repo = create_sample_repo();
    run_script(
        &repo,
        "lea team create core --lead lea --member Ada=Dev --member bo
         lea task create one --team CORE --role dev
         lea task create two --team core --owner bo => 0 (ready, bo)",
    );
    repo
}

#[test]
fn only_lead_edits_team() {
    run_script(&create_repo_with_team(), "bo team edit core --member bo=dev => 3 led by lea");
}

#[test]
fn claim_requires_team_and_role_and_no_other_owner() {
    run_script(
        &create_repo_with_team(),
        "cy task claim one => 3 team core
         cy task next => 1
         bo task claim one => 3 role dev
         ada task claim two => 3 claimed by bo
         ADA task next => 0 one
         bo resume --task one => 3 claimed by
         bo resume => 0 Task: none",
    );
}

#[test]
fn only_owner_or_lead_changes_status_or_owner() {
    run_script(
        &create_repo_with_team(),
        "ada task claim one
         bo task complete one => 3 is managed by
         bo finalize --task one --status success --summary Mine => 0 not completed
         bo task edit one --owner bo => 3
         lea task edit one --owner bo => 3 role dev
         ada task edit one --status blocked --why 'No test data'
         lea team context => 0 blocker: No test data
         lea task release one => 0 Released
         bo task next => 0 two
         lea log --forced => 0 No events",
    );
}

#[test]
fn force_overrides_ownership_and_is_logged() {
    run_script(
        &create_repo_with_team(),
        "bo task claim two
         cy task complete two --force => 0 by force
         lea log --forced --by cy => 0 (forced) status=\"completed\"",
    );
}

/// Exports the state of `source` to the bundle `file_name`, and imports it into `destination`.
fn transfer_state(source: &TestRepo, destination: &TestRepo, file_name: &str) {
    let bundle_path = source.get_sibling_path(file_name).display().to_string();
    source.run_successfully(&["export", &bundle_path]);
    destination.run_successfully(&["import", "--yes", &bundle_path]);
}

#[test]
fn merged_clones_agree_on_owner_and_ready_tasks() {
    let local = create_sample_repo();
    let remote = create_sample_repo();
    run_script(
        &local,
        "ada task create job
         ada task create left
         ada task create right
         ada task create top --depends-on left --depends-on right",
    );
    transfer_state(&local, &remote, "initial");
    run_script(&local, "ada task claim job\nada task complete left");
    run_script(
        &remote,
        "bo task complete right
         bo task claim job
         bo task edit job --status review",
    );

    transfer_state(&local, &remote, "local");
    transfer_state(&remote, &local, "remote");

    for repo in [&local, &remote] {
        run_script(
            repo,
            "bo task show job => 0 (in progress, ada
             bo log job --by bo => 0 (lost a merge conflict)
             bo task list --status ready => 0 top",
        );
    }
}

#[test]
fn claim_warns_about_overlapping_and_dependent_scopes() {
    run_script(
        &create_sample_repo(),
        "lea task create checkout --scope till.py --scope new/page.py
         lea task create totals --scope ./cart.py
         lea task create cleanup --scope 't*.py'
         lea task create pages --scope new/
         lea task create mail --scope mail.py
         ada task claim checkout => 0 !Warning
         bo task claim totals => 0 till.py uses cart.py
         cy task claim cleanup => 0 (ada): till.py
         di task claim pages => 0 (ada): new/page.py
         ed task claim mail => 0 !Warning",
    );
}

#[test]
fn scope_outside_repository_is_rejected() {
    run_script(&create_sample_repo(), "lea task create job --scope ../other => 2 outside");
}

#[test]
fn tree_nests_subtasks_under_parent() {
    let repo = create_sample_repo();
    run_script(
        &repo,
        "lea task create epic
         lea task create first --parent epic
         lea task create last --parent epic --depends-on first",
    );
    let nodes = run_json(&repo, "lea task tree")["items"].take();
    assert_eq!(extract_field(&nodes, "depth"), ["0", "1", "1"]);
}

#[test]
fn mermaid_tree_escapes_titles_and_draws_dependencies() {
    run_script(
        &create_sample_repo(),
        "lea task create epic
         lea task create 'say \"]; click' --parent epic
         lea task create last --parent epic --depends-on 'say \"]; click'
         lea task tree --mermaid => 0 t1[\"say #34;#93;#59; click<br>
         lea task tree --mermaid => 0 t1 --> t2",
    );
}

#[test]
fn resume_lists_todo_comments_of_entry_points() {
    run_script(
        &create_sample_repo(),
        "ada resume --task 'Round total_price' => 0 cart.py:2 TODO: round half up",
    );
}

#[test]
fn resolved_note_is_hidden_until_reopened() {
    let repo = create_sample_repo();
    run_script(&repo, "ada resume --task 'Round total_price'");
    let id = run_json(&repo, "ada note todo 'Ask about cents'")["id"].take();
    run_script(
        &repo,
        &format!(
            "ada memory resolve {id}
             ada status => 0 !cents
             ada memory reopen {id}
             ada status => 0 cents"
        ),
    );
}

/// Returns a repository with many long tasks for the role `dev`, and the task `mine` of a tester.
fn create_repo_with_backlog() -> TestRepo {
    let repo = create_sample_repo();
    let padding = "is long ".repeat(30);
    for index in 0..14 {
        run_script(&repo, &format!("lea task create 'Job {index} {padding}' --role dev"));
    }
    run_script(
        &repo,
        "lea agent edit ada --role tester
         ada resume --task mine
         ada decide 'Prices are cents'
         lea task create after --depends-on mine",
    );
    repo
}

#[test]
fn member_context_contains_only_that_members_work() {
    run_script(
        &create_repo_with_backlog(),
        "lea team context --member ada => 0 after
         lea team context --member ada => 0 Prices are cents
         lea team context --member ada => 0 !Job
         lea agent list => 0 ada (tester) on T-",
    );
}

#[test]
fn team_context_fits_budget_and_reports_omissions() {
    let repo = create_repo_with_backlog();
    for (flag, omission_marker) in [("", "Omitted:"), ("--json", r#""omitted":{""#)] {
        let stdout = run_command(&repo, &format!("lea team context --budget 400 {flag}")).stdout;
        assert!(count_tokens(&stdout) <= 400, "{stdout}");
        assert!(stdout.contains("mine") && stdout.contains(omission_marker), "{stdout}");
    }
}

#[test]
fn only_configured_writers_can_write() {
    let repo = create_sample_repo();
    repo.write_file("taskpack.toml", "[team]\nwriters = [\"Ada\"]\n");
    run_script(
        &repo,
        "ada task create job
         bo task claim job => 2 may write
         bo note info hello => 2 may write
         bo resume --task job => 0 no session was opened
         bo log --by bo => 0 No events",
    );
}
