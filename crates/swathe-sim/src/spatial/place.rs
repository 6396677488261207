//! Works out where an entity is in the world, from its own components and those of its ancestors.

use std::collections::HashMap;

use swathe::prelude::*;
use swathe::query::{QueryData, QueryFilter};

use super::{Position, Transform};

/// A place and a rotation in the world.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "swathe::Pose")]
pub struct Pose {
    /// The place.
    pub position: Vec3,
    /// The rotation. Its length is 1.
    pub rotation: Rot3,
}

impl From<Vec3> for Pose {
    #[inline(always)]
    fn from(position: Vec3) -> Self {
        Self { position, rotation: Rot3::IDENTITY }
    }
}

/// The components that say where an entity is. A `Query<Place>` is what [`pose`] takes.
pub type Place = (Option<&'static Transform>, Option<&'static Position>, Option<&'static ChildOf>);

/// Where an entity is in the world, by the [rule](super). Its own scale plays no part. One with no place is where its parent is, or at the origin.
pub fn pose(places: &Query<Place>, entity: Entity) -> Pose {
    Ancestors::default()
        .pose(Placement::find(places, entity), |parent| Placement::find(places, parent))
}

/// What an entity's own components say.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    transform: Transform,
    /// The parent that it goes by. One with a `Position` and no `Transform` goes by none.
    parent: Option<Entity>,
}

impl Placement {
    #[inline(always)]
    pub fn of((own, position, parent): <Place as QueryData>::Arg<'_>) -> Self {
        let mut transform = own.copied().unwrap_or_default();
        if let Some(position) = position {
            transform.translation = position.0;
        }
        let parent = parent.filter(|_| own.is_some() || position.is_none());
        Self { transform, parent: parent.map(|parent| parent.0) }
    }

    /// Its transform, which is in the world if it has no parent.
    #[inline(always)]
    pub fn own(self) -> Transform {
        self.transform
    }

    /// That of an entity which the query does not match is at the origin.
    pub fn find(places: &Query<Place, impl QueryFilter>, entity: Entity) -> Self {
        places.get(entity).map_or_else(
            |_| Self::default(),
            |(own, position, parent)| {
                Self::of((own.as_deref(), position.as_deref(), parent.as_deref()))
            },
        )
    }
}

/// The matrices of the ancestors that one system has met, and their roots, so that each is worked out once.
#[derive(Default)]
pub struct Ancestors(HashMap<Entity, (Affine, Entity)>);

impl Ancestors {
    #[inline(always)]
    pub fn pose(&mut self, local: Placement, find: impl Fn(Entity) -> Placement) -> Pose {
        let (Transform { translation, rotation, .. }, _) = self.locate(local, find);
        Pose { position: translation, rotation }
    }

    /// Its transform in the world, and the root of its tree if it goes by a parent.
    #[inline(always)]
    pub fn locate(
        &mut self,
        local: Placement,
        find: impl Fn(Entity) -> Placement,
    ) -> (Transform, Option<Entity>) {
        match local.parent {
            Some(parent) => self.below(parent, local.transform, &find),
            None => (local.transform, None),
        }
    }

    /// It multiplies from the root down, as a `GlobalTransform` is made, and so gives the same bits.
    #[inline(never)]
    fn below(
        &mut self,
        parent: Entity,
        own: Transform,
        find: &dyn Fn(Entity) -> Placement,
    ) -> (Transform, Option<Entity>) {
        let mut root = parent;
        let (mut line, mut next, mut matrix) = (Vec::new(), Some(parent), Affine::IDENTITY);
        while let Some(entity) = next {
            if let Some(&known) = self.0.get(&entity) {
                (matrix, root) = known;
                break;
            }
            let local = find(entity);
            line.push((entity, local));
            (next, root) = (local.parent, entity);
        }
        for (entity, local) in line.into_iter().rev() {
            matrix = match local.parent {
                None => local.transform.affine(),
                Some(_) => matrix * local.transform.affine(),
            };
            self.0.insert(entity, (matrix, root));
        }
        (Transform::from_affine(matrix * own.affine()), Some(root))
    }
}
