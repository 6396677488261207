//! The panels that show a running world, and edit it.
//!
//! No panel does work for each entity in every frame, so their cost does not follow the size of the world.

mod fields;
mod search;
mod systems;
mod tables;
mod transport;

use egui::{Color32, Panel, RichText, ScrollArea, Ui};
use swathe::prelude::*;
use swathe_sim::visibility::Batches;

use crate::{Assets, Camera, Color, Edit, Lines, Playback};

const ACCENT: Color32 = Color32::from_rgb(0x6c, 0xb6, 0xff);
const WARM: Color32 = Color32::from_rgb(0xff, 0xb4, 0x54);
/// The rows on a page of a long list.
const PAGE: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tab {
    Resources,
    Tables,
    Entities,
    Schedule,
}

/// The viewer's inspector, which any egui program can also show.
#[derive(Debug)]
pub struct Inspector {
    /// Whether its panels are shown.
    pub open: bool,
    /// The entity whose fields are shown.
    pub selected: Option<Entity>,
    /// A line for the top of the view.
    pub help: String,
    tab: Tab,
    table_page: usize,
    search: search::Search,
    systems: systems::LiveProfile,
    ranges: fields::Ranges,
    transport: transport::Transport,
    /// Why the latest edit or seek was refused.
    complaint: Option<String>,
    /// What the panels leave.
    free: egui::Rect,
}

impl Default for Inspector {
    fn default() -> Self {
        Self {
            open: true,
            selected: None,
            help: String::new(),
            tab: Tab::Resources,
            table_page: 0,
            search: Default::default(),
            systems: Default::default(),
            ranges: Default::default(),
            transport: Default::default(),
            complaint: None,
            free: egui::Rect::EVERYTHING,
        }
    }
}

