//! The indexes of a world's spaces, which are kept from one rule to the next.
//!
//! One is made again only if its entities, their rows or their places have changed behind its back. A kept one answers as
//! a new one would, so they are no part of the state.

use std::mem::MaybeUninit;

use pyo3::FromPyObject;
use swathe::component::{BLOCK_ROWS, FieldKind, StorageKind};
use swathe::prelude::{Entity, World};

use crate::columns::{Terms, place};
use crate::errors::{Result, bad};
use crate::lifetimes;
use crate::spaces::{Grid, Index, Lattice, Member, Members, Network, Places, Point, Shape, Space};

/// An index that this many rules in a row have not used is dropped.
const PATIENCE: u64 = 256;

/// The one component that the terms give, and whether the index points into a copy of its values.
#[derive(FromPyObject, Clone, PartialEq)]
pub struct Population {
    pub terms: Terms,
    copied: bool,
}

impl Population {
    pub fn component(&self) -> &str {
        &self.terms.0[0]
    }
}

/// An index of some entities: by the scalars at some paths, or by some edges.
#[derive(FromPyObject, Clone, PartialEq)]
pub struct Search {
    pub members: Population,
    pub paths: Vec<String>,
    shape: Shape,
    pub edges: Option<Population>,
}

/// What a list of members was made from.
#[derive(Default)]
struct Source {
    /// The place of the first row of each chunk, the step to the next, and their number.
    chunks: Vec<(u64, u64, usize)>,
    copies: Vec<Vec<MaybeUninit<u64>>>,
    /// The world's epoch when it was last known to be right.
    epoch: Option<u64>,
}

impl Source {
    /// Brings the copies and the list up to date, and returns whether the list had to change. The component counts as
    /// written if `written` says so.
    fn refresh(
        &mut self,
        world: &mut World,
        Population { terms, copied }: &Population,
        written: &dyn Fn(&str) -> bool,
        members: &mut Members,
        epoch: u64,
    ) -> Result<bool> {
        let (query, mut chunks) = (terms.query(written), Vec::new());
        let mut same = self.epoch.is_some() && members.is_whole();
        let mut listed = members.all.iter();
        world.for_each_chunk(&query, |chunk| {
            let mut column = chunk.columns().flatten().next().expect("it is required");
            let count = chunk.entities().len();
            if *copied {
                let is_split = column.descriptor.storage() == StorageKind::Split;
                let size =
                    column.descriptor.layout().size() * if is_split { BLOCK_ROWS } else { count };
                self.copies.resize_with(self.copies.len().max(chunks.len() + 1), Vec::new);
                let copy = &mut self.copies[chunks.len()];
                copy.resize(size.div_ceil(8), MaybeUninit::uninit());
                // SAFETY: the column has these bytes, since a split one is made of whole blocks, and so has the copy.
                // Only scalars are ever read from it.
                unsafe { column.data.copy_to_nonoverlapping(copy.as_mut_ptr().cast(), size) };
                column.data = copy.as_mut_ptr().cast();
            }
            chunks.push((place(&column, 0), place(&column, 1) - place(&column, 0), count));
            same = same
                && (self.epoch == Some(epoch)
                    || chunk
                        .entities()
                        .iter()
                        .zip(&mut listed)
                        .all(|(id, old)| id.to_bits() == old.key));
            Ok(())
        })?;
        same &= chunks == self.chunks;
        (self.chunks, self.epoch) = (chunks, Some(epoch));
        if !same {
            members.clear();
            let mut chunks = self.chunks.iter();
            world.for_each_chunk(&query, |chunk| {
                let &(first, step, _) = chunks.next().expect("they are the same chunks");
                for (id, row) in chunk.entities().iter().zip(0..) {
                    members.add(Member { place: first + row * step, key: id.to_bits() });
                }
                Ok(())
            })?;
        }
        Ok(!same)
    }
}

pub struct Kept {
    pub search: Search,
    pub index: Index,
    members: Source,
    edges: Source,
    used: u64,
}

