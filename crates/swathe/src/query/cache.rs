//! Values that follow from one component of many entities, such as a spatial index.
//!
//! A value is worked out just before a system needs it, and only if a column that it comes from has been written. So it is no
//! part of the state, and nobody has to schedule it. Filters that match the same tables share one value.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Deref;

use super::{Query, QueryData, QueryFilter};
use crate::math::Vec3;
use crate::raw::query::{MASKED, SCATTERED};
use crate::{Component, Entity, Error, Executor, Name, Resource, Result};

/// How to work out a value from a component. Systems and kernels read the value through [`Cached`].
///
/// ```
/// use swathe::prelude::*;
/// use swathe::query::{Cache, Cached, QueryFilter};
///
/// #[derive(Component)]
/// struct Score(u32);
///
/// struct Ranking;
///
/// impl Cache for Ranking {
///     type Source = Score;
///     type Settings = ();
///     type Value = Vec<(u32, Entity)>;
///
///     fn rebuild(ranks: &mut Self::Value, rows: Query<(Entity, &Score), impl QueryFilter>, _: &(), executor: &Executor) {
///         ranks.clear();
///         ranks.extend(rows.iter().map(|(entity, score)| (score.0, entity)));
///         executor.sort(ranks);
///     }
/// }
///
/// let mut world = World::new();
/// let [best, _] = [9, 1].map(|score| world.spawn(Score(score)));
/// world.run(move |ranks: Cached<Ranking>| assert_eq!(ranks.last(), Some(&(9, best))))?;
/// # Ok::<(), swathe::Error>(())
/// ```
pub trait Cache: 'static {
    /// The component that it follows from.
    type Source: Component;
    /// All else that it follows from. A resource can [give](Configure) these, and otherwise they are the default. Equal
    /// settings have to give equal values.
    type Settings: Default + PartialEq + Send + Sync + 'static;
    /// What systems read.
    type Value: Default + Send + Sync + 'static;

    /// What a device needs to build an index of its own, if the value is a spatial one.
    #[doc(hidden)]
    const POINTS: Option<Points<Self::Source, Self::Settings>> = None;

    /// Works the value out anew. The old one is there for its memory: the new one has to follow from the rows and the settings alone.
    fn rebuild(
        value: &mut Self::Value,
        rows: Query<(Entity, &Self::Source), impl QueryFilter>,
        settings: &Self::Settings,
        executor: &Executor,
    );
}

/// Where entities are, by a component `T` and the settings `S`.
#[doc(hidden)]
pub struct Points<T, S> {
    pub axes: usize,
    /// The field of `T` for each axis, if a place is no more than that.
    pub fields: Option<&'static [usize]>,
    pub locate: fn(&T) -> [f32; 3],
    /// `None` for open space.
    pub extent: fn(&S) -> Option<Extent>,
}

/// A space, and the radius that its cells suit.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Extent {
    pub min: Vec3,
    pub max: Vec3,
    pub wraps: bool,
    pub radius: f32,
}

/// A resource that has the settings of a [`Cache`].
pub trait Configure<C: Cache>: Resource {
    /// As they are now.
    fn settings(&self) -> C::Settings;
}

/// Stands for no resource in [`Cached`].
#[derive(crate::Resource)]
#[resource(name = "swathe::Unconfigured", transient)]
#[non_exhaustive]
pub struct Unconfigured;

impl<C: Cache> Configure<C> for Unconfigured {
    fn settings(&self) -> C::Settings {
        C::Settings::default()
    }
}

/// A parameter that reads the value of a [`Cache`] over the entities that pass `F`, with the settings of the resource `R` if the world
/// has it.
///
/// It shows the entities as they were when the system started, so the system itself may write the source. Systems whose filters match
/// the same tables, and whose settings are equal, share one value, which is worked out again only after a write or a change of rows.
/// With a sparse component it is worked out for each system. A change filter is an error.
pub struct Cached<'w, C: Cache, F = (), R = Unconfigured>(&'w C::Value, PhantomData<fn(F, R)>);

