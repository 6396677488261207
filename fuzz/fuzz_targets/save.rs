//! Any bytes as a save, with the length and the checksum put right so that they get further.

#![no_main]

use swathe::files::SaveFile;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut bytes, mut world) = (input.to_vec(), fuzz::world());
    if let Some((header, body)) = bytes.split_at_mut_checked(32) {
        let sum = twox_hash::XxHash3_64::oneshot(body);
        header[16..]
            .copy_from_slice(&[(body.len() as u64).to_le_bytes(), sum.to_le_bytes()].concat());
    }
    if let Ok(file) = SaveFile::parse(&bytes) {
        _ = file.resources();
        file.tables().iter().take(1).for_each(|table| _ = file.components_of(table.entities()));
    }
    let before = world.hash().unwrap();
    match world.load(&bytes) {
        Ok(()) => fuzz::exercise(&mut world),
        Err(_) => assert_eq!(world.hash().unwrap(), before),
    }
});
