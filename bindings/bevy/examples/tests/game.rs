//! The horde game, with no window.

use horde_game::hero::{Controls, Hero};
use swathe::prelude::*;

#[test]
fn the_game_has_the_same_bits_on_any_threads_and_after_a_rewind_or_a_load() {
    let play = |game: &mut bevy_swathe::Simulation, end: u64| {
        for tick in game.tick()..end {
            game.set_input(Controls { walk: Random::new(tick / 30).unit_vec2() });
            game.step().unwrap();
        }
    };
    let mut hashes = Vec::new();
    for (level, threads) in Simd::supported().zip([1, 3].into_iter().cycle()) {
        let mut game = horde_game::new_game(5000, 8000).unwrap().with_history(300, 30);
        game.world_mut()
            .set_executor(Executor::with_threads(threads).unwrap().with_simd(level).unwrap());
        play(&mut game, 700);
        if threads > 1 {
            assert_eq!(game.rewind(300), Ok(300));
            let bytes = game.save().unwrap();
            game = horde_game::new_game(0, 8000).unwrap();
            game.load(&bytes).unwrap();
        }
        play(&mut game, 1300);
        let hero = *game.world().query_ref::<&Hero>().single().unwrap();
        assert!(hero.kills > 300 && hero.gems > 0);
        hashes.push(game.world().hash().unwrap());
    }
    assert!(hashes.iter().all(|&hash| hash == hashes[0]));
}
