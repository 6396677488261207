//! The state in a world's slots, by names that hold in any process.
//!
//! A resource, a log of events and a system's local are all a list of values and a few numbers. An entry
//! that has no slot yet, such as the state of a system that has not been planned, is parked. It counts
//! as state all the same, and moves in when its slot is filed.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};

use super::{Contents, Entry, Item, Key, Numbers, Origin, Payload, Role, StateOwner, StateType};
use crate::raw::storage::{Cells, ComponentRegistry, Rows};
use crate::raw::types::Descriptor;
use crate::{Error, Name, Reflect, Result};

pub struct Registration {
    pub slot: usize,
    /// `None` if the slot is only used for its cursor.
    pub kind: Option<StateType>,
    /// For a system's state, who had it last.
    pub tenant: Option<StateOwner>,
}

#[derive(Default)]
pub struct StateRegistry {
    pub filed: BTreeMap<Key, Registration>,
    pub parked: BTreeMap<Key, Entry>,
    /// Resources that are not state.
    pub transient: BTreeMap<Key, Registration>,
    /// The names that several types have, transient or not, and that so cannot be gone by.
    pub shared: BTreeMap<Key, Error>,
    /// Two types with one name. The second is then missing here.
    pub namesakes: Option<Error>,
    /// The [families](super::tenant) of state that several schedules have.
    pub contested: BTreeSet<String>,
    /// The families whose state has come from a file or another world, and its first entry's tenant there.
    pub inherited: BTreeMap<String, Origin>,
    /// For each role, whether a slot or a parked entry has come since the two were last matched by short names.
    pub unsettled: [bool; 3],
    /// The saved entries that were matched so, and their keys now.
    pub moved: BTreeMap<Key, Key>,
    /// Whether no tick has ended since a load.
    pub just_loaded: bool,
    /// The key and the type of each `Local` in the last save that was loaded, both without module paths.
    pub loaded_locals: Vec<(String, String)>,
    /// Whether the latest load was plainly of another version of the program: its revision was older, or something had moved.
    pub upgraded: bool,
    /// A parked entry that did not fit its slot, and stays parked.
    pub misfit: Option<Error>,
}

impl StateRegistry {
    /// Whether a key is that of a resource that saves leave out.
    #[cfg(feature = "files")]
    pub fn is_constant(&self, key: &Key) -> bool {
        let kind = self.filed.get(key).and_then(|filed| filed.kind.as_ref());
        key.0 == Role::Resource && kind.is_some_and(|kind| kind.descriptor.constant)
    }

    /// Finds a resource or an event by its stable name, or by that without module paths if only one has it.
    #[inline]
    pub fn resolve(&self, role: Role, name: &str) -> Result<&Key> {
        let known =
            || self.filed.keys().chain(self.transient.keys()).filter(move |key| key.0 == role);
        let mut alike = known().filter(|key| Name::from(key.1.to_string()).to_string() == name);
        let found = known()
            .find(|key| *key.1 == *name)
            .or_else(|| alike.next().filter(|&first| alike.all(|other| other == first)));
        found.ok_or_else(|| Error::unknown("resource", name, known().map(|key| &*key.1)))
    }
}

impl StateRegistry {
    /// The slot for a resource.
    pub fn slot_of<T: Resource>(&mut self, slots: &mut Cells) -> usize {
        slots.find(TypeId::of::<T>()).unwrap_or_else(|| self.resource(slots, &StateType::of::<T>()))
    }

    /// Like `slot_of`, for a kind of resource.
    pub fn resource(&mut self, slots: &mut Cells, kind: &StateType) -> usize {
        let ty = kind.descriptor.type_id().expect("a resource has a Rust type");
        slots.find(ty).unwrap_or_else(|| {
            let slot = slots.find_or_add(ty, kind.descriptor.type_name());
            self.file(
                slots,
                (Role::Resource, kind.descriptor.name().into()),
                slot,
                Some(kind.clone()),
            );
            slot
        })
    }

