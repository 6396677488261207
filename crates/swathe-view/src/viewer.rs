//! What is done for each frame, in a window or for a picture.

use swathe::math::glam::Mat4;
use swathe::prelude::*;
use swathe::query::ReadOnlyData;
use swathe_gpu::Compute;
use swathe_sim::animation::{self, Poses};
use swathe_sim::input::{Button, Input};
use swathe_sim::visibility::{self, Batches, Viewpoint};

use crate::camera::{self, Control};
use crate::render::Offscreen;
use crate::render::direct::Streams;
use crate::{Assets, Camera, Canvas, Gpu, Lines, Model, Picture, Playback, Result, Scenery};

/// The frame that is being drawn, as a transient resource.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
#[resource(name = "swathe::Frame", transient)]
#[non_exhaustive]
pub struct Frame {
    /// The real seconds since the one before. For a picture it is 0.
    pub dt: f32,
    /// The size of the view, in points.
    pub size: Vec2,
    /// The keyboard and the mouse, sampled for frames. It goes on while the ticks are paused.
    pub input: Input,
    /// Set it to close the window. Control and Q do so too.
    pub close: bool,
    /// Set it after changing the world's state from a frame, as loading a save does. The timeline then starts anew,
    /// and the keys that are down take the place of the world's.
    pub edited: bool,
}

impl Frame {
    /// How far the mouse moved in this frame, if a button was down in it.
    pub fn drag(&self, button: Button) -> Option<Vec2> {
        let (now, grip) = (self.input.pointer()?, self.input.grip(button)?);
        Some(if self.input.pressed(button) {
            now.position - grip.position
        } else {
            self.input.motion()
        })
    }
}

/// How far from outside the view a shadow can fall into it, as a share of the distance to the shadow map's centre.
const LONGEST_SHADOW: f32 = 0.25;

type Overlay = dyn FnMut(&mut egui::Ui, &mut World) + Send + Sync;

type Farewell = dyn FnMut(&mut World) -> swathe::Result + Send + Sync;

/// Shows a world in a window, or makes pictures of it.
///
/// It draws every entity that has a [`Model`], and what [`show`](Self::show) adds. A world with no
/// [`Camera`] gets one that sees all of that.
#[must_use = "a viewer does nothing until it is run"]
pub struct Viewer {
    pub(crate) title: String,
    pub(crate) help: String,
    pub(crate) size: [u32; 2],
    /// Whether the inspector starts open, if there is one.
    pub(crate) inspects: Option<bool>,
    pub(crate) farewells: Vec<Box<Farewell>>,
    pub(crate) ticks: Option<u64>,
    pub(crate) overlays: Vec<Box<Overlay>>,
    steering: Schedule,
    drawing: Schedule,
    streams: Streams,
    offscreen: Option<Offscreen>,
}

impl Default for Viewer {
    fn default() -> Self {
        Self::new()
    }
}

impl Viewer {
    /// One of 1280 by 720 points, with the inspector open.
    pub fn new() -> Self {
        let under = |control| move |camera: Res<Camera>| camera.control == control;
        let controls =
            (camera::orbit.run_if(under(Control::Orbit)), camera::fly.run_if(under(Control::Fly)));
        Self {
            title: "Swathe".into(),
            help: String::new(),
            size: [1280, 720],
            inspects: Some(true),
            farewells: Vec::new(),
            ticks: None,
            overlays: Vec::new(),
            steering: Schedule::new().transient().add(controls),
            drawing: Schedule::new().transient().add((animation::pose(), visibility::batch())),
            streams: Streams::default(),
            offscreen: None,
        }
    }

