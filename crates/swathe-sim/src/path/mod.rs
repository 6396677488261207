//! Paths over a weighted grid, flow fields, and agents that walk them without running into walls or one another.
//!
//! ```
//! use swathe::prelude::*;
//! use swathe_sim::motion::Position;
//! use swathe_sim::path::{self, Agent, Map, Planner, Route};
//!
//! let (mut world, mut map) = (World::new(), Map::new(10, 10)?);
//! map.fill((5, 0), (5, 7), Map::WALL);
//! let scout = world.spawn((Position(map.centre((1, 1))), Agent::new(0.4), Route::to(map.centre((8, 1)))));
//! world.insert_resource(map);
//! world.insert_resource(Planner::default());
//! world.insert_resource(Time::fixed(60));
//!
//! let mut schedule = Schedule::new().add(path::systems());
//! for _ in 0..600 {
//!     schedule.run(&mut world)?;
//! }
//! assert!(world.get::<Agent>(scout)?.has_arrived());
//! # Ok::<(), swathe_sim::Error>(())
//! ```

mod agent;
mod cell;
mod chase;
mod crowd;
mod flow;
mod follow;
mod map;
pub mod moving_ai;
mod planner;
mod route;
mod search;
mod spread;
mod walls;

pub use agent::Agent;
pub use cell::Cell;
pub use chase::Chase;
pub use flow::FlowField;
pub use follow::Follow;
pub use map::Map;
pub use planner::Planner;
pub use route::{Route, RouteStatus};
pub use search::{NoPath, Path};
use swathe::prelude::*;

use crate::motion;

/// [`guidance`], and then [`movement`]. They take the place of [`motion::systems`]. The world needs a [`Time`], a
/// [`Map`] for routes and fields, and a [`Planner`] for routes.
pub fn systems() -> Systems {
    (guidance(), movement()).into_systems()
}

/// Moves the goals of [`Chase`]s, plans [`Route`]s, updates [`FlowField`]s, and sets each follower's [`Goal`](motion::Goal) a little way ahead.
pub fn guidance() -> Systems {
    (
        chase::chase.named("swathe::retarget"),
        route::plan.named("swathe::plan"),
        flow::spread.named("swathe::spread"),
        follow::check_followers.named("swathe::check_followers"),
        route::follow_route.named("swathe::follow_route"),
        follow::follow_field.named("swathe::follow_field"),
    )
        .into_systems()
}

/// [`motion::systems`], with each [`Agent`] kept away from the others and out of walls.
pub fn movement() -> Systems {
    (
        motion::turn,
        motion::walk,
        crowd::survey.named("swathe::survey"),
        crowd::avoid.named("swathe::avoid"),
        walls::keep_out.named("swathe::keep_out"),
        motion::integrate,
        motion::carry,
    )
        .into_systems()
}
