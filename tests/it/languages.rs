//! Runs the code commands on a project in each language that has a Cargo feature, and on a notebook.

use crate::repo::{TestRepo, extract_field};

/// A project in which `checkout` calls `Round_price`, and a test calls `checkout`.
struct SampleProject {
    language: &'static str,
    /// The path and text of each file. The first file defines `Round_price`, and the second file
    /// defines `checkout`.
    files: &'static [(&'static str, &'static str)],
    /// The command that runs the test.
    test_command: &'static str,
}

/// A configuration that forbids the dependency of `checkout` on `Round_price`.
const SCAN_CONFIG: &str = "[[scan.forbidden]]\nfrom = [\"app/**\"]\nto = [\"money/**\"]\n";
/// The size of a cell output that makes a notebook exceed the size limit for indexed files.
const LARGE_OUTPUT_BYTES: usize = 3 << 20;

const PROJECTS: &[SampleProject] = &[
    #[cfg(feature = "go")]
    SampleProject {
        language: "go",
        files: &[
            ("money/price.go", "package money\n\nfunc Round_price() {}\n"),
            (
                "app/main.go",
                "package app\n\nimport \"shop/money\"\n\nfunc checkout() { money.Round_price() }\n",
            ),
            ("go.mod", "module shop\n"),
            ("app/main_test.go", "package app\n\nfunc TestIt(t *testing.T) { checkout() }\n"),
        ],
        test_command: "go test ./app",
    },
    #[cfg(feature = "java")]
    SampleProject {
        language: "java",
        files: &[
            (
                "money/Price.java",
                "package money;\npublic class Price { public static void Round_price() {} }\n",
            ),
            (
                "app/Main.java",
                "package app;\nimport money.*;\nclass Main { static void checkout() { Price.Round_price(); } }\n",
            ),
            ("gradlew", ""),
            (
                "test/MainTest.java",
                "package app;\nclass MainTest { @Test void it() { Main.checkout(); } }\n",
            ),
        ],
        test_command: "./gradlew test --tests MainTest",
    },
    #[cfg(feature = "kotlin")]
    SampleProject {
        language: "kotlin",
        files: &[
            ("money/Price.kt", "package money\n\nfun Round_price() {}\n"),
            (
                "app/Main.kt",
                "package app\n\nimport money.Round_price\n\nfun checkout() = Round_price()\n",
            ),
            ("gradlew", ""),
            ("test/MainTest.kt", "package app\n\n@Test\nfun it() = checkout()\n"),
        ],
        test_command: "./gradlew test --tests MainTest",
    },
    #[cfg(feature = "csharp")]
    SampleProject {
        language: "csharp",
        files: &[
            (
                "money/Price.cs",
                "namespace Shop;\nclass Price { public static void Round_price() {} }\n",
            ),
            (
                "app/Main.cs",
                "namespace Shop.App;\nclass Main { public static void checkout() { Price.Round_price(); } }\n",
            ),
            (
                "App.Tests/MainTests.cs",
                "using Shop.App;\nclass MainTests { [Fact] void It() { Main.checkout(); } }\n",
            ),
        ],
        test_command: "dotnet test --filter MainTests",
    },
    #[cfg(feature = "c")]
    SampleProject {
        language: "c",
        files: &[
            ("money/price.c", "#include \"price.h\"\nvoid Round_price(void) {}\n"),
            ("app/main.c", "#include \"money/price.h\"\nvoid checkout(void) { Round_price(); }\n"),
            ("money/price.h", "void Round_price(void);\n"),
            ("Makefile", "all:\ntest:\n"),
            ("main_test.c", "void checkout(void);\nint main(void) { checkout(); }\n"),
        ],
        test_command: "make test",
    },
    #[cfg(feature = "cpp")]
    SampleProject {
        language: "cpp",
        files: &[
            ("money/price.cpp", "#include \"price.hpp\"\nvoid Price::Round_price() {}\n"),
            (
                "app/main.cpp",
                "#include \"money/price.hpp\"\nvoid checkout() { Price price; price.Round_price(); }\n",
            ),
            ("money/price.hpp", "struct Price { void Round_price(); };\n"),
            ("CMakeLists.txt", "project(shop)\n"),
            ("main_test.cpp", "void checkout();\nTEST(Main, It) { checkout(); }\n"),
        ],
        test_command: "ctest --test-dir build",
    },
    #[cfg(feature = "ruby")]
    SampleProject {
        language: "ruby",
        files: &[
            ("money/price.rb", "class Price\n  def self.Round_price; end\nend\n"),
            ("app/main.rb", "def checkout\n  Price.Round_price()\nend\n"),
            ("spec/main_spec.rb", "describe 'main' do\n  it('runs') { checkout }\nend\n"),
        ],
        test_command: "rspec spec/main_spec.rb",
    },
    #[cfg(feature = "php")]
    SampleProject {
        language: "php",
        files: &[
            ("money/price.php", "<?php\nnamespace Money;\nfunction Round_price() {}\n"),
            ("app/main.php", "<?php\nfunction checkout() { \\Money\\Round_price(); }\n"),
            ("phpunit.xml", ""),
            ("tests/MainTest.php", "<?php\nclass MainTest { function testIt() { checkout(); } }\n"),
        ],
        test_command: "vendor/bin/phpunit tests/MainTest.php",
    },
    #[cfg(feature = "swift")]
    SampleProject {
        language: "swift",
        files: &[
            ("money/Price.swift", "func Round_price() {}\n"),
            ("app/Main.swift", "func checkout() { Round_price() }\n"),
            ("Package.swift", ""),
            ("Tests/MainTests.swift", "class MainTests { func testIt() { checkout() } }\n"),
        ],
        test_command: "swift test --filter MainTests",
    },
    #[cfg(feature = "bash")]
    SampleProject {
        language: "bash",
        files: &[
            ("money/price.sh", "Round_price() { :; }\n"),
            ("app/main.sh", ". money/price.sh\ncheckout() {\n  Round_price\n}\n"),
            ("main_test.sh", ". app/main.sh\ncheckout\n"),
        ],
        test_command: "bash main_test.sh",
    },
    #[cfg(feature = "vue")]
    SampleProject {
        language: "vue",
        files: &[
            (
                "money/Price.vue",
                "<template/>\n<script>\nexport function Round_price() {}\n</script>\n",
            ),
            (
                "app/Main.vue",
                "<script>\nimport { Round_price } from '../money/Price.vue'\nexport function checkout() { Round_price() }\n</script>\n",
            ),
            (
                "main.test.js",
                "import { checkout } from './app/Main.vue'\ntest('it', () => checkout())\n",
            ),
        ],
        test_command: "node --test main.test.js",
    },
    #[cfg(feature = "svelte")]
    SampleProject {
        language: "svelte",
        files: &[
            (
                "money/Price.svelte",
                "<p/>\n<script module>\nexport function Round_price() {}\n</script>\n",
            ),
            (
                "app/Main.svelte",
                "<script module>\nimport { Round_price } from '../money/Price.svelte'\nexport function checkout() { Round_price() }\n</script>\n",
            ),
            (
                "main.test.js",
                "import { checkout } from './app/Main.svelte'\ntest('it', () => checkout())\n",
            ),
        ],
        test_command: "node --test main.test.js",
    },
];

