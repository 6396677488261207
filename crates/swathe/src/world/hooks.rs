//! What each component asks of a world: its hooks and observers, the components that it requires, and a log of removals.
//!
//! A component's declaration is read once, before the first operation that could set any of it off.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{DespawnSet, Observer, Observers, Queue, World};
use crate::raw::storage::{ComponentId, ComponentType, Store};
use crate::raw::types::Tracked;
use crate::state::Relation;
use crate::{Bundle, Component, Entity, Event, Name, Result};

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
pub(super) struct ComponentHooks {
    /// For each step, places in the list of observers.
    pub(super) observers: [Vec<usize>; 4],
    pub(super) required: Vec<(ComponentId, Supplier)>,
    pub(super) log_removal: Option<fn(&mut World, Entity)>,
    pub(super) is_relationship: bool,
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
    pub(super) fn at_removal(&self) -> bool {
        self.log_removal.is_some() || self.observers[..2].iter().any(|step| !step.is_empty())
    }
}

#[derive(Default)]
pub(crate) struct Reactions {
    /// Whether there are observers of components, which a bundle's type would not show.
    pub observed: bool,
    /// Whether hooks and the log of removals are off, as in a prefab.
    pub inert: bool,
    /// By component. It is shorter than the registry until `register_hooks` has caught up.
    pub(super) hooks: Vec<ComponentHooks>,
    pub(super) observers: Observers,
    /// The components of each bundle, by stable name.
    pub(super) bundles: FxHashMap<std::any::TypeId, Arc<[ComponentId]>>,
    /// Calls that are due, and after them commands.
    pub(super) notices: VecDeque<(Lifecycle, ComponentId, Entity)>,
    pub(super) queues: VecDeque<(Name, Queue)>,
    /// While those are being flushed, how many more calls may add to them.
    pub(super) budget: Option<usize>,
    pub(super) despawn_set: DespawnSet,
}

impl Reactions {
    #[inline]
    pub fn observes(&self, components: &[ComponentId]) -> bool {
        components
            .iter()
            .flat_map(|id| &self.hooks[id.index()].observers)
            .any(|step| !step.is_empty())
    }

    #[inline]
    pub fn watches(&self, components: &[ComponentId]) -> bool {
        components.iter().any(|id| self.hooks[id.index()].any())
    }
}

impl World {
    /// Sets up what newly registered components have declared.
    #[inline]
    pub(crate) fn register_hooks(&mut self) -> Result {
        while self.reactions.hooks.len() < self.store.registry().all().len() {
            self.register_next_hooks()?;
        }
        Ok(())
    }

    #[cold]
    fn register_next_hooks(&mut self) -> Result {
        let next = self.store.registry().all().nth(self.reactions.hooks.len());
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
        self.reactions.hooks.push(ComponentHooks {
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
    pub(super) fn bundle<B: Bundle>(&mut self) -> Result<Arc<[ComponentId]>> {
        let key = std::any::TypeId::of::<B::Parts>();
        if let Some(components) = self.reactions.bundles.get(&key) {
            return Ok(components.clone());
        }
        let mut components = self.store.bundle::<B>()?;
        self.store.registry().sort(&mut components);
        self.register_hooks()?;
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

/// The event that an entity has lost a [tracked](crate::component::Tracked) component, or was despawned
/// with it. Read it with an [`EventReader`](crate::EventReader).
#[derive(Event)]
#[event(name = "swathe::Removed")]
pub struct Removed<T: Tracked> {
    /// The entity. It may be dead by now, or have the component again.
    pub entity: Entity,
    component: PhantomData<fn(T)>,
}

impl<T: Tracked> Removed<T> {
    pub(super) fn new(entity: Entity) -> Self {
        Self { entity, component: PhantomData }
    }
}
