//! Random schedules over random worlds give the result of the serial, unfused run.

use std::fmt::Write;

use swathe::logic::{self, Context, Logic};
use swathe::prelude::*;

use crate::common::*;

#[derive(Component, Clone, Copy, Debug)]
#[component(split)]
pub struct Body(Vec3, f32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
pub struct Link(Entity);

#[derive(Component, Clone, Copy, Debug)]
pub struct Counter(u32);

#[derive(Resource, Total, Clone, Copy, Debug)]
pub struct Sum(f32, u32);

#[derive(Resource, Clone, Copy, Debug)]
pub struct Mix(u64);

#[derive(Event, Clone, Copy, Debug)]
pub struct Ping(Entity, u32);

impl Mix {
    fn add(&mut self, value: u64) {
        self.0 = (self.0 ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    }
}

struct Shove(f32);

impl Effect for Shove {
    type Target = Body;

    fn apply(&self, body: &mut Body) {
        body.1 = body.1 * 0.75 + self.0;
    }
}

impl Logic for Counter {
    fn update(&mut self, context: &mut Context) -> swathe::Result {
        self.0 += 1;
        context.resource_mut::<Mix>()?.add(self.0.into());
        let born = context.commands().spawn(A(self.0));
        context.send(Ping(born, self.0));
        Ok(())
    }
}

#[kernel]
fn drift(body: &mut Body, a: Option<&A>) {
    body.0 += Vec3::splat(body.1 * 0.1 + a.map_or(0.3, |a| (a.0 % 7) as f32));
}

#[kernel]
fn stir(a: &mut A, b: &B, mix: Res<Mix>) {
    a.0 = a.0.wrapping_mul(31).wrapping_add(b.0) ^ mix.0 as u32;
}

#[kernel]
fn fold(b: &mut B, body: &Body, sum: Res<Sum>, _: Without<Tag>) {
    b.0 = b.0.rotate_left(3) ^ body.0.x.to_bits() ^ sum.0.to_bits();
}

#[kernel]
fn tagged(b: &mut B, _: With<Tag>) {
    b.0 = b.0.wrapping_mul(3).wrapping_add(1);
}

#[kernel]
fn peek(a: &mut A, link: &Link, bodies: Query<&Body>) {
    a.0 ^= bodies.get(link.0).map_or(1, |body| body.1.to_bits());
}

#[kernel]
fn weigh(body: &Body, mut sum: Reduce<Sum>) {
    sum.add(Sum(body.0.y * 0.001, 1));
}

#[kernel]
fn shove(link: &Link, a: &A, mut shoves: Effects<Shove>) {
    shoves.send(link.0, Shove((a.0 % 100) as f32 * 0.01));
}

#[kernel]
fn churn(entity: Entity, a: &A, mut commands: ParCommands, mut pings: EventWriter<Ping>) {
    match a.0 % 64 {
        0 | 1 => commands.despawn(entity),
        2 => commands.spawn((A(a.0 / 64), B(1), Link(entity))),
        3 => commands.insert(entity, Tag),
        4 => commands.remove::<Tag>(entity),
        5 => commands.spawn_linked(|[x, y]| ((Link(y), A(7)), (Link(x), Body(Vec3::X, 1.0)))),
        6 => pings.send(Ping(entity, a.0)),
        _ => {}
    }
}

fn listen(mut pings: EventReader<Ping>, mut mix: ResMut<Mix>) {
    pings.read().for_each(|ping| mix.add(ping.0.to_bits() ^ u64::from(ping.1)));
}

fn breed(mut count: Local<u32>, mut commands: Commands, mut pings: EventWriter<Ping>) {
    *count += 1;
    let parent = commands.spawn((Body(Vec3::Y, 2.0), B(*count)));
    commands.spawn((A(*count), Link(parent)));
    pings.send(Ping(parent, *count));
}

fn cull(mut all: Query<(Entity, &B)>, mut commands: ParCommands, mut mix: ResMut<Mix>) {
    let mut seen = Vec::new();
    all.par_for_each_with((&mut commands, &mut seen), |(entity, b), (mut commands, mut seen)| {
        if b.0 % 97 == 0 {
            commands.despawn(entity);
            seen.push(entity);
        }
    });
    seen.iter().for_each(|entity| mix.add(entity.to_bits()));
}

fn average(mut bodies: Query<&Body>, mut sum: ResMut<Sum>) {
    sum.0 = sum.0 * 0.5 + bodies.par_sum(|body| body.1);
}

fn follow(links: Query<(Entity, &Link), Changed<Link>>, mut mix: ResMut<Mix>) {
    links.iter().for_each(|(entity, link)| mix.add(entity.to_bits() ^ link.0.to_bits() << 1));
}

fn census(world: &mut World) -> swathe::Result {
    let len = world.len() as u64;
    world.resource_mut::<Mix>()?.add(len);
    Ok(())
}

pub fn random_schedule(mut random: Random) -> Schedule {
    let (mut schedule, mut stage) = (Schedule::new(), 0);
    for index in 0..3 + random.below(14) {
        let all = [
            drift.into_systems(),
            stir.into_systems(),
            fold.into_systems(),
            tagged.into_systems(),
            peek.into_systems(),
            weigh.into_systems(),
            shove.into_systems(),
            churn.into_systems(),
            listen.into_systems(),
            breed.into_systems(),
            cull.into_systems(),
            average.into_systems(),
            follow.into_systems(),
            census.into_systems(),
            logic::update::<Counter>.into_systems(),
        ];
        let among = if random.chance(0.5) { 8 } else { all.len() as u32 };
        let system = all[random.below(among) as usize].clone().label(index.to_string());
        let system = match random.below(10) {
            0 => system.every(2),
            1 => system.run_if(|mix: Res<Mix>| mix.0 & 4 == 0),
            2 => system.run_if(|sum: Res<Sum>| sum.0.to_bits() & 1 == 0),
            3 => system.run_if(|all: Query<&B>| all.iter().next().is_some_and(|b| b.0 & 1 == 0)),
            4 if index > 0 => system.after(&*random.below(index).to_string()),
            _ => system,
        };
        stage += u32::from(random.chance(0.1));
        schedule = schedule.stage(stage.to_string()).add(system);
    }
    schedule
}

#[cfg(feature = "files")]
pub fn register(world: &mut World) {
    world.register::<Link>().and(world.register::<Tag>()).and(world.register::<Body>()).unwrap();
    world.register::<B>().and(world.register::<A>()).unwrap();
}

pub fn random_world(mut random: Random) -> World {
    let mut world = World::new();
    world.insert_resource(Mix(1));
    world.insert_resource(Sum(0.0, 0));
    let mut ids = vec![world.spawn(Counter(0))];
    for _ in 0..6 {
        let (count, kind) =
            ([0, 1, 255, 257, 2000, 9000][random.below(6) as usize], random.below(4));
        let parts: Vec<_> = (0..count)
            .map(|_| {
                let link = Link(ids[random.below(ids.len() as u32) as usize]);
                (
                    A(random.below(1 << 30)),
                    B(random.below(1 << 30)),
                    Body(random.unit_vec3(), 1.0),
                    link,
                )
            })
            .collect();
        let parts = parts.into_iter();
        ids.extend(match kind {
            0 => world.spawn_batch(parts),
            1 => world.spawn_batch(parts.map(|parts| (parts, Tag))),
            2 => world.spawn_batch(parts.map(|(a, b, _, link)| (a, b, link))),
            _ => world.spawn_batch(parts.map(|(_, b, body, _)| (b, body))),
        });
    }
    world
}

/// Every bit of every entity in order, and then the resources, events and failed commands.
fn state(world: &mut World) -> (u64, String) {
    let mut mix = Mix(0);
    let mut all = world.query::<(Entity, Option<&A>, Option<&B>, Option<&Body>, Option<&Link>)>();
    all.for_each(|(entity, a, b, body, link)| {
        let floats = body.map_or([0.0; 4], |body| body.0.extend(body.1).to_array());
        let words = [a.map_or(0, |a| a.0), b.map_or(0, |b| b.0)].into_iter();
        words.chain(floats.map(f32::to_bits)).for_each(|word| mix.add(word.into()));
        mix.add(entity.to_bits() ^ link.map_or(0, |link| link.0.to_bits() << 1));
    });
    let mut rest = format!("{:?} {:?}", world.resource::<Mix>(), world.resource::<Sum>());
    write!(rest, "{:?}", world.events::<Ping>()).unwrap();
    write!(rest, "{:?} {}", world.take_failed_commands(), world.spawn(())).unwrap();
    (mix.0, rest)
}

#[test]
fn no_thread_count_level_or_fusion_changes_a_result() {
    let (mut fused, mut side_by_side) = (0, 0);
    for seed in 0..40 {
        let play = |executor: &Executor, fuse: bool| {
            let mut world = random_world(Random::new(seed).key(0));
            let mut schedule = random_schedule(Random::new(seed).key(1)).fusion(fuse);
            world.set_executor(executor.clone());
            (0..4).for_each(|_| schedule.run(&mut world).unwrap());
            (state(&mut world), schedule.explain(&mut world).unwrap().systems)
        };
        let (expected, _) = play(&executors()[0], false);
        for (executor, fuse) in executors().iter().flat_map(|each| [(each, false), (each, true)]) {
            let (found, places) = play(executor, fuse);
            assert!(found == expected, "seed {seed}, {executor:?}, fused: {fuse}");
            fused += places.iter().filter(|place| place.group.is_some()).count();
            let pairs = places.windows(2).filter(|pair| pair[1].apart.is_some());
            side_by_side += pairs.filter(|pair| pair[0].wave == pair[1].wave).count();
        }
    }
    assert!(fused > 100 && side_by_side > 100, "{fused} fused, {side_by_side} side by side");
}

#[test]
fn tiles_that_are_fetched_ahead_give_the_same_result() {
    let play = |executor: &Executor, fuse: bool| {
        let mut world = random_world(Random::new(0));
        world.set_executor(executor.clone());
        world.spawn_batch((0..200_001).map(|n| (A(n), B(n), Body(Vec3::X, n as f32))));
        let mut schedule = Schedule::new().add((drift, stir, fold, weigh)).fusion(fuse);
        (0..2).for_each(|_| schedule.run(&mut world).unwrap());
        state(&mut world)
    };
    let expected = play(&executors()[0], false);
    assert!(executors().iter().all(|executor| play(executor, true) == expected));
}
