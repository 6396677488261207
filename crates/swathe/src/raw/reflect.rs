//! Lists the fields of a type.
//!
//! One walk over the fields serves both the descriptor and the split loads and stores, so the two
//! cannot disagree. With every step inlined, the offsets are constants.

use std::fmt::Display;
use std::marker::PhantomData;

use glam::{Vec2, Vec3};

use super::descriptor::FieldKind;
use crate::Entity;

/// A type whose name and fields Swathe knows. Derive it; `Component` and `Resource` do so too.
///
/// A struct nested in a component needs this for its own fields to be split and described. A field
/// of any other type still works, as one opaque value. Arrays count element by element up to a
/// length of 64, and as one opaque value beyond.
///
/// Deriving it lets any code read and write the fields by name, private ones too. So keep fields
/// whose invariant your own unsafe code relies on in a nested type that does not derive it.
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
#[diagnostic::on_unimplemented(
    message = "Swathe does not know the type `{Self}`",
    note = "derive `Component`, `Resource` or `Reflect` on it, or wrap it in a struct that does"
)]
pub unsafe trait Reflect: Sized + 'static {
    /// The name that identifies the type across builds and processes.
    fn stable_name() -> String {
        std::any::type_name::<Self>().into()
    }

    #[doc(hidden)]
    fn cloner() -> Option<fn(&Self) -> Self>;

    #[doc(hidden)]
    #[inline(always)]
    fn visit<V: Visitor>(visitor: &mut V, offset: usize) {
        visitor.leaf::<Self>(offset, FieldKind::Opaque);
    }
}

/// Receives the fields of a type, depth first.
pub trait Visitor {
    /// The leaves up to the matching `leave` lie in the field `name`.
    #[inline(always)]
    fn enter(&mut self, _name: &dyn Display) {}

    /// Ends the field that was entered last.
    #[inline(always)]
    fn leave(&mut self) {}

    /// A field of type `T` that is not divided further.
    fn leaf<T: 'static>(&mut self, offset: usize, kind: FieldKind);
}

/// Lets a derive ask whether `T` has a trait: the inherent function wins if its bound holds, and
/// [`Fallback`] answers otherwise.
pub struct Probe<T>(PhantomData<T>);

#[allow(missing_docs)]
impl<T: Reflect> Probe<T> {
    #[inline(always)]
    pub fn visit<V: Visitor>(visitor: &mut V, offset: usize) {
        T::visit(visitor, offset);
    }
}

#[allow(missing_docs)]
impl<T: Clone> Probe<T> {
    pub fn cloner() -> Option<fn(&T) -> T> {
        Some(T::clone)
    }
}

#[allow(missing_docs)]
pub trait Fallback<T: 'static>: Sealed<T> {
    #[inline(always)]
    fn visit<V: Visitor>(visitor: &mut V, offset: usize) {
        visitor.leaf::<T>(offset, FieldKind::Opaque);
    }

    fn cloner() -> Option<fn(&T) -> T> {
        None
    }
}

/// A derive trusts the answer of a [`Fallback`], so no other may exist.
pub trait Sealed<T> {}

impl<T> Sealed<T> for Probe<T> {}

/// Lets a derive check a field's exact type, with no coercion.
pub fn type_of<T>(_: &T) -> PhantomData<*mut T> {
    PhantomData
}

impl<T: 'static> Fallback<T> for Probe<T> {}

/// `base<arguments>`, or just `base` if there are none.
pub fn generic_name(base: &str, arguments: &[&dyn Display]) -> String {
    let arguments: Vec<_> = arguments.iter().map(ToString::to_string).collect();
    if arguments.is_empty() { base.into() } else { format!("{base}<{}>", arguments.join(", ")) }
}

macro_rules! scalars {
    ($($ty:ident $kind:ident),+) => {$(
        // SAFETY: the one leaf is the value itself.
        unsafe impl Reflect for $ty {
            fn stable_name() -> String {
                stringify!($ty).into()
            }

            fn cloner() -> Option<fn(&Self) -> Self> {
                Some(Self::clone)
            }

            #[inline(always)]
            fn visit<V: Visitor>(visitor: &mut V, offset: usize) {
                visitor.leaf::<Self>(offset, FieldKind::$kind);
            }
        }
    )+};
}

scalars!(bool Bool, char Char, f32 F32, f64 F64, Entity Entity);
scalars!(u8 U8, u16 U16, u32 U32, u64 U64, usize Usize, i8 I8, i16 I16, i32 I32, i64 I64, isize Isize);

macro_rules! vector {
    ($ty:ident: $($axis:ident),+) => {
        const _: () = assert!(size_of::<$ty>() == [$(stringify!($axis)),+].len() * 4);

        // SAFETY: the axes are public `f32` fields, and by the size check there are no others.
        unsafe impl Reflect for $ty {
            fn stable_name() -> String {
                stringify!($ty).into()
            }

            fn cloner() -> Option<fn(&Self) -> Self> {
                Some(Self::clone)
            }

            #[inline(always)]
            fn visit<V: Visitor>(visitor: &mut V, offset: usize) {$(
                visitor.enter(&stringify!($axis));
                f32::visit(visitor, offset + std::mem::offset_of!($ty, $axis));
                visitor.leave();
            )+}
        }
    };
}

vector!(Vec2: x, y);
vector!(Vec3: x, y, z);

// SAFETY: element `i` lies at `i * size_of::<T>()`, and each of the `N` is visited once; or the one
// leaf is the array itself.
unsafe impl<T: Reflect + Clone, const N: usize> Reflect for [T; N] {
    fn cloner() -> Option<fn(&Self) -> Self> {
        Some(Self::clone)
    }

    #[inline(always)]
    fn visit<V: Visitor>(visitor: &mut V, offset: usize) {
        if const { N > 64 } {
            return visitor.leaf::<Self>(offset, FieldKind::Opaque);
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
