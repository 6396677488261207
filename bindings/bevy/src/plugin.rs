//! Where a [`Simulation`] runs in Bevy's schedules.
//!
//! A link has to see the world on both sides of each tick, and before each frame. So `link::look` is added at all three
//! places, and does nothing where the world is as it last saw it.

use std::time::Duration;

use bevy::ecs::system::NonSendMarker;
use bevy::prelude::*;

use crate::link::{self, Space};
use crate::{FromSwathe, Simulation, sprites};

/// Runs the [`Simulation`] in `FixedUpdate`, and draws it. Add it after `DefaultPlugins`.
///
/// It sets Bevy's fixed timestep to the rate of the world's `Time`. No tick runs while `Time<Virtual>` is paused.
pub struct SwathePlugin(Space);

impl SwathePlugin {
    /// For a flat game. A [`Link`](crate::Link) keeps Bevy's X and Y equal to `Position::to_2d`, and leaves Z alone.
    pub fn in_2d() -> Self {
        Self(Space::Flat)
    }

    /// For a game in space. A [`Link`](crate::Link) keeps the translation and the rotation equal.
    pub fn in_3d() -> Self {
        Self(Space::Solid)
    }
}

/// The sets in which the plug-in works. None runs while there is no [`Simulation`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SwatheSystems {
    /// In `FixedUpdate`, for your systems that give a tick its input.
    BeforeTick,
    /// The tick. Put a run condition on this set to hold the game still.
    Tick,
    /// For your systems that read the tick's result, or its events.
    AfterTick,
    /// Once in a frame, after the fixed steps and before `Update`: moves linked entities, and sends the events of steps that were made by hand.
    Present,
}

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Phase {
    Start,
    Replay,
    LookBefore,
    Run,
    LookAfter,
    LookAtFrame,
    Draw,
}

impl Plugin for SwathePlugin {
    fn build(&self, app: &mut App) {
        use Phase::*;
        use SwatheSystems::*;
        let exists = resource_exists::<Simulation>;
        app.insert_resource(self.0)
            .configure_sets(
                FixedUpdate,
                (
                    (BeforeTick.run_if(exists), Tick.run_if(exists), AfterTick.run_if(exists))
                        .chain(),
                    (Start, Replay, LookBefore, Run, LookAfter).chain().in_set(Tick),
                ),
            )
            .configure_sets(
                RunFixedMainLoop,
                (
                    (LookAtFrame, Draw).chain().in_set(RunFixedMainLoopSystems::AfterFixedMainLoop),
                    Present.run_if(exists).in_set(Draw),
                ),
            )
            .add_systems(
                RunFixedMainLoop,
                (
                    set_rate.run_if(exists).in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
                    link::place.in_set(Present),
                    link::look.in_set(LookAtFrame),
                ),
            )
            .add_systems(FixedFirst, hold_still.run_if(exists))
            .add_systems(
                FixedUpdate,
                (
                    link::lead.in_set(Start),
                    replay.in_set(Replay),
                    (link::look, sprites::remember).in_set(LookBefore),
                    tick.in_set(Run),
                    link::look.in_set(LookAfter),
                ),
            )
            .add_observer(link::despawn_other);
        sprites::build(app);
        #[cfg(feature = "meshes")]
        crate::meshes::build(app, Draw);
    }
}

fn set_rate(simulation: Res<Simulation>, mut fixed: ResMut<Time<Fixed>>) {
    if let Ok(time) = simulation.world().resource::<swathe::Time>() {
        fixed.set_timestep(Duration::from_secs(1) / time.rate().clamp(1, 1_000_000));
    }
}

fn hold_still(mut simulation: ResMut<Simulation>) {
    simulation.bypass_change_detection().set_moving(false);
}

fn replay(mut simulation: ResMut<Simulation>, _: NonSendMarker) -> Result {
    Ok(simulation.replay()?)
}

/// It stays on the main thread. On one of Bevy's workers it would hold up the renderer, which may have no other.
fn tick(mut simulation: ResMut<Simulation>, _: NonSendMarker) -> Result {
    simulation.set_moving(true);
    Ok(simulation.step()?)
}

fn forward<E: swathe::Event + Clone + PartialEq>(
    mut simulation: ResMut<Simulation>,
    mut messages: MessageWriter<FromSwathe<E>>,
) {
    messages.write_batch(simulation.bypass_change_detection().take_events());
}

/// What an `App` can be told about its [`Simulation`].
pub trait SwatheAppExt {
    /// Has each event `E` of the world come out as a message [`FromSwathe<E>`], before [`SwatheSystems::AfterTick`]. A replayed tick gives only
    /// those that it had not given before.
    fn add_swathe_event<E: swathe::Event + Clone + PartialEq>(&mut self) -> &mut Self;

    /// Gives each Swathe entity that has a `C` a Bevy entity with a [`Link`](crate::Link) and a default `B`, for as long as it has that. This
    /// holds after a load or a rewind too. Give the new entity its looks in a system that queries for `Added<B>`.
    fn link<C: swathe::Component, B: Component + Default>(&mut self) -> &mut Self;
}

impl SwatheAppExt for App {
    fn add_swathe_event<E: swathe::Event + Clone + PartialEq>(&mut self) -> &mut Self {
        self.add_message::<FromSwathe<E>>()
            .add_systems(RunFixedMainLoop, forward::<E>.in_set(SwatheSystems::Present))
            .add_systems(
                FixedUpdate,
                (forward::<E>.in_set(Phase::Start), forward::<E>.in_set(Phase::LookAfter)),
            )
    }

    fn link<C: swathe::Component, B: Component + Default>(&mut self) -> &mut Self {
        let twins = link::keep_twins::<C, B>.before(link::place).in_set(SwatheSystems::Present);
        self.add_systems(RunFixedMainLoop, twins)
    }
}
