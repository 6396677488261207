//! The state in a world's slots, by names that hold in any process.
//!
//! A resource, a log of events and a system's local are all a list of values and a few numbers. An entry
//! that has no slot yet, such as the state of a system that has not been planned, is parked. It counts
//! as state all the same, and moves in when its slot is filed.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::tenant::{Origin, StateOwner};
use crate::component::{Descriptor, Values};
use crate::raw::erased::{Rows, RowsMut};
use crate::raw::registry::ComponentRegistry;
use crate::raw::slots::Cells;
use crate::reflect::bytes::Encoder;
use crate::slot::AnyValue;
use crate::{Error, Resource, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Resource,
    Events,
    System,
}

pub type Key = (Role, Arc<str>);
/// For a log, three places. For a reader, its log and its place; the third of any system is 1 if its schedule was made for
/// one run.
pub type Numbers = [u64; 3];
type ViewFn = for<'a> fn(&'a AnyValue, &'a Descriptor) -> Option<(Rows<'a>, Numbers)>;

/// How to take the contents of a slot apart, and put them together.
#[derive(Clone)]
pub struct StateType {
    pub descriptor: Arc<Descriptor>,
    pub view: ViewFn,
    pub edit: for<'a> fn(&'a mut AnyValue, &'a Descriptor) -> Option<RowsMut<'a>>,
    pub build: fn(Values, Numbers) -> Option<AnyValue>,
}

impl StateType {
    pub fn of<T: Resource>() -> Self {
        Self {
            descriptor: Arc::new(Descriptor::of_value::<T>()),
            view: |value, descriptor| {
                Some((Rows::of(std::slice::from_ref(value.get::<T>()?), descriptor), [0; 3]))
            },
            edit: |value, descriptor| Some(RowsMut::of(value.get_mut::<T>()?, descriptor)),
            build: |values, _| {
                <[T; 1]>::try_from(values.into_vec()?).ok().map(|[value]| AnyValue::new(value))
            },
        }
    }
}

/// Values from a file, whose type is not known yet.
pub trait Stored: Send + Sync {
    fn len(&self) -> usize;
    /// The stable name of the type that they are to become.
    fn type_name(&self) -> &str;
    /// The bytes of each field.
    fn bytes(&self) -> Vec<&[u8]>;
    fn decode(&self, descriptor: &Arc<Descriptor>) -> Result<Values>;
    /// All but the first `count`. `None` if the bytes are not valid.
    fn skip(&self, count: usize) -> Option<Box<dyn Stored>>;
    #[cfg(feature = "files")]
    fn column(&self) -> crate::files::SavedColumn<'_>;
}

pub enum Payload {
    Values(Values, StateType),
    /// Just loaded for a slot that is there. It is moved in, so it need not be `Clone`.
    #[cfg(feature = "files")]
    Fresh(std::sync::Mutex<Option<Values>>),
    #[cfg_attr(not(feature = "files"), expect(dead_code))]
    Stored(Box<dyn Stored>),
}

/// A copy of a slot.
#[derive(Clone, Default)]
pub struct Entry {
    pub payload: Option<Arc<Payload>>,
    pub numbers: Numbers,
    /// When its system last asked what had changed.
    pub cursor: u64,
    /// The system that had it, if that was in this process.
    pub tenant: Option<StateOwner>,
    /// Whether it goes by its tenant, since the number in its key is that of another world.
    pub astray: bool,
    /// Whether it is from a file, and so may be of another version of the program.
    pub loaded: bool,
}

impl Entry {
    pub fn is_blank(&self) -> bool {
        self.payload.is_none() && self.cursor == 0
    }

    /// For a system's entry, whether its schedule was made for one run.
    pub fn is_of_one_run(&self) -> bool {
        self.numbers[2] == 1
    }

    /// New contents for a slot of this kind.
    pub fn build(&self, kind: Option<&StateType>) -> Result<AnyValue> {
        let (Some(payload), Some(kind)) = (&self.payload, kind) else {
            return Ok(AnyValue::default());
        };
        let values = match &**payload {
            Payload::Values(values, _) if values.descriptor().is_same(&kind.descriptor) => {
                Values::copy_of(values.rows(), &kind.descriptor)?
            }
            Payload::Values(values, _) => {
                return Err(Error::namesakes(values.descriptor(), &kind.descriptor));
            }
            #[cfg(feature = "files")]
            Payload::Fresh(values) => {
                crate::executor::lock(values).take().expect("it is built once")
            }
            Payload::Stored(stored) => stored.decode(&kind.descriptor)?,
        };
        (kind.build)(values, self.numbers)
            .ok_or_else(|| kind.descriptor.bad_value("", "the saved state is not valid".into()))
    }
}

