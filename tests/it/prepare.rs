//! Tests the content of the packs that `prepare` builds, and that they fit their budget.

use std::fs;
use std::ops::Range;
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::repo::{TestRepo, count_tokens, extract_field, run_with_input};

/// The options that select JSON output and text output.
const FORMAT_OPTIONS: [&str; 2] = ["--json", "--quiet"];

const CART_SOURCE: &str = "\
from shop.money import round_price


class Cart:
    def add_item(self, item):
        self.items.append(item)

    def total(self, coupon):
        discount = coupon.rate * sum(self.items)
        return round_price(sum(self.items) - discount)
";
const COUPON_GOAL: &str = "coupon discount is applied twice";
const STACK_TRACE_GOAL: &str = "\
It broke
Traceback (most recent call last):
  File \"/venv/site-packages/shop/cart.py\", line 77, in total
  File \"/venv/site-packages/shop/money.py\", line 40, in round_price
TypeError: unsupported";

/// Goals of each kind, with the expected top file and top entry point in the sample repository.
const GOAL_CASES: [(&str, &str); 8] = [
    (COUPON_GOAL, "shop/cart.py total"),
    ("`Cart.add_item` should refuse None", "shop/cart.py add_item"),
    ("Orders stall\nThe log says \"the relay refused our sender\".", "shop/mail.py send"),
    ("购物车的 round_price 结果不对", "shop/money.py round_price"),
    (STACK_TRACE_GOAL, "shop/money.py round_price"),
    ("add tests for the cart's total", "tests/test_cart.py test_total"),
    ("document how coupons work", "docs/coupons.md Coupons"),
    ("add python 3.14 to the CI matrix", ".github/workflows/ci.yml ci.yml"),
];

fn create_sample_repo() -> TestRepo {
    TestRepo::new(&[
        ("shop/__init__.py", ""),
        ("shop/cart.py", CART_SOURCE),
        ("shop/money.py", "def round_price(price):\n    return round(price, 2)\n"),
        (
            "shop/checkout.py",
            "from shop.cart import Cart\n\ndef pay(cart: Cart):\n    return cart.total(None)\n",
        ),
        (
            "shop/mail.py",
            "def send(address):\n    raise OSError('the relay refused our sender')\n\ndef queue(address):\n    pass\n",
        ),
        (
            "tests/test_cart.py",
            "from shop.cart import Cart\n\ndef test_total():\n    assert Cart().total(None) == 0\n",
        ),
        ("tests/test_mail.py", "from shop.mail import send\n\ndef test_send():\n    send('a')\n"),
        ("docs/coupons.md", "# Coupons\n\nA coupon takes a discount off the total.\n"),
        (
            ".github/workflows/ci.yml",
            "jobs:\n  test:\n    strategy:\n      matrix:\n        python: ['3.12']\n",
        ),
    ])
}

/// Runs `prepare --json` with `options`, and with `goal` on standard input.
fn prepare_pack(repo: &TestRepo, goal: &str, options: &[&str]) -> Value {
    let args = [&["prepare", "-", "--json"], options].concat();
    run_with_input(&mut repo.build_command(&args), goal).parse_json()
}

/// Returns the path of the top file and the name of the top entry point of `pack`.
fn format_top_result(pack: &Value) -> String {
    let paths = extract_field(&pack["files"], "path");
    let names = extract_field(&pack["entry_points"], "name");
    format!("{} {}", paths[0], names[0])
}

#[test]
fn each_kind_of_goal_ranks_its_code_first() {
    let repo = create_sample_repo();
    for (goal, expected) in GOAL_CASES {
        assert_eq!(format_top_result(&prepare_pack(&repo, goal, &[])), expected, "{goal}");
    }
}

#[test]
fn bom_and_crlf_in_goal_do_not_change_top_result() {
    let repo = create_sample_repo();
    for (goal, expected) in GOAL_CASES {
        let windows_goal = format!("\u{feff}{}\r\n", goal.replace('\n', "\r\n"));
        assert_eq!(format_top_result(&prepare_pack(&repo, &windows_goal, &[])), expected, "{goal}");
    }
}

