//! Makes the entities and resources of a scene.

use std::collections::HashMap;
use std::sync::Arc;

use super::Label;
use super::nodes::{Layer, Reader, SceneNode};
use super::source::Source;
use crate::files::refusal;
use crate::math::Random;
use crate::raw::storage::Values;
use crate::raw::types::Descriptor;
use crate::reflect::{Fault, FieldKind, Fit, Shape, suggest};
use crate::relation::ChildOf;
use crate::state::Role;
use crate::{Entity, Result, Value, World};

const MAX_ENTITIES: u64 = 1 << 22;
const KEYS: [&str; 4] = ["seed", "resources", "prefabs", "entities"];

/// The copies of one node.
struct EntityGroup<'a> {
    node: &'a SceneNode<'a>,
    /// The group of their parents. Each parent has `node.count` neighbouring copies.
    parent: Option<usize>,
    entities: Vec<Entity>,
}

/// A group, and a place in it. `None` is the scene itself.
type NameScope = Option<(usize, usize)>;

struct Builder<'a> {
    source: Source<'a>,
    random: Random,
    groups: Vec<EntityGroup<'a>>,
    /// By the group of the parents.
    names: HashMap<(Option<usize>, &'a str), usize>,
    /// Whether prefabs are only being checked, so that names and ranges need not lead anywhere.
    dry: bool,
}

/// The entities of some nodes, and the bytes of their components and of the text for them.
fn size(nodes: &[SceneNode]) -> (u64, u64) {
    nodes.iter().fold((0, 0), |(entities, bytes), node| {
        let text =
            |layers: &[Layer]| layers.iter().map(|layer| layer.item.span().len()).sum::<usize>();
        let own = node
            .components
            .iter()
            .map(|(descriptor, layers)| descriptor.layout().size() + text(layers))
            .sum::<usize>()
            + node.name.map_or(0, str::len);
        let below = size(&node.children);
        let all = |each: u64, own| each.saturating_add(own).saturating_mul(node.count);
        (entities.saturating_add(all(below.0, 1)), bytes.saturating_add(all(below.1, own as u64)))
    })
}

/// Whether a value that a person wrote for a struct sets one of its fields.
fn sets(value: &Value, field: &str) -> bool {
    !matches!(value, Value::Record(_)) || value.get(field).is_some()
}

/// `seed` turns the scene's own seed into the one to use. Returns whether the scene says how long a tick is.
pub fn build(text: &str, seed: &dyn Fn(u64) -> u64, world: &mut World) -> Result<bool> {
    let (source, mut nodes, mut prefab_nodes) = (Source(text), Vec::new(), Vec::new());
    let top = source.parse()?;
    if top.is_empty() {
        return Err(refusal("the scene is empty"));
    }
    if let Some((key, _)) = top.iter().find(|(key, _)| !KEYS.contains(&&**key.get_ref())) {
        return Err(source.at(
            key,
            format_args!(
                "a scene has no key `{}`; {}",
                key.get_ref(),
                suggest(key.get_ref(), KEYS.into_iter())
            ),
        ));
    }
    let table = |key| top.get(key).map(|item| source.table(item, &format!("`{key}`"))).transpose();
    let (prefabs, own_seed) =
        (table("prefabs")?, top.get("seed").map(|seed| source.whole(seed, "seed")).transpose()?);
    let mut reader = Reader::new(source, world, prefabs);
    for (name, item) in prefabs.into_iter().flatten() {
        prefab_nodes.push(reader.prefab(name.get_ref(), item)?);
    }
    top.get("entities")
        .into_iter()
        .try_for_each(|item| reader.siblings(item, "entities", &mut nodes))?;

    let mut memory = world.migrations.allowance.saturating_mul(4);
    let mut total = (0u64, 0u64);
    for node in &nodes {
        let (entities, bytes) = size(std::slice::from_ref(node));
        total = (total.0.saturating_add(entities), total.1.saturating_add(bytes));
        if total.0 > MAX_ENTITIES.min(memory as u64 / 256) || total.1 > memory as u64 {
            let (entities, mebibytes) = (MAX_ENTITIES.min(memory as u64 / 256), memory >> 20);
            return Err(source.at(node.item, format_args!("with this, the scene has more than {entities} entities, or {mebibytes} MiB of them")));
        }
    }

    let random = Random::new(seed(own_seed.unwrap_or(0)));
    let mut builder =
        Builder { source, random, groups: Vec::new(), names: HashMap::new(), dry: true };
    let mut unchecked: Vec<_> = prefab_nodes.iter().rev().collect();
    while let Some(node) = unchecked.pop() {
        node.components.iter().try_for_each(|(descriptor, layers)| {
            builder.values(descriptor, layers, None, &mut memory).map(drop)
        })?;
        unchecked.extend(&node.children);
    }
    builder.dry = false;
    builder.spawn(&nodes, None, world)?;
    for EntityGroup { node, parent, entities } in &builder.groups {
        for (row, &entity) in entities.iter().enumerate() {
            parent.iter().try_for_each(|&parent| {
                world.insert(
                    entity,
                    ChildOf(builder.groups[parent].entities[row / node.count as usize]),
                )
            })?;
            node.name.iter().try_for_each(|&name| world.insert(entity, Label(name.into())))?;
        }
    }
    for (number, EntityGroup { node, entities, .. }) in
        builder.groups.iter().enumerate().filter(|(_, group)| !group.entities.is_empty())
    {
        for (descriptor, layers) in &node.components {
            let values = builder.values(descriptor, layers, Some(number), &mut memory)?;
            world
                .insert_values(entities, values)
                .map_err(|error| source.at(layers[layers.len() - 1].item, error))?;
        }
    }

    let mut sets_pace = false;
    for (name, item) in table("resources")?.into_iter().flatten() {
        let state = &world.state;
        let key = state
            .resolve(Role::Resource, name.get_ref())
            .map_err(|error| source.at(name, error))?;
        let kind = state.registered.get(key).and_then(|registered| registered.kind.clone());
        let kind = kind.ok_or_else(|| {
            source.at(
                name,
                format_args!("`{}` is transient, so a scene cannot hold it", name.get_ref()),
            )
        })?;
        let layer = Layer { item, value: source.value(item)?.into() };
        let is_time = kind.descriptor.is::<crate::Time>();
        sets_pace |= is_time && (sets(&layer.value, "dt") || sets(&layer.value, "rate"));
        let values = builder.values(&kind.descriptor, &[layer], None, &mut memory)?;
        world.state.insert(&mut world.store.cells, &kind, values);
    }
    Ok(sets_pace)
}

