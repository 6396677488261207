//! Reads nodes, skins and animations.

use std::collections::BTreeSet;
use std::ops::Range;

use gltf::accessor::DataType::{F32, I8, I16, U8, U16};
use gltf::accessor::Dimensions;
use gltf::animation::util::ReadOutputs;
use gltf::animation::{Channel, Interpolation, Property};
use swathe::prelude::*;
use swathe_sim::animation::{Clip, Curve, Joint, Keys, Node, Rig, Track};
use swathe_sim::transform::Transform;

use super::Warnings;
use super::source::{Fault, Source};

/// For all the channels of a file together.
const MAX_KEYS: usize = 1 << 24;

/// What moves the vertices of a primitive.
pub enum Bond {
    /// These of the rig's joints.
    Skin(Range<usize>),
    Rigid(usize),
}

pub struct Skeleton {
    nodes: Vec<Node>,
    joints: Vec<Joint>,
    clips: Vec<Clip>,
    /// The joints of each.
    skins: Vec<Range<usize>>,
    animated: BTreeSet<u32>,
}

fn affine(columns: [[f32; 4]; 4]) -> Affine {
    let [x_axis, y_axis, z_axis, translation] = columns.map(|column| Vec3::from_slice(&column));
    Affine { x_axis, y_axis, z_axis, translation }
}

fn rotation([x, y, z, w]: [f32; 4]) -> Rot3 {
    Rot3::from_xyzw(x, y, z, w)
}

impl Skeleton {
    pub fn read(source: &Source, warnings: &mut Warnings) -> Fault<Self> {
        let (mut joints, mut skins) = (Vec::new(), Vec::new());
        for skin in source.document.skins() {
            let (first, count) = (joints.len(), skin.joints().len());
            if let Some(matrices) = skin.inverse_bind_matrices() {
                source.check(&matrices, &[Dimensions::Mat4], &[F32], Rig::MAX_NODES)?;
                if matrices.count() < count {
                    return Err(format!(
                        "skin {} has fewer inverse bind matrices than joints",
                        skin.index()
                    ));
                }
            }
            let matrices = skin.reader(|buffer| source.buffer(buffer)).read_inverse_bind_matrices();
            let matrices = matrices
                .into_iter()
                .flatten()
                .map(affine)
                .chain(std::iter::repeat(Affine::IDENTITY));
            joints.extend(
                skin.joints()
                    .zip(matrices)
                    .map(|(node, inverse_bind)| Joint { node: node.index() as u32, inverse_bind }),
            );
            skins.push(first..joints.len());
        }

        let (mut clips, mut room) = (Vec::new(), MAX_KEYS);
        for animation in source.document.animations() {
            let mut tracks = Vec::new();
            for channel in animation.channels() {
                let track = track(source, &channel, &mut room);
                match track.map_err(|fault| format!("animation {}: {fault}", animation.index()))? {
                    Some(track) => tracks.push(track),
                    None => warnings.add("its morph targets are left out"),
                }
            }
            clips.push(Clip::new(animation.name().unwrap_or_default(), tracks));
        }
        let animated = clips.iter().flat_map(|clip| &clip.tracks).map(|track| track.node).collect();
        Ok(Self { nodes: nodes(source)?, joints, clips, skins, animated })
    }

    pub fn is_animated(&self, node: &gltf::Node) -> bool {
        self.animated.contains(&(node.index() as u32))
    }

    /// A node that `moves` with no skin gets a joint of its own.
    pub fn bond(&mut self, node: &gltf::Node, has_joints: bool, moves: bool) -> Option<Bond> {
        if let Some(skin) = node.skin().filter(|_| has_joints) {
            return Some(Bond::Skin(self.skins[skin.index()].clone()));
        }
        let joint = Joint { node: node.index() as u32, inverse_bind: Affine::IDENTITY };
        self.joints.extend((moves && self.joints.last() != Some(&joint)).then_some(joint));
        moves.then(|| Bond::Rigid(self.joints.len() - 1))
    }

    pub fn bake(self) -> Fault<Rig> {
        Rig::bake(self.nodes, self.joints, &self.clips).map_err(|error| error.to_string())
    }
}

fn nodes(source: &Source) -> Fault<Vec<Node>> {
    let nodes = source.document.nodes().map(|node| {
        let rest = match node.transform() {
            gltf::scene::Transform::Matrix { matrix } => Transform::from_affine(affine(matrix)),
            gltf::scene::Transform::Decomposed { translation, rotation: turn, scale } => {
                Transform {
                    translation: translation.into(),
                    rotation: rotation(turn),
                    scale: scale.into(),
                }
            }
        };
        Node::new(node.name().unwrap_or_default(), None, rest)
    });
    let mut nodes: Vec<_> = nodes.collect();
    for parent in source.document.nodes() {
        for child in parent.children() {
            if nodes[child.index()].parent.replace(parent.index() as u32).is_some() {
                return Err(format!(
                    "node {} has two parents, or is its own ancestor",
                    child.index()
                ));
            }
        }
    }
    Ok(nodes)
}

/// `None` for the weights of morph targets.
fn track(source: &Source, channel: &Channel, room: &mut usize) -> Fault<Option<Track>> {
    let (sampler, target) = (channel.sampler(), channel.target());
    let (shape, types) = match target.property() {
        Property::MorphTargetWeights => return Ok(None),
        Property::Rotation => (Dimensions::Vec4, &[F32, I8, U8, I16, U16][..]),
        Property::Translation | Property::Scale => (Dimensions::Vec3, &[F32][..]),
    };
    source.check(&sampler.input(), &[Dimensions::Scalar], &[F32], MAX_KEYS)?;
    source.check(&sampler.output(), &[shape], types, MAX_KEYS)?;
    let keys = sampler.input().count().max(sampler.output().count());
    *room = room
        .checked_sub(keys)
        .ok_or_else(|| format!("with it, the file has more than {MAX_KEYS} keys"))?;

    let reader = channel.reader(|buffer| source.buffer(buffer));
    let (times, values) =
        reader.read_inputs().zip(reader.read_outputs()).ok_or("a channel has no data")?;
    let keys = match values {
        ReadOutputs::Translations(values) => Keys::Translation(values.map(Vec3::from).collect()),
        ReadOutputs::Rotations(values) => Keys::Rotation(values.into_f32().map(rotation).collect()),
        ReadOutputs::Scales(values) => Keys::Scale(values.map(Vec3::from).collect()),
        ReadOutputs::MorphTargetWeights(_) => return Ok(None),
    };
    let curve = match sampler.interpolation() {
        Interpolation::Step => Curve::Step,
        Interpolation::Linear => Curve::Linear,
        Interpolation::CubicSpline => Curve::Cubic,
    };
    Ok(Some(Track { node: target.node().index() as u32, times: times.collect(), keys, curve }))
}
