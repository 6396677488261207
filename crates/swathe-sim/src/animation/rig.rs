//! A skeleton with its baked clips.
//!
//! A *frame* holds every number that any of the rig's clips sets, so sampling and blending are weighted sums of
//! whole frames. Rotations come first, eight at a time as eight `x`, eight `y`, eight `z` and eight `w`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use swathe::prelude::*;

use super::clip::{Clip, Four, check_times, in_range};
use super::{Player, bake, sample};
use crate::error::require;
use crate::transform::Transform;
use crate::{Error, Result};

/// A part of a frame.
pub(super) type Eight = [f32; 8];

/// A bone, or anything else that has a place in a skeleton.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[reflect(name = "swathe::Node")]
#[non_exhaustive]
pub struct Node {
    /// Its name, which may be empty.
    pub name: String,
    /// The number of its parent, which may come before or after it.
    pub parent: Option<u32>,
    /// Its transform when no clip sets it.
    pub rest: Transform,
}

impl Node {
    /// From its three fields.
    pub fn new(name: impl Into<String>, parent: Option<u32>, rest: Transform) -> Self {
        Self { name: name.into(), parent, rest }
    }
}

/// What vertices can be bound to. Its skinning matrix is its node's matrix times `inverse_bind`.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::Joint")]
pub struct Joint {
    /// The number of the node.
    pub node: u32,
    /// From the space of the vertices to that of the node.
    pub inverse_bind: Affine,
}

/// A clip of a [`Rig`].
#[derive(Reflect, Clone, PartialEq)]
#[reflect(name = "swathe::BakedClip")]
pub struct BakedClip {
    pub(super) name: String,
    /// Of each frame. There are at least two, and at a jump two are equal.
    pub(super) times: Vec<f32>,
    /// A rotation has the sign that is nearer to its value in the frame before.
    pub(super) frames: Vec<f32>,
}

impl BakedClip {
    /// Its name, which may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its length in seconds.
    #[inline(always)]
    pub fn duration(&self) -> f32 {
        self.times.last().copied().unwrap_or_default()
    }
}

impl fmt::Debug for BakedClip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ({} s, {} frames)", self.name, self.duration(), self.times.len())
    }
}

/// The nodes whose translation, rotation and scale are in a frame, each in ascending order.
pub(super) type Animated = [Vec<u32>; 3];

/// Where the ten numbers of a node's transform are: in a frame, or past its end in the constants.
pub(super) type Places = [u32; 10];

/// What follows from a rig's nodes and joints.
pub struct Plan {
    pub places: Vec<Places>,
    /// How many eights of rotations a frame starts with.
    pub rotations: usize,
    /// The frame at rest.
    pub rest: Vec<Eight>,
    pub constants: Vec<f32>,
    /// Every node, depth first.
    pub steps: Vec<Step>,
}

pub struct Step {
    pub node: usize,
    pub depth: usize,
    /// The joints that are bound to it.
    pub joints: Vec<usize>,
    /// Whether a joint depends on it.
    pub needed: bool,
}

fn numbers(Transform { translation: t, rotation, scale: s }: Transform) -> [f32; 10] {
    let [x, y, z, w] = Four::from(rotation).normalize().0;
    [t.x, t.y, t.z, x, y, z, w, s.x, s.y, s.z]
}

