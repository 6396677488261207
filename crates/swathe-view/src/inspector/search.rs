//! Finds entities by their components.

use egui::Ui;
use swathe::files::Label;
use swathe::prelude::*;
use swathe::query::DynamicQuery;

use super::{PAGE, grouped, pages};

/// The seconds for which a result is kept. A search by a sparse component looks at every row.
const FRESH: f64 = 0.25;

#[derive(Debug, Default)]
pub struct Search {
    words: String,
    page: usize,
    /// What the result is for, and when it was found.
    asked: (String, usize, f64),
    result: Option<Result<Found, String>>,
}

#[derive(Debug, Default)]
struct Found {
    /// What the words were taken to mean.
    terms: Vec<String>,
    count: usize,
    page: Vec<Entity>,
}

/// Reads an id as it is printed.
pub fn id(text: &str) -> Option<Entity> {
    let parts = text.trim().split_once('v').and_then(|(index, generation)| {
        index.parse::<u32>().ok().zip(generation.parse::<u32>().ok())
    });
    let id = parts.and_then(|(index, generation)| {
        Entity::from_bits(u64::from(generation) << 32 | u64::from(index))
    });
    id.or(text.trim().eq_ignore_ascii_case("null").then_some(Entity::NULL))
}

fn find(world: &mut World, words: &str, first: usize) -> Result<Found, String> {
    let (mut query, mut found, mut index) = (DynamicQuery::new(), Found::default(), None);
    for word in words.split_whitespace() {
        if let Some(number) = word.parse().ok().or(id(word).map(Entity::index)) {
            index = Some(number);
            continue;
        }
        let (wanted, part) = word.strip_prefix('-').map_or((true, word), |part| (false, part));
        let (part, all) = (part.to_lowercase(), world.descriptors());
        let fits = all.iter().filter_map(|descriptor| {
            let short = descriptor.type_name().to_string().to_lowercase().replace(' ', "");
            let place = short.find(&part).or(descriptor
                .name()
                .to_lowercase()
                .replace(' ', "")
                .eq(&part)
                .then_some(0))?;
            Some(((place, short.len()), descriptor))
        });
        let (_, best) = fits
            .min_by_key(|fit| fit.0)
            .ok_or_else(|| format!("No component has `{part}` in its name."))?;
        query = if wanted { query.with(best.name()) } else { query.without(best.name()) };
        found.terms.push(format!(
            "{} {}",
            if wanted { "with" } else { "without" },
            best.type_name()
        ));
    }
    let visited = world.for_each_chunk(&query, |chunk| {
        let all = chunk.entities();
        let entities = index.map_or(all, |index| {
            all.iter().find(|entity| entity.index() == index).map_or(&[], std::slice::from_ref)
        });
        found.page.extend(
            entities.iter().skip(first.saturating_sub(found.count)).take(PAGE - found.page.len()),
        );
        found.count += entities.len();
        Ok(())
    });
    visited.map(|()| found).map_err(|error| error.to_string())
}

impl Search {
    pub fn of(words: String) -> Self {
        Self { words, ..Self::default() }
    }

    pub fn show(&mut self, ui: &mut Ui, world: &mut World, selected: &mut Option<Entity>) {
        if ui
            .add(
                egui::TextEdit::singleline(&mut self.words)
                    .hint_text("Components, -without, or an id")
                    .desired_width(f32::INFINITY),
            )
            .changed()
        {
            self.page = 0;
        }
        let now = ui.input(|input| input.time);
        if (&self.asked.0, self.asked.1) != (&self.words, self.page)
            || !(0.0..FRESH).contains(&(now - self.asked.2))
        {
            (self.asked, self.result) = ((self.words.clone(), self.page, now), None);
        }
        let found =
            match self.result.get_or_insert_with(|| find(world, &self.words, self.page * PAGE)) {
                Ok(found) => found,
                Err(message) => {
                    ui.weak(&*message);
                    return;
                }
            };
        ui.label(format!("{} found {}", grouped(found.count), found.terms.join(", ")).trim_end());
        pages(ui, &mut self.page, found.count);
        for &entity in &found.page {
            let text = world
                .get::<Label>(entity)
                .map_or(entity.to_string(), |label| format!("{entity}  {:.60}", label.0));
            ui.selectable_value(selected, Some(entity), text);
        }
    }
}
