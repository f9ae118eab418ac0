//! The default engine.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use redb::{
    Builder, Database, ReadOnlyDatabase, ReadOnlyTable, ReadableDatabase, ReadableTable,
    TableDefinition,
};

use super::engine::{Finished, Reader, Writer, missing};
use super::sealed::SealedFile;
use crate::error::{Error, Result};
use crate::staging::Staged;

const SEGMENTS: TableDefinition<u64, &[u8]> = TableDefinition::new("pdom");

/// Enough for redb's branch pages. Decoded pages have a cache of their own.
const CACHE_BYTES: usize = 1 << 20;

/// A transaction remembers every page it wrote, so it must not grow with the input.
const VALUES_PER_COMMIT: u64 = 2048;

/// redb's header and a power of two. redb doubles its space and fills the smallest free block
/// first, so from any other size it would write at the far end and leave a gap of up to half the file.
const FIRST_LEN: u64 = 4096 + (64 << 10);

fn builder() -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES);
    builder
}

fn convert(error: impl Into<redb::Error>) -> Error {
    match error.into() {
        redb::Error::Io(error) => error.into(),
        other => Error::damaged(other),
    }
}

pub(super) struct RedbReader {
    table: ReadOnlyTable<u64, &'static [u8]>,
    file: File,
    _database: ReadOnlyDatabase,
}

impl RedbReader {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let database = builder()
            .open_read_only_with_backend(SealedFile::open(file.try_clone()?)?)
            .map_err(convert)?;
        let table =
            database.begin_read().map_err(convert)?.open_table(SEGMENTS).map_err(convert)?;
        Ok(Self { table, file, _database: database })
    }
}

impl Reader for RedbReader {
    fn get(&self, key: u64, read: &mut dyn FnMut(&[u8])) -> Result<()> {
        read(self.table.get(key).map_err(convert)?.ok_or_else(|| missing(key))?.value());
        Ok(())
    }

    fn verify(&self) -> Result<()> {
        Ok(SealedFile::open(self.file.try_clone()?)?.verify().map_err(io::Error::from)?)
    }
}

/// Fields drop in order: the transaction before its database, and that before its file goes.
pub(super) struct RedbWriter {
    transaction: Option<redb::WriteTransaction>,
    database: Database,
    flusher: Option<Flusher>,
    staged: Staged,
}

impl RedbWriter {
    pub fn new(staged: Staged) -> Result<Self> {
        let open = |len| {
            let backend = SealedFile::writable(staged.as_file().try_clone()?, len);
            builder().create_with_backend(backend).map_err(convert)
        };
        open(0)?.close().map_err(convert)?;
        let database = open(FIRST_LEN)?;
        Ok(Self { transaction: None, database, flusher: None, staged })
    }

    fn commit(&mut self) -> Result<()> {
        self.transaction.take().map_or(Ok(()), |transaction| transaction.commit().map_err(convert))
    }
}

impl Writer for RedbWriter {
    fn put(&mut self, key: u64, value: &[u8]) -> Result<()> {
        let transaction = self.transaction.take().map_or_else(|| self.database.begin_write(), Ok);
        let transaction = self.transaction.insert(transaction.map_err(convert)?);
        transaction.open_table(SEGMENTS).map_err(convert)?.insert(key, value).map_err(convert)?;
        if (key + 1).is_multiple_of(VALUES_PER_COMMIT) {
            self.commit()?;
            let flusher =
                self.flusher.take().map_or_else(|| Flusher::new(self.staged.as_file()), Ok)?;
            self.flusher.insert(flusher).nudge();
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        self.commit()?;
        self.database.close().map_err(convert)?;
        self.flusher.map_or(Ok(()), Flusher::finish)?;
        self.staged.commit()?;
        Ok(Finished::Saved)
    }
}

/// Sends the file to disk while the import runs, so that little is left for the last sync.
struct Flusher {
    nudges: SyncSender<()>,
    thread: JoinHandle<io::Result<()>>,
}

impl Flusher {
    fn new(file: &File) -> io::Result<Self> {
        let (file, (nudges, nudged)) = (file.try_clone()?, sync_channel(1));
        let thread = thread::Builder::new()
            .spawn(move || nudged.iter().try_for_each(|()| file.sync_data()))?;
        Ok(Self { nudges, thread })
    }

    fn nudge(&self) {
        // If it is full a sync is due anyway, and if it is closed `finish` says why.
        self.nudges.try_send(()).ok();
    }

    /// A failed sync is reported only once by the system, so it must not be lost here.
    fn finish(self) -> io::Result<()> {
        drop(self.nudges);
        self.thread.join().unwrap_or_else(|_| Err(io::Error::other("syncing the store failed")))
    }
}
