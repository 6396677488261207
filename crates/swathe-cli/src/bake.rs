//! `swathe bake`.

use swathe::files;

use crate::arguments::BakeOptions;
use crate::report::counted;
use crate::{Result, scenes};

pub fn bake(BakeOptions { scene, output, seed }: &BakeOptions) -> Result<String> {
    let source = files::read(scene)?;
    if files::is_save(&source) {
        return Err(format!("{}: it is in the native format already", scene.display()).into());
    }
    refuse_overwrite(scene, output)?;
    let scene = scenes::parse(scene, &source, *seed)?;
    let bytes = scene.bake()?;
    files::write(output, &bytes)?;
    Ok(format!(
        "{}: {}, {} bytes",
        output.display(),
        counted(scene.world().len() as u64, "entity", "entities"),
        bytes.len()
    ))
}

/// A scene that a person wrote is never replaced by what was made from it.
pub fn refuse_overwrite(source: &std::path::Path, output: &std::path::Path) -> Result {
    match (source.canonicalize(), output.canonicalize()) {
        (Ok(from), Ok(to)) if from == to && !files::is_save(&files::read(source)?) => {
            Err(format!("{}: writing to it would replace the scene's source", output.display())
                .into())
        }
        _ => Ok(()),
    }
}
