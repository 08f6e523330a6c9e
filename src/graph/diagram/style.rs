//! The colors and stroke widths that several diagram formats share.

use super::hierarchy::NodeCategory;
use super::scene::{SceneArrow, SceneBox};

/// The color of an arrow that closes a cycle, in DOT and Mermaid.
pub const CYCLE_COLOR: &str = "#dc2626";

/// The additional stroke width for each tenfold increase in the number of uses.
const STROKE_WIDTH_PER_DECADE: f64 = 0.7;
const MAX_STROKE_WIDTH: f64 = 3.5;

/// The colors of a box in DOT and Mermaid. SVG and HTML use `scene.css`.
pub struct BoxColors {
    pub fill: &'static str,
    pub stroke: &'static str,
}

impl SceneBox {
    pub fn select_colors(&self) -> BoxColors {
        match self.category {
            _ if self.has_focus => BoxColors { fill: "#fef3c7", stroke: "#d97706" },
            NodeCategory::Code if self.is_group => BoxColors { fill: "#e0e7ff", stroke: "#6366f1" },
            NodeCategory::Code => BoxColors { fill: "#ffffff", stroke: "#94a3b8" },
            NodeCategory::Test => BoxColors { fill: "#dcfce7", stroke: "#4ade80" },
            NodeCategory::External => BoxColors { fill: "#f1f5f9", stroke: "#cbd5e1" },
        }
    }
}

impl SceneArrow {
    /// Returns a stroke width that grows logarithmically with the number of uses.
    pub fn compute_stroke_width(&self) -> f64 {
        let decades = (self.edge.use_count as f64).log10();
        (1.0 + decades * STROKE_WIDTH_PER_DECADE).min(MAX_STROKE_WIDTH)
    }
}
