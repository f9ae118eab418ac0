//! An input's bytes as they are stored, counted for progress.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::Error;

/// The reader beneath all containers.
pub(super) struct Stored<R> {
    reader: R,
    tally: Arc<Tally>,
}

/// An archive is read in part and in any order, yet a file must count for exactly its size.
struct Tally {
    size: Option<u64>,
    read: AtomicU64,
    consumed: Arc<AtomicU64>,
}

impl Tally {
    fn add(&self, bytes: u64) {
        let room =
            self.size.unwrap_or(u64::MAX).saturating_sub(self.read.fetch_add(bytes, Relaxed));
        self.consumed.fetch_add(bytes.min(room), Relaxed);
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        self.add(self.size.unwrap_or(0));
    }
}

impl<R> Stored<R> {
    pub fn new(reader: R, size: Option<u64>, consumed: Arc<AtomicU64>) -> Self {
        Self { reader, tally: Arc::new(Tally { size, read: AtomicU64::new(0), consumed }) }
    }
}

impl Stored<File> {
    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self { reader: self.reader.try_clone()?, tally: self.tally.clone() })
    }
}

impl<R: Read> Read for Stored<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.reader.read(buffer) {
                Ok(length) => {
                    self.tally.add(length as u64);
                    return Ok(length);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Error::from(error).into()),
            }
        }
    }
}

impl<R: Seek> Seek for Stored<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.reader.seek(to)
    }
}
