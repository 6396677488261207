//! Every query equals brute force.

use swathe::prelude::*;
use swathe_sim::grid::{Grid, Point, Space};

/// Clumped, coincident, on the sides, on cell edges, far outside and not finite.
fn awkward(random: &mut Random, min: Vec3, max: Vec3, earlier: &[Vec3]) -> Vec3 {
    let mut point = random.in_box(min, max);
    let axis = random.below(3) as usize;
    match random.below(24) {
        0..3 if !earlier.is_empty() => return earlier[random.below(earlier.len() as u32) as usize],
        3..6 => return min + (point - min) * 0.05,
        6..9 => return point.round(),
        9 => point[axis] = min[axis],
        10 => point[axis] = max[axis],
        11..13 => point[axis] += (max - min)[axis] * random.between(-3.0, 3.0),
        13 => point[axis] = [1e9, -1e30, f32::MAX][random.below(3) as usize],
        14 => point[axis] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY][random.below(3) as usize],
        _ => {}
    }
    point
}

fn equals_brute_force<V: Point>(seed: u64, narrow: fn(Vec3) -> V, widen: fn(V) -> Vec3) {
    let mut random = Random::new(seed);
    let min =
        random.in_box(Vec3::splat(-20.0), Vec3::splat(20.0)) * [1.0, 500.0][seed as usize / 2 % 2];
    let max = min + random.in_box(Vec3::splat(0.5), Vec3::splat(14.0));
    let new = if seed.is_multiple_of(2) { Space::bounded } else { Space::wrapping };
    let space = new(narrow(min), narrow(max)).unwrap();
    let space = if seed % 5 < 2 { Space::open() } else { space };
    let tuned = Grid::new(space, [1.0, 0.01, 3.0][random.below(3) as usize]).unwrap();
    let mut grid = if seed.is_multiple_of(5) { Grid::default() } else { tuned };

    for len in [random.below(400), random.below(40), 0] {
        let mut points = Vec::new();
        (0..len).for_each(|_| points.push(awkward(&mut random, min, max, &points)));
        grid.rebuild(&Executor::default(), points.iter().map(|&point| narrow(point)).zip(0u32..));
        let brute = |centre: Vec3, radius: f32| {
            let finite = |point| widen(narrow(point)).is_finite();
            let offsets = points.iter().map(|&point| space.offset(narrow(centre), narrow(point)));
            let all = offsets
                .enumerate()
                .map(|(index, offset)| (widen(offset).length_squared(), index, offset));
            let near = all.filter(|found| found.0 <= radius * radius && radius >= 0.0);
            let mut near: Vec<_> =
                near.filter(|found| finite(centre) && finite(points[found.1])).collect();
            near.sort_by(|a, b| a.0.total_cmp(&b.0));
            near
        };

        for radius in [0.0, 0.3, 1.0, 2.5, 9.0, 1e25, f32::INFINITY, -1.0, f32::NAN] {
            for _ in 0..12 {
                let centre = awkward(&mut random, min, max, &points);
                let (mut expected, centre) = (brute(centre, radius), narrow(centre));
                let mut found = Vec::new();
                grid.within(centre, radius, |n| {
                    found.push((n.distance_squared, *n.item as usize, n.offset))
                });
                found.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
                assert_eq!(found, expected, "seed {seed}: {radius} around {centre:?}");

                expected.retain(|found| found.1 % 3 != 0);
                let nearest = grid.nearest(centre, radius, |n| n.index % 3 != 0);
                assert_eq!(nearest.map(|n| n.index), expected.first().map(|found| found.1));
                let count = [0, 1, 5, usize::MAX][random.below(4) as usize];
                let several = grid.k_nearest(centre, radius, count, |n| n.index % 3 != 0);
                assert!(
                    several.iter().map(|n| n.index).eq(expected.iter().take(count).map(|n| n.1))
                );
            }

            let mut expected = vec![(0, 0.0); points.len()];
            for (index, (&point, sum)) in points.iter().zip(&mut expected).enumerate() {
                grid.within(narrow(point), radius, |n| {
                    if n.index != index {
                        *sum = (sum.0 + (*n.item ^ index as u32), sum.1 + n.distance_squared);
                    }
                });
            }
            for level in Simd::supported() {
                let sums = grid.sum_neighbours(
                    &Executor::default().with_simd(level).unwrap(),
                    radius,
                    |me, other| (me.item ^ *other.item, other.distance_squared),
                    |_, sum| sum,
                );
                assert!(sums.iter().eq(&expected), "seed {seed}: {radius} at {level}");
            }
        }
    }
}

#[test]
fn a_plane_equals_brute_force() {
    (0..60).for_each(|seed| equals_brute_force(seed, Vec3::truncate, |point| point.extend(0.0)));
}

#[test]
fn a_volume_equals_brute_force() {
    (0..60).for_each(|seed| equals_brute_force(seed, |point| point, |point| point));
}

#[test]
fn offsets_in_a_wrapping_space_are_the_shortest() {
    let space = Space::wrapping(Vec2::new(-3.0, 10.0), Vec2::new(5.0, 12.0)).unwrap();
    let mut random = Random::new(0);
    for _ in 0..2000 {
        let [from, to] = [(); 2].map(|()| random.unit_vec2() * random.between(0.0, 50.0));
        let (offset, size) = (space.offset(from, to), Vec2::new(8.0, 2.0));
        let laps = (to - from - offset) / size;
        assert!(offset.abs().cmple(size * 0.5001).all() && laps.abs_diff_eq(laps.round(), 1e-4));
    }
}

#[test]
fn a_bad_space_or_radius_is_refused_by_name() {
    for max in [Vec2::ZERO, Vec2::new(1.0, -1.0), Vec2::NAN, Vec2::INFINITY] {
        assert!(Space::wrapping(Vec2::ZERO, max).unwrap_err().to_string().starts_with("the space"));
    }
    let space = Space::bounded(Vec3::splat(-1e18), Vec3::splat(1e18)).unwrap();
    for radius in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert!(
            Grid::<_, ()>::new(space, radius).unwrap_err().to_string().starts_with("the radius is")
        );
    }
    assert!(Grid::<_, ()>::new(space, 1e-18).unwrap().is_empty());
}

#[test]
fn a_grid_is_saved_restored_and_hashed_like_any_resource() {
    #[derive(Resource, Clone)]
    struct Towns(Grid<Vec2>);

    let (mut world, mut random) = (World::new(), Random::new(1));
    let mut grid = Grid::new(Space::wrapping(Vec2::ZERO, Vec2::splat(50.0)).unwrap(), 4.0).unwrap();
    let ids = world.spawn_batch([(); 300]).iter();
    grid.rebuild(
        &Executor::serial(),
        ids.map(|&id| (random.unit_vec2() * random.between(0.0, 90.0), id)),
    );
    world.insert_resource(Towns(grid));
    let [mut loaded, mut restored] = [(); 2].map(|()| World::new());
    loaded.register_resource::<Towns>();
    loaded.load(&world.save().unwrap()).and(restored.restore(&world.snapshot().unwrap())).unwrap();
    let [near, others @ ..] = [&world, &loaded, &restored].map(|world| {
        let mut near = Vec::new();
        world.resource::<Towns>().unwrap().0.within(Vec2::ONE, 9.0, |town| near.push(*town.item));
        (near, world.hash().unwrap())
    });
    assert!(near.0.len() > 10 && others.iter().all(|other| *other == near));
}
