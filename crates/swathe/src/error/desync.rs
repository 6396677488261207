//! What a comparison of two worlds, or of two runs of a tick, reports.

use std::fmt;

use crate::{Entity, Name, Value};

/// One place in which two worlds differ. See [`World::diff`](crate::World::diff).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The entity, unless it is about the world as a whole.
    pub entity: Option<Entity>,
    /// The component, or words for what else it is about.
    pub subject: String,
    /// The path of the first field that differs. It is empty if that is the whole.
    pub field: String,
    /// What each world has there, if anything.
    pub values: [Option<Value>; 2],
}

impl fmt::Display for Difference {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entity.iter().try_for_each(|entity| write!(f, "entity {entity}, "))?;
        let [left, right] = self
            .values
            .each_ref()
            .map(|value| value.as_ref().map_or("nothing".into(), Value::brief));
        write!(
            f,
            "{}{}{}: {left} against {right}",
            self.subject,
            if self.field.is_empty() { "" } else { "." },
            self.field
        )
    }
}

/// A tick that came out differently when it was replayed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Desync {
    /// The value of [`Time::tick`](crate::Time::tick) during it, or without that resource the number of earlier runs.
    pub tick: u64,
    /// The first system after which the world differed. `None` if it only differs when systems run fused
    /// or side by side, or only now and then.
    pub system: Option<Name>,
    /// The first places that differed after the tick: the first run against the replay.
    pub differences: Vec<Difference>,
}

impl fmt::Display for Desync {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tick {} came out differently when it was replayed, ", self.tick)?;
        match &self.system {
            Some(system) => write!(f, "first in system `{system}`")?,
            None => write!(f, "though not with its systems run one at a time")?,
        }
        self.differences.iter().try_for_each(|difference| write!(f, "\n  {difference}"))?;
        write!(
            f,
            "\nhelp: look for a static, a clock, or a result that depends on `Scratch` or on what is transient"
        )
    }
}
