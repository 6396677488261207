use swathe::prelude::*;

struct Score(u32);

fn show(_: Res<Score>) {}

fn main() {
    Schedule::new().add(show);
}
