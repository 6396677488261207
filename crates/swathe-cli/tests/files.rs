//! Saves, scenes and rollback, through the `swathe` program.

use std::fs;
use std::path::Path;
use std::process::Command;

const BATTLE: &str = include_str!("../../../scenes/battle.toml");

/// What it printed, or else its error.
fn swathe(folder: &Path, arguments: &str) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_swathe"))
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    let [out, error] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(matches!(output.status.code(), Some(0..=2)), "{error}");
    if output.status.success() { Ok(out) } else { Err(error) }
}

fn hash(folder: &Path, arguments: &str) -> String {
    swathe(folder, &format!("run {arguments} --headless")).unwrap().lines().last().unwrap().into()
}

#[test]
fn a_run_that_is_rolled_back_or_saved_and_resumed_ends_with_the_same_hash() {
    let folder = tempfile::tempdir().unwrap();
    let hash = |arguments: String| hash(folder.path(), &arguments);
    for scene in
        ["boids --count 700", "battle --count 700", "particles --count 700", "pile --count 200"]
    {
        let unbroken = hash(format!("{scene} --ticks 90"));
        assert_eq!(hash(format!("{scene} --ticks 90 --rollback 3")), unbroken);
        assert_ne!(hash(format!("{scene} --ticks 60 --save game")), unbroken);
        hash("game --ticks 10 --threads 3 --save game".into());
        assert_eq!(hash("game --ticks 20".into()), unbroken);
    }
}

#[test]
fn a_scene_runs_as_it_does_baked_and_can_be_inspected() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    fs::write(folder.join("battle.toml"), BATTLE.replace("24_850", "350")).unwrap();
    assert!(
        swathe(folder, "bake battle.toml -o baked").unwrap().starts_with("baked: 1002 entities")
    );
    assert_eq!(hash(folder, "battle.toml --ticks 20"), hash(folder, "baked --ticks 20"));
    assert_ne!(hash(folder, "battle.toml --ticks 20 --seed 2"), hash(folder, "baked --ticks 20"));
    let listing = swathe(folder, "inspect baked --rows 1000").unwrap();
    for expected in [
        "1002 entities in 3 tables",
        "Harms, Heals, Position, Team",
        "Battle { corner: { x: 158.0",
        "Label (\"red champion\")",
    ] {
        assert!(listing.contains(expected), "{expected}");
    }
    assert!(swathe(folder, "inspect baked --entity 7").unwrap().starts_with("entity 7v1\n  "));
}

#[test]
fn a_bad_file_gets_an_error_that_names_it_and_nothing_is_lost() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    hash(folder, "boids --count 10 --ticks 1 --save good");
    fs::write(folder.join("short"), &fs::read(folder.join("good")).unwrap()[..99]).unwrap();
    fs::write(folder.join("typo.toml"), BATTLE.replace("Sight", "Sihgt")).unwrap();
    fs::write(folder.join("escape.toml"), "\"\\u001b[2J\" = 1").unwrap();
    fs::write(folder.join("photo.png"), b"\x89PNG\r\n\x1a\n\0\0").unwrap();
    for (arguments, expected) in [
        ("run typo.toml", "typo.toml:13: no component is known as `Sihgt`; did you mean `Sight`?"),
        ("run escape.toml", "escape.toml:1: a scene has no key `\\u{1b}[2J`"),
        ("run short", "short: the save is cut short"),
        ("inspect short", "short: the save is cut short"),
        ("run photo.png", "photo.png:1: this is neither a Swathe save nor"),
        ("run absent.toml", "absent.toml: cannot read it"),
        ("run good --count 5", "--count is for the built-in scenes"),
        ("run good --ticks 99999999 --save no/where", "no/where: cannot write it"),
        ("inspect good --entity 10", "good: it has no entity 10"),
        ("inspect typo.toml", "typo.toml: this is not a Swathe save"),
        (
            "bake typo.toml -o ./typo.toml",
            "./typo.toml: writing to it would replace the scene's source",
        ),
    ] {
        let message = swathe(folder, arguments).unwrap_err();
        assert!(message.starts_with(&format!("error: {expected}")), "{message}");
    }
}

