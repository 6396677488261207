//! The parameters of a kernel on a device.

use std::any::TypeId;

use super::data::{DeviceData, DeviceLookUp};
use super::{Column, DeviceStore, Grid, LookUp, Part, Recording, Source, Turn};
use crate::lanes::Optional;
use crate::math::{BlockSum, Total};
use crate::program::{self, Role, Type, Word};
use crate::query::{Cache, Cached, Configure, Single};
use crate::raw::lanes::{Lane, Operand, Outline, Recorded, Remote, Shared, Varying};
use crate::raw::query::QueryFilter;
use crate::raw::storage::QueryType;
use crate::raw::types::BLOCK_ROWS;
use crate::system::lanes::{LaneParam, Loaded, Only, Owned, Sole};
use crate::system::{Effect, Effects, EventWriter, Reduce, Res, Setup, Supply, request_cached};
use crate::{Entity, Event, Name, ParCommands, Query, Resource, Result};

/// What the body gets for the parameter `P`: from its entity, and from elsewhere.
type Both<'a, P> = (Loaded<'a, Recorded, P>, <P as LaneParam>::Arg<'a, Recorded>);

/// What a kernel on a device can take. Each function has the parameter's place among those of the kernel.
pub trait DeviceParam: LaneParam {
    fn request_on_device(setup: &mut Setup) -> Result {
        Self::request(setup)
    }

    fn record<'a>(recording: &mut Recording, parameter: usize) -> Both<'a, Self>;

    /// Precedes a run. It takes from the supply what it has requested of the store.
    fn read(_: &mut Supply, _: &mut Turn, _parameter: usize) -> Result {
        Ok(())
    }

    /// Follows a run. It takes its buffers from the supply.
    fn deliver(_: &mut Supply, _: &Turn, _parameter: usize) -> Result {
        Ok(())
    }
}

impl<D: DeviceData> DeviceParam for D {
    fn record<'a>(recording: &mut Recording, _: usize) -> Both<'a, Self> {
        (<D as DeviceData>::record(recording), ())
    }
}

/// The value of a parameter, with the name of a type.
fn remote<'a, T: ?Sized, N: ?Sized>(parameter: usize) -> Remote<'a, Recorded, T> {
    Remote::of_parameter(parameter, &Name::of::<N>().to_string())
}

impl<T: Resource> DeviceParam for Res<'_, T> {
    fn record<'a>(_: &mut Recording, parameter: usize) -> Both<'a, Self> {
        ((), Shared(None, remote::<_, T>(parameter)))
    }

    fn read(supply: &mut Supply, turn: &mut Turn, parameter: usize) -> Result {
        let cell = supply.grant.cell();
        let value = cell.get::<T>().ok_or_else(|| supply.missing::<T>())?;
        turn.read_resource(parameter, cell.edits(), value);
        Ok(())
    }
}

impl<T: Resource> DeviceParam for Option<Res<'_, T>> {
    fn record<'a>(_: &mut Recording, parameter: usize) -> Both<'a, Self> {
        ((), Owned(None, remote::<_, T>(parameter)))
    }

    fn read(supply: &mut Supply, turn: &mut Turn, parameter: usize) -> Result {
        let cell = supply.grant.cell();
        turn.read_resource(parameter, cell.edits(), &Optional(cell.get::<T>().map(Res::new)));
        Ok(())
    }
}

macro_rules! singles {
    ($($ty:ty => $Arg:ident;)+) => {$(
        impl<D: Sole + 'static, F: QueryFilter + 'static> DeviceParam for $ty {
            fn record<'a>(_: &mut Recording, parameter: usize) -> Both<'a, Self> {
                ((), $Arg(None, remote::<_, D>(parameter)))
            }

            fn read(supply: &mut Supply, turn: &mut Turn, parameter: usize) -> Result {
                let held = <Self as crate::system::KernelParam>::hold(supply)?;
                let lent = Self::lend::<Recorded>(&held, &());
                lent.place().0.into_iter().for_each(|value| turn.read(parameter, value));
                Ok(())
            }
        }
    )+};
}

singles! {
    Single<'_, D, F> => Only;
    Option<Single<'_, D, F>> => Owned;
}

impl<D: DeviceLookUp + 'static, F: QueryFilter + 'static> DeviceParam for Query<'_, D, F> {
    fn record<'a>(recording: &mut Recording, parameter: usize) -> Both<'a, Self> {
        let (mut sources, name) =
            (vec![Source::Has(Vec::new())], format!("other {}", Name::of::<D>()));
        D::sources(&mut sources, &mut Vec::new());
        let found = Word { name: format!("{name} exists"), ty: Type::Bool, variants: &[] };
        let words = [found].into_iter().chain(Outline::of::<D::Value>().words(&name));
        let part = |(word, source): (Word, Source)| match &source {
            Source::Field(column, at) => Part {
                word: Word { name: format!("other {}", column.words[*at].name), ..word },
                source,
            },
            _ => Part { word, source },
        };
        let parts = words.zip(sources).map(part).collect();
        recording.look_ups.push(LookUp { parameter, query: QueryType::of::<D, F>(), parts });
        ((), Owned(None, remote::<_, D>(parameter)))
    }

    /// The CPU does not need the values.
    fn read(supply: &mut Supply, _: &mut Turn, _: usize) -> Result {
        supply.grant.skip();
        Ok(())
    }
}

