//! `bevy_animation` and `bevy_transform`, as `bevy_gltf` sets them up, and then the product that the renderer takes
//! for each joint. Their loops may use both threads of Bevy's pool, which is global.

use std::time::Duration;

use bevy_animation::animation_curves::{AnimatableCurve, AnimatableKeyframeCurve};
use bevy_animation::graph::{AnimationGraph, AnimationGraphHandle};
use bevy_animation::{
    AnimatedBy, AnimationClip, AnimationPlayer, AnimationPlugin, AnimationTargetId, animated_field,
};
use bevy_app::App;
use bevy_asset::{AssetPlugin, Assets};
use bevy_ecs::prelude::*;
use bevy_tasks::{ComputeTaskPool, IoTaskPool, TaskPoolBuilder};
use bevy_time::Time;
use bevy_transform::TransformPlugin;
use bevy_transform::components::{GlobalTransform, Transform};
use bevy_transform::systems::StaticTransformOptimizations;
use glam::{Affine3A, Vec3};

use super::source::Source;
use super::{DT, Herd, Mix};
use crate::peers::THREADS;

pub struct Bevy {
    app: App,
    source: &'static Source,
    joints: Vec<Entity>,
    globals: QueryState<&'static GlobalTransform>,
    skins: Vec<Affine3A>,
}

impl Bevy {
    pub fn new(source: &'static Source, mixes: &[Mix]) -> Self {
        ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
        IoTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(1).build());
        let mut app = App::new();
        app.add_plugins((AssetPlugin::default(), AnimationPlugin, TransformPlugin));
        app.init_resource::<Time>().insert_resource(StaticTransformOptimizations::Disabled);

        let (world, target) = (app.world_mut(), |node: usize| {
            AnimationTargetId::from_name(&Name::new(node.to_string()))
        });
        let clips = source.clips.each_ref().map(|from| {
            let (mut clip, times) = (AnimationClip::default(), || from.times.iter().copied());
            for (node, keys) in &from.rotations {
                let curve =
                    AnimatableKeyframeCurve::new(times().zip(keys.iter().copied())).unwrap();
                clip.add_curve_to_target(
                    target(*node),
                    AnimatableCurve::new(animated_field!(Transform::rotation), curve),
                );
            }
            for (node, keys) in &from.translations {
                let curve = AnimatableKeyframeCurve::new(
                    times().zip(keys.iter().map(|&key| Vec3::from(key))),
                )
                .unwrap();
                clip.add_curve_to_target(
                    target(*node),
                    AnimatableCurve::new(animated_field!(Transform::translation), curve),
                );
            }
            world.resource_mut::<Assets<AnimationClip>>().add(clip)
        });
        let (graph, nodes) = AnimationGraph::from_clips(clips);
        let (graph, mut joints) =
            (world.resource_mut::<Assets<AnimationGraph>>().add(graph), Vec::new());
        for mix in mixes {
            let (mut player, first) = (AnimationPlayer::default(), joints.len());
            for (&node, &(time, weight)) in nodes.iter().zip(mix) {
                player.play(node).repeat().set_weight(weight).set_seek_time(time);
            }
            let root = world
                .spawn((player, AnimationGraphHandle(graph.clone()), Transform::IDENTITY))
                .id();
            for (node, (rest, parent)) in source.rest.iter().zip(&source.parents).enumerate() {
                let transform = Transform {
                    translation: rest.translation.into(),
                    rotation: rest.rotation,
                    scale: rest.scale.into(),
                };
                let parent = parent.map_or(root, |parent| joints[first + parent]);
                joints.push(
                    world.spawn((transform, ChildOf(parent), target(node), AnimatedBy(root))).id(),
                );
            }
        }
        // The graph is ready after its event has gone round. No time passes meanwhile.
        let globals = world.query();
        (0..3).for_each(|_| app.update());
        Self { app, source, globals, skins: vec![Affine3A::IDENTITY; joints.len()], joints }
    }
}

impl Herd for Bevy {
    fn tick(&mut self) {
        let world = self.app.world_mut();
        world.resource_mut::<Time>().advance_by(Duration::from_secs_f32(DT));
        world.run_schedule(bevy_app::PostUpdate);
        let globals = self.globals.query(world);
        for ((skin, &joint), inverse_bind) in
            self.skins.iter_mut().zip(&self.joints).zip(self.source.inverse_binds.iter().cycle())
        {
            *skin = globals.get(joint).unwrap().affine() * *inverse_bind;
        }
    }

    fn skins(&self) -> Vec<Affine3A> {
        self.skins.clone()
    }
}
