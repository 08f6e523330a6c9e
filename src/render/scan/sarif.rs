//! Formats the response of `scan` as SARIF 2.1.0, with the properties that GitHub code scanning
//! requires.

use std::collections::BTreeSet;
use std::fmt::Write;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::ops::scan::{RuleKind, ScanFinding, ScanResponse, UncheckedPath};

const SCHEMA_URI: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// The maximum number of results in one run that GitHub code scanning accepts.
const MAX_GITHUB_RESULTS: usize = 25_000;

impl ScanResponse {
    /// Returns a warning if GitHub would reject the log of [`Self::to_sarif`] for its result count.
    pub(crate) fn format_sarif_warning(&self) -> Option<String> {
        let result_count = self.findings.len();
        (result_count > MAX_GITHUB_RESULTS).then(|| {
            format!(
                "the SARIF log has {result_count} results, and GitHub accepts at most \
                 {MAX_GITHUB_RESULTS}; pass --since, or accept findings with --update-baseline"
            )
        })
    }

    /// Returns a SARIF log with one run that contains every finding.
    pub fn to_sarif(&self) -> String {
        let rules: BTreeSet<RuleKind> = self.findings.iter().map(|finding| finding.rule).collect();
        let notifications: Value = self.skipped.iter().map(build_notification).collect();
        let log = json!({
            "$schema": SCHEMA_URI,
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {
                    "name": "taskpack",
                    "semanticVersion": env!("CARGO_PKG_VERSION"),
                    "rules": rules.into_iter().map(build_rule_descriptor).collect::<Value>(),
                }},
                "invocations": [{
                    "executionSuccessful": true,
                    "toolExecutionNotifications": notifications,
                }],
                "columnKind": "utf16CodeUnits",
                "results": build_results(&self.findings),
            }],
        });
        format!("{log}\n")
    }
}

/// Builds a SARIF result for each of `findings`. Fingerprints are derived from baseline entries,
/// and are therefore independent of line numbers.
fn build_results(findings: &[ScanFinding]) -> Value {
    let mut occurrence_counts = FxHashMap::<u64, usize>::default();
    let mut results = Vec::with_capacity(findings.len());
    for finding in findings {
        let hash = xxh3_64(finding.baseline_entries[0].as_bytes());
        let occurrence = occurrence_counts.entry(hash).or_default();
        *occurrence += 1;
        results.push(build_result(finding, &format!("{hash:016x}:{occurrence}")));
    }
    Value::Array(results)
}

fn build_result(finding: &ScanFinding, fingerprint: &str) -> Value {
    let region = json!({
        "startLine": finding.line,
        "startColumn": 1,
        "endLine": finding.line,
        "endColumn": finding.line_length_utf16 + 1,
    });
    let message = match &finding.why {
        Some(rationale) => format!("{} ({rationale})", finding.message),
        None => finding.message.clone(),
    };
    json!({
        "ruleId": finding.rule,
        "level": finding.level,
        "message": build_message(&message),
        "locations": [{"physicalLocation": build_physical_location(&finding.path, region)}],
        "relatedLocations": build_related_locations(finding),
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    })
}

/// Builds a location for each import in the chain and the cut of `finding`.
fn build_related_locations(finding: &ScanFinding) -> Value {
    let mut locations = Vec::new();
    for (prefix, steps) in [("imports", &finding.chain), ("cut this import of", &finding.cut)] {
        for step in steps {
            let region = json!({"startLine": step.line});
            locations.push(json!({
                "id": locations.len() + 1,
                "physicalLocation": build_physical_location(&step.path, region),
                "message": build_message(&format!("{prefix} {}", step.to)),
            }));
        }
    }
    Value::Array(locations)
}

fn build_notification(UncheckedPath { path, reason }: &UncheckedPath) -> Value {
    json!({
        "level": "warning",
        "message": build_message(&format!("skipped {path}: {reason}")),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": encode_uri(path)}}}],
    })
}

fn build_rule_descriptor(rule: RuleKind) -> Value {
    let (description, help) = describe_rule(rule);
    json!({
        "id": rule,
        "shortDescription": {"text": description},
        "fullDescription": {"text": format!("{description}. {help}")},
        "help": {"text": help},
    })
}

/// Returns the description and the remediation text for violations of `rule`.
fn describe_rule(rule: RuleKind) -> (&'static str, &'static str) {
    match rule {
        RuleKind::Layers => (
            "A lower layer depends on a higher one",
            "Move the shared code to the lower layer, or inject it from the higher one.",
        ),
        RuleKind::Forbidden => ("A dependency is forbidden", "Remove an import of the chain."),
        RuleKind::Allowed => {
            ("A dependency is not allowed", "Remove the import, or allow it in taskpack.toml.")
        }
        RuleKind::Independent => {
            ("One sibling depends on another", "Move the shared code out of both siblings.")
        }
        RuleKind::Private => {
            ("A private module is imported from outside", "Import the public API of its package.")
        }
        RuleKind::Cycle => ("Imports form a cycle", "Remove the imports that are listed to cut."),
        RuleKind::TestImport => {
            ("Production code imports test code", "Move the imported code out of the tests.")
        }
        RuleKind::UnusedFile => ("A file is unused", "Delete it, or list it under `entries`."),
        RuleKind::UnusedExport => {
            ("A definition or its export is unused", "Delete it, or stop exporting it.")
        }
        RuleKind::Limit => ("A file or function exceeds a limit", "Split it."),
        RuleKind::BrokenImport => {
            ("A local import resolves to no file", "Correct the path, or remove the import.")
        }
        RuleKind::SyntaxError => {
            ("A file has a syntax error", "Correct it; until then, some imports may be missed.")
        }
    }
}

/// Builds a SARIF message object. Square brackets in `text` are escaped, because SARIF parses them
/// as a link.
fn build_message(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}

fn build_physical_location(path: &str, region: Value) -> Value {
    json!({"artifactLocation": {"uri": encode_uri(path)}, "region": region})
}

/// Percent-encodes each byte of `path` other than `/` and the unreserved characters of RFC 3986.
fn encode_uri(path: &str) -> String {
    let mut uri = String::with_capacity(path.len());
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/.-_~".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            let _ = write!(uri, "%{byte:02X}");
        }
    }
    uri
}
