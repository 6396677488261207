//! Scenes in which things are spawned and despawned all the time.

use swathe::math::sin;

use crate::support::*;

#[derive(Component)]
#[component(name = "test::Debris")]
pub struct Debris(u64);

/// Drops something on the scene every third tick, and takes it away a while later.
fn rain(debris: Query<(Entity, &Debris)>, time: Res<Time>, mut commands: Commands) {
    debris.iter().filter(|old| old.1.0 + 25 < time.tick).for_each(|old| commands.despawn(old.0));
    if time.tick.is_multiple_of(3) {
        let mut random = Random::new(1).key(time.tick);
        let place = Transform::from_translation(random.unit_vec3() + Vec3::Y * 6.0);
        let shape = if random.f32() < 0.5 { Collider::ball(0.3) } else { Collider::cone(0.3, 0.3) };
        let thrown = LinearVelocity(Vec3::Y * -20.0);
        commands.spawn((RigidBody::Dynamic, shape, place, thrown, Debris(time.tick)));
    }
}

#[derive(Resource, Clone, Default)]
#[resource(name = "test::Tally")]
pub struct Tally(pub u64, pub u64);

fn count(
    mut started: EventReader<CollisionStarted>,
    mut ended: EventReader<CollisionEnded>,
    mut tally: ResMut<Tally>,
) {
    *tally = Tally(tally.0 + started.read().len() as u64, tally.1 + ended.read().len() as u64);
}

pub fn empty() -> Sim {
    let mut sim = Sim::with((rain.named("rain"), systems(), count.named("count")).into_systems());
    sim.register::<Debris>().unwrap();
    sim.insert_resource(Tally::default());
    sim
}

pub fn stack() -> Sim {
    let mut sim = empty();
    sim.floor();
    for (x, y, z) in (0..100).map(|n| (n % 5, n / 25, n / 5 % 5)) {
        sim.cube(x as f32 - 2.0, y as f32 + 0.5, z as f32 - 2.0);
    }
    sim
}

/// It is long enough for rapier to solve its joints in batches, by an order that depends on the contacts.
pub fn chain() -> Sim {
    let mut sim = empty();
    sim.floor();
    let mut last = sim.spawn(at(-2.0, 1.0, 0.0));
    for n in 1..=300 {
        let place = at(n as f32 * 0.4 - 2.0, 1.0, 0.0);
        let link = sim.spawn((RigidBody::Dynamic, Collider::cuboid(0.15, 0.1, 0.1), place));
        let joint = Joint::new(JointKind::Spherical, last, link);
        sim.spawn((joint.with_anchors(Vec3::X * 0.2, Vec3::X * -0.2), ChildOf(link)));
        last = link;
    }
    sim
}

pub fn hills() -> Collider {
    let corner = |n: u32| {
        let (x, z) = ((n % 13) as f32 * 3.0 - 18.0, (n / 13) as f32 * 3.0 - 18.0);
        Vec3::new(x, 0.2 * sin(x * 0.5) * sin(z * 0.4 + 1.0), z)
    };
    let cells = (0..12 * 13).filter(|n| n % 13 < 12);
    let indices = cells.flat_map(|n| [[n, n + 13, n + 1], [n + 1, n + 13, n + 14]]);
    Collider::trimesh((0..13 * 13).map(corner).collect(), indices.collect())
}

/// It drives along X, on sprung wheels that are children of its body.
pub fn car() -> Prefab {
    let mut car =
        Prefab::new((RigidBody::Dynamic, Collider::cuboid(1.2, 0.2, 0.6), at(0.0, 1.2, 0.0)));
    let chassis = car.root();
    for (x, z) in [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)] {
        let place = at(x, -0.4, z);
        let hub = car.spawn((
            RigidBody::Dynamic,
            Collider::ball(0.3),
            Sensor,
            ColliderDensity(1.0),
            place,
            ChildOf(chassis),
        ));
        let wheel =
            car.spawn((RigidBody::Dynamic, Collider::ball(0.35), Friction(1.5), ChildOf(hub)));
        let spring = Joint::new(JointKind::Prismatic { axis: Vec3::Y }, chassis, hub)
            .with_anchors(place.translation, Vec3::ZERO)
            .with_limits(-0.2, 0.2)
            .with_motor(Motor::position(0.0, 400.0, 30.0));
        let axle = Joint::new(JointKind::Revolute { axis: Vec3::Z }, hub, wheel);
        car.spawn((spring, ChildOf(hub)));
        car.spawn((axle.with_motor(Motor::velocity(-8.0, 50.0)), ChildOf(wheel)));
    }
    car
}

pub fn vehicle() -> Sim {
    let mut sim = empty();
    sim.spawn(hills());
    sim.instantiate(&car(), 1).unwrap();
    sim
}

pub const ALL: [fn() -> Sim; 3] = [stack, chain, vehicle];
