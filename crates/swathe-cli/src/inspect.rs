//! `swathe inspect`.

use swathe::files::{self, SaveFile, SavedTable};
use swathe::{Entity, Name};

use crate::Result;
use crate::arguments::InspectOptions;
use crate::report::counted;

fn short(name: &str) -> String {
    Name::from(name.to_owned()).to_string()
}

/// A resource may be a whole map or a texture.
fn cut(text: String) -> String {
    match text.char_indices().nth(2000) {
        Some((end, _)) => {
            format!("{}… ({} more characters)", &text[..end], text[end..].chars().count())
        }
        None => text,
    }
}

fn table_line(table: &SavedTable) -> String {
    let names: Vec<_> = table.components().map(short).collect();
    let names = if names.is_empty() { "(no components)".into() } else { names.join(", ") };
    format!("{:>10} {:>12}  {names}", table.entities().len(), table.bytes())
}

fn describe(file: &SaveFile, options: &InspectOptions) -> Result<Vec<String>> {
    let (mut lines, all) =
        (Vec::new(), || file.tables().iter().flat_map(SavedTable::entities).copied());
    let find = |&(index, generation): &(u32, Option<u32>)| {
        let found = all().find(|entity| {
            entity.index() == index && generation.is_none_or(|wanted| entity.generation() == wanted)
        });
        found.ok_or_else(|| {
            format!(
                "it has no entity {index}{}",
                generation.map(|generation| format!("v{generation}")).unwrap_or_default()
            )
        })
    };
    let mut entities =
        options.entity.iter().map(find).collect::<std::result::Result<Vec<Entity>, _>>()?;
    if entities.is_empty() {
        let (count, tables) = (
            counted(all().count() as u64, "entity", "entities"),
            counted(file.tables().len() as u64, "table", "tables"),
        );
        lines.extend([
            format!(
                "format version {}, revision {}: {count} in {tables}",
                file.version(),
                file.revision()
            ),
            String::new(),
        ]);
        lines.push(format!("{:>10} {:>12}  components", "entities", "bytes"));
        lines.extend(file.tables().iter().map(table_line));
        lines.extend(file.sparse_sets().iter().map(|set| table_line(set) + " (sparse)"));
        lines.extend([String::new(), "resources".into()]);
        lines.extend(
            file.resources()?
                .iter()
                .map(|(name, value)| format!("  {} {}", short(name), cut(value.to_string()))),
        );
        entities.extend(
            file.tables()
                .iter()
                .flat_map(|table| table.entities().iter().take(options.rows as usize)),
        );
    }
    let types = crate::scenes::empty_world()?;
    for (entity, components) in entities.iter().zip(file.components_of(&entities)?) {
        lines.extend((!lines.is_empty()).then(String::new));
        lines.push(format!("entity {entity}"));
        lines.extend(components.into_iter().map(|(name, value)| {
            let known = types.descriptor(&name).ok().filter(|known| known.name() == name);
            let value = if let Some(known) = known { known.spelt(value) } else { value };
            format!("  {} {value}", short(&name))
        }));
    }
    Ok(lines)
}

pub fn inspect(options: &InspectOptions) -> Result<String> {
    let (bytes, path) = (files::read(&options.file)?, options.file.display());
    if !files::is_save(&bytes) && files::Scene::text(&bytes).is_ok_and(|text| !text.is_empty()) {
        return Err(
            format!("{path}: this is not a Swathe save; if it is a scene, bake it first").into()
        );
    }
    let lines =
        SaveFile::parse(&bytes).map_err(Into::into).and_then(|file| describe(&file, options));
    Ok(lines
        .map_err(|error| format!("{path}: {error}"))?
        .iter()
        .map(|line| crate::printable(line))
        .collect::<Vec<_>>()
        .join("\n"))
}
