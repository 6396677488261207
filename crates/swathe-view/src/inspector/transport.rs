//! Pause, step, the timeline and the plot of frame times.

use std::collections::VecDeque;

use egui::{Button, Key, Slider, Ui, pos2, vec2};
use swathe::prelude::*;

use super::{ACCENT, WARM, grouped};
use crate::Playback;

const PLOTTED: usize = 120;

#[derive(Clone, Copy)]
pub enum Request {
    Toggle,
    Forward,
    Seek(u64),
}

impl Request {
    pub fn carry_out(
        self,
        world: &mut World,
        schedule: &mut Schedule,
        playback: &mut Playback,
    ) -> swathe::Result {
        playback.paused = !(matches!(self, Self::Toggle) && playback.paused);
        _ = world.remove_resource::<Interpolation>();
        match self {
            Self::Toggle => Ok(()),
            Self::Forward if playback.tick() == *playback.reach().end() => {
                playback.step(world, schedule)
            }
            Self::Forward => playback.seek(playback.tick() + 1, world, schedule),
            Self::Seek(tick) => playback.seek(tick, world, schedule),
        }
    }
}

#[derive(Debug, Default)]
pub struct Transport {
    /// The milliseconds of each recent frame, and of the ticks in it.
    frames: VecDeque<[f32; 2]>,
    ticks: usize,
}

impl Transport {
    /// Call it for every frame, shown or not.
    pub fn listen(&mut self, ui: &Ui, playback: &Playback) -> Option<Request> {
        let new = playback
            .times()
            .get(std::mem::replace(&mut self.ticks, playback.times().len())..)
            .unwrap_or_default();
        self.frames.drain(..self.frames.len().saturating_sub(PLOTTED - 1));
        self.frames.push_back([
            ui.input(|input| input.unstable_dt) * 1e3,
            new.iter().fold(0.0, |sum, time| sum + time.as_secs_f32() * 1e3),
        ]);
        let keys = [
            (Key::F5, Request::Toggle),
            (Key::F6, Request::Seek(playback.tick().saturating_sub(1))),
            (Key::F7, Request::Forward),
        ];
        keys.into_iter().find(|key| ui.input(|input| input.key_pressed(key.0))).map(|key| key.1)
    }

    pub fn show(&self, ui: &mut Ui, world: &World, playback: &Playback) -> Option<Request> {
        let (mut request, mut tick) = (None, playback.tick());
        ui.horizontal(|ui| {
            ui.set_min_height(36.0);
            for (text, key, wanted) in [
                (if playback.paused { "Play" } else { "Pause" }, "F5", Request::Toggle),
                ("Back", "F6", Request::Seek(tick.saturating_sub(1))),
                ("Step", "F7", Request::Forward),
            ] {
                if ui.add_sized([50.0, 26.0], Button::new(text)).on_hover_text(key).clicked() {
                    request = Some(wanted);
                }
            }
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                self.plot(ui, playback);
                ui.label(format!(
                    "tick {}, {} {}",
                    grouped(tick as usize),
                    grouped(world.len()),
                    if world.len() == 1 { "entity" } else { "entities" }
                ));
                ui.spacing_mut().slider_width = (ui.available_width() - 8.0).max(20.0);
                if ui
                    .add(
                        Slider::new(&mut tick, playback.reach())
                            .show_value(false)
                            .smart_aim(false)
                            .trailing_fill(true),
                    )
                    .changed()
                {
                    request = Some(Request::Seek(tick));
                }
            });
        });
        playback
            .refusal()
            .into_iter()
            .for_each(|error| _ = ui.weak(format!("The timeline cannot keep this state: {error}")));
        request
    }

    fn plot(&self, ui: &mut Ui, playback: &Playback) {
        let mean = self.frames.iter().rev().take(30).map(|frame| frame[0]).sum::<f32>()
            / self.frames.len().min(30) as f32;
        let tick = playback
            .times()
            .iter()
            .rev()
            .take(30)
            .map(|time| time.as_secs_f32() * 1e3)
            .sum::<f32>()
            / playback.times().len().clamp(1, 30) as f32;
        let (rect, _) =
            ui.allocate_exact_size(vec2(PLOTTED as f32 + 104.0, 36.0), egui::Sense::hover());
        let (painter, top) =
            (ui.painter(), self.frames.iter().fold(20.0, |top, frame| frame[0].max(top)));
        let height =
            |milliseconds: f32| rect.bottom() - rect.height() * (milliseconds / top).min(1.0);
        for (place, frame) in self.frames.iter().enumerate() {
            let x = rect.left() + (place + PLOTTED - self.frames.len()) as f32;
            for (milliseconds, color) in frame.iter().zip([ACCENT.gamma_multiply(0.6), WARM]) {
                painter.rect_filled(
                    egui::Rect::from_min_max(
                        pos2(x, height(*milliseconds)),
                        pos2(x + 1.0, rect.bottom()),
                    ),
                    0.0,
                    color,
                );
            }
        }
        painter.hline(
            rect.left()..=rect.left() + PLOTTED as f32,
            height(1e3 / 60.0),
            (1.0, egui::Color32::from_white_alpha(70)),
        );
        for (row, text, color) in [
            (2.0, format!("frame {mean:.1} ms"), ACCENT),
            (19.0, format!("tick {tick:.2} ms"), WARM),
        ] {
            painter.text(
                rect.left_top() + vec2(PLOTTED as f32 + 8.0, row),
                egui::Align2::LEFT_TOP,
                text,
                egui::FontId::proportional(12.0),
                color,
            );
        }
    }
}
