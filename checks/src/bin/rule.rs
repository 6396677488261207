//! A neighbour rule of a user's own: repulsion from what lies in a cone ahead.

use checks::{compare, ships};
use swathe::prelude::*;
use swathe_sim::grid::{Grid, Space};

#[derive(Clone, Copy)]
struct Nearest(f32, u32);

impl Total for Nearest {
    const ZERO: Self = Self(f32::INFINITY, u32::MAX);

    #[inline(always)]
    fn plus(self, term: Self) -> Self {
        if term.0 < self.0 { term } else { self }
    }
}

fn main() -> swathe_sim::Result {
    let mut grid = Grid::new(Space::bounded(Vec3::splat(-50.0), Vec3::splat(50.0))?, 4.0)?;
    let (executor, cone) = (Executor::serial(), std::hint::black_box(0.5));
    grid.rebuild(&executor, ships().map(|ship| (ship.position, ship.velocity)));
    compare(&mut [("rule", &mut || {
        std::hint::black_box(grid.sum_neighbours(
            &executor,
            4.0,
            #[inline(always)]
            |me, other| {
                let away = other.offset * (-1.0 / other.distance_squared.sqrt());
                let seen = me.item.dot(away) < -cone;
                let (push, count) = if seen { (away, 1u32) } else { (Vec3::ZERO, 0) };
                (push, count, Nearest(other.distance_squared * cone, other.index as u32))
            },
            #[inline(always)]
            |_, (push, count, Nearest(_, index))| (push, count, index),
        ));
    })]);
    Ok(())
}
