//! Turns a window's events into the game's.

use swathe::prelude::*;
use swathe_sim::input::{Button, InputEvent, Pointer};
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use crate::{Camera, Frame};

/// A press that moves further than this, in points, is a drag and not a click.
const CLICK_TRAVEL: f32 = 4.0;
/// The points of a touchpad's scrolling that count as a notch of a wheel.
const NOTCH: f32 = 40.0;

pub fn key(key: PhysicalKey) -> Option<Button> {
    macro_rules! keys {
        ($($same:ident)+; $($theirs:ident = $ours:ident)+) => {
            match key {
                $(PhysicalKey::Code(KeyCode::$same) => Some(Button::$same),)+
                $(PhysicalKey::Code(KeyCode::$theirs) => Some(Button::$ours),)+
                _ => None,
            }
        };
    }
    keys! {
        Digit0 Digit1 Digit2 Digit3 Digit4 Digit5 Digit6 Digit7 Digit8 Digit9 F1 F2 F3 F4 F5 F6 F7
        F8 F9 F10 F11 F12 ArrowLeft ArrowRight ArrowUp ArrowDown Home End PageUp PageDown Space
        Enter Escape Tab Backspace Delete Insert Minus Equal Comma Period Slash Backslash Semicolon
        Quote Backquote BracketLeft BracketRight;
        KeyA=A KeyB=B KeyC=C KeyD=D KeyE=E KeyF=F KeyG=G KeyH=H KeyI=I KeyJ=J KeyK=K KeyL=L KeyM=M
        KeyN=N KeyO=O KeyP=P KeyQ=Q KeyR=R KeyS=S KeyT=T KeyU=U KeyV=V KeyW=W KeyX=X KeyY=Y KeyZ=Z
        ShiftLeft=Shift ShiftRight=Shift ControlLeft=Control ControlRight=Control AltLeft=Alt
        AltRight=Alt SuperLeft=Super SuperRight=Super NumpadEnter=Enter
    }
}

#[derive(Default)]
pub struct Devices {
    /// Those that have not been taken yet.
    pub events: Vec<InputEvent>,
    /// In points, while it is in the window.
    pub cursor: Option<Vec2>,
    /// What the game was last told.
    pointer: Option<Pointer>,
    /// What the game knows to be down, each with where a click of it would have to stay.
    held: Vec<(Button, Option<Vec2>)>,
}

impl Devices {
    /// Tells the game where the pointer is, if that is news. It is `covered` while the inspector is under it.
    pub fn aim(&mut self, world: &World, covered: bool) {
        let dragging = self.held.iter().any(|held| held.0.is_mouse());
        let view = world.resource::<Camera>().ok().zip(world.resource::<Frame>().ok());
        let pointer = self.cursor.filter(|_| dragging || !covered).zip(view);
        let pointer = pointer.map(|(position, (camera, frame))| Pointer {
            position,
            ray: camera.ray(position, frame.size),
        });
        let pointer =
            pointer.filter(|pointer| (pointer.ray.origin + pointer.ray.direction).is_finite());
        if std::mem::replace(&mut self.pointer, pointer) != pointer {
            self.events.push(InputEvent::Moved(pointer));
        }
    }

    /// Makes the next `aim` news, for a world that has been put back.
    pub fn forget_pointer(&mut self) {
        self.pointer = None;
    }

    /// Follows the cursor. Call it before `aim` and `take`.
    pub fn track(&mut self, event: &WindowEvent, pixels_per_point: f32) {
        match event {
            WindowEvent::CursorMoved { position, .. } => {
                let position = Vec2::new(position.x as f32, position.y as f32) / pixels_per_point;
                self.held.iter_mut().for_each(|held| {
                    _ = held.1.take_if(|start| start.distance(position) > CLICK_TRAVEL)
                });
                self.cursor = Some(position);
            }
            WindowEvent::CursorLeft { .. } if !self.held.iter().any(|held| held.0.is_mouse()) => {
                self.cursor = None
            }
            _ => {}
        }
    }

    /// While the inspector is `typing`, no key goes down for the game. Whatever has gone down always comes up.
    pub fn take(
        &mut self,
        event: &WindowEvent,
        world: &World,
        pixels_per_point: f32,
        typing: bool,
    ) {
        match event {
            WindowEvent::KeyboardInput { event, is_synthetic, .. } if !event.repeat => {
                match key(event.physical_key) {
                    Some(key) if !event.state.is_pressed() => self.release(key, world),
                    Some(key) if !typing && !is_synthetic => self.press(key),
                    _ => {}
                }
            }
            WindowEvent::MouseInput { state, button, .. } => {
                let button = match button {
                    MouseButton::Left => Button::MouseLeft,
                    MouseButton::Right => Button::MouseRight,
                    MouseButton::Middle => Button::MouseMiddle,
                    _ => return,
                };
                match state.is_pressed() {
                    true if self.pointer.is_some() => self.press(button),
                    _ => self.release(button, world),
                }
            }
            WindowEvent::MouseWheel { delta, .. } if self.pointer.is_some() => {
                self.events.push(InputEvent::Scrolled(match delta {
                    MouseScrollDelta::LineDelta(_, notches) => *notches,
                    MouseScrollDelta::PixelDelta(pixels) => {
                        pixels.y as f32 / (NOTCH * pixels_per_point)
                    }
                }))
            }
            WindowEvent::Focused(false) => {
                self.events.extend(self.held.drain(..).map(|held| InputEvent::Released(held.0)))
            }
            _ => {}
        }
    }

    fn press(&mut self, button: Button) {
        if self.held.iter().all(|held| held.0 != button) {
            self.held.push((button, self.cursor.filter(|_| button.is_mouse())));
            self.events.push(InputEvent::Pressed(button));
        }
    }

    fn release(&mut self, button: Button, world: &World) {
        for (_, click) in self.held.extract_if(.., |held| held.0 == button) {
            self.events.push(InputEvent::Released(button));
            self.events.extend(
                click.map(|position| InputEvent::Clicked(button, crate::pick(world, position))),
            );
        }
    }
}
