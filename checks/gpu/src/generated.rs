//! The random kernels against their plain bodies.

use std::panic::{AssertUnwindSafe, catch_unwind};

use swathe::prelude::*;
use swathe_gpu::Error;

use crate::programs::{RISKY, SAFE, populated, state};
use crate::target::{assert_near, run};

pub fn generated_kernels_equal_their_plain_bodies() {
    for (number, forms) in SAFE.iter().enumerate() {
        let [gpu, plain] = forms().map(|form| {
            let mut world = populated(Simd::Baseline);
            run(&mut world, form, 3);
            state(&mut world)
        });
        assert_near(&format!("program {number}"), &gpu, &plain);
    }
}

pub fn generated_kernels_fail_where_their_plain_bodies_panic() {
    let mut failures = 0;
    for (number, forms) in RISKY.iter().enumerate() {
        let ([gpu, plain], [mut first, mut second]) =
            (forms(), [(); 2].map(|()| populated(Simd::Baseline)));
        second.set_executor(Executor::serial());
        match (first.run(gpu), catch_unwind(AssertUnwindSafe(|| second.run(plain).unwrap()))) {
            (Ok(()), Ok(())) => {
                assert_near(&format!("program {number}"), &state(&mut first), &state(&mut second))
            }
            (Err(swathe::Error::System { cause, .. }), Err(panic)) => {
                let Some(Error::Panic { reason, .. }) = cause.downcast_ref() else {
                    panic!("program {number}: {cause}")
                };
                let message = panic.downcast_ref::<String>().unwrap();
                assert_eq!(
                    reason.contains("index"),
                    message.contains("index"),
                    "program {number}: {reason}, for {message}"
                );
                failures += 1;
            }
            (gpu, plain) => panic!("program {number}: {gpu:?}, for {plain:?}"),
        }
    }
    assert!(failures > 0);
}
