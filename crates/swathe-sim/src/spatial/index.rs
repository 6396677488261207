//! The spatial index that systems share.

use std::marker::PhantomData;
use std::ops::Deref;

use swathe::device::{Extent, Points};
use swathe::prelude::*;
use swathe::query::{Cache, Cached, Neighbourhood, Neighbours, QueryFilter, Search, Unconfigured};

use super::grid::{Grid, Point, Sieve, Space};
use super::{Position, on_ground};

/// A parameter for finding the entities that pass `F`, by their places on the ground. It gives a [`SpatialIndex`].
///
/// The index is built when a system needs it and a place has been written since, so it is never out of date, and is no part of the
/// state. Systems whose filters match the same tables share one, and so do the ready systems.
///
/// With [`InSpace`] for `L` it measures in three dimensions, and with a [`Locator`] of your own it reads any component. The resource `R`
/// can give it a space that wraps, as [`Flock`](crate::boids::Flock) does.
///
/// ```
/// use swathe::prelude::*;
/// use swathe_sim::spatial::{Nearby, Position, on_ground};
///
/// #[derive(Component)]
/// #[component(split)]
/// struct Warmth(f32);
///
/// #[kernel(lanes)]
/// fn huddle(me: Entity, position: &Position, warmth: &mut Warmth, herd: Nearby<With<Warmth>>) {
///     for other in herd.neighbours(me, on_ground(position.0), 1.5) {
///         warmth.0 += 1.0 / other.distance_squared;
///     }
/// }
///
/// let mut world = World::new();
/// let herd = world.spawn_batch((0..100).map(|n| (Position(Vec3::X * n as f32), Warmth(0.0)))).to_vec();
/// world.run(huddle)?;
/// assert_eq!([world.get::<Warmth>(herd[0])?.0, world.get::<Warmth>(herd[1])?.0], [1.0, 2.0]);
/// # Ok::<(), swathe::Error>(())
/// ```
pub type Nearby<'w, F, L = OnGround, R = Unconfigured> = Cached<'w, IndexOf<L>, F, R>;

/// Says where an entity is, for [`Nearby`].
///
/// ```
/// use swathe::prelude::*;
/// use swathe_sim::spatial::{Locator, Nearby};
///
/// #[derive(Component)]
/// struct Sprite { at: Vec2 }
///
/// impl Locator for Sprite {
///     type Component = Self;
///     type Point = Vec2;
///
///     fn locate(sprite: &Self) -> Vec2 {
///         sprite.at
///     }
/// }
///
/// let mut world = World::new();
/// let coin = world.spawn(Sprite { at: Vec2::ONE });
/// world.run(move |sprites: Nearby<(), Sprite>| {
///     assert_eq!(sprites.nearest(Vec2::ZERO, 5.0, |_| true).map(|found| *found.item), Some(coin));
/// })?;
/// # Ok::<(), swathe::Error>(())
/// ```
pub trait Locator: 'static {
    /// The component that has the place.
    type Component: Component;
    /// [`Vec2`] or [`Vec3`].
    type Point: Point;

    /// The field of the component for each axis, if a place is no more than that.
    #[doc(hidden)]
    const FIELDS: Option<&[usize]> = None;

    /// The place.
    fn locate(component: &Self::Component) -> Self::Point;
}

/// Locates an entity by the X and Z of its [`Position`].
pub struct OnGround;

impl Locator for OnGround {
    type Component = Position;
    type Point = Vec2;
    const FIELDS: Option<&[usize]> = Some(&[0, 2]);

    #[inline(always)]
    fn locate(position: &Position) -> Vec2 {
        on_ground(position.0)
    }
}

/// Locates an entity by all of its [`Position`].
pub struct InSpace;

impl Locator for InSpace {
    type Component = Position;
    type Point = Vec3;
    const FIELDS: Option<&[usize]> = Some(&[0, 1, 2]);

    #[inline(always)]
    fn locate(position: &Position) -> Vec3 {
        position.0
    }
}

/// The [`Cache`] behind [`Nearby`]. Its settings are the arguments of [`Grid::new`]. With none, or with a radius that is out of
/// range, the space is open and the cells suit the points.
pub struct IndexOf<L>(PhantomData<L>);

