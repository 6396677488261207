//! Culls entities on the GPU, and leaves their instances there.

use swathe::prelude::*;
use swathe_gpu::{Compute, Stream};
use swathe_sim::visibility::{Hidden, Instance, Viewpoint};

use crate::{Model, Result};

/// It is laid out as an [`Instance`].
#[derive(Reflect)]
pub struct Drawn {
    matrix: [Vec3; 4],
    tint: u32,
    entity: [u32; 2],
}

#[derive(Reflect)]
struct ViewPlane {
    normal: Vec3,
    offset: f32,
}

/// What the viewer's GPU systems have found for this frame.
#[derive(Resource, Clone, Default)]
#[resource(name = "swathe::Streams", transient)]
pub struct Streams(pub Vec<(Model, Stream<Drawn>)>);

impl Streams {
    /// Adds a stream, and returns the system that fills it.
    pub fn add(&mut self, model: Model, look: Compute) -> Compute {
        let stream = Stream::default();
        self.0.push((model, stream.clone()));
        look.without::<Hidden>()
            .value("view_planes", |world| {
                Ok(world
                    .resource::<Viewpoint>()?
                    .planes()
                    .map(|(normal, offset)| ViewPlane { normal, offset }))
            })
            .value("view_radius", move |_| Ok(model.radius))
            .value("lag", |world| {
                let clocks =
                    world.resource::<Time>().ok().zip(world.resource::<Interpolation>().ok());
                Ok(clocks.map_or(0.0, |(time, between)| time.dt * (1.0 - between.factor())))
            })
            .emits(&stream)
            .functions(include_str!("draw.wgsl"))
    }

    /// Fetches the instances, each list with its mesh.
    pub fn read(&self) -> Result<Vec<(u32, Vec<Instance>)>> {
        self.0
            .iter()
            .map(|(model, stream)| Ok((model.mesh, bytemuck::cast_slice(&stream.read()?).to_vec())))
            .collect()
    }
}
