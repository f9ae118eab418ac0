//! The log: one run of bytes, cut into segments that are the engine's values.
//!
//! Blocks have any size, and engines waste least on values of one. Key 0 holds the place of the
//! catalog, and the segments follow it.

use serde::Serialize;

use super::engine::{Finished, Reader, VALUE_BYTES, Writer};
use crate::error::{Error, Result};
use crate::format::catalog::Catalog;
use crate::format::codec::{self, Effort, MAX_BLOCK_BYTES, Packer};
use crate::format::{Extent, Log};

const ROOT_KEY: u64 = 0;

fn key_at(offset: u64) -> u64 {
    ROOT_KEY + 1 + offset / VALUE_BYTES as u64
}

pub(crate) struct LogWriter {
    engine: Box<dyn Writer>,
    packer: Packer,
    /// The segment being filled, and the bytes before it.
    tail: Vec<u8>,
    written: u64,
}

impl LogWriter {
    pub fn new(engine: Box<dyn Writer>, effort: Effort) -> Self {
        Self { engine, packer: Packer::new(effort), tail: Vec::new(), written: 0 }
    }

    pub fn position(&self) -> u64 {
        self.written + self.tail.len() as u64
    }

    pub fn append(&mut self, mut bytes: &[u8]) -> Result<Extent> {
        let extent = Extent { offset: self.position(), len: bytes.len() as u32 };
        while let Some((filling, rest)) = bytes.split_at_checked(VALUE_BYTES - self.tail.len()) {
            self.tail.extend_from_slice(filling);
            self.write_tail()?;
            bytes = rest;
        }
        self.tail.extend_from_slice(bytes);
        Ok(extent)
    }

    /// Appends `value` as a block.
    pub fn append_value(&mut self, value: &impl Serialize) -> Result<Extent> {
        let block = self.packer.pack_value(value)?;
        self.append(&block)
    }

    fn write_tail(&mut self) -> Result<()> {
        self.engine.put(key_at(self.written), &self.tail)?;
        self.written += self.tail.len() as u64;
        self.tail.clear();
        Ok(())
    }

    pub fn finish(mut self, catalog: &Catalog) -> Result<Finished> {
        let mut root = Vec::new();
        codec::encode(&self.append_value(catalog)?, &mut root)?;
        self.write_tail()?;
        self.engine.put(ROOT_KEY, &root)?;
        self.engine.finish()
    }
}

pub(crate) struct LogReader {
    pub engine: Box<dyn Reader>,
}

impl LogReader {
    pub fn catalog(&self) -> Result<Catalog> {
        let mut root = Vec::new();
        self.engine.get(ROOT_KEY, &mut |value| root = value.to_vec())?;
        codec::unpack_value(&self.read(codec::decode(&root)?.0)?)
    }
}

impl Log for LogReader {
    fn read(&self, extent: Extent) -> Result<Vec<u8>> {
        let (len, past_the_end) =
            (extent.len as usize, || Error::damaged("a block runs past the end of the log"));
        let mut bytes = Vec::with_capacity(if len <= MAX_BLOCK_BYTES {
            len
        } else {
            return Err(past_the_end());
        });
        while bytes.len() < len {
            let (before, offset) = (bytes.len(), extent.offset.saturating_add(bytes.len() as u64));
            self.engine.get(key_at(offset), &mut |segment| {
                let rest =
                    segment.get((offset % VALUE_BYTES as u64) as usize..).unwrap_or_default();
                bytes.extend_from_slice(&rest[..rest.len().min(len - bytes.len())]);
            })?;
            if bytes.len() == before {
                return Err(past_the_end());
            }
        }
        Ok(bytes)
    }
}
