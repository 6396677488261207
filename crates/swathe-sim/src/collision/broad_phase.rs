//! The broad phase: a tree of boxes, 16 to a node, built anew for each tick.
//!
//! Items are sorted along a Z-order curve, and a range of them is split where the curve jumps furthest. A range
//! that falls in one step of the curve is sorted again within its own bounds, so a tight clump in a wide world still
//! gets a good tree. One vector loop tests a box against all of a node.

use std::ops::Range;

use swathe::prelude::*;

use super::CHUNK;

pub const WIDTH: usize = 16;
/// In a child's number: it is a leaf.
const LEAF: u32 = 1 << 31;

/// Up to 16 boxes. The rest are empty.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Boxes([[[f32; WIDTH]; 3]; 2]);

/// The bits of the lanes for which `test` holds.
#[inline(always)]
fn lanes_where(test: impl Fn(usize) -> bool) -> u32 {
    let mut bits = 0;
    for lane in 0..WIDTH {
        bits |= u32::from(test(lane)) << lane;
    }
    bits
}

#[inline(always)]
pub fn lanes(bits: u32) -> impl Iterator<Item = usize> {
    swathe::math::set_bits(bits.into()).map(|lane| lane % WIDTH)
}

#[inline(always)]
fn join([min, max]: [Vec3; 2], [low, high]: [Vec3; 2]) -> [Vec3; 2] {
    [Vec3::select(low.cmplt(min), low, min), Vec3::select(high.cmpgt(max), high, max)]
}

const NOTHING: [Vec3; 2] = [Vec3::INFINITY, Vec3::NEG_INFINITY];

impl Boxes {
    const EMPTY: Self = Self([[[f32::INFINITY; WIDTH]; 3], [[f32::NEG_INFINITY; WIDTH]; 3]]);

    #[inline(always)]
    fn get(&self, lane: usize) -> [Vec3; 2] {
        let corner = |[x, y, z]: &[[f32; WIDTH]; 3]| Vec3::new(x[lane], y[lane], z[lane]);
        [corner(&self.0[0]), corner(&self.0[1])]
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, bounds: [Vec3; 2]) {
        for ([x, y, z], corner) in self.0.iter_mut().zip(bounds) {
            (x[lane], y[lane], z[lane]) = corner.into();
        }
    }

    #[inline(always)]
    pub fn overlapping(&self, [low, high]: [Vec3; 2]) -> u32 {
        lanes_where(
            #[inline(always)]
            |lane| {
                let [min, max] = self.get(lane);
                (min.x <= high.x)
                    & (min.y <= high.y)
                    & (min.z <= high.z)
                    & (low.x <= max.x)
                    & (low.y <= max.y)
                    & (low.z <= max.z)
            },
        )
    }

    /// Those with a corner at which `normal.dot(corner) <= offset`.
    #[inline(always)]
    pub fn below(&self, normal: Vec3, offset: f32) -> u32 {
        lanes_where(|lane| {
            let [min, max] = self.get(lane);
            let terms = Vec3::select(normal.cmpgt(Vec3::ZERO), min, max) * normal;
            (min.x <= max.x)
                & (terms.element_sum() - terms.abs().element_sum() * 1e-5
                    <= offset + offset.abs() * 1e-5)
        })
    }

    /// Those that a ball may touch within a distance along a ray.
    #[inline(always)]
    pub fn crossed(&self, origin: Vec3, inverse: Vec3, radius: f32, within: f32) -> u32 {
        lanes_where(|lane| {
            let ([min, max], mut first, mut last) = (self.get(lane), 0.0, within);
            for axis in 0..3 {
                let (near, far) = if inverse[axis] < 0.0 {
                    (max[axis] + radius, min[axis] - radius)
                } else {
                    (min[axis] - radius, max[axis] + radius)
                };
                // A ray in the plane of a side gives NaN, which changes neither.
                let (enters, leaves) =
                    ((near - origin[axis]) * inverse[axis], (far - origin[axis]) * inverse[axis]);
                (first, last) = (
                    if enters > first { enters } else { first },
                    if leaves < last { leaves } else { last },
                );
            }
            (min.x <= max.x) & (first <= last * 1.000_01)
        })
    }
}

