//! The device, and the ways to reach it that turn its failures into errors.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::time::Instant;

use swathe::mirror::Traffic;
use swathe::prelude::*;
use wgpu::BufferUsages as Usage;

use crate::{Error, Result};

/// The submissions that the CPU may be ahead by.
const IN_FLIGHT: usize = 16;

/// The device that a world's GPU systems run on, as a transient resource. Clones are the same device.
///
/// If another takes its place, each column moves over when a system next needs it.
#[derive(Resource, Clone, Debug)]
#[resource(name = "swathe::Gpu", transient)]
#[non_exhaustive]
pub struct Gpu {
    /// The device.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
    shared: Arc<Shared>,
}

#[derive(Debug)]
struct Shared {
    limits: wgpu::Limits,
    /// wgpu ignores calls on a lost device, but refuses to write to this.
    probe: wgpu::Buffer,
    fault: Arc<OnceLock<String>>,
    moved: [AtomicU64; 2],
    flights: Mutex<VecDeque<wgpu::SubmissionIndex>>,
    staging: Mutex<Option<wgpu::Buffer>>,
    /// By the entry point of one of this crate's own, and by the source of one that is generated.
    passes: Mutex<HashMap<Cow<'static, str>, wgpu::ComputePipeline>>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Gpu {
    /// Opens the fastest adapter, with all that it allows.
    pub fn new() -> Result<Self> {
        let adapter = Self::find(&headless(), None)?;
        Self::open(&adapter, adapter.limits())
    }

    /// The same with other limits, such as wgpu's defaults.
    pub fn with_limits(limits: wgpu::Limits) -> Result<Self> {
        Self::open(&Self::find(&headless(), None)?, limits)
    }

    /// The fastest adapter of an instance that can draw to a surface, if one is given. The variable `WGPU_POWER_PREF`
    /// can ask for another.
    pub fn find(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
    ) -> Result<wgpu::Adapter> {
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions {
            power_preference,
            compatible_surface: surface,
            ..Default::default()
        };
        pollster::block_on(instance.request_adapter(&options)).map_err(|_| {
            Error::NoAdapter(match std::env::var("WGPU_BACKEND") {
                Ok(backend) => format!("WGPU_BACKEND is {backend:?}, and no such driver answered"),
                Err(_) => "no driver for Vulkan, Metal, DirectX 12 or OpenGL answered".into(),
            })
        })
    }

