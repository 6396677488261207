//! Lists the fields of a type.
//!
//! One walk over the fields serves both the descriptor and the split loads and stores, so the two
//! cannot disagree. With every step inlined, the offsets are constants.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::Arc;

use glam::{IVec2, Quat, Vec2, Vec3, Vec4};

use super::Codec;
use crate::Entity;
use crate::reflect::{Data, FieldKind, Transient};

/// A type whose name and fields Swathe knows. Derive it; `Component` and `Resource` do so too.
///
/// A struct or enum nested in a component needs this for its own fields to be split, edited by name,
/// hashed and saved, and for the ids in it to be remapped. Numbers, `bool`, `char`, `String`, `Entity`,
/// `Duration`, glam's vectors and `Quat` have it, and so have arrays, tuples of up to 4, `Option`, `Box`,
/// `Arc` and the standard collections of such types. A field of any other type works too, but is opaque.
/// A type parameter counts as opaque unless it has the bound `Reflect`.
///
/// | Attribute | Effect |
/// | --- | --- |
/// | `name = "..."` | Sets the stable name, which is otherwise the type's path |
/// | `transient` | Leaves the type out of snapshots, hashes and saves |
/// | `constant` | On a resource: leaves it out of saves alone, and has a load leave it alone |
/// | `unlisted` | On a component or a resource: keeps a load from finding the type by itself, as for an old version that only a migration uses |
/// | `no_ids` | On a component: declares that its opaque fields hold no `Entity`, so that it can be cloned with its entity |
/// | `compares_fields` | Declares that its `==` and `<` are the derived ones, in nested types too, so that a kernel on a GPU can use them |
/// | `via = Other` | Shows, hashes and saves it as an `Other`. It needs `Other: From<&Self>` and `Self: TryFrom<Other>` |
/// | `bound(T: Reflect)` | Gives it `Reflect` only for type arguments with those bounds, which the type itself need not have |
/// | `#[reflect(transient)]`, on a field | Leaves the field out of hashes and saves. It loads as its `Default` |
///
/// Deriving it lets any code read and write the fields by name, private ones too. So keep fields
/// whose invariant your own unsafe code relies on in a nested type that neither derives it nor is [marked](macro@crate::lanes).
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Reflect, Clone, Copy)]
/// struct Range { min: f32, max: f32 }
///
/// #[derive(Component)]
/// #[component(split)]
/// struct Weapon { range: Range, loaded: bool }
///
/// let descriptor = swathe::component::Descriptor::of::<Weapon>();
/// let paths: Vec<_> = descriptor.fields().iter().map(|field| field.path()).collect();
/// assert_eq!(paths, ["range.min", "range.max", "loaded"]);
/// ```
///
/// # Safety
///
/// `visit` reports the same leaves on every call. They are disjoint, aligned fields of the stated
/// types and kinds, and together they hold every byte of the value that is not padding.
/// A type with `#[swathe::lanes]` is one leaf. `COPY` is true only for a type that is `Copy`.
#[diagnostic::on_unimplemented(
    message = "Swathe does not know the type `{Self}`",
    note = "derive `Component`, `Resource` or `Reflect` on it, or wrap it in a struct that does"
)]
pub unsafe trait Reflect: Data {
    /// Whether a copy of the bits is a valid, independent value.
    #[doc(hidden)]
    const COPY: bool = false;

    /// The name that identifies the type across builds and processes.
    fn stable_name() -> String {
        crate::name::stable(std::any::type_name::<Self>())
    }

    #[doc(hidden)]
    #[inline(always)]
    fn visit<V: Visitor>(visitor: &mut V, offset: usize) {
        visitor.data::<Self, Self>(offset, FieldKind::Other);
    }
}

/// Every type with `Reflect` has this, unless it derives `Component`.
pub trait NotComponent {}

/// Receives the fields of a type, depth first.
pub trait Visitor {
    /// The leaves up to the matching `leave` lie in the field `name`.
    #[inline(always)]
    fn enter(&mut self, _name: &dyn Display) {}

    /// Ends the field that was entered last.
    #[inline(always)]
    fn leave(&mut self) {}

    /// A field of type `T` that is not divided further.
    fn leaf<T: 'static>(
        &mut self,
        offset: usize,
        kind: FieldKind,
        codec: impl FnOnce() -> Option<Codec>,
    );

    /// A leaf of type `T` whose bytes are those of `D`: `T` itself, or a transparent wrapper.
    #[inline(always)]
    fn data<T: 'static, D: Data>(&mut self, offset: usize, kind: FieldKind) {
        self.leaf::<T>(offset, kind, || Some(Codec::of::<D>()));
    }
}