#[test]
fn entry_point_has_signature_and_numbered_code() {
    let pack = prepare_pack(&create_sample_repo(), COUPON_GOAL, &[]);
    let entry_point = &pack["entry_points"][0];
    assert_eq!(entry_point["container"], "Cart");
    assert_eq!(entry_point["kind"], "method");
    assert_eq!(entry_point["signature"], "def total(self, coupon)");
    let code = entry_point["code"].as_str().unwrap();
    assert!(code.starts_with("8 def total(self, coupon):\n9     discount = "), "{code}");
}

#[test]
fn reason_is_given_only_for_more_than_matching_text() {
    let repo = create_sample_repo();
    assert_eq!(prepare_pack(&repo, COUPON_GOAL, &[])["entry_points"][0]["why"], json!([]));

    let pack = prepare_pack(&repo, STACK_TRACE_GOAL, &[]);
    assert_eq!(pack["entry_points"][0]["why"][0], "in the stack trace");
    assert!(!pack["files"][0]["why"].to_string().contains("stack trace"), "{pack}");
}

#[test]
fn code_includes_decorators() {
    let source = "@app.post('/confirm')\n@login_required\ndef submit_order():\n    pass\n";
    let pack = prepare_pack(&TestRepo::new(&[("views.py", source)]), "submit order", &[]);
    let code = pack["entry_points"][0]["code"].as_str().unwrap();
    assert!(code.starts_with("1 @app.post('/confirm')\n2 @login_required\n3 def "), "{code}");
}

#[test]
fn question_gets_call_path() {
    let repo = create_sample_repo();
    let pack = prepare_pack(&repo, "how is the coupon discount rounded to a price?", &[]);
    assert_eq!(pack["task_type"], "question");
    assert_eq!(extract_field(&pack["call_path"], "name"), ["pay", "total", "round_price"]);
    assert!(prepare_pack(&repo, COUPON_GOAL, &[])["call_path"].is_null());
}

#[test]
fn generated_code_ranks_below_written_code() {
    let client = "export function refundOrder(refundAmount) {\n  return refundAmount;\n}\n";
    let payments = "export function issueRefund(order) {\n  return order.amount;\n}\n";
    let marked_client = format!("// Code generated by a tool. DO NOT EDIT.\n{client}");
    for (path, source, expected) in [
        ("client.ts", client, "client.ts refundOrder"),
        ("client.gen.ts", client, "payments.ts issueRefund"),
        ("client.ts", &marked_client, "payments.ts issueRefund"),
    ] {
        let repo = TestRepo::new(&[(path, source), ("payments.ts", payments)]);
        let pack = prepare_pack(&repo, "the order refund amount is wrong", &[]);
        assert_eq!(format_top_result(&pack), expected, "{path}");
    }
}

#[test]
fn support_file_is_not_listed_as_test() {
    let repo = create_sample_repo();
    let source = "from shop.cart import Cart\n\ndef build_total():\n    return Cart().total(1)\n";
    for path in ["tests/factories.py", "tests/conftest.py"] {
        repo.write_file(path, source);
    }
    let paths = extract_field(&prepare_pack(&repo, "cart total", &[])["tests"], "path");
    assert!(paths.contains(&"tests/test_cart.py".to_owned()), "{paths:?}");
    assert!(paths.iter().all(|path| path.starts_with("tests/test_")), "{paths:?}");
}

#[test]
fn file_that_defines_tests_with_macro_is_listed_as_test() {
    let repo = TestRepo::new(&[
        ("Cargo.toml", "[package]\nname = 'shop'\n"),
        ("src/lib.rs", "pub fn sum_prices() {}\n"),
        ("tests/it/main.rs", "#[macro_use]\nmod macros;\nmod misc;\n"),
        ("tests/it/macros.rs", "macro_rules! shop_test { ($name:ident) => {}; }\n"),
        ("tests/it/misc.rs", "shop_test!(sum_prices_is_zero);\n"),
    ]);
    let paths = extract_field(&prepare_pack(&repo, "sum prices", &[])["tests"], "path");
    assert_eq!(paths, ["tests/it/misc.rs"]);
}

