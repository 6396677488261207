//! How people write the values of a type, where that is not field by field.

use super::Value;

/// Gives a type a way of its own to be written in a scene, and to be shown. A type that derives `Reflect`, `Component` or
/// `Resource` only has to implement it. Saves do not use it.
///
/// ```
/// use swathe::Notation;
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Share(f32);
///
/// impl Notation for Share {
///     fn parse(text: &str) -> Option<Result<Value, String>> {
///         let percent = text.strip_suffix('%')?.parse::<f32>();
///         Some(percent.map(|percent| (percent / 100.0).into()).map_err(|error| error.to_string()))
///     }
/// }
///
/// let mut world = World::new();
/// let baron = world.spawn(Share(0.0));
/// world.set_field(baron, "Share", "", "25%")?;
/// assert_eq!(world.get::<Share>(baron)?.0, 0.25);
/// # Ok::<(), swathe::Error>(())
/// ```
pub trait Notation {
    /// The value that some text stands for, or `None` if the type has no such form. A hexadecimal number in a scene comes
    /// here too, as it is spelt.
    fn parse(_text: &str) -> Option<Result<Value, String>> {
        None
    }

    /// Refuses what a scene gives in any form that [`parse`](Self::parse) has not taken, if it is likely to be a slip.
    fn check(_given: &Value) -> Result<(), String> {
        Ok(())
    }

    /// The text that [`parse`](Self::parse) would take for a value.
    fn print(_value: &Value) -> Option<String> {
        None
    }

    /// Checks a whole component or resource that a scene has made, and fills in what follows from the rest. `given`
    /// says whether the scene has set a field.
    fn complete(_value: &mut Value, _given: &dyn Fn(&str) -> bool) -> Result<(), String> {
        Ok(())
    }
}

type Complete = fn(&mut Value, &dyn Fn(&str) -> bool) -> Result<(), String>;

/// The functions of a [`Notation`].
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    pub(crate) parse: fn(&str) -> Option<Result<Value, String>>,
    pub(crate) check: fn(&Value) -> Result<(), String>,
    pub(crate) print: fn(&Value) -> Option<String>,
    pub(crate) complete: Complete,
}

impl Spelling {
    pub(crate) fn of<T: Notation>() -> Self {
        Self { parse: T::parse, check: T::check, print: T::print, complete: T::complete }
    }
}

/// What is known of a type beyond its shape.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Manners {
    pub spelling: Option<Spelling>,
    /// The `pub` fields of a struct that also has others. Only they are written by position.
    pub public: &'static [&'static str],
}