/// Visits a field with `#[reflect(transient)]`.
#[inline(always)]
pub fn visit_transient<T: Default + 'static, V: Visitor>(visitor: &mut V, offset: usize) {
    visitor.data::<T, Transient<T>>(offset, FieldKind::Other);
}

macro_rules! scalars {
    ($($ty:ident $kind:ident),+) => {$(
        impl NotComponent for $ty {}

        // SAFETY: the one leaf is the value itself, which is `Copy`.
        unsafe impl Reflect for $ty {
            const COPY: bool = true;

            #[inline]
            fn stable_name() -> String {
                stringify!($ty).into()
            }

            #[inline(always)]
            fn visit<V: Visitor>(visitor: &mut V, offset: usize) {
                visitor.data::<Self, Self>(offset, FieldKind::$kind);
            }
        }
    )+};
}

scalars!(bool Bool, char Char, f32 F32, f64 F64, Entity Entity);
scalars!(u8 U8, u16 U16, u32 U32, u64 U64, usize Usize, i8 I8, i16 I16, i32 I32, i64 I64, isize Isize);

macro_rules! vector {
    ($(<$T:ident>)? for $ty:ty, $number:ident: $($axis:ident $index:literal),*) => {
        impl$(<$T>)? NotComponent for $ty {}

        // SAFETY: the type is `Copy`, and is nothing but these numbers in this order. glam lays its
        // vectors out so on every platform.
        unsafe impl$(<$T: 'static>)? Reflect for $ty {
            const COPY: bool = true;

            #[inline(always)]
            #[allow(unused_variables)]
            fn visit<V: Visitor>(visitor: &mut V, offset: usize) {
                const { assert!(size_of::<Self>() == size_of::<[$number; <[usize]>::len(&[$($index),*])]>()) };
                $(
                    visitor.enter(&stringify!($axis));
                    $number::visit(visitor, offset + size_of::<[$number; $index]>());
                    visitor.leave();
                )*
            }
        }
    };
}

vector!(for IVec2, i32: x 0, y 1);
vector!(for Vec2, f32: x 0, y 1);
vector!(for Vec3, f32: x 0, y 1, z 2);
vector!(for Vec4, f32: x 0, y 1, z 2, w 3);
vector!(for Quat, f32: x 0, y 1, z 2, w 3);
vector!(for (), f32:);
vector!(<T> for PhantomData<T>, f32:);

macro_rules! undivided {
    ($($(<$($T:ident),+>)? for $ty:ty;)+) => {$(
        impl$(<$($T),+>)? NotComponent for $ty {}

        // SAFETY: the one leaf is the value itself.
        unsafe impl$(<$($T),+>)? Reflect for $ty where Self: Data {}
    )+};
}

undivided! {
    for String; for std::time::Duration;
    <T> for Option<T>; <T> for Box<T>; <T> for Arc<T>;
    <T> for Vec<T>; <T> for VecDeque<T>; <T> for BTreeSet<T>; <K, V> for BTreeMap<K, V>;
    <T, S> for HashSet<T, S>; <K, V, S> for HashMap<K, V, S>;
    <A> for (A,); <A, B> for (A, B); <A, B, C> for (A, B, C); <A, B, C, D> for (A, B, C, D);
}

/// Implements `Reflect` for a type of a higher layer, as one leaf with the given stable name.
macro_rules! reflect_as_leaf {
    ($ty:ty, $name:literal) => {
        impl $crate::raw::types::NotComponent for $ty {}

        // SAFETY: the one leaf is the value itself.
        #[allow(unsafe_code)]
        unsafe impl $crate::Reflect for $ty {
            fn stable_name() -> String {
                $name.into()
            }
        }
    };
}
pub(crate) use reflect_as_leaf;

impl<T, const N: usize> NotComponent for [T; N] {}

// SAFETY: element `i` lies at `i * size_of::<T>()`, and each of the `N` is visited once; or the one
// leaf is the array itself.
unsafe impl<T: Reflect, const N: usize> Reflect for [T; N] {
    const COPY: bool = T::COPY;

    #[inline(always)]
    fn visit<V: Visitor>(visitor: &mut V, offset: usize) {
        if const { N > 64 } {
            return visitor.data::<Self, Self>(offset, FieldKind::Other);
        }
        // Written out, because a loop that is not unrolled would keep unused elements alive.
        macro_rules! elements {
            ($($index:literal)+) => {$(
                if const { $index < N } {
                    visitor.enter(&$index);
                    T::visit(visitor, offset + size_of::<[T; $index]>());
                    visitor.leave();
                }
            )+};
        }
        elements!(
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
            32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60
            61 62 63
        );
    }
}
