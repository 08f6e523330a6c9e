//! Formats the response of `scan --suggest` as a table of `taskpack.toml`.

use std::fmt::Write;

use crate::ops::Response;
use crate::ops::scan::SuggestLayersResponse;
use crate::text::print::sanitize_line;

impl Response for SuggestLayersResponse {
    fn format_text(&self) -> String {
        if self.layers.is_empty() {
            return "# No layers found: the top-level modules form one cycle, or are independent.\n"
                .to_owned();
        }

        let mut output = "[[scan.layers]]\n".to_owned();
        if !self.indirect {
            output += "indirect = false\n";
        }
        output += "# Highest layer first. A layer may import itself and those below.\norder = [\n";
        for patterns in &self.layers {
            let array = toml::Value::from(patterns.clone()).to_string();
            let _ = writeln!(output, "  {},", sanitize_line(&array));
        }
        output + "]\n"
    }

    fn is_negative(&self) -> bool {
        self.layers.is_empty()
    }
}
