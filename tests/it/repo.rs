//! Creates temporary repositories and runs the program in them with a cleared environment.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;

pub struct TestRepo {
    temp_dir: tempfile::TempDir,
    pub root: PathBuf,
}

#[derive(Debug, PartialEq)]
pub struct CommandOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl TestRepo {
    /// Creates a temporary directory that contains `files` and is not a git repository.
    pub fn without_git(files: &[(&str, &str)]) -> Self {
        let temp_dir = tempfile::tempdir().unwrap();
        let root = temp_dir.path().canonicalize().unwrap().join("repo");
        let repo = Self { temp_dir, root };
        fs::create_dir(&repo.root).unwrap();
        fs::create_dir(repo.get_home_dir()).unwrap();
        for (path, text) in files {
            repo.write_file(path, text);
        }
        repo
    }

    /// Creates a git repository with `files` committed on `main`.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let repo = Self::without_git(files);
        repo.run_git(&["init", "-q", "-b", "main"]);
        repo.run_git(&["config", "user.name", "Tester"]);
        repo.run_git(&["config", "user.email", "tester@example.invalid"]);
        repo.commit_all("Start");
        repo
    }

    /// Returns the path of `name` in the temporary directory that contains the repository.
    pub fn get_sibling_path(&self, name: &str) -> PathBuf {
        self.temp_dir.path().canonicalize().unwrap().join(name)
    }

    pub fn get_home_dir(&self) -> PathBuf {
        self.get_sibling_path("home")
    }

    pub fn write_file(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn commit_all(&self, message: &str) {
        self.run_git(&["add", "--all"]);
        self.run_git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    pub fn run_git(&self, args: &[&str]) -> String {
        let output = run_with_input(self.build_program_command("git").args(args), "");
        assert_eq!(output.exit_code, 0, "git {args:?}: {output:?}");
        output.stdout
    }

    /// Builds a command that runs `program` at the root, without the developer's configuration.
    pub fn build_program_command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root).env_clear().env("HOME", self.get_home_dir());
        command.env("PATH", env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        if cfg!(windows) {
            // These variables prevent the command from reading or modifying the developer's home
            // directory.
            command.env("USERPROFILE", self.get_home_dir()).env("TMP", self.temp_dir.path());
            command.env("XDG_CONFIG_HOME", self.get_home_dir().join(".config"));
            command.env("XDG_CACHE_HOME", self.get_home_dir().join(".cache"));
            command.envs(env::var_os("SystemRoot").map(|directory| ("SystemRoot", directory)));
        }
        command
    }

    pub fn build_command(&self, args: &[&str]) -> Command {
        let mut command = self.build_program_command(env!("CARGO_BIN_EXE_taskpack"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> CommandOutput {
        run_with_input(&mut self.build_command(args), "")
    }

    /// Runs taskpack with `args`, asserts exit code 0, and returns the standard output.
    pub fn run_successfully(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert_eq!(output.exit_code, 0, "{args:?}: {output:?}");
        output.stdout
    }

    /// Runs taskpack with `args` and `--json`, and parses the output regardless of the exit code.
    pub fn run_json(&self, args: &[&str]) -> Value {
        self.run(&[&["--json"], args].concat()).parse_json()
    }
}

impl CommandOutput {
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// Runs `command` to completion with `input` on standard input.
pub fn run_with_input(command: &mut Command, input: impl AsRef<[u8]>) -> CommandOutput {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    // A program may exit before it has read all of its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    CommandOutput {
        exit_code: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8_lossy_owned(output.stdout),
        stderr: String::from_utf8_lossy_owned(output.stderr),
    }
}

/// Returns `field` of each object in the JSON array `list`, as a string.
pub fn extract_field(list: &Value, field: &str) -> Vec<String> {
    let items = list.as_array().unwrap_or_else(|| panic!("not a list: {list}"));
    let to_string = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    items.iter().map(|item| to_string(&item[field])).collect()
}

/// Counts the o200k_base tokens of `text` with the reference tokenizer.
pub fn count_tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().count_ordinary(text)
}