#[derive(Clone, Debug)]
struct Node {
    boxes: Boxes,
    children: [u32; WIDTH],
    /// One past each child's last item.
    ends: [u32; WIDTH],
}

#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// Each comes after its children.
    nodes: Vec<Node>,
    leaves: Vec<Boxes>,
    heads: Vec<Head>,
}

/// A leaf's items, and their bounds.
#[derive(Clone, Copy, Debug)]
struct Head {
    first: u32,
    end: u32,
    bounds: [Vec3; 2],
}

/// An item's place on the curve in the high half, and its number in the low.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(u64);

impl Key {
    /// That of an item that is not in the tree.
    const OUTSIDE: u64 = u64::MAX << 32;

    #[inline(always)]
    pub fn number(self) -> usize {
        self.0 as u32 as usize
    }
}

/// Room to sort items.
#[derive(Default)]
pub struct Keys {
    keys: Vec<Key>,
    /// By number. It is NaN for an item that is not in the tree.
    centres: Vec<Vec3>,
}

impl Keys {
    /// The items in the order of the tree that was last sorted with these, and those that it left out.
    pub fn order(&self) -> [&[Key]; 2] {
        self.keys.split_at(self.keys.partition_point(|key| key.0 < Key::OUTSIDE)).into()
    }
}

#[inline(always)]
fn spread(x: u32) -> u32 {
    let x = (x | x << 16) & 0x0300_00ff;
    let x = (x | x << 8) & 0x0300_f00f;
    let x = (x | x << 4) & 0x030c_30c3;
    (x | x << 2) & 0x0924_9249
}

/// Sorts some keys along a curve through their items' bounds.
fn sort(keys: &mut [Key], centres: &[Vec3], executor: &Executor) {
    let mut parts: Vec<_> = keys.chunks(4 * CHUNK).map(|keys| (keys, NOTHING)).collect();
    executor.for_each(&mut parts, |_, (keys, bounds)| {
        *bounds = keys.iter().fold(NOTHING, |bounds, key| join(bounds, [centres[key.number()]; 2]))
    });
    let [min, max] = parts.into_iter().map(|part| part.1).fold(NOTHING, join);
    let scale = 1023.0 / (max - min).max_element().max(1e-30);
    executor.for_each_chunk(keys, 4 * CHUNK, |_, keys| {
        for key in keys {
            // Adding 2²³ leaves the rounded number in the low bits.
            let centre = centres[key.number()];
            let step = ((centre - min) * scale + 8_388_608.0)
                .to_array()
                .map(|step| spread(step.to_bits() & 1023));
            let place = u64::from(step[0] << 2 | step[2] << 1 | step[1]) << 32;
            key.0 = if centre.x.is_nan() { Key::OUTSIDE } else { place } | key.number() as u64;
        }
    });
    executor.sort(keys);
}

/// Where to split a range that is longer than a leaf.
fn split(Keys { keys, centres }: &mut Keys, range: Range<usize>) -> usize {
    let keys = &mut keys[range.clone()];
    let differing = |keys: &[Key]| ((keys[0].0 ^ keys[keys.len() - 1].0) >> 32).checked_ilog2();
    if differing(keys).is_none() {
        sort(keys, centres, &Executor::serial());
    }
    range.start
        + differing(keys)
            .map_or(keys.len() / 2, |bit| keys.partition_point(|key| key.0 >> (32 + bit) & 1 == 0))
}

