//! Routes, the planner's budget, and agents that walk.

mod support;

use support::{assert_exact, run};
use swathe::prelude::*;
use swathe_sim::motion::{Position, Velocity, Walker};
use swathe_sim::path::{
    self, Agent, Cell, FlowField, Follow, Map, NoPath, Planner, Route, RouteStatus,
};
use swathe_sim::transform::Transform;

fn world(map: &Map) -> World {
    let mut world = World::new();
    world.insert_resource(Time::fixed(60));
    world.insert_resource(Planner::default());
    world.insert_resource(map.clone());
    world
}

/// Scattered blocks and swamps, and the cells from which the middle can be reached.
fn town(side: u32, random: &mut Random) -> (Map, Vec<Cell>) {
    let (mut map, middle) = (
        Map::new(side, side).unwrap().placed(Vec2::new(-7.3, 100.0), 1.5).unwrap(),
        side as i32 / 2,
    );
    for number in 0..side * side / 16 {
        let (x, y) = (random.below(side) as i32, random.below(side) as i32);
        map.fill(
            (x, y),
            (x + random.below(3) as i32, y + random.below(3) as i32),
            if number % 4 == 0 { 5 } else { Map::WALL },
        );
    }
    map.fill((middle - 3, middle - 3), (middle + 3, middle + 3), 1);
    let mut field = FlowField::to([(middle, middle)]);
    field.update(&map);
    let cells = (0..side * side).map(|at| Cell::new((at % side) as i32, (at / side) as i32));
    (map, cells.filter(|&cell| field.distance(cell).is_some()).collect())
}

/// Runs until all have arrived and stand. Nobody may be in a wall or turn back and forth. It returns the ticks.
fn walk(world: &mut World, most: usize) -> usize {
    let mut schedule = Schedule::new().add(path::systems());
    let (mut before, mut reversals) = (vec![[Vec3::ZERO; 2]; world.query::<&Agent>().len()], 0);
    for tick in 0..most {
        schedule.run(world).unwrap();
        let (map, mut done) = (world.resource::<Map>().unwrap(), true);
        for ((agent, position, velocity), before) in
            world.query_ref::<(&Agent, &Position, &Velocity)>().iter().zip(&mut before)
        {
            let reach = agent.radius.min(0.49 * map.cell_size()) * 0.95;
            assert!(
                [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z]
                    .iter()
                    .all(|&way| map.cost(map.cell_at(position.0 + way * reach)) != Map::WALL),
                "{position:?}"
            );
            reversals +=
                usize::from(velocity.0.dot(before[0]) < -0.01 && before[0].dot(before[1]) < -0.01);
            *before = [velocity.0, before[0]];
            done &= agent.has_arrived() && velocity.0.length() < 1e-3;
        }
        if done {
            assert!(reversals * 2000 <= tick * before.len(), "{reversals} in {tick}");
            return tick;
        }
    }
    let late: Vec<_> = world
        .query::<(&Agent, &Position, &Velocity)>()
        .iter()
        .filter(|all| !all.0.has_arrived() || all.2.0.length() >= 1e-3)
        .map(|all| format!("{all:?}"))
        .collect();
    panic!("{late:#?}");
}

#[test]
fn a_lone_agent_of_any_size_and_speed_arrives_and_never_enters_a_wall() {
    let mut random = Random::new(1);
    for round in 0..60 {
        let (map, open) = town(24, &mut random);
        let (mut world, [from, to]) =
            (world(&map), [(); 2].map(|()| open[random.below(open.len() as u32) as usize]));
        let (radius, speed) = ([0.02, 0.4, 0.73][round % 3], [4.0, 9.0, 40.0][round / 3 % 3]);
        let (goal, walker) =
            (map.centre(to) + Vec3::X * 0.7, Walker { speed, turn_rate: 2.0 * speed });
        let agent = world.spawn((Position(map.centre(from)), Agent::new(radius), walker));
        let field = world.spawn(FlowField::to([to]));
        if round % 2 == 0 {
            world.insert(agent, Route::to(goal))
        } else {
            world.insert(agent, Follow(field))
        }
        .unwrap();
        let ticks = walk(&mut world, 2000);
        assert!(
            ticks as f64
                <= 40.0
                    + map.find_path(from, to).unwrap().cells().count() as f64 * 1.5 * 2.5 * 60.0
                        / f64::from(speed)
        );
        assert_eq!(map.cell_at(world.get::<Position>(agent).unwrap().0), to);
    }
}

