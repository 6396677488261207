//! Drives a real window with real key and mouse events. It has its own `main`, since a window needs that thread,
//! and runs itself as the game.

mod support;

use std::io::{BufRead, BufReader};
use std::process::Command;
use std::sync::{Arc, Mutex};

use support::{Display, wait_for};
use swathe::prelude::*;
use swathe_sim::input::{self, Button, Input};
use swathe_view::{Camera, Color, Frame, Gpu, Material, Scenery, Shape, Viewer};

#[derive(Component)]
struct Block(Vec3);

/// D moves the block a step, and a click on it says so.
fn game() -> (World, Schedule) {
    let mut world = World::new();
    world.insert_resource(Time::default());
    world.spawn(Block(Vec3::ZERO));
    let play = |input: Res<Input>, mut blocks: Query<&mut Block>| {
        blocks.for_each(|block| block.0.x += f32::from(input.pressed(Button::D)) * 3.0);
        input.picked(Button::MouseLeft).into_iter().for_each(|entity| println!("picked {entity}"));
    };
    (world, Schedule::new().add((play, |time: Res<Time>| println!("tick {}", time.tick))))
}

fn play() {
    let ((mut world, mut schedule), mut scenery) = (game(), Scenery::default());
    (scenery.ground, scenery.horizon, scenery.sky) =
        (None, Color::hex(0x0000ff), Color::hex(0x0000ff));
    scenery.haze = 0.0;
    world.insert_resource(scenery);
    world.insert_resource(Camera::looking(Vec3::Z * 12.0, Vec3::ZERO));
    let tools = |frame: Res<Frame>, gpu: Res<Gpu>, camera: Res<Camera>, time: Res<Time>| {
        if frame.input.pressed(Button::X) {
            gpu.device.destroy();
        }
        println!(
            "frame {} at {}, turned {}, eye {:.0}",
            frame.size,
            time.tick,
            camera.yaw != 0.0,
            camera.eye()
        );
    };
    let fly = |frame: Res<Frame>, mut camera: ResMut<Camera>| {
        if frame.input.pressed(Button::F) {
            camera.control = swathe_view::camera::Control::Fly;
        }
    };
    let red = Shape::Cube.model().with_material(Material::UNLIT).with_tint(Color::hex(0xff0000));
    let viewer = Viewer::new().size(400, 300).inspector_closed().each_frame((tools, fly));
    let mut viewer = viewer
        .show::<&Block>(move |block, canvas| canvas.draw(red, Affine::from_translation(block.0)));
    let played = viewer.run(&mut world, &mut schedule).unwrap();

    let (mut again, mut its_schedule) = game();
    for tick in 0..played.tick() {
        input::feed(&mut again, played.recording().events(tick));
        its_schedule.run(&mut again).unwrap();
    }
    again.remove_resource::<Input>().unwrap();
    assert_eq!(again.hash(), world.hash());
    assert_eq!(viewer.ticks(3).run(&mut world, &mut schedule).unwrap().tick(), 3);
}

/// With no inspector, its keys do nothing. The window closes itself 30 ticks after the last of them.
fn play_bare() {
    let ((mut world, mut schedule), mut pressed) = (game(), None);
    let close = move |mut frame: ResMut<Frame>, time: Res<Time>| {
        pressed = frame.input.pressed(Button::F5).then_some(time.tick).or(pressed);
        frame.close = pressed.is_some_and(|pressed| time.tick > pressed + 30);
    };
    let (closed, farewell) = std::sync::mpsc::sync_channel(1);
    let viewer =
        Viewer::new().size(400, 300).inspector(false).each_frame(swathe::system::pinned(close));
    let mut viewer =
        viewer.on_close(move |world| world.hash().map(|hash| closed.send(hash).unwrap()));
    let played = viewer.run(&mut world, &mut schedule).unwrap();
    assert_eq!((played.bytes(), farewell.try_recv().ok()), (0, world.hash().ok()));
}

/// The device is lost while it alone has a counter: between frames, and then within a tick.
fn play_on_gpu() {
    #[derive(Component, Clone, Copy)]
    struct Count(u32);

    for (has_timeline, within_tick) in [(true, false), (true, true), (false, false)] {
        let (mut world, has_struck) = (World::new(), Arc::new(Mutex::new(false)));
        world.insert_resource(Time::default());
        let counter = world.spawn(Count(0));
        let strike = |now: bool| {
            let has_struck = has_struck.clone();
            move |gpu: Res<Gpu>, time: Res<Time>| {
                if now
                    && time.tick >= 10
                    && !std::mem::replace(&mut *has_struck.lock().unwrap(), true)
                {
                    gpu.device.destroy();
                }
            }
        };
        let count = || swathe_gpu::Compute::new("count").write::<Count>("count").body("count++;");
        let mut schedule = Schedule::new().add((count(), strike(within_tick), count()));
        let viewer = Viewer::new().size(100, 100).ticks(200).each_frame(strike(!within_tick));
        let mut viewer =
            if has_timeline { viewer.inspector_closed() } else { viewer.inspector(false) };
        match viewer.run(&mut world, &mut schedule) {
            Ok(_) => assert!(has_timeline && world.get::<Count>(counter).unwrap().0 == 400),
            Err(error) => {
                assert!(!has_timeline && error.to_string().contains("no snapshot"), "{error}")
            }
        }
        assert!(*has_struck.lock().unwrap());
    }
}

