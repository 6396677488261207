//! Keeps entities that are near in space near in memory, by sorting rows along a Z-order (Morton) curve.

use swathe::prelude::*;
use swathe::query::{QueryFilter, ReadOnlyData};

use super::sample::Sample;
use super::{Position, Transform};

/// The ticks from one sort to the next. Things seldom go far in a second.
const PERIOD: u64 = 64;

/// Sorts the entities that pass `F` by their [`Position`]s, or those that have none and no parent by their [`Transform`]s, once in
/// 64 ticks. The world needs a [`Time`].
///
/// Whatever looks at neighbours, or at a map under each entity, then finds its data in the cache. It changes the order of queries, as
/// [`World::sort_by_key`] does. It takes the whole world, so list it first.
///
/// ```
/// use swathe::prelude::*;
/// use swathe_sim::boids::{self, Boid, Flock};
/// use swathe_sim::spatial;
///
/// let (mut world, flock) = (World::new(), Flock::new(1000));
/// world.spawn_batch(flock.scatter(1000, 7));
/// world.insert_resource(flock);
/// world.insert_resource(Time::fixed(60));
/// Schedule::new().add((spatial::sort_by_place::<With<Boid>>(), boids::systems())).run(&mut world)?;
/// # Ok::<(), swathe::Error>(())
/// ```
pub fn sort_by_place<F: QueryFilter + ReadOnlyData + 'static>() -> Systems {
    sort_when_due::<F>.named("swathe::sort_by_place")
}

fn sort_when_due<F: QueryFilter + ReadOnlyData + 'static>(world: &mut World) -> swathe::Result {
    if !world.resource::<Time>()?.tick.is_multiple_of(PERIOD) {
        return Ok(());
    }
    sort::<Position, F>(world, |position| position.0)?;
    sort::<Transform, (F, Without<Position>, Without<ChildOf>)>(world, |own| own.translation)
}

fn sort<T: Component, F: QueryFilter + ReadOnlyData + 'static>(
    world: &mut World,
    place: impl Fn(&T) -> Vec3 + Sync,
) -> swathe::Result {
    let mut query = world.query_filtered::<&T, F>();
    let mut places = vec![Vec3::ZERO; query.len()];
    query.par_zip(&mut places, |component, _, copy| *copy = place(component));
    // A power of two seldom changes, so rows that have stayed in their cells keep their order.
    let spacing = Sample::of(places.len(), |number| places[number]).spacing;
    let scale = 0.5 / f32::from_bits(spacing.to_bits() & f32::INFINITY.to_bits());
    world.sort_by_key::<(&T, F), _>(|(component, _)| z_order(place(component) * scale))
}

/// The curve repeats every 2²¹ cells, and what is not finite is somewhere on it.
#[inline(always)]
fn z_order(cell: Vec3) -> u64 {
    let spread = |at: f32| {
        let bits = u64::from((at + 1_048_576.0) as i64 as u32 % (1 << 21));
        let bits = (bits | bits << 32) & 0x001f_0000_0000_ffff;
        let bits = (bits | bits << 16) & 0x001f_0000_ff00_00ff;
        let bits = (bits | bits << 8) & 0x100f_00f0_0f00_f00f;
        let bits = (bits | bits << 4) & 0x10c3_0c30_c30c_30c3;
        (bits | bits << 2) & 0x1249_2492_4924_9249
    };
    spread(cell.z) << 2 | spread(cell.y) << 1 | spread(cell.x)
}
