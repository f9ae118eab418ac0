//! The engine of temporary stores: values at fixed places in a nameless file.

use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::SpooledTempFile;

use super::engine::{Finished, Reader, VALUE_BYTES, Writer};
use crate::error::Result;
use crate::spill;

/// Each place holds a value's length, then the value.
const PLACE_BYTES: u64 = (size_of::<u16>() + VALUE_BYTES) as u64;

pub(super) struct Scratch(Mutex<SpooledTempFile>);

impl Scratch {
    pub fn new(memory: usize) -> Self {
        Self(Mutex::new(spill::spooled(memory)))
    }

    fn at(&self, key: u64) -> Result<MutexGuard<'_, SpooledTempFile>> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(key * PLACE_BYTES))?;
        Ok(file)
    }
}

impl Writer for Scratch {
    fn put(&mut self, key: u64, value: &[u8]) -> Result<()> {
        Ok(self.at(key)?.write_all(&[&(value.len() as u16).to_le_bytes(), value].concat())?)
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        Ok(Finished::Temporary(self))
    }
}

impl Reader for Scratch {
    fn get(&self, key: u64, read: &mut dyn FnMut(&[u8])) -> Result<()> {
        let (mut file, mut len) = (self.at(key)?, [0; 2]);
        file.read_exact(&mut len)?;
        let mut value = vec![0; u16::from_le_bytes(len).into()];
        file.read_exact(&mut value)?;
        drop(file);
        read(&value);
        Ok(())
    }
}
