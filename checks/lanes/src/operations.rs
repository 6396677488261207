//! Each operation against its scalar form: on every pair of edge values, and on random ones.

use std::fmt::Debug;

use swathe::math::{self, glam::Quat};
use swathe::prelude::*;

use crate::target::{Real, levels, marked, run, same, world_at};

const RANDOM_ROWS: usize = 20_000;

trait Sample: Copy + Debug {
    fn edges() -> Vec<Self>;
    fn random(random: &mut Random) -> Self;
}

fn bits(random: &mut Random) -> u64 {
    u64::from(random.u32()) << 32 | u64::from(random.u32())
}

macro_rules! integer_samples {
    ($($ty:ident)+) => {$(
        impl Sample for $ty {
            fn edges() -> Vec<Self> {
                let near = [0, 1, 3, 7, 8, 15, 16, 24, 31, 32, 48, 53, 63].map(|power| (1u64 << power) as Self);
                let around = near.into_iter().flat_map(|n| [n.wrapping_sub(1), n, n.wrapping_add(1)]);
                around.flat_map(|n| [n, n.wrapping_neg()]).collect()
            }

            fn random(random: &mut Random) -> Self {
                (bits(random) as i64 >> random.below(64)) as Self
            }
        }
    )+};
}

integer_samples!(i8 u8 i16 u16 i32 u32 i64 u64 usize);

macro_rules! float_samples {
    ($($ty:ident)+) => {$(
        impl Sample for $ty {
            fn edges() -> Vec<Self> {
                let near = [0.0, 0.5, 1.0, 2.5, 255.0, 32767.5, 8388608.0, 2147483648.0, 4294967296.0, 4503599627370496.0, 1.8446744073709552e19];
                let around = near.into_iter().flat_map(|x: Self| [x.next_down(), x, x.next_up()]);
                around.chain([Self::MAX, Self::INFINITY, Self::NAN]).flat_map(|x| [x, -x]).collect()
            }

            fn random(random: &mut Random) -> Self {
                match random.below(200) {
                    0 => Self::from_bits(bits(random) as _),
                    1..40 => random.below(41) as Self * 0.25 - 5.0,
                    _ => bits(random) as i64 as Self / (1u64 << (44 + random.below(20))) as Self,
                }
            }
        }
    )+};
}

float_samples!(f32 f64);

macro_rules! vector_samples {
    ($($ty:ident)+) => {$(
        impl Sample for $ty {
            fn edges() -> Vec<Self> {
                let (parts, mut random) = ([0.0, -0.0, 0.0, 1.0, -1.0, 1e-25, 1e25, f32::INFINITY, f32::NAN], Random::new(1));
                let pick = |kinds| Self::from_array(std::array::from_fn(|_| parts[random.below(kinds) as usize]));
                [2, 2, 2, 5, 9].repeat(12).into_iter().map(pick).collect()
            }

            fn random(random: &mut Random) -> Self {
                Self::from_array(std::array::from_fn(|_| random.between(-2.0, 2.0)))
            }
        }
    )+};
}

vector_samples!(Vec2 Vec3 Quat);

/// Whole groups of rows. Random rows come in runs that are all small too, since a group takes a slow path if any lane needs it.
fn inputs<A: Sample, C: Sample>(small: impl Fn(A) -> bool) -> Vec<(A, A, C)> {
    let (mut random, edges, thirds) = (Random::new(5), A::edges(), C::edges());
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    let mut rows: Vec<_> =
        pairs.map(|(a, b)| (a, b, thirds[random.below(thirds.len() as u32) as usize])).collect();
    rows.extend(rows.clone().into_iter().filter(|&(a, b, _)| small(a) && small(b)));
    let total = (rows.len() + RANDOM_ROWS).next_multiple_of(16);
    while rows.len() < total {
        let row = (A::random(&mut random), A::random(&mut random), C::random(&mut random));
        rows.extend((rows.len() / 64 % 2 == 0 || (small(row.0) && small(row.1))).then_some(row));
    }
    rows
}

