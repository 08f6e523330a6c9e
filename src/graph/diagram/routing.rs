//! Computes the polyline that each arrow follows, in flow coordinates.

use layout::core::geometry::Point;

use super::hierarchy::WeightedEdge;
use super::layout::SceneLayout;
use super::scene::DiagramScene;

/// The lateral offset of an arrow that shares its waypoints with the opposite arrow.
const REVERSE_ARROW_OFFSET: f64 = 4.0;
/// The length of each side of a box that is reserved for its rounded corners.
const CORNER_CLEARANCE: f64 = 14.0;
/// The maximum distance between adjacent ports on one side of a box.
const MAX_PORT_SPACING: f64 = 16.0;

/// The side of a box at which ports are distributed. Primary and hidden arrows are distributed
/// independently.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct BoxSide {
    box_index: usize,
    is_bottom: bool,
    is_primary: bool,
}

/// The point at which an arrow attaches to a box.
struct ArrowPort {
    side: BoxSide,
    /// The x coordinate of the adjacent point of the route, by which ports are ordered.
    adjacent_x: f64,
    arrow_index: usize,
    /// The index of the port in the arrow's route, which is either the first or the last index.
    point_index: usize,
}

/// Returns the points of each arrow of `scene`. The arrows on one side of a box are spread along
/// that side, in the order of their directions.
pub fn route_arrows(scene: &DiagramScene, layout: &SceneLayout) -> Vec<Vec<Point>> {
    let mut routes = Vec::with_capacity(scene.arrows.len());
    let mut ports = Vec::new();
    for (arrow_index, arrow) in scene.arrows.iter().enumerate() {
        let route = route_edge_between_centers(layout, arrow.edge);
        let last_index = route.len() - 1;
        let source_end = (arrow.edge.from, 0, route[1]);
        let target_end = (arrow.edge.to, last_index, route[last_index - 1]);
        for (box_index, point_index, adjacent) in [source_end, target_end] {
            // An arrow within one row attaches to the bottom side.
            let is_bottom = adjacent.y > route[point_index].y - 1.0;
            let side = BoxSide { box_index, is_bottom, is_primary: arrow.is_primary };
            ports.push(ArrowPort { side, adjacent_x: adjacent.x, arrow_index, point_index });
        }
        routes.push(route);
    }

    ports.sort_by(|a, b| a.side.cmp(&b.side).then(a.adjacent_x.total_cmp(&b.adjacent_x)));
    for side_ports in ports.chunk_by(|a, b| a.side == b.side) {
        let side = side_ports[0].side;
        let box_size = layout.flow.orient_point(scene.boxes[side.box_index].compute_size());
        let port_count = side_ports.len() as f64;
        let spacing = ((box_size.x - CORNER_CLEARANCE) / port_count).min(MAX_PORT_SPACING);
        let y_offset = if side.is_bottom { box_size.y / 2.0 } else { -box_size.y / 2.0 };
        for (position, port) in side_ports.iter().enumerate() {
            let x_offset = (position as f64 - (port_count - 1.0) / 2.0) * spacing;
            let point = &mut routes[port.arrow_index][port.point_index];
            *point = point.add(Point::new(x_offset, y_offset));
        }
    }
    routes
}

/// Returns the center of the source box of `edge`, its waypoints, and the center of its target box.
fn route_edge_between_centers(layout: &SceneLayout, edge: WeightedEdge) -> Vec<Point> {
    let to_flow = |point: &Point| layout.flow.orient_point(*point);
    let mut route = vec![to_flow(&layout.centers[edge.from])];
    if let Some(waypoints) = layout.waypoints.get(&(edge.from, edge.to)) {
        route.extend(waypoints.iter().map(to_flow));
    }
    if let Some(waypoints) = layout.waypoints.get(&(edge.to, edge.from)) {
        let offset = Point::new(REVERSE_ARROW_OFFSET, 0.0);
        route.extend(waypoints.iter().rev().map(|point| to_flow(point).add(offset)));
    }
    route.push(to_flow(&layout.centers[edge.to]));
    route
}
