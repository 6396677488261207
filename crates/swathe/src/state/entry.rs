//! The one form in which a resource, an event log or a system's state is copied, hashed and saved: a list of values
//! and three [`Numbers`].

use std::sync::Arc;

use super::StateOwner;
use crate::raw::storage::{AnyValue, Rows, RowsMut, Values};
use crate::raw::types::Descriptor;
use crate::reflect::Encoder;
use crate::{Reflect, Result};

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

/// How to take the contents of a cell apart, and put them together.
#[derive(Clone)]
pub struct StateType {
    pub descriptor: Arc<Descriptor>,
    pub view: ViewFn,
    pub edit: for<'a> fn(&'a mut AnyValue, &'a Descriptor) -> Option<RowsMut<'a>>,
    pub build: fn(Values, Numbers) -> Option<AnyValue>,
}

impl StateType {
    pub fn of<T: Reflect + Send + Sync>() -> Self {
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
pub trait Stored: std::any::Any + Send + Sync {
    fn len(&self) -> usize;
    /// The stable name of the type that they are to become.
    fn type_name(&self) -> &str;
    /// The bytes of each field.
    fn bytes(&self) -> Vec<&[u8]>;
    fn decode(&self, descriptor: &Arc<Descriptor>) -> Result<Values>;
    /// All but the first `count`. `None` if the bytes are not valid.
    fn skip(&self, count: usize) -> Option<Box<dyn Stored>>;
}

pub enum Payload {
    Values(Values, StateType),
    /// Just loaded for a cell that is there. It is moved in, so it need not be `Clone`.
    Fresh(std::sync::Mutex<Option<Values>>),
    Stored(Box<dyn Stored>),
}

/// A copy of a cell.
#[derive(Clone, Default)]
pub struct Entry {
    pub payload: Option<Arc<Payload>>,
    pub numbers: Numbers,
    /// When its system last asked what had changed.
    pub last_run: u64,
    /// The system that had it, if that was in this process.
    pub owner: Option<StateOwner>,
    /// Whether it goes by its owner, since the number in its key is that of another world.
    pub by_owner: bool,
    /// Whether it is from a file, and so may be of another version of the program.
    pub loaded: bool,
}

impl Entry {
    pub fn is_blank(&self) -> bool {
        self.payload.is_none() && self.last_run == 0
    }

    /// For a system's entry, whether its schedule was made for one run.
    pub fn is_of_one_run(&self) -> bool {
        self.numbers[2] == 1
    }

    /// New contents for a cell of this kind.
    pub fn build(&self, kind: Option<&StateType>) -> Result<AnyValue> {
        let (Some(payload), Some(kind)) = (&self.payload, kind) else {
            return Ok(AnyValue::default());
        };
        let values = match &**payload {
            Payload::Values(values, _) if values.descriptor().is_same(&kind.descriptor) => {
                Values::copy_of(values.rows(), &kind.descriptor)?
            }
            Payload::Values(values, _) => {
                return Err(values.descriptor().name_collision(&kind.descriptor));
            }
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
    /// Does to a pending log what the end of a tick does to any. It keeps the events from the place `needed` on.
    pub fn age(&mut self, needed: u64) -> Option<()> {
        let [first, _, present] = self.numbers;
        let old = usize::try_from(needed.checked_sub(first)?).ok()?;
        let (len, rest) = match &**self.payload.as_ref()? {
            Payload::Values(values, kind) => {
                let mut rest = Values::new(&kind.descriptor);
                rest.push_copies(values.rows(), old.min(values.len())..values.len()).ok()?;
                (values.len(), Payload::Values(rest, kind.clone()))
            }
            Payload::Fresh(_) => return None,
            Payload::Stored(stored) => (stored.len(), Payload::Stored(stored.skip(old)?)),
        };
        (self.numbers, self.payload) =
            ([needed, present, first.checked_add(len as u64)?], Some(Arc::new(rest)));
        Some(())
    }
}

#[derive(Clone, Copy)]
pub enum Contents<'a> {
    Rows(Rows<'a>),
    Stored(&'a dyn Stored),
}

/// A cell or a pending entry, borrowed.
pub struct Item<'a> {
    pub key: &'a Key,
    pub contents: Option<Contents<'a>>,
    pub numbers: Numbers,
    pub last_run: u64,
}

impl Item<'_> {
    /// All that it holds but its last run, whether it is pending or not. Empty if it holds nothing.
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
