//! The registry of resources, event logs and the state of systems: which cell has which name.
//!
//! An entry that has no cell yet, such as the saved state of a system that has not been planned, is *pending*. It counts
//! as state all the same, and moves in when its cell is registered.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};

use super::{Contents, Entry, Item, Key, Numbers, Origin, Payload, Role, StateOwner, StateType};
use crate::raw::storage::{Cells, ComponentRegistry, Rows};
use crate::raw::types::{Descriptor, NotComponent};
use crate::{Error, Name, Reflect, Result};

pub struct Registration {
    pub cell: usize,
    /// `None` if the cell is only used for its last run.
    pub kind: Option<StateType>,
    /// For a system's state, who had it last.
    pub owner: Option<StateOwner>,
}

#[derive(Default)]
pub struct StateRegistry {
    pub registered: BTreeMap<Key, Registration>,
    pub pending: BTreeMap<Key, Entry>,
    /// Resources that are not state.
    pub transient: BTreeMap<Key, Registration>,
    /// The names that several types have, transient or not, and that so cannot be gone by.
    pub shared: BTreeMap<Key, Error>,
    /// Two types with one name. The second is then missing here.
    pub name_collision: Option<Error>,
    /// The [families](super::owners) of state that several schedules have.
    pub contested: BTreeSet<String>,
    /// The families whose state has come from a file or another world, and its first entry's owner there.
    pub inherited: BTreeMap<String, Origin>,
    /// For each role, whether a cell or a pending entry has come since the two were last matched by short names.
    pub unsettled: [bool; 3],
    /// The saved entries that were matched so, and their keys now.
    pub moved: BTreeMap<Key, Key>,
    /// Whether no tick has ended since a load.
    pub just_loaded: bool,
    /// The key and the type of each `Local` in the last save that was loaded, both without module paths.
    pub loaded_locals: Vec<(String, String)>,
    /// Whether the latest load was plainly of another version of the program: its revision was older, or something had moved.
    pub upgraded: bool,
    /// A pending entry that did not fit its cell, and stays pending.
    pub mismatch: Option<Error>,
}

impl StateRegistry {
    /// Whether a key is that of a resource that saves leave out.
    pub fn is_constant(&self, key: &Key) -> bool {
        let kind = self.registered.get(key).and_then(|registered| registered.kind.as_ref());
        key.0 == Role::Resource && kind.is_some_and(|kind| kind.descriptor.constant)
    }

    /// Finds a resource or an event by its stable name, or by that without module paths if only one has it.
    #[inline]
    pub fn resolve(&self, role: Role, name: &str) -> Result<&Key> {
        let known =
            || self.registered.keys().chain(self.transient.keys()).filter(move |key| key.0 == role);
        let mut alike = known().filter(|key| Name::from(key.1.to_string()).to_string() == name);
        let found = known()
            .find(|key| *key.1 == *name)
            .or_else(|| alike.next().filter(|&first| alike.all(|other| other == first)));
        found.ok_or_else(|| Error::unknown("resource", name, known().map(|key| &*key.1)))
    }
}

impl StateRegistry {
    /// The cell for a resource.
    pub fn cell_of<T: Resource>(&mut self, cells: &mut Cells) -> usize {
        cells.find(TypeId::of::<T>()).unwrap_or_else(|| self.resource(cells, &StateType::of::<T>()))
    }

    /// Like `cell_of`, for a kind of resource.
    pub fn resource(&mut self, cells: &mut Cells, kind: &StateType) -> usize {
        let ty = kind.descriptor.type_id().expect("a resource has a Rust type");
        cells.find(ty).unwrap_or_else(|| {
            let cell = cells.find_or_add(ty, kind.descriptor.type_name());
            self.register(
                cells,
                (Role::Resource, kind.descriptor.name().into()),
                cell,
                Some(kind.clone()),
            );
            cell
        })
    }

    /// Makes the one value of a list the resource of its kind.
    pub fn insert(
        &mut self,
        cells: &mut Cells,
        kind: &StateType,
        values: crate::raw::storage::Values,
    ) {
        let cell = self.resource(cells, kind);
        cells.put(cell, (kind.build)(values, [0; 3]).unwrap_or_default(), 0);
    }

