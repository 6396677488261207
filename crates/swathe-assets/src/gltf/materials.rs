//! Reads materials and their textures.

use std::collections::HashMap;
use std::sync::Arc;

use gltf::material::AlphaMode;

use super::Warnings;
use super::source::Source;
use crate::{Blend, Color, Material, Picture};

/// For all the textures of one file, decoded.
const MAX_TEXTURE_BYTES: usize = 1 << 30;

pub fn from_linear([red, green, blue, alpha]: [f32; 4]) -> Color {
    let encode = |part: f32| {
        if part < 0.003_130_8 { part * 12.92 } else { 1.055 * part.powf(1.0 / 2.4) - 0.055 }
    };
    Color::new(encode(red), encode(green), encode(blue), alpha)
}

pub struct Textures<'a> {
    source: &'a Source<'a>,
    decoded: HashMap<usize, Option<Arc<Picture>>>,
    bytes: usize,
    warnings: &'a mut Warnings,
}

impl<'a> Textures<'a> {
    pub fn new(source: &'a Source<'a>, warnings: &'a mut Warnings) -> Self {
        Self { source, decoded: HashMap::new(), bytes: 0, warnings }
    }

    pub fn material(&mut self, material: &gltf::Material) -> Material {
        let surface = material.pbr_metallic_roughness();
        Material {
            texture: surface
                .base_color_texture()
                .and_then(|used| self.image(used.texture().source().index())),
            pixelated: surface.base_color_texture().is_some_and(|used| {
                used.texture().sampler().mag_filter() == Some(gltf::texture::MagFilter::Nearest)
            }),
            blend: if material.alpha_mode() == AlphaMode::Opaque {
                Blend::Opaque
            } else {
                Blend::Coverage
            },
            ..Material::colored(from_linear(surface.base_color_factor()))
        }
    }

    fn image(&mut self, index: usize) -> Option<Arc<Picture>> {
        let decode = || {
            let bytes = if self.bytes < MAX_TEXTURE_BYTES {
                self.source.image(index)
            } else {
                Err("those before it take 1 GiB".into())
            };
            let picture = bytes
                .and_then(|bytes| Picture::from_bytes(&bytes).map_err(|error| error.to_string()));
            let picture = picture
                .map_err(|fault| self.warnings.add(format!("image {index} is left out: {fault}")))
                .ok()?;
            self.bytes += picture.rgba().len();
            Some(Arc::new(picture))
        };
        self.decoded.entry(index).or_insert_with(decode).clone()
    }
}