impl Kept {
    fn new(search: &Search) -> Self {
        let places = match (&search.edges, &search.shape) {
            (Some(_), _) => Places::Network(Box::<Network>::default()),
            (_, shape) if shape.size.is_empty() => Places::Nowhere,
            (_, shape) if shape.radius.is_some() => Places::Grid(Grid::new(shape, &[], &[])),
            (_, shape) => Places::Lattice(Lattice::new(Space::new(shape, 0))),
        };
        let (members, edges) = Default::default();
        Self { search: search.clone(), index: Index::new(places), members, edges, used: 0 }
    }

    pub fn forget(&mut self, component: &str, path: Option<&str>) {
        let search = &self.search;
        let is_place = path.is_none_or(|path| search.paths.iter().any(|own| own == path));
        if search.members.component() == component && is_place {
            self.members.epoch = None;
        }
        if search.edges.as_ref().is_some_and(|edges| edges.component() == component)
            && path.is_none()
        {
            self.edges.epoch = None;
        }
    }

    pub fn forget_all(&mut self) {
        (self.members.epoch, self.edges.epoch) = (None, None);
    }

    /// Returns `false` if it has wrapped some places in the world instead, and has to be called again.
    fn refresh(
        &mut self,
        world: &mut World,
        written: &dyn Fn(&str) -> bool,
        epoch: u64,
    ) -> Result<bool> {
        let Self { search, index, .. } = self;
        if !index.is_whole() {
            self.members.epoch = None;
        }
        let changed =
            self.members.refresh(world, &search.members, written, &mut index.members, epoch)?;
        let (space, members) = (index.space().copied(), &index.members);
        let mut points = Vec::new();
        if let Some(space) = space.filter(|_| changed) {
            points = read_points(world, search)?;
            if wrap(world, search, &space, &members.all, &mut points)? {
                return Ok(false);
            }
        }
        match &mut index.places {
            Places::Lattice(lattice) if changed => {
                lattice.clear();
                for (&member, &point) in members.all.iter().zip(&points) {
                    if lattice.add(member, lattice.space.cell_of(point)) > lattice.space.capacity {
                        let what = format!(
                            "a cell that has its capacity of {} already",
                            lattice.space.capacity
                        );
                        return Err(misplaced(search, member, point, &what));
                    }
                }
            }
            Places::Lattice(lattice) => lattice.tidy(members),
            Places::Grid(grid) if changed => {
                *grid = Grid::new(&search.shape, &members.all, &points)
            }
            Places::Network(network) => {
                let edges = search.edges.as_ref().expect("a network has edges");
                let relinked =
                    self.edges.refresh(world, edges, written, &mut network.edges, epoch)?;
                if relinked {
                    link(world, edges, network)?;
                }
                if changed || relinked {
                    network.seat(members);
                }
            }
            _ => {}
        }
        Ok(true)
    }
}

fn read_points(world: &mut World, search: &Search) -> Result<Vec<Point>> {
    let (mut points, name) = (Vec::new(), search.members.component());
    let kind = world.descriptor(name)?.field(&search.paths[0]).map(|field| field.kind());
    world.for_each_chunk(&search.members.terms.query(|_| false), |chunk| {
        let first = points.len();
        points.resize(first + chunk.entities().len(), Point::default());
        for (axis, path) in search.paths.iter().enumerate() {
            let parts = points[first..].iter_mut().map(|point| &mut point[axis]);
            match kind {
                Some(FieldKind::I32) => {
                    parts
                        .zip(chunk.field::<i32>(name, path)?.iter())
                        .for_each(|(to, at)| *to = at.into());
                }
                Some(FieldKind::F32) => {
                    parts
                        .zip(chunk.field::<f32>(name, path)?.iter())
                        .for_each(|(to, at)| *to = at.into());
                }
                _ => {
                    parts.zip(chunk.field::<f64>(name, path)?.iter()).for_each(|(to, at)| *to = at)
                }
            }
        }
        Ok(())
    })?;
    Ok(points)
}

fn misplaced(search: &Search, member: Member, point: Point, what: &str) -> crate::errors::Failure {
    let (name, field) = (search.members.component(), search.paths[0].trim_end_matches(".x"));
    let at = point[..search.paths.len()].iter().map(f64::to_string).collect::<Vec<_>>().join(", ");
    bad(format!("{name}.{field} of the entity with the id {} is [{at}], {what}", member.key))
}

