//! Reads materials and their textures.

use std::collections::HashMap;
use std::sync::Arc;

use gltf::material::AlphaMode;
use gltf::texture::{Info, MagFilter, WrappingMode};
use swathe::math::glam::Affine2;

use super::Warnings;
use super::source::Source;
use crate::{Blend, Color, Material, Picture, Wrap};

/// For all the textures of one file, decoded.
const MAX_TEXTURE_BYTES: usize = 1 << 30;

pub fn from_linear([red, green, blue, alpha]: [f32; 4]) -> Color {
    let encode = |part: f32| {
        if part < 0.003_130_8 { part * 12.92 } else { 1.055 * part.powf(1.0 / 2.4) - 0.055 }
    };
    Color::new(encode(red), encode(green), encode(blue), alpha)
}

/// The factor and the texture, by either of glTF's two ways to describe a surface.
pub fn base_color<'a>(material: &gltf::Material<'a>) -> ([f32; 4], Option<Info<'a>>) {
    let metallic = material.pbr_metallic_roughness();
    match material.pbr_specular_glossiness() {
        Some(glossy) => (glossy.diffuse_factor(), glossy.diffuse_texture()),
        None => (metallic.base_color_factor(), metallic.base_color_texture()),
    }
}

/// The set of coordinates that a material's texture uses, and what is to be done to them.
pub fn mapping(material: &gltf::Material) -> (u32, Affine2) {
    let Some(used) = base_color(material).1 else { return (0, Affine2::IDENTITY) };
    used.texture_transform().map_or((used.tex_coord(), Affine2::IDENTITY), |change| {
        // V points down, so glTF's counter-clockwise is a negative angle.
        let (scale, angle, offset) =
            (change.scale().into(), -change.rotation(), change.offset().into());
        let matrix = Affine2::from_scale_angle_translation(scale, angle, offset);
        (change.tex_coord().unwrap_or(used.tex_coord()), matrix)
    })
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
        let (factor, used) = base_color(material);
        let texture = used.map(|used| used.texture());
        let sampler = texture.as_ref().map(gltf::Texture::sampler);
        let wrap = |mode| match mode {
            WrappingMode::Repeat => Wrap::Repeat,
            WrappingMode::MirroredRepeat => Wrap::Mirror,
            WrappingMode::ClampToEdge => Wrap::Clamp,
        };
        if material.emissive_factor() != [0.0; 3] {
            self.warnings.add("the light that its materials emit is left out");
        }
        let (blend, cutoff) = match material.alpha_mode() {
            AlphaMode::Opaque => (Blend::Opaque, None),
            AlphaMode::Mask => (Blend::Coverage, Some(material.alpha_cutoff().unwrap_or(0.5))),
            AlphaMode::Blend => (Blend::Coverage, None),
        };
        Material {
            texture: texture.and_then(|texture| self.image(texture.source()?.index())),
            pixelated: sampler
                .as_ref()
                .is_some_and(|found| found.mag_filter() == Some(MagFilter::Nearest)),
            wrap: sampler
                .map(|found| [found.wrap_s(), found.wrap_t()].map(wrap))
                .unwrap_or_default(),
            lit: !material.unlit(),
            blend,
            cutoff,
            ..Material::colored(from_linear(factor))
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
