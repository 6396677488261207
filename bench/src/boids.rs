//! Flocking as every other peer does it: with Swathe's grid and its vectorised neighbour rule, so that only the ECS differs.

use glam::Vec3;
use swathe::Executor;
use swathe_sim::boids::Flock;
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

pub fn with_grid<P: Peer>(peer: &mut P, flock: Flock, count: usize) -> Step<P> {
    peer.spawn_batch(bodies(flock, count));
    let (mut grid, mut points, executor) = (grid(flock), Vec::new(), Executor::serial());
    Box::new(move |peer| {
        peer.each_mover(|position, velocity| points.push((position.value, velocity.value)));
        grid.rebuild(&executor, points.drain(..));
        let (steering, mut row) = (flock.steer_all(&grid, &executor), 0);
        peer.each_mover(|position, velocity| {
            flock.fly(&mut position.value, &mut velocity.value, steering[row], DT);
            row += 1;
        });
    })
}
