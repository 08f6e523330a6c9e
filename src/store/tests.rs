//! Tests the invariants of the log: replay, merging and erasure.

use jiff::Timestamp;

use super::records::{DependencyKind, Priority, Task, TaskStatus};
use super::{
    EventAuthor, QueueFilter, RecordFilter, RecordId, RecordKind, SerializedEvent, Store,
    StoreWriter,
};
use crate::error::{ErrorKind, Result};

fn write_as_agent<T>(
    store: &Store,
    agent: &str,
    body: impl FnOnce(&mut StoreWriter) -> Result<T>,
) -> T {
    let author = EventAuthor { agent: agent.to_owned(), ..EventAuthor::default() };
    store.run_write_transaction(author, Timestamp::UNIX_EPOCH, body).unwrap()
}

fn list_events(store: &Store) -> Vec<SerializedEvent> {
    store.list_all_events().unwrap().into_iter().map(|logged| logged.event).collect()
}

/// Merges the log of `source` into `destination`, and returns the number of new events.
fn merge_log_into_store(source: &Store, destination: &Store) -> usize {
    write_as_agent(destination, "importer", |writer| writer.merge_events(list_events(source)))
}

fn format_tasks(store: &Store) -> String {
    let tasks = store.list_records::<Task>(&RecordFilter::all()).unwrap();
    let records: Vec<_> = tasks.iter().map(|task| (task.id, &task.record)).collect();
    format!("{records:?}")
}

/// Two stores that share one task, whose title contains `parser`.
struct ClonePair {
    local: Store,
    remote: Store,
    task_id: RecordId,
}

impl ClonePair {
    fn new() -> Self {
        let local = Store::open_in_memory().unwrap();
        let remote = Store::open_in_memory().unwrap();
        let task = Task { title: "Fix the parser".into(), ..Task::default() };
        let task_id = write_as_agent(&local, "ada", |writer| writer.create_record(&task));
        merge_log_into_store(&local, &remote);
        Self { local, remote, task_id }
    }
}

fn merge_logs_bidirectionally(left: &Store, right: &Store) {
    merge_log_into_store(left, right);
    merge_log_into_store(right, left);
}

#[test]
fn id_round_trips_through_text_in_any_case() {
    for kind in RecordKind::iter() {
        let id = RecordId::new_random(kind);
        assert_eq!(id.to_string().to_uppercase().parse(), Ok(id));
    }
}

#[test]
fn short_id_is_shortest_unique_prefix() {
    let store = Store::open_in_memory().unwrap();
    let first_id = "T-abcdef00000000000000000000".parse().unwrap();
    let second_id = "T-abcdef01000000000000000000".parse().unwrap();
    for id in [first_id, second_id] {
        write_as_agent(&store, "ada", |writer| writer.create_record_with_id(id, &Task::default()));
    }

    assert_eq!(store.abbreviate_id(first_id), "T-abcdef00");
    assert_eq!(store.resolve_id("t-ABCDEF00", None).unwrap(), first_id);
    assert_eq!(store.resolve_id("T-abc", None).unwrap_err().kind, ErrorKind::Ambiguous);
}

#[test]
fn merge_keeps_concurrent_edits_of_different_fields() {
    let ClonePair { local, remote, task_id } = ClonePair::new();
    write_as_agent(&local, "ada", |writer| {
        writer.update_record(task_id, |task: &mut Task| task.title = "New".into())
    });
    write_as_agent(&remote, "bo", |writer| {
        writer.update_record(task_id, |task: &mut Task| task.priority = Priority::High)
    });

    merge_log_into_store(&remote, &local);

    let task = local.require_record::<Task>(task_id).unwrap();
    assert_eq!(task.title, "New");
    assert_eq!(task.priority, Priority::High);
}

#[test]
fn repeated_merge_adds_no_events() {
    let ClonePair { local, remote, task_id } = ClonePair::new();
    write_as_agent(&remote, "bo", |writer| writer.touch_record(task_id));
    assert!(merge_log_into_store(&remote, &local) > 0);
    assert_eq!(merge_log_into_store(&remote, &local), 0);
}

#[test]
fn clones_agree_on_winner_and_loser_of_concurrent_claims() {
    let ClonePair { local, remote, task_id } = ClonePair::new();
    for (store, agent) in [(&local, "ada"), (&remote, "bo")] {
        write_as_agent(store, agent, |writer| {
            writer.compare_and_set(task_id, |task: &mut Task| task.owner = Some(agent.into()))
        });
    }

    merge_logs_bidirectionally(&local, &remote);

    for store in [&local, &remote] {
        // The event that registers the agent `bo` gives the claim by `bo` the higher clock.
        assert_eq!(store.require_record::<Task>(task_id).unwrap().owner.as_deref(), Some("ada"));
        assert_eq!(store.list_lost_events(9).unwrap()[0].author.agent, "bo");
    }
}

#[test]
fn clones_break_merged_cycle_at_same_link() {
    let ClonePair { local, remote, task_id: first_id } = ClonePair::new();
    let second_id = write_as_agent(&local, "ada", |writer| writer.create_record(&Task::default()));
    merge_log_into_store(&local, &remote);
    add_dependency(&local, first_id, second_id);
    add_dependency(&remote, second_id, first_id);

    merge_logs_bidirectionally(&local, &remote);

    for store in [&local, &remote] {
        let list_tasks =
            |status| store.list_queued_tasks(status, &QueueFilter::default(), 9).unwrap();
        assert_eq!(list_tasks(TaskStatus::Blocked), [first_id.min(second_id)]);
        assert_eq!(list_tasks(TaskStatus::Ready), [first_id.max(second_id)]);
    }
}

