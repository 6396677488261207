//! The questions that [`Collisions`] answers: what a ray or a moving ball meets, and what a solid overlaps.

use swathe::prelude::*;

use super::Collisions;
use super::cast::cast;
use super::narrow_phase::touches;
use super::shape::{Item, Solid};
use crate::{Pose, Ray};

/// Where a ray or a [`Sweep`] met a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Whose it is.
    pub entity: Entity,
    /// How far along the way. It is 0 if that starts inside.
    pub distance: f32,
    /// The place on the collider's surface, or the start if that is inside.
    pub point: Vec3,
    /// The direction that the surface faces there.
    pub normal: Vec3,
}

/// A point or a ball that goes straight from one place to another, for [`Collisions::sweep`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sweep {
    from: Vec3,
    to: Vec3,
    radius: f32,
    layers: u16,
    triggers: bool,
}

impl Sweep {
    /// A line between two places. It meets all layers, and passes through triggers.
    pub const fn segment(from: Vec3, to: Vec3) -> Self {
        Self::sphere(from, to, 0.0)
    }

    /// The same for a ball whose centre goes that way.
    pub const fn sphere(from: Vec3, to: Vec3, radius: f32) -> Self {
        Self { from, to, radius, layers: u16::MAX, triggers: false }
    }

    /// The same for the colliders on any of these layers alone.
    #[must_use]
    pub const fn on_layers(self, layers: u16) -> Self {
        Self { layers, ..self }
    }

    /// The same, but it meets triggers too.
    #[must_use]
    pub const fn with_triggers(self) -> Self {
        Self { triggers: true, ..self }
    }
}

impl Collisions {
    /// The nearest collider on any of the `layers` that a ray meets within a distance, and that `accept` passes. Rays
    /// pass through triggers.
    pub fn cast(
        &self,
        ray: Ray,
        within: f32,
        layers: u16,
        accept: impl Fn(Entity) -> bool,
    ) -> Option<Hit> {
        let ray = Ray { direction: ray.direction.try_normalize()?, ..ray };
        let mut best = None::<Hit>;
        self.along(
            (ray, 0.0, within),
            |_, item| item.layers & layers != 0 && !item.trigger,
            |hit, within| {
                if best.is_none_or(|best| (hit.distance, hit.entity) < (best.distance, best.entity))
                    && accept(hit.entity)
                {
                    (*within, best) = (hit.distance, Some(hit));
                }
            },
        );
        best
    }

    /// Every collider that a [`Sweep`] meets, once each and the nearest first. Of two that are equally near, the lesser id is first.
    ///
    /// There are none if a place is not finite, or the radius is not from 0 to 10⁹.
    pub fn sweep(&self, Sweep { from, to, radius, layers, triggers }: Sweep) -> Vec<Hit> {
        let (mut hits, length) = (Vec::new(), from.distance(to));
        if length.is_finite() && (Solid::Sphere { radius }).is_valid() {
            let ray = Ray { origin: from, direction: (to - from).normalize_or(Vec3::NEG_Y) };
            let wanted = |_, item: &Item| item.layers & layers != 0 && (triggers || !item.trigger);
            self.along((ray, radius, length), wanted, |hit, _| hits.push(hit));
        }
        hits.sort_unstable_by(|a, b| {
            a.distance.total_cmp(&b.distance).then(a.entity.cmp(&b.entity))
        });
        hits
    }

    /// Visits what a ball meets along a ray within a distance, which `visit` may shorten. The ray's direction is 1 long.
    pub(super) fn along<V: FnMut(Hit, &mut f32)>(
        &self,
        (ray, radius, within): (Ray, f32, f32),
        wanted: impl Fn(usize, &Item) -> bool,
        mut visit: V,
    ) {
        if !ray.origin.is_finite() {
            return;
        }
        let (mut context, inverse) = ((within, &mut visit), ray.direction.recip());
        let test = |(within, visit): &mut (f32, &mut V), number: usize| {
            let item = &self.items[number];
            if let Some((distance, normal)) =
                wanted(number, item).then(|| cast(&ray, radius, item.solid, &item.pose)).flatten()
                && distance <= *within
            {
                let point = ray.at(distance) - normal * if distance > 0.0 { radius } else { 0.0 };
                visit(Hit { entity: item.entity, distance, point, normal }, within);
            }
        };
        self.planes().for_each(|plane| test(&mut context, plane));
        self.tree.search(
            &mut context,
            &|context, boxes| boxes.crossed(ray.origin, inverse, radius, context.0),
            &test,
        );
    }

    /// Visits each collider on any of the `layers` that touches a solid at a [`Pose`] or a point, triggers too.
    pub fn overlapping(
        &self,
        solid: Solid,
        pose: impl Into<Pose>,
        layers: u16,
        mut visit: impl FnMut(Entity),
    ) {
        let pose = pose.into();
        let test = |visit: &mut &mut dyn FnMut(Entity), item: usize| {
            let (item, mut touching) = (&self.items[item], false);
            let (mine, theirs) = ((solid, &pose), (item.solid, &item.pose));
            let (first, second) =
                if solid.kind() <= item.solid.kind() { (mine, theirs) } else { (theirs, mine) };
            if item.layers & layers != 0 {
                touches(first, second, 0.0, |_| touching = true);
            }
            touching.then(|| visit(item.entity));
        };
        let (extent, normal, mut visit) = (
            solid.extent(pose.rotation) * 1.000_01,
            pose.rotation * Vec3::Y,
            &mut visit as &mut dyn FnMut(Entity),
        );
        if !(solid.is_valid() && (pose.position + extent + normal).is_finite()) {
            return;
        }
        self.planes().for_each(|plane| test(&mut visit, plane));
        match solid {
            Solid::Plane => self.tree.search(
                &mut visit,
                &|_, boxes| boxes.below(normal, normal.dot(pose.position)),
                &test,
            ),
            _ => self.tree.search(
                &mut visit,
                &|_, boxes| boxes.overlapping([pose.position - extent, pose.position + extent]),
                &test,
            ),
        }
    }
}
