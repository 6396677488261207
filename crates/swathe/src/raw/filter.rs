//! Which tables a query matches, and whether two queries can match the same one.

use super::registry::ComponentId;
use super::table::Table;

#[derive(Clone)]
pub enum Filter {
    /// The component is present, or with `false` absent.
    Has(ComponentId, bool),
    All(Vec<Filter>),
    Any(Vec<Filter>),
}

impl Filter {
    pub const ALWAYS: Self = Self::All(Vec::new());

    pub fn matches(&self, table: &Table) -> bool {
        match self {
            Self::Has(component, present) => table.column_of(*component).is_some() == *present,
            Self::All(filters) => filters.iter().all(|filter| filter.matches(table)),
            Self::Any(filters) => filters.iter().any(|filter| filter.matches(table)),
        }
    }
}
