//! The threads that rapier steps on. There are as many as the world's executor has, and no result depends on their number.

use swathe::Executor;

/// Rapier's workers wait for one another, so they cannot share a pool with the systems that run beside the step.
#[derive(Default)]
pub struct Threads(#[cfg(feature = "parallel")] Option<rapier3d::rayon::ThreadPool>);

impl Threads {
    #[cfg(feature = "parallel")]
    pub fn run<T: Send>(&mut self, executor: &Executor, work: impl FnOnce() -> T + Send) -> T {
        let count = executor.threads();
        if self.0.as_ref().is_none_or(|pool| pool.current_num_threads() != count) {
            self.0 = rapier3d::rayon::ThreadPoolBuilder::new().num_threads(count).build().ok();
        }
        match &self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    #[cfg(not(feature = "parallel"))]
    pub fn run<T>(&mut self, _: &Executor, work: impl FnOnce() -> T) -> T {
        work()
    }
}
