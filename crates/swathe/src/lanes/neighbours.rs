//! Loops over what a spatial index finds.
//!
//! The searches of a whole group are made first, into one list. The loop then gives each lane its own next neighbour in each step. The
//! plain form is the same with one search, so both go in one order.

use std::cell::RefCell;

use super::count::Count;
use super::group::Group;
use crate::Entity;
use crate::program::{self, Action, Item, Op, Type};
use crate::raw::cpu::{MAX_LANES, Vector, unrolled};
use crate::raw::lanes::{Kind, Lane, Place, Varying, apply, node, refuse, vector};

/// A ball to look in.
#[derive(Clone, Copy, Debug)]
pub struct Search<P> {
    /// One to pass over, which is usually the one that looks.
    pub except: Entity,
    /// The middle of the ball.
    pub centre: P,
    /// If it is negative or NaN, nothing is found.
    pub radius: f32,
}

/// A spatial index that a marked function can loop over, as in `for other in index.neighbours(me, centre, radius)`.
///
/// Give the type a method `neighbours` with those three arguments that returns [`Neighbours::new`]. Neither function here may panic.
#[diagnostic::on_unimplemented(
    message = "a marked function cannot loop over the neighbours in a `{Self}`",
    note = "a `for` over a call of `neighbours` with three arguments is taken for a search of a `swathe::query::Neighbourhood`; give a method of your own another name"
)]
pub trait Neighbourhood {
    /// A place.
    type Point: Copy;
    /// What the loop gets.
    type Neighbour;

    /// For each search in turn, appends a number for each neighbour to `found`, and writes the new length to `ends`.
    fn find(&self, searches: &[Search<Self::Point>], found: &mut Vec<u32>, ends: &mut [u32]);

    /// What a number stands for. A lane that has no neighbour left is given one that another found.
    fn neighbour(&self, centre: Self::Point, number: u32) -> Self::Neighbour;
}

/// The reason that a device refuses any index that it does not build itself.
pub(crate) const OTHER_INDEX: &str = "it searches an index that is not a `Nearby`";

/// A longer list than this is not kept for the next loop.
const KEPT: usize = 1 << 16;

thread_local! {
    static SPARE: RefCell<Vec<Vec<u32>>> = const { RefCell::new(Vec::new()) };
}

/// A list that goes back to its thread's spare ones.
struct List(Vec<u32>);

impl List {
    #[inline]
    fn take() -> Self {
        Self(SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten().unwrap_or_default())
    }
}

impl Drop for List {
    #[inline]
    fn drop(&mut self) {
        if self.0.capacity() <= KEPT {
            self.0.clear();
            _ = SPARE.try_with(|spare| spare.borrow_mut().push(std::mem::take(&mut self.0)));
        }
    }
}

/// An iterator over what one [`Search`] has found.
pub struct Neighbours<'a, N: Neighbourhood> {
    index: &'a N,
    centre: N::Point,
    found: List,
    next: usize,
}

impl<'a, N: Neighbourhood> Neighbours<'a, N> {
    /// Makes the search.
    #[inline(always)]
    pub fn new(index: &'a N, search: Search<N::Point>) -> Self {
        let mut found = List::take();
        index.find(&[search], &mut found.0, &mut [0]);
        Self { index, centre: search.centre, found, next: 0 }
    }
}

impl<N: Neighbourhood> Iterator for Neighbours<'_, N> {
    type Item = N::Neighbour;

    #[inline(always)]
    fn next(&mut self) -> Option<N::Neighbour> {
        let &number = self.found.0.get(self.next)?;
        self.next += 1;
        Some(self.index.neighbour(self.centre, number))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.found.0.len() - self.next;
        (left, Some(left))
    }
}

impl<N: Neighbourhood> ExactSizeIterator for Neighbours<'_, N> {}

/// What the searches of a group have found.
pub struct Found<'a, S, N: Neighbourhood> {
    index: Option<&'a N>,
    searches: [Search<N::Point>; MAX_LANES],
    list: List,
    /// Where the numbers of each lane start in the list.
    edges: [u32; MAX_LANES + 1],
    /// While a body is recorded, this tells the number of the search too.
    counts: S,
}

