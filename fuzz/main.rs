//! Passes libFuzzer's inputs to the target that the `FUZZ_TARGET` environment variable selects.
#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET must be set");
    taskpack::fuzzing::find_target(&name).unwrap_or_else(|| panic!("unknown FUZZ_TARGET `{name}`"))
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
