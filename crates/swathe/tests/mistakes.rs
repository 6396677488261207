//! The whole of what the compiler says about the likeliest mistakes. `TRYBUILD=overwrite` writes it anew.

use std::process::Command;

/// The compiler's own words change between its versions.
const PINNED: &str = "cargo 1.95.";

#[test]
fn each_mistake_is_answered_with_what_to_do() {
    let version = Command::new(env!("CARGO")).arg("--version").output().unwrap().stdout;
    if !version.starts_with(PINNED.as_bytes()) {
        assert!(std::env::var_os("SWATHE_TEST_ALL").is_none(), "this test needs {PINNED}x");
        return eprintln!("skipped: the messages are those of {PINNED}x");
    }
    trybuild::TestCases::new().compile_fail("tests/mistakes/*.rs");
}
