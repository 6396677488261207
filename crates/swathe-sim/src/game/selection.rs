//! Choosing units with the mouse, and sending them somewhere.
//!
//! A unit is an entity with a [`Position`] and [`Orders`]. A left click selects one, a drag selects those in a
//! rectangle on the ground, and with shift both add to the selection. A right click sends the selected there:
//! in a straight line, or by a [`Route`] for an [`Agent`] on a [`Map`].

use swathe::math::sin_cos;
use swathe::prelude::*;

use crate::combat::{self, Orders};
use crate::input::{Button, Input};
use crate::motion::{self, Goal, Position, on_ground};
use crate::path::{Agent, Follow, Map, Route, RouteStatus};
use crate::spatial::from_ground;

/// About the distance between units that were sent together.
const SPACING: f32 = 1.6;
const ARRIVED: f32 = 0.5;

/// Marks a selected unit.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(sparse, name = "swathe::Selected")]
pub struct Selected;

/// Makes a unit walk to a point and pass over its enemies. It is removed on arrival, and the unit holds there.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(sparse, name = "swathe::Sent")]
pub struct Sent(pub Vec3);

/// The least and the greatest corner on the ground of the left button's drag, during it and as it ends.
pub fn rectangle(input: &Input) -> Option<[Vec2; 2]> {
    let from = on_ground(input.grip(Button::MouseLeft)?.ray.at_height(0.0)?);
    let to = on_ground(input.pointer()?.ray.at_height(0.0)?);
    Some([from.min(to), from.max(to)])
}

/// Selects, sends and steers. Add them to a schedule that has [`combat::systems`] with [`motion::systems`] or [`path::movement`](crate::path::movement).
/// Without an [`Input`], they only steer.
pub fn systems() -> Systems {
    (select, halt, send, obey.after(combat::chase).before(motion::turn)).into_systems()
}

fn select(
    input: Option<Res<Input>>,
    units: Query<(Entity, &Position, Option<&Selected>), With<Orders>>,
    mut commands: ParCommands,
) {
    let Some(input) = input.filter(|input| input.released(Button::MouseLeft)) else { return };
    let area = rectangle(&input).filter(|_| !input.clicked(Button::MouseLeft));
    let (picked, adding) = (input.picked(Button::MouseLeft), input.held(Button::Shift));
    for (unit, position, selected) in units.iter() {
        let at = on_ground(position.0);
        let chosen = picked == Some(unit)
            || area.is_some_and(|[min, max]| at.cmpge(min).all() && at.cmple(max).all());
        match (chosen, selected.is_some()) {
            (true, false) => commands.insert(unit, Selected),
            (false, true) if !adding => commands.remove::<Selected>(unit),
            _ => {}
        }
    }
}

type Unit = (Entity, Option<&'static Agent>, Option<&'static Follow>);

fn send(
    (input, map): (Option<Res<Input>>, Option<Res<Map>>),
    selected: Query<Unit, With<Selected>>,
    mut commands: ParCommands,
) {
    let pointer = input
        .filter(|input| input.clicked(Button::MouseRight))
        .and_then(|input| input.grip(Button::MouseRight));
    let Some(point) = pointer.and_then(|pointer| pointer.ray.at_height(0.0)) else { return };
    // Like the seeds of a sunflower, each is a golden angle further round.
    let turn = sin_cos(2.399_963);
    let directions = std::iter::successors(Some(Vec2::X), |&direction| {
        Some(Vec2::new(turn.1, turn.0).rotate(direction))
    });
    let offsets = directions
        .take(100 + 16 * selected.len())
        .enumerate()
        .map(|(number, direction)| direction * (SPACING * (number as f32 * 0.3).sqrt()));
    let places = offsets.map(|offset| point + from_ground(offset));
    let open =
        places.filter(|&place| map.is_none_or(|map| map.cost(map.cell_at(place)) != Map::WALL));
    for ((unit, agent, follow), place) in selected.iter().zip(open) {
        commands.insert(unit, Sent(place));
        follow.inspect(|_| commands.remove::<Follow>(unit));
        agent.zip(map).inspect(|_| commands.insert(unit, Route::to(place)));
    }
}

#[kernel]
fn halt(
    (unit, route, position): (Entity, &Route, &Position),
    orders: &mut Orders,
    mut commands: ParCommands,
    _: With<Sent>,
) {
    if matches!(route.status(), RouteStatus::Arrived | RouteStatus::Failed(_)) {
        orders.march_to = position.0;
        commands.remove::<(Sent, Route)>(unit);
    }
}

#[kernel]
fn obey(
    (unit, sent, position): (Entity, &Sent, &Position),
    (goal, orders): (&mut Goal, &mut Orders),
    mut commands: ParCommands,
    _: Without<Route>,
) {
    (*goal, orders.march_to) = (Goal { point: sent.0, within: 0.0 }, sent.0);
    if on_ground(sent.0 - position.0).length() < ARRIVED {
        commands.remove::<Sent>(unit);
    }
}
