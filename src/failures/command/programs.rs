//! Tables of the shells, launchers, tools and task runners that are recognized in a command.

use crate::failures::CheckTool::{
    self, Cargo, CargoTest, Cc, Clippy, Eslint, Go, GoTest, Jest, Mypy, NodeTest, Pytest, Ruff,
    Tsc, Unittest, Vitest,
};

pub(super) const SHELLS: &str = "sh bash zsh dash ksh";

/// Programs that execute their remaining arguments, each paired with its value-taking options.
pub(super) const LAUNCHERS: [(&str, &str); 24] = [
    ("env", "-u"),
    ("cross-env", ""),
    ("time", "-f -o"),
    ("nice", "-n"),
    ("timeout", "-s -k"),
    ("exec", ""),
    ("stdbuf", ""),
    ("xvfb-run", ""),
    ("uv run", "--with --python -p --extra --group --package --project --env-file"),
    ("uvx", "--with --from --python -p"),
    ("poetry run", ""),
    ("pdm run", ""),
    ("pipenv run", ""),
    ("pipx run", "--spec"),
    ("hatch run", ""),
    ("pixi run", "-e"),
    ("conda run", "-n -p"),
    ("coverage run", "--source --rcfile"),
    ("npx", "-p --package"),
    ("bunx", ""),
    ("npm exec", ""),
    ("pnpm exec", ""),
    ("yarn exec", ""),
    ("bundle exec", ""),
];

/// The tools that have a parser, by command prefix.
pub(super) const TOOLS: [(&str, CheckTool); 31] = [
    ("cargo build", Cargo),
    ("cargo check", Cargo),
    ("cargo clippy", Clippy),
    ("cargo test", CargoTest),
    ("cargo nextest run", CargoTest),
    ("rustc", Cargo),
    ("pytest", Pytest),
    ("py.test", Pytest),
    ("unittest", Unittest),
    ("manage.py test", Unittest),
    ("mypy", Mypy),
    ("ruff check", Ruff),
    ("ruff format", Ruff),
    ("tsc", Tsc),
    ("vue-tsc", Tsc),
    ("jest", Jest),
    ("vitest run", Vitest),
    ("vitest", Vitest),
    ("node --test", NodeTest),
    ("tsx --test", NodeTest),
    ("eslint", Eslint),
    ("go build", Go),
    ("go vet", Go),
    ("go test", GoTest),
    ("gcc", Cc),
    ("g++", Cc),
    ("cc", Cc),
    ("c++", Cc),
    ("clang", Cc),
    ("clang++", Cc),
    ("cargo doc", Cargo),
];

/// Check commands that run other tools, or whose output has no parser.
pub(super) const WRAPPERS: [&str; 20] = [
    "tox",
    "nox",
    "ninja",
    "ctest",
    "cmake --build",
    "pre-commit run",
    "cargo fmt",
    "pyright",
    "mocha",
    "meson test",
    "dotnet build",
    "dotnet test",
    "swift build",
    "swift test",
    "rspec",
    "rails test",
    "phpunit",
    "pest",
    "bats",
    "shellcheck",
];
pub(super) const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun";
/// Programs that run named project tasks. Only some of these tasks are checks.
pub(super) const TASK_RUNNERS: &str =
    "npm pnpm yarn bun make gmake just task turbo nx mvn mvnw gradle gradlew rake";
pub(super) const CHECK_TASKS: &str =
    "test tests check lint build all ci typecheck types verify vet compile clippy";
/// Programs that prepare a check or filter its output.
pub(super) const AUXILIARY_PROGRAMS: &str =
    "echo printf tail head grep tee cat sed sort wc true : set source . exit";
