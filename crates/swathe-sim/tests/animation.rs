//! Rigs, players and poses.

mod support;

use std::f32::consts::PI;

use support::{assert_exact, run};
use swathe::math::glam::{Affine3, Mat4};
use swathe::prelude::*;
use swathe_sim::animation::{
    self, Attached, Clip, Curve, Joint, Keys, Node, Player, Poses, Rig, Rigs, Throttle, Track,
};
use swathe_sim::transform::{self, GlobalTransform, Transform};
use swathe_sim::visibility::Viewpoint;

/// One joint, which rests at Z = 1. Clip 0 goes to 1 along X in a second, and clip 1 along Y in two.
fn slider() -> Rig {
    let clip = |seconds, end| {
        Clip::new(
            "",
            vec![Track::linear(0, vec![0.0, seconds], Keys::Translation(vec![Vec3::ZERO, end]))],
        )
    };
    one_joint(&[clip(1.0, Vec3::X), clip(2.0, Vec3::Y)]).unwrap()
}

fn one_joint(clips: &[Clip]) -> swathe_sim::Result<Rig> {
    let joint = Joint { node: 0, inverse_bind: Affine::IDENTITY };
    Rig::bake(vec![Node::new("", None, Transform::from_translation(Vec3::Z))], vec![joint], clips)
}

fn world_of(all: impl IntoIterator<Item = Rig>) -> World {
    let (mut world, mut rigs) = (World::new(), Rigs::default());
    all.into_iter().for_each(|rig| _ = rigs.add(rig));
    world.insert_resource(rigs);
    world.insert_resource(Poses::default());
    world.insert_resource(Time::fixed(8));
    world
}

/// Where the slider is after some ticks of an eighth of a second.
fn slid(ticks: usize, set_up: impl FnOnce(&mut Player)) -> ([f32; 3], Player) {
    let (mut world, mut player) = (world_of([slider()]), Player::new(0));
    set_up(&mut player);
    let entity = world.spawn(player);
    run(&mut world, (animation::systems(), animation::pose()).into_systems(), ticks);
    let place = world.resource::<Poses>().unwrap().skin(entity).unwrap()[0].translation;
    (place.into(), *world.get::<Player>(entity).unwrap())
}

#[test]
fn a_clip_loops_or_stops_and_plays_at_any_speed() {
    assert_eq!(slid(3, |_| {}).0, [0.0, 0.0, 1.0]);
    assert_eq!(slid(10, |player| _ = player.play(0)).0, [0.25, 0.0, 0.0]);
    assert_eq!(slid(2, |player| player.play(0).speed = -1.0).0, [0.75, 0.0, 0.0]);
    assert_eq!(
        slid(2, |player| (player.speed, player.play(0).speed) = (2.0, 1.5)).0,
        [0.75, 0.0, 0.0]
    );
    for (ticks, x) in [(7, 0.875), (30, 1.0)] {
        let (place, player) = slid(ticks, |player| player.play(0).looping = false);
        assert_eq!((place[0], player.has_finished(&slider())), (x, x == 1.0));
    }
}

#[test]
fn weights_blend_fade_and_keep_in_step() {
    assert_eq!(slid(4, |player| _ = player.blend(0, 0.25)).0, [0.125, 0.0, 0.75]);
    assert_eq!(
        slid(4, |player| _ = (player.blend(0, 3.0).clip, player.blend(1, 1.0))).0,
        [0.375, 0.0625, 0.0]
    );
    let fade = |player: &mut Player| _ = (player.play(0).clip, player.cross_fade(1, 1.0));
    let (place, mut halfway) = slid(4, fade);
    assert!(Vec3::from(place).abs_diff_eq(Vec3::new(0.25, 0.125, 0.0), 1e-6), "{place:?}");
    let before = halfway;
    halfway.cross_fade(1, 1.0);
    assert_eq!(halfway, before);
    let (place, player) = slid(8, fade);
    assert_eq!((place, player.layer(0)), ([0.0, 0.5, 0.0], None));
    let in_step = slid(4, |player| (0..2).for_each(|clip| player.blend(clip, 0.5).in_step = true));
    assert_eq!(in_step.0, [0.1875, 0.1875, 0.0]);
}

