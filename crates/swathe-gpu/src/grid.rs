//! Points sorted into cells on the device, so that a shader can find those near a place.

use std::marker::PhantomData;
use std::sync::{Arc, Weak};

use bytemuck::{Pod, Zeroable};
use swathe::device::Extent;
use swathe::prelude::*;
use swathe_sim::grid::Space;
use wgpu::BufferUsages as Usage;

use crate::column::rows_that_fit;
use crate::device::{GROUP, Job, READ, UNIFORM, WRITE};
use crate::error::Fault;
use crate::{Error, Gpu, Result};

/// As in the shader: the cells of a workgroup, and the most workgroups.
const TILE: usize = 8 * GROUP;
const TILES: usize = 4096;

/// What a shader that searches a grid binds, by the ends of their names.
pub const SEARCHED: [(&str, wgpu::BufferBindingType, &str); 4] = [
    ("cells", UNIFORM, "swathe_Cells"),
    ("starts", READ, "array<u32>"),
    ("points", READ, "array<vec4u>"),
    ("items", READ, "array<vec4u>"),
];

/// The WGSL of one search of a grid, by the starts of their names. The entity to pass over is told by its index, and by its
/// generation too if there is a function that gives that of a slot.
pub fn search(grid: &str, search: &str, generation: Option<&str>) -> String {
    let other = generation
        .map(|generation| format!(" || {generation}(at) != SEARCH.except.y"))
        .unwrap_or_default();
    include_str!("wgsl/search.wgsl")
        .replace("OTHER_GENERATION", &other)
        .replace("GRID", grid)
        .replace("SEARCH", search)
}

/// A neighbour grid whose points each carry a `T`, which may be `()`. One system [fills](crate::Compute::fills) it, and
/// later ones in the tick [search](crate::Compute::searches) it. Clones are the same grid.
///
/// It is no part of the world's state, so it is an error to search it in a later tick than it was filled in.
pub struct Grid<T = ()>(pub(crate) Arc<Settings>, PhantomData<fn(T)>);

pub struct Settings(Box<Ask>);

type Ask = dyn Fn(&World) -> Result<(Space<Vec3>, f32), Fault> + Send + Sync;

impl<T> Clone for Grid<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T> Grid<T> {
    /// One that finds what is within `radius`. For two dimensions, give a space that is thinner than that.
    pub fn new(space: Space<Vec3>, radius: f32) -> Self {
        Self::following(move |_| Ok((space, radius)))
    }

    /// One that asks for its space and its radius whenever it is filled.
    pub fn following(
        extent: impl Fn(&World) -> Result<(Space<Vec3>, f32), Fault> + Send + Sync + 'static,
    ) -> Self {
        Self(Settings(Box::new(extent)).into(), PhantomData)
    }
}

/// As in the shader, which says what each is.
#[derive(Pod, Zeroable, Clone, Copy)]
#[repr(C)]
pub struct Cells {
    low: [f32; 3],
    radius: f32,
    period: [f32; 3],
    points: u32,
    counts: [u32; 3],
    total: u32,
    scale: [f32; 3],
    item_size: u32,
    repeats: u32,
    axes: u32,
    padding: [u32; 2],
}

impl Settings {
    /// For some points, whose items each have `words`.
    pub fn cells(&self, world: &World, gpu: &Gpu, points: usize, words: usize) -> Result<Cells> {
        let (space, radius) = (self.0)(world).map_err(Error::callback)?;
        if !(1e-18..=1e18).contains(&radius) {
            return Err(Error::Invalid(format!(
                "the grid's radius is {radius}, and has to be from 1e-18 to 1e18"
            )));
        }
        let extent = Extent { min: space.min(), max: space.max(), wraps: space.wraps(), radius };
        Cells::new(gpu, Some(extent), 3, points, words)
    }
}

impl Cells {
    /// For some points, whose items each have `words`. With no extent the space is open, and sorting gives the cells their width.
    pub fn new(
        gpu: &Gpu,
        extent: Option<Extent>,
        axes: usize,
        points: usize,
        words: usize,
    ) -> Result<Self> {
        let item_size = words.div_ceil(4);
        let room = (gpu.binding_size() as usize / (16 * item_size.max(1)))
            .min(GROUP * gpu.limits().max_compute_workgroups_per_dimension as usize);
        if points > room {
            return Err(Error::Invalid(format!(
                "the grid has {points} points, and this device's limits allow {room}"
            )));
        }
        let (radius, sides) = (
            extent.map_or(0.0, |extent| extent.radius),
            extent.filter(|extent| extent.min.is_finite()),
        );
        let (low, size) =
            sides.map_or((Vec3::ZERO, Vec3::ONE), |sides| (sides.min, sides.max - sides.min));
        // A cell is a little wider than the radius, so that a search seldom meets more than three along an axis.
        let mut counts = size.to_array().map(|side| match sides {
            Some(_) => ((side / radius / (1.0001 + side / radius * 1e-6)) as u32).clamp(1, 1 << 18),
            None => {
                (1..).find(|count: &u32| count.pow(axes as u32) as usize >= points).unwrap_or(1)
            }
        });
        counts[axes..].fill(1);
        let most = (4 * points).clamp(4096, TILE * TILES).min(rows_that_fit(gpu, 1)) - 2;
        while counts.iter().map(|&count| u64::from(count)).product::<u64>() > most as u64 {
            let widest = counts.iter_mut().max().expect("there are axes");
            *widest -= widest.div_ceil(8);
        }
        let wraps = sides.is_some_and(|sides| sides.wraps);
        let scale = match (extent, sides) {
            (_, Some(_)) => Vec3::from(counts.map(|count| count as f32)) / size,
            (Some(_), None) => Vec3::splat(0.9999 / radius),
            (None, None) => Vec3::ONE,
        };
        Ok(Self {
            low: low.into(),
            radius,
            period: if wraps { size.into() } else { [0.0; 3] },
            points: points as u32,
            counts,
            total: counts.iter().product(),
            scale: scale.into(),
            item_size: item_size as u32,
            repeats: (wraps || sides.is_none()).into(),
            axes: axes as u32,
            padding: [0; 2],
        })
    }
}

