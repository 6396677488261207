//! The native class that the add-on's nodes extend.

use std::collections::HashMap;

use godot::prelude::*;
use swathe::prelude::{Entity, Executor, Time, Value, Vec2, Vec3};
use swathe::query::DynamicQuery;
use swathe::rollback::Snapshot;
use swathe_sim::Ray;
use swathe_sim::boids::Flock;
use swathe_sim::motion::{Heading, Position, Velocity};
use swathe_sim::path::Map;

use crate::Result;
use crate::columns::{self, Column, entities, entity, split};
use crate::common::{self, message};
use crate::draw::{self, Shape, Share, View};
use crate::search::{self, Nearby};
use crate::simulation::{self, Simulation, Unscanned};

/// The most entities in one spawn. Running out of memory would end the process, so a slip must not get that far.
const MOST: i64 = 1 << 24;

/// The state of a `SwatheWorld` at one moment, from [method SwatheCore.snapshot].
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
struct SwatheSnapshot {
    state: Snapshot,
    kind: String,
    /// The node that took it, and that node's ties.
    source: InstanceId,
    ties: Variant,
}

/// Entities and their components. Add a `SwatheFlock`, a `SwatheCrowd` or a `SwatheWorld`, which also tick and draw.
///
/// A call that fails logs an error, changes nothing, and returns false or something empty.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
struct SwatheCore {
    simulation: Simulation,
    nearby: Nearby,
    shapes: Vec<Shape>,
    shares: Vec<Share>,
    buffers: Vec<PackedFloat32Array>,
    last_error: String,
    /// What last went wrong in each thing that is done every frame.
    standing: HashMap<&'static str, String>,
    base: Base<Node3D>,
}

fn ours(vector: Vector3) -> Vec3 {
    vector.to_array().into()
}

fn theirs(vector: Vec3) -> Vector3 {
    Vector3::from_array(vector.to_array())
}

fn counted(count: i64) -> Result<usize> {
    match count {
        0..=MOST => Ok(count as usize),
        _ => Err(format!("the count is {count}, and has to be from 0 to {MOST}").into()),
    }
}

impl SwatheCore {
    fn attempt<T: Default>(&mut self, what: &str, work: impl FnOnce(&mut Self) -> Result<T>) -> T {
        work(self).unwrap_or_else(|error| {
            self.last_error = format!("{what}: {}", message(&*error));
            godot_error!("Swathe, in {}: {}", self.base().get_name(), self.last_error);
            T::default()
        })
    }

    fn change(&mut self, what: &str, work: impl FnOnce(&mut swathe::World) -> Result) -> bool {
        self.attempt(what, |node| work(&mut node.simulation.world).map(|()| true))
    }

    /// Logs a failure, unless it is the same as in the frame before.
    fn report_once(&mut self, what: &'static str, outcome: Result) {
        match outcome.map_err(|error| message(&*error)) {
            Ok(()) => drop(self.standing.remove(what)),
            Err(error) if self.standing.get(what) == Some(&error) => {}
            Err(error) => {
                self.standing.insert(what, error.clone());
                self.attempt::<()>(what, |_| Err(error.into()));
            }
        }
    }

    fn living(&self, ids: &PackedInt64Array) -> Result<Vec<Entity>> {
        let all = entities(ids)?;
        common::check_alive(&self.simulation.world, &all)?;
        Ok(all)
    }

    /// Tells the node's script, if it has one, that the state is another now.
    fn replaced(&mut self, ties: Variant) {
        _ = self.base_mut().try_call("_swathe_replaced", &[ties]);
    }

    /// The add-on's class that the node's script is, or extends.
    fn kind(&mut self) -> String {
        let named = self.base_mut().try_call("_swathe_kind", &[]);
        named.map_or_else(|_| "SwatheCore".into(), |name| name.to_string())
    }
}

#[godot_api]
impl SwatheCore {
    /// Adds a component, as in `define("Fuse", {"left": TYPE_FLOAT})`. One without fields is a tag.
    #[func]
    fn define(&mut self, component: String, fields: AnyDictionary) -> bool {
        self.change("define", |world| Ok(world.define(columns::definition(&component, &fields)?)?))
    }

