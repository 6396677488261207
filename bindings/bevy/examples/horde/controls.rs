//! Turns keys, clicks and a gamepad into the game's input.

use bevy::prelude::*;
use bevy_swathe::prelude::*;
use horde_game::hero::{Controls, Smite};

use crate::Screen;
use crate::menu::Action;

pub fn plugin(app: &mut App) {
    app.add_systems(FixedUpdate, walk.in_set(SwatheSystems::BeforeTick)).add_systems(
        Update,
        (click.run_if(in_state(Screen::Playing)), shortcuts).run_if(resource_exists::<Simulation>),
    );
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    pads: Query<&Gamepad>,
    mut simulation: ResMut<Simulation>,
) {
    use KeyCode::*;
    let axis = |less, more| f32::from(keys.any_pressed(more)) - f32::from(keys.any_pressed(less));
    let keyboard = Vec2::new(
        axis([KeyA, ArrowLeft], [KeyD, ArrowRight]),
        axis([KeyS, ArrowDown], [KeyW, ArrowUp]),
    );
    simulation.set_input(Controls {
        walk: keyboard + pads.iter().map(Gamepad::left_stick).sum::<Vec2>(),
    });
}

fn click(picker: Picker, mut simulation: ResMut<Simulation>) {
    if let Some(entity) = picker.clicked(MouseButton::Left) {
        simulation.send(Smite(entity));
    }
}

fn shortcuts(
    (keys, pads): (Res<ButtonInput<KeyCode>>, Query<&Gamepad>),
    screen: Res<State<Screen>>,
    mut actions: MessageWriter<Action>,
) {
    let pause = if **screen == Screen::Paused { Action::Resume } else { Action::Pause };
    let bindings = [
        (KeyCode::Escape, GamepadButton::Start, pause),
        (KeyCode::KeyR, GamepadButton::West, Action::Rewind),
        (KeyCode::F5, GamepadButton::LeftTrigger, Action::Save),
        (KeyCode::F9, GamepadButton::RightTrigger, Action::Load),
    ];
    for (key, button, action) in bindings {
        if keys.just_pressed(key) || pads.iter().any(|pad| pad.just_pressed(button)) {
            actions.write(action);
        }
    }
}