#[test]
#[cfg(unix)]
fn a_full_disk_or_a_kill_leaves_the_old_save_whole() {
    let folder = tempfile::tempdir().unwrap();
    hash(folder.path(), "boids --count 10 --ticks 1 --save game");
    let old = fs::read(folder.path().join("game")).unwrap();
    // Past the limit on a file's size, the system kills the process, or with the trap fails the write.
    for (trap, code) in [("", None), ("trap '' XFSZ;", Some(1))] {
        let script = format!(
            "{trap} ulimit -c 0; ulimit -f 16; exec \"$0\" run boids --count 5000 --ticks 1 --headless --save game"
        );
        let output = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_swathe")])
            .current_dir(&folder)
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), fs::read(folder.path().join("game")).unwrap() == old),
            (code, true)
        );
    }
}

/// The fixtures are from `swathe run SCENE --ticks 90 --save`, with the program of the first release.
/// So are the hashes 30 ticks later of `boids` and `particles`. The others follow today's rules of crowds and bodies.
#[test]
fn the_saves_of_the_first_release_load_whole_and_go_on() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    for (scene, later) in [
        ("boids", "4de277e32676b2ec"),
        ("battle", "46b1a1c86b575fe1"),
        ("particles", "03bca2ebc9f8fc3e"),
        ("pile", "4ae1ef6568338708"),
        ("crowd", "80c5e22869b687f1"),
    ] {
        let hash = |rest: &str| hash(&folder, &format!("release-{scene}.save {rest}"));
        assert!(hash("--ticks 30").ends_with(later), "{scene}");
        assert!(hash("--ticks 30 --rollback 2").ends_with(later), "{scene}");
    }
}

#[test]
fn a_scene_means_what_it_says_or_is_refused() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let outcome = |text: &str| {
        fs::write(folder.join("a.toml"), format!("[[entities]]\n{text}")).unwrap();
        let ran = swathe(folder, "run a.toml --headless --ticks 5 --save a.save");
        ran.and_then(|_| swathe(folder, "inspect a.save --rows 1")).unwrap_or_else(|error| error)
    };
    for (text, expected) in [
        ("Model.tint = 0xff8800", "tint: \"#ff8800\""),
        ("Model.tint = 0x0000ff", "tint: \"#0000ff\""),
        ("Model.tint = 0x00ff8800", "tint: \"#00ff8800\""),
        ("Model.tint = \"#FF8800\"", "tint: \"#ff8800\""),
        (
            "Emitter.colors = [0xff8800, '#00ff0080', 0x000000, 0xffffffff]",
            "(\"#ff8800\", \"#00ff0080\", \"#000000\", \"#ffffff\")",
        ),
        ("Model.tint = \"#f80\"", "a.toml:2: `Model.tint`: expected a colour of six"),
        ("Model.tint = 16746496", "expected a colour, as in"),
        ("Model.tint = { min = 0x000000, max = 0xffffff }", "expected a colour, as in"),
        ("Model.tint = [255, 136, 0]", "expected a colour, as in"),
        ("Walker.speed = 5", "Walker { speed: 5.0, turn_rate: 8.0 }"),
        ("Health.full = -5", "its `full` is at least 0"),
        ("Health = { now = 100 }", "Health { now: 100.0, full: 100.0 }"),
        ("Health.full = 7", "Health { now: 7.0, full: 7.0 }"),
        ("Agent = 0.5", "Agent { radius: 0.5,"),
        ("count = 9\nBoid = {}\nPosition = [0, 0, 0]\nVelocity = [1, 0, 0]", "Flock {"),
        ("Weapon = {}", "a `Weapon`, which does nothing without a `Team`"),
        ("Agent = {}\nFollow = \".\"", "no resource `Map`"),
        ("[resources.Battle]", "help: add a table `[resources."),
    ] {
        assert!(outcome(text).contains(expected), "{text}: {}", outcome(text));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn ctrl_c_ends_a_run_with_its_summary_and_its_save() {
    let folder = tempfile::tempdir().unwrap();
    let child = std::process::Command::new(env!("CARGO_BIN_EXE_swathe"))
        .args(
            "run boids --count 100 --headless --json --ticks 10000000 --save stopped.save"
                .split(' '),
        )
        .current_dir(&folder)
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let catches_signals = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        // That of SIGTERM, which is set up last.
        u64::from_str_radix(mask.trim(), 16).unwrap() & 1 << 14 != 0
    };
    while !catches_signals() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), std::fs::read_dir(&folder).unwrap().count()), (Some(130), 1));
    let whole = format!("boids --count 100 --ticks {}", report["ticks"].as_u64().unwrap() + 5);
    assert_eq!(hash(folder.path(), "stopped.save --ticks 5"), hash(folder.path(), &whole));
}