impl<'a> Builder<'a> {
    fn spawn(
        &mut self,
        nodes: &'a [SceneNode<'a>],
        parent: Option<usize>,
        world: &mut World,
    ) -> Result {
        let parents = parent.map_or(1, |parent| self.groups[parent].entities.len());
        for node in nodes {
            let entities = world
                .try_spawn_batch(std::iter::repeat_n(
                    (),
                    if parents == 0 { 0 } else { parents * node.count as usize },
                ))?
                .to_vec();
            self.names.extend(node.name.map(|name| ((parent, name), self.groups.len())));
            self.groups.push(EntityGroup { node, parent, entities });
            self.spawn(&node.children, Some(self.groups.len() - 1), world)?;
        }
        Ok(())
    }

    fn above(&self, scope: NameScope) -> Option<NameScope> {
        scope.map(|(group, row)| {
            self.groups[group]
                .parent
                .map(|parent| (parent, row / self.groups[group].node.count as usize))
        })
    }

    fn below(&self, scope: NameScope, name: &str) -> Option<Result<NameScope, Fault>> {
        let group = *self.names.get(&(scope.map(|scope| scope.0), name))?;
        Some(match self.groups[group].node.count {
            1 => Ok(Some((group, scope.map_or(0, |scope| scope.1)))),
            count => Err(format!("`{name}` stands for {count} entities, and not for one")),
        })
    }

    /// A path starts at the nearest entity of its first name: itself or a child, then its parent or a sibling,
    /// and so on up.
    fn find(&self, start: NameScope, path: &str) -> Result<Entity, Fault> {
        let unknown = |name: &str| {
            let names: std::collections::BTreeSet<_> = self.names.keys().map(|key| key.1).collect();
            match names.contains(name) {
                true => format!(
                    "`{name}` cannot be seen from here; give its path, as in \"parent/{name}\""
                ),
                false => {
                    format!("no entity is called `{name}`; {}", suggest(name, names.into_iter()))
                }
            }
        };
        let mut scope = start;
        for (step, name) in path.split('/').enumerate() {
            let mut scopes = std::iter::successors(Some(scope), |&scope| {
                self.above(scope).filter(|_| step == 0)
            });
            let own = |scope: NameScope| {
                scope
                    .filter(|scope| step == 0 && self.groups[scope.0].node.name == Some(name))
                    .map(|_| Ok(scope))
            };
            scope = match name {
                "." => scope,
                ".." => self
                    .above(scope)
                    .flatten()
                    .map(Some)
                    .ok_or("`..` leads nowhere, since this has no parent")?,
                _ => scopes
                    .find_map(|scope| own(scope).or_else(|| self.below(scope, name)))
                    .ok_or_else(|| unknown(name))??,
            };
        }
        scope
            .map(|(group, row)| self.groups[group].entities[row])
            .ok_or_else(|| "`.` leads nowhere, since this is not an entity".into())
    }

    /// Replaces a name by its entity, and a range by a number from it.
    fn rewrite(
        &self,
        shape: &Shape,
        given: &Value,
        scope: NameScope,
        random: &mut Random,
    ) -> Result<Option<Value>, Fault> {
        let range = match given {
            Value::Record(fields) if fields.len() == 2 => given.get("min").zip(given.get("max")),
            _ => None,
        };
        Ok(match (shape, given, range) {
            (Shape::Scalar(FieldKind::Entity), Value::Text(path), _) => Some(
                if path.is_empty() || self.dry { Entity::NULL } else { self.find(scope, path)? }
                    .into(),
            ),
            (Shape::Scalar(kind), _, Some((min, max))) => Some(draw(*kind, min, max, random)?),
            (Shape::Record(fields), _, Some((Value::List(min), Value::List(max))))
                if fields.len() > 1 && fields.iter().all(|field| field.0 != "min") =>
            {
                let each = min
                    .iter()
                    .zip(max)
                    .map(|(min, max)| Value::record([("min", min.clone()), ("max", max.clone())]));
                Some(
                    Some(Value::List(each.collect()))
                        .filter(|_| min.len() == max.len())
                        .ok_or("`min` and `max` differ in length")?,
                )
            }
            _ => None,
        })
    }

    /// The values of a component for each entity of a group, or else one.
    fn values(
        &self,
        descriptor: &Arc<Descriptor>,
        layers: &[Layer],
        group: Option<usize>,
        memory: &mut usize,
    ) -> Result<Values> {
        let (count, blame) =
            (group.map_or(1, |group| self.groups[group].entities.len()), |error| {
                self.source.at(layers[0].item, error)
            });
        let random =
            descriptor.name().bytes().fold(
                self.random.key(group.map_or(u64::MAX, |group| group as u64)),
                |random, byte| random.key(byte.into()),
            );
        let set = |values: &mut Values, row: usize, memory: &mut usize| {
            let (mut random, mut varies) = (random.key(row as u64), false);
            let mut rewrite = |shape: &Shape, given: &Value| {
                self.rewrite(shape, given, group.map(|group| (group, row)), &mut random)
                    .inspect(|new| varies |= new.is_some())
            };
            for layer in layers {
                let literal = |trail: &[String]| self.source.hexadecimal(layer.item, trail);
                let mut fit = Fit::new(&descriptor.outline().schema);
                fit.rewrite = Some(&mut rewrite);
                fit.literal = Some(&literal);
                let edit = values.rows().edit_with(row, &layer.value, &mut fit, memory);
                edit.map_err(|error| self.source.within(layer.item, &fit.trail, error))?
                    .apply(values.rows_mut(), row);
            }
            let outline = descriptor.outline();
            if let Some(spelling) = outline.schema.manners(outline.root).spelling {
                let given = |field: &str| layers.iter().any(|layer| sets(&layer.value, field));
                let mut value = values.get(row, "")?;
                (spelling.complete)(&mut value, &given)
                    .map_err(|fault| self.source.at(layers[layers.len() - 1].item, fault))?;
                values.set(row, "", value)?;
            }
            Ok::<_, crate::Error>(varies)
        };
        let mut values = Values::blank(descriptor, 1).map_err(blame)?;
        let before = *memory;
        let varies = set(&mut values, 0, memory)?;
        let needed = (before - *memory).saturating_mul(count - 1);
        if needed > *memory {
            return Err(self
                .source
                .at(layers[0].item, "with this, the scene takes more memory than it may"));
        }
        if count > 1 && (varies || descriptor.copier().is_err()) {
            *memory = before;
            values = Values::blank(descriptor, count).map_err(blame)?;
            return (0..count)
                .try_for_each(|row| set(&mut values, row, memory).map(drop))
                .map(|()| values);
        }
        *memory -= needed;
        values.repeat(count).map(|()| values)
    }
}

/// A number from `min` to `max`. An integer can be either end.
fn draw(kind: FieldKind, min: &Value, max: &Value, random: &mut Random) -> Result<Value, Fault> {
    let mut bits = || u64::from(random.u32()) << 32 | u64::from(random.u32());
    match (kind, min, max, min.as_f64().zip(max.as_f64())) {
        (.., Some((low, high))) if low > high => {
            Err(format!("`min` is {min}, which is above `max`, {max}"))
        }
        (FieldKind::F32 | FieldKind::F64, .., Some((low, high))) if (high - low).is_finite() => {
            Ok((low + (high - low) * ((bits() >> 11) as f64 / (1u64 << 53) as f64)).into())
        }
        (_, &Value::Int(low), &Value::Int(high), _)
            if low <= high && high.abs_diff(low) <= u64::MAX.into() =>
        {
            Ok(Value::Int(low + ((u128::from(bits()) * (high.abs_diff(low) + 1)) >> 64) as i128))
        }
        _ => Err(format!("the range from {min} to {max} does not suit this field")),
    }
}
