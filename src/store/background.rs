//! An engine on a thread of its own, so that with many cores writing and stitching overlap.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use super::engine::{Finished, Writer};
use crate::error::{Error, ErrorKind, Result};

const QUEUED_VALUES: usize = 64;

pub(crate) struct Background {
    values: Option<SyncSender<(u64, Vec<u8>)>>,
    /// Gives the engine back once the queue is closed and empty.
    thread: Option<JoinHandle<Result<Box<dyn Writer>>>>,
}

impl Background {
    pub fn new(mut engine: Box<dyn Writer>) -> Result<Self> {
        let (values, queue) = sync_channel::<(u64, Vec<u8>)>(QUEUED_VALUES);
        let write = move || {
            queue.iter().try_for_each(|(key, value)| engine.put(key, &value)).map(|()| engine)
        };
        Ok(Self { values: Some(values), thread: Some(thread::Builder::new().spawn(write)?) })
    }

    fn join(&mut self) -> Result<Box<dyn Writer>> {
        self.values = None;
        let outcome = self.thread.take().and_then(|thread| thread.join().ok());
        outcome.unwrap_or_else(|| Err(Error::new(ErrorKind::Io, "writing ended unexpectedly")))
    }
}

impl Writer for Background {
    fn put(&mut self, key: u64, value: &[u8]) -> Result<()> {
        let is_queued =
            self.values.as_ref().is_some_and(|values| values.send((key, value.into())).is_ok());
        // The queue closes early only when the engine fails.
        if is_queued { Ok(()) } else { self.join().map(drop) }
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        self.join()?.finish()
    }
}

impl Drop for Background {
    /// An unfinished store must be gone before the import returns.
    fn drop(&mut self) {
        self.join().ok();
    }
}
