//! The world behind a node, and its tick.

use swathe::prelude::*;
use swathe_sim::boids::{self, Flock};
use swathe_sim::combat::Health;
use swathe_sim::motion::Position;
use swathe_sim::path::{self, Cell, FlowField, Map, Planner};

use crate::Result;

/// How many cells away a goal in a wall looks for open ground.
const GOAL_REACH: i32 = 64;

/// Makes an entity with a position visible.
#[derive(Component, Clone, Copy)]
#[component(split, name = "swathe::Look")]
pub struct Look {
    /// A place among the node's meshes.
    pub mesh: u32,
    pub scale: f32,
    pub color: Rgba,
}

#[derive(Reflect, Clone, Copy)]
#[reflect(name = "swathe::Rgba")]
pub struct Rgba {
    pub r: f32,
    pub g: f32,
    pub b: f32,
    pub a: f32,
}

impl Default for Look {
    fn default() -> Self {
        Self { mesh: 0, scale: 1.0, color: Rgba { r: 1.0, g: 1.0, b: 1.0, a: 1.0 } }
    }
}

/// Keeps an entity's flow field leading to its position.
#[derive(Component, Clone, Copy, Default)]
#[component(name = "swathe::Destination", require(Position, FlowField))]
pub struct Destination;

/// Says that the map only stands in until a crowd's first scan.
#[derive(Resource, Clone, Copy)]
#[resource(name = "swathe::godot::Unscanned")]
pub struct Unscanned;

/// The kind of node that made a save. A world has it only while it is saved or loaded.
#[derive(Resource, Clone, Default)]
#[resource(name = "swathe::godot::Node")]
struct Maker {
    kind: String,
}

/// Each kind of node relies on state that the others lack, such as a crowd's goal and map.
pub fn check_kind(what: &str, found: &str, wanted: &str) -> Result {
    match found == wanted {
        true => Ok(()),
        false => Err(format!("the {what} is of a {found}, and this node is a {wanted}").into()),
    }
}

pub struct Simulation {
    pub world: World,
    schedule: Schedule,
}

impl Default for Simulation {
    fn default() -> Self {
        let mut world = World::new();
        swathe_sim::register(&mut world)
            .and(world.register::<Look>())
            .and(world.register::<Destination>())
            .expect("their names differ");
        world.register_resource::<Maker>();
        world.register_resource::<Unscanned>();
        world.insert_resource(Time::fixed(60));
        world.insert_resource(Flock::default());
        world.insert_resource(Planner::default());
        Self { world, schedule: Schedule::new().add((boids::systems(), path::systems())) }
    }
}

impl Simulation {
    pub fn tick(&mut self) -> Result {
        self.aim_fields()?;
        Ok(self.schedule.run(&mut self.world)?)
    }

    pub fn save(&mut self, kind: String) -> Result<Vec<u8>> {
        self.world.insert_resource(Maker { kind });
        let bytes = self.world.save();
        self.world.remove_resource::<Maker>()?;
        Ok(bytes?)
    }

    pub fn load(&mut self, bytes: &[u8], kind: &str) -> Result {
        // Even a load that is undone leaves its components defined, so another world finds out what made the save.
        let mut trial = Self::default().world;
        trial.load(bytes)?;
        let maker =
            trial.remove_resource::<Maker>().map_err(|_| "the save is not from `save_state`")?;
        check_kind("save", &maker.kind, kind)?;
        drop(trial);
        self.world.load(bytes)?;
        self.world.remove_resource::<Maker>()?;
        Ok(())
    }

    /// Despawns those with no health left, and returns them with their last places.
    pub fn bury(&mut self) -> Result<Vec<(Entity, Vec3)>> {
        let mut dead = Vec::new();
        self.world.query::<(Entity, &Health, Option<&Position>)>().for_each(|(id, health, at)| {
            if health.now <= 0.0 {
                dead.push((id, at.map_or(Vec3::ZERO, |at| at.0)));
            }
        });
        dead.iter().try_for_each(|&(entity, _)| self.world.despawn(entity))?;
        Ok(dead)
    }

    fn aim_fields(&mut self) -> Result {
        let mut goals = Vec::new();
        self.world.query::<(Entity, &Position, &FlowField, &Destination)>().for_each(
            |(goal, at, field, _)| goals.push((goal, at.0, field.goals().first().copied())),
        );
        for (goal, at, aimed) in goals {
            let map =
                self.world.resource::<Map>().map_err(|_| "a goal needs a map; call `set_map`")?;
            let cell = nearest_open(map, map.cell_at(at));
            if aimed != Some([cell; 2]) {
                self.world.get_mut::<FlowField>(goal)?.retarget([cell]);
            }
        }
        Ok(())
    }

    /// Numbers that follow from the seed and the state, so that a restored world spawns as it did before.
    pub fn random(&self, seed: i64) -> Random {
        let tick = self.world.resource::<Time>().map_or(0, |time| time.tick);
        Random::new(seed as u64).key(tick).key(self.world.len() as u64)
    }
}

/// The cell itself, or if that is a wall or off the map, an open one in the nearest ring around it.
fn nearest_open(map: &Map, cell: Cell) -> Cell {
    let (x, y) =
        (cell.x.clamp(0, map.width() as i32 - 1), cell.y.clamp(0, map.height() as i32 - 1));
    let open_at = |ring: i32| {
        (-ring..=ring)
            .flat_map(|along| [(along, -ring), (along, ring), (-ring, along), (ring, along)])
            .filter(|&(dx, dy)| map.cost((x + dx, y + dy)) != Map::WALL)
            .min_by_key(|&(dx, dy)| dx * dx + dy * dy)
    };
    let (dx, dy) = (0..=GOAL_REACH).find_map(open_at).unwrap_or_default();
    Cell::new(x + dx, y + dy)
}

/// Random places in a rectangle on the ground, outside the walls if there is room.
pub fn scatter(
    map: Option<&Map>,
    [min, max]: [Vec3; 2],
    count: usize,
    mut random: Random,
) -> Vec<Vec3> {
    let place = |_| {
        let mut tries = (0..16).map(|_| random.in_box(min, max));
        let open = tries.find(|&at| map.is_none_or(|map| map.cost(map.cell_at(at)) != Map::WALL));
        open.unwrap_or_else(|| random.in_box(min, max))
    };
    (0..count).map(place).collect()
}
