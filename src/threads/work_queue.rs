//! Distributes items among threads that each accumulate their own output.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

/// The minimum number of files per thread. Smaller workloads do not amortize the cost of a thread
/// and an extra part.
const MIN_FILES_PER_THREAD: usize = 8;
/// The bounds of the divisor that converts a total memory limit to a per-thread limit. The lower
/// bound prevents one thread from using the entire limit; the upper bound prevents very small
/// parts, which would slow every query.
const MIN_LIMIT_DIVISOR: usize = 4;
const MAX_LIMIT_DIVISOR: usize = 32;

/// A slice from which several threads take one item at a time.
pub struct WorkQueue<'a, T> {
    items: &'a [T],
    next_index: AtomicUsize,
    thread_count: usize,
}

impl<'a, T> WorkQueue<'a, T> {
    fn new(items: &'a [T], thread_count: usize) -> Self {
        Self { items, next_index: AtomicUsize::new(0), thread_count }
    }

    /// Returns the total number of items, including dequeued items.
    pub fn item_count(&self) -> usize {
        self.items.len()
    }

    /// Returns the per-thread portion of `total_limit`.
    pub fn compute_per_thread_limit(&self, total_limit: usize) -> usize {
        total_limit / self.thread_count.clamp(MIN_LIMIT_DIVISOR, MAX_LIMIT_DIVISOR)
    }

    /// Dequeues the next item and returns the item's index and a reference, or `None` if the queue
    /// is empty.
    pub fn take_next_item(&self) -> Option<(usize, &'a T)> {
        let index = self.next_index.fetch_add(1, Ordering::Relaxed);
        Some((index, self.items.get(index)?))
    }
}

/// Runs `worker` on each of several threads, with a shared queue of `items`, and returns each
/// thread's result. A small input is processed on the calling thread.
pub fn process_items_in_parallel<T: Sync, R: Send, E: Send>(
    items: &[T],
    worker: impl Fn(&WorkQueue<T>) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    if items.len() <= MIN_FILES_PER_THREAD {
        return Ok(vec![worker(&WorkQueue::new(items, 1))?]);
    }
    let thread_count = items.len().div_ceil(MIN_FILES_PER_THREAD).min(rayon::current_num_threads());
    let queue = WorkQueue::new(items, thread_count);
    (0..thread_count).into_par_iter().with_max_len(1).map(|_| worker(&queue)).collect()
}
