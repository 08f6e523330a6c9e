//! Tests `search`.

use crate::repo::{TestRepo, extract_field, run_with_input};

fn create_sample_repo() -> TestRepo {
    TestRepo::new(&[
        (
            "app/routing.py",
            "class Router:\n    def add_route(self, rule):\n        \"\"\"Registers a rule.\"\"\"\n        raise ValueError('the rule is already taken')\n",
        ),
        (
            "app/busy.py",
            "def setup(r):\n    r.add_route(1)\n    r.add_route(2)\n    r.add_route(3)  # taken already, the rule is\n",
        ),
        (
            "web/client.ts",
            "export function addRoute(path: string) {}\nexport const dryRun = '--dry-run';\n",
        ),
        ("src/foo.rs", "pub fn bar() {}\n"),
        ("src/other.rs", "pub fn bar() {}\n"),
        ("docs/guide.md", "# Guide\n\n## Adding routes\n\nCall it once for each rule.\n"),
        ("docs/数据库.txt", "连接数据库失败\nПривет, мир\n"),
        ("notes.cfg", "colour = \x1b[2Jturquoise\n"),
    ])
}

/// Runs `search` with `args` and returns each result as `path name`.
fn list_results(repo: &TestRepo, args: &[&str]) -> Vec<String> {
    let results = &repo.run_json(&[&["search"], args].concat())["results"];
    let paths = extract_field(results, "path");
    let names = extract_field(results, "name");
    paths.iter().zip(names).map(|(path, name)| format!("{path} {name}")).collect()
}

/// Asserts that the arguments of each of `cases` produce its expected first result.
fn assert_first_results(cases: &[(&[&str], &str)]) {
    let repo = create_sample_repo();
    for &(args, expected) in cases {
        assert_eq!(
            list_results(&repo, args).first().map(String::as_str),
            Some(expected),
            "{args:?}"
        );
    }
}

#[test]
fn definition_of_exact_name_ranks_first() {
    assert_first_results(&[
        (&["add_route"], "app/routing.py add_route"),
        (&["addRoute"], "web/client.ts addRoute"),
        (&["Router.add_route"], "app/routing.py add_route"),
        (&["other::bar("], "src/other.rs bar"),
        (&["foo::bar("], "src/foo.rs bar"),
    ]);
}

#[test]
fn words_match_across_inflections_and_naming_conventions() {
    assert_first_results(&[
        (&["registering", "rules"], "app/routing.py add_route"),
        (&["--", "--dry-run"], "web/client.ts dryRun"),
    ]);
}

#[test]
fn prefix_matches_names_and_their_subwords() {
    let repo = TestRepo::new(&[(
        "cart.py",
        "def recalculate_totals(): pass\ndef synchronize(): pass\ndef clear():\n    pass  # recal\n",
    )]);
    for (query, expected) in [
        ("recalc", &["cart.py recalculate_totals"][..]),
        ("recalculateTo", &["cart.py recalculate_totals"]),
        ("tota", &["cart.py recalculate_totals"]),
        ("synchroniz", &["cart.py synchronize"]),
        ("recal", &["cart.py recalculate_totals", "cart.py clear"]),
        ("\"recalc\"", &[]),
        ("re", &[]),
    ] {
        assert_eq!(list_results(&repo, &[query]), expected, "{query}");
    }
}

#[test]
fn field_is_found_and_ranks_below_function_with_its_name() {
    let repo = TestRepo::new(&[
        ("src/a.rs", "pub struct Pool {\n    pub capacity: u32,\n    pub idle_timeout: u32,\n}\n"),
        ("src/b.rs", "pub fn capacity() {}\n"),
    ]);
    assert_eq!(list_results(&repo, &["capacity"])[..2], ["src/b.rs capacity", "src/a.rs capacity"]);
    for query in ["idle_timeout", "Pool.idle_timeout", "idle_time"] {
        assert_eq!(list_results(&repo, &[query])[0], "src/a.rs idle_timeout", "{query}");
    }
    assert_eq!(list_results(&repo, &["timeout", "--kind", "field"]), ["src/a.rs idle_timeout"]);
}

#[test]
fn most_referenced_definition_ranks_first() {
    let repo = TestRepo::new(&[
        ("legacy.py", "class Engine:\n    \"Engine, the old Engine.\"\n"),
        ("runtime.py", "class Engine:\n    pass\n"),
        ("main.py", "from runtime import Engine\ndef start():\n    return Engine()\n"),
    ]);
    assert_eq!(list_results(&repo, &["Engine"])[..2], ["runtime.py Engine", "legacy.py Engine"]);
}

