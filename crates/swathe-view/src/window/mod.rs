//! The event loop.
//!
//! Ticks are run before each frame. While no frames come, as when the window is minimised, a timer runs them.

mod devices;
mod screen;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::{Duration, Instant};

use devices::Devices;
use screen::{Outcome, Screen};
use swathe::prelude::*;
use swathe_sim::input::{Button, Input, InputEvent};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::platform::run_on_demand::EventLoopExtRunOnDemand;
use winit::window::{Window, WindowId};

use crate::{Error, Frame, Gpu, Inspector, Lines, Playback, Result, Viewer};

/// Frames are no closer than this where the screen does not pace them.
const SHORTEST_FRAME: Duration = Duration::from_millis(4);
/// With no frame for this long, the timer runs the ticks.
const NO_FRAMES: Duration = Duration::from_millis(50);
/// The losses with no frame between them after which it gives up.
const MAX_LOSSES: u32 = 8;

thread_local! {
    /// A process can make only one, and gets only one try.
    static EVENT_LOOP: Cell<Option<Result<EventLoop<()>>>> = const { Cell::new(None) };
}

/// winit's messages start with the place in its source.
fn no_display(error: impl ToString) -> Error {
    let message = error.to_string();
    let cause = message
        .split_once(".rs:")
        .and_then(|(_, rest)| rest.split_once(": "))
        .map_or(&*message, |(_, cause)| cause);
    Error::NoDisplay(cause.trim_end_matches('.').into())
}

fn event_loop() -> Result<EventLoop<()>> {
    let mut builder = EventLoop::builder();
    // The default menu's Quit would end the process. Without it, Command and Q close the window as Control and Q do.
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
    builder.build().map_err(no_display)
}

pub fn run(viewer: &mut Viewer, world: &mut World, schedule: &mut Schedule) -> Result<Playback> {
    let mut event_loop = EVENT_LOOP.take().unwrap_or_else(event_loop);
    let mut app = App::new(viewer, world, schedule);
    let ran = event_loop
        .as_mut()
        .map(|event_loop| event_loop.run_app_on_demand(&mut app))
        .map_err(|error| error.clone());
    EVENT_LOOP.set(Some(event_loop));
    app.leave_world();
    ran?.map_err(|error| {
        Error::Graphics(format!("the connection to the display was lost ({error})"))
    })?;
    app.result?;
    app.playback.failure().cloned().map_or(Ok(app.playback), |error| Err(error.into()))
}

struct App<'a> {
    viewer: &'a mut Viewer,
    world: &'a mut World,
    schedule: &'a mut Schedule,
    playback: Playback,
    inspector: Inspector,
    devices: Devices,
    /// The input as frames see it, and the events for the next frame.
    input: (Input, Vec<InputEvent>),
    screen: Option<Screen>,
    /// The device that the world came with, which it has again while there is no window.
    own: Option<Gpu>,
    had_input: bool,
    window: Option<Arc<Window>>,
    occluded: bool,
    losses: u32,
    advanced: Instant,
    /// When the latest frame began and ended.
    drawn: [Instant; 2],
    result: Result,
}

impl<'a> App<'a> {
    fn new(viewer: &'a mut Viewer, world: &'a mut World, schedule: &'a mut Schedule) -> Self {
        let (mut playback, mut inspector, now) =
            (Playback::default(), Inspector::default(), Instant::now());
        (playback.last, inspector.open, inspector.help) =
            (viewer.ticks, viewer.inspects == Some(true), viewer.help.clone());
        playback.forgetful = viewer.inspects.is_none();
        Self {
            own: world.resource().ok().cloned(),
            had_input: world.resource::<Input>().is_ok(),
            viewer,
            world,
            schedule,
            playback,
            inspector,
            devices: Devices::default(),
            input: Default::default(),
            screen: None,
            window: None,
            occluded: false,
            losses: 0,
            advanced: now,
            drawn: [now; 2],
            result: Ok(()),
        }
    }

    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result {
        let size = LogicalSize::<u32>::from(self.viewer.size);
        let attributes = Window::default_attributes()
            .with_title(self.viewer.title.replace('\0', ""))
            .with_inner_size(size)
            .with_visible(false);
        let window = Arc::new(event_loop.create_window(attributes).map_err(no_display)?);
        self.connect(&window)?;
        window.set_visible(true);
        self.window = Some(window);
        // Transforms are worked out by ticks, so before the first there is nothing to see.
        crate::viewer::furnish(self.world);
        self.playback.step(self.world, self.schedule)?;
        self.advanced = Instant::now();
        Ok(())
    }

