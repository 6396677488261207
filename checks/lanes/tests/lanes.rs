//! Makes a test of each check.

macro_rules! tests {
    ($($(#[$only:meta])? $module:ident::$check:ident),+) => {$(
        $(#[$only])?
        #[test]
        fn $check() {
            lanes::$module::$check();
        }
    )+};
}

lanes::each_check!(tests);
tests!(
    parameters::a_panic_is_that_of_the_first_row_and_leaves_what_the_plain_body_does,
    generated::generated_kernels_panic_as_their_plain_bodies_do
);
