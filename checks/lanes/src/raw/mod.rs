//! The entry of the WebAssembly module. A check that fails traps.

#![allow(unsafe_code)]

// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
extern "C" fn check_lanes() -> usize {
    crate::CHECKS.iter().inspect(|check| check()).count()
}