fn add_dependency(store: &Store, dependent_id: RecordId, dependency_id: RecordId) {
    write_as_agent(store, "ada", |writer| {
        writer.update_record(dependent_id, |task: &mut Task| {
            task.dependencies.insert(dependency_id, DependencyKind::Blocking);
        })
    });
}

#[test]
fn concurrent_edit_does_not_restore_forgotten_record() {
    let ClonePair { local, remote, task_id } = ClonePair::new();
    write_as_agent(&local, "ada", |writer| writer.forget_record(task_id));
    write_as_agent(&remote, "bo", |writer| {
        writer.update_record(task_id, |task: &mut Task| task.title += " again")
    });

    merge_logs_bidirectionally(&remote, &local);

    for store in [&local, &remote] {
        assert!(!format!("{:?}", list_events(store)).contains("parser"));
        assert_eq!(store.get_document_frequency("parser").unwrap(), 0);
        assert!(store.verify_log().unwrap().is_empty());
    }
}

/// Asserts that merging `events` into an empty store fails and adds no event.
#[track_caller]
fn assert_merge_rejected(events: Vec<SerializedEvent>) {
    let store = Store::open_in_memory().unwrap();
    let result = store.run_write_transaction(EventAuthor::default(), Timestamp::MIN, |writer| {
        writer.merge_events(events)
    });
    assert_eq!(result.unwrap_err().kind, ErrorKind::Data);
    assert!(list_events(&store).is_empty());
}

#[test]
fn merge_rejects_modified_payload() {
    let mut events = list_events(&ClonePair::new().local);
    events[1].payload = events[1].payload.take().map(|json| json.replace("parser", "lexer"));
    assert_merge_rejected(events);
}

#[test]
fn merge_rejects_event_with_missing_parent() {
    let mut events = list_events(&ClonePair::new().local);
    events.remove(0);
    assert_merge_rejected(events);
}

#[test]
fn random_histories_converge_and_match_replay() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let stores = [(); 3].map(|()| Store::open_in_memory().unwrap());
        for iteration in 0..60 {
            apply_random_write(&stores, &mut random, iteration);
        }

        for (source, destination) in [(0, 1), (1, 2), (2, 0), (0, 1)] {
            merge_log_into_store(&stores[source], &stores[destination]);
        }

        for store in &stores {
            assert_eq!(format_tasks(store), format_tasks(&stores[0]), "seed {seed}");
            assert!(store.matches_replay().unwrap(), "seed {seed}");
            assert!(store.verify_log().unwrap().is_empty(), "seed {seed}");
        }
    }
}

/// Applies a random edit or merge to a randomly selected store in `stores`.
fn apply_random_write(stores: &[Store], random: &mut fastrand::Rng, iteration: usize) {
    let store_index = random.usize(..stores.len());
    let store = &stores[store_index];
    let text = format!("word{} iteration{iteration}", random.u8(..4));
    let tasks = store.list_records::<Task>(&RecordFilter::all()).unwrap();
    let task_id = random.choice(&tasks).map(|task| task.id);
    let other_id = random.choice(&tasks).map(|task| task.id);

    write_as_agent(store, &format!("agent{store_index}"), |writer| {
        match (random.u8(..16), task_id) {
            (0..2, _) | (_, None) => {
                writer.create_record(&Task { title: text, ..Task::default() }).map(drop)
            }
            (2..4, Some(id)) => writer.update_record(id, |task: &mut Task| task.title = text),
            (4..6, Some(id)) => {
                writer.compare_and_set(id, |task: &mut Task| task.owner = Some(text))
            }
            (6, Some(id)) => writer.forget_record(id),
            (7..11, Some(id)) => writer.update_record(id, |task: &mut Task| {
                if task.dependencies.remove(&other_id.unwrap()).is_none() {
                    task.dependencies.insert(other_id.unwrap(), DependencyKind::Blocking);
                }
            }),
            (11, Some(id)) => writer.update_record(id, |task: &mut Task| task.parent = other_id),
            (12, Some(id)) => {
                writer.compare_and_set(id, |task: &mut Task| task.status = TaskStatus::Completed)
            }
            _ => writer.merge_events(list_events(&stores[random.usize(..stores.len())])).map(drop),
        }
    });
}

#[test]
fn id_with_token_prefix_is_neither_redacted_nor_rejected() {
    let ClonePair { local, remote, .. } = ClonePair::new();
    let parent_id: RecordId = concat!("T-eyj", "36n7qdcy5ejfj5z0g2e6hcc").parse().unwrap();
    let child_id = write_as_agent(&local, "ada", |writer| {
        writer.create_record_with_id(parent_id, &Task::default())?;
        writer.create_record(&Task { parent: Some(parent_id), ..Task::default() })
    });

    merge_log_into_store(&local, &remote);

    assert_eq!(remote.require_record::<Task>(child_id).unwrap().parent, Some(parent_id));
}
