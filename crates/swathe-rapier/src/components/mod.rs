//! What users write. These hold all that a simulation can be built from, in types that are not rapier's, so that their saves
//! outlive its versions.

mod body;
mod character;
mod collider;
mod configuration;
mod joint;

pub use body::*;
pub use character::*;
pub use collider::*;
pub use configuration::*;
pub use joint::*;
