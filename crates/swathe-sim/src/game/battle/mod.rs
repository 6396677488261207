//! Two armies that march on each other for ever, made of [`path`] and [`combat`].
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

mod hunt;
mod terrain;

pub use hunt::Hunt;
use swathe::prelude::*;
pub use terrain::Barriers;

use crate::Result;
use crate::combat::{self, Died, Harms, Heals, Health, Orders, Sight, Target, Team, Weapon};
use crate::error::require;
use crate::motion::{Goal, Heading, Position, Velocity, Walker};
use crate::path::{self, Agent, Cell, FlowField, Follow, Map, Planner};
use crate::spatial;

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
    /// The entity with each team's [`FlowField`]. It leads to where the other's new soldiers come in.
    pub fields: [Entity; 2],
    /// How many of each team have died.
    pub fallen: [u64; 2],
    random: Random,
}

/// The health of all of each team, as a resource that [`systems`] write.
#[derive(Resource, Total, Clone, Copy, Debug, PartialEq)]
#[resource(name = "swathe::Strength")]
pub struct Strength(pub [f32; 2]);

impl Battle {
    fn soldier(&self, team: Team, position: Position, random: &mut Random) -> impl Bundle + use<> {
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
        let heading = Heading(if team.0 == 0 { Vec2::X } else { Vec2::NEG_X });
        (
            (position, Velocity::default(), heading, walker, Goal::default()),
            (Agent::new(0.45), Follow(self.fields[usize::from(team.0)])),
            (team, Health { now: 100.0, full: 100.0 }, weapon),
            (
                Sight(SIGHT),
                Target::default(),
                Orders { march_to: position.0, engage_at: range * 0.9 },
            ),
        )
    }
}

fn somewhere_in(map: &Map, cell: Cell, random: &mut Random) -> Position {
    let half = Vec3::new(0.45, 0.0, 0.45) * map.cell_size();
    Position(map.centre(cell) + random.in_box(-half, half))
}

/// Spawns `count` units in two armies, on a map with gated walls and houses. It inserts the resources that
/// [`systems`] needs.
pub fn deploy(world: &mut World, count: usize, seed: u64) -> Result {
    // The front is twice as long as the field is deep.
    let depth = ((count as f32 * AREA / 8.0).sqrt().max(SIGHT) as u32).min(Map::MAX_SIDE / 2);
    let map = terrain::generate(depth, 2 * depth, Random::new(seed).key(3))?;
    deploy_on(world, map.placed(Vec2::ZERO, 2.0)?, count, seed)
}

/// The same on any map. That is centred on the origin, and its cells grow if the units need more room. They use the
/// largest part of it that hangs together.
pub fn deploy_on(world: &mut World, map: Map, count: usize, seed: u64) -> Result {
    let ground = terrain::largest_part(&map);
    require(
        ground.len() >= 2,
        "the number of open cells that hang together",
        ground.len(),
        "at least 2",
    )?;
    let cell_size = (count as f32 * AREA / ground.len() as f32).sqrt().max(map.cell_size());
    let corner = Vec2::new(map.width() as f32, map.height() as f32) * (0.5 * cell_size);
    let map = map.placed(-corner, cell_size)?;

    let (first, last, bottom) = (ground[0].x, ground[ground.len() - 1].x, map.height() as i32 - 1);
    let rear = (ground[ground.len() / 40].x, ground[ground.len() - 1 - ground.len() / 40].x);
    let fields = [
        FlowField::to_area((rear.1, 0), (last, bottom)),
        FlowField::to_area((first, 0), (rear.0, bottom)),
    ];
    let random = Random::new(seed);
    let battle = Battle {
        corner,
        fields: fields.map(|field| world.spawn(field)),
        fallen: [0; 2],
        random: random.key(2),
    };
    for (team, count) in [(Team(0), count.div_ceil(2)), (Team(1), count / 2)] {
        // From the middle, to a share of the way to the team's edge.
        let place = |index: usize, furthest: f32| {
            let mut random = random.key(team.0.into()).key(index as u64);
            let (half, gap) = (ground.len() / 2, ground.len() / 100);
            let along = gap + random.below(((half - gap) as f32 * furthest) as u32) as usize;
            (
                somewhere_in(
                    &map,
                    ground[if team.0 == 0 { half - 1 - along } else { half + along }],
                    &mut random,
                ),
                random,
            )
        };
        let each = count / STATIC_EVERY;
        let (harms, heals) = (Harms { radius: 6.0, rate: 30.0 }, Heals { radius: 6.0, rate: 10.0 });
        world.try_spawn_batch((0..each).map(|index| (place(index, 0.5).0, team, harms)))?;
        world.try_spawn_batch((each..2 * each).map(|index| (place(index, 0.5).0, team, heals)))?;
        let places = (2 * each..count).map(|index| place(index, 1.0));
        world.try_spawn_batch(
            places.map(|(position, mut random)| battle.soldier(team, position, &mut random)),
        )?;
    }

    world.insert_resource(map);
    world.insert_resource(Planner::default());
    world.insert_resource(Barriers::default());
    world.insert_resource(battle);
    world.insert_resource(Time::fixed(60));
    Ok(())
}

/// A tick of the battle. If the world has an [`Input`](crate::input::Input), B builds a wall under the pointer, and
/// N knocks one down.
pub fn systems() -> Systems {
    (
        spatial::sort_by_place::<With<Agent>>(),
        (terrain::shift_barriers, terrain::build),
        hunt::hunt.run_if(hunt::is_due),
        path::guidance(),
        combat::systems(path::movement()),
        tally,
        reinforce.named("swathe::reinforce"),
    )
        .into_systems()
}

/// Adds up the [`Strength`].
#[kernel(lanes)]
fn tally(health: &Health, team: &Team, mut strength: Reduce<Strength>) {
    let health = if health.now > 0.0 { health.now } else { 0.0 };
    strength.add(Strength(if team.0 == 0 { [health, 0.0] } else { [0.0, health] }));
}

/// Sends in a soldier from the rear for each that dies.
fn reinforce(
    mut deaths: EventReader<Died>,
    (mut battle, map): (ResMut<Battle>, Res<Map>),
    fields: Query<&FlowField>,
    mut commands: Commands,
) -> swathe::Result {
    for death in deaths.read().filter(|death| death.team.0 < 2) {
        let (team, mut random) = (usize::from(death.team.0), battle.random.entity(death.entity));
        battle.fallen[team] = battle.fallen[team].saturating_add(1);
        let (own, other) = (fields.get(battle.fields[team])?, fields.get(battle.fields[1 - team])?);
        let [a, b] = other.goals().first().copied().unwrap_or_default();
        let mut between = |a: i32, b: i32| {
            a.min(b).saturating_add_unsigned(random.below(a.abs_diff(b).saturating_add(1)))
        };
        // Best is a cell from which it can march. Barriers may have closed every way.
        let tries =
            std::iter::repeat_with(|| Cell::new(between(a.x, b.x), between(a.y, b.y))).take(4096);
        let mut last = map.cell_at(death.position);
        let cell = tries
            .filter(|&cell| map.cost(cell) != Map::WALL)
            .inspect(|&cell| last = cell)
            .take(64)
            .find(|&cell| own.distance(cell).is_some());
        let position = somewhere_in(&map, cell.unwrap_or(last), &mut random);
        commands.spawn(battle.soldier(death.team, position, &mut random));
    }
    Ok(())
}
