//! Lists of systems, and what can be said about when they run.

use std::any::TypeId;
use std::marker::PhantomData;

use super::{Condition, Erased, Kernel, Local};
use crate::{Cause, Name};

#[derive(Clone)]
pub enum Body {
    Function { function: Erased<Option<Cause>>, pinned: bool },
    Kernel(Kernel),
}

/// What a constraint refers to: the systems made from a function, or those with a name or label.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum SystemLabel {
    Function(TypeId, Name),
    Text(Name),
}

#[derive(Clone)]
pub struct System {
    pub name: Name,
    pub id: TypeId,
    pub body: Body,
    pub conditions: Vec<Erased<bool>>,
    /// The first is that of its function.
    pub labels: Vec<SystemLabel>,
    pub before: Vec<SystemLabel>,
    pub after: Vec<SystemLabel>,
    pub stage: usize,
}

/// Any number of systems in order, with their constraints and conditions. Return it from a function
/// to hand out a feature as one thing; [`IntoSystems`] makes it.
#[derive(Clone, Default)]
#[must_use = "systems do nothing until a schedule or a world runs them"]
pub struct Systems(pub(crate) Vec<System>);

impl Systems {
    pub(crate) fn one(name: Name, id: TypeId, body: Body) -> Self {
        let labels = vec![SystemLabel::Function(id, name.clone())];
        let (conditions, before, after) = Default::default();
        Self(vec![System { name, id, body, conditions, labels, before, after, stage: 0 }])
    }

    fn each(mut self, change: impl FnMut(&mut System)) -> Self {
        self.0.iter_mut().for_each(change);
        self
    }
}

/// A plain function, a [`kernel`](macro@crate::kernel), [`Systems`], or a `Vec` or a tuple of up to 32 of those.
/// `M` only tells the implementations apart.
///
/// A closure may not change what it captures. Keep its state in a [`Local`], which is part of the
/// world, or use [`pinned`](crate::system::pinned).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be run as a system",
    note = "a per-entity function needs the `#[kernel]` attribute",
    note = "any other takes `Query`, `Res`, `ResMut`, `Local`, `Scratch`, `Commands`, `EventReader`, `EventWriter`, `Related`, `Index`, `Cached` or `Nearby` with a filter such as `With<T>`, and `&Executor`, or `&mut World` alone, and returns nothing or a `Result<(), E>` whose error is `Send + Sync`",
    note = "an observer also takes `On<E>`, or `OnAdd<T>` or its like for a single component",
    note = "the type in a `Res` derives `Resource`, not `Component`, and that in a `Local` needs `Default` and `Reflect`; a closure that changes what it captures needs `system::pinned`",
    note = "a tuple holds up to 32 systems, and can hold further tuples; to find which one is at fault, `add` them one at a time"
)]
pub trait IntoSystems<M>: Sized {
    /// Does the conversion.
    fn into_systems(self) -> Systems;

    /// Moves these ahead of `other`, if they are not there already.
    fn before<L>(self, other: impl IntoLabels<L>) -> Systems {
        let labels = other.into_labels();
        self.into_systems().each(|system| system.before.extend_from_slice(&labels))
    }

    /// Moves these behind `other`, if they are not there already. They also see its commands.
    fn after<L>(self, other: impl IntoLabels<L>) -> Systems {
        let labels = other.into_labels();
        self.into_systems().each(|system| system.after.extend_from_slice(&labels))
    }

    /// Gives these a label that `before` and `after` can refer to.
    fn label(self, label: impl Into<Name>) -> Systems {
        let label = SystemLabel::Text(label.into());
        self.into_systems().each(|system| system.labels.push(label.clone()))
    }

    /// Like [`label`](Self::label), and also replaces the function's name in messages and profiles.
    fn named(self, name: impl Into<Name>) -> Systems {
        let name = name.into();
        self.label(name.clone()).each(|system| system.name = name.clone())
    }

    /// Runs each of these only if `condition` holds just before it. Every condition of a system is
    /// called on every tick, even if another is false.
    fn run_if<C>(self, condition: impl Condition<C>) -> Systems {
        let condition = condition.erase();
        self.into_systems().each(|system| system.conditions.push(condition.clone()))
    }

    /// Runs these on the first run of the schedule, and then on every `period`th.
    ///
    /// # Panics
    /// If `period` is zero.
    #[track_caller]
    fn every(self, period: u32) -> Systems {
        // Its phase is registered under this name, which must not follow the layout of the library.
        let condition = Erased { name: "every".into(), ..every(period).erase() };
        self.into_systems().each(|system| system.conditions.push(condition.clone()))
    }
}

#[track_caller]
fn every(period: u32) -> impl Fn(Local<u32>) -> bool {
    assert!(period > 0, "`every` needs a period of at least one tick");
    move |mut phase| {
        let due = *phase == 0;
        *phase = if *phase < period - 1 { *phase + 1 } else { 0 };
        due
    }
}

impl IntoSystems<()> for Systems {
    fn into_systems(self) -> Systems {
        self
    }
}

pub struct Several<M>(PhantomData<M>);

#[diagnostic::do_not_recommend]
impl<S: IntoSystems<M>, M> IntoSystems<Several<Vec<M>>> for Vec<S> {
    fn into_systems(self) -> Systems {
        Systems(self.into_iter().flat_map(|systems| systems.into_systems().0).collect())
    }
}

macro_rules! tuple {
    ($($S:ident $M:ident $i:tt)+) => {
        impl<$($S: IntoSystems<$M>, $M),+> IntoSystems<Several<($($M,)+)>> for ($($S,)+) {
            fn into_systems(self) -> Systems {
                vec![$(self.$i.into_systems()),+].into_systems()
            }
        }
    };
    ([$($done:tt)*] $S:ident $M:ident $i:tt $($rest:tt)*) => {
        tuple!($($done)* $S $M $i);
        tuple!([$($done)* $S $M $i] $($rest)*);
    };
    ([$($done:tt)*]) => {};
}

tuple!([] S0 M0 0 S1 M1 1 S2 M2 2 S3 M3 3 S4 M4 4 S5 M5 5 S6 M6 6 S7 M7 7 S8 M8 8 S9 M9 9
    S10 M10 10 S11 M11 11 S12 M12 12 S13 M13 13 S14 M14 14 S15 M15 15 S16 M16 16 S17 M17 17 S18 M18 18 S19 M19 19 S20 M20 20
    S21 M21 21 S22 M22 22 S23 M23 23 S24 M24 24 S25 M25 25 S26 M26 26 S27 M27 27 S28 M28 28 S29 M29 29 S30 M30 30 S31 M31 31);

/// What `before` and `after` refer to: a label as text, or systems by their functions.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name a system",
    note = "give the system's function, or the text of a `label`"
)]
pub trait IntoLabels<M> {
    #[doc(hidden)]
    fn into_labels(self) -> Vec<SystemLabel>;
}

impl IntoLabels<()> for &str {
    fn into_labels(self) -> Vec<SystemLabel> {
        vec![SystemLabel::Text(self.to_owned().into())]
    }
}

#[diagnostic::do_not_recommend]
impl<S: IntoSystems<M>, M> IntoLabels<Several<M>> for S {
    fn into_labels(self) -> Vec<SystemLabel> {
        let systems = self.into_systems().0.into_iter();
        let mut labels: Vec<_> = systems.map(|mut system| system.labels.swap_remove(0)).collect();
        // Each system that is ordered against these gets a copy of the list.
        labels.dedup();
        labels
    }
}
