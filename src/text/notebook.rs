//! Converts a Jupyter notebook to the source of its cells, without their outputs.

use jsonc_parser::ast::{Object, StringLit, Value};

/// Returns whether `path` has the extension of a Jupyter notebook.
pub fn is_notebook(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("ipynb"))
}

/// Converts the notebook `json` to Python source in which everything but Python code is a comment.
/// Returns `None` if `json` is not a notebook.
///
/// Each output line has the same line number as in `json`, or the next unused line number.
pub fn extract_cell_text(json: &str) -> Option<String> {
    let parsed = jsonc_parser::parse_to_ast(json, &Default::default(), &Default::default()).ok()?;
    let notebook = parsed.value.as_ref()?.as_object()?;
    let is_python = get_kernel_language(notebook)
        .is_none_or(|language| language.eq_ignore_ascii_case("python"));

    let mut text = String::new();
    let mut output_line = 0;
    let mut json_line = 0;
    let mut json_offset = 0;
    for cell in notebook.get_array("cells")?.elements.iter().filter_map(Value::as_object) {
        let literals = list_source_literals(cell);
        let is_python_cell = is_python && is_code_cell(cell, &literals);
        for literal in literals {
            let skipped_bytes = &json.as_bytes()[json_offset..literal.range.start];
            json_line += memchr::memchr_iter(b'\n', skipped_bytes).count();
            json_offset = literal.range.start;
            while output_line < json_line {
                text.push('\n');
                output_line += 1;
            }
            for line in literal.value.lines() {
                // A line magic or a shell escape is not Python.
                let is_python_line = is_python_cell && !line.trim_start().starts_with(['%', '!']);
                let prefix = if is_python_line || line.is_empty() { "" } else { "# " };
                text.extend([prefix, line, "\n"]);
                output_line += 1;
            }
        }
    }
    Some(text)
}

/// Returns the strings of the `source` of `cell`, which is one string or an array of strings.
fn list_source_literals<'a>(cell: &'a Object) -> Vec<&'a StringLit<'a>> {
    match cell.get("source").map(|source| &source.value) {
        Some(Value::Array(lines)) => {
            lines.elements.iter().filter_map(Value::as_string_lit).collect()
        }
        Some(Value::StringLit(literal)) => vec![literal],
        _ => Vec::new(),
    }
}

/// Returns whether `cell`, whose source is `literals`, is code in the kernel's language. A cell
/// magic other than `%%time` and `%%timeit` selects another language.
fn is_code_cell(cell: &Object, literals: &[&StringLit]) -> bool {
    let has_cell_magic = literals
        .first()
        .is_some_and(|first| first.value.starts_with("%%") && !first.value.starts_with("%%time"));
    !has_cell_magic && cell.get_string("cell_type").is_some_and(|kind| kind.value == "code")
}

/// Returns the language that the metadata of `notebook` declares.
fn get_kernel_language<'a>(notebook: &'a Object) -> Option<&'a str> {
    let metadata = notebook.get_object("metadata")?;
    [("language_info", "name"), ("kernelspec", "language")]
        .into_iter()
        .find_map(|(section, key)| metadata.get_object(section)?.get_string(key))
        .map(|language| &*language.value)
}

#[cfg(test)]
mod tests {
    use super::extract_cell_text;

    #[test]
    fn source_lines_keep_their_json_line_numbers() {
        let json = r##"{"cells": [
            {"cell_type": "markdown", "source": "Loads\nit"},

            {"cell_type": "code", "outputs": [{"text": "hidden"}],
             "source": [
               "%pip install a\n",
               "print(\"é\")"]}]}"##;
        let expected = "\n# Loads\n# it\n\n\n# %pip install a\nprint(\"é\")\n";
        assert_eq!(extract_cell_text(json).unwrap(), expected);
    }

    #[test]
    fn code_in_another_language_becomes_comments() {
        let json = r#"{"cells": [{"cell_type": "code", "source": "a <- 1"}],
            "metadata": {"kernelspec": {"language": "R"}}}"#;
        assert_eq!(extract_cell_text(json).unwrap(), "# a <- 1\n");
    }

    #[test]
    fn text_that_is_not_json_is_rejected() {
        assert_eq!(extract_cell_text("print(1)"), None);
    }
}
