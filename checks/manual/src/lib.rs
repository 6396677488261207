//! The manual's programs run as doctests of this crate, with a `println!` that keeps what they print.

use std::process::{ExitCode, Termination};
use std::sync::Mutex;

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));

/// Each doctest is a process of its own.
pub static PRINTED: Mutex<String> = Mutex::new(String::new());

#[macro_export]
macro_rules! print {
    ($($text:tt)*) => {{
        let text = format!($($text)*);
        $crate::PRINTED.lock().unwrap().push_str(&text)
    }};
}

#[macro_export]
macro_rules! println {
    () => { $crate::print!("\n") };
    ($($text:tt)+) => { $crate::print!("{}\n", format_args!($($text)+)) };
}

/// Panics unless the program has succeeded, and printed `output`.
pub fn expect(result: impl Termination, output: &str) {
    assert_eq!(result.report(), ExitCode::SUCCESS);
    assert_eq!(*PRINTED.lock().unwrap(), output);
}
