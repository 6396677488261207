//! What a horde game pays to find what is near, on one thread: three ways to notice touches, and a crowd with and without sorted rows.

use std::time::Instant;

use swathe::prelude::*;
use swathe_sim::collision::{self, Collider, Collisions, Proximity};
use swathe_sim::grid::Grid;
use swathe_sim::motion::{self, Goal, Velocity};
use swathe_sim::path::{self, Agent};
use swathe_sim::spatial::{Position, on_ground, sort_by_place};

const TICKS: usize = 128;
const REACH: f32 = 1.0;

#[derive(Component)]
struct Enemy;

#[derive(Component)]
struct Bullet;

fn world() -> World {
    let mut world = World::new();
    world.set_executor(Executor::serial());
    world.insert_resource(Time::fixed(60));
    world
}

/// Places and velocities on a square of this side.
fn scatter(count: usize, side: f32, seed: u64) -> impl Iterator<Item = (Position, Velocity)> {
    let mut random = Random::new(seed);
    (0..count).map(move |_| {
        let (at, way) = (random.in_box(Vec3::ZERO, Vec3::new(side, 0.0, side)), random.unit_vec2());
        (Position(at), Velocity(Vec3::new(way.x, 0.0, way.y) * 2.0))
    })
}

/// Prints the mean and the longest of the ticks after the first.
fn time(name: &str, mut world: World, systems: Systems) -> swathe::Result {
    let (mut schedule, mut times) = (Schedule::new().add(systems), Vec::new());
    schedule.run(&mut world)?;
    for _ in 0..TICKS {
        let start = Instant::now();
        schedule.run(&mut world)?;
        times.push(1e3 * start.elapsed().as_secs_f64());
    }
    let (mean, longest) =
        (times.iter().sum::<f64>() / TICKS as f64, times.iter().copied().fold(0.0, f64::max));
    println!("{name}\t{mean:.2}\t{longest:.2}");
    Ok(())
}

/// Lists the pairs, and does not compare them with those of the tick before.
fn search_own_grid(
    enemies: Query<(Entity, &Position), With<Enemy>>,
    bullets: Query<(Entity, &Position), With<Bullet>>,
    mut grid: Scratch<Grid<Vec2, Entity>>,
    mut pairs: Scratch<Vec<[Entity; 2]>>,
    executor: &Executor,
) {
    grid.rebuild(executor, enemies.iter().map(|(enemy, at)| (on_ground(at.0), enemy)));
    pairs.clear();
    for (bullet, at) in bullets.iter() {
        grid.within(on_ground(at.0), REACH, |enemy| pairs.push([bullet, *enemy.item]));
    }
    std::hint::black_box(&*pairs);
}

/// 1,000 bullets among 30,000 enemies.
fn shoot<E: Bundle + Copy, B: Bundle + Copy>(
    name: &str,
    (enemy, bullet): (E, B),
    systems: Systems,
) -> swathe::Result {
    let mut world = world();
    world.insert_resource(Collisions::default());
    world.spawn_batch(scatter(30_000, 300.0, 1).map(|body| (body, Enemy, enemy)));
    world.spawn_batch(scatter(1000, 300.0, 2).map(|body| (body, Bullet, bullet)));
    time(name, world, (motion::integrate, systems).into_systems())
}

fn main() -> swathe::Result {
    println!("way\tmean ms\tlongest");
    let ball = Collider::sphere(REACH / 2.0);
    let colliders = (ball.with_layers(1, 2), ball.with_layers(2, 1).as_trigger());
    shoot("trigger colliders", colliders, collision::systems())?;
    shoot("sensors", ((), Proximity(REACH)), collision::sense::<(), With<Enemy>>())?;
    shoot("a grid by hand", ((), ()), search_own_grid.into_systems())?;

    for count in [3000, 30_000, 300_000] {
        let side = 2.0 * (count as f32).sqrt();
        let crowd = || {
            let mut world = world();
            world.spawn_batch(scatter(count, side, 1).map(|(at, velocity)| {
                let goal = Goal { point: at.0 + 50.0 * velocity.0, within: 0.0 };
                (at, Agent::new(0.4), goal)
            }));
            world
        };
        time(&format!("{count} agents"), crowd(), path::systems())?;
        let sorted = (sort_by_place::<With<Agent>>(), path::systems()).into_systems();
        time(&format!("{count} agents, sorted"), crowd(), sorted)?;
    }
    Ok(())
}
