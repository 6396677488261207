//! The window and the pictures of the `swathe` program.

#[path = "../../swathe-view/tests/support/mod.rs"]
mod support;

use std::path::Path;
use std::process::Command;

use support::{Display, has_adapter, wait_for};
use swathe::prelude::*;
use swathe_sim::combat::Orders;
use swathe_sim::selection::Selected;
use swathe_view::Picture;

fn swathe(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_swathe"));
    command.args(arguments.split(' ')).current_dir(folder);
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    command
}

fn hash(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().lines().last().unwrap().into()
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_it_says_so_in_a_line_and_runs_headless() {
    let mut command = swathe(Path::new("."), "run boids --count 100 --ticks 5");
    let note = String::from_utf8(command.output().unwrap().stderr).unwrap();
    assert!(
        note.starts_with("note: there is no display (neither") && note.lines().count() == 1,
        "{note}"
    );
    assert_eq!(hash(&mut command), hash(command.arg("--headless")));
}

#[test]
fn pictures_show_the_scene_and_change_no_result() {
    let Some(folder) = has_adapter().then(|| tempfile::tempdir().unwrap()) else { return };
    for scene in ["boids", "battle", "particles", "pile", "crowd"] {
        let mut command =
            swathe(folder.path(), &format!("run {scene} --count 2000 --ticks 7 --headless"));
        assert_eq!(
            hash(&mut command),
            hash(command.args("--screenshot a.png --record a.gif --size 240x160".split(' ')))
        );
        let picture = Picture::open(folder.path().join("a.png")).unwrap();
        let strong = |more: usize, less: usize| {
            picture
                .rgba()
                .chunks(4)
                .filter(|pixel| pixel[more] > pixel[less].saturating_add(70))
                .count()
        };
        assert!(
            picture.size() == [240, 160] && strong(0, 2) > 100 && strong(2, 0) > 100,
            "{scene}"
        );
        assert!(
            std::fs::read(folder.path().join("a.gif")).unwrap().starts_with(b"GIF89a\xf0\0\xa0\0")
        );
    }
}

#[test]
fn a_window_with_no_input_ends_as_a_headless_run_does_and_the_pointer_scatters_the_flock() {
    let Some((display, folder)) = Display::start().zip(tempfile::tempdir().ok()) else { return };
    let command = || swathe(folder.path(), "run boids --count 3000 --size 900x400");
    let (mut game, _) = display.open(command().args(["--ticks", "60"]));
    let summary = std::io::read_to_string(game.0.stdout.take().unwrap()).unwrap();
    assert!(summary.contains(&hash(command().args(["--ticks", "60", "--headless"]))), "{summary}");

    let (_game, _) = display.open(&mut command());
    let boids = || {
        display.screen()[185..215]
            .iter()
            .flat_map(|row| &row[435..465])
            .filter(|pixel| pixel.iter().any(|&part| part > 60))
            .count()
    };
    wait_for("a flock", || boids() > 200);
    display.xdotool("mousemove 450 200");
    wait_for("a hole in it", || boids() == 0 && display.screen()[0][899] != [0; 3]);
}

#[test]
fn a_drag_selects_units_and_a_right_click_sends_them() {
    let Some((display, folder)) = Display::start().zip(tempfile::tempdir().ok()) else { return };
    let (mut game, _) = display
        .open(&mut swathe(folder.path(), "run battle --count 400 --size 900x500 --save end"));
    let green = || {
        display
            .screen()
            .iter()
            .flatten()
            .filter(|[red, green, blue]| *green > red.max(blue).saturating_add(30))
            .count()
    };
    wait_for("a frame", || display.screen()[250][600] != [0; 3]);
    display.xdotool("key F5 mousemove 450 120 mousedown 1 mousemove 500 400");
    wait_for("the rectangle", || green() > 100);
    display.xdotool("mouseup 1");
    wait_for("it to go", || green() == 0);
    display.xdotool("key F7");
    wait_for("selected units", || green() > 100);
    display.xdotool("mousemove 850 400 click 3 key F7");
    wait_for("the end", || {
        display.xdotool("sleep 0.5 key F7 sleep 0.5 key ctrl+q");
        game.0.try_wait().unwrap().is_some()
    });

    let mut world = World::new();
    swathe_sim::register(&mut world)
        .and_then(|()| world.load_file(folder.path().join("end")))
        .unwrap();
    let sent: Vec<_> = world
        .query_filtered::<&swathe_sim::selection::Sent, (With<Selected>, With<Orders>)>()
        .iter()
        .map(|sent| sent.0)
        .collect();
    assert!(
        sent.len() > 5
            && sent.iter().all(|point| point.distance(sent[0]) < 20.0)
            && sent[0].x > 10.0,
        "{sent:?}"
    );
}

#[test]
fn boids_and_particles_run_on_the_gpu_or_say_why_not() {
    let Some(folder) = has_adapter().then(|| tempfile::tempdir().unwrap()) else { return };
    let run = |arguments: &str| {
        swathe(folder.path(), &format!("run {arguments} --gpu --headless --ticks 4 --json"))
    };
    for scene in ["boids --count 2000", "particles --count 2000"] {
        let report: serde_json::Value = serde_json::from_str(&hash(run(scene).args([
            "--screenshot",
            "a.png",
            "--size",
            "240x160",
        ])))
        .unwrap();
        assert!(report["adapter"].as_str().is_some_and(|name| !name.is_empty()), "{report}");
        let picture = Picture::open(folder.path().join("a.png")).unwrap();
        assert!(picture.rgba().chunks(4).filter(|pixel| pixel[0] > 100).count() > 200, "{scene}");
    }
    for (command, expected) in [
        (&mut run("pile"), "this scene has neither"),
        (run("boids").env("WGPU_BACKEND", "noop"), "--gpu: there is no graphics adapter"),
    ] {
        let output = command.output().unwrap();
        assert!(
            output.status.code() == Some(1)
                && String::from_utf8_lossy(&output.stderr).contains(expected),
            "{output:?}"
        );
    }
}

#[test]
fn a_window_runs_the_gpus_systems_to_the_same_hash() {
    let Some(display) = Display::start() else { return };
    let mut command =
        swathe(Path::new("."), "run particles --gpu --count 2000 --ticks 20 --size 320x200");
    assert_eq!(hash(command.env("DISPLAY", &display.name)), hash(command.arg("--headless")));
}
