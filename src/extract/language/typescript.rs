//! TypeScript and JavaScript: variance annotations, exports and `package.json`.

use std::ops::Range;

use crate::extract::conventions::{ManifestSource, PackageSurface};
use crate::extract::ir::get_module_stem;
use crate::extract::{ArchivedSymbol, ModuleSystem};

pub const DIRECTORY_INDEX_STEM: &str = "index";
/// The variance annotations of a type parameter, longest first.
const VARIANCE_ANNOTATIONS: [&str; 3] = ["in out ", "in ", "out "];

/// Returns the ranges of the variance annotations in `text`, which the grammar reports as errors.
pub fn find_variance_annotations(text: &str) -> Vec<Range<usize>> {
    memchr::memchr2_iter(b'<', b',', text.as_bytes())
        .filter_map(|delimiter| match_variance_annotation(text, delimiter + 1))
        .collect()
}

/// Returns the byte range of the variance annotation that follows `offset` in `text`, if any.
fn match_variance_annotation(text: &str, offset: usize) -> Option<Range<usize>> {
    let parameter = text[offset..].trim_ascii_start();
    let name = VARIANCE_ANNOTATIONS.iter().find_map(|prefix| parameter.strip_prefix(prefix))?;
    let is_type_name = name.starts_with(|first: char| first.is_uppercase() || first == '_');
    is_type_name.then_some(text.len() - parameter.len()..text.len() - name.len())
}

/// Returns `true` if `symbol` needs no export when used only in its defining file. A type may still
/// need an export, because an exported signature may refer to the type.
pub fn is_export_removable(symbol: &ArchivedSymbol) -> bool {
    symbol.kind.is_variable_or_constant() || symbol.kind.is_callable()
}

/// Returns `true` if `line` starts with `export` but not with `export default`.
pub fn is_named_export(line: &str) -> bool {
    let declaration = line.trim_start().strip_prefix("export ");
    declaration.is_some_and(|declaration| !declaration.starts_with("default"))
}

/// Returns the surface of a Node.js package, or `None` if `manifest` is not a `package.json`.
pub fn read_package_surface<'a>(manifest: &ManifestSource<'a, '_>) -> Option<PackageSurface<'a>> {
    if manifest.path.file_name() != "package.json" {
        return None;
    }
    Some(PackageSurface {
        module_system: ModuleSystem::Node,
        is_library: allows_deep_imports(manifest),
        entry_stems: manifest.entries.iter().map(|entry| get_module_stem(&entry.value)).collect(),
    })
}

/// Returns `true` if clients can import any source file of the package: `exports` has a wildcard,
/// or there is no `exports` and the package publishes its sources without a build step.
fn allows_deep_imports(manifest: &ManifestSource) -> bool {
    let mut exports =
        manifest.entries.iter().filter(|entry| entry.key.starts_with("exports")).peekable();
    if exports.peek().is_some() {
        return exports.any(|entry| entry.value.contains('*'));
    }

    let directory = manifest.path.parent_dir();
    let is_main_indexed = manifest.entries.iter().any(|entry| {
        entry.key == "main"
            && (manifest.is_indexed)(&directory.join(entry.value.trim_start_matches("./")))
    });
    is_main_indexed && (manifest.read_text)().contains("\"files\"")
}

#[cfg(test)]
mod tests {
    use crate::extract::FactExtractor;

    #[test]
    fn variance_annotations_parse_and_stay_in_signature() {
        let header = "interface Channel<in out A, out E = never,\n  in _R>";
        let facts = FactExtractor::default().extract_facts("a.ts", &format!("{header} {{}}"));
        assert_eq!(facts.error_line, 0);
        assert_eq!(facts.symbols[1].signature, header.replace("\n ", ""));
    }
}