/// A device builds its own spatial index. Any other cache is worked out on the CPU, and read as a resource is.
impl<C: Cache, F: QueryFilter + 'static, R: Configure<C>> DeviceParam for Cached<'_, C, F, R> {
    fn request_on_device(setup: &mut Setup) -> Result {
        match C::POINTS {
            Some(_) => request_cached::<C, F, R>(setup, |_| Ok(())),
            None => <Self as crate::system::KernelParam>::request(setup),
        }
    }

    fn record<'a>(recording: &mut Recording, parameter: usize) -> Both<'a, Self> {
        recording.grids.extend(C::POINTS.map(|points| Grid {
            parameter,
            query: QueryType::of::<(Entity, &'static C::Source), F>(),
            axes: points.axes,
            fields: points.fields.map(|fields| (Column::plain::<C::Source>(), fields)),
            locate: |store: &mut DeviceStore| {
                let rows = store.query::<(Entity, &'static C::Source), F>()?;
                Ok(rows
                    .iter()
                    .filter_map(|(entity, source)| Some((entity, (C::POINTS?.locate)(&source))))
                    .collect())
            },
            extent: |store| {
                (C::POINTS?.extent)(&store.resource::<R>().map(R::settings).unwrap_or_default())
            },
        }));
        ((), Shared(None, remote::<_, C>(parameter)))
    }

    fn read(supply: &mut Supply, turn: &mut Turn, parameter: usize) -> Result {
        match C::POINTS {
            Some(_) => supply.grant.skip(),
            None => turn.read(parameter, &*<Self as crate::system::KernelParam>::hold(supply)?),
        }
        Ok(())
    }
}

macro_rules! senders {
    ($([$($generics:tt)*] $ty:ty;)+) => {$(
        impl<$($generics)*> DeviceParam for $ty {
            fn record<'a>(_: &mut Recording, parameter: usize) -> Both<'a, Self> {
                ((), Shared(None, remote::<_, ()>(parameter)))
            }

            fn deliver(supply: &mut Supply, turn: &Turn, parameter: usize) -> Result {
                let mut outbox = <Self as LaneParam>::Outbox::default();
                turn.sent(parameter).for_each(|(_, send, words)| (send.deliver)(&outbox, words));
                Self::flush(&mut <Self as crate::system::KernelParam>::hold(supply)?, &mut outbox, usize::MAX);
                Ok(())
            }
        }
    )+};
}

senders! {
    [E: Event] EventWriter<'_, E>;
    [E: Effect] Effects<'_, E>;
    [] ParCommands<'_>;
}

impl<T: Total + Resource + Lane> DeviceParam for Reduce<'_, T> {
    fn record<'a>(recording: &mut Recording, parameter: usize) -> Both<'a, Self> {
        if !T::FIELDWISE {
            program::with(|recorder| recorder.totals.push((TypeId::of::<T>(), parameter)));
            recording.totals.push((parameter, Vec::new()));
            return ((), Varying::zero());
        }
        recording.totals.push((
            parameter,
            Outline::of::<T>().scalars.iter().map(|scalar| scalar.words).collect(),
        ));
        let total = Varying::<Recorded, T>::variables(&Name::of::<T>().to_string(), &|word| {
            Role::Total { parameter, word }
        });
        ((), Varying::copy_of(total.words()))
    }

    /// The totals of rows meet in the pattern that they do on the CPU.
    fn deliver(supply: &mut Supply, turn: &Turn, parameter: usize) -> Result {
        let (totals, mut terms) = (supply.buffer::<Vec<T>>(), turn.sent(parameter).peekable());
        let earlier = turn.recording.totals.iter().filter(|total| total.0 < parameter);
        let first = 1 + earlier.flat_map(|total| &total.1).sum::<usize>();
        for (number, block) in turn.blocks.iter().enumerate() {
            if T::FIELDWISE {
                totals.push(Lane::decode(block, first));
                continue;
            }
            let (mut sums, rows) = (BlockSum::<T>::default(), block[0] as usize);
            for lane in 0..rows {
                let own = std::iter::from_fn(|| {
                    terms.next_if(|term| term.0 == number * BLOCK_ROWS + lane)
                });
                sums.set(
                    lane,
                    own.fold(T::ZERO, |total, term| total.plus(Lane::decode(term.2, 0))),
                );
            }
            totals.push(sums.total(rows));
        }
        Ok(())
    }
}
