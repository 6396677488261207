//! Flocking in three dimensions: separation, alignment and cohesion, over every neighbour in range.

use swathe::prelude::*;
use swathe::query::Configure;

use crate::error::{Result, require};
use crate::grid::{Entry, Grid, PerPoint, Space, View};
use crate::input::{Input, Pointer};
use crate::spatial::{InSpace, IndexOf, Nearby, Position, Ray, Velocity};

/// Makes an entity with a [`Position`] and a [`Velocity`] flock.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Boid")]
pub struct Boid {
    /// The acceleration that the rules last asked for.
    pub steering: Vec3,
}

/// The rules that every [`Boid`] follows, as a resource. They may be changed between ticks.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
#[resource(name = "swathe::Flock")]
#[non_exhaustive]
pub struct Flock {
    /// The side of the cube that the boids fly in. It is centred on the origin, and wraps.
    pub size: f32,
    /// How far a boid sees.
    pub radius: f32,
    /// The distance within which boids push one another away.
    pub spacing: f32,
    /// The strength of that push, from each neighbour.
    pub separation: f32,
    /// How fast a boid takes on the mean velocity of its neighbours.
    pub alignment: f32,
    /// How hard it steers for their centre.
    pub cohesion: f32,
    /// The least speed of a boid that moves at all.
    pub min_speed: f32,
    /// The greatest speed.
    pub max_speed: f32,
}

/// What a boid adds up over its neighbours: their number, offsets, velocities and pushes.
pub type Surroundings = (f32, Vec3, Vec3, Vec3);

impl Default for Flock {
    /// For 1,000 boids.
    fn default() -> Self {
        Self::new(1000)
    }
}

impl Flock {
    /// The default rules, in a cube where `count` scattered boids have 16 neighbours each.
    pub fn new(count: usize) -> Self {
        let volume = count as f32 * (4.0 / 3.0 * std::f32::consts::PI / 16.0);
        // Newton's method, because `cbrt` differs between platforms.
        let side = (0..80).fold(4e6, |side: f32, _| (2.0 * side + volume / (side * side)) / 3.0);
        Self {
            size: if side > 4.0 { side } else { 4.0 },
            radius: 1.0,
            spacing: 0.7,
            separation: 16.0,
            alignment: 1.25,
            cohesion: 16.0,
            min_speed: 1.5,
            max_speed: 3.0,
        }
    }

    /// The cube that the boids fly in.
    pub fn space(&self) -> Result<Space<Vec3>> {
        let size = self.size;
        require((1e-9..=1e9).contains(&size), "`Flock::size`", size, "from 1e-9 to 1e9")?;
        Space::wrapping(Vec3::splat(size * -0.5), Vec3::splat(size * 0.5))
    }

    /// Fails if a rule is out of range, and names it.
    pub fn check(&self) -> Result {
        self.space()?;
        for (name, value) in [("`Flock::radius`", self.radius), ("`Flock::spacing`", self.spacing)]
        {
            require((1e-9..=1e9).contains(&value), name, value, "from 1e-9 to 1e9")?;
        }
        for (name, value) in [
            ("`Flock::separation`", self.separation),
            ("`Flock::alignment`", self.alignment),
            ("`Flock::cohesion`", self.cohesion),
            ("`Flock::min_speed`", self.min_speed),
            ("`Flock::max_speed`", self.max_speed),
        ] {
            require((0.0..=1e9).contains(&value), name, value, "from 0 to 1e9")?;
        }
        let ordered = self.min_speed <= self.max_speed;
        require(ordered, "`Flock::min_speed`", self.min_speed, "at most `max_speed`")
    }

    /// Boids at random places, flying in random directions.
    pub fn scatter(
        &self,
        count: usize,
        seed: u64,
    ) -> impl ExactSizeIterator<Item = (Position, Velocity, Boid)> + Clone + use<> {
        let (Self { size, min_speed, max_speed, .. }, random) = (*self, Random::new(seed));
        (0..count).map(move |index| {
            let mut random = random.key(index as u64);
            let position = random.in_box(Vec3::splat(size * -0.5), Vec3::splat(size * 0.5));
            let velocity = random.unit_vec3() * random.between(min_speed, max_speed);
            (Position(position), Velocity(velocity), Boid::default())
        })
    }

    /// [`steer`](Self::steer) for every boid in a grid of velocities.
    pub fn steer_all<'a>(
        &self,
        grid: &'a Grid<Vec3, Vec3>,
        executor: &Executor,
    ) -> PerPoint<'a, Vec3> {
        self.steer_view(grid.view(), executor)
    }

    fn steer_view<'a>(
        &self,
        grid: View<'a, Vec3, Vec3>,
        executor: &Executor,
    ) -> PerPoint<'a, Vec3> {
        let flock = *self;
        grid.sum_neighbours(
            executor,
            self.radius,
            #[inline(always)]
            move |_, other| flock.notice(other.offset, other.distance_squared, *other.item),
            #[inline(always)]
            move |me, surroundings| flock.steer(me.item, surroundings),
        )
    }
}

/// `Nearby<With<Boid>, InSpace, Flock>` is the index that the boids flock by, and measures across the sides of their cube.
impl Configure<IndexOf<InSpace>> for Flock {
    fn settings(&self) -> Option<(Space<Vec3>, f32)> {
        Some((self.space().ok()?, self.radius))
    }
}

