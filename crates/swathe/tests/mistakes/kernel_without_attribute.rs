use swathe::prelude::*;

#[derive(Component)]
struct Health(f32);

fn heal(_: &mut Health) {}

fn main() {
    Schedule::new().add(heal);
}
