//! Carries transforms down the hierarchy.
//!
//! The trees are kept as one list in which a parent comes before its children, so one pass does it, at any
//! depth. The list follows from the world's values, and is made anew when a link has changed.

use swathe::prelude::*;
use swathe::query::Version;

use super::{GlobalTransform, Transform};

const NONE: u32 = u32::MAX;

#[derive(Default)]
pub struct Forest {
    /// Each entity, and the place of its parent.
    nodes: Vec<(Entity, u32)>,
    /// How many of the first are roots.
    roots: usize,
    /// The place of each slot's entity.
    places: Vec<u32>,
    locals: Vec<Affine>,
    globals: Vec<Affine>,
    dirty: Vec<bool>,
}

type Recent<'w> = Query<
    'w,
    (Entity, &'static ChildOf, Option<&'static Transform>),
    Or<(MaybeChanged<ChildOf>, MaybeChanged<Transform>)>,
>;

fn bits(affine: &Affine) -> [[u32; 3]; 4] {
    [affine.x_axis, affine.y_axis, affine.z_axis, affine.translation]
        .map(|column| column.to_array().map(f32::to_bits))
}

impl Forest {
    #[inline(always)]
    fn place(&self, entity: Entity) -> Option<usize> {
        let place = *self.places.get(entity.index() as usize)? as usize;
        (self.nodes.get(place)?.0 == entity).then_some(place)
    }

    /// Takes the local transforms that may have changed. Returns whether their links are all as listed.
    fn take(&mut self, recent: &mut Recent) -> bool {
        let mut listed = true;
        recent.for_each(|(entity, parent, local)| match self.place(entity) {
            Some(place)
                if self
                    .nodes
                    .get(self.nodes[place].1 as usize)
                    .is_some_and(|above| above.0 == parent.0) =>
            {
                self.locals[place] = local.map_or(Affine::IDENTITY, Transform::affine);
                self.dirty[place] = true;
            }
            _ => listed = false,
        });
        listed
    }

    fn push(&mut self, entity: Entity, parent: u32) {
        let slot = entity.index() as usize;
        self.places.resize(self.places.len().max(slot + 1), NONE);
        self.places[slot] = self.nodes.len() as u32;
        self.nodes.push((entity, parent));
    }

    /// Lists the roots, and then level after level. Neighbours in a level do not wait for one another's results.
    fn list(&mut self, links: &Query<&ChildOf>, tree: Related<ChildOf>) {
        self.nodes.clear();
        for parent in links.iter().map(|link| link.0) {
            if tree.targets(parent).is_empty() && self.place(parent).is_none() {
                self.push(parent, NONE);
            }
        }
        self.roots = self.nodes.len();
        let mut next = 0;
        while let Some(&(parent, _)) = self.nodes.get(next) {
            tree.sources(parent).for_each(|child| self.push(child, next as u32));
            next += 1;
        }
        self.locals.resize(next, Affine::IDENTITY);
        self.globals.resize(next, Affine::IDENTITY);
        self.dirty.resize(next, false);
    }
}

pub fn propagate(
    mut recent: Recent,
    (links, tree): (Query<&ChildOf>, Related<ChildOf>),
    roots: Query<&GlobalTransform, (With<Transform>, Without<ChildOf>)>,
    mut placed: Query<(Entity, &mut GlobalTransform), With<ChildOf>>,
    mut forest: Scratch<Forest>,
) {
    let forest = &mut *forest;
    let stands = forest.nodes.len() - forest.roots == links.len() && forest.take(&mut recent);
    if !stands {
        forest.list(&links, tree);
        forest.take(&mut recent.since(Version::default()));
    }
    let Forest { nodes, roots: root_count, locals, globals, dirty, .. } = forest;
    for root in 0..*root_count {
        let global = roots.get(nodes[root].0).map_or(Affine::IDENTITY, |global| global.0);
        dirty[root] = !stands || bits(&global) != bits(&globals[root]);
        globals[root] = global;
    }
    let mut count = 0;
    for (place, &(_, parent)) in nodes.iter().enumerate().skip(*root_count) {
        if dirty[place] | dirty[parent as usize] {
            (globals[place], dirty[place]) = (globals[parent as usize] * locals[place], true);
            count += 1;
        }
    }

    if count > nodes.len() / 4 {
        placed.for_each(|(entity, global)| {
            global.0 = forest.globals[forest.places[entity.index() as usize] as usize]
        });
    } else if count > 0 {
        for place in (0..forest.nodes.len()).filter(|&place| forest.dirty[place]) {
            if let Ok((_, mut global)) = placed.get_mut(forest.nodes[place].0) {
                global.0 = forest.globals[place];
            }
        }
    }
    forest.dirty.fill(false);
}
