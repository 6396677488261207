use swathe::prelude::*;

struct Health(f32);

fn main() {
    World::new().spawn(Health(1.0));
}
