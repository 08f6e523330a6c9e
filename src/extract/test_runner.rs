//! Builds the shell commands that run test files, from the runners in the descriptors.

use std::cell::OnceCell;
use std::iter;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Language;
use super::language::rust;
use crate::repo_path::{RepoPath, RepoPathBuf};
use crate::text::print::quote_shell_word;

/// A `[[tests.runners]]` entry of a descriptor. `docs/adding-a-language.md` explains each key.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TestRunner {
    marker_files: Vec<String>,
    marker_contains: String,
    required_file: Option<String>,
    path_prefix: String,
    path_suffix: String,
    is_fallback: bool,
    change_directory: bool,
    command: String,
    file_argument: String,
    argument_prefix: String,
    argument_separator: Option<String>,
}

/// The command that runs one test file, and the argument that selects the file.
struct TestInvocation {
    runner: &'static TestRunner,
    command: String,
    argument: String,
}

/// A cache that reads each marker file in the repository at most once.
struct MarkerCache<'a> {
    read_file: &'a dyn Fn(&str) -> Option<String>,
    /// Maps each requested path to its marker file, or to `None` if the file does not exist.
    files: FxHashMap<RepoPathBuf, Option<MarkerFile>>,
}

/// A file whose presence selects a test runner.
struct MarkerFile {
    text: String,
    cargo_package_name: OnceCell<Option<String>>,
}

/// The values of the placeholders in a runner's templates, for one test file.
struct TemplateValues<'a> {
    /// The test file's path, relative to the command's working directory.
    path: &'a str,
    /// The components of the path after the runner's `path_prefix`, without the extension.
    components: Vec<&'a str>,
    marker_path: &'a RepoPath,
    marker: Option<&'a MarkerFile>,
}

/// Returns the shell commands, to be run in the repository root, that run the test files at
/// `paths`. `read_file` returns the text of a repository path, or `None` if there is no such file.
pub fn build_test_commands(
    paths: &[&str],
    read_file: &dyn Fn(&str) -> Option<String>,
) -> Vec<String> {
    let mut markers = MarkerCache { read_file, files: FxHashMap::default() };
    let mut commands: Vec<(&TestRunner, String, Vec<String>)> = Vec::new();
    for path in paths {
        let Some(invocation) = find_invocation(RepoPath::new(path), &mut markers) else { continue };
        let TestInvocation { runner, command, argument } = invocation;
        match commands.iter_mut().find(|(_, known_command, _)| *known_command == command) {
            Some((.., arguments)) if arguments.contains(&argument) => {}
            Some((.., arguments)) => arguments.push(argument),
            None => commands.push((runner, command, vec![argument])),
        }
    }
    commands
        .into_iter()
        .map(|(runner, command, arguments)| runner.append_arguments(command, &arguments))
        .collect()
}

/// Returns the invocation of the runner whose marker file is nearest to the test file `path`.
/// Fallback runners are tried last.
fn find_invocation(path: &RepoPath, markers: &mut MarkerCache) -> Option<TestInvocation> {
    let runners = &Language::from_path(path)?.descriptor().tests.runners;
    for is_fallback in [false, true] {
        for directory in path.ancestor_dirs() {
            for runner in runners.iter().filter(|runner| runner.is_fallback == is_fallback) {
                if let Some(invocation) = runner.build_invocation(path, directory, markers) {
                    return Some(invocation);
                }
            }
        }
    }
    None
}

impl TestRunner {
    /// Returns `command` with `arguments`. An empty argument selects every test, which makes the
    /// other arguments redundant.
    fn append_arguments(&self, command: String, arguments: &[String]) -> String {
        if arguments.iter().any(String::is_empty) {
            return command;
        }
        let separator = self.argument_separator.as_deref().unwrap_or(" ");
        format!("{command} {}{}", self.argument_prefix, arguments.join(separator))
    }

