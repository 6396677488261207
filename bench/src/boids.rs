//! Flocking as every other peer does it: Swathe's grid and rules, in ordinary scalar code.

use glam::Vec3;
use swathe::Executor;
use swathe_sim::boids::{Flock, Surroundings};
use swathe_sim::grid::Grid;

use crate::components::{Body, body};
use crate::kernels::DT;
use crate::peers::{Peer, Step};

pub const SEED: u64 = 1;

pub fn bodies(flock: Flock, count: usize) -> impl ExactSizeIterator<Item = Body> + Clone {
    flock
        .scatter(count, SEED)
        .map(|(position, velocity, _)| body(position.0, velocity.0, Vec3::ZERO, 0.0))
}

pub fn grid(flock: Flock) -> Grid<Vec3, Vec3> {
    Grid::new(flock.space().unwrap(), flock.radius).unwrap()
}

pub fn scalar<P: Peer>(peer: &mut P, flock: Flock, count: usize) -> Step<P> {
    peer.spawn_batch(bodies(flock, count));
    let (mut grid, mut points, mut steering) = (grid(flock), Vec::new(), vec![Vec3::ZERO; count]);
    Box::new(move |peer| {
        peer.each_mover(|position, velocity| points.push((position.value, velocity.value)));
        grid.rebuild(&Executor::serial(), points.drain(..));
        steer(flock, &grid, &mut steering);
        let mut steering = steering.iter();
        peer.each_mover(|position, velocity| {
            flock.fly(&mut position.value, &mut velocity.value, *steering.next().unwrap(), DT);
        });
    })
}

/// Goes cell by cell, so that the neighbours are in the cache.
fn steer(flock: Flock, grid: &Grid<Vec3, Vec3>, steering: &mut [Vec3]) {
    for (index, me) in grid.iter() {
        let mut sum = Surroundings::default();
        grid.within(me.position, flock.radius, |other| {
            if other.index != index {
                let term = flock.notice(other.offset, other.distance_squared, *other.item);
                sum = (sum.0 + term.0, sum.1 + term.1, sum.2 + term.2, sum.3 + term.3);
            }
        });
        steering[index] = flock.steer(me.item, sum);
    }
}
