//! Formats the checks of `doctor`.

use crate::ops::Response;
use crate::ops::continuity::HealthChecksResponse;
use crate::session::{HealthCheck, HealthStatus};
use crate::text::print::sanitize_line;

impl Response for HealthChecksResponse {
    fn format_text(&self) -> String {
        self.checks.iter().map(render_check).collect()
    }

    fn is_negative(&self) -> bool {
        self.checks.iter().any(|check| check.status == HealthStatus::Problem)
    }
}

fn render_check(check: &HealthCheck) -> String {
    format!("{:<8} {}: {}\n", check.status, check.name, sanitize_line(&check.message))
}
