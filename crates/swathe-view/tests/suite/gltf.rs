//! Loads glTF files.

use std::fs;

use serde_json::{Value, json};
use swathe_sim::transform::Transform;
use swathe_view::{Assets, Color, Figure, Picture};

use crate::pictures::{GREEN, RED, dark_room, look};
use crate::support::has_adapter;

/// A square with a texture, as a child that is moved to the right, and a plain one on the left.
fn sample() -> (tempfile::TempDir, Value) {
    let folder = tempfile::tempdir().unwrap();
    let corners = [
        [0f32, 0.0, 0.0, 0.0, 1.0],
        [1.0, 0.0, 0.0, 1.0, 1.0],
        [0.0, 1.0, 0.0, 0.0, 0.0],
        [1.0, 1.0, 0.0, 1.0, 0.0],
    ];
    fs::write(folder.path().join("données 1.bin"), bytemuck::bytes_of(&corners)).unwrap();
    Picture::from_fn([8, 8], |_, y| if y < 4 { RED } else { GREEN })
        .unwrap()
        .save_png(folder.path().join("skin.png"))
        .unwrap();
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "children": [1], "mesh": 1, "translation": [-2, 0, 0] }, { "mesh": 0, "translation": [2.5, -1, 0], "scale": [2, 2, 2] }],
        "meshes": [
            { "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "indices": 2, "material": 0 }] },
            { "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5, "material": 1 }] },
        ],
        "materials": [
            { "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } },
            { "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 0.2159, 1] } },
        ],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "skin.png" }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0] },
            { "bufferView": 0, "byteOffset": 12, "componentType": 5126, "count": 4, "type": "VEC2" },
            {
                "bufferView": 1, "componentType": 5121, "count": 6, "type": "SCALAR",
                "sparse": { "count": 1, "indices": { "bufferView": 1, "componentType": 5121 }, "values": { "bufferView": 1 } },
            },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 80, "byteStride": 20 }, { "buffer": 1, "byteOffset": 0, "byteLength": 6 }],
        "buffers": [{ "uri": "données%201.bin", "byteLength": 80 }, { "uri": "data:application/octet-stream;base64,AAECAgED", "byteLength": 6 }],
    });
    (folder, document)
}

fn load(
    assets: &mut Assets,
    folder: &tempfile::TempDir,
    bytes: impl AsRef<[u8]>,
) -> Result<Figure, String> {
    fs::write(folder.path().join("model"), bytes).unwrap();
    assets.load_gltf(folder.path().join("model")).map_err(|error| error.to_string())
}

fn binary(folder: &tempfile::TempDir, mut document: Value) -> Vec<u8> {
    document["buffers"][0] = json!({ "byteLength": 80 });
    let (text, data) = (
        format!("{:2000}", document.to_string()),
        fs::read(folder.path().join("données 1.bin")).unwrap(),
    );
    let word = |number: u32| number.to_le_bytes();
    [
        &b"glTF"[..],
        &word(2),
        &word(2108),
        &word(2000),
        b"JSON",
        text.as_bytes(),
        &word(80),
        b"BIN\0",
        &data,
    ]
    .concat()
}

#[test]
fn a_scene_is_drawn_with_its_transforms_colours_and_textures_from_text_or_binary() {
    let Some((folder, document)) = has_adapter().then(sample) else { return };
    for bytes in [
        format!("\u{feff}{document:#}\n\n").replace('\n', "\r\n").into_bytes(),
        binary(&folder, document),
    ] {
        let mut world = dark_room();
        let figure = load(world.resource_mut().unwrap(), &folder, bytes).unwrap();
        for &model in &figure.models {
            world.resource_mut::<Assets>().unwrap().material_mut(model.material).unwrap().lit =
                false;
            world.spawn((Transform::default(), model));
        }
        let colors =
            look(&mut world, [[2.2, 0.5, 0.0], [1.0, -0.5, 0.0], [-1.2, 0.8, 0.0], [0.0; 3]]).1;
        assert_eq!(
            (colors, figure.warnings.len()),
            ([RED, GREEN, Color::hex(0x000080), Color::BLACK], 0)
        );
    }
}

#[test]
fn a_missing_image_is_a_warning_and_a_broken_file_an_error_with_its_cause() {
    let ((folder, document), mut assets) = (sample(), Assets::default());
    let mut with = |pointer: &str, value: Value| {
        let mut document = document.clone();
        document["extensionsRequired"] = json!([]);
        *document.pointer_mut(pointer).unwrap() = value;
        load(&mut assets, &folder, document.to_string())
    };
    assert!(
        with("/images/0/uri", "gone.png".into()).unwrap().warnings[0]
            .contains("`gone.png`: cannot read it")
    );
    for (pointer, value, expected) in [
        ("/buffers/0/uri", json!("gone.bin"), "buffer 0: `gone.bin`: cannot read it"),
        (
            "/buffers/0/uri",
            json!(folder.path().join("données 1.bin")),
            "only embedded data and relative paths",
        ),
        ("/buffers/0/uri", json!("."), "not a regular file"),
        (
            "/extensionsRequired",
            json!(["KHR_draco_mesh_compression"]),
            "requires the extension `KHR_draco",
        ),
        ("/nodes/0/children", json!([0]), "its own ancestor"),
        ("/accessors/0/count", json!(5), "accessor 0 does not fit"),
        ("/accessors/0/count", json!(3), "names vertex 3"),
        ("/accessors/2/count", json!(1u64 << 40), "more than"),
        ("/accessors/1/type", json!("VEC3"), "wrong type"),
        ("/scenes/0/nodes", json!([]), "no triangles"),
        ("/asset", json!(7), "it is not glTF"),
    ] {
        let message = with(pointer, value).unwrap_err();
        assert!(message.contains("model: ") && message.contains(expected), "{message}");
    }
}

#[test]
fn whatever_value_or_byte_is_wrong_a_file_loads_whole_or_adds_nothing() {
    let ((folder, document), mut files, mut open) = (sample(), Vec::new(), vec![String::new()]);
    while let Some(pointer) = open.pop() {
        let part = document.pointer(&pointer).unwrap();
        open.extend(
            part.as_object().into_iter().flatten().map(|field| format!("{pointer}/{}", field.0)),
        );
        open.extend(
            (0..part.as_array().map_or(0, Vec::len)).map(|item| format!("{pointer}/{item}")),
        );
        for value in [
            json!(0),
            json!(1),
            json!(4),
            json!(5125),
            json!(u32::MAX),
            json!(u64::MAX),
            json!(null),
            json!({}),
            json!("x"),
        ] {
            let mut changed = document.clone();
            *changed.pointer_mut(&pointer).unwrap() = value;
            files.push(changed.to_string().into_bytes());
        }
    }
    let whole = binary(&folder, document);
    for at in (0..20).chain(2020..2040) {
        files.push(whole[..at].to_vec());
        files.extend([0, 255].map(|byte| [&whole[..at], &[byte; 2], &whole[at + 2..]].concat()));
    }
    let loaded = files.iter().filter(|bytes| {
        let mut assets = Assets::default();
        let loaded = load(&mut assets, &folder, bytes).is_ok();
        assert_eq!(assets.mesh(64).is_ok(), loaded);
        loaded
    });
    assert!((50..files.len() / 2).contains(&loaded.count()));
}
