//! The top-level help, which lists the commands in groups. clap supports only one command heading.

use std::fmt::Write;

use clap::{CommandFactory, Subcommand};

use super::CommandLine;
use super::code::CodeCommand;
use super::continuity::ContinuityCommand;
use super::graph::GraphCommand;
use super::scan::ScanCommand;
use super::setup::SetupCommand;
use super::team::CollaborationCommand;
use super::transfer::TransferCommand;

const HELP_TEMPLATE: &str =
    "{about-with-newline}\n{usage-heading} {usage}\n\n{before-help}{all-args}{after-help}";

/// Adds the subcommands of one enum to a command.
type AddSubcommands = fn(clap::Command) -> clap::Command;

/// The heading and subcommands of each group, in display order.
const COMMAND_GROUPS: [(&str, AddSubcommands); 7] = [
    ("Find code", CodeCommand::augment_subcommands),
    ("Navigate code", GraphCommand::augment_subcommands),
    ("Check structure", ScanCommand::augment_subcommands),
    ("Record and resume work", ContinuityCommand::augment_subcommands),
    ("Coordinate agents", CollaborationCommand::augment_subcommands),
    ("Share state between clones", TransferCommand::augment_subcommands),
    ("Set up", SetupCommand::augment_subcommands),
];

/// Builds the command definition for printing grouped help. The definition is unsuitable for
/// parsing, completions and suggestions, because its subcommands are hidden.
pub fn build_grouped_help_command() -> clap::Command {
    let command = CommandLine::command();
    let command_list = format_command_groups(&command);
    command
        .mut_subcommands(|subcommand| subcommand.hide(true))
        .override_usage("taskpack [OPTIONS] <COMMAND>")
        .before_help(command_list)
        .help_template(HELP_TEMPLATE)
}

/// Formats the name and description of each subcommand of `command` under its group's heading.
fn format_command_groups(command: &clap::Command) -> String {
    let heading_style = command.get_styles().get_header();
    let name_style = command.get_styles().get_literal();
    let name_lengths = command.get_subcommands().map(|subcommand| subcommand.get_name().len());
    let name_width = name_lengths.max().unwrap_or(0);

    let mut groups = Vec::new();
    for (heading, add_subcommands) in COMMAND_GROUPS {
        let mut text = format!("{heading_style}{heading}:{heading_style:#}");
        for subcommand in add_subcommands(clap::Command::new(heading)).get_subcommands() {
            let name = subcommand.get_name();
            let about = subcommand.get_about().cloned().unwrap_or_default();
            let _ = write!(text, "\n  {name_style}{name:name_width$}{name_style:#}  {about}");
        }
        groups.push(text);
    }
    groups.join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grouped_help_lists_every_command_once() {
        let help = build_grouped_help_command().render_help().to_string();
        for subcommand in CommandLine::command().get_subcommands() {
            let line_start = format!("\n  {}  ", subcommand.get_name());
            assert_eq!(help.matches(&line_start).count(), 1, "{line_start:?} in {help}");
        }
    }
}
