//! Enables `tracing` output on standard error if `TASKPACK_LOG` is set.

use std::env;
use std::io::{self, Write};

use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use super::console::Console;
use crate::redact::mask_secrets;

/// The environment variable that sets a log level, such as `debug`, or a target filter, such as
/// `taskpack::index=debug`.
const LOG_VARIABLE: &str = "TASKPACK_LOG";

/// Installs a subscriber that logs events and span durations. If [`LOG_VARIABLE`] is unset, no
/// subscriber is installed, and each `tracing` call costs one level comparison.
pub fn init_logging(console: &Console) {
    let directives = env::var(LOG_VARIABLE).unwrap_or_default();
    if directives.trim().is_empty() {
        return;
    }
    let filter = match directives.trim().parse::<Targets>() {
        Ok(filter) => filter,
        Err(cause) => {
            console.print_warning(&format!("ignoring {LOG_VARIABLE}={directives}: {cause}"));
            return;
        }
    };
    let formatter = tracing_subscriber::fmt::layer()
        .with_writer(|| MaskedStderr)
        .with_timer(Uptime::default())
        .with_span_events(FmtSpan::CLOSE);
    tracing_subscriber::registry().with(filter).with(formatter).init();
}

/// Standard error with secrets masked. The formatter writes each event in one call, so a secret is
/// never split between writes.
struct MaskedStderr;

impl Write for MaskedStderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(mask_secrets(&String::from_utf8_lossy(bytes)).as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
