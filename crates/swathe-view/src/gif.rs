//! Animated GIFs.

use std::path::Path;

use swathe_assets::{Error, Picture, Result};

/// A GIF is kept in memory until it is saved.
const MAX_GIF: usize = 1 << 30;

/// A looping animation of up to 1 GiB, made of pictures of one size.
#[derive(Default)]
pub struct Gif {
    encoder: Option<(gif::Encoder<Vec<u8>>, [u32; 2])>,
    /// In hundredths of a second, which are what a GIF counts in.
    rounded_off: f32,
}

fn failed(error: gif::EncodingError) -> Error {
    Error::Invalid(format!("cannot make a GIF: {error}"))
}

impl Gif {
    /// Adds a frame that lasts `seconds`. Players do not show one for less than 0.02.
    pub fn push(&mut self, picture: &Picture, seconds: f32) -> Result {
        let [width, height] = picture.size().map(|side| side as u16);
        let (encoder, size) = match &mut self.encoder {
            Some(started) => started,
            none => {
                let mut encoder =
                    gif::Encoder::new(Vec::new(), width, height, &[]).map_err(failed)?;
                encoder.set_repeat(gif::Repeat::Infinite).map_err(failed)?;
                none.insert((encoder, picture.size()))
            }
        };
        if *size != picture.size() {
            return Err(Error::Invalid(format!(
                "a frame is {width}x{height}, and the GIF is {}x{}",
                size[0], size[1]
            )));
        }
        if encoder.get_ref().len() > MAX_GIF {
            return Err(Error::Invalid("a GIF holds at most 1 GiB".into()));
        }
        let mut frame =
            gif::Frame::from_rgba_speed(width, height, &mut picture.rgba().to_vec(), 10);
        let wanted = (seconds * 100.0).max(2.0) + self.rounded_off;
        frame.delay = wanted.round() as u16;
        self.rounded_off = wanted - wanted.round();
        encoder.write_frame(&frame).map_err(failed)
    }

    /// Writes the file, or replaces it in a single step.
    pub fn save_file(self, path: impl AsRef<Path>) -> Result {
        let (encoder, _) =
            self.encoder.ok_or_else(|| Error::Invalid("a GIF needs at least one frame".into()))?;
        Ok(swathe::files::write(path, &encoder.into_inner().map_err(failed)?)?)
    }
}
