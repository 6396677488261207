//! Takes in what kernels report, and decides which blocks have to run again.
//!
//! Nothing says beforehand how much will be sent. Blocks that find no room store nothing, and run in another *round* with more.
//! Once there is as much as the device allows, a round has fewer blocks.

use swathe::mirror::Traffic;
use wgpu::BufferUsages as Usage;

use super::compile::{Compiled, HEADER};
use crate::device::GROUP;
use crate::{Error, Gpu, Result};

/// The words that messages have at first.
const FIRST_ROOM: usize = 1 << 12;

/// The states of a block. Any other is a fault.
const WAITING: u32 = 0;
const DONE: u32 = 1;

#[derive(Default)]
pub struct Output {
    buffer: Option<wgpu::Buffer>,
    /// The words that messages may start in, which is kept from run to run, and the most that it can be.
    pub room: usize,
    most: usize,
    blocks: usize,
    /// The blocks that the next round is for.
    start: usize,
    pub end: usize,
    /// The header and the blocks, once they have been read.
    words: Vec<u32>,
    /// Each is a row, a site and its words.
    pub messages: Vec<u32>,
    /// The row of each, and where it is.
    pub order: Vec<(u32, usize)>,
}

pub enum Outcome {
    Done,
    Again,
    /// The first row that failed, and the number of its failure.
    Failed(usize, usize),
    /// One block sends more than the device has room for, and this kernel sends the most.
    Flooded(usize, Error),
}

fn words_of(group: &Compiled, site: u32) -> usize {
    let (kernel, site) = group.sites[site as usize];
    group.kernels[kernel].recording.program.sends[site].words
}

impl Output {
    /// Where the messages start.
    pub fn first_message(&self, group: &Compiled) -> usize {
        HEADER + self.blocks * group.block_words()
    }

    /// The state and the totals of a block.
    pub fn block(&self, group: &Compiled, block: usize) -> &[u32] {
        let start = HEADER + block * group.block_words();
        self.words.get(start..start + group.block_words()).unwrap_or_default()
    }

    /// Starts a run, in which some blocks report.
    pub fn begin(&mut self, blocks: usize) {
        (self.blocks, self.start, self.end) = (blocks, 0, blocks);
        self.words.clear();
        self.messages.clear();
        self.order.clear();
    }

    /// The buffer for the next round.
    pub fn prepare(&mut self, gpu: &Gpu, group: &Compiled) -> Result<wgpu::Buffer> {
        // A message that starts within the room is written whole.
        let longest =
            (0..group.sites.len()).map(|site| 2 + words_of(group, site as u32)).max().unwrap_or(0);
        let fixed = self.first_message(group) + longest;
        self.most = (gpu.binding_size() as usize / 4).checked_sub(fixed + 1).ok_or_else(|| {
            Error::Invalid(format!(
                "its totals need {} bytes, and this device binds {}",
                4 * fixed,
                gpu.binding_size()
            ))
        })? + 1;
        self.room = self.room.max(FIRST_ROOM).min(self.most);
        let buffer = gpu.fit(
            &mut self.buffer,
            4 * (fixed + self.room) as u64,
            Usage::STORAGE | Usage::COPY_SRC,
        )?;
        if !self.words.is_empty() {
            self.words[..HEADER].fill(0);
            gpu.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&self.words));
        }
        Ok(buffer)
    }

    /// Precedes the jobs of a round.
    pub fn clear(&self, encoder: &mut wgpu::CommandEncoder, group: &Compiled) {
        if let Some(buffer) = self.buffer.as_ref().filter(|_| self.words.is_empty()) {
            encoder.clear_buffer(buffer, 0, Some(4 * self.first_message(group) as u64));
        }
    }

    fn read(&self, gpu: &Gpu, start: usize, len: usize) -> Result<Vec<u32>> {
        let mut words = vec![0; len];
        if let Some(buffer) = self.buffer.as_ref().filter(|_| len > 0) {
            gpu.read(buffer, 4 * start as u64, bytemuck::cast_slice_mut(&mut words))?;
            Traffic::record(0.0, 0, 4 * len);
        }
        Ok(words)
    }

    /// Waits for a round, and keeps the messages of the blocks that it has finished.
    pub fn finish(&mut self, gpu: &Gpu, group: &Compiled) -> Result<Outcome> {
        let all = self.first_message(group);
        let needs_blocks = group.block_words() > 1 || !self.words.is_empty();
        self.words = self.read(gpu, 0, if needs_blocks { all } else { HEADER })?;
        let (claimed, is_troubled) = (self.words[0] as usize, self.words[1] != 0);
        if is_troubled && !needs_blocks {
            self.words = self.read(gpu, 0, all)?;
        }
        let state =
            |this: &Self, block| if is_troubled { this.block(group, block)[0] } else { DONE };
        if let Some(block) = (self.start..self.end).find(|&block| state(self, block) > DONE) {
            let fault = state(self, block) as usize;
            return Ok(Outcome::Failed(
                block * GROUP + 255 - (fault >> 24),
                (fault & 0xff_ffff) - 2,
            ));
        }

        let size = self.buffer.as_ref().map_or(0, |buffer| buffer.size() as usize / 4);
        let (sent, mut at) = (self.read(gpu, all, claimed.min(size - all))?, 0);
        let mut shares = vec![0; group.kernels.len()];
        while at < claimed.min(self.room) {
            let message = &sent[at..at + 2 + words_of(group, sent[at + 1])];
            if state(self, message[0] as usize / GROUP) == DONE {
                self.order.push((message[0], self.messages.len()));
                self.messages.extend(message);
            }
            shares[group.sites[message[1] as usize].0] += message.len();
            at += message.len();
        }

        let (before, waiting) =
            (self.start, (self.start..self.end).find(|&block| state(self, block) == WAITING));
        self.start = waiting.unwrap_or(self.end);
        self.end = match (waiting, self.end - before) {
            _ if self.start == self.blocks => {
                self.order.sort_unstable();
                return Ok(Outcome::Done);
            }
            (None, tried) => self.blocks.min(self.start + 2 * tried),
            _ if self.room < self.most => {
                self.room = self.room.saturating_mul(4).max(claimed);
                self.end
            }
            (_, 1) => {
                let kernel = (0..shares.len()).max_by_key(|&kernel| shares[kernel]).unwrap_or(0);
                let reason = format!(
                    "a block of {GROUP} entities sends more than the {} bytes that this device has room for",
                    4 * self.most
                );
                return Ok(Outcome::Flooded(kernel, Error::Invalid(reason)));
            }
            (_, tried) => self.end.min(self.start + tried / 2),
        };
        Ok(Outcome::Again)
    }
}
