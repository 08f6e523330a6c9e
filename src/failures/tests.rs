//! Runs the cases in `tests/fixtures/failures`. Each `.cases` file describes its own format.

use std::fs;
use std::path::Path;

use rustc_hash::FxHashSet;

use super::command::{StepRole, parse_steps};
use super::{OutputParser, ParsedFailure, RunReport, is_check_command};

/// The repository root in the captured output.
const CAPTURED_ROOT: &str = "/home/dev/shop";
const FIELD_SEPARATOR: &str = " ¦ ";

/// A block of a `.cases` file: its first line and the lines after it.
struct CaseBlock {
    heading: String,
    rows: Vec<String>,
}

fn read_fixture(name: &str) -> String {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/failures");
    fs::read_to_string(directory.join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn load_cases(name: &str) -> Vec<CaseBlock> {
    let text = read_fixture(name);
    let lines: Vec<_> =
        text.lines().filter(|line| !line.starts_with('#')).map(String::from).collect();
    lines
        .split(String::is_empty)
        .filter_map(<[_]>::split_first)
        .map(|(heading, rows)| CaseBlock { heading: heading.clone(), rows: rows.to_vec() })
        .collect()
}

fn split_fields(row: &str) -> [&str; 3] {
    let fields: Vec<_> = row.split(FIELD_SEPARATOR).collect();
    fields.try_into().unwrap_or_else(|_| panic!("expected 3 fields in {row:?}"))
}

fn build_shell_command(script: &str) -> Vec<String> {
    ["sh", "-c", script].map(String::from).into()
}

/// Parses `output`, a fixture name or a JSON string, as the output of `script` with `exit_code`.
/// Uses a new repository directory and feeds the parser chunks of random size.
fn parse_run(script: &str, exit_code: i32, output: &str) -> RunReport {
    let checkout = tempfile::tempdir().unwrap();
    fs::create_dir(checkout.path().join("cart")).unwrap();
    fs::write(checkout.path().join("cart/cart_test.go"), "").unwrap();
    let root = checkout.path().to_string_lossy().replace('\\', "/");
    let output =
        serde_json::from_str(output).unwrap_or_else(|_| read_fixture(&format!("{output}.txt")));
    let output = output.replace(CAPTURED_ROOT, &root);

    let mut parser = OutputParser::new(checkout.path());
    let chunk_size = fastrand::Rng::with_seed(output.len() as u64).usize(1..40);
    for chunk in output.as_bytes().chunks(chunk_size) {
        parser.push_bytes(chunk);
    }
    parser.into_report(&build_shell_command(&script.replace(CAPTURED_ROOT, &root)), exit_code)
}

/// Formats `failure` as a row of `failures.cases`.
fn format_row(failure: &ParsedFailure) -> String {
    let subject = failure.subject.as_deref().unwrap_or("-");
    let path = failure.path.as_deref().unwrap_or("-");
    let line = failure.line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{} ¦ {subject} ¦ {path}{line} ¦ {}", failure.tool, failure.message)
}

fn collect_fingerprints(failures: &[ParsedFailure]) -> FxHashSet<String> {
    failures.iter().map(ParsedFailure::compute_fingerprint).collect()
}

/// Returns the fingerprint of an unknown command that failed with `message`.
fn hash_message(message: &str) -> String {
    let output = serde_json::to_string(&format!("error: {message}")).unwrap();
    parse_run("./deploy", 1, &output).failures[0].compute_fingerprint()
}

#[test]
fn captured_tool_output_parses_to_expected_failures() {
    let mut mismatches = String::new();
    for CaseBlock { heading, rows: expected } in load_cases("failures.cases") {
        let fields: Vec<_> = heading.split(FIELD_SEPARATOR).collect();
        let failures = parse_run(fields[0], fields[1].parse().unwrap(), fields[2]).failures;
        let actual: Vec<_> = failures.iter().map(format_row).collect();
        if actual != expected {
            mismatches += &format!("{heading}\n{}\n\n", actual.join("\n"));
        }
    }
    assert!(mismatches.is_empty(), "\n{mismatches}");
}

#[test]
fn output_formats_of_one_tool_give_equal_fingerprints() {
    for CaseBlock { heading, .. } in load_cases("failures.cases") {
        let fields: Vec<_> = heading.split(FIELD_SEPARATOR).collect();
        let exit_code = fields[1].parse().unwrap();
        let expected = collect_fingerprints(&parse_run(fields[0], exit_code, fields[2]).failures);
        for output in &fields[3..] {
            let failures = parse_run(fields[0], exit_code, output).failures;
            assert_eq!(collect_fingerprints(&failures), expected, "{heading}: {failures:#?}");
        }
    }
}

#[test]
fn only_passing_run_that_covers_failure_proves_it_fixed() {
    let mut mismatches = Vec::new();
    for CaseBlock { heading, rows } in load_cases("fixes.cases") {
        let [failing_script, failing_output, row_part] = split_fields(&heading);
        let failing_command = build_shell_command(failing_script);
        let failures = parse_run(failing_script, 1, failing_output).failures;
        let failure =
            failures.iter().find(|failure| format_row(failure).contains(row_part)).expect(&heading);
        for row in rows {
            let [expected, script, output] = split_fields(&row);
            let is_fixed =
                parse_run(script, 0, output).proves_failure_fixed(failure, &failing_command);
            if is_fixed != (expected == "yes") {
                mismatches.push(format!("{failing_script}: {row}"));
            }
            assert!(
                !parse_run(script, 1, output).proves_failure_fixed(failure, &failing_command),
                "{row}"
            );
        }
    }
    assert!(mismatches.is_empty(), "{mismatches:#?}");
}

#[test]
fn fingerprint_ignores_volatile_values() {
    for (first, second) in [
        ("<Cart at 0x7fd6d91a5760>", "<Cart at 0x10b2c3>"),
        ("took 1.52s, over 300 ms", "took 12.0s, over 41 ms"),
        ("at a.py:12:4, line 7", "at a.py:130:9, line 81"),
        ("no '/tmp/pytest-3/a0/data.json'", "no '/var/folders/x/T/pytest-41/a0/data.json'"),
        ("no /tmp/tmpk2x_9a now", "no /tmp/tmpqqwert now"),
        ("ThreadId(3) of pid 4411 on 127.0.0.1:50312", "ThreadId(17) of pid 92 on 127.0.0.1:41877"),
        ("at 2026-01-02T10:00:01.5Z", "at 2026-03-09T23:10:44.25Z"),
        ("id 196c7593-114f-49a2-8cc5-16e254814d31", "id 2acf5dbc-dc38-49d1-b710-72f4d2c445b8"),
        ("PASSWORD=first1", "PASSWORD=second2"),
    ] {
        assert_eq!(hash_message(first), hash_message(second), "{first}, {second}");
    }
}

#[test]
fn fingerprint_distinguishes_other_values() {
    for (first, second) in [
        ("3 != 4", "5 != 4"),
        ("status 404", "status 500"),
        ("flags 0x10", "flags 0x20"),
        ("no /tmp/a1/users.json", "no /tmp/a1/orders.json"),
        ("no /etc/a/config", "no /etc/b/config"),
    ] {
        assert_ne!(hash_message(first), hash_message(second), "{first}, {second}");
    }
}

/// Stored failures are keyed by fingerprint, so the hash may change only with
/// `FINGERPRINT_VERSION`.
#[test]
fn fingerprint_is_stable_across_releases() {
    assert_eq!(hash_message("3 != 4"), "v1-80eab43517ba08784593653817c92781");
}

#[test]
fn checks_are_detected_through_shells_and_launchers() {
    let scripts = "cd x && FOO=1 pytest -q 2>&1 | tail ¦ uv run --with x python3.12 -m pytest ¦ make \
        ¦ timeout 60 env -C a cargo +nightly t ¦ npx --yes tsc -p . ¦ pnpm vitest run ¦ tox -e py \
        ¦ npm run test:unit ¦ (cd a; go vet ./...) ¦ bash -lc 'make -j4 check' ¦ .venv/bin/mypy . \
        ¦ node --import tsx --test ¦ gcc-13 -c a.c ¦ python manage.py test ¦ if ruff check; then :; fi \
        ¦ ./gradlew :app:test --tests A ¦ mvn -q verify ¦ bundle exec rspec ¦ vendor/bin/phpunit \
        ¦ bin/rails test ¦ rake test ¦ cat > a <<EOF\nx\nEOF\njest";
    for script in scripts.split(FIELD_SEPARATOR) {
        assert!(is_check_command(&build_shell_command(script)), "{script}");
    }
}

#[test]
fn other_commands_are_not_checks() {
    let scripts = "echo pytest ¦ git commit -m 'a; cargo test' ¦ cargo run ¦ npm install jest ¦ npm ci \
        ¦ mvn deploy ¦ make deploy ¦ python app.py ¦ python -c pytest ¦ grep -r 'go test' . # ; pytest \
        ¦ mvn package ¦ rake ¦ rake spec ¦ ruby test/cart_test.rb ¦ php artisan test \
        ¦ cat > a <<'EOF'\npytest\nEOF ¦ pytest --version ¦ env ¦ ";
    for script in scripts.split(FIELD_SEPARATOR) {
        assert!(!is_check_command(&build_shell_command(script)), "{script}");
    }
}

#[test]
fn long_output_keeps_head_and_tail() {
    let mut parser = OutputParser::new(Path::new(CAPTURED_ROOT));
    parser.push_bytes(b"a.c:1:1: error: first\n");
    let filler_line = [vec![b'.'; 20_000], vec![b'\n']].concat();
    for index in 0..1200 {
        parser.push_bytes(if index == 600 { b"a.c:2:1: error: dropped\n" } else { &filler_line });
    }
    parser.push_bytes(b"a.c:3:1: error: last");

    let failures = parser.into_report(&build_shell_command("make"), 2).failures;
    let messages: Vec<_> = failures.iter().map(|failure| &failure.message).collect();
    assert_eq!(messages, ["first", "last"]);
}

/// Returns a random element of `lines`, or a random prefix or suffix of that element.
fn choose_fragment<'a>(lines: &[&'a str], rng: &mut fastrand::Rng) -> &'a str {
    let line = lines[rng.usize(..lines.len())];
    let (prefix, suffix) = line.split_at(line.floor_char_boundary(rng.usize(..=line.len())));
    [prefix, suffix, line, line][rng.usize(..4)]
}

