//! Particles under gravity, drag, an attractor and a floor. One in 120 dies in each tick, and as many are born.
//!
//! The other peers use Swathe's emitter and rules over their columns' slices, with a loop for each rule over a strip
//! that stays in the cache. One loop for all the rules is a longer chain of latencies, and is slower.

use swathe::prelude::*;
use swathe_sim::motion::Position;
use swathe_sim::particles::{self, Air, Attractor, Deflector, Emitter, Particle};

use crate::components::mix;
use crate::harness::{Sample, Stopwatch};

/// The longest life, after which the number alive is steady.
const WARM_UP: usize = 180;
const TICKS: usize = 30;
const ATTRACTOR: (Attractor, Vec3) = (Attractor::new(40.0, 1.0), Vec3::new(2.0, 3.0, 0.0));

fn emitter(n: usize) -> Emitter {
    let mut emitter = Emitter::stream(n as f32 / 2.0);
    emitter.life = [1.0, 3.0];
    emitter
}

fn digest(sum: u64, particle: &Particle) -> u64 {
    let parts = particle.position.to_array().into_iter().chain(particle.velocity.to_array());
    sum.wrapping_add(parts.fold(0, |hash, part| mix(hash ^ u64::from((part + 0.0).to_bits()))))
}

fn measure<W>(
    n: usize,
    mut world: W,
    mut tick: impl FnMut(&mut W),
    digest: impl Fn(&mut W) -> u64,
) -> Sample {
    (0..WARM_UP).for_each(|_| tick(&mut world));
    let mut watch = Stopwatch::default();
    watch.time(TICKS * n, || (0..TICKS).for_each(|_| tick(&mut world)));
    watch.sample(digest(&mut world))
}

pub fn sample(peer: &str, n: usize) -> Option<Sample> {
    match peer {
        "swathe" => {
            let (mut world, mut schedule) =
                (super::world(), Schedule::new().add(particles::systems()));
            world.spawn(emitter(n));
            world.spawn((ATTRACTOR.0, Position(ATTRACTOR.1)));
            world.spawn(Deflector::default());
            let sum = |world: &mut World| {
                world.query::<&Particle>().iter().fold(0, |sum, particle| digest(sum, &particle))
            };
            Some(measure(n, world, |world| schedule.run(world).unwrap(), sum))
        }
        #[cfg(feature = "hecs")]
        "hecs" => Some(others::hecs(n)),
        #[cfg(feature = "bevy")]
        "bevy" => Some(others::bevy(n)),
        _ => None,
    }
}

#[cfg(any(feature = "hecs", feature = "bevy"))]
mod others {
    use std::hint::black_box;

    use swathe_sim::Pose;
    use swathe_sim::particles::Fade;

    use super::super::DT;
    use super::*;

    /// Moves some particles, and reports the rows of those that have died.
    #[inline(never)]
    fn fly<T>(
        rows: &mut [T],
        particle: impl Fn(&mut T) -> &mut Particle + Copy,
        mut died: impl FnMut(usize),
    ) {
        let ((attractor, centre), air, deflector, normal, offset) =
            black_box((ATTRACTOR, Air::default(), Deflector::default(), Vec3::Y, 0.0));
        for (number, strip) in rows.chunks_mut(256).enumerate() {
            strip
                .iter_mut()
                .map(particle)
                .for_each(move |particle| attractor.apply(centre, particle, DT));
            strip.iter_mut().map(particle).for_each(move |particle| air.apply(particle, DT));
            for (row, particle) in strip.iter_mut().map(particle).enumerate() {
                if normal.dot(particle.position) < offset {
                    deflector.apply(normal, offset, particle);
                }
                if particle.left <= 0.0 {
                    died(number * 256 + row);
                }
            }
        }
    }

    fn born(emitter: &mut Emitter) -> impl ExactSizeIterator<Item = (Particle, Fade)> + use<> {
        let first = Entity::from_bits(1 << 32).unwrap();
        emitter.advance(first, Pose::default(), DT).unwrap()
    }

    #[cfg(feature = "hecs")]
    pub fn hecs(n: usize) -> Sample {
        let (mut emitter, mut dead) = (emitter(n), Vec::new());
        let tick = |world: &mut hecs::World| {
            for archetype in world.archetypes() {
                if let Some(mut column) = archetype.get::<&mut Particle>() {
                    fly(&mut column, |particle| particle, |row| dead.push(archetype.ids()[row]));
                }
            }
            for id in dead.drain(..) {
                // SAFETY: the id is that of a living entity.
                world.despawn(unsafe { world.find_entity_from_id(id) }).unwrap();
            }
            world.spawn_batch(born(&mut emitter));
        };
        measure(n, hecs::World::new(), tick, |world| {
            world.query_mut::<&Particle>().into_iter().fold(0, digest)
        })
    }

    #[cfg(feature = "bevy")]
    pub fn bevy(n: usize) -> Sample {
        use bevy_ecs::prelude::{Component, Entity, World};

        #[derive(Component)]
        struct Moving(Particle);
        #[derive(Component)]
        struct Look(#[allow(dead_code, reason = "only drawing reads it")] Fade);

        let (mut world, mut emitter, mut dead) = (World::new(), emitter(n), Vec::new());
        let mut query = world.query::<(Entity, &mut Moving)>();
        let tick = |world: &mut World| {
            for (entities, mut column) in query.contiguous_iter_mut(world).expect("table storage") {
                fly(
                    column.bypass_change_detection(),
                    |moving| &mut moving.0,
                    |row| dead.push(entities[row]),
                );
            }
            dead.drain(..).for_each(|entity| _ = world.despawn(entity));
            world.spawn_batch(
                born(&mut emitter).map(|(particle, fade)| (Moving(particle), Look(fade))),
            );
        };
        measure(n, world, tick, |world| {
            world.query::<&Moving>().iter(world).map(|moving| &moving.0).fold(0, digest)
        })
    }
}
