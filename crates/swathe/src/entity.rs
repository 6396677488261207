//! The id of an entity.

use std::fmt;
use std::num::NonZeroU64;

/// The id of an entity: a slot index, and the generation of that slot.
///
/// An id stays dead for ever once its entity is despawned. It means something only in the world
/// that made it, and two worlds that go through the same operations give out the same ids.
///
/// ```
/// use swathe::prelude::*;
///
/// let mut world = World::new();
/// let first = world.spawn(());
/// world.despawn(first)?;
/// let second = world.spawn(());
/// assert_eq!(first.index(), second.index());
/// assert!(!world.contains(first));
/// # Ok::<(), swathe::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Entity(NonZeroU64);

impl Entity {
    /// An id that no entity ever has. It is also the default.
    pub const NULL: Self = Self(NonZeroU64::MAX);

    /// Generations start at 1, so the bits are never zero.
    #[inline(always)]
    pub(crate) fn new(index: u32, generation: u32) -> Self {
        Self::from_bits(u64::from(generation) << 32 | u64::from(index)).unwrap_or(Self::NULL)
    }

    /// The slot. No two living entities of a world share one, and slots are reused.
    #[inline(always)]
    pub const fn index(self) -> u32 {
        self.0.get() as u32
    }

    /// How many entities have had this slot, this one included.
    #[inline(always)]
    pub const fn generation(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// The generation in the high half and the index in the low half. Never zero.
    #[inline(always)]
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The inverse of [`to_bits`](Self::to_bits), or `None` for zero.
    #[inline(always)]
    pub fn from_bits(bits: u64) -> Option<Self> {
        NonZeroU64::new(bits).map(Self)
    }
}

impl Default for Entity {
    fn default() -> Self {
        Self::NULL
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NULL => f.write_str("NULL"),
            _ => write!(f, "{}v{}", self.index(), self.generation()),
        }
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
