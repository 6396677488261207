//! The methods of glam's types, `Option`, `Entity` and `Time`, restated as marked code.
//!
//! Each has the operations of the original in the same order, since the bits have to be the same. The tests of each against
//! its original catch a release of glam that changes one. Those that call the platform's maths go lane by lane, and have a second form for a
//! device, where floats need only be near.

use std::f32::consts::PI;

use glam::{IVec2, Quat, Vec2, Vec3};

use super::group::Group;
use super::number::Num;
use super::operators::{Call, name};
use crate::Entity;
use crate::raw::cpu::Vector;
use crate::raw::lanes::{Kind, Place, Varying};

#[diagnostic::do_not_recommend]
impl<S: Vector, K: Kind<S>> Call<S, { name("to_bits") }, (Place<'_, S, K, Self>,), u64> for Entity {
    #[inline(always)]
    fn call(_: &Group<S>, (id,): (Place<S, K, Self>,)) -> Varying<S, u64> {
        Num::of(&id.load()).bits_as().varying()
    }
}

swathe_derive::lane_forms! {
    impl Entity {
        fn index(self) -> u32 { self.to_bits() as u32 }
        fn generation(self) -> u32 { (self.to_bits() >> 32) as u32 }
    }


    impl bool {
        fn then_some<T>(self, value: T) -> Option<T> { if self { Some(value) } else { None } }
    }

    impl<T, E> Result<T, E> {
        fn ok(self) -> Option<T> { if let Ok(value) = self { Some(value) } else { None } }
        fn unwrap_or(self, default: T) -> T { self.ok().unwrap_or(default) }
    }

    impl<T> Option<T> {
        fn ok_or<E>(self, error: E) -> Result<T, E> { if let Some(value) = self { Ok(value) } else { Err(error) } }
        fn ok(self) -> Self { self }
        fn or(self, other: Self) -> Self { if self.is_some() { self } else { other } }
        fn take(&mut self) -> Self { std::mem::replace(self, None) }
        fn replace(&mut self, value: T) -> Self { std::mem::replace(self, Some(value)) }
        fn unwrap_or(self, default: T) -> T { self.unwrap_or_else(|| default) }
        fn unwrap_or_default(self) -> T where T: Default { self.unwrap_or(T::default()) }
    }
}

