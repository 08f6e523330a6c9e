//! Tests `grep`.

use crate::repo::{TestRepo, count_tokens, extract_field};

const READER_SOURCE: &str = "\
import parse_rules

class Reader:
    def parse(self, text):
        if text:
            return parse_rules.apply(text)
        return None

    def close(self):
        pass
";

fn create_sample_repo() -> TestRepo {
    TestRepo::new(&[
        ("README.md", "# Usage\n\nCall parse once.\n"),
        ("app/main.py", "def run(reader):\n    return reader.parse('Text')\n"),
        ("src/reader.py", READER_SOURCE),
        ("a/tests/test_reader.py", "def test_parse():\n    assert parse\n"),
        ("web/view.ts", "export const PARSE = '-x (a.b)';\n"),
    ])
}

/// Runs `grep --all` with `args` and returns the matches as `path:line`, separated by spaces.
fn list_locations(repo: &TestRepo, args: &[&str]) -> String {
    let matches = &repo.run_json(&[&["grep", "--all"], args].concat())["matches"];
    let paths = extract_field(matches, "path");
    let locations = paths.iter().zip(extract_field(matches, "line"));
    locations.map(|(path, line)| format!("{path}:{line}")).collect::<Vec<_>>().join(" ")
}

/// Returns a line of 64 base64 characters that depends on `seed`.
fn generate_key_line(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..64).map(|_| random.alphanumeric()).collect()
}

fn generate_private_key() -> String {
    let body: String = (0..9).map(|seed| generate_key_line(seed) + "\n").collect();
    let label = "PRIVATE KEY";
    format!("-----BEGIN {label}-----\n{body}-----END {label}-----\n")
}

