//! Positions the boxes of a scene. `layout-rs` arranges the boxes that primary arrows connect in
//! layers; isolated boxes are placed in rows, below or beside the layers. All lengths are pixels.

use layout::adt::dag::NodeHandle;
use layout::core::base::Orientation;
use layout::core::geometry::{Point, Position};
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use layout::topo::placer::Placer;
use rustc_hash::FxHashMap;

use super::hierarchy::WeightedEdge;
use super::scene::{DiagramScene, SceneBox};

pub const BOX_HEIGHT: f64 = 44.0;
const BOX_GAP: f64 = 16.0;
/// The sum of the left and right padding of a box.
const BOX_PADDING: f64 = 28.0;
const ROW_PITCH: f64 = BOX_HEIGHT + BOX_GAP;
/// The minimum row width in a diagram without layers.
const MIN_ROW_WIDTH: f64 = 640.0;
/// The target ratio of a layout's width to its height.
const SCREEN_ASPECT_RATIO: f64 = 1.45;

const LABEL_CELL_WIDTH: f64 = 7.9;
const DETAIL_CHAR_WIDTH: f64 = 6.0;
/// East Asian characters, which take two cells of a monospaced font, start at this code point.
const FIRST_WIDE_CHAR: char = '\u{2E80}';

/// The total gap length that is divided among the layers, so that a diagram with many layers stays
/// legible.
const TOTAL_LAYER_GAP: f64 = 400.0;
const MIN_LAYER_GAP: f64 = 32.0;
const MAX_LAYER_GAP: f64 = 72.0;
/// The size of a connector: the dummy node at which an arrow crosses a layer.
const CONNECTOR_SIZE: f64 = 2.0;
const CONNECTOR_MARGIN: f64 = 8.0;

/// The direction from dependents to their dependencies.
#[derive(Clone, Copy, PartialEq)]
pub enum FlowDirection {
    Down,
    Right,
}

impl FlowDirection {
    /// Converts `point` between screen coordinates and flow coordinates, in which the flow follows
    /// the y axis. The conversion is its own inverse.
    pub fn orient_point(self, point: Point) -> Point {
        match self {
            Self::Down => point,
            Self::Right => point.transpose(),
        }
    }
}

impl SceneBox {
    /// Returns the width and height that the label and detail of this box need.
    pub fn compute_size(&self) -> Point {
        let cell_count: usize =
            self.label.chars().map(|c| if c < FIRST_WIDE_CHAR { 1 } else { 2 }).sum();
        let label_width = cell_count as f64 * LABEL_CELL_WIDTH;
        let detail_width = self.detail.len() as f64 * DETAIL_CHAR_WIDTH;
        Point::new((label_width.max(detail_width) + BOX_PADDING).round(), BOX_HEIGHT)
    }
}

/// The geometry of a scene, in screen coordinates.
pub struct SceneLayout {
    pub flow: FlowDirection,
    pub size: Point,
    /// The center of each box.
    pub centers: Vec<Point>,
    /// For each box, half the extent of its layer along the flow; 0 for an isolated box.
    pub layer_half_depths: Vec<f64>,
    /// The points where an arrow enters and leaves each intermediate layer. The key is the pair of
    /// box indices, with the lower rank first.
    pub waypoints: FxHashMap<(usize, usize), Vec<Point>>,
    /// The endpoints of the line between the layers and the isolated boxes, if both exist.
    pub divider: Option<[Point; 2]>,
}

impl SceneLayout {
    /// Lays out `scene` in the flow direction that requires the smaller screen width.
    pub fn new(scene: &DiagramScene) -> Self {
        let downward = Self::lay_out_layers(scene, FlowDirection::Down);
        let rightward = Self::lay_out_layers(scene, FlowDirection::Right);
        let is_rightward_smaller =
            rightward.compute_screen_width() < downward.compute_screen_width();
        let mut layout = if is_rightward_smaller { rightward } else { downward };
        layout.lay_out_isolated_boxes(scene);
        layout
    }

