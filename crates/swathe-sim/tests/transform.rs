//! Transforms through the hierarchy, and culling and batching, against plain references.

use std::collections::BTreeMap;
use std::time::Duration;

use swathe::math::glam::{Mat4, Vec4};
use swathe::prelude::*;
use swathe::rollback::SelfCheck;
use swathe_sim::spatial::Position;
use swathe_sim::transform::{self, GlobalTransform, Smooth, Transform};
use swathe_sim::visibility::{self, Batches, Color, Hidden, Model, Viewpoint};

fn executors() -> impl Iterator<Item = Executor> {
    let levels = Simd::supported().collect::<Vec<_>>().into_iter().cycle();
    [1, 2, 3, 8]
        .into_iter()
        .zip(levels)
        .map(|(threads, level)| Executor::with_threads(threads).unwrap().with_simd(level).unwrap())
}

fn anywhere(random: &mut Random, reach: f32) -> Transform {
    let rotation = Rot3::from_axis_angle(random.unit_vec3(), random.between(0.0, 6.0));
    Transform {
        translation: random.in_box(Vec3::splat(-reach), Vec3::splat(reach)),
        rotation,
        scale: random.in_box(Vec3::splat(0.5), Vec3::splat(1.5)),
    }
}

/// Moves, links, unlinks, strips, pins and despawns a few entities. Some ticks do only the first, or nothing.
fn meddle(world: &mut World) {
    let mut random = Random::new(world.resource::<Time>().unwrap().tick);
    let (ids, kinds) =
        (world.query::<Entity>().iter().collect::<Vec<_>>(), [1, 1, 8][random.below(3) as usize]);
    for _ in 0..random.below(4) {
        let [one, other] = [(); 2].map(|()| ids[random.below(ids.len() as u32) as usize]);
        _ = match random.below(kinds) {
            0 => {
                world.get_mut::<Transform>(one).map(|mut local| *local = anywhere(&mut random, 2.0))
            }
            1 => world.insert(one, ChildOf(other)),
            2 => world.remove::<ChildOf>(one).map(drop),
            3 => world.remove::<(Transform, GlobalTransform)>(one).map(drop),
            4 => world
                .try_spawn((anywhere(&mut random, 2.0), Smooth::default(), ChildOf(one)))
                .map(drop),
            5 => world
                .remove::<(Transform, GlobalTransform)>(one)
                .and_then(|_| world.insert(one, Position(random.unit_vec3()))),
            6 => {
                world.query::<&mut Position>().for_each(|at| at.0.x += 1.0);
                world.remove::<Position>(one).map(drop)
            }
            _ if world.related::<ChildOf>().descendants(one).count() < 9 => world.despawn(one),
            _ => Ok(()),
        };
    }
}

#[test]
fn every_global_transform_is_the_product_down_from_its_root_at_any_thread_count_and_after_rollbacks()
 {
    let mut hashes = Vec::new();
    for executor in executors() {
        let (mut world, mut random, mut ids) = (World::new(), Random::new(1), Vec::new());
        world.set_executor(executor);
        world.insert_resource(Time::default());
        for n in 0..3000 {
            ids.push(world.spawn(anywhere(&mut random, 2.0)));
            if n % 10 > 0 {
                world
                    .insert(ids[n], ChildOf(ids[n - 1 - random.below(n.min(30) as u32) as usize]))
                    .unwrap();
            }
        }
        // Whole blocks of leaves, and parents whose rows come after their children's.
        let leaves = world
            .spawn_batch(
                (0..900).map(|n| (anywhere(&mut random, 2.0), Hidden, ChildOf(ids[n / 40 * 10]))),
            )
            .to_vec();
        let late =
            world
                .spawn_batch((0..600).map(|n| {
                    (anywhere(&mut random, 2.0), Smooth::default(), ChildOf(leaves[n % 9]))
                }))
                .to_vec();
        (0..300).for_each(|n| world.insert(late[n], ChildOf(late[599 - n])).unwrap());
        let (mut schedule, mut check) =
            (Schedule::new().add((meddle, transform::systems())), SelfCheck::new(2));
        for _ in 0..60 {
            check.run(&mut schedule, &mut world).unwrap();
            for (id, global) in world.query_ref::<(Entity, &GlobalTransform)>() {
                let mut locals = Vec::new();
                for id in [id].into_iter().chain(world.related::<ChildOf>().ancestors(id)) {
                    match (world.get::<Transform>(id), world.get::<Position>(id)) {
                        (Ok(local), _) => locals.push(local.affine()),
                        (_, Ok(at)) => {
                            locals.push(Transform::from_translation(at.0).affine());
                            break;
                        }
                        _ => locals.push(Affine::IDENTITY),
                    }
                }
                let product = locals.into_iter().rev().reduce(|above, local| above * local);
                assert_eq!(Some(global.affine()), product);
            }
        }
        hashes.push(world.hash().unwrap());
    }
    assert!(hashes.iter().all(|&hash| hash == hashes[0]));
}

