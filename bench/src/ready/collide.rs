//! All contacts among spheres that drift through one another, each touching two on average. Neither peer sends events.

use swathe::prelude::*;
use swathe_sim::collision::{self, Collider, Collisions};
use swathe_sim::motion::{self, Position, Velocity};

use super::DT;
use crate::components::mix;
use crate::harness::{Sample, Stopwatch};

const WARM_UP: usize = 5;
const TICKS: usize = 20;

/// The place, the velocity and the radius of each.
fn spheres(n: usize) -> Vec<(Vec3, Vec3, f32)> {
    let (side, mut random) = ((n as f32 * 2.1).cbrt(), Random::new(1));
    (0..n)
        .map(|_| {
            (
                random.in_box(Vec3::ZERO, Vec3::splat(side)),
                random.unit_vec3() * 2.0,
                random.between(0.4, 0.6),
            )
        })
        .collect()
}

/// `pairs` gives the numbers of those that touch. Pairs that rounding could decide are left out of the checksum.
fn measure<W>(
    n: usize,
    mut world: W,
    mut tick: impl FnMut(&mut W),
    pairs: impl Fn(&W) -> Vec<[usize; 2]>,
) -> Sample {
    (0..WARM_UP).for_each(|_| tick(&mut world));
    let (mut watch, mut spheres) = (Stopwatch::default(), spheres(n));
    watch.time(TICKS * n, || (0..TICKS).for_each(|_| tick(&mut world)));
    (0..WARM_UP + TICKS)
        .for_each(|_| spheres.iter_mut().for_each(|sphere| sphere.0 += sphere.1 * DT));
    let clear = |&[a, b]: &[usize; 2]| {
        spheres[a].0.distance(spheres[b].0) < spheres[a].2 + spheres[b].2 - 1e-3
    };
    watch.sample(
        pairs(&world)
            .into_iter()
            .filter(clear)
            .fold(0, |sum, [a, b]| sum.wrapping_add(mix((a.min(b) * n + a.max(b)) as u64))),
    )
}

pub fn sample(peer: &str, n: usize) -> Option<Sample> {
    match peer {
        "swathe" => {
            let (mut world, mut schedule) =
                (super::world(), Schedule::new().add((motion::integrate, collision::systems())));
            world.spawn_batch(spheres(n).into_iter().map(|(at, velocity, radius)| {
                (Position(at), Velocity(velocity), Collider::sphere(radius).as_quiet())
            }));
            world.insert_resource(Collisions::default());
            let pairs = |world: &World| {
                let contacts = world.resource::<Collisions>().unwrap().contacts();
                contacts
                    .map(|contact| contact.entities.map(|entity| entity.index() as usize))
                    .collect()
            };
            Some(measure(n, world, |world| schedule.run(world).unwrap(), pairs))
        }
        #[cfg(feature = "rapier")]
        "rapier" => Some(rapier(n)),
        _ => None,
    }
}

/// Colliders without bodies, and with no margin for contacts to come.
#[cfg(feature = "rapier")]
fn rapier(n: usize) -> Sample {
    use rapier3d::prelude::{ActiveCollisionTypes, ColliderBuilder, PhysicsWorld};

    let (mut world, mut spheres) = (PhysicsWorld::new(), spheres(n));
    world.integration_parameters.normalized_prediction_distance = 0.0;
    let ball = |&(at, _, radius): &(Vec3, Vec3, f32)| {
        ColliderBuilder::ball(radius)
            .translation(at)
            .active_collision_types(ActiveCollisionTypes::all())
    };
    let handles: Vec<_> =
        spheres.iter().map(|sphere| world.colliders.insert(ball(sphere))).collect();
    let tick = |world: &mut PhysicsWorld| {
        for (sphere, &handle) in spheres.iter_mut().zip(&handles) {
            sphere.0 += sphere.1 * DT;
            world.colliders[handle].set_translation(sphere.0);
        }
        world.detect_collisions(&(), &());
    };
    measure(n, world, tick, |world| {
        let touching = world.contact_pairs().filter(|pair| pair.has_any_active_contact());
        touching
            .map(|pair| {
                [pair.collider1, pair.collider2].map(|handle| handle.into_raw_parts().0 as usize)
            })
            .collect()
    })
}
