//! Renders a diagram as a Mermaid flowchart.

use std::fmt::Write;

use super::arrow_selection::limit_primary_arrows;
use super::hierarchy::DiagramHierarchy;
use super::scene::DiagramScene;
use super::style::{BoxColors, CYCLE_COLOR};
use crate::redact::mask_secrets;

/// Mermaid's default `maxEdges` and `maxTextSize`. Mermaid does not render a larger chart.
const MAX_EDGES: usize = 500;
const MAX_TEXT_BYTES: usize = 50_000;
const MIN_BOXES: usize = 2;

/// Renders `hierarchy` as a flowchart with at most `max_boxes` nodes. Folds more nodes and omits
/// more arrows if Mermaid's limits require it.
pub fn render_mermaid(hierarchy: &DiagramHierarchy, mut max_boxes: usize) -> String {
    loop {
        let mut scene = DiagramScene::from_hierarchy(hierarchy, max_boxes);
        limit_primary_arrows(&scene.boxes, &mut scene.arrows, MAX_EDGES);
        let output = format_flowchart(hierarchy, &scene);
        if output.len() <= MAX_TEXT_BYTES || max_boxes <= MIN_BOXES {
            return output;
        }
        let fitting_box_count = scene.boxes.len() * MAX_TEXT_BYTES / output.len();
        max_boxes = fitting_box_count.min(max_boxes - 1).max(MIN_BOXES);
    }
}

fn format_flowchart(hierarchy: &DiagramHierarchy, scene: &DiagramScene) -> String {
    let caption_lines: Vec<String> =
        scene.format_caption(hierarchy).iter().map(|line| escape_mermaid_label(line)).collect();
    let mut output = format!("flowchart LR\n  caption[\"{}\"]\n", caption_lines.join("<br>"));
    output += "  style caption fill:none,stroke:none\n";

    for (index, scene_box) in scene.boxes.iter().enumerate() {
        let BoxColors { fill, stroke } = scene_box.select_colors();
        let label = escape_mermaid_label(&scene_box.label);
        let detail = escape_mermaid_label(&scene_box.detail);
        let _ = writeln!(output, "  n{index}(\"{label}<br>{detail}\")");
        let _ = writeln!(output, "  style n{index} fill:{fill},stroke:{stroke},color:#0f172a");
    }

    for (index, arrow) in scene.iter_primary_arrows().enumerate() {
        let _ = writeln!(output, "  n{} --> n{}", arrow.edge.from, arrow.edge.to);
        if arrow.closes_cycle {
            let _ = writeln!(output, "  linkStyle {index} stroke:{CYCLE_COLOR}");
        }
    }
    output
}

/// Replaces each character of `text` that could be syntax with its entity code, because Mermaid
/// parses labels as Markdown and HTML. `.`, `_` and `-` are safe between two letters.
fn escape_mermaid_label(text: &str) -> String {
    // An escaped token is no longer recognizable.
    let text = mask_secrets(text);
    let mut escaped = String::with_capacity(text.len());
    for (offset, character) in text.char_indices() {
        let is_word_separator = "._-".contains(character)
            && text[..offset].ends_with(char::is_alphabetic)
            && text[offset + 1..].starts_with(char::is_alphabetic);
        if character.is_alphanumeric() || " /,".contains(character) || is_word_separator {
            escaped.push(character);
        } else {
            let _ = write!(escaped, "#{};", u32::from(character));
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::escape_mermaid_label;

    #[test]
    fn separator_is_escaped_unless_between_letters() {
        assert_eq!(escape_mermaid_label("src/a_b.py"), "src/a_b.py");
        assert_eq!(escape_mermaid_label("_a_"), "#95;a#95;");
    }
}
