//! Works out where entities are, by the [rule of places](swathe_sim::spatial), and which body each is part of.
//!
//! A place within a body never goes through that body's pose, so it keeps its bits while the body moves. That is how a tick
//! can tell what a user has changed.

use std::collections::BTreeMap;

use rapier3d::math::Pose;
use swathe::prelude::*;
use swathe_sim::Result;
use swathe_sim::spatial::{Position, Transform};

use crate::check::{self, SIGNED, blame};
use crate::components::RigidBody;

pub type Placed = (
    Option<&'static mut Transform>,
    Option<&'static mut Position>,
    Option<&'static ChildOf>,
    Has<RigidBody>,
);

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub world: Transform,
    /// The nearest body, on the entity or above it.
    pub body: Option<Entity>,
    /// Relative to that body's pose, or without one to the world. Its scale is the whole scale.
    pub local: Transform,
    /// The number of ancestors that it goes by.
    pub depth: u32,
}

/// Finds places, and keeps those of the ancestors that it has met.
#[derive(Default)]
pub struct Places(BTreeMap<Entity, Place>);

impl Places {
    /// It has none if it is dead or has no `Transform`.
    pub fn find(&mut self, all: &Query<Placed>, entity: Entity) -> Result<Option<Place>> {
        let Ok((Some(_), _, parent, _)) = all.get(entity) else { return Ok(None) };
        let above = parent.map(|parent| self.ancestor(all, parent.0)).transpose()?;
        below(above, all, entity).map(Some)
    }

    pub fn parent(&mut self, all: &Query<Placed>, entity: Entity) -> Result<Option<Place>> {
        all.get(entity)?.2.map(|parent| self.ancestor(all, parent.0)).transpose()
    }

    fn ancestor(&mut self, all: &Query<Placed>, entity: Entity) -> Result<Place> {
        let (mut line, mut next) = (Vec::new(), Some(entity));
        while let Some(unknown) = next.filter(|next| !self.0.contains_key(next)) {
            line.push(unknown);
            next = all.get(unknown)?.2.map(|parent| parent.0);
        }
        let mut above = next.map(|known| self.0[&known]);
        for entity in line.into_iter().rev() {
            above = Some(*self.0.entry(entity).or_insert(below(above, all, entity)?));
        }
        Ok(self.0[&entity])
    }
}

fn below(above: Option<Place>, all: &Query<Placed>, entity: Entity) -> Result<Place> {
    let (transform, position, _, is_body) = all.get(entity)?;
    let mut own = transform.as_deref().copied().unwrap_or_default();
    let above = above.filter(|_| transform.is_some() || position.is_none());
    if let Some(position) = position {
        own.translation = position.0;
    }
    let mut checked = || {
        own.rotation = check::rotation("Transform.rotation", own.rotation)?;
        let mut place =
            above.map_or(Place { world: own, body: None, local: own, depth: 0 }, |above| Place {
                world: compose(above.world, own),
                body: above.body,
                local: compose(above.local, own),
                depth: above.depth + 1,
            });
        SIGNED.vector("its place", place.world.translation)?;
        SIGNED.vector("its scale", place.world.scale)?;
        if is_body && transform.is_some() {
            place.body = Some(entity);
            place.local = Transform { scale: place.world.scale, ..Transform::default() };
        }
        Ok(place)
    };
    checked().map_err(blame(entity))
}

/// A shear is lost.
fn compose(outer: Transform, inner: Transform) -> Transform {
    let mut scaled = Transform { scale: outer.scale * inner.scale, ..inner };
    if !is_even(outer.scale) && inner.rotation != Rot3::IDENTITY {
        let stretch = Transform { scale: outer.scale, ..Transform::default() };
        scaled = Transform::from_affine(stretch.affine() * inner.affine());
    }
    Transform {
        translation: point(outer, inner.translation),
        rotation: outer.rotation * scaled.rotation,
        scale: scaled.scale,
    }
}

/// The translation and rotation that put a child at a pose, under a parent whose scale [`is_even`].
pub fn relative(parent: Transform, pose: &Pose) -> (Vec3, Rot3) {
    let back = parent.rotation.inverse();
    let translation = back * (pose.translation - parent.translation) / parent.scale;
    (translation, (back * Rot3::from(pose.rotation)).normalize())
}

/// Whether a scale is the same along all axes, but for rounding.
pub fn is_even(scale: Vec3) -> bool {
    scale.max_element() - scale.min_element() <= 1e-5 * scale.x.abs()
}

pub fn point(space: Transform, point: Vec3) -> Vec3 {
    space.translation + space.rotation * (space.scale * point)
}

pub fn pose(transform: Transform) -> Pose {
    Pose::from_parts(transform.translation, transform.rotation.into())
}
