//! The seam between pdom and a key-value store: numbered values, written once.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{redb, scratch};
use crate::error::{Error, ErrorKind, Result};
use crate::format;
use crate::staging::Staged;

/// No value is longer. With redb's own few bytes it fills a 16 KiB page, and redb rounds up.
pub(crate) const VALUE_BYTES: usize = 16_360;

/// In a store that is a folder, the file with the signature. sled would turn any folder into a
/// database, so this is looked for first.
pub(super) const FOLDER_MARKER: &str = "pdom";

pub(crate) trait Reader: Send + Sync {
    /// Shows `read` the value under `key`, after checking it. Keys are dense: a missing one is damage.
    fn get(&self, key: u64, read: &mut dyn FnMut(&[u8])) -> Result<()>;

    /// Checks whatever the engine keeps beside the values.
    fn verify(&self) -> Result<()> {
        Ok(())
    }
}

pub(crate) trait Writer: Send {
    fn put(&mut self, key: u64, value: &[u8]) -> Result<()>;

    /// Makes the store whole under its name, or gives back a store that has none.
    fn finish(self: Box<Self>) -> Result<Finished>;
}

pub(crate) enum Finished {
    Saved,
    Temporary(Box<dyn Reader>),
}

/// The key-value store that holds the pages. Opening a store detects it.
///
/// ```
/// assert_eq!(pdom::Engine::default(), pdom::Engine::Redb);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// One file, replaced atomically, read by any number of processes in bounded memory.
    #[default]
    Redb,
    /// A folder, open in one process at a time, with no bound on memory.
    #[cfg(feature = "sled")]
    Sled,
}

pub(crate) fn create(engine: Engine, path: &Path, overwrite: bool) -> Result<Box<dyn Writer>> {
    Ok(match engine {
        Engine::Redb => Box::new(redb::RedbWriter::new(Staged::file(path, overwrite)?)?),
        #[cfg(feature = "sled")]
        Engine::Sled => Box::new(super::sled::SledWriter::new(path, overwrite)?),
    })
}

/// A store for one command, in memory until it passes `memory` bytes.
pub(crate) fn temporary(memory: usize) -> Box<dyn Writer> {
    Box::new(scratch::Scratch::new(memory))
}

/// Looks only at files and folders: reading a pipe would use up its bytes.
pub(crate) fn is_store(path: &Path) -> bool {
    let signed = if path.is_dir() { path.join(FOLDER_MARKER) } else { path.into() };
    let mut start = Vec::new();
    let read = signed.is_file()
        && File::open(signed).and_then(|file| file.take(16).read_to_end(&mut start)).is_ok();
    read && format::has_magic(&start)
}

pub(crate) fn open(path: &Path) -> Result<Box<dyn Reader>> {
    if !path.is_dir() {
        return Ok(Box::new(redb::RedbReader::open(path)?));
    }
    if !is_store(path) {
        return Err(Error::new(ErrorKind::NotAStore, "a folder, not a pdom store"));
    }
    #[cfg(feature = "sled")]
    return Ok(Box::new(super::sled::SledReader::open(path)?));
    #[cfg(not(feature = "sled"))]
    Err(Error::new(ErrorKind::Version, "a sled store")
        .with_remedy("use a pdom built with `--features sled`"))
}

pub(super) fn missing(key: u64) -> Error {
    Error::damaged(format!("segment {key} is missing"))
}
