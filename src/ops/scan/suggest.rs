//! `scan --suggest`: proposes an initial `layers` rule.

use serde::Serialize;

use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::scan::{RuleScanner, ScanCoverage};
use crate::workspace::scan_config::ScanConfig;

/// Proposes layers that the code already satisfies.
#[derive(Debug, Default)]
pub struct SuggestLayers;

/// The response to [`SuggestLayers`]. The text format is TOML that can be appended to
/// `taskpack.toml`.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct SuggestLayersResponse {
    /// The patterns of each layer, highest first; empty if there are fewer than two layers.
    pub layers: Vec<Vec<String>>,
    /// Whether transitive dependencies through files outside all layers also satisfy the layer
    /// order.
    pub indirect: bool,
}

impl Operation for SuggestLayers {
    type Response = SuggestLayersResponse;

    fn run(self, context: &Context) -> Result<SuggestLayersResponse> {
        let snapshot = context.refresh_index()?;
        let coverage = ScanCoverage::new(&snapshot)?;
        let config = ScanConfig::default();
        let scanner = RuleScanner::new(&snapshot, &config, &coverage);
        let layers = scanner.suggest_layers();
        let indirect = layers.is_empty() || !scanner.has_layer_violations(&layers)?;
        Ok(SuggestLayersResponse { layers, indirect })
    }
}
