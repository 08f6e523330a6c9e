//! Runs closures on several threads.

mod work_queue;

use std::{panic, thread};

pub use self::work_queue::{WorkQueue, process_items_in_parallel};

/// Runs `background` on a scoped thread and `foreground` on the current thread, and returns both
/// results, without the startup cost of a thread pool. A panic in either closure is propagated.
pub fn join_scoped<A: Send, B>(
    background: impl FnOnce() -> A + Send,
    foreground: impl FnOnce() -> B,
) -> (A, B) {
    thread::scope(|scope| {
        let handle = scope.spawn(background);
        let foreground_result = foreground();
        let background_result =
            handle.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
        (background_result, foreground_result)
    })
}
