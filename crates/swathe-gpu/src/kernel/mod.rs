//! Marked kernels on the GPU.

mod compile;
mod others;
mod output;
mod run;

use swathe::device::DeviceKernels;
use swathe::prelude::*;

use crate::Result;
use compile::{Compiled, Shader, Signature};

/// Puts a `#[kernel(lanes)]`, or a tuple of them, on the GPU.
///
/// ```no_run
/// use swathe::prelude::*;
/// use swathe_gpu::{Gpu, OnGpu};
///
/// #[derive(Component)]
/// struct Heat(f32);
///
/// #[kernel(lanes)]
/// fn cool(heat: &mut Heat) {
///     heat.0 *= 0.5;
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Gpu::new()?);
/// let tea = world.spawn(Heat(90.0));
/// Schedule::new().add(cool.on_gpu()).run(&mut world)?;
/// assert_eq!(world.get::<Heat>(tea)?.0, 45.0);
/// # Ok::<(), swathe_gpu::Error>(())
/// ```
pub trait OnGpu: Sized {
    /// The same systems, with the same names and order, for the world's [`Gpu`](crate::Gpu). What a GPU cannot do is an error
    /// when their schedule is planned.
    fn on_gpu<M>(self) -> Systems
    where
        Self: DeviceKernels<M>,
    {
        self.on_device::<run::Runner>()
    }
}

impl<T> OnGpu for T {}

/// The WGSL of the kernels that are [on the GPU](OnGpu) among some systems, with a shader for each fused group. It needs no device,
/// and refuses what planning would.
///
/// ```
/// use swathe::prelude::*;
/// use swathe_gpu::OnGpu;
///
/// #[derive(Component)]
/// struct Heat(f32);
///
/// #[kernel(lanes)]
/// fn cool(heat: &mut Heat) {
///     heat.0 *= 0.5;
/// }
///
/// assert!(swathe_gpu::wgsl(cool.on_gpu())?[0].starts_with("fn cool() {\n    heat *= 0.5;\n}"));
/// # Ok::<(), swathe_gpu::Error>(())
/// ```
pub fn wgsl<M>(systems: impl IntoSystems<M>) -> Result<Vec<String>> {
    let groups =
        Schedule::new().add(systems).recordings(&mut World::new()).map_err(crate::Error::World)?;
    let limits =
        wgpu::Limits { max_storage_buffers_per_shader_stage: u32::MAX, ..Default::default() };
    let each = |recordings: Vec<_>| {
        let group = Compiled::new(recordings.into_iter());
        let all = Signature {
            kernels: vec![true; group.kernels.len()],
            components: vec![true; group.components.len()],
        };
        Ok(Shader::new(&group, &all, &limits, false)?.source)
    };
    groups.into_iter().map(each).collect()
}
