//! What only a release build runs on lanes: loops over neighbours, and the marked kernels of the ready systems.

use swathe::prelude::*;
use swathe_sim::battle;
use swathe_sim::spatial::{Nearby, Position, SpatialIndex, on_ground};

#[derive(Component, Clone, Copy, Default)]
#[component(split)]
struct Felt {
    reach: f32,
    pull: Vec2,
    order: u32,
    nearest: Entity,
}

#[derive(Reflect, Clone, Copy)]
struct Charge(u32, Vec3, f32, f32);

#[derive(Resource, Clone)]
struct Charges(Vec<Charge>);

#[swathe::lanes]
fn crowding(index: &SpatialIndex<Vec2>, at: Vec2) -> usize {
    index.neighbours(Entity::NULL, at, 0.8).filter(|near| near.offset.x > 0.0).count()
}

macro_rules! feel {
    ($name:ident $($mark:ident)?) => {
        #[kernel$(($mark))?]
        fn $name(me: Entity, position: &Position, felt: &mut Felt, nearby: Nearby<With<Felt>>, charges: Res<Charges>) {
            let at = on_ground(position.0);
            if me.index() % 7 == 0 {
                return;
            }
            for (step, near) in nearby.neighbours(me, at, felt.reach).enumerate() {
                let charge = charges.0[near.index as usize];
                felt.pull += near.offset * (charge.1.length() + charge.2 - charge.3);
                felt.order = felt.order.wrapping_mul(31) ^ near.entity.index() ^ charge.0;
                if step == 40 {
                    break;
                }
                if step == 2 {
                    felt.order ^= crowding(&nearby, at + near.offset) as u32;
                }
            }
            let nearest = nearby.neighbours(me, at, 2.0).min_by(|a, b| a.distance_squared.total_cmp(&b.distance_squared));
            felt.nearest = nearest.map_or(Entity::NULL, |near| near.entity);
        }
    };
}

feel!(marked lanes);
feel!(plain);

#[test]
fn a_marked_loop_over_neighbours_runs_on_lanes_and_equals_the_plain_one() {
    let run = |kernel: Systems, level: Simd| {
        let (mut world, mut random, mut schedule) =
            (World::new(), Random::new(1), Schedule::new().add(kernel));
        world.set_executor(Executor::default().with_simd(level).unwrap());
        world.spawn_batch((0..4000).map(|n| {
            let at = random.in_box(Vec3::splat(-30.0), Vec3::splat(30.0))
                * [1.0, 1.0, 1.0, 0.2, 40.0, f32::NAN][n % 6];
            (Position(at), Felt { reach: [1.0, 0.0, 3.0, -1.0, 50.0][n % 5], ..Felt::default() })
        }));
        world.insert_resource(Charges(
            (0..4000).map(|n| Charge(n, random.unit_vec3(), random.f32(), random.f32())).collect(),
        ));
        let before = world.hash().unwrap();
        schedule.start_profile(Default::default());
        schedule.run(&mut world).unwrap();
        assert_ne!(world.hash().unwrap(), before);
        (world.hash().unwrap(), schedule.profile().unwrap().systems[0].lanes)
    };
    for level in Simd::supported() {
        assert_eq!(
            run(marked.into_systems(), level),
            (run(plain.into_systems(), level).0, Some(1.0)),
            "{level}"
        );
    }
}

/// The hash is that of a debug build, whose kernels run their plain bodies: see `crates/swathe-sim/tests/battle.rs`.
#[test]
fn the_battle_on_lanes_equals_its_plain_bodies() {
    for level in Simd::supported() {
        let (mut world, mut schedule) = (World::new(), Schedule::new().add(battle::systems()));
        world.set_executor(Executor::default().with_simd(level).unwrap());
        battle::deploy(&mut world, 1500, 2).unwrap();
        (0..300).for_each(|_| schedule.run(&mut world).unwrap());
        assert_eq!(
            format!("{:016x}\n", world.hash().unwrap()),
            include_str!("../../crates/swathe-sim/tests/battle.hash"),
            "{level}"
        );
    }
}
