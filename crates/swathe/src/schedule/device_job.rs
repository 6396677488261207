//! A group of fused kernels that runs on another device.

use std::sync::Arc;

use super::instance::{SystemInstance, Tick};
use super::job::FirstError;
use crate::error::blame;
use crate::raw::access::StoreBorrow;
use crate::raw::storage::Store;
use crate::system::device::{Device, DeviceStore, OnDevice, Recording, Turn};
use crate::{Cause, Error, Name, Result};

pub struct DeviceJob {
    device: Box<dyn Device>,
    /// One for each kernel.
    pub turns: Vec<Turn>,
}

/// Records a kernel's body, or says what a device cannot do.
pub fn record(on_device: &OnDevice, name: &Name, store: &mut Store) -> Result<Arc<Recording>> {
    let refuse = |reason| Error::System {
        system: name.clone(),
        cause: Cause::new(format!("it cannot run on the GPU: {reason}")),
    };
    let recording = blame(name, on_device.record).map_err(refuse)?;
    for query in recording.queries() {
        let number = store.cache_query(query)?;
        match store.decided_by_row(number) {
            Some((component, true)) => {
                return Err(refuse(format!(
                    "`{component}` is sparse, and only what is in tables goes there"
                )));
            }
            Some((component, false)) => {
                return Err(refuse(format!(
                    "it filters by changes to `{component}`, which only the CPU keeps track of"
                )));
            }
            None => {}
        }
    }
    let is_searched =
        |parameter: &usize| recording.grids.iter().any(|grid| grid.parameter == *parameter);
    if !recording.program.searches.iter().all(is_searched) {
        return Err(refuse(crate::lanes::OTHER_INDEX.into()));
    }
    Ok(Arc::new(Recording { name: name.clone(), ..recording }))
}

impl DeviceJob {
    /// `None` for kernels that run on the CPU.
    pub fn new(instances: &[SystemInstance]) -> Option<Self> {
        let turns =
            instances.iter().filter_map(|instance| instance.recording.clone()).map(Turn::new);
        Some(Self { device: instances[0].on_device()?.device.1(), turns: turns.collect() })
    }

    /// Runs the rows of the kernels that are active, and leaves what they send in their buffers.
    #[cold]
    pub fn run(
        &mut self,
        instances: &mut [SystemInstance],
        borrow: &mut StoreBorrow,
        tick: Tick,
        errors: &mut FirstError,
    ) -> Result {
        for (instance, turn) in instances.iter_mut().zip(&mut self.turns) {
            if let Some(OnDevice { read, .. }) = instance.on_device().filter(|_| instance.active) {
                let mut supply = tick.supply(borrow.grant(&instance.body.access)?, &mut []);
                let measuring = tick.meter.map(|meter| meter.start(&mut instance.sample.alone));
                let result = blame(&instance.system.name, || read(&mut supply, turn));
                drop(measuring);
                instance.record(result, errors);
            }
            turn.active = instance.active;
            (turn.messages, turn.blocks) = Default::default();
        }
        // They are one dispatch, whose time goes to the first.
        let Some(first) = instances.iter_mut().find(|instance| instance.active) else {
            return Ok(());
        };
        let measuring = tick.meter.map(|meter| meter.start(&mut first.sample.alone));
        let result = self.device.run(
            &mut DeviceStore { store: borrow.store(), executor: tick.executor },
            &mut self.turns,
        );
        drop(measuring);
        if let Err((place, cause)) = result {
            instances.iter_mut().for_each(|instance| instance.active = false);
            errors.note(
                instances[place].place,
                Err(Error::System { system: instances[place].system.name.clone(), cause }),
            );
        }
        for (instance, turn) in instances.iter_mut().zip(&self.turns) {
            if let Some(OnDevice { deliver, .. }) = instance.on_device().filter(|_| instance.active)
            {
                let mut supply = tick
                    .supply(borrow.grant(&instance.body.access)?, &mut instance.body.buffers[0]);
                let _measuring = tick.meter.map(|meter| meter.start(&mut instance.sample.alone));
                blame(&instance.system.name, || deliver(&mut supply, turn))?;
            }
        }
        Ok(())
    }
}
