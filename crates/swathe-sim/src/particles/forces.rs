//! What acts on particles. Each `apply` is the rule for one particle, and has no branch.

use std::hint::select_unpredictable;

use swathe::prelude::*;

use super::Particle;
use crate::Result;
use crate::error::require;
use crate::spatial::place::{Ancestors, Place, Placement};

/// All that acts on the particles of a world.
#[derive(Clone, Debug, Default, PartialEq)]
#[swathe::lanes]
#[non_exhaustive]
pub struct Forces {
    /// The world's, or the default.
    pub air: Air,
    /// Each with its centre.
    pub attractors: Vec<(Attractor, Vec3)>,
    /// Each with its normal and its offset.
    pub deflectors: Vec<(Deflector, Vec3, f32)>,
}

pub type Sources<'w, T> = Query<'w, (Entity, &'static T, Place)>;
pub type Surroundings<'w> = (Sources<'w, Attractor>, Sources<'w, Deflector>, Option<Air>);

impl Forces {
    /// Finds them. One that is out of range is an error.
    pub fn of(world: &World) -> Result<Self> {
        let mut forces = Self::default();
        forces
            .gather(
                (world.query_ref(), world.query_ref(), world.resource().ok().copied()),
                &world.query_ref(),
            )
            .map(|()| forces)
    }

    pub(super) fn gather(
        &mut self,
        (mut attractors, mut deflectors, air): Surroundings,
        places: &Query<Place>,
    ) -> Result {
        let mut ancestors = Ancestors::default();
        let mut pose = |own| ancestors.pose(own, |parent| Placement::find(places, parent));
        self.air = air.unwrap_or_default();
        self.attractors.clear();
        self.deflectors.clear();
        let mut fault = None;
        let mut note = |entity, checked: Result| {
            checked.unwrap_or_else(|error| fault = Some(error.of(entity)))
        };
        attractors.for_each(|(entity, attractor, placed)| {
            let (Attractor { strength, radius }, centre) =
                (*attractor, pose(Placement::of(placed)).position);
            let holds =
                strength.is_finite() && (1e-6..=1e12).contains(&radius) && centre.is_finite();
            note(
                entity,
                require(
                    holds,
                    "the attractor",
                    format_args!("{attractor:?} at {centre}"),
                    "finite, with a radius above 0",
                ),
            );
            self.attractors.push((*attractor, centre));
        });
        deflectors.for_each(|(entity, deflector, placed)| {
            let at = pose(Placement::of(placed));
            let (position, normal) = (at.position, at.rotation * Vec3::Y);
            let holds = (deflector.bounce + deflector.friction + normal.dot(position)).is_finite();
            note(
                entity,
                require(
                    holds,
                    "the deflector",
                    format_args!("{deflector:?} at {position}"),
                    "finite",
                ),
            );
            self.deflectors.push((*deflector, normal, normal.dot(position)));
        });
        fault.map_or(Ok(()), Err)?;
        require((self.air.gravity + self.air.wind).is_finite(), "the air", self.air, "finite")
    }
}

#[swathe::lanes]
impl Forces {
    /// Applies them all to one particle, for `dt` seconds.
    pub fn apply(&self, particle: &mut Particle, dt: f32) {
        for &(attractor, centre) in &self.attractors {
            attractor.apply(centre, particle, dt);
        }
        self.air.apply(particle, dt);
        for &(deflector, normal, offset) in &self.deflectors {
            deflector.apply(normal, offset, particle);
        }
    }
}

/// Gravity and wind, as a resource. A world without one has the default.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
#[resource(name = "swathe::Air")]
#[non_exhaustive]
pub struct Air {
    /// The acceleration of a particle of weight 1.
    pub gravity: Vec3,
    /// The velocity that drag brings particles to.
    pub wind: Vec3,
}

impl Default for Air {
    /// Still, with the Earth's gravity.
    fn default() -> Self {
        Self { gravity: Vec3::Y * -9.81, wind: Vec3::ZERO }
    }
}

#[swathe::lanes]
impl Air {
    /// Accelerates, moves and ages a particle by `dt` seconds.
    #[inline(always)]
    pub fn apply(&self, particle: &mut Particle, dt: f32) {
        let lost = particle.drag * dt;
        particle.velocity += (self.wind - particle.velocity) * if lost < 1.0 { lost } else { 1.0 };
        particle.velocity += self.gravity * dt * particle.weight;
        particle.position += particle.velocity * dt;
        particle.left -= dt;
    }
}

/// Pulls every particle towards its entity, more weakly by the square of the distance.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "swathe::Attractor")]
#[non_exhaustive]
pub struct Attractor {
    /// The acceleration at a distance of 1, if that is far outside its radius. Below 0, it repels.
    pub strength: f32,
    /// Within about this distance the pull fades, so that nothing is flung away. It is above 0.
    pub radius: f32,
}

impl Default for Attractor {
    fn default() -> Self {
        Self::new(100.0, 1.0)
    }
}

#[swathe::lanes]
impl Attractor {
    /// From its strength and its radius.
    pub const fn new(strength: f32, radius: f32) -> Self {
        Self { strength, radius }
    }

    /// Accelerates a particle for `dt` seconds.
    #[inline(always)]
    pub fn apply(&self, centre: Vec3, particle: &mut Particle, dt: f32) {
        let offset = centre - particle.position;
        let squared = offset.length_squared() + self.radius * self.radius;
        particle.velocity += offset * (self.strength * dt / (squared * squared.sqrt()));
    }
}

/// An endless plane through its entity, which particles bounce off. They stay on the side of its Y axis.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "swathe::Deflector")]
#[non_exhaustive]
pub struct Deflector {
    /// The share of its speed into the plane that a particle keeps.
    pub bounce: f32,
    /// The share of its speed along the plane that it loses at each touch.
    pub friction: f32,
}

impl Default for Deflector {
    fn default() -> Self {
        Self::new(0.5, 0.1)
    }
}

#[swathe::lanes]
impl Deflector {
    /// From its bounce and its friction.
    pub const fn new(bounce: f32, friction: f32) -> Self {
        Self { bounce, friction }
    }

    /// Bounces a particle that is behind the plane, which holds the points whose dot product with `normal` is `offset`.
    #[inline(always)]
    pub fn apply(&self, normal: Vec3, offset: f32, particle: &mut Particle) {
        let (height, speed) =
            (normal.dot(particle.position) - offset, normal.dot(particle.velocity));
        let hits = (height < 0.0) & (speed < 0.0);
        let kept = select_unpredictable(hits, 1.0 - self.friction, 1.0);
        let back = select_unpredictable(hits, speed * (self.bounce + kept), 0.0);
        particle.velocity = particle.velocity * kept - normal * back;
        particle.position -= normal * if height < 0.0 { height } else { 0.0 };
    }
}
