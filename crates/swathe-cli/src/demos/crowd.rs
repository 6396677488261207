//! The scene `crowd`: characters who walk and run between places in a park, and rest at each.

use std::f32::consts::FRAC_1_SQRT_2;

use swathe::prelude::*;
use swathe_sim::animation::{self, Attached, Player, Rig, Rigs, Throttle};
use swathe_sim::motion::{Heading, Position, Velocity, Walker, on_ground};
use swathe_sim::path::{self, Agent, Map, Planner, Route, RouteStatus};
use swathe_sim::transform::{self, Smooth, Transform};

/// The speeds at which the clips of walking and running are played as they are.
const WALK: f32 = 1.45;
const RUN: f32 = 4.0;
/// The cells for each character, and from one hedge to the next.
const ROOM: usize = 6;
const BLOCK: u32 = 16;
/// How far off the next place may be, along each axis.
const RANGE: f32 = 24.0;

/// The settings, as a resource.
#[derive(Resource, Clone, Copy, Debug)]
#[resource(name = "swathe::demo::Crowd")]
pub struct Crowd {
    seed: u64,
    /// The clips of standing, walking and running.
    gaits: [Option<u32>; 3],
    /// From the figure's lowest point to its origin.
    lift: f32,
}

#[derive(Component, Clone, Copy, Debug, Default)]
#[component(name = "swathe::demo::Stroller")]
pub struct Stroller {
    /// The seconds until it sets off again.
    rest: f32,
    /// The speed that it is getting up to, and that which its legs show.
    pace: f32,
    shown: f32,
}

fn choose(
    mut strollers: Query<(Entity, &Position, &mut Stroller, &mut Route, &mut Walker)>,
    (crowd, map, time): (Res<Crowd>, Res<Map>, Res<Time>),
) {
    strollers.par_for_each(|(entity, position, stroller, route, walker)| {
        walker.speed += (stroller.pace - walker.speed).clamp(-3.0 * time.dt, 3.0 * time.dt);
        if matches!(route.status(), RouteStatus::Arrived | RouteStatus::Failed(_)) {
            stroller.rest -= time.dt;
        }
        if stroller.rest < 0.0 {
            let mut random = Random::new(crowd.seed).entity(entity).key(time.tick);
            (*route, *stroller) = errand(&map, position.0, stroller.shown, &mut random);
            walker.speed = 0.0;
        }
    });
}

fn errand(map: &Map, from: Vec3, shown: f32, random: &mut Random) -> (Route, Stroller) {
    let tries =
        (0..8).map(|_| map.cell_at(from + random.in_box(Vec3::splat(-RANGE), Vec3::splat(RANGE))));
    let goal = tries
        .into_iter()
        .find(|&cell| map.cost(cell) != Map::WALL)
        .map_or(from, |cell| map.centre(cell));
    let pace = if random.chance(0.3) { RUN } else { WALK } * random.between(0.85, 1.15);
    (Route::to(goal), Stroller { rest: random.between(0.2, 3.0), pace, shown })
}

/// Blends the two gaits that are nearest to the speed, and turns the figure's front to where X was carried.
fn stride(
    mut strollers: Query<(&Velocity, &mut Stroller, &mut Player, &mut Transform)>,
    (crowd, time): (Res<Crowd>, Res<Time>),
) {
    strollers.par_for_each(|(velocity, stroller, player, transform)| {
        transform.rotation *= Rot3::from_xyzw(0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2);
        transform.translation.y += crowd.lift;
        stroller.shown +=
            (on_ground(velocity.0).length() - stroller.shown) * (8.0 * time.dt).min(1.0);
        let (moving, running) = (
            (stroller.shown / WALK).min(1.0),
            ((stroller.shown - WALK) / (RUN - WALK)).clamp(0.0, 1.0),
        );
        let weights = [1.0 - moving, moving - running, running];
        for (gait, layer) in player.layers.iter_mut().enumerate().take(3) {
            // The tails are cut off, so that few characters blend more than they show.
            layer.weight = if crowd.gaits[gait].is_some() && weights[gait] > 0.01 {
                weights[gait]
            } else {
                0.0
            };
        }
    });
}

