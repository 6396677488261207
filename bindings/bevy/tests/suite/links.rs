use swathe_sim::spatial::{self, Position};

use super::game::Cart;
use super::*;

#[derive(Component, Default)]
struct Twin;

fn twins(app: &mut App) -> Vec<(Entity, swathe::Entity, Vec3)> {
    let mut query = app.world_mut().query_filtered::<(Entity, &Link, &Transform), With<Twin>>();
    query
        .iter(app.world())
        .map(|(twin, link, place)| (twin, link.entity(), place.translation))
        .collect()
}

#[test]
fn a_twin_follows_between_ticks_and_comes_back_with_a_rewind() {
    let (game, cart) = game::new(2.0);
    let mut app = app(SwathePlugin::in_2d(), game.with_history(50, 5));
    app.link::<Cart, Twin>();
    frame(&mut app, 0);
    let twin = twins(&mut app)[0].0;
    app.world_mut().get_mut::<Transform>(twin).unwrap().translation.z = 7.0;
    frame(&mut app, 425);
    assert_eq!(twins(&mut app), [(twin, cart, Vec3::new(6.5, 5.0, 7.0))]);

    app.world_mut().despawn(twin);
    frame(&mut app, 0);
    assert_eq!(twins(&mut app), []);
    frame(&mut app, 100);
    assert!(twins(&mut app).is_empty() && !simulation(&mut app).world().contains(cart));

    simulation(&mut app).rewind(3).unwrap();
    frame(&mut app, 0);
    assert_eq!(twins(&mut app)[0].2, Vec3::new(4.0, 5.0, 0.0));
    simulation(&mut app).world_mut().despawn(cart).unwrap();
    frame(&mut app, 0);
    assert_eq!(twins(&mut app), []);
}

#[test]
fn a_new_game_ends_the_old_links_and_loses_no_entity_to_them() {
    let (game, cart) = game::new(1.0);
    let mut app = app(SwathePlugin::in_2d(), game);
    let by_hand = app.link::<Cart, Twin>().world_mut().spawn(Link::following(cart)).id();
    frame(&mut app, 100);
    let old = twins(&mut app)[0].0;
    app.insert_resource(game::new(1.0).0);
    frame(&mut app, 200);
    assert!(
        simulation(&mut app).world().contains(cart) && app.world().get_entity(by_hand).is_err()
    );
    assert!(matches!(twins(&mut app)[..], [(new, ..)] if new != old));
    app.world_mut().remove_resource::<Simulation>();
    frame(&mut app, 0);
    assert_eq!(twins(&mut app), []);
}

#[test]
fn what_bevy_leads_is_replayed() {
    let mut game = game::new(0.0).0.with_history(50, 50);
    let lamp = game.world_mut().spawn(spatial::Transform::default());
    let dot = game.world_mut().spawn(Position::default());
    let mut app = app(SwathePlugin::in_3d(), game);
    let leaders = [lamp, dot].map(|entity| app.world_mut().spawn(Link::leading(entity)).id());
    let pose = |step: u8| {
        Transform::from_xyz(1.0, step.into(), 3.0).with_rotation(Quat::from_rotation_x(step.into()))
    };
    for step in 1..=6 {
        leaders
            .into_iter()
            .for_each(|leader| _ = app.world_mut().entity_mut(leader).insert(pose(step)));
        frame(&mut app, 100);
    }
    let mut game = simulation(&mut app);
    game.rewind(2).unwrap();
    let lamp = *game.world().get::<spatial::Transform>(lamp).unwrap();
    assert_eq!((lamp.translation, lamp.rotation.into()), (pose(4).translation, pose(4).rotation));
    assert_eq!(game.world().get::<Position>(dot).unwrap().0, pose(4).translation);
}

#[test]
fn a_turn_in_a_flat_game_is_the_same_on_both_sides() {
    let mut game = game::new(0.0).0;
    let [seen, led] =
        [0.5, 0.0].map(|angle| game.world_mut().spawn(spatial::Transform::from_2d(Vec2::Y, angle)));
    let mut app = app(SwathePlugin::in_2d(), game);
    let twin = app.world_mut().spawn(Link::following(seen)).id();
    app.world_mut().spawn((
        Link::leading(led),
        Transform::from_xyz(1.0, 2.0, 9.0).with_rotation(Quat::from_rotation_z(0.5)),
    ));
    frame(&mut app, 100);
    assert!(
        app.world()
            .get::<Transform>(twin)
            .unwrap()
            .rotation
            .abs_diff_eq(Quat::from_rotation_z(0.5), 1e-5)
    );
    let (point, angle) =
        simulation(&mut app).world().get::<spatial::Transform>(led).unwrap().to_2d();
    assert!(point == Vec2::new(1.0, 2.0) && (angle - 0.5).abs() < 1e-5);
}
