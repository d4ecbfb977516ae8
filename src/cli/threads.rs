//! Starts the threads that check files.

use std::num::NonZero;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
#[cfg(target_os = "linux")]
use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity};

/// `available_parallelism` also reads three files for a quota, which cannot lower a count of one.
pub fn cores() -> usize {
    #[cfg(target_os = "linux")]
    if sched_getaffinity(None).is_ok_and(|allowed| allowed.count() == 1) {
        return 1;
    }
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

/// A pool that includes this thread. Each of the others first calls `prepare`.
pub fn pool(count: usize, prepare: impl Fn() + Send + Sync + 'static) -> Result<ThreadPool, ThreadPoolBuildError> {
    #[cfg(target_os = "linux")]
    let taken = sched_getcpu();
    let start = move |_| {
        #[cfg(target_os = "linux")]
        leave(taken);
        prepare();
    };
    let pool = ThreadPoolBuilder::new().num_threads(count).use_current_thread().start_handler(start).build()?;
    // A thread that waits for this core cannot leave it.
    std::thread::yield_now();
    Ok(pool)
}

/// In a virtual machine, Linux can keep a new thread on its parent's core for longer than a whole folder takes.
#[cfg(target_os = "linux")]
fn leave(core: usize) {
    let Ok(allowed) = sched_getaffinity(None) else { return };
    if sched_getcpu() == core {
        let mut others = allowed;
        others.unset(core);
        // The thread stays where it was moved to. A refusal only loses time.
        _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
    }
}
