//! Times the battle as a rollback game plays it: a tick, a snapshot into a ring of eight, and a hash.

use std::time::Instant;

use swathe::prelude::*;
use swathe::rollback::History;
use swathe_sim::battle;

fn main() -> swathe_sim::Result {
    let (mut world, mut schedule, mut history) =
        (World::new(), Schedule::new().add(battle::systems()), History::new(8));
    battle::deploy(&mut world, 50_000, 0)?;
    let mut ticks = Vec::new();
    for tick in 0..600 {
        let start = Instant::now();
        let ran = schedule.run(&mut world).map(|()| start.elapsed())?;
        let recorded = history.record(tick, &world).map(|()| start.elapsed())?;
        let hashed = world.hash().map(|_| start.elapsed())?;
        ticks.push([ran, recorded - ran, hashed - recorded, hashed]);
    }
    println!("on {} threads    median       p99", world.executor().threads());
    for (part, name) in ["tick", "snapshot", "hash", "all"].into_iter().enumerate() {
        ticks.sort_by_key(|tick| tick[part]);
        println!("{name:<12}{:>10.2?}{:>10.2?}", ticks[299][part], ticks[593][part]);
    }
    Ok(())
}
