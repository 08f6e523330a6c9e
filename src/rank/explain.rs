//! Explains the score of a candidate, as short reasons or as the contribution of each signal.

use serde::Serialize;

use super::Ranking;
use super::candidate::RankedCandidate;
use super::signal::{Signal, SignalVector};
use crate::index::Snapshot;
use crate::resolve::SymbolId;
use crate::text::print::truncate_chars;

const MAX_REASONS: usize = 2;
const MAX_CAUSE_NAME_CHARS: usize = 60;
/// The minimum absolute value of a reported contribution.
const MIN_CONTRIBUTION: f32 = 0.05;
/// The minimum value at which a signal is reported as a reason.
const MIN_REASON_VALUE: f32 = 0.15;
/// The minimum total contribution of a reported reason.
const MIN_REASON_CONTRIBUTION: f32 = 0.3;

/// The contribution of one signal to a score.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SignalContribution {
    /// The name of the signal in the weight table.
    pub signal: String,
    /// The value of the signal multiplied by its weight, rounded to two decimal places.
    pub share: f32,
}

impl RankedCandidate {
    /// Returns the significant contributions under `weights`, in descending order of absolute
    /// value.
    pub fn compute_contributions(&self, weights: &SignalVector) -> Vec<SignalContribution> {
        let mut contributions = Vec::new();
        for &signal in Signal::ALL {
            let share = (self.signals[signal] * weights[signal] * 100.0).round() / 100.0;
            if share.abs() >= MIN_CONTRIBUTION {
                contributions.push(SignalContribution { signal: signal.to_string(), share });
            }
        }
        contributions.sort_by(|a, b| b.share.abs().total_cmp(&a.share.abs()));
        contributions
    }
}

impl Ranking {
    /// Returns the reasons that contribute most to the score of `candidate` under `weights`.
    /// Matching text and names are not reasons, because every candidate has them.
    pub fn list_reasons(
        &self,
        snapshot: &Snapshot,
        candidate: &RankedCandidate,
        weights: &SignalVector,
    ) -> Vec<String> {
        let mut reasons: Vec<(String, f32)> = Vec::new();
        for &signal in Signal::ALL {
            let value = candidate.signals[signal];
            if value < MIN_REASON_VALUE {
                continue;
            }
            let Some(reason) = self.describe_signal(snapshot, candidate.symbol, signal) else {
                continue;
            };
            let contribution = value * weights[signal];
            match reasons.iter_mut().find(|(existing, _)| *existing == reason) {
                Some((_, total)) => *total += contribution,
                None => reasons.push((reason, contribution)),
            }
        }

        reasons.retain(|&(_, total)| total >= MIN_REASON_CONTRIBUTION);
        reasons.sort_by(|a, b| b.1.total_cmp(&a.1));
        reasons.into_iter().take(MAX_REASONS).map(|(reason, _)| reason).collect()
    }

    /// Returns the reason text for `signal` on `symbol`. The text names the symbol that caused
    /// `signal`, if known.
    fn describe_signal(
        &self,
        snapshot: &Snapshot,
        symbol: SymbolId,
        signal: Signal,
    ) -> Option<String> {
        let strongest_feature = self
            .features
            .get_features(symbol)
            .iter()
            .filter(|feature| feature.signal == signal)
            .max_by(|a, b| a.value.total_cmp(&b.value));
        if let Some(feature) = strongest_feature
            && let Some(relation) = describe_relation(signal, symbol.is_file())
        {
            let cause = truncate_chars(snapshot.get_name(feature.cause), MAX_CAUSE_NAME_CHARS);
            return Some(format!("{relation} {cause}"));
        }
        get_generic_reason(signal).map(str::to_owned)
    }
}

/// Returns the phrase that relates a candidate to the symbol that caused `signal`, or `None` if the
/// reason for `signal` names no symbol.
fn describe_relation(signal: Signal, is_file: bool) -> Option<&'static str> {
    match signal {
        Signal::DefinesTitleName
        | Signal::DefinesProseName
        | Signal::DefinesCodeName
        | Signal::DefinesQualified
            if is_file =>
        {
            Some("defines")
        }
        Signal::UsedByNamed => Some("used by"),
        Signal::UsesNamed => Some("uses"),
        Signal::BaseOfNamed => Some("base of"),
        _ => None,
    }
}

/// Returns the fixed reason text for `signal`, or `None` if `signal` is never reported as a reason.
fn get_generic_reason(signal: Signal) -> Option<&'static str> {
    match signal {
        Signal::InTrace | Signal::NearFailure => Some("in the stack trace"),
        Signal::PathNamed => Some("location in the goal"),
        Signal::Uncommitted => Some("has uncommitted changes"),
        Signal::PastStrategy => Some("changed by similar past work"),
        _ => None,
    }
}