    fn connect(&mut self, window: &Arc<Window>) -> Result {
        self.disconnect();
        self.world.insert_resource(self.screen.insert(Screen::new(window)?).renderer.gpu.clone());
        Ok(())
    }

    fn disconnect(&mut self) {
        _ = self.world.remove_resource::<Gpu>();
        self.own.iter().for_each(|own| _ = self.world.insert_resource(own.clone()));
        self.screen = None;
    }

    /// Takes out of the world and the schedule what only the window had put there.
    fn leave_world(&mut self) {
        self.inspector.stop_profile(self.schedule);
        if !self.had_input {
            _ = self.world.remove_resource::<Input>();
        }
    }

    fn advance(&mut self) -> Result {
        let elapsed = std::mem::replace(&mut self.advanced, Instant::now()).elapsed();
        Ok(self.playback.advance(elapsed, self.world, self.schedule)?)
    }

    fn pass_on_input(&mut self, event: Option<(&WindowEvent, f32)>) {
        let Some(context) = self.screen.as_ref().map(|screen| screen.input.egui_ctx()) else {
            return;
        };
        event.iter().for_each(|&(event, density)| self.devices.track(event, density));
        let covered = self.devices.cursor.is_some_and(|at| {
            self.inspector.covers(context, egui::pos2(at.x, at.y) / context.zoom_factor())
        });
        self.devices.aim(self.world, covered);
        event.iter().for_each(|&(event, density)| {
            self.devices.take(event, self.world, density, context.egui_wants_keyboard_input())
        });
        for event in self.devices.events.drain(..) {
            if let InputEvent::Clicked(Button::MouseLeft, entity) = event {
                self.inspector.selected = entity;
            }
            self.playback.push(event);
            self.input.1.push(event);
        }
    }

    fn frame(&mut self, window: &Arc<Window>) -> Result {
        let dt =
            std::mem::replace(&mut self.drawn[0], Instant::now()).elapsed().as_secs_f32().min(0.25);
        self.pass_on_input(None);
        self.advance()?;
        let Some(screen) = &mut self.screen else { return Ok(()) };
        let (raw, context, tick) = (
            screen.input.take_egui_input(window),
            screen.input.egui_ctx().clone(),
            self.playback.tick(),
        );
        let mut output = context.run_ui(raw, |ui| {
            match self.viewer.inspects {
                Some(_) => self.inspector.show(ui, self.world, self.schedule, &mut self.playback),
                None => self.inspector.show_help_alone(ui),
            }
            let room = ui.available_rect_before_wrap().shrink(16.0);
            ui.scope_builder(egui::UiBuilder::new().max_rect(room), |ui| {
                ui.style_mut().interaction.selectable_labels = false;
                ui.visuals_mut().override_text_color = Some(egui::Color32::WHITE);
                self.viewer.overlays.iter_mut().for_each(|overlay| overlay(ui, self.world));
            });
        });
        let (closed, edited) = self
            .world
            .resource::<Frame>()
            .map_or((false, false), |frame| (frame.close, frame.edited));
        if self.playback.tick() < tick {
            self.devices.forget_pointer();
        }

        self.input.0.advance(self.input.1.drain(..));
        let size = <[f32; 2]>::from(window.inner_size().to_logical::<f32>(window.scale_factor()));
        let close = closed
            || output
                .viewport_output
                .values()
                .any(|viewport| viewport.commands.contains(&egui::ViewportCommand::Close));
        let frame = Frame {
            dt,
            size: Vec2::from(size).max(Vec2::ONE),
            input: self.input.0.clone(),
            close,
            edited,
        };
        let of_the_tick = self.world.resource::<Lines>().map_or(0, |lines| lines.segments.len());
        self.viewer.prepare(self.world, frame).inspect_err(|_| output.textures_delta.clear())?;
        self.inspector.outline(self.world);
        let outcome = screen.draw(window, self.world, output)?;
        self.world.resource_mut::<Lines>()?.segments.truncate(of_the_tick);
        self.drawn[1] = Instant::now();
        self.heed_edit();
        match outcome {
            Outcome::Drawn => self.losses = 0,
            Outcome::Skipped => {}
            Outcome::Lost if self.is_device_lost() => return Err(swathe_gpu::Error::Lost.into()),
            Outcome::Lost => self.reconnect(window)?,
        }
        Ok(())
    }

