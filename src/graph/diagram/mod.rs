//! Renders a graph as a diagram.
//!
//! A [`DiagramHierarchy`] nests the nodes in their directories. A [`DiagramScene`](scene::DiagramScene) is a selection
//! from that hierarchy that is small enough to read, and each output format renders scenes.

mod arrow_selection;
mod dot;
mod folding;
mod hierarchy;
mod html;
mod layout;
mod mermaid;
mod ordering;
mod routing;
mod scene;
mod style;
mod svg;
mod tree;

pub use self::dot::render_dot;
pub use self::hierarchy::DiagramHierarchy;
pub use self::html::render_html;
pub use self::mermaid::render_mermaid;
pub use self::svg::render_svg;
pub use self::tree::render_tree;
