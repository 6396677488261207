//! An entity component system that turns plain per-entity functions into vectorised, parallel
//! loops, with the same bits at any thread count and vector width.
//!
//! ```
//! use swathe::prelude::*;
//!
//! #[derive(Component, Clone, Copy)]
//! #[component(split)]
//! struct Body { position: Vec3, velocity: Vec3 }
//!
//! #[kernel]
//! fn fall(body: &mut Body, time: Res<Time>) {
//!     body.velocity.y -= 9.81 * time.dt;
//!     body.position += body.velocity * time.dt;
//! }
//!
//! let mut world = World::new();
//! world.insert_resource(Time::fixed(60));
//! world.spawn_batch((0..100_000).map(|_| Body { position: Vec3::Y, velocity: Vec3::ZERO }));
//! let mut schedule = Schedule::new().add(fall);
//! schedule.run(&mut world)?;
//! assert!(world.query::<&Body>().iter().all(|body| body.position.y < 1.0));
//! # Ok::<(), swathe::Error>(())
//! ```
//!
//! Start with [`World`], [`Component`](trait@Component), [`Query`], [`kernel`](macro@kernel) and
//! [`Schedule`].

// What only saves and scenes call is left to the linker.
#![cfg_attr(not(feature = "files"), allow(dead_code, unused_imports))]

extern crate self as swathe;

/// Expands a macro for tuples of 1 to 12 elements, or with `few` to 6, each as a type name and an index.
macro_rules! for_tuples {
    (few $callback:ident) => {
        for_tuples!($callback [] T0 0 T1 1 T2 2 T3 3 T4 4 T5 5);
    };
    ($callback:ident) => {
        for_tuples!($callback [] T0 0 T1 1 T2 2 T3 3 T4 4 T5 5 T6 6 T7 7 T8 8 T9 9 T10 10 T11 11);
    };
    ($callback:ident [$($done:ident $index:tt)*] $next:ident $at:tt $($rest:tt)*) => {
        $callback!($($done $index,)* $next $at);
        for_tuples!($callback [$($done $index)* $next $at] $($rest)*);
    };
    ($callback:ident [$($done:tt)*]) => {};
}

mod bit_set;
pub mod commands;
pub mod component;
#[doc(hidden)]
pub mod device;
mod entity;
mod error;
mod executor;
#[cfg(feature = "files")]
pub mod files;
mod lanes;
pub mod logic;
pub mod math;
pub mod mirror;
mod name;
mod program;
pub mod query;
mod raw;
pub mod react;
mod reflect;
pub mod relation;
pub mod rollback;
pub mod schedule;
mod state;
pub mod system;
mod time;
mod world;

pub use entity::Entity;
pub use error::{Cause, Error, Result};
pub use executor::{Executor, ThreadPool};
pub use lanes::each_lane;
pub use name::Name;
pub use query::Query;
pub use query::index::Index;
pub use raw::cpu::{Simd, prefetch};
pub use raw::storage::Bundle;
pub use raw::types::{Component, Mut, Ref, Reflect};
pub use reflect::{Notation, Value};
pub use schedule::Schedule;
pub use state::{Event, Resource};
pub use swathe_derive::{Bundle, Component, Event, Reflect, Resource};
pub use system::params::{EventReader, EventWriter, Res, ResMut};
pub use time::{Interpolation, Time};
pub use world::{Commands, ParCommands, Prefab, World};

/// The function gets one entity's data, and the world runs it over every entity that has that data.
/// [`KernelParam`](system::KernelParam) lists what else it can take.
///
/// The loop is compiled for each [`Simd`] level, and the world's [`Executor`] picks one at run time
/// and spreads the rows over its threads. No build flags are needed. A plain `#[kernel]` takes any Rust, and is
/// vectorised if LLVM can see how. `#[kernel(lanes)]` runs on SIMD lanes or does not compile, and the functions that
/// it calls need [`#[swathe::lanes]`](macro@lanes). Both give the same bits.
///
/// The function can still be called, in a test for example. It returns a marker; ignore that.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// #[component(split)]
/// struct Heat { now: f32, floor: f32 }
/// #[derive(Component)]
/// struct Insulated;
///
/// #[kernel]
/// fn cool(heat: &mut Heat, _: Without<Insulated>) {
///     heat.now = heat.floor + (heat.now - heat.floor) * 0.5;
/// }
///
/// let mut world = World::new();
/// let tea = world.spawn(Heat { now: 90.0, floor: 20.0 });
/// let flask = world.spawn((Heat { now: 90.0, floor: 20.0 }, Insulated));
/// world.run(cool)?;
/// assert_eq!((world.get::<Heat>(tea)?.now, world.get::<Heat>(flask)?.now), (55.0, 90.0));
///
/// let mut heat = Heat { now: 4.0, floor: 0.0 };
/// cool(&mut heat, Without::default());
/// assert_eq!(heat.now, 2.0);
/// # Ok::<(), swathe::Error>(())
/// ```
///
pub use swathe_derive::kernel;

