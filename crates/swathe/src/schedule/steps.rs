//! Runs a plan one system at a time, and shows the world between them.

use super::batch::{Batch, open};
use super::instance::Tick;
use super::job::FirstError;
use crate::raw::access::StoreBorrow;
use crate::{Name, Result, World};

#[inline]
pub fn run(
    batches: &mut [Batch],
    world: &mut World,
    visit: &mut dyn FnMut(&Name, &World),
) -> Result {
    let (mut errors, mut stage) = (FirstError::default(), 0);
    for batch in batches {
        if std::mem::replace(&mut stage, batch.stage) != batch.stage {
            errors.take()?;
        }

        // The spawns of `Commands` are made together, so one step has the names of all who made any.
        let mut spawners = Vec::new();
        for job in batch.jobs.iter_mut().map(open) {
            for index in 0..job.instances.len() {
                let (instance, reserved) = (&mut job.instances[index], world.reserved().count);
                let tick = Tick::new(&world.executor, &world.relations);
                if instance.takes_world() {
                    let decided = instance.decide(&mut StoreBorrow::whole(&mut world.store), tick);
                    errors.note(instance.place, decided.and(instance.call_with_world(world, None)));
                } else {
                    job.run_some(
                        index..index + 1,
                        &mut StoreBorrow::whole(&mut world.store),
                        tick,
                        &mut errors,
                    );
                }
                let name = &job.instances[index].system.name;
                spawners.extend((world.reserved().count > reserved).then(|| name.to_string()));
                visit(name, world);
            }
        }
        world.apply_reserved();
        if !spawners.is_empty() {
            visit(&spawners.join("` or `").into(), world);
        }
        for instance in batch
            .jobs
            .iter_mut()
            .flat_map(|job| &mut open(job).instances)
            .filter(|instance| instance.defers())
        {
            instance.apply_commands(world);
            visit(&instance.system.name, world);
        }
    }
    errors.take()
}