impl<S: Vector> Group<S> {
    /// Lanes that have different indexes, or whose index is in registers, fail the group, and so go through the plain body.
    #[inline(always)]
    pub fn neighbours<'a, K: Kind<S>, N: Neighbourhood<Point: Lane>>(
        &self,
        index: Place<'a, S, K, N>,
        except: Varying<S, Entity>,
        centre: Varying<S, N::Point>,
        radius: Varying<S, f32>,
    ) -> Found<'a, S, N> {
        if const { S::RECORDS } {
            return Found::record(index.1.parameter(), except, centre, radius);
        }
        let first = K::borrow(index.0, 0);
        let is_shared = |first: &&N| {
            (1..S::LANES)
                .all(|lane| K::borrow(index.0, lane).is_some_and(|own| std::ptr::eq(own, *first)))
        };
        let index = first.filter(is_shared);
        self.fail(
            S::splat(if index.is_some() { 0 } else { !0 }),
            "entities search different indexes",
        );
        let live = if self.has_failed() { self.none() } else { self.live() };
        let radii = live.select(radius.word(0), S::splat((-1f32).to_bits())).to_array();
        let search = |lane: usize| Search {
            except: except.lane(lane),
            centre: centre.lane(lane),
            radius: f32::from_bits(radii[lane]),
        };
        let (mut searches, mut list, mut edges) =
            ([search(0); MAX_LANES], List::take(), [0; MAX_LANES + 1]);
        unrolled::<S>(
            #[inline(always)]
            |lane| searches[lane] = search(lane),
        );
        if let Some(index) = index {
            index.find(&searches[..S::LANES], &mut list.0, &mut edges[1..=S::LANES]);
        }
        let (starts, ends) = (S::from_fn(|lane| edges[lane]), S::from_fn(|lane| edges[lane + 1]));
        Found { index, searches, list, edges, counts: ends.sub(starts) }
    }
}

impl<S: Vector, N: Neighbourhood<Point: Lane>> Found<'_, S, N> {
    #[inline(never)]
    fn record(
        parameter: Option<usize>,
        except: Varying<S, Entity>,
        centre: Varying<S, N::Point>,
        radius: Varying<S, f32>,
    ) -> Self {
        if parameter.is_none() {
            refuse(OTHER_INDEX);
        }
        let axes =
            (0..3).map(|axis| if axis < N::Point::WORDS { centre.word(axis) } else { S::splat(0) });
        let arguments =
            except.ends().into_iter().chain(axes).chain([radius.word(0)]).map(node).collect();
        let search = program::with(|recorder| {
            let search = recorder.program.searches.len();
            recorder.program.searches.extend(parameter);
            recorder.push(recorder.live, Action::Search(search, arguments));
            search
        });
        let unused =
            Search { except: Entity::NULL, centre: crate::raw::lanes::zeroed(), radius: 0.0 };
        let counts = apply(Op::Count(search), &[]);
        Self {
            index: None,
            searches: [unused; MAX_LANES],
            list: List(Vec::new()),
            edges: [0; MAX_LANES + 1],
            counts,
        }
    }
}

impl<S: Vector, N: Neighbourhood<Neighbour: Lane>> Found<'_, S, N> {
    #[inline(always)]
    pub fn count(&self) -> Count<S> {
        Count::each(self.counts)
    }

    /// Each lane's neighbour at a position.
    #[inline(always)]
    pub fn at(&self, position: Varying<S, usize>) -> Varying<S, N::Neighbour> {
        if const { S::RECORDS } {
            let words = recorded_neighbour(
                self.counts,
                position.word(0),
                N::Neighbour::WORDS.saturating_sub(4),
            );
            return Varying::from_words(|at| words[at]);
        }
        let (Some(index), Some(last)) = (self.index, self.list.0.len().checked_sub(1)) else {
            return Varying::zero();
        };
        let steps = position.word(0).to_array();
        Varying::gather(
            #[inline(always)]
            |lane, words| {
                let number =
                    self.list.0[(self.edges[lane] as usize + steps[lane] as usize).min(last)];
                index.neighbour(self.searches[lane].centre, number).encode(words, 0)
            },
        )
    }
}

/// The words of what a device's grid finds: an id, its number, the offset to it, and the square of that.
fn recorded_neighbour<S: Vector>(count: S, position: S, axes: usize) -> Vec<S> {
    let Op::Count(search) = program::with(|recorder| recorder.program.graph[node(count)].op) else {
        unreachable!("`record` has made it")
    };
    let slot = [node(apply(Op::Seek(search), &[position]))];
    let part = |op, ty| {
        vector::<S>(program::with(|recorder| recorder.program.graph.intern(op, ty, &slot)))
    };
    let id = [
        Op::Index(search),
        Op::Carried { search, item: Item::Generation },
        Op::Carried { search, item: Item::Number },
    ];
    let offset: Vec<_> =
        (0..axes).map(|axis| part(Op::Offset { search, axis }, Type::F32)).collect();
    let squared = offset.iter().map(|&along| along.mul_f32(along)).reduce(S::add_f32);
    id.into_iter()
        .map(|op| part(op, Type::U32))
        .chain(offset)
        .chain([squared.unwrap_or(S::splat(0))])
        .collect()
}
