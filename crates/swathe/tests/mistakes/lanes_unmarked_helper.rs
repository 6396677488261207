use swathe::prelude::*;

#[derive(Component)]
struct Health(f32);

fn decay(health: f32) -> f32 {
    health * 0.5
}

#[kernel(lanes)]
fn rot(health: &mut Health) {
    let left = decay(health.0);
    health.0 = (left - 1.0).max(0.0);
}

fn main() {}
