//! Checks what C passes. Each function needs a pointer that is null, or else valid for `'a`.

use std::ffi::{CStr, c_char};
use std::sync::{Mutex, MutexGuard, TryLockError};

use crate::status::{Failure, Result, SWATHE_BUSY, bad};

fn check<T>(pointer: *const T, name: &str) -> Result {
    match (pointer.is_null(), pointer.is_aligned()) {
        (true, _) => Err(bad(format!("`{name}` is null"))),
        (_, false) => Err(bad(format!("`{name}` is not aligned"))),
        _ => Ok(()),
    }
}

pub unsafe fn one<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: it is not null, so it is valid.
    check(pointer, name).map(|()| unsafe { &*pointer })
}

pub unsafe fn many<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check(pointer, name)?;
    std::alloc::Layout::array::<T>(count)
        .map_err(|_| bad(format!("`{name}` cannot have {count} items")))?;
    // SAFETY: it is not null, so it is valid for `count` items.
    Ok(unsafe { std::slice::from_raw_parts(pointer, count) })
}

pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    check(pointer, name)?;
    // SAFETY: it is not null, so it is a string.
    unsafe { CStr::from_ptr(pointer) }.to_str().map_err(|_| bad(format!("`{name}` is not UTF-8")))
}

/// Sets a result, which may be uninitialised. The pointer is checked before `make` does anything.
pub unsafe fn give<T>(pointer: *mut T, name: &str, make: impl FnOnce() -> Result<T>) -> Result {
    check(pointer, name)?;
    // SAFETY: it is not null, so it is valid.
    make().map(|value| unsafe { pointer.write(value) })
}

/// Takes a handle for the length of a call. A callback that comes back in with it is refused.
pub fn hold<'a, T>(handle: &'a Mutex<T>, name: &str) -> Result<MutexGuard<'a, T>> {
    match handle.try_lock() {
        Ok(guard) => Ok(guard),
        Err(TryLockError::Poisoned(guard)) => Ok(guard.into_inner()),
        Err(TryLockError::WouldBlock) => Err(Failure(
            SWATHE_BUSY,
            format!(
                "the {name} is in use by a query, a system or another thread; a callback makes changes through its commands"
            ),
        )),
    }
}

/// Frees a handle that came from a `Box`, unless it is null or in use.
pub unsafe fn free<H, T>(pointer: *mut H, name: &str, lock: fn(&H) -> &Mutex<T>) -> Result {
    if !pointer.is_null() {
        // SAFETY: the pointer is valid, and came from a `Box`. The lock shows that no call is using it, and the header
        // forbids one that starts meanwhile.
        unsafe {
            drop(hold(lock(one(pointer, name)?), name)?);
            drop(Box::from_raw(pointer));
        }
    }
    Ok(())
}

/// A host's pointer, which only goes back to its callbacks.
#[derive(Clone, Copy)]
pub struct User(pub *mut std::ffi::c_void);

// SAFETY: it is never read here. The header says which callbacks run on other threads.
unsafe impl Send for User {}
// SAFETY: as for `Send`.
unsafe impl Sync for User {}

impl User {
    pub fn get(self) -> *mut std::ffi::c_void {
        self.0
    }
}
