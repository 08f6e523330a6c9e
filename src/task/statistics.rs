//! Computes each agent's sessions, throughput and recurring failures in one pass over the log.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::EventFilter;
use crate::error::Result;
use crate::store::{DecodedEvent, EventAction, LogQuery, RecordId, RecordKind, Store};
use crate::text::summary::truncate_summary;

const MAX_RECURRING_FAILURES: usize = 20;
const SECONDS_PER_MINUTE: f64 = 60.0;
const SECONDS_PER_DAY: i64 = 86_400;

/// The statistics of one agent.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AgentStats {
    /// The agent's name.
    pub agent: String,
    /// The number of sessions that the agent opened.
    pub sessions: usize,
    /// The number of sessions that the agent finalized with the outcome `success`.
    pub successes: usize,
    /// The number of tasks that were completed while the agent was the owner.
    pub completed: usize,
    /// `completed` divided by the number of UTC days on which the agent was active.
    pub per_day: f64,
    /// The median time in minutes from the start of a task to its completion.
    pub median_minutes: Option<f64>,
    /// The number of handoffs that the agent created.
    pub handoffs: usize,
    /// The number of failure occurrences in the agent's runs.
    pub failures: usize,
    /// The number of occurrences in `failures` that repeated an earlier failure.
    pub recurring: usize,
}

/// A failure that occurred more than once.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct RecurringFailure {
    /// The failure's short id.
    pub id: String,
    /// The failure's message.
    pub text: String,
    /// The number of recurrences, by agent.
    pub agents: BTreeMap<String, usize>,
}

/// Returns the statistics of each agent, sorted by name, and the most frequently recurring
/// failures. Only the events that match `filter` are counted.
pub fn compute_statistics(
    store: &Store,
    filter: &EventFilter,
) -> Result<(Vec<AgentStats>, Vec<RecurringFailure>)> {
    let _span = tracing::info_span!("compute_statistics").entered();
    let kinds =
        vec![RecordKind::Task, RecordKind::Session, RecordKind::Failure, RecordKind::Handoff];
    let mut accumulator = StatsAccumulator::default();
    store.read_log(&LogQuery { kinds, ..LogQuery::default() }, |event| {
        if !event.is_lost {
            accumulator.add_event(&event, filter.matches(&event));
        }
        ControlFlow::Continue(())
    })?;

    let mut recurrences: Vec<_> = accumulator.recurrences.into_iter().collect();
    recurrences.sort_by_key(|(_, counts)| Reverse(counts.values().sum::<usize>()));
    let mut failures = Vec::new();
    for (failure_id, counts) in recurrences.into_iter().take(MAX_RECURRING_FAILURES) {
        let Some(failure) = store.get_any_record(failure_id)? else { continue };
        failures.push(RecurringFailure {
            id: store.abbreviate_id(failure_id),
            text: truncate_summary(&failure.format_headline()),
            agents: counts,
        });
    }

    let agents = accumulator.agents.into_iter().map(|(name, agent)| agent.into_stats(name));
    Ok((agents.collect(), failures))
}

/// Accumulates the statistics during one pass over the event log.
#[derive(Default)]
struct StatsAccumulator {
    agents: BTreeMap<String, AgentAccumulator>,
    task_owners: FxHashMap<RecordId, String>,
    task_start_times: FxHashMap<RecordId, Timestamp>,
    seen_failures: FxHashSet<RecordId>,
    /// The number of recurrences, by failure and agent.
    recurrences: BTreeMap<RecordId, BTreeMap<String, usize>>,
}

impl StatsAccumulator {
    /// Updates the tracked owners, start times and failures from `event`. If `is_counted` is set,
    /// also adds `event` to the statistics.
    fn add_event(&mut self, event: &DecodedEvent, is_counted: bool) {
        let envelope = &event.envelope;
        let record_id = envelope.record;
        let patch = event.parse_patch();
        if let Some(owner) = patch["owner"].as_str() {
            self.task_owners.insert(record_id, owner.to_owned());
        }
        if patch["status"] == "in_progress" {
            self.task_start_times.entry(record_id).or_insert(envelope.time);
        }
        let is_completion = record_id.kind == RecordKind::Task && patch["status"] == "completed";
        let start_time =
            if is_completion { self.task_start_times.remove(&record_id) } else { None };
        let is_failure = record_id.kind == RecordKind::Failure && patch["occurrences"].is_object();
        let is_recurrence = is_failure && !self.seen_failures.insert(record_id);
        if !is_counted {
            return;
        }

        let agent_name = match self.task_owners.get(&record_id) {
            Some(owner) if is_completion => owner,
            _ => &envelope.author.agent,
        };
        let agent = self.agents.entry(agent_name.clone()).or_default();
        agent.active_days.insert(envelope.time.as_second() / SECONDS_PER_DAY);
        if let Some(start_time) = start_time {
            let seconds = envelope.time.duration_since(start_time).as_secs_f64().max(0.0);
            agent.task_minutes.push(seconds / SECONDS_PER_MINUTE);
        }

        let is_creation = envelope.action == EventAction::Create;
        let stats = &mut agent.stats;
        stats.sessions += usize::from(is_creation && record_id.kind == RecordKind::Session);
        stats.handoffs += usize::from(is_creation && record_id.kind == RecordKind::Handoff);
        stats.successes += usize::from(patch["outcome"] == "success");
        stats.completed += usize::from(is_completion);
        stats.failures += usize::from(is_failure);
        if is_recurrence {
            stats.recurring += 1;
            let counts = self.recurrences.entry(record_id).or_default();
            *counts.entry(agent_name.clone()).or_default() += 1;
        }
    }
}

/// The running totals of one agent.
#[derive(Default)]
struct AgentAccumulator {
    stats: AgentStats,
    /// The days since the Unix epoch on which the agent was active.
    active_days: BTreeSet<i64>,
    /// The duration of each completed task, in minutes.
    task_minutes: Vec<f64>,
}

impl AgentAccumulator {
    fn into_stats(self, agent: String) -> AgentStats {
        AgentStats {
            agent,
            per_day: round_to_tenth(self.stats.completed as f64 / self.active_days.len() as f64),
            median_minutes: compute_median(self.task_minutes).map(round_to_tenth),
            ..self.stats
        }
    }
}

/// Returns the median of `values`, or `None` if `values` is empty.
fn compute_median(mut values: Vec<f64>) -> Option<f64> {
    let last_index = values.len().checked_sub(1)?;
    values.sort_by(f64::total_cmp);
    Some(values[last_index / 2].midpoint(values[values.len() / 2]))
}

fn round_to_tenth(value: f64) -> f64 {
    (10.0 * value).round() / 10.0
}

#[cfg(test)]
mod tests {
    use super::compute_median;

    #[test]
    fn median_is_middle_value_or_mean_of_middle_pair() {
        assert_eq!(compute_median(vec![]), None);
        assert_eq!(compute_median(vec![9.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(compute_median(vec![9.0, 1.0, 2.0, 4.0]), Some(3.0));
    }
}
