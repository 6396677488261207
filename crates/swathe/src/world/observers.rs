//! Keeps and calls observers, and flushes what they cause.
//!
//! Nothing here recurses. Calls that are due and commands that are queued wait in two lists, which the
//! outermost operation empties. The ids that an observer's `Commands` reserve are given out before any
//! other spawn or despawn.

use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};

use rustc_hash::FxHashMap;

use super::{Lifecycle, Queue, World};
use crate::error::raise;
use crate::raw::storage::ComponentId;
use crate::state::ScheduleId;
use crate::{Entity, Error, Event, Name, Result};

const BUDGET: usize = 1 << 20;
const BUDGET_PER_ENTITY: usize = 16;

/// Names what one call of [`World::observe`] added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObserverId(pub(crate) ScheduleId);

/// The system of an observer. Systems can take the world, so the world knows them only by this trait.
pub(crate) trait ObserverSystem: Send + Sync {
    fn name(&self) -> &Name;
    /// The cells that it keeps its state in.
    fn state(&self) -> Vec<usize>;
    /// Runs it. Its commands wait for `take_commands`.
    fn trigger(&mut self, world: &mut World, trigger: &Trigger) -> Result;
    fn take_commands(&mut self, into: &mut VecDeque<(Name, Queue)>);
}

pub struct Observer {
    pub(crate) id: ScheduleId,
    pub(crate) trigger_kind: TriggerKind,
    pub(crate) system: Box<dyn ObserverSystem>,
}

#[derive(Default)]
pub(super) struct Observers {
    all: Vec<Option<Observer>>,
    by_event: FxHashMap<TypeId, Vec<usize>>,
    /// The last that queued a command.
    latest: Option<Name>,
}

impl World {
    fn list_for(&mut self, trigger_kind: TriggerKind) -> &mut Vec<usize> {
        match trigger_kind {
            TriggerKind::Lifecycle(step, component) => {
                &mut self.reactions.hooks[component.index()].observers[step as usize]
            }
            TriggerKind::Event(event) => {
                self.reactions.observers.by_event.entry(event).or_default()
            }
        }
    }

    pub(crate) fn enlist(&mut self, observers: Vec<Observer>) {
        for observer in observers {
            let all = &mut self.reactions.observers.all;
            let (place, trigger_kind) =
                (all.iter().take_while(|place| place.is_some()).count(), observer.trigger_kind);
            all.resize_with(all.len().max(place + 1), || None);
            all[place] = Some(observer);
            self.list_for(trigger_kind).push(place);
        }
    }

    /// The cells that observers keep their state in.
    pub(crate) fn observer_cells(&self) -> impl Iterator<Item = usize> {
        self.reactions.observers.all.iter().flatten().flat_map(|observer| observer.system.state())
    }

    /// Removes observers, and returns whether the world had them.
    #[inline]
    pub fn unobserve(&mut self, id: ObserverId) -> bool {
        let mut found = false;
        for place in 0..self.reactions.observers.all.len() {
            if let Some(observer) =
                self.reactions.observers.all[place].take_if(|observer| observer.id == id.0)
            {
                self.list_for(observer.trigger_kind).retain(|&other| other != place);
                found = true;
            }
        }
        found
    }

    /// Calls the observers that take [`On<E>`](crate::react::On), and applies their commands. If any of that fails, the rest
    /// is still done, and the first error is returned.
    pub fn trigger<E: Event>(&mut self, entity: Entity, event: E) -> Result {
        let earlier = self.deferred.unreported.take();
        let called = self.call_observers(entity, event);
        called.and(std::mem::replace(&mut self.deferred.unreported, earlier).map_or(Ok(()), Err))
    }

    pub(crate) fn call_observers<E: Event>(&mut self, entity: Entity, event: E) -> Result {
        self.store.locate(entity, "trigger an event").map(drop)?;
        self.with_flush(|world| {
            world.notify(TriggerKind::Event(TypeId::of::<E>()), &Trigger { entity, event: &event });
            world.spawn_reserved();
            Ok(())
        })
    }

