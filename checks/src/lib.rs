//! A long per-entity function with helpers, for the programs whose machine code is checked.

use std::time::Instant;

use swathe::math::{atan2, exp, sin_cos};
use swathe::prelude::*;

pub const SHIPS: usize = 10_000;

#[derive(Reflect, Clone, Copy)]
pub struct Ship {
    pub position: Vec3,
    pub velocity: Vec3,
    pub facing: Rot3,
    pub heat: f32,
}

#[derive(Component)]
#[component(split)]
pub struct Split(pub Ship);

#[derive(Component)]
pub struct Whole(pub Ship);

pub fn ships() -> impl Iterator<Item = Ship> {
    let mut random = Random::new(0);
    (0..SHIPS).map(move |_| Ship {
        position: random.unit_vec3() * 50.0,
        velocity: random.unit_vec3(),
        facing: Rot3::IDENTITY,
        heat: 1.0,
    })
}

#[inline(always)]
fn thrust(position: Vec3, heat: f32) -> Vec3 {
    let (sin, cos) = sin_cos(atan2(position.z, position.x) + heat);
    Vec3::new(-sin, 0.1, cos) * exp(-position.length() * 0.01) - position.normalize_or_zero()
}

#[inline(always)]
fn turn(facing: Rot3, velocity: Vec3) -> Rot3 {
    let roll = Rot3::from_axis_angle(velocity.normalize_or(Vec3::X), velocity.y * 0.1);
    facing.lerp(roll * facing, 0.5)
}

#[inline(always)]
pub fn fly(ship: &mut Ship) {
    let push = ship.facing * thrust(ship.position, ship.heat);
    ship.velocity = (ship.velocity + push * 0.1).clamp_length_max(3.0);
    ship.facing = turn(ship.facing, ship.velocity);
    let frame = Affine::from_scale_rotation_translation(Vec3::ONE, ship.facing, ship.position);
    ship.position = frame.transform_point(ship.velocity * 0.02);
    ship.heat = if ship.position.y < 0.0 { ship.heat * 0.9 + 0.1 } else { push.length() };
}

/// Times the steps in turn, and prints each one's median in nanoseconds for a ship.
pub fn compare(steps: &mut [(&str, &mut dyn FnMut())]) {
    let mut times = vec![Vec::new(); steps.len()];
    for _ in 0..301 {
        for ((_, step), times) in steps.iter_mut().zip(&mut times) {
            let start = Instant::now();
            step();
            times.push(start.elapsed());
        }
    }
    for ((name, _), times) in steps.iter().zip(&mut times) {
        times.sort();
        println!("{name}\t{:.1}", times[times.len() / 2].as_nanos() as f64 / SHIPS as f64);
    }
}
