//! Copies of meshes, materials and per-frame data on the device.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use wgpu::util::DeviceExt;
use wgpu::{BindingResource, BufferUsages};

use super::mipmaps;
use crate::Gpu;
use crate::{Blend, Color, Error, Material, Mesh, Picture, Result, Wrap};

/// What was made from shared values, for as long as they live and are unchanged.
///
/// The weak pointer keeps an address from being used again, and makes `Arc::make_mut` move to a new one.
struct Cache<T, U>(HashMap<usize, (Weak<T>, U)>);

impl<T, U: Clone> Cache<T, U> {
    fn get(&mut self, value: &Arc<T>, make: impl FnOnce() -> U) -> U {
        self.0
            .entry(Arc::as_ptr(value).addr())
            .or_insert_with(|| (Arc::downgrade(value), make()))
            .1
            .clone()
    }

    fn prune(&mut self) {
        self.0.retain(|_, entry| entry.0.strong_count() > 0);
    }
}

#[derive(Clone)]
pub struct Geometry {
    pub vertices: wgpu::Buffer,
    pub triangles: wgpu::Buffer,
    /// The bound vertices of a skinned mesh.
    pub bound: Option<wgpu::Buffer>,
}

pub struct Uploads {
    meshes: Cache<Mesh, Geometry>,
    materials: Cache<Material, wgpu::BindGroup>,
    /// With their opacity, and without.
    textures: [Cache<Picture, wgpu::TextureView>; 2],
    white: Arc<Picture>,
    /// By whether they are pixelated, and by their wrap modes.
    samplers: HashMap<(bool, [Wrap; 2]), wgpu::Sampler>,
}

impl Uploads {
    pub fn new() -> Self {
        Self {
            meshes: Cache(HashMap::new()),
            materials: Cache(HashMap::new()),
            textures: [(); 2].map(|()| Cache(HashMap::new())),
            white: Picture::from_fn([1, 1], |_, _| Color::WHITE).expect("it has a pixel").into(),
            samplers: HashMap::new(),
        }
    }

    pub fn prune(&mut self) {
        self.meshes.prune();
        self.materials.prune();
        self.textures.iter_mut().for_each(Cache::prune);
    }

    pub fn mesh(&mut self, gpu: &Gpu, mesh: &Arc<Mesh>) -> Geometry {
        let vertices = |bytes| gpu.filled(bytes, BufferUsages::VERTEX);
        self.meshes.get(mesh, || Geometry {
            vertices: vertices(bytemuck::cast_slice(mesh.vertices())),
            triangles: gpu.filled(bytemuck::cast_slice(mesh.triangles()), BufferUsages::INDEX),
            bound: (mesh.joints() > 0)
                .then(|| vertices(bytemuck::cast_slice(mesh.bound_vertices()))),
        })
    }

    pub fn material(
        &mut self,
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        material: &Arc<Material>,
    ) -> wgpu::BindGroup {
        self.materials.get(material, || {
            let picture = material.texture.as_ref().unwrap_or(&self.white);
            let opaque = material.blend == Blend::Opaque;
            let texture =
                self.textures[usize::from(opaque)].get(picture, || texture(gpu, picture, opaque));
            let sampler = self.samplers.entry((material.pixelated, material.wrap));
            let sampler = sampler.or_insert_with(|| self::sampler(gpu, material));
            let cutoff = material.cutoff.map_or(-1.0, |cutoff| cutoff.max(0.0)).to_bits();
            let numbers =
                [material.color.0, material.lit.into(), material.billboard.into(), cutoff];
            let numbers = gpu.filled(bytemuck::bytes_of(&numbers), BufferUsages::UNIFORM);
            gpu.bind(
                layout,
                &[
                    numbers.as_entire_binding(),
                    BindingResource::TextureView(&texture),
                    BindingResource::Sampler(sampler),
                ],
            )
        })
    }
}

fn sampler(gpu: &Gpu, material: &Material) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = material.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    let linear = wgpu::FilterMode::Linear;
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if material.pixelated { wgpu::FilterMode::Nearest } else { linear },
        min_filter: linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    })
}

/// With every mipmap, from the largest that the device can hold.
fn texture(gpu: &Gpu, picture: &Picture, opaque: bool) -> wgpu::TextureView {
    let most = gpu.device.limits().max_texture_dimension_2d;
    let fits = |level: &mipmaps::Level| level.size[0].max(level.size[1]) <= most;
    let levels: Vec<_> = mipmaps::levels(picture, opaque).filter(fits).collect();
    let [width, height] = levels[0].size;
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: levels.len() as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8UnormSrgb,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let bytes = levels.iter().map(|level| level.pixels.as_flattened()).collect::<Vec<_>>().concat();
    gpu.device
        .create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &bytes)
        .create_view(&Default::default())
}

/// A buffer that is filled anew for each frame.
pub struct Stream(pub wgpu::Buffer);

impl Stream {
    pub fn new(gpu: &Gpu, usage: BufferUsages) -> Self {
        Self(gpu.buffer(1 << 16, usage))
    }

    /// `what` names the items, for the error if there are too many.
    pub fn fill<T: bytemuck::Pod>(&mut self, gpu: &Gpu, slices: &[&[T]], what: &str) -> Result {
        let (size, limits) = (
            slices.iter().map(|slice| size_of_val(*slice) as u64).sum::<u64>(),
            gpu.device.limits(),
        );
        let most = match self.0.usage().contains(BufferUsages::STORAGE) {
            true => limits.max_buffer_size.min(limits.max_storage_buffer_binding_size),
            false => limits.max_buffer_size,
        };
        if size > most {
            let [count, room] = [size, most].map(|bytes| bytes / size_of::<T>() as u64);
            return Err(Error::Graphics(format!(
                "there are {count} {what}, and the device holds {room}"
            )));
        }
        if size > self.0.size() {
            self.0 = gpu.buffer((size + size / 2).min(most) & !3, self.0.usage());
        }
        if let Some(mut room) = wgpu::BufferSize::new(size)
            .and_then(|size| gpu.queue.write_buffer_with(&self.0, 0, size))
        {
            slices.iter().map(|slice| bytemuck::cast_slice(slice)).fold(
                0,
                |start, bytes: &[u8]| {
                    room.slice(start..start + bytes.len()).copy_from_slice(bytes);
                    start + bytes.len()
                },
            );
        }
        Ok(())
    }
}
