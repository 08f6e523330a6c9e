//! The output formats of a response.

/// The format in which a response is rendered. Token budgets apply to the rendered output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Text for people and agents.
    #[default]
    Text,
    /// One JSON document.
    Json,
}
