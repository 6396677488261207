//! Runs marked kernels on the GPU, against their plain bodies. They are those of `checks/lanes` and of the `gameplay` benchmark.

#![cfg(test)]
// The kernels are written to cover the language, and not as anyone should write them.
#![allow(clippy::all)]

#[path = "../../lanes/src/compare.rs"]
mod compare;
mod gameplay;
mod generated;
#[path = "../../lanes/src/language.rs"]
#[allow(dead_code, reason = "only the CPU runs `each_lane`")]
mod language;
#[path = "../../lanes/src/operations.rs"]
mod operations;
#[path = "../../lanes/src/programs.rs"]
mod programs;
mod target;

macro_rules! tests {
    ($($module:ident::$check:ident),+) => {$(
        #[test]
        fn $check() {
            target::with_gpu($module::$check);
        }
    )+};
}

tests!(
    operations::integer_operations_equal_their_scalar_forms,
    operations::float_operations_equal_their_scalar_forms,
    operations::vector_and_rotation_methods_equal_glams,
    operations::exact_maths_and_random_numbers_equal_their_scalar_forms,
    language::enums_of_every_layout_are_loaded_and_stored,
    language::patterns_and_jumps_follow_each_entity,
    language::iterators_give_the_items_of_plain_loops,
    language::helpers_take_places_of_every_kind,
    generated::generated_kernels_equal_their_plain_bodies,
    generated::generated_kernels_fail_where_their_plain_bodies_panic,
    gameplay::each_rule_follows_the_cpu_tick_by_tick
);
