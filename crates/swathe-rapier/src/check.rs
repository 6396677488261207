//! The values that rapier is given. A number that passes is finite, and far enough from overflow to be multiplied.

use std::fmt::Debug;

use swathe::prelude::*;
use swathe_sim::{Error, Result};

/// The least and the greatest value, and the same in words.
pub struct Bounds(f32, f32, &'static str);

pub const SIGNED: Bounds = Bounds(-1e12, 1e12, "from -1e12 to 1e12");
pub const AMOUNT: Bounds = Bounds(0.0, 1e12, "from 0 to 1e12");
pub const FRACTION: Bounds = Bounds(0.0, 1.0, "from 0 to 1");
pub const SIZE: Bounds = Bounds(1e-6, 1e6, "from 1e-6 to 1e6");
pub const DISTANCE: Bounds = Bounds(0.0, 1e6, "from 0 to 1e6");
pub const OFFSET: Bounds = Bounds(-1e6, 1e6, "from -1e6 to 1e6");

impl Bounds {
    pub fn number(&self, setting: &'static str, value: f32) -> Result<f32> {
        require((self.0..=self.1).contains(&value), setting, value, self.2)
    }

    pub fn vector(&self, setting: &'static str, value: Vec3) -> Result<Vec3> {
        let holds = value.to_array().iter().all(|part| (self.0..=self.1).contains(part));
        require(holds, setting, value, self.2)
    }
}

pub fn require<T: Debug>(
    holds: bool,
    setting: &'static str,
    value: T,
    expected: &'static str,
) -> Result<T> {
    match holds {
        true => Ok(value),
        false => Err(Error::Invalid { setting, value: format!("{value:?}"), expected }),
    }
}

/// The vector at a length of 1.
pub fn direction(setting: &'static str, value: Vec3) -> Result<Vec3> {
    require(value.try_normalize().is_some(), setting, value, "a direction").map(Vec3::normalize)
}

/// The rotation at a length of 1. One that is as near to that as rapier's own keeps its bits.
pub fn rotation(setting: &'static str, value: Rot3) -> Result<Rot3> {
    let square = value.dot(value);
    require((1e-12..1e12).contains(&square), setting, value, "a rotation")?;
    Ok(if (square - 1.0).abs() < 1e-5 { value } else { value.normalize() })
}

/// Says whose mistake an error is, unless it says so already.
pub fn blame(entity: Entity) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Entity { .. } => error,
        _ => Error::Entity { entity, reason: error.to_string() },
    }
}
