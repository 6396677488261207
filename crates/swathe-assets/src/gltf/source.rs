//! Opens a glTF file and its buffers.
//!
//! The `gltf` crate panics on some files that are not valid, so those are refused here before it can.

use std::path::Path;

use base64::Engine;
use gltf::accessor::{DataType, Dimensions, Item, Iter};
use gltf::{Accessor, Document, buffer};

use super::Warnings;

/// What went wrong, without the name of the file.
pub type Fault<T> = Result<T, String>;

/// For one file, and for a glTF file's buffers together.
pub const MAX_BYTES: u64 = 1 << 30;

/// Reads a regular file of up to 1 GiB.
pub fn read(path: &Path) -> Fault<Vec<u8>> {
    let cannot = |error| format!("cannot read it: {error}");
    match std::fs::metadata(path).map_err(cannot)? {
        found if !found.is_file() => Err("it is not a regular file".into()),
        found if found.len() > MAX_BYTES => Err("it is larger than 1 GiB".into()),
        _ => std::fs::read(path).map_err(cannot),
    }
}

pub fn file_name(uri: &str) -> String {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/")
}

pub struct Source<'a> {
    pub document: Document,
    buffers: Vec<Vec<u8>>,
    folder: &'a Path,
}

impl<'a> Source<'a> {
    pub fn parse(bytes: &[u8], folder: &'a Path, warnings: &mut Warnings) -> Fault<Self> {
        let (document, mut blob) = super::document::parse(bytes, warnings)?;
        let (mut source, mut total) = (Self { document, buffers: Vec::new(), folder }, 0);
        for buffer in source.document.buffers() {
            let bytes = match buffer.source() {
                buffer::Source::Bin => blob.take().ok_or_else(|| "it has no data".into()),
                buffer::Source::Uri(uri) => source.fetch(uri),
            };
            let bytes = bytes.map_err(|fault| format!("buffer {}: {fault}", buffer.index()))?;
            total += bytes.len() as u64;
            if total > MAX_BYTES {
                return Err("its buffers hold more than 1 GiB".into());
            }
            source.buffers.push(bytes);
        }
        Ok(source)
    }

    /// Embedded data, or a file by a relative path.
    fn fetch(&self, uri: &str) -> Fault<Vec<u8>> {
        if let Some((_, text)) =
            uri.strip_prefix("data:").and_then(|data| data.split_once(";base64,"))
        {
            return base64::prelude::BASE64_STANDARD
                .decode(text)
                .map_err(|error| format!("its base64 is not valid: {error}"));
        }
        let name = file_name(uri);
        let bytes = match name.contains(':') || name.starts_with('/') {
            true => Err("only embedded data and relative paths are read".into()),
            false => read(&self.folder.join(&name)),
        };
        bytes.map_err(|fault| format!("`{name:.200}`: {fault}"))
    }

    pub fn buffer(&self, buffer: gltf::Buffer) -> Option<&[u8]> {
        self.buffers.get(buffer.index()).map(Vec::as_slice)
    }

    fn view(&self, view: &buffer::View) -> Fault<&[u8]> {
        let bytes = self
            .buffer(view.buffer())
            .and_then(|bytes| bytes.get(view.offset()..)?.get(..view.length()));
        bytes.ok_or_else(|| {
            format!("buffer view {} reaches past the end of its buffer", view.index())
        })
    }

    /// The encoded bytes of an image.
    pub fn image(&self, index: usize) -> Fault<Vec<u8>> {
        let image = &self.document.as_json().images[index];
        match (
            &image.uri,
            image.buffer_view.and_then(|view| self.document.views().nth(view.value())),
        ) {
            (_, Some(view)) => self.view(&view).map(<[u8]>::to_vec),
            (Some(uri), None) => self.fetch(uri),
            (None, None) => Err("it has no data".into()),
        }
    }

    /// The items of an accessor that has been checked, as floats. Quantised ones are integers, which may stand for fractions.
    pub fn floats<const N: usize>(&self, accessor: Accessor) -> Vec<[f32; N]>
    where
        [i8; N]: Item,
        [u8; N]: Item,
        [i16; N]: Item,
        [u16; N]: Item,
        [f32; N]: Item,
    {
        let (normalized, kind) = (accessor.normalized(), accessor.data_type());
        macro_rules! read {
            ($number:ty, $float:expr) => {{
                let items = Iter::<[$number; N]>::new(accessor, |buffer| self.buffer(buffer));
                items.into_iter().flatten().map(|item| item.map($float)).collect()
            }};
            ($integer:ty) => {
                read!($integer, |number| match normalized {
                    true => (f32::from(number) / f32::from(<$integer>::MAX)).max(-1.0),
                    false => f32::from(number),
                })
            };
        }
        match kind {
            DataType::I8 => read!(i8),
            DataType::U8 => read!(u8),
            DataType::I16 => read!(i16),
            DataType::U16 => read!(u16),
            DataType::F32 | DataType::U32 => read!(f32, |float| float),
        }
    }

    /// Fails unless an accessor has one of these forms, has from 1 to `most` items, and lies within its buffers.
    pub fn check(
        &self,
        accessor: &Accessor,
        shapes: &[Dimensions],
        types: &[DataType],
        most: usize,
    ) -> Fault<()> {
        let refuse = |fault: &str| Err(format!("accessor {} {fault}", accessor.index()));
        if !shapes.contains(&accessor.dimensions()) || !types.contains(&accessor.data_type()) {
            return refuse("has the wrong type for its use");
        }
        let mut runs = Vec::from_iter(
            accessor
                .view()
                .map(|view| (view, accessor.offset(), accessor.count(), accessor.size())),
        );
        if let Some(sparse) = accessor.sparse() {
            let (indices, values) = (sparse.indices(), sparse.values());
            runs.push((
                indices.view(),
                indices.offset(),
                sparse.count(),
                indices.index_type().size(),
            ));
            runs.push((values.view(), values.offset(), sparse.count(), accessor.size()));
        }
        if !runs
            .iter()
            .map(|run| run.2)
            .chain([accessor.count()])
            .all(|count| (1..=most).contains(&count))
        {
            return refuse(&format!("has no items, or more than {most}"));
        }
        for (view, offset, count, size) in runs {
            let stride = view.stride().unwrap_or(size);
            if stride < size
                || offset.saturating_add(stride.saturating_mul(count - 1)).saturating_add(size)
                    > self.view(&view)?.len()
            {
                return refuse("does not fit in its buffer view");
            }
        }
        Ok(())
    }
}
