//! Which rows of a column are *stale*: their mirror on another device has newer values.

use std::ops::Range;

use super::blocks_of;
use crate::bit_set::{BitSet, set_bits};
use crate::raw::types::BLOCK_ROWS;

#[derive(Clone, Copy, PartialEq)]
pub enum Block {
    Fresh,
    Stale,
    /// Stale, but for some rows that were overwritten.
    Mixed,
}

#[derive(Default)]
pub struct StaleRows {
    /// Those past the end are fresh.
    blocks: Vec<Block>,
    /// The rows of mixed blocks that were overwritten.
    own: BitSet,
    /// How many blocks the next download takes at least. It doubles, so that scattered reads make few trips.
    pub reach: usize,
}

impl StaleRows {
    /// Has all of `len` rows go stale.
    pub fn mark_all_stale(&mut self, len: usize) {
        self.blocks.clear();
        self.blocks.resize(len.div_ceil(BLOCK_ROWS), Block::Stale);
        self.own.clear();
        self.own.resize(self.blocks.len() * BLOCK_ROWS);
        self.reach = 1;
    }

    /// Follows the download of a block that was not fresh.
    pub fn catch_up(&mut self, block: usize) {
        self.blocks[block] = Block::Fresh;
    }

    /// Whether a row is in a mixed block, and was overwritten.
    pub fn is_own(&self, row: usize) -> bool {
        self.block(row / BLOCK_ROWS) == Block::Mixed && self.own.contains(row)
    }

    /// The state of a block.
    pub fn block(&self, block: usize) -> Block {
        self.blocks.get(block).copied().unwrap_or(Block::Fresh)
    }

    /// Of a mixed block, the rows that were overwritten, or else the others.
    pub fn rows(&self, block: usize, len: usize, own: bool) -> impl Iterator<Item = usize> {
        let words = block * BLOCK_ROWS / 64..(block + 1) * BLOCK_ROWS / 64;
        let rows = words.flat_map(move |at| {
            let word = self.own.words()[at];
            set_bits(if own { word } else { !word }).map(move |bit| at * 64 + bit)
        });
        rows.take_while(move |&row| row < len)
    }

    /// Whether any row of a block is stale, in a column of `len` rows.
    pub fn is_stale(&self, block: usize, len: usize) -> bool {
        match self.block(block) {
            Block::Mixed => self.rows(block, len, false).next().is_some(),
            state => state == Block::Stale,
        }
    }

    /// Records that rows were given new values, which makes them fresh.
    pub fn overwrite(&mut self, rows: Range<usize>) {
        let blocks = blocks_of(rows.clone());
        for block in blocks.start..blocks.end.min(self.blocks.len()) {
            let part = rows.start.max(block * BLOCK_ROWS)..rows.end.min((block + 1) * BLOCK_ROWS);
            if part.len() == BLOCK_ROWS {
                self.blocks[block] = Block::Fresh;
            } else if self.blocks[block] != Block::Fresh {
                self.blocks[block] = Block::Mixed;
                part.for_each(|row| _ = self.own.set(row, true));
            }
        }
    }
}
