//! What the three bindings do alike. The C and Godot crates compile this file too. It lies here because Python's source
//! distribution takes no other binding's folder.

use swathe::{Entity, Error, Result, World};

/// Fails for the first entity that is not alive.
pub fn check_alive(world: &World, entities: &[Entity]) -> Result {
    match entities.iter().find(|&&entity| !world.contains(entity)) {
        Some(&dead) => world.components_of(dead).map(drop),
        None => Ok(()),
    }
}

/// Whether an entity is alive and has the component with this stable name.
pub fn has(world: &World, entity: Entity, component: &str) -> bool {
    world.components_of(entity).is_ok_and(|all| all.iter().any(|found| found.name() == component))
}

/// Skips the dead, since one may come twice, or go with its parent.
pub fn despawn(world: &mut World, entities: &[Entity]) -> Result {
    entities
        .iter()
        .try_for_each(|&entity| if world.contains(entity) { world.despawn(entity) } else { Ok(()) })
}

/// Skips the dead, and those that lack the component.
pub fn remove(world: &mut World, entities: &[Entity], component: &str) -> Result {
    world.descriptor(component)?;
    entities.iter().try_for_each(|&entity| match world.remove_by_name(entity, component) {
        Err(Error::MissingComponent { .. } | Error::NoSuchEntity { .. }) => Ok(()),
        other => other,
    })
}

fn named(entity: Entity) -> String {
    match entity {
        Entity::NULL => "the null id".into(),
        _ => format!(
            "the entity with the id {}",
            crate::Id::from_ne_bytes(entity.to_bits().to_ne_bytes())
        ),
    }
}

/// An error's message, with ids as the numbers that users hold, and without advice that is only for Rust.
pub fn message(error: &(dyn std::error::Error + 'static)) -> String {
    match error.downcast_ref() {
        Some(swathe_sim::Error::Entity { entity, reason }) => {
            return format!("{}: {reason}", named(*entity));
        }
        Some(swathe_sim::Error::World(inner)) => return message(inner),
        _ => {}
    }
    match error.downcast_ref() {
        Some(Error::NoSuchEntity { entity, .. }) => format!("{} is not alive", named(*entity)),
        Some(Error::MissingComponent { entity, component }) => {
            format!("{} has no `{component}`", named(*entity))
        }
        Some(Error::BadLink { relationship, source, target, reason }) => {
            let source =
                if *source == Entity::NULL { "a new entity".into() } else { named(*source) };
            format!("`{relationship}` from {source} to {} is refused: {reason}", named(*target))
        }
        Some(Error::Restricted { relationship, source, target }) => format!(
            "{} has to stay while {} has a `{relationship}` to it; remove that first",
            named(*target),
            named(*source)
        ),
        Some(Error::ReadOnly { component }) => {
            format!(
                "`{component}` is a relationship, and cannot be written in place; insert a new value"
            )
        }
        Some(Error::Aliasing { component, .. }) => {
            format!(
                "the query writes `{component}` and names it again; keep the term that writes, which can also read"
            )
        }
        Some(Error::DuplicateComponent { component, .. }) => {
            format!("`{component}` is given twice, and an entity has one of each component")
        }
        Some(Error::MissingResource { resource, system }) => {
            let user = system.as_ref().map(|system| format!(", which system `{system}` needs"));
            format!("the world has no resource `{resource}`{}", user.unwrap_or_default())
        }
        Some(Error::System { system, cause }) => {
            format!("system `{system}` failed: {}", message(&**cause))
        }
        _ => error.to_string(),
    }
}
