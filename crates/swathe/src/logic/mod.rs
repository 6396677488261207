//! Components that have behaviour of their own, for the few entities that are one of a kind.
//!
//! ```
//! use swathe::logic::{self, Context, Logic, Script};
//! use swathe::prelude::*;
//!
//! #[derive(Component)]
//! struct Height(f32);
//!
//! #[derive(Component, Clone)]
//! struct Lift { top: f32 }
//!
//! impl Logic for Lift {
//!     fn update(&mut self, context: &mut Context) -> swathe::Result {
//!         let mut height = context.get_mut::<Height>(context.entity())?;
//!         height.0 = self.top.min(height.0 + 1.0);
//!         Ok(())
//!     }
//! }
//!
//! let mut world = World::new();
//! let as_component = world.spawn((Height(0.0), Lift { top: 5.0 }));
//! let boxed = world.spawn((Height(0.0), Script::new(Lift { top: 0.5 })));
//! world.run((logic::update::<Lift>, logic::update::<Script>))?;
//! assert_eq!(world.get::<Height>(as_component)?.0, 1.0);
//! assert_eq!(world.get::<Height>(boxed)?.0, 0.5);
//! # Ok::<(), swathe::Error>(())
//! ```

mod script;

pub use script::Script;

use std::any::Any;
use std::collections::BTreeMap;

use crate::raw::access::{RestOfStore, split_borrow};
use crate::raw::types::Relationship;
use crate::state::{Logs, Related, Relations, StateRegistry};
use crate::world::Queue;
use crate::{
    Commands, Component, Entity, Error, Event, Mut, Name, ParCommands, Ref, Resource, Result, World,
};

/// Behaviour that runs once a tick for one entity, with the rest of the world in reach.
pub trait Logic: Any + Send + Sync {
    /// Runs it. An error does not stop the others; [`update`] returns the first.
    fn update(&mut self, context: &mut Context) -> Result;

    /// The name of the concrete type, if this wraps a trait object. Values are updated in the order
    /// of these names, so that one kind's code stays in the cache and its calls are predicted.
    fn kind(&self) -> &str {
        ""
    }
}

/// The system that updates every `L`, by [kind](Logic::kind) and then in the order of iteration.
/// It takes the whole world, and applies their commands when all are done.
pub fn update<L: Logic + Component>(world: &mut World) -> Result {
    let mut kinds = BTreeMap::<Box<str>, Vec<Entity>>::new();
    world.query::<(Entity, &L)>().for_each(|(entity, logic)| match kinds.get_mut(logic.kind()) {
        Some(entities) => entities.push(entity),
        None => _ = kinds.insert(logic.kind().into(), vec![entity]),
    });
    world.with_queue(Some(&Name::of::<L>()), |world, queue| {
        let World { store, state, relations, logs, deferred, .. } = world;
        let mut outcome = Ok(());
        for entity in kinds.into_values().flatten() {
            let (mut logic, rest) = split_borrow::<L>(store, entity)?;
            let mut context = Context {
                entity,
                rest,
                state,
                relations,
                logs,
                reserved: deferred.reserved,
                queue,
            };
            outcome = outcome.and(logic.update(&mut context));
        }
        outcome
    })
}

/// The world, as a [`Logic`] sees it: everything but the value that is being updated.
pub struct Context<'w> {
    entity: Entity,
    rest: RestOfStore<'w>,
    state: &'w mut StateRegistry,
    relations: &'w Relations,
    logs: &'w mut Logs,
    reserved: usize,
    queue: &'w mut Queue,
}

impl Context<'_> {
    /// The entity that is being updated.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// Reads a component of any entity.
    pub fn get<T: Component>(&self, entity: Entity) -> Result<Ref<'_, T>> {
        self.rest.get(entity)
    }

    /// Reads and writes a component of any entity.
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<Mut<'_, T>> {
        self.rest.get_mut(entity)
    }

    /// Reads a resource.
    pub fn resource<T: Resource>(&self) -> Result<&T> {
        self.rest.cells().resource().ok_or_else(Error::missing::<T>)
    }

    /// Reads and writes a resource.
    pub fn resource_mut<T: Resource>(&mut self) -> Result<&mut T> {
        self.rest.ids_and_cells().1.resource_mut().ok_or_else(Error::missing::<T>)
    }

    /// The links of a relationship.
    pub fn related<R: Relationship>(&self) -> Related<'_, R> {
        self.relations.of()
    }

    /// Sends an event.
    pub fn send<E: Event>(&mut self, event: E) {
        self.logs.send(self.state, self.rest.ids_and_cells().1, event);
    }

    /// Queues spawns, despawns, inserts and removes.
    pub fn commands(&mut self) -> Commands<'_> {
        let (ids, cells) = self.rest.ids_and_cells();
        Commands::new(ids, cells.get_mut(self.reserved).or_default(), ParCommands(self.queue))
    }
}