/// Creates a repository of twelve files, each with one function that mentions an invoice. Only the
/// last function is named `round_invoice`.
fn create_repo_with_one_likely_function() -> TestRepo {
    let repo = TestRepo::new(&[]);
    let body = "    value = advance(value)\n".repeat(40);
    for index in 0..12 {
        let name = if index == 11 { "round_invoice".to_owned() } else { format!("step_{index}") };
        let source = format!("def {name}(value):\n{body}    return invoice\n");
        repo.write_file(&format!("module_{index}.py"), source);
    }
    repo
}

#[test]
fn default_pack_has_code_only_for_likely_entry_points() {
    let repo = create_repo_with_one_likely_function();
    let list_code = |pack: &Value| -> Vec<String> {
        let entry_points = pack["entry_points"].as_array().unwrap().iter();
        entry_points.filter_map(|entry| entry["code"].as_str().map(str::to_owned)).collect()
    };

    let pack = prepare_pack(&repo, "`round_invoice` is wrong", &[]);
    assert_eq!(extract_field(&pack["files"], "path").len(), 10);
    assert_eq!(extract_field(&pack["entry_points"], "name").len(), 10);
    assert!(pack["confidence"].as_f64().unwrap() > 0.7, "{pack}");
    let code = list_code(&pack);
    assert!(code.len() == 1 && code[0].lines().count() == 42, "{code:?}");

    let larger_pack = prepare_pack(&repo, "`round_invoice` is wrong", &["--budget", "4000"]);
    assert!(list_code(&larger_pack).len() > 3, "{larger_pack}");
}

#[test]
fn text_has_same_items_as_json_and_prints_each_path_once() {
    let repo = create_repo_with_one_likely_function();
    let pack = prepare_pack(&repo, "`round_invoice` is wrong", &[]);
    let text = repo.run_successfully(&["prepare", "`round_invoice` is wrong"]);

    for path in extract_field(&pack["files"], "path") {
        assert_eq!(text.matches(&path).count(), 1, "{path}: {text}");
    }
    for name in extract_field(&pack["entry_points"], "name") {
        assert!(text.contains(&format!("- 1-42 `{name}` ")), "{name}: {text}");
    }
    assert!(text.contains(pack["entry_points"][0]["code"].as_str().unwrap()), "{text}");
}

#[test]
fn top_entry_point_lists_callers_and_callees() {
    let pack = prepare_pack(&create_sample_repo(), COUPON_GOAL, &["--budget", "4000"]);
    assert_eq!(pack["entry_points"][0]["callers"][0], "pay shop/checkout.py:4");
    assert_eq!(pack["entry_points"][0]["callees"][0], "round_price shop/money.py:1");
}

#[test]
fn likely_test_includes_its_command() {
    let pack = prepare_pack(&create_sample_repo(), COUPON_GOAL, &[]);
    assert_eq!(pack["tests"][0]["command"], "pytest tests/test_cart.py");
}

#[test]
fn path_option_restricts_files() {
    let pack = prepare_pack(&create_sample_repo(), "coupon total", &["--path", "docs"]);
    assert_eq!(extract_field(&pack["files"], "path"), ["docs/coupons.md"]);
}

#[test]
fn task_type_test_ranks_tests_first() {
    let pack = prepare_pack(&create_sample_repo(), "cart total", &["--task-type", "test"]);
    assert_eq!(format_top_result(&pack), "tests/test_cart.py test_total");
}

#[test]
fn explain_option_lists_signal_contributions() {
    let pack = prepare_pack(&create_sample_repo(), "`round_price` is off", &["--explain"]);
    let signals = extract_field(&pack["files"][0]["signals"], "signal");
    assert!(signals.iter().any(|signal| signal == "defines_title_name"), "{signals:?}");
}

#[test]
fn unmatched_goal_returns_empty_pack_with_warning() {
    let repo = create_sample_repo();
    for goal in ["the zygote is not in a quasar", "xyzzy_plugh_frobnicate_price", "???"] {
        let output = repo.run(&["prepare", goal, "--json"]);
        assert_eq!(output.exit_code, 1, "{goal}");
        let pack = output.parse_json();
        for list in ["files", "entry_points", "tests"] {
            assert_eq!(pack[list], json!([]), "{goal}: {list}");
        }
        assert!(repo.run(&["prepare", goal]).stdout.contains("nothing in the code matches"));
    }
}

