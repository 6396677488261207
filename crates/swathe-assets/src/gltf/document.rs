//! The JSON of a glTF file, and the extensions that it uses.

use gltf::json::validation::Checked;
use gltf::json::{Root, Value, deserialize};
use gltf::{Document, Glb};

use super::Warnings;
use super::source::Fault;

/// Those that are read, or that hold nothing that a figure has.
const UNDERSTOOD: [&str; 6] = [
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

/// Whether a model has its shape and its colours without an extension. Every material is drawn matt, and lit by the scene.
fn is_dispensable(extension: &str) -> bool {
    ["KHR_materials_", "KHR_lights_", "EXT_lights_"].iter().any(|kind| extension.starts_with(kind))
}

/// The document, and the binary chunk of a `.glb`.
pub fn parse(bytes: &[u8], warnings: &mut Warnings) -> Fault<(Document, Option<Vec<u8>>)> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let not_gltf = |error: &dyn std::fmt::Display| format!("it is not glTF: {error}");
    let (text, blob) = match bytes {
        [b'g', b'l', b'T', b'F', _, _, _, _, 0..12, 0, 0, 0, ..] => {
            return Err("its header gives a length that is too short".into());
        }
        &[b'g', b'l', b'T', b'F', _, _, _, _, a, b, c, d, ..] => {
            let length = u32::from_le_bytes([a, b, c, d]) as usize;
            if bytes.len() < length {
                return Err(format!("it is cut short: it should have {length} bytes"));
            }
            let Glb { json, bin, .. } = Glb::from_slice(bytes).map_err(|error| not_gltf(&error))?;
            (json, bin.map(Vec::from))
        }
        text => (text.into(), None),
    };
    let mut json: Value = deserialize::from_slice(&text).map_err(|error| not_gltf(&error))?;
    relax(&mut json);
    let mut json: Root = deserialize::from_value(json).map_err(|error| not_gltf(&error))?;

    let required = std::mem::take(&mut json.extensions_required);
    let unknown = |name: &&String| !UNDERSTOOD.contains(&name.as_str());
    if let Some(name) = required.iter().filter(unknown).find(|name| !is_dispensable(name)) {
        return Err(format!("it requires the extension `{name:.200}`, which is not supported"));
    }
    for name in json.extensions_used.iter().chain(&required).filter(unknown) {
        warnings.add(format!("what it has in the extension `{name:.200}` is left out"));
    }
    check_indices(&json)?;
    Ok((Document::from_json(json).map_err(|error| error.to_string())?, blob))
}

/// The `gltf` crate asks for two things that the format lets a file leave out: a scene's nodes, and the node of a channel,
/// which an extension then animates.
fn relax(json: &mut Value) {
    fn each<'a>(owner: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
        owner.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
    }
    for scene in each(json, "scenes").filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    for channels in
        each(json, "animations").filter_map(|clip| clip.get_mut("channels")?.as_array_mut())
    {
        channels.retain(|channel| channel["target"].get("node").is_some());
    }
}

/// The `gltf` crate panics on these, so they are refused before it can.
fn check_indices(json: &Root) -> Fault<()> {
    let primitives = json.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut attributes = primitives.flat_map(|primitive| primitive.attributes.values());
    if let Some(stray) = attributes.find(|accessor| accessor.value() >= json.accessors.len()) {
        return Err(format!("a mesh names accessor {stray}, which is not in it"));
    }
    for (number, animation) in json.animations.iter().enumerate() {
        let mut targets = animation.channels.iter().map(|channel| &channel.target);
        if targets.any(|target| {
            target.node.value() >= json.nodes.len() || target.path == Checked::Invalid
        }) {
            return Err(format!("animation {number} moves a node or a property that is not there"));
        }
    }
    Ok(())
}
