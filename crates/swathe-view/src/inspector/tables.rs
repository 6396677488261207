//! Lists the tables and the sparse sets.

use egui::{RichText, Ui};
use swathe::component::StorageKind;
use swathe::prelude::*;

use super::{ACCENT, PAGE, WARM, grouped, pages};

fn memory(bytes: usize) -> String {
    if bytes < 1 << 20 {
        format!("{:.1} KiB", bytes as f64 / 1024.0)
    } else {
        format!("{:.1} MiB", bytes as f64 / 1_048_576.0)
    }
}

fn colored(text: String, storage: StorageKind) -> RichText {
    match storage {
        StorageKind::Split => RichText::new(text).color(ACCENT),
        StorageKind::Sparse => RichText::new(text).color(WARM),
        _ => RichText::new(text),
    }
}

/// Returns a search for the entities of a table, if one was clicked.
pub fn show(ui: &mut Ui, world: &World, page: &mut usize) -> Option<String> {
    let mut tables: Vec<_> = world.tables().chain(world.sparse_sets()).collect();
    tables.sort_by_key(|table| std::cmp::Reverse(table.entities().len()));
    let total = memory(tables.iter().map(|table| table.bytes()).sum());
    ui.label(format!(
        "{} entities, {} tables and sets, {total}",
        grouped(world.len()),
        grouped(tables.len())
    ));
    ui.horizontal(|ui| {
        for (name, storage) in [
            ("whole", StorageKind::Whole),
            ("split", StorageKind::Split),
            ("sparse", StorageKind::Sparse),
        ] {
            ui.label(colored(name.into(), storage));
        }
    });

    let mut search = None;
    for table in tables.iter().skip(pages(ui, page, tables.len())).take(PAGE) {
        ui.separator();
        ui.horizontal(|ui| {
            if ui.button(format!("{} entities", grouped(table.entities().len()))).clicked() {
                search = Some(
                    table
                        .components()
                        .map(|component| component.type_name().to_string().replace(' ', "") + " ")
                        .collect(),
                );
            }
            let row: usize = table.components().map(|component| component.layout().size()).sum();
            ui.weak(format!("{row} B each, {}", memory(table.bytes())));
        });
        ui.horizontal_wrapped(|ui| {
            for component in table.components() {
                ui.label(colored(component.type_name().to_string(), component.storage()))
                    .on_hover_ui(|ui| {
                        ui.label(format!(
                            "{}: {:?}, {} B",
                            component.name(),
                            component.storage(),
                            component.layout().size()
                        ));
                        for field in component.fields().iter().take(PAGE) {
                            ui.monospace(format!(
                                "{:>4}  {}: {}",
                                field.offset(),
                                field.path(),
                                field.type_name()
                            ));
                        }
                    });
            }
        });
    }
    search
}
