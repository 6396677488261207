//! Draws into memory.

use swathe::prelude::*;

use super::{Gpu, Renderer};
use crate::{Error, Picture, Result};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

pub struct Offscreen(Renderer);

impl Offscreen {
    pub fn new(gpu: Gpu) -> Self {
        Self(Renderer::new(gpu, FORMAT))
    }

    pub fn gpu(&self) -> &Gpu {
        &self.0.gpu
    }

    pub fn draw(&mut self, world: &World, size @ [width, height]: [u32; 2]) -> Result<Picture> {
        let gpu = self.0.gpu.clone();
        let (target, row) = (
            super::target(&gpu, size, FORMAT, 1),
            (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT),
        );
        let buffer = gpu.buffer(u64::from(row * height), wgpu::BufferUsages::MAP_READ);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.0.draw(world, &mut encoder, &target, 1.0)?;
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() };
        encoder.copy_texture_to_buffer(
            target.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            target.size(),
        );
        gpu.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        gpu.finish()?;

        let bytes =
            buffer.get_mapped_range(..).map_err(|error| Error::Graphics(error.to_string()))?;
        let rows: Vec<_> =
            bytes.chunks(row as usize).map(|row| &row[..4 * width as usize]).collect();
        Ok(Picture::from_rgba(size, rows.concat())?)
    }
}
