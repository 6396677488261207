//! The operations that a CPU does through `f64` or lane by lane, as they are recorded for a device.

use std::any::type_name;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::number::Num;
use crate::program::Op;
use crate::raw::cpu::Vector;
use crate::raw::lanes::{Class, DOUBLE, Lane, Outline, Scalar, Varying, apply, constant, refuse};

/// The samples on which a type's own comparison has to agree with that of its fields.
const TRIALS: usize = 1000;

impl<S: Vector, T: Lane> Num<S, T> {
    /// As one node.
    fn whole(self) -> S {
        if const { Self::WIDE } { apply(Op::Pair, &[self.low, self.high]) } else { self.low }
    }

    fn of_whole(whole: S) -> Self {
        if const { Self::WIDE } {
            Self::new([Op::Low, Op::High].map(|half| apply(half, &[whole])))
        } else {
            Self::one(whole)
        }
    }

    /// Records an operation on this number and some others.
    #[inline(never)]
    pub(super) fn record<U: Lane>(self, op: Op, others: &[Self]) -> Num<S, U> {
        if const { Self::FLOAT && Self::WIDE } {
            refuse(DOUBLE);
            return Num::int(0);
        }
        let arguments: Vec<_> = [self].iter().chain(others).map(|number| number.whole()).collect();
        Num::of_whole(apply(op, &arguments))
    }

    /// Records a method of floats, with this name and this scalar form.
    #[inline(never)]
    pub(super) fn record_call<U: Lane>(
        self,
        name: &'static str,
        other: Num<S, U>,
        scalar: &dyn Fn(T, U) -> T,
    ) -> Self {
        match self.varying().constant().zip(other.varying().constant()) {
            Some((a, b)) => Self::splat(scalar(a, b)),
            None => self.record(Op::Math(name), &[other.bits_as()]),
        }
    }

    /// The quotient and the remainder of integers.
    #[inline(never)]
    pub(super) fn record_division(self, divisor: Self) -> (Self, Self) {
        let ops =
            if const { Self::WIDE } { [Op::DivWide, Op::RemWide] } else { [Op::Div, Op::Rem] };
        let whole = if const { !Self::SIGNED } {
            return ops.map(|op| self.record(op, &[divisor])).into();
        } else if const { Self::WIDE } {
            let size: Self = self.abs().record(Op::DivWide, &[divisor.abs()]);
            (-size).or_else(self.negative().xor(divisor.negative()), size)
        } else {
            self.record::<T>(Op::DivSigned, &[divisor]).wrap()
        };
        (whole, self - whole * divisor)
    }
}

/// What is asked of two values.
#[derive(Clone, Copy)]
pub(super) enum Comparison {
    Equal,
    Less,
    AtMost,
}

/// Records a comparison of structs, enums or tuples, as `derive` writes it. No macro can tell whether it is derived. So the type's own
/// is tried on every pair of values if there are few. Otherwise the user has to declare it, and it is tried on samples.
#[inline(never)]
pub(super) fn compare<S: Vector, T: Lane>(
    comparison: Comparison,
    [a, b]: [Varying<S, T>; 2],
    holds: &dyn Fn(&T, &T) -> bool,
) -> S {
    let (Outline { scalars, has_unknown_comparisons, .. }, mut state) = (Outline::of::<T>(), 0);
    let words =
        |value: Varying<S, T>| value.words().iter().map(|word| word.get()).collect::<Vec<_>>();
    let agrees = |pair: [&Vec<u32>; 2]| {
        let pair = pair.map(|words| T::decode(words, 0));
        let ours = by_fields(
            comparison,
            &scalars,
            pair.each_ref().map(|value| words(Varying::splat(value))),
        );
        let own = catch_unwind(AssertUnwindSafe(|| holds(&pair[0], &pair[1])));
        own.ok() == constant(ours).map(|mask| mask != 0)
    };
    let (name, all) = (crate::name::short(type_name::<T>()), every_value(&scalars, size_of::<T>()));
    let alike = match &all {
        Some(all) => all.iter().all(|a| all.iter().all(|b| agrees([a, b]))),
        None => (0..TRIALS).all(|_| agrees(samples(&scalars, T::WORDS, &mut state).each_ref())),
    };
    if !alike {
        refuse(&format!(
            "it compares two `{name}`s, which is not done field by field; compare their fields, or call a marked function"
        ));
    } else if all.is_none() && has_unknown_comparisons {
        refuse(&format!(
            "it compares two `{name}`s, and Swathe cannot see how; if the comparison is derived, add `#[reflect(compares_fields)]` to the type, or else use `matches!` or compare their fields"
        ));
    }
    by_fields(comparison, &scalars, [a, b].map(words))
}

