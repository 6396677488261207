//! Foxes that blend a walk and a run, each at its own time, through to skinning matrices.

#[cfg(feature = "animation")]
mod bevy;
mod objects;
mod source;

use std::path::PathBuf;
use std::sync::LazyLock;

use glam::Affine3A;
use source::Source;
use swathe::prelude::*;
use swathe_assets::Figure;
use swathe_sim::animation::{self, Player, Poses, Rig, Rigs};

use super::DT;
use crate::harness::{Sample, Stopwatch};

const CLIPS: [usize; 2] = [1, 2];
const TICKS: usize = 60;

static FOX: LazyLock<Option<(Rig, Source)>> = LazyLock::new(|| {
    let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/gltf/Fox.glb");
    let path = PathBuf::from(std::env::var_os("FOX").unwrap_or(beside.into()));
    let figure = Figure::open(&path).inspect_err(|error| {
        eprintln!("note: `animate` is left out, and FOX can name its file: {error}")
    });
    Some((figure.ok()?.rig, Source::read(&path)?))
});

/// The time and the weight of each clip.
type Mix = [(f32, f32); 2];

trait Herd {
    fn tick(&mut self);
    /// All the skinning matrices, character by character.
    fn skins(&self) -> Vec<Affine3A>;
}

pub fn sample(peer: &str, n: usize) -> Option<Sample> {
    let ((rig, source), mut random) = (FOX.as_ref()?, Random::new(1));
    let mut mix = |_| {
        let share = random.between(0.1, 0.9);
        [(0, share), (1, 1.0 - share)]
            .map(|(clip, weight)| (random.f32() * source.clips[clip].duration(), weight))
    };
    let mixes: Vec<Mix> = (0..n).map(&mut mix).collect();
    let mut herd: Box<dyn Herd> = match peer {
        "swathe" => Box::new(Swathe::new(rig, &mixes)),
        "objects" => Box::new(objects::Objects::new(source, &mixes)),
        #[cfg(feature = "animation")]
        "bevy" => Box::new(bevy::Bevy::new(source, &mixes)),
        _ => return None,
    };
    let (mut watch, mut reference) = (Stopwatch::default(), objects::Objects::new(source, &mixes));
    herd.tick();
    watch.time(TICKS * n, || (0..TICKS).for_each(|_| herd.tick()));

    // The peers differ in how they turn from one rotation to another, so this counts the matrices that are near.
    (0..=TICKS).for_each(|_| reference.tick());
    let near = herd.skins().into_iter().zip(reference.skins()).filter(|(found, wanted)| {
        found.matrix3.abs_diff_eq(wanted.matrix3, 0.15)
            && found.translation.distance(wanted.translation) < 5.0
    });
    Some(watch.sample(near.count() as u64))
}

struct Swathe(World, Schedule);

impl Swathe {
    fn new(rig: &Rig, mixes: &[Mix]) -> Self {
        let (mut world, mut rigs) = (super::world(), Rigs::default());
        let rig = rigs.add(rig.clone());
        world.spawn_batch(mixes.iter().map(|mix| {
            let mut player = Player::new(rig);
            CLIPS
                .iter()
                .zip(mix)
                .for_each(|(&clip, &(time, weight))| player.blend(clip as u32, weight).time = time);
            player
        }));
        world.insert_resource(rigs);
        world.insert_resource(Poses::default());
        Self(world, Schedule::new().add((animation::systems(), animation::pose())))
    }
}

impl Herd for Swathe {
    fn tick(&mut self) {
        self.1.run(&mut self.0).unwrap();
    }

    fn skins(&self) -> Vec<Affine3A> {
        self.0.resource::<Poses>().unwrap().matrices().iter().map(|&matrix| matrix.into()).collect()
    }
}
