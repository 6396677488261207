//! Clips as they are authored: keys for each node, at times of their own.

use std::ops::{Add, Mul};

use swathe::math::{atan2, sin};
use swathe::prelude::*;

use crate::Result;
use crate::error::require;

/// An animation, before it is [baked](super::Rig::bake). It lasts from 0 until its last key.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clip {
    /// Its name, which may be empty.
    pub name: String,
    /// What has no track stays at rest. Of two tracks for one thing, the later counts.
    pub tracks: Vec<Track>,
}

impl Clip {
    /// From its name and its tracks.
    pub fn new(name: impl Into<String>, tracks: Vec<Track>) -> Self {
        Self { name: name.into(), tracks }
    }
}

/// The keys of one part of one node's transform. Before the first and after the last, it holds still.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// The number of the node.
    pub node: u32,
    /// The seconds of each key, from 0 up and in order.
    pub times: Vec<f32>,
    /// A value for each time, or three for a [`Curve::Cubic`].
    pub keys: Keys,
    /// What happens between them.
    pub curve: Curve,
}

/// What a [`Track`] sets, and to which values.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the parts of a transform")]
pub enum Keys {
    Translation(Vec<Vec3>),
    Rotation(Vec<Rot3>),
    Scale(Vec<Vec3>),
}

/// How a [`Track`] gets from one key to the next. They are those of glTF.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Curve {
    /// It jumps at the next key.
    Step,
    /// At an even speed, and for a rotation the shorter way round.
    Linear,
    /// A Hermite spline. Each key is its incoming tangent, its value and its outgoing tangent.
    Cubic,
}

/// A rotation, or a vector and a zero. Unlike glam's `Vec4`, it sums in one order on every CPU.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Four(pub [f32; 4]);

impl Four {
    pub fn dot(self, other: Self) -> f32 {
        (0..4).map(|at| self.0[at] * other.0[at]).sum()
    }

    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    pub fn normalize(self) -> Self {
        if self.length() > 1e-12 { self * (1.0 / self.length()) } else { Rot3::IDENTITY.into() }
    }

    /// The same rotation, by the sign that is nearer to `other`.
    pub fn near(self, other: Self) -> Self {
        if self.dot(other) < 0.0 { self * -1.0 } else { self }
    }

    pub fn lerp(self, end: Self, t: f32) -> Self {
        self * (1.0 - t) + end * t
    }

    fn slerp(self, end: Self, t: f32) -> Self {
        let (start, end) = (self.normalize(), end.normalize().near(self));
        match 2.0 * atan2((end + start * -1.0).length(), (end + start).length()) {
            ..0.02 => start.lerp(end, t),
            angle => start * sin(angle * (1.0 - t)) + end * sin(angle * t),
        }
    }
}

impl Add for Four {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] + other.0[at]))
    }
}

impl Mul<f32> for Four {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self(self.0.map(|part| part * factor))
    }
}

impl From<Rot3> for Four {
    fn from(Rot3 { x, y, z, w }: Rot3) -> Self {
        Self([x, y, z, w])
    }
}

impl Track {
    /// One with a [`Curve::Linear`].
    pub fn linear(node: u32, times: Vec<f32>, keys: Keys) -> Self {
        Self { node, times, keys, curve: Curve::Linear }
    }

    pub(super) fn turns(&self) -> bool {
        matches!(self.keys, Keys::Rotation(_))
    }

    fn key(&self, index: usize) -> Option<Four> {
        match &self.keys {
            Keys::Rotation(keys) => keys.get(index).map(|&key| key.into()),
            Keys::Translation(keys) | Keys::Scale(keys) => {
                keys.get(index).map(|key| Four([key.x, key.y, key.z, 0.0]))
            }
        }
    }

    pub(super) fn values(&self) -> impl Iterator<Item = Four> {
        (0..).map_while(|index| self.key(index))
    }

    pub(super) fn check(&self, nodes: usize) -> Result {
        require((self.node as usize) < nodes, "a track's node", self.node, "one of the rig's")?;
        require(!self.times.is_empty(), "a track's number of times", 0, "at least 1")?;
        check_times(&self.times)?;
        let (count, each) = (self.values().count(), if self.curve == Curve::Cubic { 3 } else { 1 });
        require(
            count == each * self.times.len(),
            "a track's number of values",
            count,
            "that of its times, or three times that if it is cubic",
        )?;
        self.values()
            .try_for_each(|Four(key)| require(in_range(&key), "a key", key, "within ±1e15"))
    }

    /// The value at `time`, on the piece of the curve that starts at or before `start`. So at the end of a step,
    /// it is still the old value.
    pub(super) fn at(&self, start: f32, time: f32) -> Four {
        let key = |index| self.key(index).expect("the track was checked");
        let value = |index| key(if self.curve == Curve::Cubic { 3 * index + 1 } else { index });
        let next = self.times.partition_point(|&key| key <= start);
        let found = if next == 0 || next == self.times.len() || self.curve == Curve::Step {
            value(next.saturating_sub(1))
        } else {
            let (from, to, span) =
                (value(next - 1), value(next), self.times[next] - self.times[next - 1]);
            let t = (time - self.times[next - 1]) / span;
            match self.curve {
                Curve::Cubic => {
                    let tangents = key(3 * next - 1) * (1.0 - t) + key(3 * next) * -t;
                    from.lerp(to, t * t * (3.0 - 2.0 * t)) + tangents * (span * t * (1.0 - t))
                }
                _ if self.turns() => from.slerp(to, t),
                _ => from.lerp(to, t),
            }
        };
        if self.turns() { found.normalize() } else { found }
    }
}

/// Whether their squares are finite too.
pub(super) fn in_range(numbers: &[f32]) -> bool {
    numbers.iter().all(|number| number.abs() <= 1e15)
}

pub(super) fn check_times(times: &[f32]) -> Result {
    times
        .iter()
        .try_fold(0.0, |before, &time| {
            let expected = "from 0 to 1e9 seconds, and no earlier than the one before";
            require((before..=1e9).contains(&time), "a key's time", time, expected).map(|()| time)
        })
        .map(drop)
}
