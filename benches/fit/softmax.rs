//! Fits the weights of one stage: softmax regression over the candidates of each case, with
//! elastic-net regularization, solved by damped Newton steps.

use rayon::prelude::*;
use taskpack::fitting::{Signal, SignalGroup, SignalVector};

const L2_PENALTY: f32 = 0.25;
/// The L1 penalty sets the weights of signals that contribute little to zero.
const L1_PENALTY: f32 = 0.5;
const MAX_NEWTON_STEPS: usize = 12;
/// The fractions of a Newton step that the line search tries, in order.
const STEP_SIZES: [f32; 4] = [1.0, 0.5, 0.2, 0.05];
/// The minimum decrease in the objective that a Newton step must exceed to be accepted.
const MIN_IMPROVEMENT: f32 = 0.01;
const COORDINATE_DESCENT_PASSES: usize = 100;
/// The probability threshold at or below which a candidate is omitted from the Hessian.
const MIN_HESSIAN_PROBABILITY: f32 = 5e-4;
/// The lower bound of a softmax exponent, which keeps the loss finite.
const MIN_LOGIT: f32 = -60.0;
/// The number of cases per parallel chunk. Chunks are summed in order, so the result does not
/// depend on the thread count.
const CASES_PER_CHUNK: usize = 64;

/// The labeled candidates of one goal in one stage.
pub struct TrainingCase {
    /// The index of the task's repository.
    pub repository: usize,
    pub weight: f32,
    pub candidates: Vec<SignalVector>,
    /// The indices of the matching candidates, for each file or symbol that the fix changed.
    pub positives: Vec<Vec<usize>>,
}

impl TrainingCase {
    fn compute_probabilities(&self, weights: &SignalVector) -> Vec<f32> {
        let scores: Vec<f32> =
            self.candidates.iter().map(|signals| signals.compute_dot_product(weights)).collect();
        let max_score = scores.iter().copied().fold(f32::MIN, f32::max);
        let odds: Vec<f32> =
            scores.iter().map(|score| (score - max_score).max(MIN_LOGIT).exp()).collect();
        let total_odds: f32 = odds.iter().sum();
        odds.into_iter().map(|odds| odds / total_odds).collect()
    }

    /// Returns the weighted cross-entropy loss under `weights`, and adds its gradient to
    /// `gradient`.
    pub fn compute_loss(&self, weights: &SignalVector, gradient: &mut SignalVector) -> f32 {
        let probabilities = self.compute_probabilities(weights);
        let positive_count = self.positives.len() as f32;
        let mut residuals = probabilities.clone();
        let mut loss = 0.0;
        for indices in &self.positives {
            let total_probability: f32 = indices.iter().map(|&index| probabilities[index]).sum();
            loss -= total_probability.ln() / positive_count;
            for &index in indices {
                residuals[index] -= probabilities[index] / total_probability / positive_count;
            }
        }
        for (signals, residual) in self.candidates.iter().zip(residuals) {
            add_scaled_vector(gradient, signals, residual * self.weight);
        }
        loss * self.weight
    }
}

/// The second derivatives of the loss, with one row for each signal.
pub struct Hessian(Vec<SignalVector>);

impl Hessian {
    /// Returns the Hessian at `weights`: the weighted sum of the signal covariances of `cases`.
    pub fn from_cases(cases: &[&TrainingCase], weights: &SignalVector) -> Self {
        let mut rows = vec![SignalVector::default(); Signal::ALL.len()];
        for case in cases {
            let probabilities = case.compute_probabilities(weights);
            let mut mean = SignalVector::default();
            for (signals, &probability) in case.candidates.iter().zip(&probabilities) {
                add_scaled_vector(&mut mean, signals, probability);
            }
            for (signals, &probability) in case.candidates.iter().zip(&probabilities) {
                if probability <= MIN_HESSIAN_PROBABILITY {
                    continue;
                }
                let mut deviation = *signals;
                add_scaled_vector(&mut deviation, &mean, -1.0);
                for (row, component) in rows.iter_mut().zip(deviation.0) {
                    add_scaled_vector(row, &deviation, component * probability * case.weight);
                }
            }
        }
        Self(rows)
    }

