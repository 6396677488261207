use swathe_sim::spatial::Position;

use super::*;

#[test]
fn ticks_run_at_the_worlds_rate_between_the_two_sets() {
    #[derive(Resource, Default)]
    struct Seen(Vec<u64>);
    fn note(simulation: Res<Simulation>, mut seen: ResMut<Seen>) {
        seen.0.push(simulation.tick());
    }
    let mut app = app(SwathePlugin::in_2d(), game::new(1.0).0);
    app.init_resource::<Seen>().add_systems(
        FixedUpdate,
        (note.in_set(SwatheSystems::AfterTick), note.in_set(SwatheSystems::BeforeTick)),
    );
    [50, 60, 200].into_iter().for_each(|milliseconds| frame(&mut app, milliseconds));
    app.world_mut().remove_resource::<Simulation>();
    frame(&mut app, 500);
    assert_eq!(app.world().resource::<Seen>().0, [0, 1, 1, 2, 2, 3]);
}

#[test]
fn a_state_or_a_paused_clock_holds_the_game_and_its_picture_still() {
    #[derive(States, Clone, Debug, PartialEq, Eq, Hash)]
    struct Playing(bool);
    let (game, cart) = game::new(1.0);
    let mut app = app(SwathePlugin::in_2d(), game);
    app.insert_state(Playing(true))
        .configure_sets(FixedUpdate, SwatheSystems::Tick.run_if(in_state(Playing(true))));
    let twin = app.world_mut().spawn(Link::following(cart)).id();
    let after = |app: &mut App, milliseconds| {
        frame(app, milliseconds);
        (simulation(app).tick(), app.world().get::<Transform>(twin).unwrap().translation.x)
    };
    assert_eq!(after(&mut app, 250), (2, 1.5));
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    assert_eq!(after(&mut app, 330), (2, 1.5));
    app.world_mut().resource_mut::<Time<Virtual>>().unpause();
    app.world_mut().resource_mut::<NextState<Playing>>().set(Playing(false));
    assert_eq!([75, 50, 50, 25].map(|milliseconds| after(&mut app, milliseconds)), [(2, 2.0); 4]);
    app.world_mut().resource_mut::<NextState<Playing>>().set(Playing(true));
    assert_eq!(after(&mut app, 75), (3, 2.25));
}

#[test]
fn an_input_holds_and_a_press_arrives_once_at_any_frame_rate() {
    let (game, cart) = game::new(0.0);
    let mut app = app(SwathePlugin::in_2d(), game);
    app.add_swathe_event::<game::Horn>();
    simulation(&mut app).set_input(game::Throttle(9.0));
    simulation(&mut app).set_input(game::Throttle(2.0));
    simulation(&mut app).send(game::Horn);
    [10, 10, 10, 300].into_iter().for_each(|milliseconds| frame(&mut app, milliseconds));
    assert_eq!(simulation(&mut app).world().get::<Position>(cart).unwrap().to_2d().x, 6.0);
    assert!(drain::<game::Horn>(&mut app).iter().map(|horn| horn.tick).eq([0]));
}
