//! Implements the session lifecycle: session resolution, briefs, run recording, checkpoints and the
//! final audit. This module does not depend on output formats.

mod activity;
mod brief;
mod brief_builder;
mod caller;
mod checkpoint;
mod checkpoint_diff;
mod failure_resolution;
mod failure_tracking;
mod finalize;
pub mod handoff;
mod health;
mod resolver;
mod resume;
mod run_recorder;
mod scope_audit;
mod session_view;
mod state_report;
mod status;
pub mod team_context;
pub mod transition;
mod warning;

pub use self::activity::{abandon_client_sessions, record_file_access};
pub use self::brief::Brief;
pub use self::checkpoint::{CheckpointSummary, save_checkpoint};
pub use self::checkpoint_diff::parse_diff_omissions;
pub use self::failure_resolution::{UnresolvedReason, resolve_failure_manually};
pub use self::finalize::{FinalizeResponse, SessionReport, finalize_session};
pub use self::health::{HealthCheck, HealthStatus, check_event_log, run_health_checks};
pub use self::resolver::{SessionResolver, WriteOptions, end_session, list_pending_handoffs};
pub use self::resume::{ResumeOptions, resume_session};
pub use self::run_recorder::{RecordRunResponse, RunRecorder};
pub use self::scope_audit::get_target_path;
pub use self::session_view::{SessionView, SessionViewStatus};
pub use self::state_report::{REPORTED_KINDS, ReportedSession, StateReport, collect_state_report};
pub use self::status::{StatusResponse, collect_status};
pub use self::warning::SessionWarning;
