//! Shows the schedule, and what each system costs now.

use egui::{Grid, RichText, Ui};
use swathe::prelude::*;
use swathe::schedule::{Profile, Profiler};

use super::{ACCENT, PAGE, WARM, grouped, pages};

/// The seconds that each set of means is over.
const PERIOD: f64 = 0.5;

#[derive(Debug, Default)]
pub struct LiveProfile {
    /// When it last started the schedule's profile.
    since: Option<f64>,
    latest: Option<Profile>,
    page: usize,
}

impl LiveProfile {
    pub fn stop(&mut self, schedule: &mut Schedule) {
        if self.since.take().is_some() {
            schedule.stop_profile();
        }
    }

    /// A profile that the host has started is shown, and left running.
    fn measure(&mut self, now: f64, schedule: &mut Schedule) {
        let (profile, due) = (
            schedule.profile(),
            self.since.is_some_and(|since| !(0.0..PERIOD).contains(&(now - since))),
        );
        let (idle, ripe) =
            (profile.is_none(), profile.as_ref().is_some_and(|profile| profile.ticks > 0));
        if ripe && (due || self.since.is_none() || self.latest.is_none()) {
            self.latest = profile;
        }
        if idle || ripe && due {
            schedule.start_profile(Profiler::default());
            self.since = Some(now);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, world: &mut World, schedule: &mut Schedule) {
        self.measure(ui.input(|input| input.time), schedule);
        let systems = match schedule.explain(world) {
            Ok(explanation) => explanation.systems,
            Err(error) => {
                ui.weak(error.to_string());
                return;
            }
        };
        let (costs, commands) = self
            .latest
            .as_ref()
            .map_or((&[][..], 0.0), |profile| (&profile.systems, profile.command_seconds));
        let total = costs.iter().map(|cost| cost.seconds).sum::<f64>() + commands;
        ui.label(format!("{:.2} ms a tick, {:.2} of it for commands", total * 1e3, commands * 1e3));
        let first = pages(ui, &mut self.page, systems.len());
        Grid::new("systems").striped(true).min_col_width(24.0).show(ui, |ui| {
            ["system", "fused", "entities", "µs", ""]
                .into_iter()
                .for_each(|heading| _ = ui.weak(heading));
            ui.end_row();
            for (place, system) in systems.iter().enumerate().skip(first).take(PAGE) {
                if place == first || systems[place - 1].stage != system.stage {
                    ui.label(RichText::new(system.stage.to_string()).strong());
                    ui.end_row();
                }
                let color = system
                    .group
                    .map_or(ui.visuals().text_color(), |group| [WARM, ACCENT][group % 2]);
                let apart = system
                    .apart
                    .as_ref()
                    .map_or("it is fused with the one before".into(), |apart| {
                        format!("not fused with the one before: {apart}")
                    });
                ui.colored_label(color, system.system.to_string())
                    .on_hover_text(format!("Wave {}; {apart}", system.wave));
                ui.colored_label(
                    color,
                    system.group.map(|group| format!("group {group}")).unwrap_or_default(),
                );
                if let Some(cost) = costs.get(place) {
                    let level = cost.simd.map(|level| format!(", {level}")).unwrap_or_default();
                    ui.label(grouped(cost.entities as usize));
                    ui.label(format!("{:.1}", cost.seconds * 1e6))
                        .on_hover_text(format!("{:.1} GB/s{level}", cost.gigabytes_per_second));
                    let (mut bar, _) =
                        ui.allocate_exact_size(egui::vec2(44.0, 8.0), egui::Sense::hover());
                    bar.set_width(1.0 + 43.0 * (cost.seconds / total.max(1e-9)) as f32);
                    ui.painter().rect_filled(bar, 1.0, color);
                }
                ui.end_row();
            }
        });
    }
}
