//! Sparks, smoke and spray. Each particle is an entity, with a [`Particle`] and a [`Fade`].
//!
//! ```
//! use swathe::prelude::*;
//! use swathe_sim::particles::{self, Deflector, Emitter, Particle};
//!
//! let mut world = World::new();
//! world.insert_resource(Time::fixed(60));
//! world.spawn(Emitter::stream(600.0));
//! world.spawn(Deflector::default());
//!
//! let mut schedule = Schedule::new().add(particles::systems());
//! for _ in 0..30 {
//!     schedule.run(&mut world)?;
//! }
//! assert_eq!(world.query::<&Particle>().len(), 300);
//! # Ok::<(), swathe::Error>(())
//! ```

mod emitter;
mod flight;
mod forces;

use emitter::Born;
pub use emitter::{Emitter, Source};
use forces::Sources;
pub use forces::{Air, Attractor, Deflector, Forces};
use swathe::prelude::*;

use crate::visibility::{Canvas, Color, Model};

/// The most particles that emitters bring a world to.
pub const MAX_ALIVE: usize = 1 << 25;

/// What moves. It is despawned when its time is up.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Particle")]
pub struct Particle {
    /// Where it is in the world.
    pub position: Vec3,
    /// How far it goes in a second.
    pub velocity: Vec3,
    /// The seconds that it has left.
    pub left: f32,
    /// What gravity is multiplied by. Below 0, it rises.
    pub weight: f32,
    /// The share of its speed through the air that it loses in a second, at its present speed.
    pub drag: f32,
}

/// How a particle looks over its life. No tick reads it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::Fade")]
pub struct Fade {
    /// The seconds that it had at birth.
    pub life: f32,
    /// At birth, after a third of its life, after two thirds, and at death.
    pub colors: [Color; 4],
    /// Its width at birth, half way, and at death.
    pub sizes: [f32; 3],
}

impl Fade {
    /// The colour and the size with this many seconds left.
    #[inline(always)]
    pub fn at(&self, left: f32) -> (Color, f32) {
        let age = (1.0 - left / self.life).clamp(0.0, 1.0);
        let (third, half) = (((age * 3.0) as usize).min(2), usize::from(age >= 0.5));
        let size = self.sizes[half]
            + (self.sizes[half + 1] - self.sizes[half]) * (age * 2.0 - half as f32);
        (self.colors[third].lerp(self.colors[third + 1], age * 3.0 - third as f32), size)
    }
}

/// Moves, ages and despawns the particles, and then spawns new ones. The world needs a [`Time`].
pub fn systems() -> Systems {
    simulate.named("swathe::particles")
}

fn simulate(
    (mut particles, emitters): (Query<(Entity, &mut Particle)>, emitter::Emitters),
    (attractors, deflectors): (Sources<Attractor>, Sources<Deflector>),
    (air, time): (Option<Res<Air>>, Res<Time>),
    (mut buffers, mut batch): (Scratch<flight::Buffers>, Scratch<Vec<Born>>),
    commands: ParCommands,
    executor: &Executor,
) -> crate::Result {
    let surroundings = (attractors, deflectors, air.map(|air| *air));
    let dead =
        flight::fly(&mut particles, (surroundings, &emitters.1), &mut buffers, time.dt, executor)?;
    turn_over(particles.len(), dead, emitters, time.dt, (&mut batch, executor), commands)
}

/// The particles whose time is up, as a resource, for [`renew`].
#[derive(Resource, Clone, Debug, Default)]
#[resource(name = "swathe::Expired")]
pub struct Expired(pub Vec<Entity>);

/// The second half of [`systems`], for when something else moves the particles: despawns the [`Expired`], and spawns
/// new ones. It reads no particle.
pub fn renew() -> Systems {
    replace_expired.named("swathe::renew")
}

fn replace_expired(
    particles: Query<(), With<Particle>>,
    emitters: emitter::Emitters,
    expired: Option<ResMut<Expired>>,
    time: Res<Time>,
    mut batch: Scratch<Vec<Born>>,
    commands: ParCommands,
    executor: &Executor,
) -> crate::Result {
    let dead = expired.map(|mut expired| std::mem::take(&mut expired.0)).unwrap_or_default();
    turn_over(
        particles.len(),
        dead.into_iter(),
        emitters,
        time.dt,
        (&mut batch, executor),
        commands,
    )
}

fn turn_over(
    count: usize,
    mut dead: impl ExactSizeIterator<Item = Entity>,
    emitters: emitter::Emitters,
    dt: f32,
    workers: (&mut Vec<Born>, &Executor),
    mut commands: ParCommands,
) -> crate::Result {
    let emitted =
        emitter::emit(emitters, count.saturating_sub(dead.len()), dt, workers, &mut |born| {
            match dead.next() {
                Some(entity) => commands.replace(entity, born),
                None => commands.spawn(born),
            }
        });
    dead.for_each(|entity| commands.despawn(entity));
    emitted
}

/// A function for [`show`](crate::visibility::show) that draws each particle as `model`, which is usually a billboard.
pub fn look(model: Model) -> impl Fn((&Particle, &Fade), &mut Canvas) + Send + Sync + 'static {
    move |(particle, fade), canvas| {
        let (color, size) = fade.at(particle.left + canvas.lag());
        let (x_axis, y_axis, z_axis) = (Vec3::X * size, Vec3::Y * size, Vec3::Z * size);
        canvas.draw(
            model.with_tint(color),
            Affine {
                x_axis,
                y_axis,
                z_axis,
                translation: particle.position - particle.velocity * canvas.lag(),
            },
        );
    }
}
