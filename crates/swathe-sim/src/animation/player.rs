//! What each character plays.

use std::sync::atomic::{AtomicBool, Ordering};

use swathe::prelude::*;

use super::{Rig, Rigs};
use crate::Result;
use crate::error::require;
use crate::transform::Transform;

/// One clip that a [`Player`] plays.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::Layer")]
#[non_exhaustive]
pub struct Layer {
    /// The number of the clip.
    pub clip: u32,
    /// The seconds into it.
    pub time: f32,
    /// How fast it plays. Below 0 it goes backwards.
    pub speed: f32,
    /// Its share of the pose, from 0 up.
    pub weight: f32,
    /// Whether it starts again at its end, or stays there.
    pub looping: bool,
    /// Whether it keeps in step with the other layers that have this set, as a walk and a run should. They are all
    /// as far through their clips as the heaviest, and go at the weighted mean of their rates.
    pub in_step: bool,
    /// The weight that it is fading to, and the seconds until it is there.
    goal: f32,
    fade: f32,
}

impl Default for Layer {
    /// One that is not in use.
    fn default() -> Self {
        Self {
            clip: 0,
            time: 0.0,
            speed: 1.0,
            weight: 0.0,
            looping: true,
            in_step: false,
            goal: 0.0,
            fade: 0.0,
        }
    }
}

impl Layer {
    /// Changes its weight evenly, over some seconds or at once.
    pub fn fade_to(&mut self, weight: f32, seconds: f32) -> &mut Self {
        (self.goal, self.fade) = (weight, seconds);
        if seconds <= 0.0 {
            (self.weight, self.goal, self.fade) = (weight, 0.0, 0.0);
        }
        self
    }

    #[inline(always)]
    fn is_used(&self) -> bool {
        self.weight != 0.0 || self.fade != 0.0
    }

    #[inline(always)]
    fn at_end(&self, duration: f32, speed: f32) -> bool {
        !self.looping
            && if speed * self.speed < 0.0 { self.time <= 0.0 } else { self.time >= duration }
    }

    /// A time of its own, as one within its clip.
    #[inline(always)]
    pub(super) fn within(&self, time: f32, duration: f32) -> f32 {
        match time {
            _ if time >= 0.0 && time < duration => time,
            _ if self.looping && duration > 0.0 => time.rem_euclid(duration),
            ..0.0 => 0.0,
            _ => duration,
        }
    }
}

/// Plays a weighted blend of up to four clips of a [`Rig`].
///
/// Weights that add up to more than 1 are scaled down. If they add up to less, the rest pose makes up the rest.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "swathe::Player", require(Transform))]
#[non_exhaustive]
pub struct Player {
    /// The number of its rig in the world's [`Rigs`].
    pub rig: u32,
    /// What the speed of each layer is multiplied by. Fades take no notice of it.
    pub speed: f32,
    /// Those with no weight and no fade are free, and stand still.
    pub layers: [Layer; Player::LAYERS],
}

impl Default for Player {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Player {
    /// How many clips it can play at once. One more takes the place and the weight of the lightest.
    pub const LAYERS: usize = 4;

    /// One at rest.
    pub fn new(rig: u32) -> Self {
        Self { rig, speed: 1.0, layers: Default::default() }
    }

    /// The same, after [`play`](Self::play).
    #[must_use]
    pub fn playing(mut self, clip: u32) -> Self {
        self.play(clip);
        self
    }

    /// Plays one clip alone, from its start and looping.
    pub fn play(&mut self, clip: u32) -> &mut Layer {
        self.layers = Default::default();
        self.blend(clip, 1.0)
    }

    /// Fades one clip in and all others out. If it is playing, it goes on from where it is, but one that does not loop and
    /// is fading out starts again. Asking again for a fade that is under way changes nothing, so it can be called in every tick.
    pub fn cross_fade(&mut self, clip: u32, seconds: f32) -> &mut Layer {
        let chosen = self.place(clip);
        let goal = |place| f32::from(place == chosen);
        let bound_for = |layer: &Layer| if layer.fade > 0.0 { layer.goal } else { layer.weight };
        let layer = &mut self.layers[chosen];
        if !layer.looping && bound_for(layer) == 0.0 {
            layer.time = 0.0;
        }
        if seconds <= 0.0
            || (0..Self::LAYERS).any(|place| bound_for(&self.layers[place]) != goal(place))
        {
            for (place, layer) in self.layers.iter_mut().enumerate() {
                layer.fade_to(goal(place), if layer.weight == goal(place) { 0.0 } else { seconds });
            }
        }
        &mut self.layers[chosen]
    }

