//! Fields as the bytes of NumPy arrays.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use swathe::component::{Descriptor, FieldKind, Values};
use swathe::query::{DynamicQuery, RawColumn};
use swathe::{Entity, Reflect, World};

use crate::errors::{Result, bad};

/// The components that a query gives, those that its entities also have, and those that they lack.
#[derive(FromPyObject, Clone, PartialEq, Eq, Hash)]
pub struct Terms(pub Vec<String>, pub Vec<String>, pub Vec<String>);

impl Terms {
    /// It writes all that it gives, but for relationships.
    pub fn query(&self, world: &World) -> Result<DynamicQuery> {
        let mut query = DynamicQuery::new();
        for name in &self.0 {
            query = if world.descriptor(name)?.relationship().is_some() {
                query.read(name)
            } else {
                query.write(name)
            };
        }
        Ok(self.2.iter().fold(self.1.iter().fold(query, DynamicQuery::with), DynamicQuery::without))
    }
}

/// Where the value of a row is: the address of a whole value, or that of a split block shifted above the row's lane.
pub fn place(column: &RawColumn, row: usize) -> u64 {
    let address = column.data.expose_provenance();
    match column.descriptor.storage() {
        swathe::component::StorageKind::Split => (address as u64) << 8 | (column.lane + row) as u64,
        _ => (address + row * column.descriptor.layout().size()) as u64,
    }
}
const _: () = assert!(swathe::component::BLOCK_ROWS == 1 << 8);

/// Any bytes of the right length make one, so nothing that Python gives can be an invalid value.
trait Scalar: Copy + Reflect {
    fn read(bytes: &[u8]) -> Self;
    fn write(self, out: &mut Vec<u8>);
}

macro_rules! scalars {
    ($($kind:ident $number:ident $name:literal),+) => {
        $(impl Scalar for $number {
            fn read(bytes: &[u8]) -> Self {
                Self::from_ne_bytes(bytes.try_into().expect("they were cut to its size"))
            }

            fn write(self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_ne_bytes());
            }
        })+

        /// Each kind of field that Python can hold, and NumPy's name for it.
        pub const KINDS: &[(FieldKind, &str)] =
            &[(FieldKind::Bool, "bool"), (FieldKind::Entity, "entity"), $((FieldKind::$kind, $name)),+];

        macro_rules! as_scalar {
            ($descriptor:expr, $path:expr, $S:ident => $body:expr) => {
                match $descriptor.field($path).map(|field| field.kind()) {
                    $(Some(FieldKind::$kind) => { type $S = $number; $body })+
                    Some(FieldKind::Bool) => { type $S = bool; $body }
                    Some(FieldKind::Entity) => { type $S = Entity; $body }
                    _ => Err(bad(format!("`{}` is not a scalar field", $path)))?,
                }
            };
        }
    };
}
scalars!(
    I8 i8 "int8", I16 i16 "int16", I32 i32 "int32", I64 i64 "int64", U8 u8 "uint8", U16 u16 "uint16", U32 u32 "uint32",
    U64 u64 "uint64", F32 f32 "float32", F64 f64 "float64"
);

impl Scalar for bool {
    fn read(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }

    fn write(self, out: &mut Vec<u8>) {
        out.push(self.into());
    }
}

impl Scalar for Entity {
    fn read(bytes: &[u8]) -> Self {
        Entity::from_bits(u64::read(bytes)).unwrap_or_default()
    }

    fn write(self, out: &mut Vec<u8>) {
        self.to_bits().write(out);
    }
}

fn items<S: Scalar>(bytes: &[u8]) -> impl Iterator<Item = S> {
    bytes.chunks_exact(size_of::<S>()).map(S::read)
}

fn bytes<S: Scalar>(items: impl IntoIterator<Item = S>) -> Vec<u8> {
    let items = items.into_iter();
    let mut out = Vec::with_capacity(items.size_hint().0 * size_of::<S>());
    items.for_each(|item| item.write(&mut out));
    out
}

pub fn entities(ids: &[u8]) -> Vec<Entity> {
    items(ids).collect()
}

pub fn ids(entities: impl IntoIterator<Item = Entity>) -> Vec<u8> {
    bytes(entities)
}

/// The stable name, size, storage and origin of a component, whether it is a relationship, and the path, kind and offset
/// of each scalar.
pub type Description = (String, usize, bool, bool, bool, Vec<(String, &'static str, usize)>);

pub fn describe(descriptor: &Descriptor) -> Description {
    let fields = descriptor.fields().iter().filter_map(|field| {
        Some((
            field.path().into(),
            KINDS.iter().find(|kind| kind.0 == field.kind())?.1,
            field.offset(),
        ))
    });
    (
        descriptor.name().into(),
        descriptor.layout().size(),
        descriptor.storage() == swathe::component::StorageKind::Split,
        descriptor.is_defined(),
        descriptor.relationship().is_some(),
        fields.collect(),
    )
}

/// A component, and the array of each scalar that does not keep its default.
pub type Given = (String, Vec<(String, PyBackedBytes)>);

pub fn values(world: &World, (component, fields): &Given, count: usize) -> Result<Values> {
    let mut values = world.values(component, count)?;
    for (path, array) in fields {
        as_scalar!(world.descriptor(component)?, path, S => values.fill(path, items::<S>(array)))?;
    }
    Ok(values)
}

pub fn read(world: &World, entities: &[Entity], component: &str, path: &str) -> Result<Vec<u8>> {
    Ok(
        as_scalar!(world.descriptor(component)?, path, S => bytes(world.get_fields::<S>(entities, component, path)?)),
    )
}

pub fn write(
    world: &mut World,
    entities: &[Entity],
    component: &str,
    path: &str,
    array: &[u8],
) -> Result {
    Ok(as_scalar!(world.descriptor(component)?, path, S => {
        world.set_fields(entities, component, path, &items::<S>(array).collect::<Vec<_>>())
    })?)
}