    fn is_device_lost(&self) -> bool {
        let checked = self.screen.as_ref().map(|screen| screen.renderer.gpu.check());
        checked == Some(Err(swathe_gpu::Error::Lost))
    }

    fn reconnect(&mut self, window: &Arc<Window>) -> Result {
        self.losses += 1;
        if self.losses > MAX_LOSSES {
            return Err(Error::Graphics("the surface or the device keeps being lost".into()));
        }
        self.connect(window).map_err(|error| {
            Error::Graphics(format!("the surface or the device was lost, and now {error}"))
        })
    }

    /// Runs `work`. If the device is lost and that fails or panics, it goes on with another device, and plays again what only the old one had.
    fn survive(&mut self, window: &Arc<Window>, work: impl FnOnce(&mut Self) -> Result) -> Result {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(self)));
        if matches!(outcome, Ok(Ok(()))) || !self.is_device_lost() {
            return outcome.unwrap_or_else(|panic| panic::resume_unwind(panic));
        }
        let is_gone = |error| swathe_gpu::Error::from(error) == swathe_gpu::Error::Lost;
        let is_spoilt = outcome.is_err()
            || self.playback.failure().is_some()
            || self.world.snapshot().is_err_and(is_gone);
        self.reconnect(window)?;
        if is_spoilt && !self.playback.recover(self.world, self.schedule)? {
            let reason = "the GPU was lost with the values that only it had, and the window has no snapshot to go on from";
            return Err(Error::Graphics(reason.into()));
        }
        self.advanced = Instant::now();
        Ok(())
    }

    fn heed_edit(&mut self) {
        if self.world.resource_mut::<Frame>().is_ok_and(|frame| std::mem::take(&mut frame.edited)) {
            self.playback.start_anew();
            self.input
                .0
                .all_held()
                .iter()
                .for_each(|&held| self.playback.push(InputEvent::Pressed(held)));
            self.devices.forget_pointer();
        }
    }

    fn settle(&mut self, result: Result, event_loop: &ActiveEventLoop) {
        let closed =
            self.world.resource_mut::<Frame>().is_ok_and(|frame| std::mem::take(&mut frame.close));
        if closed
            || result.is_err()
            || self.playback.last.is_some_and(|last| self.playback.tick() >= last)
        {
            self.result = self.result.clone().and(result);
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let result = match self.window.clone() {
            Some(window) => self.connect(&window),
            None => self.open(event_loop),
        };
        self.settle(result, event_loop);
    }

    fn suspended(&mut self, _: &ActiveEventLoop) {
        self.disconnect();
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let Some(window) =
            self.window.clone().filter(|window| window.id() == id && !event_loop.exiting())
        else {
            return;
        };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::Occluded(occluded) => self.occluded = occluded,
            WindowEvent::RedrawRequested => {
                let result = self.survive(&window, |app| app.frame(&window));
                self.settle(result, event_loop);
            }
            _ => {
                self.pass_on_input(Some((&event, window.scale_factor() as f32)));
                // Tab would hand the keyboard to the inspector in the middle of a game.
                let tab = matches!(&event, WindowEvent::KeyboardInput { event, .. } if devices::key(event.physical_key) == Some(Button::Tab));
                if let Some(screen) = self
                    .screen
                    .as_mut()
                    .filter(|screen| !tab || screen.input.egui_ctx().egui_wants_keyboard_input())
                {
                    _ = screen.input.on_window_event(&window, &event);
                }
            }
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(window) = self.window.clone().filter(|_| !event_loop.exiting()) else { return };
        if self.drawn[1].elapsed() > NO_FRAMES {
            let result = self.survive(&window, Self::advance);
            self.settle(result, event_loop);
        }
        let size = window.inner_size();
        let hidden = self.occluded
            || size.width.min(size.height) == 0
            || window.is_minimized() == Some(true);
        let wait = SHORTEST_FRAME.saturating_sub(self.drawn[0].elapsed());
        if !hidden && wait.is_zero() {
            window.request_redraw();
        }
        event_loop.set_control_flow(ControlFlow::wait_duration(if wait.is_zero() {
            SHORTEST_FRAME * 2
        } else {
            wait
        }));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.disconnect();
        let shown = self.window.take().inspect(|window| window.set_visible(false)).is_some();
        self.leave_world();
        if shown && self.result.is_ok() && self.playback.failure().is_none() {
            let mut farewells = self.viewer.farewells.iter_mut();
            self.result = farewells.try_for_each(|farewell| Ok(farewell(self.world)?));
        }
    }
}