#[test]
fn failed_command_reports_failure_for_any_output() {
    let fixture_names = [
        "cargo-test",
        "nextest",
        "pytest",
        "unittest",
        "jest",
        "vitest",
        "node-tap",
        "node-spec",
        "go-test",
        "ruff",
        "eslint",
    ];
    let text = fixture_names.map(|name| read_fixture(&format!("{name}.txt"))).concat()
        + &read_fixture("fixes.cases");
    let lines: Vec<_> = text.lines().collect();
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..400 {
        let output: Vec<_> = (0..30).map(|_| choose_fragment(&lines, &mut rng)).collect();
        let command = build_shell_command(choose_fragment(&lines, &mut rng));
        let mut parser = OutputParser::new(Path::new(CAPTURED_ROOT));
        parser.push_bytes(output.join("\n").as_bytes());
        let report = parser.into_report(&command, 1);

        let Some(failure) = report.failures.first() else {
            // In `pytest | grep FAILED`, the exit code comes from `grep` rather than from the
            // check.
            assert!(is_check_command(&command), "{command:?}");
            assert_eq!(parse_steps(&command).last().unwrap().role, StepRole::Auxiliary);
            continue;
        };
        assert!(!report.proves_failure_fixed(failure, &command), "{output:?}");
    }
}
