//! The rows of one dispatch, and the buffers that they lie in.

use wgpu::BufferUsages as Usage;

use crate::column::Column;
use crate::{Gpu, Result};

/// The words from one span's uniforms to the next's. No device aligns the binding of a uniform buffer to more than this.
pub const SPAN_WORDS: usize = 64;

/// Rows of one table, which lie in one buffer of each column.
pub struct Span {
    pub rows: usize,
    /// The place of the first among all the system's rows.
    pub first: usize,
    /// The buffer, the offset and the size of each column.
    columns: Vec<(wgpu::Buffer, u64, u64)>,
}

pub fn part(buffer: &wgpu::Buffer, offset: u64, size: u64) -> wgpu::BindingResource<'_> {
    wgpu::BindingResource::Buffer(wgpu::BufferBinding {
        buffer,
        offset,
        size: wgpu::BufferSize::new(size),
    })
}

/// How many of some columns are bound alone. If there are too few bindings, the rest are copied to one buffer that they share.
pub fn bound_alone(columns: usize, bindings: usize) -> usize {
    if columns <= bindings { columns } else { bindings.saturating_sub(1) }
}

/// WGSL for the place of a row's first word. The columns before it in its buffer have `skipped` words in each row.
pub fn first_word(row: &str, rows: &str, words: usize, skipped: usize) -> String {
    let before = if skipped == 0 {
        String::new()
    } else {
        format!(" + (({rows} + 255u) & ~255u) * {skipped}u")
    };
    format!("({row} & ~255u) * {words}u + ({row} & 255u){before}")
}

impl Span {
    /// Cuts the rows of a table into spans of at most `most`, with no columns yet.
    pub fn cut(len: usize, most: usize, first: usize) -> Vec<Self> {
        let span =
            |row| Self { rows: most.min(len - row), first: first + row, columns: Vec::new() };
        (0..len).step_by(most).map(span).collect()
    }

    /// Adds a column to the spans of one table.
    pub fn add(spans: &mut [Self], column: &Column) {
        let start = spans.first().map_or(0, |span| span.first);
        for span in spans {
            let (buffer, offset) = column.locate(span.first - start);
            span.columns.push((buffer.clone(), offset, column.bytes(span.rows)));
        }
    }

    /// The buffer for the columns that are not bound alone, if there are any.
    pub fn shared(
        &self,
        gpu: &Gpu,
        alone: usize,
        room: &mut Option<wgpu::Buffer>,
    ) -> Result<Option<wgpu::Buffer>> {
        let size = self.columns[alone..].iter().map(|column| column.2).sum();
        (size > 0).then(|| gpu.fit(room, size, Usage::STORAGE | Usage::COPY_SRC)).transpose()
    }

    /// Those of the columns that are bound alone.
    pub fn bindings(&self, alone: usize) -> impl Iterator<Item = wgpu::BindingResource<'_>> {
        self.columns[..alone].iter().map(|(buffer, offset, size)| part(buffer, *offset, *size))
    }

    /// Copies the other columns into the buffer that they share. Given which columns are written, it copies those back out.
    pub fn copy(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        alone: usize,
        shared: &wgpu::Buffer,
        written: Option<&[bool]>,
    ) {
        let mut at = 0;
        for (place, (buffer, offset, size)) in self.columns.iter().enumerate().skip(alone) {
            match written {
                None => encoder.copy_buffer_to_buffer(buffer, *offset, shared, at, *size),
                Some(written) if written[place] => {
                    encoder.copy_buffer_to_buffer(shared, at, buffer, *offset, *size)
                }
                Some(_) => {}
            }
            at += size;
        }
    }
}
