//! Marked kernels that run on another device.
//!
//! Such a kernel is planned as it would be on the CPU, so it fuses with its neighbours and sees the same commands. Its body is
//! recorded when it is planned. In each run its parameters are read into words, a [`Device`] runs the rows, and what those
//! have sent goes into the buffers that the CPU's rows would have filled.

#![allow(missing_docs, reason = "only `swathe-gpu` uses it")]

mod data;
mod params;
mod recording;
mod store;

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

pub use recording::{Column, Grid, LookUp, Part, Recording, Source};
pub use store::DeviceStore;

use super::lanes::{LaneBody, LaneParam};
use super::{Body, IntoSystems, Kernel, KernelParam, Loop, Supply, Systems};
use crate::lanes::Group;
use crate::raw::lanes::{Recorded, with_remotes};
use crate::raw::storage::QueryType;
use crate::{Cause, Result, program};
use params::DeviceParam;

/// Runs one group of fused kernels, again and again.
pub trait Device: Send + Sync + 'static {
    /// Runs the rows of those that are active, and fills in what they send. An error has the place of the kernel at fault.
    fn run(&mut self, store: &mut DeviceStore, turns: &mut [Turn]) -> Result<(), (usize, Cause)>;
}

/// One kernel's part in a run.
pub struct Turn {
    pub recording: Arc<Recording>,
    pub active: bool,
    /// The words of each input, and a number that goes up whenever they have been read anew.
    pub inputs: Vec<(Vec<u32>, u64)>,
    /// In the order of the rows, each message as its row, the number of its [`Site`](program::Site), and its words. Each table
    /// starts a new block of rows.
    pub messages: Vec<u32>,
    /// For each block its number of rows, and then the words of the totals that are added field by field.
    pub blocks: Vec<Vec<u32>>,
    /// For each parameter that is a resource, its count of edits when it was last read.
    edits: Vec<Option<u64>>,
}

impl Turn {
    pub(crate) fn new(recording: Arc<Recording>) -> Self {
        let inputs = recording.inputs.iter().map(|input| (input.constant.clone(), 0)).collect();
        Self {
            recording,
            active: false,
            inputs,
            messages: Vec::new(),
            blocks: Vec::new(),
            edits: Vec::new(),
        }
    }

    /// Takes what the kernel reads from the value of a parameter.
    fn read<T: ?Sized>(&mut self, parameter: usize, value: &T) {
        for (input, (words, version)) in self.recording.inputs.iter().zip(&mut self.inputs) {
            if input.parameter() == Some(parameter) {
                words.clear();
                input.encode(value, words);
                *version += 1;
            }
        }
    }

    /// Like `read`, unless the resource has not been written since.
    fn read_resource<T>(&mut self, parameter: usize, edits: u64, value: &T) {
        self.edits.resize(self.edits.len().max(parameter + 1), None);
        if self.edits[parameter].take() != Some(edits) {
            self.read(parameter, value);
        }
        self.edits[parameter] = Some(edits);
    }

    /// The messages of a parameter, each with its row and the place that sent it.
    fn sent(&self, parameter: usize) -> impl Iterator<Item = (usize, program::Site, &[u32])> {
        let mut left = &self.messages[..];
        let all = std::iter::from_fn(move || {
            let (&[row, site], rest) = left.split_first_chunk()?;
            let send = self.recording.program.sends[site as usize];
            left = &rest[send.words..];
            Some((row as usize, send, &rest[..send.words]))
        });
        all.filter(move |message| message.1.parameter == parameter)
    }
}

/// What a kernel has in place of its loop.
#[derive(Clone, Copy)]
pub struct OnDevice {
    pub record: fn() -> Result<Recording, String>,
    pub read: fn(&mut Supply, &mut Turn) -> Result,
    pub deliver: fn(&mut Supply, &Turn) -> Result,
    /// The type of the device, and a new one.
    pub device: (TypeId, fn() -> Box<dyn Device>),
}

/// A marked kernel, or a tuple of them. `M` only tells the implementations apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot run on the GPU",
    note = "it has to be a `#[kernel(lanes)]` or a tuple of them, so `on_gpu()` comes before `run_if`, `after` and their like",
    note = "each component that it reads has to be made of numbers, `bool`s, ids, vectors, and structs and enums of those"
)]
pub trait DeviceKernels<M> {
    fn on_device<D: Device + Default>(self) -> Systems;
}

pub struct Several<M>(PhantomData<M>);

macro_rules! kernel {
    ($($P:ident $i:tt),+) => {
        #[diagnostic::do_not_recommend]
        impl<Function, K, S, $($P),+> DeviceKernels<Loop<K, S, ($($P,)+)>> for Function
        where
            Function: Fn($($P),+) -> K + IntoSystems<Loop<K, S, ($($P,)+)>>,
            K: LaneBody<($($P,)+)>,
            $($P: DeviceParam + LaneParam + KernelParam + 'static,)+
        {
            fn on_device<D: Device + Default>(self) -> Systems {
                let record = || {
                    let mut recording = Recording::new(QueryType::of::<($($P::Data,)+), ()>());
                    let mut inputs = Vec::new();
                    let program = program::record(|| inputs = with_remotes(|| {
                        let both = ($($P::record(&mut recording, $i),)+);
                        K::body::<Recorded>(&Group::new(0), &($(both.$i.0,)+), &($(both.$i.1,)+));
                    }))?;
                    Ok(Recording { program, inputs, ..recording })
                };
                let on_device = OnDevice {
                    record,
                    read: |supply, turn| {
                        $($P::read(supply, turn, $i)?;)+
                        Ok(())
                    },
                    deliver: |supply, turn| {
                        $($P::deliver(supply, turn, $i)?;)+
                        Ok(())
                    },
                    device: (TypeId::of::<D>(), || Box::new(D::default())),
                };
                let prepare = |setup: &mut super::Setup| {
                    $($P::request_on_device(setup)?;)+
                    Ok(())
                };
                let mut systems = self.into_systems();
                if let Body::Kernel(kernel) = &mut systems.0[0].body {
                    *kernel = Kernel { prepare, on_device: Some(on_device), ..kernel.clone() };
                }
                systems
            }
        }
    };
}

for_tuples!(kernel);

macro_rules! tuple {
    ([$($done:tt)*] $S:ident $M:ident $i:tt $($rest:tt)*) => {
        tuple!(@ $($done)* $S $M $i);
        tuple!([$($done)* $S $M $i] $($rest)*);
    };
    ([$($done:tt)*]) => {};
    (@ $($S:ident $M:ident $i:tt)+) => {
        impl<$($S: DeviceKernels<$M>, $M),+> DeviceKernels<Several<($($M,)+)>> for ($($S,)+) {
            fn on_device<D: Device + Default>(self) -> Systems {
                vec![$(self.$i.on_device::<D>()),+].into_systems()
            }
        }
    };
}

tuple!([] S0 M0 0 S1 M1 1 S2 M2 2 S3 M3 3 S4 M4 4 S5 M5 5 S6 M6 6 S7 M7 7 S8 M8 8 S9 M9 9
    S10 M10 10 S11 M11 11 S12 M12 12 S13 M13 13 S14 M14 14 S15 M15 15 S16 M16 16 S17 M17 17 S18 M18 18 S19 M19 19 S20 M20 20
    S21 M21 21 S22 M22 22 S23 M23 23 S24 M24 24 S25 M25 25 S26 M26 26 S27 M27 27 S28 M28 28 S29 M29 29 S30 M30 30 S31 M31 31);
