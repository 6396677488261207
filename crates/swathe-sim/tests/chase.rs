//! Goals that move, fields that are worked out under a budget, and crowds that close in.

mod support;

use support::{assert_exact, run};
use swathe::prelude::*;
use swathe_sim::motion::{Position, Velocity, Walker};
use swathe_sim::path::{self, Agent, Chase, FlowField, Follow, Map, Planner, Route, RouteStatus};

fn world(map: &Map, rate: u32) -> World {
    let mut world = World::new();
    world.insert_resource(Time::fixed(rate));
    world.insert_resource(Planner::default());
    world.insert_resource(map.clone());
    world
}

fn blocks(side: u32, cell: f32, random: &mut Random) -> Map {
    let mut map = Map::new(side, side).unwrap().placed(Vec2::ZERO, cell).unwrap();
    for _ in 0..side * side / 40 {
        let [x, y] = [(); 2].map(|()| 4 * random.below(side / 4) as i32 + 1);
        map.fill((x, y), (x + 1, y + 1), if random.chance(0.8) { Map::WALL } else { 4 });
    }
    map
}

fn place(world: &World, entity: Entity) -> Vec3 {
    world.get::<Position>(entity).unwrap().0
}

#[test]
fn an_agent_arrives_at_any_speed_turn_rate_cell_size_and_tick_rate() {
    let mut random = Random::new(1);
    for round in 0..400 {
        let mut pick = |all: &[f32]| all[random.below(all.len() as u32) as usize];
        let (cell, rate) = (pick(&[0.1, 0.5, 2.0]), pick(&[5.0, 10.0, 60.0]));
        let walker =
            Walker { speed: pick(&[3.0, 8.0, 20.0, 100.0]), turn_rate: pick(&[2.0, 8.0, 50.0]) };
        let map = if round % 3 == 0 {
            Map::new(32, 32).unwrap().placed(Vec2::ZERO, cell).unwrap()
        } else {
            blocks(32, cell, &mut random)
        };
        let [from, to] = [(); 2].map(|()| (4 * random.below(8) as i32, random.below(32) as i32));
        let mut world = world(&map, rate as u32);
        let (agent, field) = (
            world.spawn((Position(map.centre(from)), Agent::new(0.4 * cell), walker)),
            world.spawn(FlowField::to([to])),
        );
        if round % 4 == 0 {
            world.insert(agent, Route::to(map.centre(to)))
        } else {
            world.insert(agent, Follow(field))
        }
        .unwrap();
        run(&mut world, path::systems(), (rate * (30.0 + 100.0 * cell / walker.speed)) as usize);
        let there = (map.cell_at(place(&world, agent)), world.get::<Velocity>(agent).unwrap().0);
        assert_eq!(
            there,
            (to.into(), Vec3::ZERO),
            "{round}: {walker:?}, cells of {cell}, {rate} ticks a second"
        );
        assert!(world.get::<Agent>(agent).unwrap().has_arrived());
    }
}

#[test]
fn a_crowd_closes_in_when_those_at_its_front_are_gone() {
    for (count, by_route, chases) in [(2000, false, false), (300, true, false), (300, false, true)]
    {
        let (map, mut random) = (Map::new(80, 80).unwrap(), Random::new(2));
        let (mut world, centre) = (world(&map, 30), map.centre((40, 40)));
        let player = world.spawn((Position(centre), FlowField::to([(40, 40)])));
        chases.then(|| world.insert(player, Chase::new(player)).unwrap());
        for _ in 0..count {
            let agent = world.spawn((
                Position(random.in_box(Vec3::splat(9.0), Vec3::splat(71.0)).with_y(0.0)),
                Agent::default(),
            ));
            if by_route {
                world.insert(agent, Route::to(centre))
            } else {
                world.insert(agent, Follow(player))
            }
            .unwrap();
        }
        // A disc that holds so many, loosely.
        let gathered = |world: &mut World| {
            run(world, path::systems(), 900);
            let all = world.query::<(&Position, &Agent)>();
            let furthest = all.iter().map(|(at, _)| at.0.distance(centre)).fold(0.0, f32::max);
            let standing = all.iter().filter(|(_, agent)| agent.has_arrived()).count();

            assert!(
                standing == all.len() && furthest < 2.0 + 0.8 * (all.len() as f32).sqrt(),
                "{standing} {furthest}"
            );
            furthest
        };
        let radius = gathered(&mut world);
        let doomed: Vec<_> = world
            .query::<(Entity, &Position, &Agent)>()
            .iter()
            .filter(|each| each.1.0.distance(centre) < 0.7 * radius)
            .map(|each| each.0)
            .collect();
        doomed.into_iter().for_each(|entity| world.despawn(entity).unwrap());
        assert!(gathered(&mut world) < 0.8 * radius);
    }
}

