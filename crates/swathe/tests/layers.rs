//! The shape of the source, as docs/architecture.md describes it: imports point down, and things are where it says.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

/// From the bottom up.
const CORE: &str = "entity name bit_set raw::cpu reflect error executor program raw::types raw::storage raw::query raw::lanes \
    raw::access lanes math time state component world query system schedule logic commands react relation mirror device rollback files";
const SIM: &str = "error flags owner spatial input visibility boids collision motion path particles animation flat game by_name";

struct Source {
    /// Such as `raw::storage::store::mod`.
    path: String,
    text: String,
}

impl Source {
    fn code(&self) -> String {
        let lines = self.text.split("#[cfg(test)]").next().unwrap().lines();
        lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
    }
}

fn sources(package: &str) -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(package).join("src");
    let (mut left, mut found) = (vec![root.clone()], Vec::new());
    while let Some(file) = left.pop() {
        if file.is_dir() {
            left.extend(fs::read_dir(file).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let parts = file.strip_prefix(&root).unwrap().with_extension("");
            let parts: Vec<_> = parts.iter().map(|part| part.to_str().unwrap()).collect();
            found.push(Source { path: parts.join("::"), text: fs::read_to_string(file).unwrap() });
        }
    }
    found
}

/// The paths of the use tree or the expression at the front of `rest`, which it consumes.
fn paths(rest: &mut &str) -> Vec<String> {
    *rest = rest.trim_start();
    if let Some(inner) = rest.strip_prefix('{') {
        *rest = inner;
        let mut all = paths(rest);
        while rest.as_bytes()[rest.find([',', '}']).unwrap()] == b',' {
            *rest = rest.split_once(',').unwrap().1;
            all.extend(paths(rest));
        }
        *rest = rest.split_once('}').unwrap().1;
        return all.into_iter().filter(|path| !path.is_empty()).collect();
    }
    let name = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    *rest = &rest[name.len()..];
    let Some(deeper) = rest.strip_prefix("::") else { return vec![name.into()] };
    *rest = deeper;
    paths(rest).iter().map(|path| format!("{name}::{path}")).collect()
}

/// Every path in a file that starts with `crate` or `super`, from the crate's root.
fn imports(source: &Source) -> Vec<String> {
    let (code, mut found) = (source.code(), Vec::new());
    let starts = code.match_indices("crate::").chain(code.match_indices("super::"));
    for (at, _) in
        starts.filter(|&(at, _)| !code[..at].ends_with("::") && !code[..at].ends_with("(in "))
    {
        // Indented, it may be that of an inline module, so it is taken to stay in its file.
        let nested = code[..at].rsplit('\n').next().unwrap().starts_with(' ');
        for path in paths(&mut &code[at..]) {
            let mut whole: Vec<_> = source.path.trim_end_matches("::mod").split("::").collect();
            let inline = nested && code.contains("\nmod ") && path.starts_with("super");
            whole.extend(inline.then_some("inline"));
            for part in path.split("::") {
                match part {
                    "crate" => whole.clear(),
                    "super" => _ = whole.pop(),
                    name => whole.push(name),
                }
            }
            found.push(whole.join("::"));
        }
    }
    found
}

/// Each import that points up, and the number of imports.
fn upward(sources: &[Source], layers: &str) -> (Vec<String>, usize) {
    let layer = |path: &str| {
        layers
            .split_whitespace()
            .position(|layer| format!("{path}::").starts_with(&format!("{layer}::")))
    };
    // A name that the root exports counts as of the layer that it comes from.
    let root = sources.iter().find(|source| source.path == "lib").unwrap().code();
    let exports = root.split("\npub use ").skip(1).flat_map(|mut rest| paths(&mut rest));
    let exports: HashMap<_, _> = exports
        .filter_map(|path| Some((path.rsplit("::").next()?.to_owned(), layer(&path)?)))
        .collect();
    let (mut faults, mut count) = (Vec::new(), 0);
    for source in sources.iter().filter(|source| !["lib", "raw::mod"].contains(&&*source.path)) {
        let own = layer(&source.path).unwrap_or_else(|| panic!("`{}` is in no layer", source.path));
        // Macros use the hidden module for the crates that they expand in.
        for path in imports(source).iter().filter(|path| !path.starts_with("__")) {
            let found = layer(path).or_else(|| exports.get(path.split("::").next()?).copied());
            if found.is_none_or(|found| found > own) {
                faults.push(format!("{} imports {path}", source.path));
            }
            count += 1;
        }
    }
    (faults, count)
}

#[test]
fn no_import_points_up() {
    for (package, layers) in [("swathe", CORE), ("swathe-sim", SIM)] {
        let (faults, count) = upward(&sources(package), layers);
        assert!(faults.is_empty() && count > 100, "in {package}, of {count}: {faults:#?}");
    }
}

#[test]
fn an_upward_import_is_found_however_it_is_spelt() {
    let source = |path: &str, text: &str| Source { path: path.into(), text: text.into() };
    for text in [
        "use crate::high::Top;",
        "use crate::{low::{a, b}, Top};",
        "use super::super::high::Top as Other;",
        "fn f() {\n    crate::Top::new(a, b);\n}",
    ] {
        let files = [source("lib", "\npub use high::{Top, Other};"), source("low::file", text)];
        assert_eq!(upward(&files, "low high").0.len(), 1, "{text}");
        assert!(upward(&files, "high low").0.is_empty(), "{text}");
    }
}

#[test]
fn the_methods_of_the_world_and_the_store_are_in_the_files_that_bear_their_names() {
    for (ty, module) in [("World", "world"), ("Store", "store")] {
        let sources = sources("swathe").into_iter();
        let files: Vec<_> =
            sources.filter(|file| file.text.contains(&format!("\nimpl {ty} {{"))).collect();
        assert!(!files.is_empty());
        for Source { path, .. } in files {
            assert!(path.split("::").any(|part| part == module), "{path} has methods of `{ty}`");
        }
    }
}

#[test]
fn each_module_and_each_shared_function_of_raw_has_a_comment() {
    let mut faults = Vec::new();
    for Source { path, text } in sources("swathe") {
        faults.extend((!text.starts_with("//! ")).then(|| path.clone()));
        let lines: Vec<_> =
            text.lines().map(str::trim).filter(|line| !line.starts_with("#[")).collect();
        for pair in lines.windows(2).filter(|_| path.starts_with("raw::")) {
            if pair[1].starts_with("pub") && pair[1].contains(" fn ") && !pair[0].starts_with("///")
            {
                faults.push(format!("{path}: {}", pair[1]));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