    #[inline]
    pub(super) fn notify_step(&mut self, step: Lifecycle, component: ComponentId, entity: Entity) {
        let hooks = &self.reactions.hooks[component.index()];
        let (observed, log) = (!hooks.observers[step as usize].is_empty(), hooks.log_removal);
        if let (Lifecycle::Remove, Some(log)) = (step, log) {
            log(self, entity);
        }
        if observed {
            self.notify(TriggerKind::Lifecycle(step, component), &Trigger { entity, event: &() });
        }
    }

    /// Calls observers. Their commands wait, and `spawn_reserved` has to follow.
    #[inline]
    fn notify(&mut self, trigger_kind: TriggerKind, trigger: &Trigger) {
        for turn in 0..self.list_for(trigger_kind).len() {
            let place = self.list_for(trigger_kind)[turn];
            let Some(mut observer) = self.reactions.observers.all[place].take() else { continue };
            let (reserved, waiting) = (self.reserved().count, self.reactions.queues.len());
            let outcome =
                panic::catch_unwind(AssertUnwindSafe(|| observer.system.trigger(self, trigger)));
            let name = observer.system.name().clone();
            observer.system.take_commands(&mut self.reactions.queues);
            self.reactions.observers.all[place] = Some(observer);
            if self.reactions.queues.len() > waiting || self.reserved().count > reserved {
                self.reactions.budget =
                    self.reactions.budget.map(|budget| budget.saturating_sub(1));
                self.reactions.observers.latest = Some(name.clone());
            }
            match outcome {
                Ok(result) => result.unwrap_or_else(|error| self.deferred.fail(Some(&name), error)),
                Err(payload) => {
                    self.abandon();
                    raise("observer", payload)
                }
            }
        }
    }

    fn abandon(&mut self) {
        self.cancel_reserved();
        self.reactions.notices.clear();
        self.reactions.queues.clear();
    }

    /// Does an operation, and then [flushes](Self::flush), even if a user's code has cut it short with a panic. So no
    /// call and no command is left over, outside the state, for some later operation to come upon.
    #[inline]
    pub(crate) fn with_flush<R>(&mut self, work: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(self)));
        let flushed = self.flush();
        let value = outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        flushed.map(|()| value)
    }

    /// Ends an operation: makes the calls that are due, and if it is the outermost, applies the commands.
    #[inline]
    pub(super) fn flush(&mut self) -> Result {
        if self.reactions.notices.is_empty() && self.reactions.queues.is_empty() {
            Ok(())
        } else {
            self.flush_pending()
        }
    }

    fn flush_pending(&mut self) -> Result {
        if self.reactions.budget.is_some() {
            self.deliver();
            return Ok(());
        }
        self.reactions.budget =
            Some(BUDGET.saturating_add(self.len().saturating_mul(BUDGET_PER_ENTITY)));
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            self.deliver();
            while self.reactions.budget != Some(0)
                && let Some((name, mut queue)) = self.reactions.queues.pop_front()
            {
                self.apply_queue(&mut queue, Some(&name));
            }
        }));
        let spent = self.reactions.budget.take() == Some(0);
        if spent || outcome.is_err() {
            self.abandon();
        }
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
        self.reactions
            .observers
            .latest
            .take()
            .filter(|_| spent)
            .map_or(Ok(()), |observer| Err(Error::Runaway { observer }))
    }

    fn deliver(&mut self) {
        while self.reactions.budget != Some(0)
            && let Some((step, component, entity)) = self.reactions.notices.pop_front()
        {
            if self.store.has(entity, component) {
                self.notify_step(step, component, entity);
                self.spawn_reserved();
            }
        }
    }
}

/// What an observer waits for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TriggerKind {
    Lifecycle(Lifecycle, ComponentId),
    Event(TypeId),
}

/// What an observer is being called for.
pub(crate) struct Trigger<'a> {
    pub entity: Entity,
    pub event: &'a (dyn Any + Sync),
}
