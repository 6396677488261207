//! Where sprites are drawn, as the picker finds them.

use bevy::ecs::system::RunSystemOnce;
use swathe::relation::ChildOf;
use swathe_sim::spatial::{self, Position};
use swathe_sim::visibility::Hidden;

use super::game::{Cart, Throttle};
use super::*;

/// Its frames are 2 wide and 1 tall.
fn with_sheet(simulation: Simulation) -> App {
    let mut app = app(SwathePlugin::in_2d(), simulation);
    let sheet = SpriteSheet::new(
        default(),
        TextureAtlasLayout::from_grid(UVec2::new(2, 1), 2, 1, None, None),
    );
    app.insert_resource(SpriteSheets([(0, sheet.clone()), (1, sheet)].into()));
    app
}

fn at(app: &mut App, x: f32, y: f32) -> Option<swathe::Entity> {
    app.world_mut()
        .run_system_once(move |picker: Picker| picker.sprite_at(Vec2::new(x, y)))
        .unwrap()
}

#[track_caller]
fn assert_drawn_at(app: &mut App, entity: swathe::Entity, x: f32) {
    assert_eq!(
        [-1.1, -0.9, 0.9, 1.1].map(|off| at(app, x + off, 5.0) == Some(entity)),
        [false, true, true, false]
    );
}

#[test]
fn a_sprite_is_drawn_between_its_ticks_and_never_between_two_timelines() {
    let (mut game, cart) = game::new(10.0);
    game.world_mut().insert(cart, AtlasSprite::default()).unwrap();
    let mut app = with_sheet(game.with_history(20, 3));
    frame(&mut app, 550);
    assert_drawn_at(&mut app, cart, 45.0);
    simulation(&mut app).rewind(3).unwrap();
    frame(&mut app, 10);
    assert_drawn_at(&mut app, cart, 20.0);
    frame(&mut app, 70);
    assert_drawn_at(&mut app, cart, 23.0);
    simulation(&mut app).set_input_at(0, Throttle(-10.0)).unwrap();
    frame(&mut app, 100);
    assert_drawn_at(&mut app, cart, -33.0);

    // A newcomer in the same slot does not come from where the other was.
    simulation(&mut app).edit(move |world| {
        world.despawn(cart)?;
        world
            .try_spawn((Cart, AtlasSprite::default(), Position::from_2d(Vec2::new(110.0, 5.0))))
            .map(drop)
    });
    frame(&mut app, 100);
    let next = at(&mut app, 100.0, 5.0).unwrap();
    simulation(&mut app).world_mut().get_mut::<AtlasSprite>(next).unwrap().smooth = false;
    frame(&mut app, 100);
    assert_drawn_at(&mut app, next, 90.0);
    app.world_mut().remove_resource::<Simulation>();
    frame(&mut app, 0);
    assert_eq!(at(&mut app, 90.0, 5.0), None);
}

#[test]
fn the_highest_layer_is_on_top_and_equals_keep_their_order_when_rows_move() {
    let mut game = game::new(0.0).0;
    let layers = [(0, -2.0), (1, 3.0), (0, 0.5), (0, 0.5), (1, -0.0), (0, -1.0), (7, 9.0)];
    let all = layers.map(|(sheet, layer)| {
        game.world_mut()
            .spawn((AtlasSprite { layer, ..AtlasSprite::new(sheet, 1) }, Position::default()))
    });
    game.world_mut()
        .spawn((AtlasSprite { layer: 9.0, ..AtlasSprite::new(0, 2) }, Position::default()));
    let mut app = with_sheet(game);
    for top in [1, 3, 2, 4, 5, 0] {
        frame(&mut app, 0);
        assert_eq!(at(&mut app, 0.0, 0.0), Some(all[top]));
        simulation(&mut app).world_mut().insert(all[top], Hidden).unwrap();
    }
}

#[test]
fn a_child_is_placed_and_turned_by_its_parent() {
    let mut game = game::new(0.0).0;
    let parent = game
        .world_mut()
        .spawn(spatial::Transform::from_2d(Vec2::X * 10.0, std::f32::consts::FRAC_PI_2));
    let child = game.world_mut().spawn((
        AtlasSprite::default(),
        spatial::Transform::from_2d(Vec2::X * 4.0, 0.0),
        ChildOf(parent),
    ));
    let mut app = with_sheet(game);
    frame(&mut app, 0);
    assert_eq!([at(&mut app, 10.0, 4.9), at(&mut app, 10.9, 4.0)], [Some(child), None]);
}

#[test]
fn only_what_a_camera_sees_is_drawn_however_it_got_there() {
    let (mut game, cart) = game::new(40.0);
    game.world_mut().insert(cart, AtlasSprite::default()).unwrap();
    let mut place = |x, scale| {
        game.world_mut()
            .spawn((AtlasSprite { scale, ..default() }, Position::from_2d(Vec2::new(x, 0.0))))
    };
    let [wide, _far] = [place(-50.0, Vec2::new(-45.0, 1.0)), place(50.0, Vec2::ONE)];
    let (mut app, mut camera) = (with_sheet(game), Camera::default());
    camera.computed.clip_from_view = Mat4::from_scale(Vec3::splat(0.1));
    app.world_mut().spawn((Camera2d, camera));
    frame(&mut app, 110);
    assert_drawn_at(&mut app, cart, 4.0);
    assert_eq!([at(&mut app, -9.0, 0.0), at(&mut app, 50.0, 0.0)], [Some(wide), None]);
}
