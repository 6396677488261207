//! The budget that routes and flow fields share. It counts work and never time, so a result comes in the same tick on every machine.

use swathe::prelude::*;

use super::search::Search;

/// Finds the paths of [`Route`](super::Route)s, the oldest request first, and keeps [`FlowField`](super::FlowField)s up to date, as a resource.
#[derive(Resource, Clone, Debug)]
#[resource(name = "swathe::Planner")]
pub struct Planner {
    /// The work for a tick, over all threads. A search that needs more goes on in the next. Scanning 64 cells is 1,
    /// a jump point is about 16, and a cell of a field about 7. The default, 500,000, finds some dozens of paths across a city.
    /// While a field is out of date, routes get half.
    pub budget: u64,
    pub(super) spent: u64,
    pub(super) round: u64,
    pub(super) lanes: Vec<Lane>,
}

#[derive(Reflect, Clone, Debug)]
pub struct Lane {
    pub entity: Entity,
    /// The fingerprint of the map when it began.
    pub map: u64,
    pub search: Search,
}

impl Default for Planner {
    fn default() -> Self {
        Self::new(500_000)
    }
}

impl Planner {
    /// One with this [`budget`](Self::budget).
    pub fn new(budget: u64) -> Self {
        Self { budget, spent: 0, round: 0, lanes: Vec::new() }
    }

    /// The work of the latest tick. It can pass the budget by the last step of each search and field, and by a new field.
    pub fn spent(&self) -> u64 {
        self.spent
    }
}
