//! x

use std::any::TypeId;
use std::borrow::Cow;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::Store;
use crate::raw::storage::{
    CachedQuery, ComponentId, DynamicTerm, Filter, OwnedQuery, QueryRef, QueryType, Term,
};
use crate::raw::types::StorageKind;
use crate::{Error, Name, Result};

impl Store {
    /// The number of the plan for a query.
    #[inline]
    pub fn plan(&mut self, ty: QueryType) -> Result<usize> {
        match self.plans.by_type.get(&ty.id) {
            Some(&number) => Ok(number),
            None => self.add_plan(ty),
        }
    }

    #[cold]
    fn add_plan(&mut self, ty: QueryType) -> Result<usize> {
        let plan = CachedQuery::new(ty, &mut |component| self.registry.register(component))?;
        let number = self.push_plan(plan)?;
        self.plans.by_type.insert(ty.id, number);
        Ok(number)
    }

    pub(in crate::raw) fn push_plan(&mut self, plan: CachedQuery) -> Result<usize> {
        if let Some(component) = plan.aliased() {
            let component = self.registry.descriptor(component).type_name();
            return Err(Error::Aliasing { query: Name::from(plan.name), component });
        }
        let mut written =
            plan.values().filter(|&(_, write)| write).map(|(id, _)| self.registry.descriptor(id));
        if let Some(descriptor) = written.find(|descriptor| descriptor.relationship().is_some()) {
            return Err(Error::ReadOnly { component: descriptor.type_name() });
        }
        drop(written);
        self.plans.all.push(plan);
        Ok(self.plans.all.len() - 1)
    }

    #[inline]
    pub(in crate::raw) fn refresh_plan(&mut self, number: usize) {
        self.tables.retire_idle();
        let plan = &mut self.plans.all[number];
        if !plan.is_fresh(&self.tables) {
            plan.refresh(&self.tables);
        }
    }

    /// A fresh plan for a query that only reads: the cached one if it will do, or else a new one.
    pub(in crate::raw) fn shared_plan(&self, ty: QueryType) -> QueryRef<'_> {
        let mut plan = match self.plans.by_type.get(&ty.id) {
            Some(&number) => Cow::Borrowed(&self.plans.all[number]),
            None => {
                let plan = CachedQuery::new(ty, &mut |component| Ok(self.registry.find(component)));
                Cow::Owned(plan.expect("looking a component up cannot fail"))
            }
        };
        if !plan.is_fresh(&self.tables) {
            plan.to_mut().refresh(&self.tables);
        }
        match plan {
            Cow::Borrowed(plan) => QueryRef::Borrowed(plan),
            Cow::Owned(plan) => QueryRef::Owned(OwnedQuery(ManuallyDrop::new(Arc::new(plan)))),
        }
    }

    #[inline]
    pub fn dynamic_plan(&mut self, terms: Vec<(ComponentId, DynamicTerm)>) -> Result<usize> {
        if let Some(&number) = self.plans.by_terms.get(&terms) {
            return Ok(number);
        }
        let (mut slots, mut filters) = (Vec::new(), Vec::new());
        for &(component, term) in &terms {
            let sparse = self.registry.descriptor(component).storage() == StorageKind::Sparse;
            if let DynamicTerm::Data { write, .. } = term {
                slots.push(Term::Column { component, write });
            }
            if !matches!(term, DynamicTerm::Data { required: false, .. }) {
                filters.push(Filter::has(component, sparse, term != DynamicTerm::Without));
            }
        }
        let number = self.push_plan(CachedQuery::of(
            TypeId::of::<DynamicTerm>(),
            "DynamicQuery",
            slots,
            Filter::All(filters),
        ))?;
        self.plans.by_terms.insert(terms, number);
        Ok(number)
    }
}