macro_rules! vector {
    ($V:ident $N:literal: $first:ident $($rest:ident)+) => {
        vector!(@ $V $N, $first [$($rest)+] [$first $($rest)+]);
    };
    (@ $V:ident $N:literal, $first:ident [$($rest:ident)+] [$($c:ident)+]) => {
        vector!(@operator $V f32 [$($c)+] Add add +);
        vector!(@operator $V f32 [$($c)+] Sub sub -);
        vector!(@operator $V f32 [$($c)+] Mul mul *);
        vector!(@operator $V f32 [$($c)+] Div div /);
        vector!(@operator $V f32 [$($c)+] Rem rem %);
        vector!(@each $V [$($c)+] neg abs signum floor ceil round trunc fract recip);

        swathe_derive::lane_forms! {
            impl From<[f32; $N]> for $V {
                fn from(array: [f32; $N]) -> Self { Self::from_array(array) }
            }

            impl $V {
                fn new($($c: f32),+) -> Self { Self { $($c),+ } }
                fn splat(all: f32) -> Self { Self { $($c: all),+ } }
                fn from_array([$($c),+]: [f32; $N]) -> Self { Self { $($c),+ } }
                fn to_array(&self) -> [f32; $N] { [$(self.$c),+] }
                fn with_x(self, x: f32) -> Self { Self { x, ..self } }
                fn with_y(self, y: f32) -> Self { Self { y, ..self } }
                fn element_sum(self) -> f32 { self.$first $(+ self.$rest)+ }
                fn dot(self, other: Self) -> f32 { (self * other).element_sum() }
                fn copysign(self, other: Self) -> Self { Self { $($c: self.$c.copysign(other.$c)),+ } }
                fn min(self, other: Self) -> Self { Self { $($c: if self.$c < other.$c { self.$c } else { other.$c }),+ } }
                fn max(self, other: Self) -> Self { Self { $($c: if self.$c > other.$c { self.$c } else { other.$c }),+ } }
                fn clamp(self, least: Self, most: Self) -> Self { self.max(least).min(most) }
                fn rem_euclid(self, other: Self) -> Self { Self { $($c: self.$c.rem_euclid(other.$c)),+ } }
                fn mul_add(self, by: Self, plus: Self) -> Self { Self { $($c: self.$c.mul_add(by.$c, plus.$c)),+ } }
                fn is_finite(self) -> bool { $(self.$c.is_finite())&+ }
                fn is_nan(self) -> bool { $(self.$c.is_nan())|+ }
                fn abs_diff_eq(self, other: Self, within: f32) -> bool { $(((self.$c - other.$c).abs() <= within))&+ }
                fn length_squared(self) -> f32 { self.dot(self) }
                fn length(self) -> f32 { self.dot(self).sqrt() }
                fn length_recip(self) -> f32 { 1.0 / self.length() }
                fn distance(self, other: Self) -> f32 { (self - other).length() }
                fn distance_squared(self, other: Self) -> f32 { (self - other).length_squared() }
                fn is_normalized(self) -> bool { (self.length_squared() - 1.0).abs() <= 2e-4 }
                fn normalize(self) -> Self { self * self.length_recip() }
                fn try_normalize(self) -> Option<Self> {
                    let scale = self.length_recip();
                    ((scale < f32::INFINITY) & (scale > 0.0)).then_some(self * scale)
                }
                fn normalize_or(self, fallback: Self) -> Self {
                    let scale = self.length_recip();
                    if (scale < f32::INFINITY) & (scale > 0.0) { self * scale } else { fallback }
                }
                fn normalize_or_zero(self) -> Self { self.normalize_or(Self::ZERO) }
                fn normalize_and_length(self) -> (Self, f32) {
                    match self.try_normalize() {
                        Some(direction) => (direction, self.length()),
                        None => (Self::X, 0.0),
                    }
                }
                fn project_onto(self, axis: Self) -> Self { axis * (self.dot(axis) / axis.dot(axis)) }
                fn project_onto_normalized(self, axis: Self) -> Self { axis * self.dot(axis) }
                fn reject_from(self, axis: Self) -> Self { self - self.project_onto(axis) }
                fn reject_from_normalized(self, axis: Self) -> Self { self - self.project_onto_normalized(axis) }
                fn reflect(self, normal: Self) -> Self { self - normal * (2.0 * self.dot(normal)) }
                fn lerp(self, end: Self, t: f32) -> Self { self * (1.0 - t) + end * t }
                fn midpoint(self, other: Self) -> Self { (self + other) * 0.5 }
                fn move_towards(self, goal: Self, step: f32) -> Self {
                    let distance = goal.distance(self);
                    if (distance <= step) | (distance <= 1e-4) { goal } else { self + (goal - self) / distance * step }
                }
                fn clamp_length_max(self, most: f32) -> Self {
                    if self.length_squared() > most * most { self / self.length() * most } else { self }
                }
                fn clamp_length_min(self, least: f32) -> Self {
                    if self.length_squared() < least * least { self / self.length() * least } else { self }
                }
                fn clamp_length(self, least: f32, most: f32) -> Self {
                    let (short, long) = (self.length_squared() < least * least, self.length_squared() > most * most);
                    if short | long { self / self.length() * if short { least } else { most } } else { self }
                }
            }
        }
    };
    (@operator $V:ident $N:ident [$($c:ident)+] $Trait:ident $name:ident $op:tt) => {
        swathe_derive::lane_forms! {
            impl $Trait for $V {
                fn $name(self, other: $V) -> $V { $V { $($c: self.$c $op other.$c),+ } }
            }

            impl $Trait<$N> for $V {
                fn $name(self, other: $N) -> $V { $V { $($c: self.$c $op other),+ } }
            }

            impl $Trait<$V> for $N {
                fn $name(self, other: $V) -> $V { $V { $($c: self $op other.$c),+ } }
            }
        }
    };
    (@each $V:ident $axes:tt $($name:ident)+) => { $(vector!(@one $V $axes $name);)+ };
    (@one $V:ident [$($c:ident)+] $name:ident) => {
        swathe_derive::lane_forms! {
            impl $V {
                fn $name(self) -> Self { Self { $($c: self.$c.$name()),+ } }
            }
        }
    };
}

