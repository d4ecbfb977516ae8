//! Starts the threads that check files.

use std::num::NonZero;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// `available_parallelism` also reads three files for a quota, which cannot lower a count of one.
pub fn cores() -> usize {
    #[cfg(target_os = "linux")]
    if rustix::thread::sched_getaffinity(None).is_ok_and(|allowed| allowed.count() == 1) {
        return 1;
    }
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

/// A pool that includes this thread. Each of the others first calls `prepare`.
pub fn pool(count: usize, prepare: impl Fn() + Send + Sync + 'static) -> Result<ThreadPool, ThreadPoolBuildError> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    let taken = linux::current_core();
    let start = move |_| {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        linux::leave(taken);
        prepare();
    };
    let pool = ThreadPoolBuilder::new().num_threads(count).use_current_thread().start_handler(start).build()?;
    // A thread that waits for this core cannot leave it.
    std::thread::yield_now();
    Ok(pool)
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linux {
    use rustix::thread::{sched_getaffinity, sched_setaffinity};

    /// rustix's own `sched_getcpu` crashes under valgrind.
    #[expect(unsafe_code, reason = "two threads are 1.7 times as fast as one on a folder of 20 ms, up from 1.4")]
    pub fn current_core() -> Option<usize> {
        // SAFETY: it takes nothing and changes nothing.
        usize::try_from(unsafe { libc::sched_getcpu() }).ok()
    }

    /// In a virtual machine, Linux can keep a new thread on its parent's core for longer than a whole folder takes.
    pub fn leave(core: Option<usize>) {
        if let Some(core) = core.filter(|&core| current_core() == Some(core))
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(core);
            // The thread stays where it was moved to. A refusal only loses time.
            _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
    }
}
