//! Finding entities by the components that they have.

pub(crate) mod cache;
mod dynamic;
pub(crate) mod index;
pub(crate) mod output;
mod parallel;
mod single;
mod world;

pub use cache::{Cache, Cached, Configure, Unconfigured};
pub use dynamic::DynamicQuery;
pub(crate) use index::{Recent, ValueIndex};
pub(crate) use output::{Output, SealedOutput};
pub use single::Single;

pub use crate::lanes::{Neighbourhood, Neighbours, Search};
pub use crate::raw::query::{
    Added, Changed, Chunk, FieldView, FieldViewMut, Has, Iter, MaybeChanged, Or, QueryData,
    QueryFilter, RawColumn, ReadOnlyData, Slices, With, Without,
};
pub use crate::world::Version;

use crate::raw::query::{ClosureBody, Filtered, MASKED, QueryKey, View};
use crate::raw::storage::ComponentType;
use crate::{Component, Entity, Error, Executor, Name, Result, World};

/// The entities that have the data `D` and pass the filter `F`.
///
/// [`QueryData`] lists what `D` can be. Entities are visited table by table and row by row, in an
/// order that follows only from the stable names of their components and from the spawns, despawns,
/// inserts, removes and [sorts](World::sort_by_key) so far.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Health(f32);
/// #[derive(Component)]
/// struct Armour(f32);
/// #[derive(Component)]
/// struct Immortal;
///
/// let mut world = World::new();
/// let knight = world.spawn((Health(10.0), Armour(3.0)));
/// world.spawn((Health(10.0), Immortal));
///
/// let mut mortals = world.query_filtered::<(&mut Health, Option<&Armour>), Without<Immortal>>();
/// mortals.for_each(|(health, armour)| health.0 -= 5.0 - armour.map_or(0.0, |armour| armour.0));
/// assert_eq!(mortals.get(knight)?.0.0, 8.0);
///
/// for (entity, mut health) in world.query::<(Entity, &mut Health)>() {
///     health.0 += 1.0;
///     println!("{entity} has {}", health.0);
/// }
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct Query<'w, D: QueryData, F: QueryFilter = ()> {
    pub(crate) view: View<'w, Filtered<D, F>>,
    executor: &'w Executor,
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    #[inline]
    pub(crate) fn new(view: View<'w, Filtered<D, F>>, executor: &'w Executor) -> Self {
        Self { view, executor }
    }

    /// The number of entities. It takes a step for each matching table, and with a sparse component or
    /// a change filter, one for every 64 of their rows.
    pub fn len(&self) -> usize {
        self.iter().len()
    }

    /// Makes [`Changed`] and its like match what has happened after a [`World::version`]. Without this, a
    /// query outside a system takes everything as changed. What a restore or a load has changed counts too.
    #[must_use]
    pub fn since(mut self, version: Version) -> Self {
        (self.view.window.since, self.view.window.of_host) = (version.0, true);
        self
    }

    /// Whether [`MaybeChanged<T>`] would match an entity. It is for a query that gives slices of `T`, which it
    /// cannot with that filter. Everything counts as changed unless this query has `T`, and some query of the system
    /// has a change filter.
    pub fn maybe_changed<T: Component>(&self, entity: Entity) -> bool {
        self.view.maybe_changed(ComponentType::of::<T>(), entity)
    }

    /// Reads each of these entities that matches, such as the [sources](crate::relation::Related::sources) of a target.
    pub fn iter_many(
        &self,
        entities: impl IntoIterator<Item = Entity>,
    ) -> impl Iterator<Item = <D::ReadOnly as QueryData>::Item<'_>> {
        entities.into_iter().filter_map(|entity| self.get(entity).ok())
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        if (D::TRAITS | F::TRAITS) & MASKED == 0 {
            self.view.table_lengths().all(|len| len == 0)
        } else {
            self.iter().next().is_none()
        }
    }

    /// Whether `entity` is alive and matches.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.view.contains(entity)
    }

    /// Reads one entity. Over many entities this is faster than [`World::get`].
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Result<<D::ReadOnly as QueryData>::Item<'_>> {
        self.view.get(entity)
    }

    /// Reads and writes one entity.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>> {
        self.view.get_mut(entity)
    }

    /// Reads and writes several different entities at once.
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'_>; N]> {
        self.view.get_disjoint_mut(entities)
    }

    /// Reads the only entity. It is an error if there are none or several.
    pub fn single(&self) -> Result<<D::ReadOnly as QueryData>::Item<'_>> {
        let count = self.len();
        self.iter().next().filter(|_| count == 1).ok_or_else(|| Self::not_one(count))
    }

    /// Reads and writes the only entity.
    pub fn single_mut(&mut self) -> Result<D::Item<'_>> {
        let count = self.len();
        self.iter_mut().next().filter(|_| count == 1).ok_or_else(|| Self::not_one(count))
    }

    pub(crate) fn not_one(count: usize) -> Error {
        Error::NotOne { query: Name::of::<D>(), count }
    }

    #[inline(always)]
    pub(crate) fn share(&self) -> Query<'_, D, F>
    where
        D: ReadOnlyData,
    {
        Query::new(self.view.share(), self.executor)
    }

    /// Reads each entity.
    #[inline]
    pub fn iter(&self) -> Iter<'_, Filtered<D::ReadOnly, F>> {
        Iter::new(self.view.read_only())
    }

    /// Reads and writes each entity.
    #[inline]
    pub fn iter_mut(&mut self) -> Iter<'_, Filtered<D, F>> {
        Iter::new(self.view.reborrow())
    }

    /// Reads the columns. This and [`slices_mut`](Self::slices_mut) are the only calls whose types
    /// depend on whether a component is split. They do not compile with a sparse component or a change filter.
    #[inline]
    pub fn slices(&self) -> Slices<'_, Filtered<D::ReadOnly, F>> {
        Slices::new(self.view.read_only())
    }

    /// Reads and writes the columns.
    #[inline]
    pub fn slices_mut(&mut self) -> Slices<'_, Filtered<D, F>> {
        Slices::new(self.view.reborrow())
    }

    /// Calls `body` with plain references for each entity, in order, on this thread.
    ///
    /// The loop is compiled for the baseline level. A [`kernel`](macro@crate::kernel) gets them all.
    #[inline]
    pub fn for_each(&mut self, body: impl FnMut(D::Arg<'_>)) {
        self.view.for_each(ClosureBody(body));
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = Iter<'w, Filtered<D, F>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        Iter::new(self.view)
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a Query<'_, D, F> {
    type Item = <D::ReadOnly as QueryData>::Item<'a>;
    type IntoIter = Iter<'a, Filtered<D::ReadOnly, F>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a mut Query<'_, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = Iter<'a, Filtered<D, F>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

/// A query that has been checked and looked up once, for one world.
///
/// [`World::query`] is cached too. This saves its hash look-up, and returns an error where it
/// would panic.
///
/// ```
/// use swathe::prelude::*;
/// use swathe::query::PreparedQuery;
///
/// #[derive(Component)]
/// struct Health(f32);
///
/// let mut world = World::new();
/// let living = PreparedQuery::<&Health>::new(&mut world)?;
/// world.spawn(Health(1.0));
/// assert_eq!(living.query(&mut world)?.len(), 1);
///
/// assert!(living.query(&mut World::new()).is_err());
/// assert!(PreparedQuery::<(&mut Health, &Health)>::new(&mut world).is_err());
/// # Ok::<(), swathe::Error>(())
/// ```
#[doc(alias("QueryState"))]
pub struct PreparedQuery<D, F = ()> {
    key: QueryKey<Filtered<D, F>>,
}

impl<D: QueryData + 'static, F: QueryFilter + 'static> PreparedQuery<D, F> {
    /// Fails if `D` writes a component and also names it a second time.
    #[inline]
    pub fn new(world: &mut World) -> Result<Self> {
        Ok(Self { key: QueryKey::new(&mut world.store)? })
    }

    /// Fails if `world` is not the one that this was made for.
    #[inline]
    pub fn query<'w>(&self, world: &'w mut World) -> Result<Query<'w, D, F>> {
        Ok(Query::new(self.key.view(&mut world.store)?, &world.executor))
    }
}
