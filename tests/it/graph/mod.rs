//! Tests of `graph`, `show`, `map` and `impact`.

mod checkouts;
mod export;
mod fan_out;
mod impact;
#[cfg(all(feature = "cpp", feature = "go", feature = "java"))]
#[cfg(all(feature = "php", feature = "ruby", feature = "swift"))]
mod languages;
mod map;
mod refs;
mod show;
mod targets;
mod walk;

use crate::repo::{TestRepo, count_tokens};

const STORE_SOURCE: &str = r#"class Store:
    def save(self, row):
        raise NotImplementedError


class Disk(Store):
    def save(self, row):
        """Writes one row."""
        return encode(row)


class Logged(Store):
    def save(self, row):
        return super().save(row)


def encode(row):
    return str(row)


def unrelated():
    return 1
"#;

const SERVICE_SOURCE: &str = "import json

from shop import Store, unrelated


def checkout(store: Store):
    store.save(1)
    return store.save(2)


def report():
    return json.dumps(unrelated())
";

/// Creates a Python package with an interface, a barrel, a fixture and tests.
fn create_sample_repo() -> TestRepo {
    TestRepo::new(&[
        ("pyproject.toml", "[tool.pytest.ini_options]\n"),
        ("shop/__init__.py", "from .store import Store, encode, unrelated\n"),
        ("shop/store.py", STORE_SOURCE),
        ("shop/service.py", SERVICE_SOURCE),
        (
            "tests/conftest.py",
            "import pytest\nfrom shop import encode\n\n@pytest.fixture\ndef row():\n    return encode(1)\n",
        ),
        ("tests/test_row.py", "def test_row(row):\n    assert row\n"),
        (
            "tests/test_checkout.py",
            "from shop.service import checkout\n\ndef test_checkout():\n    checkout(None)\n",
        ),
        (
            "tests/test_report.py",
            "from shop.service import report\n\ndef test_report():\n    report()\n",
        ),
    ])
}

#[test]
fn response_fits_budget_and_reports_omissions() {
    let repo = create_sample_repo();
    let calls: String = (0..150).map(|n| format!("    user_{n}()\n")).collect();
    let users: String = (0..150).map(|n| format!("def user_{n}():\n    hub()\n")).collect();
    repo.write_file("shop/hub.py", format!("def hub():\n{calls}{users}"));
    for command in [
        "show hub",
        "map",
        "map shop/hub.py",
        "impact hub",
        "graph callers hub",
        "graph callees hub",
    ] {
        for budget in [350, 700] {
            for format in ["--quiet", "--json"] {
                let line = format!("{command} {format} --budget {budget}");
                let output = repo.run_successfully(&line.split(' ').collect::<Vec<_>>());
                assert!((budget / 2..=budget).contains(&count_tokens(&output)), "{line}: {output}");
                assert!(
                    output.contains("raise --budget") || output.contains("\"omitted\""),
                    "{line}"
                );
            }
        }
    }
}

#[test]
fn budget_below_shortest_response_is_rejected() {
    let repo = create_sample_repo();
    assert_eq!(repo.run_json(&["show", "encode", "--budget", "5"])["error"]["code"], "limit");
}
