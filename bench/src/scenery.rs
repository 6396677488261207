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
    let lean = Vec3::new(0.2, 0.5, -0.9);
    let rotation =
        Quat::from_vec4((random_vec3(index, 7) + lean).extend(1.5 + random(index, 8))).normalize();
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

/// Libraries round their matrices differently, so each of the twelve numbers is compared by a mean, to three digits. The
/// rotations of `pose` lean one way, so an inverse, a transpose or a swapped axis gives other means.
pub fn digest(matrices: impl Iterator<Item = [Vec3; 4]>) -> u64 {
    let (mut count, mut sums) = (0, [0f64; 12]);
    for matrix in matrices {
        let numbers = matrix.into_iter().flat_map(|axis| axis.to_array());
        sums.iter_mut()
            .zip(numbers)
            .for_each(|(sum, number)| *sum += f64::from(number + 2.0).abs());
        count += 1;
    }
    let text: String = sums.iter().map(|sum| format!("{:.2e}", sum / count as f64)).collect();
    text.bytes().fold(count, |hash, byte| mix(hash ^ u64::from(byte)))
}

/// The columns of a matrix.
pub fn columns(matrix: impl Into<glam::Affine3A>) -> [Vec3; 4] {
    matrix.into().to_cols_array_2d().map(Vec3::from)
}

#[test]
fn a_wrong_rotation_changes_the_digest() {
    let with = |change: fn(Quat) -> Quat| {
        let poses = (0..10_000).map(|index| pose(index, 100.0));
        digest(poses.map(|(place, turn, scale)| {
            columns(glam::Affine3A::from_scale_rotation_translation(scale, change(turn), place))
        }))
    };
    assert_eq!(with(|turn| turn), with(Quat::normalize));
    for wrong in [Quat::inverse, |_| Quat::IDENTITY, |turn| turn * Quat::from_rotation_x(0.05)] {
        assert_ne!(with(|turn| turn), with(wrong));
    }
}