impl Tree {
    /// Gives the tree its shape, for those items that have a centre. From then on they are numbered in [`Keys::order`].
    pub fn sort<T: Sync>(
        &mut self,
        items: &[T],
        centre: impl Fn(&T) -> Option<Vec3> + Sync,
        keys: &mut Keys,
        executor: &Executor,
    ) {
        self.nodes.clear();
        self.heads.clear();
        keys.centres.resize(items.len(), Vec3::NAN);
        executor.for_each_chunk(&mut keys.centres, CHUNK, |first, centres| {
            centres
                .iter_mut()
                .zip(&items[first..])
                .for_each(|(place, item)| *place = centre(item).unwrap_or(Vec3::NAN))
        });
        keys.keys.clear();
        keys.keys.extend((0..items.len() as u64).map(Key));
        sort(&mut keys.keys, &keys.centres, executor);
        let len = keys.order()[0].len();
        self.grow(keys, 0..len);
    }

    /// Gives it its boxes, after `sort`.
    pub fn fit(&mut self, bounds: impl Fn(usize) -> [Vec3; 2] + Sync, executor: &Executor) {
        self.leaves.resize(self.heads.len(), Boxes::EMPTY);
        let size = CHUNK / WIDTH;
        let mut jobs: Vec<_> =
            self.leaves.chunks_mut(size).zip(self.heads.chunks_mut(size)).collect();
        executor.for_each(&mut jobs, |_, (leaves, heads)| {
            for (leaf, head) in leaves.iter_mut().zip(&mut **heads) {
                *leaf = Boxes::EMPTY;
                for (lane, item) in (0..WIDTH).zip(head.first..head.end) {
                    let bounds = bounds(item as usize);
                    leaf.set(lane, bounds);
                    head.bounds = join(head.bounds, bounds);
                }
            }
        });
        for number in 0..self.nodes.len() {
            let Node { children, ends, .. } = self.nodes[number];
            for (lane, child) in
                children.into_iter().enumerate().filter(|&(lane, _)| ends[lane] > 0)
            {
                let bounds = match child & LEAF {
                    0 => (0..WIDTH)
                        .map(|lane| self.nodes[child as usize].boxes.get(lane))
                        .fold(NOTHING, join),
                    _ => self.heads[(child ^ LEAF) as usize].bounds,
                };
                self.nodes[number].boxes.set(lane, bounds);
            }
        }
    }