    /// Sets the weight of one clip, and leaves the others. If it is not playing, it starts.
    pub fn blend(&mut self, clip: u32, weight: f32) -> &mut Layer {
        self.layers[self.place(clip)].fade_to(weight, 0.0)
    }

    /// The layer that plays a clip.
    pub fn layer(&self, clip: u32) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.is_used() && layer.clip == clip)
    }

    /// Whether every clip that it plays has come to its end and does not loop.
    pub fn has_finished(&self, rig: &Rig) -> bool {
        self.layers.iter().filter(|layer| layer.is_used()).all(|layer| {
            rig.clips()
                .get(layer.clip as usize)
                .is_some_and(|clip| layer.at_end(clip.duration(), self.speed))
        })
    }

    fn place(&mut self, clip: u32) -> usize {
        let playing = self.layers.iter().position(|layer| layer.is_used() && layer.clip == clip);
        playing.unwrap_or_else(|| {
            let cost = |place: usize| (self.layers[place].is_used(), self.layers[place].weight);
            let place = (1..Self::LAYERS)
                .fold(0, |best, place| if cost(place) < cost(best) { place } else { best });
            self.layers[place] =
                Layer { clip, weight: self.layers[place].weight, ..Layer::default() };
            place
        })
    }

    #[inline(always)]
    pub(super) fn check(&self, rig: &Rig) -> Result {
        for layer in self.layers.iter().filter(|layer| layer.is_used()) {
            let (known, speed) =
                ((layer.clip as usize) < rig.clips().len(), layer.speed * self.speed);
            require(known, "the player's clip", layer.clip, "one of its rig's")?;
            require(layer.time.is_finite(), "the player's time", layer.time, "finite")?;
            require(speed.abs() <= 1e9, "the player's speed", speed, "within ±1e9")?;
            require(layer.fade >= 0.0, "the time of the player's fade", layer.fade, "0 or more")?;
            for weight in [layer.weight, layer.goal] {
                require(
                    (0.0..=1e9).contains(&weight),
                    "the player's weight",
                    weight,
                    "from 0 to 1e9",
                )?;
            }
        }
        Ok(())
    }

    /// Moves its times by some seconds. Going back leaves a layer that has finished where it is.
    #[inline(always)]
    pub(super) fn wind(&mut self, rig: &Rig, seconds: f32) {
        let duration = |layer: &Layer| rig.clips()[layer.clip as usize].duration();
        let steps = |layer: &Layer| layer.in_step && layer.is_used() && duration(layer) > 0.0;
        let (mut rate, mut total, mut heaviest, mut phase) = (0.0, 0.0, -1.0, 0.0);
        for layer in self.layers.iter().filter(|layer| steps(layer)) {
            (rate, total) =
                (rate + layer.weight * layer.speed / duration(layer), total + layer.weight);
            if layer.weight > heaviest {
                (heaviest, phase) = (layer.weight, layer.time / duration(layer));
            }
        }
        for layer in self.layers.iter_mut().filter(|layer| layer.is_used()) {
            let time = match steps(layer) && total > 0.0 {
                _ if seconds < 0.0 && layer.at_end(duration(layer), self.speed) => layer.time,
                true => (phase + rate / total * self.speed * seconds) * duration(layer),
                false => layer.time + layer.speed * self.speed * seconds,
            };
            layer.time = layer.within(time, duration(layer));
        }
    }

    #[inline(always)]
    fn fade(&mut self, seconds: f32) {
        for layer in self.layers.iter_mut().filter(|layer| layer.fade > 0.0) {
            // Rounding must not leave a sliver for one more tick.
            if layer.fade < seconds * 1.001 {
                layer.fade_to(layer.goal, 0.0);
            } else {
                layer.weight += (layer.goal - layer.weight) * (seconds / layer.fade);
                layer.fade -= seconds;
            }
        }
    }
}

/// A player that asks for what cannot be played stands still, and the first such is reported.
pub fn advance(
    mut players: Query<(Entity, &mut Player)>,
    rigs: Res<Rigs>,
    time: Res<Time>,
) -> Result {
    let wrong = AtomicBool::new(false);
    players.par_for_each(|(_, player)| match rigs.of(player) {
        Ok(rig) => {
            player.wind(rig, time.dt);
            player.fade(time.dt);
        }
        Err(_) => wrong.store(true, Ordering::Relaxed),
    });
    match wrong.into_inner() {
        true => players.iter().try_for_each(|(entity, player)| {
            rigs.of(&player).map(drop).map_err(|error| error.of(entity))
        }),
        false => Ok(()),
    }
}
