//! Where each sprite was before the last tick. It is kept outside the world, so drawing adds nothing to a snapshot or a hash.

use swathe::prelude::*;

use super::rows::{Block, placed_by_transforms};
use crate::simulation::Moment;

/// The fields are in the order that the rows had.
#[derive(Default)]
pub struct Previous {
    pub moment: Moment,
    entities: Vec<Entity>,
    /// X, Y and the angle.
    poses: [Vec<f32>; 3],
    /// By the index of an entity. One that was not there may have any row.
    rows: Vec<u32>,
}

impl Previous {
    pub fn record(&mut self, world: &World, moment: Moment) {
        self.moment = moment;
        self.entities.clear();
        self.poses.iter_mut().for_each(Vec::clear);
        for block in Block::query(world).slices().map(Block::new) {
            if block.stands_upright() {
                bevy::log::warn_once!(
                    "a sprite's `Position` has a height, which is not drawn\nhelp: make it with `Position::from_2d`"
                );
            }
            self.entities.extend_from_slice(block.entities);
            self.poses
                .iter_mut()
                .zip(block.poses())
                .for_each(|(all, field)| all.extend_from_slice(field));
        }
        placed_by_transforms(world, |entity, _, pose| {
            self.entities.push(entity);
            self.poses.iter_mut().zip(pose.to_array()).for_each(|(all, number)| all.push(number));
        });
        for (row, entity) in (0..).zip(&self.entities) {
            let index = entity.index() as usize;
            if index >= self.rows.len() {
                self.rows.resize(index + 1, 0);
            }
            self.rows[index] = row;
        }
    }

    #[inline(always)]
    pub fn pose(&self, entity: Entity) -> Option<Vec3> {
        let row = *self.rows.get(entity.index() as usize)? as usize;
        let [x, y, angle] = &self.poses;
        (self.entities.get(row) == Some(&entity)).then(|| Vec3::new(x[row], y[row], angle[row]))
    }
}
