//! Renders a diagram in the DOT language of Graphviz.

use std::fmt::Write;

use super::hierarchy::{DiagramHierarchy, WeightedEdge};
use super::scene::DiagramScene;
use super::style::{BoxColors, CYCLE_COLOR};

/// Renders `hierarchy` as a DOT graph with at most `max_boxes` nodes.
pub fn render_dot(hierarchy: &DiagramHierarchy, max_boxes: usize) -> String {
    let scene = DiagramScene::from_hierarchy(hierarchy, max_boxes);
    let caption_lines: Vec<String> =
        scene.format_caption(hierarchy).iter().map(|line| escape_dot_label(line)).collect();
    let caption = caption_lines.join("\\n");
    let mut output = format!(
        r##"digraph {{
  graph [rankdir=LR, fontname=Helvetica, labelloc=t, label="{caption}"]
  node [shape=box, style="rounded,filled", fontname=Helvetica]
  edge [color="#94a3b8"]
"##
    );

    for (index, scene_box) in scene.boxes.iter().enumerate() {
        let BoxColors { fill, stroke } = scene_box.select_colors();
        let label = escape_dot_label(&scene_box.label);
        let detail = escape_dot_label(&scene_box.detail);
        let _ = writeln!(
            output,
            r#"  n{index} [label="{label}\n{detail}", fillcolor="{fill}", color="{stroke}"]"#
        );
    }

    for arrow in scene.iter_primary_arrows() {
        let WeightedEdge { from, to, .. } = arrow.edge;
        let _ = write!(output, "  n{from} -> n{to} [penwidth={:.1}", arrow.compute_stroke_width());
        if arrow.closes_cycle {
            let _ = write!(output, r#", color="{CYCLE_COLOR}", constraint=false"#);
        }
        output += "]\n";
    }
    output + "}\n"
}

/// Escapes `text` for a quoted label, in which Graphviz interprets backslashes and HTML entities.
fn escape_dot_label(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
}
