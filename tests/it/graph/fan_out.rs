//! Tests of inputs whose cost is linear only with memoization: large barrels and many subclasses.

use crate::repo::{TestRepo, extract_field};

const MODULE_COUNT: usize = 40;

#[test]
fn edit_behind_a_large_barrel_updates_its_importers() {
    let repo = TestRepo::without_git(&[]);
    let mut barrel = String::new();
    for index in 0..MODULE_COUNT {
        let source = format!(
            "import {{ target }} from './index';\nexport function caller{index}() {{ target() }}\n"
        );
        repo.write_file(&format!("m{index}.ts"), source);
        barrel += &format!("export * from './m{index}';\n");
    }
    repo.write_file("index.ts", barrel + "export * from './late';\n");
    let count_callers = |target: &str| {
        let response = repo.run_json(&["graph", "callers", target, "--budget", "20000"]);
        extract_field(&response["results"], "id").len()
    };

    repo.write_file("inner.ts", "export function target() {}\n");
    assert_eq!(count_callers("inner.ts::target"), 0);
    repo.write_file("late.ts", "function target() {}\n");
    assert_eq!(count_callers("late.ts::target"), 0);
    repo.write_file("late.ts", "export function target() {}\n");
    assert_eq!(count_callers("late.ts::target"), MODULE_COUNT);
    repo.write_file("late.ts", "export const other = 1;\n");
    assert_eq!(count_callers("inner.ts::target"), 0);
    repo.write_file("late.ts", "export const other = 1;\nexport * from './inner';\n");
    assert_eq!(count_callers("inner.ts::target"), MODULE_COUNT);
}

#[test]
fn caller_of_a_base_method_is_listed_once_for_many_changed_overrides() {
    let repo = TestRepo::without_git(&[
        ("base.py", "class Base:\n    def run(self): pass\n"),
        ("main.py", "from base import Base\ndef start(job: Base):\n    job.run()\n"),
    ]);
    for index in 0..MODULE_COUNT {
        let source =
            format!("from base import Base\nclass Job{index}(Base):\n    def run(self): pass\n");
        repo.write_file(&format!("jobs/job{index}.py"), source);
    }
    let affected = &repo.run_json(&["impact", "jobs"])["affected"];
    assert_eq!(extract_field(affected, "id"), ["main.py::start"]);
    assert_eq!(extract_field(affected, "through"), ["base.py::Base.run"]);
}
