//! The timeline.

use std::time::Duration;

use swathe::prelude::*;
use swathe_sim::boids::{self, Flock};
use swathe_sim::input::{Button, Input, InputEvent, Pointer};
use swathe_view::{Camera, Edit, Playback};

fn flock() -> (World, Schedule, Playback) {
    let (mut world, flock) = (World::new(), Flock::new(100));
    world.spawn_batch(flock.scatter(100, 1));
    world.insert_resource(flock);
    world.insert_resource(Time::default());
    world.insert_resource(Camera::top_down(Vec3::ZERO, 4.0));
    (world, Schedule::new().add((boids::flee(), boids::systems())), Playback::default())
}

fn set(name: &str, path: &str, value: f32) -> Edit {
    Edit { entity: None, name: name.into(), path: path.into(), value: value.into() }
}

#[test]
fn any_tick_that_is_sought_has_the_hash_that_it_had_whatever_was_played_edited_and_branched() {
    let ((mut world, mut schedule, mut playback), mut random, mut hashes) =
        (flock(), Random::new(4), vec![0]);
    for _ in 0..400 {
        hashes.resize(hashes.len().max(playback.tick() as usize + 1), 0);
        hashes[playback.tick() as usize] = world.hash().unwrap();
        match random.below(12) {
            0 => playback
                .edit(set("Flock", "cohesion", random.between(0.0, 30.0)), &mut world)
                .unwrap(),
            1 => {
                for _ in 0..4 {
                    let tick = u64::from(random.below(*playback.reach().end() as u32 + 1));
                    playback.seek(tick, &mut world, &mut schedule).unwrap();
                    assert_eq!(world.hash().unwrap(), hashes[tick as usize]);
                }
                playback
                    .seek(playback.reach().end().saturating_sub(3), &mut world, &mut schedule)
                    .unwrap();
            }
            _ => {
                let position = random.unit_vec2();
                let ray = world.resource::<Camera>().unwrap().ray(position, Vec2::ONE);
                playback.push(InputEvent::Moved(Some(Pointer { position, ray })));
                playback.step(&mut world, &mut schedule).unwrap();
                assert_eq!(*playback.reach().end(), playback.tick());
            }
        }
    }
    assert!(playback.tick() > 100);
}

#[test]
fn going_back_keeps_the_future_until_the_state_is_changed_and_leaves_no_key_stuck() {
    let (mut world, mut schedule, mut playback) = flock();
    playback.push(InputEvent::Pressed(Button::A));
    (0..20).for_each(|_| playback.step(&mut world, &mut schedule).unwrap());
    playback.seek(5, &mut world, &mut schedule).unwrap();
    playback.edit(set("Camera", "yaw", 1.0), &mut world).unwrap();
    playback.edit(set("Flock", "none", 1.0), &mut world).unwrap_err();
    assert!(playback.reach() == (0..=20) && world.resource::<Input>().unwrap().held(Button::A));
    playback.step(&mut world, &mut schedule).unwrap();
    assert!(playback.reach() == (0..=6) && !world.resource::<Input>().unwrap().held(Button::A));
}

#[test]
fn an_edit_that_makes_a_system_fail_pauses_until_it_is_put_right() {
    let (mut world, mut schedule, mut playback) = flock();
    playback.edit(set("Flock", "radius", 0.0), &mut world).unwrap();
    let hash = world.hash();
    playback.advance(Duration::from_secs(1), &mut world, &mut schedule).unwrap();
    assert!(
        playback.paused
            && world.hash() == hash
            && playback.failure().unwrap().to_string().contains("radius")
    );
    playback.edit(set("Flock", "radius", 1.0), &mut world).unwrap();
    playback.step(&mut world, &mut schedule).unwrap();
    assert_eq!((playback.tick(), playback.failure()), (1, None));

    world.resource_mut::<Flock>().unwrap().radius = 0.0;
    assert!(Playback::default().step(&mut world, &mut schedule).is_err());
}

#[test]
fn a_world_that_cannot_be_copied_still_plays_and_says_why_it_cannot_go_back() {
    #[derive(Component)]
    struct Socket(#[allow(dead_code)] String);

    let (mut world, mut schedule, mut playback) = flock();
    world.spawn(Socket(String::new()));
    (0..20).for_each(|_| playback.step(&mut world, &mut schedule).unwrap());
    playback.seek(0, &mut world, &mut schedule).unwrap();
    assert!(playback.tick() == 20 && playback.refusal().unwrap().to_string().contains("Socket"));
}

#[test]
fn an_edit_that_makes_a_system_panic_pauses_too() {
    let (mut world, mut schedule, mut playback) = flock();
    schedule.push(|flock: Res<Flock>| assert!(flock.cohesion < 99.0, "far too tight"));
    playback.edit(set("Flock", "cohesion", 100.0), &mut world).unwrap();
    let hash = world.hash();
    playback.step(&mut world, &mut schedule).unwrap();
    assert!(playback.paused && world.hash() == hash);
    assert!(playback.failure().unwrap().to_string().contains("far too tight"));
}

#[test]
fn after_a_load_the_past_is_gone_and_no_key_of_the_save_stays_down() {
    let (mut world, mut schedule, mut playback) = flock();
    playback.push(InputEvent::Pressed(Button::W));
    (0..20).for_each(|_| playback.step(&mut world, &mut schedule).unwrap());
    let save = world.save().unwrap();
    playback.push(InputEvent::Released(Button::W));
    (0..20).for_each(|_| playback.step(&mut world, &mut schedule).unwrap());

    world.load(&save).unwrap();
    let loaded = world.hash();
    playback.start_anew();
    playback.step(&mut world, &mut schedule).unwrap();
    assert!(!world.resource::<Input>().unwrap().held(Button::W));
    playback.seek(0, &mut world, &mut schedule).unwrap();
    assert_eq!((playback.reach(), world.hash()), (40..=41, loaded));
}

#[test]
fn the_timeline_counts_what_resources_hold_on_the_heap_and_a_forgetful_one_keeps_nothing() {
    let (mut world, mut schedule, mut playback) =
        (World::new(), Schedule::new(), Playback::default());
    world.insert_resource(vec!["x".repeat(100 << 20)]);
    (0..120).for_each(|_| playback.step(&mut world, &mut schedule).unwrap());
    assert_eq!((playback.bytes() >> 20, playback.reach()), (500, 60..=120));

    let mut playback = Playback::default();
    playback.forgetful = true;
    (0..20).for_each(|_| playback.step(&mut world, &mut schedule).unwrap());
    assert_eq!((playback.bytes(), playback.reach()), (0, 20..=20));
}
