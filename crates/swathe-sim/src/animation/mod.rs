//! Skeletal animation. A [`Rig`] is a skeleton with its baked clips, a [`Player`] says what one character plays,
//! and [`pose`] works out the skinning matrices of all of them, side by side in vector lanes.
//!
//! ```
//! use swathe::prelude::*;
//! use swathe_sim::animation::{self, Clip, Joint, Keys, Node, Player, Poses, Rig, Rigs, Track};
//! use swathe_sim::transform::Transform;
//!
//! let rise = Clip::new("rise", vec![Track::linear(0, vec![0.0, 1.0], Keys::Translation(vec![Vec3::ZERO, Vec3::Y]))]);
//! let joint = Joint { node: 0, inverse_bind: Affine::IDENTITY };
//! let rig = Rig::bake(vec![Node::new("lift", None, Transform::default())], vec![joint], &[rise])?;
//!
//! let (mut world, mut rigs) = (World::new(), Rigs::default());
//! let lift = world.spawn(Player::new(rigs.add(rig)).playing(0));
//! world.insert_resource(rigs);
//! world.insert_resource(Poses::default());
//! world.insert_resource(Time::fixed(4));
//! world.run((animation::systems(), animation::pose()))?;
//! assert_eq!(world.resource::<Poses>()?.skin(lift).unwrap()[0].translation.y, 0.25);
//! # Ok::<(), swathe_sim::Error>(())
//! ```

mod attach;
mod bake;
mod clip;
mod lanes;
mod player;
mod poses;
mod rig;
mod sample;

pub use attach::Attached;
pub use clip::{Clip, Curve, Keys, Track};
pub use player::{Layer, Player};
pub use poses::{Poses, Throttle, pose};
pub use rig::{BakedClip, Joint, Node, Rig, Rigs};
use swathe::prelude::*;

/// Advances every [`Player`], and then places what is [`Attached`]. The world needs [`Rigs`] and a [`Time`]. Add
/// them before [`transform::systems`](crate::transform::systems).
pub fn systems() -> Systems {
    (player::advance.named("swathe::advance"), attach::attach.named("swathe::attach"))
        .into_systems()
}
