//! Worlds, their threads, and what sets up the ready systems.

use std::ffi::{c_char, c_void};
use std::sync::{Arc, Mutex, MutexGuard};

use swathe::ThreadPool;
use swathe::files::{Label, Scene};
use swathe::prelude::*;
use swathe_sim::path::Map;

use crate::pointers::{User, free, give, hold, many, one, text};
use crate::status::{Result, SwatheStatus, answer, bad};

/// Entities, their components, and resources. One call uses it at a time, from any thread.
pub struct SwatheWorld(Mutex<World>);

/// The pointer is null, or valid for `'a`.
pub unsafe fn open<'a>(world: *const SwatheWorld) -> Result<MutexGuard<'a, World>> {
    // SAFETY: the caller's promise is the same.
    hold(&unsafe { one(world, "world") }?.0, "world")
}

/// Makes an empty world whose ticks are a `rate`th of a second. It knows the components of the ready systems, and uses
/// every core.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_world_new(rate: u32, out: *mut *mut SwatheWorld) -> SwatheStatus {
    let make = || {
        let mut world = World::new();
        swathe_sim::register(&mut world)
            .and(world.register::<ChildOf>())
            .and(world.register::<Label>())?;
        world.insert_resource(
            (rate > 0).then(|| Time::fixed(rate)).ok_or_else(|| bad("`rate` is 0"))?,
        );
        Ok(Box::into_raw(Box::new(SwatheWorld(world.into()))))
    };
    // SAFETY: the header's contract.
    answer(|| unsafe { give(out, "out", make) })
}

/// Frees a world, which may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_world_free(world: *mut SwatheWorld) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe { free(world, "world", |world| &world.0) })
}

/// Gives a world threads of its own, from 1 to 1,024. No result depends on them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_set_threads(
    world: *mut SwatheWorld,
    threads: usize,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        unsafe { open(world) }?.set_executor(Executor::with_threads(threads)?);
        Ok(())
    })
}

/// One piece of Swathe's work.
pub type SwatheJob = unsafe extern "C" fn(context: *mut c_void, index: usize);

/// Calls `job(context, index)` for each index below `count`, in any order and on any threads, and returns when all are done.
/// A job may call this again, so a thread that waits has to take jobs meanwhile.
pub type SwatheParallelFor = Option<
    unsafe extern "C" fn(user: *mut c_void, count: usize, job: SwatheJob, context: *mut c_void),
>;

struct HostPool {
    threads: usize,
    run: unsafe extern "C" fn(*mut c_void, usize, SwatheJob, *mut c_void),
    user: User,
}

impl ThreadPool for HostPool {
    fn threads(&self) -> usize {
        self.threads
    }

    fn run(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        type Context<'a> = (usize, &'a (dyn Fn(usize) + Sync));
        unsafe extern "C" fn call(context: *mut c_void, index: usize) {
            // SAFETY: the host passes the context on, and only until its loop returns.
            let (count, job) = unsafe { *context.cast::<Context>() };
            (index < count).then(|| job(index));
        }
        // SAFETY: the host's function keeps to `SwatheParallelFor`, and jobs do not panic.
        unsafe {
            (self.run)(
                self.user.get(),
                count,
                call,
                std::ptr::from_mut::<Context>(&mut (count, job)).cast(),
            )
        }
    }
}

/// Has a world use the host's threads, of which `threads` can work at once. `user` may be null, and has to outlive that use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_set_pool(
    world: *mut SwatheWorld,
    threads: usize,
    run: SwatheParallelFor,
    user: *mut c_void,
) -> SwatheStatus {
    answer(|| {
        if !(1..=Executor::MAX_THREADS).contains(&threads) {
            return Err(bad(format!("`threads` is {threads}, and has to be from 1 to 1,024")));
        }
        let pool =
            HostPool { threads, run: run.ok_or_else(|| bad("`run` is null"))?, user: User(user) };
        // SAFETY: the header's contract.
        unsafe { open(world) }?.set_executor(Executor::with_pool(Arc::new(pool)));
        Ok(())
    })
}

/// Adds the entities of a scene in TOML, and replaces the resources that it has. This is how the ready systems are set up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_spawn_scene(
    world: *mut SwatheWorld,
    toml: *const c_char,
) -> SwatheStatus {
    // SAFETY: the header's contract.
    unsafe { swathe_spawn_scene_seeded(world, toml, 0) }
}

/// Like `swathe_spawn_scene`. The scene's random numbers follow from `seed` as well as from its own, so that replicates differ.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_spawn_scene_seeded(
    world: *mut SwatheWorld,
    toml: *const c_char,
    seed: u64,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut world, toml) = unsafe { (open(world)?, text(toml, "toml")?) };
        let scene = Scene::parse_for_run(Scene::text(toml.as_bytes())?, &world, seed)?;
        Ok(world.spawn_scene(&scene).map(drop)?)
    })
}

/// Sets the map for paths: `height` rows of `width` costs, with 0 for a wall. Its first corner is at `x` and `z`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_set_map(
    world: *mut SwatheWorld,
    costs: *const u8,
    width: u32,
    height: u32,
    x: f32,
    z: f32,
    cell_size: f32,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut world, costs) = unsafe {
            (open(world)?, many(costs, (width as usize).saturating_mul(height as usize), "costs")?)
        };
        world.insert_resource(
            Map::from_costs(width, height, costs)?.placed(Vec2::new(x, z), cell_size)?,
        );
        Ok(())
    })
}
