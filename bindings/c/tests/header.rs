//! The header that is committed is the one that the source gives.

use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let (root, mut text) = (Path::new(env!("CARGO_MANIFEST_DIR")), Vec::new());
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut text);
    let path = root.join("include/swathe.h");
    if std::env::var_os("SWATHE_WRITE_HEADER").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap().replace('\r', "");
    assert!(committed.as_bytes() == text, "run this test with SWATHE_WRITE_HEADER=1");
}
