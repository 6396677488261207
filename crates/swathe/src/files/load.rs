//! Makes a save the state of a world.
//!
//! All of it is decoded and checked first. Only then is the world touched, by steps that cannot fail.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::column::{Budget, PendingColumn, SavedColumn};
use super::names::{Moved, advised};
use super::parse::{SaveFile, SavedEntry, SavedTable};
use super::ranks::Ranks;
use super::{damaged, refusal};
use crate::name::short;
use crate::raw::storage::{ComponentId, Entities, Values};
use crate::raw::types::{Descriptor, StorageKind};
use crate::state::{
    Entry, Key, Payload, Refill, Relation, Relations, Role, are_places, contested_error,
    follow_log, split_key,
};
use crate::{Entity, Result, World};

/// A table or a set, decoded.
struct Section<'a> {
    entities: &'a [Entity],
    lists: Vec<Values>,
    stamps: Vec<(Arc<Descriptor>, &'a [[u8; 16]])>,
}

struct Loader<'a, 'w> {
    world: &'w World,
    file: &'a SaveFile<'a>,
    budget: Budget,
    moved: Moved,
    /// The save's times come after this one, so that all of it is new to a host's older [`Version`](crate::query::Version).
    start: u64,
    ranks: &'a Ranks,
    /// Components that were defined at run time, and that the world lacks.
    defined: BTreeMap<String, Arc<Descriptor>>,
    /// Each component so far, and whether a set holds it.
    seen: HashMap<String, bool>,
    /// The most tables that there can be so far, and the most memory that an all but empty one can take.
    tables: usize,
    width: usize,
    locals: Vec<(String, String)>,
}

