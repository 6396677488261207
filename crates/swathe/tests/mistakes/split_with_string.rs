use swathe::prelude::*;

#[derive(Component)]
#[component(split)]
struct Hero {
    health: f32,
    name: String,
}

fn main() {}
