//! What both targets share.

use swathe::files::{Label, Migrations};
use swathe::prelude::*;

// These have the names of the types in the saved fixture, and partly other fields.
#[derive(Component, Clone, PartialEq)]
#[component(name = "Pack", tracked)]
enum Pack {
    Empty,
    Full { items: Vec<(String, Option<f64>)>, owner: Entity },
    Within(Box<Pack>),
}

#[derive(Component, Clone, Copy)]
#[component(name = "Spot", split)]
struct Spot(Vec2, bool, char);

#[derive(Component, Clone)]
#[component(name = "Knows", relationship, sparse)]
struct Knows(Vec<Entity>);

/// A world with one entity, and a small allowance so that the limits are within reach.
pub fn world() -> World {
    let mut world = World::new();
    world
        .set_migrations(Migrations::new().allowance(1 << 20).revision(1).discard("swathe::Script"));
    swathe_sim::register(&mut world)
        .and(world.register::<Label>())
        .and(world.register::<ChildOf>())
        .unwrap();
    world.spawn((Pack::Empty, Spot(Vec2::ONE, true, 'a'), Knows(Vec::new())));
    world
}

/// What was read can be saved, loaded to the same state, rolled back and despawned.
pub fn exercise(world: &mut World) {
    let (hash, snapshot) = (world.hash().unwrap(), world.snapshot().unwrap());
    let mut other = crate::world();
    other.set_migrations(Migrations::new().revision(1));
    other.load(&world.save().unwrap()).unwrap();
    world.clear();
    // The removals open a log, and what waited for that may turn out not to fit it.
    if world.restore(&snapshot).is_err() {
        return assert!(world.waiting_state().any(|name| name.contains("Removed<")));
    }

    assert_eq!([world.hash().unwrap(), other.hash().unwrap()], [hash; 2]);
}
