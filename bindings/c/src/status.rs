//! Turns errors and panics into codes and messages.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{self, AssertUnwindSafe};

use swathe::Error;

use crate::common::message;

/// What came of a call. Later versions may add codes.
pub type SwatheStatus = u32;
/// It was done.
pub const SWATHE_OK: SwatheStatus = 0;
/// A null pointer, or another argument that makes no sense.
pub const SWATHE_BAD_ARGUMENT: SwatheStatus = 1;
/// An entity is not alive.
pub const SWATHE_DEAD_ENTITY: SwatheStatus = 2;
/// There is no such component, field or resource, or an entity lacks it.
pub const SWATHE_NOT_FOUND: SwatheStatus = 3;
/// The world, schedule or snapshot is in use: by a query or a system that is under way, or by another thread.
pub const SWATHE_BUSY: SwatheStatus = 4;
/// A save or a scene cannot be read or written.
pub const SWATHE_BAD_FILE: SwatheStatus = 5;
/// A callback or a ready system failed.
pub const SWATHE_SYSTEM_FAILED: SwatheStatus = 6;
/// The world refused for another reason. Later versions may give such a reason a code of its own.
pub const SWATHE_REFUSED: SwatheStatus = 7;
/// A bug in Swathe. The world can still be used.
pub const SWATHE_PANIC: SwatheStatus = 8;

pub struct Failure(pub SwatheStatus, pub String);

pub type Result<T = ()> = std::result::Result<T, Failure>;

pub fn bad(message: impl Into<String>) -> Failure {
    Failure(SWATHE_BAD_ARGUMENT, message.into())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::NoSuchEntity { .. } => SWATHE_DEAD_ENTITY,
            Error::Unknown { .. }
            | Error::MissingComponent { .. }
            | Error::MissingResource { .. }
            | Error::NoSuchField { .. } => SWATHE_NOT_FOUND,
            Error::BadValue { .. }
            | Error::BadDefinition { .. }
            | Error::DuplicateComponent { .. }
            | Error::Aliasing { .. } => SWATHE_BAD_ARGUMENT,
            Error::File { .. } => SWATHE_BAD_FILE,
            Error::System { .. } => SWATHE_SYSTEM_FAILED,
            _ => SWATHE_REFUSED,
        };
        let help = match &error {
            Error::MissingResource { resource, .. } => match &*resource.to_string() {
                "Map" => "; add it with `swathe_set_map`".into(),
                name => {
                    format!("; add it with `swathe_spawn_scene` and the text `[resources.{name}]`")
                }
            },
            _ => String::new(),
        };
        Self(status, message(&error) + &help)
    }
}

impl From<swathe_sim::Error> for Failure {
    fn from(error: swathe_sim::Error) -> Self {
        bad(message(&error))
    }
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// The body of every function that can fail.
pub fn answer(work: impl FnOnce() -> Result) -> SwatheStatus {
    let result = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Err(Failure(SWATHE_PANIC, text.unwrap_or("a panic").into()))
    });
    let Err(Failure(status, message)) = result else { return SWATHE_OK };
    _ = MESSAGE.try_with(|kept| {
        kept.replace(CString::new(message.replace('\0', "\\0")).unwrap_or_default())
    });
    status
}

/// Why the latest call that failed on this thread did. It is never null, and lasts until the next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn swathe_message() -> *const c_char {
    MESSAGE.try_with(|kept| kept.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
