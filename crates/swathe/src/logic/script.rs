//! A component that holds logic of any type.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use super::{Context, Logic};
use crate::raw::types::{ByBlock, Whole, reflect_as_leaf};
use crate::reflect::{Data, Decoder, Describe, Encoder, Fault, Remap, Schema, Shape};
use crate::{Component, Reflect, Result};

trait Boxed: Logic {
    fn boxed_clone(&self) -> Box<dyn Boxed>;
    fn write(&self, out: &mut Encoder);
    fn remap_ids(&mut self, map: Remap);
    fn bytes(&self) -> usize;
}

impl<L: Logic + Reflect + Clone> Boxed for L {
    fn boxed_clone(&self) -> Box<dyn Boxed> {
        Box::new(self.clone())
    }

    fn write(&self, out: &mut Encoder) {
        self.encode(out);
    }

    fn remap_ids(&mut self, map: Remap) {
        self.remap(map);
    }

    fn bytes(&self) -> usize {
        size_of::<L>() + self.heap()
    }
}

type Read = fn(&mut Decoder) -> Result<Box<dyn Boxed>, Fault>;
type Kinds = BTreeMap<Arc<str>, (Describe, Read)>;

/// Which type a name stands for is a fact about the program, and not about one world. It only grows.
static KINDS: RwLock<Kinds> = RwLock::new(BTreeMap::new());

/// The length of `KINDS`, which a schema can read without the lock.
static COUNT: AtomicUsize = AtomicUsize::new(0);

fn kinds() -> RwLockReadGuard<'static, Kinds> {
    KINDS.read().unwrap_or_else(PoisonError::into_inner)
}

/// A component that holds any [`Logic`]. One [`update`](crate::logic::update) runs them all, type by type.
/// To files and tools it looks like an enum, with a variant for each type.
pub struct Script {
    kind: Arc<str>,
    logic: Box<dyn Boxed>,
}

impl Script {
    /// Boxes a value whose type derives `Clone`, and `Reflect` or `Component`.
    pub fn new<L: Logic + Reflect + Clone>(logic: L) -> Self {
        Self { kind: Self::kind_of::<L>(), logic: Box::new(logic) }
    }

    /// Lets files hold scripts of a type, in every world of this process. `new` does so too.
    pub fn register<L: Logic + Reflect + Clone>() {
        Self::kind_of::<L>();
    }

    fn kind_of<L: Logic + Reflect + Clone>() -> Arc<str> {
        let name = L::stable_name();
        let known = kinds().get_key_value(&*name).map(|kind| kind.0.clone());
        known.unwrap_or_else(|| {
            let read: Read = |input| {
                input.spend(size_of::<L>()).and_then(|()| Ok(Box::new(L::decode(input)?) as _))
            };
            let mut kinds = KINDS.write().unwrap_or_else(PoisonError::into_inner);
            kinds.insert((*name).into(), (Schema::add::<L>, read));
            COUNT.store(kinds.len(), Ordering::Release);
            name.into()
        })
    }

    /// The value, if it is an `L`.
    pub fn get<L: Logic>(&self) -> Option<&L> {
        <dyn Any>::downcast_ref(&*self.logic)
    }

    /// The value, if it is an `L`.
    pub fn get_mut<L: Logic>(&mut self) -> Option<&mut L> {
        <dyn Any>::downcast_mut(&mut *self.logic)
    }
}

impl Clone for Script {
    fn clone(&self) -> Self {
        Self { kind: self.kind.clone(), logic: self.logic.boxed_clone() }
    }
}

impl Logic for Script {
    fn update(&mut self, context: &mut Context) -> Result {
        self.logic.update(context)
    }

    fn kind(&self) -> &str {
        &self.kind
    }
}

reflect_as_leaf!(Script, "swathe::Script");

impl Component for Script {
    type Storage = Whole;
    type Tracking = ByBlock;
}

impl Data for Script {
    fn cloner() -> Option<fn(&Self) -> Self> {
        Some(Self::clone)
    }

    #[inline]
    fn shape(schema: &mut Schema) -> Shape {
        let kinds = kinds().clone();
        schema.grows = Some((&COUNT, kinds.len()));
        Shape::Named(
            kinds
                .iter()
                .map(|(name, (describe, _))| (name.to_string(), describe(schema)))
                .collect(),
        )
    }

    fn encode(&self, out: &mut Encoder) {
        out.text(&self.kind);
        out.item(|out| self.logic.write(out));
    }

    #[inline]
    fn decode(input: &mut Decoder) -> Result<Self, Fault> {
        let name = input.text()?;
        let known = kinds().get_key_value(name).map(|(kind, (_, read))| (kind.clone(), *read));
        let (kind, read) = known
            .ok_or_else(|| format!("the script {name:?} is not known; see `Script::register`"))?;
        Ok(Self { kind, logic: input.item(read)? })
    }

    fn remap(&mut self, map: Remap) {
        self.logic.remap_ids(map);
    }

    fn heap(&self) -> usize {
        self.logic.bytes()
    }
}