/// The buffers of a grid, in the order in which they are bound for sorting.
#[derive(Clone)]
pub struct Buffers([wgpu::Buffer; 7]);

impl Buffers {
    /// With room for `cells`. It keeps those of the old ones that are large enough.
    pub fn fit(gpu: &Gpu, old: Option<Self>, cells: &Cells) -> Result<Self> {
        let mut old = old.map(|old| old.0.map(Some)).unwrap_or_default();
        let (points, items) = (
            16 * u64::from(cells.points),
            16 * u64::from(cells.points) * u64::from(cells.item_size),
        );
        let sizes = [
            size_of::<Cells>() as u64,
            points,
            items,
            4 * u64::from(cells.total + 2),
            4 * TILES as u64 + points / 2,
            points,
            items,
        ];
        for (place, (room, size)) in old.iter_mut().zip(sizes).enumerate() {
            gpu.fit(
                room,
                size,
                if place == 0 { Usage::UNIFORM | Usage::STORAGE } else { Usage::STORAGE },
            )?;
        }
        Ok(Self(old.map(|buffer| buffer.expect("it was fitted"))))
    }

    /// What a system that fills it binds.
    pub fn filled(&self) -> [&wgpu::Buffer; 3] {
        [0, 1, 2].map(|place| &self.0[place])
    }

    /// What a system that searches it binds.
    pub fn searched(&self) -> [&wgpu::Buffer; 4] {
        [0, 3, 5, 6].map(|place| &self.0[place])
    }

    /// Precedes the jobs of [`sort`](Self::sort).
    pub fn clear(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.clear_buffer(&self.0[3], 0, None);
    }

    pub fn sort(&self, gpu: &Gpu, cells: &Cells) -> Result<Vec<Job>> {
        const SOURCE: &str =
            concat!(include_str!("wgsl/cells.wgsl"), include_str!("wgsl/sort.wgsl"));
        gpu.queue.write_buffer(&self.0[0], 0, bytemuck::bytes_of(cells));
        let (points, tiles) =
            ((cells.points as usize).div_ceil(GROUP), (cells.total as usize + 1).div_ceil(TILE));
        let passes = [
            ("count_points", points),
            ("sum_tiles", tiles),
            ("find_starts", tiles),
            ("list_rows", points),
            ("merge_0", points),
            ("merge_1", points),
            ("merge_2", points),
            ("merge_3", points),
            ("merge_4", points),
            ("place_points", points),
        ];
        let bindings = self.0.each_ref().map(wgpu::Buffer::as_entire_binding);
        let job = |(entry, groups)| {
            let pipeline =
                gpu.pass(SOURCE, entry, &[UNIFORM, READ, READ, WRITE, WRITE, WRITE, WRITE])?;
            Ok(Job::new(gpu, &pipeline, &bindings, groups))
        };
        let measure = (cells.radius == 0.0 && cells.points > 0).then(|| {
            let source =
                concat!(include_str!("wgsl/cells.wgsl"), include_str!("wgsl/spacing.wgsl"));
            Ok(Job::new(
                gpu,
                &gpu.pass(source, "measure_cells", &[WRITE, READ])?,
                &bindings[..2],
                1,
            ))
        });
        measure.into_iter().chain(passes.into_iter().map(job)).collect()
    }
}

/// The grids that a world has filled, each with its device and its tick.
#[derive(Resource, Default)]
#[resource(name = "swathe::Grids", transient)]
pub struct Grids(Vec<(Weak<Settings>, Gpu, Buffers, Option<u64>)>);

fn tick(world: &World) -> Option<u64> {
    world.resource::<Time>().ok().map(|time| time.tick)
}

impl Grids {
    /// Takes a grid out of a world, with room for `cells`. It counts as unfilled until it is put back.
    pub fn take(
        world: &mut World,
        gpu: &Gpu,
        grid: &Arc<Settings>,
        cells: &Cells,
    ) -> Result<Buffers> {
        let mut old = None;
        if let Ok(Self(all)) = world.resource_mut() {
            all.retain(|known| known.0.strong_count() > 0 && known.1 == *gpu);
            all.extract_if(.., |known| known.0.as_ptr() == Arc::as_ptr(grid))
                .for_each(|known| old = Some(known.2));
        }
        Buffers::fit(gpu, old, cells)
    }

    pub fn put(world: &mut World, gpu: &Gpu, grid: &Arc<Settings>, buffers: Buffers) {
        let mut all = world.remove_resource::<Self>().unwrap_or_default();
        all.0.push((Arc::downgrade(grid), gpu.clone(), buffers, tick(world)));
        world.insert_resource(all);
    }

    pub fn get(world: &World, gpu: &Gpu, grid: &Arc<Settings>) -> Result<Buffers> {
        let mut all = world.resource::<Self>().into_iter().flat_map(|all| &all.0);
        let found = all.find(|known| {
            known.0.as_ptr() == Arc::as_ptr(grid) && known.1 == *gpu && known.3 == tick(world)
        });
        found.map(|known| known.2.clone()).ok_or_else(|| {
            Error::Invalid("it searches a grid that no system has filled in this tick".into())
        })
    }
}
