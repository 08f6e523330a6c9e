//! Finds the definitions that `show` prints for an ambiguous or slightly wrong name, so that the
//! name needs no second request.

use super::neighbors::INHERITANCE_EDGES;
use crate::error::{Error, ErrorKind, Result};
use crate::index::{FileRole, Snapshot};
use crate::resolve::SymbolId;
use crate::search::location::split_location;
use crate::search::target;

/// The maximum number of definitions that are printed for one target.
const MAX_ALTERNATIVES: usize = 4;
/// The maximum number of types that are searched for an inherited member.
const MAX_SEARCHED_TYPES: usize = 48;

/// The definitions that replace a target without a unique match.
pub struct TargetAlternatives {
    /// The overloads of each definition.
    pub definitions: Vec<Vec<SymbolId>>,
    /// The one-line description of how `definitions` differ from the target.
    pub notice: String,
}

impl TargetAlternatives {
    /// Finds the alternatives of `input`, whose resolution failed with `error`. Returns an error
    /// if `input` names a file or a line, or if there are no alternatives or too many.
    pub fn new(snapshot: &Snapshot, input: &str, error: Error) -> Result<Self> {
        if split_location(input).is_some() {
            return Err(error);
        }
        let (name, candidates) = match (error.kind, split_member_name(snapshot, input)) {
            (ErrorKind::Ambiguous, _) => (input, target::find_candidates(snapshot, input)),
            (ErrorKind::NotFound, Some((owner, name))) => {
                (name, find_near_matches(snapshot, owner, name))
            }
            _ => return Err(error),
        };
        if candidates.is_empty() || candidates.iter().any(|id| id.is_file()) {
            return Err(error);
        }

        let mut selected = candidates.clone();
        selected
            .retain(|&id| snapshot.get_role(id.file) == FileRole::Source && !snapshot.is_test(id));
        if selected.is_empty() {
            selected.clone_from(&candidates);
        }
        let unselected_count = candidates.len() - selected.len();
        let definitions = group_overloads(snapshot, selected);
        let is_near_miss = error.kind == ErrorKind::NotFound;
        if definitions.len() > MAX_ALTERNATIVES {
            let mut ambiguity = target::build_ambiguity_error(snapshot, name, &candidates);
            if is_near_miss {
                ambiguity.message = format!("{error}; {ambiguity}");
            }
            return Err(ambiguity);
        }

        let mut notice = if is_near_miss {
            format!("no `{input}`; showing `{name}`")
        } else {
            format!("`{input}` matches {} symbols", candidates.len())
        };
        if unselected_count > 0 {
            notice += &format!("; omitting {unselected_count} outside production code");
        }
        Ok(Self { definitions, notice })
    }
}

/// Splits `input`, such as `Type.name` or `path::name`, into its owner and its name. Returns `None`
/// if `input` has no owner or may be a path.
fn split_member_name<'a>(snapshot: &Snapshot, input: &'a str) -> Option<(&'a str, &'a str)> {
    let (owner, name) = input.rsplit_once(['.', ':', '#'])?;
    let is_path = !input.contains("::")
        && (input.contains('/') || input.starts_with('.') || has_file_extension(snapshot, input));
    (!is_path).then(|| (owner.trim_end_matches(':'), name))
}

/// Returns whether `input` is an unindexed file, or ends with the extension of an indexed file.
fn has_file_extension(snapshot: &Snapshot, input: &str) -> bool {
    let extension = &input[input.rfind('.').unwrap_or(0)..];
    target::is_unindexed_file(snapshot, input)
        || snapshot.iter_files().any(|file| snapshot.get_path(file).ends_with(extension))
}

/// Returns the definitions of `name` in the nearest base type of `owner` that has any, or else all
/// definitions of `name`.
fn find_near_matches(snapshot: &Snapshot, owner: &str, name: &str) -> Vec<SymbolId> {
    let mut candidates = target::find_candidates(snapshot, name);
    candidates.retain(|&id| !id.is_file() && snapshot.get_name(id) == name);

    let mut types = target::find_candidates(snapshot, owner);
    for index in 0..MAX_SEARCHED_TYPES {
        let Some(&type_id) = types.get(index) else { break };
        let mut members = candidates.clone();
        members.retain(|&id| snapshot.find_owner_type(id) == Some(type_id));
        if !members.is_empty() {
            return members;
        }
        let bases = snapshot.find_uses(type_id, INHERITANCE_EDGES);
        types.extend(bases.iter().filter_map(|base| base.node.as_symbol()));
    }
    candidates
}

/// Groups the `symbols` that have the same file and qualified name.
fn group_overloads(snapshot: &Snapshot, mut symbols: Vec<SymbolId>) -> Vec<Vec<SymbolId>> {
    let get_key = |&id: &SymbolId| (id.file, snapshot.format_qualified_name(id));
    symbols.sort_by_cached_key(get_key);
    let mut groups: Vec<Vec<SymbolId>> =
        symbols.chunk_by(|a, b| get_key(a) == get_key(b)).map(<[SymbolId]>::to_vec).collect();
    groups.sort_unstable();
    groups
}
