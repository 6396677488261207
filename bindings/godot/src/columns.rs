//! Between Godot's values and the fields of components.

use godot::prelude::*;
use swathe::component::{Definition, Descriptor, Field, FieldKind, StorageKind, Values};
use swathe::{Entity, World};
use swathe_sim::combat::Health;

use crate::Result;

/// The scalars of Godot's vector types, and the names of those.
const VECTORS: [(VariantType, &[&str], &str); 3] = [
    (VariantType::VECTOR2, &["x", "y"], "Vector2"),
    (VariantType::VECTOR3, &["x", "y", "z"], "Vector3"),
    (VariantType::COLOR, &["r", "g", "b", "a"], "Color"),
];

/// The components that the nodes ask for by name. A new one of the same name would hide them.
const READY: [&str; 9] =
    ["Agent", "Boid", "Destination", "Follow", "Health", "Look", "Position", "Velocity", "Walker"];

pub fn entity(id: i64) -> Result<Entity> {
    Ok(Entity::from_bits(id as u64).ok_or_else(|| format!("{id} is not the id of an entity"))?)
}

pub fn entities(ids: &PackedInt64Array) -> Result<Vec<Entity>> {
    ids.as_slice().iter().map(|&id| entity(id)).collect()
}

pub fn ids(entities: impl IntoIterator<Item = Entity>) -> PackedInt64Array {
    entities.into_iter().map(|entity| entity.to_bits() as i64).collect()
}

pub fn definition(name: &str, fields: &AnyDictionary) -> Result<Definition> {
    if READY.contains(&name) {
        return Err(format!("`{name}` is a ready component; choose another name").into());
    }
    let whole = Definition::new(word(name)?);
    let mut definition = if fields.is_empty() { whole } else { whole.storage(StorageKind::Split) };
    for (field, kind) in fields.iter_shared() {
        let (field, ord) = (field.to_string(), kind.try_to::<i32>().ok());
        let is = |wanted: VariantType| ord == Some(wanted.ord());
        let field = word(&field)?;
        definition = match VECTORS.iter().find(|vector| is(vector.0)) {
            Some((_, parts, _)) => parts.iter().fold(definition, |definition, part| {
                definition.field(format!("{field}.{part}"), FieldKind::F32)
            }),
            None if is(VariantType::FLOAT) => definition.field(field, FieldKind::F32),
            None if is(VariantType::INT) => definition.field(field, FieldKind::I64),
            None if is(VariantType::BOOL) => definition.field(field, FieldKind::Bool),
            None => Err(format!(
                "the type of `{name}.{field}` has to be TYPE_FLOAT, TYPE_INT, TYPE_BOOL, TYPE_VECTOR2, TYPE_VECTOR3 or \
                 TYPE_COLOR"
            ))?,
        };
    }
    Ok(definition)
}

fn word(name: &str) -> Result<&str> {
    match name.is_empty() || name.contains('.') {
        true => Err(format!("the name \"{name}\" is empty or has a dot").into()),
        false => Ok(name),
    }
}

/// Parts `Health.now` into the component or resource, and the path within it.
pub fn split(name: &str) -> (&str, &str) {
    name.split_once('.').unwrap_or((name, ""))
}

/// The fields that one packed array stands for: a scalar, or those of a vector.
pub struct Column {
    name: String,
    paths: Vec<String>,
    kind: FieldKind,
}

/// The items of a column, with the scalars of each together.
enum Items {
    Floats(Vec<f32>),
    Whole(Vec<i64>),
}

/// A scalar that Godot holds as an int.
trait Whole: Copy + swathe::Reflect {
    fn narrow(number: i64) -> Option<Self>;
    fn widen(self) -> i64;
}

