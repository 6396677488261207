//! The names of types and systems: short in messages, and whole in saves and hashes.

use std::borrow::Cow;
use std::fmt;

/// The name of a type or system. It prints without module paths.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Name(Cow<'static, str>);

impl Name {
    /// The name of the type `T`.
    #[inline]
    pub fn of<T: ?Sized>() -> Self {
        std::any::type_name::<T>().into()
    }

    /// The name with its module paths.
    pub fn full(&self) -> &str {
        &self.0
    }
}

impl From<&'static str> for Name {
    #[inline]
    fn from(name: &'static str) -> Self {
        Self(name.into())
    }
}

impl From<String> for Name {
    fn from(name: String) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A closure has no name of its own, so it goes by that of the function around it.
        let name = self.0.replace("::{{closure}}", "{closure}").replace("'_, ", "");
        let paths = name.split_inclusive(|c| "<>()[],;& ".contains(c));
        f.pad(&paths.map(|path| path.rsplit("::").next().unwrap_or(path)).collect::<String>())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A name without its module paths.
pub fn short(name: &str) -> String {
    Name::from(name.to_owned()).to_string()
}

/// Public types that can be arguments of a user's types and systems: where each is, and its path in stable names.
const PINNED: [(&str, &str); 3] = [
    ("swathe::raw::query::filters::", "swathe::query::filters::"),
    ("swathe::world::hooks::Removed", "swathe::react::cues::Removed"),
    ("swathe::logic::script::Script", "swathe::script::Script"),
];

/// The name of a Rust type or function as saves and hashes have it, whatever the layout of this crate.
pub fn stable(name: &str) -> String {
    PINNED.iter().fold(name.into(), |name, (path, pinned)| name.replace(path, pinned))
}
