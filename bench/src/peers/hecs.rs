//! `hecs`. It has no scheduler, and it finds changes by comparing with a stored copy.

use std::hint::black_box;

use bincode::Options;
use glam::{Affine3A, Quat, Vec3};
use hecs::serialize::column;
use hecs::{
    Archetype, ChangeTracker, ColumnBatchBuilder, ColumnBatchType, CommandBuffer, Entity,
    PreparedQuery, World,
};
use serde::de::SeqAccess;
use serde::ser::SerializeTuple;

use super::{Peer, Persist, Scenery, Step};
use crate::components::*;
use crate::kernels::{Kernel, consume, dispatch};
use crate::scenery;

pub struct Hecs {
    world: World,
    commands: CommandBuffer,
    /// By mesh and material.
    batches: Vec<Vec<(Affine3A, Entity)>>,
}

struct Pose(Vec3, Quat, Vec3);

struct Look {
    mesh: u32,
    material: u32,
    radius: f32,
}

impl Peer for Hecs {
    type Id = Entity;

    fn new() -> Self {
        Self { world: World::new(), commands: CommandBuffer::new(), batches: Vec::new() }
    }

    #[inline]
    fn spawn(&mut self, body: Body) -> Entity {
        self.world.spawn(body)
    }

    fn spawn_batch(&mut self, bodies: impl ExactSizeIterator<Item = Body> + Clone) {
        self.world.spawn_batch(bodies);
    }

    #[inline]
    fn despawn(&mut self, id: Entity) -> Option<()> {
        self.world.despawn(id).unwrap();
        Some(())
    }

    #[inline]
    fn insert<C: Component>(&mut self, id: Entity, component: C) {
        self.world.insert_one(id, component).unwrap();
    }

    #[inline]
    fn remove<C: Component>(&mut self, id: Entity) -> Option<()> {
        self.world.remove_one::<C>(id).unwrap();
        Some(())
    }

    fn inspect<C: Component>(&mut self, visit: impl FnMut(&C)) {
        self.world.query_mut::<&C>().into_iter().for_each(visit);
    }

    fn read_positions(&mut self, ids: &[Entity]) -> u32 {
        let view = self.world.view_mut::<&Position>();
        ids.iter().fold(0, |sum, &id| consume(sum, view.get(id).unwrap().value))
    }

    fn each_mover(&mut self, mut visit: impl FnMut(&mut Position, &mut Velocity)) {
        let movers = self.world.query_mut::<(&mut Position, &mut Velocity)>();
        movers.into_iter().for_each(|(position, velocity)| visit(position, velocity));
    }

    fn query(&mut self, kernel: Kernel) -> Step<Self> {
        macro_rules! system {
            ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {{
                let mut query = PreparedQuery::<($(&mut $W,)+ $(&$R,)*)>::new();
                Box::new(move |peer: &mut Self| {
                    let items = query.query_mut(&mut peer.world);
                    items.for_each(|($($w,)+ $($r,)*)| $f($($w),+ $(, $r)*));
                })
            }};
        }
        dispatch!(kernel, system)
    }

    fn read_changed(&mut self) -> Option<Step<Self, u32>> {
        let mut tracker = ChangeTracker::<Tracked>::new();
        Some(Box::new(move |peer| {
            let mut changes = tracker.track(&mut peer.world);
            changes.changed().fold(0, |sum, (_, _, tracked)| consume(sum, tracked.value))
        }))
    }

    /// Its column serialisation, with bincode's fixed-width numbers, into memory of the right size.
    fn persist(&mut self, operation: Persist) -> Option<Step<Self>> {
        let options = bincode::options().with_fixint_encoding();
        let save = move |world: &World, size| {
            let mut bytes = Vec::with_capacity(size);
            column::serialize(
                world,
                &mut Bodies,
                &mut bincode::Serializer::new(&mut bytes, options),
            )
            .unwrap();
            bytes
        };
        let bytes = save(&self.world, 0);
        match operation {
            Persist::Save => {
                Some(Box::new(move |peer| _ = black_box(save(&peer.world, bytes.len()))))
            }
            Persist::Load => Some(Box::new(move |peer| {
                peer.world = column::deserialize(
                    &mut Bodies,
                    &mut bincode::Deserializer::from_slice(&bytes, options),
                )
                .unwrap();
            })),
            _ => None,
        }
    }

