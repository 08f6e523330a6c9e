//! The `[scan]` table of the config: the rules in their uncompiled form.
//!
//! Every command loads the config, so patterns are only validated here; `scan` compiles them.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Deref;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, MapAccess, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize};

/// The `[scan]` table. Each rule key accepts one table or an array of tables.
#[derive(Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScanConfig {
    /// The path of the baseline file that lists accepted findings, relative to the root.
    pub baseline: String,
    pub layers: OneOrMany<LayersConfig>,
    pub forbidden: OneOrMany<ForbiddenConfig>,
    pub allowed: OneOrMany<AllowedConfig>,
    pub independent: OneOrMany<IndependentConfig>,
    pub private: OneOrMany<PrivateConfig>,
    pub cycles: OneOrMany<CyclesConfig>,
    pub test_imports: OneOrMany<PathRuleConfig>,
    pub unused: OneOrMany<UnusedConfig>,
    pub limits: OneOrMany<LimitsConfig>,
    pub broken_imports: OneOrMany<PathRuleConfig>,
    pub syntax_errors: OneOrMany<PathRuleConfig>,
}

impl Default for ScanConfig {
    fn default() -> Self {
        Self {
            baseline: "taskpack-baseline.txt".to_owned(),
            layers: OneOrMany::default(),
            forbidden: OneOrMany::default(),
            allowed: OneOrMany::default(),
            independent: OneOrMany::default(),
            private: OneOrMany::default(),
            cycles: OneOrMany::default(),
            test_imports: OneOrMany::default(),
            unused: OneOrMany::default(),
            limits: OneOrMany::default(),
            broken_imports: OneOrMany::default(),
            syntax_errors: OneOrMany::default(),
        }
    }
}

impl ScanConfig {
    /// Returns the number of configured rules of all kinds.
    pub fn count_rules(&self) -> usize {
        self.layers.len()
            + self.forbidden.len()
            + self.allowed.len()
            + self.independent.len()
            + self.private.len()
            + self.cycles.len()
            + self.test_imports.len()
            + self.unused.len()
            + self.limits.len()
            + self.broken_imports.len()
            + self.syntax_errors.len()
    }
}

/// The severity of a finding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The finding fails the scan.
    #[default]
    Error,
    /// The finding is reported and does not fail the scan.
    #[serde(alias = "warn")]
    Warning,
    /// The finding is informational and does not fail the scan.
    #[serde(alias = "info")]
    Note,
    /// The finding is not reported.
    Off,
}

impl std::fmt::Display for Severity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// The options that every rule accepts.
#[derive(Clone, Copy)]
pub struct RuleOptions<'a> {
    pub name: Option<&'a str>,
    pub level: Severity,
    /// The explanation that is printed with each finding.
    pub why: Option<&'a str>,
    /// The files that are exempt from the rule.
    pub except: &'a GlobPatterns,
}

/// The imports that a rule checks in addition to the runtime imports of non-test code.
#[derive(Clone, Copy, Default)]
pub struct ImportFilter {
    pub type_only: bool,
    pub tests: bool,
}

/// Declares a rule's configuration struct with the common option fields. `#[serde(flatten)]` is
/// unsuitable, because that attribute disables `deny_unknown_fields`.
macro_rules! define_rule {
    ($name:ident on imports { $($fields:tt)* }) => {
        define_rule!($name {
            #[serde(default)]
            pub type_only: bool,
            #[serde(default)]
            pub tests: bool,
            $($fields)*
        });

        impl $name {
            /// Returns the kinds of import that the rule checks.
            pub fn get_import_filter(&self) -> ImportFilter {
                ImportFilter { type_only: self.type_only, tests: self.tests }
            }
        }
    };
    ($name:ident { $($fields:tt)* }) => {
        #[derive(Default, Deserialize, Serialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            pub name: Option<String>,
            #[serde(default, deserialize_with = "deserialize_variant_ignoring_case")]
            pub level: Severity,
            pub why: Option<String>,
            #[serde(default)]
            pub except: GlobPatterns,
            $($fields)*
        }

        impl $name {
            /// Returns the options that this rule shares with all other rules.
            pub fn get_options(&self) -> RuleOptions<'_> {
                RuleOptions {
                    name: self.name.as_deref(),
                    level: self.level,
                    why: self.why.as_deref(),
                    except: &self.except,
                }
            }
        }
    };
}