impl<'a> Loader<'a, '_> {
    /// `None` if the values are to be dropped.
    fn values(&mut self, column: &SavedColumn, in_set: bool) -> Result<Option<Values>> {
        let (saved, registry) = (&column.layout, self.world.store.registry());
        let Some(mut route) = self.world.migrations.route(&saved.name, saved.revision) else {
            return Ok(None);
        };
        route.name = self.moved.component(route.name);
        let renamed = route.name != saved.name;
        let known = registry.resolve(&route.name).map(|id| registry.descriptor(id));
        let descriptor = match (known, self.defined.get(&route.name), saved.definition(&route.name))
        {
            (Ok(known), _, definition)
                if renamed || known.name() == route.name || definition.is_none() =>
            {
                known.clone()
            }
            (_, Some(defined), _) => defined.clone(),
            (_, _, Some(definition)) => {
                self.budget.spend(saved.fields.len() + 4, 1024).map_err(damaged)?;
                self.defined
                    .entry(route.name.clone())
                    .or_insert(Arc::new(definition.build()?))
                    .clone()
            }
            (known, ..) => {
                return Err(advised(known.err().unwrap_or_else(|| refusal(&route.name))));
            }
        };
        if descriptor.is_transient() {
            return Ok(None);
        }
        if !self.seen.contains_key(descriptor.name()) {
            self.width = self.width.saturating_add(
                512 + descriptor.layout().size() * if descriptor.is_split() { 256 } else { 4 },
            );
        }
        match self.seen.insert(descriptor.name().into(), in_set) {
            Some(before) if before || in_set => {
                return Err(damaged(format_args!("it holds `{}` twice", descriptor.type_name())));
            }
            None if descriptor.storage() == StorageKind::Sparse
                || descriptor.relationship().is_some() =>
            {
                self.budget
                    .spend(
                        self.file.slots,
                        if descriptor.relationship().is_some() { 48 } else { 8 },
                    )
                    .map_err(damaged)?;
            }
            _ => {}
        }
        if in_set && descriptor.storage() != StorageKind::Sparse {
            // It was sparse, so it now divides tables, and each of its entities moves.
            let new = self.tables.min(column.count);
            self.tables += new;
            self.budget
                .spend(new, self.width)
                .and(self.budget.spend(column.count, 64 + 8 * self.seen.len()))
                .map_err(damaged)?;
        }
        column.decode(&descriptor, &route, &mut self.budget).map(Some)
    }

    fn section(&mut self, table: &'a SavedTable, in_set: bool) -> Result<Section<'a>> {
        let (mut section, mut names) = (
            Section { entities: &table.entities, lists: Vec::new(), stamps: Vec::new() },
            HashSet::new(),
        );
        if table.columns.len() > 4096 {
            return Err(damaged("a table has more than 4,096 components"));
        }
        for column in &table.columns {
            let Some(values) = self.values(column, in_set)? else { continue };
            if !names.insert(Arc::as_ptr(values.shared_descriptor())) {
                return Err(damaged(format_args!(
                    "a table holds `{}` twice",
                    values.descriptor().type_name()
                )));
            }
            section.stamps.extend(
                values
                    .descriptor()
                    .is_tracked()
                    .then(|| (values.shared_descriptor().clone(), column.stamps)),
            );
            section.lists.push(values);
        }
        Ok(section)
    }

    fn entry(&mut self, saved: &SavedEntry) -> Result<Option<(Key, Entry)>> {
        let (state, migrations) = (&self.world.state, &self.world.migrations);
        let mut entry = Entry {
            payload: None,
            numbers: saved.numbers,
            last_run: self.ranks.last_run(saved.last_run).map_or(0, |rank| self.start + rank),
            loaded: true,
            ..Entry::default()
        };
        // A system's key is its name, perhaps ` if ` and that of a condition, and then its numbers.
        let (names, numbers) = saved.key.split_at(saved.key.rfind(" #").unwrap_or(saved.key.len()));
        let names = names
            .splitn(2, " if ")
            .map(|name| Some(migrations.route(name, self.file.revision)?.name));
        let Some(names) = names.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let of_system = (Role::System, Arc::from(names.join(" if ") + numbers));
        let Some(column) = &saved.column else {
            return Ok((saved.role == Role::System).then_some((of_system, entry)));
        };
        let Some(mut route) = migrations.route(&column.layout.name, column.layout.revision) else {
            return Ok(None);
        };
        // A log that waited through a save has its later name only in its key.
        if saved.role == Role::Events {
            route.name = names.concat();
        }
        route.name = self.moved.entry(saved.role, route.name);
        if saved.role == Role::System {
            self.locals.push((short(&of_system.1), short(&route.name)));
        }
        let mut key = if saved.role == Role::System {
            of_system
        } else {
            (saved.role, Arc::from(&*route.name))
        };
        if saved.role != Role::System {
            match state.resolve(saved.role, &route.name) {
                Ok(known) if state.transient.contains_key(known) => return Ok(None),
                // Only a baked scene means to set a constant. A save has it from before it was declared one.
                Ok(known) if state.is_constant(known) && saved.numbers[0] == 0 => {
                    return Ok(None);
                }
                Ok(known) => key = known.clone(),
                Err(error) if saved.role == Role::Resource => return Err(advised(error)),
                Err(_) => {}
            }
        }
        if saved.role == Role::Events && !are_places(saved.numbers, column.count) {
            return Err(damaged(format_args!("the log of `{}` is out of order", key.1)));
        }
        self.budget.spend(column.count, 64).map_err(damaged)?;
        entry.payload = Some(Arc::new(
            match state.registered.get(&key).and_then(|registered| registered.kind.as_ref()) {
                Some(kind) => Payload::Fresh(
                    Some(column.decode(&kind.descriptor, &route, &mut self.budget)?).into(),
                ),
                None => Payload::Stored(Box::new(PendingColumn::new(column, route, self.budget))),
            },
        ));
        Ok(Some((key, entry)))
    }

    /// Indexes each relationship from its values, in the order that the save gives.
    fn relations(&self, sections: &[Section], alive: &dyn Fn(Entity) -> bool) -> Result<Relations> {
        let mut found = BTreeMap::<&str, (&Arc<Descriptor>, Vec<(Entity, &[Entity])>)>::new();
        for Section { entities, lists, .. } in sections {
            for list in lists.iter().filter(|list| list.descriptor().relationship().is_some()) {
                let links = &mut found
                    .entry(list.descriptor().name())
                    .or_insert((list.shared_descriptor(), Vec::new()))
                    .1;
                links.extend(
                    entities
                        .iter()
                        .enumerate()
                        .map(|(row, &source)| (source, list.rows().targets(row))),
                );
            }
        }
        let mut orders = HashMap::new();
        for (name, order) in &self.file.relations {
            let name = self
                .world
                .migrations
                .route(name, self.file.revision)
                .map(|route| self.moved.component(route.name))
                .unwrap_or_default();
            let registry = self.world.store.registry();
            orders.insert(
                registry.resolve(&name).map_or(name, |id| registry.descriptor(id).name().into()),
                order,
            );
        }
        let relations = found.into_iter().map(|(name, (descriptor, links))| {
            let refuse = |fault| Err(damaged(format_args!("`{}` {fault}", descriptor.type_name())));
            if !links.iter().flat_map(|link| link.1).all(|&target| alive(target)) {
                return refuse("leads to an entity that is not in it");
            }
            let mut relation = Relation::new(
                ComponentId::UNKNOWN,
                descriptor.clone(),
                descriptor.relationship().unwrap_or_default(),
            );
            let held: HashSet<_> = links
                .iter()
                .flat_map(|&(source, targets)| targets.iter().map(move |&target| (source, target)))
                .collect();
            orders
                .get(name)
                .copied()
                .into_iter()
                .flatten()
                .filter(|link| held.contains(link))
                .for_each(|&(source, target)| relation.add(source, target));
            links.iter().for_each(|&(source, targets)| relation.set(source, targets));
            if relation.rules.acyclic && has_circle(&relation) {
                refuse("goes round in a circle")
            } else {
                Ok(relation)
            }
        });
        relations.collect::<Result<_>>().map(Relations)
    }
}

