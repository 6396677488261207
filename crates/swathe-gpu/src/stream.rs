//! Values that a system leaves on the device, for a renderer.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use crate::device::lock;
use crate::{Gpu, Result};

/// The bytes before a buffer's first value.
pub const HEADER: u64 = 32;

/// What the latest run of a system [emitted](crate::Compute::emits), in no particular order. Clones are the same stream.
pub struct Stream<T>(pub(crate) Arc<Mutex<Parts>>, PhantomData<fn(T)>);

#[derive(Default)]
pub struct Parts {
    pub gpu: Option<Gpu>,
    /// In a value.
    pub words: usize,
    pub buffers: Vec<wgpu::Buffer>,
}

impl<T> Default for Stream<T> {
    fn default() -> Self {
        Self(Arc::default(), PhantomData)
    }
}

impl<T> Clone for Stream<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T> Stream<T> {
    /// The bytes before a buffer's first value.
    pub const HEADER: u64 = HEADER;

    /// The buffers that hold it, which can be bound as storage or as vertices.
    ///
    /// Each starts with the arguments of an indirect draw, all zero but for the number of instances. Write the number of
    /// vertices or indices to its first four bytes. After the header come the values, with four bytes for each field.
    pub fn buffers(&self) -> Vec<wgpu::Buffer> {
        lock(&self.0).buffers.clone()
    }

    /// Waits for the values, and gives the bits of each field of each.
    pub fn read(&self) -> Result<Vec<u32>> {
        let (parts, mut all) = (lock(&self.0), Vec::new());
        let Some(gpu) = &parts.gpu else { return Ok(all) };
        for buffer in &parts.buffers {
            let (mut count, start) = (0u32, all.len());
            gpu.read(buffer, 4, bytemuck::bytes_of_mut(&mut count))?;
            all.resize(start + count as usize * parts.words, 0);
            if count > 0 {
                gpu.read(buffer, HEADER, bytemuck::cast_slice_mut(&mut all[start..]))?;
            }
        }
        Ok(all)
    }
}
