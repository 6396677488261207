//! Hooks and observers: systems that run at once when something happens to an entity.
//!
//! ```
//! use swathe::prelude::*;
//!
//! #[derive(Component)]
//! struct Barrel { coins: u32 }
//! #[derive(Component)]
//! struct Coin;
//! #[derive(Event)]
//! struct Smash;
//!
//! fn smash(on: On<Smash>, mut commands: Commands) {
//!     commands.despawn(on.entity);
//! }
//!
//! fn spill(on: OnRemove<Barrel>, barrels: Query<&Barrel>, mut commands: Commands) -> swathe::Result {
//!     commands.spawn_batch((0..barrels.get(on.entity)?.coins).map(|_| Coin));
//!     Ok(())
//! }
//!
//! let mut world = World::new();
//! world.observe((smash, spill))?;
//! let barrel = world.spawn(Barrel { coins: 3 });
//! world.trigger(barrel, Smash)?;
//! assert_eq!((world.contains(barrel), world.query::<&Coin>().len()), (false, 3));
//! # Ok::<(), swathe::Error>(())
//! ```
//!
//! An observer is a plain system that takes one of these:
//!
//! | Parameter | Runs |
//! | --- | --- |
//! | [`OnAdd<T>`] | After an entity has gained a `T` |
//! | [`OnInsert<T>`] | After every insertion of a `T`, the first too |
//! | [`OnDiscard<T>`] | Before a `T` is replaced or removed |
//! | [`OnRemove<T>`] | Before a `T` is removed, also by a despawn |
//! | [`On<E>`] | For [`World::trigger`] |
//!
//! A hook is an observer that a component brings to every world: `#[component(hooks(spill))]`.
//!
//! For one entity the order is discard, remove, add, insert; within each by the stable names of the
//! components; and then hooks, and observers as they were added. All the observers of an operation run
//! before any of their commands. Those are applied oldest first, before the operation returns, so an
//! event for an entity that an earlier command despawned does nothing. An observer's own error comes out of
//! [`World::trigger`], or else of the [`Schedule::run`](crate::Schedule::run) that is under way or comes next.
//!
//! Observers may set off one another. One operation allows 2²⁰ calls that queue commands, and 16 more
//! for each entity in the world. Past that, the rest is dropped and it fails with
//! [`Error::Runaway`](crate::Error::Runaway).

mod changes;
mod cues;
mod despawn;
mod observers;

use std::collections::VecDeque;
use std::sync::Arc;

pub use cues::{On, OnAdd, OnDiscard, OnInsert, OnRemove, Removed};
pub(crate) use cues::{Trigger, TriggerKind};
pub use observers::ObserverId;
pub(crate) use observers::{Observer, ObserverSystem};

use crate::commands::Queue;
use crate::component::Tracked;
use crate::raw::registry::{ComponentId, ComponentType};
use crate::raw::store::Store;
use crate::relation::Relation;
use crate::{Bundle, Component, Entity, Name, Result, World};
use rustc_hash::FxHashMap;

/// What happens to a component, in the order of the calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lifecycle {
    Discard,
    Remove,
    Add,
    Insert,
}

type Supplier = fn(&mut Store, Entity) -> Result;
type PrepareHooks = Box<dyn FnOnce(&mut World, ComponentId) -> Result<Vec<Observer>>>;

/// What a component's attributes ask of a world.
#[doc(hidden)]
#[derive(Default)]
pub struct Declaration {
    pub(crate) hooks: Option<PrepareHooks>,
    required: Vec<(ComponentType, Supplier)>,
    log_removal: Option<fn(&mut World, Entity)>,
}

/// Names the expression that makes a required component.
#[doc(hidden)]
pub trait Requirement<const N: usize> {
    type Required: Component;

    fn make() -> Self::Required;
}

impl Declaration {
    /// The argument of `Component::declare`, which lies below the world and so cannot name this type.
    #[inline]
    pub fn of(any: &mut dyn std::any::Any) -> &mut Self {
        any.downcast_mut().expect("a world passes its declaration")
    }

    pub fn require<R: Requirement<N>, const N: usize>(&mut self) {
        const {
            assert!(
                R::Required::RELATIONSHIP.is_none(),
                "a relationship cannot be required, since it needs a target"
            )
        };
        let supply: Supplier =
            |store, entity| store.insert::<R::Required>(entity, R::make().into_parts());
        self.required.push((ComponentType::of::<R::Required>(), supply));
    }

    pub fn track<T: Tracked>(&mut self) {
        self.log_removal = Some(|world, entity| world.send(Removed::<T>::new(entity)));
    }
}

