//! Every page is in the book, and every link leads to a file and a heading that are there.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> Vec<PathBuf> {
    let all = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    all.filter(|path| path.extension().is_some_and(|found| found == "md")).collect()
}

/// A page without its fenced blocks.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("\n```").step_by(2).collect()
}

fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().replace(' ', "-").to_lowercase();
        kept.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let others = ["README.md", "CHANGELOG.md", "bench/README.md"].map(|name| root().join(name));
    let (mut broken, mut links) = (Vec::new(), 0);
    for page in pages().iter().chain(&others) {
        for rest in prose(page).split("](").skip(1).filter(|rest| !rest.starts_with("http")) {
            let link = rest.split(')').next().unwrap();
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let leaves_the_book = file.starts_with("..") && !others.contains(page);
            let found = target.exists()
                && (anchor.is_empty() || anchors(&target).iter().any(|found| found == anchor));
            if leaves_the_book || !found {
                broken.push(format!("{}: {link}", page.file_name().unwrap().display()));
            }
            links += 1;
        }
    }
    assert!(links > 100 && broken.is_empty(), "{links} links, of which {broken:#?}");
}

#[test]
fn every_page_is_in_the_book() {
    let summary = prose(&root().join("docs/SUMMARY.md"));
    for page in pages().iter().filter(|page| !page.ends_with("SUMMARY.md")) {
        let link = format!("({})", page.file_name().unwrap().display());
        assert!(summary.contains(&link), "{link}");
    }
}