#[test]
fn an_agent_that_has_arrived_walks_back_if_it_is_put_elsewhere_and_knows_it_if_it_is_replaced() {
    let map = Map::new(20, 20).unwrap();
    let mut world = world(&map, 60);
    let field = world.spawn(FlowField::to([(3, 3)]));
    let agents = [
        world.spawn((Agent::default(), Follow(field))),
        world.spawn((Agent::default(), Route::to(map.centre((3, 9))))),
    ];
    for _ in 0..2 {
        agents
            .into_iter()
            .for_each(|agent| world.insert(agent, Position(map.centre((15, 6)))).unwrap());
        run(&mut world, path::systems(), 400);
        assert_eq!(
            agents.map(|agent| map.cell_at(place(&world, agent))),
            [(3, 3).into(), (3, 9).into()]
        );
    }
    agents.into_iter().for_each(|agent| world.insert(agent, Agent::new(0.2)).unwrap());
    run(&mut world, path::systems(), 1);
    assert!(world.query::<&Agent>().iter().all(|agent| agent.has_arrived()));
}

/// A runner, and three who chase it: by a field, by a route and in a straight line.
fn hunt(budget: u64) -> (World, Entity, [Entity; 3]) {
    let mut map = Map::new(60, 40).unwrap();
    map.fill((20, 0), (20, 30), Map::WALL);
    let (mut world, fast) =
        (world(&map, 60), (Agent::default(), Walker { speed: 7.0, turn_rate: 12.0 }));
    world.insert_resource(Planner::new(budget));
    let runner = world.spawn((
        Agent::new(0.5),
        Position(map.centre((25, 2))),
        Route::to(map.centre((57, 37))),
    ));
    let field = world.spawn((FlowField::default(), Chase::new(runner)));
    let hunters = [
        world.spawn((fast, Position(map.centre((2, 2))), Follow(field))),
        world.spawn((
            fast,
            Position(map.centre((2, 8))),
            Route::default(),
            Chase::new(runner).within(2.0),
        )),
        world.spawn((fast, Position(map.centre((58, 2))), Chase::new(runner).within(4.0))),
    ];
    (world, runner, hunters)
}

#[test]
fn chasers_catch_a_runner_under_any_budget_and_stand_when_it_dies() {
    for budget in [600, 500_000] {
        let (mut world, runner, hunters) = hunt(budget);
        run(&mut world, path::systems(), 1500);
        assert_eq!(world.get::<Route>(runner).unwrap().status(), RouteStatus::Arrived);
        for (hunter, gap) in hunters.into_iter().zip([0.0, 2.0, 4.0]) {
            let distance = place(&world, hunter).distance(place(&world, runner));
            assert!((0.9..gap + 1.6).contains(&distance), "{distance} for {gap}");
        }
        let before = hunters.map(|hunter| place(&world, hunter));
        world.despawn(runner).unwrap();
        run(&mut world, path::systems(), 60);
        assert_eq!(hunters.map(|hunter| place(&world, hunter)), before);
    }
}

