//! Tests of the `unused` rule.

use super::assert_findings;

#[test]
fn python_unused_code_excludes_entry_points_and_library_api() {
    let core_source = "def used():\n    pass\n\ndef dead():\n    pass\n\ndef _hidden():\n    pass\n\n\
        @route\ndef served():\n    pass\n\ndef configured():\n    pass\n\nclass Kid(Base):\n    pass\n";
    let files = [
        ("pyproject.toml", "[build-system]\n[project.scripts]\ngo = 'kit.core:configured'\n"),
        ("kit/__init__.py", ""),
        ("kit/__main__.py", "from kit.core import used\nused()\n"),
        ("kit/core.py", core_source),
        ("kit/orphan.py", "def alone():\n    pass\n"),
        ("kit/runner.py", "def start():\n    pass\n\nif __name__ == '__main__':\n    start()\n"),
        ("tests/test_kit.py", "def spare():\n    pass\n"),
    ];
    let all_findings = [
        "unused-export kit/core.py:4",
        "unused-export kit/core.py:7",
        "unused-file kit/orphan.py:1",
    ];
    assert_findings(
        &files,
        &[
            ("[scan.unused]", &all_findings[1..2]),
            ("[scan.unused]\nlibrary = false", &all_findings),
            ("[scan.unused]\nlibrary = false\nentries = 'kit/orph*'", &all_findings[..2]),
        ],
    );
}

#[test]
fn typescript_unused_code_includes_unnecessary_exports() {
    let parts_source = "export const one = () => inner();\nexport const inner = () => 1;\nexport type Spare = 1;\n";
    assert_findings(
        &[
            ("package.json", r#"{"name": "kit", "main": "dist/kit.js"}"#),
            (
                "src/kit.ts",
                "export * from './all';\nexport { one } from './parts';\nexport const api = () => import('./lazy');\n",
            ),
            ("src/all.ts", "export const passedOn = 1;\n"),
            ("src/lazy.ts", "export const later = 1;\n"),
            ("src/parts.ts", parts_source),
            ("src/leftOver.ts", "export const nobody = 1;\n"),
            ("vite.config.ts", "export const options = 1;\n"),
        ],
        &[(
            "[scan.unused]",
            &[
                "unused-file src/leftOver.ts:1",
                "unused-export src/parts.ts:2",
                "unused-export src/parts.ts:3",
            ],
        )],
    );
}

#[test]
fn rust_unused_code_includes_crate_items_and_undeclared_files() {
    let code = "pub fn api() {}\npub(crate) fn dead() {}\n#[no_mangle]\nfn linked() {}\n\
        pub struct A;\nimpl Drop for A { fn drop(&mut self) {} }\n";
    assert_findings(
        &[
            ("Cargo.toml", "[package]\nname = \"x\"\nedition = \"2021\"\n"),
            ("src/lib.rs", "pub mod code;\n"),
            ("src/code.rs", code),
            ("src/stray.rs", "pub fn lost() {}\n"),
        ],
        &[("[scan.unused]", &["unused-export src/code.rs:2", "unused-file src/stray.rs:1"])],
    );
}

#[test]
fn published_npm_sources_count_as_library_api() {
    assert_findings(
        &[
            ("package.json", r#"{"name": "kit", "main": "lib/index.js", "files": ["lib"]}"#),
            ("lib/index.js", "export const api = 1;\n"),
            ("lib/deep.js", "export const reachable = 1;\n"),
        ],
        &[
            ("[scan.unused]", &[]),
            ("[scan.unused]\nlibrary = false", &["unused-file lib/deep.js:1"]),
        ],
    );
}
