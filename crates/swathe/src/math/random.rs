//! Random numbers that depend on a key, never on who asked first.

use std::f32::consts::TAU;

use super::{Vec2, Vec3, sin_cos};
use crate::{Entity, Reflect};

/// A small random generator whose numbers follow only from its seed and keys.
///
/// Key it by the tick and the entity, and each entity draws the same numbers whatever thread or
/// lane it runs in. Equal keys give equal numbers, so make one generator for an entity and draw from
/// it several times, and give each system a key of its own. It uses 32-bit arithmetic, so that it vectorises. It is not for secrets.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// #[component(split)]
/// struct Position(Vec3);
///
/// #[derive(Resource)]
/// struct ThisTick(Random);
///
/// #[kernel]
/// fn wander(entity: Entity, position: &mut Position, tick: Res<ThisTick>) {
///     position.0 += tick.0.entity(entity).unit_vec3();
/// }
///
/// let mut world = World::new();
/// let moth = world.spawn(Position(Vec3::ZERO));
/// let (seed, tick) = (42, 7);
/// world.insert_resource(ThisTick(Random::new(seed).key(tick)));
/// world.run(wander)?;
/// assert_eq!(world.get::<Position>(moth)?.0, Random::new(42).key(7).entity(moth).unit_vec3());
/// # Ok::<(), swathe::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(name = "swathe::Random")]
pub struct Random {
    counter: u32,
    stream: u32,
}

/// A bijection in which each input bit flips about half of the output bits. The constants are those
/// of Chris Wellons's `lowbias32`.
#[crate::lanes]
#[inline(always)]
const fn mix(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    let x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

/// 2³² divided by the golden ratio. It is odd, so its multiples visit every `u32`.
const STEP: u32 = 0x9e37_79b9;

#[crate::lanes]
impl Random {
    /// The generator for a seed.
    #[inline(always)]
    pub const fn new(seed: u64) -> Self {
        Self { counter: 0, stream: STEP }.key(seed)
    }

    /// An independent generator for `key`. Different keys always give different generators.
    #[inline(always)]
    #[must_use]
    pub const fn key(self, key: u64) -> Self {
        let (low, high) = (self.counter ^ key as u32, self.stream ^ (key >> 32) as u32);
        // Three Feistel rounds, so that no two states become one.
        let high = high.wrapping_add(mix(low.wrapping_add(STEP)));
        let low = low.wrapping_add(mix(high));
        Self { counter: low, stream: high.wrapping_add(mix(low)) }
    }

    /// An independent generator for an entity.
    #[inline(always)]
    #[must_use]
    pub const fn entity(self, entity: Entity) -> Self {
        self.key(entity.to_bits())
    }

    /// The next 32 bits. They repeat after 2³² draws.
    #[inline(always)]
    pub const fn u32(&mut self) -> u32 {
        self.counter = self.counter.wrapping_add(STEP);
        mix(mix(self.counter) ^ self.stream)
    }

    /// A number from 0 up to but not including `bound`, or 0 if `bound` is. No number is more
    /// likely than another by more than 2⁻³².
    #[inline(always)]
    pub const fn below(&mut self, bound: u32) -> u32 {
        ((self.u32() as u64 * bound as u64) >> 32) as u32
    }

    /// A multiple of 2⁻²⁴ from 0 up to but not including 1.
    #[inline(always)]
    pub const fn f32(&mut self) -> f32 {
        (self.u32() >> 8) as i32 as f32 * (1.0 / 16_777_216.0)
    }

    /// A number from `low` to `high`.
    #[inline(always)]
    pub const fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.f32()
    }

    /// `true` with the given probability.
    #[inline(always)]
    pub const fn chance(&mut self, probability: f32) -> bool {
        self.f32() < probability
    }

    /// A point in the box from `low` to `high`.
    #[inline(always)]
    pub fn in_box(&mut self, low: Vec3, high: Vec3) -> Vec3 {
        low + (high - low) * Vec3::new(self.f32(), self.f32(), self.f32())
    }

    /// A direction in the plane.
    #[inline(always)]
    pub fn unit_vec2(&mut self) -> Vec2 {
        let (sin, cos) = sin_cos(self.f32() * TAU);
        Vec2::new(cos, sin)
    }

    /// A direction in space.
    #[inline(always)]
    pub fn unit_vec3(&mut self) -> Vec3 {
        let z = self.between(-1.0, 1.0);
        (self.unit_vec2() * (1.0 - z * z).sqrt()).extend(z)
    }
}
