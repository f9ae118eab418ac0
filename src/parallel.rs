//! Work on many threads with results in order and memory bounded.

use std::num::NonZero;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use crate::error::{Flow, Halt, Result};

/// Results of one job that may wait for the consumer.
const BACKLOG: usize = 2;

/// Workers evaluate expressions, which recurse as deep as they nest.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// The number of threads to use when the user names none.
pub(crate) fn available_threads() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Runs every job and hands the results to `consume`, on this thread, in the order of the jobs.
///
/// Each thread calls `worker` once and gives its jobs to the closure it gets; a job may emit any
/// number of results. At most `2 * threads` jobs are ahead of the consumer. An error takes its
/// place in the order, and an error or an early end stops the workers. With one thread,
/// everything runs on the caller's.
pub(crate) fn ordered<Job, Out, Work>(
    threads: usize,
    mut jobs: impl Iterator<Item = Result<Job>> + Send,
    worker: impl Fn() -> Work + Sync,
    mut consume: impl FnMut(Out) -> Flow,
) -> Flow
where
    Out: Send,
    Work: FnMut(Job, &mut dyn FnMut(Out) -> Flow) -> Flow,
{
    if threads <= 1 {
        let mut work = worker();
        return jobs.try_for_each(|job| work(job?, &mut consume));
    }
    let (announce, order) = sync_channel::<Receiver<Result<Out>>>(2 * threads);
    let queue = Mutex::new(Some((jobs, announce)));
    // Taking a job and announcing its channel under one lock is what fixes the order.
    let take = || {
        let mut queue = queue.lock().ok()?;
        let (mut jobs, announce) = queue.take()?;
        let (results, receiver) = sync_channel(BACKLOG);
        announce.send(receiver).ok()?;
        let job = jobs.next()?;
        *queue = job.is_ok().then_some((jobs, announce));
        Some((job, results))
    };
    let run = || {
        let mut work = worker();
        while let Some((job, results)) = take() {
            let mut emit = |out| results.send(Ok(out)).map_err(|_| Halt::Enough);
            match job.map_err(Halt::from).and_then(|job| work(job, &mut emit)) {
                Err(Halt::Failed(error)) => drop(results.send(Err(error))),
                Ok(()) | Err(Halt::Enough) => {}
            }
        }
    };
    /// Closes the queue when a worker unwinds, so that the consumer does not wait for ever.
    struct CloseOnPanic<'a, T>(&'a Mutex<Option<T>>);
    impl<T> Drop for CloseOnPanic<'_, T> {
        fn drop(&mut self) {
            if thread::panicking() {
                self.0.lock().unwrap_or_else(|e| e.into_inner()).take();
            }
        }
    }
    thread::scope(|scope| {
        let (order, mut workers) = (order, Vec::new());
        for _ in 0..threads {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            workers.push(builder.spawn_scoped(scope, || {
                let _guard = CloseOnPanic(&queue);
                run();
            })?);
        }
        let flow = order.into_iter().flatten().try_for_each(|out| consume(out?));
        // The scope alone does not wait for a thread to exit, and only then can the next run's
        // threads reuse its heap.
        for worker in workers {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        flow
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::{Error, halted};

    fn doubled(threads: usize, fail_at: u32, stop_at: usize) -> (Vec<u32>, Result<bool>) {
        let mut seen = Vec::new();
        let work = |job: u32, emit: &mut dyn FnMut(u32) -> Flow| {
            if job == fail_at {
                return Err(Error::damaged("a job").into());
            }
            emit(2 * job)?;
            emit(2 * job + 1)
        };
        let flow = ordered(
            threads,
            (0..500).map(Ok),
            || work,
            |out| {
                seen.push(out);
                if seen.len() == stop_at { Err(Halt::Enough) } else { Ok(()) }
            },
        );
        (seen, halted(flow))
    }

    #[test]
    fn results_errors_and_early_ends_keep_their_order() {
        for threads in [1, 2, 7] {
            let (seen, end) = doubled(threads, u32::MAX, usize::MAX);
            assert_eq!((seen, end.ok()), ((0..1000).collect(), Some(false)));
            let (seen, end) = doubled(threads, 100, usize::MAX);
            assert_eq!((seen, end.ok()), ((0..200).collect(), None));
            let (seen, end) = doubled(threads, u32::MAX, 5);
            assert_eq!((seen, end.ok()), ((0..5).collect(), Some(true)));
        }
    }
}
