//! The plug-in, with no window and no renderer.

mod history;
mod links;
mod sprites;
mod ticks;

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_swathe::prelude::*;

/// A small game: carts drive along X at the throttle's speed, and each whole metre is announced.
mod game {
    use bevy_swathe::Simulation;
    use swathe::prelude::*;
    use swathe_sim::spatial::Position;

    #[derive(Resource, Clone)]
    pub struct Throttle(pub f32);
    #[derive(Component, Clone)]
    pub struct Cart;
    #[derive(Event, Clone, Debug, PartialEq)]
    pub struct Passed(pub i32);
    #[derive(Event, Clone, Debug, PartialEq)]
    pub struct Horn;

    #[kernel(lanes)]
    fn drive(
        position: &mut Position,
        throttle: Res<Throttle>,
        mut passed: EventWriter<Passed>,
        _: With<Cart>,
    ) {
        let before = position.0.x.floor();
        position.0.x += throttle.0;
        if position.0.x.floor() != before {
            passed.send(Passed(position.0.x.floor() as i32));
        }
    }

    /// It ticks ten times a second, and has one cart.
    pub fn new(throttle: f32) -> (Simulation, Entity) {
        let mut world = World::new();
        world.insert_resource(Time::fixed(10));
        world.insert_resource(Throttle(throttle));
        let cart = world.spawn((Cart, Position::from_2d(Vec2::new(0.0, 5.0))));
        (Simulation::new(world, Schedule::new().add(drive)).unwrap(), cart)
    }
}

fn app(plugin: SwathePlugin, simulation: Simulation) -> App {
    let mut app = App::new();
    app.add_plugins((
        TaskPoolPlugin::default(),
        TimePlugin,
        bevy::state::app::StatesPlugin,
        plugin,
    ))
    .insert_resource(simulation);
    app.world_mut().resource_mut::<Time<Virtual>>().set_max_delta(Duration::from_secs(100));
    frame(&mut app, 0);
    app
}

fn frame(app: &mut App, milliseconds: u64) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(milliseconds)))
        .update();
}

fn simulation(app: &mut App) -> Mut<'_, Simulation> {
    app.world_mut().resource_mut()
}

fn drain<E: swathe::Event>(app: &mut App) -> Vec<FromSwathe<E>> {
    app.world_mut().resource_mut::<Messages<FromSwathe<E>>>().drain().collect()
}
