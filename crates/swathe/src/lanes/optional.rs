//! An `Option` that is the same for every lane, and lies in ordinary memory.

use super::operators::name;
use super::shape::{HasField, Variant};

/// An `Option` of a reference, a resource or a `Single`, whose field is what that leads to.
pub struct Optional<P>(pub(crate) Option<P>);

macro_rules! optional {
    ($($name:literal $number:literal),+) => {$(
        impl<P> Variant<{ name($name) }> for Optional<P> {
            const NUMBER: Option<u32> = Some($number);

            #[inline(always)]
            fn is(&self) -> bool {
                self.0.is_some() == ($number == 1)
            }
        }
    )+};
}

optional!("None" 0, "Some" 1);

#[diagnostic::do_not_recommend]
impl<T, P: Resolved<Target = T>> HasField<{ name("Some") }, { name("0") }, T> for Optional<P> {
    const WORDS: (usize, usize) = (0, 0);

    #[inline(always)]
    fn get(&self) -> Option<&T> {
        self.0.as_ref().map(P::target)
    }
}

/// A resource, or the item of a `Single`, as what it stands for.
pub trait Resolved {
    type Target;

    fn target(&self) -> &Self::Target;
}

/// The lines of an `each_lane` get this in place of the option.
impl<P> std::ops::Deref for Optional<P> {
    type Target = Option<P>;

    #[inline(always)]
    fn deref(&self) -> &Option<P> {
        &self.0
    }
}
