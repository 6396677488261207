//! What a system reads and writes, declared once and checked once.
//!
//! A [`Grant`] turns claims into references, and gives out nothing that was not claimed.

use std::any::TypeId;

use super::fetch::QueryData;
use super::plan::QueryType;
use super::store::{Store, StoreId};
use super::sweep::Sweep;
use crate::{Error, Name, Resource, Result};

pub struct Claims {
    store: StoreId,
    system: Name,
    /// The numbers of the resources that are read.
    resources: Vec<usize>,
    /// The plans that are run tile by tile.
    rows: Vec<usize>,
}

/// Adds to the claims of a system.
pub struct Claimer<'a> {
    store: &'a mut Store,
    claims: Claims,
}

impl<'a> Claimer<'a> {
    pub(crate) fn new(store: &'a mut Store, system: Name) -> Self {
        let claims = Claims { store: store.id, system, resources: Vec::new(), rows: Vec::new() };
        Self { store, claims }
    }

    pub(crate) fn resource<T: Resource>(&mut self) {
        self.claims.resources.push(self.store.resources.number(TypeId::of::<T>()));
    }

    pub(crate) fn rows<D: QueryData + 'static>(&mut self) -> Result {
        self.claims.rows.push(self.store.plan(QueryType::of::<D, ()>())?);
        Ok(())
    }

    pub(crate) fn finish(self) -> Claims {
        self.claims
    }
}

/// Gives out what was claimed, in the order that it was claimed.
#[derive(Clone)]
pub struct Grant<'w> {
    store: &'w Store,
    claims: &'w Claims,
    next: usize,
}

impl Store {
    #[inline]
    pub fn grant<'w>(&'w mut self, claims: &'w Claims) -> Result<(Grant<'w>, Sweep<'w>)> {
        if claims.store != self.id {
            return Err(Error::WrongWorld { user: claims.system.clone() });
        }
        claims.rows.iter().for_each(|&plan| self.refresh_plan(plan));
        // SAFETY: the plans are fresh, the store is borrowed, and the grant reaches no component.
        let sweep = unsafe { Sweep::new(&self.tables, &self.plans.all, &claims.rows) };
        Ok((Grant { store: self, claims, next: 0 }, sweep))
    }
}

impl<'w> Grant<'w> {
    #[inline]
    pub(crate) fn resource<T: Resource>(&mut self) -> Result<&'w T> {
        let number = self.claims.resources[self.next];
        self.next += 1;
        // SAFETY: the store is borrowed for `'w`, and no claim writes a resource.
        unsafe { self.store.resources.get(number) }.ok_or_else(|| Error::MissingResource {
            resource: Name::of::<T>(),
            system: Some(self.claims.system.clone()),
        })
    }
}
