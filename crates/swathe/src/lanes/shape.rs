//! Fields and variants, by name. The derives implement these.

use std::cmp::Ordering;

use glam::{IVec2, Quat, Vec2, Vec3, Vec4};

use super::group::Group;
use super::operators::{NameHash, name};
use crate::program;
use crate::raw::cpu::Vector;
use crate::raw::lanes::{Kind, Lane, Place, Varying, node, vector};
use crate::raw::types::Probe;

/// The type has a field `F` of type `T`: in its variant `V`, or if it is a struct whatever `V` is.
#[diagnostic::on_unimplemented(
    message = "a marked function cannot reach this field of `{Self}`",
    label = "not known to lanes",
    note = "derive `Reflect` on the struct or enum, or mark it `#[swathe::lanes]`",
    note = "`Deref` is not followed, so name the field of a wrapper, as in `position.0.x`"
)]
pub trait HasField<const V: u64, const F: u64, T> {
    /// The first of its words among those of the whole, and how many it has.
    const WORDS: (usize, usize);
    /// For a program that is recorded. The only field of a tuple struct needs none.
    const NAME: &str = "";

    fn get(&self) -> Option<&T>;
}

/// The number of words of each field of each variant, after that of an enum's own number.
pub trait Fields {
    const SIZES: &'static [usize];
}

/// The [`HasField::WORDS`] of an entry of [`Fields::SIZES`].
pub const fn words_of<T: Fields>(entry: usize) -> (usize, usize) {
    let (mut start, mut before) = (0, 0);
    while before < entry {
        (start, before) = (start + T::SIZES[before], before + 1);
    }
    (start, T::SIZES[entry])
}

/// The first word of a field. An alias can hide from a derive what a field's size depends on, so this checks it.
#[inline(always)]
pub const fn start_of<T: HasField<V, F, U>, U: Lane, const V: u64, const F: u64>() -> usize {
    const {
        assert!(
            T::WORDS.1 == U::WORDS,
            "lanes cannot hold this generic type; write out the types of its fields"
        );
        T::WORDS.0
    }
}

/// The type has a variant `V`, or is a struct.
#[diagnostic::on_unimplemented(
    message = "a marked function cannot match or build this kind of `{Self}`",
    label = "not known to lanes",
    note = "derive `Reflect` on the struct or enum, or mark it `#[swathe::lanes]`"
)]
pub trait Variant<const V: u64> {
    /// `None` for a struct.
    const NUMBER: Option<u32> = None;

    #[inline(always)]
    fn is(&self) -> bool {
        true
    }
}

impl<'a, S: Vector, K: Kind<S>, T> Place<'a, S, K, T> {
    #[inline(always)]
    pub fn field<const V: u64, const F: u64, U: 'a>(
        self,
        _: NameHash<V>,
        _: NameHash<F>,
    ) -> Place<'a, S, K, U>
    where
        T: HasField<V, F, U>,
    {
        if const { S::RECORDS } && self.1.is_some() {
            return Place::of_remote(self.1.field(
                (T::NAME, V.rotate_left(1) ^ F),
                T::WORDS,
                T::get,
            ));
        }
        let (start, len) = T::WORDS;
        Place::new(K::field(self.0, start..start + len, T::get))
    }

    #[inline(always)]
    pub fn is<const V: u64>(self, _: NameHash<V>) -> S
    where
        T: Variant<V>,
    {
        let lanes = match T::NUMBER {
            Some(number) if const { S::RECORDS } && self.1.is_some() => self.1.is(number, T::is),
            Some(number) => K::is_variant(self.0, number, T::is),
            None => S::splat(!0),
        };
        // The test of the variant then comes before those of its fields, as it does in the source.
        if const { S::RECORDS } {
            vector(program::with(|recorder| recorder.program.graph.condition(node(lanes))))
        } else {
            lanes
        }
    }
}

impl<S: Vector, T: Lane> Varying<S, T> {
    #[inline(always)]
    pub fn into_variant<const V: u64>(self, _: NameHash<V>) -> Self
    where
        T: Variant<V>,
    {
        if let Some(number) = T::NUMBER {
            self.words()[0].set(S::splat(number));
        }
        self
    }
}

macro_rules! axes {
    ($($ty:ident $number:ident: $($axis:ident $at:literal)+;)+) => {$(
        impl<const V: u64> Variant<V> for $ty {}
        $(
            #[diagnostic::do_not_recommend]
            impl<const V: u64> HasField<V, { name(stringify!($axis)) }, $number> for $ty {
                const WORDS: (usize, usize) = ($at, 1);
                const NAME: &str = stringify!($axis);

                #[inline(always)]
                fn get(&self) -> Option<&$number> {
                    Some(&self.$axis)
                }
            }
        )+
    )+};
}

