//! The resource that makes rapier part of a world's state.
//!
//! A snapshot clones it, and hashes and saves take its bytes. Loaded bytes are not read until they are needed, so a program
//! can drop them unread. Which pairs touch is kept apart from them, so that no event is sent twice or lost if they are dropped.

use std::sync::OnceLock;

use swathe::prelude::*;

use crate::engine::Engine;
use crate::packed::Packed;

/// The simulation as the latest step left it. A world needs one, and it answers ray casts and other questions.
///
/// An id that it gives may have been despawned since that step.
#[derive(Resource, Clone, Default)]
#[resource(name = "swathe::rapier::RapierContext", via = Saved)]
pub struct RapierContext {
    /// What was loaded, until the next step.
    packed: Packed,
    engine: OnceLock<Option<Engine>>,
    /// In order, each with the lesser id first.
    pub(crate) touching: Vec<(Entity, Entity)>,
}

impl RapierContext {
    /// Whether it holds rapier's state. It does not before the first step, nor after a load of bytes that are damaged or from
    /// another version of rapier. Rays then hit nothing, until a step or [`rebuild`](crate::rebuild).
    pub fn is_built(&self) -> bool {
        self.engine().is_some()
    }

    pub(crate) fn engine(&self) -> Option<&Engine> {
        self.engine.get_or_init(|| self.packed.unpack()).as_ref()
    }

    /// Leaves it without rapier's state.
    pub(crate) fn take_engine(&mut self) -> Engine {
        let packed = std::mem::take(&mut self.packed);
        self.engine.take().unwrap_or_else(|| packed.unpack()).unwrap_or_default()
    }

    pub(crate) fn set_engine(&mut self, engine: Option<Engine>) {
        (self.packed, self.engine) = (Packed::default(), engine.into());
    }
}

#[derive(Reflect, Default)]
#[reflect(name = "swathe::rapier::Saved")]
struct Saved {
    touching: Vec<(Entity, Entity)>,
    rapier: Packed,
}

impl From<&RapierContext> for Saved {
    fn from(context: &RapierContext) -> Self {
        // Whether loaded bytes have been read yet is not state, so until a step they are given back as they came.
        let rapier = match context.engine.get() {
            Some(Some(engine)) if context.packed.is_empty() => Packed::new(engine),
            _ => context.packed.clone(),
        };
        Self { touching: context.touching.clone(), rapier }
    }
}

impl From<Saved> for RapierContext {
    fn from(Saved { mut touching, rapier }: Saved) -> Self {
        // A scene gives its entities new ids, in any order.
        touching.iter_mut().for_each(|pair| *pair = (pair.0.min(pair.1), pair.0.max(pair.1)));
        touching.sort_unstable();
        touching.dedup();
        Self { packed: rapier, engine: OnceLock::new(), touching }
    }
}
