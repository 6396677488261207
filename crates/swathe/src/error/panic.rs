//! Passes a panic on with the name of the system that it came from.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use crate::Name;

/// A panic on its way to the caller of the schedule.
pub struct Blamed {
    pub system: Name,
    pub payload: Box<dyn Any + Send>,
}

/// Runs code of a system, and marks a panic as that system's.
#[inline(always)]
pub fn blame<R>(system: &Name, work: impl FnOnce() -> R) -> R {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        panic::resume_unwind(Box::new(Blamed { system: system.clone(), payload }))
    })
}

/// Passes a panic on, with the name of the system or observer that it came from.
#[track_caller]
pub fn raise(role: &str, payload: Box<dyn Any + Send>) -> ! {
    let Blamed { system, payload } =
        *payload.downcast().unwrap_or_else(|other| panic::resume_unwind(other));
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or(payload.downcast_ref::<&str>().copied());
    panic!("{role} `{system}` panicked: {}", text.unwrap_or("(no message)"))
}
