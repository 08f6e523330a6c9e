//! Formats the response of `graph export`.

use crate::ops::graph::ExportGraphResponse;
use crate::ops::{Format, Response};

impl Response for ExportGraphResponse {
    fn format_text(&self) -> String {
        match self {
            Self::Data { .. } => self.render(Format::Json),
            Self::Diagram { content, .. } => content.clone(),
        }
    }
}
