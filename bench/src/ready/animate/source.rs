//! The fox as the peers get it.

use std::path::Path;

use glam::{Affine3A, Mat4, Quat, Vec3A};
use gltf::animation::util::ReadOutputs;

#[derive(Clone, Copy)]
pub struct Local {
    pub translation: Vec3A,
    pub rotation: Quat,
    pub scale: Vec3A,
}

/// Its tracks are linear, and all have the same times.
#[derive(Default)]
pub struct Clip {
    pub times: Vec<f32>,
    pub rotations: Vec<(usize, Vec<Quat>)>,
    pub translations: Vec<(usize, Vec<Vec3A>)>,
}

impl Clip {
    pub fn duration(&self) -> f32 {
        self.times[self.times.len() - 1]
    }
}

/// Each node is a joint, and comes after its parent. The nodes above them do nothing, and are left out.
pub struct Source {
    pub parents: Vec<Option<usize>>,
    pub rest: Vec<Local>,
    pub inverse_binds: Vec<Affine3A>,
    pub clips: [Clip; 2],
}

impl Source {
    pub fn read(path: &Path) -> Option<Self> {
        let file = gltf::Gltf::open(path).ok()?;
        let (skin, data) = (file.skins().next()?, |_: gltf::Buffer| file.blob.as_deref());
        let joint =
            |node: gltf::Node| skin.joints().position(|joint| joint.index() == node.index());
        let clips = super::CLIPS.map(|number| {
            let mut clip = Clip::default();
            for channel in
                file.animations().nth(number).expect("the fox has three clips").channels()
            {
                let (reader, node) =
                    (channel.reader(data), joint(channel.target().node()).unwrap());
                let times: Vec<_> = reader.read_inputs().unwrap().collect();
                assert!(clip.times.is_empty() || clip.times == times);
                clip.times = times;
                match reader.read_outputs().unwrap() {
                    ReadOutputs::Rotations(keys) => {
                        clip.rotations.push((node, keys.into_f32().map(Quat::from_array).collect()))
                    }
                    ReadOutputs::Translations(keys) => {
                        clip.translations.push((node, keys.map(Vec3A::from).collect()))
                    }
                    _ => panic!("the fox only turns and moves its joints"),
                }
            }
            clip
        });
        let parent = |node: gltf::Node| {
            skin.joints()
                .position(|above| above.children().any(|child| child.index() == node.index()))
        };
        let rest = skin.joints().map(|node| node.transform().decomposed()).map(
            |(translation, rotation, scale)| Local {
                translation: translation.into(),
                rotation: Quat::from_array(rotation),
                scale: scale.into(),
            },
        );
        let matrices = skin.reader(data).read_inverse_bind_matrices()?;
        let inverse_binds =
            matrices.map(|matrix| Affine3A::from_mat4(Mat4::from_cols_array_2d(&matrix))).collect();
        Some(Self {
            parents: skin.joints().map(parent).collect(),
            rest: rest.collect(),
            inverse_binds,
            clips,
        })
    }
}
