//! Culls entities, and packs them as a MultiMesh wants them.
//!
//! Placing and culling are vector loops over a block's fields. Only the rows that are seen are then put together.

use std::sync::LazyLock;

use glam::Vec3A;
use swathe::component::{BLOCK_ROWS, FieldKey, SplitSlice};
use swathe::prelude::*;
use swathe_sim::motion::{Heading, Position, Velocity};

use crate::Result;
use crate::simulation::Look;

/// Fewer blocks than this are not worth another thread.
const BLOCKS_PER_SHARE: usize = 16;

/// How a mesh lies around its entity, which faces -Z.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// The mesh is scaled along each axis, and then raised.
    stretch: Vec3,
    lift: f32,
    /// The corners of its box after that.
    pub corners: [Vec3; 2],
    /// The radius of a ball around the entity that holds it.
    pub reach: f32,
}

impl Shape {
    pub fn new(corners: [Vec3; 2], stretch: Vec3, lift: f32) -> Self {
        let [first, last] = corners.map(|corner| corner * stretch + Vec3::Y * lift);
        Self {
            stretch,
            lift,
            corners: [first.min(last), first.max(last)],
            reach: first.abs().max(last.abs()).length(),
        }
    }
}

/// The right, up and back of an entity that faces some way and does not roll.
#[inline(always)]
fn axes(ahead: Vec3) -> [Vec3; 3] {
    // The nudge makes one that stands still face -Z, and gives one that goes straight up a right.
    let back = Vec3::new(-ahead.x, -ahead.y, 1e-15 - ahead.z);
    let right = Vec3::new(back.z, 0.0, -back.x);
    let (back, right) = (back * (1.0 / back.length()), right * (1.0 / right.length()));
    [right, back.cross(right), back]
}

/// The axes of an entity. It faces its heading, or else the way that it moves.
pub fn facing(velocity: Option<Velocity>, heading: Option<Heading>) -> [Vec3; 3] {
    axes(
        heading.map_or(velocity.unwrap_or_default().0, |heading| {
            Vec3::new(heading.0.x, 0.0, heading.0.y)
        }),
    )
}

pub struct View {
    /// A point is outside a plane if its product with the normal is greater than the number.
    pub planes: Vec<(Vec3, f32)>,
    /// The seconds by which the picture is behind the last tick.
    pub lag: f32,
    pub colors: bool,
    /// The sorted bits of the entities that are left out.
    pub hidden: Vec<u64>,
}

impl View {
    /// The floats of an instance: three rows of a matrix, and perhaps a colour.
    pub fn stride(&self) -> usize {
        if self.colors { 16 } else { 12 }
    }
}

/// Some instances of one mesh, and the corners of a box around them.
#[derive(Clone)]
struct Part {
    /// It keeps its length from frame to frame, and only the first `used` count.
    floats: Vec<f32>,
    used: usize,
    corners: [Vec3A; 2],
}

const NOWHERE: [Vec3A; 2] = [Vec3A::INFINITY, Vec3A::NEG_INFINITY];

/// What one thread packs: a part for each mesh, and the number of any mesh that is missing.
#[derive(Default)]
pub struct Share {
    parts: Vec<Part>,
    missing: Option<u32>,
}

type Drawn =
    (Entity, &'static Position, &'static Look, Option<&'static Velocity>, Option<&'static Heading>);

type Block<'a> = (
    &'a [Entity],
    SplitSlice<'a, Position>,
    SplitSlice<'a, Look>,
    Option<SplitSlice<'a, Velocity>>,
    Option<SplitSlice<'a, Heading>>,
);
type Lane = [f32; BLOCK_ROWS];

fn key<T: Component, F: 'static>(path: &str) -> FieldKey<T, F> {
    FieldKey::new(path).expect("the component has the field")
}

static POSITION: LazyLock<[FieldKey<Position, f32>; 3]> =
    LazyLock::new(|| ["0.x", "0.y", "0.z"].map(key));
static VELOCITY: LazyLock<[FieldKey<Velocity, f32>; 3]> =
    LazyLock::new(|| ["0.x", "0.y", "0.z"].map(key));
