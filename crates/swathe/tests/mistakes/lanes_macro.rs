use swathe::prelude::*;

#[derive(Component)]
struct Health(f32);

#[kernel(lanes)]
fn report(health: &Health) {
    println!("{}", health.0);
}

fn main() {}