macro_rules! whole {
    ($($kind:ident $scalar:ty: $narrow:expr, $widen:expr;)+) => {
        $(impl Whole for $scalar {
            fn narrow(number: i64) -> Option<Self> {
                $narrow(number)
            }

            fn widen(self) -> i64 {
                $widen(self)
            }
        })+

        /// Evaluates the body with `W` as the scalar of a column that is not of floats.
        macro_rules! as_whole {
            ($column:expr, $W:ident => $body:expr) => {
                match $column.kind {
                    $(FieldKind::$kind => {
                        type $W = $scalar;
                        $body
                    })+
                    _ => Err(format!("`{}` is of a type that GDScript cannot hold", $column.name))?,
                }
            };
        }
    };
}

whole! {
    Bool bool: |number| Some(number != 0), i64::from;
    U8 u8: |number: i64| number.try_into().ok(), i64::from;
    U32 u32: |number: i64| number.try_into().ok(), i64::from;
    I32 i32: |number: i64| number.try_into().ok(), i64::from;
    I64 i64: Some, i64::from;
    U64 u64: |number: i64| Some(number.cast_unsigned()), u64::cast_signed;
    Entity Entity: |number: i64| Entity::from_bits(number as u64), |id: Entity| id.to_bits() as i64;
}

impl Column {
    pub fn named(world: &World, name: &str) -> Result<Self> {
        let (component, path) = split(name);
        let descriptor = world.descriptor(component)?;
        let inside = |field: &&Field| {
            let rest = shown(field).strip_prefix(path);
            path.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let fields: Vec<_> = descriptor.fields().iter().filter(inside).collect();
        match fields.len() == 1 || is_vector(&fields) {
            true => Ok(Self {
                name: name.into(),
                paths: fields.iter().map(|field| field.path().into()).collect(),
                kind: fields[0].kind(),
            }),
            false => Err(format!("`{name}` is not one field; {}", listing(descriptor)).into()),
        }
    }

    pub fn read(&self, world: &World, entities: &[Entity]) -> Result<Variant> {
        let component = split(&self.name).0;
        if self.kind != FieldKind::F32 {
            let numbers: Vec<_> = as_whole!(self, W => {
                world.get_fields::<W>(entities, component, &self.paths[0])?.into_iter().map(W::widen).collect()
            });
            return Ok(match self.kind {
                FieldKind::Bool => pack(numbers.len(), |row| numbers[row] as u8),
                _ => pack(numbers.len(), |row| numbers[row]),
            });
        }
        let parts =
            self.paths.iter().map(|path| world.get_fields::<f32>(entities, component, path));
        let count = entities.len();
        Ok(match &parts.collect::<swathe::Result<Vec<_>>>()?[..] {
            [x, y] => pack(count, |row| Vector2::new(x[row], y[row])),
            [x, y, z] => pack(count, |row| Vector3::new(x[row], y[row], z[row])),
            [r, g, b, a] => pack(count, |row| Color::from_rgba(r[row], g[row], b[row], a[row])),
            only => pack(count, |row| only[0][row]),
        })
    }

    pub fn write(&self, world: &mut World, entities: &[Entity], given: &Variant) -> Result {
        let component = split(&self.name).0;
        match self.items(given, entities.len())? {
            Items::Floats(floats) => self.paths.iter().enumerate().try_for_each(|(part, path)| {
                world.set_fields(
                    entities,
                    component,
                    path,
                    &self.part(&floats, part).collect::<Vec<_>>(),
                )
            }),
            Items::Whole(numbers) => as_whole!(self, W => {
                world.set_fields(entities, component, &self.paths[0], &self.narrow::<W>(&numbers)?)
            }),
        }?;
        Ok(())
    }

    fn fill(&self, values: &mut Values, given: &Variant) -> Result {
        match self.items(given, values.len())? {
            Items::Floats(floats) => (self.paths.iter().enumerate())
                .try_for_each(|(part, path)| values.fill(path, self.part(&floats, part))),
            Items::Whole(numbers) => {
                as_whole!(self, W => values.fill(&self.paths[0], self.narrow::<W>(&numbers)?))
            }
        }?;
        Ok(())
    }

    fn part(&self, floats: &[f32], part: usize) -> impl Iterator<Item = f32> {
        floats.chunks_exact(self.paths.len()).map(move |item| item[part])
    }

    fn narrow<W: Whole>(&self, numbers: &[i64]) -> Result<Vec<W>> {
        let refuse = |number| format!("{number} does not fit in `{}`", self.name).into();
        numbers.iter().map(|&number| W::narrow(number).ok_or_else(|| refuse(number))).collect()
    }

    /// Takes an array with an item for each entity, or one item for them all.
    fn items(&self, given: &Variant, count: usize) -> Result<Items> {
        let width = self.paths.len();
        let mut items = if self.kind == FieldKind::F32 {
            Items::Floats(Vec::new())
        } else {
            Items::Whole(Vec::new())
        };
        let refuse = |given: &Variant| {
            let wanted = match (self.kind, VECTORS.iter().find(|vector| vector.1.len() == width)) {
                (_, Some(vector)) => vector.2,
                (FieldKind::F32, _) => "float",
                (FieldKind::Bool, _) => "bool",
                _ => "int",
            };
            let found = godot::global::type_string(given.get_type().ord().into());
            format!("`{}` takes one {wanted} or an array of them, and was given {found}", self.name)
        };
        if let Ok(array) = given.try_to::<AnyArray>() {
            array
                .iter_shared()
                .try_for_each(|item| items.push(&item, width).ok_or_else(|| refuse(&item)))?;
        } else if items.push(given, width).is_some() {
            return Ok(match items {
                Items::Floats(one) => Items::Floats(one.repeat(count)),
                Items::Whole(one) => Items::Whole(one.repeat(count)),
            });
        } else {
            items.unpack(given, width).ok_or_else(|| refuse(given))?;
        }
        let found = match &items {
            Items::Floats(floats) => floats.len() / width,
            Items::Whole(numbers) => numbers.len(),
        };
        match found == count {
            true => Ok(items),
            false => {
                Err(format!("`{}` was given {found} values for {count} entities", self.name).into())
            }
        }
    }
}

impl Items {
    fn push(&mut self, item: &Variant, width: usize) -> Option<()> {
        match (self, width, item.get_type()) {
            (Self::Floats(all), 1, VariantType::FLOAT) => all.push(item.to::<f64>() as f32),
            (Self::Floats(all), 1, VariantType::INT) => all.push(item.to::<i64>() as f32),
            (Self::Floats(all), 2, VariantType::VECTOR2) => {
                all.extend(item.to::<Vector2>().to_array())
            }
            (Self::Floats(all), 3, VariantType::VECTOR3) => {
                all.extend(item.to::<Vector3>().to_array())
            }
            (Self::Floats(all), 4, VariantType::COLOR) => all.extend(channels(item.to())),
            (Self::Whole(all), _, VariantType::INT) => all.push(item.to()),
            (Self::Whole(all), _, VariantType::BOOL) => all.push(item.to::<bool>().into()),
            _ => return None,
        }
        Some(())
    }