pub fn systems() -> Systems {
    (choose, path::systems(), stride, animation::systems(), transform::systems()).into_systems()
}

/// The clips by their names, or else in their order.
fn gaits(rig: &Rig) -> [Option<u32>; 3] {
    let named = |words: &[&str]| {
        let fits = |name: &str| words.iter().any(|word| name.to_lowercase().contains(word));
        rig.clips().iter().position(|clip| fits(clip.name())).map(|clip| clip as u32)
    };
    let nth = |place: u32| (rig.clips().len() as u32).checked_sub(1).map(|last| last.min(place));
    let walk = named(&["walk"]).or(named(&["run"])).or(nth(1));
    [
        named(&["idle", "stand", "survey"]).or(nth(0)),
        walk,
        named(&["run", "sprint", "jog"]).or(named(&["walk"])).or(nth(2)),
    ]
}

/// The figure at rest fits between two corners. It is scaled to the size of a person.
pub fn set_up(
    world: &mut World,
    (rig, [min, max]): (Rig, [Vec3; 2]),
    count: usize,
    seed: u64,
) -> swathe_sim::Result {
    let side = ((count * ROOM).isqrt() as u32).next_multiple_of(BLOCK).max(BLOCK);
    let (mut map, mut random) =
        (Map::new(side, side)?.placed(Vec2::splat(-0.5 * side as f32), 1.0)?, Random::new(seed));
    for block in 0..(side / BLOCK).pow(2) {
        let [x, y] = [block % (side / BLOCK), block / (side / BLOCK)]
            .map(|at| (at * BLOCK + 3 + random.below(4)) as i32);
        let (width, depth) = [(6, 0), (0, 6), (2, 2)][random.below(3) as usize];
        map.fill((x, y), (x + width, y + depth), Map::WALL);
    }

    let scale = 1.8 / (max - min).max_element().max(1e-6);
    let (crowd, hand) =
        (Crowd { seed, gaits: gaits(&rig), lift: -min.y * scale }, rig.find_node("right hand"));
    for number in 0..count {
        let cell =
            std::iter::repeat_with(|| (random.below(side) as i32, random.below(side) as i32))
                .find(|&cell| map.cost(cell) != Map::WALL);
        let place = map.centre(cell.unwrap_or_default())
            + random.in_box(Vec3::splat(-0.2), Vec3::splat(0.2)).with_y(0.0);
        let (mut player, phase) = (Player::new(0), random.f32());
        for (gait, clip) in
            crowd.gaits.into_iter().enumerate().filter_map(|(gait, clip)| Some((gait, clip?)))
        {
            let layer = &mut player.layers[gait];
            (layer.clip, layer.time, layer.in_step) =
                (clip, phase * rig.clips()[clip as usize].duration(), gait > 0);
        }
        let character = world.spawn((
            (
                Position(place),
                Heading(random.unit_vec2()),
                Agent::new(0.35),
                Walker { speed: 0.0, turn_rate: 5.0 },
            ),
            errand(&map, place, 0.0, &mut random),
            (
                Transform { scale: Vec3::splat(scale), ..Transform::from_translation(place) },
                Smooth::default(),
            ),
            (
                player,
                Throttle {
                    distance: 45.0 / scale,
                    radius: 2.0 * min.abs().max(max.abs()).length(),
                },
            ),
        ));
        if let Some(hand) = hand.filter(|_| number % 8 == 0) {
            let lantern =
                Attached { node: hand, offset: Transform::from_translation(Vec3::Y * -0.19) };
            world.spawn((lantern, Smooth::default(), ChildOf(character)));
        }
    }
    let mut rigs = Rigs::default();
    rigs.add(rig);
    world.insert_resource(rigs);
    world.insert_resource(crowd);
    world.insert_resource(map);
    world.insert_resource(Planner::default());
    Ok(())
}
