use swathe::prelude::*;

#[derive(Component)]
struct Position(Vec3);

#[kernel]
fn fall(_: Res<Position>) {}

fn main() {}
