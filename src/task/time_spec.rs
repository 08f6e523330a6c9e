//! Parses a point in the past, given as a time, an age or a git revision.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp};

use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::git::CommitId;
use crate::store::EventAuthor;

/// The minimum length at which hexadecimal input is parsed as a commit id first, and as a time only
/// if no commit matches.
const MIN_COMMIT_PREFIX_LENGTH: usize = 6;
/// The resolution of git's commit times.
const COMMIT_TIME_RESOLUTION: SignedDuration = SignedDuration::from_secs(1);

/// A point in time that the user specified.
pub struct TimeSpec {
    pub time: Timestamp,
    /// The commit that supplied the timestamp, or `None` if the user did not specify a revision.
    commit: Option<CommitId>,
}

impl TimeSpec {
    /// Parses `input`. A time without an offset is local, and a date means the start of its day.
    pub fn parse(context: &Context, input: &str) -> Result<Self> {
        let input = input.trim();
        let time = parse_timestamp(input, context.now);
        // An abbreviated commit id such as `123456d` also parses as an age.
        let may_be_commit_id = input.len() >= MIN_COMMIT_PREFIX_LENGTH
            && input.bytes().all(|byte| byte.is_ascii_hexdigit());
        if (time.is_none() || may_be_commit_id)
            && let Some(spec) = Self::from_revision(context, input)?
        {
            return Ok(spec);
        }

        let Some(time) = time else {
            let message = format!("`{input}` is neither a time nor a commit");
            let hint = "pass 2025-03-01, 2025-03-01T14:30, an age such as 2h or 3d, or a revision";
            return Err(Error::new(ErrorKind::Usage, message, hint));
        };
        Ok(Self { time, commit: None })
    }

    fn from_revision(context: &Context, revision: &str) -> Result<Option<Self>> {
        let Some(repository) = &context.workspace.git else { return Ok(None) };
        let commit_time = repository.find_commit_time(revision)?;
        Ok(commit_time.map(|(commit, time)| Self { time, commit: Some(commit) }))
    }

    /// Returns `true` if an event by `author` at `event_time` occurred at or before this point in
    /// time. An event in the same second as `commit` precedes the commit, unless `author` had that
    /// commit checked out.
    pub fn is_at_or_after(&self, event_time: Timestamp, author: &EventAuthor) -> bool {
        if event_time <= self.time {
            return true;
        }
        let Some(commit) = &self.commit else { return false };
        event_time.duration_since(self.time) < COMMIT_TIME_RESOLUTION
            && author.commit.as_deref() != Some(commit.as_str())
    }
}

/// Parses `input` as a timestamp, a local date and time, or an age relative to `now`.
fn parse_timestamp(input: &str, now: Timestamp) -> Option<Timestamp> {
    if let Ok(timestamp) = input.parse() {
        return Some(timestamp);
    }
    let time_zone = TimeZone::system();
    if let Ok(local_time) = input.parse::<DateTime>() {
        return Some(local_time.to_zoned_datetime(time_zone).ok()?.timestamp());
    }
    let age = input.parse::<Span>().ok()?.abs();
    Some(now.to_zoned_datetime(time_zone).checked_sub(age).ok()?.timestamp())
}
