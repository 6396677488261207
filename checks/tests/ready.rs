//! The ready systems on lanes, which only a release build has.

use swathe::prelude::*;
use swathe::schedule::Profiler;
use swathe_sim::battle;

#[test]
fn a_battle_runs_on_lanes_with_one_hash_at_every_level_and_after_a_rollback() {
    let mut hashes = Vec::new();
    for (level, threads) in Simd::supported().flat_map(|level| [(level, 1), (level, 3)]) {
        let (mut world, mut schedule) = (World::new(), Schedule::new().add(battle::systems()));
        world.set_executor(Executor::with_threads(threads).unwrap().with_simd(level).unwrap());
        battle::deploy(&mut world, 4000, 1).unwrap();
        schedule.start_profile(Profiler::default());
        let mut run =
            |world: &mut World, ticks| (0..ticks).for_each(|_| schedule.run(world).unwrap());
        run(&mut world, 100);
        let halfway = world.snapshot().unwrap();
        run(&mut world, threads - 1);
        world.restore(&halfway).unwrap();
        run(&mut world, 100);
        hashes.push(world.hash().unwrap());

        let profile = schedule.profile().unwrap();
        let lanes = |name: &str| {
            profile.systems.iter().find(|found| found.system.to_string() == name).unwrap().lanes
        };
        for marked in ["turn", "walk", "search", "fire", "die", "tally"] {
            assert!(lanes(marked) > Some(0.95), "{marked} at {level}\n{profile}");
        }
        assert_eq!(lanes("muster"), None);
    }
    assert!(hashes.iter().all(|hash| *hash == hashes[0]), "{hashes:x?}");
}
