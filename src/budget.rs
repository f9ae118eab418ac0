//! How the memory budget is divided, and how many threads it pays for.

use crate::error::{Error, ErrorKind, Result};
use crate::parallel::available_threads;

const MIB: usize = 1 << 20;

/// The program itself, the engine's cache, the path table and the directory.
const FIXED: usize = 12 * MIB;

/// A worker's pages in hand and its results in the queue.
const PER_THREAD: usize = 8 * MIB;

const SMALLEST: usize = 16 * MIB;
const DEFAULT_ON_TWO_THREADS: usize = 64 * MIB;

/// What one command, or one open document, may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    memory: usize,
    pub threads: usize,
}

impl Budget {
    /// A given size caps the threads; otherwise the size follows them.
    pub fn new(memory: Option<usize>, threads: Option<usize>) -> Result<Self> {
        let threads = threads.unwrap_or_else(available_threads).max(1);
        let Some(memory) = memory else {
            let further = threads.saturating_sub(2).saturating_mul(PER_THREAD);
            return Ok(Self { memory: DEFAULT_ON_TWO_THREADS.saturating_add(further), threads });
        };
        if memory < SMALLEST {
            let message = format!("--memory must be at least {}M", SMALLEST / MIB);
            return Err(Error::new(ErrorKind::Usage, message));
        }
        Ok(Self { memory, threads: threads.min((memory - FIXED) / (2 * PER_THREAD)).max(1) })
    }

    /// What is left once the fixed costs and the threads are paid for.
    fn free(self) -> usize {
        let threads = self.threads.saturating_mul(PER_THREAD / 2);
        self.memory.saturating_sub(FIXED).saturating_sub(threads).max(4 * MIB)
    }

    /// For the page cache, or the records in hand when streaming.
    pub fn cache(self) -> usize {
        self.free() / 8 * 3
    }

    /// For decompressing on several threads. Most of it is the decompressors' windows.
    pub fn decompression(self) -> usize {
        self.cache().min(16 * MIB).max(self.threads.saturating_mul(PER_THREAD))
    }

    /// For one buffer that spills, or runs ahead of its reader.
    pub fn buffer(self) -> usize {
        self.free() / 8
    }

    /// For one value that has to be whole in memory.
    pub fn value(self) -> usize {
        self.free() / 4
    }

    /// The error for work that does not fit and cannot spill.
    pub fn exceeded(self, what: &str) -> Error {
        let message = format!("{what} does not fit in the memory budget of {}M", self.memory / MIB);
        Error::new(ErrorKind::Limit, message).with_remedy("raise it with --memory")
    }
}
