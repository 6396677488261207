//! Schedules of many trivial systems, in each shape that the planner treats differently.

use std::sync::atomic::{AtomicU32, Ordering};

use swathe::Result;
use swathe::prelude::*;

use crate::Laps;

const TICKS: usize = 20;

/// Every system counts its runs in one of these three.
#[derive(Component)]
#[component(split)]
struct Runs(u32);

#[derive(Resource)]
struct Turns(usize);

static SHARED: AtomicU32 = AtomicU32::new(0);

#[derive(Event)]
struct Ping;

fn note() {
    SHARED.fetch_add(1, Ordering::Relaxed);
}

#[kernel]
fn writing_kernel(runs: &mut Runs) {
    runs.0 += 1;
}

#[kernel]
fn reading_kernel(_: &Runs) {
    note();
}

fn writer(mut all: Query<&mut Runs>) {
    all.for_each(|runs| runs.0 += 1);
}

fn reader(all: Query<&Runs>) {
    all.iter().for_each(|_| note());
}

fn keeper(mut runs: Local<u32>) {
    *runs += 1;
    note();
}

fn listener(mut pings: EventReader<Ping>) {
    pings.read().for_each(|_| note());
}

fn spawner(mut commands: Commands) {
    let brief = commands.spawn(());
    commands.despawn(brief);
    note();
}

/// A system that has to come at one of these places among `count`.
fn in_turn(places: std::ops::Range<usize>, count: usize) -> Systems {
    let system = move |mut turns: ResMut<Turns>| {
        assert!(places.contains(&(turns.0 % count)), "a system ran out of turn");
        turns.0 += 1;
    };
    system.into_systems()
}

fn copies<M>(system: impl IntoSystems<M>, count: usize) -> Schedule {
    Schedule::new().add(vec![system.into_systems(); count])
}

/// Listed backwards, so that every constraint moves its system.
fn chain(count: usize) -> Schedule {
    let link = |place: usize| {
        let system = in_turn(place..place + 1, count).label(place.to_string());
        if place == 0 { system } else { system.after(&*(place - 1).to_string()) }
    };
    Schedule::new().add((0..count).rev().map(link).collect::<Vec<_>>())
}

fn halves(count: usize) -> Schedule {
    let half = |first| vec![in_turn(first..first + count / 2, count); count / 2];
    Schedule::new().add((half(count / 2).after("early"), half(0).label("early")))
}

fn stages(count: usize) -> Schedule {
    (0..count).fold(Schedule::new(), |schedule, place| {
        schedule.stage(place.to_string()).add(in_turn(place..place + 1, count))
    })
}

pub fn run(count: usize, laps: &mut Laps) -> Result {
    type Build = fn(usize) -> Schedule;
    let shapes: [(&str, Build); 10] = [
        ("kernels that read", |count| copies(reading_kernel, count)),
        ("kernels that conflict", |count| copies(writing_kernel, count)),
        ("plain, that read", |count| copies(reader, count)),
        ("plain, that conflict", |count| copies(writer, count)),
        ("with a local each", |count| copies(keeper, count)),
        ("reading one event", |count| copies(listener, count)),
        ("with commands", |count| copies(spawner, count)),
        ("each after the last", chain),
        ("one half after the other", halves),
        ("a stage each", stages),
    ];
    for (shape, build) in shapes {
        let mut world = World::new();
        let entity = world.spawn(Runs(0));
        world.insert_resource(Turns(0));
        let mut schedule = laps.time(&format!("{shape}: plan"), count, || {
            let mut schedule = build(count);
            schedule.prepare(&mut world).map(|()| schedule)
        })?;
        for _ in 0..TICKS {
            world.send(Ping);
            laps.time(&format!("{shape}: run"), count, || schedule.run(&mut world))?;
        }
        let counted = world.get::<Runs>(entity)?.0 + SHARED.swap(0, Ordering::Relaxed);
        assert_eq!(counted as usize + world.resource::<Turns>()?.0, count * TICKS, "{shape}");
        assert_eq!((world.len(), world.take_failed_commands().len()), (1, 0), "{shape}");
    }
    Ok(())
}