#[swathe::lanes]
impl Flock {
    /// What one neighbour adds to a boid's surroundings.
    #[inline(always)]
    pub fn notice(&self, offset: Vec3, distance_squared: f32, velocity: Vec3) -> Surroundings {
        let intrusion = self.spacing * self.spacing - distance_squared;
        (1.0, offset, velocity, offset * if intrusion > 0.0 { intrusion } else { 0.0 })
    }

    /// The acceleration that the three rules ask for.
    #[inline(always)]
    pub fn steer(&self, velocity: Vec3, (count, offsets, velocities, push): Surroundings) -> Vec3 {
        let share = 1.0 / count;
        let together = offsets * (share * self.cohesion);
        let along = (velocities * share - velocity) * self.alignment;
        let apart = push * (self.separation / (self.spacing * self.spacing));
        if count > 0.0 { together + along - apart } else { Vec3::ZERO }
    }

    /// Drives a boid away from a ray that it is near, for `dt` seconds.
    #[inline(always)]
    pub fn flee(&self, ray: Ray, position: Vec3, velocity: &mut Vec3, dt: f32) {
        let away = position - ray.at((position - ray.origin).dot(ray.direction));
        let (distance, reach) = (away.length(), self.size * 0.125);
        let push = (reach - distance) / (reach * distance) * (self.max_speed * 40.0 * dt);
        if distance < reach && distance > 1e-9 {
            *velocity += away * push;
        }
    }

    /// Moves a boid on by `dt` seconds. Steering that is not finite is ignored.
    #[inline(always)]
    pub fn fly(&self, position: &mut Vec3, velocity: &mut Vec3, steering: Vec3, dt: f32) {
        let steered = steering.length_squared() < f32::INFINITY;
        let wanted = *velocity + if steered { steering * dt } else { Vec3::ZERO };
        let speed = wanted.length();
        let allowed = if speed < self.min_speed { self.min_speed } else { speed };
        let allowed = if allowed > self.max_speed { self.max_speed } else { allowed };
        *velocity = wanted * if speed > 1e-18 { allowed / speed } else { 1.0 };

        let (moved, half) = (*position + *velocity * dt, self.size * 0.5);
        let lap = |at: f32| if at.abs() > half { at - self.size.copysign(at) } else { at };
        *position = Vec3::new(lap(moved.x), lap(moved.y), lap(moved.z));
    }
}

/// Steers and moves every boid. The world needs a [`Flock`] and a [`Time`]. If a rule is out of
/// range, that is an error, and nothing moves.
///
/// ```
/// use swathe::prelude::*;
/// use swathe_sim::boids::{self, Flock};
///
/// let mut world = World::new();
/// let flock = Flock::new(1000);
/// world.spawn_batch(flock.scatter(1000, 7));
/// world.insert_resource(flock);
/// world.insert_resource(Time::fixed(60));
///
/// let mut schedule = Schedule::new().add(boids::systems());
/// for _ in 0..60 {
///     schedule.run(&mut world)?;
/// }
/// # Ok::<(), swathe::Error>(())
/// ```
pub fn systems() -> Systems {
    (steer, fly.run_if(|flock: Res<Flock>| flock.check().is_ok())).into_systems()
}

/// Drives boids away from the ray of the [`Input`]'s pointer. Add it before [`systems`].
pub fn flee() -> Systems {
    shy.run_if(|input: Option<Res<Input>>| input.is_some_and(|input| input.pointer().is_some()))
}

#[kernel]
fn shy(
    (position, velocity, _): (&Position, &mut Velocity, With<Boid>),
    input: Res<Input>,
    flock: Res<Flock>,
    time: Res<Time>,
) {
    if let Some(Pointer { ray, .. }) = input.pointer() {
        flock.flee(ray, position.0, &mut velocity.0, time.dt);
    }
}

#[derive(Default)]
struct Buffers {
    /// In the order of the query, and of the index.
    velocities: Vec<Vec3>,
    entries: Vec<Entry<Vec3, Vec3>>,
}

/// The slots that a thread takes at a time.
const CHUNK: usize = 2048;

fn steer(
    mut boids: Query<(&Velocity, &mut Boid), With<Position>>,
    nearby: Nearby<(With<Boid>, With<Velocity>), InSpace, Flock>,
    flock: Res<Flock>,
    mut buffers: Scratch<Buffers>,
    executor: &Executor,
) -> Result {
    flock.check()?;
    let (Buffers { velocities, entries }, grid) = (&mut *buffers, nearby.view());
    velocities.resize(nearby.len(), Vec3::ZERO);
    boids.par_zip(velocities, |(velocity, _), _, copy| *copy = velocity.0);
    entries.resize(nearby.len(), Entry { position: Vec3::ZERO, item: Vec3::ZERO });
    executor.for_each_chunk(entries, CHUNK, |first, entries| {
        let (points, velocities) =
            (grid.entries[first..].iter().zip(&grid.indices[first..]), &velocities[..]);
        for (entry, (point, &index)) in entries.iter_mut().zip(points) {
            *entry = Entry { position: point.position, item: velocities[index as usize] };
        }
    });
    let steering = flock.steer_view(grid.with_entries(entries), executor);
    boids.par_enumerate(|(_, boid), number| boid.steering = steering[number]);
    Ok(())
}

/// The last step of [`systems`], for a steering of your own: it moves each boid by its [`Boid::steering`].
#[kernel(lanes)]
pub fn fly(
    position: &mut Position,
    velocity: &mut Velocity,
    boid: &Boid,
    flock: Res<Flock>,
    time: Res<Time>,
) {
    flock.fly(&mut position.0, &mut velocity.0, boid.steering, time.dt);
}
