//! `run`: records the result of a command.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::session::{RecordRunResponse, RunRecorder, WriteOptions};

/// Records a finished command and the failures in its output.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct RecordRun {
    /// The program and its arguments; `["sh", "-c", LINE]` for a shell line.
    pub command: Vec<String>,
    /// Its exit code.
    pub exit_code: i32,
    /// Its output. Only the parsed failures are stored.
    pub output: String,
    /// The task and the write mode.
    #[serde(flatten)]
    pub options: WriteOptions,
}

impl Operation for RecordRun {
    type Response = RecordRunResponse;

    fn run(self, context: &Context) -> Result<RecordRunResponse> {
        let mut recorder = RunRecorder::for_finished_command(context, &self.command, self.options);
        recorder.feed_output(self.output.as_bytes());
        recorder.finish_recording(context, self.exit_code)
    }
}