/// The words of each value of a type of `size` bytes, unless there may be more than 256.
fn every_value(scalars: &[Scalar], size: usize) -> Option<Vec<Vec<u32>>> {
    scalars.iter().try_fold(vec![Vec::new()], |starts, scalar| {
        let count = match (scalar.variants.len(), scalar.class) {
            (0, Class::Bool) => 2,
            (0, _) if size == 1 => 256,
            (0, _) => return None,
            (variants, _) => variants,
        };
        let all = starts
            .iter()
            .flat_map(|start| (0..count as u32).map(|word| [start, &[word][..]].concat()));
        (starts.len() * count <= 256).then(|| all.collect())
    })
}

fn by_fields<S: Vector>(comparison: Comparison, scalars: &[Scalar], [a, b]: [Vec<S>; 2]) -> S {
    let (mut equal, mut less) = (S::splat(!0), S::splat(0));
    for &Scalar { at, words, class, ref within, .. } in scalars {
        macro_rules! by_type {
            ($ty:ty) => {{
                let [a, b] =
                    [&a, &b].map(|value| Num::<S, $ty>::new([value[at], value[at + words - 1]]));
                (a.equal(b), a.less(b))
            }};
        }
        let (same, smaller) = match (class, words) {
            (Class::Float, 1) => by_type!(f32),
            (Class::Float, _) => by_type!(f64),
            (Class::Signed, 1) => by_type!(i32),
            (Class::Signed, _) => by_type!(i64),
            (_, 1) => by_type!(u32),
            _ => by_type!(u64),
        };
        let counts = within
            .iter()
            .fold(S::splat(!0), |lanes, &(tag, number)| lanes.and(a[tag].equal(S::splat(number))));
        less = less.or(equal.and(counts).and(smaller));
        equal = equal.and(counts.not().or(same));
    }
    match comparison {
        Comparison::Equal => equal,
        Comparison::Less => less,
        Comparison::AtMost => less.or(equal),
    }
}

/// The words of two values that differ in up to three scalars, and those often by little.
fn samples(scalars: &[Scalar], words: usize, state: &mut u64) -> [Vec<u32>; 2] {
    const FLOATS: [f32; 8] = [0.0, -0.0, 1.0, 1.0 + f32::EPSILON, -1.0, 1e-9, 1e9, f32::NAN];
    let mut below = |bound: usize| {
        *state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (*state >> 32) as usize % bound.max(1)
    };
    let changed: Vec<_> = (0..below(4)).filter_map(|_| scalars.get(below(scalars.len()))).collect();
    let mut draw = |value: &mut Vec<u32>, scalar: &Scalar| {
        value[scalar.at..][..scalar.words].fill_with(|| match scalar.class {
            _ if !scalar.variants.is_empty() => below(scalar.variants.len()) as u32,
            Class::Float => FLOATS[below(FLOATS.len())].to_bits(),
            _ if below(2) == 0 => (below(3) as u32).wrapping_sub(1),
            _ => below(u32::MAX as usize) as u32 >> below(32),
        })
    };
    let mut a = vec![0; words];
    scalars.iter().for_each(|scalar| draw(&mut a, scalar));
    let mut b = a.clone();
    changed.into_iter().for_each(|scalar| draw(&mut b, scalar));
    [a, b]
}
