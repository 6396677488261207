//! A small glTF file with a little of everything that moves.

use base64::Engine;
use serde_json::{Value, json};

/// Two triangles, each with a skin of its own, and a third on node 4, which has no skin. The clips `Walk`, `hop` and
/// `swell` have linear, step and cubic tracks.
pub fn puppet() -> Value {
    let half = 0.5f32.sqrt();
    let lowered = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, -1.0, 0.0, 1.0];
    let floats: [(&str, &[f32]); 7] = [
        ("VEC3", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0]),
        ("VEC4", &[1.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]),
        ("MAT4", &lowered),
        ("SCALAR", &[0.0, 2.0]),
        ("VEC4", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, half, half]),
        ("VEC3", &[0.0, 0.0, 0.0, 0.0, 0.0, 9.0]),
        (
            "VEC3",
            &[
                0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 4.0, 0.0, 0.0, 0.0, 0.0, 0.0, 3.0, 3.0, 3.0, 0.0,
                0.0, 0.0,
            ],
        ),
    ];
    let (mut bytes, mut accessors) = (vec![0u8; 12], Vec::new());
    for (shape, numbers) in floats {
        let count = numbers.len()
            / shape[3..].parse::<usize>().map_or(1, |side| if shape == "MAT4" { 16 } else { side });
        accessors.push(json!({ "bufferView": 0, "byteOffset": bytes.len(), "componentType": 5126, "count": count, "type": shape }));
        bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    }
    (accessors[0]["min"], accessors[0]["max"]) = (json!([0, 0, 0]), json!([1, 2, 0]));
    accessors.push(json!({ "bufferView": 0, "componentType": 5121, "count": 3, "type": "VEC4" }));
    let clip = |name: &str, node: u32, path: &str, curve: &str, output: u32| {
        json!({
            "name": name,
            "channels": [{ "sampler": 0, "target": { "node": node, "path": path } }],
            "samplers": [{ "input": 3, "output": output, "interpolation": curve }],
        })
    };
    let uri = format!(
        "data:application/octet-stream;base64,{}",
        base64::prelude::BASE64_STANDARD.encode(&bytes)
    );
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0, 1, 2, 3] }],
        "nodes": [
            { "mesh": 0, "skin": 0, "translation": [50, 0, 0] },
            { "mesh": 0, "skin": 1 },
            { "name": "плечо", "translation": [0, 1, 0] },
            { "children": [4] },
            { "mesh": 1, "matrix": [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 0, 0, 1] },
        ],
        "skins": [{ "joints": [2], "inverseBindMatrices": 2 }, { "joints": [3] }],
        "meshes": [
            { "primitives": [{ "attributes": { "POSITION": 0, "JOINTS_0": 7, "WEIGHTS_0": 1 } }] },
            { "primitives": [{ "attributes": { "POSITION": 0 } }] },
        ],
        "animations": [
            clip("Walk", 2, "rotation", "LINEAR", 4),
            clip("hop", 3, "translation", "STEP", 5),
            clip("swell", 3, "scale", "CUBICSPLINE", 6),
        ],
        "accessors": accessors,
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "buffers": [{ "uri": uri, "byteLength": bytes.len() }],
    })
}
