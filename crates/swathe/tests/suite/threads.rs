//! The executor by itself, and the copies and hashes that it shares out.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use swathe::prelude::*;

use crate::common::*;

#[test]
fn a_parallel_sort_is_the_stable_one() {
    #[derive(Clone, Copy, Debug, Eq)]
    struct Keyed(u32, u32);

    impl PartialEq for Keyed {
        fn eq(&self, other: &Self) -> bool {
            self.0 == other.0
        }
    }

    impl PartialOrd for Keyed {
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            Some(self.cmp(other))
        }
    }

    impl Ord for Keyed {
        fn cmp(&self, other: &Self) -> std::cmp::Ordering {
            self.0.cmp(&other.0)
        }
    }

    for (seed, executor) in (0..).zip(executors()) {
        let mut random = Random::new(seed);
        for keys in [1, 3, u32::MAX] {
            let mut items: Vec<_> =
                (0..random.below(30_000)).map(|n| Keyed(random.below(keys), n)).collect();
            let mut expected = items.clone();
            expected.sort();
            executor.sort(&mut items);
            assert!(items.iter().map(|item| item.1).eq(expected.iter().map(|item| item.1)));
        }
    }
}

#[test]
fn nested_calls_from_several_threads_do_each_item_once_and_pass_a_panic_on() {
    for executor in executors().iter().step_by(3).chain([&Executor::default()]) {
        let done = AtomicUsize::new(0);
        let work = || {
            for round in 0..200 {
                let mut lists = vec![vec![0; 50]; 5];
                executor.for_each(&mut lists, |_, list| {
                    executor.for_each_chunk(list, 7, |first, chunk| {
                        (first..).zip(chunk).for_each(|(index, item)| *item += index + round)
                    })
                });
                assert!(lists.iter().all(|list| list.iter().copied().eq(round..round + 50)));
                done.fetch_add(1, Ordering::Relaxed);
            }
            let inner = |index: usize, _: &mut ()| assert!(index != 3, "the third");
            let failing =
                || executor.for_each(&mut [(); 4], |_, ()| executor.for_each(&mut [(); 9], inner));
            assert_eq!(panic_message(failing), "the third");
        };
        std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(work)));
        assert_eq!(done.into_inner(), 600);
    }
}

#[test]
fn a_large_world_is_copied_and_hashed_alike_on_any_threads_and_whatever_was_hashed_before() {
    let edit = |world: &mut World, step: u32| {
        let ids: Vec<_> = world.query::<Entity>().iter().collect();
        match step % 4 {
            0 => world.get_mut::<B>(ids[ids.len() / 2]).unwrap().0 += 1,
            1 => world.despawn(ids[ids.len() - 1]).unwrap(),
            2 => _ = world.spawn((A(step), B(step))),
            _ => world.query::<&mut A>().for_each(|a| a.0 += 1),
        }
    };
    let new = |executor: &Executor| {
        let mut world = World::new();
        world.set_executor(executor.clone());
        world.spawn_batch((0..70_000).map(|n| (A(n), B(n))));
        world
    };
    for executor in executors().iter().step_by(2) {
        let (mut world, mut unhashed) = (new(executor), new(&Executor::serial()));
        let (start, mut hashes) = (world.snapshot().unwrap(), vec![world.hash().unwrap()]);
        for step in 0..5 {
            edit(&mut world, step);
            edit(&mut unhashed, step);
            let hash = world.hash().unwrap();
            assert!(!hashes.contains(&hash));
            hashes.push(hash);
        }
        assert_eq!(unhashed.hash().unwrap(), hashes[5]);
        world.restore(&start).and(unhashed.restore(&start)).unwrap();
        assert_eq!([world.hash().unwrap(), unhashed.hash().unwrap()], [hashes[0]; 2]);
    }
}

/// Such a job could need a lock that the thread holds.
#[test]
fn a_thread_that_waits_for_its_call_takes_no_job_of_another() {
    thread_local!(static INSIDE: Cell<Option<usize>> = const { Cell::new(None) });
    let executor = Executor::with_threads(4).unwrap();
    for _ in 0..100 {
        executor.for_each(&mut [(); 2], |outer, ()| {
            INSIDE.set(Some(outer));
            executor.for_each(&mut [(); 8], |inner, ()| {
                assert_ne!(INSIDE.get(), Some(1 - outer));
                std::thread::sleep(Duration::from_micros(30 * inner as u64));
            });
            INSIDE.set(None);
        });
    }
}
