//! Converts softmax probabilities to the frequencies at which fixes change the ranked symbols.
//!
//! `benches/calibrate.py` fits the constants. See `docs/ranking.md`.

const SYMBOL_SCALING: PlattScaling = PlattScaling { slope: 0.97, intercept: 0.6 };
const CONFIDENCE_SCALING: PlattScaling = PlattScaling { slope: 1.4, intercept: 0.0 };
/// The number of top entry points that the confidence refers to.
const CONFIDENCE_ENTRY_POINTS: usize = 3;
/// The bounds of an input probability. They keep its logit finite, and limit the result for a sole
/// candidate.
const MIN_PROBABILITY: f32 = 0.0001;
const MAX_PROBABILITY: f32 = 0.9;

/// An affine function of the logit of a probability.
struct PlattScaling {
    slope: f32,
    intercept: f32,
}

impl PlattScaling {
    fn scale_probability(&self, probability: f32) -> f32 {
        let probability = probability.clamp(MIN_PROBABILITY, MAX_PROBABILITY);
        let logit = self.slope * (probability / (1.0 - probability)).ln() + self.intercept;
        1.0 / (1.0 + (-logit).exp())
    }
}

/// Returns the probability that a fix changes a symbol that has `softmax_probability`.
pub fn calibrate_probability(softmax_probability: f32) -> f32 {
    SYMBOL_SCALING.scale_probability(softmax_probability)
}

/// Returns the probability that a fix changes one of the top three entry points, given the
/// calibrated `probabilities` of all entry points. Returns `None` if `probabilities` is empty.
pub fn estimate_confidence(probabilities: &[f32]) -> Option<f32> {
    let top_probabilities = probabilities.iter().take(CONFIDENCE_ENTRY_POINTS);
    let miss_probability =
        top_probabilities.map(|probability| 1.0 - probability).reduce(|a, b| a * b)?;
    Some(round_probability(CONFIDENCE_SCALING.scale_probability(1.0 - miss_probability)))
}

/// Rounds `probability` to a whole percentage.
pub fn round_probability(probability: f32) -> f32 {
    (probability * 100.0).round() / 100.0
}
