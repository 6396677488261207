//! The arrays that a world holds by name.

use std::collections::BTreeMap;

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use swathe::prelude::{Reflect, Resource, World};

use crate::errors::{Failure, Result, bad};

/// A world that has no layer has no such resource.
#[derive(Resource, Clone, Default)]
#[resource(name = "swathe::Layers")]
pub struct Layers(BTreeMap<String, Layer>);

#[derive(Reflect, Clone)]
pub struct Layer {
    /// NumPy's name for the type of its items.
    pub kind: String,
    pub shape: Vec<u64>,
    /// The items in C's order, and then zeros.
    words: Vec<u64>,
}

impl Layer {
    fn bytes(&self) -> Option<usize> {
        let size = match &*self.kind {
            "bool" | "int8" | "uint8" => 1,
            "int16" | "uint16" => 2,
            "int32" | "uint32" | "float32" => 4,
            "int64" | "uint64" | "float64" => 8,
            _ => return None,
        };
        self.shape
            .iter()
            .try_fold(size, |size: usize, &side| size.checked_mul(side.try_into().ok()?))
    }

    pub fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        let all = PyByteArray::new_with(py, 8 * self.words.len(), |out| {
            let each = out.as_chunks_mut().0.iter_mut().zip(&self.words);
            each.for_each(|(out, word)| *out = word.to_ne_bytes());
            Ok(())
        })?;
        all.resize(self.bytes().unwrap_or(0))?;
        Ok(all)
    }
}

pub fn names(world: &World) -> Vec<&str> {
    world.resource::<Layers>().iter().flat_map(|all| all.0.keys()).map(String::as_str).collect()
}

/// What it returns has all the items that its shape says.
pub fn get<'a>(world: &'a World, name: &str) -> Result<&'a Layer> {
    let Some(layer) = world.resource::<Layers>().ok().and_then(|all| all.0.get(name)) else {
        return Err(Failure(PyKeyError::new_err(format!(
            "the world has no layer {name:?}; add it with world.layers[{name:?}] = array"
        ))));
    };
    match layer.bytes() {
        Some(bytes) if bytes.div_ceil(8) == layer.words.len() => Ok(layer),
        _ => Err(bad(format!("the layer {name:?} is from a damaged save"))),
    }
}

/// The address of its items, and its shape. They stay there until the world is next changed.
pub fn place(world: &mut World, name: &str, kind: &str, axes: usize) -> Result<Vec<u64>> {
    let layer = get(world, name)?;
    if (&*layer.kind, layer.shape.len()) != (kind, axes) {
        return Err(bad(format!(
            "another thread replaced the layer {name:?} as a rule was starting"
        )));
    }
    let layer = world.resource_mut::<Layers>()?.0.get_mut(name).expect("it was found");
    Ok([&[layer.words.as_mut_ptr().expose_provenance() as u64], &layer.shape[..]].concat())
}

pub fn set(world: &mut World, name: &str, kind: String, shape: Vec<u64>, array: &[u8]) -> Result {
    let (whole, rest) = array.as_chunks();
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    let words = whole.iter().chain((!rest.is_empty()).then_some(&last));
    let layer = Layer { kind, shape, words: words.copied().map(u64::from_ne_bytes).collect() };
    world.init_resource::<Layers>();
    world.resource_mut::<Layers>()?.0.insert(name.into(), layer);
    Ok(())
}

pub fn remove(world: &mut World, name: &str) -> Result {
    get(world, name)?;
    let all = &mut world.resource_mut::<Layers>()?.0;
    all.remove(name);
    if all.is_empty() {
        world.remove_resource::<Layers>()?;
    }
    Ok(())
}
