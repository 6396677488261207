//! Fields as the bytes of NumPy arrays.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyByteArray;
use swathe::component::{Descriptor, FieldKind, Values};
use swathe::query::{Chunk, DynamicQuery, RawColumn};
use swathe::{Entity, Reflect, World};

use crate::errors::{Result, bad};

/// The components that a query gives, those that its entities also have, and those that they lack.
#[derive(FromPyObject, Clone, Default, PartialEq, Eq, Hash)]
pub struct Terms(pub Vec<String>, pub Vec<String>, pub Vec<String>);

impl Terms {
    /// Whether no entity matches that has, or that lacks, a component.
    pub fn refuses(&self, name: &str, has: bool) -> bool {
        let among = |names: &[String]| names.iter().any(|own| own == name);
        if has { among(&self.2) } else { among(&self.0) || among(&self.1) }
    }

    /// Whether an entity with these components matches.
    pub fn takes(&self, names: &[&str]) -> bool {
        let has = |name: &String| names.contains(&&**name);
        self.0.iter().chain(&self.1).all(has) && !self.2.iter().any(has)
    }

    /// It writes those of the components that it gives for which `written` holds.
    pub fn query(&self, written: impl Fn(&str) -> bool) -> DynamicQuery {
        let give = |query: DynamicQuery, name: &String| {
            if written(name) { query.write(name) } else { query.read(name) }
        };
        let query = self.0.iter().fold(DynamicQuery::new(), give);
        self.2.iter().fold(self.1.iter().fold(query, DynamicQuery::with), DynamicQuery::without)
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
    fn put(self, out: &mut [u8]);
}

macro_rules! scalars {
    ($($kind:ident $number:ident $name:literal),+) => {
        $(impl Scalar for $number {
            fn read(bytes: &[u8]) -> Self {
                Self::from_ne_bytes(bytes.try_into().expect("they were cut to its size"))
            }

            fn put(self, out: &mut [u8]) {
                out.copy_from_slice(&self.to_ne_bytes());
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

    fn put(self, out: &mut [u8]) {
        out[0] = self.into();
    }
}

impl Scalar for Entity {
    fn read(bytes: &[u8]) -> Self {
        Entity::from_bits(u64::read(bytes)).unwrap_or_default()
    }

    fn put(self, out: &mut [u8]) {
        self.to_bits().put(out);
    }
}

fn items<S: Scalar>(bytes: &[u8]) -> impl Iterator<Item = S> {
    bytes.chunks_exact(size_of::<S>()).map(S::read)
}

fn bytes<S: Scalar>(items: impl IntoIterator<Item = S>) -> Vec<u8> {
    let items = items.into_iter();
    let mut out = Vec::with_capacity(items.size_hint().0 * size_of::<S>());
    for item in items {
        let mut word = [0; 8];
        item.put(&mut word[..size_of::<S>()]);
        out.extend_from_slice(&word[..size_of::<S>()]);
    }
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
        fill(&mut values, path, array)?;
    }
    Ok(values)
}

pub fn fill(values: &mut Values, path: &str, array: &[u8]) -> Result {
    Ok(as_scalar!(values.descriptor(), path, S => values.fill(path, items::<S>(array)))?)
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

/// The entities of a query, or of one of its chunks.
#[derive(FromPyObject)]
pub struct Rows(pub Terms, pub Option<usize>);

impl Rows {
    pub fn visit(
        &self,
        world: &mut World,
        written: Option<&str>,
        mut visit: impl FnMut(&Chunk) -> swathe::Result,
    ) -> Result {
        let mut numbers = 0..;
        Ok(world.for_each_chunk(&self.0.query(|name| Some(name) == written), |chunk| {
            let number = numbers.next();
            if self.1.is_none() || self.1 == number { visit(chunk) } else { Ok(()) }
        })?)
    }

    pub fn lengths(&self, world: &mut World) -> Result<Vec<usize>> {
        let mut all = Vec::new();
        self.visit(world, None, |chunk| {
            all.push(chunk.entities().len());
            Ok(())
        })?;
        Ok(all)
    }

    /// Some scalars of one kind, row after row. Without a component, the ids.
    pub fn gather<'py>(
        &self,
        py: Python<'py>,
        world: &mut World,
        component: Option<&str>,
        paths: &[String],
    ) -> Result<Bound<'py, PyByteArray>> {
        let count: usize = self.lengths(world)?.iter().sum();
        let Some(name) = component else {
            return Ok(PyByteArray::new_with(py, count * 8, |out| {
                let mut out = out.chunks_exact_mut(8);
                Ok(self.visit(world, None, |chunk| {
                    chunk.entities().iter().zip(&mut out).for_each(|(id, out)| id.put(out));
                    Ok(())
                })?)
            })?);
        };
        as_scalar!(world.descriptor(name)?, &paths[0], S => {
            let row = size_of::<S>() * paths.len();
            Ok(PyByteArray::new_with(py, count * row, |mut rest| {
                Ok(self.visit(world, None, |chunk| {
                    let out = rest.split_off_mut(..chunk.entities().len() * row).expect("they were counted");
                    for (axis, path) in paths.iter().enumerate() {
                        for (value, out) in chunk.field::<S>(name, path)?.iter().zip(out.chunks_exact_mut(row)) {
                            value.put(&mut out[axis * size_of::<S>()..][..size_of::<S>()]);
                        }
                    }
                    Ok(())
                })?)
            })?)
        })
    }

    /// Writes what `gather` gives.
    pub fn scatter(
        &self,
        world: &mut World,
        name: &str,
        paths: &[String],
        mut rest: &[u8],
    ) -> Result {
        let count: usize = self.lengths(world)?.iter().sum();
        as_scalar!(world.descriptor(name)?, &paths[0], S => {
            let row = size_of::<S>() * paths.len();
            if rest.len() != count * row {
                return Err(bad("another thread changed the world during a write"));
            }
            self.visit(world, Some(name), |chunk| {
                let given = rest.split_off(..chunk.entities().len() * row).expect("they were counted");
                for (axis, path) in paths.iter().enumerate() {
                    let field = chunk.field_mut::<S>(name, path)?;
                    for (at, given) in given.chunks_exact(row).enumerate() {
                        field.set(at, S::read(&given[axis * size_of::<S>()..][..size_of::<S>()]));
                    }
                }
                Ok(())
            })
        })
    }
}
