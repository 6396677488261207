//! Lets the rows of a kernel change other entities, in an order that does not depend on the threads.

use crate::raw::storage::QueryType;
use crate::system::{Buffer, KernelParam, Setup, Supply, contents, lent_to_rows};
use crate::{Component, Entity, Query, Result};

/// A change that one entity makes to a component of another. See [`Effects`].
pub trait Effect: Send + Sync + 'static {
    /// The component that it changes.
    type Target: Component;

    /// Makes the change.
    fn apply(&self, target: &mut Self::Target);
}

/// Lets a kernel change other entities, any number of times each.
///
/// The effects are applied in parallel when all rows are done, and before the next system. Each
/// target gets its own in the order of their senders. One whose target is dead, or lacks the
/// component, does nothing.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Health(f32);
/// #[derive(Component)]
/// struct Attacks(Entity);
///
/// struct Damage(f32);
///
/// impl Effect for Damage {
///     type Target = Health;
///
///     fn apply(&self, health: &mut Health) {
///         health.0 -= self.0;
///     }
/// }
///
/// #[kernel]
/// fn strike(attacks: &Attacks, mut damage: Effects<Damage>) {
///     damage.send(attacks.0, Damage(0.5));
/// }
///
/// let mut world = World::new();
/// let dragon = world.spawn(Health(600.0));
/// world.spawn_batch((0..1000).map(|_| Attacks(dragon)));
/// world.run(strike)?;
/// assert_eq!(world.get::<Health>(dragon)?.0, 100.0);
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct Effects<'a, E>(&'a mut Vec<(Entity, E)>);

impl<E: Effect> Effects<'_, E> {
    /// Sends an effect to `target`.
    #[inline(always)]
    pub fn send(&mut self, target: Entity, effect: E) {
        self.0.push((target, effect));
    }
}

fn merge<E: Effect>(buffers: &mut dyn Iterator<Item = &mut Buffer>, mut supply: Supply) -> Result {
    let lists: Vec<_> = buffers.map(contents::<Vec<(Entity, E)>>).collect();
    let view = supply.grant.query::<&'static mut E::Target, ()>()?;
    let slices: Vec<_> = lists.iter().map(|list| &list[..]).collect();
    Query::<_>::new(view, supply.executor)
        .apply_all(&slices, |target, effect| effect.apply(target));
    lists.into_iter().for_each(Vec::clear);
    Ok(())
}

impl<E: Effect> KernelParam for Effects<'_, E> {
    lent_to_rows!(&'w mut Vec<(Entity, E)>, Effects<'tile, E>, |list| Effects(list));

    fn request(setup: &mut Setup) -> Result {
        let targets = QueryType::of::<&'static mut E::Target, ()>();
        setup.merged::<Vec<(Entity, E)>>(merge::<E>, |access| access.query(targets))
    }

    #[inline]
    fn hold<'w>(supply: &mut Supply<'w>) -> Result<Self::Held<'w>> {
        Ok(supply.buffer())
    }
}
