//! Pixels, and their files.

use std::fmt;
use std::io::Cursor;
use std::path::Path;

use image::{ImageFormat, ImageReader, Limits, RgbaImage};

use crate::{Color, Error, Result};

/// A texture or a rendered frame: sRGB pixels with opacity, row by row from the top.
#[derive(Clone, PartialEq)]
pub struct Picture(RgbaImage);

impl Picture {
    /// The most pixels along a side.
    pub const MAX_SIDE: u32 = 8192;

    /// Fails unless a picture can have this width and height.
    #[doc(hidden)]
    pub fn check_size([width, height]: [u32; 2]) -> Result {
        let (max, fits) = (Self::MAX_SIDE, |side| (1..=Self::MAX_SIDE).contains(&side));
        match fits(width) && fits(height) {
            true => Ok(()),
            false => Err(Error::Invalid(format!(
                "a picture is {width}x{height}, and each side has to be from 1 to {max}"
            ))),
        }
    }

    /// Asks for the colour at each column and row.
    pub fn from_fn(size: [u32; 2], color: impl Fn(u32, u32) -> Color) -> Result<Self> {
        Self::check_size(size)?;
        Ok(Self(RgbaImage::from_fn(size[0], size[1], |x, y| color(x, y).0.to_be_bytes().into())))
    }

    /// From four bytes for each pixel: red, green, blue and opacity.
    pub fn from_rgba(size @ [width, height]: [u32; 2], bytes: Vec<u8>) -> Result<Self> {
        Self::check_size(size)?;
        let count = bytes.len();
        let pixels = RgbaImage::from_raw(width, height, bytes)
            .filter(|_| count == (4 * width * height) as usize);
        pixels
            .map(Self)
            .ok_or_else(|| Error::Invalid(format!("{count} bytes are not {width}x{height} pixels")))
    }

    /// Reads the bytes of a PNG or a JPEG.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let refuse = |reason: &dyn fmt::Display| {
            Error::Invalid(format!("it is not a PNG or a JPEG that can be read: {reason}"))
        };
        let reader = || {
            ImageReader::new(Cursor::new(bytes))
                .with_guessed_format()
                .map_err(|error| refuse(&error))
        };
        Self::check_size(reader()?.into_dimensions().map_err(|error| refuse(&error))?.into())?;
        let mut reader = reader()?;
        reader.limits(Limits::no_limits());
        Ok(Self(reader.decode().map_err(|error| refuse(&error))?.into_rgba8()))
    }

    /// Reads a PNG or a JPEG file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let picture = crate::gltf::read(path.as_ref())
            .and_then(|bytes| Self::from_bytes(&bytes).map_err(|error| error.to_string()));
        picture.map_err(|reason| Error::File { path: path.as_ref().into(), reason })
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.0.dimensions().into()
    }

    /// The colour at a column and a row.
    ///
    /// # Panics
    /// If that is outside it.
    #[track_caller]
    pub fn pixel(&self, x: u32, y: u32) -> Color {
        Color(u32::from_be_bytes(self.0.get_pixel(x, y).0))
    }

    /// Four bytes for each pixel.
    pub fn rgba(&self) -> &[u8] {
        &self.0
    }

    /// Writes a PNG file, or replaces one in a single step.
    pub fn save_file(&self, path: impl AsRef<Path>) -> Result {
        let mut bytes = Cursor::new(Vec::new());
        self.0
            .write_to(&mut bytes, ImageFormat::Png)
            .map_err(|error| Error::Invalid(error.to_string()))?;
        Ok(swathe::files::write(path, bytes.get_ref())?)
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Picture").field(&self.size()).finish()
    }
}
