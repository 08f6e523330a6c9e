//! Defines the ranking signals and the vector of signal values.

use std::fmt::{self, Display};
use std::ops::{Index, IndexMut};

use serde::Serialize;

use super::field_scores::{FIELD_COUNT, FieldScores};

/// The number of independent partial sums in a dot product, which enables auto-vectorization.
const PARTIAL_SUM_COUNT: usize = 8;

/// A set of signals that are computed from the same kind of data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SignalGroup {
    Text,
    Naming,
    Mentions,
    Phrases,
    History,
    Structure,
    Shape,
    /// Signals with manually set weights, because the benchmark tasks do not produce these signals.
    Hints,
}

macro_rules! define_signals {
    ($($group:ident { $($(#[$attribute:meta])* $signal:ident,)* })*) => {
        /// A feature of a candidate, usually from 0 to 1. The serialized name appears in
        /// `--explain` and in `weights.txt`.
        ///
        /// Four consecutive signals with the suffixes `Title`, `Prose`, `Identifiers` and `Whole`
        /// are one score for each query field.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Signal { $($($(#[$attribute])* $signal,)*)* }

        impl Signal {
            pub const ALL: &[Self] = &[$($(Self::$signal,)*)*];

            pub fn group(self) -> SignalGroup {
                match self { $($(Self::$signal)|* => SignalGroup::$group,)* }
            }
        }
    };
}

define_signals! {
    Text {
        /// BM25 of the candidate's text.
        TextTitle, TextProse, TextIdentifiers, TextWhole,
        /// The highest BM25 of a symbol in the candidate.
        BestTitle, BestProse, BestIdentifiers, BestWhole,
        /// BM25 of the candidate's doc comments.
        CommentTitle, CommentProse, CommentIdentifiers, CommentWhole,
        /// The fraction of the title's term weight that the candidate contains.
        TitleCovered,
        /// The highest `TitleCovered` of a symbol in the file.
        BestTitleCovered,
        /// The symbol's BM25 divided by the highest in its file.
        LocalWhole,
        /// BM25 of the symbol's enclosing type, including all its members.
        ContainerText,
        /// The aggregate score of the file's symbols, excluding the file's own rank.
        #[serde(rename = "symbols_fit")]
        SymbolScore,
        /// The highest BM25 of another file in the same directory.
        #[serde(rename = "folder_text")]
        DirectoryText,
    }
    Naming {
        /// BM25 of the names that the candidate defines.
        NameTitle, NameProse, NameIdentifiers, NameWhole,
        /// BM25 of the file's path, or of the name of the symbol's container.
        PathTitle, PathProse, PathIdentifiers, PathWhole,
        /// The fraction of the candidate's name that occurs in the title, and in the whole goal.
        NameInTitle, NameInGoal,
        /// The name similarity between the test file and a top file.
        #[serde(rename = "twin_of_leader")]
        NamedLikeTopFile,
    }
    Mentions {
        /// The candidate defines an identifier from the goal's title, prose or code, or a plain
        /// title word. An identifier with fewer definitions has a higher value.
        DefinesTitleName, DefinesProseName, DefinesCodeName, DefinesTitleWord,
        /// The candidate defines an identifier that the goal qualifies with its container or
        /// module.
        DefinesQualified,
        /// The goal mentions the file's module name, or the symbol's container.
        ModuleNamed,
        /// The goal mentions the file's path, or a line of the symbol.
        PathNamed,
        /// The candidate is in a stack trace. `NearFailure` decays with the distance from the
        /// failing frame.
        InTrace, NearFailure,
    }
    Phrases {
        /// The candidate shares four-word phrases, or pairs of nearby terms, with the goal.
        SharedPhrase, SharedPair,
        /// The highest term weight on a single line, for the title and for the whole goal.
        BestLineTitle, BestLineWhole,
    }
    History {
        /// Commits whose messages match the goal changed the file.
        SimilarTitle, SimilarProse, SimilarIdentifiers, SimilarWhole,
        /// BM25 of the messages of all commits that changed the file.
        LogTitle, LogProse, LogIdentifiers, LogWhole,
        /// The logarithm of the file's commit count, weighted by recency.
        RecentChanges,
        /// The file changes in the same commits as the top tests.
        ChangesWithTests,
        /// The file changes in the same commits as the top files.
        #[serde(rename = "changes_with_leaders")]
        ChangesWithTopFiles,
    }
    Structure {
        /// The candidate is a dependency, or a dependent, of a mentioned symbol.
        UsedByNamed, UsesNamed,
        /// The candidate is a base type of a mentioned type, or a member of such a base type.
        BaseOfNamed,
        /// A test that matches the goal depends on the candidate.
        UsedByTests,
        /// The top files depend on the file.
        #[serde(rename = "used_by_leaders")]
        UsedByTopFiles,
        /// The file depends on the top files.
        #[serde(rename = "uses_leaders")]
        UsesTopFiles,
        /// The candidate is a dependency, or a dependent, of a top symbol.
        UsedByBest, UsesBest,
        /// The candidate contains the same rare identifiers as a top symbol.
        SharesNames,
    }
    Shape {
        /// The logarithms of the candidate's length and of the file's symbol count.
        Size, Symbols,
        /// The file is an example, a benchmark or a script, or is vendored.
        Peripheral,
        /// The file is the module of its directory, such as `mod.rs`.
        #[serde(rename = "folder_module")]
        DirectoryModule,
        /// The file's language is rare in the repository.
        RareLanguage,
        /// The test file contains test functions, not only fixtures.
        #[serde(rename = "holds_tests")]
        ContainsTests,
        /// The candidate of the test stage is a source file with inline tests.
        InlineTests,
        /// The log probability of the candidate's file.
        FileLikelihood,
        /// Properties of the symbol, each 0 or 1.
        Callable, Type, Constructor, Private, Nested,
    }
    Hints {
        /// The candidate's role, if it is not source code.
        TestCode, Document, OtherText,
        /// The goal targets files with the candidate's role.
        #[serde(rename = "wanted_role")]
        RequestedRole,
        /// A tool generated the file.
        Generated,
        /// The file has uncommitted changes.
        Uncommitted,
        /// A strategy for a similar goal changed the candidate.
        PastStrategy,
    }
}

impl Display for Signal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// One number for each signal: the values of a candidate, or the weights of a stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SignalVector(pub [f32; Signal::ALL.len()]);

impl Default for SignalVector {
    fn default() -> Self {
        Self([0.0; Signal::ALL.len()])
    }
}

impl SignalVector {
    /// Returns the dot product of `self` and `other`.
    pub fn compute_dot_product(&self, other: &Self) -> f32 {
        let mut sums = [0.0; PARTIAL_SUM_COUNT];
        let chunks = self.0.chunks(PARTIAL_SUM_COUNT).zip(other.0.chunks(PARTIAL_SUM_COUNT));
        for (left_chunk, right_chunk) in chunks {
            for (sum, (left, right)) in sums.iter_mut().zip(left_chunk.iter().zip(right_chunk)) {
                *sum += left * right;
            }
        }
        sums.iter().sum()
    }

    /// Returns the values of `first_signal` and the three signals after it.
    pub fn get_field_scores(&self, first_signal: Signal) -> FieldScores {
        std::array::from_fn(|field| self.0[first_signal as usize + field])
    }

    /// Sets `first_signal` and the three signals after it to `scores`.
    pub fn set_field_scores(&mut self, first_signal: Signal, scores: FieldScores) {
        self.0[first_signal as usize..][..FIELD_COUNT].copy_from_slice(&scores);
    }
}

impl Index<Signal> for SignalVector {
    type Output = f32;

    fn index(&self, signal: Signal) -> &f32 {
        &self.0[signal as usize]
    }
}

impl IndexMut<Signal> for SignalVector {
    fn index_mut(&mut self, signal: Signal) -> &mut f32 {
        &mut self.0[signal as usize]
    }
}
