//! What can go wrong. An error holds names and ids, and `messages` words it.

mod desync;
mod messages;
mod panic;

pub use desync::*;
pub use panic::*;

use std::fmt;
use std::sync::Arc;

use crate::reflect::suggest;
use crate::{Entity, Name, Simd};

/// The result of an operation on a world.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// The error that a system returned. It dereferences to that, so `downcast_ref` gives it back.
#[derive(Clone, Debug)]
pub struct Cause(Arc<dyn std::error::Error + Send + Sync>);

impl Cause {
    /// Wraps an error or a message.
    pub fn new(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self(error.into().into())
    }
}

impl std::ops::Deref for Cause {
    type Target = dyn std::error::Error + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Causes are equal if their messages are.
impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

/// A refused operation. Unless its documentation says otherwise, the world is as it was before.
///
/// `Debug` prints the same message as `Display`, so that `?` in `main` and `unwrap` read well.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component, Debug)]
/// struct Health(f32);
///
/// let mut world = World::new();
/// let rock = world.spawn(());
/// let error = world.get::<Health>(rock).unwrap_err();
/// assert!(matches!(error, swathe::Error::MissingComponent { .. }));
/// assert_eq!(error.to_string(), "entity 0v1 has no `Health`");
/// ```
#[derive(Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Error {
    /// `entity` is not alive, so `operation` could not be done with `subject`.
    NoSuchEntity { entity: Entity, operation: &'static str, subject: Option<Name> },
    /// `entity` does not have `component`.
    MissingComponent { entity: Entity, component: Name },
    /// `entity` is alive, but `query` does not match it.
    QueryMismatch { entity: Entity, query: Name },
    /// `query` was asked for write access to `entity` twice at once.
    SameEntity { entity: Entity, query: Name },
    /// `query` writes `component` and also names it a second time.
    Aliasing { query: Name, component: Name },
    /// The kernel `system` asks for nothing of its entity.
    NoRows { system: Name },
    /// `query` was expected to match one entity, and matches `count`.
    NotOne { query: Name, count: usize },
    /// The `component` of `entity` is the logic that is being updated.
    InUse { entity: Entity, component: Name },
    /// Two parameters of `system` can reach the same `subject`, and one writes it.
    Conflict { system: Name, subject: Name, is_component: bool },
    /// Each of `systems` is ordered before the next, and the last before the first.
    Cycle { systems: Vec<Name> },
    /// `system` is ordered against `label`, which is nothing in its schedule.
    UnknownLabel { system: Name, label: Name },
    /// Two systems, each with its stage. The first is ordered before the second, whose stage is earlier.
    StageOrder(Box<[(Name, Name); 2]>),
    /// `system` is [pinned](crate::system::pinned) to another thread.
    WrongThread { system: Name },
    /// `system` returned the error `cause`.
    System { system: Name, cause: Cause },
    /// `user`, a query or system, was prepared for another world.
    WrongWorld { user: Name },
    /// `bundle` holds `component` twice.
    DuplicateComponent { bundle: Name, component: Name },
    /// Two different types have the stable name `name`.
    DuplicateName { name: Name, first: Name, second: Name },
    /// The world has no `resource`, which `system` (if any) needs.
    MissingResource { resource: Name, system: Option<Name> },
    /// `component` has no field `path` of type `expected`; `fields` lists those that it has.
    NoSuchField { component: Name, path: Name, expected: Name, fields: Box<str> },
    /// There is no `kind` of thing called `name`. `hint` says what there is.
    Unknown { kind: &'static str, name: Box<str>, hint: Box<str> },
    /// A value does not fit `place`, a component or one of its fields, because of `reason`.
    BadValue { place: Box<str>, reason: Box<str> },
    /// The component `name` cannot be defined, because of `reason`.
    BadDefinition { name: Box<str>, reason: Box<str> },
    /// A dynamic query does not read `component`, or with `write` does not write it.
    NotInQuery { component: Name, write: bool },
    /// `filter` asks what has changed, where there is no last run to compare with.
    NoLastRun { filter: Name },
    /// `subject` has to be copied, and is not `Clone`.
    NotClone { subject: Name },
    /// `place` has to be hashed or saved, and its type holds `ty`, which is not `Reflect`.
    NotReflect { place: Box<str>, ty: Name },
    /// A history has no snapshot of `tick`. `kept` are the first and last that it has.
    NoSnapshot { tick: u64, kept: Option<(u64, u64)> },
    /// A tick came out differently when it was replayed.
    Desync(Box<Desync>),
    /// A save or a scene cannot be read or written, because of `reason`.
    File { path: Option<Box<std::path::Path>>, line: Option<u32>, reason: Box<str> },
    /// `component` is a relationship, and cannot be borrowed for writing.
    ReadOnly { component: Name },
    /// The link from `source` to `target` is refused, because of `reason`. A new entity is `NULL`.
    BadLink { relationship: Name, source: Entity, target: Entity, reason: &'static str },
    /// `target` has to stay while `source` is linked to it.
    Restricted { relationship: Name, source: Entity, target: Entity },
    /// `system` is not an observer, or if a `component` is given, not one of that.
    NotObserver { system: Name, component: Option<Name> },
    /// `system` is an observer, and cannot be in a schedule.
    IsObserver { system: Name },
    /// Observers kept setting off one another, and `observer` was the last. What they did so far stays.
    Runaway { observer: Name },
    /// The values of `component` cannot go to or come from their [mirror](crate::mirror), because of `cause`.
    Mirror { component: Name, cause: Cause },
    /// Two kernels of one schedule, or one kernel twice, add to `total`, so that one sum would replace the other.
    SharedTotal { total: Name, systems: Box<[Name; 2]> },
    /// `count` events of the type `event` were dropped before `system` read them.
    MissedEvents { event: Name, system: Name, count: u64 },
    /// Several schedules keep state under the name `system`, and it cannot be told which is whose.
    NameCollision { system: Name },
    /// The state that was `saved` under some names has not been taken up. A system, if given, would start `afresh`.
    Unclaimed { saved: Box<[Name]>, afresh: Option<Name> },
    /// `place` has to be copied with its ids replaced, and its type holds `ty`, in which those cannot be seen.
    HiddenIds { place: Box<str>, ty: Name },
    /// More than one thing is wrong, and this is all of it.
    Several(Box<[Error]>),
    /// The world has given out all of its entity slots.
    TooManyEntities,
    /// This CPU cannot run `level`.
    UnsupportedSimd { level: Simd },
    /// A pool of `threads` could not be started, because of `reason`.
    Threads { threads: usize, reason: String },
}

/// Marks the branch that calls it as rarely taken.
#[cold]
#[inline]
pub(crate) fn unlikely() {}

impl Error {
    /// Inlined, or the compiler could not tell that the `Result` around it is an `Err`.
    #[inline(always)]
    pub(crate) fn dead<T>(entity: Entity, operation: &'static str) -> Self {
        unlikely();
        Self::NoSuchEntity { entity, operation, subject: Some(Name::of::<T>()) }
    }

    #[cold]
    #[inline]
    pub(crate) fn unknown<'a>(
        kind: &'static str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Self {
        let known: Vec<_> =
            known.map(|full| (Name::from(full.to_owned()).to_string(), full)).collect();
        let alike: Vec<_> =
            known.iter().filter(|known| known.0 == name).map(|known| known.1).collect();
        let hint = match alike.is_empty() {
            true => suggest(
                &Name::from(name.to_owned()).to_string(),
                known.iter().map(|known| &*known.0),
            ),
            false => format!("it could be `{}`", alike.join("` or `")),
        };
        Self::Unknown { kind, name: name.chars().take(256).collect(), hint: hint.into() }
    }

    /// Fails with the only one of some errors, or with all that differ.
    #[cold]
    pub(crate) fn gather(errors: impl IntoIterator<Item = Self>) -> Result {
        let mut seen = std::collections::HashSet::new();
        let flat = errors.into_iter().flat_map(|error| match error {
            Self::Several(all) => all.into_vec(),
            one => vec![one],
        });
        let mut all: Vec<_> = flat.filter(|error| seen.insert(error.to_string())).collect();
        if all.len() > 1 { Err(Self::Several(all.into())) } else { all.pop().map_or(Ok(()), Err) }
    }

    pub(crate) fn missing<T>() -> Self {
        Self::MissingResource { resource: Name::of::<T>(), system: None }
    }

    /// For the few operations whose only failures are mistakes in the program text.
    #[cold]
    #[track_caller]
    pub(crate) fn raise(self) -> ! {
        panic!("{self}")
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

#[inline]
#[track_caller]
pub fn or_raise<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => error.raise(),
    }
}
