//! Compares marked kernels with their plain bodies, at every level. Run it with `cargo test --release`, since other builds
//! have no lanes. `scripts/portability` runs it on aarch64 and wasm32.

// The kernels are written to cover the language, and not as anyone should write them.
#![allow(clippy::all)]

mod compare;
pub mod generated;
pub mod language;
#[cfg(feature = "operations")]
pub mod operations;
pub mod parameters;
mod programs;
mod raw;
mod target;

/// Calls a macro with the name of each check that needs no unwinding.
#[macro_export]
macro_rules! each_check {
    ($then:ident) => {
        $then! {
            #[cfg(feature = "operations")] operations::integer_operations_equal_their_scalar_forms,
            #[cfg(feature = "operations")] operations::float_operations_equal_their_scalar_forms,
            #[cfg(feature = "operations")] operations::vector_and_rotation_methods_equal_glams,
            #[cfg(feature = "operations")] operations::exact_maths_and_random_numbers_equal_their_scalar_forms,
            language::enums_of_every_layout_are_loaded_and_stored,
            language::patterns_and_jumps_follow_each_entity,
            language::iterators_give_the_items_of_plain_loops,
            language::helpers_take_places_of_every_kind,
            parameters::every_storage_and_parameter_works,
            parameters::what_is_sent_keeps_the_order_of_the_rows,
            parameters::each_lane_runs_any_rust,
            generated::generated_kernels_equal_their_plain_bodies
        }
    };
}

macro_rules! list {
    ($($(#[$only:meta])? $check:path),+) => { const CHECKS: &[fn()] = &[$($(#[$only])? $check),+]; };
}

each_check!(list);
