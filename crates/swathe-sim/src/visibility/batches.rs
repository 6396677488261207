//! Instances, by mesh and material.

use std::collections::BTreeMap;

use swathe::prelude::*;

/// The instances of one mesh and material that one thread found.
#[derive(Clone, Debug, Default)]
pub(super) struct Part {
    pub matrices: Vec<Affine>,
    pub entities: Vec<Entity>,
}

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
        if self.parts.iter().any(|part| part.entities.is_empty()) {
            let mut old = std::mem::take(self);
            for (key, place) in old.places {
                if !old.parts[place].entities.is_empty() {
                    *self.part(key) = std::mem::take(&mut old.parts[place]);
                }
            }
        }
        for part in &mut self.parts {
            part.matrices.clear();
            part.entities.clear();
        }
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

/// What [`batch`](super::batch) found in the latest frame, as a transient resource. Insert the default.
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
                if !part.entities.is_empty() {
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
        self.parts.iter().map(|part| part.entities.len()).sum()
    }

    /// Their model matrices, in a few slices to upload one after another. Each matrix is 12 floats, by columns.
    pub fn matrices(&self) -> impl Iterator<Item = &'a [Affine]> {
        self.parts.iter().map(|part| &part.matrices[..])
    }

    /// The entity of each.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.parts.iter().flat_map(|part| &part.entities).copied()
    }
}
