//! Makes the sounds, and plays them for the game's events.

use std::f32::consts::TAU;
use std::time::Duration;

use bevy::prelude::*;
use bevy_swathe::prelude::*;
use horde_game::enemies::Died;
use horde_game::hero::Deed;
use swathe::math::Random;

const SAMPLES_PER_SECOND: u32 = 22_050;
/// Each has the pitches that it slides between, its seconds, and its share of noise. They are in the order of [`Deed`], and then comes a death.
const TONES: [([f32; 2], f32, f32); 5] = [
    ([880.0, 330.0], 0.07, 0.1),
    ([160.0, 40.0], 0.45, 0.7),
    ([990.0, 1760.0], 0.09, 0.0),
    ([330.0, 55.0], 1.2, 0.2),
    ([220.0, 90.0], 0.1, 0.5),
];
const DEATH: usize = 4;

/// Each sound, and when it can next be played.
#[derive(Resource)]
struct Sounds([(Handle<AudioSource>, Duration); 5]);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, synthesise).add_systems(Update, play);
}

/// A WAV file of one channel and 16 bits.
fn wave(([from, to], seconds, noise): ([f32; 2], f32, f32)) -> Vec<u8> {
    let count = (seconds * SAMPLES_PER_SECOND as f32) as u32;
    let name = |name: &[u8; 4]| u32::from_le_bytes(*name);
    let format =
        [name(b"fmt "), 16, 1 | 1 << 16, SAMPLES_PER_SECOND, 2 * SAMPLES_PER_SECOND, 2 | 16 << 16];
    let header =
        [&[name(b"RIFF"), 36 + 2 * count, name(b"WAVE")], &format[..], &[name(b"data"), 2 * count]]
            .concat();
    let (mut phase, mut random) = (0.0, Random::new(1));
    let samples = (0..count).map(|number| {
        let age = number as f32 / count as f32;
        phase += TAU * (from + (to - from) * age) / SAMPLES_PER_SECOND as f32;
        let level = phase.sin() * (1.0 - noise) + random.between(-noise, noise);
        (level * (1.0 - age).powi(2) * 5000.0) as i16
    });
    header
        .into_iter()
        .flat_map(u32::to_le_bytes)
        .chain(samples.flat_map(i16::to_le_bytes))
        .collect()
}

fn synthesise(mut sources: ResMut<Assets<AudioSource>>, mut commands: Commands) {
    commands.insert_resource(Sounds(
        TONES.map(|tone| (sources.add(AudioSource { bytes: wave(tone).into() }), Duration::ZERO)),
    ));
}

fn play(
    (mut deeds, mut deaths): (MessageReader<FromSwathe<Deed>>, MessageReader<FromSwathe<Died>>),
    (mut sounds, time): (ResMut<Sounds>, Res<Time<Real>>),
    playing: Query<(), With<AudioPlayer>>,
    mut commands: Commands,
) {
    // With no audio device a sound never ends, so their number needs a limit too.
    let has_room = playing.iter().len() < 32;
    for number in deeds.read().map(|deed| deed.event as usize).chain(deaths.read().map(|_| DEATH)) {
        let (source, next) = &mut sounds.0[number];
        if has_room && time.elapsed() >= *next {
            *next = time.elapsed() + Duration::from_millis(70);
            commands.spawn((AudioPlayer(source.clone()), PlaybackSettings::DESPAWN));
        }
    }
}
