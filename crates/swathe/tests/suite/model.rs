//! Random operations on a world and on a plain map, which have to agree. The same code runs over
//! both layouts.

use std::collections::BTreeMap;

use swathe::prelude::*;

use crate::common::*;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Row {
    body: Option<(Vec3, u8)>,
    weight: Option<f64>,
    owned: Option<u32>,
    tag: bool,
}

macro_rules! model {
    ($module:ident $(, $layout:meta)?) => {
        mod $module {
            use super::*;

            #[derive(Component, Clone, Copy)]
            $(#[$layout])?
            #[component(name = "Body")]
            struct Body(Vec3, u8);

            #[derive(Component, Clone, Copy)]
            $(#[$layout])?
            #[component(name = "Weight")]
            struct Weight(f64);

            #[kernel]
            fn sink(body: &mut Body, weight: Option<&Weight>, _: Without<Tag>) {
                body.0.y -= weight.map_or(1.0, |weight| weight.0 as f32);
            }

            fn compare(world: &mut World, model: &BTreeMap<Entity, Row>, census: &Census) {
                let mut rows = BTreeMap::new();
                let mut all = world.query::<(Entity, Option<&Body>, Option<&Weight>, Option<&Counted>, Option<&Tag>)>();
                all.for_each(|(id, body, weight, owned, tag)| {
                    let (body, weight) = (body.map(|b| (b.0, b.1)), weight.map(|w| w.0));
                    let row = Row { body, weight, owned: owned.map(|o| *o.heap), tag: tag.is_some() };
                    assert!(rows.insert(id, row).is_none());
                });
                assert_eq!(&rows, model);
                for (&id, row) in model {
                    assert_eq!(world.get::<Body>(id).ok().map(|body| (body.0, body.1)), row.body);
                    assert_eq!(world.query::<&Weight>().get(id).ok().map(|w| w.0), row.weight);
                }
                let owners = model.values().filter(|row| row.owned.is_some()).count();
                assert_eq!((census.alive(), world.len()), (owners as isize, model.len()));
            }

            /// Returns the final order of iteration.
            pub fn play(seed: u64) -> Vec<Entity> {
                let (mut world, mut model, census) = (World::new(), BTreeMap::new(), Census::default());
                let (mut random, mut ids) = (Random::new(seed), vec![Entity::NULL]);
                world.set_executor(executors()[seed as usize % executors().len()].clone());
                for step in 0..1500 {
                    let (id, n) = (ids[random.below(ids.len() as u32) as usize], random.below(1000));
                    let (body, weight) = (Body(random.unit_vec3(), n as u8), Weight(n.into()));
                    let (alive, mut spare) = (model.contains_key(&id), Row::default());
                    let row = model.get_mut(&id).unwrap_or(&mut spare);
                    match random.below(100) {
                        0..8 => {
                            ids.push(world.spawn((census.value(n), weight)));
                            let row = Row { owned: Some(n), weight: Some(weight.0), ..Row::default() };
                            assert!(model.insert(ids[ids.len() - 1], row).is_none());
                        }
                        8 if ids.len() < 700 => {
                            let row = Row { body: Some((body.0, body.1)), ..Row::default() };
                            let batch = world.spawn_batch((0..n % 300).map(|_| body));
                            ids.extend(batch);
                            model.extend(batch.iter().map(|&id| (id, row)));
                        }
                        9..22 => assert_eq!(world.despawn(id).is_ok(), model.remove(&id).is_some()),
                        22..34 => {
                            assert_eq!(world.insert(id, (body, Tag)).is_ok(), alive);
                            (row.body, row.tag) = (Some((body.0, body.1)), true);
                        }
                        34..48 => {
                            assert_eq!(world.insert(id, (weight, census.value(n))).is_ok(), alive);
                            (row.weight, row.owned) = (Some(weight.0), Some(n));
                        }
                        48..58 => assert_eq!(world.remove::<Tag>(id).is_ok(), std::mem::take(&mut row.tag)),
                        58..68 => assert_eq!(world.remove::<Counted>(id).ok().map(|o| *o.heap), row.owned.take()),
                        68..78 => {
                            let taken = world.remove::<(Body, Weight)>(id).ok().map(|(b, w)| ((b.0, b.1), w.0));
                            assert_eq!(taken, row.body.zip(row.weight));
                            if taken.is_some() {
                                (row.body, row.weight) = (None, None);
                            }
                        }
                        78..88 => {
                            let written = world.get_mut::<Body>(id).map(|mut body| body.1 = n as u8);
                            assert_eq!(written.ok(), row.body.as_mut().map(|body| body.1 = n as u8));
                        }
                        88..92 => {
                            world.run(sink).unwrap();
                            for row in model.values_mut().filter(|row| !row.tag) {
                                row.body.iter_mut().for_each(|body| body.0.y -= row.weight.unwrap_or(1.0) as f32);
                            }
                        }
                        92..95 => {
                            world.query::<&mut Weight>().par_for_each(|weight| weight.0 += 1.0);
                            model.values_mut().flat_map(|row| &mut row.weight).for_each(|w| *w += 1.0);
                        }
                        95..97 => world.shrink(),
                        97 if n < 30 => {
                            world.clear();
                            model.clear();
                        }
                        _ => {}
                    }
                    if step % 50 == 49 {
                        compare(&mut world, &model, &census);
                    }
                }
                let order = world.query::<Entity>().iter().collect();
                drop(world);
                assert_eq!(census.alive(), 0);
                order
            }
        }
    };
}

model!(whole);
model!(split, component(split));

#[test]
fn both_layouts_agree_with_a_map_and_with_each_other() {
    for seed in 0..24 {
        assert_eq!(whole::play(seed), split::play(seed), "seed {seed}");
    }
}