#[test]
fn definition_in_file_with_its_name_ranks_first() {
    let repo = TestRepo::new(&[
        ("engine.py", "class Engine:\n    pass\n"),
        ("compat.py", "class Engine:\n    \"Engine, the old Engine.\"\n"),
    ]);
    assert_eq!(list_results(&repo, &["Engine"])[0], "engine.py Engine");
}

#[test]
fn file_whose_name_abbreviates_query_word_ranks_first() {
    let source = "def check():\n    \"Handles the authentication of a request.\"\n";
    let repo = TestRepo::new(&[("app.py", source), ("auth.py", source)]);
    assert_eq!(list_results(&repo, &["request authentication"]), ["auth.py check", "app.py check"]);
}

#[test]
fn best_match_of_each_file_precedes_second_match() {
    let source = "def first():\n    return retry(delay)\ndef second():\n    return retry(delay)\n";
    let repo = TestRepo::new(&[("a.py", source), ("b.py", source)]);
    let results = list_results(&repo, &["retry delay"]);
    assert_eq!(results, ["a.py first", "b.py first", "a.py second", "b.py second"]);
    insta::assert_snapshot!(repo.run_successfully(&["search", "retry delay", "--limit", "3"]), @r"
    a.py:1-2 def first()
      2 return retry(delay)
     :3-4 def second()
      4 return retry(delay)
    b.py:1-2 def first()
      2 return retry(delay)
    Up to 1 more; raise --limit.
    ");
}

#[test]
fn document_with_all_words_ranks_above_code_with_one() {
    assert_first_results(&[(&["call it once for each rule"], "docs/guide.md Adding routes")]);
}

#[test]
fn filters_restrict_results() {
    assert_first_results(&[
        (&["route", "--in", "docs"], "docs/guide.md Adding routes"),
        (&["add_route", "--lang", "TypeScript"], "web/client.ts addRoute"),
        (&["add_route", "--path", "app/b*.py"], "app/busy.py setup"),
        (&["router", "--kind", "class"], "app/routing.py Router"),
    ]);
}

#[test]
fn non_latin_text_is_searchable() {
    assert_first_results(&[
        (&["数据库"], "docs/数据库.txt 数据库.txt"),
        (&["失败"], "docs/数据库.txt 数据库.txt"),
        (&["ПРИВЕТ"], "docs/数据库.txt 数据库.txt"),
    ]);
}

#[test]
fn one_shared_cjk_character_is_not_a_match() {
    assert_eq!(list_results(&create_sample_repo(), &["数学"]), [""; 0]);
}

#[test]
fn phrase_requires_its_words_in_order() {
    let results = list_results(&create_sample_repo(), &["\"rule is already taken\""]);
    assert_eq!(results, ["app/routing.py add_route"]);
}

#[test]
fn misspelled_name_exits_with_1_and_gets_suggestion() {
    let output = create_sample_repo().run(&["search", "add_rotue"]);
    assert_eq!(output.exit_code, 1);
    assert_eq!(output.stdout, "No match.\nDid you mean `add_route`?\n");
}

#[test]
fn any_text_is_a_valid_query() {
    let repo = create_sample_repo();
    for query in
        ["a-b", "\"", "\"\"", "(((", "*", "-x", "AND OR", "name:", "___", "a\\", "::", "🦀"]
    {
        assert!(repo.run(&["search", "--", query]).exit_code < 2, "{query}");
    }
}

#[test]
fn quotes_in_stack_trace_are_not_a_phrase() {
    let repo = create_sample_repo();
    let trace = "Traceback (most recent call last):\n  File \"/srv/x.py\", line 4, in add_route\nValueError: already taken\n";
    let output = run_with_input(&mut repo.build_command(&["search", "-", "--json"]), trace);
    assert_eq!(output.parse_json()["results"][0]["path"], "app/routing.py");
}

#[test]
fn text_output_shows_location_signature_and_matching_lines() {
    insta::assert_snapshot!(create_sample_repo().run_successfully(&["search", "ValueError"]), @r"
    app/routing.py:2-4 def add_route(self, rule) (in Router)
      4 raise ValueError('the rule is already taken')
    ");
}

#[test]
fn color_output_highlights_matches() {
    let output =
        create_sample_repo().run_successfully(&["search", "ValueError", "--color", "always"]);
    assert!(output.contains("\x1b[31mValueError"), "{output:?}");
}

#[test]
fn escape_sequences_in_files_are_not_printed() {
    let output = create_sample_repo().run_successfully(&["search", "colour", "--color", "always"]);
    assert!(!output.contains("\x1b[2J"), "{output:?}");
}

#[test]
fn limit_reports_omitted_count() {
    let response = create_sample_repo().run_json(&["search", "bar", "--limit", "1"]);
    assert_eq!(extract_field(&response["results"], "path").len(), 1);
    assert_eq!(response["omitted"], 1);
}