    /// Makes entities with just these components, and returns their ids. A key is a component or one of its fields. A
    /// value is an array with an item for each entity, one item for all, or a dictionary of fields.
    #[func]
    fn spawn(&mut self, count: i64, components: AnyDictionary) -> PackedInt64Array {
        self.nearby.forget();
        self.attempt("spawn", |node| {
            let world = &mut node.simulation.world;
            match columns::bundle(world, &components, counted(count)?)? {
                lists if lists.is_empty() => Err("an entity needs at least one component".into()),
                lists => Ok(columns::ids(world.spawn_values(lists)?)),
            }
        })
    }

    /// Ends entities, without the signal `died`.
    #[func]
    fn despawn(&mut self, ids: PackedInt64Array) -> bool {
        self.attempt("despawn", |node| {
            let entities = node.living(&ids)?;
            common::despawn(&mut node.simulation.world, &entities)?;
            Ok(true)
        })
    }

    /// Gives entities components, or replaces them whole. They are written as for [method spawn].
    #[func]
    fn insert(&mut self, ids: PackedInt64Array, components: AnyDictionary) -> bool {
        self.nearby.forget();
        self.attempt("insert", |node| {
            let (entities, world) = (node.living(&ids)?, &mut node.simulation.world);
            for values in columns::bundle(world, &components, entities.len())? {
                world.insert_values(&entities, values)?;
            }
            Ok(true)
        })
    }

    /// Takes a component from each entity that has it.
    #[func]
    fn remove(&mut self, ids: PackedInt64Array, component: String) -> bool {
        self.nearby.forget();
        self.attempt("remove", |node| {
            let (entities, world) = (node.living(&ids)?, &mut node.simulation.world);
            common::remove(world, &entities, &component)?;
            Ok(true)
        })
    }

    /// Returns a field of each entity as a packed array, as in `read(ids, "Health.now")`. It is null after an error.
    #[func]
    fn read(&mut self, ids: PackedInt64Array, field: String) -> Variant {
        self.attempt("read", |node| {
            let world = &node.simulation.world;
            Column::named(world, &field)?.read(world, &node.living(&ids)?)
        })
    }

    /// Sets a field of each entity, from an array or from one value for all.
    #[func]
    fn write(&mut self, ids: PackedInt64Array, field: String, values: Variant) -> bool {
        if split(&field).0.ends_with("Position") {
            self.nearby.forget();
        }
        self.attempt("write", |node| {
            let (entities, world) = (node.living(&ids)?, &mut node.simulation.world);
            Column::named(world, &field)?.write(world, &entities, &values).map(|()| true)
        })
    }

    /// The entities that have all of some components, and none of some others.
    #[func]
    fn find(
        &mut self,
        with: PackedStringArray,
        #[opt(default = &PackedStringArray::new())] without: PackedStringArray,
    ) -> PackedInt64Array {
        let query =
            with.as_slice().iter().fold(DynamicQuery::new(), |query, name| query.with(name));
        let query = without.as_slice().iter().fold(query, |query, name| query.without(name));
        self.attempt("find", |node| {
            let mut found = Vec::new();
            node.simulation.world.for_each_chunk(&query, |chunk| {
                found.extend_from_slice(chunk.entities());
                Ok(())
            })?;
            Ok(columns::ids(found))
        })
    }

    /// Those of some entities that are alive and have a component, in the same order.
    #[func]
    fn having(&mut self, ids: PackedInt64Array, component: String) -> PackedInt64Array {
        self.attempt("having", |node| {
            let world = &node.simulation.world;
            let wanted = world.descriptor(&component)?.name();
            let has = |&entity: &Entity| common::has(world, entity, wanted);
            Ok(columns::ids(entities(&ids)?.into_iter().filter(has)))
        })
    }

    /// Whether an id is that of a living entity.
    #[func]
    fn contains(&self, id: i64) -> bool {
        entity(id).is_ok_and(|entity| self.simulation.world.contains(entity))
    }

