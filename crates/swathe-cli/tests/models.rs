//! `--model`, and baking a model.

#[path = "../../swathe-assets/tests/support/mod.rs"]
mod support;

use std::process::Command;

#[test]
fn a_crowd_takes_a_model_or_its_baked_form_and_goes_on_from_a_save() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.gltf"), support::puppet().to_string()).unwrap();
    let swathe = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_swathe"));
        let output = command.args(arguments.split(' ')).current_dir(&folder).output().unwrap();
        let text = if output.status.success() { output.stdout } else { output.stderr };
        String::from_utf8(text).unwrap().lines().last().unwrap().to_owned()
    };
    assert!(swathe("bake a.gltf -o a.figure").starts_with("a.figure: 3 joints, 3 clips, "));
    let crowd = |rest: &str| swathe(&format!("run crowd --count 30 --headless {rest}"));
    let hash = crowd("--model a.gltf --ticks 40");
    assert!(hash.starts_with("hash ") && hash != crowd("--ticks 40"));
    assert_eq!(crowd("--model a.figure --ticks 40 --rollback 2"), hash);
    crowd("--model a.gltf --ticks 15 --save half");
    assert_eq!(swathe("run half --headless --ticks 25"), hash);

    let mut apart = support::puppet();
    apart["images"] = serde_json::json!([{ "uri": "normal%2Dmap.png" }]);
    apart["buffers"]
        .as_array_mut()
        .unwrap()
        .push(serde_json::json!({ "uri": "b.bin", "byteLength": 1 }));
    for (name, text) in [("b.gltf", &*apart.to_string()), ("b.bin", "1"), ("normal-map.png", "2")] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    for (arguments, expected) in [
        ("bake b.gltf -o b.bin", "or a file that it needs"),
        ("run crowd --model b.gltf --save ./b.bin", "or a file that it needs"),
        ("run crowd --model b.gltf --screenshot normal-map.png", "or a file that it needs"),
        ("run half --screenshot a.png", "give the --model"),
        ("run crowd --model gone.glb", "gone.glb: cannot read it"),
        ("run crowd --model half", "not a baked figure"),
        ("run crowd --model a.figure --save a.figure", "would replace the model"),
        ("run boids --count 1 --model a.gltf", "--model is for the scene `crowd`"),
        ("run a.gltf", "it is a model"),
        ("run a.figure", "it is a model"),
        ("bake a.gltf -o a.gltf", "would replace"),
    ] {
        assert!(swathe(arguments).contains(expected), "{}", swathe(arguments));
    }
}