    /// One pass that keeps each matrix, tests a ball against the planes, and pushes on a list by index.
    fn cull(&mut self, count: usize) -> Option<Scenery<Self>> {
        self.world.spawn_batch((0..count).map(|index| {
            let ((translation, rotation, scale), (mesh, material)) =
                (scenery::pose(index, 100.0), scenery::look(index));
            (
                Pose(translation, rotation, scale),
                Affine3A::IDENTITY,
                Look { mesh, material, radius: scenery::RADIUS },
            )
        }));
        self.batches = vec![Vec::new(); scenery::MESHES * scenery::MATERIALS];
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| scenery::camera().row(row));
        let planes =
            [w + x, w - x, w + y, w - y, z, w - z].map(|plane| plane / plane.truncate().length());
        let work = move |peer: &mut Self| {
            peer.batches.iter_mut().for_each(Vec::clear);
            peer.world.query_mut::<(Entity, &Pose, &mut Affine3A, &Look)>().into_iter().for_each(
                |(entity, pose, global, look)| {
                    *global = Affine3A::from_scale_rotation_translation(pose.2, pose.1, pose.0);
                    let (centre, radius) =
                        (global.translation.extend(1.0), look.radius * pose.2.max_element());
                    if planes.iter().all(|plane| plane.dot(centre) >= -radius) {
                        peer.batches
                            [look.mesh as usize * scenery::MATERIALS + look.material as usize]
                            .push((*global, entity));
                    }
                },
            );
        };
        Some(Scenery {
            drift: |peer| {
                peer.world
                    .query_mut::<&mut Pose>()
                    .into_iter()
                    .for_each(|pose| pose.0 += scenery::DRIFT)
            },
            work: Box::new(work),
            digest: |peer| {
                scenery::digest(
                    peer.batches.iter().flatten().map(|instance| scenery::columns(instance.0)),
                )
            },
        })
    }

    fn spawn_deferred(
        &mut self,
        bodies: impl Iterator<Item = Body>,
        ids: &mut Vec<Entity>,
    ) -> Option<()> {
        for body in bodies {
            let id = self.world.reserve_entity();
            self.commands.insert(id, body);
            ids.push(id);
        }
        self.commands.run_on(&mut self.world);
        Some(())
    }

    fn despawn_deferred(&mut self, ids: &[Entity]) -> Option<()> {
        ids.iter().for_each(|&id| self.commands.despawn(id));
        self.commands.run_on(&mut self.world);
        Some(())
    }
}

/// Serialises a world whose entities are all a [`Body`].
struct Bodies;

impl column::SerializeContext for Bodies {
    fn component_count(&self, _: &Archetype) -> usize {
        4
    }

    fn serialize_component_ids<S: SerializeTuple>(
        &mut self,
        _: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        (0..4u8).try_for_each(|id| out.serialize_element(&id))?;
        out.end()
    }

    fn serialize_components<S: SerializeTuple>(
        &mut self,
        archetype: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        column::try_serialize::<Position, _>(archetype, &mut out)?;
        column::try_serialize::<Velocity, _>(archetype, &mut out)?;
        column::try_serialize::<Acceleration, _>(archetype, &mut out)?;
        column::try_serialize::<Life, _>(archetype, &mut out)?;
        out.end()
    }
}

impl column::DeserializeContext for Bodies {
    fn deserialize_component_ids<'de, A: SeqAccess<'de>>(
        &mut self,
        mut ids: A,
    ) -> Result<ColumnBatchType, A::Error> {
        while ids.next_element::<u8>()?.is_some() {}
        let mut types = ColumnBatchType::new();
        types.add::<Position>().add::<Velocity>().add::<Acceleration>().add::<Life>();
        Ok(types)
    }

    fn deserialize_components<'de, A: SeqAccess<'de>>(
        &mut self,
        count: u32,
        mut columns: A,
        batch: &mut ColumnBatchBuilder,
    ) -> Result<(), A::Error> {
        column::deserialize_column::<Position, _>(count, &mut columns, batch)?;
        column::deserialize_column::<Velocity, _>(count, &mut columns, batch)?;
        column::deserialize_column::<Acceleration, _>(count, &mut columns, batch)?;
        column::deserialize_column::<Life, _>(count, &mut columns, batch)
    }
}
