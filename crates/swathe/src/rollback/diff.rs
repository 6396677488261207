//! Says where two worlds differ.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Difference;
use crate::raw::storage::Rows;
use crate::state::{Contents, Item, Key, Role};
use crate::{Entity, Name, Result, Value, World};

#[inline]
fn same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Float(left), Value::Float(right)) => left.to_bits() == right.to_bits(),
        _ => first_unequal(left, right).map_or(left == right, |part| part.is_none()),
    }
}

/// If the two have parts that pair up: the first pair that differs.
#[inline]
fn first_unequal<'a>(
    left: &'a Value,
    right: &'a Value,
) -> Option<Option<(String, &'a Value, &'a Value)>> {
    Some(match (left, right) {
        (Value::Record(left), Value::Record(right)) if left.len() == right.len() => left
            .iter()
            .zip(right)
            .find(|(a, b)| !same(&a.1, &b.1))
            .map(|(a, b)| (a.0.clone(), &a.1, &b.1)),
        (Value::List(left), Value::List(right)) if left.len() == right.len() => left
            .iter()
            .zip(right)
            .enumerate()
            .find(|(_, (a, b))| !same(a, b))
            .map(|(at, (a, b))| (at.to_string(), a, b)),
        (Value::Variant(a, left), Value::Variant(b, right)) if a == b => {
            return first_unequal(left, right);
        }
        _ => return None,
    })
}

impl Difference {
    fn new(entity: Option<Entity>, subject: impl ToString, mut values: [Option<Value>; 2]) -> Self {
        let mut path = Vec::new();
        while let [Some(left), Some(right)] = &values
            && let Some(Some((name, left, right))) = first_unequal(left, right)
        {
            path.push(name);
            values = [Some(left.clone()), Some(right.clone())];
        }
        Self { entity, subject: subject.to_string(), field: path.join("."), values }
    }

    fn in_order(
        entity: Option<Entity>,
        subject: impl ToString,
        lists: [Vec<Entity>; 2],
    ) -> Option<Self> {
        (lists[0] != lists[1])
            .then(|| Self::new(entity, subject, lists.map(|list| Some(list.into()))))
    }
}

#[inline]
fn components(world: &World, entity: Entity) -> Result<BTreeMap<&str, (Rows<'_>, usize)>> {
    let found = world
        .store
        .components(world.store.locate(entity, "compare")?)
        .map(|id| world.store.rows(entity, id));
    let lasting = found
        .filter(|found| !found.as_ref().is_ok_and(|(rows, _)| rows.descriptor().is_transient()));
    lasting.map(|found| found.map(|found| (found.0.descriptor().name(), found))).collect()
}

#[inline]
fn compare_entity(worlds: [&World; 2], entity: Entity, found: &mut Vec<Difference>) -> Result {
    let alive = worlds.map(|world| world.contains(entity));
    if alive != [true; 2] {
        found.push(Difference::new(
            Some(entity),
            "being alive",
            alive.map(|alive| Some(alive.into())),
        ));
        return Ok(());
    }
    let sides = [components(worlds[0], entity)?, components(worlds[1], entity)?];
    for name in sides.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
        let places = sides.each_ref().map(|side| side.get(name));
        places.iter().flatten().try_for_each(|place| place.0.descriptor().check_reflected())?;
        let [left, right] =
            places.map(|place| place.map(|(rows, row)| rows.bytes(*row)).transpose());
        if left? != right? {
            let [left, right] =
                places.map(|place| place.map(|(rows, row)| spelt(*rows, *row)).transpose());
            found.push(Difference::new(
                Some(entity),
                Name::from((*name).to_owned()),
                [left?, right?],
            ));
        }
    }
    for relation in &worlds[0].relations.0 {
        let sources = |world: &World| {
            world
                .related_by_name(relation.descriptor.name())
                .map_or(Vec::new(), |links| links.sources(entity).collect())
        };
        found.extend(Difference::in_order(
            Some(entity),
            format_args!("sources of {}", relation.descriptor.type_name()),
            worlds.map(sources),
        ));
    }
    Ok(())
}

fn spelt(rows: Rows, row: usize) -> Result<Value> {
    rows.value(row).map(|value| rows.descriptor().spelt(value))
}

#[inline]
fn shown(item: Option<&Item>) -> Result<Option<Value>> {
    let Some(Item { key, contents: Some(contents), .. }) = item else { return Ok(None) };
    Ok(Some(match contents {
        Contents::Rows(rows) if key.0 != Role::Events && rows.len() == 1 => spelt(*rows, 0)?,
        Contents::Rows(rows) => {
            Value::List((0..rows.len()).map(|row| spelt(*rows, row)).collect::<Result<_>>()?)
        }
        Contents::Stored(_) => Value::Opaque,
    }))
}

#[inline]
pub(super) fn diff(world: &World, other: &World, limit: usize) -> Result<Vec<Difference>> {
    world.store.download_all().and(other.store.download_all())?;
    let (worlds, mut found) = ([world, other], Vec::new());
    let orders = worlds.map(|world| {
        world.store.lasting_tables().map(|tables| {
            tables.iter().flat_map(|table| table.entities()).copied().collect::<Vec<_>>()
        })
    });
    for &entity in
        orders[0][0].iter().chain(orders[1][0].iter().filter(|&&entity| !world.contains(entity)))
    {
        if found.len() < limit {
            compare_entity(worlds, entity, &mut found)?;
        }
    }
    let [left, right] = worlds.map(|world| {
        world.state.items(&world.store.cells).map(|items| {
            items.into_iter().map(|item| (item.key, item)).collect::<BTreeMap<&Key, _>>()
        })
    });
    let sides = [left?, right?];
    for &key in sides.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
        let items = sides.each_ref().map(|side| side.get(key));
        let [left, right] = items.map(|item| item.map_or(Ok(Vec::new()), Item::bytes));
        if left? != right? {
            let role = ["resource", "events", "state of"][key.0 as usize];
            let mut values = [shown(items[0])?, shown(items[1])?];
            if values[0] == values[1] && key.0 == Role::Events {
                values = items.map(|item| {
                    item.map(|item| Value::record([("places", item.numbers.to_vec().into())]))
                });
            }
            found.push(Difference::new(
                None,
                format_args!("{role} {}", Name::from(key.1.to_string())),
                values,
            ));
        }
    }
    if found.is_empty() {
        let next = |world: &World| {
            world
                .store
                .ids()
                .free()
                .chain([Entity::new(world.store.ids().slots() as u32, 1)])
                .collect()
        };
        let [[left, left_sparse], [right, right_sparse]] = orders;
        found.extend(Difference::in_order(None, "order of iteration", [left, right]));
        found.extend(Difference::in_order(None, "next ids", worlds.map(next)));
        found.extend(Difference::in_order(
            None,
            "order of sparse components",
            [left_sparse, right_sparse],
        ));
    }
    found.truncate(limit);
    Ok(found)
}
