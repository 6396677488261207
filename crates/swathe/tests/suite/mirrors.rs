//! Columns with a copy on another device, which here is a list of numbers.

use std::sync::{Arc, Mutex};

use swathe::mirror::Mirror;
use swathe::prelude::*;
use swathe::query::DynamicQuery;
use swathe::{Cause, Error};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split)]
struct Split(u32, u32);
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
#[repr(align(16))]
struct Whole(u32, u32);
#[derive(Component, Clone)]
struct Tag;
#[derive(Component, Clone)]
#[component(sparse)]
struct Mark(String);

/// `None` once it is lost.
#[derive(Clone)]
struct Device(Arc<Mutex<Option<Vec<u32>>>>);

impl Device {
    fn with(&self, work: impl FnOnce(&mut Vec<u32>)) -> Result<(), Cause> {
        self.0.lock().unwrap().as_mut().map(work).ok_or_else(|| Cause::new("it is unplugged"))
    }
}

impl Mirror for Device {
    fn reserve(&mut self, rows: usize) -> Result<(), Cause> {
        self.with(|words| words.resize(words.len().max(2 * rows.next_multiple_of(256)), 0xdead))
    }

    fn write(&mut self, block: usize, bytes: &[u8]) -> Result<(), Cause> {
        let new = bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word));
        self.with(|words| (512 * block..).zip(new).for_each(|(at, word)| words[at] = word))
    }

    fn write_rows(&mut self, rows: &[u32], bytes: &[u8]) -> Result<(), Cause> {
        let places = rows
            .iter()
            .flat_map(|row| [0, 256].map(|field| (row / 256 * 512 + row % 256 + field) as usize));
        self.with(|words| {
            places
                .zip(bytes.as_chunks().0)
                .for_each(|(at, &word)| words[at] = u32::from_ne_bytes(word))
        })
    }

    fn read(&self, block: usize, bytes: &mut [u8]) -> Result<(), Cause> {
        self.with(|words| {
            (512 * block..)
                .zip(bytes.as_chunks_mut().0)
                .for_each(|(at, word)| *word = words[at].to_ne_bytes())
        })
    }
}

fn mix(word: u32) -> u32 {
    word.wrapping_mul(31).wrapping_add(7)
}

/// Mixes each number of a component on its devices, unless it only reads. Returns those.
fn run(world: &mut World, name: &str, writes: bool) -> Vec<Device> {
    let mut devices = Vec::new();
    let visited = world.for_each_mirrored(&DynamicQuery::new().write(name), |table| {
        let new = |_| Device(Arc::new(Mutex::new(Some(Vec::new()))));
        devices.push(table.update(Some(name), |_: &Device| true, new)?.clone());
        if writes {
            devices[devices.len() - 1]
                .with(|words| words.iter_mut().for_each(|word| *word = mix(*word)))
                .unwrap();
            table.written(name)?;
        }
        Ok::<_, Error>(())
    });
    visited.map(|()| devices).unwrap()
}

fn world(count: u32) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let all = world.spawn_batch((0..count).map(|n| (Split(n, 1), Whole(2, n)))).to_vec();
    (world, all)
}

#[kernel]
fn add(split: &mut Split, whole: &Whole) {
    split.0 = split.0.wrapping_add(whole.1);
}

