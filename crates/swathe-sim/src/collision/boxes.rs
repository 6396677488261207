//! Where solids touch a box, in the space of that box. Normals point into it.

use swathe::prelude::*;

use super::narrow_phase::{Core, PARALLEL, Touch, nearest_points};
use crate::Pose;

#[inline(always)]
fn sign(value: f32) -> f32 {
    if value < 0.0 { -1.0 } else { 1.0 }
}

#[inline(always)]
fn signs(vector: Vec3) -> Vec3 {
    vector.map(sign)
}

/// From the nearest point of the box to a point.
#[inline(always)]
fn excess(point: Vec3, half: Vec3) -> Vec3 {
    Vec3::select(point.abs().cmpgt(half), point - half * signs(point), Vec3::ZERO)
}

pub fn sphere_box(centre: Vec3, radius: f32, half: Vec3) -> Touch {
    let (away, room) = (excess(centre, half), half - centre.abs());
    let (outwards, distance) = match away.length() {
        length if length > 1e-18 => (away / length, length),
        _ => (Vec3::AXES[room.min_position()] * signs(centre), -room[room.min_position()]),
    };
    let depth = radius - distance;
    Touch { point: centre - outwards * (radius - 0.5 * depth), normal: -outwards, depth }
}

/// How far along a segment it is nearest to the box. The slope of the squared distance only rises, and is straight
/// between the places where the segment passes the plane of a side.
fn nearest(core: &Core, half: Vec3) -> f32 {
    let sample = |along: f32| (along, excess(core.at(along), half).dot(core.axis));
    let (mut low, mut high) = (sample(-core.half), sample(core.half));
    if low.1 >= 0.0 || high.1 <= 0.0 {
        return if low.1 >= 0.0 { low.0 } else { high.0 };
    }
    for along in
        [-half, half].into_iter().flat_map(|side| ((side - core.middle) / core.axis).to_array())
    {
        if along > low.0 && along < high.0 {
            let here = sample(along);
            *if here.1 < 0.0 { &mut low } else { &mut high } = here;
        }
    }
    low.0 + (high.0 - low.0) * (low.1 / (low.1 - high.1))
}

/// The part of a segment that is over the sides which face along an axis. It is empty if the ends are swapped.
fn over_side(core: &Core, half: Vec3, axis: usize) -> [f32; 2] {
    let mut ends = [-core.half, core.half];
    for other in
        [(axis + 1) % 3, (axis + 2) % 3].into_iter().filter(|&other| core.axis[other].abs() > 1e-6)
    {
        let [enters, leaves] = [-1.0, 1.0].map(|side| {
            (side * sign(core.axis[other]) * half[other] - core.middle[other]) / core.axis[other]
        });
        ends = [
            if enters > ends[0] { enters } else { ends[0] },
            if leaves < ends[1] { leaves } else { ends[1] },
        ];
    }
    ends
}

/// The edge of a box along one of its axes that is furthest in a direction.
fn edge(pose: &Pose, half: Vec3, axis: usize, towards: Vec3) -> Core {
    let mut corner = half * signs(pose.rotation.inverse() * towards);
    corner[axis] = 0.0;
    Core {
        middle: pose.position + pose.rotation * corner,
        axis: pose.rotation * Vec3::AXES[axis],
        half: half[axis],
    }
}

/// Of some directions, the number of the one along which a solid overlaps the box least, that direction as it points
/// out of the box, and the overlap. A later one has to be clearly better.
fn least_overlap(
    directions: impl Iterator<Item = Vec3>,
    middle: Vec3,
    extent: impl Fn(Vec3) -> f32,
    half: Vec3,
) -> (usize, Vec3, f32) {
    let (mut best, clearly) =
        ((0, Vec3::Y, f32::INFINITY), 1e-5 * extent(Vec3::ONE).min(half.element_sum()));
    for (number, direction) in directions
        .enumerate()
        .filter(|(_, direction)| direction.length_squared() > 100.0 * PARALLEL)
    {
        let direction = direction.normalize() * sign(direction.dot(middle));
        let overlap = direction.abs().dot(half) + extent(direction) - direction.dot(middle);
        if overlap < best.2 - clearly {
            best = (number, direction, overlap);
        }
    }
    best
}