    /// Makes the one value of a list the resource of its kind.
    #[cfg(feature = "files")]
    pub fn insert(
        &mut self,
        slots: &mut Cells,
        kind: &StateType,
        values: crate::raw::storage::Values,
    ) {
        let slot = self.resource(slots, kind);
        slots.put(slot, (kind.build)(values, [0; 3]).unwrap_or_default(), 0);
    }

    /// Makes a slot part of the state.
    pub fn file(&mut self, slots: &mut Cells, key: Key, slot: usize, kind: Option<StateType>) {
        let first = self.filed.get(&key).or(self.transient.get(&key));
        let both = first.and_then(|first| first.kind.as_ref().zip(kind.as_ref()));
        let clash = both.map(|(first, second)| first.descriptor.namesakes(&second.descriptor));
        self.shared.extend(clash.clone().map(|error| (key.clone(), error)));
        if kind.as_ref().is_some_and(|kind| kind.descriptor.is_transient()) {
            self.transient.extend(
                (key.0 == Role::Resource)
                    .then_some((key, Registration { slot, kind, tenant: None })),
            );
            return;
        }
        if self.filed.contains_key(&key) {
            self.namesakes = clash;
            return;
        }
        self.unsettled[key.0 as usize] = true;
        if let Some(taker) = self.moved.get(&key) {
            let reason = format!(
                "its saved state has gone to `{}`, which was taken for it under a new path\n\
                 help: call `Schedule::prepare` on every schedule before the load",
                taker.1
            );
            self.misfit = Some(Error::BadValue { place: (*key.1).into(), reason: reason.into() });
        }
        if let Some(entry) = self.parked.get(&key) {
            match entry.build(kind.as_ref()) {
                Ok(value) => _ = slots.put(slot, value, entry.cursor),
                Err(error) => self.misfit = Some(error),
            }
        }
        if self.misfit.is_none() {
            self.parked.remove(&key);
        }
        self.filed.insert(key, Registration { slot, kind, tenant: None });
    }
}

impl StateRegistry {
    /// Fails if some state could not be registered, so that a copy would lack it.
    pub fn check(&self) -> Result {
        self.namesakes.as_ref().or(self.misfit.as_ref()).cloned().map_or(Ok(()), Err)
    }

    /// Fails for every known type that is state and that `check` refuses, whether or not there is a value of it yet.
    #[cold]
    pub fn check_types(
        &self,
        registry: &ComponentRegistry,
        check: impl Fn(&Descriptor) -> Result,
    ) -> Result {
        let components = registry.all().map(|found| &**found.1);
        let filed = self.filed.values();
        let others = filed.filter_map(|filed| Some(&*filed.kind.as_ref()?.descriptor));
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
    pub fn items<'a>(&'a self, slots: &'a Cells) -> Result<Vec<Item<'a>>> {
        self.check()?;
        let filed = self.filed.iter().map(|(key, filed)| {
            let ((rows, numbers), cursor) = (filed.contents(slots), slots.last_run(filed.slot));
            Item { key, contents: rows.map(Contents::Rows), numbers, cursor }
        });
        let parked = self.parked.iter().map(|(key, Entry { payload, numbers, cursor, .. })| {
            let contents = payload.as_deref().map(|payload| match payload {
                Payload::Values(values, _) => Contents::Rows(values.rows()),
                #[cfg(feature = "files")]
                Payload::Fresh(..) => unreachable!("it is never parked"),
                Payload::Stored(stored) => Contents::Stored(&**stored),
            });
            Item { key, contents, numbers: *numbers, cursor: *cursor }
        });
        let mut items: Vec<_> =
            filed.chain(parked).filter(|item| item.contents.is_some() || item.cursor > 0).collect();
        items.sort_unstable_by_key(|item| item.key);
        Ok(items)
    }
}

impl Registration {
    /// What its slot holds.
    pub fn contents<'a>(&'a self, slots: &'a Cells) -> (Option<Rows<'a>>, Numbers) {
        let view = |kind: &'a StateType| (kind.view)(slots.get(self.slot), &kind.descriptor);
        let (rows, numbers) = self.kind.as_ref().and_then(view).unzip();
        let mut numbers = numbers.unwrap_or_default();
        numbers[2] |= u64::from(self.tenant.is_some_and(|tenant| tenant.once));
        (rows, numbers)
    }
}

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
