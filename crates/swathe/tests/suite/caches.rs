//! Values that follow from a component.

use std::sync::{Arc, Mutex};

use swathe::prelude::*;
use swathe::query::{Cache, Cached, Configure, QueryFilter};

use crate::common::*;

#[derive(Component, Clone, Copy)]
#[component(sparse)]
struct Rare;

#[derive(Resource, Clone)]
struct Scale(u32);

/// Each entity's number times a scale, and how often that list has been made.
struct Scaled;

impl Cache for Scaled {
    type Source = B;
    type Settings = Option<u32>;
    type Value = (Vec<(Entity, u32)>, u32);

    fn rebuild(
        value: &mut Self::Value,
        rows: Query<(Entity, &B), impl QueryFilter>,
        scale: &Option<u32>,
        _: &Executor,
    ) {
        value.0 = rows.iter().map(|(entity, b)| (entity, b.0 * scale.unwrap_or(1))).collect();
        value.1 += 1;
    }
}

impl Configure<Scaled> for Scale {
    fn settings(&self) -> Option<u32> {
        Some(self.0)
    }
}

fn check<F: QueryFilter + 'static>(
    cached: Cached<Scaled, F, Scale>,
    rows: Query<(Entity, &B), F>,
    scale: Option<Res<Scale>>,
) {
    let scale = scale.map_or(1, |scale| scale.0);
    assert!(cached.0.iter().copied().eq(rows.iter().map(|(entity, b)| (entity, b.0 * scale))));
}

#[test]
fn a_cached_value_is_never_out_of_date() {
    #[kernel]
    fn bump(b: &mut B, all: Cached<Scaled>, _: With<Tag>) {
        b.0 = (b.0 + all.0[0].1) % 1000;
    }

    for seed in 0..20 {
        let (mut world, mut random) = (World::new(), Random::new(seed));
        let mut checks = Schedule::new().transient().add((
            check::<()>,
            check::<With<Tag>>,
            check::<Without<Tag>>,
            check::<With<Rare>>,
        ));
        world.spawn_batch((0..600).map(B));
        let mut snapshot = world.snapshot().unwrap();
        for _ in 0..60 {
            let ids: Vec<_> = world.query::<Entity>().iter().collect();
            let (id, n) = (ids[random.below(ids.len() as u32) as usize], random.below(1000));
            match random.below(13) {
                0 => world.get_mut::<B>(id).unwrap().0 = n,
                1 => world.despawn(id).unwrap(),
                2 => world.despawn(ids[ids.len() - 1]).unwrap(),
                3 => _ = world.spawn(B(n)),
                4 => world.insert(id, Tag).unwrap(),
                5 => world.insert(id, Rare).unwrap(),
                6 => world.sort_by_key::<&B, _>(|b| b.0 ^ n).unwrap(),
                7 => world.snapshot_into(&mut snapshot).unwrap(),
                8 => world.restore(&snapshot).unwrap(),
                9 => world.shrink(),
                10 => _ = world.insert_resource(Scale(n % 3)),
                11 => world.insert_all::<()>(A(n)).unwrap(),
                _ => world.run(bump).unwrap(),
            }
            checks.run(&mut world).unwrap();
        }
    }
}

#[test]
fn filters_that_match_the_same_tables_share_one_value_until_it_is_written() {
    let (mut world, seen) = (World::new(), Arc::new(Mutex::new(Vec::new())));
    let id = world.spawn((A(0), B(1), Tag));
    let log = seen.clone();
    let mut schedule = Schedule::new().add(
        move |a: Cached<Scaled, With<A>>, tagged: Cached<Scaled, With<Tag>>| {
            log.lock().unwrap().push((std::ptr::eq(&*a, &*tagged), a.1));
        },
    );
    let edits: [&dyn Fn(&mut World); 4] = [
        &|_| {},
        &|world| world.get_mut::<A>(id).unwrap().0 = 5,
        &|world| world.get_mut::<B>(id).unwrap().0 = 5,
        &|world| _ = world.spawn((B(2), Tag)),
    ];
    for edit in edits {
        edit(&mut world);
        schedule.run(&mut world).unwrap();
    }
    assert_eq!(*seen.lock().unwrap(), [(true, 1), (true, 1), (true, 2), (false, 2)]);
}

#[test]
fn a_change_filter_is_refused() {
    let mut world = World::new();
    world.spawn(B(0));
    let error = world.run(|_: Cached<Scaled, MaybeChanged<B>>| ()).unwrap_err();
    assert!(error.to_string().contains("MaybeChanged"), "{error}");
}

#[test]
fn it_follows_a_write_through_a_shared_reference() {
    #[derive(Component, Clone)]
    struct Meter(Arc<Mutex<u32>>);

    struct Reading;

    impl Cache for Reading {
        type Source = Meter;
        type Settings = ();
        type Value = u32;

        fn rebuild(
            sum: &mut u32,
            rows: Query<(Entity, &Meter), impl QueryFilter>,
            (): &(),
            _: &Executor,
        ) {
            *sum = rows.iter().map(|(_, meter)| *meter.0.lock().unwrap()).sum();
        }
    }

    let (mut world, meter) = (World::new(), Meter(Arc::default()));
    world.spawn(meter.clone());
    for value in 1..4 {
        *meter.0.lock().unwrap() = value;
        world.run(move |reading: Cached<Reading, ()>| assert_eq!(*reading, value)).unwrap();
    }
}
