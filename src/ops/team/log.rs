//! `log` and `stats`: list the events in the event log, and compute statistics from these events.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::ops::{Context, Operation};
use crate::store::{LogQuery, RecordKind, Store};
use crate::task::{
    AgentStats, EventFilter, EventLogEntry, RecurringFailure, TimeSpec, compute_statistics,
    find_task, read_log_page,
};

const DEFAULT_PAGE_SIZE: usize = 30;
const MAX_PAGE_SIZE: usize = 10_000;

/// Lists events, newest first or, with `after`, oldest first.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListEvents {
    /// Only events of this record, or of this task and its records.
    pub id: Option<String>,
    /// Only events of these record kinds.
    pub kind: Vec<RecordKind>,
    /// Only events that this agent wrote.
    pub by: Option<String>,
    /// Only events after this time, age or commit.
    pub since: Option<String>,
    /// Only events up to this time, age or commit.
    pub until: Option<String>,
    /// Only events that overrode a rule.
    pub forced: bool,
    /// Only events after this position.
    pub after: Option<i64>,
    /// Only events before this position.
    pub before: Option<i64>,
    /// The page size; 30 by default.
    pub limit: Option<usize>,
}

/// The response to [`ListEvents`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ListEventsResponse {
    /// The events of this page.
    pub items: Vec<EventLogEntry>,
    /// The cursor for the next page, if any. Pass the cursor as `after` if the request set `after`,
    /// and otherwise as `before`.
    pub next: Option<i64>,
    /// The position of the last event in the log.
    pub end: i64,
    #[serde(skip)]
    pub(crate) is_oldest_first: bool,
}

impl Operation for ListEvents {
    type Response = ListEventsResponse;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let limit = self.limit.unwrap_or(DEFAULT_PAGE_SIZE);
        if !(1..=MAX_PAGE_SIZE).contains(&limit) {
            let message = format!("the limit must be 1 to {MAX_PAGE_SIZE} events, not {limit}");
            let hint = "read further pages with --after or --before";
            return Err(Error::new(ErrorKind::Limit, message, hint));
        }

        let store = Store::open_or_empty(&context.workspace)?;
        let filter = EventFilter {
            agent: self.by,
            is_forced_only: self.forced,
            since: self.since.map(|input| TimeSpec::parse(context, &input)).transpose()?,
            until: self.until.map(|input| TimeSpec::parse(context, &input)).transpose()?,
        };
        let record_id = match &self.id {
            Some(input) => {
                Some(find_task(&store, input).or_else(|_| store.resolve_id(input, None))?)
            }
            None => None,
        };
        let is_oldest_first = self.after.is_some();
        let query = LogQuery {
            after: self.after,
            before: self.before,
            newest_first: !is_oldest_first,
            kinds: self.kind,
            record: record_id,
        };

        let (items, next) = read_log_page(&store, &query, &filter, limit)?;
        Ok(ListEventsResponse { items, next, end: store.get_last_position()?, is_oldest_first })
    }
}

/// The text format of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum TableFormat {
    #[default]
    Text,
    Markdown,
    Csv,
}

/// Counts each agent's sessions, completed tasks, handoffs and failures.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ComputeAgentStats {
    /// Only events after this time, age or commit.
    pub since: Option<String>,
    /// The table format.
    pub format: TableFormat,
}

/// The response to [`ComputeAgentStats`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct StatsResponse {
    /// The statistics of each agent, sorted by name.
    pub agents: Vec<AgentStats>,
    /// The failures that recurred, most frequent first.
    pub recurring: Vec<RecurringFailure>,
    #[serde(skip)]
    pub(crate) format: TableFormat,
}

impl Operation for ComputeAgentStats {
    type Response = StatsResponse;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let store = Store::open_or_empty(&context.workspace)?;
        let since = self.since.map(|input| TimeSpec::parse(context, &input)).transpose()?;
        let filter = EventFilter { since, ..EventFilter::default() };
        let (agents, recurring) = compute_statistics(&store, &filter)?;
        Ok(StatsResponse { agents, recurring, format: self.format })
    }
}
