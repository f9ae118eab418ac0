//! The serial stage: reading inputs and cutting them into chunks.

use std::collections::VecDeque;
use std::sync::Arc;

use super::XmlOptions;
use super::chunk::{Chunk, Stretch};
use super::dtd::Dtds;
use super::input::{Input, Progress};
use crate::error::{Error, Result};
use crate::source::Opened;

/// The smallest page in which there is always room to cut.
const LEAST_PAGE_BYTES: usize = 16;

/// The chunks of some inputs, in order. Nothing follows an error.
pub(crate) struct Chunks {
    inputs: Option<Box<dyn Iterator<Item = Result<Opened>> + Send>>,
    options: Arc<XmlOptions>,
    /// Made with the first input, so that a failure to read `--dtd` has a way out.
    dtds: Option<Dtds>,
    input: Option<Input>,
    ready: VecDeque<Stretch>,
}

impl Chunks {
    pub(crate) fn new(
        inputs: impl Iterator<Item = Result<Opened>> + Send + 'static,
        mut options: XmlOptions,
    ) -> Self {
        options.page_bytes = options.page_bytes.max(LEAST_PAGE_BYTES);
        let (dtds, input, ready) = Default::default();
        Self { inputs: Some(Box::new(inputs)), options: Arc::new(options), dtds, input, ready }
    }

    fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        while self.ready.is_empty() {
            let dtds = match &mut self.dtds {
                Some(dtds) => dtds,
                unmade => unmade.insert(Dtds::new(&self.options)?),
            };
            let mut input = match self.input.take() {
                Some(input) => input,
                None => match self.inputs.as_mut().and_then(Iterator::next) {
                    Some(opened) => Input::new(opened?, &self.options, dtds)?,
                    None => return Ok(None),
                },
            };
            let progress = input.advance(dtds, &mut self.ready);
            match progress.map_err(|error| Error::from(error).about(&input.name))? {
                Progress::Made => self.input = Some(input),
                Progress::Stalled => {
                    self.input = Some(input);
                    break;
                }
                Progress::Ended => {}
                Progress::Failed => self.inputs = None,
            }
        }
        Ok(Some(Chunk(self.ready.pop_front())))
    }
}

impl Iterator for Chunks {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Result<Chunk>> {
        if self.inputs.is_none() && self.ready.is_empty() {
            return None;
        }
        self.next_chunk().inspect_err(|_| self.inputs = None).transpose()
    }
}