impl Inspector {
    /// Adds its panels to the sides of `ui`, and does what the user asks of them.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        world: &mut World,
        schedule: &mut Schedule,
        playback: &mut Playback,
    ) {
        self.open ^= ui.input(|input| input.key_pressed(egui::Key::F1));
        self.open |= playback.failure().is_some();
        let (mut request, mut edit) = (self.transport.listen(ui, playback), None);
        if self.open {
            let frame = egui::Frame::side_top_panel(ui.style())
                .fill(Color32::from_rgba_unmultiplied(17, 20, 28, 235))
                .inner_margin(8.0);
            Panel::bottom("transport").frame(frame).show(ui, |ui| {
                request = request.or(self.transport.show(ui, world, playback));
                for message in
                    playback.failure().map(ToString::to_string).iter().chain(&self.complaint)
                {
                    ui.colored_label(Color32::from_rgb(0xff, 0x9c, 0x8c), message);
                }
            });
            Panel::left("world")
                .frame(frame)
                .default_size(320.0)
                .show(ui, |ui| edit = self.world(ui, world, schedule));
            if let Some(entity) = self.selected {
                Panel::right("entity")
                    .frame(frame)
                    .default_size(290.0)
                    .show(ui, |ui| edit = self.entity(ui, world, entity).or(edit.take()));
            }
        }
        if !self.open || self.tab != Tab::Schedule {
            self.systems.stop(schedule);
        }
        self.free = ui.available_rect_before_wrap();
        self.hint(ui, true);

        if request.is_some() {
            ui.memory_mut(|memory| memory.stop_text_input());
        }
        let edited = edit.map(|edit| playback.edit(edit, world));
        if let Some(result) =
            request.map(|request| request.carry_out(world, schedule, playback)).or(edited)
        {
            self.complaint = result.err().map(|error| error.to_string());
        }
    }

    /// Ends the profile that the schedule's panel started, if it did. Call it when the inspector is put away.
    pub fn stop_profile(&mut self, schedule: &mut Schedule) {
        self.systems.stop(schedule);
    }

    /// For a window that has no inspector.
    pub(crate) fn show_help_alone(&mut self, ui: &Ui) {
        self.free = ui.available_rect_before_wrap();
        self.hint(ui, false);
    }

    fn hint(&self, ui: &Ui, names_keys: bool) {
        let keys = if names_keys { "F1: inspector   F5: pause" } else { "" };
        let text = format!("{}   {keys}", self.help).trim().to_owned();
        let (painter, color) = (ui.painter(), Color32::from_gray(225));
        let text =
            painter.layout(text, egui::FontId::proportional(13.0), color, self.free.width() - 32.0);
        let corner = egui::pos2(self.free.center().x - text.size().x / 2.0, self.free.top() + 12.0);
        if !text.is_empty() {
            painter.rect_filled(
                egui::Rect::from_min_size(corner, text.size()).expand(5.0),
                5.0,
                Color32::from_black_alpha(150),
            );
            painter.galley(corner, text, color);
        }
    }

    fn world(&mut self, ui: &mut Ui, world: &mut World, schedule: &mut Schedule) -> Option<Edit> {
        ui.horizontal(|ui| {
            for tab in [Tab::Resources, Tab::Tables, Tab::Entities, Tab::Schedule] {
                ui.selectable_value(&mut self.tab, tab, format!("{tab:?}"));
            }
        });
        ui.separator();
        let mut edit = None;
        ScrollArea::vertical().id_salt(self.tab as u8).auto_shrink(false).show(ui, |ui| match self
            .tab
        {
            Tab::Resources => edit = self.resources(ui, world),
            Tab::Tables => {
                if let Some(words) = tables::show(ui, world, &mut self.table_page) {
                    (self.search, self.tab) = (search::Search::of(words), Tab::Entities);
                }
            }
            Tab::Entities => self.search.show(ui, world, &mut self.selected),
            Tab::Schedule => self.systems.show(ui, world, schedule),
        });
        edit
    }

    fn resources(&mut self, ui: &mut Ui, world: &World) -> Option<Edit> {
        let mut resources = world.resources();
        let internal = [
            "Assets",
            "Batches",
            "Frame",
            "Expired",
            "Gpu",
            "Grids",
            "Interpolation",
            "Lines",
            "Poses",
            "Streams",
            "Viewpoint",
        ];
        resources.retain(|resource| {
            resource.name().strip_prefix("swathe::").is_none_or(|name| !internal.contains(&name))
        });
        let routine = |resource: &swathe::component::Descriptor| {
            // All but the first two can be large.
            let shut = ["Time", "Input", "Collisions", "Map", "Planner", "Rigs"];
            resource.is_transient()
                || resource.name().strip_prefix("swathe::").is_some_and(|name| shut.contains(&name))
        };
        resources.sort_by_key(|resource| routine(resource));
        let mut editor = fields::Editor {
            ranges: Some(&mut self.ranges),
            selected: &mut self.selected,
            entity: None,
            edit: None,
        };
        resources
            .into_iter()
            .for_each(|resource| editor.section(ui, world, resource, !routine(resource)));
        editor.edit
    }

    fn entity(&mut self, ui: &mut Ui, world: &World, entity: Entity) -> Option<Edit> {
        ui.horizontal(|ui| {
            ui.label(RichText::new(format!("Entity {entity}")).strong());
            if ui.small_button("close").clicked() {
                self.selected = None;
            }
        });
        ui.separator();
        let mut editor = fields::Editor {
            ranges: None,
            selected: &mut self.selected,
            entity: Some(entity),
            edit: None,
        };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            match world.components_of(entity) {
                Ok(mut components) => {
                    // Each tick overwrites these.
                    let derived = |of: &swathe::component::Descriptor| {
                        ["swathe::GlobalTransform", "swathe::Smooth"].contains(&of.name())
                    };
                    components.sort_by_key(|component| derived(component));
                    components.into_iter().for_each(|component| {
                        editor.section(ui, world, component, !derived(component))
                    });
                }
                Err(_) => _ = ui.weak("It is not alive at this tick."),
            }
        });
        editor.edit
    }

    /// Whether the pointer at a position is the inspector's, and not the game's.
    pub(crate) fn covers(&self, context: &egui::Context, position: egui::Pos2) -> bool {
        let floating = context
            .layer_id_at(position)
            .is_some_and(|layer| layer.order != egui::Order::Background);
        self.open
            && (floating
                || !self.free.shrink(4.0).contains(position)
                || context.egui_is_using_pointer())
    }

    /// Draws a ring around the selected entity.
    pub(crate) fn outline(&self, world: &mut World) -> Option<()> {
        let (entity, axis) =
            (self.selected.filter(|_| self.open)?, world.resource::<Camera>().ok()?.axes()[2]);
        let (mesh, matrix) = world.resource::<Batches>().ok()?.iter().find_map(|batch| {
            Some((
                batch.mesh,
                batch.instances().find(|instance| instance.entity() == entity)?.matrix(),
            ))
        })?;
        let radius = world.resource::<Assets>().ok()?.mesh(mesh).ok()?.radius()
            * crate::pick::scale(&matrix);
        world.resource_mut::<Lines>().ok()?.circle(
            matrix.translation,
            axis,
            radius * 1.3,
            Color::hex(0xffb454),
        );
        Some(())
    }
}

/// A number with its thousands marked.
fn grouped(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

/// Lets the user choose a page of a list of `len` rows, if there are several, and returns its first row.
fn pages(ui: &mut Ui, page: &mut usize, len: usize) -> usize {
    let count = len.div_ceil(PAGE).max(1);
    let mut number = (*page + 1).min(count);
    if count > 1 {
        ui.horizontal(|ui| {
            number -=
                usize::from(ui.add_enabled(number > 1, egui::Button::new("previous")).clicked());
            ui.add(egui::DragValue::new(&mut number).range(1..=count).prefix("page "));
            ui.label(format!("of {}", grouped(count)));
            number +=
                usize::from(ui.add_enabled(number < count, egui::Button::new("next")).clicked());
        });
    }
    *page = number - 1;
    *page * PAGE
}