    /// Sets the window's title.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Sets a line for the top of the window, such as how to play.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    /// Sets the size of the window in points, and of pictures in pixels.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: [width, height], ..self }
    }

    /// Sets whether there is an inspector. Without one, no timeline is recorded, and F1 to F7 are the game's.
    pub fn inspector(self, present: bool) -> Self {
        Self { inspects: present.then_some(true), ..self }
    }

    /// Has the inspector start closed. F1 opens it.
    pub fn inspector_closed(self) -> Self {
        Self { inspects: Some(false), ..self }
    }

    /// Adds what to do when the window closes with no error, such as to save. It is done even if [`run`](Self::run)
    /// never returns, as when macOS ends the program from the Dock.
    pub fn on_close(
        mut self,
        farewell: impl FnMut(&mut World) -> swathe::Result + Send + Sync + 'static,
    ) -> Self {
        self.farewells.push(Box::new(farewell));
        self
    }

    /// Closes the window after this many ticks.
    pub fn ticks(self, ticks: u64) -> Self {
        Self { ticks: Some(ticks), ..self }
    }

    /// Draws each entity that has the data `D`, as [`visibility::show`] does.
    pub fn show<D: ReadOnlyData + 'static>(
        self,
        look: impl Fn(D::Arg<'_>, &mut Canvas) + Send + Sync + 'static,
    ) -> Self {
        Self { drawing: self.drawing.add(visibility::show::<D>(look)), ..self }
    }

    /// Draws `model` for each entity of a GPU system, straight from the device's copy of its components, unless it is
    /// [`Hidden`](visibility::Hidden). The model's tint and coarser meshes are not used, and a click does not find it.
    ///
    /// | The body can use | |
    /// | --- | --- |
    /// | `draw(axes: mat3x3f, translation: vec3f, tint: vec4f)` | Draws it if it is in view. The last such call counts |
    /// | `scaled(size: f32) -> mat3x3f` | Axes that only scale |
    /// | `tint_of(color: u32) -> vec4f` | A [`Color`](crate::Color) as a tint |
    /// | `lag: f32` | As [`Canvas::lag`] |
    pub fn show_on_gpu(mut self, model: Model, look: Compute) -> Self {
        self.drawing.push(self.streams.add(model, look));
        self
    }

    /// Draws a resource, as [`visibility::show_resource`] does.
    pub fn show_resource<R: Resource>(
        self,
        look: impl Fn(&R, &mut Canvas) + Send + Sync + 'static,
    ) -> Self {
        Self { drawing: self.drawing.add(visibility::show_resource(look)), ..self }
    }

    /// Adds text, or any other [`egui`] widgets, at the top left of the window's view. Pictures leave them out. It may
    /// change the world as the systems of [`each_frame`](Self::each_frame) may.
    pub fn overlay(
        mut self,
        overlay: impl FnMut(&mut egui::Ui, &mut World) + Send + Sync + 'static,
    ) -> Self {
        self.overlays.push(Box::new(overlay));
        self
    }

    /// Adds systems that run for each frame, after the camera's. The timeline does not run them again, so one that
    /// writes what is not transient has to set [`Frame::edited`].
    pub fn each_frame<M>(self, systems: impl IntoSystems<M>) -> Self {
        Self { steering: self.steering.add(systems), ..self }
    }

    /// Opens a window, and runs the schedule at the rate of the world's [`Time`] until it is closed. Call it on
    /// the main thread. It returns what was played, with its input.
    ///
    /// With no [display](crate::Error::NoDisplay) or [adapter](crate::Error::NoAdapter), the world's state is as
    /// it was, so the caller can go on without a window.
    pub fn run(&mut self, world: &mut World, schedule: &mut Schedule) -> Result<Playback> {
        Picture::check_size(self.size)?;
        crate::window::run(self, world, schedule)
    }

    /// Draws the world as it is now, with no window, on its [`Gpu`] if it has one. Its [`Lines`] are then cleared.
    pub fn picture(&mut self, world: &mut World) -> Result<Picture> {
        Picture::check_size(self.size)?;
        // No throttled pose is left over from an earlier picture.
        world.insert_resource(Poses::default());
        let (given, kept) = (world.resource::<Gpu>().ok().cloned(), self.offscreen.take());
        let mut offscreen =
            match kept.filter(|kept| given.as_ref().is_none_or(|given| given == kept.gpu())) {
                Some(kept) => kept,
                None => Offscreen::new(given.map_or_else(Gpu::new, Ok)?),
            };
        if !self.streams.0.is_empty() {
            world.insert_resource(offscreen.gpu().clone());
        }
        self.prepare(
            world,
            Frame { size: self.size.map(|side| side as f32).into(), ..Frame::default() },
        )?;
        let picture = offscreen.draw(world, self.size)?;
        self.offscreen = Some(offscreen);
        world.resource_mut::<Lines>()?.segments.clear();
        Ok(picture)
    }

    /// Moves the camera, and fills the batches.
    pub(crate) fn prepare(&mut self, world: &mut World, frame: Frame) -> Result {
        let size = frame.size;
        world.insert_resource(frame);
        world.insert_resource(self.streams.clone());
        furnish(world);
        if world.resource::<Camera>().is_err() {
            self.take_in(world)?;
        }
        world.init_resource::<Scenery>();
        self.steering.run(world)?;
        let (camera, scenery) = (*world.resource::<Camera>()?, world.resource::<Scenery>()?);
        let longest_shadow = if scenery.shadows {
            LONGEST_SHADOW * crate::render::shadows::distance(&camera, scenery)
        } else {
            0.0
        };
        let viewpoint = Viewpoint::new(camera.matrix(size), camera.eye());
        world.insert_resource(viewpoint.swept(scenery.to_sun() * -longest_shadow));
        Ok(self.drawing.run(world)?)
    }

    /// Places a camera that sees all there is, and if need be a ground that hides none of it.
    fn take_in(&mut self, world: &mut World) -> Result {
        world.insert_resource(Viewpoint::new(Mat4::ZERO, Vec3::ZERO));
        self.drawing.run(world)?;
        let (mut min, mut max, mut lowest) = (Vec3::INFINITY, Vec3::NEG_INFINITY, 0f32);
        let emitted = self.streams.read()?;
        let batches = world.resource::<Batches>()?.iter();
        let batches = batches
            .flat_map(|batch| batch.slices().map(|slice| (batch.mesh, slice)).collect::<Vec<_>>());
        for (mesh, instances) in
            batches.chain(emitted.iter().map(|(mesh, list)| (*mesh, &list[..])))
        {
            let radius = world.resource::<Assets>()?.mesh(mesh).map_or(1.0, |mesh| mesh.radius());
            for matrix in instances.iter().map(|instance| instance.matrix()) {
                let (centre, reach) = (matrix.translation, radius * crate::pick::scale(&matrix));
                (min, max) = (min.min(centre - reach), max.max(centre + reach));
                lowest =
                    if centre.y < -reach * 0.01 { lowest.min(centre.y - reach) } else { lowest };
            }
        }
        let (centre, across) = if min.cmplt(max).all() {
            (min.midpoint(max), min.distance(max))
        } else {
            (Vec3::ZERO, 20.0)
        };
        world
            .insert_resource(Camera::looking(centre + Vec3::new(0.35, 0.48, 0.8) * across, centre));
        if world.resource::<Scenery>().is_err() {
            world.insert_resource(Scenery { ground: Some(lowest), ..Scenery::default() });
        }
        Ok(())
    }
}

/// Inserts the transient resources that systems may ask for.
pub(crate) fn furnish(world: &mut World) {
    world.init_resource::<Assets>();
    world.init_resource::<Batches>();
    world.init_resource::<Lines>();
    world.init_resource::<Poses>();
}