define_rule!(LayersConfig on imports {
    /// The layers, highest first.
    pub order: OneOrMany<GlobPatterns>,
    /// Whether transitive imports count. The default is `true`.
    pub indirect: Option<bool>,
});

define_rule!(ForbiddenConfig on imports {
    pub from: GlobPatterns,
    #[serde(default)]
    pub to: GlobPatterns,
    #[serde(default)]
    pub packages: OneOrMany<String>,
    #[serde(default)]
    pub indirect: bool,
});

define_rule!(AllowedConfig on imports {
    pub from: GlobPatterns,
    #[serde(default)]
    pub to: GlobPatterns,
    /// The allowed external packages. The default allows all.
    pub packages: Option<OneOrMany<String>>,
    #[serde(default)]
    pub indirect: bool,
});

define_rule!(IndependentConfig on imports {
    /// Each file or directory that a pattern matches is one sibling.
    pub paths: GlobPatterns,
    /// Whether transitive imports count. The default is `true`.
    pub indirect: Option<bool>,
});

define_rule!(PrivateConfig on imports {
    pub paths: GlobPatterns,
    /// The files that may import `paths`. The default is the parent directory of each match.
    #[serde(default)]
    pub visible_to: GlobPatterns,
});

define_rule!(CyclesConfig on imports {
    #[serde(default)]
    pub paths: GlobPatterns,
    #[serde(default, deserialize_with = "deserialize_variant_ignoring_case")]
    pub by: CycleGranularity,
});

define_rule!(UnusedConfig {
    #[serde(default)]
    pub paths: GlobPatterns,
    /// Entry files in addition to those that are detected.
    #[serde(default)]
    pub entries: GlobPatterns,
    /// Whether public symbols count as used. The default depends on each package's manifest.
    pub library: Option<bool>,
});

define_rule!(LimitsConfig on imports {
    #[serde(default)]
    pub paths: GlobPatterns,
    pub lines: Option<NonZeroU32>,
    pub function_lines: Option<NonZeroU32>,
    pub fan_in: Option<u32>,
    pub fan_out: Option<u32>,
});

define_rule!(PathRuleConfig {
    #[serde(default)]
    pub paths: GlobPatterns,
});

/// The kind of node in the graph that is checked for cycles.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CycleGranularity {
    #[default]
    File,
    #[serde(rename = "folder", alias = "dir")]
    Directory,
    Package,
}

/// Deserializes a unit variant from a string, ignoring case and surrounding whitespace.
fn deserialize_variant_ignoring_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    T::deserialize(StrDeserializer::new(&String::deserialize(deserializer)?.trim().to_lowercase()))
}

/// One glob pattern or a list of glob patterns.
pub type GlobPatterns = OneOrMany<GlobPattern>;

/// A validated pattern for a [`PathMatcher`](super::config::PathMatcher).
#[derive(Clone, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct GlobPattern(pub String);

impl TryFrom<String> for GlobPattern {
    type Error = globset::Error;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        globset::Glob::new(&pattern.replace('\\', "/")).map(|_| Self(pattern))
    }
}

/// A list that also deserializes from a single item.
#[derive(Serialize)]
pub struct OneOrMany<T>(pub Vec<T>);

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

// An untagged enum would lose the line number and the cause of an error in an item.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrManyVisitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for OneOrManyVisitor<T> {
            type Value = Vec<T>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str("a list or a single item")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
                Ok(vec![T::deserialize(StrDeserializer::new(text))?])
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Vec<T>, A::Error> {
                Ok(vec![T::deserialize(MapAccessDeserializer::new(table))?])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list))
            }
        }

        deserializer.deserialize_any(OneOrManyVisitor(PhantomData)).map(Self)
    }
}