vector!(Vec2 2: x y);
vector!(Vec3 3: x y z);

vector!(@operator IVec2 i32 [x y] Add add +);
vector!(@operator IVec2 i32 [x y] Sub sub -);
vector!(@operator IVec2 i32 [x y] Mul mul *);
vector!(@operator IVec2 i32 [x y] Div div /);
vector!(@operator IVec2 i32 [x y] Rem rem %);
vector!(@each IVec2 [x y] neg abs signum);

swathe_derive::lane_forms! {
    impl IVec2 {
        fn new(x: i32, y: i32) -> Self { Self { x, y } }
        fn splat(all: i32) -> Self { Self { x: all, y: all } }
        fn as_vec2(&self) -> Vec2 { Vec2 { x: self.x as f32, y: self.y as f32 } }
        fn min(self, other: Self) -> Self { Self { x: self.x.min(other.x), y: self.y.min(other.y) } }
        fn max(self, other: Self) -> Self { Self { x: self.x.max(other.x), y: self.y.max(other.y) } }
        fn clamp(self, least: Self, most: Self) -> Self { self.max(least).min(most) }
        fn min_element(self) -> i32 { self.x.min(self.y) }
        fn max_element(self) -> i32 { self.x.max(self.y) }
        fn element_sum(self) -> i32 { self.x + self.y }
        fn dot(self, other: Self) -> i32 { (self * other).element_sum() }
        fn length_squared(self) -> i32 { self.dot(self) }
        fn distance_squared(self, other: Self) -> i32 { (self - other).length_squared() }
        fn perp(self) -> Self { Self { x: -self.y, y: self.x } }
        fn div_euclid(self, by: Self) -> Self { Self { x: self.x.div_euclid(by.x), y: self.y.div_euclid(by.y) } }
        fn rem_euclid(self, by: Self) -> Self { Self { x: self.x.rem_euclid(by.x), y: self.y.rem_euclid(by.y) } }
    }
}

/// glam keeps a `Quat` in a register where the target has one, unless its `scalar-math` feature takes the alignment away.
/// Each of its versions adds in another order.
const REGISTER: bool = align_of::<Quat>() == 16
    && cfg!(any(target_feature = "sse2", target_arch = "aarch64", target_feature = "simd128"));
const NEON: bool = REGISTER && cfg!(target_arch = "aarch64");

