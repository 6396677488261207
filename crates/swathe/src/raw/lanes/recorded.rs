//! The vector that computes nothing, and adds each operation to a [program](crate::program) instead.
//!
//! It holds a node. The registers of a variable hold nodes that stand for the variable itself, and stay as they are when it is
//! written, so that a loop can be recorded in one round.

use std::cell::Cell;

use super::{Lane, Outline, Varying};
use crate::program::{self, Node, Op, Recorder, Role, Type, Word};
use crate::raw::cpu::{MAX_LANES, Vector};

/// A node, and room for the three other lanes that any vector has.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Recorded([u32; 4]);

/// The node that a recorded vector holds.
#[inline(always)]
pub fn node<S: Vector>(vector: S) -> Node {
    // SAFETY: a vector is at least one word.
    Node(unsafe { (&raw const vector).cast::<u32>().read() })
}

/// Undoes [`node`].
#[inline(always)]
pub fn vector<S: Vector>(node: Node) -> S {
    let mut lanes = [0; MAX_LANES];
    lanes[0] = node.0;
    // SAFETY: the array is at least as long, and any bits are valid.
    unsafe { (&raw const lanes).cast::<S>().read_unaligned() }
}

/// Records an operation.
#[inline(never)]
pub fn apply<S: Vector>(op: Op, arguments: &[S]) -> S {
    let arguments: Vec<_> = arguments.iter().map(|&argument| node(argument)).collect();
    vector(program::with(|recorder| recorder.apply(op, &arguments)))
}

/// The word that a recorded vector always has, if there is one.
#[inline(never)]
pub fn constant<S: Vector>(word: S) -> Option<u32> {
    program::with(|recorder| {
        let value = recorder.value(node(word));
        recorder.program.graph.bits(value)
    })
}

/// Notes that the running line cannot be compiled for a device.
#[inline(never)]
pub fn refuse(reason: &str) {
    program::with(|recorder| recorder.refuse(reason));
}

/// The reason that is given for an operation that needs the values of lanes.
pub const BY_LANE: &str =
    "it has lines that run one entity at a time, such as those of `each_lane`";

/// The reason that is given for any arithmetic on an `f64`.
pub const DOUBLE: &str = "it computes with an `f64`, and a GPU has only `f32`; a literal such as `1.5` is an `f64` unless it meets an `f32`";

macro_rules! operations {
    ($($name:ident($($rest:ident),*) $op:ident;)+) => {$(
        #[inline(never)]
        fn $name(self $(, $rest: Self)*) -> Self {
            apply(Op::$op, &[self $(, $rest)*])
        }
    )+};
}

/// Lanes get to an `f64` only through these.
macro_rules! doubles {
    ($($name:ident($($rest:ty)?);)+) => {$(
        fn $name(self $(, _: $rest)?) -> [Self; 2] {
            refuse(DOUBLE);
            [vector(Node::ZERO); 2]
        }
    )+};
}

// SAFETY: it is four words, and uses no special instruction. Its handle is not empty, so it need not compute, and `to_array`
// gives zeros.
unsafe impl Vector for Recorded {
    type Handle = u64;

    fn from_array(_: [u32; MAX_LANES]) -> Self {
        refuse(BY_LANE);
        vector(Node::ZERO)
    }

    fn to_array(self) -> [u32; MAX_LANES] {
        refuse(BY_LANE);
        [0; MAX_LANES]
    }

    #[inline(never)]
    fn splat(word: u32) -> Self {
        vector(program::with(|recorder| recorder.program.graph.constant(word)))
    }

    /// Whether a lane can be set, for all that is known.
    fn any(self) -> bool {
        node(self) != Node::ZERO
    }