/// Lets a `#[kernel(lanes)]` call a function. It goes on a function, an `impl` block or an inline module, and on a struct
/// or enum that has none of Swathe's derives. What it marks stays an ordinary item, for any other code to use.
///
/// In a marked module or block, `#[swathe::lanes(skip)]` leaves one item out. `docs/lanes.md` lists what a marked
/// function can hold. Anything else is a compile error, and [`each_lane`] takes any Rust.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component, Clone, Copy, Debug, PartialEq)]
/// #[component(split)]
/// enum Torch { Lit { fuel: f32 }, Out }
///
/// #[swathe::lanes]
/// impl Torch {
///     fn burn(&mut self, seconds: f32) {
///         match self {
///             Self::Lit { fuel } if *fuel > seconds => *fuel -= seconds,
///             _ => *self = Self::Out,
///         }
///     }
/// }
///
/// #[kernel(lanes)]
/// fn flicker(torch: &mut Torch, time: Res<Time>) {
///     torch.burn(time.dt);
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Time::fixed(2));
/// let torch = world.spawn(Torch::Lit { fuel: 2.0 });
/// world.run(flicker)?;
/// assert_eq!(world.get::<Torch>(torch)?, Torch::Lit { fuel: 1.5 });
/// # Ok::<(), swathe::Error>(())
/// ```
pub use swathe_derive::lanes;

/// The names that most programs use.
pub mod prelude {
    pub use crate::math::{Affine, IVec2, Random, Rot3, Total, Vec2, Vec3};
    pub use crate::query::{Added, Changed, Has, MaybeChanged, Or, Single, With, Without};
    pub use crate::react::{On, OnAdd, OnDiscard, OnInsert, OnRemove, Removed};
    pub use crate::relation::{ChildOf, Related};
    pub use crate::schedule::{IntoSystems, Systems};
    pub use crate::system::{Effect, Effects, Local, Reduce, Scratch};
    pub use crate::{
        Bundle, Commands, Component, Entity, Event, EventReader, EventWriter, Executor, Index,
        Interpolation, ParCommands, Prefab, Query, Reflect, Res, ResMut, Resource, Schedule, Simd,
        Time, Value, World, kernel,
    };
}

/// Lists a type, so that a load finds it.
#[cfg(feature = "files")]
#[doc(hidden)]
#[macro_export]
macro_rules! __list {
    ($kind:ident $ty:ty) => {
        $crate::__private::submit!($crate::__private::Listed::$kind::<$ty>());
    };
}

#[cfg(not(feature = "files"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __list {
    ($kind:ident $ty:ty) => {};
}

/// What the macros expand to. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "files")]
    pub use inventory::submit;
    pub use swathe_derive::Lane;

    #[cfg(feature = "files")]
    pub use crate::files::listed::Listed;
    pub use crate::raw::query::{Bytes, Entries, Task, Work};
    pub use crate::raw::types::{
        ByBlock, ByEntity, Fallback, NotComponent, Probe, Splittable, Visitor, generic_name,
        split_field, type_of, visit_transient,
    };
    pub use crate::reflect::{
        Data, Decoder, Encoder, Manners, Remap, Schema, Shape, Unknown, from_proxy, remapped,
    };
    pub use crate::system::kernel::{KernelBody, RunTile, kernel_parameter};

    pub mod lanes {
        pub use crate::lanes::*;
        pub use crate::system::lanes::{
            Events, LaneBody, LaneCommands, LaneParam, Loaded, Sent, Tally, run,
        };
    }
}
