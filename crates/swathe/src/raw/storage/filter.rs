//! Which tables a query matches, and whether two queries can match the same one.

use super::{ComponentId, Table};

#[derive(Clone)]
pub enum Filter {
    /// The component is present, or with `false` absent.
    Has(ComponentId, bool),
    /// The same for a sparse component. A table matches if some of its rows might.
    Marked(ComponentId, bool),
    All(Vec<Filter>),
    Any(Vec<Filter>),
}

impl Filter {
    pub const ALWAYS: Self = Self::All(Vec::new());

    /// The condition that a component is present, or absent.
    pub fn has(component: ComponentId, sparse: bool, present: bool) -> Self {
        if sparse { Self::Marked(component, present) } else { Self::Has(component, present) }
    }

    /// Whether some row of a table could pass.
    pub fn matches(&self, table: &Table) -> bool {
        match self {
            Self::Marked(component, present) => !present || table.masks(*component).is_some(),
            Self::Has(component, present) => table.column_of(*component).is_some() == *present,
            Self::All(filters) => filters.iter().all(|filter| filter.matches(table)),
            Self::Any(filters) => filters.iter().any(|filter| filter.matches(table)),
        }
    }

    /// Whether one row of a table passes, sparse components included.
    pub fn matches_row(&self, table: &Table, row: usize) -> bool {
        match self {
            Self::Marked(component, present) => table.is_marked(*component, row) == *present,
            Self::Has(..) => self.matches(table),
            Self::All(filters) => filters.iter().all(|filter| filter.matches_row(table, row)),
            Self::Any(filters) => filters.iter().any(|filter| filter.matches_row(table, row)),
        }
    }

    /// Whether it states no condition at all.
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::All(filters) if filters.iter().all(Self::is_blank))
    }

    /// Whether any set of components that holds `component` passes both filters. Without
    /// `by_row`, sparse components keep nothing apart.
    pub fn overlaps(&self, other: &Self, component: ComponentId, by_row: bool) -> bool {
        satisfiable(vec![self, other], vec![(component, true)], by_row)
    }
}

/// Whether all of `left` can hold, given what is `known` to be present or absent.
fn satisfiable(mut left: Vec<&Filter>, mut known: Vec<(ComponentId, bool)>, by_row: bool) -> bool {
    // Choices wait until all that is certain is known, since that usually decides.
    let mut choices = Vec::new();
    while let Some(filter) = left.pop() {
        match filter {
            Filter::Marked(..) if !by_row => {}
            &(Filter::Has(id, present) | Filter::Marked(id, present)) => {
                if known.contains(&(id, !present)) {
                    return false;
                }
                known.push((id, present));
            }
            Filter::All(all) => left.extend(all),
            Filter::Any(_) => choices.push(filter),
        }
    }
    let Some(Filter::Any(options)) = choices.pop() else { return true };
    options
        .iter()
        .any(|option| satisfiable([&choices[..], &[option]].concat(), known.clone(), by_row))
}