    fn unpack(&mut self, array: &Variant, width: usize) -> Option<()> {
        use VariantType as Type;
        match (self, width, array.get_type()) {
            (Self::Floats(all), 1, Type::PACKED_FLOAT32_ARRAY) => {
                unpack(all, array, |item: f32| [item])
            }
            (Self::Floats(all), 1, Type::PACKED_FLOAT64_ARRAY) => {
                unpack(all, array, |item: f64| [item as f32])
            }
            (Self::Floats(all), 2, Type::PACKED_VECTOR2_ARRAY) => {
                unpack(all, array, |item: Vector2| item.to_array())
            }
            (Self::Floats(all), 3, Type::PACKED_VECTOR3_ARRAY) => {
                unpack(all, array, |item: Vector3| item.to_array())
            }
            (Self::Floats(all), 4, Type::PACKED_COLOR_ARRAY) => unpack(all, array, channels),
            (Self::Whole(all), _, Type::PACKED_INT64_ARRAY) => {
                unpack(all, array, |item: i64| [item])
            }
            (Self::Whole(all), _, Type::PACKED_INT32_ARRAY) => {
                unpack(all, array, |item: i32| [item.into()])
            }
            (Self::Whole(all), _, Type::PACKED_BYTE_ARRAY) => {
                unpack(all, array, |item: u8| [item.into()])
            }
            _ => return None,
        }
        Some(())
    }
}

fn channels(color: Color) -> [f32; 4] {
    [color.r, color.g, color.b, color.a]
}

fn pack<T: godot::meta::PackedElement>(count: usize, item: impl Fn(usize) -> T) -> Variant {
    (0..count).map(item).collect::<PackedArray<T>>().to_variant()
}

fn unpack<T: godot::meta::PackedElement + Copy, S, const N: usize>(
    all: &mut Vec<S>,
    array: &Variant,
    scalars: impl Fn(T) -> [S; N],
) {
    all.extend(array.to::<PackedArray<T>>().as_slice().iter().flat_map(|&item| scalars(item)));
}

/// The path of a field, less the `0` of a Rust tuple.
fn shown(field: &Field) -> &str {
    field.path().strip_prefix("0.").unwrap_or(field.path())
}

fn parent(field: &Field) -> (&str, &str) {
    field.path().rsplit_once('.').unwrap_or(("", field.path()))
}

fn is_vector(fields: &[&Field]) -> bool {
    let names = || fields.iter().map(|field| parent(field).1);
    fields
        .iter()
        .all(|field| field.kind() == FieldKind::F32 && parent(field).0 == parent(fields[0]).0)
        && VECTORS.iter().any(|vector| names().eq(vector.1.iter().copied()))
}

fn listing(descriptor: &Descriptor) -> String {
    let first =
        descriptor.fields().iter().map(|field| shown(field).split('.').next().unwrap_or_default());
    let mut names: Vec<_> = first.collect();
    names.dedup();
    match names[..] {
        [] => format!("`{}` has none", descriptor.type_name()),
        _ => format!("`{}` has: {}", descriptor.type_name(), names.join(", ")),
    }
}

/// The components that a dictionary describes. A later entry goes over an earlier one.
pub fn bundle(world: &World, components: &AnyDictionary, count: usize) -> Result<Vec<Values>> {
    let (mut lists, mut health) = (Vec::<Values>::new(), Vec::new());
    for (key, given) in components.iter_shared() {
        let key = key.to_string();
        let descriptor = world.descriptor(split(&key).0)?;
        let known = lists.iter().position(|list| list.descriptor().name() == descriptor.name());
        let place = known.unwrap_or(lists.len());
        if known.is_none() {
            lists.push(world.values(descriptor.name(), count)?);
        }
        let fields = match given.try_to::<AnyDictionary>() {
            Ok(fields) => fields
                .iter_shared()
                .map(|(field, given)| (format!("{key}.{field}"), given))
                .collect(),
            Err(_) => vec![(key, given)],
        };
        for (name, given) in fields {
            let column = Column::named(world, &name)?;
            column.fill(&mut lists[place], &given)?;
            health.extend(descriptor.is::<Health>().then_some((column.paths, given)));
        }
    }
    if let Some(list) = lists.iter_mut().find(|list| list.descriptor().is::<Health>()) {
        // One that is given only `now` or only `full` is unhurt.
        let is_given = |field: &str| health.iter().any(|(paths, _)| paths == &[field]);
        let (_, known) = health.last().ok_or("a `Health` needs its `now` or its `full`")?;
        for field in ["now", "full"].into_iter().filter(|field| !is_given(field)) {
            Column::named(world, &format!("swathe::Health.{field}"))?.fill(list, known)?;
        }
    }
    Ok(lists)
}
