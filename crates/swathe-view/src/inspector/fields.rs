//! Widgets for the fields of any component or resource.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use egui::{CollapsingHeader, ComboBox, DragValue, Slider, SliderClamping, Ui};
use swathe::component::Descriptor;
use swathe::prelude::*;

use super::{PAGE, grouped};
use crate::Edit;

/// The range of each slider, by its resource and path. It follows from the first value that is seen.
pub type Ranges = HashMap<(String, String), RangeInclusive<f64>>;

pub struct Editor<'a> {
    /// With these, a number that has a row to itself gets a slider.
    pub ranges: Option<&'a mut Ranges>,
    pub selected: &'a mut Option<Entity>,
    /// `None` for resources.
    pub entity: Option<Entity>,
    pub edit: Option<Edit>,
}

fn joined(path: &str, step: &str) -> String {
    if path.is_empty() { step.into() } else { format!("{path}.{step}") }
}

/// Whether it is a vector, which fits in a row.
fn is_short(fields: &[(String, Value)]) -> bool {
    fields.len() <= 4
        && fields.iter().all(|(name, value)| name.len() == 1 && value.as_f64().is_some())
}

/// Whether it is the number inside a `Color`.
fn is_color(of: &Descriptor, path: &str) -> bool {
    path.strip_suffix(".0").is_some_and(|path| of.holds::<crate::Color>(path))
}