    /// Makes a cell part of the state.
    pub fn register(&mut self, cells: &mut Cells, key: Key, cell: usize, kind: Option<StateType>) {
        let first = self.registered.get(&key).or(self.transient.get(&key));
        let both = first.and_then(|first| first.kind.as_ref().zip(kind.as_ref()));
        let clash = both.map(|(first, second)| first.descriptor.name_collision(&second.descriptor));
        self.shared.extend(clash.clone().map(|error| (key.clone(), error)));
        if kind.as_ref().is_some_and(|kind| kind.descriptor.is_transient()) {
            self.transient.extend(
                (key.0 == Role::Resource)
                    .then_some((key, Registration { cell, kind, owner: None })),
            );
            return;
        }
        if self.registered.contains_key(&key) {
            self.name_collision = clash;
            return;
        }
        self.unsettled[key.0 as usize] = true;
        if let Some(taker) = self.moved.get(&key) {
            let reason = format!(
                "its saved state has gone to `{}`, which was taken for it under a new path\n\
                 help: call `Schedule::prepare` on every schedule before the load",
                taker.1
            );
            self.mismatch = Some(Error::BadValue { place: (*key.1).into(), reason: reason.into() });
        }
        if let Some(entry) = self.pending.get(&key) {
            match entry.build(kind.as_ref()) {
                Ok(value) => _ = cells.put(cell, value, entry.last_run),
                Err(error) => self.mismatch = Some(error),
            }
        }
        if self.mismatch.is_none() {
            self.pending.remove(&key);
        }
        self.registered.insert(key, Registration { cell, kind, owner: None });
    }
}

impl StateRegistry {
    /// Fails if some state could not be registered, so that a copy would lack it.
    pub fn check(&self) -> Result {
        self.name_collision.as_ref().or(self.mismatch.as_ref()).cloned().map_or(Ok(()), Err)
    }

    /// Fails for every known type that is state and that `check` refuses, whether or not there is a value of it yet.
    #[cold]
    pub fn check_types(
        &self,
        registry: &ComponentRegistry,
        check: impl Fn(&Descriptor) -> Result,
    ) -> Result {
        let components = registry.all().map(|found| &**found.1);
        let registered = self.registered.values();
        let others =
            registered.filter_map(|registered| Some(&*registered.kind.as_ref()?.descriptor));
        let lasting = components.chain(others).filter(|descriptor| !descriptor.is_transient());
        Error::gather(lasting.filter_map(|descriptor| check(descriptor).err()))
    }

    /// Widens an error that is about one type to all that have the same fault.
    #[cold]
    pub fn all_like(&self, registry: &ComponentRegistry, error: Error) -> Error {
        let others = match error {
            Error::NotClone { .. } => self.check_types(registry, |found| found.copier().map(drop)),
            Error::NotReflect { .. } | Error::Several(_) => {
                self.check_types(registry, Descriptor::check_reflected)
            }
            _ => Ok(()),
        };
        Error::gather([error.clone()].into_iter().chain(others.err())).err().unwrap_or(error)
    }

    /// Those that hold anything, ordered by key.
    #[inline]
    pub fn items<'a>(&'a self, cells: &'a Cells) -> Result<Vec<Item<'a>>> {
        self.check()?;
        let registered = self.registered.iter().map(|(key, registered)| {
            let ((rows, numbers), last_run) =
                (registered.contents(cells), cells.last_run(registered.cell));
            Item { key, contents: rows.map(Contents::Rows), numbers, last_run }
        });
        let pending = self.pending.iter().map(|(key, Entry { payload, numbers, last_run, .. })| {
            let contents = payload.as_deref().map(|payload| match payload {
                Payload::Values(values, _) => Contents::Rows(values.rows()),
                Payload::Fresh(..) => unreachable!("it is never parked"),
                Payload::Stored(stored) => Contents::Stored(&**stored),
            });
            Item { key, contents, numbers: *numbers, last_run: *last_run }
        });
        let mut items: Vec<_> = registered
            .chain(pending)
            .filter(|item| item.contents.is_some() || item.last_run > 0)
            .collect();
        items.sort_unstable_by_key(|item| item.key);
        Ok(items)
    }
}

impl Registration {
    /// What its cell holds.
    pub fn contents<'a>(&'a self, cells: &'a Cells) -> (Option<Rows<'a>>, Numbers) {
        let view = |kind: &'a StateType| (kind.view)(cells.get(self.cell), &kind.descriptor);
        let (rows, numbers) = self.kind.as_ref().and_then(view).unzip();
        let mut numbers = numbers.unwrap_or_default();
        numbers[2] |= u64::from(self.owner.is_some_and(|owner| owner.once));
        (rows, numbers)
    }
}

/// A value that a world has at most one of, such as a clock or the settings of a simulation.
///
/// Derive it. Numbers, collections and types that derive `Reflect` have it already. A component does not, so that
/// `Res<Position>` does not compile; for a type that is both, add `impl Resource for T {}`.
///
/// One that belongs to the program and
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
    note = "add `#[derive(Resource)]` to it; it also has to be `Send + Sync`",
    note = "if it is a component, take `&{Self}` in a kernel or a query; to use it as a resource too, add `impl Resource for {Self} {{}}`"
)]
pub trait Resource: Reflect + Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: Reflect + NotComponent + Send + Sync> Resource for T {}
