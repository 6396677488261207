//! One character at a time, with glam's SIMD types. It looks a key up once for each clip, interpolates rotations
//! linearly, and allocates nothing.

use glam::{Affine3A, Quat};

use super::source::{Local, Source};
use super::{DT, Herd, Mix};

pub struct Objects {
    source: &'static Source,
    characters: Vec<(Mix, Vec<Affine3A>)>,
    locals: Vec<Local>,
    models: Vec<Affine3A>,
}

impl Objects {
    pub fn new(source: &'static Source, mixes: &[Mix]) -> Self {
        // Both clips move the same things, so what they leave at rest is written only once.
        let [a, b] = &source.clips;
        assert!(
            a.rotations.iter().map(|track| track.0).eq(b.rotations.iter().map(|track| track.0))
        );
        assert!(
            a.translations
                .iter()
                .map(|track| track.0)
                .eq(b.translations.iter().map(|track| track.0))
        );
        let matrices = source.inverse_binds.clone();
        let characters = mixes.iter().map(|&mix| (mix, matrices.clone())).collect();
        Self { source, characters, locals: source.rest.clone(), models: matrices }
    }
}

impl Herd for Objects {
    fn tick(&mut self) {
        let Source { parents, inverse_binds, clips, .. } = self.source;
        for (mix, skin) in &mut self.characters {
            let [(a, s), (b, t)] = [0, 1].map(|layer| {
                let (times, time) = (&clips[layer].times, &mut mix[layer].0);
                *time += DT;
                if *time >= clips[layer].duration() {
                    *time -= clips[layer].duration();
                }
                let key = times[1..times.len() - 1].partition_point(|key| key <= time);
                (key, (*time - times[key]) / (times[key + 1] - times[key]))
            });
            for ((node, first), (_, second)) in clips[0].rotations.iter().zip(&clips[1].rotations) {
                let turn = |keys: &[Quat], key: usize, share| keys[key].lerp(keys[key + 1], share);
                self.locals[*node].rotation = turn(first, a, s).lerp(turn(second, b, t), mix[1].1);
            }
            for ((node, first), (_, second)) in
                clips[0].translations.iter().zip(&clips[1].translations)
            {
                self.locals[*node].translation =
                    first[a].lerp(first[a + 1], s).lerp(second[b].lerp(second[b + 1], t), mix[1].1);
            }
            for (node, (local, (parent, skin))) in
                self.locals.iter().zip(parents.iter().zip(skin)).enumerate()
            {
                let local = Affine3A::from_scale_rotation_translation(
                    local.scale.into(),
                    local.rotation,
                    local.translation.into(),
                );
                let model = parent.map_or(local, |parent| self.models[parent] * local);
                (self.models[node], *skin) = (model, model * inverse_binds[node]);
            }
        }
    }

    fn skins(&self) -> Vec<Affine3A> {
        self.characters.iter().flat_map(|character| character.1.clone()).collect()
    }
}
