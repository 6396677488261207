//! The conditions that a query can put on its entities.

use std::marker::PhantomData;

/// Matches entities that have a `T`, without reading it.
pub struct With<T>(PhantomData<fn(T)>);

/// Matches entities that have no `T`.
pub struct Without<T>(PhantomData<fn(T)>);

/// Matches entities that have gained a [`Tracked`](crate::component::Tracked) component since the system last ran.
pub struct Added<T>(PhantomData<fn(T)>);

/// Matches entities whose [`Tracked`](crate::component::Tracked) component has been inserted, or left with an unequal value,
/// since the system last ran. A system sees everything on its first run, and never its own writes.
/// Outside a system, see [`Query::since`](crate::Query::since).
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component, Clone, PartialEq)]
/// #[component(tracked)]
/// struct Health(u32);
///
/// fn count(hurt: Query<&Health, Changed<Health>>, mut count: ResMut<usize>) {
///     *count = hurt.len();
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new().add(count));
/// world.insert_resource(0usize);
/// world.spawn_batch((0..100).map(Health));
/// schedule.run(&mut world)?;
/// world.query::<&mut Health>().for_each(|health| health.0 = health.0.min(96));
/// schedule.run(&mut world)?;
/// assert_eq!(*world.resource::<usize>()?, 3);
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct Changed<T>(PhantomData<fn(T)>);

/// Matches at least the entities whose `T` has been written since the system last ran. It works for
/// every component and costs writers nothing for each row, since it goes by whole
/// [blocks](crate::component::BLOCK_ROWS) and by the access that a query asked for.
///
/// Which others it matches can change with a rollback. So use it only to skip work that would have
/// had no effect.
pub struct MaybeChanged<T>(PhantomData<fn(T)>);

/// Matches entities that pass any filter in a tuple of up to 6, as in `Or<(With<A>, Without<B>)>`.
pub struct Or<T>(PhantomData<fn(T)>);

/// Whether the entity has a `T`. It matches every entity and reads no value, so it conflicts with nothing.
///
/// Iterators and look-ups give a `bool`. A kernel or a closure gets this, which dereferences to one.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Speed(f32);
/// #[derive(Component)]
/// struct Hasted;
///
/// #[kernel(lanes)]
/// fn pace(speed: &mut Speed, hasted: Has<Hasted>) {
///     speed.0 = if *hasted { 2.0 } else { 1.0 };
/// }
///
/// let mut world = World::new();
/// let hare = world.spawn((Speed(0.0), Hasted));
/// world.run(pace)?;
/// assert_eq!(world.get::<Speed>(hare)?.0, 2.0);
/// assert!(world.query::<Has<Hasted>>().single()?);
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct Has<T>(bool, PhantomData<fn(T)>);

impl<T> Has<T> {
    /// Wraps an answer, for calling a kernel as a plain function.
    #[inline(always)]
    pub fn new(has: bool) -> Self {
        Self(has, PhantomData)
    }
}

impl<T> std::ops::Deref for Has<T> {
    type Target = bool;

    #[inline(always)]
    fn deref(&self) -> &bool {
        &self.0
    }
}

macro_rules! markers {
    ($($Filter:ident),+) => {$(
        /// The marker, for calling a kernel as a plain function.
        impl<T> Default for $Filter<T> {
            #[inline(always)]
            fn default() -> Self {
                Self(PhantomData)
            }
        }
    )+};
}

markers!(With, Without, Added, Changed, MaybeChanged, Or);