static HEADING: LazyLock<[FieldKey<Heading, f32>; 2]> = LazyLock::new(|| ["0.x", "0.y"].map(key));
static LOOK: LazyLock<(FieldKey<Look, u32>, FieldKey<Look, f32>)> =
    LazyLock::new(|| (key("mesh"), key("scale")));
static COLOR: LazyLock<[FieldKey<Look, f32>; 4]> =
    LazyLock::new(|| ["color.r", "color.g", "color.b", "color.a"].map(key));

/// Fills the shares, in the order of iteration. It fails, after doing the rest, if an entity's mesh is missing.
pub fn pack(world: &mut World, shapes: &[Shape], view: &View, shares: &mut Vec<Share>) -> Result {
    let executor = world.executor().clone();
    let drawn = world.query::<Drawn>();
    let blocks: Vec<_> = drawn.slices().collect();
    let count = (blocks.len() / BLOCKS_PER_SHARE).clamp(1, executor.threads());
    shares.resize_with(count, Share::default);
    executor.for_each(shares, |number, share| {
        share.clear(shapes.len());
        let mut near = Near::EMPTY;
        for block in &blocks[blocks.len() * number / count..blocks.len() * (number + 1) / count] {
            executor.simd().run(
                #[inline(always)]
                || {
                    near.fetch(block, shapes, view.lag);
                    near.place(&view.planes);
                },
            );
            near.hide(block.0, &view.hidden);
            near.put(block, view, share);
        }
    });
    match shares.iter().find_map(|share| share.missing) {
        Some(mesh) => {
            Err(format!("a `Look.mesh` is {mesh}, and has to be below {}", shapes.len()).into())
        }
        None => Ok(()),
    }
}

/// The number of floats that were packed for a mesh, and the corners of a box around its instances.
pub fn total(shares: &[Share], mesh: usize) -> (usize, [Vec3; 2]) {
    let (mut floats, [mut min, mut max]) = (0, NOWHERE);
    for Part { used, corners, .. } in shares.iter().map(|share| &share.parts[mesh]) {
        (floats, min, max) = (floats + used, min.min(corners[0]), max.max(corners[1]));
    }
    (floats, [min.into(), max.into()])
}

/// Joins the parts of each mesh in a buffer that has room for them. A thread tends to copy the share that it packed.
pub fn gather(executor: &Executor, shares: &[Share], mut buffers: Vec<&mut [f32]>) {
    let mut places: Vec<Vec<_>> = Vec::new();
    for share in shares {
        let each = buffers.iter_mut().zip(&share.parts);
        places.push(
            each.map(|(rest, part)| rest.split_off_mut(..part.used).expect("there is room"))
                .collect(),
        );
    }
    executor.for_each(&mut places, |number, places| {
        for (place, part) in places.iter_mut().zip(&shares[number].parts) {
            place.copy_from_slice(&part.floats[..part.used]);
        }
    });
}

/// What is worked out for a block. Rows past its end hold leftovers.
struct Near {
    at: [Lane; 3],
    ahead: [Lane; 3],
    /// The stretch, the lift and the reach of each row's shape, scaled.
    shape: [Lane; 5],
    /// The three rows of each matrix.
    matrix: [Lane; 12],
    seen: [u32; BLOCK_ROWS],
}

impl Near {
    const EMPTY: Self = {
        let zero = [0.0; BLOCK_ROWS];
        Self {
            at: [zero; 3],
            ahead: [zero; 3],
            shape: [zero; 5],
            matrix: [zero; 12],
            seen: [0; BLOCK_ROWS],
        }
    };