    /// The entities whose positions are at most `radius` from a point, nearest first. Goals are left out.
    #[func]
    fn within(&mut self, center: Vector3, radius: f32) -> PackedInt64Array {
        self.attempt("within", |node| {
            node.nearby.within(&mut node.simulation.world, ours(center), radius).map(columns::ids)
        })
    }

    /// The first entity whose mesh's box lies on the way between two points, as `id`, `position` and `distance`. The
    /// dictionary is empty if there is none.
    #[func]
    fn cast_ray(&mut self, from: Vector3, to: Vector3) -> VarDictionary {
        self.attempt("cast_ray", |node| {
            let way = ours(to - from);
            let direction = way.try_normalize().ok_or("its ends have to be finite and apart")?;
            let ray = Ray { origin: ours(from), direction };
            let hit = search::cast(&mut node.simulation.world, &node.shapes, ray, way.length());
            Ok(hit.map_or_else(VarDictionary::new, |(entity, distance)| {
                vdict! { "id" => entity.to_bits() as i64, "position" => theirs(ray.at(distance)), "distance" => distance }
            }))
        })
    }

    /// Reads a number of a resource, such as `Flock.cohesion` or `Time.tick`.
    #[func]
    fn get_resource_field(&mut self, field: String) -> Variant {
        let (resource, path) = split(&field);
        self.attempt("get_resource_field", |node| {
            match node.simulation.world.get_resource_field(resource, path)? {
                Value::Int(number) => Ok((number as i64).to_variant()),
                Value::Float(number) => Ok(number.to_variant()),
                _ => Err(format!("`{field}` is not a number").into()),
            }
        })
    }

    /// Writes what [method get_resource_field] reads.
    #[func]
    fn set_resource_field(&mut self, field: String, value: Variant) -> bool {
        let (resource, path) = split(&field);
        self.change("set_resource_field", |world| {
            let number = value
                .try_to::<i64>()
                .map(Value::from)
                .or_else(|_| value.try_to::<f64>().map(Value::from));
            Ok(world.set_resource_field(
                resource,
                path,
                number.map_err(|_| format!("`{field}` takes a number"))?,
            )?)
        })
    }

    /// Sets the ground that agents walk on: rows along X, each of `width` costs, with 0 for a wall. `corner` has the
    /// least X and Z.
    #[func]
    fn set_map(
        &mut self,
        costs: PackedByteArray,
        width: i64,
        corner: Vector2,
        cell_size: f32,
    ) -> bool {
        self.change("set_map", |world| {
            let fits = |width: &u32| *width > 0 && costs.len().is_multiple_of(*width as usize);
            let width = u32::try_from(width).ok().filter(fits);
            let width = width.ok_or_else(|| {
                format!("{} costs do not make whole rows of that width", costs.len())
            })?;
            let map = Map::from_costs(width, costs.len() as u32 / width, costs.as_slice())?;
            world.insert_resource(map.placed(Vec2::new(corner.x, corner.y), cell_size)?);
            _ = world.remove_resource::<Unscanned>();
            Ok(())
        })
    }

    /// The cost of the ground at a point. It is 0 in a wall, off the map, and without one.
    #[func]
    fn get_cost(&self, point: Vector3) -> u8 {
        self.simulation
            .world
            .resource::<Map>()
            .map_or(Map::WALL, |map| map.cost(map.cell_at(ours(point))))
    }

    /// Copies the state, to [method restore] any number of times.
    #[func]
    fn snapshot(&mut self) -> Option<Gd<SwatheSnapshot>> {
        self.attempt("snapshot", |node| {
            let (state, kind) = (node.simulation.world.snapshot()?, node.kind());
            let ties = node.base_mut().try_call("_swathe_copy_ties", &[]).unwrap_or_default();
            let source = node.base().instance_id();
            Ok(Some(Gd::from_object(SwatheSnapshot { state, kind, source, ties })))
        })
    }

