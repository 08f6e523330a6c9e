//! Formats responses as text, Markdown and SARIF. Each file implements [`Response`](crate::ops::Response)
//! for the responses of one operation.

pub mod continuity;
pub mod elements;
mod graph;
mod grep;
mod index;
mod prepare;
mod scan;
mod search;
pub mod setup;
pub mod team;
mod transfer;
