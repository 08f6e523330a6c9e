//! Operations that check the structure of the code against the rules in `taskpack.toml`.

mod baseline;
mod check;
mod suggest;
mod todos;

pub use self::baseline::{UpdateBaseline, UpdateBaselineResponse};
pub use self::check::{RevisionDiff, ScanRepository, ScanResponse};
pub use self::suggest::{SuggestLayers, SuggestLayersResponse};
pub use self::todos::{ListTodos, ListTodosResponse};
use super::graph::DEFAULT_TOKEN_BUDGET;
use super::{Context, Format, Response};
use crate::budget::fit_items;
use crate::error::Result;
pub use crate::scan::{
    CodeSize, ImportStep, PublicSymbolChange, RankedFileCount, RepositoryStatistics, RuleKind,
    ScanFinding, StructureChange, TodoCommentInfo, UncheckedPath, UncheckedReason,
};
pub use crate::workspace::scan_config::Severity;

/// Lowers the list length limit of `response` until the text output fits in `token_budget`.
/// `get_limit` returns a reference to the limit. JSON output is never truncated.
fn fit_list_length<R: Response>(
    context: &Context,
    token_budget: Option<usize>,
    mut response: R,
    get_limit: fn(&mut R) -> &mut usize,
) -> Result<R> {
    if context.format == Format::Json {
        return Ok(response);
    }

    let longest_length = *get_limit(&mut response);
    let measure_text = |list_length| {
        *get_limit(&mut response) = list_length;
        (list_length, response.count_tokens(Format::Text))
    };
    let token_budget = token_budget.unwrap_or(DEFAULT_TOKEN_BUDGET);
    let (list_length, _) =
        fit_items(token_budget, longest_length, measure_text, |&(_, token_count)| token_count)?;
    *get_limit(&mut response) = list_length;
    Ok(response)
}
