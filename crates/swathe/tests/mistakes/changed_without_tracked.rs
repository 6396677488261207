use swathe::prelude::*;

#[derive(Component)]
struct Health(f32);

fn show(_: Query<Entity, Changed<Health>>) {}

fn main() {
    Schedule::new().add(show);
}
