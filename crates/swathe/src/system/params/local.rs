//! What a system keeps between runs: a [`Local`], which is state, and a [`Scratch`], which is not.

use super::{SystemParam, wrapper};
use crate::state::StateType;
use crate::system::{Setup, Supply};
use crate::{Reflect, Result};

/// A value that a system keeps from one run to the next. It starts as the default.
///
/// It is part of the world. Once its schedule is dropped, a new schedule with the same function goes
/// on from it. Schedules that exist together each have their own.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Wave(u32);
///
/// fn send_wave(mut waves: Local<u32>, mut commands: Commands) {
///     *waves += 1;
///     commands.spawn(Wave(*waves));
/// }
///
/// let mut world = World::new();
/// world.run(send_wave)?;
/// world.run(send_wave)?;
/// assert!(world.query::<&Wave>().iter().map(|wave| wave.0).eq([1, 2]));
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct Local<'w, T>(&'w mut T);

/// Memory that a system reuses, of any type with a default. It is not part of the world, and may be
/// reset between any two runs, so no result may depend on what it held.
pub struct Scratch<'w, T>(&'w mut T);

wrapper!(mut Local);

wrapper!(mut Scratch);

impl<T: Reflect + Default + Send + Sync> SystemParam for Local<'_, T> {
    type Item<'w> = Local<'w, T>;

    fn prepare(setup: &mut Setup) -> Result {
        setup.local(StateType::of::<T>()).map(drop)
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Local<'w, T>> {
        Ok(Local(supply.grant.cell_mut().or_default()))
    }
}

impl<T: Default + Send + Sync + 'static> SystemParam for Scratch<'_, T> {
    type Item<'w> = Scratch<'w, T>;

    fn prepare(setup: &mut Setup) -> Result {
        setup.buffer::<T>();
        Ok(())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Scratch<'w, T>> {
        Ok(Scratch(supply.buffer()))
    }
}
