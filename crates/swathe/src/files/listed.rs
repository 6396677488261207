//! The components and resources of the whole program, which their derives list at link time.
//!
//! A load registers those that its save names, and no others, so the list has no effect on anything else.

use std::collections::{BTreeSet, HashMap};

use crate::name::short;
use crate::{Component, Resource, Result, World};

/// A type that a load can register.
pub struct Listed {
    is_component: bool,
    name: fn() -> String,
    register: fn(&mut World) -> Result,
}

inventory::collect!(Listed);

impl Listed {
    /// The entry of a component.
    pub const fn component<T: Component>() -> Self {
        Self { is_component: true, name: T::stable_name, register: World::register::<T> }
    }

    /// The entry of a resource.
    pub const fn resource<T: Resource>() -> Self {
        let register = |world: &mut World| {
            world.register_resource::<T>();
            Ok(())
        };
        Self { is_component: false, name: T::stable_name, register }
    }

    /// The stable names of the program's components, or of its resources.
    pub fn all(components: bool) -> impl Iterator<Item = (String, &'static Self)> {
        let all = inventory::iter::<Self>.into_iter();
        all.filter(move |listed| listed.is_component == components)
            .map(|listed| ((listed.name)(), listed))
    }
}

/// Registers for each name the only type that has it. If none has, that is the only one of the same crate whose name has
/// the same end, since it may have moved. A name with no path, as a migration may give, can be of any crate.
pub fn register(world: &mut World, components: bool, names: BTreeSet<String>) -> Result {
    if names.is_empty() {
        return Ok(());
    }
    let mut by_end = HashMap::<_, Vec<_>>::new();
    for entry in Listed::all(components) {
        by_end.entry(short(&entry.0)).or_default().push(entry);
    }
    for name in names {
        let root = name.find("::").map_or("", |end| &name[..end + 2]);
        let alike = by_end.get(&short(&name)).into_iter().flatten();
        let alike: Vec<_> = alike.filter(|entry| entry.0.starts_with(root)).collect();
        let same: Vec<_> = alike.iter().copied().filter(|entry| entry.0 == name).collect();
        if let ([(_, listed)], _) | (_, [(_, listed)]) = (&same[..], &alike[..]) {
            (listed.register)(world)?;
        }
    }
    Ok(())
}
