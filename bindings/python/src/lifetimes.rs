//! Edges and events are entities that end by themselves: an edge with either of its ends, and an event with its tick.
//!
//! They are known by the paths of their first two fields, so this also holds in a world that has no class for them.

use swathe::component::{Definition, Descriptor};
use swathe::prelude::{Entity, Time, World};
use swathe::query::DynamicQuery;

use crate::common;
use crate::errors::Result;

/// The tag of the events of this tick.
const DUE: &str = "swathe::Due";

fn first_path(component: &Descriptor) -> &str {
    component.fields().first().filter(|_| component.is_defined()).map_or("", |field| field.path())
}

/// The paths of its source and its target, if it is an edge, and whether it is directed.
pub fn ends(component: &Descriptor) -> Option<([&'static str; 2], bool)> {
    match first_path(component) {
        "edge.source" => Some((["edge.source", "edge.target"], false)),
        "arc.source" => Some((["arc.source", "arc.target"], true)),
        _ => None,
    }
}

fn is_event(component: &Descriptor) -> bool {
    first_path(component) == "event.target"
}

pub fn is_no_agent(component: &Descriptor) -> bool {
    ends(component).is_some() || is_event(component) || component.name() == "swathe::Resource"
}

/// The components of some kind that any entity has, in the order of their names.
fn present<T: Ord>(world: &World, kind: impl Fn(&Descriptor) -> Option<T>) -> Vec<(String, T)> {
    let tables = world.tables().filter(|table| !table.entities().is_empty());
    let components = tables.flat_map(|table| table.components());
    let mut all: Vec<_> = components
        .filter_map(|found| kind(found).map(|kind| (found.name().into(), kind)))
        .collect();
    all.sort();
    all.dedup();
    all
}

/// Despawns the edges that have lost an end.
pub fn cut_loose_edges(world: &mut World) -> Result {
    loop {
        let (mut all, mut loose) = (Vec::new(), Vec::new());
        for (name, ([source, target], _)) in present(world, ends) {
            world.for_each_chunk(&DynamicQuery::new().read(&name), |chunk| {
                let ends = [chunk.field::<Entity>(&name, source)?, chunk.field(&name, target)?];
                all.extend(
                    chunk.entities().iter().copied().zip(ends[0].iter().zip(ends[1].iter())),
                );
                Ok(())
            })?;
        }
        for &(edge, (source, target)) in &all {
            loose.extend((!(world.contains(source) && world.contains(target))).then_some(edge));
        }
        let before = world.len();
        common::despawn(world, &loose)?;
        // Others may have gone with them, by a relationship.
        if world.len() + loose.len() == before {
            return Ok(());
        }
    }
}

/// The events whose tick has ended or whose target has died, and those whose tick starts.
pub fn events(world: &mut World) -> Result<(Vec<Entity>, Vec<Entity>)> {
    let now = world.resource::<Time>().map_or(0, |time| time.tick);
    let mut all = Vec::new();
    for (name, ()) in present(world, |found| is_event(found).then_some(())) {
        world.for_each_chunk(&DynamicQuery::new().read(&name), |chunk| {
            let ticks = chunk.field::<i64>(&name, "event.tick")?;
            let targets = chunk.field::<Entity>(&name, "event.target")?;
            let each = chunk.entities().iter().copied().zip(ticks.iter().zip(targets.iter()));
            all.extend(each.filter(|(_, (tick, _))| i128::from(*tick) <= now.into()));
            Ok(())
        })?;
    }
    let (mut past, mut due) = (Vec::new(), Vec::new());
    for (event, (tick, target)) in all {
        let is_due = i128::from(tick) == i128::from(now)
            && (target == Entity::NULL || world.contains(target));
        if is_due { &mut due } else { &mut past }.push(event);
    }
    Ok((past, due))
}

pub fn turn_over(world: &mut World, past: &[Entity], due: &[Entity]) -> Result {
    world.define(Definition::new(DUE).storage(swathe::component::StorageKind::Whole))?;
    world.insert_values(due, world.values(DUE, due.len())?)?;
    common::despawn(world, past)?;
    if past.is_empty() { Ok(()) } else { cut_loose_edges(world) }
}