#[test]
fn matches_are_grouped_by_symbol_with_definitions_and_product_code_first() {
    let repo = create_sample_repo();
    insta::assert_snapshot!(repo.run_successfully(&["grep", "-n", "parse"]), @"
    src/reader.py
    1:import parse_rules
    [Reader.parse 4-7]
    4:def parse(self, text):
    6:return parse_rules.apply(text)
    app/main.py
    [run 1-2]
    2:return reader.parse('Text')
    a/tests/test_reader.py
    [test_parse 1-2]
    1:def test_parse():
    2:    assert parse
    README.md
    [Usage 1-3]
    3:Call parse once.
    7 lines in 4 files
    ");
    let response = repo.run_json(&["grep", "parse", "src"]);
    assert_eq!(
        extract_field(&response["matches"], "symbol"),
        ["null", "Reader.parse", "Reader.parse"]
    );
    assert_eq!(response["matches"][1]["text"], "    def parse(self, text):");
}

#[test]
fn options_have_the_meaning_of_ripgrep() {
    let repo = create_sample_repo();
    let cases: [(&[&str], &str); 13] = [
        (&["-w", "parse", "src"], "src/reader.py:4"),
        (&["-i", "parse", "web"], "web/view.ts:1"),
        (&["-S", "text", "app"], "app/main.py:2"),
        (&["-i", "-S", "Text"], "app/main.py:2"),
        (&["-F", "(a.b)"], "web/view.ts:1"),
        (&["-e", "-x", "-e", "once", "web", "README.md"], "web/view.ts:1 README.md:3"),
        (&["^class|None$"], "src/reader.py:3 src/reader.py:7"),
        (&["-t", "md", "parse"], "README.md:3"),
        (&["-g", "*.md", "-t", "py", "parse"], "README.md:3"),
        (&["-g", "!src", "-g", "!tests", "-tpy", "parse"], "app/main.py:2"),
        (&["-g", "app/**", "parse"], "app/main.py:2"),
        (&["-g", "*.py", "parse", "README.md"], "README.md:3"),
        (&["absent"], ""),
    ];
    for (args, expected) in cases {
        assert_eq!(list_locations(&repo, args), expected, "{args:?}");
    }
    assert_eq!(repo.run_successfully(&["grep", "-l", "return"]), "app/main.py\nsrc/reader.py\n");
    let counts = repo.run_successfully(&["grep", "-c", "return"]);
    assert_eq!(counts, "app/main.py (1)\nsrc/reader.py (2)\n3 lines in 2 files\n");
    assert_eq!(repo.run(&["grep", "absent"]).exit_code, 1);
}

#[test]
fn context_lines_are_printed_once() {
    let repo = create_sample_repo();
    let expected_function = "src/reader.py\n[Reader.parse 4-7]\n4-def parse(self, text):\n\
        5-    if text:\n6:        return parse_rules.apply(text)\n7:    return None\n\
        2 lines in 1 file\n";
    for options in [&["--source"][..], &["-C2", "-A0"]] {
        let output = repo.run_successfully(&[&["grep", "return", "src"], options].concat());
        assert_eq!(output, expected_function);
    }
    let output = repo.run_successfully(&["grep", "-A9", "close"]);
    assert_eq!(output, "src/reader.py\n[Reader.close 9-10]\n9:def close(self):\n10-    pass\n");
}

#[test]
fn source_of_a_long_function_is_a_window_around_the_match() {
    let body: String = (2..200).map(|line| format!("    step_{line}()\n")).collect();
    let repo = TestRepo::new(&[("a.py", &format!("def run():\n{body}"))]);
    let response = repo.run_json(&["grep", "-W", "step_100"]);
    let lines = extract_field(&response["matches"][0]["context"], "line");
    assert_eq!([&lines[0], &lines[lines.len() - 1]], ["88", "112"]);
}

#[test]
fn invalid_requests_are_errors() {
    let repo = create_sample_repo();
    repo.write_file(".gitignore", "build\n");
    repo.write_file("build/out.txt", "parse\n");
    let cases: [(&[&str], &str); 8] = [
        (&["--unknown", "parse"], "unexpected argument"),
        (&["parse("], "unclosed group"),
        (&[r"a\nb"], "not allowed"),
        (&["-t", "pyhton", "parse"], "pyhton"),
        (&["-g", "{", "parse"], "glob"),
        (&["parse", "missing"], "missing is not a file"),
        (&["parse", "../home"], "../home is not a file"),
        (&["parse", "build"], "no searchable file is in build"),
    ];
    for (args, expected) in cases {
        let output = repo.run(&[&["grep"], args].concat());
        assert!(output.exit_code == 2 && output.stderr.contains(expected), "{args:?}: {output:?}");
    }
}

#[test]
fn unindexed_text_files_are_searched_and_credential_files_are_not() {
    let key = generate_private_key();
    let repo = TestRepo::new(&[
        ("taskpack.toml", "[index]\nmax_file_size = 5000\nexclude = ['vendor', '*.snap']\n"),
        (".gitignore", "*.log\n"),
        (".hidden", "needle\n"),
        ("large.txt", &("filler\n".repeat(50_000) + "needle\n")),
        ("app.min.js", "needle\n"),
        ("a/b.snap", "needle\n"),
        ("vendor/deep/lib.py", "needle\n"),
        ("vendor/ignored.log", "needle\n"),
        ("vendor/.env", "needle\n"),
        ("vendor/signing", &format!("{key}needle\n")),
        ("vendor/binary", "needle\0\n"),
        ("account.min.json", &serde_json::json!({"needle": key}).to_string()),
        (".env", "needle\n"),
        ("ignored.log", "needle\n"),
    ]);
    let expected = ".hidden:1 a/b.snap:1 app.min.js:1 large.txt:50001 vendor/deep/lib.py:1";
    assert_eq!(list_locations(&repo, &["needle"]), expected);

    repo.write_file("vendor/deep/new.py", "needle\n");
    let expected = "vendor/deep/lib.py:1 vendor/deep/new.py:1";
    assert_eq!(list_locations(&repo, &["needle", "vendor"]), expected);
}

#[test]
fn secrets_match_and_are_printed_masked() {
    let token = format!("ghp_{}", &generate_key_line(20)[..36]);
    let source = format!("KEY = '''\n{}'''\nTOKEN = '{token}'\n", generate_private_key());
    let padding = "x ".repeat(70);
    let long_line = format!("{padding}{padding}{token} {}marker{padding}\n", &padding[..30]);
    let repo = TestRepo::new(&[("a.py", &source), ("a.min.js", &source), ("b.txt", &long_line)]);
    let key_line = generate_key_line(4);

    let response = repo.run_json(&["grep", &key_line[10..30]]);
    assert_eq!(extract_field(&response["matches"], "line"), ["7", "7"]);
    assert_eq!(extract_field(&response["matches"], "text"), ["[redacted]", "[redacted]"]);
    assert_eq!(repo.run_json(&["grep", &token])["total_matches"], 3);
    for args in [&["-C1", &key_line[..9]][..], &["marker"], &["--all", "."]] {
        let output = repo.run_successfully(&[&["grep"], args].concat());
        for secret in [&generate_key_line(3), &key_line, &token[20..]] {
            assert!(!output.contains(secret), "{output}");
        }
    }
}

#[test]
fn edit_that_preserves_the_indexed_text_is_searched() {
    let notebook = r#"{"cells": [{"cell_type": "code", "source": "run()", "outputs": ["old"]}]}"#;
    let repo = TestRepo::new(&[("a.ipynb", notebook), ("b.txt", "first\n")]);
    assert_eq!(list_locations(&repo, &[r"needle|first\r"]), "");

    repo.write_file("a.ipynb", notebook.replace("old", "needle"));
    repo.write_file("b.txt", "first\r\n");

    assert_eq!(list_locations(&repo, &[r"needle|first\r"]), "a.ipynb:1 b.txt:1");
}

#[test]
fn utf16_file_is_searched_as_text() {
    let repo = TestRepo::new(&[]);
    let units = "\u{FEFF}first\r\nsecond é\r\n".encode_utf16();
    repo.write_file("a.txt", units.flat_map(u16::to_be_bytes).collect::<Vec<u8>>());
    assert_eq!(repo.run_successfully(&["grep", "-B1", "second"]), "a.txt\n1-first\n2:second é\n");
}

#[test]
fn truncated_output_has_exact_totals_and_keeps_the_definition() {
    let calls = "print(compute_total(1))\n".repeat(300);
    let repo = TestRepo::new(&[
        ("a.py", &calls),
        ("b.py", &format!("{calls}def compute_total(value): pass\n")),
        ("tests/test_a.py", &calls),
    ]);

    let output = repo.run_successfully(&["grep", "compute_total"]);
    assert!(count_tokens(&output) <= 800);
    assert!(output.contains("301:def compute_total") && output.contains("\na.py\n1:"), "{output}");
    assert!(output.contains("901 lines in 3 files") && output.ends_with("tests/test_a.py (300)\n"));

    let response = repo.run_json(&["grep", "compute_total", "--budget", "500"]);
    let omitted_counts = extract_field(&response["omitted_files"], "count");
    let omitted: usize = omitted_counts.iter().map(|count| count.parse::<usize>().unwrap()).sum();
    assert_eq!(response["omitted"], omitted);
    assert_eq!(response["matches"].as_array().unwrap().len() + omitted, 901);
    assert_eq!(list_locations(&repo, &["compute_total"]).split(' ').count(), 901);
}

#[test]
fn definition_is_first_among_many_matched_files_and_edits_are_detected() {
    let repo = TestRepo::new(&[("z/last.py", "def compute_total(): pass\n")]);
    for index in 0..1100 {
        repo.write_file(&format!("a/{}/{index}.py", index / 300), "compute_total()\n");
    }
    let response = repo.run_json(&["grep", r"\bcompute_total\("]);
    assert_eq!(response["matches"][0]["path"], "z/last.py");
    assert_eq!(response["total_files"], 1101);

    repo.write_file("a/1/450.py", "needle\n");
    std::fs::remove_dir_all(repo.root.join("a/2")).unwrap();

    assert_eq!(list_locations(&repo, &["needle"]), "a/1/450.py:1");
    assert_eq!(repo.run_json(&["grep", "compute_total"])["total_files"], 800);
}

#[test]
fn default_budget_fits_the_context_of_one_match() {
    let body = format!("    call({})\n", "1, ".repeat(40)).repeat(50);
    let repo = TestRepo::new(&[("a.py", &format!("def run():\n{body}"))]);
    assert!(repo.run_successfully(&["grep", "-W", "def run"]).contains("\n51-    call("));
}

#[test]
fn long_line_is_clipped_around_the_match() {
    let line = format!("{0}needle{0}", "é;".repeat(2000));
    let repo = TestRepo::new(&[("a.txt", &line)]);
    let output = repo.run_successfully(&["grep", "needle"]);
    assert!(
        output.len() < 250 && output.contains(";needleé") && output.ends_with("…\n"),
        "{output}"
    );
    assert_eq!(repo.run_json(&["grep", "needle", "--all"])["matches"][0]["text"], line);
}

#[test]
fn line_ends_and_encodings_do_not_affect_matches() {
    let source = "# café\ndef total():\n    return 1\n\ndef add():\n    return total()\n";
    // The padded file is larger than the read buffer.
    for source in [source.to_owned(), "# padding\n".repeat(30_000) + source] {
        let repo = TestRepo::new(&[("cart.py", &source)]);
        let args = ["grep", r"^# café|total\(\)\r?$", "-C", "1"];
        let expected = repo.run_successfully(&args);
        assert!(expected.ends_with("2 lines in 1 file\n"), "{expected}");
        let crlf_source = source.replace('\n', "\r\n");
        let variants: [Vec<u8>; 4] = [
            format!("\u{feff}{crlf_source}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            format!("\u{feff}{source}").into(),
            source.replace('\n', "\r").into(),
            crlf_source.into(),
        ];
        for (index, content) in variants.iter().enumerate() {
            repo.write_file("cart.py", content);
            assert_eq!(repo.run_successfully(&args), expected, "variant {index}");
        }
    }
}
