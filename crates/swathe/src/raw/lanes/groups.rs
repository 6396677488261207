//! The loop of a marked kernel, which takes the rows in groups of one for each lane.
//!
//! A group is loaded, run and then stored. If a live lane would panic, nothing of the group is stored, and its rows go
//! through the plain body, which panics as it would have. So do the rows at the end of a table that fill no group.

use super::transpose::transfer;
use super::{Each, Lane, Operand, Remote, Varying, found};
use crate::raw::cpu::{MAX_LANES, STRIDE, Vector, full, unrolled};
use crate::raw::query::{
    Added, Changed, Columns, Driver, Has, Lent, MaybeChanged, Or, QueryData, RowBody, Style, With,
    Without, Work, enter, passes,
};
use crate::raw::types::{BLOCK_ROWS, Row, RowPointer, Split, Storage, Tracking, Unsplit};
use crate::{Component, Entity};

/// [`QueryData`] that a marked kernel can take.
///
/// Its functions need what [`QueryData::item`] does, for `row` and the `S::LANES - 1` rows after it in its block.
#[diagnostic::on_unimplemented(
    message = "a marked kernel cannot take `{Self}`",
    note = "a component that it writes, or that is split, has to be made of numbers, `bool`s, ids, vectors, and structs and enums of those",
    note = "derive `Reflect` on the types of its fields, or move those that own memory to another component",
    note = "write each optional component apart, as in `Option<&A>, Option<&mut B>`"
)]
#[allow(missing_docs, clippy::missing_safety_doc, reason = "stated on the trait")]
pub trait LaneData: QueryData {
    type Loaded<'a, S: Vector>;

    unsafe fn load<'a, S: Vector>(pointers: Self::Pointers, row: Row) -> Self::Loaded<'a, S>;

    #[inline(always)]
    unsafe fn store<S: Vector>(_: Self::Pointers, _: Row, _: &Self::Loaded<'_, S>) {}
}

impl Row {
    #[inline(always)]
    fn after(self, rows: usize) -> Self {
        Self { lane: self.lane + rows, ..self }
    }
}

type Pointers<T> = <&'static T as QueryData>::Pointers;

/// # Safety
/// As for [`transfer`].
#[inline(always)]
unsafe fn copy<S: Vector, T: Component + Lane, const LOAD: bool>(
    place: RowPointer,
    value: &Varying<S, T>,
) {
    assert!(!S::RECORDS, "a recorded body has no rows");
    // SAFETY: the caller's promise is the same.
    unsafe {
        if const { T::Storage::SPLIT } {
            transfer::<S, T, LOAD, true>(place, value)
        } else {
            transfer::<S, T, LOAD, false>(place, value)
        }
    }
}

/// # Safety
/// As for [`LaneData`], for `&T`.
#[inline(always)]
unsafe fn load<S: Vector, T: Component + Lane>(pointers: Pointers<T>, row: Row) -> Varying<S, T> {
    // SAFETY: the caller may read the rows, which are neighbours in the column unless it is sparse.
    unsafe {
        if const { T::Storage::SPARSE } {
            return Varying::gather(|lane, words| {
                Lane::encode(&*<&T>::item(pointers, row.after(lane)), words, 0)
            });
        }
        let value = Varying::zero();
        copy::<S, T, true>(RowPointer::new::<T>(pointers.0, row), &value);
        value
    }
}

/// # Safety
/// As for [`LaneData`], for `&mut T`.
#[inline(always)]
unsafe fn store<S: Vector, T: Component + Lane>(
    pointers: Pointers<T>,
    row: Row,
    value: &Varying<S, T>,
) {
    // SAFETY: the caller may write the rows. A guard finds a sparse value, and stamps a tracked one.
    unsafe {
        if const { T::Storage::SPARSE || T::Tracking::EXACT } {
            (0..S::LANES)
                .for_each(|lane| *<&mut T>::item(pointers, row.after(lane)) = value.lane(lane));
        } else {
            copy::<S, T, false>(RowPointer::new::<T>(pointers.0, row), value);
        }
    }
}

/// How a marked kernel reads a `T`. A whole one stays where it is, so it may hold a `Vec` or anything else.
#[allow(missing_docs, clippy::missing_safety_doc, reason = "as for `LaneData`")]
pub trait ReadBy<T: Component> {
    type Loaded<'a, S: Vector>: Operand<S, Target = T>;

    unsafe fn load<'a, S: Vector>(pointers: Pointers<T>, row: Row) -> Self::Loaded<'a, S>;

    /// On a device, every component is in registers.
    fn recorded<'a, S: Vector>(value: Varying<S, T>) -> Self::Loaded<'a, S>
    where
        T: Lane;
}

impl<T: Component + Lane> ReadBy<T> for Split {
    type Loaded<'a, S: Vector> = Varying<S, T>;

    fn recorded<'a, S: Vector>(value: Varying<S, T>) -> Self::Loaded<'a, S> {
        value
    }

