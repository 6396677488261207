//! The menus, and what their entries do.

use bevy::prelude::*;
use bevy_swathe::prelude::*;
use horde_game::RATE;
use horde_game::hero::{Deed, Hero};

use crate::text::{Notice, label};
use crate::{MOST, Options, Screen};

const REWIND: u32 = 5 * RATE;

#[derive(Message, Component, Clone, Copy, PartialEq)]
pub enum Action {
    NewGame,
    Pause,
    Resume,
    Save,
    Load,
    Rewind,
    Quit,
}

/// The number of an entry, from the top.
#[derive(Component)]
struct Entry(usize);

#[derive(Resource, Default)]
struct Chosen(usize);

pub fn plugin(app: &mut App) {
    use Action::*;
    let menus = [
        (Screen::Title, "HORDE", &[NewGame, Load, Quit][..]),
        (Screen::Paused, "Paused", &[Resume, Save, Load, Rewind, NewGame, Quit]),
        (Screen::Fallen, "You have fallen", &[Rewind, Load, NewGame, Quit]),
    ];
    for (screen, title, actions) in menus {
        app.add_systems(OnEnter(screen), move |commands: Commands| {
            open(commands, screen, title, actions)
        });
    }
    app.add_message::<Action>()
        .init_resource::<Chosen>()
        .add_systems(Update, (fall, choose, act).chain());
}

fn open(mut commands: Commands, screen: Screen, title: &str, actions: &[Action]) {
    let column = Node {
        width: percent(100),
        height: percent(100),
        flex_direction: FlexDirection::Column,
        align_items: AlignItems::Center,
        justify_content: JustifyContent::Center,
        row_gap: px(10),
        ..default()
    };
    commands.insert_resource(Chosen(0));
    commands
        .spawn((column, BackgroundColor(Color::BLACK.with_alpha(0.7)), DespawnOnExit(screen)))
        .with_children(|menu| {
            menu.spawn(label(title, 64.0));
            for (number, &action) in actions.iter().enumerate() {
                let button = Node {
                    width: px(320),
                    padding: UiRect::all(px(8)),
                    justify_content: JustifyContent::Center,
                    ..default()
                };
                menu.spawn((button, action, Entry(number), children![label(action.name(), 26.0)]));
            }
            menu.spawn(label(
                "WASD walks, a click smites, R rewinds, F5 saves, F9 loads, Escape pauses",
                16.0,
            ));
        });
}

impl Action {
    fn name(self) -> &'static str {
        match self {
            Self::NewGame => "New game",
            Self::Pause => "Pause",
            Self::Resume => "Resume",
            Self::Save => "Save",
            Self::Load => "Load",
            Self::Rewind => "Rewind 5 seconds",
            Self::Quit => "Quit",
        }
    }
}

fn choose(
    mut entries: Query<(&Entry, &Action, &ComputedNode, &UiGlobalTransform, &mut BackgroundColor)>,
    (keys, pads): (Res<ButtonInput<KeyCode>>, Query<&Gamepad>),
    (window, mouse, mut moves): (
        Single<&Window>,
        Res<ButtonInput<MouseButton>>,
        MessageReader<CursorMoved>,
    ),
    mut chosen: ResMut<Chosen>,
    mut actions: MessageWriter<Action>,
) {
    let pressed =
        |key, button| keys.just_pressed(key) || pads.iter().any(|pad| pad.just_pressed(button));
    let (count, has_moved) = (entries.iter().len().max(1), moves.read().count() > 0);
    let (up, down) = (
        pressed(KeyCode::ArrowUp, GamepadButton::DPadUp),
        pressed(KeyCode::ArrowDown, GamepadButton::DPadDown),
    );
    chosen.0 = (chosen.0 + count + usize::from(down) - usize::from(up)) % count;
    for (entry, &action, node, transform, mut colour) in &mut entries {
        let is_hovered = window
            .physical_cursor_position()
            .is_some_and(|cursor| node.contains_point(*transform, cursor));
        if is_hovered && has_moved {
            chosen.0 = entry.0;
        }
        colour.0 = if chosen.0 == entry.0 {
            Color::srgb(0.7, 0.15, 0.25)
        } else {
            Color::srgb(0.15, 0.15, 0.2)
        };
        if is_hovered && mouse.just_pressed(MouseButton::Left)
            || chosen.0 == entry.0 && pressed(KeyCode::Enter, GamepadButton::South)
        {
            actions.write(action);
        }
    }
}

fn fall(mut deeds: MessageReader<FromSwathe<Deed>>, mut screen: ResMut<NextState<Screen>>) {
    if deeds.read().filter(|deed| deed.event == Deed::Fell).count() > 0 {
        screen.set(Screen::Fallen);
    }
}

fn act(
    mut actions: MessageReader<Action>,
    (mut simulation, options): (Option<ResMut<Simulation>>, Res<Options>),
    (mut screen, mut notice): (ResMut<NextState<Screen>>, ResMut<Notice>),
    mut commands: Commands,
) {
    let new_game = |enemies| {
        Ok::<_, bevy_swathe::Error>(
            horde_game::new_game(enemies, MOST as usize)?.with_history(REWIND, RATE / 2),
        )
    };
    let mut act = |action| -> bevy_swathe::Result<String> {
        let is_alive = |game: &Simulation| {
            game.world().query_ref::<&Hero>().iter().all(|hero| hero.health > 0.0)
        };
        let mut said = String::new();
        match (action, simulation.as_deref_mut()) {
            (Action::NewGame, _) => commands.insert_resource(new_game(options.enemies as usize)?),
            (Action::Load, _) => {
                let mut game = new_game(0)?;
                game.load_file(&options.save)?;
                commands.insert_resource(game);
                said = "Loaded".into();
            }
            (Action::Save, Some(game)) if is_alive(game) => {
                game.save_file(&options.save)?;
                return Ok(format!("Saved in {}", options.save.display()));
            }
            (Action::Rewind, Some(game)) => {
                said = format!(
                    "Rewound {:.1} seconds",
                    game.rewind(REWIND.into())? as f32 / RATE as f32
                );
            }
            (Action::Pause, Some(game)) if is_alive(game) => {
                screen.set(Screen::Paused);
                return Ok(said);
            }
            (Action::Quit, _) => _ = commands.write_message(AppExit::Success),
            (Action::Resume, _) => {}
            _ => return Ok(said),
        }
        screen.set(Screen::Playing);
        Ok(said)
    };
    for &action in actions.read() {
        notice.say(act(action).unwrap_or_else(|error| error.to_string()));
    }
}