/// Defines `check`, which compares each expression of `a`, `b` and `c` on lanes with the same one in plain code.
macro_rules! operations {
    ($module:ident($a:ident, $b:ident: $A:ty, $c:ident: $C:ty) if $small:expr; $($name:ident: $out:ty = $value:expr;)+) => {
        #[allow(unused_comparisons, unused_variables)]
        mod $module {
            use super::*;

            #[derive(Component, Clone, Copy)]
            #[component(split)]
            struct Input($A, $A, $C);

            #[derive(Component, Clone, Copy, Default)]
            #[component(split)]
            struct Output { $($name: $out),+ }

            #[kernel(lanes)]
            fn compute(input: &Input, output: &mut Output) {
                let Input($a, $b, $c) = *input;
                $(output.$name = $value;)+
            }

            pub fn check() {
                for level in levels() {
                    let mut world = world_at(level);
                    let rows = inputs::<$A, $C>($small).into_iter();
                    world.spawn_batch(rows.map(|(a, b, c)| (Input(a, b, c), Output::default())));
                    assert_eq!(run(&mut world, marked!(compute), 1), 1.0, "{} at {level}", stringify!($module));
                    for (input, got) in world.query::<(&Input, &Output)>() {
                        let (mut wanted, Input(a, b, c)) = (Output::default(), *input);
                        compute(&input, &mut wanted);
                        $(same(concat!(stringify!($module), " ", stringify!($name)), &(a, b, c, level), &got.$name, &wanted.$name);)+
                    }
                }
            }
        }
    };
}

macro_rules! integers {
    ($module:ident $T:ident $U:ident, $a:ident $b:ident $c:ident $($own:tt)*) => {
        operations! { $module($a, $b: $T, $c: u32) if |n: $T| (n as i128).abs() < 1 << 47;
            arithmetic: [$T; 5] = [$a + $b, $a - $b, $a * $b, $a & $b | $a ^ !$b, $a.wrapping_neg()];
            division: Option<[$T; 4]> = match $a.checked_div($b) {
                Some(_) => Some([$a / $b, $a % $b, $a.div_euclid($b), $a.rem_euclid($b)]),
                None => None,
            };
            by_constants: [$T; 3] = [$a / 7, $a % 100, $a / 1];
            shifts: [$T; 6] = [$a << $c, $a >> $c, $a << 3, $a >> 5u8, $a.rotate_left($c), $a.rotate_right($c)];
            comparisons: [bool; 6] = [$a == $b, $a != $b, $a < $b, $a <= $b, $a > $b, $a >= $b];
            order: i8 = $a.cmp(&$b) as i8;
            extremes: [$T; 3] = [$a.min($b), $a.max($b), if $b <= 100 { $a.clamp($b, 100) } else { 0 }];
            saturating: [$T; 3] = [$a.saturating_add($b), $a.saturating_sub($b), $a.saturating_mul($b)];
            checked: [Option<$T>; 4] = [$a.checked_add($b), $a.checked_sub($b), $a.checked_mul($b), $a.checked_rem($b)];
            difference: $U = $a.abs_diff($b);
            powers: ($T, $T, u32) = ($a.pow($c % 70), if $a >= 0 { $a.isqrt() } else { 0 }, if $a > 0 { $a.ilog2() } else { 0 });
            counts: [u32; 3] = [$a.count_ones(), $a.leading_zeros(), $a.trailing_zeros()];
            to_narrow: (i8, u8, i16, u16) = ($a as i8, $a as u8, $a as i16, $a as u16);
            to_wide: (i32, u32, i64, u64, usize) = ($a as i32, $a as u32, $a as i64, $a as u64, $a as usize);
            to_float: (f32, Real, f32) = ($a as f32, $a as Real, ($a as i16 as $T) as f32);
            tried: (Option<i8>, Option<u32>, Option<i64>, Option<u64>) = (i8::try_from($a).ok(), u32::try_from($a).ok(), i64::try_from($a).ok(), u64::try_from($a).ok());
            fixed_point: i32 = (($a as i32 as i64 * $b as i32 as i64) >> 16) as i32;
            from_bool: ($T, $T) = (($a < $b) as $T, $T::from($a == $b));
            $($own)*
        }
    };
}

macro_rules! signed {
    ($($module:ident $T:ident $U:ident),+) => {$(
        integers!($module $T $U, a b c signs: ($T, $T, $T, $U, bool, bool) = (-a, a.abs(), a.signum(), a.unsigned_abs(), a.is_positive(), a.is_negative()););
    )+};
}

macro_rules! unsigned {
    ($($module:ident $T:ident),+) => {$(
        integers!($module $T $T, a b c multiples: ($T, bool, bool) = (if b > 0 { a.div_ceil(b) } else { 0 }, a.is_multiple_of(b), a.is_power_of_two()););
    )+};
}

