//! The settings of the whole simulation.

use swathe::prelude::*;

/// An optional resource. A change to it wakes every body.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
#[resource(name = "swathe::rapier::RapierConfiguration")]
pub struct RapierConfiguration {
    /// The acceleration of a falling body.
    pub gravity: Vec3,
    /// About the size of a usual body. The tolerances of contacts and of sleep are in proportion to it.
    pub length_unit: f32,
    /// The greatest speed, in length units a second.
    pub max_speed: f32,
    /// The solver's steps in a tick, from 1 to 256. More make stacks and joints stiffer.
    pub substeps: u32,
}

impl Default for RapierConfiguration {
    fn default() -> Self {
        Self { gravity: Vec3::Y * -9.81, length_unit: 1.0, max_speed: 400.0, substeps: 4 }
    }
}
