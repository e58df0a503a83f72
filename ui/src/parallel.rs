//! Spreading independent pieces of work over the processor's cores.

use std::ops::Range;
use std::thread;

/// `work` for each index, in order. Small amounts stay on the calling thread.
pub fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    const WORTH_A_THREAD: usize = 512;
    let run = |share: Range<usize>| share.map(&work).collect::<Vec<_>>();
    if count <= WORTH_A_THREAD {
        return run(0..count);
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let share_size = count.div_ceil(cores).max(WORTH_A_THREAD);
    let share = |start: usize| start..count.min(start + share_size);
    thread::scope(|scope| {
        let mut workers = Vec::new();
        for start in (0..count).step_by(share_size) {
            let worker = thread::Builder::new().spawn_scoped(scope, move || run(share(start)));
            workers.push((start, worker));
        }
        let mut results = Vec::with_capacity(count);
        for (start, worker) in workers {
            match worker.map(thread::ScopedJoinHandle::join) {
                Ok(Ok(part)) => results.extend(part),
                Ok(Err(panic)) => std::panic::resume_unwind(panic),
                // The system refused a thread, so this one does the share.
                Err(_) => results.extend(run(share(start))),
            }
        }
        results
    })
}
