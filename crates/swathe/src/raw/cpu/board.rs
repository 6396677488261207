//! Hands the jobs of a parallel call to helper threads, which poll for the next call for a moment before they go back to their pool.
//!
//! A tick makes dozens of calls of well under a millisecond, and waking a thread for each would take much of that. The caller runs
//! every job that no helper has claimed, so it never waits for a thread to wake.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// How long a thread polls before it gives up its core.
const LINGER: Duration = Duration::from_micros(200);

type Job<'a> = dyn Fn(usize) + Sync + 'a;

thread_local! {
    /// The call whose job this thread is running.
    static RUNNING: RefCell<Option<Arc<Call>>> = const { RefCell::new(None) };
}

struct Call {
    /// Valid while `unfinished` is above 0.
    job: *const Job<'static>,
    claimed: Box<[AtomicBool]>,
    unfinished: AtomicUsize,
    caller: Thread,
    /// The call whose job made this one.
    parent: Option<Arc<Call>>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

// SAFETY: the pointer stands for a shared reference to something `Sync`.
unsafe impl Send for Call {}
// SAFETY: as for `Send`.
unsafe impl Sync for Call {}

impl Call {
    fn is_open(&self) -> bool {
        self.claimed.iter().any(|claimed| !claimed.load(Relaxed))
    }

    fn is_within(&self, outer: &Arc<Self>) -> bool {
        self.parent
            .as_ref()
            .is_some_and(|parent| Arc::ptr_eq(parent, outer) || parent.is_within(outer))
    }

    /// Runs the jobs that are left. A thread starts from its own seat, so that it tends to get the data that it had before.
    fn work(self: &Arc<Self>, seat: usize) {
        let (count, outer) = (self.claimed.len(), RUNNING.replace(Some(self.clone())));
        for index in (0..count).map(|step| (seat + step) % count) {
            if self.claimed[index].load(Relaxed) || self.claimed[index].swap(true, Relaxed) {
                continue;
            }
            // SAFETY: only this thread has claimed the index, so `unfinished` stays above 0 until it is lowered below.
            let ran = panic::catch_unwind(AssertUnwindSafe(|| unsafe { (*self.job)(index) }));
            if let Err(payload) = ran {
                // The destructor of a payload could panic too.
                std::mem::forget(lock(&self.panic).replace(payload));
            }
            if self.unfinished.fetch_sub(1, Release) == 1 {
                self.caller.unpark();
            }
        }
        RUNNING.set(outer);
    }
}

#[derive(Default)]
struct Posted {
    calls: Vec<Arc<Call>>,
    /// Those that have been asked for, and have not left.
    helpers: usize,
}

/// The calls that are under way on one pool.
#[derive(Default)]
pub struct Board {
    posted: Mutex<Posted>,
    /// Goes up with each call, so that polling takes no lock.
    posts: AtomicUsize,
}

/// Keeps the borrow of a job alive until its call is over, even in a panic.
struct Pending<'a>(&'a Board, &'a Arc<Call>);

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let Self(board, call) = *self;
        call.work(0);
        let is_over = || call.unfinished.load(Acquire) == 0;
        while !is_over() {
            let posts = board.posts.load(Relaxed);
            // A job from outside this call could need a lock that this thread holds, or take any time.
            let nested = lock(&board.posted).open(|other| other.is_within(call));
            match nested {
                Some(nested) => nested.work(0),
                None if poll(|| is_over() || board.posts.load(Relaxed) != posts) => {}
                None => thread::park_timeout(4 * LINGER),
            }
        }
        lock(&board.posted).calls.retain(|other| !Arc::ptr_eq(other, call));
    }
}

impl Posted {
    fn open(&self, wanted: impl Fn(&Call) -> bool) -> Option<Arc<Call>> {
        self.calls.iter().find(|call| wanted(call) && call.is_open()).cloned()
    }
}

impl Board {
    /// Calls `job` with each number below `count`, on up to `threads` threads, and passes on a panic. Each call of `summon` has to
    /// get some thread to call [`help`](Self::help), sooner or later.
    pub fn run(&self, count: usize, job: &Job, threads: usize, summon: impl Fn()) {
        let call = Arc::new(Call {
            // SAFETY: only the lifetime differs. `Pending` waits until `unfinished` is 0, and no thread has the call before that exists.
            job: unsafe { std::mem::transmute::<*const Job, *const Job<'static>>(job) },
            claimed: (0..count).map(|_| AtomicBool::new(false)).collect(),
            unfinished: count.into(),
            caller: thread::current(),
            parent: RUNNING.with_borrow(Clone::clone),
            panic: Mutex::default(),
        });
        let pending = Pending(self, &call);
        let missing = {
            let mut posted = lock(&self.posted);
            posted.calls.push(call.clone());
            let jobs: usize = posted.calls.iter().map(|call| call.claimed.len()).sum();
            let missing = jobs.min(threads).saturating_sub(1 + posted.helpers);
            posted.helpers += missing;
            missing
        };
        self.posts.fetch_add(1, Relaxed);
        (0..missing).for_each(|_| summon());
        drop(pending);
        if let Some(payload) = lock(&call.panic).take() {
            panic::resume_unwind(payload);
        }
    }

    /// Runs jobs until none has come for a while. After `stay`, it leaves as soon as there is none.
    pub fn help(&self, seat: usize, stay: Duration) {
        let (start, mut patient) = (Instant::now(), true);
        loop {
            let (posts, mut posted) = (self.posts.load(Relaxed), lock(&self.posted));
            let call = posted.open(|_| true);
            if call.is_none() && !patient {
                posted.helpers = posted.helpers.saturating_sub(1);
                return;
            }
            drop(posted);
            patient = match call {
                Some(call) => {
                    call.work(seat);
                    true
                }
                None => start.elapsed() < stay && poll(|| self.posts.load(Relaxed) != posts),
            };
        }
    }
}

/// Whether something comes true soon. Yielding lets a thread that has work run, if there are more threads than cores.
fn poll(holds: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < LINGER {
        for _ in 0..32 {
            if holds() {
                return true;
            }
            std::hint::spin_loop();
        }
        thread::yield_now();
    }
    false
}

/// No code that can panic runs under these locks.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
