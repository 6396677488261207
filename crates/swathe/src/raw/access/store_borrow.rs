//! Lets several systems use one store at once, after checking that they cannot meet.
//!
//! The checks are made when a [`Fusion`] or some [`DisjointJobs`] are built, and not on every run.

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
    /// The query of each kernel's rows.
    queries: Vec<usize>,
    rows: AccessSet,
    shared: AccessSet,
}

impl Fusion {
    /// The tag of a conflict is the place of the earlier kernel.
    pub fn push(&mut self, store: &Store, kernel: &SystemAccess) -> Result<(), Conflict> {
        for access in [self.kernels.first().unwrap_or(kernel), kernel] {
            assert!(access.is_of(store), "kernels of two worlds");
        }
        assert!(
            kernel.shared_accesses().iter().all(|used| !used.write),
            "a kernel writes only rows"
        );
        let query = kernel.0.rows.expect("a kernel has rows");
        let conflict = self.rows.conflict(store, kernel.shared_accesses());
        if let Some(conflict) =
            conflict.or_else(|| self.shared.conflict(store, kernel.row_accesses()))
        {
            return Err(conflict);
        }
        self.rows.add(kernel.row_accesses(), self.kernels.len());
        self.shared.add(kernel.shared_accesses(), self.kernels.len());
        self.kernels.push(kernel.clone());
        self.queries.push(query);
        Ok(())
    }

    /// The components of all the kernels' rows, and the sum of their sizes.
    pub fn components(&self, store: &Store) -> (Vec<ComponentId>, usize) {
        let accesses = self.kernels.iter().flat_map(SystemAccess::row_accesses);
        let components = accesses.filter_map(|used| match used.subject {
            Subject::Component(id) => Some(id),
            Subject::Cell(_) => None,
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
    /// Whether [`download`](Self::download) may have anything to do.
    #[inline(always)]
    pub fn is_mirrored(self) -> bool {
        !self.store.tables.mirrored.is_empty()
    }

    /// Downloads what a kernel uses, which a tile would do otherwise, though with a panic in place of an error.
    pub fn download(self, kernel: usize) -> Result {
        self.kernels[kernel].download(self.store)
    }

    /// Starts a run of a kernel. Kernels have to be started in their order.
    #[inline]
    pub fn open_window(self, kernel: usize) {
        self.kernels[kernel].open_window(self.store);
    }

    /// What a kernel's other parameters are taken from, by its place in the fusion.
    #[inline]
    pub fn grant(self, kernel: usize) -> Grant<'w> {
        // SAFETY: `StoreBorrow::tiler` checked their access for `'w`. They only read, and by the fusion's
        // invariant no tile writes what they read.
        unsafe { Grant::new(self.store, &self.kernels[kernel]) }
    }
}

/// Jobs that can run at the same time: no access of one conflicts with one of another.
#[derive(Default)]
pub struct DisjointJobs {
    jobs: Vec<Vec<SystemAccess>>,
    access_set: AccessSet,
    first: Option<SystemAccess>,
}

impl DisjointJobs {
    /// # Panics
    /// If the job conflicts with one that was pushed before.
    pub fn push(&mut self, store: &Store, job: Vec<SystemAccess>) {
        for access in self.first.iter().chain(&job) {
            assert!(access.is_of(store), "systems of two worlds");
        }
        for access in &job {
            assert!(
                self.access_set.conflict(store, access.accesses()).is_none(),
                "the systems conflict"
            );
        }
        job.iter().for_each(|access| self.access_set.add(access.accesses(), 0));
        self.first = self.first.take().or_else(|| job.first().cloned());
        self.jobs.push(job);
    }

    /// A borrow for each job.
    pub fn borrows<'w>(&'w self, store: &'w mut Store) -> Result<Vec<StoreBorrow<'w>>> {
        self.jobs.iter().flatten().try_for_each(|access| access.refresh(store))?;
        Ok(self.jobs.iter().map(|job| StoreBorrow(Reach::Job(store, job))).collect())
    }
}

/// The right to run systems on a store, one at a time.
pub struct StoreBorrow<'w>(Reach<'w>);

enum Reach<'w> {
    Everything(&'w mut Store),
    /// The systems of one of some disjoint jobs. Their queries are fresh.
    Job(&'w Store, &'w [SystemAccess]),
}

impl<'w> StoreBorrow<'w> {
    /// Borrows everything, for systems that run one after another.
    #[inline]
    pub fn whole(store: &'w mut Store) -> Self {
        Self(Reach::Everything(store))
    }

    /// The store itself.
    ///
    /// # Panics
    /// Unless it borrows everything.
    pub fn store(&mut self) -> &mut Store {
        let Reach::Everything(store) = &mut self.0 else { panic!("other jobs have the store too") };
        store
    }

    /// After this the systems are of this store, their queries are fresh, and only this borrow can
    /// reach what they write or write what they read.
    #[inline]
    fn check(&mut self, wanted: &[SystemAccess]) -> Result<&Store> {
        match &mut self.0 {
            Reach::Everything(store) => {
                wanted.iter().try_for_each(|access| access.refresh(store))?;
                Ok(store)
            }
            Reach::Job(store, job) => {
                let held =
                    |access: &SystemAccess| job.iter().any(|held| Arc::ptr_eq(&held.0, &access.0));
                assert!(wanted.iter().all(held), "the system is of another job");
                Ok(store)
            }
        }
    }

    /// Starts a run of a system. Fails for one of another store, and panics for one of another job.
    #[inline]
    pub fn grant<'a>(&'a mut self, access: &'a SystemAccess) -> Result<Grant<'a>> {
        let store = self.check(std::slice::from_ref(access))?;
        if access.watches() {
            access.download(store)?;
        }
        access.open_window(store);
        // SAFETY: the access is checked, and the grant borrows `self`.
        Ok(unsafe { Grant::new(store, access) })
    }

    /// Lends the rows of fused kernels, and what else they read. It refuses what `grant` does.
    #[inline]
    pub fn tiler<'a>(&'a mut self, fusion: &'a Fusion) -> Result<(Tiler<'a>, Reads<'a>)> {
        let store = self.check(&fusion.kernels)?;
        // SAFETY: the queries are checked, both results borrow `self`, and by the fusion's
        // invariant they do not conflict with each other.
        let tiler = unsafe {
            Tiler::new(
                store,
                &store.queries.all,
                &fusion.queries,
                Windows::Kernels(&fusion.kernels),
            )
        };
        Ok((tiler, Reads { store, kernels: &fusion.kernels }))
    }

    /// Keeps what had changed for a system that was skipped after its grant, so that its next run sees it.
    #[cold]
    pub fn skip(&mut self, access: &SystemAccess) -> Result {
        access.close_window(self.check(std::slice::from_ref(access))?);
        Ok(())
    }

    /// How many entities and bytes a system covers, for the profile.
    pub fn extent(&mut self, access: &SystemAccess) -> Result<Extent> {
        Ok(access.extent(self.check(std::slice::from_ref(access))?))
    }
}
