//! Where particles come from.

use std::f32::consts::PI;

use swathe::math::cos;
use swathe::prelude::*;

use super::{Fade, MAX_ALIVE, Particle};
use crate::Result;
use crate::error::require;
use crate::spatial::from_ground;
use crate::spatial::place::{Ancestors, Place, Placement, Pose};
use crate::visibility::Color;

/// Where around an [`Emitter`] its particles are born. They are spread evenly.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "swathe::Source")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Source {
    /// At its own place.
    #[default]
    Point,
    /// Within a ball.
    Ball { radius: f32 },
    /// Within a level disc.
    Disc { radius: f32 },
    /// On a level circle.
    Ring { radius: f32 },
    /// Within a box that reaches this far along each axis.
    Box { half_size: Vec3 },
}

/// Spawns particles. It is placed and turned by its entity's `Transform` or `Position`.
///
/// Each range is the least and the greatest value.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "swathe::Emitter")]
#[non_exhaustive]
pub struct Emitter {
    /// The particles in a second.
    pub rate: f32,
    /// The particles of a burst.
    pub burst: u32,
    /// The seconds between bursts, of which a tick has at most one. At 0 there is one, and `burst` is then set to 0; set it again for another.
    pub period: f32,
    /// The seconds until the next burst.
    pub delay: f32,
    /// Where they are born.
    pub source: Source,
    /// Where they fly, in the emitter's own space.
    pub direction: Vec3,
    /// The radians by which they may stray from that. At π they go everywhere.
    pub spread: f32,
    /// The range of their speeds.
    pub speed: [f32; 2],
    /// The range of their lives, in seconds.
    pub life: [f32; 2],
    /// Their [`Particle::weight`].
    pub weight: f32,
    /// Their [`Particle::drag`].
    pub drag: f32,
    /// Their [`Fade::colors`].
    pub colors: [Color; 4],
    /// Their [`Fade::sizes`].
    pub sizes: [f32; 3],
    /// With its entity, this decides its random numbers.
    pub seed: u64,
    /// The part of a particle that the rate has not yet made up.
    owed: f32,
    born: u64,
}

impl Default for Emitter {
    /// A fountain of sparks that is turned off.
    fn default() -> Self {
        Self {
            rate: 0.0,
            burst: 0,
            period: 0.0,
            delay: 0.0,
            source: Source::Point,
            direction: Vec3::Y,
            spread: 0.3,
            speed: [6.0, 9.0],
            life: [1.0, 2.0],
            weight: 1.0,
            drag: 0.1,
            colors: [0xfff4d0ff, 0xffb040ff, 0xff5018c0, 0x80100000].map(Color),
            sizes: [0.2, 0.15, 0.05],
            seed: 0,
            owed: 0.0,
            born: 0,
        }
    }
}

impl Emitter {
    /// A fountain of `rate` sparks in a second.
    pub fn stream(rate: f32) -> Self {
        Self { rate, ..Self::default() }
    }

    /// One burst of sparks in every direction.
    pub fn explosion(count: u32) -> Self {
        Self { burst: count, spread: PI, ..Self::default() }
    }

    /// Runs an emitter of this entity for `dt` seconds, and gives what is born. [`systems`](super::systems) spawns those.
    pub fn advance(
        &mut self,
        entity: Entity,
        pose: Pose,
        dt: f32,
    ) -> Result<impl ExactSizeIterator<Item = (Particle, Fade)> + use<>> {
        self.births(entity, pose, dt).map(|(count, birth)| (0..count).map(birth))
    }

