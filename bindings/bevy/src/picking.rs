//! Finds the Swathe entity that is drawn at a place on the screen.

use bevy::camera::RenderTarget;
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::window::{PrimaryWindow, WindowRef};

use crate::SpriteSheets;
use crate::sprites::Sprites;

type Viewer =
    (&'static Camera, &'static GlobalTransform, Option<&'static RenderLayers>, Has<Camera2d>);

/// A Bevy system parameter that finds Swathe entities as they are drawn: a sprite by its opaque pixels, and a model by its triangles. It
/// borrows no [`Simulation`](crate::Simulation), so the same system can write to that.
#[derive(SystemParam)]
pub struct Picker<'w, 's> {
    windows: Query<'w, 's, (Entity, &'static Window), With<PrimaryWindow>>,
    cameras: Query<'w, 's, Viewer>,
    targets: Query<'w, 's, (Entity, &'static Camera, &'static RenderTarget)>,
    mouse: Option<Res<'w, ButtonInput<MouseButton>>>,
    sprites: Res<'w, Sprites>,
    sheets: Res<'w, SpriteSheets>,
    images: Option<Res<'w, Assets<Image>>>,
    #[cfg(feature = "meshes")]
    models: crate::meshes::DrawnModels<'w>,
}

impl Picker<'_, '_> {
    /// What is under the cursor, if this button went down in this frame. Call it in `Update`.
    pub fn clicked(&self, button: MouseButton) -> Option<swathe::Entity> {
        self.mouse.as_ref()?.just_pressed(button).then(|| self.hovered())?
    }

    /// What is under the cursor in the primary window. A camera that draws later is asked first.
    pub fn hovered(&self) -> Option<swathe::Entity> {
        let (primary, window) = self.windows.single().ok()?;
        let cursor = window.cursor_position()?;
        let shows = |target: &RenderTarget| match *target {
            RenderTarget::Window(WindowRef::Primary) => true,
            RenderTarget::Window(WindowRef::Entity(window)) => window == primary,
            _ => false,
        };
        let mut cameras: Vec<_> =
            self.targets.iter().filter(|camera| camera.1.is_active && shows(camera.2)).collect();
        cameras.sort_by_key(|camera| camera.1.order);
        cameras.into_iter().rev().find_map(|camera| self.at(camera.0, cursor))
    }

    /// What a camera shows at a place on its target, in logical pixels from the top left.
    pub fn at(&self, camera: Entity, place: Vec2) -> Option<swathe::Entity> {
        let (camera, transform, layers, is_flat) = self.cameras.get(camera).ok()?;
        camera.logical_viewport_rect().filter(|viewport| viewport.contains(place))?;
        let (ray, layers) =
            (camera.viewport_to_world(transform, place).ok()?, layers.unwrap_or_default());
        #[cfg(feature = "meshes")]
        if !is_flat && layers.intersects(&default()) {
            return self.model_along(ray);
        }
        is_flat.then(|| self.sprite_on(ray.origin.truncate(), Some(layers)))?
    }

    /// The topmost sprite at a point of the world, among those that were in view.
    pub fn sprite_at(&self, point: Vec2) -> Option<swathe::Entity> {
        self.sprite_on(point, None)
    }

    fn sprite_on(&self, point: Vec2, layers: Option<&RenderLayers>) -> Option<swathe::Entity> {
        self.sprites.packed.at(point, (&self.sheets, self.images.as_deref()), |sheet| {
            layers.is_none_or(|layers| layers.intersects(&sheet.render_layers))
        })
    }

    /// The first model that a ray meets.
    #[cfg(feature = "meshes")]
    pub fn model_along(&self, ray: Ray3d) -> Option<swathe::Entity> {
        self.models.along(ray)
    }
}
