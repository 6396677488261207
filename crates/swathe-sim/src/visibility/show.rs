//! Draws entities straight from their own components.

use swathe::prelude::*;
use swathe::query::ReadOnlyData;

use super::batches::{Batches, Instance, Share};
use super::{Hidden, Model, Viewpoint};

/// Where a function given to [`show`] puts one entity.
pub struct Canvas<'a> {
    share: &'a mut Share,
    viewpoint: Viewpoint,
    entity: Entity,
    lag: f32,
}

type Easel<'w> = (
    Option<Res<'w, Time>>,
    Option<Res<'w, Interpolation>>,
    Res<'w, Viewpoint>,
    ResMut<'w, Batches>,
);

impl<'a> Canvas<'a> {
    fn new((time, between, viewpoint, batches): &'a mut Easel) -> Self {
        let lag =
            time.zip(*between).map_or(0.0, |(time, between)| time.dt * (1.0 - between.factor()));
        let last = batches.shares.len().max(1) - 1;
        batches.shares.resize_with(last + 1, Share::default);
        Self { share: &mut batches.shares[last], viewpoint: **viewpoint, entity: Entity::NULL, lag }
    }

    /// Draws a model, if it is in view.
    #[inline(always)]
    pub fn draw(&mut self, model: Model, matrix: Affine) {
        if let Some(mesh) = self.viewpoint.mesh(&model, &matrix) {
            self.share.part((mesh, model.material)).push(Instance::new(
                &matrix,
                model.tint,
                self.entity,
            ));
        }
    }

    /// The seconds by which this frame is before the end of the latest tick. For smooth motion, draw at
    /// `position - velocity * lag`.
    #[inline(always)]
    pub fn lag(&self) -> f32 {
        self.lag
    }
}

/// A system that adds to the [`Batches`] what `look` draws for each entity with the data `D`, unless it is
/// [`Hidden`]. Run it after [`batch`](super::batch).
///
/// The entities need no transforms or models, so the state, its hash and the cost of a tick stay as they are.
///
/// ```
/// use swathe::prelude::*;
/// use swathe_sim::motion::Position;
/// use swathe_sim::visibility::{self, Model};
///
/// let dots = visibility::show::<&Position>(|position, canvas| {
///     canvas.draw(Model::new(0, 0, 1.0), Affine::from_translation(position.0));
/// });
/// let frames = Schedule::new().transient().add((visibility::batch(), dots));
/// ```
pub fn show<D: ReadOnlyData + 'static>(
    look: impl Fn(D::Arg<'_>, &mut Canvas) + Send + Sync + 'static,
) -> Systems {
    let system = move |mut shown: Query<(Entity, D), Without<Hidden>>, mut easel: Easel| {
        let mut canvas = Canvas::new(&mut easel);
        shown.for_each(|(entity, data)| {
            canvas.entity = entity;
            look(data, &mut canvas);
        });
    };
    system.named("swathe::show")
}

/// The same for a resource, if the world has it. What is drawn belongs to no entity.
pub fn show_resource<R: Resource>(
    look: impl Fn(&R, &mut Canvas) + Send + Sync + 'static,
) -> Systems {
    let system = move |shown: Option<Res<R>>, mut easel: Easel| {
        shown.into_iter().for_each(|shown| look(&shown, &mut Canvas::new(&mut easel)))
    };
    system.named("swathe::show")
}
