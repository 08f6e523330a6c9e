//! `doctor`: checks the index and the store, and finds abandoned sessions and tasks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::session::{HealthCheck, check_event_log, run_health_checks};

/// Checks the index, the store, sessions and tasks.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RunHealthChecks {
    /// Repair the problems that can be repaired. No record is lost.
    pub fix: bool,
}

/// The results of [`RunHealthChecks`] or [`VerifyLog`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct HealthChecksResponse {
    /// The result of each check.
    pub checks: Vec<HealthCheck>,
}

impl Operation for RunHealthChecks {
    type Response = HealthChecksResponse;

    fn run(self, context: &Context) -> Result<HealthChecksResponse> {
        Ok(HealthChecksResponse { checks: run_health_checks(context, self.fix) })
    }
}

/// Verifies only the hash chain of the event log.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct VerifyLog {}

impl Operation for VerifyLog {
    type Response = HealthChecksResponse;

    fn run(self, context: &Context) -> Result<HealthChecksResponse> {
        Ok(HealthChecksResponse { checks: vec![check_event_log(context)] })
    }
}
