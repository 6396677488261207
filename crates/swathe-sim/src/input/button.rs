//! Keys and mouse buttons.

use swathe::prelude::*;

/// A mouse button, or a key by its place on a US keyboard, whatever the layout.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[reflect(name = "swathe::Button")]
#[non_exhaustive]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Button {
    MouseLeft, MouseRight, MouseMiddle,
    A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R, S, T, U, V, W, X, Y, Z,
    Digit0, Digit1, Digit2, Digit3, Digit4, Digit5, Digit6, Digit7, Digit8, Digit9,
    F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12,
    ArrowLeft, ArrowRight, ArrowUp, ArrowDown, Home, End, PageUp, PageDown,
    Space, Enter, Escape, Tab, Backspace, Delete, Insert,
    Minus, Equal, Comma, Period, Slash, Backslash, Semicolon, Quote, Backquote, BracketLeft, BracketRight,
    Shift, Control, Alt, Super,
}

impl Button {
    /// Whether it is on the mouse.
    pub fn is_mouse(self) -> bool {
        self <= Self::MouseMiddle
    }
}
