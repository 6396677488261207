//! Snapshots, hashes and saves.

use std::ffi::{c_char, c_void};
use std::sync::Mutex;

use swathe::rollback::Snapshot;

use crate::pointers::{free, give, hold, many, one, text};
use crate::status::{SwatheStatus, answer};
use crate::world::{SwatheWorld, open};

/// A copy of a world's state.
pub struct SwatheSnapshot(Mutex<Snapshot>);

/// Copies a world's state to a new snapshot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_snapshot(
    world: *mut SwatheWorld,
    out: *mut *mut SwatheSnapshot,
) -> SwatheStatus {
    let leak = |snapshot: Snapshot| Box::into_raw(Box::new(SwatheSnapshot(snapshot.into())));
    // SAFETY: the header's contract.
    answer(|| unsafe { give(out, "out", || Ok(leak(open(world)?.snapshot()?))) })
}

/// Brings a snapshot up to date, which copies only what has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_snapshot_into(
    world: *mut SwatheWorld,
    snapshot: *mut SwatheSnapshot,
) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe {
        Ok(open(world)?.snapshot_into(&mut *hold(&one(snapshot, "snapshot")?.0, "snapshot")?)?)
    })
}

/// Puts a world back, ids and all. The same ticks then give the same bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_restore(
    world: *mut SwatheWorld,
    snapshot: *const SwatheSnapshot,
) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe {
        Ok(open(world)?.restore(&*hold(&one(snapshot, "snapshot")?.0, "snapshot")?)?)
    })
}

/// Frees a snapshot, which may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_snapshot_free(snapshot: *mut SwatheSnapshot) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe { free(snapshot, "snapshot", |snapshot| &snapshot.0) })
}

/// A hash of the state, for finding desyncs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_hash(world: *mut SwatheWorld, out: *mut u64) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe { give(out, "out", || Ok(open(world)?.hash()?)) })
}

/// Bytes that Swathe has allocated.
#[repr(C)]
pub struct SwatheBytes {
    pub data: *mut u8,
    pub size: usize,
}

/// Saves a world to memory. Free the bytes with `swathe_bytes_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_save(
    world: *mut SwatheWorld,
    out: *mut SwatheBytes,
) -> SwatheStatus {
    let leak = |bytes: Vec<u8>| SwatheBytes {
        size: bytes.len(),
        data: Box::into_raw(bytes.into_boxed_slice()).cast(),
    };
    // SAFETY: the header's contract.
    answer(|| unsafe { give(out, "out", || Ok(leak(open(world)?.save()?))) })
}

/// Frees what `swathe_save` gave. Null data is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_bytes_free(bytes: SwatheBytes) {
    if !bytes.data.is_null() {
        // SAFETY: they came from a box of this length, and C gives them up.
        drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(bytes.data, bytes.size)) });
    }
}

/// Replaces a world's state with a save. It defines the components that the world lacks. If it fails, the world is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_load(
    world: *mut SwatheWorld,
    data: *const c_void,
    size: usize,
) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe { Ok(open(world)?.load(many(data.cast(), size, "data")?)?) })
}

/// Saves a world to a file, which is replaced only once the new one is whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_save_file(
    world: *mut SwatheWorld,
    path: *const c_char,
) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe { Ok(open(world)?.save_file(text(path, "path")?)?) })
}

/// Like `swathe_load`, from a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_load_file(
    world: *mut SwatheWorld,
    path: *const c_char,
) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe { Ok(open(world)?.load_file(text(path, "path")?)?) })
}