impl<L: Locator> Cache for IndexOf<L> {
    type Source = L::Component;
    type Settings = Option<(Space<L::Point>, f32)>;
    type Value = SpatialIndex<L::Point>;
    const POINTS: Option<Points<L::Component, Self::Settings>> = Some(Points {
        axes: L::Point::AXES,
        fields: L::FIELDS,
        locate: |component| L::locate(component).widen().into(),
        extent: |settings| {
            let (space, radius) =
                settings.filter(|&(space, radius)| Grid::<_>::new(space, radius).is_ok())?;
            // A flat space gets a depth, in which all points are at zero.
            let depth = if L::Point::AXES == 2 { Vec3::Z } else { Vec3::ZERO };
            Some(Extent {
                min: space.min().widen(),
                max: space.max().widen() + depth,
                wraps: space.wraps(),
                radius,
            })
        },
    });

    fn rebuild(
        index: &mut Self::Value,
        mut rows: Query<(Entity, &L::Component), impl QueryFilter>,
        &settings: &Self::Settings,
        executor: &Executor,
    ) {
        if !index.grid.is_for(settings) {
            index.grid = settings
                .and_then(|(space, radius)| Grid::new(space, radius).ok())
                .unwrap_or_default();
        }
        index.grid.rebuild_from(executor, &mut rows, |(entity, place)| (L::locate(place), entity));
        if !index.grid.space().wraps() {
            index.sieve.fill(&index.grid, executor);
        }
    }
}

/// Entities by their places, from [`Nearby`]. It is a [`Grid`] of them, and has all its queries too.
#[derive(Debug)]
pub struct SpatialIndex<V> {
    grid: Grid<V>,
    sieve: Sieve,
}

/// An entity that [`SpatialIndex::neighbours`] has found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[swathe::lanes]
#[non_exhaustive]
pub struct Near<V> {
    /// Its id.
    pub entity: Entity,
    /// Its number in the order of a query for the place and the filter.
    pub index: u32,
    /// The shortest way to it from the centre of the search.
    pub offset: V,
    /// The squared length of `offset`.
    pub distance_squared: f32,
}

impl<V: Point> Default for SpatialIndex<V> {
    fn default() -> Self {
        Self { grid: Grid::default(), sieve: Sieve::default() }
    }
}

impl<V> Deref for SpatialIndex<V> {
    type Target = Grid<V>;

    #[inline(always)]
    fn deref(&self) -> &Grid<V> {
        &self.grid
    }
}

impl<V: Point> SpatialIndex<V> {
    /// Each entity that is at most `radius` from `centre`, but for `except`, which can be [`Entity::NULL`]. A marked function can loop
    /// over this too.
    #[inline(always)]
    pub fn neighbours(&self, except: Entity, centre: V, radius: f32) -> Neighbours<'_, Self> {
        Neighbours::new(self, Search { except, centre, radius })
    }
}

impl<V: Point> Neighbourhood for SpatialIndex<V> {
    type Point = V;
    type Neighbour = Near<V>;

    /// The numbers are slots.
    fn find(&self, searches: &[Search<V>], found: &mut Vec<u32>, ends: &mut [u32]) {
        if !self.grid.space().wraps() {
            return self.sieve.find(&self.grid, searches, found, ends);
        }
        for (search, end) in searches.iter().zip(ends) {
            self.grid.view().within(search.centre, search.radius, |slot, other| {
                found.extend((*other.item != search.except).then_some(slot as u32))
            });
            *end = found.len() as u32;
        }
    }

    #[inline(always)]
    fn neighbour(&self, centre: V, slot: u32) -> Near<V> {
        let (view, space) = (self.grid.view(), self.grid.space());
        let (point, index) = (
            view.entries.get(slot as usize),
            view.indices.get(slot as usize).copied().unwrap_or(0),
        );
        let (place, entity) =
            point.map_or((centre, Entity::NULL), |point| (point.position, point.item));
        let offset = if space.wraps() { space.offset(centre, place) } else { place - centre };
        Near { entity, index, offset, distance_squared: offset.squared() }
    }
}
