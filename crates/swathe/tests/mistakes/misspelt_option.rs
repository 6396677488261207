use swathe::prelude::*;

#[derive(Component, Clone, PartialEq)]
#[component(splitt, tracked)]
struct Health(f32);

#[kernel(lanes)]
fn heal(health: &mut Health, _: Changed<Health>) {
    health.0 += 1.0;
}

fn main() {
    World::new().spawn(Health(1.0));
}
