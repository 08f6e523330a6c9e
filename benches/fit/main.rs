//! Fits the ranking model, and evaluates it with leave-one-repository-out cross-validation.
//! `docs/ranking.md` describes how to run it.

mod common_words;
mod softmax;
mod tasks;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use clap::Parser;
use rayon::prelude::*;
use taskpack::fitting::{
    self, RankingModel, RankingStage, Signal, SignalGroup, SignalVector, StageExamples,
    TrainingExample,
};
use taskpack::ops::{Pack, SymbolInfo};

use self::softmax::{Hessian, TrainingCase};
use self::tasks::{BenchmarkTask, ChangedSymbol};

/// The weight of a title-only task, relative to 1 for a complete issue.
const TITLE_WEIGHT: f32 = 0.4;
/// The issue count at which each task of a repository has weight 1.
const REFERENCE_ISSUE_COUNT: f32 = 30.0;
const MAX_REPOSITORY_WEIGHT: f32 = 1.3;

/// All signal groups except `Hints`, whose weights are set manually.
const FITTED_GROUPS: [SignalGroup; 7] = [
    SignalGroup::Text,
    SignalGroup::Naming,
    SignalGroup::Mentions,
    SignalGroup::Phrases,
    SignalGroup::History,
    SignalGroup::Structure,
    SignalGroup::Shape,
];
const ROLE_SIGNALS: [Signal; 4] =
    [Signal::TestCode, Signal::Document, Signal::OtherText, Signal::RequestedRole];

/// The training cases of each stage of [`RankingStage::ALL`].
type StageCases = [Vec<TrainingCase>; RankingStage::ALL.len()];

#[derive(Parser)]
struct FitArguments {
    /// The output directory of `benches/checkouts.py`
    trees: PathBuf,
    /// Write the fitted tables to `src/rank`
    #[arg(long)]
    write: bool,
    /// Also fit and evaluate without each signal group
    #[arg(long)]
    ablate: bool,
    /// Write the held-out pack of each task to this file, as JSON Lines
    #[arg(long)]
    out: Option<PathBuf>,
    /// Passed by `cargo bench`
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = FitArguments::parse();
    let benchmark = RankingBenchmark::load(&arguments.trees)?;

    let model_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/rank");
    let weights_path = model_directory.join("weights.txt");
    let common_words = common_words::format_common_words(benchmark.get_full_issue_tasks());
    let initial_model = RankingModel::parse(&fs::read_to_string(&weights_path)?, &common_words);

    let cases = benchmark.collect_training_cases(&initial_model);
    let (model, held_out_models) =
        benchmark.fit_models(&cases, initial_model, &list_signals(&FITTED_GROUPS));
    if arguments.write {
        fs::write(weights_path, model.format_weight_table())?;
        fs::write(model_directory.join("common_words.txt"), common_words)?;
    }

    let packs =
        benchmark.evaluate_models("issues", benchmark.get_full_issue_tasks(), &held_out_models);
    benchmark.evaluate_models("titles", benchmark.get_title_only_tasks(), &held_out_models);
    if let Some(path) = arguments.out {
        let mut lines = String::new();
        for (task, pack) in benchmark.get_full_issue_tasks().iter().zip(&packs) {
            lines += &format!("{}\n", serde_json::json!({"id": task.id, "pack": pack}));
        }
        fs::write(path, lines)?;
    }
    if arguments.ablate {
        for group in FITTED_GROUPS {
            benchmark.run_ablation(&cases, model.clone(), group);
        }
    }
    Ok(())
}

fn list_signals(groups: &[SignalGroup]) -> Vec<Signal> {
    Signal::ALL.iter().copied().filter(|signal| groups.contains(&signal.group())).collect()
}

struct RankingBenchmark<'a> {
    /// The directory that has one checkout for each task.
    trees_directory: &'a Path,
    /// The complete issues, followed by their title-only variants.
    tasks: Vec<BenchmarkTask>,
    issue_count: usize,
    repositories: Vec<String>,
}

