//! A world with the systems, and short names for what tests do to it.

pub use swathe::prelude::*;
pub use swathe_rapier::*;
pub use swathe_sim::Ray;
pub use swathe_sim::spatial::{Position, Transform};

pub struct Sim {
    pub world: World,
    pub schedule: Schedule,
}

impl std::ops::Deref for Sim {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl std::ops::DerefMut for Sim {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Sim {
    pub fn with(systems: Systems) -> Self {
        let mut world = World::new();
        swathe_sim::register(&mut world).and(register(&mut world)).unwrap();
        world.register::<swathe::files::Label>().unwrap();
        world.set_executor(Executor::serial());
        world.insert_resource(Time::fixed(60));
        world.insert_resource(RapierContext::default());
        Self { world, schedule: Schedule::new().add(systems) }
    }

    pub fn new() -> Self {
        Self::with(systems())
    }

    pub fn weightless() -> Self {
        let mut sim = Self::new();
        sim.insert_resource(RapierConfiguration { gravity: Vec3::ZERO, ..Default::default() });
        sim
    }

    /// Its top is at a height of 0.
    pub fn floor(&mut self) -> Entity {
        self.spawn((Collider::cuboid(20.0, 0.5, 20.0), at(0.0, -0.5, 0.0)))
    }

    /// A dynamic cube whose sides are 1.
    pub fn cube(&mut self, x: f32, y: f32, z: f32) -> Entity {
        self.spawn((RigidBody::Dynamic, cube(), at(x, y, z)))
    }

    pub fn tick(&mut self) -> swathe::Result {
        self.schedule.run(&mut self.world)
    }

    pub fn ticks(&mut self, count: u32) {
        (0..count).for_each(|_| self.tick().unwrap());
    }

    /// Runs until a body sleeps.
    #[track_caller]
    pub fn settle(&mut self, body: Entity) {
        let sleeps =
            (0..600).any(|_| self.tick().map(|()| self.rapier().is_sleeping(body)).unwrap());
        assert!(sleeps, "{body} is still awake");
    }

    pub fn rapier(&self) -> &RapierContext {
        self.resource().unwrap()
    }

    pub fn place(&self, entity: Entity) -> Vec3 {
        swathe_sim::spatial::pose(&self.query_ref(), entity).position
    }

    pub fn put(&mut self, entity: Entity, components: impl Bundle) {
        self.insert(entity, components).unwrap();
    }

    pub fn edit<T: Component>(&mut self, entity: Entity, edit: impl FnOnce(&mut T)) {
        edit(&mut self.get_mut::<T>(entity).unwrap());
    }

    /// What a ray from above meets first.
    pub fn probe(&self, x: f32, z: f32) -> Option<Hit> {
        self.rapier().cast_ray(down(x, z), 1000.0, QueryFilter::default())
    }
}

pub fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_translation(Vec3::new(x, y, z))
}

pub fn cube() -> Collider {
    Collider::cuboid(0.5, 0.5, 0.5)
}

pub fn down(x: f32, z: f32) -> Ray {
    Ray { origin: Vec3::new(x, 100.0, z), direction: Vec3::NEG_Y }
}

pub fn about_z(angle: f32) -> Rot3 {
    Rot3::from_axis_angle(Vec3::Z, angle)
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: [f32; 3], within: f32) {
    assert!(found.distance(expected.into()) <= within, "{found} is not near {expected:?}");
}
