//! The grid, against brute force.

use swathe::prelude::*;
use swathe_gpu::{Compute, Grid, wgpu};
use swathe_sim::grid::Space;
use swathe_sim::motion::Position;

use crate::{Count, Tag, world, world_with};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
struct Seen {
    count: u32,
    items: u32,
    offsets: Vec3,
    /// It depends on the order.
    chain: u32,
}

fn fill(grid: &Grid<[u32; 5]>) -> Compute {
    let body = "if count % 11u != 0u { insert(position, array(0u, 0u, 0u, entity, count)); }";
    Compute::new("fill").read::<Position>("position").read::<Count>("count").fills(grid).body(body)
}

fn look(grid: &Grid<[u32; 5]>) -> Compute {
    Compute::new("look").read::<Position>("position").write::<Seen>("seen").searches(grid).body(
        "seen = Seen();
        search(position);
        while next() {
            seen.count += u32(other.item[3] == other.entity && other.distance_squared == dot(other.offset, other.offset));
            seen.items += other.item[4];
            seen.offsets += other.offset;
            seen.chain = seen.chain * 31u + other.entity;
        }",
    )
}

#[test]
fn neighbours_are_those_that_brute_force_finds_and_come_in_the_same_order_each_time() {
    let Some(mut world) = world() else { return };
    for (seed, (size, radius, wraps)) in [
        (Vec3::splat(16.0), 1.5, true),
        (Vec3::splat(16.0), 1.5, false),
        (Vec3::new(8.0, 2.0, 4.0), 1.875, true),
        (Vec3::new(64.0, 64.0, 0.125), 2.0, false),
        (Vec3::splat(4.0), 50.0, true),
        (Vec3::new(512.0, 2.0, 2.0), 0.25, true),
    ]
    .into_iter()
    .enumerate()
    {
        let (low, mut random) = (Vec3::new(-3.0, 0.0, 5.0), Random::new(seed as u64));
        let space =
            if wraps { Space::wrapping(low, low + size) } else { Space::bounded(low, low + size) }
                .unwrap();
        world.clear();
        // On a lattice every distance is exact, and many equal the radius.
        for n in 0..900 {
            let place = (random.in_box(low - size * 0.25, low + size * 1.25) * 8.0).round() / 8.0;
            let place = Position(
                [Vec3::NAN, Vec3::INFINITY].get(n as usize / 2).map_or(place, |&lost| lost),
            );
            let entity = world.spawn((place, Count(n), Seen::default()));
            match n % 3 {
                0 => world.insert(entity, Tag).unwrap(),
                1 if n % 4 == 0 => _ = world.remove::<Count>(entity).unwrap(),
                _ => {}
            }
        }
        let grid = Grid::new(space, radius);
        let mut schedule = Schedule::new().untimed().add((fill(&grid), look(&grid)));
        let hashes =
            [(); 2].map(|()| schedule.run(&mut world).and_then(|()| world.hash()).unwrap());
        assert_eq!(hashes[0], hashes[1]);

        let points = world.query_ref::<(Entity, &Position, &Count)>();
        let points: Vec<_> = points
            .iter()
            .filter(|point| point.2.0 % 11 != 0)
            .map(|(entity, at, n)| (entity, at.0, n.0))
            .collect();
        let mut total = 0;
        for (entity, position, seen) in world.query_ref::<(Entity, &Position, &Seen)>().iter() {
            let others = points
                .iter()
                .filter(|other| other.0 != entity)
                .map(|other| (space.offset(position.0, other.1), other.2));
            let near: Vec<_> =
                others.filter(|other| other.0.length_squared() <= radius * radius).collect();
            assert_eq!(
                (seen.count as usize, seen.items),
                (near.len(), near.iter().map(|other| other.1).sum()),
                "case {seed}"
            );
            if !wraps || radius < size.min_element() / 2.0 {
                assert_eq!(seen.offsets, near.iter().map(|other| other.0).sum(), "case {seed}");
            }
            total += near.len();
        }
        assert!(total > 10, "case {seed}");
    }
}

#[test]
fn a_grid_that_is_unfilled_or_out_of_range_is_an_error_and_an_empty_one_is_not() {
    let Some(mut world) =
        world_with(wgpu::Limits { max_storage_buffer_binding_size: 1 << 16, ..Default::default() })
    else {
        return;
    };
    let grid = |radius| Grid::new(Space::bounded(Vec3::ZERO, Vec3::ONE).unwrap(), radius);
    let (good, alone) =
        (grid(1.0), world.spawn((Position(Vec3::ZERO), Seen { count: 9, ..Seen::default() })));
    assert!(world.run(look(&good)).unwrap_err().to_string().contains("no system has filled"));
    world.run((fill(&good), look(&good))).unwrap();
    assert_eq!(world.get::<Seen>(alone).unwrap().count, 0);
    world.end_tick();
    assert!(world.run(look(&good)).unwrap_err().to_string().contains("in this tick"));

    assert!(world.run(fill(&grid(f32::NAN))).unwrap_err().to_string().contains("radius is NaN"));
    assert!(
        fill(&good)
            .searches(&good)
            .check()
            .unwrap_err()
            .to_string()
            .contains("the grid that it fills")
    );
    world.spawn_batch((0..2049).map(|n| (Position(Vec3::ZERO), Count(n))));
    let error = world.run(fill(&good)).unwrap_err().to_string();
    assert!(error.contains("2049 points, and this device's limits allow 2048"), "{error}");
}

#[test]
fn a_heap_of_points_in_one_cell_comes_in_the_order_of_the_rows() {
    let Some(mut world) = world() else { return };
    let (grid, mut random) =
        (Grid::new(Space::bounded(Vec3::ZERO, Vec3::splat(64.0)).unwrap(), 1.0), Random::new(1));
    // The first two are beyond one corner, and so share a cell, but are out of each other's range.
    let (heap, beside, few) = (Vec3::splat(-5.0), Vec3::splat(-50.0), Vec3::splat(40.5));
    for size in [256, 257, 8192, 30_000] {
        world.clear();
        let places: Vec<_> = (0..size)
            .flat_map(|n| [heap].into_iter().chain((n % 50 == 0).then_some(few)))
            .collect();
        let places =
            places.into_iter().map(|at| if at == heap && random.chance(0.9) { beside } else { at });
        world.spawn_batch(places.map(|at| (Position(at), Count(1))));
        let lookers = [heap, few].map(|at| world.spawn((Position(at), Seen::default())));
        world.run((fill(&grid), look(&grid))).unwrap();
        for (looker, at) in lookers.into_iter().zip([heap, few]) {
            let points = world.query_ref::<(Entity, &Position, &Count)>();
            let near = points.iter().filter(|point| point.1.0 == at);
            let chain = near
                .fold(0u32, |chain, point| chain.wrapping_mul(31).wrapping_add(point.0.index()));
            assert_eq!(world.get::<Seen>(looker).unwrap().chain, chain, "{size} at {at}");
        }
    }
}
