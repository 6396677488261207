//! The parameters that make a system an observer.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use super::SystemParam;
use crate::raw::storage::ComponentType;
use crate::system::{Setup, Supply};
use crate::world::{Lifecycle, Trigger, TriggerKind};
use crate::{Component, Entity, Event, Result};

macro_rules! step {
    ($($(#[$doc:meta])+ $On:ident $step:ident;)+) => {$(
        $(#[$doc])+
        pub struct $On<T> {
            /// The entity that it happens to.
            pub entity: Entity,
            component: PhantomData<fn(T)>,
        }

        impl<T: Component> SystemParam for $On<T> {
            type Item<'w> = Self;

            fn prepare(setup: &mut Setup) -> Result {
                let component = setup.access.register(ComponentType::of::<T>())?;
                setup.needs.triggers.push(TriggerKind::Lifecycle(Lifecycle::$step, component));
                Ok(())
            }

            #[inline]
            fn fetch(supply: &mut Supply) -> Result<Self> {
                Ok(Self { entity: supply.trigger().entity, component: PhantomData })
            }
        }
    )+};
}

step! {
    /// Makes an [observer](crate::react) run after an entity has gained a `T`.
    OnAdd Add;
    /// Makes an [observer](crate::react) run after a `T` has been inserted, whether or not it replaced one.
    OnInsert Insert;
    /// Makes an [observer](crate::react) run before a `T` is replaced or removed. It can still read it.
    OnDiscard Discard;
    /// Makes an [observer](crate::react) run before a `T` is removed or its entity despawned. It can still read it.
    OnRemove Remove;
}

/// Makes an [observer](crate::react) run for [`World::trigger`](crate::World::trigger). It dereferences to the event.
pub struct On<'w, E> {
    /// The entity that the event is aimed at. It is alive.
    pub entity: Entity,
    event: &'w E,
}

impl<E> std::ops::Deref for On<'_, E> {
    type Target = E;

    fn deref(&self) -> &E {
        self.event
    }
}

impl<E: Event> SystemParam for On<'_, E> {
    type Item<'w> = On<'w, E>;

    fn prepare(setup: &mut Setup) -> Result {
        setup.needs.triggers.push(TriggerKind::Event(TypeId::of::<E>()));
        Ok(())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<On<'w, E>> {
        let &Trigger { entity, event } = supply.trigger();
        Ok(On {
            entity,
            event: <dyn Any>::downcast_ref(event).expect("it is called for its own event"),
        })
    }
}
