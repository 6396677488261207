//! The native half of the Python package. It is private: `swathe/_native.pyi` lists it, and the package checks what users give.

#![deny(unsafe_code)]

mod columns;
mod common;
mod errors;
mod layers;
mod lifetimes;
#[allow(unsafe_code, reason = "it calls compiled rules, and they call it")]
mod rules;
mod spaces;
mod world;

/// An id, as messages show it.
type Id = i64;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use crate::rules::{Rule, sink_finder};
    #[pymodule_export]
    use crate::spaces::pairs;
    #[pymodule_export]
    use crate::world::{Lease, Snapshot, World};
}
