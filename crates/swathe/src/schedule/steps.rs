//! Runs a plan one system at a time, and shows the world between them.

use super::batch::{Batch, open};
use super::instance::Tick;
use super::job::FirstError;
use crate::raw::access::StoreBorrow;
use crate::{Name, Result, World};

#[inline]
pub fn run(
    segments: &mut [Batch],
    world: &mut World,
    visit: &mut dyn FnMut(&Name, &World),
) -> Result {
    let (mut errors, mut stage) = (FirstError::default(), 0);
    for segment in segments {
        if std::mem::replace(&mut stage, segment.stage) != segment.stage {
            errors.take()?;
        }

        // The spawns of `Commands` are made together, so one step has the names of all who made any.
        let mut spawners = Vec::new();
        for unit in segment.units.iter_mut().map(open) {
            for index in 0..unit.members.len() {
                let (member, promised) = (&mut unit.members[index], world.births().count);
                let tick = Tick::new(&world.executor, &world.relations);
                if member.takes_world() {
                    let decided = member.decide(&mut StoreBorrow::whole(&mut world.store), tick);
                    errors.note(member.place, decided.and(member.call_with_world(world, None)));
                } else {
                    unit.run_some(
                        index..index + 1,
                        &mut StoreBorrow::whole(&mut world.store),
                        tick,
                        &mut errors,
                    );
                }
                let name = &unit.members[index].system.name;
                spawners.extend((world.births().count > promised).then(|| name.to_string()));
                visit(name, world);
            }
        }
        world.apply_births();
        if !spawners.is_empty() {
            visit(&spawners.join("` or `").into(), world);
        }
        for member in segment
            .units
            .iter_mut()
            .flat_map(|unit| &mut open(unit).members)
            .filter(|member| member.defers())
        {
            member.apply_commands(world);
            visit(&member.system.name, world);
        }
    }
    errors.take()
}
