//! Finds, for each name in a save, the type that this program has for it.

use std::collections::{BTreeSet, HashMap};

use super::column::SavedColumn;
use super::parse::SaveFile;
use super::{listed, refusal};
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

/// The name of a column's type after migration, unless it is discarded.
fn name_of(world: &World, column: &SavedColumn) -> Option<String> {
    Some(world.migrations.route(&column.layout.name, column.layout.revision)?.name)
}

/// The save's components that need a Rust type.
fn saved_components(world: &World, file: &SaveFile) -> BTreeSet<String> {
    let columns = file.tables.iter().chain(&file.sets).flat_map(|table| &table.columns);
    let typed = columns.filter(|column| column.layout.definition("").is_none());
    let mut layouts = BTreeSet::new();
    let once = typed.filter(|column| layouts.insert(std::sync::Arc::as_ptr(&column.layout)));
    once.filter_map(|column| name_of(world, column)).collect()
}

fn saved_entries(world: &World, file: &SaveFile, role: Role) -> BTreeSet<String> {
    let entries = file.entries.iter().filter(|entry| entry.role == role);
    entries.filter_map(|entry| name_of(world, entry.column.as_ref()?)).collect()
}

/// Registers the program's types that the save names and the world has not met.
pub fn introduce(world: &mut World, file: &SaveFile) -> Result {
    let known = world.store.registry().all().map(|known| known.1.name());
    let components = unknown(saved_components(world, file), known);
    let keys = world.state.registered.keys().filter(|key| key.0 == Role::Resource);
    let resources = unknown(saved_entries(world, file, Role::Resource), keys.map(|key| &*key.1));
    listed::register(world, true, components)?;
    listed::register(world, false, resources)
}

/// The names that are neither a known one nor its short form.
fn unknown<'a>(
    mut names: BTreeSet<String>,
    known: impl Iterator<Item = &'a str>,
) -> BTreeSet<String> {
    for name in known {
        names.remove(name);
        names.remove(&short(name));
    }
    names
}

impl Moved {
    /// Fails with every name that is not found at all.
    pub fn new(world: &World, file: &SaveFile) -> Result<Self> {
        /// Beyond this it is hardly a save of this program, and each costs a search.
        const MOST: usize = 256;
        let (registry, state) = (world.store.registry(), &world.state);
        let (mut moved, mut unknown) = (Self::default(), Vec::new());
        let lasting = Vec::from_iter(
            registry.all().map(|known| known.1).filter(|known| !known.is_transient()),
        );
        let saved = saved_components(world, file);
        for name in saved.iter() {
            let Err(error) = registry.resolve(name) else { continue };
            match find(name, &saved, lasting.iter().map(|known| known.name())) {
                Some(found) => _ = moved.components.insert(name.clone(), found),
                None if unknown.len() == MOST => break,
                None => unknown.push(error),
            }
        }
        for role in [Role::Resource, Role::Events] {
            let saved = saved_entries(world, file, role);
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
        "{error}\nhelp: declare in `Migrations` that it was renamed or discarded; if the type is generic, `unlisted`, or has no derive of `Component` or `Resource`, or if another has its name, call `World::register` or `register_resource` before loading"
    ))
}
