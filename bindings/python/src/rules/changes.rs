//! The births, deaths and changes of components that a rule asks for, and how they are made when it ends.
//!
//! They are made in the order of the turns, so how the rows were shared among threads plays no part.

use std::collections::{HashMap, HashSet};
use std::mem::MaybeUninit;

use swathe::component::{FieldKind, Values};
use swathe::prelude::{Entity, World};

use super::Rule;
use super::kept::Spaces;
use crate::columns::{self, Rows, Terms};
use crate::errors::Result;
use crate::spaces::{is_newborn, number};
use crate::{common, lifetimes};

/// Until the rule ends, the id of a child is the number of its birth, with this in place of a generation.
pub const PROVISIONAL: u64 = 0x7fff_ffff << 32;

/// The key of the entity with an id.
pub fn key_of(id: u64) -> u64 {
    if id >> 32 == PROVISIONAL >> 32 { id - PROVISIONAL } else { id }
}

/// One value of one of a rule's subjects. Without words, it is the default of a component from Rust.
#[derive(Clone)]
pub struct Part {
    pub subject: usize,
    pub words: Option<Vec<MaybeUninit<u64>>>,
}

/// A key of a newborn counts from `base`, so that it does not depend on which turns a thread has had before.
pub struct Birth {
    pub base: usize,
    pub turn: u64,
    /// Whom it is a copy of, but for its parts.
    pub parent: Option<Entity>,
    pub parts: Vec<Part>,
    pub died: bool,
}

pub struct Edit {
    pub base: usize,
    pub key: u64,
    pub part: Part,
    pub inserts: bool,
}

#[derive(Default)]
pub struct Changes {
    pub births: Vec<Birth>,
    pub edits: Vec<Edit>,
    pub deaths: Vec<Entity>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.births.is_empty() && self.edits.is_empty() && self.deaths.is_empty()
    }
}

/// The id of each birth of a rule. One that died is null.
struct Children(Vec<Entity>);

impl Children {
    fn find(&self, base: usize, id: u64) -> Entity {
        match key_of(id) {
            key if is_newborn(key) => self.0.get((base + number(key)).wrapping_sub(1)).copied(),
            key => Entity::from_bits(key),
        }
        .unwrap_or_default()
    }

    /// The bytes of each field of some parts, each of which comes with its base.
    fn arrays(
        &self,
        world: &World,
        name: &str,
        parts: &[(usize, &Part)],
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let fields = world.descriptor(name)?.fields().iter().filter(|_| parts[0].1.words.is_some());
        let arrays = fields.map(|field| {
            let mut array = Vec::with_capacity(parts.len() * field.size());
            for (base, words) in
                parts.iter().filter_map(|(base, part)| Some((*base, part.words.as_ref()?)))
            {
                let first = words.as_ptr().cast::<u8>().wrapping_add(field.offset());
                // SAFETY: the words are a whole value of this component, whose fields are all scalars, and initialised.
                let bytes = unsafe { std::slice::from_raw_parts(first, field.size()) };
                match bytes.try_into() {
                    Ok(id) if field.kind() == FieldKind::Entity => {
                        array.extend(
                            self.find(base, u64::from_ne_bytes(id)).to_bits().to_ne_bytes(),
                        );
                    }
                    _ => array.extend_from_slice(bytes),
                }
            }
            (field.path().into(), array)
        });
        Ok(arrays.collect())
    }

    fn values(&self, world: &World, name: &str, parts: &[(usize, &Part)]) -> Result<Values> {
        let mut values = world.values(name, parts.len())?;
        for (path, array) in self.arrays(world, name, parts)? {
            columns::fill(&mut values, &path, &array)?;
        }
        Ok(values)
    }

    /// Replaces the provisional ids in a field of some entities, each of which comes with its base.
    fn mend(&self, world: &mut World, name: &str, path: &str, all: &[(usize, Entity)]) -> Result {
        for &(base, entity) in all {
            if let Ok(&[id]) = world.get_fields::<Entity>(&[entity], name, path).as_deref()
                && is_newborn(key_of(id.to_bits()))
            {
                world.set_fields(&[entity], name, path, &[self.find(base, id.to_bits())])?;
            }
        }
        Ok(())
    }
}