#[test]
fn long_function_is_truncated_to_matching_lines() {
    let format_steps = |steps: Range<u32>| -> String {
        steps.map(|step| format!("    value = advance(value, {step})\n")).collect()
    };
    let source = format!(
        "def run(value):\n{}    renew_certificate(value)\n{}",
        format_steps(0..400),
        format_steps(400..800)
    );
    let repo = TestRepo::new(&[("job.py", &source)]);

    let pack = prepare_pack(&repo, "certificate is renewed too late", &["--budget", "400"]);

    let code = pack["entry_points"][0]["code"].as_str().unwrap();
    assert!(code.starts_with("1 def run(value):\n… job.py:2-"), "{code}");
    assert!(code.contains("402     renew_certificate(value)\n"), "{code}");
    assert!(code.ends_with("-802\n"), "{code}");
    let (_, target) = code.trim_end().rsplit_once("… ").unwrap();
    assert!(repo.run_successfully(&["show", target]).contains("advance("));
    assert_eq!(pack["omitted"]["code"], 1);
}

const DUPLICATE_SOURCE: &str = "def apply(rule):\n    return rule\n";

/// Creates a repository with three identical files.
fn create_repo_with_identical_files() -> TestRepo {
    TestRepo::new(&["east.py", "north.py", "west.py"].map(|path| (path, DUPLICATE_SOURCE)))
}

/// Returns the top-ranked file in `repo` for a goal that matches the text of all files equally.
fn find_top_ranked_file(repo: &TestRepo) -> String {
    let pack = prepare_pack(repo, "rounding goes wrong when we apply a rule", &[]);
    extract_field(&pack["files"], "path").remove(0)
}

#[test]
fn uncommitted_change_breaks_tie() {
    let repo = create_repo_with_identical_files();
    assert_eq!(find_top_ranked_file(&repo), "east.py");
    repo.write_file("west.py", format!("{DUPLICATE_SOURCE}\n"));
    assert_eq!(find_top_ranked_file(&repo), "west.py");
}

#[test]
fn matching_commit_in_history_of_head_breaks_tie() {
    let repo = create_repo_with_identical_files();
    assert_eq!(find_top_ranked_file(&repo), "east.py");

    repo.write_file("north.py", format!("{DUPLICATE_SOURCE}\n"));
    repo.commit_all("Fix rounding");
    assert_eq!(find_top_ranked_file(&repo), "north.py");

    repo.run_git(&["mv", "north.py", "north.pyi"]);
    repo.commit_all("Move");
    assert_eq!(find_top_ranked_file(&repo), "north.pyi");

    repo.run_git(&["checkout", "-q", "HEAD~2"]);
    assert_eq!(find_top_ranked_file(&repo), "east.py");
}

#[test]
fn commands_in_repository_git_config_are_not_executed() {
    let repo = create_sample_repo();
    let marker_path = repo.get_sibling_path("executed");
    let command = format!("touch {}; cat", marker_path.display());
    repo.write_file(".gitattributes", "*.py filter=trap diff=trap\n");
    for key in ["filter.trap.clean", "diff.trap.textconv", "core.fsmonitor"] {
        repo.run_git(&["config", key, &command]);
    }
    repo.write_file("shop/cart.py", CART_SOURCE.replace("rate", "part"));

    let pack = prepare_pack(&repo, "coupon discount", &[]);

    assert_eq!(format_top_result(&pack), "shop/cart.py total");
    assert!(!marker_path.exists());
}

fn generate_text(random: &mut Rng, alphabet: &str, length: usize) -> String {
    let characters: Vec<char> = alphabet.chars().collect();
    (0..length).filter_map(|_| random.choice(&characters)).collect()
}

/// Writes six functions named `needle_N` to `directory`, with random comments from `alphabet`.
fn write_random_functions(repo: &TestRepo, random: &mut Rng, directory: &str, alphabet: &str) {
    for index in 0..6 {
        let comments: String = (0..40)
            .map(|_| format!("    # needle {}\n", generate_text(random, alphabet, 70)))
            .collect();
        let path = format!("{directory}/{index}{}.py", generate_text(random, "数q9_", 12));
        repo.write_file(&path, format!("def needle_{index}():\n{comments}    pass\n"));
    }
}

