use swathe::prelude::*;

#[derive(Component, Reflect)]
struct Health(f32);

fn main() {}
