//! Entities that follow a node of a character.

use swathe::prelude::*;

use super::sample::Terms;
use super::{Player, Rig, Rigs};
use crate::Result;
use crate::error::require;
use crate::transform::Transform;

/// Sets the [`Transform`] of a child of a [`Player`] to follow one of its rig's nodes, in every tick. While its
/// parent has no player, it stays where it is.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::Attached", require(Transform))]
pub struct Attached {
    /// The number of the node.
    pub node: u32,
    /// Its transform relative to that.
    pub offset: Transform,
}

impl Attached {
    /// With no offset.
    pub fn to(node: u32) -> Self {
        Self { node, offset: Transform::default() }
    }

    fn place(&self, player: &Player, rigs: &Rigs) -> Result<Transform> {
        let rig = rigs.of(player)?;
        let known = (self.node as usize) < rig.nodes().len();
        require(known, "the node that it is attached to", self.node, "one of its parent's rig's")?;
        Ok(Transform::from_affine(
            matrix(rig, &Terms::new(rig, player), self.node) * self.offset.affine(),
        ))
    }
}

/// It recurses no deeper than [`Rig::MAX_DEPTH`].
fn matrix(rig: &Rig, terms: &Terms, node: u32) -> Affine {
    let above = rig.nodes()[node as usize]
        .parent
        .map_or(Affine::IDENTITY, |parent| matrix(rig, terms, parent));
    above * terms.local(&rig.plan, node as usize).affine()
}

/// The attachments that a thread takes at a time. Each costs a walk up its rig, so a block of rows would be too many.
const CHUNK: usize = 16;

/// An attachment, its parent, and then where it goes, if the parent has a player.
type Job = (Attached, Entity, Option<Result<Transform>>);

pub fn attach(
    mut attached: Query<(Entity, &Attached, &ChildOf, &mut Transform)>,
    (players, rigs): (Query<&Player>, Res<Rigs>),
    mut jobs: Scratch<Vec<Job>>,
    executor: &Executor,
) -> Result {
    jobs.clear();
    attached.for_each(|(_, attached, parent, _)| jobs.push((*attached, parent.0, None)));
    executor.for_each_chunk(&mut jobs, CHUNK, |_, jobs| {
        for (attached, parent, placed) in jobs {
            *placed = players.get(*parent).ok().map(|player| attached.place(&player, &rigs));
        }
    });
    let (mut results, mut outcome) = (jobs.drain(..).map(|job| job.2), Ok(()));
    attached.for_each(|(entity, _, _, transform)| match results.next().flatten() {
        Some(Ok(placed)) => *transform = placed,
        Some(Err(error)) if outcome.is_ok() => outcome = Err(error.of(entity)),
        _ => {}
    });
    outcome
}
