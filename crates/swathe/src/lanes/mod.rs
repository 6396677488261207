//! What the second body of a marked function is written in.
//!
//! The macros keep a function's plain body, and write it again as calls to this module, for a [`Group`] of entities at a
//! time. They see no types, so each operation is a trait that rustc resolves: [`HasField`], [`Variant`], [`Binary`] and [`Call`].
//! Each gives the bits of its scalar form in every live lane, has no effect in the others, and fails the group where the
//! scalar form would panic.
//!
//! The same calls write a [program](crate::program) for a device, if the vector is one that `RECORDS`.

#![allow(missing_docs, reason = "only the macros use it")]

mod cast;
mod count;
mod fallback;
mod float;
mod group;
mod integer;
mod library;
mod map;
mod neighbours;
mod number;
mod operators;
mod optional;
mod recorded;
mod rounds;
mod scalar;
mod shape;

pub use count::Count;
pub use fallback::{ByMark, ByStd, Missing, Request};
pub use group::Group;
pub(crate) use neighbours::OTHER_INDEX;
pub use neighbours::{Neighbourhood, Neighbours, Search};
pub(crate) use number::Num;
pub use operators::{Assign, Binary, Call, Convert, NameHash, Unmarked, empty_sum, name};
pub use optional::{Optional, Resolved};
pub use rounds::{Rounds, Step};
pub use scalar::{Borrow, Copied, Lend, LendMut, each_lane};
pub use shape::{Fields, HasField, Variant, start_of, words_of};

pub use crate::raw::cpu::Vector;
pub use crate::raw::lanes::{
    Class, Lane, Outline, Variants, Varying, Walk, offset_in, sample, zeroed,
};
pub use crate::raw::lanes::{Kind, Operand, Place, Sequence};
