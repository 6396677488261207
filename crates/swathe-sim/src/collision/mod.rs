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
mod crossings;
mod gather;
mod kinematic;
mod narrow_phase;
mod queries;
mod sensor;
mod shape;
mod solver;
mod sweep;

pub use body::{Body, Physics};
pub use collisions::Collisions;
pub use contacts::Contact;
use contacts::Parts;
use gather::{Fixed, Gathered, Moving};
pub use queries::{Hit, Sweep};
pub use sensor::{Proximity, sense};
pub use shape::{Collider, Solid, SolidKind};
use swathe::prelude::*;
use swathe::query::{QueryData, QueryFilter};

use crate::Result;
use crate::spatial::{Place, Velocity};

/// The colliders or bodies that a thread takes at a time.
const CHUNK: usize = 512;

/// The event that two colliders have begun to touch, or that a [`Proximity`] has noticed an entity. The lesser id comes first.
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
    gathered: Gathered,
    tracker: kinematic::Tracker,
    crossings: crossings::Crossings,
    touched: Vec<[Entity; 2]>,
}

type Unsolved<'w, D> = Query<'w, D, Without<Body>>;

fn collide(
    (mut fixed, mut bodies): (Fixed, Query<Moving>),
    (places, velocities, colliders): (Unsolved<Place>, Unsolved<&Velocity>, Unsolved<&Collider>),
    (mut collisions, physics, time): (ResMut<Collisions>, Option<Res<Physics>>, Res<Time>),
    (mut entered, mut left): (EventWriter<Entered>, EventWriter<Left>),
    mut buffers: Scratch<Buffers>,
    executor: &Executor,
) -> Result {
    let Buffers { gathered, tracker, crossings, touched } = &mut *buffers;
    let physics = physics.map_or_else(Physics::default, |physics| *physics);
    physics.check(time.dt)?;
    let step = solver::Step { physics: &physics, dt: time.dt };
    gathered.read((&mut fixed, &mut bodies), &places, step, executor)?;
    let (Gathered { search, solver, has_triggers, .. }, all) = (&mut *gathered, &mut *collisions);
    std::mem::swap(touched, &mut all.found.loud);
    std::mem::swap(&mut tracker.old, &mut all.items);
    all.update(search, executor)?;

    let parts = Parts(&search.parts);
    if *has_triggers || !bodies.is_empty() {
        let speed = |entity| velocities.get(entity).map_or(0.0, |velocity| velocity.0.length());
        tracker.compare(&mut all.items, speed, step, executor);
    }
    let surface = |entity| {
        colliders.get(entity).map_or([0.0; 2], |collider| [collider.friction, collider.restitution])
    };
    let tick = solver::Tick {
        items: &all.items,
        parts,
        jobs: &search.jobs,
        changed: &tracker.changed,
        pushes: &tracker.pushes,
        surface: &surface,
        step,
        executor,
    };
    solver.solve(tick, &mut all.memory);
    solver.stop_knocked(all, executor);
    if *has_triggers {
        tracker.motions.extend(solver.motions(&all.items));
        crossings.find(&all.items, parts, &tracker.motions, &mut all.memory.impacts);
    }
    gathered.write(&mut bodies, step);

    let Collisions { memory, found, .. } = all;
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