impl Entry {
    /// Does to a parked log what the end of a tick does to any. It keeps the events from the place `needed` on.
    pub fn age(&mut self, needed: u64) -> Option<()> {
        let [first, _, present] = self.numbers;
        let old = usize::try_from(needed.checked_sub(first)?).ok()?;
        let (len, rest) = match &**self.payload.as_ref()? {
            Payload::Values(values, kind) => {
                let mut rest = Values::new(&kind.descriptor);
                rest.push_copies(values.rows(), old.min(values.len())..values.len()).ok()?;
                (values.len(), Payload::Values(rest, kind.clone()))
            }
            #[cfg(feature = "files")]
            Payload::Fresh(_) => return None,
            Payload::Stored(stored) => (stored.len(), Payload::Stored(stored.skip(old)?)),
        };
        (self.numbers, self.payload) =
            ([needed, present, first.checked_add(len as u64)?], Some(Arc::new(rest)));
        Some(())
    }
}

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
        let mut alike =
            known().filter(|key| crate::Name::from(key.1.to_string()).to_string() == name);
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
    pub fn insert(&mut self, slots: &mut Cells, kind: &StateType, values: Values) {
        let slot = self.resource(slots, kind);
        slots.put(slot, (kind.build)(values, [0; 3]).unwrap_or_default(), 0);
    }

    /// Makes a slot part of the state.
    pub fn file(&mut self, slots: &mut Cells, key: Key, slot: usize, kind: Option<StateType>) {
        let first = self.filed.get(&key).or(self.transient.get(&key));
        let both = first.and_then(|first| first.kind.as_ref().zip(kind.as_ref()));
        let clash =
            both.map(|(first, second)| Error::namesakes(&first.descriptor, &second.descriptor));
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

#[derive(Clone, Copy)]
pub enum Contents<'a> {
    Rows(Rows<'a>),
    Stored(&'a dyn Stored),
}

/// A slot or a parked entry, borrowed.
pub struct Item<'a> {
    pub key: &'a Key,
    pub contents: Option<Contents<'a>>,
    pub numbers: Numbers,
    pub cursor: u64,
}

impl Item<'_> {
    /// All that it holds but its cursor, whether it is parked or not. Empty if it holds nothing.
    #[inline]
    pub fn bytes(&self) -> Result<Vec<u8>> {
        let (mut out, Some(contents)) = (Encoder::default(), self.contents) else {
            return Ok(Vec::new());
        };
        // A system's numbers follow from the program, and an old save has none.
        let numbers = if self.key.0 == Role::System { [0; 3] } else { self.numbers };
        numbers.iter().for_each(|number| out.put(&number.to_le_bytes()));
        match contents {
            Contents::Rows(rows) => {
                out.count(rows.len());
                rows.descriptor().check_reflected()?;
                rows.encode_all(0..rows.len(), &mut out)?;
            }
            Contents::Stored(stored) => {
                out.count(stored.len());
                stored.bytes().into_iter().for_each(|bytes| out.put(bytes));
            }
        }
        Ok(out.bytes)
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

/// New contents for the slots of a world, all made before any is put in.
#[derive(Default)]
pub struct Refill {
    /// `None` leaves the value as it is.
    slots: Vec<(usize, Option<AnyValue>, u64)>,
    resources: Vec<(StateType, AnyValue)>,
    parked: BTreeMap<Key, Entry>,
}

impl Refill {
    #[inline]
    pub fn new(
        catalog: &StateRegistry,
        entries: &BTreeMap<Key, Entry>,
        unchanged: impl Fn(&Key, usize) -> bool,
    ) -> Result<Self> {
        let (mut refill, empty) = (Self::default(), Entry::default());
        for (key, Registration { slot, kind, .. }) in &catalog.filed {
            let entry = entries.get(key).unwrap_or(&empty);
            let value =
                if unchanged(key, *slot) { None } else { Some(entry.build(kind.as_ref())?) };
            refill.slots.push((*slot, value, entry.cursor));
        }
        for (key, entry) in entries.iter().filter(|(key, _)| !catalog.filed.contains_key(key)) {
            match (key.0, entry.payload.as_deref()) {
                (Role::Resource, Some(Payload::Values(_, kind))) => {
                    refill.resources.push((kind.clone(), entry.build(Some(kind))?))
                }
                _ => _ = refill.parked.insert(key.clone(), entry.clone()),
            }
        }
        Ok(refill)
    }

    /// Returns the old values, to be dropped later. Systems that are not state see everything as changed.
    #[inline]
    pub fn apply(self, catalog: &mut StateRegistry, slots: &mut Cells) -> Vec<AnyValue> {
        (catalog.parked, catalog.misfit) = (self.parked, None);
        (catalog.unsettled, catalog.moved) = ([true; 3], BTreeMap::new());
        slots.forget_runs();
        let mut old = Vec::new();
        for (slot, value, cursor) in self.slots {
            slots.set_last_run(slot, cursor);
            old.extend(value.map(|value| slots.put(slot, value, cursor)));
        }
        for (kind, value) in self.resources {
            let slot = catalog.resource(slots, &kind);
            old.push(slots.put(slot, value, 0));
        }
        old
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
