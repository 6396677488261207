use swathe::prelude::*;

fn tick(_: Time) {}

fn main() {
    Schedule::new().add(tick);
}
