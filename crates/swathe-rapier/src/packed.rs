//! Rapier's state as hashes and saves have it.
//!
//! Rapier is given only bytes that the same format wrote and that match their checksum. Any others stand for no state at all,
//! and the components make it again.

use swathe::prelude::*;
use twox_hash::XxHash3_64;

use crate::engine::Engine;

/// The exact version of rapier, and that of [`Engine`]'s own fields.
const FORMAT: &str = "rapier3d 0.36.1, layout 1";

#[derive(Reflect, Clone, Default)]
#[reflect(name = "swathe::rapier::Packed")]
pub struct Packed {
    format: String,
    checksum: u64,
    /// The bytes, eight at a time and filled up with zeros. Swathe encodes a list item by item.
    words: Vec<u64>,
}

impl Packed {
    pub fn new(engine: &Engine) -> Self {
        let mut bytes = Vec::new();
        bincode::serialize_into(&mut bytes, engine).expect("rapier can write all of these shapes");
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        Self { format: FORMAT.into(), checksum: XxHash3_64::oneshot(&bytes), words }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn unpack(&self) -> Option<Engine> {
        let bytes = Vec::from_iter(self.words.iter().flat_map(|word| word.to_le_bytes()));
        let is_ours = self.format == FORMAT && self.checksum == XxHash3_64::oneshot(&bytes);
        is_ours.then(|| bincode::deserialize(&bytes).ok()).flatten()
    }
}