/// The parts of some births that are of one subject, each with its base. All of them have one, or none has.
fn parts_of<'a>(
    births: &[(usize, &'a Birth)],
    places: &[usize],
    subject: usize,
) -> Vec<(usize, &'a Part)> {
    let own = |&at: &usize| {
        Some((births[at].0, births[at].1.parts.iter().find(|part| part.subject == subject)?))
    };
    places.iter().map_while(own).collect()
}

/// Which table each agent with a subject is in, by its index, and the components of each table.
type Tables = (Vec<Option<u32>>, Vec<Vec<String>>);

/// With a relationship or a component from Rust in the world there are none, since a copy then takes in what its parent owns.
fn plain_tables(world: &World, rule: &Rule) -> Option<Tables> {
    let (mut homes, mut tables) = (Vec::new(), Vec::new());
    for table in world.tables().filter(|table| !table.entities().is_empty()) {
        if table.components().any(|found| !found.is_defined() || found.relationship().is_some()) {
            return None;
        }
        let is_subject = |name: &str| rule.subjects.iter().any(|subject| subject.name == name);
        if table
            .components()
            .any(|found| is_subject(found.name()) && !lifetimes::is_no_agent(found))
        {
            for index in table.entities().iter().map(|entity| entity.index() as usize) {
                homes.resize(homes.len().max(index + 1), None);
                homes[index] = Some(tables.len() as u32);
            }
            tables.push(table.components().map(|found| found.name().to_owned()).collect());
        }
    }
    Some((homes, tables))
}

/// Makes the entities of the births. Their relationships, and the ids in their parts, have yet to be written.
fn bear(world: &mut World, rule: &Rule, births: &[(usize, &Birth)]) -> Result<Children> {
    let (mut ids, unknown) = (vec![Entity::NULL; births.len()], Children(Vec::new()));
    let has_clones = births.iter().any(|birth| birth.1.parent.is_some());
    let tables = if has_clones { plain_tables(world, rule) } else { None };
    // In the order of their first births: the table of the parents, the parts, and which births they are.
    let mut groups = Vec::<(Option<u32>, Vec<usize>, Vec<usize>)>::new();
    for (at, (_, birth)) in births.iter().enumerate().filter(|(_, (_, birth))| !birth.died) {
        let home = |parent: Entity| *tables.as_ref()?.0.get(parent.index() as usize)?;
        let table = match birth.parent.map(|parent| home(parent).ok_or(parent)).transpose() {
            Ok(table) => table,
            Err(parent) => {
                ids[at] = world.clone_entity(parent)?;
                for part in &birth.parts {
                    let name = &rule.subjects[part.subject].name;
                    for (path, array) in unknown.arrays(world, name, &[(0, part)])? {
                        columns::write(world, &ids[at..=at], name, &path, &array)?;
                    }
                }
                continue;
            }
        };
        let subjects = || birth.parts.iter().map(|part| part.subject);
        match groups
            .iter_mut()
            .find(|group| group.0 == table && subjects().eq(group.1.iter().copied()))
        {
            Some(group) => group.2.push(at),
            None => groups.push((table, subjects().collect(), vec![at])),
        }
    }
    for (table, subjects, places) in groups {
        let mut lists = Vec::new();
        for &subject in subjects.iter().filter(|&&subject| !rule.subjects[subject].is_link) {
            lists.push(unknown.values(
                world,
                &rule.subjects[subject].name,
                &parts_of(births, &places, subject),
            )?);
        }
        let parents: Vec<_> = places.iter().filter_map(|&at| births[at].1.parent).collect();
        let inherited = table
            .zip(tables.as_ref())
            .into_iter()
            .flat_map(|(table, tables)| &tables.1[table as usize]);
        for name in inherited
            .filter(|name| subjects.iter().all(|&subject| rule.subjects[subject].name != **name))
        {
            let mut values = world.values(name, parents.len())?;
            for field in world.descriptor(name)?.fields() {
                columns::fill(
                    &mut values,
                    field.path(),
                    &columns::read(world, &parents, name, field.path())?,
                )?;
            }
            lists.push(values);
        }
        let born = match lists.is_empty() {
            true => places.iter().map(|_| world.spawn(())).collect(),
            false => world.spawn_values(lists)?,
        };
        places.into_iter().zip(born).for_each(|(at, id)| ids[at] = id);
    }
    Ok(Children(ids))
}

/// The new edges that have lost an end, or that join two entities which an earlier one joins.
fn needless_edges(world: &World, name: &str, edges: &[Entity]) -> Result<Vec<Entity>> {
    let Some(([source, target], directed)) = lifetimes::ends(world.descriptor(name)?) else {
        return Ok(Vec::new());
    };
    let [sources, targets] =
        [source, target].map(|path| world.get_fields::<Entity>(edges, name, path));
    let mut seen = HashSet::new();
    let needless = edges.iter().zip(sources?.into_iter().zip(targets?)).filter(|&(_, (a, b))| {
        !(world.contains(a)
            && world.contains(b)
            && seen.insert(if directed || a < b { (a, b) } else { (b, a) }))
    });
    Ok(needless.map(|(&edge, _)| edge).collect())
}

/// Makes the births, and then the changes of components. It returns the edges that have to die with the rest.
pub fn commit(
    world: &mut World,
    spaces: &mut Spaces,
    rule: &Rule,
    all: &[Changes],
) -> Result<Vec<Entity>> {
    let (mut births, mut edits, mut needless) = (Vec::new(), Vec::new(), Vec::new());
    for changes in all {
        let first = births.len();
        births.extend(changes.births.iter().map(|birth| (first + birth.base, birth)));
        edits.extend(changes.edits.iter().map(|edit| (first + edit.base, edit)));
    }
    let children = bear(world, rule, &births)?;
    let born = || births.iter().zip(&children.0).filter(|(birth, _)| !birth.1.died);
    for (number, subject) in rule.subjects.iter().enumerate() {
        let own = born().filter_map(|(&(base, birth), &id)| {
            Some((id, (base, birth.parts.iter().find(|part| part.subject == number)?)))
        });
        let (ids, parts): (Vec<_>, Vec<_>) = own.unzip();
        if ids.is_empty() {
            continue;
        } else if subject.is_link {
            world.insert_values(&ids, children.values(world, &subject.name, &parts)?)?;
        } else {
            let fields = world.descriptor(&subject.name)?.fields();
            if fields.iter().any(|field| field.kind() == FieldKind::Entity) {
                for (path, array) in children.arrays(world, &subject.name, &parts)? {
                    columns::write(world, &ids, &subject.name, &path, &array)?;
                }
            }
            needless.extend(needless_edges(world, &subject.name, &ids)?);
        }
    }
    for (name, path) in &rule.id_fields {
        let mut holders = Vec::new();
        if rule.shuffled {
            Rows(Terms(vec![name.clone()], Vec::new(), Vec::new()), None).visit(
                world,
                None,
                |chunk| {
                    let ids = chunk.field::<Entity>(name, path)?;
                    let each = ids.iter().zip(chunk.entities());
                    holders.extend(
                        each.filter(|(id, _)| is_newborn(key_of(id.to_bits())))
                            .map(|(_, &at)| (0, at)),
                    );
                    Ok(())
                },
            )?;
        } else {
            // What a clone has inherited was written in its parent's turn.
            let bases: HashMap<_, _> =
                births.iter().map(|&(base, birth)| (birth.turn, base)).collect();
            holders.extend(
                born().filter_map(|((_, birth), &id)| {
                    Some((*bases.get(&birth.parent?.to_bits())?, id))
                }),
            );
            holders.extend(
                births.iter().map(|&(base, birth)| (base, children.find(base, birth.turn))),
            );
        }
        children.mend(world, name, path, &holders)?;
    }
    // Edits of different components do not depend on each other's order.
    edits.retain(|&(base, edit)| children.find(base, edit.key) != Entity::NULL);
    edits.sort_by_key(|(_, edit)| edit.part.subject);
    for run in
        edits.chunk_by(|a, b| (a.1.part.subject, a.1.inserts) == (b.1.part.subject, b.1.inserts))
    {
        let name = &rule.subjects[run[0].1.part.subject].name;
        let each =
            run.iter().map(|&(base, edit)| (children.find(base, edit.key), (base, &edit.part)));
        let (ids, parts): (Vec<_>, Vec<_>) = each.unzip();
        if run[0].1.inserts {
            spaces.forget(name, None);
            world.insert_values(&ids, children.values(world, name, &parts)?)?;
        } else {
            common::remove(world, &ids, name)?;
        }
    }
    Ok(needless)
}
