//! The ranking model: one weight for each signal in each stage, and a discount for words that are
//! common in issues. `benches/fit` generates both tables.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::signal::{Signal, SignalVector};

/// The smallest weight printed as a number in `weights.txt`. Smaller weights are printed as `-`.
const MIN_PRINTED_WEIGHT: f32 = 0.005;

/// A ranking stage with a separate weight vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RankingStage {
    /// Scores all matching files, with only the signals that are cheap to compute.
    Shortlist,
    File,
    Symbol,
    Test,
}

impl RankingStage {
    /// All stages, in the column order of `weights.txt`.
    pub const ALL: [Self; 4] = [Self::Shortlist, Self::File, Self::Symbol, Self::Test];
}

#[derive(Clone, Default)]
pub struct RankingModel {
    /// The signal weights, indexed by [`RankingStage`].
    pub weights: [SignalVector; RankingStage::ALL.len()],
    /// Maps each common term to a weight below 1.
    pub common_words: FxHashMap<String, f32>,
}

impl RankingModel {
    /// Returns the model that is compiled into the program.
    pub fn get_builtin_model() -> &'static Self {
        static BUILTIN_MODEL: LazyLock<RankingModel> = LazyLock::new(|| {
            RankingModel::parse(include_str!("weights.txt"), include_str!("common_words.txt"))
        });
        &BUILTIN_MODEL
    }

    /// Parses the contents of `weights.txt` and `common_words.txt`. A signal without a row in
    /// `weight_table` has weight 0, so adding a signal only requires refitting.
    pub fn parse(weight_table: &str, common_words: &str) -> Self {
        let mut model = Self::default();
        let rows: FxHashMap<&str, &str> =
            weight_table.lines().filter_map(|row| row.split_once(' ')).collect();
        for &signal in Signal::ALL {
            let Some(row) = rows.get(signal.to_string().as_str()) else { continue };
            for (cell, weights) in row.split_whitespace().zip(&mut model.weights) {
                weights[signal] = cell.parse().unwrap_or(0.0);
            }
        }

        model.common_words.reserve(memchr::memchr_iter(b' ', common_words.as_bytes()).count());
        for (weight, terms) in common_words.lines().filter_map(|row| row.split_once(' ')) {
            let weight = weight.parse().unwrap_or(1.0);
            model.common_words.extend(terms.split(' ').map(|term| (term.to_owned(), weight)));
        }
        model
    }

    pub fn get_weights(&self, stage: RankingStage) -> &SignalVector {
        &self.weights[stage as usize]
    }

    /// Returns the weight of `term`, from 0 to 1. A word that is common in issues has a weight
    /// below 1.
    pub fn get_term_weight(&self, term: &str) -> f32 {
        self.common_words.get(term).copied().unwrap_or(1.0)
    }

    /// Returns the signal weights in the format of `weights.txt`.
    pub fn format_weight_table(&self) -> String {
        let header = RankingStage::ALL.map(|stage| format!("{stage:?}").to_lowercase());
        let mut table = format_row("signal", &header);
        for &signal in Signal::ALL {
            let cells = self.weights.map(|weights| format_weight(weights[signal]));
            table += &format_row(&signal.to_string(), &cells);
        }
        table
    }
}

fn format_row(name: &str, cells: &[String]) -> String {
    let cells: String = cells.iter().map(|cell| format!("{cell:>10}")).collect();
    format!("{name:<22}{cells}\n")
}

fn format_weight(weight: f32) -> String {
    if weight.abs() < MIN_PRINTED_WEIGHT { "-".to_owned() } else { format!("{weight:.2}") }
}

#[cfg(test)]
mod tests {
    use super::RankingModel;

    #[test]
    fn weight_table_has_one_row_per_signal_in_order() {
        assert_eq!(
            RankingModel::get_builtin_model().format_weight_table(),
            include_str!("weights.txt")
        );
    }
}