#[test]
fn pack_fits_budget_for_any_token_density() {
    let mut random = Rng::with_seed(1);
    let repo = TestRepo::new(&[]);
    for (directory, alphabet) in [
        ("prose", "etaoin shrd lu "),
        ("dense", "x(){}[];\\\"=>&|`"),
        ("hashes", "0123456789abcdef"),
        ("cjk", "数据库连接失败龘靐🦀"),
    ] {
        write_random_functions(&repo, &mut random, directory, alphabet);
        let suffix = generate_text(&mut random, alphabet, 9).repeat(2);
        let goal = format!("needle {}", suffix.replace(char::is_alphanumeric, "数"));

        for budget in [300, 301, 450, 1000, 4000] {
            for format in FORMAT_OPTIONS {
                let budget_option = format!("--budget={budget}");
                let output = repo.run_successfully(&[
                    "prepare",
                    &goal,
                    "--path",
                    directory,
                    &budget_option,
                    format,
                ]);
                let token_count = count_tokens(&output);
                assert!(token_count <= budget, "{directory} {budget}: {output}");
                assert!(output.contains("needle_"), "{directory} {budget}: {output}");
                if format == "--json" {
                    let pack: Value = serde_json::from_str(&output).unwrap();
                    assert_eq!(pack["budget"]["used"], token_count);
                }
            }
        }
    }
}

/// Creates a repository with a copy of this crate's `src` directory, as a realistic fixture.
fn copy_crate_source() -> TestRepo {
    let repo = TestRepo::without_git(&[]);
    let mut directories = vec!["src".to_owned()];
    while let Some(directory) = directories.pop() {
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(&directory)).unwrap() {
            let entry = entry.unwrap();
            let path = format!("{directory}/{}", entry.file_name().display());
            if entry.path().is_dir() {
                directories.push(path);
            } else {
                repo.write_file(&path, fs::read(entry.path()).unwrap());
            }
        }
    }
    repo
}

#[test]
fn pack_of_real_code_uses_most_of_its_budget() {
    let repo = copy_crate_source();
    for budget in [300, 1000, 4000, 12_000] {
        for format in FORMAT_OPTIONS {
            let goal = "the index lists a changed file twice";
            let output =
                repo.run_successfully(&["prepare", goal, &format!("--budget={budget}"), format]);
            let used = count_tokens(&output);
            assert!((budget * 3 / 4..=budget).contains(&used), "{used} of {budget} with {format}");
        }
    }
}

/// Checks the recall over several goals instead of individual ranks, so that editing or splitting
/// an expected file does not fail the test.
#[test]
fn most_goals_about_real_code_rank_expected_module_in_top_five() {
    const MAX_MISSES: usize = 2;
    let repo = copy_crate_source();
    let mut misses = Vec::new();
    for (goal, expected_module) in [
        ("token count is off for contractions", "src/text/tokens"),
        ("camel case words are split wrongly after an acronym", "src/text/words"),
        ("max_file_size in the user config is overridden", "src/workspace/config"),
        ("a minified bundle gets indexed", "src/index/role"),
        ("nested checkouts are walked into", "src/workspace/walk"),
        ("quoted phrase is not found across lines in search", "src/search/query"),
        ("an excerpt omits the most relevant lines", "src/pack/excerpt"),
        ("progress bar stays on the terminal", "src/cli/progress"),
        ("version dumps in an issue template count as prose", "src/rank/goal/lines"),
        ("commits that renamed a file lose their history", "src/index/history"),
    ] {
        let paths = extract_field(&prepare_pack(&repo, goal, &[])["files"], "path");
        assert_eq!(paths.len(), 10, "{goal}");
        if !paths[..5].iter().any(|path| path.starts_with(expected_module)) {
            misses.push((goal, paths));
        }
    }
    assert!(misses.len() <= MAX_MISSES, "{misses:#?}");
}

#[test]
fn invalid_request_returns_error_with_hint() {
    let repo = create_sample_repo();
    let oversized_goal = "word ".repeat(300_000);
    for (goal, options, expected_code) in [
        (" \n", &[][..], "usage"),
        ("cart", &["--budget", "10"], "usage"),
        (&oversized_goal, &[], "limit"),
    ] {
        let error = &prepare_pack(&repo, goal, options)["error"];
        assert_eq!(error["code"], expected_code, "{error}");
        assert!(error["hint"].is_string(), "{error}");
    }
}
