//! Colours.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use swathe::Notation;
use swathe::prelude::*;

/// An sRGB colour and its opacity, as `0xRRGGBBAA`. It is printed as `#ff8800`, with two more digits unless it is opaque,
/// and a scene takes that too.
#[derive(Reflect, Pod, Zeroable, Clone, Copy, PartialEq, Eq, Hash)]
#[reflect(name = "swathe::Color")]
#[repr(transparent)]
pub struct Color(pub u32);

#[swathe::lanes]
impl Color {
    /// As a tint, it changes nothing. It is the default.
    pub const WHITE: Self = Self::hex(0xffffff);
    /// Opaque black.
    pub const BLACK: Self = Self::hex(0);

    /// An opaque colour from `0xRRGGBB`.
    #[inline(always)]
    pub const fn hex(rgb: u32) -> Self {
        Self(rgb << 8 | 0xff)
    }

    /// From red, green, blue and opacity, each clamped to between 0 and 1.
    #[inline(always)]
    pub fn new(red: f32, green: f32, blue: f32, alpha: f32) -> Self {
        // Adding 2²³ leaves the rounded number in the low bits. Unlike a cast, that vectorises.
        let byte = |part: f32| {
            let part = if part > 0.0 { part } else { 0.0 };
            (if part < 1.0 { part } else { 1.0 } * 255.0 + 8_388_608.0).to_bits() & 0xff
        };
        Self(byte(red) << 24 | byte(green) << 16 | byte(blue) << 8 | byte(alpha))
    }

    /// Red, green, blue and opacity, from 0 to 1.
    #[inline(always)]
    pub fn to_array(self) -> [f32; 4] {
        let part = |shift: u32| (self.0 >> shift & 0xff) as f32 * (1.0 / 255.0);
        [part(24), part(16), part(8), part(0)]
    }

    /// The colour at `t` of the way to `end`.
    #[inline(always)]
    #[must_use]
    pub fn lerp(self, end: Self, t: f32) -> Self {
        let (start, end) = (self.to_array(), end.to_array());
        let part = |at: usize| start[at] + (end[at] - start[at]) * t;
        Self::new(part(0), part(1), part(2), part(3))
    }
}

impl Default for Color {
    fn default() -> Self {
        Self::WHITE
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 & 0xff {
            0xff => write!(f, "#{:06x}", self.0 >> 8),
            _ => write!(f, "#{:08x}", self.0),
        }
    }
}

impl fmt::Debug for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Notation for Color {
    fn parse(text: &str) -> Option<Result<Value, String>> {
        let digits = text.strip_prefix('#').or(text.strip_prefix("0x")).unwrap_or(text);
        let number = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
        Some(match (number, digits.len()) {
            (Some(rgb), 6) => Ok(Self::hex(rgb).0.into()),
            (Some(rgba), 8) => Ok(rgba.into()),
            _ => Err(format!(
                "expected a colour of six hexadecimal digits, as in \"#ff8800\", or of eight with its opacity, found `{text:.60}`"
            )),
        })
    }

    /// A decimal number, or the top of a range, that could be `0xRRGGBB` would come out nearly transparent.
    fn check(given: &Value) -> Result<(), String> {
        match given.get("max").or(given.get("0")).unwrap_or(given) {
            Value::Int(0x100_0000..) => Ok(()),
            _ => Err("expected a colour, as in \"#ff8800\"".into()),
        }
    }

    fn print(value: &Value) -> Option<String> {
        let &Value::Int(number) = value.get("0")? else { return None };
        Some(Self(number.try_into().ok()?).to_string())
    }
}
