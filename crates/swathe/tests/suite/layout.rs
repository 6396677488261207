//! Components of every shape, whole and split.

use swathe::component::{Descriptor, FieldKey, FieldKind};
use swathe::prelude::*;

use crate::common::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Idle,
    Chase(u16),
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(32))]
struct Marker;

#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[repr(align(128))]
struct Wide(u8);

#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
struct Inner {
    flat: Vec2,
    flag: bool,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split)]
struct Mixed {
    inner: Inner,
    mode: Mode,
    target: Entity,
    precise: f64,
    short: [u16; 3],
    long: [u8; 70],
    marker: Marker,
    wide: Wide,
}

fn mixed(n: u32) -> Mixed {
    Mixed {
        inner: Inner { flat: Vec2::new(n as f32, -1.5), flag: n.is_multiple_of(3) },
        mode: if n.is_multiple_of(2) { Mode::Idle } else { Mode::Chase(n as u16) },
        target: Entity::from_bits(u64::from(n) + 1).unwrap(),
        precise: f64::from(n) / 7.0,
        short: [n as u16, 1, !n as u16],
        long: [n as u8; 70],
        marker: Marker,
        wide: Wide(n as u8),
    }
}

#[test]
fn a_split_struct_of_odd_fields_reads_back_exactly() {
    #[kernel]
    fn advance(a: &A, value: &mut Mixed) {
        assert_eq!(*value, mixed(a.0));
        *value = mixed(a.0 + 1);
    }

    let mut world = World::new();
    let ids = world.spawn_batch((0..700).map(|n| (A(n), mixed(n)))).to_vec();
    ids.iter().step_by(3).for_each(|&id| world.insert(id, Tag).unwrap());
    ids.iter().step_by(7).for_each(|&id| world.despawn(id).unwrap());
    world.shrink();
    world.run(advance).unwrap();
    assert!(world.query::<(&A, &Mixed)>().iter().all(|(a, value)| *value == mixed(a.0 + 1)));
    assert_eq!(world.remove(ids[1]), Ok(mixed(2)));
}

#[test]
fn a_descriptor_lists_scalar_fields_and_no_padding() {
    let descriptor = Descriptor::of::<Mixed>();
    let paths: Vec<_> = descriptor.fields().iter().map(|field| field.path()).collect();
    let expected = "inner.flat.x inner.flat.y inner.flag mode target precise short.0 short.1 short.2 long wide.0";
    assert_eq!(paths.join(" "), expected);
    assert_eq!(descriptor.fields().iter().map(|field| field.size()).sum::<usize>(), 106);
    assert_eq!(descriptor.field("target").unwrap().kind(), FieldKind::Entity);
    assert_eq!(descriptor.field("precise").unwrap().offset(), std::mem::offset_of!(Mixed, precise));
    assert_eq!(descriptor.name(), "suite::layout::Mixed");
    assert!(
        descriptor.storage() == swathe::component::StorageKind::Split
            && descriptor.drop_fn().is_none()
            && descriptor.clone_fn().is_some()
    );

    let counted = Descriptor::of::<Counted>();
    assert!(counted.drop_fn().is_some() && counted.clone_fn().is_some());
}

