//! The usual tests of crowds. With `--nocapture` they print the figures that the manual gives.

#[allow(dead_code)]
mod support;

use std::f32::consts::TAU;

use support::assert_exact;
use swathe::prelude::*;
use swathe_sim::motion::{Goal, Position, Walker};
use swathe_sim::path::{self, Agent, FlowField, Follow, Map, Planner, Route};

fn empty(map: Option<Map>) -> World {
    let mut world = World::new();
    world.insert_resource(Time::fixed(60));
    world.insert_resource(Planner::default());
    map.into_iter().for_each(|map| _ = world.insert_resource(map));
    world
}

/// How deep the worst pair is, as a share of the smaller one's width.
fn worst_overlap(world: &mut World) -> f32 {
    let mut all: Vec<_> = world
        .query::<(&Position, &Agent)>()
        .iter()
        .map(|(at, agent)| (at.0, agent.radius))
        .collect();
    all.sort_by(|a, b| (a.0.x - a.1).total_cmp(&(b.0.x - b.1)));
    let pairs = all.iter().enumerate().flat_map(|(number, a)| {
        let near = all[number + 1..].iter().take_while(|b| b.0.x - b.1 < a.0.x + a.1);
        near.map(|b| (a.1 + b.1 - a.0.distance(b.0)) / (2.0 * a.1.min(b.1)))
    });
    pairs.fold(0.0, f32::max)
}

/// Runs until all are through, and returns the worst overlap. Those who arrive by a field leave.
fn trial(name: &str, mut world: World, seconds: usize) -> f32 {
    let (mut schedule, total) =
        (Schedule::new().add(path::systems()), world.query::<&Agent>().len());
    let (mut worst, mut late, mut ticks) = (0f32, total, 0);
    while late > 0 && ticks < 60 * seconds {
        schedule.run(&mut world).unwrap();
        (worst, ticks) = (worst.max(worst_overlap(&mut world)), ticks + 1);
        let (mut gone, map) = (Vec::new(), world.resource::<Map>().ok());
        late = 0;
        for (entity, at, goal, agent, route, follow) in world
            .query_ref::<(Entity, &Position, &Goal, &Agent, Option<&Route>, Option<&Follow>)>()
            .iter()
        {
            match follow.map(|follow| world.get::<FlowField>(follow.0).unwrap()) {
                Some(field) if field.distance(map.as_ref().unwrap().cell_at(at.0)) == Some(0.0) => {
                    gone.push(entity)
                }
                Some(_) => late += 1,
                None => {
                    late +=
                        usize::from(route.map_or(at.0.distance(goal.point) > agent.radius, |_| {
                            !agent.has_arrived()
                        }))
                }
            }
        }
        gone.into_iter().for_each(|entity| world.despawn(entity).unwrap());
    }
    let seconds = ticks as f32 / 60.0;
    println!(
        "{name}: {} of {total} arrive in {seconds:.1} s; the worst overlap is {:.0}%",
        total - late,
        100.0 * worst
    );
    assert_eq!(late, 0, "{name}");
    worst
}

fn circle(count: usize, size: f32) -> World {
    let mut world = empty(None);
    world.spawn_batch((0..count).map(|number| {
        let (sin, cos) = swathe::math::sin_cos(TAU * number as f32 / count as f32);
        let at = Vec3::new(cos, 0.0, sin) * (count as f32 * 0.2).max(4.0) * size;
        (
            Position(at),
            Agent::new(0.4 * size),
            Walker { speed: 3.0 * size, turn_rate: 8.0 },
            Goal { point: -at, within: 0.0 },
        )
    }));
    world
}

