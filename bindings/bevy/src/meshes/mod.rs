//! Draws a world's [`Model`]s through Bevy's own lighting and shadows.

mod group;
mod material;
mod ray;

use std::collections::BTreeMap;
use std::time::Duration;

use bevy::asset::embedded_asset;
use bevy::prelude::*;
use group::{Group, Stores};
pub use ray::DrawnModels;
use swathe::schedule::IntoSystems;
use swathe::{Interpolation, Schedule};
use swathe_sim::visibility::{self, Batches, Model, Viewpoint};

use crate::Simulation;

/// What the numbers in a [`Model`] stand for, as a Bevy resource. A mesh has to stay in the main world, as it does by default.
#[derive(Resource)]
pub struct Models {
    /// The meshes by number.
    pub meshes: BTreeMap<u32, Handle<Mesh>>,
    /// The materials by number.
    pub materials: BTreeMap<u32, Handle<StandardMaterial>>,
    frames: Schedule,
}

impl Default for Models {
    fn default() -> Self {
        let frames = Schedule::new().transient().add(visibility::batch());
        Self { meshes: default(), materials: default(), frames }
    }
}

impl Models {
    /// Also draws what a system made by [`visibility::show`] gives, for entities that have no `Model`.
    pub fn show<M>(&mut self, system: impl IntoSystems<M>) {
        self.frames.push(system);
    }
}

/// By the numbers of the mesh and the material.
#[derive(Resource, Default)]
pub struct Groups(BTreeMap<(u32, u32), Group>);

pub fn build(app: &mut App, set: impl SystemSet) {
    app.init_resource::<Models>();
    if app.is_plugin_added::<bevy::pbr::PbrPlugin>() {
        embedded_asset!(app, "instances.wesl");
        app.add_plugins(MaterialPlugin::<material::Instanced>::default())
            .init_resource::<Groups>()
            .add_systems(RunFixedMainLoop, (follow_assets, gather, show).chain().in_set(set));
    }
}

fn follow_assets(
    (mut groups, models): (ResMut<Groups>, Res<Models>),
    mut meshes: MessageReader<AssetEvent<Mesh>>,
    mut materials: MessageReader<AssetEvent<StandardMaterial>>,
    mut stores: Stores,
) {
    let (meshes, materials): (Vec<_>, Vec<_>) =
        (meshes.read().collect(), materials.read().collect());
    groups.0.retain(|&numbers, group| {
        group.instances.clear();
        let stays = models.sources(numbers) == Some(group.sources)
            && !meshes.iter().any(|event| event.is_modified(group.sources.0));
        if !stays {
            group.show(&mut stores);
        } else if materials.iter().any(|event| event.is_modified(group.sources.1)) {
            group.set_material(&mut stores);
        }
        stays
    });
}

impl Models {
    fn sources(
        &self,
        (mesh, material): (u32, u32),
    ) -> Option<(AssetId<Mesh>, AssetId<StandardMaterial>)> {
        Some((self.meshes.get(&mesh)?.id(), self.materials.get(&material)?.id()))
    }
}

fn gather(
    (simulation, time): (Option<ResMut<Simulation>>, Res<Time<Fixed>>),
    (mut groups, mut models): (ResMut<Groups>, ResMut<Models>),
    mut checked: Local<Option<u64>>,
    cameras: Query<(&Camera, &GlobalTransform), With<Camera3d>>,
    mut stores: Stores,
) -> Result {
    let camera =
        cameras.iter().filter(|camera| camera.0.is_active).min_by_key(|camera| camera.0.order);
    let (Some(mut simulation), Some((_, eye))) = (simulation, camera) else { return Ok(()) };
    let has_models = !simulation.world().query_ref::<swathe::query::With<Model>>().is_empty();
    if has_models
        && checked.replace(simulation.id()) != Some(simulation.id())
        && !simulation.has_transform_systems()?
    {
        return Err("the world has a `Model`, but its schedule does not work out where that is\nhelp: add `swathe_sim::transform::systems()` last".into());
    }
    let mut between = Interpolation::default();
    between.advance(
        Duration::from_secs_f32(simulation.blend(&time)).min(Duration::new(0, 999_999_999)),
        1,
    );
    let world = simulation.bypass_change_detection().world_for_drawing();
    world.insert_resource(between);
    // This view has no sides, since what is off the screen can cast a shadow on it.
    world.insert_resource(Viewpoint::new(Mat4::ZERO, eye.translation()));
    world.init_resource::<Batches>();
    models.bypass_change_detection().frames.run(world)?;

    for batch in world.resource::<Batches>()?.iter() {
        let numbers @ (mesh, material) = (batch.mesh, batch.material);
        let Some(sources) = models.sources(numbers) else {
            match models.meshes.contains_key(&mesh) {
                true => error_once!(
                    "a `Model` has the material {material}, which `Models` lacks, so it is not drawn"
                ),
                false => error_once!(
                    "a `Model` has the mesh {mesh}, which `Models` lacks, so it is not drawn"
                ),
            }
            continue;
        };
        if !groups.0.contains_key(&numbers) {
            let group = Group::new(sources, &mut stores)
                .map_err(|error| format!("mesh {mesh} of `Models` cannot be drawn: {error}"))?;
            groups.0.extend(group.map(|group| (numbers, group)));
        }
        groups.0.get_mut(&numbers).into_iter().for_each(|group| group.fill(&batch));
    }
    Ok(())
}

fn show(mut groups: ResMut<Groups>, mut stores: Stores) {
    groups.0.values_mut().for_each(|group| group.show(&mut stores));
}
