//! The MCP resources. Reading a resource never modifies the state.

use crate::error::Result;
use crate::ops::continuity::{GenerateReport, PreviewBrief};
use crate::ops::graph::BuildOutline;
use crate::ops::{Context, Format, Operation, Response};

/// A Markdown document that is generated on each read.
pub struct McpResource {
    pub name: &'static str,
    pub description: &'static str,
    pub read: fn(&Context) -> Result<String>,
}

pub static RESOURCES: [McpResource; 3] = [
    McpResource {
        name: "brief",
        description: "The task in progress and its work state",
        read: render_default_request::<PreviewBrief>,
    },
    McpResource {
        name: "view",
        description: "A report on all work, failures and decisions",
        read: render_default_request::<GenerateReport>,
    },
    McpResource {
        name: "map",
        description: "An outline of the repository",
        read: render_default_request::<BuildOutline>,
    },
];

impl McpResource {
    pub fn format_uri(&self) -> String {
        format!("taskpack://{}", self.name)
    }
}

/// Runs the operation `T` with default arguments and renders its response as text.
fn render_default_request<T: Operation + Default>(context: &Context) -> Result<String> {
    Ok(T::default().run(context)?.render(Format::Text))
}
