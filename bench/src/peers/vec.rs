//! The reference: no ECS, just one `Vec` per component and plain loops.

use std::any::Any;
use std::hint::black_box;

use super::{Peer, Persist, Step};
use crate::components::*;
use crate::kernels::{Kernel, consume, dispatch, over_slices};

#[derive(Default)]
struct Table {
    positions: Vec<Position>,
    velocities: Vec<Velocity>,
    accelerations: Vec<Acceleration>,
    lives: Vec<Life>,
    rotations: Vec<Rotation>,
    bots: Vec<Bot>,
}

impl Table {
    #[inline]
    fn push(&mut self, (position, velocity, acceleration, life): Body) {
        self.positions.push(position);
        self.velocities.push(velocity);
        self.accelerations.push(acceleration);
        self.lives.push(life);
    }

    fn copy_from(&mut self, other: &Self) {
        self.positions.clone_from(&other.positions);
        self.velocities.clone_from(&other.velocities);
        self.accelerations.clone_from(&other.accelerations);
        self.lives.clone_from(&other.lives);
    }

    fn column<C: Component>(&mut self) -> Option<&mut Vec<C>> {
        let Self { positions, velocities, accelerations, lives, rotations, bots } = self;
        let columns: [&mut dyn Any; 6] =
            [positions, velocities, accelerations, lives, rotations, bots];
        columns.into_iter().find_map(|column| column.downcast_mut())
    }
}

/// One table for each set of tags. An id is a row of the first.
pub struct Tables(Vec<Table>);

impl Peer for Tables {
    type Id = u32;

    fn new() -> Self {
        Self(vec![Table::default()])
    }

    #[inline]
    fn spawn(&mut self, body: Body) -> u32 {
        let table = &mut self.0[0];
        table.push(body);
        table.positions.len() as u32 - 1
    }

    fn spawn_batch(&mut self, bodies: impl ExactSizeIterator<Item = Body> + Clone) {
        let table = &mut self.0[0];
        table.positions.extend(bodies.clone().map(|body| body.0));
        table.velocities.extend(bodies.clone().map(|body| body.1));
        table.accelerations.extend(bodies.clone().map(|body| body.2));
        table.lives.extend(bodies.map(|body| body.3));
    }

    fn spawn_tagged(&mut self, body: Body, mask: usize) {
        self.0.resize_with(self.0.len().max(mask + 1), Table::default);
        self.0[mask].push(body);
    }

    fn despawn(&mut self, _: u32) -> Option<()> {
        None
    }

    /// Relies on being called for every row in order, as the workloads do.
    fn insert<C: Component>(&mut self, _: u32, component: C) {
        if let Some(column) = self.0[0].column() {
            column.push(component);
        }
    }

    fn remove<C: Component>(&mut self, _: u32) -> Option<()> {
        None
    }

    fn inspect<C: Component>(&mut self, visit: impl FnMut(&C)) {
        self.0.iter_mut().filter_map(Table::column).flat_map(|c| &*c).for_each(visit);
    }

    fn read_positions(&mut self, ids: &[u32]) -> u32 {
        let positions = &self.0[0].positions;
        ids.iter().fold(0, |sum, &id| consume(sum, positions[id as usize].value))
    }

    fn each_mover(&mut self, mut visit: impl FnMut(&mut Position, &mut Velocity)) {
        let table = &mut self.0[0];
        over_slices!(visit, &mut table.positions, &mut table.velocities);
    }

    /// A plain copy of the components, which is the yardstick for a hash too.
    fn persist(&mut self, operation: Persist) -> Option<Step<Self>> {
        let mut copy = Table::default();
        copy.copy_from(&self.0[0]);
        match operation {
            Persist::Snapshot | Persist::Hash => {
                Some(Box::new(move |peer| black_box(&mut copy).copy_from(&peer.0[0])))
            }
            Persist::Restore => Some(Box::new(move |peer| peer.0[0].copy_from(&copy))),
            Persist::Save | Persist::Load => None,
        }
    }

    fn touch_every_byte(&mut self) -> Option<Step<Self>> {
        Some(Box::new(|tables| {
            let table = &mut tables.0[0];
            table.positions.iter_mut().for_each(|position| position.value = -position.value);
            for (velocity, acceleration) in table.velocities.iter_mut().zip(&table.accelerations) {
                velocity.value += acceleration.value;
            }
            table
                .lives
                .iter_mut()
                .for_each(|life| *life = Life { age: -life.age, span: -life.span });
            table.rotations.iter_mut().for_each(|rotation| rotation.value = -rotation.value);
        }))
    }

    fn query(&mut self, kernel: Kernel) -> Step<Self> {
        macro_rules! system {
            ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {{
                // Slices as arguments tell the compiler that the columns do not overlap.
                fn run($($w: &mut [$W]),+ $(, $r: &[$R])*) {
                    over_slices!($f, $($w),+ $(, $r)*);
                }
                Box::new(|tables: &mut Self| {
                    for table in &mut tables.0 {
                        run($(&mut table.$w),+ $(, &table.$r)*);
                    }
                })
            }};
        }
        dispatch!(kernel, system)
    }
}
