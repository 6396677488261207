//! The graphics device.

use std::sync::{Arc, OnceLock};

use swathe::prelude::*;

use crate::{Error, Result};

/// The device that the window draws with, as a transient resource. If it is lost, a new one takes its place.
#[derive(Resource, Clone, Debug)]
#[resource(name = "swathe::Gpu", transient)]
#[non_exhaustive]
pub struct Gpu {
    /// The adapter.
    pub adapter: wgpu::Adapter,
    /// The device, which has the adapter's limits.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
    lost: Arc<OnceLock<String>>,
    fault: Arc<OnceLock<String>>,
}

impl Gpu {
    pub(crate) fn new(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Self> {
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions {
            power_preference,
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(|_| {
            Error::NoAdapter(match std::env::var("WGPU_BACKEND") {
                Ok(backend) => format!("WGPU_BACKEND is {backend:?}, and no such driver answered"),
                Err(_) => "no driver for Vulkan, Metal, DirectX 12 or OpenGL answered".into(),
            })
        })?;
        let wanted =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted))
            .map_err(|error| Error::NoAdapter(error.to_string()))?;

        let gpu = Self { adapter, device, queue, lost: Arc::default(), fault: Arc::default() };
        let (lost, fault) = (gpu.lost.clone(), gpu.fault.clone());
        gpu.device.set_device_lost_callback(move |_, message| {
            _ = lost.set(format!("the device was lost. {message}"))
        });
        gpu.device.on_uncaptured_error(Arc::new(move |error| _ = fault.set(error.to_string())));
        Ok(gpu)
    }

    pub(crate) fn is_lost(&self) -> bool {
        _ = self.device.poll(wgpu::PollType::Poll);
        self.lost.get().is_some()
    }

    /// Fails if anything that the device was asked for has.
    pub(crate) fn check(&self) -> Result {
        self.lost
            .get()
            .or(self.fault.get())
            .map_or(Ok(()), |reason| Err(Error::Graphics(reason.clone())))
    }

    /// A texture to draw into.
    pub(crate) fn target(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        sample_count: u32,
    ) -> wgpu::Texture {
        let read = if sample_count == 1 {
            wgpu::TextureUsages::COPY_SRC
        } else {
            wgpu::TextureUsages::empty()
        };
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | read,
            view_formats: &[],
        })
    }

    /// An empty buffer that can be written to.
    pub(crate) fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    pub(crate) fn filled(&self, bytes: &[u8], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let buffer = self.buffer(bytes.len() as u64, usage);
        self.queue.write_buffer(&buffer, 0, bytes);
        buffer
    }

    pub(crate) fn bind(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: &[wgpu::BindingResource],
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource: resource.clone() })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }
}
