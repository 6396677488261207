//! Decides, once, which systems fuse, which run side by side, and where commands are applied.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::Schedule;
use super::batch::{Batch, Wave};
use super::cost_estimate::WORTH_SHARING;
use super::device_job::{self, DeviceJob};
use super::explain::{Apart, Placement};
use super::instance::SystemInstance;
use super::job::Job;
use super::order::{Order, order};
use crate::raw::access::{AccessSet, Conflict};
use crate::raw::storage::Store;
use crate::{Result, World};

/// Every kernel of a group looks at every tile, even those of tables that it does not match.
pub const MAX_GROUP: usize = 32;

/// The job that the next kernel may still join.
struct Open {
    job: Job,
    /// What its kernels touch while the rows run, and after that. Tags are places in the job.
    on_rows: AccessSet,
    merged: AccessSet,
    /// The lowest wave that the constraints of its systems allow.
    wave: usize,
}

struct Planner<'a> {
    store: &'a Store,
    batches: Vec<Batch>,
    /// The accesses of the last batch, tagged with their waves.
    access_set: AccessSet,
    open: Option<Open>,
    placements: Vec<Placement>,
    /// For each placement, its batch and its wave within that, once its job is closed.
    positions: Vec<(usize, usize)>,
    earlier_waves: usize,
    groups: usize,
}

pub fn plan(schedule: &Schedule, world: &mut World) -> Result<(Vec<Batch>, Vec<Placement>)> {
    let Schedule { systems, stages, fuse, .. } = schedule;
    let Order { sequence, mut earlier } = order(systems, stages)?;
    let schedule_info = schedule.schedule_info();
    // In the order of the list, so that adding a system leaves the others their own state.
    let instances =
        systems.iter().map(|system| SystemInstance::new(system, &schedule_info, world).map(Some));
    let mut instances = instances.collect::<Result<Vec<_>>>()?;
    for instance in instances.iter_mut().flatten() {
        let record =
            |on_device| device_job::record(&on_device, &instance.system.name, &mut world.store);
        instance.recording = instance.on_device().map(record).transpose()?;
    }
    if let Some(observer) =
        instances.iter().flatten().find(|instance| instance.triggers().next().is_some())
    {
        return Err(crate::Error::IsObserver { system: observer.system.name.clone() });
    }
    check_totals(instances.iter().flatten())?;
    let defers: Vec<_> = instances.iter().flatten().map(SystemInstance::defers).collect();
    let mut places = vec![0; systems.len()];

    let (batches, access_set, placements, positions) = Default::default();
    let mut planner = Planner {
        store: &world.store,
        batches,
        access_set,
        open: None,
        placements,
        positions,
        earlier_waves: 0,
        groups: 0,
    };
    let mut batch_start = 0;
    for index in sequence {
        if index >= systems.len() {
            // Of all that precede a gate, only three can hold back what follows it. The last stands for
            // those of the open job, which have no position yet.
            let all = earlier[index].iter().copied();
            let telling = [
                all.clone().max_by_key(|&other| places[other]),
                all.clone().filter(|&other| defers[other]).max_by_key(|&other| places[other]),
                all.max_by_key(|&other| planner.positions.get(places[other])),
            ];
            earlier[index] = telling.into_iter().flatten().collect();
            continue;
        }
        let mut instance = instances[index].take().expect("each system comes once");
        let place = planner.placements.len();
        (instance.place, places[index]) = (place, place);
        let awaited = earlier[index].iter().flat_map(|other| match *other < systems.len() {
            true => std::slice::from_ref(other),
            false => &earlier[*other],
        });
        let awaits_commands =
            awaited.clone().any(|&other| defers[other] && places[other] >= batch_start);

        let stage = instance.system.stage;
        let previous = planner.open.as_ref().map(|open| &open.job.instances[0]);
        let new_stage = previous.is_none_or(|previous| previous.system.stage != stage);
        let whole_world =
            instance.takes_world() || previous.is_some_and(SystemInstance::takes_world);
        let device = |instance: &SystemInstance| instance.on_device().map(|on| on.device.0);
        let apart = match previous {
            _ if !instance.is_kernel() => Some(Apart::NotKernel),
            _ if !fuse => Some(Apart::FusionOff),
            Some(previous) if !new_stage && !previous.is_kernel() => Some(Apart::FollowsFunction),
            _ if new_stage => Some(Apart::StartsStage),
            Some(previous) if device(previous) != device(&instance) => Some(Apart::OtherDevice),
            _ if awaits_commands => Some(Apart::AwaitsCommands),
            _ => planner.fuse(&instance),
        };
        if apart.is_some() {
            planner.close();
        }
        if new_stage || whole_world || awaits_commands {
            planner.start_batch(stage);
            batch_start = place;
        }
        // Those in the open job have no position yet, and need none.
        let waves = awaited.filter_map(|&other| planner.positions.get(places[other]));
        let waves = waves.filter(|position| position.0 == planner.batches.len());
        let wave = waves.map(|position| position.1 + 1).max().unwrap_or(0);
        let (system, stage) = (instance.system.name.clone(), stages[stage].clone());
        planner.placements.push(Placement { system, stage, wave: 0, group: None, apart });
        planner.add(instance, wave);
    }
    planner.close();
    Ok((planner.batches, planner.placements))
}