/// Does one random thing, and says what it saw.
fn act(
    world: &mut World,
    random: &mut Random,
    all: &mut Vec<Entity>,
    kept: &mut swathe::rollback::Snapshot,
) -> String {
    let (one, n) = (all[random.below(all.len() as u32) as usize], random.u32());
    let seen = |result: &dyn std::fmt::Debug| format!("{result:?}");
    match random.below(104) {
        0..8 => all.push(world.spawn((Split(n, 0), Whole(n, 1)))),
        8..10 => all.extend(world.spawn_batch((0..n % 600).map(|n| (Split(n, 2), Whole(3, n))))),
        10..20 => return seen(&world.despawn(one)),
        20..26 => return seen(&world.insert(one, Tag)),
        26..29 => return seen(&world.remove::<Tag>(one).is_ok()),
        29..35 => return seen(&world.insert(one, Split(n, 3))),
        35..38 => return seen(&world.insert(one, (Whole(n, 4), Tag))),
        38..41 => return seen(&world.remove::<Whole>(one)),
        41..44 => return seen(&world.insert(one, Mark(n.to_string()))),
        44..50 => return seen(&world.get::<Split>(one)),
        50..55 => return seen(&world.get_mut::<Whole>(one).map(|mut whole| whole.0 ^= n)),
        55..58 => return seen(&world.get_field(one, "Whole", "1")),
        58..61 => return seen(&world.set_field(one, "Split", "1", n)),
        61..64 => return seen(&world.remove_by_name(one, "Split")),
        64..67 => {
            return seen(&world.insert_by_name(
                one,
                "Whole",
                Value::List(vec![n.into(), 5.into()]),
            ));
        }
        67..70 => all.extend(world.clone_entity(one)),
        70..73 => {
            let mut other = World::new();
            return seen(&world.move_to(&mut other, &[one]).and(other.hash()));
        }
        73..82 => {
            let doomed: Vec<_> = all
                .iter()
                .copied()
                .skip(n as usize % 50)
                .step_by(50)
                .filter(|&one| world.contains(one))
                .collect();
            let end = move |mut commands: ParCommands| {
                for &one in &doomed {
                    if one.index() % 3 > 0 {
                        commands.replace(one, (Split(n, 6), Whole(7, n)))
                    } else {
                        commands.despawn(one)
                    }
                }
            };
            world.run(end).unwrap();
        }
        82 => world.insert_all::<With<Tag>>(Split(n, 8)).unwrap(),
        83 => world.insert_all::<Without<Whole>>(Whole(n, 9)).unwrap(),
        84 => world.remove_all::<With<Tag>, Tag>().unwrap(),
        85 => world.despawn_all::<With<Tag>>().unwrap(),
        86 => world.shrink(),
        87 => world.snapshot_into(kept).unwrap(),
        88 | 89 => world.restore(kept).unwrap(),
        90 => world.run(add).unwrap(),
        91 => {
            return seen(
                &world.query_ref::<&Split>().iter().fold(0, |sum, split| mix(sum) ^ split.0),
            );
        }
        92 => world.query::<&mut Whole>().for_each(|whole| whole.1 ^= n),
        93 => return seen(&world.hash()),
        #[cfg(feature = "files")]
        94 => world.load(&world.save().unwrap()).unwrap(),
        _ => return seen(&world.insert(one, ChildOf(all[n as usize % all.len()]))),
    }
    String::new()
}

#[test]
fn whatever_is_done_to_a_mirrored_world_it_stays_equal_to_a_plain_one() {
    for seed in 0..12 {
        let mut random = Random::new(seed);
        let [mut mirrored, mut plain] = [(); 2].map(|()| {
            let (world, all) = world(2500);
            (world.snapshot().unwrap(), world, all)
        });
        for step in 0..500 {
            match random.below(12) {
                0 | 1 => {
                    run(&mut mirrored.1, "Split", true);
                    plain
                        .1
                        .query::<&mut Split>()
                        .for_each(|split| *split = Split(mix(split.0), mix(split.1)));
                }
                2 | 3 => {
                    run(&mut mirrored.1, "Whole", true);
                    plain
                        .1
                        .query::<&mut Whole>()
                        .for_each(|whole| *whole = Whole(mix(whole.0), mix(whole.1)));
                }
                4 => _ = run(&mut mirrored.1, "Split", false),
                _ => {
                    let seen = [&mut mirrored, &mut plain]
                        .map(|(kept, world, all)| act(world, &mut random.key(step), all, kept));
                    assert_eq!(seen[0], seen[1], "seed {seed}, step {step}");
                }
            }
        }
        assert_eq!(mirrored.1.diff(&plain.1, 3).unwrap(), [], "seed {seed}");
    }
}