/// Two rooms, and a passage between them. Each crowd makes for the far wall.
fn rooms([width, length]: [i32; 2], crowds: [i32; 2], by_route: bool, seed: u64) -> World {
    let (side, mut random) = (60 + length, Random::new(seed));
    let mut map = Map::new(side as u32, 21).unwrap();
    map.fill((30, 0), (29 + length, 20), Map::WALL);
    map.fill((30, 10 - width / 2), (29 + length, 9 - width / 2 + width), 1);
    let mut world = empty(Some(map.clone()));
    for (crowd, count) in crowds.into_iter().enumerate() {
        let column = |x: i32| if crowd == 0 { x } else { side - 1 - x };
        let field = world.spawn(FlowField::to_area((column(side - 1), 0), (column(side - 1), 20)));
        for number in 0..count {
            let at = map.centre((column(25 - number / 20), number % 20))
                + random.unit_vec3().with_y(0.0) * 0.09;
            let agent = world.spawn((
                Position(at),
                Agent::new(0.4),
                Walker { speed: random.between(2.5, 3.5), turn_rate: 8.0 },
            ));
            match by_route {
                true => world.insert(
                    agent,
                    Route::to(map.centre((column(side - 1 - number / 10 * 2), number % 10 * 2))),
                ),
                false => world.insert(agent, Follow(field)),
            }
            .unwrap();
        }
    }
    world
}

#[test]
fn a_circle_swaps_sides_at_any_size() {
    for (count, size) in [(2, 1.0), (4, 1.0), (12, 0.01), (50, 1.0), (50, 100.0), (250, 1.0)] {
        let worst =
            trial(&format!("circle of {count}, {size} times the size"), circle(count, size), 150);
        assert!(worst < 0.35);
    }
}

#[test]
fn two_flows_pass_in_a_corridor() {
    for (width, seed) in [(8, 0), (4, 1), (2, 2)] {
        let worst = trial(
            &format!("corridor {width} wide"),
            rooms([width, 20], [100, 100], false, seed),
            400,
        );
        assert!(worst < 0.6);
    }
}

#[test]
fn a_crowd_leaves_by_a_doorway() {
    for width in [1, 2] {
        let worst =
            trial(&format!("doorway {width} wide"), rooms([width, 1], [200, 0], false, 0), 200);
        assert!(worst < 0.45);
    }
}

#[test]
fn two_crowds_that_meet_in_a_gap_both_get_through() {
    for (seed, (gap, count, by_route)) in (0..).zip([
        ([1, 1], 100, false),
        ([2, 1], 100, false),
        ([1, 8], 30, false),
        ([1, 1], 40, true),
        ([1, 8], 20, true),
        ([1, 20], 1, false),
    ]) {
        let worst = trial(
            &format!("gap {gap:?}, by route: {by_route}"),
            rooms(gap, [count; 2], by_route, seed),
            400,
        );
        assert!(worst < 0.6);
    }
}

#[test]
fn two_with_nowhere_to_back_off_to_squeeze_past() {
    let map = Map::new(9, 1).unwrap();
    let mut world = empty(Some(map.clone()));
    for (from, to) in [(0, 8), (8, 0)] {
        world.spawn((
            Position(map.centre((from, 0))),
            Agent::new(0.45),
            Route::to(map.centre((to, 0))),
        ));
    }
    trial("dead end", world, 30);
}

/// Agents in one another's way, of several sizes and in places far apart.
fn medley() -> World {
    let (mut world, mut random) = (empty(None), Random::new(4));
    for (count, radius, room, centre) in [
        (1500, 0.4, 22.0, 0.0),
        (300, 0.05, 3.0, 60.0),
        (40, 0.4, 4.0, -3e4),
        (9, 1.5, 25.0, 0.0),
        (1, 9.0, 0.1, 0.0),
    ] {
        world.spawn_batch((0..count).map(|_| {
            let at =
                random.in_box(Vec3::splat(centre - room), Vec3::splat(centre + room)).with_y(0.0);
            (Position(at), Agent::new(radius * random.between(0.8, 1.0)))
        }));
    }
    world
}

#[test]
fn agents_of_any_size_and_in_any_place_part() {
    let mut world = medley();
    let lost = [Vec3::NAN, Vec3::MAX].map(|at| world.spawn((Position(at), Agent::default())));
    support::run(&mut world, path::systems(), 900);
    lost.into_iter().for_each(|lost| world.despawn(lost).unwrap());

    assert!(worst_overlap(&mut world) < 0.05, "{}", worst_overlap(&mut world));
}

#[test]
fn jams_and_giants_are_exact() {
    assert_exact(medley, path::systems, 9);
    assert_exact(|| rooms([1, 3], [40, 40], false, 1), path::systems, 400);
}