    /// Returns the width of the smallest screen that shows the whole layout.
    fn compute_screen_width(&self) -> f64 {
        self.size.x.max(self.size.y * SCREEN_ASPECT_RATIO)
    }

    /// Positions the boxes of `scene` that have a primary arrow, in layers along `flow`.
    fn lay_out_layers(scene: &DiagramScene, flow: FlowDirection) -> Self {
        let mut layout = Self {
            flow,
            size: Point::zero(),
            centers: vec![Point::zero(); scene.boxes.len()],
            layer_half_depths: vec![0.0; scene.boxes.len()],
            waypoints: FxHashMap::default(),
            divider: None,
        };
        let Some(layered) = LayeredGraph::from_scene(scene, flow) else { return layout };

        let graph = &layered.graph;
        let (top_left, bottom_right) = layered.compute_bounding_box();
        let get_center = |node| flow.orient_point(graph.pos(node).center().sub(top_left));
        layout.size = flow.orient_point(bottom_right.sub(top_left));
        for (handle_index, &box_index) in layered.box_indices.iter().enumerate() {
            let source = NodeHandle::new(handle_index);
            layout.centers[box_index] = get_center(source);
            layout.layer_half_depths[box_index] = layered.compute_layer_half_depth(source);

            for &successor in graph.succ(source) {
                let mut waypoints = Vec::new();
                let mut node = successor;
                while graph.is_connector(node) {
                    let half_depth = layered.compute_layer_half_depth(node);
                    let offset = flow.orient_point(Point::new(0.0, half_depth));
                    waypoints.extend([get_center(node).sub(offset), get_center(node).add(offset)]);
                    node = graph.succ(node)[0];
                }
                let target_index = layered.box_indices[node.get_index()];
                layout.waypoints.insert((box_index, target_index), waypoints);
            }
        }
        layout
    }

    /// Positions the isolated boxes of `scene` in rows: beside a tall layout, or below a wide
    /// layout.
    fn lay_out_isolated_boxes(&mut self, scene: &DiagramScene) {
        let isolated_indices: Vec<usize> =
            (0..scene.boxes.len()).filter(|&index| self.layer_half_depths[index] == 0.0).collect();
        let isolated_area: f64 = isolated_indices
            .iter()
            .map(|&index| (scene.boxes[index].compute_size().x + BOX_GAP) * ROW_PITCH)
            .sum();

        let layers = self.size;
        let has_layers = layers.y > 0.0;
        let is_beside_layers = layers.y > layers.x;
        let ideal_width = ((isolated_area + layers.x * layers.y) * SCREEN_ASPECT_RATIO).sqrt();
        let (origin, row_width) = if is_beside_layers {
            let row_width = (ideal_width - layers.x).max(isolated_area / layers.y);
            (Point::new(layers.x + ROW_PITCH, 0.0), row_width)
        } else if has_layers {
            (Point::new(0.0, layers.y + ROW_PITCH), ideal_width.max(layers.x))
        } else {
            (Point::zero(), ideal_width.max(MIN_ROW_WIDTH))
        };

        let mut cursor = origin;
        for &index in &isolated_indices {
            let box_size = scene.boxes[index].compute_size();
            if cursor.x > origin.x && cursor.x + box_size.x > origin.x + row_width {
                cursor = Point::new(origin.x, cursor.y + ROW_PITCH);
            }
            self.centers[index] = cursor.add(box_size.scale(0.5));
            self.size.x = self.size.x.max(cursor.x + box_size.x);
            self.size.y = self.size.y.max(cursor.y + box_size.y);
            cursor.x += box_size.x + BOX_GAP;
        }

        if has_layers && !isolated_indices.is_empty() {
            let Point { x, y } = origin.sub(Point::splat(ROW_PITCH / 2.0));
            self.divider = Some(if is_beside_layers {
                [Point::new(x, 0.0), Point::new(x, self.size.y)]
            } else {
                [Point::new(0.0, y), Point::new(self.size.x, y)]
            });
        }
    }
}