signed!(of_i8 i8 u8, of_i16 i16 u16, of_i32 i32 u32, of_i64 i64 u64);
unsigned!(of_u8 u8, of_u16 u16, of_u32 u32, of_u64 u64, of_usize usize);

pub fn integer_operations_equal_their_scalar_forms() {
    [of_i8::check, of_i16::check, of_i32::check, of_i64::check].iter().for_each(|check| check());
    [of_u8::check, of_u16::check, of_u32::check, of_u64::check, of_usize::check]
        .iter()
        .for_each(|check| check());
}

macro_rules! floats {
    ($($module:ident $T:ident),+) => {$(
        operations! { $module(a, b: $T, c: $T) if |x: $T| (1e-3..1e3).contains(&x.abs());
            arithmetic: [$T; 8] = [a + b, a - b, a * b, a / b, -a, a.sqrt(), a.recip(), a.mul_add(b, c)];
            remainders: [$T; 4] = [a % b, a.rem_euclid(b), a.div_euclid(b), a % 6.2831855];
            rounding: [$T; 5] = [a.floor(), a.ceil(), a.round(), a.trunc(), a.fract()];
            signs: ([$T; 3], bool, bool) = ([a.abs(), a.signum(), a.copysign(b)], a.is_sign_negative(), a.is_sign_positive());
            // Of two zeros Rust may give either, and does give both in one program. Adding 0 makes them one.
            extremes: [$T; 4] = [a.min(b) + 0.0, a.max(b) + 0.0, a.max(0.0) + 0.0, a.min(1.0)];
            clamped: $T = if b <= c { a.clamp(b, c) } else { 0.0 };
            comparisons: [bool; 6] = [a == b, a != b, a < b, a <= b, a > b, a >= b];
            order: (i8, Option<i8>) = (a.total_cmp(&b) as i8, a.partial_cmp(&b).map(|order| order as i8));
            classes: [bool; 3] = [a.is_nan(), a.is_finite(), a.is_infinite()];
            angles: [$T; 8] = [a.sin(), a.cos(), a.tan(), a.atan2(b), a.acos(), a.sin_cos().1, a.to_degrees(), a.to_radians()];
            powers: [$T; 9] = [a.exp(), a.ln(), a.powf(b), a.powf(2.0), a.powi(3), a.powi(b as i8 as i32), a.hypot(b), a.midpoint(b), a.log2()];
            to_narrow: (i8, u8, i16, u16) = (a as i8, a as u8, a as i16, a as u16);
            to_wide: (i32, u32, i64, u64, usize) = (a as i32, a as u32, a as i64, a as u64, a as usize);
            to_float: (f32, Real, $T) = (a as f32, a as Real, $T::from_bits(a.to_bits() ^ 1));
        }
    )+};
}

floats!(of_f32 f32, of_real Real);

pub fn float_operations_equal_their_scalar_forms() {
    of_f32::check();
    of_real::check();
}

macro_rules! vectors {
    ($module:ident $V:ident, $a:ident $b:ident $c:ident $($own:tt)+) => {
        operations! { $module($a, $b: $V, $c: f32) if |_| true;
            operators: [$V; 6] = [$a + $b, $a - $b, $a * $b, $a / $b, $a % $b, -$a];
            with_floats: [$V; 8] = [$a + $c, $c + $a, $a - $c, $c - $a, $a * $c, $c * $a, $a / $c, $c / $a];
            assigned: $V = { let mut v = $a; v += $b; v *= $c; v -= $a; v /= 2.0; v };
            each: [$V; 8] = [$a.abs(), $a.signum(), $a.floor(), $a.ceil(), $a.round(), $a.trunc(), $a.fract(), $a.recip()];
            extremes: ([$V; 4], f32, f32) = ([$a.copysign($b), $a.min($b), $a.max($b), $a.clamp($b, $V::ONE)], $a.min_element(), $a.max_element());
            built: [$V; 5] = [$V::splat($c), $V::from($a.to_array()), $a.with_x($c).with_y(2.0), $a.rem_euclid($b), $a.mul_add($b, $a)];
            lengths: [f32; 7] = [$a.dot($b), $a.length(), $a.length_squared(), $a.length_recip(), $a.distance($b), $a.distance_squared($b), $a.element_sum()];
            tests: [bool; 5] = [$a == $b, $a.is_finite(), $a.is_nan(), $a.is_normalized(), $a.abs_diff_eq($b, $c)];
            directions: ([$V; 3], Option<$V>, ($V, f32)) = ([$a.normalize(), $a.normalize_or($b), $a.normalize_or_zero()], $a.try_normalize(), $a.normalize_and_length());
            projections: [$V; 5] = [$a.project_onto($b), $a.reject_from($b), $a.project_onto_normalized($b), $a.reject_from_normalized($b), $a.reflect($b)];
            blends: [$V; 3] = [$a.lerp($b, $c), $a.midpoint($b), $a.move_towards($b, $c)];
            clamped: [$V; 3] = [$a.clamp_length_max($c), $a.clamp_length_min($c), $a.clamp_length(0.5, $c)];
            $($own)+
        }
    };
}

