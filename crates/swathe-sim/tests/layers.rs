//! Imports point one way.

use std::fs;
use std::path::Path;

/// From the bottom up: each module, and the names by which it is also reached.
const LAYERS: &[&[&str]] = &[
    &["error", "Error", "Result"],
    &["owner", "Owner"],
    &["spatial", "grid", "transform", "Pose", "Ray"],
    &["input"],
    &["visibility"],
    &["boids"],
    &["collision"],
    &["motion"],
    &["path"],
    &["particles"],
    &["animation"],
    &["game", "battle", "combat", "selection"],
    &["by_name"],
    &["lib"],
];

fn layer(name: &str) -> usize {
    LAYERS
        .iter()
        .position(|names| names.contains(&name))
        .unwrap_or_else(|| panic!("`{name}` is in no layer"))
}

/// The first name of each path that starts at the crate's root.
fn imports(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let mut depth = 0;
        for (at, c) in [(0, ',')].into_iter().chain(rest.char_indices().map(|(at, c)| (at + 1, c)))
        {
            depth += i32::from(c == '{') - i32::from(c == '}');
            if (at == 0 || depth == 1) && matches!(c, '{' | ',') {
                let name = rest[at..]
                    .trim_start()
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next();
                names.extend(name.filter(|name| !name.is_empty()));
            }
            if at > 0 && depth == 0 {
                break;
            }
        }
    }
    names
}

fn check(path: &Path, own: usize) -> usize {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| check(&entry.unwrap().path(), own)).sum();
    }
    let text = fs::read_to_string(path).unwrap();
    let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let names = imports(&code);
    for name in &names {
        assert!(layer(name) <= own, "{} imports `{name}`, which is above it", path.display());
    }
    names.len()
}

#[test]
fn no_module_imports_one_above_it() {
    assert_eq!(imports("use crate::{a::{x, y}, b}; crate::c::d(e, f);"), ["a", "b", "c"]);
    let modules = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap();
    let paths = modules.map(|entry| entry.unwrap().path());
    let count: usize =
        paths.map(|path| check(&path, layer(path.file_stem().unwrap().to_str().unwrap()))).sum();
    assert!(count > 50);
}
