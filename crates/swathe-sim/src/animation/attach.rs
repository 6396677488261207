//! Entities that follow a node of a character.

use std::sync::atomic::{AtomicBool, Ordering};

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

pub fn attach(
    mut attached: Query<(Entity, &Attached, &ChildOf, &mut Transform)>,
    players: Query<&Player>,
    rigs: Res<Rigs>,
) -> Result {
    let place = |attached: &Attached, parent: &ChildOf| {
        players.get(parent.0).ok().map(|player| attached.place(&player, &rigs))
    };
    let wrong = AtomicBool::new(false);
    attached.par_for_each(|(_, attached, parent, transform)| match place(attached, parent) {
        Some(Ok(placed)) => *transform = placed,
        Some(Err(_)) => wrong.store(true, Ordering::Relaxed),
        None => {}
    });
    match wrong.into_inner() {
        true => attached.iter().try_for_each(|(entity, attached, parent, _)| {
            place(&attached, &parent).transpose().map(drop).map_err(|error| error.of(entity))
        }),
        false => Ok(()),
    }
}
