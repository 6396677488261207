//! The data of entities, as a body that is recorded gets it.

use super::{Column, Recording, Source};
use crate::program::{self, Op, Role, Type};
use crate::raw::cpu::Vector;
use crate::raw::lanes::{Lane, LaneData, ReadBy, Recorded, Varying, vector};
use crate::raw::query::{Added, Changed, Has, MaybeChanged, Or, With, Without};
use crate::system::lanes::LookUp;
use crate::{Component, Entity};

/// What a kernel on a device can take of its own entity.
pub trait DeviceData: LaneData {
    fn record<'a>(recording: &mut Recording) -> Self::Loaded<'a, Recorded>;
}

/// Adds a component, and gives a variable for each of its words.
fn fields<T: Component + Lane>(recording: &mut Recording) -> Varying<Recorded, T> {
    let (component, column) = (recording.components.len(), Column::of::<T>());
    let value = Varying::variables(&column.label, &|word| Role::Field { component, word });
    recording.components.push(column);
    value
}

/// Whether the entity has the component that was added last.
fn has(recording: &Recording) -> Recorded {
    let op = Op::Has(recording.components.len() - 1);
    vector(program::with(|recorder| recorder.program.graph.intern(op, Type::Bool, &[])))
}

fn optional<T: Component + Lane>(recording: &mut Recording) -> Varying<Recorded, Option<T>> {
    let (value, tag) = (fields::<T>(recording), has(recording).and(Recorded::splat(1)));
    Varying::from_words(|at| if at == 0 { tag } else { value.word(at - 1) })
}

impl<T: Component<Storage: ReadBy<T>> + Lane> DeviceData for &T {
    fn record<'a>(recording: &mut Recording) -> Self::Loaded<'a, Recorded> {
        T::Storage::recorded(fields::<T>(recording).loaded())
    }
}

macro_rules! data {
    ($([$($generics:tt)*] $ty:ty => |$recording:pat_param| $value:expr;)+) => {$(
        impl<$($generics)*> DeviceData for $ty {
            fn record<'a>($recording: &mut Recording) -> Self::Loaded<'a, Recorded> {
                $value
            }
        }
    )+};
}

data! {
    [T: Component + Lane] &mut T => |recording| fields::<T>(recording);
    [T: Component + Lane] Option<&T> => |recording| optional::<T>(recording).loaded();
    [T: Component + Lane] Option<&mut T> => |recording| optional::<T>(recording);
    [] Entity => |_| Varying::variables("entity", &Role::Id).loaded();
    [T: Component] Has<T> => |recording| {
        recording.components.push(Column::presence::<T>());
        Varying::from_ends([has(recording); 2])
    };
}

/// One that decides row by row is refused by name, when the kernel is planned.
macro_rules! filters {
    ($($Filter:ident),+) => {$(
        impl<T> DeviceData for $Filter<T> where Self: for<'a> LaneData<Loaded<'a, Recorded> = Varying<Recorded, ()>> {
            fn record<'a>(_: &mut Recording) -> Self::Loaded<'a, Recorded> {
                Varying::zero()
            }
        }
    )+};
}

filters!(With, Without, Added, Changed, MaybeChanged, Or);

/// What a kernel on a device can look up in other entities.
pub trait DeviceLookUp: LookUp {
    /// Appends where each word comes from, and the components that an entity needs for it.
    fn sources(sources: &mut Vec<Source>, needs: &mut Vec<String>);
}

impl<T: Component + Lane> DeviceLookUp for &T {
    fn sources(sources: &mut Vec<Source>, needs: &mut Vec<String>) {
        let column = Column::of::<T>();
        sources.extend((0..T::WORDS).map(|word| Source::Field(column.clone(), word)));
        needs.push(column.name);
    }
}

impl DeviceLookUp for Entity {
    fn sources(sources: &mut Vec<Source>, _: &mut Vec<String>) {
        sources.extend([0, 1].map(Source::Id));
    }
}

impl<T: Component> DeviceLookUp for Has<T> {
    fn sources(sources: &mut Vec<Source>, _: &mut Vec<String>) {
        sources.push(Source::Has(vec![T::stable_name()]));
    }
}

impl<Q: DeviceLookUp> DeviceLookUp for Option<Q> {
    fn sources(sources: &mut Vec<Source>, _: &mut Vec<String>) {
        let (tag, mut needs) = (sources.len(), Vec::new());
        Q::sources(sources, &mut needs);
        sources.insert(tag, Source::Has(needs));
    }
}

macro_rules! own {
    ($($T:ident $i:tt),*) => {
        #[allow(unused, clippy::unused_unit)]
        impl<$($T: DeviceData),*> DeviceData for ($($T,)*) {
            fn record<'a>(recording: &mut Recording) -> Self::Loaded<'a, Recorded> {
                ($($T::record(recording),)*)
            }
        }
    };
}

own!();
for_tuples!(own);

macro_rules! others {
    ($($T:ident $i:tt),*) => {
        #[allow(unused)]
        impl<$($T: DeviceLookUp),*> DeviceLookUp for ($($T,)*) {
            fn sources(sources: &mut Vec<Source>, needs: &mut Vec<String>) {
                $($T::sources(sources, needs);)*
            }
        }
    };
}

others!();
for_tuples!(few others);
