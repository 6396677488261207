//! Marked kernels that loop over their neighbours on the GPU, against the same on the CPU.

use swathe::prelude::*;
use swathe::query::Configure;
use swathe_gpu::OnGpu;
use swathe_sim::grid::Space;
use swathe_sim::spatial::{InSpace, IndexOf, Locator, Nearby, OnGround, Position, on_ground};

use crate::{Count, Tag, moved, world};

/// Nothing in it depends on the order of the neighbours.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
struct Seen {
    number: u32,
    ids: u32,
    counts: u32,
    offsets: i32,
}

#[derive(Component, Clone, Copy)]
struct Reach {
    radius: f32,
    except: Entity,
}

#[derive(Resource, Clone)]
struct Arena(Option<(Space<Vec2>, f32)>);

impl Configure<IndexOf<OnGround>> for Arena {
    fn settings(&self) -> Option<(Space<Vec2>, f32)> {
        self.0
    }
}

struct Sideways;

impl Locator for Sideways {
    type Component = Position;
    type Point = Vec2;

    fn locate(position: &Position) -> Vec2 {
        Vec2::new(position.0.y, position.0.x)
    }
}

#[kernel(lanes)]
fn flat(
    (position, reach, seen): (&Position, &Reach, &mut Seen),
    all: Nearby<With<Count>, OnGround, Arena>,
    counts: Query<&Count, Without<Tag>>,
) {
    for other in all.neighbours(reach.except, on_ground(position.0), reach.radius) {
        seen.number += 1;
        seen.ids ^= other.entity.index() * 7 + other.entity.generation() + other.index * 9001;
        seen.counts += counts.get(other.entity).map_or(1, |count| count.0);
        seen.offsets += (other.offset.x * 3.0 + other.offset.y + other.distance_squared) as i32;
    }
}

#[kernel(lanes)]
fn solid(
    (me, position, seen): (Entity, &mut Position, &mut Seen),
    all: Nearby<With<Tag>, InSpace>,
) {
    let at = position.0;
    seen.number += all.neighbours(me, at, 3.0).count() as u32;
    seen.ids +=
        all.neighbours(Entity::NULL, at, 2.0).map(|other| other.entity.index()).sum::<u32>();
    seen.counts += all.neighbours(me, at, 4.0).skip(1).take(3).count() as u32;
    for near in all.neighbours(me, at, 2.0) {
        seen.offsets += all.neighbours(near.entity, at + near.offset, 1.5).count() as i32;
    }
    position.0.x += 0.25;
}

#[kernel(lanes)]
fn located((me, position, seen): (Entity, &Position, &mut Seen), all: Nearby<With<Tag>, Sideways>) {
    seen.ids += all
        .neighbours(me, Vec2::new(position.0.y, position.0.x), 1.0)
        .map(|other| other.entity.index())
        .sum::<u32>();
}

/// Places are multiples of a quarter, so that distances are exact. There are two heaps, a stray and some that are nowhere.
fn scatter(world: &mut World) {
    let (mut random, dead) = (Random::new(4), world.spawn(()));
    world.despawn(dead).unwrap();
    for n in 0..1500 {
        let near = (random.in_box(Vec3::splat(-60.0), Vec3::splat(60.0)).floor() * 0.25)
            .with_y(random.below(8) as f32 * 0.5);
        let at = match n {
            7 => Vec3::NAN,
            8 => Vec3::splat(4096.0),
            _ => near + Vec3::X * (n % 2) as f32 * 640.0,
        };
        let radius = [1.0, 2.5, 0.0, -1.0, f32::NAN, 0.75, if n < 50 { 40.0 } else { 1.5 }][n % 7];
        let me = world.spawn((Position(at), Count(n as u32), Seen::default()));
        world.insert(me, Reach { radius, except: [dead, me, Entity::NULL][n % 3] }).unwrap();
        (n % 5 < 3).then(|| world.insert(me, Tag).unwrap());
    }
}

fn agree(arena: Arena, gpu: Systems, cpu: Systems) {
    let [Some(gpu), Some(cpu)] = [gpu, cpu].map(|systems| {
        let (mut world, mut schedule) = (world()?, Schedule::new().add(systems));
        world.insert_resource(arena.clone());
        scatter(&mut world);
        (0..2).for_each(|_| schedule.run(&mut world).unwrap());
        Some(
            world
                .query::<(Entity, &Seen)>()
                .iter()
                .map(|(id, seen)| (id, *seen))
                .collect::<Vec<_>>(),
        )
    }) else {
        return;
    };
    assert_eq!(gpu.iter().zip(&cpu).find(|pair| pair.0 != pair.1), None);
    assert!(cpu.iter().filter(|seen| seen.1 != Seen::default()).count() > 500);
}

#[test]
fn each_radius_finds_what_it_does_on_the_cpu_in_every_kind_of_space() {
    let (low, high) = (Vec2::splat(-16.0), Vec2::splat(16.0));
    let spaces =
        [Space::open(), Space::bounded(low, high).unwrap(), Space::wrapping(low, high).unwrap()];
    for arena in spaces.map(|space| Some((space, 1.5))).into_iter().chain([None]) {
        agree(Arena(arena), flat.on_gpu(), flat.into_systems());
    }
}

#[test]
fn searches_can_be_nested_and_counted() {
    agree(Arena(None), solid.on_gpu(), solid.into_systems());
}

#[test]
fn a_locator_of_ones_own_works() {
    agree(Arena(None), (solid, located).on_gpu(), (solid, located).into_systems());
}

#[test]
fn the_index_is_built_on_the_device() {
    let Some(mut world) = world() else { return };
    let mut schedule = Schedule::new().add((solid, flat).on_gpu());
    scatter(&mut world);
    schedule.run(&mut world).unwrap();
    assert_eq!(moved(&mut world, |world| schedule.run(world).unwrap()), [0, 0]);
}