    operations! {
        select(yes, no) Select;
        and(b) And;
        or(b) Or;
        xor(b) Xor;
        add(b) Add;
        sub(b) Sub;
        mul(b) Mul;
        equal(b) Equal;
        less(b) Less;
        below(b) Below;
        shift_left(b) ShiftLeft;
        shift_right(b) ShiftRight;
        shift_right_signed(b) ShiftRightSigned;
        count_ones() CountOnes;
        leading_zeros() LeadingZeros;
        i32_to_f32() I32ToF32;
        f32_to_i32() F32ToI32;
        add_f32(b) AddF32;
        sub_f32(b) SubF32;
        mul_f32(b) MulF32;
        div_f32(b) DivF32;
        sqrt_f32() SqrtF32;
        floor_f32() FloorF32;
        mul_add_f32(b, c) MulAddF32;
        min_f32(b) MinF32;
        max_f32(b) MaxF32;
        equal_f32(b) EqualF32;
        less_f32(b) LessF32;
        at_most_f32(b) AtMostF32;
    }

    doubles! {
        i32_to_f64();
        f32_to_f64();
        interleave(Self);
        deinterleave(Self);
    }
}

/// Replaces the node in each register, given its place.
#[inline(never)]
pub fn rewrite<S: Vector>(
    words: &[Cell<S>],
    change: &mut dyn FnMut(&mut Recorder, usize, Node) -> Node,
) {
    for (at, word) in words.iter().enumerate() {
        word.set(vector(program::with(|recorder| change(recorder, at, node(word.get())))));
    }
}

/// The nodes in some registers.
#[inline(never)]
pub fn nodes<S: Vector>(words: &[Cell<S>]) -> Vec<Node> {
    words.iter().map(|word| node(word.get())).collect()
}

/// The node itself if it is a variable, and otherwise a new one that starts with its value.
pub fn writable(recorder: &mut Recorder, node: Node) -> Node {
    let ty = match recorder.program.graph[node].ty {
        _ if recorder.variable(node).is_some() => return node,
        Type::Any | Type::Bool => Type::U32,
        ty => ty,
    };
    recorder.spill(Word { name: "temporary".into(), ty, variants: &[] }, node)
}

/// Writes a value to some lanes of a place. What is no variable becomes a choice between the two.
pub fn store(
    recorder: &mut Recorder,
    outline: &Outline,
    place: &mut [Node],
    lanes: Node,
    value: &[Node],
) {
    let value: Vec<_> = value.iter().map(|&word| recorder.value(word)).collect();
    for scalar in &outline.scalars {
        let graph = &recorder.program.graph;
        let is_other = |&(tag, number): &(usize, u32)| {
            graph.bits(value[tag]).is_some_and(|bits| bits != number)
        };
        // Nothing reads the fields of the other variants.
        for at in
            scalar.at..scalar.at + if scalar.within.iter().any(is_other) { 0 } else { scalar.words }
        {
            match recorder.variable(place[at]) {
                Some(variable) => recorder.assign(variable, lanes, value[at]),
                None => place[at] = recorder.apply(Op::Select, &[lanes, value[at], place[at]]),
            }
        }
    }
}

impl<S: Vector, T: Lane> Varying<S, T> {
    /// A new variable for each word, with no value yet.
    #[inline(never)]
    pub(crate) fn variables(name: &str, role: &dyn Fn(usize) -> Role) -> Self {
        let (value, words) = (Self::zero(), Outline::of::<T>().words(name));
        rewrite(value.words(), &mut |recorder, at, _| {
            recorder.declare(words[at].clone(), role(at))
        });
        value
    }

    /// The present value of each word that is a variable.
    #[inline(never)]
    pub(crate) fn loaded(self) -> Self {
        rewrite(self.words(), &mut |recorder, _, word| recorder.value(word));
        self
    }

    /// Records [`write_to`](Self::write_to).
    #[inline(never)]
    pub(super) fn record_write(&self, words: &[Cell<S>], lanes: S) {
        if words.len() != T::WORDS {
            return;
        }
        let (mut place, value, outline) = (nodes(words), nodes(self.words()), Outline::of::<T>());
        program::with(|recorder| store(recorder, &outline, &mut place, node(lanes), &value));
        rewrite(words, &mut |_, at, _| place[at]);
    }

    /// The value, if it is the same in every run.
    #[inline(never)]
    pub(crate) fn constant(&self) -> Option<T> {
        let words = self.words().iter().map(|word| constant(word.get()));
        words.collect::<Option<Vec<_>>>().map(|words| T::decode(&words, 0))
    }
}