fn crowd(seed: u64) -> World {
    let mut random = Random::new(seed);
    let (map, open) = town(30, &mut random);
    let mut world = world(&map);
    let field = world.spawn(FlowField::to([(15, 15)]));
    for number in 0..150 {
        let agent = world.spawn((
            Position(map.centre(open[random.below(open.len() as u32) as usize])),
            Agent::new(random.between(0.2, 0.4)),
        ));
        if seed.is_multiple_of(2) && number % 50 > 0 {
            world.insert(agent, Follow(field))
        } else {
            world.insert(agent, Route::to(map.centre((15, 15))))
        }
        .unwrap();
    }
    world
}

#[test]
fn a_crowd_gathers_at_one_goal_and_comes_to_a_stand() {
    for seed in 0..4 {
        let mut world = crowd(seed);
        walk(&mut world, 2500);
        let goal = world.resource::<Map>().unwrap().centre((15, 15));
        let all: Vec<_> = world
            .query::<(&Position, &Agent)>()
            .iter()
            .map(|(at, agent)| (at.0, agent.radius))
            .collect();
        for (number, (at, radius)) in all.iter().enumerate() {
            assert!(at.distance(goal) < 13.0, "{}", at.distance(goal));
            assert!(
                all[..number].iter().all(|other| at.distance(other.0) > 0.9 * (radius + other.1))
            );
        }
    }
}

#[test]
fn two_groups_pass_each_other_in_a_gate_and_push_aside_those_who_stand_there() {
    let mut map = Map::new(41, 20).unwrap();
    map.fill((20, 0), (20, 19), Map::WALL);
    map.fill((20, 8), (20, 11), 1);
    let mut world = world(&map);
    for number in 0..48 {
        let (x, y) = (
            [2 + number / 16 * 2, 38 - number / 16 * 2][number as usize % 2],
            2 + number / 2 % 8 * 2,
        );
        world.spawn((
            Position(map.centre((x, y))),
            Agent::new(0.35),
            Route::to(map.centre((40 - x, y))),
        ));
    }
    (8..12).for_each(|y| {
        _ = world.spawn((
            Position(map.centre((20, y))),
            Agent::new(0.35),
            Route::to(map.centre((20, y))),
        ))
    });
    walk(&mut world, 2500);
}

#[test]
fn agents_take_another_way_when_a_wall_goes_up_even_on_top_of_them() {
    let mut map = Map::new(20, 20).unwrap();
    map.fill((10, 3), (10, 16), Map::WALL);
    let mut world = world(&map);
    let field = world.spawn(FlowField::to([(18, 1)]));
    let routed = world.spawn((
        Position(map.centre((1, 1))),
        Agent::default(),
        Route::to(map.centre((18, 3))),
    ));
    world.spawn((Position(map.centre((1, 2))), Agent::default(), Follow(field)));
    run(&mut world, path::systems(), 60);
    world.resource_mut::<Map>().unwrap().fill((10, 0), (10, 19), Map::WALL);
    run(&mut world, path::systems(), 5);
    assert_eq!(world.get::<Route>(routed).unwrap().status(), RouteStatus::Failed(NoPath::NoRoute));

    let here = map.cell_at(world.get::<Position>(routed).unwrap().0);
    world.resource_mut::<Map>().unwrap().set(here, Map::WALL);
    world.resource_mut::<Map>().unwrap().set((10, 18), 1);
    assert!(walk(&mut world, 1500) > 600);
}

fn requests(budget: u64) -> World {
    let mut random = Random::new(7);
    let (map, open) = town(90, &mut random);
    let (mut world, mut place) =
        (world(&map), || map.centre(open[random.below(open.len() as u32) as usize]));
    world.insert_resource(Planner::new(budget));
    world.spawn_batch((0..100).map(|_| (Position(place()), Route::to(place()))));
    world
}

