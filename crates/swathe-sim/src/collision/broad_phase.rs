//! The broad phase: a tree of boxes, 16 to a node, built anew for each tick.
//!
//! Items are sorted along a Z-order curve, and a range of them is split where the curve jumps furthest. A range
//! that falls in one step of the curve is sorted again within its own bounds, so a tight clump in a wide world still
//! gets a good tree. One vector loop tests a box against all of a node.

use std::ops::Range;

use swathe::prelude::*;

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
    /// Each leaf's first item and its bounds.
    heads: Vec<(u32, [Vec3; 2])>,
}

/// Each item's place on the curve in the high half, and its number in the low; and room to sort them.
#[derive(Default)]
pub struct Keys([Vec<u64>; 2]);

impl Keys {
    /// The items' numbers, in the order of the tree that was last sorted with these.
    pub fn order(&self) -> impl Iterator<Item = usize> {
        self.0[0].iter().map(|&key| key as u32 as usize)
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
fn sort(keys: &mut [u64], spare: &mut Vec<u64>, centres: &[Vec3]) {
    let centre = |key: u64| centres[key as u32 as usize];
    let [min, max] = keys.iter().fold(NOTHING, |bounds, &key| join(bounds, [centre(key); 2]));
    let scale = 1023.0 / (max - min).max_element().max(1e-30);
    let mut starts = [[0u32; 1024]; 3];
    for key in &mut *keys {
        // Adding 2²³ leaves the rounded number in the low bits.
        let step = ((centre(*key) - min) * scale + 8_388_608.0)
            .to_array()
            .map(|step| spread(step.to_bits() & 1023));
        *key = u64::from(step[0] << 2 | step[2] << 1 | step[1]) << 32 | *key & 0xffff_ffff;
    }
    if keys.len() < 512 {
        return keys.sort_unstable();
    }
    let digit = |key: u64, pass: usize| (key >> (32 + 10 * pass)) as usize % 1024;
    keys.iter().for_each(|&key| (0..3).for_each(|pass| starts[pass][digit(key, pass)] += 1));
    spare.resize(spare.len().max(keys.len()), 0);
    let (mut from, mut to) = (&mut spare[..keys.len()], keys);
    from.copy_from_slice(to);
    for (pass, starts) in starts.iter_mut().enumerate() {
        starts.iter_mut().fold(0, |total, count| total + std::mem::replace(count, total));
        for &key in &*from {
            let start = &mut starts[digit(key, pass)];
            to[*start as usize] = key;
            *start += 1;
        }
        (from, to) = (to, from);
    }
}

/// Where to split a range that is longer than a leaf.
fn split(Keys([keys, spare]): &mut Keys, centres: &[Vec3], range: Range<usize>) -> usize {
    let keys = &mut keys[range.clone()];
    let differing = |keys: &[u64]| ((keys[0] ^ keys[keys.len() - 1]) >> 32).checked_ilog2();
    if differing(keys).is_none() {
        sort(keys, spare, centres);
    }
    range.start
        + differing(keys)
            .map_or(keys.len() / 2, |bit| keys.partition_point(|key| key >> (32 + bit) & 1 == 0))
}

impl Tree {
    /// Gives the tree its shape, for items at these places. From then on they are numbered in [`Keys::order`].
    pub fn sort(&mut self, centres: &[Vec3], keys: &mut Keys) {
        self.nodes.clear();
        self.heads.clear();
        keys.0[0].clear();
        keys.0[0].extend(0..centres.len() as u64);
        self.grow(keys, centres, 0..centres.len());
    }

    /// Gives it its boxes, after `sort`.
    pub fn fit(&mut self, items: usize, bounds: impl Fn(usize) -> [Vec3; 2]) {
        self.leaves.resize(self.heads.len(), Boxes::EMPTY);
        let mut end = items;
        for (leaf, (first, all)) in self.leaves.iter_mut().zip(&mut self.heads).rev() {
            *leaf = Boxes::EMPTY;
            for (lane, item) in (0..WIDTH).zip(*first as usize..end) {
                let bounds = bounds(item);
                leaf.set(lane, bounds);
                *all = join(*all, bounds);
            }
            end = *first as usize;
        }
        for number in 0..self.nodes.len() {
            let Node { children, ends, .. } = self.nodes[number];
            for (lane, child) in
                children.into_iter().enumerate().filter(|&(lane, _)| ends[lane] > 0)
            {
                let bounds = match child & LEAF {
                    0 => (0..WIDTH)
                        .map(|lane| self.nodes[child as usize].boxes.get(lane))
                        .fold(NOTHING, join),
                    _ => self.heads[(child ^ LEAF) as usize].1,
                };
                self.nodes[number].boxes.set(lane, bounds);
            }
        }
    }

    /// Adds a node and all below it, without their boxes. The range of an `f32` keeps the depth below 100.
    fn grow(&mut self, keys: &mut Keys, centres: &[Vec3], range: Range<usize>) -> u32 {
        let (mut edges, mut count) = ([range.end; WIDTH + 1], 1);
        edges[0] = range.start;
        while count < WIDTH {
            let longest = (0..count).max_by_key(|&part| edges[part + 1] - edges[part]).unwrap_or(0);
            if edges[longest + 1] - edges[longest] <= WIDTH {
                break;
            }
            let middle = split(keys, centres, edges[longest]..edges[longest + 1]);
            edges.copy_within(longest + 1..=count, longest + 2);
            (edges[longest + 1], count) = (middle, count + 1);
        }
        let mut node = Node { boxes: Boxes::EMPTY, children: [0; WIDTH], ends: [0; WIDTH] };
        for (lane, part) in edges[..=count].windows(2).enumerate() {
            node.ends[lane] = part[1] as u32;
            node.children[lane] = if part[1] - part[0] > WIDTH {
                self.grow(keys, centres, part[0]..part[1])
            } else {
                self.heads.push((part[0] as u32, NOTHING));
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
                    .for_each(|lane| visit(context, self.heads[number].0 as usize + lane)),
            }
        }
    }

    /// Finds the items whose boxes overlap those of a leaf's, and that come after them.
    #[inline(always)]
    pub fn pair(&self, leaf: usize, room: &mut Pairing) {
        let Pairing { nodes, near, hits, .. } = room;
        let ((first, bounds), mine) = (self.heads[leaf], &self.leaves[leaf]);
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
            let ((start, bounds), theirs) =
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
    centres: Vec<Vec3>,
    sorted: Vec<u32>,
}

impl CrossPairs {
    /// Visits each pair of numbers whose `bounds` overlap, with that of the first list first.
    pub fn find(
        &mut self,
        lists: [&[u32]; 2],
        bounds: impl Fn(u32) -> [Vec3; 2],
        mut visit: impl FnMut(u32, u32),
    ) {
        let Self { tree, keys, centres, sorted } = self;
        let shorter = usize::from(lists[1].len() < lists[0].len());
        let centre =
            |[min, max]: [Vec3; 2]| Some(min.midpoint(max)).filter(|centre| centre.is_finite());
        centres.clear();
        centres.extend(
            lists[shorter].iter().map(|&number| centre(bounds(number)).unwrap_or_default()),
        );
        tree.sort(centres, keys);
        sorted.clear();
        sorted.extend(keys.order().map(|place| lists[shorter][place]));
        tree.fit(sorted.len(), |place| bounds(sorted[place]));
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