/// All that is to be done about one component.
#[derive(Default)]
struct ComponentHooks {
    /// For each step, places in the list of observers.
    observers: [Vec<usize>; 4],
    required: Vec<(ComponentId, Supplier)>,
    log_removal: Option<fn(&mut World, Entity)>,
    is_relationship: bool,
}

impl ComponentHooks {
    #[inline]
    fn any(&self) -> bool {
        self.is_relationship
            || !self.required.is_empty()
            || self.at_removal()
            || self.observers.iter().any(|step| !step.is_empty())
    }

    #[inline]
    fn at_removal(&self) -> bool {
        self.log_removal.is_some() || self.observers[..2].iter().any(|step| !step.is_empty())
    }
}

#[derive(Default)]
pub(crate) struct Reactions {
    /// Whether there are observers of components, which a bundle's type would not show.
    pub observed: bool,
    /// Whether hooks and the log of removals are off, as in a prefab.
    pub inert: bool,
    /// By component. It is shorter than the registry until `announce` has caught up.
    watchers: Vec<ComponentHooks>,
    observers: observers::Observers,
    /// The components of each bundle, by stable name.
    bundles: FxHashMap<std::any::TypeId, Arc<[ComponentId]>>,
    /// Calls that are due, and after them commands.
    notices: VecDeque<(Lifecycle, ComponentId, Entity)>,
    queues: VecDeque<(Name, Queue)>,
    /// While those are being worked off, how many more calls may add to them.
    budget: Option<usize>,
    doom: despawn::DespawnSet,
}

impl Reactions {
    #[inline]
    pub fn observes(&self, components: &[ComponentId]) -> bool {
        components
            .iter()
            .flat_map(|id| &self.watchers[id.index()].observers)
            .any(|step| !step.is_empty())
    }

    #[inline]
    pub fn watches(&self, components: &[ComponentId]) -> bool {
        components.iter().any(|id| self.watchers[id.index()].any())
    }
}

impl World {
    /// Sets up what newly registered components have declared.
    #[inline]
    pub(crate) fn announce(&mut self) -> Result {
        while self.reactions.watchers.len() < self.store.registry().all().len() {
            self.announce_next()?;
        }
        Ok(())
    }

    #[cold]
    fn announce_next(&mut self) -> Result {
        let next = self.store.registry().all().nth(self.reactions.watchers.len());
        let (component, descriptor) =
            next.map(|(id, descriptor)| (id, descriptor.clone())).expect("there is one");
        let mut declaration = Declaration::default();
        (descriptor.declare)(&mut declaration);
        let Declaration { mut hooks, required, mut log_removal } = declaration;
        if self.reactions.inert {
            (hooks, log_removal) = Default::default();
        }
        let required =
            required.into_iter().map(|(ty, supply)| Ok((self.store.register(ty)?, supply)));
        let (required, is_relationship) =
            (required.collect::<Result<_>>()?, descriptor.relationship().is_some());
        let hooks = hooks.map_or(Ok(Vec::new()), |prepare| prepare(self, component))?;
        self.reactions.watchers.push(ComponentHooks {
            required,
            log_removal,
            is_relationship,
            ..ComponentHooks::default()
        });
        self.enlist(hooks);
        if let Some(rules) = descriptor.relationship() {
            let relations = &mut self.relations.0;
            let place =
                relations.partition_point(|other| other.descriptor.name() < descriptor.name());
            relations.insert(place, Relation::new(component, descriptor, rules));
        }
        Ok(())
    }

    /// The components of a bundle, by stable name.
    #[inline]
    fn bundle<B: Bundle>(&mut self) -> Result<Arc<[ComponentId]>> {
        let key = std::any::TypeId::of::<B::Parts>();
        if let Some(components) = self.reactions.bundles.get(&key) {
            return Ok(components.clone());
        }
        let mut components = self.store.bundle::<B>()?;
        self.store.registry().sort(&mut components);
        self.announce()?;
        Ok(self.reactions.bundles.entry(key).or_insert(components.into()).clone())
    }

    /// Whether an entity has no component of a bundle.
    pub(crate) fn lacks_all<B: Bundle>(&mut self, entity: Entity) -> bool {
        self.bundle::<B>().is_ok_and(|all| all.iter().all(|&id| !self.store.has(entity, id)))
    }

    /// Whether anything has to be done for each entity that gains or loses a bundle.
    #[inline]
    pub(crate) fn is_watched<B: Bundle>(&mut self) -> Result<bool> {
        let components = self.bundle::<B>()?;
        Ok(self.reactions.watches(&components))
    }
}
