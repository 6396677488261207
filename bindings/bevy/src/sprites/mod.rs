//! Draws a world's [`AtlasSprite`]s among Bevy's own.
//!
//! Their poses are recorded before each tick. Each frame then packs those that are in view, between that and where they are now.

mod component;
mod gather;
mod packed;
#[cfg(feature = "sprites")]
mod pipeline;
mod previous;
#[cfg(feature = "sprites")]
mod render;
mod rows;
mod sheets;

use std::sync::Arc;

use bevy::camera::CameraUpdateSystems;
use bevy::prelude::*;
pub use component::AtlasSprite;
use gather::{Buffers, View};
use packed::Packed;
use previous::Previous;
pub use sheets::{SpriteSheet, SpriteSheets};

use crate::Simulation;
use crate::simulation::{Moment, Step};

#[derive(Resource, Default)]
pub struct Sprites {
    previous: Previous,
    /// The renderer shares it, and lets go of `spare` when it takes it.
    pub packed: Arc<Packed>,
    spare: Arc<Packed>,
    /// The moment, the blend and the bounds that it was packed for.
    packed_for: (Moment, f32, Rect),
    buffers: Buffers,
}

pub fn build(app: &mut App) {
    app.init_resource::<Sprites>().init_resource::<SpriteSheets>().add_systems(
        PostUpdate,
        pack.after(TransformSystems::Propagate).after(CameraUpdateSystems),
    );
    #[cfg(feature = "sprites")]
    render::build(app);
}

/// Comes just before a tick.
pub fn remember(simulation: Res<Simulation>, mut sprites: ResMut<Sprites>) {
    sprites.previous.record(simulation.world(), simulation.moment());
}

/// A rectangle around all that the cameras see. With none, or with one that sees to infinity, it has no sides.
fn bounds<'a>(cameras: impl Iterator<Item = (&'a Camera, &'a GlobalTransform)>) -> Rect {
    const ALL: Rect = Rect { min: Vec2::NEG_INFINITY, max: Vec2::INFINITY };
    let corners = cameras.filter(|camera| camera.0.is_active).flat_map(|(camera, transform)| {
        let corner = |bits: u8| {
            Vec3::select(
                BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0),
                Vec3::ONE,
                Vec3::new(-1.0, -1.0, 0.0),
            )
        };
        (0..8).map(move |bits| {
            camera.ndc_to_world(transform, corner(bits)).filter(|point| point.is_finite())
        })
    });
    let points = corners.map(|corner| {
        corner.map_or(ALL, |point| Rect { min: point.truncate(), max: point.truncate() })
    });
    points.reduce(|a, b| a.union(b)).unwrap_or(ALL)
}

fn pack(
    mut sprites: ResMut<Sprites>,
    (simulation, sheets, time): (Option<Res<Simulation>>, Res<SpriteSheets>, Res<Time<Fixed>>),
    cameras: Query<(&Camera, &GlobalTransform), With<Camera2d>>,
) {
    let Sprites { previous, packed, spare, packed_for, buffers } = &mut *sprites;
    let now = simulation
        .as_ref()
        .map(|simulation| (simulation.moment(), simulation.blend(&time), bounds(cameras.iter())));
    let now @ (moment, blend, bounds) = now.unwrap_or_default();
    if std::mem::replace(packed_for, now) == now && !sheets.is_changed() {
        return;
    }
    let previous = (previous.moment.step_to(moment) == Some(Step::Tick)).then_some(&*previous);
    match simulation {
        Some(simulation) => buffers.gather(
            simulation.world(),
            &View { bounds, previous, blend, sheets: &sheets },
            Arc::make_mut(spare),
        ),
        None => *spare = default(),
    }
    std::mem::swap(packed, spare);
}
