//! The progress bar that is shown while the index is refreshed.

use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressStyle};

use crate::index::ProgressCallback;

/// The minimum file count for which a progress bar is shown. Smaller refreshes finish too quickly.
const MIN_FILE_COUNT: usize = 200;

/// Creates a callback that draws a progress bar if standard error is a terminal.
pub fn create_progress_callback() -> Box<ProgressCallback> {
    let progress_bar = OnceLock::new();
    Box::new(move |completed_count, total_count| {
        if total_count < MIN_FILE_COUNT {
            return;
        }
        let progress_bar = progress_bar.get_or_init(|| create_progress_bar(total_count));
        if completed_count < total_count {
            progress_bar.set_position(completed_count as u64);
        } else {
            progress_bar.finish_and_clear();
        }
    })
}

fn create_progress_bar(file_count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("Indexing {wide_bar} {pos}/{len} files");
    ProgressBar::new(file_count as u64).with_style(style.expect("the template is valid"))
}
