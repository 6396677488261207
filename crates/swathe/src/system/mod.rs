//! Functions that run over a world.

pub(crate) mod kernel;
mod pace;

use kernel::Kernel;
pub use kernel::KernelParam;
use pace::Pace;

use crate::raw::claims::{Claimer, Claims};
use crate::{Name, Result, World};

/// A function that can become a [`System`]. `M` only tells the implementations apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be run as a system",
    note = "a per-entity function needs the `#[kernel]` attribute"
)]
pub trait IntoSystem<M> {
    /// Does the conversion.
    fn into_system(self) -> System;
}

/// A [`kernel`](macro@crate::kernel), ready to run every tick. It belongs to the first world that
/// it runs on.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Age(u32);
///
/// #[kernel]
/// fn grow(age: &mut Age) {
///     age.0 += 1;
/// }
///
/// let mut world = World::new();
/// let tree = world.spawn(Age(0));
/// let mut system = System::new(grow);
/// for _ in 0..3 {
///     system.run(&mut world)?;
/// }
/// assert_eq!(world.get::<Age>(tree)?.0, 3);
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct System {
    name: Name,
    kernel: Box<dyn Kernel>,
    claims: Option<Claims>,
    pace: Pace,
}

impl System {
    /// Wraps a function.
    pub fn new<M>(function: impl IntoSystem<M>) -> Self {
        function.into_system()
    }

    fn from_kernel(name: Name, kernel: Box<dyn Kernel>) -> Self {
        Self { name, kernel, claims: None, pace: Pace::default() }
    }

    /// The name of the function.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Runs it once, on as many of the world's threads as pay off.
    pub fn run(&mut self, world: &mut World) -> Result {
        let World { store, executor } = world;
        let claims = match &mut self.claims {
            Some(claims) => claims,
            unbound => {
                let mut claimer = Claimer::new(store, self.name.clone());
                self.kernel.claim(&mut claimer)?;
                unbound.insert(claimer.finish())
            }
        };
        let (grant, mut sweep) = store.grant(claims)?;
        let kernel = &*self.kernel;
        if executor.threads() == 1 {
            return kernel.run(grant, &mut sweep.whole(), executor);
        }
        let rows = sweep.len(0);
        if !self.pace.is_worth_sharing(rows) {
            return self.pace.time(rows, || kernel.run(grant, &mut sweep.whole(), executor));
        }
        let tile_rows = executor.tile_rows(rows);
        let mut tiles: Vec<_> =
            sweep.tiles(tile_rows).into_iter().map(|tile| (tile, Ok(()))).collect();
        let per_tile = rows / tiles.len();
        executor.for_each(&mut tiles, |index, (tile, result)| {
            let mut run = || kernel.run(grant.clone(), tile, executor);
            *result = if index == 0 { self.pace.time(per_tile, run) } else { run() };
        });
        tiles.into_iter().try_for_each(|(_, result)| result)
    }
}
