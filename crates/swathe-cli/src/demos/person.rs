//! The skeleton and the clips of the crowd's own figure. As in glTF, it faces positive Z.

use std::f32::consts::{PI, TAU};

use swathe::math::{cos, sin};
use swathe::prelude::*;
use swathe_sim::animation::{Clip, Joint, Keys, Node, Rig, Track};
use swathe_sim::transform::Transform;

/// Each has its parent, and its place relative to that. The six of the left side follow again for the right.
const TRUNK: [(&str, Option<u32>, [f32; 3]); 3] = [
    ("hips", None, [0.0, 0.96, 0.0]),
    ("chest", Some(0), [0.0, 0.24, 0.0]),
    ("head", Some(1), [0.0, 0.33, 0.0]),
];
const LIMBS: [(&str, [f32; 3]); 6] = [
    ("arm", [0.215, 0.22, 0.0]),
    ("forearm", [0.02, -0.28, 0.0]),
    ("hand", [0.0, -0.26, 0.0]),
    ("thigh", [0.095, -0.04, 0.0]),
    ("shin", [0.0, -0.42, 0.0]),
    ("foot", [0.0, -0.42, 0.0]),
];
const KEYS: usize = 24;

/// How far each part swings or bends, in radians, and how far the hips sink and bob.
struct Gait {
    seconds: f32,
    stride: f32,
    knee: [f32; 2],
    arm: f32,
    elbow: f32,
    lean: f32,
    hips: [f32; 2],
}

const STAND: Gait = Gait {
    seconds: 3.0,
    stride: 0.0,
    knee: [0.04, 0.0],
    arm: 0.04,
    elbow: 0.15,
    lean: 0.0,
    hips: [0.0, 0.003],
};
const WALK: Gait = Gait {
    seconds: 1.0,
    stride: 0.42,
    knee: [0.08, 0.9],
    arm: 0.4,
    elbow: 0.3,
    lean: 0.04,
    hips: [0.028, 0.026],
};
const RUN: Gait = Gait {
    seconds: 0.66,
    stride: 0.72,
    knee: [0.45, 1.3],
    arm: 0.8,
    elbow: 1.45,
    lean: 0.24,
    hips: [0.02, -0.035],
};

impl Gait {
    /// The rotation of a node, at an angle through the cycle.
    fn turn(&self, node: usize, phase: f32) -> Rot3 {
        let back = |angle| Rot3::from_axis_angle(Vec3::X, angle);
        let twist = |share: f32| Rot3::from_axis_angle(Vec3::Y, share * self.arm * sin(phase));
        let limb = node.saturating_sub(TRUNK.len());
        let phase = phase + PI * (limb / LIMBS.len()) as f32;
        let lifted = 0.5 + 0.5 * cos(phase + 0.45);
        match (node, limb % LIMBS.len()) {
            (0, _) => twist(-0.15),
            (1, _) => twist(0.4) * back(self.lean),
            (2, _) => twist(-0.25) * back(-0.6 * self.lean),
            (_, 0) => back(self.arm * sin(phase)),
            (_, 1) => back(self.elbow * (0.25 * sin(phase) - 1.0)),
            (_, 3) => {
                back(-self.stride * sin(phase) - 0.5 * self.knee[0] - 0.2 * self.knee[1] * lifted)
            }
            (_, 4) => back(self.knee[0] + self.knee[1] * lifted * lifted),
            (_, 5) => back(0.25 * self.stride * sin(phase) - 0.5 * self.knee[0]),
            _ => Rot3::IDENTITY,
        }
    }

    fn clip(&self, name: &str, nodes: &[Node]) -> Clip {
        let shares = || (0..=KEYS).map(|key| key as f32 / KEYS as f32);
        let track = |node: usize, keys| {
            Track::linear(node as u32, shares().map(|share| share * self.seconds).collect(), keys)
        };
        let turns = (0..nodes.len()).map(|node| {
            track(
                node,
                Keys::Rotation(shares().map(|share| self.turn(node, share * TAU)).collect()),
            )
        });
        let hips = shares().map(|share| {
            nodes[0].rest.translation
                + Vec3::Y * (self.hips[1] * cos(2.0 * TAU * share) - self.hips[0])
        });
        Clip::new(name, turns.chain([track(0, Keys::Translation(hips.collect()))]).collect())
    }
}

/// Each node is the joint of its own number.
pub fn rig() -> swathe_sim::Result<Rig> {
    let mut nodes = TRUNK
        .map(|(name, parent, place)| {
            Node::new(name, parent, Transform::from_translation(place.into()))
        })
        .to_vec();
    for (side, mirror) in [("left", 1.0), ("right", -1.0)] {
        for (name, [x, y, z]) in LIMBS {
            let parent = match name {
                "arm" => 1,
                "thigh" => 0,
                _ => nodes.len() as u32 - 1,
            };
            nodes.push(Node::new(
                format!("{side} {name}"),
                Some(parent),
                Transform::from_translation(Vec3::new(x * mirror, y, z)),
            ));
        }
    }
    let joints = (0..nodes.len() as u32).map(|node| {
        let chain = std::iter::successors(Some(&nodes[node as usize]), |node| {
            Some(&nodes[node.parent? as usize])
        });
        Joint {
            node,
            inverse_bind: Affine::from_translation(
                -chain.map(|node| node.rest.translation).sum::<Vec3>(),
            ),
        }
    });
    let clips = [("stand", STAND), ("walk", WALK), ("run", RUN)]
        .map(|(name, gait)| gait.clip(name, &nodes));
    Rig::bake(nodes.clone(), joints.collect(), &clips)
}
