//! Loads glTF files, and bakes them.

mod support;

use std::fs;

use serde_json::{Value, json};
use support::puppet;
use swathe::prelude::*;
use swathe_assets::{Color, Figure, Influence, Mesh, Picture, Vertex, Wrap};
use swathe_sim::animation::Player;

const RED: Color = Color::hex(0xff0000);
const GREEN: Color = Color::hex(0x00ff00);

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
        .save_file(folder.path().join("skin.png"))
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

fn load(folder: &tempfile::TempDir, bytes: impl AsRef<[u8]>) -> Result<Figure, String> {
    fs::write(folder.path().join("model"), bytes).unwrap();
    Figure::open(folder.path().join("model")).map_err(|error| error.to_string())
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
fn a_scene_has_its_transforms_colours_and_textures_from_text_or_binary() {
    let (folder, document) = sample();
    let figure = load(&folder, format!("\u{feff}{document:#}\n\n").replace('\n', "\r\n")).unwrap();
    assert_eq!(load(&folder, binary(&folder, document)).unwrap(), figure);
    let [(square, textured), (strip, plain)] = &figure.parts[..] else { panic!("{figure:?}") };
    let Vertex { position, uv, .. } = square.vertices()[3];
    assert_eq!((position, uv, square.joints()), ([2.5, 1.0, 0.0], [1.0, 0.0], 0));
    assert_eq!(textured.texture.as_ref().unwrap().pixel(0, 7), GREEN);
    assert_eq!(
        (strip.triangles(), plain.color),
        (&[[0, 1, 2], [1, 3, 2]][..], Color::hex(0x000080))
    );
    assert_eq!(figure.warnings, [""; 0]);
}

#[test]
fn a_missing_image_is_a_warning_and_a_broken_file_an_error_with_its_cause() {
    let (folder, document) = sample();
    let with = |pointer: &str, value: Value| {
        let mut document = document.clone();
        document["extensionsRequired"] = json!([]);
        *document.pointer_mut(pointer).unwrap() = value;
        load(&folder, document.to_string())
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

/// Where the tip of each triangle is, from left to right and then from the bottom up.
fn tips(figure: &Figure, clip: u32, time: f32) -> Vec<[f32; 3]> {
    let mut player = Player::default();
    let layer = player.play(clip);
    (layer.time, layer.looping) = (time, false);
    let skin = figure.rig.skin(&player).unwrap();
    let tips = figure.parts[0].0.bound_vertices().iter().skip(2).step_by(3);
    let tips = tips.map(|tip| tip.influence.matrix(&skin).transform_point(tip.position.into()));
    let mut tips: Vec<_> = tips.map(|tip| ((tip * 100.0).round() / 100.0).to_array()).collect();
    tips.sort_by(|a, b| a.partial_cmp(b).unwrap());
    tips
}

#[test]
fn several_skins_and_a_node_with_none_follow_linear_step_and_cubic_tracks() {
    let figure = load(&sample().0, puppet().to_string()).unwrap();
    assert_eq!(
        (figure.rig.find_node("плечо"), figure.rig.find_clip("hop"), figure.rig.joints().len()),
        (Some(2), Some(1), 3)
    );
    assert_eq!(tips(&figure, 0, 2.0 / 3.0), [[-0.5, 1.87, 0.0], [0.0, 2.0, 0.0], [5.0, 2.0, 0.0]]);
    assert_eq!(tips(&figure, 1, 1.99), [[0.0, 2.0, 0.0], [0.0, 2.0, 0.0], [5.0, 2.0, 0.0]]);
    assert_eq!(tips(&figure, 1, 2.0), [[0.0, 2.0, 0.0], [0.0, 2.0, 9.0], [5.0, 2.0, 9.0]]);
    // Halfway, the tangent of 4 along X adds an eighth of itself for each of the two seconds.
    assert_eq!(tips(&figure, 2, 1.0), [[0.0, 2.0, 0.0], [0.0, 4.0, 0.0], [15.0, 4.0, 0.0]]);
    let mesh = &figure.parts[0].0;
    assert!(mesh.vertices().iter().any(|vertex| vertex.position == [4.0, 0.0, 0.0]));
    assert!((16.1..22.0).contains(&mesh.radius()), "{}", mesh.radius());
}

#[test]
fn what_is_wrong_with_a_skin_or_a_clip_is_named() {
    let with = |pointer: &str, value: Value| {
        let mut document = puppet();
        *document.pointer_mut(pointer).unwrap() = value;
        load(&sample().0, document.to_string())
    };
    let morphing = with("/animations/0/channels/0/target/path", json!("weights")).unwrap();
    assert_eq!(morphing.warnings, ["its morph targets are left out"]);
    for (pointer, value, expected) in [
        ("/animations/1/channels/0/target/node", json!(9), "animation 1 moves a node"),
        ("/animations/0/samplers/0/output", json!(5), "animation 0: accessor 5 has the wrong type"),
        ("/animations/2/samplers/0/output", json!(5), "three times that if it is cubic"),
        ("/accessors/3/byteOffset", json!(40), "no earlier than the one before"),
        ("/skins/0/joints", json!([2, 3]), "skin 0 has fewer inverse bind matrices"),
        ("/accessors/1/count", json!(2), "for each of its vertices"),
        ("/skins/1/joints", json!([]), "its skin has only 0"),
        ("/nodes/3/children", json!([4, 4]), "two parents"),
    ] {
        let message = with(pointer, value).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
    let (rig, corners) = (morphing.rig, vec![Vertex::new(Vec3::X, Vec3::ZERO, Vec2::ZERO); 3]);
    for (influence, expected) in [
        (Influence::rigid(3), "names joint 3"),
        (Influence { joints: [0; 4], weights: [-1.0; 4] }, "weights"),
    ] {
        let error =
            Mesh::skinned(corners.clone(), vec![[0, 1, 2]], &[influence; 3], &rig).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_baked_figure_is_the_same_figure_and_a_damaged_one_is_refused() {
    let (folder, still) = sample();
    for document in [still, puppet()] {
        let figure = load(&folder, document.to_string()).unwrap();
        let mut bytes = figure.bake().unwrap();
        assert_eq!(load(&folder, &bytes).unwrap(), figure);
        assert!(load(&folder, &bytes[..bytes.len() / 2]).is_err());
        bytes[100] ^= 1;
        assert!(load(&folder, &bytes).is_err());
    }
    assert!(load(&folder, World::new().save().unwrap()).unwrap_err().contains("no baked figure"));
}

#[test]
fn a_figure_that_was_baked_in_the_first_format_opens() {
    let figure = Figure::from_baked(include_bytes!("fixtures/version-1.figure")).unwrap();
    assert_eq!(tips(&figure, 2, 1.0), [[0.0, 2.0, 0.0], [0.0, 4.0, 0.0], [15.0, 4.0, 0.0]]);
}

#[test]
fn whatever_value_or_byte_is_wrong_a_file_loads_or_is_refused() {
    let ((folder, still), mut files) = (sample(), Vec::new());
    for document in [&still, &puppet()] {
        let mut open = vec![String::new()];
        while let Some(pointer) = open.pop() {
            let part = document.pointer(&pointer).unwrap();
            open.extend(
                part.as_object()
                    .into_iter()
                    .flatten()
                    .map(|field| format!("{pointer}/{}", field.0)),
            );
            open.extend(
                (0..part.as_array().map_or(0, Vec::len)).map(|item| format!("{pointer}/{item}")),
            );
            let numbers = [0, 1, 4, 5125, u32::MAX.into(), u64::MAX].map(Value::from);
            for value in numbers.into_iter().chain([json!(null), json!({}), json!("x")]) {
                let mut changed = document.clone();
                *changed.pointer_mut(&pointer).unwrap() = value;
                files.push(changed.to_string().into_bytes());
            }
        }
    }
    let whole = binary(&folder, still);
    for at in (0..20).chain(2020..2040) {
        files.push(whole[..at].to_vec());
        files.extend([0, 255].map(|byte| [&whole[..at], &[byte; 2], &whole[at + 2..]].concat()));
    }
    let loaded = files.iter().filter(|bytes| load(&folder, bytes).is_ok());
    assert!((100..files.len() / 2).contains(&loaded.count()));
}

#[test]
fn the_extensions_of_common_exporters_are_read_and_the_rest_are_named() {
    let (folder, mut document) = sample();
    let required = [
        "KHR_lights_punctual",
        "KHR_materials_unlit",
        "KHR_texture_transform",
        "KHR_mesh_quantization",
    ];
    document["extensionsRequired"] = json!(required);
    document["extensionsUsed"] = json!(["EXT_mesh_gpu_instancing"]);
    document["samplers"] = json!([{ "wrapS": 33071, "wrapT": 33648 }]);
    document["textures"][0]["sampler"] = json!(0);
    let turn =
        json!({ "offset": [0.5, 0], "rotation": std::f32::consts::FRAC_PI_2, "scale": [2, 3] });
    document["materials"][0] = json!({
        "pbrMetallicRoughness": { "baseColorTexture": { "index": 0, "extensions": { "KHR_texture_transform": turn } } },
        "extensions": { "KHR_materials_unlit": {} },
        "alphaMode": "MASK",
        "alphaCutoff": 0.25,
    });
    // Each corner has a place of three shorts, one of padding, and two bytes that stand for fractions.
    let corners = [
        [0i16, 0, 0, 0, 0, 0],
        [-7, 0, 0, 0, 0xff, 0],
        [0, 9, 0, 0, -0x100, 0],
        [-7, 9, 0, 0, -1, 0],
    ];
    fs::write(folder.path().join("packed.bin"), bytemuck::bytes_of(&corners)).unwrap();
    let mut add = |list: &str, item: Value| {
        document[list].as_array_mut().unwrap().push(item);
        document[list].as_array().unwrap().len() - 1
    };
    let buffer = add("buffers", json!({ "uri": "packed.bin", "byteLength": 48 }));
    let view = add("bufferViews", json!({ "buffer": buffer, "byteLength": 48, "byteStride": 12 }));
    let places = add(
        "accessors",
        json!({ "bufferView": view, "componentType": 5122, "count": 4, "type": "VEC3", "min": [-7, 0, 0], "max": [0, 9, 0] }),
    );
    let uvs = add(
        "accessors",
        json!({ "bufferView": view, "byteOffset": 8, "componentType": 5121, "normalized": true, "count": 4, "type": "VEC2" }),
    );
    document["meshes"][0]["primitives"][0]["attributes"] =
        json!({ "POSITION": places, "TEXCOORD_0": uvs });

    let figure = load(&folder, document.to_string()).unwrap();
    let (mesh, material) = &figure.parts[0];
    assert_eq!(
        (material.lit, material.cutoff, material.wrap),
        (false, Some(0.25), [Wrap::Clamp, Wrap::Mirror])
    );
    assert_eq!(mesh.vertices()[3].position, [-13.5, 17.0, 0.0]);
    for (vertex, uv) in
        mesh.vertices().iter().zip([[0.5, 0.0], [0.5, -2.0], [3.5, 0.0], [3.5, -2.0]])
    {
        assert!(Vec2::from(vertex.uv).distance(uv.into()) < 1e-5, "{vertex:?}");
    }
    let warned = |name: &str| figure.warnings.iter().any(|warning| warning.contains(name));
    assert!(
        figure.warnings.len() == 2
            && warned("KHR_lights_punctual")
            && warned("EXT_mesh_gpu_instancing")
    );
    assert_eq!(Figure::from_baked(&figure.bake().unwrap()).unwrap().parts, figure.parts);
}

#[test]
fn a_scene_with_no_nodes_is_gltf_all_the_same() {
    let (folder, mut document) = sample();
    (document["scenes"], document["scene"]) =
        (json!([{ "name": "Scene" }, { "nodes": [0] }]), json!(1));
    assert_eq!(load(&folder, document.to_string()).unwrap().parts.len(), 2);
    document["scene"] = json!(0);
    assert!(
        load(&folder, document.to_string())
            .unwrap_err()
            .to_string()
            .contains("its scene has no triangles")
    );
}
