//! `swathe bake`.

use std::io::Write;
use std::path::Path;

use swathe::files;
use swathe_view::Figure;

use crate::arguments::BakeOptions;
use crate::interrupt::Interrupt;
use crate::report::counted;
use crate::{Result, scenes};

pub fn bake(
    BakeOptions { scene, output, seed }: &BakeOptions,
    interrupt: &Interrupt,
) -> Result<String> {
    let source = files::read(scene)?;
    if files::is_save(&source) {
        return Err(format!("{}: it is in the native format already", scene.display()).into());
    }
    refuse_overwrite(scene, output)?;
    let (bytes, contents) = if is_gltf(scene, &source) {
        if seed.is_some() {
            return Err("--seed is for a scene, and this is a model".into());
        }
        refuse_overwrite_of_model(scene, output)?;
        let figure = open_figure(scene)?;
        let joints = counted(figure.rig.joints().len() as u64, "joint", "joints");
        (
            figure.bake()?,
            format!("{joints}, {}", counted(figure.rig.clips().len() as u64, "clip", "clips")),
        )
    } else {
        let scene = scenes::parse(scene, &source, *seed)?;
        (scene.bake()?, counted(scene.world().len() as u64, "entity", "entities"))
    };
    interrupt.catch()?;
    interrupt.hold();
    files::write(output, &bytes)?;
    Ok(format!("{}: {contents}, {} bytes", output.display(), bytes.len()))
}

/// By its name, or by a start that no TOML has.
pub fn is_gltf(path: &Path, bytes: &[u8]) -> bool {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let named =
        |ending: &str| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending));
    named("gltf") || named("glb") || bytes.starts_with(b"glTF\x02") || text.starts_with(b"{")
}

/// Prints its warnings.
pub fn open_figure(path: &Path) -> Result<Figure> {
    let figure = Figure::open(path)?;
    for warning in &figure.warnings {
        _ = writeln!(
            std::io::stderr(),
            "warning: {}",
            crate::printable(&format!("{}: {warning}", path.display()))
        );
    }
    Ok(figure)
}

pub fn is_same(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// Covers the model's buffers and images too.
pub fn refuse_overwrite_of_model(model: &Path, output: &Path) -> Result {
    match Figure::files_of(model)?.iter().any(|file| is_same(file, output))
        || is_same(model, output)
    {
        true => Err(format!(
            "{}: writing to it would replace the model {}, or a file that it needs",
            output.display(),
            model.display()
        )
        .into()),
        false => Ok(()),
    }
}

/// What a person made is never replaced by what was made from it.
pub fn refuse_overwrite(source: &Path, output: &Path) -> Result {
    match is_same(source, output) && !files::is_save(&files::read(source)?) {
        true => {
            Err(format!("{}: writing to it would replace the scene's source", output.display())
                .into())
        }
        false => Ok(()),
    }
}