    #[inline(always)]
    unsafe fn load<'a, S: Vector>(pointers: Pointers<T>, row: Row) -> Self::Loaded<'a, S> {
        // SAFETY: the caller's promise is the same.
        unsafe { load(pointers, row) }
    }
}

impl<T: Component<Storage = Self>, const SPARSE: bool> ReadBy<T> for Unsplit<SPARSE> {
    type Loaded<'a, S: Vector> = Each<'a, S, T>;

    #[inline(always)]
    unsafe fn load<'a, S: Vector>(pointers: Pointers<T>, row: Row) -> Each<'a, S, T> {
        let lanes = found::<S, T>(
            #[inline(always)]
            |lane| {
                // SAFETY: the caller may read the row for `'a`, and the guard of a whole value leads into its column.
                Some(unsafe { &*std::ptr::from_ref::<T>(&<&T>::item(pointers, row.after(lane))) })
            },
        );
        Each(lanes, Remote::NONE)
    }

    fn recorded<'a, S: Vector>(value: Varying<S, T>) -> Each<'a, S, T>
    where
        T: Lane,
    {
        Each(None, Remote::of_registers(value.words()))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Component<Storage: ReadBy<T>>> LaneData for &T {
    type Loaded<'a, S: Vector> = <T::Storage as ReadBy<T>>::Loaded<'a, S>;

    #[inline(always)]
    unsafe fn load<'a, S: Vector>(pointers: Self::Pointers, row: Row) -> Self::Loaded<'a, S> {
        // SAFETY: the caller's promise is the same.
        unsafe { <T::Storage as ReadBy<T>>::load(pointers, row) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Component + Lane> LaneData for &mut T {
    type Loaded<'a, S: Vector> = Varying<S, T>;

    #[inline(always)]
    unsafe fn load<'a, S: Vector>(pointers: Self::Pointers, row: Row) -> Self::Loaded<'a, S> {
        // SAFETY: the caller's promise is the same.
        unsafe { load(pointers, row) }
    }

    #[inline(always)]
    unsafe fn store<S: Vector>(pointers: Self::Pointers, row: Row, value: &Varying<S, T>) {
        // SAFETY: the caller's promise is the same.
        unsafe { store(pointers, row, value) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Component + Lane> LaneData for Option<&T> {
    type Loaded<'a, S: Vector> = Varying<S, Option<T>>;

    #[inline(always)]
    unsafe fn load<'a, S: Vector>(pointers: Self::Pointers, row: Row) -> Self::Loaded<'a, S> {
        // SAFETY: the caller's promise is the same. If the table matches, every row has a `T` that is not sparse.
        unsafe {
            if const { T::Storage::SPARSE } {
                return Varying::gather(|lane, words| {
                    if let Some(value) = Self::item(pointers, row.after(lane)) {
                        words[0] = 1;
                        Lane::encode(&*value, words, 1);
                    }
                });
            }
            let value = if pointers.0 { load::<S, T>(pointers.1, row) } else { Varying::zero() };
            Varying::from_words(
                #[inline(always)]
                |at| if at == 0 { S::splat(pointers.0.into()) } else { value.word(at - 1) },
            )
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Component + Lane> LaneData for Option<&mut T> {
    type Loaded<'a, S: Vector> = Varying<S, Option<T>>;

    #[inline(always)]
    unsafe fn load<'a, S: Vector>(pointers: Self::Pointers, row: Row) -> Self::Loaded<'a, S> {
        // SAFETY: the caller promises more.
        unsafe { <Option<&T>>::load(pointers, row) }
    }

    #[inline(always)]
    unsafe fn store<S: Vector>(
        (matches, pointers): Self::Pointers,
        row: Row,
        value: &Self::Loaded<'_, S>,
    ) {
        let value = Varying::<S, T>::copy_of(&value.words()[1..]);
        // SAFETY: the caller's promise is the same, and only rows that have a `T` are written.
        unsafe {
            if const { T::Storage::SPARSE } {
                for lane in 0..S::LANES {
                    if matches && passes::<&mut T>(pointers, row.first + row.lane + lane) {
                        *<&mut T>::item(pointers, row.after(lane)) = value.lane(lane);
                    }
                }
            } else if matches {
                store(pointers, row, &value);
            }
        }
    }
}

#[diagnostic::do_not_recommend]
impl LaneData for Entity {
    type Loaded<'a, S: Vector> = Varying<S, Self>;

    #[inline(always)]
    unsafe fn load<'a, S: Vector>(ids: *const Self, row: Row) -> Self::Loaded<'a, S> {
        let value = Varying::zero();
        // SAFETY: the ids are a whole column, which the caller may read.
        unsafe {
            transfer::<S, Self, true, false>(
                RowPointer::new::<Self>(ids.cast_mut().cast(), row),
                &value,
            )
        };
        value
    }
}

#[diagnostic::do_not_recommend]
impl<T: Component> LaneData for Has<T> {
    type Loaded<'a, S: Vector> = Varying<S, bool>;

    #[inline(always)]
    unsafe fn load<'a, S: Vector>(pointers: Self::Pointers, row: Row) -> Self::Loaded<'a, S> {
        let mut lanes = [0; MAX_LANES];
        // SAFETY: the caller's promise is the same.
        unrolled::<S>(|lane| lanes[lane] = full(unsafe { Self::item(pointers, row.after(lane)) }));
        Varying::from_words(|_| S::from_array(lanes))
    }
}

macro_rules! filters {
    ($($Filter:ident),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> LaneData for $Filter<T> where Self: QueryData {
            type Loaded<'a, S: Vector> = Varying<S, ()>;

            #[inline(always)]
            unsafe fn load<'a, S: Vector>(_: Self::Pointers, _: Row) -> Self::Loaded<'a, S> {
                Varying::zero()
            }
        }
    )+};
}

filters!(With, Without, Added, Changed, MaybeChanged, Or);

macro_rules! tuple {
    ($($T:ident $i:tt),*) => {
        #[allow(unused, clippy::unused_unit)]
        #[diagnostic::do_not_recommend]
        impl<$($T: LaneData),*> LaneData for ($($T,)*) {
            type Loaded<'a, S: Vector> = ($($T::Loaded<'a, S>,)*);

            #[inline(always)]
            unsafe fn load<'a, S: Vector>(pointers: Self::Pointers, row: Row) -> Self::Loaded<'a, S> {
                // SAFETY: the caller's promise covers each element.
                unsafe { ($($T::load::<S>(pointers.$i, row),)*) }
            }

            #[inline(always)]
            unsafe fn store<S: Vector>(pointers: Self::Pointers, row: Row, loaded: &Self::Loaded<'_, S>) {
                // SAFETY: the caller's promise covers each element.
                unsafe { $($T::store::<S>(pointers.$i, row, &loaded.$i);)* }
            }
        }
    };
}

tuple!();
for_tuples!(tuple);

/// A body that can also run a group of rows at once.
pub trait GroupBody<D: LaneData>: RowBody<D> {
    /// Runs the rows from `lane` of the block on. Returns `false` if one of them would panic.
    fn group<S: Vector>(
        &self,
        block: &mut Self::Block,
        lane: usize,
        data: &D::Loaded<'_, S>,
    ) -> bool;

    /// Hands on what the block's rows before `lane` have sent, and drops the rest.
    fn flush(&mut self, lane: usize);
}

/// In groups, wherever rows fill one.
pub struct ByGroup;

/// Groups from row `start` of a block, while they end at or before `end`.
struct Groups<'a, D: LaneData, B: RowBody<D>> {
    block: &'a mut B::Block,
    start: usize,
    end: usize,
}

impl<D: LaneData, B: GroupBody<D>> Work<B> for Groups<'_, D, B> {
    type Data = D;
    const LEVELS: [bool; 2] = [true; 2];

    /// It needs a block whose rows before `end` match.
    #[inline(always)]
    unsafe fn run<S: Vector>(self, body: &mut B, source: Lent) -> usize {
        let (pointers, mut lane) = (D::pointers(&source, 0), self.start);
        // The bound tells LLVM that the arrays of two fields cannot meet.
        while lane + S::LANES <= self.end.min(BLOCK_ROWS) && lane < BLOCK_ROWS {
            let row = Row { first: 0, lane };
            // SAFETY: the rows are granted, and what was loaded is gone before more is.
            unsafe {
                let data = D::load::<S>(pointers, row);
                if !body.group::<S>(self.block, lane, &data) {
                    break;
                }
                D::store::<S>(pointers, row, &data);
            }
            lane += S::LANES;
        }
        lane
    }
}

impl<D: LaneData, B: GroupBody<D>> Driver<D, B> for ByGroup {
    const WIDE: bool = true;

    #[inline]
    unsafe fn run_all(mut style: Style, columns: Columns, len: usize, body: &mut B) -> usize {
        let (mut first, mut on_lanes) = (0, 0);
        while first < len {
            let lanes = BLOCK_ROWS.min(len - first);
            let columns = Columns { start: columns.start + first, ..columns };
            let (mut block, mut start) = (body.begin(), 0);
            while start < lanes {
                let mut end = lanes;
                if let Some(prefetcher) = &mut style.prefetcher {
                    prefetcher.step();
                    end = lanes.min(start + STRIDE);
                }
                // The same rows are left over at every level.
                let work = Groups::<D, B> { block: &mut block, start, end: end - end % MAX_LANES };
                // SAFETY: these rows are a block of the caller's.
                let stop =
                    unsafe { enter::<B::Entries, B, _>(style.level, (columns, lanes), work, body) };
                body.flush(stop);
                (on_lanes, start) = (on_lanes + stop - start, stop);
                // An opaque bound keeps LLVM from spending time on a vector loop for these few rows.
                while start < end && start < std::hint::black_box(stop + MAX_LANES) {
                    // SAFETY: the row is granted, and its item is gone before the next is made.
                    let mut item =
                        unsafe { D::item(D::pointers(&columns, 0), Row { first: 0, lane: start }) };
                    body.row(&mut block, start, D::arg(&mut item));
                    start += 1;
                }
            }
            body.end(&mut block, lanes);
            first += BLOCK_ROWS;
        }
        on_lanes
    }
}
