//! Tests that clones converge to the same state, for random writes and transfers in any order.

use std::collections::BTreeSet;

use fastrand::Rng;
use taskpack::ops::continuity::AddNote;
use taskpack::ops::{Context, Operation};

use super::*;

const CLONE_COUNT: usize = 3;
const STEP_COUNT: usize = 60;

/// Returns the events, records and conflicts of `repo`, which must be equal in all clones.
fn dump_state(repo: &TestRepo) -> [Vec<String>; 3] {
    [
        "SELECT id || coalesce(body, '') FROM events LEFT JOIN payloads USING (seq) ORDER BY id",
        "SELECT id || fields FROM records ORDER BY id",
        "SELECT event FROM losses ORDER BY event",
    ]
    .map(|sql| query_store(repo, sql))
}

fn list_task_ids(repo: &TestRepo) -> Vec<String> {
    query_store(repo, "SELECT id FROM records WHERE kind = 'T' ORDER BY rowid")
}

/// Adds a note to `repo` with a random clock skew of up to several decades.
fn add_note_with_skewed_clock(repo: &TestRepo, random: &mut Rng) {
    let mut context = Context::open(&repo.root).unwrap();
    context.now = jiff::Timestamp::from_second(random.i64(0..4_000_000_000)).unwrap();
    context.caller.agent = Some("skewed".into());
    context.caller.session = Some("skewed".into());
    let mut request = AddNote { text: "Written with a skewed clock".into(), ..AddNote::default() };
    request.options.task = list_task_ids(repo).pop();
    request.run(&context).unwrap();
}

fn run_random_write(repo: &TestRepo, agent: &str, random: &mut Rng) {
    let text = format!("word{}", random.u16(..));
    let task_id = random.choice(list_task_ids(repo));
    let args = match (random.u8(..11), task_id.as_deref()) {
        (0, _) | (_, None) => vec!["task", "create", &text],
        (1, Some(task)) => vec!["note", "todo", &text, "--task", task],
        (2, Some(task)) => vec!["resume", "--task", task],
        (3, Some(task)) => vec!["task", "claim", task],
        (4, Some(task)) => vec!["task", "complete", task],
        (5, Some(task)) => vec!["task", "edit", task, "--priority", "high"],
        (6, Some(task)) => vec!["memory", "forget", task],
        (7, Some(task)) => vec!["decide", &text, "--task", task],
        (8 | 9, Some(task)) => vec!["task", "edit", task, "--title", &text],
        _ => return add_note_with_skewed_clock(repo, random),
    };
    // Exit code 3 is a valid conflict, such as a claim on the task of another agent.
    let output = repo.run(&[&["--agent", agent], &args[..]].concat());
    assert!(matches!(output.exit_code, 0 | 3), "{args:?}: {output:?}");
}

/// Runs random writes and transfers on `clones`, and returns the ids of all events that existed.
fn run_random_steps(clones: &[TestRepo], remote: &str, random: &mut Rng) -> BTreeSet<String> {
    let directory = format_path(clones[0].get_sibling_path("directory/"));
    let mut bundles = vec![export_bundle(&clones[0], "first")];
    let mut event_ids = BTreeSet::new();
    for step in 0..STEP_COUNT {
        let clone_index = random.usize(..CLONE_COUNT);
        let clone = &clones[clone_index];
        match random.u8(..12) {
            0 => bundles.push(export_bundle(clone, &format!("bundle{step}"))),
            1 => {
                clone.run_successfully(&["import", "--yes", random.choice(&bundles).unwrap()]);
            }
            2 => {
                clone.run_successfully(&["export", &directory]);
                clones[random.usize(..CLONE_COUNT)]
                    .run_successfully(&["import", "--yes", &directory]);
            }
            3 => {
                clone.run_successfully(&["sync", "--yes", remote]);
            }
            4 => {
                clone.run_successfully(&["sync", "--yes", "--no-push", remote]);
            }
            _ => run_random_write(clone, &format!("agent{clone_index}"), random),
        }
        event_ids.extend(list_event_ids(clone));
    }
    event_ids
}

#[test]
fn clones_converge_without_losing_events() {
    for seed in 0..2 {
        let clones: [TestRepo; CLONE_COUNT] = std::array::from_fn(|_| TestRepo::new(&[]));
        let remote = create_remote(&clones[0]);
        clones[0].run_successfully(&["task", "create", "Shared by a copy"]);
        clones[0].run_successfully(&["sync", &remote]);
        // The second clone is a copy of the first, so it has the same origin and sync state.
        fs::remove_dir_all(clones[1].root.join(".git")).unwrap();
        copy_directory(&clones[0].root.join(".git"), &clones[1].root.join(".git"));

        let expected_events = run_random_steps(&clones, &remote, &mut Rng::with_seed(seed));
        for clone_index in [0, 1, 2, 0, 1] {
            clones[clone_index].run_successfully(&["sync", "--yes", &remote]);
        }

        for clone in &clones {
            assert_eq!(BTreeSet::from_iter(list_event_ids(clone)), expected_events, "seed {seed}");
            assert_eq!(dump_state(clone), dump_state(&clones[0]), "seed {seed}");
        }
    }
}
