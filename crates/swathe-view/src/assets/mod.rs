//! The meshes and materials that the numbers in a [`Model`] stand for.

mod figure;
mod material;
mod mesh;
mod shapes;
mod source;

use std::sync::{Arc, LazyLock};

pub use figure::Figure;
pub use material::{Blend, Material};
pub use mesh::{Mesh, Vertex};
pub use shapes::Shape;
pub(crate) use source::read;
use swathe::prelude::*;

use crate::{Error, Model, Result};

/// The meshes and materials of a world, as a transient resource. The default has every [`Shape`] and the built-in
/// materials. Each that is added gets the next number, so a program that adds them in one order can save them.
///
/// ```
/// use swathe::prelude::*;
/// use swathe_view::{Assets, Color, Material, Model, Picture, Shape};
///
/// let mut assets = Assets::default();
/// let checks = Picture::from_fn([8, 8], |x, y| [Color::BLACK, Color::WHITE][(x + y) as usize % 2])?;
/// let crate_model = Model { material: assets.add_material(Material::textured(checks)), ..Shape::Cube.model() };
/// World::new().insert_resource(assets);
/// # Ok::<(), swathe_view::Error>(())
/// ```
#[derive(Resource, Clone, Debug)]
#[resource(name = "swathe::Assets", transient)]
pub struct Assets {
    pub(crate) meshes: Vec<Arc<Mesh>>,
    pub(crate) materials: Vec<Arc<Material>>,
}

impl Default for Assets {
    fn default() -> Self {
        static BUILT_IN: LazyLock<Assets> = LazyLock::new(|| {
            let (meshes, materials) = (shapes::meshes(), material::built_in());
            // Spare numbers, so that later shapes and materials move nobody's own.
            let (mut meshes, mut materials) = (
                meshes.into_iter().map(Arc::new).collect::<Vec<_>>(),
                materials.map(Arc::new).to_vec(),
            );
            meshes.resize(64, meshes[0].clone());
            materials.resize(16, materials[0].clone());
            Assets { meshes, materials }
        });
        BUILT_IN.clone()
    }
}

impl Assets {
    /// Adds a mesh, and returns a model of it in the plain material. Coarser meshes that are added right after it
    /// can serve as its [levels of detail](Model::coarser).
    pub fn add_mesh(&mut self, mesh: Mesh) -> Model {
        let model = Model::new(self.meshes.len() as u32, Material::PLAIN, mesh.radius());
        self.meshes.push(Arc::new(mesh));
        model
    }

    /// Adds a material, and returns its number.
    pub fn add_material(&mut self, material: Material) -> u32 {
        self.materials.push(Arc::new(material));
        self.materials.len() as u32 - 1
    }

    /// The mesh with a number.
    pub fn mesh(&self, number: u32) -> Result<&Mesh> {
        self.meshes.get(number as usize).map(|mesh| &**mesh).ok_or_else(|| lacks("mesh", number))
    }

    /// The material with a number.
    pub fn material(&self, number: u32) -> Result<&Material> {
        self.materials
            .get(number as usize)
            .map(|material| &**material)
            .ok_or_else(|| lacks("material", number))
    }

    /// The same, to change.
    pub fn material_mut(&mut self, number: u32) -> Result<&mut Material> {
        self.materials
            .get_mut(number as usize)
            .map(Arc::make_mut)
            .ok_or_else(|| lacks("material", number))
    }
}

fn lacks(kind: &str, number: u32) -> Error {
    Error::Invalid(format!("the world's `Assets` have no {kind} {number}"))
}