    #[inline(always)]
    fn fetch(
        &mut self,
        (entities, positions, looks, velocities, headings): &Block,
        shapes: &[Shape],
        lag: f32,
    ) {
        let len = entities.len();
        for axis in 0..3 {
            let ahead = &mut self.ahead[axis][..len];
            match velocities {
                Some(velocities) => ahead.copy_from_slice(velocities.field(VELOCITY[axis])),
                None => ahead.fill(0.0),
            }
            for ((at, now), speed) in
                self.at[axis].iter_mut().zip(positions.field(POSITION[axis])).zip(ahead)
            {
                *at = now - *speed * lag;
            }
        }
        if let Some(headings) = headings {
            self.ahead[0][..len].copy_from_slice(headings.field(HEADING[0]));
            self.ahead[1].fill(0.0);
            self.ahead[2][..len].copy_from_slice(headings.field(HEADING[1]));
        }
        let (meshes, scales) = (looks.field(LOOK.0), looks.field(LOOK.1));
        let mut first = 0;
        for run in meshes.chunk_by(|one, next| one == next) {
            let Shape { stretch, lift, reach, .. } =
                shapes.get(run[0] as usize).copied().unwrap_or_default();
            for (lane, factor) in
                self.shape.iter_mut().zip([stretch.x, stretch.y, stretch.z, lift, reach])
            {
                let scales = &scales[first..first + run.len()];
                lane[first..]
                    .iter_mut()
                    .zip(scales)
                    .for_each(|(scaled, scale)| *scaled = factor * scale);
            }
            first += run.len();
        }
    }

    #[inline(always)]
    fn place(&mut self, planes: &[(Vec3, f32)]) {
        let of =
            |lanes: &[Lane; 3], row: usize| Vec3::new(lanes[0][row], lanes[1][row], lanes[2][row]);
        for row in 0..BLOCK_ROWS {
            let [right, up, back] = axes(of(&self.ahead, row));
            let origin = of(&self.at, row) + up * self.shape[3][row];
            let columns = [
                right * self.shape[0][row],
                up * self.shape[1][row],
                back * self.shape[2][row],
                origin,
            ];
            for (column, Vec3 { x, y, z }) in columns.into_iter().enumerate() {
                (
                    self.matrix[column][row],
                    self.matrix[4 + column][row],
                    self.matrix[8 + column][row],
                ) = (x, y, z);
            }
            self.shape[4][row] = self.shape[4][row].abs();
            self.seen[row] = (origin.element_sum() + self.shape[4][row]).is_finite().into();
        }
        for &(normal, distance) in planes {
            for row in 0..BLOCK_ROWS {
                self.seen[row] &=
                    u32::from(normal.dot(of(&self.at, row)) - distance <= self.shape[4][row]);
            }
        }
    }

    fn hide(&mut self, entities: &[Entity], hidden: &[u64]) {
        if !hidden.is_empty() {
            for (seen, entity) in self.seen.iter_mut().zip(entities) {
                *seen &= u32::from(hidden.binary_search(&entity.to_bits()).is_err());
            }
        }
    }

    fn put(&self, (_, _, looks, ..): &Block, view: &View, share: &mut Share) {
        let (colors, stride, mut end) = (COLOR.map(|key| looks.field(key)), view.stride(), 0);
        for run in looks.field(LOOK.0).chunk_by(|one, next| one == next) {
            let first = end;
            end += run.len();
            let Some(part) = share.parts.get_mut(run[0] as usize) else {
                share.missing = Some(run[0]);
                continue;
            };
            let most = part.used + run.len() * stride;
            if part.floats.len() < most {
                part.floats.resize(most, 0.0);
            }
            let (floats, mut used, [mut min, mut max]) =
                (&mut part.floats[..], part.used, part.corners);
            for row in (first..end.min(BLOCK_ROWS)).filter(|&row| self.seen[row] != 0) {
                let (matrix, color) = floats[used..used + stride].split_at_mut(12);
                matrix.iter_mut().zip(&self.matrix).for_each(|(to, lane)| *to = lane[row]);
                if let Some(color) = color.first_chunk_mut::<4>() {
                    color.iter_mut().zip(&colors).for_each(|(to, lane)| *to = lane[row]);
                }
                let at = Vec3A::new(self.at[0][row], self.at[1][row], self.at[2][row]);
                let reach = self.shape[4][row];
                (used, min, max) = (used + stride, min.min(at - reach), max.max(at + reach));
            }
            (part.used, part.corners) = (used, [min, max]);
        }
    }
}

impl Share {
    fn clear(&mut self, meshes: usize) {
        self.missing = None;
        self.parts.resize(meshes, Part { floats: Vec::new(), used: 0, corners: NOWHERE });
        for part in &mut self.parts {
            (part.used, part.corners) = (0, NOWHERE);
        }
    }
}
