//! The meshes and materials that the numbers in a [`Model`] stand for.

use std::sync::{Arc, LazyLock};

use swathe::prelude::*;

use crate::{Error, Figure, Material, Mesh, Model, Result, material, shapes};

/// The meshes and materials of a world, as a transient resource. The default has every [`Shape`](crate::Shape) and the built-in
/// materials. Each that is added gets the next number, so a program that adds them in one order can save them.
///
/// ```
/// use swathe::prelude::*;
/// use swathe_assets::{Assets, Color, Material, Model, Picture, Shape};
///
/// let mut assets = Assets::default();
/// let checks = Picture::from_fn([8, 8], |x, y| [Color::BLACK, Color::WHITE][(x + y) as usize % 2])?;
/// let crate_model = Shape::Cube.model().with_material(assets.add_material(Material::textured(checks)));
/// World::new().insert_resource(assets);
/// # Ok::<(), swathe_assets::Error>(())
/// ```
#[derive(Resource, Clone, Debug)]
#[resource(name = "swathe::Assets", transient)]
pub struct Assets {
    meshes: Vec<Arc<Mesh>>,
    materials: Vec<Arc<Material>>,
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
    pub fn add_mesh(&mut self, mesh: impl Into<Arc<Mesh>>) -> Model {
        let mesh = mesh.into();
        let model = Model::new(self.meshes.len() as u32, Material::PLAIN, mesh.radius());
        self.meshes.push(mesh);
        model
    }

    /// Adds a material, and returns its number.
    pub fn add_material(&mut self, material: Material) -> u32 {
        self.materials.push(Arc::new(material));
        self.materials.len() as u32 - 1
    }

    /// Adds a figure's parts, and returns a model of each. Draw them all with one matrix.
    pub fn add_figure(&mut self, figure: &Figure) -> Vec<Model> {
        let models = figure.parts.iter().map(|(mesh, material)| {
            self.add_mesh(mesh.clone()).with_material(self.add_material(material.clone()))
        });
        models.collect()
    }

    /// The mesh with a number.
    pub fn mesh(&self, number: u32) -> Result<&Arc<Mesh>> {
        self.meshes.get(number as usize).ok_or_else(|| lacks("mesh", number))
    }

    /// The material with a number. While a weak pointer to it is kept, a change moves it to a new address.
    pub fn material(&self, number: u32) -> Result<&Arc<Material>> {
        self.materials.get(number as usize).ok_or_else(|| lacks("material", number))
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
