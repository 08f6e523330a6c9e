//! Arithmetic on scores that have one component for each query field.
//!
//! A goal is scored as four queries at once: its title, its prose, its identifiers and its full
//! text.

pub const FIELD_COUNT: usize = 4;
/// Indices into [`FieldScores`].
pub const TITLE_FIELD: usize = 0;
pub const FULL_TEXT_FIELD: usize = 3;

/// One weight or score for each query field.
pub type FieldScores = [f32; FIELD_COUNT];

/// Adds `weights` multiplied by `factor` to `sums`.
pub fn add_scaled_weights(sums: &mut FieldScores, weights: &FieldScores, factor: f32) {
    for (sum, weight) in sums.iter_mut().zip(weights) {
        *sum += weight * factor;
    }
}

/// Returns the element-wise maximum of `left` and `right`.
pub fn compute_field_maxima(left: FieldScores, right: FieldScores) -> FieldScores {
    std::array::from_fn(|field| left[field].max(right[field]))
}

/// Divides `scores` element-wise by `max_scores`.
pub fn normalize_scores(scores: FieldScores, max_scores: FieldScores) -> FieldScores {
    std::array::from_fn(|field| divide_or_zero(scores[field], max_scores[field]))
}

/// Returns `numerator / denominator`, or 0 if `denominator` is not positive.
pub fn divide_or_zero(numerator: f32, denominator: f32) -> f32 {
    if denominator > 0.0 { numerator / denominator } else { 0.0 }
}
