//! Input, and the systems that act on it.

use swathe::prelude::*;
use swathe::rollback::SelfCheck;
use swathe_sim::boids::{self, Flock};
use swathe_sim::combat::Weapon;
use swathe_sim::input::InputEvent::{Clicked, Moved, Pressed, Released, Scrolled};
use swathe_sim::input::{self, Button, Input, InputEvent, Pointer, Recording};
use swathe_sim::motion::{Position, on_ground};
use swathe_sim::selection::{self, Selected, Sent};
use swathe_sim::{Ray, battle};

/// Straight down on a point of the ground.
fn over(x: f32, z: f32) -> InputEvent {
    let ray = Ray { origin: Vec3::new(x, 50.0, z), direction: Vec3::NEG_Y };
    Moved(Some(Pointer { position: Vec2::new(x, z), ray }))
}

fn click(button: Button, on: Option<Entity>) -> [InputEvent; 3] {
    [Pressed(button), Released(button), Clicked(button, on)]
}

#[test]
fn a_tap_between_two_ticks_is_not_lost_and_lasts_one_tick() {
    let mut world = World::new();
    let events = [
        over(1.0, 1.0),
        Pressed(Button::A),
        Released(Button::A),
        Released(Button::B),
        Scrolled(1.0),
        over(4.0, 3.0),
        Scrolled(2.0),
        Pressed(Button::D),
    ];
    input::feed(&mut world, events);
    let input = world.resource::<Input>().unwrap();
    assert!(
        input.pressed(Button::A)
            && input.released(Button::A)
            && !input.held(Button::A)
            && !input.released(Button::B)
    );
    assert_eq!(
        (input.motion(), input.scroll(), input.axis(Button::A, Button::D)),
        (Vec2::new(3.0, 2.0), 3.0, 1.0)
    );
    assert_eq!(world.events::<InputEvent>(), events);

    input::feed(&mut world, [Pressed(Button::D)]);
    let input = world.resource::<Input>().unwrap();
    assert!(input.held(Button::D) && !input.pressed(Button::D) && !input.pressed(Button::A));
    assert_eq!((input.motion(), input.scroll()), (Vec2::ZERO, 0.0));
}

#[test]
fn dragged_units_go_where_they_are_sent_and_a_saved_recording_replays_it_at_any_thread_count() {
    let mut recording = Recording::default();
    recording.record(1, [over(-9.0, -5.0), Pressed(Button::MouseLeft)]);
    recording.record(9, [Pressed(Button::Escape)]);
    recording.record(2, [over(-12.0, 5.0), Released(Button::MouseLeft)]);
    recording.record(4, [over(-11.0, -20.0)].into_iter().chain(click(Button::MouseRight, None)));
    let mut file = World::new();
    file.insert_resource(recording);
    file.load(&file.save().unwrap()).unwrap();
    let recording = file.resource::<Recording>().unwrap();
    assert_eq!(recording.events(9).count(), 0);

    let hashes = [1, 2, 8]
        .into_iter()
        .zip(Simd::supported().collect::<Vec<_>>().into_iter().cycle())
        .map(|(threads, level)| {
            let (mut world, mut check) = (World::new(), SelfCheck::new(2));
            world.set_executor(Executor::with_threads(threads).unwrap().with_simd(level).unwrap());
            battle::deploy(&mut world, 300, 1).unwrap();
            world.query::<&mut Weapon>().for_each(|weapon| weapon.damage = 0.0);
            let mut schedule = Schedule::new().add((selection::systems(), battle::systems()));
            for tick in 0..600 {
                input::feed(&mut world, recording.events(tick));
                if tick < 10 {
                    check.run(&mut schedule, &mut world)
                } else {
                    schedule.run(&mut world)
                }
                .unwrap();
            }
            let selected = world.query_ref::<(&Position, With<Selected>, Without<Sent>)>();
            let held = selected
                .iter()
                .filter(|unit| unit.0.0.distance(Vec3::new(-11.0, 0.0, -20.0)) < 4.0)
                .count();
            assert!((3..20).contains(&held), "{held}");
            world.hash().unwrap()
        });
    assert_eq!(hashes.collect::<std::collections::HashSet<_>>().len(), 1);
}

#[test]
fn a_click_selects_one_unit_shift_adds_and_a_click_on_nothing_clears() {
    let (mut world, mut schedule) =
        (World::new(), Schedule::new().add((selection::systems(), battle::systems())));
    battle::deploy(&mut world, 10, 1).unwrap();
    let units: Vec<_> = world.query_filtered::<Entity, With<Position>>().iter().collect();
    for (shift, on, expected) in [
        (false, Some(0), &units[..1]),
        (true, Some(1), &units[..2]),
        (false, Some(1), &units[1..2]),
        (false, None, &[]),
    ] {
        let shift = if shift { Pressed(Button::Shift) } else { Released(Button::Shift) };
        input::feed(
            &mut world,
            [shift, over(0.0, 0.0)]
                .into_iter()
                .chain(click(Button::MouseLeft, on.map(|at| units[at]))),
        );
        schedule.run(&mut world).unwrap();
        assert_eq!(
            world.query_filtered::<Entity, With<Selected>>().iter().collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn boids_clear_out_from_under_the_pointer_to_the_same_bits_at_every_level() {
    let run = |pointer, level| {
        let (mut world, flock, mut check) = (World::new(), Flock::new(700), SelfCheck::new(1));
        world.set_executor(Executor::with_threads(2).unwrap().with_simd(level).unwrap());
        world.spawn_batch(flock.scatter(700, 1));
        world.insert_resource(flock);
        world.insert_resource(Time::default());
        let mut schedule = Schedule::new().add((boids::flee(), boids::systems()));
        for _ in 0..30 {
            input::feed(&mut world, [pointer]);
            check.run(&mut schedule, &mut world).unwrap();
        }
        (
            world
                .query::<&Position>()
                .iter()
                .filter(|boid| on_ground(boid.0).length() < 0.5)
                .count(),
            world.hash().unwrap(),
        )
    };
    let (scared, calm) = (run(over(0.0, 0.0), Simd::Baseline), run(Moved(None), Simd::Baseline));
    assert!(scared.0 == 0 && calm.0 > 5, "{scared:?} {calm:?}");
    assert!(Simd::supported().all(|level| run(over(0.0, 0.0), level) == scared));
}