vectors!(of_vec2 Vec2, a b c
    planar: ([Vec2; 3], f32, Vec3) = ([a.perp(), a.rotate(b), Vec2::from_angle(c)], a.perp_dot(b), a.extend(c));
    angles: (f32, f32) = (a.to_angle(), a.angle_to(b));
);
vectors!(of_vec3 Vec3, a b c
    spatial: ([Vec3; 3], Vec2, f32) = ([a.cross(b), a.any_orthonormal_vector(), a.with_z(c)], a.truncate(), a.angle_between(b));
);

operations! { of_rotations(a, b: Quat, c: Vec3) if |_| true;
    products: (Quat, Vec3, Quat) = (a * b, a * c, (a + b) * c.x - b / c.y);
    lengths: ([f32; 3], Quat) = ([a.dot(b), a.length(), a.length_squared()], a.normalize());
    opposites: [Quat; 3] = [a.inverse(), a.conjugate(), -a];
    blends: (Quat, Quat) = (a.lerp(b, c.x), a.slerp(b, 0.25));
    turns: [Quat; 5] = [Quat::from_axis_angle(c, a.x), Quat::from_scaled_axis(c), Quat::from_rotation_x(c.x), Quat::from_rotation_y(c.x), Quat::from_rotation_z(c.x)];
    plain: ([Rot3; 4], Vec3) = {
        let (p, q) = (Rot3::from(a), Rot3::from(b));
        ([p * q, p.lerp(q, c.x).inverse(), Rot3::from_axis_angle(c, a.w), Rot3::from_rotation_arc(c, a.xyz())], p * c)
    };
    affine: Vec3 = {
        let frame = Affine::from_scale_rotation_translation(c, a.into(), b.xyz());
        (frame * frame.inverse()).transform_point(c)
    };
}

operations! { of_ivec2(a, b: Vec2, c: u8) if |_| true;
    cast: IVec2 = a.as_ivec2();
    methods: ([IVec2; 15], [i32; 5], Vec2, bool) = {
        let near = |point: Vec2| (point * 9.0).as_ivec2().clamp(IVec2::splat(-99), IVec2::new(99, 98));
        let (p, q) = (near(a), near(b));
        let (by, mut sum) = (q * 2 + 1, p);
        sum += q;
        let operators = [sum, p - q, p * q, p / by, p % by, -p, i32::from(c) - p, p / 3];
        let [s, t, u, v, w, x, y, z] = operators;
        (
            [s, t, u, v, w, x, y, z, p.abs(), p.signum(), p.perp(), p.min(q), p.max(q), p.div_euclid(by), p.rem_euclid(by)],
            [p.min_element(), p.max_element(), p.element_sum(), p.dot(q), p.distance_squared(q)],
            p.as_vec2(),
            p / 8 == q / 8,
        )
    };
}

pub fn vector_and_rotation_methods_equal_glams() {
    of_ivec2::check();
    of_vec2::check();
    of_vec3::check();
    of_rotations::check();
}

operations! { of_maths(a, b: f32, c: u64) if |_| true;
    functions: [f32; 4] = [math::sin(a), math::cos(a), math::atan2(a, b), math::exp(a)];
    draws: (u32, u32, f32, f32, bool) = {
        let mut random = Random::new(c).key(c >> 7);
        (random.u32(), random.below(c as u32), random.f32(), random.between(a, b), random.chance(0.3))
    };
    points: (Vec2, Vec3, Vec3) = {
        let mut random = Random::new(c);
        (random.unit_vec2(), random.unit_vec3(), random.in_box(Vec3::ZERO, Vec3::splat(b)))
    };
}

pub fn exact_maths_and_random_numbers_equal_their_scalar_forms() {
    of_maths::check();
}
