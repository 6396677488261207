use bevy_swathe::Error;
use swathe::math::Random;
use swathe_sim::spatial::Position;

use super::game::{Cart, Passed, Throttle};
use super::*;

fn hash(simulation: &Simulation) -> u64 {
    simulation.world().hash().unwrap()
}

#[test]
fn late_input_and_rewinds_give_the_game_that_had_the_input_in_time() {
    for seed in 0..40 {
        let mut random = Random::new(seed);
        let (mut late, mut given) =
            (game::new(0.0).0.with_history(12, 1 + random.below(7)), Vec::new());
        for _ in 0..150 {
            let now = late.tick();
            match random.below(12) {
                0..4 => {
                    let (tick, throttle) =
                        ((now + 3).saturating_sub(random.below(10).into()), random.f32());
                    match late.set_input_at(tick, Throttle(throttle)) {
                        Ok(()) => given.push((tick, Some(throttle))),
                        Err(error) => assert!(
                            matches!(error, Error::TooLate { earliest, .. } if earliest > tick)
                        ),
                    }
                }
                4 => {
                    let went = late.rewind(random.below(20).into()).unwrap();
                    assert_eq!(late.tick(), now - went);
                    given.retain(|input| went == 0 || input.0 < late.tick());
                }
                5 => {
                    late.edit(|world| world.try_spawn((Cart, Position::default())).map(drop));
                    given.push((now, None));
                }
                _ => late.step().unwrap(),
            }
        }
        late.step().unwrap();
        let mut timely = game::new(0.0).0;
        for tick in 0..late.tick() {
            for input in given.iter().filter(|input| input.0 == tick) {
                match input.1 {
                    Some(throttle) => timely.set_input(Throttle(throttle)),
                    None => _ = timely.world_mut().spawn((Cart, Position::default())),
                }
            }
            timely.step().unwrap();
        }
        assert_eq!(hash(&late), hash(&timely), "seed {seed}");
    }
}

#[test]
fn a_rewind_goes_back_exactly_as_far_as_it_is_asked() {
    let (mut game, mut hashes) = (game::new(0.3).0.with_history(50, 30), Vec::new());
    for tick in 0..200 {
        if tick == 140 {
            game.world_mut().spawn(Cart);
        }
        hashes.push(hash(&game));
        game.step().unwrap();
    }
    assert_eq!((game.rewind(50), hash(&game)), (Ok(50), hashes[150]));
    let went = game.rewind(1000).unwrap();
    assert!(went < 60 && hash(&game) == hashes[150 - went as usize]);
    assert_eq!(game::new(0.0).0.rewind(1), Err(Error::NoHistory));
}

#[test]
fn no_replay_loses_a_direct_change() {
    let mut game = game::new(1.0).0.with_history(100, 10);
    (0..5).for_each(|_| game.step().unwrap());
    game.set_input_at(1, Throttle(2.0)).unwrap();
    let added = game.world_mut().spawn((Cart, Position::default()));
    assert_eq!(game.set_input_at(4, Throttle(0.0)), Err(Error::TooLate { tick: 4, earliest: 5 }));
    (0..3).for_each(|_| game.step().unwrap());
    assert_eq!(game.set_input_at(4, Throttle(0.0)), Err(Error::TooLate { tick: 4, earliest: 5 }));
    game.set_input_at(6, Throttle(0.5)).unwrap();
    game.replay().unwrap();
    assert_eq!(game.world().get::<Position>(added).unwrap().0.x, 3.0);
}

#[test]
fn a_replayed_tick_sends_only_the_events_that_are_new() {
    let mut app = app(SwathePlugin::in_2d(), game::new(1.0).0.with_history(20, 4));
    app.add_swathe_event::<Passed>();
    let after = |app: &mut App, ticks: u64| -> Vec<_> {
        frame(app, 100 * ticks);
        drain::<Passed>(app).iter().map(|passed| (passed.tick, passed.0, passed.late)).collect()
    };
    assert_eq!(after(&mut app, 3), [(0, 1, false), (1, 2, false), (2, 3, false)]);
    simulation(&mut app).set_input_at(1, Throttle(1.0)).unwrap();
    assert_eq!(after(&mut app, 1), [(3, 4, false)]);
    simulation(&mut app).set_input_at(3, Throttle(5.0)).unwrap();
    assert_eq!(after(&mut app, 1), [(3, 8, true), (4, 13, false)]);
    simulation(&mut app).set_input_at(3, Throttle(1.0)).unwrap();
    assert_eq!(after(&mut app, 1), [(4, 5, true), (5, 6, false)]);
    // What is played again after a rewind happens anew.
    simulation(&mut app).rewind(3).unwrap();
    assert_eq!(after(&mut app, 1), [(3, 4, false)]);
}

#[test]
fn a_loaded_game_goes_on_as_the_saved_one_and_a_bad_save_changes_nothing() {
    let (mut first, mut second) = (game::new(0.7).0, game::new(0.1).0.with_history(9, 1));
    (0..7).for_each(|_| first.step().and(second.step()).and(second.step()).unwrap());
    let (bytes, before) = (first.world().save().unwrap(), hash(&second));
    second.set_input(Throttle(3.0));
    assert!(second.load(&bytes[..bytes.len() - 1]).is_err() && hash(&second) == before);
    second.load(&bytes).unwrap();
    assert_eq!((second.tick(), second.rewind(3)), (7, Ok(0)));
    (0..9).for_each(|_| first.step().and(second.step()).unwrap());
    assert_eq!(hash(&first), hash(&second));
}

#[test]
fn a_save_has_the_late_input() {
    let ((game, cart), mut other) = (game::new(0.0), game::new(0.0).0);
    let mut game = game.with_history(9, 3);
    (0..6).for_each(|_| game.step().unwrap());
    game.set_input_at(2, Throttle(7.0)).unwrap();
    other.load(&game.save().unwrap()).unwrap();
    assert_eq!(other.world().get::<Position>(cart).unwrap().0.x, 28.0);
}

#[test]
fn the_events_of_steps_by_hand_come_out_during_a_pause_unless_they_were_undone() {
    let mut app = app(SwathePlugin::in_2d(), game::new(1.0).0.with_history(20, 4));
    app.add_swathe_event::<Passed>().world_mut().resource_mut::<Time<Virtual>>().pause();
    frame(&mut app, 100);
    (0..5).for_each(|_| simulation(&mut app).step().unwrap());
    simulation(&mut app).rewind(2).unwrap();
    frame(&mut app, 100);
    assert!(drain::<Passed>(&mut app).iter().map(|passed| passed.0).eq([1, 2, 3]));
}
