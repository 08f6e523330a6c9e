//! Renders a hierarchy as a self-contained HTML page. This module lays out the scene of every
//! group; the page's script only displays the scenes.

use std::fmt::Write;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::hierarchy::{DiagramHierarchy, HierarchyNode, ROOT_INDEX, WeightedEdge};
use super::layout::SceneLayout;
use super::scene::DiagramScene;
use super::svg::{SCENE_CSS, escape_xml, render_shapes};

/// Renders `hierarchy` as an interactive page. In each group's scene, primary arrows connect at
/// most `max_boxes` boxes.
pub fn render_html(hierarchy: &DiagramHierarchy, max_boxes: usize) -> String {
    let edges_by_group = partition_edges_by_group(hierarchy);
    let scene_templates: String = (0..hierarchy.nodes.len())
        .into_par_iter()
        .filter(|&index| index == ROOT_INDEX || hierarchy.nodes[index].is_group())
        .map(|index| render_scene_template(hierarchy, index, &edges_by_group[index], max_boxes))
        .collect();
    format!(
        include_str!("page.html"),
        title = escape_xml(&hierarchy.title),
        style = [SCENE_CSS, include_str!("page.css")].concat(),
        scenes = scene_templates,
        data = escape_script_json(&build_page_data(hierarchy).to_string()),
        script = [include_str!("viewport.js"), include_str!("page.js")].concat(),
    )
}

/// Returns, for each node of `hierarchy`, the edges between the node's children. Each leaf edge is
/// assigned to its endpoints' lowest common ancestor.
fn partition_edges_by_group(hierarchy: &DiagramHierarchy) -> Vec<Vec<WeightedEdge>> {
    let nodes = &hierarchy.nodes;
    let mut edges_by_group = vec![Vec::new(); nodes.len()];
    for mut edge in hierarchy.edges.iter().copied() {
        // A parent precedes its descendants, so the higher parent index is not a common ancestor.
        while nodes[edge.from].parent != nodes[edge.to].parent {
            if nodes[edge.from].parent > nodes[edge.to].parent {
                edge.from = nodes[edge.from].parent;
            } else {
                edge.to = nodes[edge.to].parent;
            }
        }
        edges_by_group[nodes[edge.from].parent].push(edge);
    }
    edges_by_group
}

/// Renders the `<template>` element that contains the scene of the group at `group_index`.
fn render_scene_template(
    hierarchy: &DiagramHierarchy,
    group_index: usize,
    edges: &[WeightedEdge],
    max_boxes: usize,
) -> String {
    let scene = DiagramScene::from_group(hierarchy, group_index, edges, max_boxes);
    let layout = SceneLayout::new(&scene);
    format!(
        r#"<template id="scene-{group_index}"><svg data-width="{width:.0}" data-height="{height:.0}"><g>
{shapes}</g></svg></template>
"#,
        width = layout.size.x,
        height = layout.size.y,
        shapes = render_shapes(hierarchy, &scene, &layout),
    )
}

/// Builds the data that `page.js` reads. Nodes and edges are arrays, to keep the page small.
fn build_page_data(hierarchy: &DiagramHierarchy) -> Value {
    let nodes = hierarchy.nodes.iter().map(|node| {
        let HierarchyNode { label, id, parent, category, leaf_count, detail, .. } = node;
        json!([label, id, parent, category, leaf_count, detail])
    });
    let edges = hierarchy.edges.iter().map(|edge| json!([edge.from, edge.to, edge.use_count]));
    json!({
        "title": hierarchy.title,
        "singularNoun": hierarchy.level.select_noun(1),
        "pluralNoun": hierarchy.level.select_noun(2),
        "hasFocus": hierarchy.nodes[ROOT_INDEX].has_focus,
        "nodes": nodes.collect::<Value>(),
        "edges": edges.collect::<Value>(),
        "cycles": hierarchy.cycles,
    })
}

/// Escapes `<` and every character outside printable ASCII, so that `json` can neither close its
/// `<script>` element nor send control sequences to a terminal.
fn escape_script_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for code_unit in json.encode_utf16() {
        match u8::try_from(code_unit) {
            Ok(byte @ b' '..=b'~') if byte != b'<' => escaped.push(char::from(byte)),
            _ => {
                let _ = write!(escaped, "\\u{code_unit:04x}");
            }
        }
    }
    escaped
}
