//! One component of one table, on the device.
//!
//! It is laid out in blocks, as a [`Mirror`] gets them, so that neighbouring threads read neighbouring words. A long
//! column takes several buffers, since a shader sees only so much of one.

use swathe::Cause;
use swathe::mirror::Mirror;
use wgpu::BufferUsages as Usage;

use crate::device::{GROUP, Job, READ, WRITE};
use crate::{Gpu, Result};

/// The most rows for one dispatch, and so for one buffer, if each has this many words. It is a power of two.
pub fn rows_that_fit(gpu: &Gpu, words: usize) -> usize {
    let blocks = gpu.binding_size() / (4 * GROUP * words.max(1)) as u64;
    GROUP
        << blocks
            .min(gpu.limits().max_compute_workgroups_per_dimension.into())
            .clamp(1, 1 << 15)
            .ilog2()
}

pub struct Column {
    pub gpu: Gpu,
    /// In a row.
    words: usize,
    /// Each buffer but the last has this many.
    rows: usize,
    buffers: Vec<wgpu::Buffer>,
}

impl Column {
    pub fn new(gpu: &Gpu, words: usize) -> Self {
        Self { gpu: gpu.clone(), words, rows: rows_that_fit(gpu, words), buffers: Vec::new() }
    }

    /// Those of the blocks that some rows take.
    pub fn bytes(&self, rows: usize) -> u64 {
        (4 * self.words * rows.next_multiple_of(GROUP)) as u64
    }

    /// The buffer and the offset of a row that starts a block.
    pub fn locate(&self, row: usize) -> (&wgpu::Buffer, u64) {
        (&self.buffers[row / self.rows], self.bytes(row % self.rows))
    }

    /// Cuts `len` bytes from a block on into those of each buffer.
    fn pieces(
        &self,
        block: usize,
        len: usize,
    ) -> impl Iterator<Item = (&wgpu::Buffer, u64, std::ops::Range<usize>)> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let (buffer, offset) =
                (start < len).then(|| self.locate(block * GROUP + start / (4 * self.words)))?;
            let end = len.min(start + (self.bytes(self.rows) - offset) as usize);
            Some((buffer, offset, std::mem::replace(&mut start, end)..end))
        })
    }

    fn grow(&mut self, rows: usize) -> Result {
        for (place, first) in (0..rows).step_by(self.rows).enumerate() {
            let (wanted, old) = (self.rows.min(rows - first), self.buffers.get(place));
            if old.is_some_and(|old| old.size() >= self.bytes(wanted)) {
                continue;
            }
            let size =
                self.bytes(if old.is_some() { self.rows.min(wanted + wanted / 2) } else { wanted });
            let new = self.gpu.attempt(|| {
                let new = self.gpu.buffer(size, Usage::STORAGE | Usage::COPY_SRC);
                old.map(|old| {
                    self.gpu.submit(|encoder| {
                        encoder.copy_buffer_to_buffer(old, 0, &new, 0, old.size())
                    })
                })
                .transpose()?;
                Ok(new)
            })?;
            self.buffers.splice(place..self.buffers.len().min(place + 1), [new]);
        }
        Ok(())
    }

    fn scatter(&self, rows: &[u32], bytes: &[u8]) -> Result {
        let (gpu, size) = (&self.gpu, 4 * self.words);
        let pipeline = gpu.pass(include_str!("wgsl/scatter.wgsl"), "scatter", &[READ, WRITE])?;
        let (mut values, most) = (bytes.chunks(size), rows_that_fit(gpu, self.words + 2));
        let lists = rows.chunk_by(|&a, &b| a as usize / self.rows == b as usize / self.rows);
        let jobs = lists.flat_map(|rows| rows.chunks(most)).map(|rows| {
            let mut list = [self.words as u32, rows.len() as u32].map(u32::to_ne_bytes).concat();
            for (&row, value) in rows.iter().zip(&mut values) {
                list.extend((row % self.rows as u32).to_ne_bytes());
                list.extend(value);
            }
            let (list, column) =
                (gpu.filled(&list, Usage::STORAGE), &self.buffers[rows[0] as usize / self.rows]);
            Job::new(
                gpu,
                &pipeline,
                &[list.as_entire_binding(), column.as_entire_binding()],
                rows.len().div_ceil(GROUP),
            )
        });
        let jobs: Vec<_> = jobs.collect();
        gpu.submit(|encoder| Job::record(&jobs, encoder, &Default::default()))
    }
}

impl Mirror for Column {
    fn reserve(&mut self, rows: usize) -> Result<(), Cause> {
        self.grow(rows).map_err(Cause::new)
    }

    fn write(&mut self, block: usize, bytes: &[u8]) -> Result<(), Cause> {
        /// More than this is sent at once, so that staging memory does not pile up.
        const LARGE: usize = 1 << 20;
        self.gpu.count(bytes.len(), 0);
        let written = self.gpu.attempt(|| {
            for (buffer, offset, part) in self.pieces(block, bytes.len()) {
                self.gpu.queue.write_buffer(buffer, offset, &bytes[part]);
            }
            if bytes.len() > LARGE { self.gpu.submit(|_| ()) } else { Ok(()) }
        });
        written.map_err(Cause::new)
    }

    fn write_rows(&mut self, rows: &[u32], bytes: &[u8]) -> Result<(), Cause> {
        self.gpu.count(bytes.len() + size_of_val(rows), 0);
        self.gpu.attempt(|| self.scatter(rows, bytes)).map_err(Cause::new)
    }

    fn read(&self, block: usize, bytes: &mut [u8]) -> Result<(), Cause> {
        self.gpu.count(0, bytes.len());
        let mut pieces = self.pieces(block, bytes.len());
        pieces
            .try_for_each(|(buffer, offset, part)| self.gpu.read(buffer, offset, &mut bytes[part]))
            .map_err(Cause::new)
    }
}
