//! The components that every peer stores, and the data they start with.

use glam::{Quat, Vec3};

#[cfg(feature = "flecs")]
use crate::peers::flecs::FlecsComponent;
#[cfg(feature = "bevy")]
use bevy_ecs::component::Component as BevyComponent;
#[cfg(feature = "shipyard")]
use shipyard::Component as ShipyardComponent;
#[cfg(not(feature = "bevy"))]
use std::any::Any as BevyComponent;
#[cfg(not(feature = "flecs"))]
use std::any::Any as FlecsComponent;
#[cfg(not(feature = "shipyard"))]
use std::any::Any as ShipyardComponent;

use crate::kernels::MAX_SPEED;

/// A type that every enabled peer accepts as a component.
pub trait Component:
    Copy + swathe::Reflect + Send + Sync + BevyComponent + FlecsComponent + ShipyardComponent
{
    /// A hash of the exact bits of the value.
    fn digest(&self) -> u64;
}

macro_rules! components {
    ($($(#[$meta:meta])* $name:ident { $($field:ident: $ty:ty),+ } $tracking:ident)+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Default, PartialEq, swathe::Reflect)]
        #[cfg_attr(feature = "hecs", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
        #[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
        pub struct $name { $(pub $field: $ty),+ }

        #[cfg(feature = "shipyard")]
        impl shipyard::Component for $name {
            type Tracking = shipyard::track::$tracking;
        }

        impl Component for $name {
            fn digest(&self) -> u64 {
                let hash = 0;
                $(let hash = self.$field.fold_bits(hash);)+
                hash
            }
        }
    )+};
}

// The last word of each line is shipyard's opt-in change tracking.
components! {
    Position { value: Vec3 } Untracked
    Velocity { value: Vec3 } Untracked
    Acceleration { value: Vec3 } Untracked
    Life { age: f32, span: f32 } Untracked
    Rotation { value: Quat } Untracked
    /// 20 hot bytes and 100 cold bytes in one component.
    Bot { target: Vec3, modifier: f32, direction: f32, cold: [f32; 25] } Untracked
    /// Added and removed by the `add_remove` workload.
    Health { value: f32 } Untracked
    /// Watched by the `changed` workload.
    Tracked { value: Vec3 } Modification
    Tag0 { value: f32 } Untracked
    Tag1 { value: f32 } Untracked
    Tag2 { value: f32 } Untracked
    Tag3 { value: f32 } Untracked
    Tag4 { value: f32 } Untracked
    Tag5 { value: f32 } Untracked
    Tag6 { value: f32 } Untracked
    Tag7 { value: f32 } Untracked
    Tag8 { value: f32 } Untracked
    Tag9 { value: f32 } Untracked
}

/// Calls `$callback!` with the ten tag types, whose subsets make up to 1,024 archetypes.
macro_rules! with_tags {
    ($callback:ident) => {
        $callback!(Tag0, Tag1, Tag2, Tag3, Tag4, Tag5, Tag6, Tag7, Tag8, Tag9)
    };
}
pub(crate) use with_tags;

/// The four components (44 bytes) that every entity has.
pub type Body = (Position, Velocity, Acceleration, Life);

pub fn body(position: Vec3, velocity: Vec3, acceleration: Vec3, span: f32) -> Body {
    (
        Position { value: position },
        Velocity { value: velocity },
        Acceleration { value: acceleration },
        Life { age: 0.0, span },
    )
}

/// A body that costs next to nothing to make, for workloads that time spawning.
#[inline]
pub fn cheap_body(index: usize) -> Body {
    let x = index as i32 as f32;
    body(Vec3::splat(x), Vec3::X, Vec3::Y, x)
}

/// A random body that is at top speed and speeding up, so `steer` clamps it on every step.
pub fn fast_body(index: usize) -> Body {
    let heading = (random_vec3(index, 1) + Vec3::splat(1e-3)).normalize();
    let span = 5.0 + 4.0 * random(index, 2);
    body(random_vec3(index, 3) * 100.0, heading * MAX_SPEED, heading * 20.0, span)
}

/// A [`fast_body`] or, for a random half, a coasting one that `steer` never clamps.
pub fn mixed_body(index: usize) -> Body {
    let (position, velocity, _, life) = fast_body(index);
    if random(index, 4) < 0.0 {
        body(position.value, velocity.value * 0.5, Vec3::ZERO, life.span)
    } else {
        fast_body(index)
    }
}

pub fn bot(index: usize) -> Bot {
    Bot { target: random_vec3(index, 5), modifier: random(index, 6), ..Bot::default() }
}

/// Puts `items` in an order that is random but the same for every peer.
pub fn shuffle<T>(items: &mut [T]) {
    for last in (1..items.len()).rev() {
        items.swap(last, mix(last as u64) as usize % (last + 1));
    }
}

/// A number in -1..1 that depends only on its arguments.
pub fn random(index: usize, stream: u64) -> f32 {
    (mix(index as u64 ^ (stream << 40)) >> 40) as f32 / (1 << 23) as f32 - 1.0
}

pub fn random_vec3(index: usize, stream: u64) -> Vec3 {
    Vec3::from_array([1, 2, 3].map(|axis| random(index, stream + (axis << 8))))
}

/// Scrambles the bits of `x`.
pub fn mix(x: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let x = x.wrapping_add(1).wrapping_mul(ODD);
    let x = (x ^ (x >> 32)).wrapping_mul(ODD);
    x ^ (x >> 29)
}

trait FoldBits {
    fn fold_bits(&self, hash: u64) -> u64;
}

impl FoldBits for f32 {
    fn fold_bits(&self, hash: u64) -> u64 {
        mix(hash ^ u64::from(self.to_bits()))
    }
}

impl<const N: usize> FoldBits for [f32; N] {
    fn fold_bits(&self, hash: u64) -> u64 {
        self.iter().fold(hash, |hash, x| x.fold_bits(hash))
    }
}

impl FoldBits for Vec3 {
    fn fold_bits(&self, hash: u64) -> u64 {
        self.to_array().fold_bits(hash)
    }
}

impl FoldBits for Quat {
    fn fold_bits(&self, hash: u64) -> u64 {
        self.to_array().fold_bits(hash)
    }
}
