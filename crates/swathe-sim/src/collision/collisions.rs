//! What was found in the latest tick, and the questions that it answers.

use swathe::prelude::*;

use super::broad_phase::{Keys, Tree};
use super::cast::cast;
use super::contacts::{Contact, Found, Job, pairing};
use super::narrow_phase::touches;
use super::shape::{Item, Solid, SolidKind};
use super::solver::Memory;
use crate::{Pose, Ray, Result};

/// Nothing further from the origin along an axis is looked at.
const FURTHEST: f32 = 1e12;

/// Every collider and contact, as of the start of the latest run of [`systems`](super::systems). Insert the default as
/// a resource. All of it is state, so a system may read it at any point of a tick.
#[derive(Resource, Clone, Debug, Default)]
#[resource(name = "swathe::Collisions", via = Stored)]
pub struct Collisions {
    /// In the order of the tree, and then the planes.
    pub(super) items: Vec<Item>,
    planes: usize,
    tree: Tree,
    pub(super) found: Found,
    pub(super) memory: Memory,
}

/// The rest follows from these. Sorting the items again changes nothing.
#[derive(Reflect)]
struct Stored {
    items: Vec<Item>,
    memory: Memory,
}

impl From<&Collisions> for Stored {
    fn from(all: &Collisions) -> Self {
        Self { items: all.items.clone(), memory: all.memory.clone() }
    }
}

impl TryFrom<Stored> for Collisions {
    type Error = crate::Error;

    fn try_from(Stored { items, memory }: Stored) -> Result<Self> {
        let (mut all, mut buffers) = (Self { memory, ..Self::default() }, Buffers::default());
        items.into_iter().try_for_each(|item| item.solid.check().map(|()| buffers.add(item)))?;
        all.update(&mut buffers, &Executor::serial())?;
        all.found.complete(&all.memory.impacts);
        Ok(all)
    }
}

/// The items for the next update, and its working memory.
#[derive(Default)]
pub struct Buffers {
    bounded: Vec<Item>,
    centres: Vec<Vec3>,
    planes: Vec<Item>,
    keys: Keys,
    pub jobs: Vec<Job>,
}

impl Buffers {
    pub fn clear(&mut self) {
        self.bounded.clear();
        self.centres.clear();
        self.planes.clear();
    }

    /// One that is nowhere is left out.
    #[inline(always)]
    pub fn add(&mut self, item: Item) {
        let Pose { position, rotation } = item.pose;
        if !(position.abs().cmple(Vec3::splat(FURTHEST)).all()
            && rotation.dot(rotation) < 4.0
            && item.reach <= FURTHEST)
        {
            return;
        }
        match item.solid {
            Solid::Plane => self.planes.push(item),
            _ => {
                self.bounded.push(item);
                self.centres.push(position);
            }
        }
    }
}

/// Where a ray met a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Whose it is.
    pub entity: Entity,
    /// How far along the ray. It is 0 if the ray starts inside.
    pub distance: f32,
    /// The place.
    pub point: Vec3,
    /// The direction that the surface faces there.
    pub normal: Vec3,
}

impl Collisions {
    pub(super) fn update(&mut self, buffers: &mut Buffers, executor: &Executor) -> Result {
        self.tree.build(&buffers.bounded, &buffers.centres, &mut buffers.keys, &mut self.items);
        self.items.extend_from_slice(&buffers.planes);
        self.planes = buffers.planes.len();
        self.found.find(&self.tree, &self.items, self.planes, &mut buffers.jobs, executor)
    }

    /// Every contact. Those of one pair follow one another, with the deepest first.
    pub fn contacts(&self) -> impl Iterator<Item = &Contact> {
        self.found.contacts.iter().flatten()
    }

    /// Those between two kinds of solid, in either order. Two planes have none.
    pub fn between(&self, a: SolidKind, b: SolidKind) -> &[Contact] {
        self.found.contacts.get(pairing(a, b)).map_or(&[], |contacts| contacts)
    }

    /// The nearest collider on any of the `layers` that a ray meets within a distance, and that `accept` passes. Rays
    /// pass through triggers.
    pub fn cast(
        &self,
        ray: Ray,
        within: f32,
        layers: u16,
        accept: impl Fn(Entity) -> bool,
    ) -> Option<Hit> {
        let ray = Ray {
            direction: ray.direction.try_normalize().filter(|_| ray.origin.is_finite())?,
            ..ray
        };
        let (mut best, inverse) = ((within, None::<Hit>), ray.direction.recip());
        let visit = |(within, best): &mut (f32, Option<Hit>), item: usize| {
            let Item { entity, solid, pose, trigger, layers: own, .. } = self.items[item];
            if let Some((distance, normal)) =
                (own & layers != 0 && !trigger).then(|| cast(&ray, solid, &pose)).flatten()
                && distance <= *within
                && best.is_none_or(|best| (distance, entity) < (best.distance, best.entity))
                && accept(entity)
            {
                (*within, *best) =
                    (distance, Some(Hit { entity, distance, point: ray.at(distance), normal }));
            }
        };
        (self.items.len() - self.planes..self.items.len())
            .for_each(|plane| visit(&mut best, plane));
        self.tree.search(
            &mut best,
            &|best, boxes| boxes.crossed(ray.origin, inverse, best.0),
            &visit,
        );
        best.1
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
        (self.items.len() - self.planes..self.items.len())
            .for_each(|plane| test(&mut visit, plane));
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
