//! A small population that never stops changing, and uses every feature that keeps a list.

use swathe::Result;
use swathe::prelude::*;
use swathe::rollback::History;

use crate::{Laps, heap_bytes};

/// One is born and one dies in each tick, so this is also how long they live.
const POPULATION: u64 = 64;
const READINGS: usize = 10;
/// Lists may still reach a new longest length late in a run. A leak of a byte in each tick is more.
const SLACK_BYTES: usize = 16 << 10;

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Born(u64);

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
#[component(tracked)]
struct Score(u32);

#[derive(Component, Clone)]
#[component(sparse)]
struct Burning(u32);

#[derive(Component, Clone)]
struct Note(String);

#[derive(Component, Clone)]
#[component(relationship)]
struct Likes(Vec<Entity>);

#[derive(Event, Clone)]
struct Died;

#[derive(Event)]
struct Poke;

/// Each is counted by another route, and they have to agree.
#[derive(Resource, Clone, Default)]
struct Tally {
    added: u64,
    observed: u64,
    announced: u64,
    removed: u64,
    pokes: u64,
}

fn breed(all: Query<Entity, With<Born>>, time: Res<Time>, mut commands: Commands) {
    let child = commands.spawn((Born(time.tick), Score(0)));
    commands.spawn(ChildOf(child));
    let mut random = Random::new(time.tick);
    for _ in 0..2 {
        if let Some(other) = all.iter().nth(random.below(POPULATION as u32) as usize) {
            commands.link::<Likes>(child, other);
            commands.trigger(other, Poke);
        }
    }
}

#[kernel]
fn live(
    (me, born, score): (Entity, &Born, &mut Score),
    time: Res<Time>,
    mut deaths: EventWriter<Died>,
    mut commands: ParCommands,
) {
    let age = time.tick - born.0;
    score.0 += u32::from(age.is_multiple_of(16));
    if age == POPULATION {
        deaths.send(Died);
        commands.despawn(me);
    } else if age == 1 + born.0 % 7 {
        commands.insert(me, (Burning(0), Note(born.0.to_string())));
    } else if age == 20 + born.0 % 5 {
        commands.remove::<Burning>(me);
    } else if age == 40 && born.0.is_multiple_of(2) {
        commands.remove::<Note>(me);
    }
}

#[kernel]
fn burn(fire: &mut Burning) {
    fire.0 += 1;
}

fn count_scores(added: Query<(), Added<Score>>, scores: Index<Score>, mut tally: ResMut<Tally>) {
    tally.added += added.len() as u64;
    assert!(scores.count(&Score(0)) <= 16);
}

fn count_deaths(
    mut deaths: EventReader<Died>,
    mut removals: EventReader<Removed<Score>>,
    mut tally: ResMut<Tally>,
) {
    tally.announced += deaths.read().count() as u64;
    tally.removed += removals.read().count() as u64;
}

fn mourn(_: OnRemove<Born>, mut tally: ResMut<Tally>) {
    tally.observed += 1;
}

fn flinch(_: On<Poke>, mut pokes: Local<u64>, mut tally: ResMut<Tally>) {
    (*pokes, tally.pokes) = (*pokes + 1, tally.pokes + 1);
}

/// What a host does now and then. None of it may leave anything behind.
fn meddle(world: &mut World) -> Result {
    let observer = world.observe(flinch)?;
    world.unobserve(observer);
    let peek = |mut deaths: EventReader<Died>, _: Query<(), Changed<Score>>| _ = deaths.read();
    Schedule::new().transient().add(peek).run(world)
}

pub fn run(ticks: usize, laps: &mut Laps) -> Result {
    let mut readings = Vec::with_capacity(READINGS);
    let (before, mut world, mut history) = (heap_bytes(), World::new(), History::new(8));
    world.insert_resource(Time::default());
    world.insert_resource(Tally::default());
    world.observe((mourn, flinch))?;
    let schedule = Schedule::new().add((breed, live, burn));
    let mut schedule = schedule.stage("count").add((count_scores, count_deaths.every(9)));

    laps.time("churn, with a snapshot of each", ticks, || {
        for tick in 0..ticks as u64 {
            if tick % 100 == 99 {
                meddle(&mut world)?;
            }
            history.record(tick, &world)?;
            schedule.run(&mut world)?;
            if tick % 100 == 50 {
                let hash = world.hash()?;
                history.restore(tick - 3, &mut world)?;
                (0..4).try_for_each(|_| schedule.run(&mut world))?;
                assert_eq!(world.hash()?, hash, "the replay of tick {tick} differs");
            }
            if (tick as usize + 1).is_multiple_of(ticks / READINGS) {
                readings.push(heap_bytes() - before);
            }
        }
        Result::Ok(())
    })?;

    let (tally, ticks) = (world.resource::<Tally>()?.clone(), ticks as u64);
    // The rare reader last ran on a multiple of nine.
    let heard = (ticks - 1) / 9 * 9 + 1 - POPULATION;
    assert_eq!((tally.added, tally.observed), (ticks, ticks - POPULATION));
    assert_eq!((tally.announced, tally.removed), (heard, heard));
    assert!((2 * (ticks - POPULATION)..2 * ticks).contains(&tally.pokes));
    assert_eq!((world.len() as u64, world.take_failed_commands().len()), (2 * POPULATION, 0));
    assert!(
        world.query::<(&Born, &Note)>().iter().all(|(born, note)| note.0.parse() == Ok(born.0))
    );

    println!("heap bytes after each tenth of {ticks} ticks: {readings:?}");
    let (early, last) = (readings[READINGS / 5 - 1], readings[READINGS - 1]);
    assert!(last <= early + SLACK_BYTES, "memory does not level off: {early}, then {last} bytes");
    Ok(())
}
