//! Relationships, and the prefabs and clones that follow them.

use swathe::Error;
use swathe::prelude::*;

use crate::common::*;

fn children(world: &World, parent: Entity) -> Vec<Entity> {
    world.related::<ChildOf>().sources(parent).collect()
}

#[test]
fn a_circle_or_a_dead_target_is_refused_and_nothing_changes() {
    let mut world = World::new();
    let (root, dead) = (world.spawn(()), Entity::NULL);
    let child = world.spawn(ChildOf(root));
    let leaf = world.spawn(ChildOf(child));
    for target in [root, child, leaf, dead] {
        assert!(matches!(world.insert(root, (A(0), ChildOf(target))), Err(Error::BadLink { .. })));
        assert!(world.link::<ChildOf>(root, target).is_err());
    }
    assert!(
        world.set_field(child, "ChildOf", "0", leaf).unwrap_err().to_string().contains("circle")
    );
    assert!(world.try_spawn(ChildOf(dead)).unwrap_err().to_string().contains("not alive"));
    assert!(matches!(world.get_mut::<ChildOf>(child), Err(Error::ReadOnly { .. })));
    assert!(panic_message(|| world.query::<&mut ChildOf>().len()).contains("insert a new value"));
    assert!(world.related::<ChildOf>().ancestors(leaf).eq([child, root]) && !world.has::<A>(root));

    world.defer(|_, commands| [root, leaf].map(|target| commands.insert(root, ChildOf(target))));
    assert_eq!((world.take_failed_commands().len(), world.has::<ChildOf>(root)), (2, false));
    assert_eq!((world.despawn(root), world.len()), (Ok(()), 0));
}

#[test]
fn children_keep_their_order_and_make_no_tables() {
    let mut world = World::new();
    let parents = world.spawn_batch([Tag; 100]).to_vec();
    let all = world.spawn_batch((0..400).map(|n| ChildOf(parents[n % 100]))).to_vec();
    let [a, b, c, d] = [0, 100, 200, 300].map(|n| all[n]);
    world.insert(a, ChildOf(parents[0])).unwrap();
    world.despawn(b).unwrap();
    assert_eq!((children(&world, parents[0]), world.tables().count()), (vec![a, c, d], 2));
    world.reorder::<ChildOf>(d, parents[0], Some(a)).unwrap();
    world.reorder::<ChildOf>(a, parents[0], None).unwrap();
    assert!(world.reorder::<ChildOf>(all[1], parents[0], None).is_err());
    assert!(world.related::<ChildOf>().sources(parents[0]).rev().eq([a, c, d]));
}

#[test]
fn each_policy_does_what_it_says_even_in_a_circle() {
    #[derive(Component)]
    #[component(relationship(restrict))]
    struct Holds(Entity);
    #[derive(Component)]
    #[component(relationship(cascade), sparse)]
    struct Needs(Vec<Entity>);
    #[derive(Component)]
    #[component(relationship)]
    struct Aims(Entity, f32);

    let mut world = World::new();
    let [a, b, c] = [(); 3].map(|()| world.spawn(()));
    [(a, b), (b, a), (c, b), (c, a)]
        .into_iter()
        .for_each(|(from, to)| world.link::<Needs>(from, to).unwrap());
    assert!(
        world.related::<Needs>().descendants(a).eq([b, c])
            && world.related::<Needs>().ancestors(c).eq([b, a])
    );
    let (holder, archer) = (world.spawn(Holds(c)), world.spawn(Aims(a, 2.0)));
    world.link::<Aims>(archer, c).unwrap();
    assert_eq!(world.get::<Aims>(archer).unwrap().1, 2.0);
    assert!(matches!(world.despawn(a), Err(Error::Restricted { source, .. }) if source == holder));
    assert_eq!((world.len(), world.unlink::<Holds>(holder, c)), (5, Ok(true)));
    world.despawn(a).unwrap();
    assert!(world.len() == 2 && !world.has::<Aims>(archer) && !world.has::<Holds>(holder));
}

#[test]
fn a_child_that_an_observer_gives_to_a_dying_parent_goes_with_it() {
    let mut world = World::new();
    world
        .observe(|on: OnRemove<A>, mut commands: Commands| {
            _ = commands.spawn((Tag, ChildOf(on.entity)))
        })
        .unwrap();
    let parent = world.spawn(A(0));
    assert_eq!((world.despawn(parent), world.len()), (Ok(()), 0));
}

#[test]
fn a_chain_a_million_deep_and_a_million_children_need_no_stack() {
    on_a_small_stack(|| {
        let mut world = World::new();
        let (root, count) = (world.spawn(()), 1_000_000);
        let leaf = (0..count).fold(root, |parent, _| world.spawn(ChildOf(parent)));
        let top = world.spawn(());
        world.insert(root, ChildOf(top)).unwrap();
        assert!(world.insert(top, ChildOf(leaf)).is_err());
        assert_eq!(world.related::<ChildOf>().ancestors(leaf).last(), Some(top));
        let clone = world.clone_entity(top).unwrap();
        world.despawn(top).unwrap();
        assert_eq!(
            (world.len(), world.related::<ChildOf>().descendants(clone).count()),
            (count + 2, count + 1)
        );
        world.clear();

        let parent = world.spawn(());
        let all: Vec<_> = (0..count).map(|_| world.spawn(ChildOf(parent))).collect();
        (0..count / 4).for_each(|n| world.despawn(all[n]).unwrap());
        (0..count / 4)
            .for_each(|n| world.despawn(all[count / 2 + n * 7919 % (count / 2)]).unwrap());
        assert_eq!(world.related::<ChildOf>().sources(parent).len(), count / 2);
        assert_eq!((world.despawn(parent), world.len()), (Ok(()), 0));
    });
}

