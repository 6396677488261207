//! The stated error bounds, agreement with glam, and fixed bits.

use swathe::math::glam::{Affine3A, Mat4, Quat};
use swathe::math::{atan2, cos, exp, sin, sin_cos};
use swathe::prelude::*;

/// Floats of both signs up to `limit`, spread evenly over their bits.
fn floats(limit: f32) -> impl Iterator<Item = f32> {
    (0..=limit.to_bits()).step_by(1009).map(f32::from_bits).flat_map(|x| [x, -x])
}

#[test]
fn sin_and_cos_keep_their_bounds() {
    for x in floats(f32::MAX) {
        let ((sin, cos), exact) = (sin_cos(x), f64::from(x));
        assert!(sin.abs() <= 1.0 && cos.abs() <= 1.0, "{x}");
        if x.abs() <= 1e5 {
            let error =
                (f64::from(sin) - exact.sin()).abs().max((f64::from(cos) - exact.cos()).abs());
            assert!(error <= if x.abs() <= 1e4 { 1.2e-7 } else { 2e-6 }, "{x}: {error}");
        }
    }
    assert!([f32::NAN, f32::INFINITY].iter().all(|&x| sin(x).is_nan() && cos(-x).is_nan()));
}

#[test]
fn exp_keeps_its_bound() {
    for x in floats(f32::MAX) {
        let (ours, exact) = (f64::from(exp(x)), f64::from(x).exp());
        match exact as f32 {
            f32::INFINITY => assert_eq!(ours, f64::INFINITY),
            _ => assert!((ours - exact).abs() <= exact * 1.5e-7 + 1.5e-45, "{x}"),
        }
    }
    assert!(exp(f32::NAN).is_nan() && exp(0.0) == 1.0 && exp(f32::NEG_INFINITY) == 0.0);
}

#[test]
fn atan2_keeps_its_bound_and_its_special_cases() {
    let special = [0.0, 1e-45, 1.0, f32::MAX, f32::INFINITY].into_iter().flat_map(|x| [x, -x]);
    let special = special
        .clone()
        .flat_map(|y| special.clone().map(move |x| Vec2::new(x, y)))
        .collect::<Vec<_>>();
    let mut random = Random::new(1);
    let points = (0..1_000_000).map(|_| random.unit_vec2() * exp(random.between(-80.0, 80.0)));
    for Vec2 { x, y } in points.chain(special) {
        let (ours, exact) = (f64::from(atan2(y, x)), f64::from(y).atan2(x.into()));
        assert!((ours - exact).abs() <= 4e-7, "{y} {x}");
        assert_eq!(ours.is_sign_negative(), exact.is_sign_negative());
    }
    assert!(atan2(f32::NAN, 1.0).is_nan() && atan2(0.0, f32::NAN).is_nan());
}

#[test]
fn rotations_and_transforms_agree_with_glam() {
    let mut random = Random::new(2);
    for _ in 0..2000 {
        let [axis, from, to] = [(); 3].map(|()| random.unit_vec3());
        let angle = random.between(-7.0, 7.0);
        let (a, b) = (Rot3::from_axis_angle(axis, angle), Rot3::from_rotation_arc(from, to));
        let (qa, qb) = (Quat::from_axis_angle(axis, angle), Quat::from(b));
        assert!(
            Quat::from(a * b).abs_diff_eq(qa * qb, 1e-5) && (a * to).abs_diff_eq(qa * to, 1e-5)
        );
        assert!(Quat::from(a.lerp(b, 0.3)).abs_diff_eq(qa.lerp(qb, 0.3), 1e-5));
        assert!((b * from).abs_diff_eq(to, 1e-4) && (b.inverse() * to).abs_diff_eq(from, 1e-4));
        assert!((Rot3::from_rotation_arc(from, -from) * from).abs_diff_eq(-from, 1e-5));

        let scale = random.in_box(Vec3::splat(0.5), Vec3::splat(2.0));
        let ours = Affine::from_scale_rotation_translation(scale, a, to);
        let theirs = Affine3A::from_scale_rotation_translation(scale, qa, to);
        assert!(Affine3A::from(ours * ours).abs_diff_eq(theirs * theirs, 1e-4));
        assert!(Mat4::from(ours.inverse()).abs_diff_eq(theirs.inverse().into(), 1e-4));
        assert_eq!(Affine::from(Affine3A::from(ours)), ours);
    }
}

#[test]
fn neighbouring_keys_give_even_and_unrelated_numbers() {
    let mut pairs = [0u32; 256];
    let first = |tick: u64, key: u64| Random::new(0).key(tick).key(key).below(16);
    for n in 0..256_000 {
        let (tick, key) = (n / 1000, n % 1000 * 2);
        pairs[(first(tick, key) * 16 + first(tick, key + 1)) as usize] += 1;
    }
    let chi_squared: f64 = pairs.iter().map(|&n| (f64::from(n) - 1000.0).powi(2) / 1000.0).sum();
    assert!((180.0..340.0).contains(&chi_squared), "{chi_squared}");

    let mut random = Random::new(5);
    let mean = (0..100_000).map(|_| random.unit_vec3()).sum::<Vec3>() / 100_000.0;
    assert!(mean.length() < 0.01 && random.below(0) == 0);
}

/// Replays and saved games rest on these bits, so they may never change.
#[test]
fn the_bits_are_the_same_on_every_platform() {
    let mut random = Random::new(42);
    let mut hash = 0u64;
    for _ in 0..10_000 {
        let (x, y) = (random.between(-50.0, 50.0), random.between(-50.0, 50.0));
        let turned = Rot3::from_axis_angle(random.unit_vec3(), x) * Vec3::new(x, y, 1.0);
        for value in [sin(x), cos(y), atan2(y, x), exp(x), turned.x, turned.y, turned.z] {
            hash = (hash.rotate_left(5) ^ u64::from(value.to_bits())).wrapping_mul(0x100_0000_01b3);
        }
    }
    assert_eq!(hash, 12_271_363_315_974_413_874);
}
