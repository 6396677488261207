//! Particles under gravity, drag, an attractor and a floor. One in 120 dies in each tick, and as many are born.
//!
//! The other peers use Swathe's emitter and rules, in one loop, and test for the floor with a branch.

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

fn measure<W>(n: usize, mut world: W, mut tick: impl FnMut(&mut W), digest: impl Fn(&mut W) -> u64) -> Sample {
    (0..WARM_UP).for_each(|_| tick(&mut world));
    let mut watch = Stopwatch::default();
    watch.time(TICKS * n, || (0..TICKS).for_each(|_| tick(&mut world)));
    watch.sample(digest(&mut world))
}

pub fn sample(peer: &str, n: usize) -> Option<Sample> {
    match peer {
        "swathe" => {
            let (mut world, mut schedule) = (super::world(), Schedule::new().add(particles::systems()));
            world.spawn(emitter(n));
            world.spawn((ATTRACTOR.0, Position(ATTRACTOR.1)));
            world.spawn(Deflector::default());
            let sum = |world: &mut World| world.query::<&Particle>().iter().fold(0, |sum, particle| digest(sum, &particle));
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

    /// Moves a particle, and says whether it has died.
    fn rule() -> impl Fn(&mut Particle) -> bool + Copy {
        let ((attractor, centre), air, deflector, floor) = black_box((ATTRACTOR, Air::default(), Deflector::default(), Pose::default()));
        let normal = floor.rotation * Vec3::Y;
        let offset = normal.dot(floor.position);
        #[inline(always)]
        move |particle| {
            attractor.apply(centre, particle, DT);
            air.apply(particle, DT);
            if normal.dot(particle.position) < offset {
                deflector.apply(&floor, particle);
            }
            particle.left <= 0.0
        }
    }

    fn born(emitter: &mut Emitter) -> impl ExactSizeIterator<Item = (Particle, Fade)> + use<> {
        let first = Entity::from_bits(1 << 32).unwrap();
        emitter.advance(first, Pose::default(), DT).unwrap()
    }

    #[cfg(feature = "hecs")]
    pub fn hecs(n: usize) -> Sample {
        let (mut emitter, mut dead, rule) = (emitter(n), Vec::new(), rule());
        let tick = |world: &mut hecs::World| {
            for (entity, particle) in world.query_mut::<(hecs::Entity, &mut Particle)>() {
                if rule(particle) {
                    dead.push(entity);
                }
            }
            dead.drain(..).for_each(|entity| world.despawn(entity).unwrap());
            world.spawn_batch(born(&mut emitter));
        };
        measure(n, hecs::World::new(), tick, |world| world.query_mut::<&Particle>().into_iter().fold(0, digest))
    }

    #[cfg(feature = "bevy")]
    pub fn bevy(n: usize) -> Sample {
        use bevy_ecs::prelude::{Component, DetectChangesMut, Entity, World};

        #[derive(Component)]
        struct Moving(Particle);
        #[derive(Component)]
        struct Look(#[allow(dead_code, reason = "only drawing reads it")] Fade);

        let (mut world, mut emitter, mut dead, rule) = (World::new(), emitter(n), Vec::new(), rule());
        let mut query = world.query::<(Entity, &mut Moving)>();
        let tick = |world: &mut World| {
            query.iter_mut(world).for_each(|(entity, mut particle)| {
                if rule(&mut particle.bypass_change_detection().0) {
                    dead.push(entity);
                }
            });
            dead.drain(..).for_each(|entity| _ = world.despawn(entity));
            world.spawn_batch(born(&mut emitter).map(|(particle, fade)| (Moving(particle), Look(fade))));
        };
        measure(n, world, tick, |world| world.query::<&Moving>().iter(world).map(|moving| &moving.0).fold(0, digest))
    }
}
