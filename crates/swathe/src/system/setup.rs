//! How parameters say what they need, and how they get it.
//!
//! A parameter makes its requests to a [`Setup`] once. On each run it takes the same things, in the
//! same order, from a [`Supply`].

use std::any::{Any, TypeId};

use super::Subscription;
use crate::raw::access::{AccessBuilder, Grant, SystemAccess};
use crate::state::{Lease, Locals, Logs, Relations, StateRegistry, StateType, SystemKey};
use crate::world::{Queue, Trigger, TriggerKind};
use crate::{Error, Executor, Name, Resource, Result, World};

/// Memory that belongs to the schedule. A kernel has one for each share of its rows.
pub type Buffer = Box<dyn Any + Send + Sync>;

/// Takes the buffers of one parameter of a kernel, in the order of their rows, and empties them.
pub type Merge = fn(&mut dyn Iterator<Item = &mut Buffer>, Supply) -> Result;

pub type Prelude = fn(Supply) -> Result;

/// Looks at a parameter's buffer once its system has returned.
pub type Review = fn(&mut Buffer, &Name) -> Result;

/// A request for a buffer.
pub struct Outlet {
    pub new: fn() -> Buffer,
    /// What runs once the rows are done, and what that may touch.
    pub merge: Option<(Merge, SystemAccess)>,
}

/// What a function asks for, besides its access to the store.
#[derive(Default)]
pub struct Needs {
    pub outlets: Vec<Outlet>,
    /// Whether it can queue commands.
    pub defers: bool,
    /// What runs just before it, and what that may touch.
    pub preludes: Vec<(Prelude, SystemAccess)>,
    /// What it observes.
    pub(crate) triggers: Vec<TriggerKind>,
    pub readers: Vec<Subscription>,
    /// Each with the place of its buffer.
    pub reviews: Vec<(usize, Review)>,
    /// The types of the totals that it makes.
    pub totals: Vec<(TypeId, Name)>,
    pub leases: Vec<Lease>,
}

pub struct Setup<'a> {
    pub(crate) access: AccessBuilder<'a>,
    pub(crate) state: &'a mut StateRegistry,
    pub(crate) logs: &'a mut Logs,
    locals: &'a mut Locals,
    reserved: usize,
    pub(crate) system_key: SystemKey<'a>,
    pub(crate) needs: Needs,
}

impl<'a> Setup<'a> {
    pub(crate) fn new(world: &'a mut World, system: Name, system_key: SystemKey<'a>) -> Self {
        let World { store, state, logs, locals, deferred, .. } = world;
        let (access, reserved) = (AccessBuilder::new(store, system), deferred.reserved);

        Self { access, state, logs, locals, reserved, system_key, needs: Needs::default() }
    }

    pub(crate) fn resource<T: Resource>(&mut self, write: bool) {
        let cell = self.state.cell_of::<T>(self.access.cells());
        self.access.cell(cell, write);
    }

    /// Requests a cell of the world that no other living system has.
    pub(crate) fn local(&mut self, kind: StateType) -> Result<usize> {
        let lease = self.locals.lease(
            self.state,
            self.access.cells(),
            self.system_key,
            self.needs.leases.len(),
            Some(kind),
        )?;
        let cell = lease.cell();
        self.access.cell(cell, true);
        self.needs.leases.push(lease);
        Ok(cell)
    }

    pub(crate) fn buffer<T: Default + Send + Sync + 'static>(&mut self) {
        self.needs.outlets.push(Outlet { new: || Box::new(T::default()), merge: None });
    }

    /// A buffer that starts as `new` makes it, and goes to `review` after each call.
    pub(crate) fn reviewed(&mut self, new: fn() -> Buffer, review: Review) {
        self.needs.reviews.push((self.needs.outlets.len(), review));
        self.needs.outlets.push(Outlet { new, merge: None });
    }

    /// A buffer that goes to `merge`, which gets what `request` asks for.
    pub(crate) fn merged<T: Default + Send + Sync + 'static>(
        &mut self,
        merge: Merge,
        request: impl FnOnce(&mut AccessBuilder) -> Result,
    ) -> Result {
        let merge = Some((merge, self.apart(request)?));
        self.needs.outlets.push(Outlet { new: || Box::new(T::default()), merge });
        Ok(())
    }

    pub(crate) fn prelude(
        &mut self,
        prelude: Prelude,
        request: impl FnOnce(&mut AccessBuilder) -> Result,
    ) -> Result {
        let access = self.apart(request)?;
        self.needs.preludes.push((prelude, access));
        Ok(())
    }

    fn apart(
        &mut self,
        request: impl FnOnce(&mut AccessBuilder) -> Result,
    ) -> Result<SystemAccess> {
        let mut access = self.access.another();
        request(&mut access)?;
        access.finish(None, |_| Ok(None))
    }

    pub(crate) fn queue(&mut self) {
        self.buffer::<Queue>();
        self.needs.defers = true;
    }

    pub(crate) fn reserved(&mut self) {
        self.access.cell(self.reserved, true);
    }

    pub(crate) fn finish(mut self, rows: Option<usize>) -> Result<(SystemAccess, Needs)> {
        let leases = &mut self.needs.leases;
        let access = self.access.finish(rows, |cells| {
            leases.push(self.locals.lease(
                self.state,
                cells,
                self.system_key,
                leases.len(),
                None,
            )?);
            Ok(leases.last().map(Lease::cell))
        })?;
        Ok((access, self.needs))
    }
}

pub struct Supply<'w> {
    pub(crate) grant: Grant<'w>,
    pub(crate) executor: &'w Executor,
    pub(crate) relations: &'w Relations,
    pub(crate) buffers: std::slice::IterMut<'w, Buffer>,
    pub(crate) trigger: Option<&'w Trigger<'w>>,
}

impl<'w> Supply<'w> {
    #[inline]
    pub(crate) fn trigger(&self) -> &'w Trigger<'w> {
        self.trigger.expect("a schedule refuses observers")
    }

    #[inline]
    pub(crate) fn buffer<T: 'static>(&mut self) -> &'w mut T {
        contents(self.buffers.next().expect("a buffer that was asked for"))
    }

    #[cold]
    pub(crate) fn missing<T>(&self) -> Error {
        let system = Some(self.grant.system().clone());
        Error::MissingResource { resource: Name::of::<T>(), system }
    }
}

#[inline]
pub fn contents<T: 'static>(buffer: &mut Buffer) -> &mut T {
    buffer.downcast_mut().expect("a buffer keeps its type")
}
