//! The random kernels against their plain bodies.

use std::panic::{AssertUnwindSafe, catch_unwind};

use swathe::prelude::*;

use crate::programs::{RISKY, SAFE, populated, state};
use crate::target::run;

fn compare(number: usize, marked: Vec<String>, plain: Vec<String>) {
    let first = marked.iter().zip(&plain).find(|(marked, plain)| marked != plain);
    assert!(first.is_none() && marked.len() == plain.len(), "program {number}: {first:#?}");
}

/// What a kernel's panic says, without the kernel's name.
pub fn panic_of(world: &mut World, kernel: Systems) -> Option<String> {
    let payload = catch_unwind(AssertUnwindSafe(|| world.run(kernel).unwrap())).err()?;
    Some(payload.downcast_ref::<String>()?.split_once("panicked")?.1.into())
}

pub fn generated_kernels_equal_their_plain_bodies() {
    for (level, (number, forms)) in
        Simd::supported().flat_map(|level| SAFE.iter().enumerate().map(move |forms| (level, forms)))
    {
        let [(marked, lanes), (plain, _)] = forms().map(|form| {
            let mut world = populated(level);
            let lanes = run(&mut world, form, 3);
            (state(&mut world), lanes)
        });
        assert!(lanes > 0.97, "only {lanes} of program {number} ran on lanes");
        compare(number, marked, plain);
    }
}

pub fn generated_kernels_panic_as_their_plain_bodies_do() {
    let mut panics = 0;
    for (level, (number, forms)) in Simd::supported()
        .flat_map(|level| RISKY.iter().enumerate().map(move |forms| (level, forms)))
    {
        let [marked, plain] = forms().map(|form| {
            let mut world = populated(level);
            let message = panic_of(&mut world, form);
            panics += usize::from(message.is_some());
            [vec![format!("{message:?}")], state(&mut world)].concat()
        });
        compare(number, marked, plain);
    }
    assert!(panics > 0);
}