impl<'a> RankingBenchmark<'a> {
    /// Reads `tasks.jsonl`, in which the tasks of each repository are consecutive.
    fn load(trees_directory: &'a Path) -> Result<Self, Box<dyn Error>> {
        let issues: Vec<BenchmarkTask> = fs::read_to_string(trees_directory.join("tasks.jsonl"))?
            .lines()
            .map(serde_json::from_str)
            .collect::<Result<_, _>>()?;
        let titles = issues.iter().map(BenchmarkTask::to_title_only).collect();
        let mut repositories: Vec<String> = issues.iter().map(|task| task.repo.clone()).collect();
        repositories.dedup();
        let issue_count = issues.len();
        Ok(Self { trees_directory, tasks: [issues, titles].concat(), issue_count, repositories })
    }

    fn get_full_issue_tasks(&self) -> &[BenchmarkTask] {
        &self.tasks[..self.issue_count]
    }

    fn get_title_only_tasks(&self) -> &[BenchmarkTask] {
        &self.tasks[self.issue_count..]
    }

    fn find_repository_index(&self, task: &BenchmarkTask) -> usize {
        let index = self.repositories.iter().position(|name| *name == task.repo);
        index.expect("the repositories are collected from the tasks")
    }

    fn prepare_pack(&self, task: &BenchmarkTask, model: &RankingModel) -> (Pack, StageExamples) {
        fitting::prepare_pack_with_model(&self.trees_directory.join(&task.id), &task.goal, model)
            .unwrap_or_else(|error| panic!("{}: {error}", task.id))
    }

    /// Returns the training cases whose candidates `model` selects. Cases without a positive
    /// example are excluded.
    fn collect_training_cases(&self, model: &RankingModel) -> StageCases {
        let cases_by_task = map_tasks_on_two_threads(&self.tasks, |task_index, task| {
            let repository = self.find_repository_index(task);
            let weight = self.compute_task_weight(task_index);
            let (_, examples) = self.prepare_pack(task, model);
            let stages = RankingStage::ALL.into_iter().zip(examples);
            Vec::from_iter(stages.map(|(stage, examples)| {
                build_training_case(task, stage, examples, repository, weight)
            }))
        });
        let mut stages = StageCases::default();
        for task_cases in cases_by_task {
            for (stage_cases, case) in stages.iter_mut().zip(task_cases) {
                if !case.positives.is_empty() {
                    stage_cases.push(case);
                }
            }
        }
        stages
    }

    /// Returns the weight of the task at `task_index`. A repository's total weight is proportional
    /// to the square root of its issue count.
    fn compute_task_weight(&self, task_index: usize) -> f32 {
        let repository = &self.tasks[task_index].repo;
        let issue_count =
            self.get_full_issue_tasks().iter().filter(|task| task.repo == *repository).count();
        let weight = (REFERENCE_ISSUE_COUNT / issue_count as f32).sqrt().min(MAX_REPOSITORY_WEIGHT);
        if task_index < self.issue_count { weight } else { weight * TITLE_WEIGHT }
    }

    /// Fits the weights of `free_signals`, starting from `model`. Returns the model fitted to all
    /// `cases`, and one held-out model per repository.
    fn fit_models(
        &self,
        cases: &StageCases,
        mut model: RankingModel,
        free_signals: &[Signal],
    ) -> (RankingModel, Vec<RankingModel>) {
        let mut held_out_models = vec![model.clone(); self.repositories.len()];
        for (stage, stage_cases) in RankingStage::ALL.into_iter().zip(cases) {
            let all_cases: Vec<&TrainingCase> = stage_cases.iter().collect();
            let weights =
                softmax::fit_weights(&all_cases, *model.get_weights(stage), free_signals, None);
            model.weights[stage as usize] = weights;

            let hessian = Hessian::from_cases(&all_cases, &weights);
            held_out_models.par_iter_mut().enumerate().for_each(|(repository, held_out)| {
                let training_cases: Vec<&TrainingCase> =
                    stage_cases.iter().filter(|case| case.repository != repository).collect();
                held_out.weights[stage as usize] =
                    softmax::fit_weights(&training_cases, weights, free_signals, Some(&hessian));
            });
            print_held_out_loss(stage, stage_cases, &held_out_models);
        }
        (model, held_out_models)
    }

