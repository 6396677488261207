use swathe::prelude::*;

#[derive(Component)]
struct Health(f32, f32);

#[kernel(lanes)]
fn hurt(health: &mut Health) {
    let first = if health.1 > 0.0 { &mut health.1 } else { &mut health.0 };
    *first -= 1.0;
}

fn main() {}
