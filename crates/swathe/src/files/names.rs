//! Finds, for each name in a save, the type that this program has for it.

use std::collections::{BTreeSet, HashMap};

use super::column::SavedColumn;
use super::parse::SaveFile;
use super::refusal;
use crate::name::short;
use crate::state::{Key, Role};
use crate::{Error, Result, World};

/// By their names after migration, the components and resources that are found under other paths.
#[derive(Default)]
pub struct Moved {
    components: HashMap<String, String>,
    entries: HashMap<(usize, String), String>,
}

/// The only known name that has the same end as `name`, if no other of the save has it.
fn find<'a>(
    name: &str,
    saved: &BTreeSet<String>,
    known: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let end = short(name);
    let mut found = known.filter(|known| !saved.contains(*known) && short(known) == end);
    let found = found.next().filter(|_| found.next().is_none())?;
    (saved.iter().filter(|other| short(other) == end).count() == 1).then(|| found.into())
}

impl Moved {
    /// Fails with every name that is not found at all.
    pub fn new(world: &World, file: &SaveFile) -> Result<Self> {
        /// Beyond this it is hardly a save of this program, and each costs a search.
        const MOST: usize = 256;
        let (registry, state) = (world.store.registry(), &world.state);
        let (mut moved, mut unknown) = (Self::default(), Vec::new());
        let name_of = |column: &SavedColumn| {
            Some(world.migrations.route(&column.layout.name, column.layout.revision)?.name)
        };

        let lasting = Vec::from_iter(
            registry.all().map(|known| known.1).filter(|known| !known.is_transient()),
        );
        let columns = file.tables.iter().chain(&file.sets).flat_map(|table| &table.columns);
        let typed = columns.filter(|column| column.layout.definition("").is_none());
        let mut layouts = BTreeSet::new();
        let once = typed.filter(|column| layouts.insert(std::sync::Arc::as_ptr(&column.layout)));
        let saved: BTreeSet<_> = once.filter_map(name_of).collect();
        for name in saved.iter() {
            let Err(error) = registry.resolve(name) else { continue };
            match find(name, &saved, lasting.iter().map(|known| known.name())) {
                Some(found) => _ = moved.components.insert(name.clone(), found),
                None if unknown.len() == MOST => break,
                None => unknown.push(error),
            }
        }
        for role in [Role::Resource, Role::Events] {
            let entries = file.entries.iter().filter(|entry| entry.role == role);
            let saved: BTreeSet<_> =
                entries.filter_map(|entry| name_of(entry.column.as_ref()?)).collect();
            let known =
                || state.registered.keys().filter(|key| key.0 == role && !state.is_constant(key));
            for name in saved.iter() {
                let Err(error) = state.resolve(role, name) else { continue };
                match find(name, &saved, known().map(|key| &*key.1)) {
                    Some(found) => _ = moved.entries.insert((role as usize, name.clone()), found),
                    // Events wait until their type turns up.
                    None if role == Role::Events => {}
                    None if unknown.len() == MOST => break,
                    None => unknown.push(error),
                }
            }
        }
        Error::gather(unknown).map(|()| moved).map_err(advised)
    }

    pub fn is_empty(&self) -> bool {
        self.components.is_empty() && self.entries.is_empty()
    }

    /// The saved keys of the logs that were found, and their keys now.
    pub fn logs(&self) -> impl Iterator<Item = (Key, Key)> {
        let logs = self.entries.iter().filter(|(old, _)| old.0 == Role::Events as usize);
        logs.map(|(old, new)| ((Role::Events, (*old.1).into()), (Role::Events, (**new).into())))
    }

    pub fn component(&self, name: String) -> String {
        self.components.get(&name).cloned().unwrap_or(name)
    }

    pub fn entry(&self, role: Role, name: String) -> String {
        let key = (role as usize, name);
        self.entries.get(&key).cloned().unwrap_or(key.1)
    }
}

pub fn advised(error: Error) -> Error {
    refusal(format_args!(
        "{error}\nhelp: before loading, call `World::register` or `register_resource` for each (`swathe_sim::register` for the ready ones), or declare in `Migrations` that it was renamed or discarded"
    ))
}
