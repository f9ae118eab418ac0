//! Reading ahead on other threads.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use super::hand::Hand;
use super::{Batch, Selector};
use crate::error::{Error, ErrorKind, Halt, Result};
use crate::format::catalog::Catalog;
use crate::format::codec::Effort;
use crate::import::{ImportOptions, pipeline};
use crate::parallel::STACK_BYTES;
use crate::source::Input;

/// The batches of some inputs, read on other threads. While an input stalls there is a `None` now
/// and then, so that a consumer can stop.
pub(crate) struct Batches {
    batches: Receiver<Option<Batch>>,
    thread: Option<JoinHandle<Result<Catalog>>>,
    /// Once the inputs have been read to their end.
    pub catalog: Option<Catalog>,
}

impl Batches {
    pub fn new(
        inputs: Vec<Input>,
        options: &ImportOptions,
        selector: Arc<Selector>,
    ) -> Result<Self> {
        let mut hand = Hand::new(selector, options.budget()?);
        let (options, (sender, batches)): (_, (SyncSender<_>, _)) =
            (options.clone(), sync_channel(0));
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            pipeline::run(inputs, &options, Effort::None, true, |page, stitcher| {
                let batch = page.map(|page| hand.add(page, stitcher)).transpose()?.flatten();
                sender.send(batch).map_err(|_| Halt::Enough)
            })
        })?;
        Ok(Self { batches, thread: Some(thread), catalog: None })
    }
}

impl Iterator for Batches {
    type Item = Result<Option<Batch>>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Ok(batch) = self.batches.recv() {
            return Some(Ok(batch));
        }
        match self.thread.take()?.join() {
            Ok(outcome) => outcome.map(|catalog| self.catalog = Some(catalog)).err().map(Err),
            Err(_) => Some(Err(Error::new(ErrorKind::Io, "reading the input ended unexpectedly"))),
        }
    }
}