impl Plan {
    pub fn new(nodes: &[Node], joints: &[Joint], animated: &Animated) -> Result<Self> {
        for (what, count) in
            [("a rig's number of nodes", nodes.len()), ("a rig's number of joints", joints.len())]
        {
            require(count <= Rig::MAX_NODES, what, count, "at most 65,536")?;
        }
        let named = nodes
            .iter()
            .filter_map(|node| node.parent)
            .chain(joints.iter().map(|joint| joint.node));
        for node in named.chain(animated.iter().flatten().copied()) {
            require(
                (node as usize) < nodes.len(),
                "the number of a node",
                node,
                "that of one in the rig",
            )?;
        }
        for list in animated {
            require(
                list.is_sorted_by(|a, b| a < b),
                "a list of animated nodes",
                list.len(),
                "in order",
            )?;
        }
        for Node { rest, .. } in nodes {
            let sound = in_range(&numbers(*rest)) && in_range(&Four::from(rest.rotation).0);
            require(sound, "a node's transform", rest, "within ±1e15")?;
        }
        for Joint { inverse_bind, .. } in joints {
            let sound = in_range(&glam::Affine3::from(*inverse_bind).to_cols_array());
            require(sound, "an inverse bind matrix", inverse_bind, "within ±1e15")?;
        }

        let [moved, turned, scaled] = animated;
        let rotations = turned.len().div_ceil(8);
        // Unused rotations are the identity, so that they can be normalised like the rest.
        let mut rest = [[0.0; 8], [0.0; 8], [0.0; 8], [1.0; 8]].repeat(rotations);
        rest.resize(4 * rotations + (3 * (moved.len() + scaled.len())).div_ceil(8), [0.0; 8]);
        let (mut constants, mut known) = (Vec::new(), BTreeMap::new());
        let places = (0..).zip(nodes).map(|(number, node)| {
            let find = |list: &[u32]| list.binary_search(&number).ok();
            let values = numbers(node.rest);
            std::array::from_fn(|part| {
                let place = match part {
                    0..3 => find(moved).map(|at| 32 * rotations + 3 * at + part),
                    3..7 => find(turned).map(|at| at / 8 * 32 + (part - 3) * 8 + at % 8),
                    _ => find(scaled).map(|at| 32 * rotations + 3 * (moved.len() + at) + part - 7),
                };
                let place = place.inspect(|&place| rest.as_flattened_mut()[place] = values[part]);
                place.unwrap_or_else(|| {
                    *known.entry(values[part].to_bits()).or_insert_with(|| {
                        constants.push(values[part]);
                        8 * rest.len() + constants.len() - 1
                    })
                }) as u32
            })
        });
        Ok(Self {
            places: places.collect(),
            rotations,
            rest,
            constants,
            steps: steps(nodes, joints)?,
        })
    }
}

fn steps(nodes: &[Node], joints: &[Joint]) -> Result<Vec<Step>> {
    let (mut children, mut open) = (vec![Vec::new(); nodes.len()], Vec::new());
    for (number, node) in nodes.iter().enumerate() {
        match node.parent {
            Some(parent) => children[parent as usize].push(number),
            None => open.push((number, 0)),
        }
    }
    let (mut bound, mut needed) = (vec![Vec::new(); nodes.len()], vec![false; nodes.len()]);
    for (number, joint) in joints.iter().enumerate() {
        bound[joint.node as usize].push(number);
        let mut next = Some(joint.node);
        while let Some(node) =
            next.filter(|&node| !std::mem::replace(&mut needed[node as usize], true))
        {
            next = nodes[node as usize].parent;
        }
    }
    let mut steps = Vec::new();
    while let Some((node, depth)) = open.pop() {
        require(depth < Rig::MAX_DEPTH, "a node's number of ancestors", depth, "less than 256")?;
        open.extend(children[node].iter().map(|&child| (child, depth + 1)));
        steps.push(Step {
            node,
            depth,
            joints: std::mem::take(&mut bound[node]),
            needed: needed[node],
        });
    }
    let stranded = nodes.len() - steps.len();
    require(stranded == 0, "the number of nodes in or under a circle of parents", stranded, "0")?;
    Ok(steps)
}

#[derive(Reflect, Clone, PartialEq)]
pub(super) struct Baked {
    pub nodes: Vec<Node>,
    pub joints: Vec<Joint>,
    pub animated: Animated,
    pub clips: Vec<BakedClip>,
}

#[derive(Reflect)]
struct Stored {
    baked: Arc<Baked>,
}

/// A skeleton, the joints that skins are bound to, and baked clips. It never changes, and its clones share it.
#[derive(Reflect, Clone)]
#[reflect(name = "swathe::Rig", via = Stored)]
pub struct Rig {
    pub(super) baked: Arc<Baked>,
    pub(super) plan: Arc<Plan>,
}

impl From<&Rig> for Stored {
    fn from(rig: &Rig) -> Self {
        Self { baked: rig.baked.clone() }
    }
}

impl TryFrom<Stored> for Rig {
    type Error = Error;

