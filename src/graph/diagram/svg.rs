//! Renders a diagram as SVG. All lengths are pixels.

use std::fmt::Write;

use layout::core::geometry::Point;

use super::hierarchy::{DiagramHierarchy, NodeCategory};
use super::layout::{BOX_HEIGHT, SceneLayout};
use super::routing::route_arrows;
use super::scene::{DiagramScene, SceneArrow, SceneBox};
use crate::text::print;

pub const SCENE_CSS: &str = include_str!("scene.css");
/// The first selector of [`SCENE_CSS`] after the variable definitions.
const FIRST_RULE_SELECTOR: &str = ".background";
const CYCLE_LEGEND: &str =
    "An arrow points to a dependency; a red arrow closes a cycle. A dot marks a box in a cycle.";

const MARGIN: f64 = 28.0;
const CAPTION_HEIGHT: f64 = 64.0;
const TITLE_CHAR_WIDTH: f64 = 9.5;
const NOTE_CHAR_WIDTH: f64 = 6.8;
const CORNER_RADIUS: f64 = 8.0;

const ARROWHEAD_LENGTH: f64 = 8.0;
/// The distance by which an arrowhead extends beyond each side of the stroke.
const ARROWHEAD_OVERHANG: f64 = 3.0;
/// The distance of a Bézier control point from its endpoint, relative to the segment's height.
const CONTROL_POINT_FRACTION: f64 = 0.55;
/// The distance of a Bézier control point from its endpoint, for an arrow that reverses direction.
const U_TURN_CONTROL_DISTANCE: f64 = 36.0;
/// The minimum lateral offset of a curved segment. Segments below this offset are straight lines.
const MIN_CURVE_OFFSET: f64 = 0.5;

/// Renders `hierarchy` as an SVG document with at most `max_boxes` boxes.
pub fn render_svg(hierarchy: &DiagramHierarchy, max_boxes: usize) -> String {
    let mut scene = DiagramScene::from_hierarchy(hierarchy, max_boxes);
    let mut note_lines = scene.format_caption(hierarchy);
    let title = note_lines.remove(0);
    if scene.iter_primary_arrows().any(|arrow| arrow.closes_cycle) {
        note_lines.insert(0, CYCLE_LEGEND.to_owned());
    }
    let note = note_lines.join(" ");

    scene.arrows.retain(|arrow| arrow.is_primary);
    let layout = SceneLayout::new(&scene);
    let title_width = title.chars().count() as f64 * TITLE_CHAR_WIDTH;
    let note_width = note.len() as f64 * NOTE_CHAR_WIDTH;
    let top = MARGIN + CAPTION_HEIGHT;
    let width = layout.size.x.max(title_width).max(note_width) + 2.0 * MARGIN;
    let height = layout.size.y + top + MARGIN;
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0} {height:.0}" role="img">
<title>{title}</title>
<style>
{fallback_css}@supports (--a: 0) {{
{SCENE_CSS}}}
</style>
<rect class="background" width="100%" height="100%"/>
<text class="title" x="{MARGIN}" y="40">{title}</text>
<text class="note" x="{MARGIN}" y="62">{note}</text>
<g transform="translate({MARGIN} {top})">
{shapes}</g>
</svg>
"#,
        title = escape_xml(&title),
        note = escape_xml(&note),
        fallback_css = build_fallback_css(),
        shapes = render_shapes(hierarchy, &scene, &layout),
    )
}

