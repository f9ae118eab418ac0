//! sled as an engine. A store is a folder, and each value ends with a checksum of it and its key.

use std::fs;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::engine::{FOLDER_MARKER, Finished, Reader, Writer, missing};
use crate::error::{Error, Result};
use crate::format;
use crate::staging::Staged;

const CACHE_BYTES: u64 = 16 << 20;

fn open(folder: &Path) -> Result<sled::Db> {
    sled::Config::new()
        .path(folder)
        .cache_capacity(CACHE_BYTES)
        .flush_every_ms(None)
        .open()
        .map_err(convert)
}

fn convert(error: sled::Error) -> Error {
    match error {
        sled::Error::Io(error) => error.into(),
        other => Error::damaged(other),
    }
}

fn checksum(key: u64, value: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(value, key).to_le_bytes()
}

fn belongs_to_a_store(name: &str) -> bool {
    [FOLDER_MARKER, "db", "conf", "blobs"].contains(&name) || name.starts_with("snap.")
}

pub(super) struct SledReader(sled::Db);

impl SledReader {
    pub fn open(folder: &Path) -> Result<Self> {
        format::check_signature(&fs::read(folder.join(FOLDER_MARKER))?)?;
        Ok(Self(open(folder)?))
    }
}

impl Reader for SledReader {
    fn get(&self, key: u64, read: &mut dyn FnMut(&[u8])) -> Result<()> {
        let sealed = self.0.get(key.to_be_bytes()).map_err(convert)?.ok_or_else(|| missing(key))?;
        let sound = sealed.split_last_chunk().filter(|(value, sum)| **sum == checksum(key, value));
        read(sound.ok_or_else(|| Error::damaged(format!("segment {key} fails its checksum")))?.0);
        Ok(())
    }
}

pub(super) struct SledWriter {
    database: sled::Db,
    staged: Staged,
}

impl SledWriter {
    pub fn new(path: &Path, overwrite: bool) -> Result<Self> {
        let staged = Staged::folder(path, overwrite, belongs_to_a_store)?;
        fs::write(staged.path().join(FOLDER_MARKER), format::signature())?;
        Ok(Self { database: open(staged.path())?, staged })
    }
}

impl Writer for SledWriter {
    fn put(&mut self, key: u64, value: &[u8]) -> Result<()> {
        self.database
            .insert(key.to_be_bytes(), [value, &checksum(key, value)].concat())
            .map(drop)
            .map_err(convert)
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        self.database.flush().map_err(convert)?;
        drop(self.database);
        self.staged.commit()?;
        Ok(Finished::Saved)
    }
}
