//! Contacts between spheres, capsules, boxes and planes, and a solver that keeps spheres and capsules apart.
//!
//! ```
//! use swathe::prelude::*;
//! use swathe_sim::collision::{self, Body, Collider, Collisions};
//! use swathe_sim::transform::Transform;
//!
//! let mut world = World::new();
//! world.insert_resource(Time::fixed(60));
//! world.insert_resource(Collisions::default());
//! world.spawn(Collider::plane());
//! let ball = world.spawn((Transform::from_translation(Vec3::Y * 3.0), Collider::sphere(0.5), Body::new(1.0)));
//!
//! let mut schedule = Schedule::new().add(collision::systems());
//! for _ in 0..120 {
//!     schedule.run(&mut world)?;
//! }
//! assert!((world.get::<Transform>(ball)?.translation.y - 0.5).abs() < 0.01);
//! assert_eq!(world.resource::<Collisions>()?.contacts().count(), 1);
//! # Ok::<(), swathe::Error>(())
//! ```

mod body;
mod boxes;
mod broad_phase;
mod cast;
mod collisions;
mod contacts;
mod narrow_phase;
mod shape;
mod solver;

pub use body::{Body, Physics};
pub use collisions::{Collisions, Hit};
pub use contacts::Contact;
pub use shape::{Collider, Solid, SolidKind};
use swathe::prelude::*;
use swathe::query::{QueryData, QueryFilter};

use crate::Result;
use crate::boids::Boid;
use crate::spatial::place::{Ancestors, Place, Placement};
use crate::spatial::{Heading, Pose, Position, Transform, Velocity};
use shape::Item;

/// The event that two colliders have begun to touch. The lesser id comes first.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq)]
#[event(name = "swathe::Entered")]
pub struct Entered(pub Entity, pub Entity);

/// The event that two have parted, or that one of them is gone. The lesser id comes first.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq)]
#[event(name = "swathe::Left")]
pub struct Left(pub Entity, pub Entity);

macro_rules! between {
    ($($Event:ident),+) => {$(
        impl $Event {
            /// The two in the order of the queries, if each matches one.
            pub fn between(
                &self,
                first: &Query<impl QueryData, impl QueryFilter>,
                second: &Query<impl QueryData, impl QueryFilter>,
            ) -> Option<(Entity, Entity)> {
                [(self.0, self.1), (self.1, self.0)].into_iter().find(|&(a, b)| first.contains(a) && second.contains(b))
            }
        }
    )+};
}

between!(Entered, Left);

/// Finds the contacts, moves each [`Body`], and sends the events. The world needs a [`Collisions`] and a [`Time`].
pub fn systems() -> Systems {
    collide.named("swathe::collide")
}

#[derive(Default)]
struct Buffers {
    search: collisions::Buffers,
    touched: Vec<[Entity; 2]>,
    solver: solver::Buffers,
}

type Fixed = (Entity, &'static Collider, Place);
/// What moves a body besides its own fields. A boid moves itself by its velocity, and is only pushed about.
type Driven = (&'static mut Position, Has<Heading>, Option<&'static mut Velocity>, Has<Boid>);
type Moving = (
    Entity,
    &'static Collider,
    &'static mut Transform,
    &'static mut Body,
    (Has<ChildOf>, Option<Driven>),
);

fn collide(
    (mut fixed, mut bodies): (Query<Fixed, Without<Body>>, Query<Moving>),
    places: Query<Place, Without<Body>>,
    (mut collisions, physics, time): (ResMut<Collisions>, Option<Res<Physics>>, Res<Time>),
    (mut entered, mut left): (EventWriter<Entered>, EventWriter<Left>),
    mut buffers: Scratch<Buffers>,
    executor: &Executor,
) -> Result {
    let (Buffers { search, touched, solver }, physics) =
        (&mut *buffers, physics.map_or_else(Physics::default, |physics| *physics));
    if time.dt == 0.0 {
        return Ok(());
    }
    physics.check(time.dt)?;
    search.clear();
    let mut fault = None;
    let item =
        |entity,
         &Collider { solid, layers, touches, trigger, quiet, .. }: &Collider,
         pose,
         reach| Item { entity, solid, pose, reach, layers, touches, trigger, quiet };
    let (mut ancestors, find) = (Ancestors::default(), |entity| match bodies.get(entity) {
        Ok((_, _, transform, _, (_, driven))) => {
            Placement::of((Some(&transform), driven.map(|driven| *driven.0).as_ref(), None))
        }
        Err(_) => Placement::find(&places, entity),
    });
    fixed.for_each(|(entity, collider, placed)| match collider.is_valid() {
        true => {
            search.add(item(entity, collider, ancestors.pose(Placement::of(placed), find), 0.0))
        }
        false => fault = collider.check().err().map(|error| error.of(entity)),
    });
    solver.clear();
    bodies.for_each(|(entity, collider, transform, body, (is_child, driven))| {
        match body.check(collider, *is_child) {
            Ok(()) => {
                let mut upright = body.upright;
                if let Some((position, has_heading, velocity, is_boid)) = driven {
                    (transform.translation, upright) = (position.0, upright || *has_heading);
                    body.velocity =
                        velocity.filter(|_| !*is_boid).map_or(body.velocity, |own| own.0);
                }
                let reach = solver.add(
                    entity,
                    collider,
                    transform,
                    &Body { upright, ..*body },
                    &physics,
                    time.dt,
                );
                let pose = Pose { position: transform.translation, rotation: transform.rotation };
                search.add(item(entity, collider, pose, reach));
            }
            Err(error) => fault = Some(error.of(entity)),
        }
    });
    fault.map_or(Ok(()), Err)?;

    std::mem::swap(touched, &mut collisions.found.loud);
    collisions.update(search, executor)?;

    let Collisions { items, memory, found, .. } = &mut *collisions;
    let surface = |entity| {
        fixed
            .get(entity)
            .map_or([0.0; 2], |(_, collider, _)| [collider.friction, collider.restitution])
    };
    solver.solve(
        solver::Tick {
            items,
            jobs: &search.jobs,
            surface: &surface,
            physics: &physics,
            dt: time.dt,
            executor,
        },
        memory,
    );
    let mut number = 0;
    bodies.for_each(|(_, _, transform, body, (_, driven))| {
        solver.finish(number, transform, body, &physics, time.dt);
        if let Some((position, _, velocity, is_boid)) = driven {
            position.0 = transform.translation;
            velocity
                .into_iter()
                .filter(|_| !*is_boid)
                .for_each(|velocity| velocity.0 = body.velocity);
        }
        number += 1;
    });

    found.complete(&memory.impacts);
    missing(touched, &found.loud, |[a, b]| left.send(Left(a, b)));
    missing(&found.loud, touched, |[a, b]| entered.send(Entered(a, b)));
    Ok(())
}

/// Visits what the first of two sorted lists has and the second lacks.
fn missing(all: &[[Entity; 2]], mut others: &[[Entity; 2]], mut visit: impl FnMut([Entity; 2])) {
    for pair in all {
        others = &others[others.iter().take_while(|other| *other < pair).count()..];
        if others.first() != Some(pair) {
            visit(*pair);
        }
    }
}