/// A kernel that is listed twice works its own total out anew. Any other would replace a sum that it has no part in.
fn check_totals<'a>(instances: impl Iterator<Item = &'a SystemInstance>) -> Result {
    let mut makers = FxHashMap::default();
    for SystemInstance { system, body, .. } in instances {
        for (place, (ty, total)) in body.needs.totals.iter().enumerate() {
            let (id, first_place, first) =
                *makers.entry(ty).or_insert((system.id, place, &system.name));
            if (id, first_place) != (system.id, place) {
                let systems = Box::new([first.clone(), system.name.clone()]);
                return Err(crate::Error::SharedTotal { total: total.clone(), systems });
            }
        }
    }
    Ok(())
}

impl Planner<'_> {
    fn start_batch(&mut self, stage: usize) {
        self.earlier_waves += self.batches.last().map_or(0, |batch| batch.waves.len());
        self.batches.push(Batch { stage, ..Batch::default() });
        self.access_set = AccessSet::default();
    }

    /// Adds a kernel to the fusion of the open job, or says why not.
    ///
    /// In a group, all conditions run first and all merges last. So a kernel's conditions pass the
    /// rows and merges of those before it, and its rows pass their merges.
    fn fuse(&mut self, instance: &SystemInstance) -> Option<Apart> {
        let (store, Open { job, on_rows, merged, .. }) = (self.store, self.open.as_mut()?);
        if job.instances.len() == MAX_GROUP {
            return Some(Apart::GroupFull);
        }
        let access = &instance.body.access;
        let names =
            |Conflict { tag, subject, .. }| (job.instances[tag].system.name.clone(), subject);
        let passes = |access_set: &AccessSet| {
            instance
                .condition_access()
                .find_map(|access| access_set.dependency(store, access.accesses()))
        };
        if let Some((other, subject)) = passes(on_rows).or_else(|| passes(merged)).map(names) {
            return Some(Apart::Condition { other, subject });
        }
        if let Some((other, subject)) = merged.dependency(store, access.accesses()).map(names) {
            return Some(Apart::AwaitsOutput { other, subject });
        }
        let (other, subject) = names(job.fusion.as_mut()?.push(store, access).err()?);
        Some(Apart::LookUp { other, subject })
    }

    /// Joins the open job if there is one, which `fuse` has then agreed to.
    fn add(&mut self, instance: SystemInstance, wave: usize) {
        let open = match self.open.take() {
            Some(mut open) => {
                open.job.instances.push(instance);
                open
            }
            None => {
                let access = instance.body.access.clone();
                let mut job = Job::new(instance);
                let pushed =
                    job.fusion.as_mut().map(|fusion| fusion.push(self.store, &access).is_ok());
                assert_ne!(pushed, Some(false), "a kernel alone has nothing to clash with");
                Open { job, on_rows: AccessSet::default(), merged: AccessSet::default(), wave }
            }
        };
        let open = self.open.insert(open);
        let tag = open.job.instances.len() - 1;
        let instance = &open.job.instances[tag];
        open.on_rows.add(instance.body.access.accesses(), tag);
        instance.merge_access().for_each(|access| open.merged.add(access.accesses(), tag));
        open.wave = open.wave.max(wave);
    }

    /// Puts the open job in the first wave that follows all that it has to follow.
    fn close(&mut self) {
        let number = self.batches.len();
        let (Some(Open { mut job, wave, .. }), Some(batch)) =
            (self.open.take(), self.batches.last_mut())
        else {
            return;
        };
        let all_access: Vec<_> =
            job.instances.iter().flat_map(SystemInstance::access).cloned().collect();
        let conflicts = all_access
            .iter()
            .filter_map(|access| self.access_set.dependency(self.store, access.accesses()));
        let mut wave = conflicts.map(|conflict| conflict.tag + 1).fold(wave, usize::max);
        wave = wave.max(batch.first_open);
        if job.is_pinned() {
            // They may share state that no access shows, so they keep their order.
            wave = wave.max(batch.last_pinned);
            batch.last_pinned = wave;
        }
        job.device = DeviceJob::new(&job.instances);
        if job.device.is_some() {
            // It needs the whole store for its mirrors, so it has a wave to itself.
            wave = batch.waves.len();
            batch.first_open = wave + 1;
        }
        all_access.iter().for_each(|access| self.access_set.add(access.accesses(), wave));

        batch.waves.resize_with(batch.waves.len().max(wave + 1), Wave::default);
        batch.waves[wave].disjoint.push(self.store, all_access);
        // Until it is measured, a job counts as worth a thread.
        batch.waves[wave].jobs.push((batch.jobs.len(), WORTH_SHARING));
        batch
            .deferring
            .extend(job.instances.iter().any(SystemInstance::defers).then_some(batch.jobs.len()));

        let fused = job.instances.len() > 1;
        self.groups += usize::from(fused);
        for placement in &mut self.placements[self.positions.len()..] {
            (placement.wave, placement.group) =
                (self.earlier_waves + wave + 1, fused.then_some(self.groups));
            self.positions.push((number, wave));
        }
        (job.components, job.row_bytes) =
            job.fusion.as_ref().map(|fusion| fusion.components(self.store)).unwrap_or_default();
        batch.jobs.push(Mutex::new(job));
    }
}
