//! The tests that need no window, as one program so that they link once.

mod gltf;
mod inspector;
mod pictures;
mod playback;
#[path = "../support/mod.rs"]
mod support;