impl SampleProject {
    /// Creates a repository of the project, with a byte order mark and CRLF line endings.
    fn create_repo(&self) -> TestRepo {
        let repo = TestRepo::new(&[("taskpack.toml", SCAN_CONFIG)]);
        for (path, text) in self.files {
            repo.write_file(path, format!("\u{feff}{}", text.replace('\n', "\r\n")));
        }
        repo
    }

    /// Returns the path of the file that defines `Round_price`.
    fn get_callee_path(&self) -> &str {
        self.files[0].0
    }

    /// Returns the path of the file that defines `checkout`.
    fn get_caller_path(&self) -> &str {
        self.files[1].0
    }
}

/// Asserts that the command `args` succeeds in `repo` and prints `expected`.
#[track_caller]
fn assert_output_contains(repo: &TestRepo, args: &[&str], expected: &str) {
    let stdout = repo.run_successfully(args);
    assert!(stdout.contains(expected), "{args:?} did not print {expected:?}:\n{stdout}");
}

/// Creates a repository with a notebook whose function `total` calls into a Python module.
fn create_notebook_repo() -> TestRepo {
    let notebook = format!(
        r#"{{"cells": [
 {{"cell_type": "code", "outputs": [{{"text": ["zebra {}"]}}],
  "source": [
   "from money import round_price\n",
   "def total():\n",
   "    return round_price()"]}}]}}"#,
        "x".repeat(LARGE_OUTPUT_BYTES)
    );
    TestRepo::new(&[("report.ipynb", &notebook), ("money.py", "def round_price(): pass\n")])
}

