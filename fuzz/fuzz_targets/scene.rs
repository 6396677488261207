//! Any bytes as a scene.

#![no_main]

use swathe::files::Scene;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut world = fuzz::world();
    if let Ok(scene) = Scene::from_bytes(bytes, &world) {
        world.spawn_scene(&scene).unwrap();
        fuzz::exercise(&mut world);
    }
});
