//! Lets several systems use one store at once, after checking that they cannot meet.
//!
//! The checks are made when a [`Fusion`] or a [`DisjointJobs`] is built, and not on every run.

use std::sync::Arc;

use super::{AccessSet, Conflict, Extent, Grant, Subject, SystemAccess, Tiler, Windows};
use crate::Result;
use crate::raw::storage::{ComponentId, Store};

/// Kernels that can take turns on one tile while other threads do the same on others.
///
/// Apart from their rows they only read, and nothing that they read that way is written as a row.
#[derive(Default)]
pub struct Fusion {
    kernels: Vec<SystemAccess>,
    /// The plan of each kernel's rows.
    plans: Vec<usize>,
    rows: AccessSet,
    shared: AccessSet,
}

impl Fusion {
    /// The tag of a clash is the place of the earlier kernel.
    pub fn push(&mut self, store: &Store, kernel: &SystemAccess) -> Result<(), Conflict> {
        for claims in [self.kernels.first().unwrap_or(kernel), kernel] {
            assert!(claims.is_of(store), "kernels of two worlds");
        }
        assert!(kernel.shared_uses().iter().all(|used| !used.write), "a kernel writes only rows");
        let plan = kernel.0.rows.expect("a kernel has rows");
        let clash = self.rows.clash(store, kernel.shared_uses());
        if let Some(clash) = clash.or_else(|| self.shared.clash(store, kernel.row_uses())) {
            return Err(clash);
        }
        self.rows.add(kernel.row_uses(), self.kernels.len());
        self.shared.add(kernel.shared_uses(), self.kernels.len());
        self.kernels.push(kernel.clone());
        self.plans.push(plan);
        Ok(())
    }

    /// The components of all the kernels' rows, and the sum of their sizes.
    pub fn components(&self, store: &Store) -> (Vec<ComponentId>, usize) {
        let uses = self.kernels.iter().flat_map(SystemAccess::row_uses);
        let components = uses.filter_map(|used| match used.subject {
            Subject::Component(id) => Some(id),
            Subject::Slot(_) => None,
        });
        let components: std::collections::BTreeSet<_> = components.collect();
        let bytes =
            components.iter().map(|&id| store.registry.descriptor(id).layout().size()).sum();
        (components.into_iter().collect(), bytes)
    }
}

/// What the kernels of a running [`Fusion`] read besides their rows.
#[derive(Clone, Copy)]
pub struct Reads<'w> {
    store: &'w Store,
    kernels: &'w [SystemAccess],
}

impl<'w> Reads<'w> {
    /// Whether [`fetch`](Self::fetch) may have anything to do.
    #[inline(always)]
    pub fn is_mirrored(self) -> bool {
        !self.store.tables.mirrored.is_empty()
    }

    /// Fetches what a kernel uses, which a tile would do otherwise, though with a panic in place of an error.
    pub fn fetch(self, kernel: usize) -> Result {
        self.kernels[kernel].fetch(self.store)
    }

    /// Starts a run of a kernel. Kernels have to be started in their order.
    #[inline]
    pub fn open_window(self, kernel: usize) {
        self.kernels[kernel].open_window(self.store);
    }

    #[inline]
    pub fn grant(self, kernel: usize) -> Grant<'w> {
        // SAFETY: `StoreBorrow::sweep` admitted the claims for `'w`. They only read, and by the fusion's
        // invariant no tile writes what they read.
        unsafe { Grant::new(self.store, &self.kernels[kernel]) }
    }
}

/// Jobs that can run at the same time: no claims of one conflict with those of another.
#[derive(Default)]
pub struct DisjointJobs {
    jobs: Vec<Vec<SystemAccess>>,
    ledger: AccessSet,
    first: Option<SystemAccess>,
}

impl DisjointJobs {
    /// # Panics
    /// If the job conflicts with one in the wave.
    pub fn push(&mut self, store: &Store, job: Vec<SystemAccess>) {
        for claims in self.first.iter().chain(&job) {
            assert!(claims.is_of(store), "systems of two worlds");
        }
        for claims in &job {
            assert!(self.ledger.clash(store, claims.uses()).is_none(), "the systems conflict");
        }
        job.iter().for_each(|claims| self.ledger.add(claims.uses(), 0));
        self.first = self.first.take().or_else(|| job.first().cloned());
        self.jobs.push(job);
    }

    /// A permit for each job.
    pub fn permits<'w>(&'w self, store: &'w mut Store) -> Result<Vec<StoreBorrow<'w>>> {
        self.jobs.iter().flatten().try_for_each(|claims| claims.refresh(store))?;
        Ok(self.jobs.iter().map(|job| StoreBorrow(Reach::Job(store, job))).collect())
    }
}

/// The right to use claims, one at a time.
pub struct StoreBorrow<'w>(Reach<'w>);

enum Reach<'w> {
    Everything(&'w mut Store),
    /// The claims of one job of a wave. Their plans are fresh.
    Job(&'w Store, &'w [SystemAccess]),
}

impl<'w> StoreBorrow<'w> {
    #[inline]
    pub fn whole(store: &'w mut Store) -> Self {
        Self(Reach::Everything(store))
    }

    /// After this the claims are of this store, their plans are fresh, and only this permit can
    /// reach what they write or write what they read.
    #[inline]
    fn admit(&mut self, wanted: &[SystemAccess]) -> Result<&Store> {
        match &mut self.0 {
            Reach::Everything(store) => {
                wanted.iter().try_for_each(|claims| claims.refresh(store))?;
                Ok(store)
            }
            Reach::Job(store, job) => {
                let held =
                    |claims: &SystemAccess| job.iter().any(|held| Arc::ptr_eq(&held.0, &claims.0));
                assert!(wanted.iter().all(held), "the claims are of another job");
                Ok(store)
            }
        }
    }

    #[inline]
    pub fn grant<'a>(&'a mut self, claims: &'a SystemAccess) -> Result<Grant<'a>> {
        let store = self.admit(std::slice::from_ref(claims))?;
        if claims.watches() {
            claims.fetch(store)?;
        }
        claims.open_window(store);
        // SAFETY: the claims are admitted, and the grant borrows the permit.
        Ok(unsafe { Grant::new(store, claims) })
    }

    #[inline]
    pub fn sweep<'a>(&'a mut self, fusion: &'a Fusion) -> Result<(Tiler<'a>, Reads<'a>)> {
        let store = self.admit(&fusion.kernels)?;
        // SAFETY: the plans are admitted, both results borrow the permit, and by the fusion's
        // invariant they do not conflict with each other.
        let sweep = unsafe {
            Tiler::new(store, &store.plans.all, &fusion.plans, Windows::Kernels(&fusion.kernels))
        };
        Ok((sweep, Reads { store, kernels: &fusion.kernels }))
    }

    /// Keeps what was news to a system that was skipped after its grant, so that its next run sees it.
    #[cold]
    pub fn skip(&mut self, claims: &SystemAccess) -> Result {
        claims.close_window(self.admit(std::slice::from_ref(claims))?);
        Ok(())
    }

    pub fn extent(&mut self, claims: &SystemAccess) -> Result<Extent> {
        Ok(claims.extent(self.admit(std::slice::from_ref(claims))?))
    }
}
