//! What JavaScript calls.

// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
extern "C" fn portable_hash(scene: u32) -> u64 {
    crate::hash(scene).expect("the scenes run")
}