    fn try_from(Stored { baked }: Stored) -> Result<Self> {
        let plan = Plan::new(&baked.nodes, &baked.joints, &baked.animated)?;
        for clip @ BakedClip { times, frames, .. } in &baked.clips {
            check_times(times)?;
            let whole = times.len() >= 2
                && times.len().checked_mul(8 * plan.rest.len()) == Some(frames.len());
            let finite = frames.iter().all(|number| number.is_finite());
            require(
                whole && finite,
                "a baked clip",
                clip,
                "two or more whole frames of finite numbers",
            )?;
        }
        Ok(Self { baked, plan: plan.into() })
    }
}

impl Rig {
    /// The most nodes, and the most joints.
    pub const MAX_NODES: usize = 1 << 16;
    /// The longest chain of nodes.
    pub const MAX_DEPTH: usize = 256;

    /// Turns clips into frames between which straight lines stay within 0.02° of each rotation, and within 1e-4 of
    /// the size of each other track. The frames may take up to 256 MiB.
    pub fn bake(nodes: Vec<Node>, joints: Vec<Joint>, clips: &[Clip]) -> Result<Self> {
        let animated = bake::animated(clips, nodes.len())?;
        let plan = Plan::new(&nodes, &joints, &animated)?;
        let clips = bake::clips(clips, &plan)?;
        Ok(Self { baked: Baked { nodes, joints, animated, clips }.into(), plan: plan.into() })
    }

    /// Its nodes.
    pub fn nodes(&self) -> &[Node] {
        &self.baked.nodes
    }

    /// Its joints, in the order of the skinning matrices.
    #[inline(always)]
    pub fn joints(&self) -> &[Joint] {
        &self.baked.joints
    }

    /// Its clips.
    #[inline(always)]
    pub fn clips(&self) -> &[BakedClip] {
        &self.baked.clips
    }

    /// The number of the first node with a name.
    pub fn find_node(&self, name: &str) -> Option<u32> {
        self.nodes().iter().position(|node| node.name == name).map(|at| at as u32)
    }

    /// The number of the first clip with a name.
    pub fn find_clip(&self, name: &str) -> Option<u32> {
        self.clips().iter().position(|clip| clip.name == name).map(|at| at as u32)
    }

    /// The matrix of each node in the character's space, for what a player plays now.
    pub fn pose(&self, player: &Player) -> Result<Vec<Affine>> {
        player.check(self)?;
        let (terms, mut matrices) =
            (sample::Terms::new(self, player), vec![Affine::IDENTITY; self.nodes().len()]);
        for &Step { node, .. } in &self.plan.steps {
            let above = self.nodes()[node]
                .parent
                .map_or(Affine::IDENTITY, |parent| matrices[parent as usize]);
            matrices[node] = above * terms.local(&self.plan, node).affine();
        }
        Ok(matrices)
    }

    /// The skinning matrix of each joint. They are those that [`pose`](super::pose) gives, bit for bit.
    pub fn skin(&self, player: &Player) -> Result<Vec<Affine>> {
        let nodes = self.pose(player)?;
        Ok(self
            .joints()
            .iter()
            .map(|joint| nodes[joint.node as usize] * joint.inverse_bind)
            .collect())
    }
}

impl PartialEq for Rig {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.baked, &other.baked) || self.baked == other.baked
    }
}

impl fmt::Debug for Rig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Rig");
        fields.field("nodes", &self.nodes().len()).field("joints", &self.joints().len());
        fields.field("clips", &self.clips()).finish()
    }
}

/// The rigs that the numbers in [`Player`]s stand for, as a resource. They are state, so a save holds them.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
#[resource(name = "swathe::Rigs")]
pub struct Rigs {
    rigs: Vec<Rig>,
}

impl Rigs {
    /// Adds a rig, and returns its number. The first is 0.
    pub fn add(&mut self, rig: Rig) -> u32 {
        self.rigs.push(rig);
        self.rigs.len() as u32 - 1
    }

    /// The rig with a number.
    #[inline(always)]
    pub fn get(&self, number: u32) -> Option<&Rig> {
        self.rigs.get(number as usize)
    }

    /// A player's rig, if it can play what it is asked to.
    #[inline(always)]
    pub(super) fn of(&self, player: &Player) -> Result<&Rig> {
        require(
            self.get(player.rig).is_some(),
            "the player's rig",
            player.rig,
            "one of the world's `Rigs`",
        )?;
        let rig = &self.rigs[player.rig as usize];
        player.check(rig).map(|()| rig)
    }
}