    /// Returns the invocation for the test file `path` if this runner applies in `directory`.
    fn build_invocation(
        &'static self,
        path: &RepoPath,
        directory: &RepoPath,
        markers: &mut MarkerCache,
    ) -> Option<TestInvocation> {
        let relative_path = path.relative_to(directory)?;
        let unprefixed_path = relative_path.strip_prefix(&self.path_prefix)?;
        if !path.ends_with(&self.path_suffix) {
            return None;
        }
        let marker_path = self.find_marker(directory, markers)?;
        if let Some(required_file) = &self.required_file {
            markers.load_file(&directory.join(required_file))?;
        }

        let (path_without_extension, _) = unprefixed_path.rsplit_once('.')?;
        let values = TemplateValues {
            path: if self.change_directory { relative_path } else { path },
            components: path_without_extension.split('/').collect(),
            marker_path: &marker_path,
            marker: if marker_path.is_root() { None } else { markers.load_file(&marker_path) },
        };
        let mut command = values.expand_template(&self.command)?;
        if self.change_directory && !directory.is_root() {
            command = format!("cd {} && {command}", quote_operand(directory));
        }
        Some(TestInvocation {
            runner: self,
            command,
            argument: values.expand_template(&self.file_argument)?,
        })
    }

    /// Returns the path of this runner's marker file in `directory`. For a runner without marker
    /// files, the repository root is the marker.
    fn find_marker(&self, directory: &RepoPath, markers: &mut MarkerCache) -> Option<RepoPathBuf> {
        if self.marker_files.is_empty() {
            return directory.is_root().then(|| directory.to_owned());
        }
        self.marker_files.iter().map(|name| directory.join(name)).find(|path| {
            markers
                .load_file(path)
                .is_some_and(|marker| marker.text.contains(&self.marker_contains))
        })
    }
}

impl MarkerCache<'_> {
    /// Returns the marker file at `path`, which is read on first use and then cached.
    fn load_file(&mut self, path: &RepoPath) -> Option<&MarkerFile> {
        let entry = self.files.entry(path.to_owned()).or_insert_with(|| {
            let text = (self.read_file)(path)?;
            Some(MarkerFile { text, cargo_package_name: OnceCell::new() })
        });
        entry.as_ref()
    }
}

impl TemplateValues<'_> {
    /// Expands the placeholders in `template`. Returns `None` if any placeholder has no value.
    fn expand_template(&self, template: &str) -> Option<String> {
        let words: Option<Vec<String>> =
            template.split(' ').map(|word| self.expand_word(word)).collect();
        Some(words?.join(" "))
    }

    /// Expands and quotes `word` if it ends with a placeholder.
    fn expand_word(&self, word: &str) -> Option<String> {
        let Some(placeholder_start) = word.find('{') else { return Some(word.to_owned()) };
        let (prefix, placeholder) = word.split_at(placeholder_start);
        let value = self.format_placeholder(placeholder)?;
        Some(match prefix {
            "" if value.is_empty() => value,
            "" => quote_operand(&value),
            _ => quote_shell_word(&[prefix, &value].concat()),
        })
    }

    /// Returns the unquoted value of `placeholder`, which includes its braces.
    fn format_placeholder(&self, placeholder: &str) -> Option<String> {
        let (&stem, directories) = self.components.split_last()?;
        Some(match placeholder {
            "{path}" => self.path.to_owned(),
            "{stem}" => stem.to_owned(),
            "{directory}" => {
                iter::once(".").chain(directories.iter().copied()).collect::<Vec<_>>().join("/")
            }
            "{marker}" => self.marker_path.to_string(),
            "{first_component}" => self.components[0].to_owned(),
            "{dotted_path}" => self.components.join("."),
            "{rust_module}" => rust::format_module_filter(&self.components),
            "{cargo_package}" => {
                let marker = self.marker?;
                let package_name = marker
                    .cargo_package_name
                    .get_or_init(|| rust::parse_package_name(&marker.text));
                package_name.clone()?
            }
            _ => panic!("unknown placeholder `{placeholder}` in a descriptor's test runner"),
        })
    }
}

/// Quotes `text` as a shell word, prefixed with `./` if `text` would be parsed as an option.
fn quote_operand(text: &str) -> String {
    if text.starts_with('-') {
        quote_shell_word(&format!("./{text}"))
    } else {
        quote_shell_word(text)
    }
}

#[cfg(test)]
mod tests {
    use super::build_test_commands;
    use crate::extract::Language;

    const CARGO_MANIFEST: (&str, &str) = ("c/Cargo.toml", "[package]\nname = 'core'");