#[derive(Component, Clone, Debug, PartialEq)]
enum Orders {
    Guard { all: Vec<(u8, Entity)>, first: Option<Entity> },
}

#[test]
fn instances_point_at_their_own_parts_and_keep_outside_ids() {
    let mut world = World::new();
    let outsider = world.spawn(());
    let mut squad = Prefab::new(A(1));
    let root = squad.root();
    let orders =
        |inside| Orders::Guard { all: vec![(1, inside), (2, outsider)], first: Some(inside) };
    let guard = squad.spawn((B(1), orders(root), ChildOf(root)));
    squad.spawn(Tag);
    let mut elite = squad.clone();
    elite.get_mut::<B>(guard).unwrap().0 = 2;
    for (prefab, rank) in [(&squad, 1), (&elite, 2)] {
        for root in world.instantiate(prefab, 10_000).unwrap() {
            let [guard] = children(&world, root)[..] else { panic!("one child") };
            assert_eq!(world.remove::<(Orders, B)>(guard), Ok((orders(root), B(rank))));
        }
    }
    assert_eq!((world.len(), world.query::<&Tag>().len()), (60_001, 20_000));
    assert_eq!(world.instantiate(&squad, usize::MAX), Err(Error::TooManyEntities));
    assert_eq!(world.instantiate(&squad, 0), Ok(vec![]));
}

#[test]
fn what_cannot_be_cloned_is_refused_by_name_and_can_still_move() {
    #[derive(Component)]
    struct Socket(String);

    let (mut world, mut other) = (World::new(), World::new());
    let (bystander, stays) = (other.spawn(()), world.spawn(()));
    let root = world.spawn((ChildOf(stays), Orders::Guard { all: vec![], first: Some(stays) }));
    world.spawn((Socket("open".into()), ChildOf(root)));
    assert!(
        world.clone_entity(root).unwrap_err().to_string().starts_with("`Socket` cannot be copied")
    );
    let moved = world.move_to(&mut other, &[root]).unwrap()[0];
    assert_eq!((world.len(), other.len(), children(&other, bystander)), (1, 3, vec![]));
    assert_eq!(other.get::<Socket>(children(&other, moved)[0]).unwrap().0, "open");
    assert_eq!(other.remove(moved), Ok(Orders::Guard { all: vec![], first: Some(Entity::NULL) }));
}

#[test]
fn a_clone_that_panics_leaves_no_copy_behind() {
    for fuse in 0..9 {
        let (mut world, census) = (World::new(), Census::default());
        let mut prefab = Prefab::new(census.value(0));
        let root = prefab.root();
        prefab.spawn_batch((0..2).map(|n| (census.value(n), ChildOf(root))));
        census.panic_after_clones(fuse);
        panic_message(|| world.instantiate(&prefab, 3));
        assert_eq!((world.len(), census.alive()), (0, 3));
    }
}

#[test]
fn the_child_of_a_spawn_that_failed_is_refused_too() {
    let mut world = World::new();
    world.defer(|_, commands| {
        let orphan = commands.spawn(ChildOf(Entity::NULL));
        commands.spawn(ChildOf(orphan));
    });
    assert_eq!((world.len(), world.take_failed_commands().len()), (0, 2));
}

#[test]
fn a_destructor_that_panics_leaves_links_and_trees_whole() {
    let (mut world, census) = (World::new(), Census::default());
    let [old, new] = [(); 2].map(|()| world.spawn(()));
    let child = world.spawn((ChildOf(old), census.bomb()));
    panic_message(|| world.insert(child, (ChildOf(new), census.bomb())));
    assert_eq!((children(&world, old), children(&world, new)), (vec![], vec![child]));
    panic_message(|| world.despawn(new));
    assert_eq!((world.len(), census.alive()), (1, 0));
}

#[test]
fn a_part_of_a_prefab_is_a_prefab_and_variants_keep_what_is_transient() {
    #[derive(Component, Clone)]
    #[component(transient)]
    struct Glow;

    let mut tank = Prefab::new(());
    let root = tank.root();
    let gun = tank.spawn((Glow, ChildOf(root)));
    let mut world = World::new();
    let plain = Prefab::from_entity(&tank, gun).unwrap();
    let mut variant = plain.clone();
    variant.spawn(());
    let gun = world.spawn_prefab(&variant, ()).unwrap();
    assert_eq!((plain.len(), world.len()), (1, 2));
    assert!(world.has::<Glow>(gun) && !world.has::<ChildOf>(gun));
}