    /// Puts the state back, ids and ties and all. The same calls and ticks then give the same bits.
    #[func]
    fn restore(&mut self, snapshot: Option<Gd<SwatheSnapshot>>) -> bool {
        self.nearby.forget();
        let kind = self.kind();
        self.attempt("restore", |node| {
            let snapshot = snapshot.ok_or("the snapshot is null")?;
            let snapshot = snapshot.bind();
            simulation::check_kind("snapshot", &snapshot.kind, &kind)?;
            node.simulation.world.restore(&snapshot.state)?;
            let is_own = snapshot.source == node.base().instance_id();
            node.replaced(if is_own { snapshot.ties.clone() } else { Variant::nil() });
            Ok(true)
        })
    }

    /// A hash of the state, for finding desyncs.
    #[func]
    fn get_hash(&mut self) -> i64 {
        self.attempt("get_hash", |node| Ok(node.simulation.world.hash()? as i64))
    }

    /// The state as the bytes of a save.
    #[func]
    fn save_state(&mut self) -> PackedByteArray {
        let kind = self.kind();
        self.attempt("save_state", |node| Ok(node.simulation.save(kind)?.into()))
    }

    /// Replaces the state with that of [method save_state] in a node of the same kind. Define its components first.
    #[func]
    fn load_state(&mut self, bytes: PackedByteArray) -> bool {
        self.nearby.forget();
        let kind = self.kind();
        self.attempt("load_state", |node| {
            node.simulation.load(bytes.as_slice(), &kind)?;
            node.replaced(Variant::nil());
            Ok(true)
        })
    }

    /// The last error that was logged.
    #[func]
    fn get_last_error(&self) -> String {
        self.last_error.clone()
    }
}

/// For the add-on's scripts alone.
#[godot_api(secondary)]
impl SwatheCore {
    /// Returns the ids of those who died, and their places.
    #[func]
    fn _swathe_tick(&mut self) -> VarArray {
        self.nearby.forget();
        let outcome = self.simulation.tick();
        self.report_once("tick", outcome);
        let dead = self.attempt("tick", |node| node.simulation.bury());
        let places: PackedVector3Array = dead.iter().map(|dead| theirs(dead.1)).collect();
        varray![&columns::ids(dead.iter().map(|dead| dead.0)), &places]
    }

    /// Says that the present map only stands in until a scan.
    #[func]
    fn _swathe_call_map_blank(&mut self) {
        self.simulation.world.insert_resource(Unscanned);
    }

    /// Whether there is a map that was set or loaded.
    #[func]
    fn _swathe_has_own_map(&self) -> bool {
        let world = &self.simulation.world;
        world.resource::<Map>().is_ok() && world.resource::<Unscanned>().is_err()
    }

    #[func]
    fn _swathe_fail(&mut self, what: String, why: String) {
        self.attempt(&what, |_| Err(why.into()))
    }

    #[func]
    fn _swathe_set_threads(&mut self, threads: i64) -> bool {
        self.change("threads", |world| {
            let threads = usize::try_from(threads).map_err(|_| "it cannot be negative")?;
            world.set_executor(if threads == 0 {
                Executor::default()
            } else {
                Executor::with_threads(threads)?
            });
            Ok(())
        })
    }

    #[func]
    fn _swathe_set_rate(&mut self, rate: i64) -> bool {
        self.change("ticks_per_second", |world| {
            let rate = (1..=1000)
                .contains(&rate)
                .then_some(rate as u32)
                .ok_or("it has to be from 1 to 1000")?;
            world.resource_mut::<Time>()?.dt = Time::fixed(rate).dt;
            Ok(())
        })
    }

    #[func]
    fn _swathe_set_shapes(
        &mut self,
        boxes: Array<Aabb>,
        stretches: PackedVector3Array,
        lifts: PackedFloat32Array,
    ) {
        let shape = |((own, &stretch), &lift): ((Aabb, _), _)| {
            Shape::new([own.position, own.end()].map(ours), ours(stretch), lift)
        };
        self.shapes = boxes
            .iter_shared()
            .zip(stretches.as_slice())
            .zip(lifts.as_slice())
            .map(shape)
            .collect();
    }

