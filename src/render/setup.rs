//! Formats settings, presets and preset rules as text.

use std::fmt::Write;

use crate::ops::Response;
use crate::ops::setup::{
    ConfigSetting, ListPresetsResponse, PresetChangeResponse, PresetDocument, ShowConfigResponse,
};
use crate::text::print::{self, DIMMED, HEADING, apply_style, sanitize_line};

impl Response for ShowConfigResponse {
    fn format_text(&self) -> String {
        let mut output = String::new();
        for ConfigSetting { key, value, source } in &self.settings {
            let assignment = format!("{key} = {value}");
            let comment = apply_style(DIMMED, format!("# {}", sanitize_line(source)));
            let _ = writeln!(output, "{:<40} {comment}", sanitize_line(&assignment));
        }
        output
    }
}

impl Response for PresetChangeResponse {
    fn format_text(&self) -> String {
        let mut output = String::new();
        for (verb, paths) in [("wrote", &self.written), ("removed", &self.removed)] {
            for path in paths {
                let _ = writeln!(output, "{verb:<8} {}", sanitize_line(path));
            }
        }
        if output.is_empty() {
            output += "Nothing to change.\n";
        } else if self.dry_run {
            output += "Dry run; nothing was changed.\n";
        }
        output
    }
}

impl Response for ListPresetsResponse {
    fn format_text(&self) -> String {
        if self.items.is_empty() {
            return "No preset is installed; `taskpack preset install DIR` adds one.\n".to_owned();
        }
        let mut output = String::new();
        for preset in &self.items {
            let _ = writeln!(output, "{}", apply_style(HEADING, sanitize_line(&preset.name)));
            let sections = [
                ("rules", &preset.rules),
                ("workflows", &preset.workflows),
                ("skills", &preset.skills),
            ];
            for (label, names) in sections {
                if !names.is_empty() {
                    let _ = writeln!(output, "  {label}: {}", sanitize_line(&names.join(", ")));
                }
            }
        }
        output
    }
}

/// Formats each of `rules` as a Markdown section of a pack.
pub fn format_rules(rules: &[PresetDocument]) -> String {
    let mut output = String::new();
    for rule in rules {
        let heading = format!("## Rule in {}", print::escape_markdown(&rule.path));
        let body = print::format_code_block("", &rule.text);
        let _ = write!(output, "\n{}\n{body}", apply_style(HEADING, heading));
    }
    output
}
