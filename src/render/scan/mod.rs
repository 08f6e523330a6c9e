//! Formats the responses of the scan operations as text, Markdown, SARIF and GitHub annotations.

mod annotations;
mod baseline;
mod document;
mod report;
mod sarif;
mod suggest;
mod todos;