/// When a row was added, and when it last changed.
fn both(stamps: &[u8; 16]) -> [u64; 2] {
    let both = u128::from_le_bytes(*stamps);
    [both as u64, (both >> 64) as u64]
}

/// Peels off entities that have no targets left. What remains is in a circle, or leads into one.
fn has_circle(relation: &Relation) -> bool {
    let mut waiting = FxHashMap::<Entity, usize>::default();
    relation.links().for_each(|(source, _)| *waiting.entry(source).or_default() += 1);
    let mut free: Vec<_> = relation
        .links()
        .map(|link| link.1)
        .filter(|target| !waiting.contains_key(target))
        .collect();
    free.dedup();
    while let Some(target) = free.pop() {
        for source in relation.view().sources(target) {
            waiting.entry(source).and_modify(|count| *count -= 1);
            free.extend((waiting[&source] == 0).then_some(source));
        }
    }
    waiting.values().any(|&count| count > 0)
}

pub(super) fn load(world: &mut World, bytes: &[u8]) -> Result {
    let file = SaveFile::parse_within(bytes, world.migrations.allowance)?;
    if file.revision > world.migrations.revision {
        let (theirs, ours) = (file.revision, world.migrations.revision);
        return Err(refusal(format_args!(
            "the save is of revision {theirs}, and this program is of revision {ours}; it needs a newer one"
        )));
    }
    super::names::introduce(world, &file)?;
    world.register_hooks()?;
    let order = file.tables.iter().map(|table| &table.entities[..]).chain([&file.free[..]]);
    let ids = Entities::with_free_list(file.slots, order)
        .map_err(|id| damaged(format_args!("it lists the id {id} twice, or has no slot for it")))?;

    let columns = file.tables.iter().chain(&file.sets).flat_map(|table| &table.columns);
    let stamps = columns.flat_map(|column| column.stamps).flat_map(both);
    let ranks = Ranks::new(file.entries.iter().map(|entry| entry.last_run), stamps);
    let start = world.store.clock();
    let mut loader = Loader {
        moved: Moved::new(world, &file)?,
        start,
        ranks: &ranks,
        world,
        file: &file,
        budget: file.budget,
        defined: BTreeMap::new(),
        seen: HashMap::new(),
        tables: file.tables.len(),
        width: 0,
        locals: Vec::new(),
    };
    let tables = file
        .tables
        .iter()
        .map(|table| (table, false))
        .chain(file.sets.iter().map(|set| (set, true)));
    let mut tables =
        tables.map(|(table, in_set)| loader.section(table, in_set)).collect::<Result<Vec<_>>>()?;
    let living = std::cell::LazyCell::new(|| {
        let mut living = vec![Entity::NULL; file.slots];
        file.tables
            .iter()
            .flat_map(|table| &table.entities)
            .for_each(|&entity| living[entity.index() as usize] = entity);
        living
    });
    let alive = |entity: Entity| living.get(entity.index() as usize) == Some(&entity);
    for set in &file.sets {
        let mut seen = HashSet::new();
        if let Some(stray) =
            set.entities.iter().find(|&&entity| !alive(entity) || !seen.insert(entity))
        {
            return Err(damaged(format_args!(
                "a sparse set lists {stray} twice, or it is not alive"
            )));
        }
    }
    let relations = loader.relations(&tables, &alive)?;
    let (mut entries, mut logs) = (BTreeMap::new(), Vec::new());
    for saved in &file.entries {
        let Some((key, entry)) = loader.entry(saved)? else { continue };
        logs.extend(
            (key.0 == Role::Events && *key.1 != saved.key).then(|| (&saved.key, key.1.clone())),
        );
        entries.insert(key, entry);
    }
    logs.iter().for_each(|(old, new)| follow_log(&mut entries, old, new));
    let state = &world.state;
    // A save has no way to say which of several schedules its state is for.
    let systems = entries.keys().filter(|key| key.0 == Role::System);
    let mut families = systems.map(|key| split_key(&key.1).0);
    if let Some(family) = families.find(|family| state.contested.contains(*family)) {
        return Err(contested_error(family));
    }
    let stays = |key: &Key, _| state.is_constant(key) && !entries.contains_key(key);
    let refill = Refill::new(state, &entries, stays)?;
    let Loader { defined, moved, locals, .. } = loader;

    defined.values().try_for_each(|descriptor| world.store.adopt(descriptor).map(drop))?;
    let _replaced = (
        world.store.restart(ids, start + ranks.clock()),
        refill.apply(&mut world.state, &mut world.store.cells),
    );
    let state = &mut world.state;
    state.inherit(&entries);
    state.loaded_locals = locals;
    state.moved.extend(moved.logs());
    state.upgraded = file.revision < world.migrations.revision || !moved.is_empty();
    (state.just_loaded, world.deferred.unreported) = (true, None);
    for (place, Section { entities, lists, .. }) in tables.iter_mut().enumerate() {
        if place < file.tables.len() {
            world.store.spawn_values(std::mem::take(lists), entities.len())?;
        }
        for mut feed in lists.drain(..).map(Values::feed) {
            entities.iter().try_for_each(|&entity| world.store.insert_next(entity, &mut feed))?;
        }
    }
    for (entities, (descriptor, stamps)) in
        tables.iter().flat_map(|table| table.stamps.iter().map(|stamps| (table.entities, stamps)))
    {
        let component = world.store.adopt(descriptor)?;
        for (&entity, stamps) in entities.iter().zip(*stamps) {
            let stamps = both(stamps).map(|stamp| start + ranks.stamp(stamp));
            world.store.set_row_stamps(entity, component, stamps);
        }
    }
    world.register_hooks()?;
    world.relations.copy_from(&relations, false);
    world.logs.forget_places(&mut world.store.cells);
    // The registry keeps a failure, and refuses with it whatever needs the state.
    _ = world.state.adopt_moved(&mut world.store.cells, Role::System);
    Ok(())
}