#[test]
fn padding_reaches_no_hash_and_no_save() {
    #[derive(Reflect, Clone, Copy)]
    enum Load {
        Light(u8),
        Heavy([u32; 5]),
    }
    #[derive(Reflect, Clone, Copy)]
    #[repr(align(32))]
    struct Nothing;

    macro_rules! world {
        ($earlier:expr $(, $layout:ident)?) => {{
            #[derive(Component, Clone, Copy)]
            #[component(name = "Gappy" $(, $layout)?)]
            struct Gappy(bool, Load, Entity, f64, [u16; 3], Nothing, Wide);

            let gappy = |load| Gappy(true, load, Entity::NULL, 0.5, [1, 2, 3], Nothing, Wide(4));
            let mut world = World::new();
            world.spawn_batch((0..300).map(|_| gappy(Load::Heavy([$earlier; 5]))));
            // The lighter variant leaves the bytes of the heavier one behind, as padding.
            world.query::<&mut Gappy>().for_each(|gappy| gappy.1 = Load::Light(7));
            world
        }};
    }
    let worlds = [world!(0), world!(u32::MAX), world!(0, split), world!(u32::MAX, split)];
    assert!(worlds.iter().all(|world| world.hash().unwrap() == worlds[0].hash().unwrap()));
    #[cfg(feature = "files")]
    for pair in worlds.chunks(2) {
        let bytes = pair[0].save().unwrap();
        // A value takes 256 bytes of memory, of which 26 are its fields.
        assert!(bytes == pair[1].save().unwrap() && bytes.len() < 300 * 48, "{}", bytes.len());
    }
}

#[test]
fn zero_sized_values_are_aligned() {
    #[derive(Component)]
    struct Whole(Marker);

    #[kernel]
    fn check(whole: &mut Whole, split: &Mixed) {
        let addresses = [&whole.0, &split.marker].map(|marker| std::ptr::from_ref(marker).addr());
        assert_eq!(std::hint::black_box(addresses).map(|address| address % 32), [0, 0]);
    }

    let mut world = World::new();
    world.spawn_batch((0..300).map(|n| (Whole(Marker), mixed(n))));
    world.run(check).unwrap();
    world.query::<(&mut Whole, &Mixed)>().for_each(|(whole, split)| _ = check(whole, split));
    for (mut whole, split) in world.query::<(&mut Whole, &Mixed)>() {
        check(&mut whole, &split);
    }

    #[derive(Component)]
    #[component(sparse)]
    struct Sparse(Marker);

    let entity = world.spawn((Whole(Marker), Sparse(Marker)));
    let aligned = |marker: &Marker| std::hint::black_box(std::ptr::from_ref(marker)).is_aligned();
    assert!(aligned(&world.get::<Sparse>(entity).unwrap().0));
    assert!(world.query::<&Sparse>().iter().all(|sparse| aligned(&sparse.0)));
    assert!(world.query::<&Whole>().slices().flatten().all(|whole| aligned(&whole.0)));
}

#[test]
fn enums_generics_and_owners_are_components() {
    #[derive(Component, Debug, PartialEq)]
    enum Order {
        Hold,
        Follow(Vec<String>),
    }
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    #[component(split)]
    struct Pair<T: Reflect + Copy>(T, T);

    let mut world = World::new();
    world.spawn((Order::Hold, Pair(1u8, 2), Pair(Vec3::X, Vec3::Y)));
    let entity = world.spawn((Order::Follow(vec!["north".into()]), Pair(3u8, 4)));
    assert_eq!(world.remove(entity), Ok((Order::Follow(vec!["north".into()]), Pair(3u8, 4))));
    assert_eq!(Descriptor::of::<Pair<Vec3>>().fields().len(), 6);
}

#[test]
fn slices_are_tables_when_whole_and_blocks_when_split() {
    let mut world = World::new();
    world.spawn_batch((0..600).map(|n| (A(n), B(n))));
    assert!(world.query::<&A>().slices().map(<[A]>::len).eq([600]));

    let key = FieldKey::<B, u32>::new("0").unwrap();
    let mut query = world.query::<(&A, &mut B)>();
    for (a, mut b) in query.slices_mut() {
        b.field_mut(key).iter_mut().zip(a).for_each(|(b, a)| *b += a.0);
        assert_eq!((b.get(1), b.get(a.len())), (Some(B(a[1].0 * 2)), None));
    }
    assert!(query.slices().map(|(_, b)| b.field(key).len()).eq([256, 256, 88]));
    assert!(query.iter().all(|(a, b)| b.0 == a.0 * 2));
}