swathe_derive::lane_forms! {
    impl Vec2 {
        fn min_element(self) -> f32 { if self.x < self.y { self.x } else { self.y } }
        fn max_element(self) -> f32 { if self.x > self.y { self.x } else { self.y } }
        fn extend(self, z: f32) -> Vec3 { Vec3 { x: self.x, y: self.y, z } }
        fn as_ivec2(&self) -> IVec2 { IVec2 { x: self.x as i32, y: self.y as i32 } }
        fn perp(self) -> Self { Self { x: -self.y, y: self.x } }
        fn perp_dot(self, other: Self) -> f32 { self.x * other.y - self.y * other.x }
        fn rotate(self, by: Self) -> Self { Self { x: self.x * by.x - self.y * by.y, y: self.y * by.x + self.x * by.y } }
        fn from_angle(angle: f32) -> Self {
            if __S::RECORDS { Self { x: angle.cos(), y: angle.sin() } } else { crate::each_lane(|| Self::from_angle(angle)) }
        }
        fn to_angle(self) -> f32 {
            if __S::RECORDS { self.y.atan2(self.x) } else { crate::each_lane(|| self.to_angle()) }
        }
        fn angle_to(self, other: Self) -> f32 {
            if __S::RECORDS { self.perp_dot(other).atan2(self.dot(other)) } else { crate::each_lane(|| self.angle_to(other)) }
        }
        fn rotate_towards(self, other: Self, most: f32) -> Self {
            if __S::RECORDS {
                let angle = self.angle_to(other);
                Self::from_angle(most.min(angle.abs()).max(angle.abs() - PI) * angle.signum()).rotate(self)
            } else { crate::each_lane(|| self.rotate_towards(other, most)) }
        }
    }

    impl Vec3 {
        fn min_element(self) -> f32 { Vec2::new(self.x, Vec2::new(self.y, self.z).min_element()).min_element() }
        fn max_element(self) -> f32 { Vec2::new(self.x, Vec2::new(self.y, self.z).max_element()).max_element() }
        fn with_z(self, z: f32) -> Self { Self { z, ..self } }
        fn truncate(self) -> Vec2 { Vec2 { x: self.x, y: self.y } }
        fn xy(self) -> Vec2 { Vec2 { x: self.x, y: self.y } }
        fn xz(self) -> Vec2 { Vec2 { x: self.x, y: self.z } }
        fn cross(self, b: Self) -> Self {
            let a = self;
            Self { x: a.y * b.z - a.z * b.y, y: a.z * b.x - a.x * b.z, z: a.x * b.y - a.y * b.x }
        }
        fn any_orthonormal_vector(self) -> Self {
            let Self { x, y, z } = self;
            let scale = -1.0 / (z.signum() + z);
            Self { x: x * y * scale, y: z.signum() + y * y * scale, z: -y }
        }
        fn angle_between(self, other: Self) -> f32 {
            if __S::RECORDS { self.cross(other).length().atan2(self.dot(other)) } else { crate::each_lane(|| self.angle_between(other)) }
        }
    }

    impl Quat {
        fn from_xyzw(x: f32, y: f32, z: f32, w: f32) -> Self {
            let mut quat = Self::IDENTITY;
            (quat.x, quat.y, quat.z, quat.w) = (x, y, z, w);
            quat
        }
        fn xyz(self) -> Vec3 { Vec3 { x: self.x, y: self.y, z: self.z } }
        fn from_axis_angle(axis: Vec3, angle: f32) -> Self {
            let Vec2 { x: cos, y: sin } = Vec2::from_angle(angle * 0.5);
            Self::from_xyzw(axis.x * sin, axis.y * sin, axis.z * sin, cos)
        }
        fn from_scaled_axis(turn: Vec3) -> Self {
            if turn.length() == 0.0 { Self::IDENTITY } else { Self::from_axis_angle(turn / turn.length(), turn.length()) }
        }
        fn from_rotation_x(angle: f32) -> Self {
            let half = Vec2::from_angle(angle * 0.5);
            Self::from_xyzw(half.y, 0.0, 0.0, half.x)
        }
        fn from_rotation_y(angle: f32) -> Self {
            let half = Vec2::from_angle(angle * 0.5);
            Self::from_xyzw(0.0, half.y, 0.0, half.x)
        }
        fn from_rotation_z(angle: f32) -> Self {
            let half = Vec2::from_angle(angle * 0.5);
            Self::from_xyzw(0.0, 0.0, half.y, half.x)
        }
        fn from_rotation_arc(from: Vec3, to: Vec3) -> Self {
            if __S::RECORDS {
                let opposite = from.dot(to) < 2.0 * f32::EPSILON - 1.0;
                let axis = if opposite { from.any_orthonormal_vector() } else { from.cross(to) };
                Self::from_xyzw(axis.x, axis.y, axis.z, if opposite { 0.0 } else { 1.0 + from.dot(to) }).normalize()
            } else { crate::each_lane(|| Self::from_rotation_arc(from, to)) }
        }
        fn slerp(self, end: Self, t: f32) -> Self {
            if __S::RECORDS {
                let (near, angle) = (if self.dot(end) < 0.0 { -end } else { end }, self.angle_between(end) * 0.5);
                if angle < 0.01 { self.lerp(end, t) } else { (self * (angle * (1.0 - t)).sin() + near * (angle * t).sin()) / angle.sin() }
            } else { crate::each_lane(|| self.slerp(end, t)) }
        }
        fn angle_between(self, other: Self) -> f32 {
            if __S::RECORDS { self.dot(other).abs().min(1.0).acos() * 2.0 } else { crate::each_lane(|| self.angle_between(other)) }
        }
        fn conjugate(self) -> Self { Self::from_xyzw(-self.x, -self.y, -self.z, self.w) }
        fn inverse(self) -> Self { self.conjugate() }
        fn neg(self) -> Self { self * -1.0 }
        fn dot(self, other: Self) -> f32 {
            let (x, y, z, w) = (self.x * other.x, self.y * other.y, self.z * other.z, self.w * other.w);
            if NEON { (x + y) + (z + w) } else if REGISTER { (x + z) + (y + w) } else { x + y + z + w }
        }
        fn length_squared(self) -> f32 { self.dot(self) }
        fn length(self) -> f32 { self.dot(self).sqrt() }
        fn normalize(self) -> Self { if REGISTER && !NEON { self / self.length() } else { self * (1.0 / self.length()) } }
        fn lerp(self, end: Self, t: f32) -> Self {
            let same_way = if REGISTER { self.dot(end).is_sign_positive() } else { self.dot(end) >= 0.0 };
            (self * (1.0 - t) + if same_way { end } else { -end } * t).normalize()
        }
        fn mul_vec3(self, point: Vec3) -> Vec3 {
            let (axis, w) = (self.xyz(), self.w);
            // With NEON, glam fuses the second product of each difference.
            let fused = |a: f32, b: f32, c: f32, d: f32| (-c).mul_add(d, a * b);
            let across = if NEON {
                Vec3 {
                    x: fused(axis.y, point.z, axis.z, point.y),
                    y: fused(axis.z, point.x, axis.x, point.z),
                    z: fused(axis.x, point.y, axis.y, point.x),
                }
            } else {
                axis.cross(point)
            };
            point * (w * w - axis.dot(axis)) + axis * (point.dot(axis) * 2.0) + across * (w * 2.0)
        }
        fn mul_quat(self, b: Self) -> Self {
            let a = self;
            let sum = |p: f32, q: f32, r: f32, s: f32| if REGISTER { (p + q) + (r + s) } else { p + q + r + s };
            Self::from_xyzw(
                sum(a.w * b.x, a.x * b.w, a.y * b.z, -(a.z * b.y)),
                sum(a.w * b.y, -(a.x * b.z), a.y * b.w, a.z * b.x),
                sum(a.w * b.z, a.x * b.y, -(a.y * b.x), a.z * b.w),
                sum(a.w * b.w, -(a.x * b.x), -(a.y * b.y), -(a.z * b.z)),
            )
        }
    }

    impl Mul for Quat {
        fn mul(self, first: Quat) -> Quat { self.mul_quat(first) }
    }

    impl Mul<Vec3> for Quat {
        fn mul(self, point: Vec3) -> Vec3 { self.mul_vec3(point) }
    }

    impl Mul<f32> for Quat {
        fn mul(self, by: f32) -> Quat { Quat::from_xyzw(self.x * by, self.y * by, self.z * by, self.w * by) }
    }

    impl Div<f32> for Quat {
        fn div(self, by: f32) -> Quat { Quat::from_xyzw(self.x / by, self.y / by, self.z / by, self.w / by) }
    }

    impl Add for Quat {
        fn add(self, b: Quat) -> Quat { Quat::from_xyzw(self.x + b.x, self.y + b.y, self.z + b.z, self.w + b.w) }
    }

    impl Sub for Quat {
        fn sub(self, b: Quat) -> Quat { Quat::from_xyzw(self.x - b.x, self.y - b.y, self.z - b.z, self.w - b.w) }
    }
}