fn drive_bare(display: &Display) {
    let (mut game, _) = display.open(Command::new(std::env::current_exe().unwrap()).arg("--bare"));
    let output = game.0.stdout.take().unwrap();
    std::thread::spawn(move || BufReader::new(output).lines().count());
    display.xdotool("key F1 key F5");
    wait_for("the end", || {
        game.0.try_wait().unwrap().inspect(|status| assert!(status.success())).is_some()
    });
}

fn drive(display: &Display, density: usize) {
    let mut program = Command::new(std::env::current_exe().unwrap());
    let (mut game, window) =
        display.open(program.arg("--play").env("WINIT_X11_SCALE_FACTOR", density.to_string()));
    let (said, output) =
        (Arc::new(Mutex::new(Vec::new())), BufReader::new(game.0.stdout.take().unwrap()));
    let sink = said.clone();
    std::thread::spawn(move || {
        output.lines().for_each(|line| sink.lock().unwrap().push(line.unwrap()))
    });
    let latest = |start: &str| {
        said.lock()
            .unwrap()
            .iter()
            .rfind(|line| line.starts_with(start))
            .cloned()
            .unwrap_or_default()
    };
    let count =
        |start: &str| said.lock().unwrap().iter().filter(|line| line.starts_with(start)).count();
    let more = |start: &str, before: usize| wait_for(start, || count(start) > before + 10);
    let hear = |start: &str, text: &str| wait_for(text, || latest(start).contains(text));
    let pixel = |x: usize, y: usize| display.screen()[y * density][x * density];
    let see = |x, y, color| wait_for(&format!("{color:?} at {x}, {y}"), || pixel(x, y) == color);
    let (send, at) = (
        |text: &str| drop(display.xdotool(text)),
        |x: usize, y: usize| format!("mousemove {} {}", x * density, y * density),
    );
    let (red, blue) = ([255, 0, 0], [0, 0, 255]);

    see(200, 150, red);
    see(399, 299, blue);
    send("key d");
    see(290, 150, red);
    see(200, 150, blue);
    send(&format!("{} click 1", at(290, 150)));
    hear("picked", "0v1");

    send("key F5");
    more("frame", count("frame"));
    let paused = latest("frame");
    more("frame", count("frame"));
    assert_eq!(latest("frame"), paused);
    send("key F7");
    wait_for("a step", || latest("frame") != paused);
    send("key F6");
    hear("frame", &paused);
    send("key F5 key F1");
    wait_for("the inspector", || pixel(3, 150) != blue);
    send("key F1");
    see(3, 150, blue);

    send(&format!("windowsize {window} {} {}", 500 * density, 200 * density));
    hear("frame", "[500, 200]");
    see(310, 100, red);
    see(499, 199, blue);
    send(&format!("windowunmap --sync {window}"));
    see(310, 100, [0; 3]);
    more("tick", count("tick"));
    send(&format!("windowmap --sync {window} windowfocus --sync {window}"));
    see(310, 100, red);
    send("key x");
    more("frame", count("frame"));
    send("key d");
    see(370, 100, red);

    send("key f keydown e");
    wait_for("the camera to rise", || !latest("frame").contains("eye [0, 0,"));
    send(&format!("keyup e {} mousedown 3 {} mouseup 3", at(20, 20), at(60, 20)));
    hear("frame", "turned true");
    send("key ctrl+q");
    wait_for("the end", || {
        game.0.try_wait().unwrap().inspect(|status| assert!(status.success())).is_some()
    });
}

fn main() {
    if std::env::args().any(|argument| argument == "--play") {
        return play();
    }
    if std::env::args().any(|argument| argument == "--bare") {
        return play_bare();
    }
    if std::env::args().any(|argument| argument == "--gpu") {
        return play_on_gpu();
    }
    if let Some(display) =
        std::env::args().all(|argument| argument != "--list").then(Display::start).flatten()
    {
        let mut program = Command::new(std::env::current_exe().unwrap());
        program
            .arg("--gpu")
            .env("DISPLAY", &display.name)
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("WAYLAND_SOCKET");
        assert!(program.status().unwrap().success());
        println!("test a_window_plays_again_what_a_lost_device_had_or_says_that_it_cannot ... ok");
        drive_bare(&display);
        println!("test a_window_with_no_inspector_keeps_no_timeline_and_ignores_its_keys ... ok");
        for density in [1, 2] {
            drive(&display, density);
            println!(
                "test a_window_at_density_{density}_plays_pauses_resizes_recovers_and_replays ... ok"
            );
        }
    }
}