#[test]
fn any_budget_is_kept_and_gives_the_same_paths_in_the_end() {
    for budget in [2000, 100_000, u64::MAX] {
        let (mut world, mut ticks, mut total) = (requests(budget), 0, 0);
        while world.query::<&Route>().iter().any(|route| route.status() == RouteStatus::Waiting) {
            world.run(path::guidance()).unwrap();
            let spent = world.resource::<Planner>().unwrap().spent();
            assert!(spent <= budget.saturating_add(budget / 10 + 400), "{spent}");
            (ticks, total) = (ticks + 1, total + spent);
        }
        assert!(total > 500_000 && ticks <= 1 + total / budget);
        let map = world.resource::<Map>().unwrap();
        for (at, route) in &world.query_ref::<(&Position, &Route)>() {
            assert_eq!(
                route.length(),
                Some(map.find_path(map.cell_at(at.0), map.cell_at(route.goal())).unwrap().length())
            );
        }
    }
}

#[test]
fn agents_part_without_a_map_and_a_route_says_that_it_needs_one() {
    let mut world = World::new();
    world.insert_resource(Time::fixed(60));
    let twins = [(); 2].map(|()| world.spawn(Agent::new(0.5)));
    run(&mut world, path::systems(), 60);
    let [a, b] = twins.map(|twin| world.get::<Position>(twin).unwrap().0);
    assert!((0.97..1.03).contains(&a.distance(b)));
    world.spawn(Route::to(Vec3::X));
    assert!(
        world.run(path::systems()).unwrap_err().to_string().contains("needs the resource `Map`")
    );
}

#[test]
fn searches_that_span_ticks_and_crowds_are_exact() {
    fn dig(mut map: ResMut<Map>, time: Res<Time>) {
        let mut random = Random::new(time.tick / 4);
        map.set((random.below(30) as i32, random.below(30) as i32), random.below(2) as u8);
    }
    assert_exact(|| requests(20_000), || (dig, path::systems()).into_systems(), 30);
    assert_exact(|| crowd(2), || (dig, path::systems()).into_systems(), 150);
}

#[test]
fn a_route_survives_a_new_map_takes_a_transform_along_and_stops_when_it_is_removed() {
    let (mut world, goal) = (world(&Map::new(30, 30).unwrap()), Vec3::new(1.5, 0.0, 28.5));
    let agent = world.spawn((
        Position(Vec3::new(1.5, 0.0, 1.5)),
        Agent::default(),
        Route::to(goal),
        Transform::default(),
    ));
    run(&mut world, path::systems(), 30);
    world.insert_resource(Map::new(40, 40).unwrap().placed(Vec2::splat(-5.0), 1.0).unwrap());
    walk(&mut world, 700);
    let transform = *world.get::<Transform>(agent).unwrap();
    assert!(transform.translation.distance(goal) < 0.3 && (transform.rotation * Vec3::X).z > 0.99);

    world.insert(agent, Route::to(Vec3::ZERO)).unwrap();
    run(&mut world, path::systems(), 60);
    world.remove::<Route>(agent).unwrap();
    run(&mut world, path::systems(), 1);
    assert_eq!(world.get::<Velocity>(agent).unwrap().0, Vec3::ZERO);
}

#[test]
fn following_what_has_no_flow_field_is_an_error_unless_it_is_dead() {
    let mut world = World::new();
    world.insert_resource(Time::default());
    world.insert_resource(Map::new(8, 8).unwrap());
    world.insert_resource(Planner::default());
    let player = world.spawn(Position(Vec3::ONE));
    world.spawn((Agent::default(), Follow(player)));
    let message = world.run(path::systems()).unwrap_err().to_string();
    assert!(
        message.ends_with("its `Follow` leads to an entity that has no `FlowField`"),
        "{message}"
    );
    world.despawn(player).unwrap();
    assert_eq!(world.run(path::systems()), Ok(()));
}

#[test]
fn an_agent_that_is_pushed_behind_a_corner_within_one_cell_goes_round_it() {
    let mut map = Map::new(40, 3).unwrap();
    map.set((1, 0), Map::WALL);
    let mut world = world(&map);
    let route = Route::to(map.centre((39, 2)));
    let agent = world.spawn((Position(Vec3::new(0.1, 0.0, 0.99)), Agent::new(0.05), route));
    run(&mut world, path::systems(), 1);
    world.insert(agent, Position(Vec3::new(0.9, 0.0, 0.2))).unwrap();
    assert!(walk(&mut world, 2000) < 900);
}
