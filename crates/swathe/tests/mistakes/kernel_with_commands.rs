use swathe::prelude::*;

#[derive(Component)]
struct Health(f32);

#[kernel]
fn die(_: &Health, _: Commands) {}

fn main() {
    Schedule::new().add(die);
}
