//! `--screenshot` and `--record`.

use swathe::prelude::*;
use swathe_view::{Figure, Gif, Viewer};

use crate::Result;
use crate::arguments::RunOptions;

/// A GIF counts in hundredths of a second, and this many ticks are five of those.
const TICKS_PER_FRAME: u64 = 3;

pub struct Pictures<'a> {
    options: &'a RunOptions,
    viewer: Viewer,
    gif: Gif,
}

impl<'a> Pictures<'a> {
    /// `None` if none are wanted. What would fail after the run fails now.
    pub fn new(
        options: &'a RunOptions,
        world: &mut World,
        figure: Option<&Figure>,
    ) -> Result<Option<Self>> {
        if options.screenshot.is_none() && options.record.is_none() {
            return Ok(None);
        }
        options
            .screenshot
            .iter()
            .chain(&options.record)
            .try_for_each(swathe::files::check_writable)?;
        let [width, height] =
            options.size.unwrap_or(if options.record.is_some() { [640, 360] } else { [1280, 720] });
        let mut viewer = crate::looks::viewer(world, figure)?.size(width, height);
        viewer.picture(&mut World::new())?;
        Ok(Some(Self { options, viewer, gif: Gif::default() }))
    }

    /// Call it after each tick, counted from 0.
    pub fn follow(&mut self, tick: u64, world: &mut World) -> Result {
        if self.options.record.is_some() && tick.is_multiple_of(TICKS_PER_FRAME) {
            let seconds = TICKS_PER_FRAME as f32 / world.resource::<Time>()?.rate() as f32;
            self.gif.push(&self.viewer.picture(world)?, seconds)?;
        }
        Ok(())
    }

    pub fn finish(mut self, world: &mut World) -> Result {
        if let Some(path) = &self.options.screenshot {
            self.viewer.picture(world)?.save_file(path)?;
        }
        Ok(self.options.record.as_ref().map_or(Ok(()), |path| self.gif.save_file(path))?)
    }
}