#[test]
fn the_leaf_of_a_chain_a_million_deep_follows_its_root_on_a_small_stack() {
    let chain = || {
        let (mut world, mut schedule) = (World::new(), Schedule::new().add(transform::systems()));
        let root = world.spawn(Transform::default());
        let leaf = (0..1_000_000).fold(root, |parent, _| {
            world.spawn((
                Transform::from_translation(Vec3::Y),
                GlobalTransform::default(),
                ChildOf(parent),
            ))
        });
        schedule.run(&mut world).unwrap();
        world.get_mut::<Transform>(root).unwrap().translation.x = 5.0;
        schedule.run(&mut world).unwrap();
        assert_eq!(
            world.get::<GlobalTransform>(leaf).unwrap().affine().translation,
            Vec3::new(5.0, 1e6, 0.0)
        );

        let before = world.version();
        schedule.run(&mut world).unwrap();
        assert!(
            world
                .query_filtered::<&ChildOf, MaybeChanged<GlobalTransform>>()
                .since(before)
                .is_empty()
        );
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(chain).unwrap().join().unwrap();
}

/// It looks along negative Z from the origin, a right angle wide, from 1 to 100 or for ever.
fn camera(endless: bool) -> Mat4 {
    let depth = if endless { -1.0 } else { -100.0 / 99.0 };
    Mat4::from_cols(Vec4::X, Vec4::Y, Vec4::new(0.0, 0.0, depth, -1.0), Vec4::Z * depth)
}

#[test]
fn a_ball_is_seen_while_any_of_it_is_inside_and_gets_coarser_with_distance() {
    let model = Model::new(4, 0, 1.0).with_coarser(2, 10.0);
    for (endless, at, scale, expected) in [
        (false, [0.0, 0.0, -9.0], 1.0, Some(4)),
        (false, [0.0, 0.0, -11.0], 1.0, Some(5)),
        (false, [0.0, 0.0, -11.0], 2.0, Some(4)),
        (false, [0.0, 0.0, -100.9], 1.0, Some(6)),
        (false, [0.0, 0.0, -101.1], 1.0, None),
        (true, [0.0, 0.0, -1e6], 1.0, Some(6)),
        (true, [0.0, 0.0, 0.1], 1.0, None),
        (false, [6.3, 0.0, -5.0], 1.0, Some(4)),
        (false, [0.0, -6.5, -5.0], 1.0, None),
        (false, [0.0, -6.5, -5.0], 2.0, Some(4)),
        (true, [0.0, 0.0, f32::NEG_INFINITY], 1.0, None),
        (false, [f32::NAN, 0.0, -5.0], 1.0, None),
    ] {
        let matrix = Transform {
            scale: Vec3::new(0.1, scale, 0.1),
            ..Transform::from_translation(at.into())
        }
        .affine();
        assert_eq!(
            Viewpoint::new(camera(endless), Vec3::ZERO).mesh(&model, &matrix),
            expected,
            "{at:?}"
        );
    }
}

#[test]
fn batches_equal_a_scalar_loop_and_leave_the_hash_alone() {
    #[kernel]
    fn drift(local: &mut Transform) {
        local.translation.z -= 4.0;
    }

    for executor in executors() {
        let (mut world, mut random, viewpoint) =
            (World::new(), Random::new(2), Viewpoint::new(camera(false), Vec3::ZERO));
        world.set_executor(executor);
        let mut thing = || {
            let model = Model::new(random.below(300), random.below(3), 2.0)
                .with_coarser(random.below(5), 9.0)
                .with_tint(Color::hex(random.below(1 << 24)));
            (anywhere(&mut random, 90.0), GlobalTransform::default(), model)
        };
        world.spawn_batch((0..30_001).map(|_| thing()));
        world.spawn_batch((0..700).map(|_| (thing(), Smooth::default())));
        world.spawn_batch((0..50).map(|_| (thing(), Hidden)));
        world.insert_resource(Time::fixed(100));
        world.insert_resource(viewpoint);
        world.insert_resource(Batches::default());
        let (mut ticks, mut frames) = (
            Schedule::new().add((drift, transform::systems())),
            Schedule::new().transient().add(visibility::batch()),
        );
        // The first frame has no tick before it to blend with, and the next is halfway between two.
        for lag in [0.0, 2.0, 1.0] {
            ticks.advance(&mut world, Duration::from_micros(12_500)).unwrap();
            let (hash, factor, mut expected) = (
                world.hash(),
                world.resource::<Interpolation>().unwrap().factor(),
                BTreeMap::<_, Vec<_>>::new(),
            );
            frames.run(&mut world).unwrap();
            for (id, global, model, smooth) in world.query_filtered::<(
                Entity,
                &GlobalTransform,
                &Model,
                Option<&Smooth>,
            ), Without<Hidden>>()
            {
                let matrix = smooth
                    .as_ref()
                    .map_or(global.affine(), |smooth| smooth.between(global.affine(), factor));
                assert!(
                    smooth.is_none()
                        || (matrix.translation.z - global.affine().translation.z - lag).abs()
                            < 1e-3
                );
                viewpoint.mesh(&model, &matrix).into_iter().for_each(|mesh| {
                    expected
                        .entry((mesh, model.material))
                        .or_default()
                        .push((id, matrix, model.tint))
                });
            }
            let batches = world.resource::<Batches>().unwrap().iter();
            let found: Vec<_> = batches
                .map(|batch| {
                    (
                        (batch.mesh, batch.material),
                        batch
                            .instances()
                            .map(|one| (one.entity(), one.matrix(), one.tint()))
                            .collect::<Vec<_>>(),
                    )
                })
                .collect();
            assert!(
                found.len() > 500
                    && found == expected.into_iter().collect::<Vec<_>>()
                    && world.hash() == hash
            );
        }
    }
}

#[test]
fn show_draws_from_other_components_after_the_models_and_culls_as_they_are_culled() {
    #[derive(Component)]
    struct Depth(f32);

    let (mut world, model) = (World::new(), Model::new(3, 0, 0.1));
    let [near, ..] = [-5.0, 5.0].map(|depth| world.spawn(Depth(depth)));
    world.spawn((Depth(-5.0), Hidden));
    let plain = world.spawn((Transform::from_translation(Vec3::Z * -9.0), model));
    world.insert_resource(Time::fixed(10));
    world.insert_resource(Viewpoint::new(camera(false), Vec3::ZERO));
    world.insert_resource(Batches::default());
    Schedule::new()
        .add(transform::systems())
        .advance(&mut world, Duration::from_millis(125))
        .unwrap();
    let dots = visibility::show::<&Depth>(move |depth, canvas| {
        canvas.draw(model, Affine::from_translation(Vec3::new(canvas.lag(), 0.0, depth.0)));
    });
    let mut frames = Schedule::new().transient().add((visibility::batch(), dots));
    for _ in 0..2 {
        frames.run(&mut world).unwrap();
        let batch = world.resource::<Batches>().unwrap().iter().next().unwrap();
        let found = batch.instances().map(|one| (one.entity(), one.matrix().translation.x));
        assert!(found.eq([(plain, 0.0), (near, 0.075)]));
    }
}

#[test]
fn a_colour_keeps_its_bytes_and_clamps_what_is_out_of_range() {
    for byte in 0..=255 {
        let color = Color(u32::from_be_bytes([byte, 255 - byte, 7, byte / 2]));
        let [red, green, blue, alpha] = color.to_array();
        assert_eq!(
            [Color::new(red, green, blue, alpha), Color::WHITE.lerp(color, 1.0)],
            [color; 2]
        );
    }
    assert_eq!(Color::new(-1.0, 9.0, f32::NAN, 0.5), Color(0x00ff0080));
}

#[test]
fn a_global_transform_that_is_overwritten_is_worked_out_again_with_or_without_a_rollback() {
    let (mut world, mut schedule) = (World::new(), Schedule::new().add(transform::systems()));
    let root = world.spawn(Transform::from_translation(Vec3::X));
    let child = world.spawn((Transform::from_translation(Vec3::Y), ChildOf(root)));
    for spoilt in [root, child] {
        (0..2).for_each(|_| schedule.run(&mut world).unwrap());
        world.insert(spoilt, GlobalTransform::default()).unwrap();
        let snapshot = world.snapshot().unwrap();
        for _ in 0..2 {
            schedule.run(&mut world).unwrap();
            let place = |entity| world.get::<GlobalTransform>(entity).unwrap().affine().translation;
            assert_eq!([root, child].map(place), [Vec3::X, Vec3::X + Vec3::Y]);
            world.restore(&snapshot).unwrap();
        }
    }
}