#[test]
fn definitions_are_indexed_in_every_language() {
    for project in PROJECTS {
        let repo = project.create_repo();
        let language = project.language;

        let response = repo.run_json(&["search", "Round_price", "--lang", language]);
        assert_eq!(response["results"][0]["path"], project.get_callee_path(), "{language}");
        let pack = repo.run_json(&["prepare", "Round_price is wrong"]);
        assert_eq!(pack["entry_points"][0]["name"], "Round_price", "{language}");
        assert_output_contains(&repo, &["map", project.get_callee_path()], "Round_price");
        assert_output_contains(&repo, &["show", "checkout"], "Round_price");
    }
}

#[test]
fn calls_are_resolved_in_every_language() {
    for project in PROJECTS {
        let repo = project.create_repo();
        assert_output_contains(&repo, &["graph", "callees", "checkout"], "Round_price");
        assert_output_contains(&repo, &["graph", "callers", "Round_price"], "checkout");
    }
}

#[test]
fn impact_prints_test_command_in_every_language() {
    for project in PROJECTS {
        let repo = project.create_repo();
        assert_output_contains(&repo, &["impact", "Round_price"], project.test_command);
    }
}

#[test]
fn scan_reports_forbidden_dependency_in_every_language() {
    for project in PROJECTS {
        let response = project.create_repo().run_json(&["scan"]);
        let finding_paths = extract_field(&response["findings"], "path");
        assert_eq!(finding_paths, [project.get_caller_path()], "{}", project.language);
    }
}

#[test]
fn field_has_uses_and_is_omitted_from_symbol_graph() {
    let repo = TestRepo::new(&[
        ("config.ts", "export interface Config {\n  retryLimit: number;\n}\n"),
        (
            "client.ts",
            "import { Config } from './config';\nexport function connect(config: Config) {\n  return config.retryLimit;\n}\n",
        ),
    ]);
    assert_output_contains(&repo, &["show", "Config.retryLimit"], "retryLimit: number");
    assert_output_contains(&repo, &["show", "Config.retryLimit"], "connect");

    let graph = repo.run_json(&["graph", "export", "--level", "symbol", "--format", "json"]);
    let names = extract_field(&graph["nodes"], "name");
    assert!(names.contains(&"Config".to_owned()) && !names.contains(&"retryLimit".to_owned()));
}

#[test]
fn notebook_cells_keep_their_line_numbers() {
    let repo = create_notebook_repo();

    let result = &repo.run_json(&["search", "total"])["results"][0];
    assert_eq!(result["path"], "report.ipynb");
    assert_eq!(result["start_line"], 5);
    assert_output_contains(&repo, &["show", "total"], "def total():");
    assert_output_contains(&repo, &["graph", "callers", "round_price"], "report.ipynb:6");
}

#[test]
fn notebook_outputs_are_not_indexed() {
    assert_eq!(create_notebook_repo().run(&["search", "zebra"]).exit_code, 1);
}