    /// Adds a node and all below it, without their boxes. The range of an `f32` keeps the depth below 100.
    fn grow(&mut self, keys: &mut Keys, range: Range<usize>) -> u32 {
        let (mut edges, mut count) = ([range.end; WIDTH + 1], 1);
        edges[0] = range.start;
        while count < WIDTH {
            let longest = (0..count).max_by_key(|&part| edges[part + 1] - edges[part]).unwrap_or(0);
            if edges[longest + 1] - edges[longest] <= WIDTH {
                break;
            }
            let middle = split(keys, edges[longest]..edges[longest + 1]);
            edges.copy_within(longest + 1..=count, longest + 2);
            (edges[longest + 1], count) = (middle, count + 1);
        }
        let mut node = Node { boxes: Boxes::EMPTY, children: [0; WIDTH], ends: [0; WIDTH] };
        for (lane, part) in edges[..=count].windows(2).enumerate() {
            node.ends[lane] = part[1] as u32;
            node.children[lane] = if part[1] - part[0] > WIDTH {
                self.grow(keys, part[0]..part[1])
            } else {
                self.heads.push(Head {
                    first: part[0] as u32,
                    end: part[1] as u32,
                    bounds: NOTHING,
                });
                LEAF | (self.heads.len() - 1) as u32
            };
        }
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    pub fn leaves(&self) -> usize {
        self.heads.len()
    }

    /// Visits each item for which `test` passes its box and all those around it.
    pub fn search<C>(
        &self,
        context: &mut C,
        test: &impl Fn(&C, &Boxes) -> u32,
        visit: &impl Fn(&mut C, usize),
    ) {
        self.nodes.last().into_iter().for_each(|root| self.descend(root, context, test, visit));
    }

    fn descend<C>(
        &self,
        node: &Node,
        context: &mut C,
        test: &impl Fn(&C, &Boxes) -> u32,
        visit: &impl Fn(&mut C, usize),
    ) {
        for child in lanes(test(context, &node.boxes)).map(|lane| node.children[lane]) {
            let number = (child & !LEAF) as usize;
            match child & LEAF {
                0 => self.descend(&self.nodes[number], context, test, visit),
                _ => lanes(test(context, &self.leaves[number]))
                    .for_each(|lane| visit(context, self.heads[number].first as usize + lane)),
            }
        }
    }

    /// Finds the items whose boxes overlap those of a leaf's, and that come after them.
    #[inline(always)]
    pub fn pair(&self, leaf: usize, room: &mut Pairing) {
        let Pairing { nodes, near, hits, .. } = room;
        let (Head { first, bounds, .. }, mine) = (self.heads[leaf], &self.leaves[leaf]);
        near.clear();
        hits.clear();
        nodes.push(self.nodes.len() as u32 - 1);
        while let Some(node) = nodes.pop() {
            let node = &self.nodes[node as usize];
            let later = lanes_where(
                #[inline(always)]
                |lane| node.ends[lane] > first,
            );
            for child in
                lanes(node.boxes.overlapping(bounds) & later).map(|lane| node.children[lane])
            {
                if child & LEAF == 0 { nodes.push(child) } else { near.push(child ^ LEAF) }
            }
        }
        for &other in &*near {
            let (Head { first: start, bounds, .. }, theirs) =
                (self.heads[other as usize], &self.leaves[other as usize]);
            for lane in lanes(mine.overlapping(bounds)) {
                let after = if other as usize == leaf { !1 << lane } else { u32::MAX };
                hits.push([first + lane as u32, start, theirs.overlapping(mine.get(lane)) & after]);
            }
        }
        room.unpack();
    }
}

/// The pairs that [`Tree::pair`] found, and its working memory.
#[derive(Default)]
pub struct Pairing {
    nodes: Vec<u32>,
    near: Vec<u32>,
    /// An item, the first item of a leaf, and the lanes there that it overlaps.
    hits: Vec<[u32; 3]>,
    pub pairs: Vec<[u32; 2]>,
}

impl Pairing {
    #[inline(always)]
    fn unpack(&mut self) {
        self.pairs.clear();
        for &[item, start, bits] in &self.hits {
            self.pairs.extend(lanes(bits).map(|lane| [item, start + lane as u32]));
        }
    }
}

/// Finds the boxes of one list that overlap those of another, with a tree over the shorter.
#[derive(Default)]
pub struct CrossPairs {
    tree: Tree,
    keys: Keys,
    sorted: Vec<u32>,
}

impl CrossPairs {
    /// Visits each pair of numbers whose `bounds` overlap, with that of the first list first.
    pub fn find(
        &mut self,
        lists: [&[u32]; 2],
        bounds: impl Fn(u32) -> [Vec3; 2] + Sync,
        mut visit: impl FnMut(u32, u32),
    ) {
        let (Self { tree, keys, sorted }, serial) = (self, Executor::serial());
        let shorter = usize::from(lists[1].len() < lists[0].len());
        let centre = |&number: &u32| {
            let [min, max] = bounds(number);
            Some(min.midpoint(max)).filter(|centre| centre.is_finite()).or(Some(Vec3::ZERO))
        };
        tree.sort(lists[shorter], centre, keys, &serial);
        sorted.clear();
        sorted.extend(keys.order()[0].iter().map(|key| lists[shorter][key.number()]));
        tree.fit(|place| bounds(sorted[place]), &serial);
        for &other in lists[1 - shorter] {
            // An empty lane overlaps only what is infinite.
            let bounds = bounds(other).map(|corner| corner.clamp(Vec3::MIN, Vec3::MAX));
            tree.search(&mut visit, &|_, boxes| boxes.overlapping(bounds), &|visit, place| {
                match shorter {
                    0 => visit(sorted[place], other),
                    _ => visit(other, sorted[place]),
                }
            });
        }
    }
}
