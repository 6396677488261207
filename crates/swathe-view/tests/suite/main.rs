//! The tests that need no window, as one program so that they link once.

mod direct;
mod inspector;
mod pictures;
mod playback;
mod skins;
#[path = "../support/mod.rs"]
mod support;
mod tutorial;
