//! Makes systems into observers and hooks.

use std::collections::VecDeque;

use super::instance::{SystemInstance, Tick};
use crate::raw::access::StoreBorrow;
use crate::raw::storage::ComponentId;
use crate::state::{Role, ScheduleId, ScheduleInfo};
use crate::system::{IntoSystems, Systems};
use crate::world::{
    Declaration, Observer, ObserverId, ObserverSystem, Queue, Trigger, TriggerKind,
};
use crate::{Error, Name, Result, World};

impl ObserverSystem for SystemInstance {
    fn name(&self) -> &Name {
        &self.system.name
    }

    fn state(&self) -> Vec<usize> {
        self.cells().collect()
    }

    fn trigger(&mut self, world: &mut World, trigger: &Trigger) -> Result {
        self.readers()
            .try_for_each(|reader| reader.subscribe(&world.state, &mut world.store.cells))?;
        let tick = Tick { trigger: Some(trigger), ..Tick::new(&world.executor, &world.relations) };
        self.call(&mut StoreBorrow::whole(&mut world.store), tick)
    }

    fn take_commands(&mut self, into: &mut VecDeque<(Name, Queue)>) {
        self.each_queue(|name, queue| into.push_back((name.clone(), std::mem::take(queue))));
    }
}

/// Sets each system up, and finds the one thing that it observes.
#[inline]
fn prepare(
    world: &mut World,
    systems: &Systems,
    id: ScheduleId,
) -> Result<Vec<(TriggerKind, SystemInstance)>> {
    let schedule_info = ScheduleInfo::of_observers(id);
    let observers = systems.0.iter().map(|system| {
        let instance = SystemInstance::new(system, &schedule_info, world)?;
        let agree = instance
            .triggers()
            .all(|trigger_kind| instance.body.needs.triggers.contains(trigger_kind));
        match (&instance.body.needs.triggers[..], agree) {
            (&[trigger_kind], true) => Ok((trigger_kind, instance)),
            _ => Err(Error::NotObserver { system: system.name.clone(), component: None }),
        }
    });
    let observers = observers.collect::<Result<_>>()?;
    world.state.adopt_moved(&mut world.store.cells, Role::System).map(|()| observers)
}

#[inline]
fn erase(prepared: Vec<(TriggerKind, SystemInstance)>, id: ScheduleId) -> Vec<Observer> {
    prepared
        .into_iter()
        .map(|(trigger_kind, instance)| Observer { id, trigger_kind, system: Box::new(instance) })
        .collect()
}

impl Declaration {
    #[inline]
    pub fn hooks(&mut self, hooks: Vec<Systems>) {
        self.hooks = Some(Box::new(|world: &mut World, component: ComponentId| {
            let id = ScheduleId::default();
            let hooks = prepare(world, &hooks.into_systems(), id)?;
            let is_own = |trigger_kind: TriggerKind| matches!(trigger_kind, TriggerKind::Lifecycle(_, other) if other == component);
            let Some((_, stray)) = hooks.iter().find(|hook| !is_own(hook.0)) else {
                return Ok(erase(hooks, id));
            };
            let component = Some(world.store.registry().descriptor(component).type_name());
            Err(Error::NotObserver { system: stray.system.name.clone(), component })
        }));
    }
}

#[inline]
pub(super) fn add_observers(world: &mut World, systems: &Systems) -> Result<ObserverId> {
    let id = ScheduleId::default();
    let observers = prepare(world, systems, id)?;
    world.register_hooks()?;
    for reader in observers.iter().flat_map(|observer| observer.1.readers()) {
        reader.subscribe(&world.state, &mut world.store.cells)?;
    }
    world.reactions.observed |=
        observers.iter().any(|observer| matches!(observer.0, TriggerKind::Lifecycle(..)));
    world.enlist(erase(observers, id));
    Ok(ObserverId(id))
}