#[test]
fn a_baked_rotation_is_as_near_to_the_arc_as_promised_and_a_step_jumps_at_its_key() {
    let turn = |angle| Rot3::from_axis_angle(Vec3::Z, angle);
    let arc =
        Track::linear(0, vec![0.5, 1.5], Keys::Rotation(vec![turn(0.0), turn(2.0 * PI - 3.0)]));
    let steps = Track {
        curve: Curve::Step,
        ..Track::linear(0, vec![0.0, 0.75, 2.0], Keys::Translation(vec![Vec3::X, Vec3::Y, Vec3::Y]))
    };
    let (rig, mut player) =
        (one_joint(&[Clip::new("", vec![arc, steps])]).unwrap(), Player::default());
    for time in (0..256).map(|step| step as f32 / 128.0) {
        player.play(0).time = time;
        let matrix = rig.pose(&player).unwrap()[0];
        let wanted = turn(-3.0 * (time - 0.5).clamp(0.0, 1.0)) * Vec3::X;
        assert!(matrix.x_axis.distance(wanted) < 0.02f32.to_radians(), "at {time}");
        assert!(
            matrix.translation.abs_diff_eq(if time < 0.75 { Vec3::X } else { Vec3::Y }, 1e-6),
            "at {time}"
        );
    }
}

fn random_rig(count: u32, random: &mut Random) -> Rig {
    let turn =
        |random: &mut Random| Rot3::from_axis_angle(random.unit_vec3(), random.between(-6.0, 6.0));
    let place = |random: &mut Random| Transform {
        rotation: turn(random),
        ..Transform::from_translation(random.unit_vec3())
    };
    // Parents come after their children.
    let nodes = (0..count)
        .map(|node| {
            Node::new(
                "",
                Some(node + 1 + random.below(3)).filter(|&parent| parent < count),
                place(random),
            )
        })
        .collect();
    let joints = (0..count)
        .map(|_| Joint { node: random.below(count), inverse_bind: place(random).affine() })
        .collect();
    let clips = [(); 5].map(|()| {
        let tracks = (0..count.div_ceil(2)).map(|kind| {
            let (curve, values) =
                [(Curve::Linear, 3), (Curve::Step, 3), (Curve::Cubic, 9)][random.below(3) as usize];
            let keys = match kind % 4 {
                1 => Keys::Translation((0..values).map(|_| random.unit_vec3()).collect()),
                3 => Keys::Scale((0..values).map(|_| random.unit_vec3() * 0.2 + 1.0).collect()),
                _ => Keys::Rotation((0..values).map(|_| turn(random)).collect()),
            };
            Track { node: random.below(count), times: vec![0.0, 0.3, 0.9], keys, curve }
        });
        Clip::new("", tracks.collect())
    });
    Rig::bake(nodes, joints, &clips).unwrap()
}

fn troupe() -> World {
    let mut random = Random::new(8);
    let mut world = world_of([1, 9, 30].map(|count| random_rig(count, &mut random)));
    for _ in 0..700 {
        let mut player = Player::new(random.below(3));
        for _ in 0..random.below(7) {
            let layer = player.blend(random.below(5), random.f32());
            (layer.time, layer.speed, layer.looping, layer.in_step) =
                (random.f32(), random.between(-2.0, 2.0), random.chance(0.8), random.chance(0.3));
        }
        if random.chance(0.3) {
            player.cross_fade(random.below(5), 2.0);
        }
        let character = world.spawn((player, Transform::from_translation(random.unit_vec3())));
        world.spawn((
            Attached { node: 0, offset: Transform::from_translation(Vec3::X) },
            ChildOf(character),
        ));
    }
    world
}

fn systems() -> Systems {
    (animation::systems(), transform::systems()).into_systems()
}

#[test]
fn the_state_is_exact() {
    assert_exact(troupe, systems, 12);
}

