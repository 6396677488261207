//! Reads the sprites of a world: by blocks if a `Position` alone places them, and otherwise one by one. A *pose* is X, Y and an angle.

use std::sync::LazyLock;

use swathe::component::{FieldKey, SplitSlice};
use swathe::prelude::*;
use swathe_sim::spatial::{self, Position, Transform};
use swathe_sim::visibility::Hidden;

use super::AtlasSprite;

fn key<T: Component, F: 'static>(path: &str) -> FieldKey<T, F> {
    FieldKey::new(path).expect("the component has this field")
}

static PLACE: LazyLock<[FieldKey<Position, f32>; 3]> =
    LazyLock::new(|| ["0.x", "0.z", "0.y"].map(key));
static SHAPE: LazyLock<[FieldKey<AtlasSprite, f32>; 3]> =
    LazyLock::new(|| ["scale.x", "scale.y", "angle"].map(key));

type Plain =
    (Entity, &'static AtlasSprite, &'static Position, (Without<Hidden>, Without<Transform>));
type Placed = (Without<Hidden>, Or<(With<Transform>, Without<Position>)>);

pub struct Block<'a> {
    pub entities: &'a [Entity],
    pub sprites: SplitSlice<'a, AtlasSprite>,
    positions: SplitSlice<'a, Position>,
}

impl<'a> Block<'a> {
    pub fn query(world: &World) -> Query<'_, Plain> {
        world.query_ref()
    }

    pub fn new<F>(
        (entities, sprites, positions, _): (
            &'a [Entity],
            SplitSlice<'a, AtlasSprite>,
            SplitSlice<'a, Position>,
            F,
        ),
    ) -> Self {
        Self { entities, sprites, positions }
    }

    #[inline(always)]
    pub fn poses(&self) -> [&[f32]; 3] {
        [
            self.positions.field(PLACE[0]),
            self.positions.field(PLACE[1]),
            self.sprites.field(SHAPE[2]),
        ]
    }

    /// Whether its first sprite has a height and no depth, as one has whose X and Y were given as a `Vec3`.
    pub fn stands_upright(&self) -> bool {
        self.positions.field(PLACE[2])[0] != 0.0 && self.positions.field(PLACE[1])[0] == 0.0
    }

    #[inline(always)]
    pub fn scales(&self) -> [&[f32]; 2] {
        [self.sprites.field(SHAPE[0]), self.sprites.field(SHAPE[1])]
    }
}

/// Visits the sprites that are in no [`Block`], with their poses.
pub fn placed_by_transforms(world: &World, mut visit: impl FnMut(Entity, &AtlasSprite, Vec3)) {
    let places = world.query_ref();
    world.query_ref::<(Entity, &AtlasSprite, Placed)>().for_each(|(entity, sprite, _)| {
        let (point, angle) = spatial::pose(&places, entity).to_2d();
        visit(entity, sprite, point.extend(angle + sprite.angle));
    });
}
