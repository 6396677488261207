//! Turns a glTF file into a figure.

mod document;
mod materials;
mod meshes;
mod skeleton;
mod source;

use std::path::{Path, PathBuf};

use materials::Textures;
use meshes::Heap;
use skeleton::Skeleton;
use source::{Fault, Source};
pub use source::{MAX_BYTES, read};

use crate::skin::Moments;
use crate::{Figure, Mesh, Result};

/// Each is given once, and only the first hundred.
#[derive(Default)]
pub struct Warnings(Vec<String>);

impl Warnings {
    fn add(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if self.0.len() < 100 && !self.0.contains(&warning) {
            self.0.push(warning);
        }
    }
}

/// The buffers and images that it names, whether or not a figure has a use for them.
pub fn files(bytes: &[u8], folder: &Path) -> Fault<Vec<PathBuf>> {
    let json = document::parse(bytes, &mut Warnings::default())?.0.into_json();
    let uris = json
        .buffers
        .iter()
        .map(|buffer| &buffer.uri)
        .chain(json.images.iter().map(|image| &image.uri));
    let apart = uris.flatten().filter(|uri| !uri.starts_with("data:"));
    Ok(apart.map(|uri| folder.join(source::file_name(uri))).collect())
}

/// The files that it names are relative to `folder`.
pub fn figure(bytes: &[u8], folder: &Path) -> Fault<Figure> {
    let mut warnings = Warnings::default();
    let source = Source::parse(bytes, folder, &mut warnings)?;
    let mut skeleton = Skeleton::read(&source, &mut warnings)?;
    let heaps = meshes::heaps(&source, &mut skeleton, &mut warnings)?;
    let rig = skeleton.bake()?;
    if heaps.is_empty() && rig.clips().is_empty() {
        return Err("its scene has no triangles, and it has no animations".into());
    }
    if heaps.is_empty() {
        warnings.add("it has no scene with triangles, so there is nothing to draw");
    }
    let mut textures = Textures::new(&source, &mut warnings);
    let parts = Moments::of(&rig).and_then(|moments| {
        let parts = heaps.into_iter().map(|Heap { material, vertices, triangles, influences }| {
            let mesh = match influences.is_empty() {
                true => Mesh::new(vertices, triangles)?,
                false => Mesh::bind(vertices, triangles, &influences, &moments)?,
            };
            Ok((mesh, textures.material(&material)))
        });
        parts.collect::<Result<Vec<_>>>()
    });
    Ok(Figure {
        warnings: warnings.0,
        ..Figure::new(parts.map_err(|error| error.to_string())?, rig)
    })
}
