//! Exposes the ranking model and its signals to `benches/fit`, so that training uses the same code
//! as ranking. This module is not a stable API.

use std::path::Path;

use crate::error::Result;
use crate::ops::{Context, Format, Pack, Prepare, SymbolInfo};
use crate::pack::PackInputs;
pub use crate::rank::model::{RankingModel, RankingStage};
pub use crate::rank::signal::{Signal, SignalGroup, SignalVector};
pub use crate::text::words::extract_terms;

/// One candidate of a ranking stage.
pub struct TrainingExample {
    /// The candidate file or symbol.
    pub symbol: SymbolInfo,
    /// The candidate's signal values.
    pub signals: SignalVector,
}

/// The candidates of each stage of [`RankingStage::ALL`], in descending order of score.
pub type StageExamples = [Vec<TrainingExample>; RankingStage::ALL.len()];

/// Returns the pack for `goal` in the repository at `root`, ranked with `model`, and the candidates
/// of each stage.
pub fn prepare_pack_with_model(
    root: &Path,
    goal: &str,
    model: &RankingModel,
) -> Result<(Pack, StageExamples)> {
    let context = Context { format: Format::Json, ..Context::open(root)? };
    let request = Prepare { goal: goal.to_owned(), ..Prepare::default() };
    let (pack, PackInputs { snapshot, ranking, .. }) = request.run_with_model(&context, model)?;

    let stages = [ranking.shortlist, ranking.files, ranking.symbols, ranking.tests];
    let examples = stages.map(|candidates| {
        let examples = candidates.into_iter().map(|candidate| TrainingExample {
            symbol: SymbolInfo::new(&snapshot, candidate.symbol),
            signals: candidate.signals,
        });
        examples.collect()
    });
    Ok((pack, examples))
}
