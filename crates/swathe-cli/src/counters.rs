//! Reads the CPU's counters, where the operating system allows it.

/// A function that reads the calling thread's last-level cache misses, or the reason that there is none.
#[cfg(target_os = "linux")]
pub fn cache_misses() -> Result<fn() -> u64, String> {
    use std::cell::RefCell;

    use perf_event::events::Hardware;

    thread_local! {
        static COUNTER: RefCell<linux::Opened> = RefCell::new(linux::open(Hardware::CACHE_MISSES));
    }
    COUNTER.with_borrow(|counter| counter.as_ref().map(drop).map_err(String::clone))?;
    Ok(|| COUNTER.with_borrow_mut(linux::read))
}

#[cfg(not(target_os = "linux"))]
pub fn cache_misses() -> Result<fn() -> u64, String> {
    Err("counters are only read on Linux".into())
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io::ErrorKind;

    use perf_event::events::Event;
    use perf_event::{Builder, Counter};

    pub type Opened = Result<Counter, String>;

    /// Counts for the calling thread, outside the kernel.
    pub fn open(event: impl Event) -> Opened {
        Builder::new(event).enabled(true).build().map_err(|error| match error.kind() {
            ErrorKind::PermissionDenied => {
                "reading counters is not permitted; see kernel.perf_event_paranoid".into()
            }
            ErrorKind::NotFound | ErrorKind::Unsupported => {
                "this machine has no counter for them".into()
            }
            _ => format!("the counter cannot be opened: {error}"),
        })
    }

    pub fn read(counter: &mut Opened) -> u64 {
        counter.as_mut().map_or(0, |counter| counter.read().unwrap_or(0))
    }
}