    /// Returns for each mesh its buffer, the number of instances in use, and a box around those.
    #[func]
    fn _swathe_pack(
        &mut self,
        planes: Array<Plane>,
        lag: f32,
        colors: bool,
        hidden: PackedInt64Array,
    ) -> Array<VarArray> {
        let mut hidden: Vec<_> = hidden.as_slice().iter().map(|&id| id as u64).collect();
        hidden.sort_unstable();
        let planes = planes.iter_shared().map(|plane| (ours(plane.normal), plane.d)).collect();
        let view = View { planes, lag, colors, hidden };
        let outcome = draw::pack(&mut self.simulation.world, &self.shapes, &view, &mut self.shares);
        self.report_once("draw", outcome);

        let stride = view.stride();
        self.buffers.resize_with(self.shapes.len(), PackedFloat32Array::new);
        let totals: Vec<_> =
            (0..self.shapes.len()).map(|mesh| draw::total(&self.shares, mesh)).collect();
        for (buffer, (floats, _)) in self.buffers.iter_mut().zip(&totals) {
            let (used, room) = (floats / stride, buffer.len() / stride);
            // Godot uploads all of a buffer, and allocates anew when its size changes.
            if used > room || room > used * 2 + 64 || !buffer.len().is_multiple_of(stride) {
                buffer.resize((used + used / 8) * stride);
            }
        }
        let buffers = self.buffers.iter_mut().map(PackedFloat32Array::as_mut_slice).collect();
        draw::gather(self.simulation.world.executor(), &self.shares, buffers);
        let describe =
            |(buffer, (floats, [min, max])): (&PackedFloat32Array, (usize, [Vec3; 2]))| {
                let around = if floats > 0 {
                    Aabb::new(theirs(min), theirs(max - min))
                } else {
                    Aabb::default()
                };
                varray![buffer, (floats / stride) as i64, around]
            };
        self.buffers.iter().zip(totals).map(describe).collect()
    }

    /// The transform of an entity, or null if it is dead or has no position.
    #[func]
    fn _swathe_stance(&self, id: i64, lag: f32) -> Variant {
        let (world, entity) = (&self.simulation.world, entity(id).unwrap_or_default());
        let Ok(at) = world.get::<Position>(entity) else { return Variant::nil() };
        let velocity = world.get::<Velocity>(entity).ok().map(|velocity| *velocity);
        let [x, y, z] =
            draw::facing(velocity, world.get::<Heading>(entity).ok().map(|heading| *heading))
                .map(theirs);
        Transform3D::from_cols(x, y, z, theirs(at.0 - velocity.unwrap_or_default().0 * lag))
            .to_variant()
    }

    #[func]
    fn _swathe_flock_size(count: i64) -> f32 {
        Flock::new(count.max(0) as usize).size
    }

    /// Random components for boids, or none after an error.
    #[func]
    fn _swathe_scatter_boids(&mut self, count: i64, seed: i64) -> VarDictionary {
        self.attempt("add", |node| {
            let seed = node.simulation.random(seed).u32().into();
            let boids = node.simulation.world.resource::<Flock>()?.scatter(counted(count)?, seed);
            let (places, velocities): (Vec<_>, Vec<_>) =
                boids.map(|boid| (theirs(boid.0.0), theirs(boid.1.0))).unzip();
            let [places, velocities] = [places, velocities].map(PackedVector3Array::from);
            Ok(vdict! { "Position" => &places, "Velocity" => &velocities })
        })
    }

    /// Random components for agents, or none after an error.
    #[func]
    fn _swathe_scatter_agents(&mut self, count: i64, area: Rect2, seed: i64) -> VarDictionary {
        self.attempt("add", |node| {
            let corners = [area.position, area.end()].map(|corner| Vec3::new(corner.x, 0.0, corner.y));
            let (map, random) = (node.simulation.world.resource::<Map>().ok(), node.simulation.random(seed));
            let places = simulation::scatter(map, corners, counted(count)?, random);
            Ok(vdict! { "Position" => &places.into_iter().map(theirs).collect::<PackedVector3Array>() })
        })
    }
}