impl<'w, C: Cache, F, R> Cached<'w, C, F, R> {
    /// Wraps a value, for calling a kernel as a plain function.
    #[inline(always)]
    pub fn new(value: &'w C::Value) -> Self {
        Self(value, PhantomData)
    }
}

impl<C: Cache, F, R> Clone for Cached<'_, C, F, R> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Cache, F, R> Copy for Cached<'_, C, F, R> {}

impl<C: Cache, F, R> Deref for Cached<'_, C, F, R> {
    type Target = C::Value;

    #[inline(always)]
    fn deref(&self) -> &C::Value {
        self.0
    }
}

pub(crate) type Sources<'w, C, F> = Query<'w, (Entity, &'static <C as Cache>::Source), F>;

/// Which entities a value is of.
#[derive(PartialEq)]
enum Population {
    /// All of these tables, in this numbering.
    Tables(u64, Vec<u32>),
    /// Those that one reader's filter picks row by row.
    Rows(TypeId),
}

struct Instance<C: Cache> {
    subject: Option<(Population, C::Settings)>,
    /// The time and the lengths of the tables when it was worked out, if that ended.
    built: Option<(u64, Vec<usize>)>,
    value: C::Value,
}

/// A world's values of one cache. There are no more than there are kinds of reader.
pub(crate) struct Instances<C: Cache> {
    all: Vec<Instance<C>>,
    /// The one that each pair of a filter and a resource read last.
    readers: Vec<(TypeId, usize)>,
}

impl<C: Cache> Default for Instances<C> {
    fn default() -> Self {
        Self { all: Vec::new(), readers: Vec::new() }
    }
}

impl<C: Cache> Instances<C> {
    /// `now` is a time that every later write is newer than.
    pub fn catch_up<F: QueryFilter + 'static>(
        &mut self,
        reader: TypeId,
        (rows, settings): (Sources<C, F>, C::Settings),
        now: u64,
    ) -> Result {
        if rows.view.watches() {
            return Err(Error::NoLastRun { filter: Name::of::<F>() });
        }
        let by_table = (<&C::Source>::TRAITS | F::TRAITS) & (MASKED | SCATTERED) == 0;
        let population = match by_table {
            true => Population::Tables(rows.view.numbering(), rows.view.tables()),
            false => Population::Rows(reader),
        };
        let instance = self.choose(reader, Some((population, settings)));
        let lengths: Vec<_> = rows.view.table_lengths().filter(|&len| len > 0).collect();
        let is_current = |(time, old): &(u64, Vec<usize>)| {
            by_table && *old == lengths && !rows.view.is_newer_than(*time)
        };
        if !instance.built.as_ref().is_some_and(is_current)
            && let Some((_, settings)) = &instance.subject
        {
            let executor = rows.executor;
            instance.built = None;
            C::rebuild(&mut instance.value, rows, settings, executor);
            instance.built = Some((now, lengths));
        }
        Ok(())
    }

    /// The instance that has a subject, or else one that no other reader has.
    fn choose(
        &mut self,
        reader: TypeId,
        subject: Option<(Population, C::Settings)>,
    ) -> &mut Instance<C> {
        self.readers.retain(|known| known.0 != reader);
        let place =
            self.all.iter().position(|known| known.subject == subject).unwrap_or_else(|| {
                let is_free = |&place: &usize| self.readers.iter().all(|known| known.1 != place);
                let place = (0..self.all.len()).find(is_free).unwrap_or(self.all.len());
                let blank = || Instance { subject: None, built: None, value: C::Value::default() };
                self.all.resize_with(self.all.len().max(place + 1), blank);
                (self.all[place].subject, self.all[place].built) = (subject, None);
                place
            });
        self.readers.push((reader, place));
        &mut self.all[place]
    }

    /// Follows `catch_up` for the same reader.
    #[inline]
    pub fn get(&self, reader: TypeId) -> Option<&C::Value> {
        Some(&self.all[self.readers.iter().find(|known| known.0 == reader)?.1].value)
    }
}
