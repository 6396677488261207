//! Orders a hierarchy so that parents come first, while staying in one block of rows for as long as it can.
//!
//! Blocks are visited in rounds. An entity is in its parent's round, or in the next if its block comes before its
//! parent's. So a tree that was spawned from the top down takes one pass over each block.

use std::ops::Range;

use swathe::component::BLOCK_ROWS;
use swathe::prelude::*;

const NONE: u32 = u32::MAX;

/// One entity. Its matrix and its parent's are kept in slots, of which the first `BLOCK_ROWS` last only for a pass.
#[derive(Clone, Copy)]
pub struct Step {
    pub parent: u32,
    pub slot: u32,
    pub row: u8,
}

/// Some rows of one block.
pub struct Pass {
    pub block: usize,
    pub steps: Range<usize>,
    /// In [`Plan::inputs`].
    pub inputs: Range<usize>,
    /// Whether none of them has children. They are then in the order of their rows.
    pub leaves: bool,
}

#[derive(Default)]
pub struct Plan {
    /// The first entity of each block, and its length.
    pub blocks: Vec<(Entity, usize)>,
    /// The parents that have none. Their slots follow those of a pass.
    pub roots: Vec<Entity>,
    pub passes: Vec<Pass>,
    pub steps: Vec<Step>,
    /// What each pass reads from, counting the roots and then the passes.
    pub inputs: Vec<u32>,
    pub slots: usize,
    /// By an entity's index. Each block has `BLOCK_ROWS` places, and the roots come after the last.
    places: Vec<u32>,
    nodes: Vec<Node>,
    order: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    round: u32,
    /// As in `inputs`.
    source: u32,
    /// Its place in `steps`.
    step: u32,
}

impl Plan {
    pub fn make(&mut self, blocks: &[(&[Entity], &[ChildOf])]) {
        self.blocks.clear();
        self.blocks.extend(blocks.iter().map(|block| (block.0[0], block.0.len())));
        self.link(blocks);
        self.sort();
        self.cut();
    }

    fn link(&mut self, blocks: &[(&[Entity], &[ChildOf])]) {
        let Self { places, nodes, roots, .. } = self;
        let indices = blocks
            .iter()
            .flat_map(|block| block.0.iter().zip(block.1))
            .map(|(child, parent)| child.index().max(parent.0.index()));
        places.clear();
        places.resize(indices.max().map_or(0, |last| last as usize + 1), NONE);
        for (block, first) in blocks.iter().zip((0..).step_by(BLOCK_ROWS)) {
            block
                .0
                .iter()
                .zip(first..)
                .for_each(|(child, place)| places[child.index() as usize] = place);
        }
        nodes.clear();
        nodes.resize(
            blocks.len() * BLOCK_ROWS,
            Node { parent: NONE, round: NONE, source: NONE, step: NONE },
        );
        roots.clear();
        for (block, first) in blocks.iter().zip((0..).step_by(BLOCK_ROWS)) {
            for (&ChildOf(parent), child) in block.1.iter().zip(first..) {
                let place = &mut places[parent.index() as usize];
                if *place == NONE {
                    *place = nodes.len() as u32;
                    nodes.push(Node {
                        parent: NONE,
                        round: 0,
                        source: roots.len() as u32,
                        step: NONE,
                    });
                    roots.push(parent);
                }
                nodes[child as usize].parent = *place;
            }
        }
    }

    fn sort(&mut self) {
        let Self { nodes, order, .. } = self;
        let (block, mut line) = (|place: u32| place / BLOCK_ROWS as u32, Vec::new());
        order.clear();
        for (&(_, len), first) in self.blocks.iter().zip((0..).step_by(BLOCK_ROWS)) {
            for mut above in first..first + len as u32 {
                while nodes[above as usize].round == NONE {
                    line.push(above);
                    above = nodes[above as usize].parent;
                }
                while let Some(place) = line.pop() {
                    let parent = nodes[above as usize];
                    nodes[place as usize].round = parent.round
                        + u32::from(parent.parent != NONE && block(above) > block(place));
                    order.push(place);
                    above = place;
                }
            }
        }
        // It is stable, so parents stay first within a pass.
        order.sort_by_key(|&place| (nodes[place as usize].round, block(place)));
    }

    fn cut(&mut self) {
        let Self { nodes, order, passes, steps, inputs, roots, slots, .. } = self;
        passes.clear();
        steps.clear();
        inputs.clear();
        let mut key = None;
        *slots = BLOCK_ROWS + roots.len();
        for &place in &*order {
            let (node, block) = (nodes[place as usize], place as usize / BLOCK_ROWS);
            if key.replace((node.round, block)) != Some((node.round, block)) {
                passes.push(Pass {
                    block,
                    steps: steps.len()..steps.len(),
                    inputs: inputs.len()..inputs.len(),
                    leaves: true,
                });
            }
            let (above, number) = (nodes[node.parent as usize], passes.len() - 1);
            let (pass, source) = (&mut passes[number], (roots.len() + number) as u32);
            if above.source != source {
                if let Some(step) =
                    steps.get_mut(above.step as usize).filter(|step| step.slot < BLOCK_ROWS as u32)
                {
                    (step.slot, *slots) = (*slots as u32, *slots + 1);
                }

                inputs.extend(
                    (inputs[pass.inputs.start..].last() != Some(&above.source))
                        .then_some(above.source),
                );
            }
            nodes[place as usize] = Node { source, step: steps.len() as u32, ..node };
            steps.push(Step {
                parent: BLOCK_ROWS as u32 + above.source,
                slot: place % BLOCK_ROWS as u32,
                row: place as u8,
            });
            (pass.steps.end, pass.inputs.end) = (steps.len(), inputs.len());
            (above.source as usize)
                .checked_sub(roots.len())
                .into_iter()
                .for_each(|number| passes[number].leaves = false);
        }
        // Only now are the slots of parents that are not roots settled.
        for (&place, at) in order.iter().zip(0..) {
            if let Some(above) =
                steps.get(nodes[nodes[place as usize].parent as usize].step as usize)
            {
                steps[at].parent = above.slot;
            }
        }
    }
}
