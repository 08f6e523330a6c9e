//! Defines the brief that `resume` returns, and truncates the brief to a token budget.

use std::collections::BTreeMap;

use serde::Serialize;

use super::session_view::SessionView;
use super::warning::SessionWarning;
use crate::budget::{TokenBudget, TruncatableSection, fit_items, fit_sections};
use crate::memory::RecordView;
use crate::search::SymbolInfo;
use crate::store::records::Contract;
use crate::task::{PendingHandoff, TaskView};
use crate::text::print;

/// The character count at or below which the task title is not truncated further.
const MIN_TITLE_CHARS: usize = 8;

/// The context that an agent needs to continue a task.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Brief {
    /// The id of the session that was opened or continued, if any.
    pub session: Option<String>,
    /// The current task.
    pub task: Option<TaskView>,
    /// The suggested first step.
    pub next_action: Option<String>,
    /// The pending handoffs to the caller.
    pub handoffs: Vec<PendingHandoff>,
    /// The most recent session, if that session was never finalized.
    pub unfinalized: Option<SessionView>,
    /// The most recent finalized session.
    pub last_session: Option<SessionView>,
    /// The most recent checkpoint, if the checkpoint is newer than `last_session`.
    pub checkpoint: Option<RecordView>,
    /// The commits since `checkpoint`, or else since `last_session`.
    pub commits: Vec<String>,
    /// The files that changed in the same period as `commits`, including uncommitted changes.
    pub changed: Vec<String>,
    /// The open notes, except for dead ends.
    pub work: Vec<RecordView>,
    /// The notes about approaches that failed.
    pub dead_ends: Vec<RecordView>,
    /// The open failures in this working tree.
    pub failures: Vec<RecordView>,
    /// The decisions that are relevant to the task.
    pub decisions: Vec<RecordView>,
    /// The relevant strategies, resolved failures and notes of other tasks.
    pub related: Vec<RecordView>,
    /// The symbols to read, best first.
    pub entry_points: Vec<SymbolInfo>,
    /// The TODO, FIXME and HACK comments in the entry points, each with its path and line.
    pub todos: Vec<String>,
    /// The contract that `finalize` will audit.
    pub contract: Option<Contract>,
    /// Other unfinished tasks, including tasks on other branches.
    pub other_tasks: Vec<TaskView>,
    /// The conditions that limit this brief.
    pub warnings: Vec<SessionWarning>,
    /// The limit and the size of the printed brief, in o200k_base tokens.
    pub budget: TokenBudget,
    /// The number of entries that were omitted from each field.
    pub omitted: BTreeMap<&'static str, usize>,
    /// `true` if the caller is not allowed to start the task. `warnings` contains the reason.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
}

/// A field of a brief from which trailing entries can be removed.
trait TruncatableField {
    fn count_entries(&self) -> usize;
    fn truncate_entries(&mut self, kept_count: usize);
}

impl<T> TruncatableField for Vec<T> {
    fn count_entries(&self) -> usize {
        self.len()
    }

    fn truncate_entries(&mut self, kept_count: usize) {
        self.truncate(kept_count);
    }
}

impl<T> TruncatableField for Option<T> {
    fn count_entries(&self) -> usize {
        usize::from(self.is_some())
    }

    fn truncate_entries(&mut self, kept_count: usize) {
        if kept_count == 0 {
            *self = None;
        }
    }
}

/// A field of a brief, with its weight in the token budget.
struct BriefSection<'a> {
    /// The JSON name of the field, which is its key in `omitted`.
    name: &'static str,
    weight: usize,
    field: &'a mut dyn TruncatableField,
}

impl<'a> BriefSection<'a> {
    fn new(name: &'static str, weight: usize, field: &'a mut dyn TruncatableField) -> Self {
        Self { name, weight, field }
    }
}

impl Brief {
    pub(super) fn new(token_limit: usize) -> Self {
        Self {
            session: None,
            task: None,
            next_action: None,
            handoffs: Vec::new(),
            unfinalized: None,
            last_session: None,
            checkpoint: None,
            commits: Vec::new(),
            changed: Vec::new(),
            work: Vec::new(),
            dead_ends: Vec::new(),
            failures: Vec::new(),
            decisions: Vec::new(),
            related: Vec::new(),
            entry_points: Vec::new(),
            todos: Vec::new(),
            contract: None,
            other_tasks: Vec::new(),
            warnings: Vec::new(),
            budget: TokenBudget { limit: token_limit, used: token_limit },
            omitted: BTreeMap::new(),
            refused: false,
        }
    }