    /// Opens a device on an adapter. Errors that nothing else catches are kept for [`check`](Self::check).
    pub fn open(adapter: &wgpu::Adapter, required_limits: wgpu::Limits) -> Result<Self> {
        let required_features = adapter.features() & wgpu::Features::TIMESTAMP_QUERY;
        let wanted =
            wgpu::DeviceDescriptor { required_limits, required_features, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted))
            .map_err(|error| Error::NoAdapter(error.to_string()))?;
        let gpu = Self::shared(device, queue);
        let fault = gpu.shared.fault.clone();
        gpu.device.on_uncaptured_error(Arc::new(move |error| _ = fault.set(error.to_string())));
        Ok(gpu)
    }

    /// Works on a host's own device. It sets none of the device's callbacks, and no error reaches them.
    pub fn shared(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let probe = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 4,
            usage: Usage::COPY_DST,
            mapped_at_creation: false,
        });
        let (fault, moved, flights, staging, passes) = Default::default();
        let shared =
            Shared { limits: device.limits(), probe, fault, moved, flights, staging, passes };
        Self { device, queue, shared: shared.into() }
    }

    /// The adapter's name.
    pub fn adapter(&self) -> String {
        self.device.adapter_info().name
    }

    /// All the bytes of components that have gone to the device, and all that have come back.
    pub fn bytes_moved(&self) -> [u64; 2] {
        self.shared.moved.each_ref().map(|count| count.load(Relaxed))
    }

    /// Waits for all the work so far. A system only queues its work, so call this before you stop a clock.
    pub fn finish(&self) -> Result {
        self.wait(None).and(self.check())
    }

    /// Fails if the device is lost, or if something has failed on it unnoticed.
    pub fn check(&self) -> Result {
        self.attempt(|| Ok(()))?;
        self.shared.fault.get().map_or(Ok(()), |reason| Err(Error::Device(reason.clone())))
    }

    /// An empty buffer that can be written to.
    #[doc(hidden)]
    pub fn buffer(&self, size: u64, usage: Usage) -> wgpu::Buffer {
        let usage = usage | Usage::COPY_DST;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// A buffer that holds some bytes.
    #[doc(hidden)]
    pub fn filled(&self, bytes: &[u8], usage: Usage) -> wgpu::Buffer {
        let buffer = self.buffer(bytes.len() as u64, usage);
        self.queue.write_buffer(&buffer, 0, bytes);
        buffer
    }

    /// A bind group whose bindings are numbered from 0.
    #[doc(hidden)]
    pub fn bind(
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

    pub(crate) fn limits(&self) -> &wgpu::Limits {
        &self.shared.limits
    }

    /// The bytes that a shader can see of one buffer. Its words can then be counted in a `u32`.
    pub(crate) fn binding_size(&self) -> u64 {
        let limits = self.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 31) & !15
    }

    pub(crate) fn count(&self, up: usize, down: usize) {
        self.shared.moved[0].fetch_add(up as u64, Relaxed);
        self.shared.moved[1].fetch_add(down as u64, Relaxed);
    }

    /// Runs `work`, and fails if anything that it asked of the device did.
    pub(crate) fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        // If `work` panics, they are dropped in the reverse order, as they have to be.
        let validation = self.device.push_error_scope(Validation);
        let internal = self.device.push_error_scope(Internal);
        let memory = self.device.push_error_scope(OutOfMemory);
        let result = work();
        let alive = wgpu::BufferSize::new(4)
            .and_then(|size| self.queue.write_buffer_with(&self.shared.probe, 0, size))
            .is_some();
        let [memory, internal, validation] =
            [memory, internal, validation].map(|scope| pollster::block_on(scope.pop()));
        match internal.or(validation) {
            _ if memory.is_some() => Err(Error::NoMemory),
            _ if !alive => Err(Error::Lost),
            Some(error) => Err(Error::Device(
                error.to_string().split_whitespace().collect::<Vec<_>>().join(" "),
            )),
            None => result,
        }
    }

    /// Makes sure that `room` is a buffer of at least `size` bytes, which is at most the size of a binding.
    pub(crate) fn fit(
        &self,
        room: &mut Option<wgpu::Buffer>,
        size: u64,
        usage: Usage,
    ) -> Result<wgpu::Buffer> {
        room.take_if(|buffer| buffer.size() < size);
        if let Some(buffer) = room {
            return Ok(buffer.clone());
        }
        let size =
            (size + size / 4).next_multiple_of(256).min(self.binding_size()).max(size).max(256);
        Ok(room.insert(self.attempt(|| Ok(self.buffer(size, usage)))?).clone())
    }

    fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result {
        // wgpu panics if the driver loses the device meanwhile.
        let wait = || self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
        panic::catch_unwind(AssertUnwindSafe(wait))
            .map_err(|_| Error::Lost)?
            .map(drop)
            .map_err(|error| Error::Device(error.to_string()))
    }

    /// Submits what `record` encodes. Call it within an [`attempt`](Self::attempt).
    pub(crate) fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        let mut flights = lock(&self.shared.flights);
        flights.push_back(self.queue.submit([encoder.finish()]));
        let oldest = if flights.len() > IN_FLIGHT { flights.pop_front() } else { None };
        drop(flights);
        // The index of a submission that failed is not valid, and the attempt has heard of that already.
        match oldest.map(|oldest| self.wait(Some(oldest))) {
            Some(Err(Error::Lost)) => Err(Error::Lost),
            _ => Ok(()),
        }
    }

    /// Like `submit`. In a profile it waits for the pass that `record` gives its argument to, and adds that time.
    pub(crate) fn submit_timed(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::ComputePassDescriptor),
    ) -> Result {
        if !Traffic::is_measured() {
            return self.submit(|encoder| record(encoder, &Default::default()));
        }
        if !self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            self.wait(None)?;
            let start = Instant::now();
            self.submit(|encoder| record(encoder, &Default::default())).and(self.wait(None))?;
            Traffic::record(start.elapsed().as_secs_f64(), 0, 0);
            return Ok(());
        }
        let query_set = &self.device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2,
        });
        let writes = wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        };
        let (resolved, mut times) =
            (self.buffer(16, Usage::QUERY_RESOLVE | Usage::COPY_SRC), [0u64; 2]);
        self.submit(|encoder| {
            record(
                encoder,
                &wgpu::ComputePassDescriptor { label: None, timestamp_writes: Some(writes) },
            );
            encoder.resolve_query_set(query_set, 0..2, &resolved, 0);
        })?;
        self.read(&resolved, 0, bytemuck::bytes_of_mut(&mut times))?;
        Traffic::record(
            times[1].saturating_sub(times[0]) as f64
                * f64::from(self.queue.get_timestamp_period())
                * 1e-9,
            0,
            0,
        );
        Ok(())
    }

    /// Waits for some bytes of a buffer.
    pub(crate) fn read(&self, buffer: &wgpu::Buffer, offset: u64, bytes: &mut [u8]) -> Result {
        // A buffer that has failed is not put back.
        let (mut room, size) = (lock(&self.shared.staging).take(), bytes.len() as u64);
        self.attempt(|| {
            let staging = self.fit(&mut room, size, Usage::MAP_READ)?;
            self.submit(|encoder| {
                encoder.copy_buffer_to_buffer(buffer, offset, &staging, 0, size)
            })?;
            let (sender, mapped) = mpsc::channel();
            staging.map_async(wgpu::MapMode::Read, ..size, move |result| _ = sender.send(result));
            self.wait(None)?;
            // Another thread's wait may be the one that answers.
            mapped.recv().ok().and_then(Result::ok).ok_or(Error::Lost)?;
            bytes.copy_from_slice(
                &staging
                    .get_mapped_range(..size)
                    .map_err(|error| Error::Device(error.to_string()))?,
            );
            staging.unmap();
            Ok(())
        })?;
        *lock(&self.shared.staging) = room;
        Ok(())
    }

    /// A pipeline whose one bind group has these buffers.
    pub(crate) fn pipeline(
        &self,
        label: &str,
        source: &str,
        entry: &str,
        buffers: &[wgpu::BufferBindingType],
    ) -> Result<wgpu::ComputePipeline> {
        let entries: Vec<_> = (0..)
            .zip(buffers)
            .map(|(binding, &ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty,
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
                count: None,
            })
            .collect();
        let (device, label) = (&self.device, Some(label));
        self.attempt(|| {
            let group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label,
                entries: &entries,
            });
            let layout = wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &[Some(&group)],
                ..Default::default()
            };
            let source = wgpu::ShaderSource::Wgsl(source.into());
            Ok(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&device.create_pipeline_layout(&layout)),
                module: &device
                    .create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
                entry_point: Some(entry),
                compilation_options: Default::default(),
                cache: None,
            }))
        })
    }

    /// One of this crate's own pipelines, which is made once. No two have the same entry point.
    pub(crate) fn pass(
        &self,
        source: &str,
        entry: &'static str,
        buffers: &[wgpu::BufferBindingType],
    ) -> Result<wgpu::ComputePipeline> {
        let mut passes = lock(&self.shared.passes);
        if !passes.contains_key(entry) {
            passes.insert(entry.into(), self.pipeline(entry, source, entry, buffers)?);
        }
        Ok(passes[entry].clone())
    }

    /// The same for a generated shader, whose entry point is `main`.
    pub(crate) fn generated(
        &self,
        label: &str,
        source: String,
        buffers: &[wgpu::BufferBindingType],
    ) -> Result<wgpu::ComputePipeline> {
        let mut passes = lock(&self.shared.passes);
        if let Some(known) = passes.get(&*source) {
            return Ok(known.clone());
        }
        let pipeline = self.pipeline(label, &source, "main", buffers)?;
        Ok(passes.entry(source.into()).or_insert(pipeline).clone())
    }
}

