//! Runs ranking work on the thread pool. For a small index, runs the work sequentially, because
//! thread startup would dominate the execution time.

use rayon::prelude::*;

use crate::index::Snapshot;

/// Runs `first` and `second`, concurrently unless `snapshot` is small.
pub fn join_in_parallel<A: Send, B: Send>(
    snapshot: &Snapshot,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if snapshot.is_small() { (first(), second()) } else { rayon::join(first, second) }
}

/// Applies `function` to each of `items`, concurrently unless `snapshot` is small.
pub fn map_in_parallel<T: Sync, R: Send>(
    snapshot: &Snapshot,
    items: &[T],
    function: impl Fn(&T) -> R + Send + Sync,
) -> Vec<R> {
    if snapshot.is_small() {
        items.iter().map(function).collect()
    } else {
        items.par_iter().with_max_len(1).map(function).collect()
    }
}
