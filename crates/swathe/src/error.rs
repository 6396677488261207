//! What can go wrong, and how it is worded.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::component::Descriptor;
use crate::{Entity, Simd};

/// The result of an operation on a world.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// The name of a type or system. It prints without module paths.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Name(Cow<'static, str>);

impl Name {
    /// The name of the type `T`.
    #[inline]
    pub fn of<T: ?Sized>() -> Self {
        std::any::type_name::<T>().into()
    }

    /// The name with its module paths.
    pub fn full(&self) -> &str {
        &self.0
    }
}

impl From<&'static str> for Name {
    #[inline]
    fn from(name: &'static str) -> Self {
        Self(name.into())
    }
}

impl From<String> for Name {
    fn from(name: String) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A closure has no name of its own, so it goes by that of the function around it.
        let name = self.0.replace("::{{closure}}", "{closure}").replace("'_, ", "");
        let paths = name.split_inclusive(|c| "<>()[],;& ".contains(c));
        f.pad(&paths.map(|path| path.rsplit("::").next().unwrap_or(path)).collect::<String>())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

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
    Desync(Box<crate::rollback::Desync>),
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
    Namesakes { system: Name },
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
            true => crate::reflect::suggest(
                &Name::from(name.to_owned()).to_string(),
                known.iter().map(|known| &*known.0),
            ),
            false => format!("it could be `{}`", alike.join("` or `")),
        };
        Self::Unknown { kind, name: name.chars().take(256).collect(), hint: hint.into() }
    }

    #[cold]
    pub(crate) fn namesakes(first: &Descriptor, second: &Descriptor) -> Self {
        Self::DuplicateName {
            name: second.name().to_owned().into(),
            first: first.type_name(),
            second: second.type_name(),
        }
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

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchEntity { entity, operation, subject } => {
                let subject = subject.as_ref().map(|name| format!(" `{name}`")).unwrap_or_default();
                write!(f, "cannot {operation}{subject}: entity {entity} is not alive in this world")
            }
            Self::MissingComponent { entity, component } => {
                write!(f, "entity {entity} has no `{component}`")
            }
            Self::QueryMismatch { entity, query } => {
                write!(f, "entity {entity} does not match the query `{query}`")
            }
            Self::SameEntity { entity, query } => write!(
                f,
                "query `{query}` was asked for entity {entity} twice at once\n\
                 help: check that the ids differ first"
            ),
            Self::Aliasing { query, component } => write!(
                f,
                "query `{query}` writes `{component}` and also names it a second time\n\
                 help: keep one `&mut {component}`, which can also read"
            ),
            Self::NoRows { system } => write!(
                f,
                "kernel `{system}` takes nothing of its entity, so it would run for every entity\n\
                 help: remove `#[kernel]` to run it once, or take a component, a filter or `Entity`"
            ),
            Self::NotOne { query, count } => {
                write!(f, "the query `{query}` matches {count} entities, and not exactly one")
            }
            Self::InUse { entity, component } => write!(
                f,
                "the `{component}` of entity {entity} is being updated\nhelp: use `self` to reach it"
            ),
            Self::Conflict { system, subject, is_component: false } => write!(
                f,
                "system `{system}` takes `{subject}` twice, and writes it\n\
                 help: split the system in two, or keep only the parameter that writes"
            ),
            Self::Conflict { system, subject, is_component: true } => write!(
                f,
                "system `{system}` reads and writes `{subject}` through two queries that can \
                 match the same entity\n\
                 help: make them disjoint, with `With<T>` in one and `Without<T>` in the other; \
                 a kernel can instead write another component, or send `Effects`"
            ),
            Self::Cycle { systems } => {
                let names: Vec<_> =
                    systems.iter().chain(systems.first()).map(|name| format!("`{name}`")).collect();
                write!(f, "systems are ordered in a circle: {}", names.join(" before "))?;
                write!(f, "\nhelp: remove one of those `before` or `after` constraints")
            }
            Self::UnknownLabel { system, label } => write!(
                f,
                "system `{system}` is ordered against `{label}`, which is not in the schedule\n\
                 help: add that system, or give one that `label`; the name of a stage is not a label"
            ),
            Self::StageOrder(places) => {
                let [(first, late), (second, early)] = &**places;
                write!(
                    f,
                    "system `{first}` is ordered before `{second}`, but its stage `{late}` comes after \
                     `{early}`\nhelp: move one of them to the other's stage, or remove the constraint"
                )
            }
            Self::WrongThread { system } => write!(
                f,
                "system `{system}` is pinned to another thread\n\
                 help: run the schedule on the thread that called `pinned`"
            ),
            Self::System { system, cause } => write!(f, "system `{system}` failed: {cause}"),
            Self::WrongWorld { user } => {
                write!(f, "`{user}` was prepared for another world\nhelp: make one for each world")
            }
            Self::DuplicateComponent { bundle, component } => write!(
                f,
                "bundle `{bundle}` holds `{component}` twice\n\
                 help: an entity has one of each component; wrap the second in a type of its own"
            ),
            Self::DuplicateName { name, first, second } => write!(
                f,
                "`{}` and `{}` both have the stable name {name:?}\n\
                 help: give one of them `#[component(name = \"...\")]`",
                first.full(),
                second.full(),
            ),
            Self::MissingResource { resource, system } => {
                write!(f, "the world has no resource `{resource}`")?;
                if let Some(system) = system {
                    write!(f, ", which system `{system}` needs")?;
                }
                write!(f, "\nhelp: add it with `World::insert_resource`")
            }
            Self::NoSuchField { component, path, expected, fields } => write!(
                f,
                "`{component}` has no field {path:?} of type `{expected}`\n\
                 help: its fields are {fields}; a nested struct shows its own if it derives `Reflect`"
            ),
            Self::Unknown { kind, name, hint } => {
                write!(f, "no {kind} is known as `{name}`; {hint}")
            }
            Self::BadValue { place, reason } => write!(f, "`{place}`: {reason}"),
            Self::BadDefinition { name, reason } => write!(f, "cannot define {name:?}: {reason}"),
            Self::NotInQuery { component, write } => write!(
                f,
                "the query does not {} `{component}`",
                if *write { "write" } else { "read" }
            ),
            Self::NoLastRun { filter } => write!(
                f,
                "`{filter}` needs a last run to compare with\nhelp: find the entities with a system's query"
            ),
            Self::NotReflect { place, ty } => write!(
                f,
                "`{place}` cannot be hashed or saved, since `{ty}` does not derive `Reflect`\n\
                 help: derive it, go `via` a type that does, or mark it `transient` if no result depends on it"
            ),
            Self::NoSnapshot { tick, kept: Some((first, last)) } => write!(
                f,
                "there is no snapshot of tick {tick}; those kept are from {first} to {last}"
            ),
            Self::NoSnapshot { tick, kept: None } => {
                write!(f, "there is no snapshot of tick {tick}, or of any other")
            }
            Self::Desync(desync) => desync.fmt(f),
            Self::File { path, line, reason } => match (path, line) {
                (Some(path), Some(line)) => write!(f, "{}:{line}: {reason}", path.display()),
                (Some(path), None) => write!(f, "{}: {reason}", path.display()),
                (None, Some(line)) => write!(f, "line {line}: {reason}"),
                (None, None) => f.write_str(reason),
            },
            Self::NotClone { subject } => write!(
                f,
                "`{subject}` cannot be copied\nhelp: derive `Clone` on it, or mark it `transient` if no result depends on it"
            ),
            Self::ReadOnly { component } => write!(
                f,
                "`{component}` is a relationship, and cannot be borrowed for writing\n\
                 help: insert a new value, or use `link` and `unlink`"
            ),
            Self::BadLink { relationship, source, target, reason } => {
                let source = if *source == Entity::NULL {
                    "a new entity".into()
                } else {
                    format!("entity {source}")
                };
                write!(f, "`{relationship}` from {source} to {target} is refused: {reason}")
            }
            Self::Restricted { relationship, source, target } => write!(
                f,
                "entity {target} has to stay while {source} has a `{relationship}` to it\n\
                 help: unlink or despawn that one first"
            ),
            Self::NotObserver { system, component: None } => write!(
                f,
                "`{system}` is not an observer\n\
                 help: it has to take exactly one of `On`, `OnAdd`, `OnInsert`, `OnDiscard` and `OnRemove`"
            ),
            Self::NotObserver { system, component: Some(component) } => write!(
                f,
                "`{system}` is a hook of `{component}`, and observes something else\n\
                 help: pass it to `World::observe`"
            ),
            Self::IsObserver { system } => write!(
                f,
                "`{system}` is an observer, and cannot be in a schedule\nhelp: pass it to `World::observe`"
            ),
            Self::Runaway { observer } => write!(
                f,
                "observers keep setting off one another, last of all `{observer}`\n\
                 help: make one of them stop when there is nothing left to do"
            ),
            Self::Mirror { component, cause } => {
                write!(f, "`{component}` cannot be moved to or from its device: {cause}")
            }
            Self::SharedTotal { total, systems } => write!(
                f,
                "`{}` and `{}` both take `Reduce<{total}>`, so the second total would replace the first\n\
                 help: give each a type of its own, and add the two where they are read",
                systems[0], systems[1]
            ),
            Self::MissedEvents { event, system, count } => write!(
                f,
                "{count} `{event}` events were dropped before system `{system}` read them, since more than 2^20 were waiting\n\
                 help: read them more often, or call `EventReader::missed` to accept the loss"
            ),
            Self::Namesakes { system } => write!(
                f,
                "several schedules or observers keep state under the name `{system}`, and it cannot be told which is whose\n\
                 help: give each a name of its own with `named`, or make the schedule `transient`"
            ),
            Self::Unclaimed { saved, afresh } => {
                let saved: Vec<_> = saved.iter().map(Name::full).collect();
                write!(f, "nothing has taken up the saved state of `{}`", saved.join("`, `"))?;
                if let Some(system) = afresh {
                    write!(f, ", while `{}` would start afresh", system.full())?;
                }
                write!(
                    f,
                    "\nhelp: declare in `Migrations`, under a later revision than the save's, what was renamed or discarded; \
                     if it is of a schedule that runs later, call `Schedule::prepare` on that first"
                )
            }
            Self::HiddenIds { place, ty } => write!(
                f,
                "`{place}` cannot be copied to another entity, since `{ty}` does not derive `Reflect`, and ids in it would not be replaced\n\
                 help: derive it, or if it holds no `Entity`, mark the component `#[component(no_ids)]`"
            ),
            Self::Several(errors) => {
                // Advice that several share is given once, at the end.
                let texts: Vec<_> = errors.iter().map(ToString::to_string).collect();
                let mut advice = Vec::new();
                write!(f, "{} things are wrong:", texts.len())?;
                for line in texts.iter().flat_map(|text| text.lines()) {
                    match line.starts_with("help: ") {
                        true => advice.extend((!advice.contains(&line)).then_some(line)),
                        false => write!(f, "\n  {line}")?,
                    }
                }
                advice.iter().try_for_each(|line| write!(f, "\n{line}"))
            }
            Self::TooManyEntities => write!(f, "the world has used all of its entity slots"),
            Self::UnsupportedSimd { level } => {
                write!(f, "this CPU cannot run {level}; its widest level is {}", Simd::widest())
            }
            Self::Threads { threads, reason } => {
                write!(f, "cannot start {threads} threads: {reason}")
            }
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
