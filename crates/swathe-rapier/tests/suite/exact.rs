//! Equal bits after a rollback or a load, and at any thread count.

use std::process::Command;

use swathe::rollback::SelfCheck;

use crate::scenes::{self, Tally};
use crate::support::*;

fn hashes(sim: &mut Sim, ticks: u32) -> Vec<u64> {
    (0..ticks).map(|_| sim.tick().and_then(|()| sim.hash()).unwrap()).collect()
}

fn passes_the_self_check(mut sim: Sim) {
    sim.ticks(20);
    let mut check = SelfCheck::new(4);
    (0..30).for_each(|_| check.run(&mut sim.schedule, &mut sim.world).unwrap());
    let &Tally(started, ended) = sim.resource().unwrap();
    assert!(ended > 0 && started - ended == sim.rapier().touching().len() as u64);
}

#[test]
fn a_stack_of_boxes_passes_the_self_check() {
    passes_the_self_check(scenes::stack());
}

#[test]
fn a_jointed_chain_passes_the_self_check() {
    passes_the_self_check(scenes::chain());
}

#[test]
fn a_vehicle_on_a_mesh_passes_the_self_check() {
    passes_the_self_check(scenes::vehicle());
}

#[test]
fn the_scenes_have_equal_hashes_at_any_thread_count_and_vector_level() {
    for scene in scenes::ALL {
        let expected = hashes(&mut scene(), 45);
        let levels = Vec::from_iter(Simd::supported()).into_iter().cycle();
        for (threads, level) in [2, 3, 8].into_iter().zip(levels) {
            let mut sim = scene();
            if cfg!(feature = "parallel") {
                sim.set_executor(Executor::with_threads(threads).unwrap());
            }
            let executor = sim.executor().clone().with_simd(level).unwrap();
            sim.set_executor(executor);
            assert_eq!(hashes(&mut sim, 45), expected, "{threads} threads, {level:?}");
        }
    }
}

/// A new version of rapier, or a change to the scenes, gives other numbers. No profile or feature may.
#[test]
fn the_scenes_have_the_same_hashes_in_every_build() {
    let expected = [0xa82208f2ad6fa44e, 0x6169a9c62429cdb2, 0x7175f7f4f3ccb5bd];
    assert_eq!(scenes::ALL.map(|scene| hashes(&mut scene(), 45)[44]), expected);
}

/// It starts its own program again, which finds the save in a variable.
#[test]
fn the_scenes_go_on_with_equal_hashes_in_another_process() {
    const SAVE: &str = "SWATHE_RAPIER_SAVE";
    let report = |sim: &mut Sim| format!("{:?} {:?}", sim.hash().unwrap(), hashes(sim, 30));
    if let Some(path) = std::env::var_os(SAVE) {
        let mut sim = scenes::empty();
        sim.load_file(path).unwrap();
        return println!("{}", report(&mut sim));
    }
    let path = format!("{}/{}.save", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    for scene in scenes::ALL {
        let mut sim = scene();
        sim.ticks(40);
        sim.save_file(&path).unwrap();
        let other = Command::new(std::env::current_exe().unwrap())
            .args(["in_another_process", "--nocapture"])
            .env(SAVE, &path)
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&other.stdout).contains(&report(&mut sim)), "{other:?}");
    }
    std::fs::remove_file(path).unwrap();
}

/// One of the things that a user's system might do, to entities that are picked at random.
fn meddle(world: &mut World) {
    let tick = world.resource::<Time>().unwrap().tick;
    let mut random = Random::new(world.resource::<Tally>().unwrap().0).key(tick);
    let all = Vec::from_iter(world.query::<Entity>().iter());
    let mut pick = |count: usize| (random.f32() * count as f32) as usize;
    let (one, other, action, option) =
        (all[pick(all.len())], all[pick(all.len())], pick(30), pick(4));
    let vector = random.unit_vec3();
    let place = Transform::from_translation(vector * 2.0 + Vec3::Y * 2.0);
    let kinds = [
        RigidBody::Dynamic,
        RigidBody::Fixed,
        RigidBody::KinematicPositionBased,
        RigidBody::KinematicVelocityBased,
    ];
    let hull = Collider::convex_hull(vec![Vec3::X, Vec3::Y, Vec3::Z, Vec3::splat(-0.5)]);
    let shapes = [cube(), Collider::capsule_y(0.3, 0.3), Collider::cylinder(0.3, 0.5), hull];
    let joints = [
        JointKind::Fixed,
        JointKind::Spherical,
        JointKind::Rope { length: 2.0 },
        JointKind::Revolute { axis: vector },
    ];
    // The floor is left alone, and so is each tick of some seconds in which things can fall asleep.
    if one.index() == 0 || tick % 200 >= 120 {
        return;
    }
    _ = match action {
        0 => world.despawn(one),
        1 => world.insert(one, kinds[option]),
        2 => world.remove::<RigidBody>(one).map(drop),
        3 => world.insert(one, shapes[option].clone()),
        4 => world.remove::<Collider>(one).map(drop),
        5 => world.insert(one, Transform { scale: Vec3::splat(0.8), ..place }),
        6 => world.remove::<Transform>(one).map(drop),
        7 => world.insert(one, ChildOf(other)),
        8 => world.remove::<ChildOf>(one).map(drop),
        9 | 10 => world.insert(one, Joint::new(joints[option], one, other)),
        11 => world.remove::<Joint>(one).map(drop),
        12 => world.insert(one, LinearVelocity(vector)),
        13 => world.remove::<LinearVelocity>(one).map(drop),
        14 => world.insert(one, Sensor),
        15 => world.remove::<Sensor>(one).map(drop),
        16 => world.insert(one, (Friction(vector.x.abs()), Ccd)),
        17 => world.insert(one, CollisionGroups { memberships: 1 << option, filter: 7 }),
        18 => world.insert(one, ExternalImpulse { impulse: vector, torque_impulse: Vec3::ZERO }),
        19 => world.insert(one, Position(place.translation)),
        20 => world.clone_entity(one).map(drop),
        21 => world.insert(
            one,
            (kinds[2], KinematicCharacterController { translation: vector, ..Default::default() }),
        ),
        22 => world.resource_mut::<Time>().map(|time| time.dt = 0.0),
        23..26 => world.resource_mut::<Time>().map(|time| time.dt = 1.0 / 60.0),
        _ => Ok(_ = world.spawn((RigidBody::Dynamic, shapes[option].clone(), place))),
    };
}

#[test]
fn any_edit_gives_the_same_bits_in_a_world_that_is_restored_or_loaded_before_each_tick() {
    let seeds = std::env::var("SWATHE_RAPIER_SEEDS").map_or(4, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let [mut plain, mut restored, mut loaded] = [(); 3].map(|()| {
            let mut sim = Sim::with((systems(), meddle).into_systems());
            sim.insert_resource(Tally(seed, 0));
            sim.spawn(scenes::hills());
            (0..12).for_each(|n| _ = sim.cube((n % 3) as f32, (n / 3) as f32 + 0.8, 0.0));
            sim
        });
        for tick in 0..300 {
            let (snapshot, save) = (restored.snapshot().unwrap(), loaded.save().unwrap());
            restored.restore(&snapshot).and(loaded.load(&save)).unwrap();
            let all = [&mut plain, &mut restored, &mut loaded].map(|sim| hashes(sim, 1)[0]);
            assert_eq!(all, [all[0]; 3], "seed {seed}, tick {tick}");
            assert!(plain.probe(17.0, 16.0).is_some(), "seed {seed}, tick {tick}");
        }
    }
}