impl Editor<'_> {
    /// Its value is only read while it is open.
    pub fn section(&mut self, ui: &mut Ui, world: &World, of: &Descriptor, open: bool) {
        CollapsingHeader::new(of.type_name().to_string())
            .id_salt(of.name())
            .default_open(open)
            .show(ui, |ui| {
                match self.entity.map_or_else(
                    || world.get_resource_field(of.name(), ""),
                    |entity| world.get_field(entity, of.name(), ""),
                ) {
                    Ok(Value::Record(fields)) if !is_short(&fields) => {
                        self.rows(ui, of, "", &fields)
                    }
                    Ok(value) => self.row(ui, of, "", "", &value),
                    Err(error) => _ = ui.weak(error.to_string()),
                }
            });
    }

    fn rows(&mut self, ui: &mut Ui, of: &Descriptor, path: &str, fields: &[(String, Value)]) {
        for (name, value) in fields.iter().take(4 * PAGE) {
            self.row(
                ui,
                of,
                &joined(path, name),
                if fields.len() == 1 && name == "0" { "" } else { name },
                value,
            );
        }
    }

    fn row(&mut self, ui: &mut Ui, of: &Descriptor, path: &str, label: &str, value: &Value) {
        let header = |text: String| CollapsingHeader::new(text).id_salt(path);
        match value {
            Value::Record(fields) if label.is_empty() && !is_short(fields) => {
                self.rows(ui, of, path, fields)
            }
            Value::Record(fields) if !is_short(fields) => {
                _ = header(label.into()).show(ui, |ui| self.rows(ui, of, path, fields))
            }
            Value::List(items) => {
                header(format!("{label} [{}]", grouped(items.len()))).show(ui, |ui| {
                    for (name, item) in
                        items.iter().take(PAGE).enumerate().map(|(at, item)| (at.to_string(), item))
                    {
                        self.row(ui, of, &joined(path, &name), &name, item);
                    }
                    if items.len() > PAGE {
                        ui.weak(format!("and {} more", grouped(items.len() - PAGE)));
                    }
                });
            }
            _ => {
                ui.horizontal(|ui| {
                    if !label.is_empty() {
                        let width = ui.label(label).rect.width();
                        ui.add_space((76.0 - width).max(0.0));
                    }
                    ui.push_id(path, |ui| self.widget(ui, of, path, value, true));
                });
                if let Value::Variant(name, fields) = value
                    && let Value::Record(fields) = &**fields
                    && !fields.is_empty()
                {
                    ui.indent(path, |ui| self.rows(ui, of, &joined(path, name), fields));
                }
            }
        }
    }

    fn widget(&mut self, ui: &mut Ui, of: &Descriptor, path: &str, value: &Value, alone: bool) {
        let changed = match value.clone() {
            Value::Record(fields) => {
                return fields.iter().for_each(|(name, value)| {
                    self.widget(ui, of, &joined(path, name), value, alone && fields.len() == 1)
                });
            }
            Value::Bool(mut on) => ui.checkbox(&mut on, "").changed().then_some(Value::Bool(on)),
            Value::Float(mut number) => {
                let text = |number: f64, _| {
                    format!("{:?}", format!("{number:.4e}").parse::<f32>().unwrap_or(f32::NAN))
                };
                let (shown, speed) =
                    (text(number, 0..=0).parse().ok(), (number.abs() * 0.005).clamp(0.001, 1e30));
                let response = match self.ranges.as_mut().filter(|_| alone && number.is_finite()) {
                    Some(ranges) => {
                        let end = if number == 0.0 { 1.0 } else { number.abs() * 3.0 };
                        let range = ranges.entry((of.name().into(), path.into())).or_insert(
                            if number < 0.0 || ["yaw", "pitch"].contains(&path) {
                                -end
                            } else {
                                0.0
                            }..=end,
                        );
                        ui.add(
                            Slider::new(&mut number, range.clone())
                                .clamping(SliderClamping::Never)
                                .custom_formatter(text),
                        )
                    }
                    None => ui.add(
                        DragValue::new(&mut number)
                            .speed(if speed.is_nan() { 0.0 } else { speed })
                            .custom_formatter(text),
                    ),
                };
                // A click into the box and out again hands back the rounded text, which is no edit.
                (response.changed() && Some(number) != shown && (number as f32).is_finite())
                    .then_some(Value::Float(number))
            }
            Value::Int(number) if is_color(of, path) => {
                let [red, green, blue, alpha] = (number as u32).to_be_bytes();
                let mut color = [red, green, blue, alpha];
                let changed = ui.color_edit_button_srgba_unmultiplied(&mut color).changed();
                changed.then(|| Value::Int(u32::from_be_bytes(color).into()))
            }
            // A drag goes by way of an `f64`.
            Value::Int(number) if number.unsigned_abs() < 1 << 53 => {
                let mut number = number as i64;
                ui.add(DragValue::new(&mut number).speed(0.1)).changed().then_some(number.into())
            }
            Value::Int(number) => typed(ui, number.to_string())
                .map(|text| text.parse().map_or(Value::Text(text), Value::Int)),
            Value::Text(text) => typed(ui, text).map(Value::Text),
            Value::Entity(entity) => {
                let typed = ui.scope(|ui| {
                    ui.spacing_mut().text_edit_width = 80.0;
                    typed(ui, entity.to_string())
                });
                if entity != Entity::NULL && ui.link("go").clicked() {
                    *self.selected = Some(entity);
                }
                typed
                    .inner
                    .map(|text| super::search::id(&text).map_or(Value::Text(text), Value::Entity))
            }
            Value::Variant(name, _) => {
                let mut chosen = &*name;
                ComboBox::from_id_salt(path).selected_text(chosen).show_ui(ui, |ui| {
                    of.variants(path)
                        .into_iter()
                        .for_each(|variant| _ = ui.selectable_value(&mut chosen, variant, variant));
                });
                (chosen != name)
                    .then(|| Value::Variant(chosen.into(), Box::new(Value::Record(Vec::new()))))
            }
            other => {
                ui.weak(other.to_string());
                return;
            }
        };
        if let Some(value) = changed {
            self.edit = Some(Edit {
                entity: self.entity,
                name: of.name().into(),
                path: path.into(),
                value,
            });
        }
    }
}

/// A box for text, which gives what was typed once the user has left it.
fn typed(ui: &mut Ui, stored: String) -> Option<String> {
    let id = ui.next_auto_id();
    let mut text = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_else(|| stored.clone());
    let response = ui.add(egui::TextEdit::singleline(&mut text).id(id));
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text.clone()));
    }
    (response.lost_focus()
        && text != stored
        && !ui.input(|input| input.key_pressed(egui::Key::Escape)))
    .then_some(text)
}