#[test]
fn a_field_is_worked_out_again_within_the_budget_and_leads_the_old_way_meanwhile() {
    let mut random = Random::new(5);
    for budget in [300, 5000, 40_000] {
        let mut world = world(&blocks(96, 1.0, &mut random), 60);
        world.insert_resource(Planner::new(budget));
        let field = world.spawn(FlowField::to([(0, 0)]));
        let mut schedule = Schedule::new().add(path::guidance());
        schedule.run(&mut world).unwrap();
        for tick in 0.. {
            if tick < 40 {
                world
                    .resource_mut::<Map>()
                    .unwrap()
                    .set((1 + 4 * random.below(20) as i32, 1 + tick), random.below(3) as u8);
                world
                    .get_mut::<FlowField>(field)
                    .unwrap()
                    .retarget_area((40, tick), (44, tick + 30));
            }
            schedule.run(&mut world).unwrap();
            assert!(world.resource::<Planner>().unwrap().spent() <= budget + 100);
            let (map, now) =
                (world.resource::<Map>().unwrap(), world.get::<FlowField>(field).unwrap());
            let way = std::iter::successors(Some((92, 95).into()), |&cell| now.next(cell));
            assert_eq!(now.distance(way.take(999).last().unwrap()), Some(0.0));
            if tick >= 40 && !now.is_stale(map) {
                let mut fresh = FlowField::to_area((40, 39), (44, 69));
                fresh.update(map);
                assert!(*now == fresh && tick as u64 <= 42 + 140_000 / budget);
                break;
            }
        }
    }
}

#[test]
fn a_chase_with_fields_that_span_ticks_is_exact() {
    assert_exact(|| hunt(900).0, path::systems, 200);
}

#[test]
fn chasers_come_up_to_the_walls_around_one_that_they_cannot_reach() {
    for is_hollow in [false, true] {
        let (mut world, runner, hunters) = hunt(500_000);
        world.remove::<(Route, Agent)>(runner).unwrap();
        world.insert(runner, Position(Vec3::new(10.5, 0.0, 30.5))).unwrap();
        run(&mut world, path::systems(), 10);
        world.resource_mut::<Map>().unwrap().fill((9, 29), (11, 31), Map::WALL);
        world.resource_mut::<Map>().unwrap().set((10, 30), is_hollow.into());
        run(&mut world, path::systems(), 400);
        assert!(
            hunters[..2]
                .iter()
                .all(|&hunter| place(&world, hunter).distance(place(&world, runner)) < 3.0)
        );
    }
}

#[test]
fn a_mixed_horde_does_not_tremble_at_any_tick_rate() {
    for rate in [10, 15, 60] {
        let (mut random, mut schedule) = (Random::new(3), Schedule::new().add(path::systems()));
        let mut world = world(&blocks(48, 2.0, &mut random), rate);
        let player = world.spawn((Position(Vec3::new(40.5, 0.0, 40.5)), Velocity(Vec3::X * 1.5)));
        let field = world.spawn((FlowField::default(), Chase::new(player)));
        world.spawn_batch((0..400).map(|number| {
            let at = random.in_box(Vec3::splat(9.0), Vec3::splat(70.0)).with_y(0.0);
            (Position(at), Agent::new(if number % 10 == 0 { 0.9 } else { 0.35 }), Follow(field))
        }));
        let (mut before, mut reversals) = ([Vec3::ZERO; 400], 0);
        for _ in 0..30 * rate {
            schedule.run(&mut world).unwrap();
            for ((velocity, _), before) in
                world.query::<(&Velocity, &Agent)>().iter().zip(&mut before)
            {
                let both = [velocity.0, std::mem::replace(before, velocity.0)];
                reversals += u32::from(
                    both[0].dot(both[1]) < 0.0 && both.iter().all(|each| each.length() > 0.2),
                );
            }
        }

        assert!(reversals < 400 * 30 / 4, "{reversals} at {rate}");
    }
}
