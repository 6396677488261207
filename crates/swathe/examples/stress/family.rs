//! Many children of one parent.

use swathe::Result;
use swathe::prelude::*;

use crate::Laps;

fn has_children(world: &World, parent: Entity, children: &[Entity]) -> bool {
    world.related::<ChildOf>().sources(parent).eq(children.iter().copied())
}

pub fn run(count: usize, laps: &mut Laps) -> Result {
    let mut world = World::new();
    let [parent, other] = [(); 2].map(|()| world.spawn(()));
    let children = world.spawn_batch((0..count).map(|_| ())).to_vec();
    for (step, target) in [("attach, one by one", other), ("move to another parent", parent)] {
        laps.time(step, count, || {
            children.iter().try_for_each(|&child| world.insert(child, ChildOf(target)))
        })?;
    }
    assert!(laps.time("visit", count, || has_children(&world, parent, &children)));
    assert!(has_children(&world, other, &[]));
    laps.time("despawn, first to last", count, || {
        children.iter().try_for_each(|&child| world.despawn(child))
    })?;
    assert!(world.len() == 2 && has_children(&world, parent, &[]));

    let mut children: Vec<_> = laps.time("spawn, by commands", count, || {
        world.defer(|_, commands| (0..count).map(|_| commands.spawn(ChildOf(parent))).collect())
    });
    assert!(has_children(&world, parent, &children));
    let clone = laps.time("clone the parent", count, || world.clone_entity(parent))?;
    assert_eq!(world.related::<ChildOf>().sources(clone).len(), count);
    laps.time("despawn the parent", count, || world.despawn(clone))?;

    let mut random = Random::new(1);
    (1..count).for_each(|last| children.swap(last, random.below(last as u32 + 1) as usize));
    laps.time("despawn, at random", count, || {
        children.iter().try_for_each(|&child| world.despawn(child))
    })?;
    assert!(world.len() == 2 && has_children(&world, parent, &[]));
    Ok(())
}
