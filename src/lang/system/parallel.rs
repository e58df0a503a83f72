//! Runs blocking jobs side by side.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Enough to fill a network link without troubling a registry.
const MOST_THREADS: usize = 8;

/// `job` of each item, in the items' order.
pub fn map<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_on_threads(MOST_THREADS, items, job)
}

/// Like [`map`], for jobs that compute and do not wait.
pub fn map_on_cores<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    map_on_threads(cores, items, job)
}

pub fn map_on_threads<T: Sync, R: Send>(
    threads: usize,
    items: &[T],
    job: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indexes
            .map_while(|index| Some((index, job(items.get(index)?))))
            .collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let others: Vec<_> = (1..items.len().min(threads))
            // This thread works too, so every item is done even if no other thread can start.
            .map_while(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok())
            .collect();
        let mut results = work();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs two jobs at once, or in turn if no thread can start.
pub fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    std::thread::scope(|scope| {
        let other = std::thread::Builder::new().spawn_scoped(scope, &second);
        let first = first();
        match other {
            Ok(other) => (
                first,
                other.join().unwrap_or_else(|panic| resume_unwind(panic)),
            ),
            Err(_) => (first, second()),
        }
    })
}
