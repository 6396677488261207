//! Instances, by mesh and material.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use swathe::prelude::*;

use super::Color;

/// One thing to draw, laid out for a vertex buffer: the matrix as 12 floats by columns, the tint as a `u32`, and
/// the entity's bits.
#[derive(Pod, Zeroable, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Instance {
    matrix: [[f32; 3]; 4],
    tint: Color,
    entity: [u32; 2],
}

impl Instance {
    #[inline(always)]
    pub(super) fn new(matrix: &Affine, tint: Color, entity: Entity) -> Self {
        let Affine { x_axis, y_axis, z_axis, translation } = *matrix;
        let matrix = [x_axis.into(), y_axis.into(), z_axis.into(), translation.into()];
        Self { matrix, tint, entity: bytemuck::cast(entity.to_bits()) }
    }

    /// From the mesh's space to the world.
    #[inline(always)]
    pub fn matrix(&self) -> Affine {
        let [x_axis, y_axis, z_axis, translation] = self.matrix.map(Vec3::from);
        Affine { x_axis, y_axis, z_axis, translation }
    }

    /// What its material's colour is multiplied by.
    pub fn tint(&self) -> Color {
        self.tint
    }

    /// Whom it shows.
    pub fn entity(&self) -> Entity {
        Entity::from_bits(bytemuck::cast(self.entity)).unwrap_or_default()
    }
}

/// The instances of one mesh and material that one thread found.
type Part = Vec<Instance>;

/// All that one thread found. Parts are kept for their memory, until one stays empty for a frame.
#[derive(Clone, Debug)]
pub(super) struct Share {
    parts: Vec<Part>,
    places: BTreeMap<(u32, u32), usize>,
    /// Recent look-ups in `places`.
    recent: [Option<((u32, u32), usize)>; 256],
}

impl Default for Share {
    fn default() -> Self {
        Self { parts: Vec::new(), places: BTreeMap::new(), recent: [None; 256] }
    }
}

impl Share {
    pub fn clear(&mut self) {
        if self.parts.iter().any(Part::is_empty) {
            let mut old = std::mem::take(self);
            for (key, place) in old.places {
                if !old.parts[place].is_empty() {
                    *self.part(key) = std::mem::take(&mut old.parts[place]);
                }
            }
        }
        self.parts.iter_mut().for_each(Part::clear);
    }

    #[inline(always)]
    pub fn part(&mut self, key: (u32, u32)) -> &mut Part {
        let recent = usize::from(key.0.wrapping_add(key.1.wrapping_mul(37)) as u8);
        let place = match self.recent[recent] {
            Some((known, place)) if known == key => place,
            _ => self.find(key, recent),
        };
        &mut self.parts[place]
    }

    #[inline(never)]
    fn find(&mut self, key: (u32, u32), recent: usize) -> usize {
        let place = *self.places.entry(key).or_insert(self.parts.len());
        self.parts.resize_with(self.places.len(), Part::default);
        self.recent[recent] = Some((key, place));
        place
    }
}

/// What [`batch`](super::batch) and [`show`](super::show) found in the latest frame, as a transient resource. Insert the default.
#[derive(Resource, Clone, Debug, Default)]
#[resource(name = "swathe::Batches", transient)]
pub struct Batches {
    /// In the order of their rows.
    pub(super) shares: Vec<Share>,
}

impl Batches {
    /// Those that have instances, by ascending mesh and then material.
    pub fn iter(&self) -> impl Iterator<Item = Batch<'_>> {
        let mut batches = BTreeMap::<_, Vec<_>>::new();
        for share in &self.shares {
            for (&key, part) in share.places.iter().map(|(key, &place)| (key, &share.parts[place]))
            {
                if !part.is_empty() {
                    batches.entry(key).or_default().push(part);
                }
            }
        }
        batches.into_iter().map(|((mesh, material), parts)| Batch { mesh, material, parts })
    }
}

/// The visible entities that have one mesh and material, in the order of iteration.
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    /// The mesh, at the chosen level of detail.
    pub mesh: u32,
    /// The material.
    pub material: u32,
    parts: Vec<&'a Part>,
}

impl<'a> Batch<'a> {
    /// The number of instances. It is never zero.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.parts.iter().map(|part| part.len()).sum()
    }

    /// The instances, in a few slices to upload one after another.
    pub fn slices(&self) -> impl Iterator<Item = &'a [Instance]> {
        self.parts.iter().map(|part| &part[..])
    }

    /// The same, one by one.
    pub fn instances(&self) -> impl Iterator<Item = &'a Instance> {
        self.slices().flatten()
    }
}
