//! The `swathe` program, as a user runs it.

use std::process::{Command, Output};

use serde_json::Value;
use swathe::Simd;

fn swathe(arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_swathe")).args(arguments.split(' ')).output().unwrap()
}

fn json(arguments: &str) -> Value {
    let output = swathe(&format!("run {arguments} --headless --json"));
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn json_is_one_object_with_the_documented_keys() {
    let report = json("boids --count 1_000 --ticks 5 --threads 3 --simd baseline");
    let keys: Vec<_> = report.as_object().unwrap().keys().cloned().collect();
    assert_eq!(
        keys.join(" "),
        "scene entities ticks threads simd ms_per_tick ms_per_tick_p99 hash"
    );
    assert_eq!((&report["scene"], &report["simd"]), (&"boids".into(), &"baseline".into()));
    assert_eq!([&report["entities"], &report["ticks"], &report["threads"]], [1000, 5, 3]);
    let [median, p99] = ["ms_per_tick", "ms_per_tick_p99"].map(|key| report[key].as_f64().unwrap());
    assert!(0.0 < median && median <= p99);
}

#[test]
fn the_hash_follows_the_seed_and_never_the_threads_or_vector_level() {
    for scene in [
        "boids --count 3000 --ticks 12",
        "battle --count 2000 --ticks 90",
        "particles --count 3000 --ticks 20",
        "pile --count 300 --ticks 70",
        "crowd --count 100 --ticks 30",
    ] {
        let hash = |rest: &str| json(&format!("{scene} {rest}"))["hash"].clone();
        let expected = hash("--seed 1");
        for threads in [1, 2, 8] {
            for level in Simd::supported() {
                assert_eq!(hash(&format!("--seed 1 --threads {threads} --simd {level}")), expected);
            }
        }
        assert_ne!(hash("--seed 2"), expected);
    }
}

#[test]
fn a_profile_lists_the_systems_and_changes_no_result() {
    let output = swathe("run battle --count 500 --ticks 30 --headless --profile --json");
    let profile = String::from_utf8(output.stderr).unwrap();
    let row = profile.lines().find(|line| line.starts_with("walk ")).unwrap();
    assert!(
        profile.starts_with("system ") && row.split_whitespace().any(|cell| cell == "496"),
        "{profile}"
    );
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["hash"], json("battle --count 500 --ticks 30")["hash"]);
}

#[test]
fn a_run_is_600_ticks_unless_told_and_ends_with_a_summary() {
    let output = swathe("run boids --count 1 --headless");
    let summary = String::from_utf8(output.stdout).unwrap();
    assert!(summary.starts_with("boids: 1 entity, 600 ticks on "), "{summary}");
    assert_eq!(summary.lines().count(), 3);
}

#[test]
fn a_bad_value_gets_one_line_that_names_it() {
    for (arguments, expected) in [
        ("run birds", "possible values: boids"),
        ("run", "<SCENE>"),
        ("walk boids", "walk"),
        ("run boids --count 0", "from 1 to 20000000"),
        ("run boids --count -5", "'-5' for '--count <N>'"),
        ("run boids --count 99999999999999999999999", "from 1 to 20000000"),
        ("run boids --count", "--count"),
        ("run boids --ticks 1.5", "whole number"),
        ("run boids --threads 100000", "from 1 to 1024"),
        ("run boids --seed x\ny", "--seed"),
        ("run boids --simd neon", "auto, baseline, avx2, avx512"),
        ("run boids --tick 3", "--ticks"),
        ("run boids --size 800", "such as 800x600"),
        ("run boids --screenshot scene.toml", "ends in .png"),
    ] {
        let output = swathe(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), message.lines().count()), (Some(2), 1), "{message}");
        assert!(message.starts_with("error: ") && message.contains(expected), "{message}");
        assert!(output.stdout.is_empty());
    }
}
