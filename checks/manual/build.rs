//! Turns each page into documentation whose programs check their own output.

use std::path::Path;
use std::{env, fs};

/// The tutorial is pieces of an example, and the other two are tested by the crates that they describe.
const TESTED_ELSEWHERE: [&str; 3] = ["tutorial", "bevy", "rapier"];

/// The fenced blocks of a page: the kind of each, and its text.
fn blocks(page: &str) -> Vec<(&str, &str)> {
    let fenced = page.split("\n```").skip(1).step_by(2);
    fenced.map(|block| block.split_once('\n').unwrap_or((block, ""))).collect()
}

/// The page's Rust. A program that is run has to print the `output` block that follows it, or else nothing.
fn programs(page: &str) -> String {
    let blocks = blocks(page);
    let mut tests = String::new();
    for (index, &(kind, code)) in blocks.iter().enumerate() {
        assert!(
            !kind.starts_with("rust") || code.lines().all(|line| !line.trim().starts_with("# ")),
            "a hidden line would show on GitHub:\n{code}"
        );
        if kind == "rust" {
            let output = blocks.get(index + 1).filter(|next| next.0 == "output");
            let output = output.map_or(String::new(), |output| format!("{}\n", output.1));
            let code = code.replacen("fn main(", "fn program(", 1);
            tests += &format!(
                "```\nuse manual::{{print, println}};\n{code}\nfn main() {{ manual::expect(program(), {output:?}) }}\n```\n"
            );
        } else if kind.starts_with("rust") {
            tests += &format!("```{kind}\n{code}\n```\n");
        }
    }
    tests
}

fn main() -> std::io::Result<()> {
    let out = env::var("OUT_DIR").expect("Cargo sets it");
    let mut paths = vec![Path::new("../../README.md").to_owned()];
    for entry in fs::read_dir("../../docs")? {
        paths.push(entry?.path());
    }
    let mut modules = String::new();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|found| found == "md")) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if !TESTED_ELSEWHERE.contains(&&*name) {
            let tests = programs(&fs::read_to_string(path)?.replace("\r\n", "\n"));
            modules += &format!(
                "#[doc = {tests:?}]\nmod {} {{}}\n",
                name.to_lowercase().replace('-', "_")
            );
        }
    }
    println!("cargo::rerun-if-changed=../../docs\ncargo::rerun-if-changed=../../README.md");
    fs::write(Path::new(&out).join("pages.rs"), modules)
}