/// Brings the places that lie past a joined side back within it, and returns whether there were any.
fn wrap(
    world: &mut World,
    search: &Search,
    space: &Space,
    members: &[Member],
    points: &mut [Point],
) -> Result<bool> {
    let (mut ids, mut wrapped) = (Vec::new(), Vec::new());
    for (&member, &point) in members.iter().zip(&*points) {
        match space.settle(point) {
            None => return Err(misplaced(search, member, point, "which is not in its space")),
            Some(settled) if settled == point => {}
            Some(settled) => {
                ids.extend(Entity::from_bits(member.key));
                wrapped.push(settled);
            }
        }
    }
    let name = search.members.component();
    for (axis, path) in search.paths.iter().enumerate().filter(|_| !ids.is_empty()) {
        let parts = wrapped.iter().map(|point| point[axis]);
        match world.descriptor(name)?.field(path).map(|field| field.kind()) {
            Some(FieldKind::I32) => {
                world.set_fields(&ids, name, path, &parts.map(|at| at as i32).collect::<Vec<_>>())
            }
            Some(FieldKind::F32) => {
                world.set_fields(&ids, name, path, &parts.map(|at| at as f32).collect::<Vec<_>>())
            }
            _ => world.set_fields(&ids, name, path, &parts.collect::<Vec<_>>()),
        }?;
    }
    Ok(!ids.is_empty())
}

fn link(world: &mut World, edges: &Population, network: &mut Network) -> Result {
    let (name, mut ends) = (edges.component(), Vec::new());
    let ([source, target], directed) = lifetimes::ends(world.descriptor(name)?)
        .ok_or_else(|| bad(format!("{name} is no edge")))?;
    world.for_each_chunk(&edges.terms.query(|_| false), |chunk| {
        let both = [chunk.field::<Entity>(name, source)?, chunk.field(name, target)?];
        ends.extend(both[0].iter().zip(both[1].iter()).map(|(a, b)| [a.to_bits(), b.to_bits()]));
        Ok(())
    })?;
    let is_alive = |&key: &u64| Entity::from_bits(key).is_some_and(|end| world.contains(end));
    if !ends.as_flattened().iter().all(is_alive) {
        return Err(bad(format!("a {name} has an end that is not alive")));
    }
    network.directed = directed;
    network.link(&ends).map_err(|[source, target]| {
        bad(format!(
            "the entities with the ids {source} and {target} are joined by more than one {name}"
        ))
    })
}

#[derive(Default)]
pub struct Spaces {
    kept: Vec<Kept>,
    clock: u64,
}

impl Spaces {
    /// Notes that a scalar of a component was written, or without a path, that its values were replaced.
    pub fn forget(&mut self, component: &str, path: Option<&str>) {
        self.kept.iter_mut().for_each(|kept| kept.forget(component, path));
    }

    pub fn forget_all(&mut self) {
        self.kept.iter_mut().for_each(Kept::forget_all);
    }

    /// The index of each search, up to date. Those that are not given back are dropped.
    pub fn take(
        &mut self,
        world: &mut World,
        searches: &[Search],
        written: &dyn Fn(&str) -> bool,
        epoch: u64,
    ) -> Result<Vec<Kept>> {
        let mut take =
            |search: &Search| match self.kept.iter().position(|kept| kept.search == *search) {
                Some(number) => self.kept.swap_remove(number),
                None => Kept::new(search),
            };
        let (mut all, mut next): (Vec<_>, _) = (searches.iter().map(&mut take).collect(), 0);
        while let Some(kept) = all.get_mut(next) {
            if kept.refresh(world, written, epoch)? {
                next += 1;
                continue;
            }
            let name = searches[std::mem::take(&mut next)].members.component();
            all.iter_mut().chain(&mut self.kept).for_each(|kept| kept.forget(name, None));
        }
        Ok(all)
    }

    pub fn give_back(&mut self, all: Vec<Kept>) {
        self.clock += 1;
        self.kept.retain(|kept| kept.used + PATIENCE > self.clock);
        self.kept.extend(all.into_iter().map(|kept| Kept { used: self.clock, ..kept }));
    }
}
