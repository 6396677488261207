//! Reads the disassembly of the programs in `src/bin`. Run with `cargo test --release`.

use std::process::Command;

/// The loops of a kernel, or of closures, at a level.
fn loops(program: &str, owner: &str, level: &str) -> Vec<Vec<String>> {
    functions(program, &format!("{owner} as swathe::raw::query::entry_points::Entries>::{level}"))
}

/// The instructions of each function whose name ends with `suffix`.
fn functions(program: &str, suffix: &str) -> Vec<Vec<String>> {
    const WRONG_BUILD: bool = cfg!(debug_assertions) || !cfg!(target_arch = "x86_64");
    if WRONG_BUILD {
        panic!("these checks need `--release` and an x86-64 machine");
    }
    let mut objdump = Command::new("objdump");
    objdump.args(["-d", "-C", "-M", "intel", "--no-show-raw-insn", "--no-addresses", program]);
    let output = objdump.output().expect("these checks need `objdump`, from GNU binutils");
    let text = String::from_utf8(output.stdout).unwrap();
    let named =
        |function: &&str| function.lines().next().unwrap_or("").ends_with(&format!("{suffix}>:"));
    let lines =
        |function: &str| function.lines().skip(1).map(|line| line.trim().to_owned()).collect();
    text.split("\n\n").filter(named).map(lines).collect()
}

fn count(function: &[String], operation: &str, register: &str) -> usize {
    function.iter().filter(|line| line.starts_with(operation) && line.contains(register)).count()
}

#[test]
fn a_long_kernel_is_inlined_and_vectorised_at_every_level() {
    for (level, sqrt, register) in
        [("baseline", "sqrtps", "xmm"), ("avx2", "vsqrtps", "ymm"), ("avx512", "vsqrtps", "zmm")]
    {
        let found = loops(env!("CARGO_BIN_EXE_kernel"), "long::Loop", level);
        let [function] = &found[..] else { panic!("{} loops for {level}", found.len()) };
        assert_eq!(count(function, "call", ""), 0, "{level} makes calls");
        assert!(count(function, sqrt, register) >= 5, "{level} is not vectorised");
        assert_eq!(count(function, "vgather", "") + count(function, "vfmadd", ""), 0);
    }
}

#[test]
fn a_long_closure_is_inlined_into_one_loop_and_does_no_more_work_than_in_hecs() {
    let program = env!("CARGO_BIN_EXE_closure");
    let (ours, hecs) = (loops(program, "Closure", "baseline"), functions(program, "in_hecs"));
    assert_eq!((ours.len(), loops(program, "Closure", "avx2").len()), (2, 0));
    let vectorised = |function: &[String]| count(function, "sqrtps", "") >= 5;
    assert!(ours.iter().any(|function| vectorised(function)), "the split loop is not vectorised");
    for function in &ours {
        assert!(count(function, "call", "") == 0 && count(function, "sqrt", "") >= 5);
        assert!(vectorised(function) || function.len() <= hecs[0].len());
    }
}

#[test]
fn a_neighbour_rule_is_vectorised_without_gathers() {
    for (level, register) in [("avx2", "ymm"), ("avx512", "zmm")] {
        let found = functions(env!("CARGO_BIN_EXE_rule"), &format!("run::{level}"));
        assert!(found.iter().any(|function| count(function, "vsqrtps", register) > 0), "{level}");
        assert!(found.iter().all(|function| count(function, "vgather", "") == 0), "{level}");
    }
}

#[test]
fn a_kernel_that_adds_to_a_total_is_vectorised() {
    let found = loops(env!("CARGO_BIN_EXE_total"), "::Loop", "avx2");
    assert!(count(&found[0], "vsqrtps", "ymm") > 0);
}

#[test]
fn a_marked_kernel_has_no_call_and_no_scalar_arithmetic() {
    for (level, prefix, register) in
        [("baseline", "", "xmm"), ("avx2", "v", "ymm"), ("avx512", "v", "zmm")]
    {
        let found = loops(env!("CARGO_BIN_EXE_marked"), "seek::Loop", level);
        let [function] = &found[..] else { panic!("{} loops for {level}", found.len()) };
        let vector = |operation| count(function, &format!("{prefix}{operation}"), register);
        assert!(vector("sqrtps") > 0 && vector("divpd") > 0, "{level} is not on lanes");
        assert_eq!(
            vector("sqrtss") + count(function, "idiv", "") + count(function, "call", ""),
            0,
            "{level}"
        );
    }
}
