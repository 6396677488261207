//! Teams that find, shoot, harm and heal one another.
//!
//! What an entity does follows from its components alone. Each row adds to a
//! [`Position`](crate::motion::Position) and a [`Team`]:
//!
//! | With | It |
//! | --- | --- |
//! | [`Health`] | can be seen, hit, harmed and healed, and dies |
//! | [`Sight`] and [`Target`] | keeps the nearest enemy as its target |
//! | those, [`Orders`] and a [`Goal`](crate::motion::Goal) | goes for its target, or else follows its orders |
//! | a `Target`, a [`Weapon`] and a [`Heading`](crate::motion::Heading) | fires [`Projectile`]s |
//! | [`Harms`], [`Heals`] | damages the enemies, or heals the friends, around it |

mod health;
mod roster;
mod targets;
mod weapons;

pub use health::{Damage, Died, Harms, Healing, Heals, Health};
use health::{die, harm, heal};
use roster::muster;
pub use roster::{Roster, Team};
use swathe::prelude::*;
pub(crate) use targets::chase;
pub use targets::{Orders, Sight, Target};
use targets::{break_off, search, track};
pub use weapons::{Projectile, Weapon};
use weapons::{fire, reload, strike};

/// All of combat, around the systems that move things, such as
/// [`motion::systems`](crate::motion::systems). The world needs a [`Time`].
pub fn systems<M>(movement: impl IntoSystems<M>) -> Systems {
    // All that searches comes before anything moves, so the spatial index is built once.
    ((muster, harm, heal, track, search, chase, break_off), movement, (reload, fire, strike, die))
        .into_systems()
}