pub fn capsule_box(core: Core, radius: f32, half: Vec3, margin: f32, mut give: impl FnMut(Touch)) {
    let mut along = nearest(&core, half);
    let mut deepest = sphere_box(core.at(along), radius, half);
    if deepest.depth < -margin {
        return;
    }
    let sunk = radius - deepest.depth <= 1e-5 * (core.half + core.middle.abs().max_element());
    if sunk {
        let directions = Vec3::AXES.into_iter().chain(Vec3::AXES.map(|axis| axis.cross(core.axis)));
        let (number, outwards, overlap) = least_overlap(
            directions,
            core.middle,
            |direction| direction.dot(core.axis).abs() * core.half,
            half,
        );
        along = match number {
            0..3 => core
                .limit(over_side(&core, half, number)[usize::from(core.axis.dot(outwards) < 0.0)]),
            _ => nearest_points(&core, &edge(&Pose::default(), half, number - 3, outwards)).0,
        };
        let depth = overlap + radius;
        deepest = Touch {
            point: core.at(along) - outwards * (radius - 0.5 * depth),
            normal: -outwards,
            depth,
        };
        if number >= 3 {
            return give(deepest);
        }
    }
    give(deepest);
    // One that lies on a side needs a point at each end of what is over that, or it would rock.
    let ends = over_side(&core, half, deepest.normal.abs().max_position());
    for end in
        ends.into_iter().filter(|end| ends[0] <= ends[1] && (end - along).abs() > 0.1 * core.half)
    {
        let depth = deepest.depth + deepest.normal.dot(core.axis) * (end - along);
        let flat = Touch {
            point: core.at(end) + deepest.normal * (radius - 0.5 * depth),
            depth,
            ..deepest
        };
        let touch = if sunk { flat } else { sphere_box(core.at(end), radius, half) };
        give(Touch { depth: touch.depth.min(deepest.depth), ..touch });
    }
}

pub fn box_box(pose: &Pose, own: Vec3, half: Vec3, margin: f32, mut give: impl FnMut(Touch)) {
    let axes = Vec3::AXES.map(|axis| pose.rotation * axis);
    let edges = Vec3::AXES.into_iter().flat_map(|theirs| axes.map(|axis| theirs.cross(axis)));
    let extent = |direction: Vec3| Vec3::from(axes.map(|axis| axis.dot(direction).abs())).dot(own);
    let (number, outwards, depth) =
        least_overlap(Vec3::AXES.into_iter().chain(axes).chain(edges), pose.position, extent, half);
    if depth < -margin {
        return;
    }
    let (back, normal) = (pose.rotation.inverse(), -outwards);
    match number {
        0..3 => clip(pose, own, half, (outwards, depth), |point, depth| {
            give(Touch { point, normal, depth })
        }),
        3..6 => {
            let other = Pose { position: back * -pose.position, rotation: back };
            clip(&other, half, own, (back * normal, depth), |point, depth| {
                give(Touch { point: pose.position + pose.rotation * point, normal, depth })
            });
        }
        _ => {
            let (mine, theirs) = (
                edge(pose, own, number % 3, normal),
                edge(&Pose::default(), half, number / 3 - 2, outwards),
            );
            let (first, second) = nearest_points(&mine, &theirs);
            give(Touch { point: mine.at(first).midpoint(theirs.at(second)), normal, depth });
        }
    }
}

/// Gives the corners of what the facing side of a box at `pose` has over a side of this one.
fn clip(
    pose: &Pose,
    own: Vec3,
    half: Vec3,
    (outwards, deepest): (Vec3, f32),
    mut give: impl FnMut(Vec3, f32),
) {
    let (axis, facing) = (outwards.abs().max_position(), pose.rotation.inverse() * -outwards);
    let (side, mut corners, mut count) = (facing.abs().max_position(), [Vec3::ZERO; 8], 4);
    for (corner, turn) in
        corners.iter_mut().zip([[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]])
    {
        let mut local = own * signs(facing);
        local[(side + 1) % 3] *= turn[0];
        local[(side + 2) % 3] *= turn[1];
        *corner = pose.position + pose.rotation * local;
    }
    let (tip, slack) = (corners[0], 1e-5 * (own + half).element_sum());
    for (other, way) in
        [(1, 1.0), (1, -1.0), (2, 1.0), (2, -1.0)].map(|(step, way)| ((axis + step) % 3, way))
    {
        let (old, beyond) = (corners, |corner: Vec3| corner[other] * way - half[other] - slack);
        let old = &old[..std::mem::take(&mut count)];
        for (&from, &to) in old.iter().zip(old.iter().cycle().skip(1)) {
            let crossing = ((beyond(from) > 0.0) != (beyond(to) > 0.0))
                .then(|| from + (to - from) * (beyond(from) / (beyond(from) - beyond(to))));
            for corner in (beyond(from) <= 0.0).then_some(from).into_iter().chain(crossing) {
                corners[count.min(7)] = corner;
                count = (count + 1).min(8);
            }
        }
    }
    // Rounding can leave nothing, where only an edge is over an edge.
    if count == 0 {
        (corners[0], count) = (tip - excess(tip, half), 1);
    }
    corners[..count].sort_by(|a, b| a.dot(outwards).total_cmp(&b.dot(outwards)));
    for (number, &corner) in corners[..count].iter().enumerate() {
        let own = half[axis] - corner.dot(outwards);
        let depth = if number == 0 { deepest } else { own.min(deepest) };
        give(corner + outwards * (own - 0.5 * depth), depth);
    }
}