#[test]
fn threads_that_share_a_world_fetch_side_by_side() {
    let (mut world, all) = world(20_000);
    run(&mut world, "Split", true);
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let (world, all) = (&world, &all);
            scope.spawn(move || {
                for n in (0..20_000).map(|n| (n * 257 + thread * 5000) % 20_000) {
                    assert_eq!(
                        *world.get::<Split>(all[n as usize]).unwrap(),
                        Split(mix(n), mix(1))
                    );
                }
            });
        }
    });
}

#[test]
fn what_a_device_writes_counts_as_changed() {
    let (mut world, _) = world(300);
    let before = world.version();
    run(&mut world, "Whole", false);
    assert_eq!(world.query_filtered::<Entity, Changed<Whole>>().since(before).iter().count(), 0);
    run(&mut world, "Whole", true);
    assert_eq!(world.query_filtered::<Entity, Changed<Whole>>().since(before).iter().count(), 300);
}

#[test]
fn values_that_are_lost_are_errors_until_they_are_replaced() {
    let (mut world, all) = world(1000);
    let parent = world.spawn(());
    all[..300].iter().for_each(|&child| world.insert(child, ChildOf(parent)).unwrap());
    world.remove::<ChildOf>(all[1]).and(world.insert(all[1], ChildOf(all[500]))).unwrap();
    let (kept, hash) = (world.snapshot().unwrap(), world.hash());
    run(&mut world, "Split", true).into_iter().for_each(|device| *device.0.lock().unwrap() = None);
    let failures = [
        world.get::<Split>(all[0]).map(drop),
        world.despawn(all[0]),
        world.despawn(parent),
        world.move_to(&mut World::new(), &[parent]).map(drop),
        world.remove::<ChildOf>(all[0]).map(drop),
        world.insert(all[600], ChildOf(parent)),
        world.insert(all[0], Tag),
        world.remove::<Whole>(all[0]).map(drop),
        world.hash().map(drop),
        world.snapshot().map(drop),
        world.run(add),
        world.run(|_: Query<&Split>| ()),
    ];
    for failure in failures {
        assert!(
            failure
                .unwrap_err()
                .to_string()
                .ends_with("`Split` cannot be moved to or from its device: it is unplugged")
        );
    }
    assert!(
        world.len() == 1001 && world.has::<Split>(all[0]) && world.get::<Whole>(all[0]).is_ok()
    );
    assert_eq!(world.related::<ChildOf>().sources(parent).count(), 299);
    world.clear();
    world.restore(&kept).unwrap();
    assert_eq!(world.hash(), hash);
}

#[test]
fn an_entity_that_is_newer_than_a_lost_device_moves_away_whole() {
    let (mut world, mut other) = (World::new(), World::new());
    world.spawn((Mark("old".into()), Split(1, 2)));
    run(&mut world, "Split", true).into_iter().for_each(|device| *device.0.lock().unwrap() = None);
    let new = world.spawn((Mark("new".into()), Split(3, 4)));
    let moved = world.move_to(&mut other, &[new]).unwrap()[0];
    assert_eq!(other.get::<Mark>(moved).unwrap().0, "new");
    assert_eq!((*other.get::<Split>(moved).unwrap(), world.len()), (Split(3, 4), 1));
}

#[test]
fn only_numbers_of_four_bytes_in_tables_are_mirrored() {
    #[derive(Component)]
    struct Flag(bool);
    #[derive(Component)]
    struct Handle(u32);
    impl Drop for Handle {
        fn drop(&mut self) {}
    }
    let mut world = World::new();
    world.spawn((Flag(true), Handle(0), Tag, Mark(String::new())));
    for (name, expected) in
        [("Flag", "`f32`"), ("Tag", "needs fields"), ("Mark", "sparse"), ("Handle", "destructor")]
    {
        let refused = world.for_each_mirrored(&DynamicQuery::new().write(name), |table| {
            table.update(Some(name), |_: &Device| true, |_| unreachable!()).map(drop)
        });
        assert!(refused.unwrap_err().to_string().contains(expected), "{name}");
    }
}
