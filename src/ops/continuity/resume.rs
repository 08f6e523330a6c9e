//! `resume`: opens or continues a session, and returns its brief.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::ops::{Context, Operation, Response, validate_budget};
use crate::session::{Brief, ResumeOptions, resume_session};

const DEFAULT_TOKEN_BUDGET: usize = 1500;

/// Opens or continues a session, and returns the brief of its task.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ResumeSession {
    /// A new goal, or a task's id or goal; the current task by default.
    pub task: Option<String>,
    /// The token budget; 1500 by default.
    pub budget: Option<usize>,
    /// Return the brief without opening a session or writing.
    pub dry_run: bool,
    /// Skip the index refresh, and with it the entry points, freshness and contract.
    #[serde(skip)]
    pub without_index: bool,
}

impl Operation for ResumeSession {
    type Response = Brief;

    fn run(self, context: &Context) -> Result<Brief> {
        let options = ResumeOptions {
            task_query: self.task.as_deref().map(str::trim),
            token_limit: validate_budget("brief", self.budget.unwrap_or(DEFAULT_TOKEN_BUDGET))?,
            dry_run: self.dry_run,
            without_index: self.without_index,
        };
        let brief = resume_session(context, &options)?;
        Ok(brief.fit_to_budget(|brief| brief.count_tokens(context.format)))
    }
}

/// Returns the brief of [`ResumeSession`] without opening a session.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PreviewBrief {
    /// A goal or a task's id; the current task by default.
    pub task: Option<String>,
    /// The token budget; 1500 by default.
    pub budget: Option<usize>,
}

impl Operation for PreviewBrief {
    type Response = Brief;

    fn run(self, context: &Context) -> Result<Brief> {
        let Self { task, budget } = self;
        ResumeSession { task, budget, dry_run: true, ..ResumeSession::default() }.run(context)
    }
}