/// Escapes `text` for the content of an element or an attribute, in XML or HTML.
pub fn escape_xml(text: &str) -> String {
    let text = print::sanitize_line(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Renders the arrows, the divider and the boxes of `scene` as SVG elements.
pub fn render_shapes(
    hierarchy: &DiagramHierarchy,
    scene: &DiagramScene,
    layout: &SceneLayout,
) -> String {
    let mut output = String::new();
    for (arrow, route) in scene.arrows.iter().zip(route_arrows(scene, layout)) {
        let modifiers = [("secondary", !arrow.is_primary), ("cycle", arrow.closes_cycle)];
        let _ = writeln!(
            output,
            r#"<g class="{}" data-from="{}" data-to="{}">{}</g>"#,
            format_class_list("arrow", &modifiers),
            scene.boxes[arrow.edge.from].node_index,
            scene.boxes[arrow.edge.to].node_index,
            render_arrow_paths(arrow, &route, layout),
        );
    }

    if let Some([start, end]) = layout.divider {
        let [start, end] = [start, end].map(format_point);
        let _ = writeln!(output, r#"<path class="divider" d="M{start} {end}"/>"#);
    }

    for (scene_box, &center) in scene.boxes.iter().zip(&layout.centers) {
        write_box(&mut output, scene_box, center, &hierarchy.nodes[scene_box.node_index].id);
    }
    output
}

/// Returns the rules of [`SCENE_CSS`] with the light theme's variables substituted. Viewers other
/// than browsers do not support CSS variables, and would draw everything in black.
fn build_fallback_css() -> String {
    let rules_offset = SCENE_CSS.find(FIRST_RULE_SELECTOR).unwrap_or_default();
    let (themes, rules) = SCENE_CSS.split_at(rules_offset);
    let mut css = rules.to_owned();
    // `SCENE_CSS` defines the light theme first, so the light theme's values are substituted.
    for declaration in themes.split([';', '{']) {
        if let Some((name, value)) = declaration.trim().split_once(": ") {
            css = css.replace(&format!("var({name})"), value);
        }
    }
    css
}

/// Returns `base_class`, followed by each class in `modifiers` whose flag is `true`.
fn format_class_list(base_class: &str, modifiers: &[(&str, bool)]) -> String {
    let mut class_list = base_class.to_owned();
    for &(class, is_enabled) in modifiers {
        if is_enabled {
            class_list.push(' ');
            class_list += class;
        }
    }
    class_list
}

fn format_point(point: Point) -> String {
    format!("{:.0} {:.0}", point.x, point.y)
}

/// Appends the group element of `scene_box` to `output`.
fn write_box(output: &mut String, scene_box: &SceneBox, center: Point, tooltip: &str) {
    let modifiers = [
        ("group", scene_box.is_group),
        ("test", scene_box.category == NodeCategory::Test),
        ("external", scene_box.category == NodeCategory::External),
        ("focus", scene_box.has_focus),
    ];
    let _ = write!(
        output,
        r#"<g class="{}" data-node="{}" transform="translate({})"><title>{}</title>"#,
        format_class_list("box", &modifiers),
        scene_box.node_index,
        format_point(center),
        escape_xml(tooltip),
    );

    let width = scene_box.compute_size().x;
    let half_width = width / 2.0;
    let half_height = BOX_HEIGHT / 2.0;
    let _ = write!(
        output,
        r#"<rect x="-{half_width}" y="-{half_height}" width="{width}" height="{BOX_HEIGHT}" rx="{CORNER_RADIUS}"/>"#,
    );
    if scene_box.is_in_cycle {
        let _ = write!(output, r#"<circle cx="{}" cy="-13" r="3"/>"#, half_width - CORNER_RADIUS);
    }

    let label = escape_xml(&scene_box.label);
    let detail = escape_xml(&scene_box.detail);
    let _ = writeln!(
        output,
        r#"<text y="-2">{label}</text><text class="detail" y="13">{detail}</text></g>"#
    );
}

/// Renders the line and the arrowhead of `arrow`. The line follows `route`, which is in flow
/// coordinates, and is perpendicular to both boxes.
fn render_arrow_paths(arrow: &SceneArrow, route: &[Point], layout: &SceneLayout) -> String {
    let format_flow_point = |point| format_point(layout.flow.orient_point(point));
    let tail = route[0];
    let tip = route[route.len() - 1];
    let source_y = layout.flow.orient_point(layout.centers[arrow.edge.from]).y;
    let target_y = layout.flow.orient_point(layout.centers[arrow.edge.to]).y;
    let exit_sign = (tail.y - source_y).signum();
    let entry_sign = (target_y - tip.y).signum();
    let head_base = Point::new(tip.x, tip.y - entry_sign * ARROWHEAD_LENGTH);

    // The line is straight inside a layer and curves only between layers, where there is no box.
    let exit_distance = layout.layer_half_depths[arrow.edge.from].max((tail.y - source_y).abs());
    let entry_distance =
        layout.layer_half_depths[arrow.edge.to].max((target_y - head_base.y).abs());
    let layer_exit = Point::new(tail.x, source_y + exit_sign * exit_distance);
    let layer_entry = Point::new(tip.x, target_y - entry_sign * entry_distance);
    let waypoints = &route[1..route.len() - 1];
    let points = [&[tail, layer_exit], waypoints, &[layer_entry, head_base]].concat();

    let mut line_path = format!("M{}", format_flow_point(tail));
    for &[start, end] in points.array_windows() {
        if (start.x - end.x).abs() < MIN_CURVE_OFFSET {
            let _ = write!(line_path, "L{}", format_flow_point(end));
            continue;
        }
        let control_distance = if exit_sign == entry_sign {
            (end.y - start.y).abs() * CONTROL_POINT_FRACTION
        } else {
            U_TURN_CONTROL_DISTANCE
        };
        let start_control = Point::new(start.x, start.y + exit_sign * control_distance);
        let end_control = Point::new(end.x, end.y - entry_sign * control_distance);
        let _ = write!(
            line_path,
            "C{}",
            [start_control, end_control, end].map(format_flow_point).join(" ")
        );
    }

    let stroke_width = arrow.compute_stroke_width();
    let half_base = Point::new(ARROWHEAD_OVERHANG + stroke_width / 2.0, 0.0);
    let head_points = [head_base.sub(half_base), tip, head_base.add(half_base)];
    let head_path = head_points.map(format_flow_point).join(" ");
    format!(
        r#"<path d="{line_path}" stroke-width="{stroke_width:.1}"/><path class="head" d="M{head_path}Z"/>"#
    )
}
