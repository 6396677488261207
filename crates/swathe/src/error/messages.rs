//! The message of each error: the operation, the things involved, and a way out after `help:`.

use std::fmt;

use super::Error;
use crate::{Entity, Name, Simd};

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
                "`{filter}` needs a last run to compare with\nhelp: a bulk operation or an index has none; find the entities with a system's query"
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
            Self::NameCollision { system } => write!(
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
