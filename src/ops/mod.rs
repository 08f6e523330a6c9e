//! The library's public API: one request and one response for each operation.
//!
//! An operation validates its request, calls the lower layers and builds the response. It contains
//! no rules, text formatting, argument parsing or protocol code.

pub mod continuity;
pub mod graph;
mod grep;
mod index;
mod prepare;
pub mod scan;
mod search;
pub mod setup;
pub mod team;
pub mod transfer;

use serde::Serialize;

pub use self::grep::{Grep, GrepResponse};
pub use self::index::{IndexResponse, RefreshIndex, SkippedPath};
pub use self::prepare::{Pack, Prepare};
pub use self::search::{Search, SearchItem, SearchResponse};
pub use crate::budget::TokenBudget;
pub use crate::context::{Caller, Context};
use crate::error::{Error, ErrorKind, Result};
pub use crate::extract::SymbolKind;
pub use crate::grep::{ContextLine, FileMatchCount, GrepMatch};
pub use crate::pack::{
    EntryPoint, LikelyTest, MatchingLine, PackCode, PackWarning, RankedFile, RankingReasons,
};
pub use crate::rank::SignalContribution;
pub use crate::rank::goal::TaskType;
use crate::redact::mask_secrets;
pub use crate::resolve::EdgeKind;
pub use crate::search::{LineMatch, SearchCorpus, SearchWarning, SymbolInfo, SymbolSearchHit};
pub use crate::text::Format;
use crate::text::{print, tokens};
pub use crate::workspace::walk::SkipReason;

/// The maximum size of a goal or a query.
pub const MAX_QUERY_BYTES: usize = 1 << 20;

/// The minimum token budget for a pack or a brief, both of which have mandatory sections.
const MIN_BUDGET_TOKENS: usize = 300;

/// The version of the JSON output, printed as `schema`.
const JSON_SCHEMA_VERSION: u32 = 1;

/// A request that runs in a [`Context`] and produces a [`Response`].
pub trait Operation {
    /// The result of a successful run.
    type Response: Response;

    /// Executes the request in `context`.
    fn run(self, context: &Context) -> Result<Self::Response>;
}

/// The result of an operation, which can be printed as text or as JSON.
pub trait Response: Serialize {
    /// Formats the response as text that ends with a newline and may contain ANSI styles.
    fn format_text(&self) -> String;

    /// Returns `true` for a negative result, such as no matches or a rule violation, for which the
    /// exit code is 1.
    fn is_negative(&self) -> bool {
        false
    }

    /// Returns the response exactly as it is printed to a pipe in `format`, with secrets masked.
    fn render(&self, format: Format) -> String {
        let output = match format {
            Format::Text => print::strip_styles(&self.format_text()),
            Format::Json => {
                let document = JsonDocument { schema: JSON_SCHEMA_VERSION, body: self };
                let json = serde_json::to_string(&document).expect("responses have string keys");
                print::escape_json_controls(&json).into_owned() + "\n"
            }
        };
        mask_secrets(&output).into_owned()
    }

    /// Counts the o200k_base tokens of [`Response::render`].
    fn count_tokens(&self, format: Format) -> usize {
        tokens::count_tokens(&self.render(format))
    }
}

#[derive(Serialize)]
struct JsonDocument<'a, T: ?Sized> {
    schema: u32,
    #[serde(flatten)]
    body: &'a T,
}

/// Returns an error that names `parameter` if `text` is blank or exceeds [`MAX_QUERY_BYTES`].
fn validate_query(parameter: &str, text: &str) -> Result<()> {
    if text.trim().is_empty() {
        let message = format!("the {parameter} is empty");
        return Err(Error::new(ErrorKind::Usage, message, "describe the code to find"));
    }
    if text.len() > MAX_QUERY_BYTES {
        let message = format!("the {parameter} exceeds the limit of {MAX_QUERY_BYTES} bytes");
        return Err(Error::new(ErrorKind::Limit, message, "pass only the relevant part"));
    }
    Ok(())
}

/// Removes ANSI color codes, CR line endings and secrets from the goal or query `input`. Masking
/// precedes truncation, which could make a secret undetectable.
fn normalize_query(input: &str) -> String {
    mask_secrets(&crate::text::normalize_input(input)).into_owned()
}

/// Returns `token_limit`, or an error that names `output_name` if `token_limit` is below
/// [`MIN_BUDGET_TOKENS`].
fn validate_budget(output_name: &str, token_limit: usize) -> Result<usize> {
    if token_limit < MIN_BUDGET_TOKENS {
        let message = format!("a {output_name} does not fit in {token_limit} tokens");
        let hint = format!("pass a budget of at least {MIN_BUDGET_TOKENS}");
        return Err(Error::new(ErrorKind::Usage, message, hint));
    }
    Ok(token_limit)
}
