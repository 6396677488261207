//! The native half of the Godot add-on. The nodes that users add are scripts in `project/addons/swathe`.

#![deny(unsafe_code)]

mod columns;
#[path = "../../python/src/common.rs"]
mod common;
mod draw;
mod node;
mod search;
mod simulation;

/// An id, as messages show it.
type Id = i64;

/// Every failure ends as a line in Godot's log.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[allow(unsafe_code, reason = "this is the entry point that Godot calls")]
mod entry {
    use godot::init::{ExtensionLibrary, gdextension};

    struct Swathe;

    // SAFETY: Swathe's workers see only plain memory, and never call Godot. Scripts have to call from the main thread, as the manual says, and
    // the `godot` crate's safeguards are left on.
    #[gdextension]
    unsafe impl ExtensionLibrary for Swathe {}
}
