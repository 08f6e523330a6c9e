//! Help, logging, `config`, completions and man pages.

use std::fs;

use serde_json::json;

use super::read_text;
use crate::repo::{CommandOutput, TestRepo, run_with_input};

const SOURCE_FILES: [(&str, &str); 1] = [("cart.py", "def total(items):\n    return sum(items)\n")];

fn search_with_log_filter(repo: &TestRepo, filter: &str) -> CommandOutput {
    run_with_input(repo.build_command(&["search", "total"]).env("TASKPACK_LOG", filter), "")
}

#[test]
fn help_lists_code_commands_first_and_ends_with_examples() {
    let repo = TestRepo::without_git(&[]);
    for argument in ["--help", "-h", "help"] {
        let help = repo.run_successfully(&[argument]);
        let sections =
            ["Find code:\n  prepare ", "Record and resume work:", "Global options:", "Examples:"];
        let offsets = sections.map(|section| help.find(section).expect(&help));
        assert!(offsets.is_sorted(), "{help}");
    }
}

#[test]
fn command_help_shows_its_own_usage_and_examples() {
    let repo = TestRepo::without_git(&[]);
    for args in [["search", "--help"], ["help", "search"]] {
        let help = repo.run_successfully(&args);
        assert!(help.contains("Usage: taskpack search [OPTIONS] <QUERY>"), "{help}");
        assert!(help.contains("Examples:") && !help.contains("Find code:"), "{help}");
    }
}

#[test]
fn unknown_command_suggests_its_equivalent() {
    let repo = TestRepo::without_git(&[]);
    for (name, expected) in [
        ("callers", "graph callers"),
        ("def", "show"),
        ("outline", "map"),
        ("find", "search"),
        ("usages", "refs"),
    ] {
        let output = repo.run(&[name, "total"]);
        assert_eq!(output.exit_code, 2);
        assert!(output.stderr.contains(&format!("use `taskpack {expected} ")), "{output:?}");
    }
    assert!(!repo.run(&["task", "find"]).stderr.contains("taskpack search"));
}

#[test]
fn unknown_option_is_not_a_query_word() {
    let repo = TestRepo::new(&SOURCE_FILES);
    for command in ["search", "prepare"] {
        for args in
            [["--bogus", "total"], ["total", "--bogus"], ["-i", "total"], ["--a=1", "total"]]
        {
            assert_eq!(repo.run(&[&[command][..], &args].concat()).exit_code, 2, "{args:?}");
        }
        for args in [&["--", "--total"][..], &["--total is wrong"], &["- total"]] {
            assert!(repo.run_successfully(&[&[command], args].concat()).contains("cart.py"));
        }
    }
}

#[test]
fn log_level_prints_span_durations_only_to_stderr() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let output = search_with_log_filter(&repo, "debug");
    assert!(output.stderr.contains("command: taskpack::cli: close time.busy="), "{output:?}");
    assert_eq!(output.stdout, repo.run_successfully(&["search", "total"]));
}

#[test]
fn log_target_filter_excludes_other_modules() {
    let output = search_with_log_filter(&TestRepo::new(&SOURCE_FILES), "taskpack::index=debug");
    assert!(output.stderr.contains("taskpack::index"), "{output:?}");
    assert!(!output.stderr.contains("taskpack::cli"), "{output:?}");
}

#[test]
fn logging_is_off_when_the_variable_is_unset_or_empty() {
    let repo = TestRepo::new(&SOURCE_FILES);
    assert_eq!(repo.run(&["search", "total"]).stderr, "");
    assert_eq!(search_with_log_filter(&repo, "").stderr, "");
}

#[test]
fn invalid_log_filter_is_ignored_with_a_warning() {
    let output = search_with_log_filter(&TestRepo::new(&SOURCE_FILES), "taskpack=loud");
    assert_eq!(output.exit_code, 0);
    assert!(output.stderr.contains("ignoring TASKPACK_LOG=taskpack=loud"), "{output:?}");
}

#[test]
fn config_reports_the_source_of_each_setting() {
    let repo = TestRepo::new(&[("taskpack.toml", "[index]\nexclude = ['vendor']\n")]);
    let user_config = repo.get_sibling_path("config/taskpack/taskpack.toml");
    fs::create_dir_all(user_config.parent().unwrap()).unwrap();
    fs::write(&user_config, "[index]\nexclude = ['x']\nmax_file_size = 9\n").unwrap();
    let mut command = repo.build_command(&["config", "--json"]);
    command.env("XDG_CONFIG_HOME", repo.get_sibling_path("config")).env("TASKPACK_AGENT", "ada");

    let settings = run_with_input(&mut command, "").parse_json()["settings"].take();

    for expected in [
        json!({"key": "index.exclude", "value": ["vendor"], "source": "taskpack.toml"}),
        json!({"key": "index.include", "value": [], "source": "default"}),
        json!({"key": "index.max_file_size", "value": 9, "source": user_config}),
        json!({"key": "agent", "value": "ada", "source": "$TASKPACK_AGENT"}),
    ] {
        assert!(settings.as_array().unwrap().contains(&expected), "{expected} in {settings}");
    }
}

#[test]
fn completions_include_subcommand_options() {
    let repo = TestRepo::without_git(&[]);
    for shell in ["bash", "zsh", "fish", "PowerShell"] {
        assert!(repo.run_successfully(&["completions", shell]).contains("git-hooks"), "{shell}");
    }
}

#[test]
fn man_generates_pages_for_nested_commands() {
    let repo = TestRepo::without_git(&[]);
    assert!(repo.run_successfully(&["man"]).contains(".TH taskpack 1"));
    repo.run_successfully(&["man", "pages"]);
    assert!(read_text(&repo.root, "pages/taskpack-preset-install.1").contains("dry"));
}
