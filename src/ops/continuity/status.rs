//! `status`: reports the current task and the open sessions, without reading the index.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::session::{SessionResolver, StatusResponse, collect_status};
use crate::store::Store;
use crate::task::TimeSpec;

/// Reports the current task, its notes and failures. It writes nothing.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetStatus {
    /// The task's id or goal; the current task by default.
    pub task: Option<String>,
    /// Report the state at this time, age or commit.
    pub at: Option<String>,
}

impl Operation for GetStatus {
    type Response = StatusResponse;

    fn run(self, context: &Context) -> Result<StatusResponse> {
        let store = Store::open_or_empty(&context.workspace)?;
        let resolver = SessionResolver::new(context);
        let task_query = self.task.as_deref();
        let Some(at) = &self.at else { return collect_status(&resolver, &store, task_query, None) };

        let as_of = TimeSpec::parse(context, at)?;
        let past_store =
            store.replay_in_memory(|event| as_of.is_at_or_after(event.time, &event.author))?;
        collect_status(&resolver.without_session(), &past_store, task_query, Some(as_of.time))
    }
}