    /// Asserts that the commands for `test_paths` equal `expected` in a repository that contains
    /// `files`.
    #[track_caller]
    fn assert_commands(files: &[(&str, &str)], test_paths: &[&str], expected: &[&str]) {
        if Language::is_feature_disabled(test_paths[0], "") {
            return;
        }
        let read_file = |requested_path: &str| {
            let (_, text) = files.iter().find(|(path, _)| *path == requested_path)?;
            Some(text.to_string())
        };
        assert_eq!(build_test_commands(test_paths, &read_file), expected);
    }

    #[test]
    fn paths_are_quoted_and_never_parsed_as_options() {
        assert_commands(&[], &["t/a b.py", "-x.py", "a.txt"], &["pytest 't/a b.py' ./-x.py"]);
    }

    #[test]
    fn fallback_runner_applies_only_without_another_marker() {
        let script = ("t/runtests.py", "");
        assert_commands(&[script], &["t/a/tests.py"], &["python t/runtests.py a.tests"]);
        assert_commands(&[script, ("tox.ini", "[pytest]")], &["t/a.py"], &["pytest t/a.py"]);
    }

    #[test]
    fn cargo_command_selects_target_and_module() {
        assert_commands(
            &[CARGO_MANIFEST, ("c/src/lib.rs", "")],
            &["c/tests/a.rs", "c/tests/it/b.rs", "c/src/fs/mod.rs", "c/src/lib.rs"],
            &["cargo test -p core --test a --test it", "cargo test -p core --lib"],
        );
    }

    #[test]
    fn filters_of_one_runner_are_merged() {
        assert_commands(
            &[CARGO_MANIFEST, ("c/src/lib.rs", "")],
            &["c/src/fs/mod.rs", "c/src/io.rs"],
            &["cargo test -p core --lib -- fs:: io::"],
        );
        let test_paths = ["ATest.java", "BTest.java"];
        assert_commands(&[("pom.xml", "")], &test_paths, &["mvn test -Dtest=ATest,BTest"]);
        assert_commands(&[], &["A.cs", "B.cs"], &[r"dotnet test --filter A\|B"]);
    }

    #[test]
    fn cargo_package_without_library_tests_binaries() {
        assert_commands(&[CARGO_MANIFEST], &["c/src/a.rs"], &["cargo test -p core --bins -- a::"]);
    }

    #[test]
    fn nearest_marker_selects_runner_and_directory() {
        assert_commands(
            &[("package.json", r#""jest""#), ("p/package.json", r#""vitest""#)],
            &["p/a.test.ts", "q/a.test.js"],
            &["cd p && npx vitest run a.test.ts", "npx jest q/a.test.js"],
        );
    }

    #[test]
    fn go_command_lists_package_directories() {
        let test_paths = ["m/a/b_test.go", "m/c_test.go"];
        assert_commands(&[("m/go.mod", "")], &test_paths, &["cd m && go test ./a ."]);
    }

    #[test]
    fn marker_file_selects_build_tool() {
        for (marker, test_path, expected) in [
            (("pom.xml", ""), "src/test/java/ATest.java", "mvn test -Dtest=ATest"),
            (("gradlew", ""), "a/src/test/ATest.kt", "./gradlew test --tests ATest"),
            (("Gemfile", "gem 'rspec'"), "spec/a_spec.rb", "bundle exec rspec spec/a_spec.rb"),
            (("composer.json", ""), "tests/ATest.php", "vendor/bin/phpunit tests/ATest.php"),
            (("Package.swift", ""), "Tests/A/BTests.swift", "swift test --filter BTests"),
            (("CMakeLists.txt", "project(a)"), "a/b_test.cc", "ctest --test-dir build"),
        ] {
            assert_commands(&[marker], &[test_path], &[expected]);
        }
    }

    #[test]
    fn runner_without_marker_applies_at_root() {
        assert_commands(&[], &["A.Tests/BTests.cs"], &["dotnet test --filter BTests"]);
        assert_commands(&[], &["test/a_test.rb"], &["ruby -Ilib -Itest test/a_test.rb"]);
        assert_commands(
            &[],
            &["test/a.bats", "test/b.sh"],
            &["bats test/a.bats", "bash test/b.sh"],
        );
        assert_commands(&[("package.json", "{}")], &["test/a.mjs"], &["node --test test/a.mjs"]);
    }
}
