//! A query that names its components.

use crate::raw::storage::DynamicTerm;

/// A query that is put together at run time, for [`World::for_each_chunk`](crate::World::for_each_chunk).
///
/// ```
/// use swathe::prelude::*;
/// use swathe::query::DynamicQuery;
///
/// #[derive(Component)]
/// #[component(split)]
/// struct Body { position: Vec2, velocity: Vec2 }
///
/// let mut world = World::new();
/// world.spawn_batch((0..1000).map(|_| Body { position: Vec2::ZERO, velocity: Vec2::X }));
/// world.for_each_chunk(&DynamicQuery::new().write("Body"), |chunk| {
///     let x = chunk.field_mut::<f32>("Body", "position.x")?;
///     for (row, speed) in chunk.field::<f32>("Body", "velocity.x")?.iter().enumerate() {
///         x.set(row, x.get(row) + speed);
///     }
///     Ok(())
/// })?;
/// assert!(world.query::<&Body>().iter().all(|body| body.position == Vec2::X));
/// # Ok::<(), swathe::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "it does nothing until a world runs it"]
pub struct DynamicQuery {
    pub(crate) terms: Vec<(String, DynamicTerm)>,
}

macro_rules! terms {
    ($($(#[$doc:meta])+ $name:ident => $term:expr;)+) => {$(
        $(#[$doc])+
        pub fn $name(mut self, component: impl Into<String>) -> Self {
            self.terms.push((component.into(), $term));
            self
        }
    )+};
}

impl DynamicQuery {
    /// A query for every entity.
    pub fn new() -> Self {
        Self::default()
    }

    terms! {
        /// Like `&T`.
        read => DynamicTerm::Data { write: false, required: true };
        /// Like `&mut T`.
        write => DynamicTerm::Data { write: true, required: true };
        /// Like `Option<&T>`.
        read_optional => DynamicTerm::Data { write: false, required: false };
        /// Like `Option<&mut T>`.
        write_optional => DynamicTerm::Data { write: true, required: false };
        /// Like `With<T>`.
        with => DynamicTerm::With;
        /// Like `Without<T>`.
        without => DynamicTerm::Without;
    }
}
