//! `pose MODEL CLIP_INDEX SECONDS` prints each node's number and world matrix: its three axes, and its translation.

use std::error::Error;
use std::io::Write;

use swathe_assets::Figure;
use swathe_sim::animation::Player;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [model, clip, seconds] = &arguments[..] else {
        return Err("usage: pose MODEL CLIP_INDEX SECONDS".into());
    };
    let clip = clip.to_string_lossy().parse().map_err(|_| "CLIP_INDEX is not a whole number")?;
    let seconds = seconds.to_string_lossy().parse().map_err(|_| "SECONDS is not a number")?;

    let figure = Figure::open(model)?;
    figure.warnings.iter().for_each(|warning| eprintln!("warning: {warning:?}"));
    let mut player = Player::default();
    let layer = player.play(clip);
    (layer.time, layer.looping) = (seconds, false);
    for (node, matrix) in figure.rig.pose(&player)?.iter().enumerate() {
        let numbers = [matrix.x_axis, matrix.y_axis, matrix.z_axis, matrix.translation]
            .map(|column| column.to_array());
        let numbers: Vec<_> = numbers.as_flattened().iter().map(f32::to_string).collect();
        writeln!(std::io::stdout(), "{node}\t{}", numbers.join("\t"))?;
    }
    Ok(())
}