/// Clones are equal.
impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }
}

fn headless() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
}

pub const UNIFORM: wgpu::BufferBindingType = wgpu::BufferBindingType::Uniform;
pub const READ: wgpu::BufferBindingType = wgpu::BufferBindingType::Storage { read_only: true };
pub const WRITE: wgpu::BufferBindingType = wgpu::BufferBindingType::Storage { read_only: false };

/// Adds a buffer to the bindings of a shader, and returns its declaration.
pub fn declare(
    bindings: &mut Vec<wgpu::BufferBindingType>,
    name: &str,
    kind: wgpu::BufferBindingType,
    ty: &str,
) -> String {
    let space = match kind {
        UNIFORM => "uniform",
        READ => "storage, read",
        _ => "storage, read_write",
    };
    bindings.push(kind);
    format!("@group(0) @binding({}) var<{space}> {name}: {ty};\n", bindings.len() - 1)
}

/// The threads of a workgroup, which are the rows of a block.
pub const GROUP: usize = swathe::component::BLOCK_ROWS;

/// One dispatch.
pub struct Job {
    pub pipeline: wgpu::ComputePipeline,
    pub bindings: wgpu::BindGroup,
    pub groups: usize,
}

impl Job {
    pub fn new(
        gpu: &Gpu,
        pipeline: &wgpu::ComputePipeline,
        resources: &[wgpu::BindingResource],
        groups: usize,
    ) -> Self {
        Self {
            bindings: gpu.bind(&pipeline.get_bind_group_layout(0), resources),
            pipeline: pipeline.clone(),
            groups,
        }
    }

    pub fn record(
        jobs: &[Self],
        encoder: &mut wgpu::CommandEncoder,
        descriptor: &wgpu::ComputePassDescriptor,
    ) {
        let mut pass = encoder.begin_compute_pass(descriptor);
        for Self { pipeline, bindings, groups } in jobs {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, bindings, &[]);
            pass.dispatch_workgroups(*groups as u32, 1, 1);
        }
    }
}
