//! The version of the header and of the library.

/// The version of this header: a million times the major number, plus a thousand times the minor, plus the patch.
pub const SWATHE_VERSION: u32 = 1000;

const fn number(digits: &str) -> u32 {
    match u32::from_str_radix(digits, 10) {
        Ok(number) => number,
        Err(_) => panic!("a part of the version is not a number"),
    }
}

const _: () = assert!(
    SWATHE_VERSION
        == number(env!("CARGO_PKG_VERSION_MAJOR")) * 1_000_000
            + number(env!("CARGO_PKG_VERSION_MINOR")) * 1000
            + number(env!("CARGO_PKG_VERSION_PATCH")),
    "`SWATHE_VERSION` has to follow the package's version"
);

/// The `SWATHE_VERSION` of the library that is running. A program needs at least that of its header.
#[unsafe(no_mangle)]
pub extern "C" fn swathe_version() -> u32 {
    SWATHE_VERSION
}
