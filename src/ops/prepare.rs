//! `prepare`: builds the Task Context Pack for one goal.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Context, Format, Operation, Response, normalize_query, validate_budget, validate_query,
};
use crate::budget::TokenBudget;
use crate::error::Result;
use crate::memory::PackMemory;
use crate::pack::{
    self, CodeBudget, OmittedCodeCounts, PackCode, PackInputs, PackItem, PackItemBuilder,
    PackWarning,
};
use crate::preset::{self, PresetDocument};
use crate::rank::goal::TaskType;
use crate::rank::model::RankingModel;

/// The token limit of a request without a budget. Such a pack is usually far shorter.
const DEFAULT_TOKEN_BUDGET: usize = 4000;
/// The goal, the memory and the rules are each limited to the token budget divided by the
/// corresponding divisor.
const GOAL_BUDGET_DIVISOR: usize = 12;
const MEMORY_BUDGET_DIVISOR: usize = 3;
const RULES_BUDGET_DIVISOR: usize = 6;
/// The number of top-ranked files for which a pack includes matching preset rules.
const MAX_FILES_WITH_RULES: usize = 5;

/// Ranks the code and the memory against a goal, within a token budget.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prepare {
    /// The task: a few words, an error or a whole issue.
    pub goal: String,
    /// Tokens to fill. By default, only likely code is printed.
    pub budget: Option<usize>,
    /// Only these files, directories or globs.
    #[serde(default)]
    pub path: Vec<String>,
    /// Inferred from the goal by default.
    pub task_type: Option<TaskType>,
    /// List each signal's contribution to each score.
    #[serde(default)]
    pub explain: bool,
}

/// The response to [`Prepare`]: the code and the records that are relevant to a goal.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Pack {
    /// The first line of the goal, truncated.
    pub goal: String,
    /// The requested or inferred task type.
    pub task_type: TaskType,
    /// The budget and the size of the printed pack.
    pub budget: TokenBudget,
    /// The files, entry points and tests.
    #[serde(flatten)]
    pub code: PackCode,
    /// The failures, strategies, decisions and open work.
    #[serde(flatten)]
    pub memory: PackMemory,
    /// The preset rules that apply to the top files.
    pub rules: Vec<PresetDocument>,
    /// The reasons why the pack may be incomplete.
    pub warnings: Vec<PackWarning>,
    /// The number of items omitted to fit the token budget, keyed by item kind.
    pub omitted: BTreeMap<&'static str, usize>,
}

impl Operation for Prepare {
    type Response = Pack;

    fn run(self, context: &Context) -> Result<Pack> {
        let (pack, _) = self.run_with_model(context, RankingModel::get_builtin_model())?;
        Ok(pack)
    }
}

impl Prepare {
    /// Builds the pack with `model`. Also returns the inputs, which retain the complete ranking.
    pub(crate) fn run_with_model(
        self,
        context: &Context,
        model: &RankingModel,
    ) -> Result<(Pack, PackInputs)> {
        validate_query("goal", &self.goal)?;
        let limit = validate_budget("pack", self.budget.unwrap_or(DEFAULT_TOKEN_BUDGET))?;
        let goal = normalize_query(&self.goal);
        let mut inputs =
            PackInputs::collect_inputs(context, &goal, self.task_type, &self.path, model)?;

        // Without a budget, JSON determines the size, so both formats have the same items.
        let format = if self.budget.is_some() { context.format } else { Format::Json };
        let (memory, omitted_records) = PackMemory::fit_to_budget(
            std::mem::take(&mut inputs.handoffs),
            std::mem::take(&mut inputs.records),
            limit / MEMORY_BUDGET_DIVISOR,
            |memory| memory.count_tokens(format),
        );
        let top_files = inputs.ranking.files.iter().take(MAX_FILES_WITH_RULES);
        let top_paths: Vec<&str> =
            top_files.map(|file| inputs.snapshot.get_path(file.symbol.file).as_str()).collect();
        let (rules, omitted_rules) = preset::fit_rules(
            preset::load_matching_rules(context.root(), &top_paths),
            limit / RULES_BUDGET_DIVISOR,
            |rules| PackItem::count_tokens(rules, format),
        );

        let mut pack = Pack {
            goal: pack::summarize_goal(&goal, limit / GOAL_BUDGET_DIVISOR),
            task_type: inputs.task_type,
            budget: TokenBudget { limit, used: limit },
            code: PackCode::default(),
            memory,
            rules,
            warnings: std::mem::take(&mut inputs.warnings),
            omitted: BTreeMap::from([("memory", omitted_records), ("rules", omitted_rules)]),
        };
        let items = PackItemBuilder {
            snapshot: &inputs.snapshot,
            ranking: &inputs.ranking,
            model,
            task_type: inputs.task_type,
            explain: self.explain,
        };
        let budget = CodeBudget { token_limit: limit, is_explicit: self.budget.is_some() };
        pack.add_code(&items, budget, format);
        if pack.budget.record_usage(pack.count_tokens(context.format)) {
            pack.budget.used = pack.count_tokens(context.format);
        }
        Ok((pack, inputs))
    }
}

impl Pack {
    /// Adds code from `items` within `budget`, as measured in `format`.
    fn add_code(&mut self, items: &PackItemBuilder, budget: CodeBudget, format: Format) {
        let (code, omitted) = pack::select_code(items, budget, |(code, omitted)| {
            let mut pack = self.clone();
            pack.set_code(code.clone(), *omitted);
            pack.count_tokens(format)
        });
        self.set_code(code, omitted);
    }

    fn set_code(&mut self, code: PackCode, omitted: OmittedCodeCounts) {
        self.code = code;
        self.omitted.extend([
            ("files", omitted.files),
            ("entry_points", omitted.entry_points),
            ("tests", omitted.tests),
            ("code", omitted.code),
        ]);
        self.omitted.retain(|_, count| *count > 0);
    }
}