/// The connected boxes of a scene, positioned by `layout-rs` in flow coordinates.
struct LayeredGraph {
    graph: VisualGraph,
    /// The box index of each node of `graph`, sorted. Graph nodes with higher indices are
    /// connectors.
    box_indices: Vec<usize>,
}

impl LayeredGraph {
    /// Positions the connected boxes of `scene`. Returns `None` if `scene` has no primary arrow.
    fn from_scene(scene: &DiagramScene, flow: FlowDirection) -> Option<Self> {
        let edges = list_forward_edges(scene);
        if edges.is_empty() {
            return None;
        }
        let mut box_indices: Vec<usize> = edges.iter().flat_map(|&(from, to)| [from, to]).collect();
        box_indices.sort_unstable();
        box_indices.dedup();

        let mut graph = VisualGraph::new(Orientation::TopToBottom);
        graph.dag.set_validate(false);
        for _ in &box_indices {
            let shape = ShapeKind::new_box("");
            let orientation = graph.orientation();
            graph.add_node(Element::create(shape, StyleAttr::simple(), orientation, Point::zero()));
        }
        let find_handle =
            |box_index| NodeHandle::new(box_indices.partition_point(|&other| other < box_index));
        for (from, to) in edges {
            graph.add_edge(Arrow::default(), find_handle(from), find_handle(to));
        }
        graph.to_valid_dag();
        graph.split_long_edges(false);

        let layer_count = graph.dag.num_levels() as f64;
        let layer_gap = (TOTAL_LAYER_GAP / layer_count).clamp(MIN_LAYER_GAP, MAX_LAYER_GAP);
        for node in graph.iter_nodes() {
            let (size, margin) = match box_indices.get(node.get_index()) {
                Some(&index) => {
                    let size = flow.orient_point(scene.boxes[index].compute_size());
                    (size, Point::new(BOX_GAP, layer_gap))
                }
                None => (Point::splat(CONNECTOR_SIZE), Point::splat(CONNECTOR_MARGIN)),
            };
            *graph.pos_mut(node) = Position::new(Point::zero(), size, Point::zero(), margin);
        }
        Placer::new(&mut graph).layout(false);
        Some(Self { graph, box_indices })
    }

    /// Returns the top-left and bottom-right corners of the rectangle that contains all nodes.
    fn compute_bounding_box(&self) -> (Point, Point) {
        let mut top_left = Point::splat(f64::MAX);
        let mut bottom_right = Point::splat(f64::MIN);
        for node in self.graph.iter_nodes() {
            let (min, max) = self.graph.pos(node).bbox(false);
            top_left = Point::new(top_left.x.min(min.x), top_left.y.min(min.y));
            bottom_right = Point::new(bottom_right.x.max(max.x), bottom_right.y.max(max.y));
        }
        (top_left, bottom_right)
    }

    /// Returns half the height of the tallest node in the layer of `node`.
    fn compute_layer_half_depth(&self, node: NodeHandle) -> f64 {
        let layer = self.graph.dag.row(self.graph.dag.level(node));
        layer.iter().map(|&member| self.graph.pos(member).size(false).y / 2.0).fold(0.0, f64::max)
    }
}

/// Returns the distinct box pairs that primary arrows connect, directed toward the higher rank.
fn list_forward_edges(scene: &DiagramScene) -> Vec<(usize, usize)> {
    let mut edges = Vec::new();
    for arrow in scene.iter_primary_arrows() {
        let WeightedEdge { from, to, .. } = arrow.edge;
        let is_forward = scene.boxes[from].rank < scene.boxes[to].rank;
        edges.push(if is_forward { (from, to) } else { (to, from) });
    }
    // In this order, the exponential cycle search of `layout-rs` terminates immediately.
    edges.sort_unstable_by_key(|&(from, to)| (scene.boxes[from].rank, to));
    edges.dedup();
    edges
}
