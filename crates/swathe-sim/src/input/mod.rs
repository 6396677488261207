//! The keyboard and the mouse, sampled once a tick.
//!
//! [`Input`] is part of the state, and follows from the [`InputEvent`]s that are [fed](feed) before each tick.
//! Those already hold the pointer's ray and what a click hit, so a [`Recording`] replays with no window or camera.
//!
//! ```
//! use swathe::prelude::*;
//! use swathe_sim::input::{self, Button, Input, InputEvent};
//!
//! let mut world = World::new();
//! input::feed(&mut world, [InputEvent::Pressed(Button::Space)]);
//! assert!(world.resource::<Input>()?.pressed(Button::Space));
//! input::feed(&mut world, []);
//! let input = world.resource::<Input>()?;
//! assert!(input.held(Button::Space) && !input.pressed(Button::Space));
//! # Ok::<(), swathe::Error>(())
//! ```

mod button;

pub use button::Button;
use swathe::prelude::*;

use crate::Ray;

/// Where the mouse points.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::Pointer")]
pub struct Pointer {
    /// From the top left of the window, in points, which do not depend on the screen's density.
    pub position: Vec2,
    /// From the camera through that.
    pub ray: Ray,
}

/// One thing that the player did.
#[derive(Event, Clone, Copy, Debug, PartialEq)]
#[event(name = "swathe::InputEvent")]
#[non_exhaustive]
pub enum InputEvent {
    /// A key or a button went down. Keys do not repeat.
    Pressed(Button),
    /// It came up.
    Released(Button),
    /// A mouse button came up where it went down, on this entity or on none.
    Clicked(Button, Option<Entity>),
    /// The mouse moved, or the camera did. With `None`, it has left the view.
    Moved(Option<Pointer>),
    /// The wheel turned by this many notches, away from the player.
    Scrolled(f32),
}

/// The keyboard and the mouse in this tick, as a resource.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
#[resource(name = "swathe::Input")]
pub struct Input {
    held: Vec<Button>,
    pressed: Vec<Button>,
    released: Vec<Button>,
    clicks: Vec<(Button, Option<Entity>)>,
    /// Where each mouse button went down, until the tick after it has come up.
    grips: Vec<(Button, Pointer)>,
    pointer: Option<Pointer>,
    motion: Vec2,
    scroll: f32,
}

#[swathe::lanes]
impl Input {
    /// Where the mouse is, unless it is outside the view.
    #[inline(always)]
    pub fn pointer(&self) -> Option<Pointer> {
        self.pointer
    }
}

impl Input {
    /// Whether it is down.
    pub fn held(&self, button: Button) -> bool {
        self.held.contains(&button)
    }

    /// Whether it went down since the last tick. It may be up again.
    pub fn pressed(&self, button: Button) -> bool {
        self.pressed.contains(&button)
    }

    /// Whether it came up since the last tick.
    pub fn released(&self, button: Button) -> bool {
        self.released.contains(&button)
    }

    /// -1, 0 or 1, by which of two are held.
    pub fn axis(&self, negative: Button, positive: Button) -> f32 {
        f32::from(self.held(positive)) - f32::from(self.held(negative))
    }

    /// Whether a mouse button came up where it went down, since the last tick.
    pub fn clicked(&self, button: Button) -> bool {
        self.clicks.iter().any(|click| click.0 == button)
    }

    /// The entity that such a click was on. It may have died since it was drawn.
    pub fn picked(&self, button: Button) -> Option<Entity> {
        self.clicks.iter().rfind(|click| click.0 == button)?.1
    }

    /// Where a mouse button went down, while it is [held](Self::held) or just [released](Self::released).
    pub fn grip(&self, button: Button) -> Option<Pointer> {
        self.grips.iter().find(|grip| grip.0 == button).map(|grip| grip.1)
    }

    /// How far it moved since the last tick, in points.
    pub fn motion(&self) -> Vec2 {
        self.motion
    }

    /// The notches that the wheel turned since the last tick.
    pub fn scroll(&self) -> f32 {
        self.scroll
    }

    /// All that is down, in the order that it went down.
    pub fn all_held(&self) -> &[Button] {
        &self.held
    }

    /// Goes on to the next tick, given what has happened since the last.
    pub fn advance(&mut self, events: impl IntoIterator<Item = InputEvent>) {
        self.grips.retain(|grip| self.held.contains(&grip.0));
        self.pressed.clear();
        self.released.clear();
        self.clicks.clear();
        (self.motion, self.scroll) = (Vec2::ZERO, 0.0);
        for event in events {
            match event {
                InputEvent::Pressed(button) if !self.held(button) => {
                    self.held.push(button);
                    self.pressed.push(button);
                    self.grips.retain(|grip| grip.0 != button);
                    self.grips.extend(
                        self.pointer.filter(|_| button.is_mouse()).map(|pointer| (button, pointer)),
                    );
                }
                InputEvent::Released(button) if self.held(button) => {
                    self.held.retain(|&held| held != button);
                    self.released.push(button);
                }
                InputEvent::Pressed(_) | InputEvent::Released(_) => {}
                InputEvent::Clicked(button, entity) => self.clicks.push((button, entity)),
                InputEvent::Moved(pointer) => {
                    let step =
                        self.pointer.zip(pointer).map(|(from, to)| to.position - from.position);
                    (self.motion, self.pointer) = (self.motion + step.unwrap_or_default(), pointer);
                }
                InputEvent::Scrolled(notches) => self.scroll += notches,
            }
        }
    }
}

/// Sends the events and advances the world's [`Input`], which it inserts if need be. Call it before every tick.
pub fn feed(world: &mut World, events: impl IntoIterator<Item = InputEvent>) {
    let mut input = world.remove_resource::<Input>().unwrap_or_default();
    input.advance(events.into_iter().inspect(|&event| world.send(event)));
    world.insert_resource(input);
}

/// The events that were fed before each tick. To keep it in a file, save a world that has it as a resource.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
#[resource(name = "swathe::Recording")]
pub struct Recording(Vec<(u64, InputEvent)>);

impl Recording {
    /// Notes a tick's events, and forgets any that it had for that tick and for later ones.
    pub fn record(&mut self, tick: u64, events: impl IntoIterator<Item = InputEvent>) {
        self.0.truncate(self.0.partition_point(|event| event.0 < tick));
        self.0.extend(events.into_iter().map(|event| (tick, event)));
    }

    /// A tick's events.
    pub fn events(&self, tick: u64) -> impl Iterator<Item = InputEvent> {
        let from = &self.0[self.0.partition_point(|event| event.0 < tick)..];
        from.iter().take_while(move |event| event.0 == tick).map(|event| event.1)
    }
}
