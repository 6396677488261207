//! Kernels give the bits of a plain loop, in every layout, at every level and thread count.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use swathe::math::{atan2, exp, sin_cos};
use swathe::prelude::*;

use crate::common::*;

#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
struct Ship {
    position: Vec3,
    facing: Rot3,
    heat: f32,
    hits: u8,
}

#[derive(Component)]
struct Whole(Ship);

#[derive(Component)]
#[component(split)]
struct Split(Ship);

#[derive(Resource)]
struct Noise(Random);

#[inline(always)]
fn fly(ship: &mut Ship, mut random: Random, boost: Option<&B>) {
    let (sin, cos) = sin_cos(atan2(ship.position.y, ship.position.x) * 3.0);
    ship.facing = (Rot3::from_axis_angle(random.unit_vec3(), sin) * ship.facing).normalize();
    let place = Affine::from_scale_rotation_translation(Vec3::ONE, ship.facing, ship.position);
    ship.position = place.transform_point(Vec3::X * boost.map_or(1.0, |boost| boost.0 as f32));
    ship.heat = ship.heat * exp(-cos * cos) + 1.0;
    ship.hits += u8::from(random.chance(0.5));
}

#[kernel]
fn fly_whole(
    entity: Entity,
    ship: &mut Whole,
    boost: Option<&B>,
    noise: Res<Noise>,
    _: Without<Tag>,
) {
    fly(&mut ship.0, noise.0.entity(entity), boost);
}

#[kernel]
fn fly_split(
    entity: Entity,
    ship: &mut Split,
    boost: Option<&B>,
    noise: Res<Noise>,
    _: Without<Tag>,
) {
    fly(&mut ship.0, noise.0.entity(entity), boost);
}

#[test]
fn a_kernel_gives_the_bits_of_a_plain_loop() {
    let noise = Random::new(3);
    let ship = |n: u32| {
        let position = noise.key(n.into()).in_box(Vec3::NEG_ONE, Vec3::ONE);
        Ship { position, facing: Rot3::IDENTITY, heat: 0.0, hits: 0 }
    };
    for executor in executors() {
        let mut world = World::new();
        world.set_executor(executor.clone());
        world.insert_resource(Noise(noise));
        let both = |n| (A(n), Whole(ship(n)), Split(ship(n)));
        world.spawn_batch((0..3001).map(both));
        world.spawn_batch((0..77).map(|n| (both(n), B(n))));
        world.spawn_batch((0..5).map(|n| (both(n), Tag)));
        let mut schedule = Schedule::new().add((fly_whole, fly_split));
        for _ in 0..3 {
            schedule.run(&mut world).unwrap();
        }
        let mut all = world.query::<(Entity, &A, &Whole, &Split, Option<&B>, Option<&Tag>)>();
        all.for_each(|(entity, a, whole, split, boost, tag)| {
            let mut expected = ship(a.0);
            for _ in 0..if tag.is_some() { 0 } else { 3 } {
                fly(&mut expected, noise.entity(entity), boost);
            }
            assert_eq!([whole.0, split.0], [expected; 2], "{executor:?}");
        });
    }
}

#[test]
fn a_missing_resource_names_the_kernel() {
    let message = World::new().run(fly_split).unwrap_err().to_string();
    assert!(
        message.starts_with("the world has no resource `Noise`, which system `fly_split` needs")
    );
}

#[test]
fn a_kernel_can_be_generic_and_write_many_components() {
    #[derive(Component)]
    #[component(split)]
    struct N<const I: u32>(u32);

    #[kernel]
    fn wide<T: Component>(
        (a, b, c, d, e): (&mut N<0>, &mut N<1>, &mut N<2>, &mut N<3>, &mut N<4>),
        (f, g, h, i, j): (&mut N<5>, &mut N<6>, &mut N<7>, &mut N<8>, &mut N<9>),
        _: With<T>,
    ) {
        (a.0, b.0, c.0, d.0, e.0, f.0, g.0, h.0, i.0, j.0) =
            (b.0, c.0, d.0, e.0, f.0, g.0, h.0, i.0, j.0, a.0);
    }

    let mut world = World::new();
    let low = |n| (N::<0>(n), N::<1>(1), N::<2>(2), N::<3>(3), N::<4>(4));
    let high = || (N::<5>(5), N::<6>(6), N::<7>(7), N::<8>(8), N::<9>(9));
    world.spawn_batch((0..300).map(|n| (low(n), high(), Tag)));
    world.run(wide::<Tag>).unwrap();
    let query = world.query::<(&N<0>, &N<8>, &N<9>)>();
    assert!(query.iter().map(|(a, i, j)| (a.0, i.0, j.0)).eq((0..300).map(|n| (1, 9, n))));
}

#[test]
fn a_host_can_lend_its_own_threads() {
    struct Scoped(AtomicUsize);

    impl swathe::ThreadPool for Scoped {
        fn threads(&self) -> usize {
            3
        }

        fn run(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
            self.0.fetch_add(count, Ordering::Relaxed);
            std::thread::scope(|scope| {
                (0..count).for_each(|index| _ = scope.spawn(move || job(index)))
            });
        }
    }

    let (mut world, pool) = (World::new(), Arc::new(Scoped(AtomicUsize::new(0))));
    world.set_executor(Executor::with_pool(pool.clone()));
    world.spawn_batch((0..10_000).map(B));
    world.query::<&mut B>().par_for_each(|b| b.0 += 1);
    assert!(world.query::<&B>().iter().map(|b| b.0).eq(1..10_001));
    assert_eq!(pool.0.load(Ordering::Relaxed), 3);
}

#[test]
fn a_marked_kernel_can_send_a_field_that_has_the_senders_name() {
    #[derive(Component, Clone, Copy)]
    #[component(split)]
    struct Blade {
        damage: u32,
    }
    #[derive(Event)]
    struct Struck {
        damage: u32,
    }
    #[kernel(lanes)]
    fn strike(blade: &Blade, mut damage: EventWriter<Struck>) {
        damage.send(Struck { damage: blade.damage });
    }

    let mut world = World::new();
    world.spawn_batch((0..40).map(|damage| Blade { damage }));
    Schedule::new().add(strike).run(&mut world).unwrap();
    assert!(world.events::<Struck>().iter().map(|struck| struck.damage).eq(0..40));
}
