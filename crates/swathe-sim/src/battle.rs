//! Two armies that march on each other for ever, made of [`motion`] and [`combat`].
//!
//! ```
//! use swathe::prelude::*;
//! use swathe_sim::battle::{self, Battle};
//!
//! let mut world = World::new();
//! battle::deploy(&mut world, 1000, 7)?;
//! let mut schedule = Schedule::new().add(battle::systems());
//! for _ in 0..300 {
//!     schedule.run(&mut world)?;
//! }
//! assert!(world.resource::<Battle>()?.fallen.iter().all(|&fallen| fallen > 0));
//! # Ok::<(), swathe_sim::Error>(())
//! ```

use swathe::prelude::*;

use crate::Result;
use crate::combat::{
    self, Died, Harms, Heals, Health, Orders, Roster, Sight, Target, Team, Weapon,
};
use crate::grid::Space;
use crate::motion::{self, Goal, Heading, Position, Velocity, Walker};

/// The ground for each unit.
const AREA: f32 = 4.0;
const SIGHT: f32 = 12.0;
/// One unit in this many is a tower, and one a healer.
const STATIC_EVERY: usize = 200;

/// The field and the score, as a resource.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
#[resource(name = "swathe::Battle")]
#[non_exhaustive]
pub struct Battle {
    /// The corner of the field, which is centred on the origin. Team 0 comes from negative X.
    pub corner: Vec2,
    /// How many of each team have died.
    pub fallen: [u64; 2],
    random: Random,
}

/// The health of all of each team, as a resource that [`tally`] writes.
#[derive(Resource, Total, Clone, Copy, Debug, PartialEq)]
#[resource(name = "swathe::Strength")]
pub struct Strength(pub [f32; 2]);

impl Battle {
    /// The direction along X in which a team marches.
    fn forward(team: Team) -> f32 {
        if team.0 == 0 { 1.0 } else { -1.0 }
    }

    /// A place on a team's side, from `near` to `far` of the way from the middle to its edge.
    fn place(&self, team: Team, (near, far): (f32, f32), random: &mut Random) -> Position {
        let x = -Self::forward(team) * self.corner.x * random.between(near, far);
        Position(Vec3::new(x, 0.0, self.corner.y * random.between(-1.0, 1.0)))
    }

    fn soldier(&self, team: Team, depth: (f32, f32), mut random: Random) -> impl Bundle + use<> {
        let (position, forward) = (self.place(team, depth, &mut random), Self::forward(team));
        let march_to = position.0.with_x(forward * self.corner.x);
        let walker = Walker { speed: random.between(4.0, 6.0), turn_rate: 4.0 };
        let (range, period) = (random.between(6.0, 10.0), random.between(0.8, 1.2));
        let weapon = Weapon {
            range,
            damage: 25.0,
            shot_speed: 30.0,
            hit_radius: 1.5,
            period,
            cooldown: 0.0,
        };
        (
            (position, Velocity::default(), Heading(Vec2::X * forward), walker, Goal::default()),
            (team, Health { now: 100.0, full: 100.0 }, weapon),
            (Sight(SIGHT), Target::default(), Orders { march_to, engage_at: range * 0.9 }),
        )
    }
}

/// Spawns `count` units in two armies, and inserts the resources that [`systems`] needs.
pub fn deploy(world: &mut World, count: usize, seed: u64) -> Result {
    // The front is twice as long as the field is deep.
    let half_depth = (count as f32 * AREA / 8.0).sqrt().max(SIGHT);
    let (corner, random) = (Vec2::new(half_depth, 2.0 * half_depth), Random::new(seed));
    let battle = Battle { corner, fallen: [0; 2], random: random.key(2) };
    for (team, count) in [(Team(0), count.div_ceil(2)), (Team(1), count / 2)] {
        let unit = |index: usize| random.key(team.0.into()).key(index as u64);
        let place = |index| battle.place(team, (0.02, 0.5), &mut unit(index));
        let each = count / STATIC_EVERY;
        let (harms, heals) = (Harms { radius: 6.0, rate: 30.0 }, Heals { radius: 6.0, rate: 10.0 });
        world.try_spawn_batch((0..each).map(|index| (place(index), team, harms)))?;
        world.try_spawn_batch((each..2 * each).map(|index| (place(index), team, heals)))?;
        let soldier = |index| battle.soldier(team, (0.02, 1.0), unit(index));
        world.try_spawn_batch((2 * each..count).map(soldier))?;
    }
    world.insert_resource(Roster::new(Space::bounded(-corner, corner)?, SIGHT / 2.0)?);
    world.insert_resource(battle);
    world.insert_resource(Time::fixed(60));
    Ok(())
}

/// A tick of the battle.
pub fn systems() -> Systems {
    (combat::systems(motion::systems()), tally, reinforce).into_systems()
}

/// Adds up the [`Strength`].
#[kernel]
pub fn tally(health: &Health, team: &Team, mut strength: Reduce<Strength>) {
    let health = if health.now > 0.0 { health.now } else { 0.0 };
    strength.add(Strength(if team.0 == 0 { [health, 0.0] } else { [0.0, health] }));
}

/// Sends in a soldier from the rear for each that dies.
pub fn reinforce(
    mut deaths: EventReader<Died>,
    mut battle: ResMut<Battle>,
    mut commands: Commands,
) {
    for death in deaths.read().filter(|death| death.team.0 < 2) {
        let fallen = &mut battle.fallen[usize::from(death.team.0)];
        *fallen = fallen.saturating_add(1);
        commands.spawn(battle.soldier(death.team, (0.95, 1.0), battle.random.entity(death.entity)));
    }
}