    /// Ranks each of `tasks` with its repository's entry in `held_out_models`, prints the metrics
    /// under `label` and returns the packs.
    fn evaluate_models(
        &self,
        label: &str,
        tasks: &[BenchmarkTask],
        held_out_models: &[RankingModel],
    ) -> Vec<Pack> {
        let packs = map_tasks_on_two_threads(tasks, |_, task| {
            let (pack, _) =
                self.prepare_pack(task, &held_out_models[self.find_repository_index(task)]);
            pack
        });
        tasks::print_metrics(label, tasks.iter().zip(&packs));
        packs
    }

    /// Refits `model` without the signals of `excluded_group` and prints its metrics.
    fn run_ablation(
        &self,
        cases: &StageCases,
        mut model: RankingModel,
        excluded_group: SignalGroup,
    ) {
        for signal in list_signals(&[excluded_group]) {
            for weights in &mut model.weights {
                weights[signal] = 0.0;
            }
        }
        let mut free_signals = list_signals(&FITTED_GROUPS);
        free_signals.retain(|signal| signal.group() != excluded_group);
        let (_, held_out_models) = self.fit_models(cases, model, &free_signals);
        self.evaluate_models(
            &format!("without {excluded_group:?}"),
            self.get_full_issue_tasks(),
            &held_out_models,
        );
    }
}

fn print_held_out_loss(
    stage: RankingStage,
    cases: &[TrainingCase],
    held_out_models: &[RankingModel],
) {
    let mut total_loss = 0.0;
    let mut total_weight = 0.0;
    for case in cases {
        let weights = held_out_models[case.repository].get_weights(stage);
        total_loss += case.compute_loss(weights, &mut SignalVector::default());
        total_weight += case.weight;
    }
    println!("{stage:?}: held-out loss {:.4} on {} cases", total_loss / total_weight, cases.len());
}

/// Applies `function` to the index and the value of each of `tasks`, on two OS threads. Rayon is
/// not used, because work stealing could deadlock a thread that holds an index lock.
fn map_tasks_on_two_threads<R: Send>(
    tasks: &[BenchmarkTask],
    function: impl Fn(usize, &BenchmarkTask) -> R + Sync,
) -> Vec<R> {
    let middle = tasks.len() / 2;
    let map_range = |start: usize, end: usize| -> Vec<R> {
        (start..end).map(|index| function(index, &tasks[index])).collect()
    };
    thread::scope(|scope| {
        let second_half = scope.spawn(|| map_range(middle, tasks.len()));
        let mut results = map_range(0, middle);
        results.extend(second_half.join().expect("the second thread panicked"));
        results
    })
}

/// Labels the `examples` of `stage` with the changes of the fix for `task`.
fn build_training_case(
    task: &BenchmarkTask,
    stage: RankingStage,
    mut examples: Vec<TrainingExample>,
    repository: usize,
    weight: f32,
) -> TrainingCase {
    // Every fix in the benchmark changes source code, so files with other roles would only add
    // negative examples.
    if stage != RankingStage::Test {
        examples.retain(|example| ROLE_SIGNALS.iter().all(|&role| example.signals[role] == 0.0));
    }
    let mut positives: Vec<Vec<usize>> = match stage {
        RankingStage::Shortlist | RankingStage::File => task
            .files
            .iter()
            .map(|path| find_example_indices(&examples, |symbol| symbol.path == *path))
            .collect(),
        RankingStage::Symbol => {
            // Changed types are ignored if functions also changed, because the type changes are
            // usually secondary.
            let has_functions = task.symbols.iter().any(ChangedSymbol::is_function);
            task.symbols
                .iter()
                .filter(|changed| changed.is_function() || !has_functions)
                .map(|changed| {
                    find_example_indices(&examples, |symbol| changed.is_covered_by(symbol))
                })
                .collect()
        }
        RankingStage::Test => {
            vec![find_example_indices(&examples, |symbol| task.test_files.contains(&symbol.path))]
        }
    };
    positives.retain(|indices| !indices.is_empty());
    let candidates = examples.into_iter().map(|example| example.signals).collect();
    TrainingCase { repository, weight, candidates, positives }
}

/// Returns the indices of the `examples` whose symbol satisfies `predicate`.
fn find_example_indices(
    examples: &[TrainingExample],
    predicate: impl Fn(&SymbolInfo) -> bool,
) -> Vec<usize> {
    (0..examples.len()).filter(|&index| predicate(&examples[index].symbol)).collect()
}
