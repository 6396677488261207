//! Data that a world has one of.

use crate::component::Descriptor;
use crate::rollback::catalog::{Role, StateType};
use crate::{Error, Reflect, Result, Value, World};

/// A value that a world has at most one of, such as a clock or the settings of a simulation.
///
/// Derive it. A type that derives `Component` or `Reflect` is a resource already. One that belongs to the program and
/// not to a game in progress, such as a table of weapons, takes `#[resource(constant)]`: saves leave it out, and a load
/// leaves it alone.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Resource)]
/// struct Score(u32);
///
/// let mut world = World::new();
/// world.insert_resource(Score(0));
/// world.resource_mut::<Score>()?.0 += 1;
/// assert_eq!(world.resource::<Score>()?.0, 1);
/// # Ok::<(), swathe::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "add `#[derive(Resource)]` to it; it also has to be `Send + Sync`"
)]
pub trait Resource: Reflect + Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: Reflect + Send + Sync> Resource for T {}

/// Resources by their names, which are found as those of components are.
impl World {
    /// The resources that the world has now, ordered by stable name.
    #[inline]
    pub fn resources(&self) -> Vec<&Descriptor> {
        let catalog = &self.catalog;
        let all = catalog.filed.iter().chain(&catalog.transient);
        let mut found: Vec<_> = all
            .filter(|(key, _)| key.0 == Role::Resource)
            .filter_map(|(_, filed)| Some(filed.contents(&self.store.slots).0?.descriptor()))
            .collect();
        found.sort_by_key(|descriptor| descriptor.name());
        found
    }

    #[inline]
    fn resource_slot(&self, name: &str) -> Result<(usize, &StateType)> {
        let catalog = &self.catalog;
        let key = catalog.resolve(Role::Resource, name)?;
        catalog.shared.get(key).cloned().map_or(Ok(()), Err)?;
        let filed = catalog.filed.get(key).unwrap_or_else(|| &catalog.transient[key]);
        Ok((filed.slot, filed.kind.as_ref().expect("a resource has a kind")))
    }

    /// Like [`get_field`](Self::get_field), for a resource.
    #[inline]
    pub fn get_resource_field(&self, resource: &str, path: &str) -> Result<Value> {
        let (slot, kind) = self.resource_slot(resource)?;
        (kind.view)(self.store.slots.get(slot), &kind.descriptor)
            .ok_or_else(|| absent(kind))?
            .0
            .get(0, path)
    }

    /// Like [`set_field`](Self::set_field), for a resource.
    ///
    /// ```
    /// use swathe::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Time::fixed(60));
    /// world.set_resource_field("Time", "tick", 9)?;
    /// assert_eq!(world.get_resource_field("Time", "tick")?, Value::Int(9));
    /// # Ok::<(), swathe::Error>(())
    /// ```
    pub fn set_resource_field(
        &mut self,
        resource: &str,
        path: &str,
        value: impl Into<Value>,
    ) -> Result {
        let (slot, kind) = self.resource_slot(resource).map(|(slot, kind)| (slot, kind.clone()))?;
        let contents = self.store.slots.get_mut(slot);
        let edit = (kind.view)(contents, &kind.descriptor).ok_or_else(|| absent(&kind))?.0.edit(
            0,
            path,
            value.into(),
        )?;
        edit.apply((kind.edit)(contents, &kind.descriptor).ok_or_else(|| absent(&kind))?, 0);
        Ok(())
    }
}

#[inline]
fn absent(kind: &StateType) -> Error {
    Error::MissingResource { resource: kind.descriptor.type_name(), system: None }
}

/// A parameter that reads the resource `T`.
pub struct Res<'w, T>(&'w T);

impl<'w, T> Res<'w, T> {
    /// Wraps a value, for calling a kernel as a plain function.
    #[inline(always)]
    pub fn new(value: &'w T) -> Self {
        Self(value)
    }
}

impl<T> Clone for Res<'_, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Res<'_, T> {}

/// A parameter that reads and writes the resource `T`.
pub struct ResMut<'w, T>(&'w mut T);

impl<'w, T> ResMut<'w, T> {
    /// Wraps a value, for calling a system as a plain function.
    #[inline(always)]
    pub fn new(value: &'w mut T) -> Self {
        Self(value)
    }
}

/// Makes a parameter that holds a reference act as that reference.
macro_rules! wrapper {
    ($Wrapper:ident) => {
        impl<T> std::ops::Deref for $Wrapper<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        }

        impl<T: std::fmt::Debug> std::fmt::Debug for $Wrapper<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
    (mut $Wrapper:ident) => {
        wrapper!($Wrapper);

        impl<T> std::ops::DerefMut for $Wrapper<'_, T> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut T {
                self.0
            }
        }
    };
}
pub(crate) use wrapper;

wrapper!(Res);
wrapper!(mut ResMut);