    /// Returns the weights that minimize the regularized quadratic approximation of the loss at
    /// `weights`, by coordinate descent over `free_signals`.
    ///
    /// Only `Shape` signals may have a negative weight, so that a query match never has a negative
    /// score contribution.
    fn minimize_quadratic_approximation(
        &self,
        mut weights: SignalVector,
        mut gradient: SignalVector,
        free_signals: &[Signal],
    ) -> SignalVector {
        for _ in 0..COORDINATE_DESCENT_PASSES {
            for &signal in free_signals {
                let row = &self.0[signal as usize];
                let numerator = row[signal] * weights[signal] - gradient[signal];
                let soft_thresholded = numerator - numerator.clamp(-L1_PENALTY, L1_PENALTY);
                let mut optimum = soft_thresholded / (row[signal] + L2_PENALTY);
                if signal.group() != SignalGroup::Shape {
                    optimum = optimum.max(0.0);
                }
                add_scaled_vector(&mut gradient, row, optimum - weights[signal]);
                weights[signal] = optimum;
            }
        }
        weights
    }
}

/// The regularized loss at one point, and the gradient of the loss without regularization.
struct ObjectiveValue {
    loss: f32,
    gradient: SignalVector,
}

fn compute_objective(
    cases: &[&TrainingCase],
    weights: &SignalVector,
    free_signals: &[Signal],
) -> ObjectiveValue {
    let chunk_values: Vec<ObjectiveValue> = cases
        .par_chunks(CASES_PER_CHUNK)
        .map(|chunk| {
            let mut gradient = SignalVector::default();
            let loss = chunk.iter().map(|case| case.compute_loss(weights, &mut gradient)).sum();
            ObjectiveValue { loss, gradient }
        })
        .collect();

    let penalty = free_signals
        .iter()
        .map(|&signal| {
            L2_PENALTY / 2.0 * weights[signal].powi(2) + L1_PENALTY * weights[signal].abs()
        })
        .sum();
    let mut total = ObjectiveValue { loss: penalty, gradient: SignalVector::default() };
    for value in chunk_values {
        total.loss += value.loss;
        add_scaled_vector(&mut total.gradient, &value.gradient, 1.0);
    }
    total
}

/// Returns `weights` with the weights of `free_signals` fitted to `cases`. If `fixed_hessian` is
/// set, every step reuses that matrix, which suffices near the optimum.
pub fn fit_weights(
    cases: &[&TrainingCase],
    mut weights: SignalVector,
    free_signals: &[Signal],
    fixed_hessian: Option<&Hessian>,
) -> SignalVector {
    let mut current = compute_objective(cases, &weights, free_signals);
    for _ in 0..MAX_NEWTON_STEPS {
        let hessian = match fixed_hessian {
            Some(hessian) => hessian,
            None => &Hessian::from_cases(cases, &weights),
        };
        let target =
            hessian.minimize_quadratic_approximation(weights, current.gradient, free_signals);
        let accepted_step = STEP_SIZES.into_iter().find_map(|step_size| {
            let candidate = interpolate_weights(&weights, &target, step_size);
            let value = compute_objective(cases, &candidate, free_signals);
            (value.loss < current.loss - MIN_IMPROVEMENT).then_some((candidate, value))
        });
        let Some(step) = accepted_step else { break };
        (weights, current) = step;
    }
    weights
}

fn interpolate_weights(start: &SignalVector, end: &SignalVector, fraction: f32) -> SignalVector {
    SignalVector(std::array::from_fn(|index| {
        start.0[index] + fraction * (end.0[index] - start.0[index])
    }))
}

/// Adds `vector` multiplied by `factor` to `sums`.
fn add_scaled_vector(sums: &mut SignalVector, vector: &SignalVector, factor: f32) {
    for (sum, value) in sums.0.iter_mut().zip(&vector.0) {
        *sum += value * factor;
    }
}