    /// Adds `count` to the number of omitted entries for the field `field_name`.
    pub(super) fn record_omitted_count(&mut self, field_name: &'static str, count: usize) {
        if count > 0 {
            *self.omitted.entry(field_name).or_default() += count;
        }
    }

    /// Removes the entries of lowest priority until `count_tokens` is within the budget.
    pub(crate) fn fit_to_budget(mut self, count_tokens: impl Fn(&Self) -> usize) -> Self {
        let _span = tracing::info_span!("fit_brief").entered();
        let mut used_tokens = count_tokens(&self);
        if used_tokens > self.budget.limit {
            self = self.truncate_sections(&count_tokens);
            used_tokens = count_tokens(&self);
        }
        if self.budget.record_usage(used_tokens) {
            self.budget.used = count_tokens(&self);
        }
        self
    }

    fn truncate_sections(mut self, count_tokens: impl Fn(&Self) -> usize) -> Self {
        let sections = self.list_sections().map(|section| TruncatableSection {
            item_count: section.field.count_entries(),
            weight: section.weight,
        });
        let build = |kept_counts: &[usize]| self.clone().with_section_lengths(kept_counts);
        match fit_sections(self.budget.limit, &sections, build, &count_tokens) {
            Ok(brief) => brief,
            Err(error) => {
                tracing::debug!("truncating the task title of the brief: {error}");
                self.with_section_lengths(&sections.map(|_| 0)).fit_task_title(count_tokens)
            }
        }
    }

    /// Halves the task title until the brief fits the budget. Removes the task if the shortest
    /// title still exceeds the budget.
    fn fit_task_title(mut self, count_tokens: impl Fn(&Self) -> usize) -> Self {
        let Some(task) = self.task.take() else { return self };
        // The candidate titles are in ascending order of length.
        let mut titles = vec![task.title.clone()];
        while let char_count = titles[0].chars().count()
            && char_count > MIN_TITLE_CHARS
        {
            titles.insert(0, print::truncate_chars(&titles[0], char_count / 2).into_owned());
        }
        let build = |title_count: usize| {
            let title = titles[..title_count].last().cloned();
            Self { task: title.map(|title| TaskView { title, ..task.clone() }), ..self.clone() }
        };
        fit_items(self.budget.limit, titles.len(), build, count_tokens).unwrap_or(self)
    }

    /// Truncates each section from [`Self::list_sections`] to the corresponding length in
    /// `kept_counts`.
    fn with_section_lengths(mut self, kept_counts: &[usize]) -> Self {
        let mut omitted_counts = Vec::new();
        for (section, &kept_count) in self.list_sections().into_iter().zip(kept_counts) {
            omitted_counts.push((section.name, section.field.count_entries() - kept_count));
            section.field.truncate_entries(kept_count);
        }
        for (field_name, count) in omitted_counts {
            self.record_omitted_count(field_name, count);
        }
        self
    }

    /// Returns the fields that can be truncated. On equal priority, the earlier field is truncated
    /// first.
    fn list_sections(&mut self) -> [BriefSection<'_>; 17] {
        [
            BriefSection::new("other_tasks", 2, &mut self.other_tasks),
            BriefSection::new("commits", 2, &mut self.commits),
            BriefSection::new("related", 2, &mut self.related),
            BriefSection::new("todos", 3, &mut self.todos),
            BriefSection::new("changed", 6, &mut self.changed),
            BriefSection::new("entry_points", 5, &mut self.entry_points),
            BriefSection::new("decisions", 4, &mut self.decisions),
            BriefSection::new("dead_ends", 4, &mut self.dead_ends),
            BriefSection::new("failures", 4, &mut self.failures),
            BriefSection::new("work", 8, &mut self.work),
            BriefSection::new("contract", 9, &mut self.contract),
            BriefSection::new("checkpoint", 10, &mut self.checkpoint),
            BriefSection::new("last_session", 11, &mut self.last_session),
            BriefSection::new("unfinalized", 12, &mut self.unfinalized),
            BriefSection::new("handoffs", 12, &mut self.handoffs),
            BriefSection::new("next_action", 13, &mut self.next_action),
            BriefSection::new("warnings", 40, &mut self.warnings),
        ]
    }
}
