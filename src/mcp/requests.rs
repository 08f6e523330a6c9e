//! The requests of the tools whose parameters differ from those of the underlying operation.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::ops::graph::{TraversalRelation, TraverseGraph, TraverseGraphResponse};
use crate::ops::scan::{ScanRepository, ScanResponse};
use crate::ops::{Context, Operation};

/// A [`TraverseGraph`] that follows callers by default.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListCallers {
    target: String,
    follow: Option<TraversalRelation>,
    depth: Option<u32>,
    budget: Option<usize>,
}

impl Operation for ListCallers {
    type Response = TraverseGraphResponse;

    fn run(self, context: &Context) -> Result<TraverseGraphResponse> {
        let Self { target, follow, depth, budget } = self;
        let follow = follow.unwrap_or(TraversalRelation::Callers);
        TraverseGraph { follow, target, depth, budget }.run(context)
    }
}

/// A [`ScanRepository`] without the option for statistics.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanChanges {
    since: Option<String>,
    budget: Option<usize>,
}

impl Operation for ScanChanges {
    type Response = ScanResponse;

    fn run(self, context: &Context) -> Result<ScanResponse> {
        ScanRepository { since: self.since, shape: false, budget: self.budget }.run(context)
    }
}
