//! Throws a ball off a backboard and through a hoop, which is a trigger.

use swathe::prelude::*;
use swathe_sim::collision::{self, Body, Collider, Collisions, Entered};
use swathe_sim::transform::Transform;

#[derive(Component)]
struct Called(&'static str);

fn commentate(mut touches: EventReader<Entered>, names: Query<&Called>, time: Res<Time>) {
    for &Entered(a, b) in touches.read() {
        for name in names.iter_many([a, b]) {
            println!("{:.2} s: {}", time.tick as f32 * time.dt, name.0);
        }
    }
}

fn main() -> swathe::Result {
    let mut world = World::new();
    world.insert_resource(Time::fixed(60));
    world.insert_resource(Collisions::default());
    world.spawn((Called("the floor"), Collider::plane()));
    world.spawn((
        Called("the board"),
        Collider::cuboid(Vec3::new(0.05, 0.6, 0.9)),
        Transform::from_translation(Vec3::new(4.0, 3.6, 0.0)),
    ));
    world.spawn((
        Called("the hoop"),
        Collider::sphere(0.2).as_trigger(),
        Transform::from_translation(Vec3::new(3.3, 3.0, 0.0)),
    ));
    let throw = Body::new(0.6).with_velocity(Vec3::new(3.6, 7.0, 0.0));
    world.spawn((
        Collider::sphere(0.12).with_surface(0.5, 0.6),
        Transform::from_translation(Vec3::Y * 2.0),
        throw,
    ));

    let mut schedule = Schedule::new().add((collision::systems(), commentate));
    (0..180).try_for_each(|_| schedule.run(&mut world))
}
