//! Handing on what was produced earlier, or on another thread.

use std::io::{self, Cursor, Read};
use std::panic;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};

use super::Bytes;
use crate::error::{Flow, Halt};

/// How much is asked of a reader at a time.
pub(super) const PIECE_BYTES: usize = 128 << 10;

/// The items that a thread of its own produces. Dropping this makes its next `emit` fail.
pub(super) struct Background<T> {
    items: Receiver<io::Result<T>>,
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Background<T> {
    /// Starts `produce`, which may run `backlog` items ahead.
    pub fn spawn(
        backlog: usize,
        produce: impl FnOnce(&mut dyn FnMut(io::Result<T>) -> Flow) -> Flow + Send + 'static,
    ) -> io::Result<Self> {
        let (sender, items) = sync_channel(backlog);
        let thread = thread::Builder::new().spawn(move || {
            let mut emit = |item| sender.send(item).map_err(|_| Halt::Enough);
            if let Err(Halt::Failed(error)) = produce(&mut emit) {
                drop(emit(Err(error.into())));
            }
        })?;
        Ok(Self { items, thread: Some(thread) })
    }
}

impl<T> Iterator for Background<T> {
    type Item = io::Result<T>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.items.recv().ok();
        // A producer that died must not pass for one that finished.
        if item.is_none()
            && let Some(Err(cause)) = self.thread.take().map(JoinHandle::join)
        {
            panic::resume_unwind(cause);
        }
        item
    }
}

/// Reads a series of readers, and the errors among them, as one.
pub(super) struct Joined<R, Parts> {
    current: Option<R>,
    parts: Parts,
}

impl<R, Parts> Joined<R, Parts> {
    pub fn new(parts: Parts) -> Self {
        Self { current: None, parts }
    }
}

impl<R: Read, Parts: Iterator<Item = io::Result<R>>> Read for Joined<R, Parts> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            match self.current.as_mut().map_or(Ok(0), |part| part.read(buffer))? {
                0 => self.current = None,
                length => return Ok(length),
            }
            let Some(part) = self.parts.next() else { break };
            self.current = Some(part?);
        }
        Ok(0)
    }
}

/// A reader whose bytes are being taken ahead of time. However it ends, it ends the same way for
/// whoever [resumes](Self::resume) it.
pub(super) struct Lookahead(Option<io::Result<Bytes>>);

impl Lookahead {
    pub fn new(bytes: Bytes) -> Self {
        Self(Some(Ok(bytes)))
    }

    /// Appends what one read of up to `most` bytes gives. False at the end or at an error.
    pub fn take_into(&mut self, taken: &mut Vec<u8>, most: usize) -> bool {
        let Some(Ok(bytes)) = &mut self.0 else { return false };
        let start = taken.len();
        taken.resize(start + most, 0);
        let outcome = bytes.read(&mut taken[start..]);
        taken.truncate(start + outcome.as_ref().unwrap_or(&0));
        match outcome {
            Ok(0) => self.0 = None,
            Ok(_) => {}
            Err(error) => self.0 = Some(Err(error)),
        }
        taken.len() > start
    }

    /// The error that ended the reader, if one did.
    pub fn take_error(&mut self) -> Option<io::Error> {
        self.0.take_if(|rest| rest.is_err())?.err()
    }

    /// A reader of `taken`, and then of the rest.
    pub fn resume(self, taken: Vec<u8>) -> Bytes {
        let taken: Bytes = Box::new(Cursor::new(taken));
        Box::new(Joined::new([Ok(taken)].into_iter().chain(self.0)))
    }
}
