//! Formats the response of `graph callers`, `callees`, `deps` and `dependents` as a tree.

use super::refs::write_possible_uses;
use super::rows::{RAISE_BUDGET_HINT, format_neighbor_row, write_note, write_section};
use crate::ops::Response;
use crate::ops::graph::{TraversalRelation, TraversalStep, TraverseGraphResponse};
use crate::text::print::sanitize_line;

impl Response for TraverseGraphResponse {
    fn format_text(&self) -> String {
        let relation = match self.follow {
            TraversalRelation::Callers => "Callers",
            TraversalRelation::Callees => "Callees",
            TraversalRelation::Deps => "Dependencies",
            TraversalRelation::Dependents => "Dependents",
        };
        let target = sanitize_line(&self.target.id);
        if self.is_negative() {
            return format!("No known {} of {target}.\n", relation.to_lowercase());
        }

        let mut output = String::new();
        let title = format!("{relation} of {target}");
        let rows = format_tree_rows(&self.results);
        write_section(&mut output, &title, rows, self.omitted, RAISE_BUDGET_HINT);
        if !self.complete {
            write_note(&mut output, "The traversal stopped early, so there may be more.");
        }
        write_possible_uses(
            &mut output,
            &self.possible,
            self.total_possible,
            self.possible_complete,
        );
        if self.possible.len() < self.total_possible || !self.possible_complete {
            write_note(&mut output, "`refs` lists all possible uses.");
        }
        output
    }

    fn is_negative(&self) -> bool {
        self.results.is_empty() && self.omitted == 0 && self.total_possible == 0
    }
}

/// Formats the breadth-first `steps` in depth-first order, each indented below its predecessor.
fn format_tree_rows(steps: &[TraversalStep]) -> impl ExactSizeIterator<Item = String> {
    let mut index_paths: Vec<Vec<usize>> = Vec::with_capacity(steps.len());
    for (index, step) in steps.iter().enumerate() {
        let mut index_path = match step.predecessor_index {
            Some(predecessor_index) => index_paths[predecessor_index].clone(),
            None => Vec::new(),
        };
        index_path.push(index);
        index_paths.push(index_path);
    }

    // The lexicographic order of the paths from the start is the depth-first order.
    index_paths.sort_unstable();
    index_paths.into_iter().map(|index_path| {
        let indent_level = index_path.len() - 1;
        "  ".repeat(indent_level) + &format_neighbor_row(&steps[index_path[indent_level]].neighbor)
    })
}
