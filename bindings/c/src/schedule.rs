//! Schedules of callbacks and ready systems.

use std::ffi::{c_char, c_void};
use std::sync::{Mutex, MutexGuard};

use swathe::Name;
use swathe::prelude::*;

use crate::commands::{Fault, SwatheCommands};
use crate::common::message;
use crate::pointers::{free, give, hold, one, text};
use crate::queries::{SwatheCallback, SwatheTerm, Visitor};
use crate::status::{Failure, Result, SWATHE_NOT_FOUND, SwatheStatus, answer, bad};
use crate::world::{SwatheWorld, open};

/// A list of systems. Its result is that of running them in order, though it uses every thread of its world.
pub struct SwatheSchedule(Mutex<Schedule>);

/// The pointer is null, or valid for `'a`.
unsafe fn list<'a>(schedule: *const SwatheSchedule) -> Result<MutexGuard<'a, Schedule>> {
    // SAFETY: the caller's promise is the same.
    hold(&unsafe { one(schedule, "schedule") }?.0, "schedule")
}

/// Makes an empty schedule.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_schedule_new(out: *mut *mut SwatheSchedule) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe {
        give(out, "out", || Ok(Box::into_raw(Box::new(SwatheSchedule(Mutex::default())))))
    })
}

/// Frees a schedule, which may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_schedule_free(schedule: *mut SwatheSchedule) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe { free(schedule, "schedule", |schedule| &schedule.0) })
}

/// Where a system's callback runs.
pub type SwatheThread = u32;
/// On several threads at once, each with other entities, and beside other systems.
pub const SWATHE_ANY_THREAD: SwatheThread = 0;
/// On the thread that runs the schedule, with no other system running. It is for touching the host's objects.
pub const SWATHE_THIS_THREAD: SwatheThread = 1;

/// Adds a system that calls `callback` for each chunk that the terms match. The terms are copied. `user` may be null, and has
/// to outlive the schedule's runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_schedule_add(
    schedule: *mut SwatheSchedule,
    name: *const c_char,
    thread: SwatheThread,
    terms: *const SwatheTerm,
    term_count: usize,
    callback: SwatheCallback,
    user: *mut c_void,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut schedule, name) =
            unsafe { (list(schedule)?, Name::from(text(name, "name")?.to_owned())) };
        // SAFETY: the header's contract.
        let visitor = unsafe { Visitor::new(name.clone(), terms, term_count, callback, user) }?;
        schedule.push(match thread {
            SWATHE_THIS_THREAD => {
                (move |world: &mut World| visitor.visit_all(world).map_err(unwrapped)).named(name)
            }
            SWATHE_ANY_THREAD => visitor.query.clone().system(name, move |chunk, time, queue| {
                let commands = SwatheCommands::default();
                let result = visitor.visit(chunk, time, &commands);
                if !commands.is_empty() {
                    queue.queue(|world| {
                        commands.apply(world);
                        Ok(())
                    });
                }
                result
            }),
            _ => return Err(bad(format!("{thread} is not a choice of thread"))),
        });
        Ok(())
    })
}

/// The schedule adds the system's name again.
fn unwrapped(error: swathe::Error) -> String {
    match error {
        swathe::Error::System { cause, .. } => message(&*cause),
        other => message(&other),
    }
}

/// Adds ready systems: `boids`, `motion`, `paths`, `combat`, `combat_with_paths`, `transforms`, `collision` or
/// `particles`. Each of `paths` and the two kinds of combat includes motion.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_schedule_add_ready(
    schedule: *mut SwatheSchedule,
    name: *const c_char,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut schedule, name) = unsafe { (list(schedule)?, text(name, "name")?) };
        schedule.push(
            swathe_sim::systems_named(name)
                .map_err(|error| Failure(SWATHE_NOT_FOUND, error.to_string()))?,
        );
        Ok(())
    })
}

/// Puts the systems that are added next in a stage, which goes last if it is new. A stage's commands are applied before the
/// next one starts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_schedule_stage(
    schedule: *mut SwatheSchedule,
    name: *const c_char,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut schedule, name) = unsafe { (list(schedule)?, text(name, "name")?) };
        *schedule = std::mem::take(&mut *schedule).stage(name.to_owned());
        Ok(())
    })
}

/// Runs one tick. If a system fails, the rest of its stage still runs, later stages do not, and the tick does not end. Which
/// entities that system had visited depends on the threads, so restore a snapshot if it matters. If a
/// command fails, the tick goes on, and that failure is returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_schedule_run(
    schedule: *mut SwatheSchedule,
    world: *mut SwatheWorld,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut schedule, mut world) = unsafe { (list(schedule)?, open(world)?) };
        let (ran, applied) = (schedule.run(&mut world), Fault::take(&mut world));
        ran?;
        applied
    })
}