#[test]
fn lanes_give_the_bits_of_one_character_alone_at_any_thread_count_and_vector_level() {
    let mut world = troupe();
    for (threads, level) in [1, 3, 8]
        .into_iter()
        .flat_map(|threads| Simd::supported().map(move |level| (threads, level)))
    {
        world.set_executor(Executor::with_threads(threads).unwrap().with_simd(level).unwrap());
        let before = world.snapshot().unwrap();
        run(&mut world, (systems(), animation::pose()).into_systems(), 2);
        world.restore(&before).unwrap();
        run(&mut world, (systems(), animation::pose()).into_systems(), 1);
        let (rigs, poses) = (world.resource::<Rigs>().unwrap(), world.resource::<Poses>().unwrap());
        for (entity, player) in world.query_ref::<(Entity, &Player)>().iter() {
            let alone: Vec<Affine3> = rigs
                .get(player.rig)
                .unwrap()
                .skin(&player)
                .unwrap()
                .into_iter()
                .map(Into::into)
                .collect();
            assert_eq!(poses.skin(entity).unwrap(), alone, "{threads} threads, {level}");
        }
    }
}

#[test]
fn what_is_attached_is_where_its_node_is() {
    let mut world = troupe();
    run(&mut world, systems(), 3);
    let mut count = 0;
    for (global, parent, _) in world.query_ref::<(&GlobalTransform, &ChildOf, &Attached)>().iter() {
        let player = world.get::<Player>(parent.0).unwrap();
        let node =
            world.resource::<Rigs>().unwrap().get(player.rig).unwrap().pose(&player).unwrap()[0];
        let wanted = (world.get::<GlobalTransform>(parent.0).unwrap().affine() * node)
            .transform_point(Vec3::X);
        count += usize::from(global.affine().translation.abs_diff_eq(wanted, 1e-4));
    }
    assert_eq!(count, 700);
}

#[test]
fn the_far_and_the_unseen_are_posed_less_often_and_evenly() {
    for (x, share) in [(5.0, 1), (15.0, 2), (30.0, 4), (90.0, 8), (500.0, 16)] {
        let mut world = world_of([slider()]);
        world.spawn_batch((0..64).map(|_| {
            (
                Player::new(0).playing(1),
                Transform::from_translation(Vec3::X * x),
                Throttle { distance: 10.0, radius: 1.0 },
            )
        }));
        world.insert_resource(Viewpoint::new(Mat4::from_scale(Vec3::splat(0.01)), Vec3::ZERO));
        let mut schedule = Schedule::new().add((systems(), animation::pose()));
        for tick in 0..15 {
            schedule.run(&mut world).unwrap();
            assert_eq!(
                world.resource::<Poses>().unwrap().posed(),
                if tick == 0 { 64 } else { 64 / share }
            );
        }
        let oldest = world
            .resource::<Poses>()
            .unwrap()
            .matrices()
            .iter()
            .map(|matrix| matrix.translation.y)
            .fold(1.0, f32::min);
        assert_eq!(oldest, (16 - share).max(1) as f32 / 16.0);
    }
}

#[test]
fn a_mistake_is_named_and_stops_no_other_player() {
    type Mistake = fn(&mut Player);
    let wrong: [(Mistake, &str); 4] = [
        (|player| player.rig = 4, "the player's rig is 4"),
        (|player| _ = player.play(2), "the player's clip is 2"),
        (|player| player.play(0).time = f32::NAN, "time is NaN"),
        (|player| _ = player.blend(0, -1.0), "weight is -1"),
    ];
    for (spoil, expected) in wrong {
        let (mut world, mut player) = (world_of([slider()]), Player::new(0));
        spoil(&mut player);
        let [_, sound] = [player, Player::new(0).playing(0)].map(|player| world.spawn(player));
        let message = world.run(animation::systems()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
        assert_eq!(world.get::<Player>(sound).unwrap().layers[0].time, 0.125);
    }
    let chain = |count: u32, first| {
        (0..count)
            .map(|node| Node::new("", node.checked_sub(1).or(first), Transform::default()))
            .collect()
    };
    for (nodes, expected) in [
        (chain(3, Some(2)), "circle"),
        (chain(257, None), "less than 256"),
        (chain(1, Some(1)), "one in the rig"),
    ] {
        let message = Rig::bake(nodes, Vec::new(), &[]).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_clip_that_plays_once_starts_again_if_it_is_asked_for_while_it_fades_out() {
    let mut player = Player::new(0);
    let once = player.play(0);
    (once.looping, once.time) = (false, 1.0);
    assert_eq!(player.cross_fade(0, 0.1).time, 1.0);
    player.cross_fade(1, 0.3).time = 0.5;
    assert_eq!(player.cross_fade(0, 0.1).time, 0.0);
}