axes!(IVec2 i32: x 0 y 1; Vec2 f32: x 0 y 1; Vec3 f32: x 0 y 1 z 2;);
axes!(Vec4 f32: x 0 y 1 z 2 w 3; Quat f32: x 0 y 1 z 2 w 3;);

macro_rules! tuple {
    ($($T:ident $i:tt),+) => { tuple!(@ [$($T),+] [] $($T $i)+); };
    (@ [$($All:ident),+] [$($Before:ident)*] $T:ident $i:tt $($rest:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl<const V: u64, $($All: Lane),+> HasField<V, { name(stringify!($i)) }, $T> for ($($All,)+) {
            const WORDS: (usize, usize) = (0 $(+ $Before::WORDS)*, $T::WORDS);
            const NAME: &str = stringify!($i);

            #[inline(always)]
            fn get(&self) -> Option<&$T> {
                Some(&self.$i)
            }
        }
        tuple!(@ [$($All),+] [$($Before)* $T] $($rest)*);
    };
    (@ $all:tt $before:tt) => {};
}

for_tuples!(tuple);

swathe_derive::lane_forms! {
    enum Option<T> { None, Some(T) }
    enum Result<T, E> { Err(E), Ok(T) }
    enum Ordering { Less = -1, Equal = 0, Greater = 1 }
}

// A look-up by id gives an `Option` on lanes, since an `Error` has no place there. So it answers to these names too.
impl<T: Lane> Variant<{ name("Ok") }> for Option<T> {
    const NUMBER: Option<u32> = Some(1);
}

impl<T: Lane> Variant<{ name("Err") }> for Option<T> {
    const NUMBER: Option<u32> = Some(0);
}

#[diagnostic::do_not_recommend]
impl<T: Lane> HasField<{ name("Ok") }, { name("0") }, T> for Option<T> {
    const WORDS: (usize, usize) = (1, <Probe<T>>::WORDS);

    #[inline(always)]
    fn get(&self) -> Option<&T> {
        self.as_ref()
    }
}

// The macro writes `unwrap` and its like as a match of `Some`.
impl<T: Lane, E: Lane> Variant<{ name("Some") }> for Result<T, E> {
    const NUMBER: Option<u32> = Some(1);

    #[inline(always)]
    fn is(&self) -> bool {
        self.is_ok()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Lane, E: Lane> HasField<{ name("Some") }, { name("0") }, T> for Result<T, E> {
    const WORDS: (usize, usize) = (1 + E::WORDS, T::WORDS);

    #[inline(always)]
    fn get(&self) -> Option<&T> {
        self.as_ref().ok()
    }
}

/// A result with the same variant and error, which come first among its words.
#[inline(always)]
pub(super) fn without_value<S: Vector, T: Lane, U: Lane, E: Lane>(
    result: Varying<S, Result<T, E>>,
) -> Varying<S, Result<U, E>> {
    Varying::from_words(
        #[inline(always)]
        |at| if at <= E::WORDS { result.word(at) } else { S::splat(0) },
    )
}

/// What `?` returns for a `T` that has no value.
#[diagnostic::on_unimplemented(
    message = "`?` on lanes cannot turn a `{T}` into a `{Self}`",
    note = "`match` it, and return the error"
)]
pub trait Residual<T>: Lane {
    fn residual<S: Vector, K: Kind<S>>(place: Place<S, K, T>) -> Varying<S, Self>;
}

impl<T, U: Lane> Residual<T> for Option<U> {
    #[inline(always)]
    fn residual<S: Vector, K: Kind<S>>(_: Place<S, K, T>) -> Varying<S, Self> {
        Varying::zero()
    }
}

impl<T: Lane, U: Lane, E: Lane> Residual<Result<T, E>> for Result<U, E> {
    #[inline(always)]
    fn residual<S: Vector, K: Kind<S>>(place: Place<S, K, Result<T, E>>) -> Varying<S, Self> {
        without_value(place.load())
    }
}

impl<S: Vector> Group<S> {
    #[inline(always)]
    pub fn residual<K: Kind<S>, T, R: Residual<T>>(&self, place: Place<S, K, T>) -> Varying<S, R> {
        R::residual(place)
    }
}
