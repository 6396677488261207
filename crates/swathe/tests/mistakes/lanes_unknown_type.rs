use swathe::prelude::*;

#[derive(Clone, Copy)]
enum Mood {
    Calm,
    Angry,
}

#[derive(Component)]
struct Temper(Mood, f32);

#[kernel(lanes)]
fn brood(temper: &mut Temper) {
    temper.1 += 1.0;
}

fn main() {}
