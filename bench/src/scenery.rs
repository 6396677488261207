//! What the workloads `cull` and `propagate_*` share.

use glam::{Mat4, Quat, Vec3, Vec4};

use crate::components::{mix, random, random_vec3};

pub const MESHES: usize = 8;
pub const MATERIALS: usize = 4;
pub const RADIUS: f32 = 1.0;
/// What each step adds to every translation.
pub const DRIFT: Vec3 = Vec3::new(0.001, 0.0, 0.0);

/// A translation within `reach` of the origin, a rotation and a scale.
pub fn pose(index: usize, reach: f32) -> (Vec3, Quat, Vec3) {
    let rotation =
        Quat::from_vec4(random_vec3(index, 7).extend(1.5 + random(index, 8))).normalize();
    (random_vec3(index, 9) * reach, rotation, Vec3::splat(1.0 + random(index, 10) * 0.01))
}

/// A mesh and a material, at random.
pub fn look(index: usize) -> (u32, u32) {
    let bits = mix(index as u64) as usize;
    ((bits % MESHES) as u32, (bits / MESHES % MATERIALS) as u32)
}

/// A right angle wide, in the middle of the things, so that it sees about a sixth of them.
pub fn camera() -> Mat4 {
    let depth = -1000.0 / 999.0;
    Mat4::from_cols(Vec4::X, Vec4::Y, Vec4::new(0.0, 0.0, depth, -1.0), Vec4::Z * depth)
}

/// Trees of 100 entities: a root with 99 children, or if `deep` a chain.
pub fn parent(index: usize, deep: bool) -> Option<usize> {
    (!index.is_multiple_of(100)).then(|| if deep { index - 1 } else { index - index % 100 })
}

/// Libraries round their matrices differently, so results are compared by a mean, to three digits.
pub fn digest(places: impl Iterator<Item = Vec3>) -> u64 {
    let (count, sum) = places
        .fold((0u64, 0.0), |(count, sum), place| (count + 1, sum + f64::from(place.length())));
    format!("{:.2e}", sum / count as f64)
        .bytes()
        .fold(count, |hash, byte| mix(hash ^ u64::from(byte)))
}