    /// Like `advance`: how many are born, and each by its number.
    fn births(
        &mut self,
        entity: Entity,
        pose: Pose,
        dt: f32,
    ) -> Result<(u32, impl Fn(u32) -> Born + Sync + use<>)> {
        self.check()?;
        require(pose.position.is_finite(), "the emitter's place", pose.position, "finite")?;
        self.owed = self.owed.clamp(0.0, 1.0) + self.rate * dt;
        let (streamed, mut burst) = (self.owed as u32, 0);
        self.owed -= streamed as f32;
        if self.delay < 0.5 * dt {
            (burst, self.delay) = (self.burst, self.delay.max(-dt) + self.period);
            self.burst = if self.period > 0.0 { burst } else { 0 };
        }
        self.delay -= dt;

        let (me, count) = (*self, streamed.saturating_add(burst));
        self.born = self.born.wrapping_add(count.into());
        let (random, ahead) = (
            Random::new(me.seed).entity(entity),
            (pose.rotation * me.direction).normalize_or(Vec3::Y),
        );
        let ((right, up), widest) = (ahead.any_orthonormal_pair(), cos(me.spread.min(PI)));
        Ok((count, move |number: u32| {
            let mut random = random.key(me.born.wrapping_add(number.into()));
            let (along, around) = (random.between(widest, 1.0), random.unit_vec2());
            let across = around * (1.0 - along * along).abs().sqrt();
            let velocity = (ahead * along + right * across.x + up * across.y)
                * random.between(me.speed[0], me.speed[1]);
            // A stream's are born all through the tick, or they would fly in sheets.
            let (life, age) = (
                random.between(me.life[0], me.life[1]),
                if number < streamed { random.f32() * dt } else { 0.0 },
            );
            let position =
                pose.position + pose.rotation * me.source.sample(&mut random) + velocity * age;
            (
                Particle { position, velocity, left: life - age, weight: me.weight, drag: me.drag },
                Fade { life, colors: me.colors, sizes: me.sizes },
            )
        }))
    }

    fn check(&self) -> Result {
        let amounts = [
            ("the rate", self.rate),
            ("the period", self.period),
            ("the spread", self.spread),
            ("the drag", self.drag),
        ];
        amounts.into_iter().try_for_each(|(name, value)| {
            require((0.0..f32::INFINITY).contains(&value), name, value, "finite, and at least 0")
        })?;
        require(
            self.life.iter().all(|&life| life > 0.0 && life.is_finite()),
            "the life",
            self.life,
            "finite, and above 0",
        )?;
        require(
            self.speed.iter().all(|speed| speed.is_finite()),
            "the speed",
            self.speed,
            "finite",
        )?;
        require(self.rate <= 1e9, "the rate", self.rate, "at most 1e9")?;
        require(self.weight.is_finite(), "the weight", self.weight, "finite")?;
        require(self.sizes.iter().all(|size| size.is_finite()), "the size", self.sizes, "finite")?;
        require(
            self.source.sample(&mut Random::new(0)).is_finite(),
            "the source",
            self.source,
            "finite",
        )?;
        require(!self.delay.is_nan(), "the delay", self.delay, "a number")
    }
}

impl Source {
    #[inline(always)]
    fn sample(self, random: &mut Random) -> Vec3 {
        match self {
            Self::Point => Vec3::ZERO,
            // The greatest of three is spread as the cube root of one.
            Self::Ball { radius } => {
                random.unit_vec3() * (radius * random.f32().max(random.f32()).max(random.f32()))
            }
            Self::Disc { radius } => {
                from_ground(random.unit_vec2() * (radius * random.f32().sqrt()))
            }
            Self::Ring { radius } => from_ground(random.unit_vec2() * radius),
            Self::Box { half_size } => random.in_box(-half_size, half_size),
        }
    }
}

pub type Born = (Particle, Fade);

/// The births that a thread works out at a time, and those that are held at once.
const CHUNK: usize = 64;
const BATCH: usize = 1 << 14;

pub type Emitters<'w> = (Query<'w, (Entity, &'static mut Emitter, Place)>, Query<'w, Place>);

/// One that is wrong does not stop the others.
pub fn emit(
    (mut emitters, places): Emitters,
    mut alive: usize,
    dt: f32,
    (batch, executor): (&mut Vec<Born>, &Executor),
    spawn: &mut impl FnMut(Born),
) -> Result {
    let (mut first_error, mut ancestors) = (Ok(()), Ancestors::default());
    emitters.for_each(|(entity, emitter, placed)| {
        let pose = ancestors.pose(Placement::of(placed), |parent| Placement::find(&places, parent));
        let emitted = emitter.births(entity, pose, dt).and_then(|(count, birth)| {
            let total = alive.saturating_add(count as usize);
            require(total <= MAX_ALIVE, "the number of particles", total, "at most 33,554,432")?;
            alive = total;
            for done in (0..count as usize).step_by(BATCH) {
                let len = BATCH.min(count as usize - done);
                batch.resize(batch.len().max(len), Born::default());
                executor.for_each_chunk(&mut batch[..len], CHUNK, |first, chunk| {
                    ((done + first) as u32..)
                        .zip(chunk)
                        .for_each(|(number, born)| *born = birth(number))
                });
                batch[..len].iter().copied().for_each(&mut *spawn);
            }
            Ok(())
        });
        if first_error.is_ok() {
            first_error = emitted.map_err(|error| error.of(entity));
        }
    });
    first_error
}
