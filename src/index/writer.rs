//! Building the index in bounded memory.

use super::partition::{self, Partitions};
use super::{Entry, Layout, VERSION, entry, top};
use crate::budget::Budget;
use crate::error::{Flow, Result, halted};
use crate::format::catalog::IndexInfo;
use crate::format::id::MAX_PAGES;
use crate::parallel;
use crate::store::log::LogWriter;

/// Fewer entries are sorted sooner than threads start.
const WORTH_THREADS: u64 = 1 << 16;

pub(crate) struct IndexWriter {
    partitions: Partitions,
    entries: u64,
    threads: usize,
}

/// What a worker sends the log.
enum Output {
    Buckets(Vec<u8>),
    /// Ends a group: where each bucket starts and the last ends, from the group's first byte.
    Table(Vec<u64>),
}

impl IndexWriter {
    pub fn new(budget: Budget) -> Self {
        // Each thread sorts in a buffer of this size at the end, so they have to share two.
        let memory = (budget.buffer() * 2 / budget.threads.max(2)).min(8 << 20);
        Self { partitions: Partitions::new(memory), entries: 0, threads: budget.threads }
    }

    pub fn add_page(&mut self, page: u32, keys: &[u64]) -> Result<()> {
        self.entries += keys.len() as u64;
        self.partitions.extend(keys.iter().map(|&key| entry(key, page)))
    }

    pub fn finish(self, pages: u32, log: &mut LogWriter) -> Result<IndexInfo> {
        let layout = Layout::new(self.entries, pages);
        let (start, mut tables) = (log.position(), Vec::new());
        let mut group_start = start;
        halted(parallel::ordered(
            if self.entries < WORTH_THREADS { 1 } else { self.threads },
            (0..1 << layout.group_bits).map(Ok),
            || {
                |group, emit: &mut dyn FnMut(Output) -> Flow| {
                    self.encode_group(&layout, group, emit)
                }
            },
            |output| {
                match output {
                    Output::Buckets(bytes) => drop(log.append(&bytes)?),
                    Output::Table(starts) => {
                        let table: Vec<u8> =
                            starts.iter().flat_map(|at| (group_start + at).to_le_bytes()).collect();
                        tables.push(log.append(&table)?.offset);
                        group_start = log.position();
                    }
                }
                Ok(())
            },
        ))?;
        let extent = log.append_value(&Layout { tables, ..layout })?;
        Ok(IndexInfo { version: VERSION, extent, bytes: log.position() - start })
    }

    /// An entry is its hash less the one before it, as a varint, then its page.
    fn encode_group(
        &self,
        layout: &Layout,
        group: usize,
        emit: &mut dyn FnMut(Output) -> Flow,
    ) -> Flow {
        let parts = 1 << (partition::BITS - layout.group_bits);
        let first_bucket = group as u64 * layout.buckets_per_group();
        let (mut starts, mut sent, mut previous) = (Vec::new(), 0, 0);
        self.partitions.sorted(
            group * parts..(group + 1) * parts,
            layout.mask(),
            &mut |entries: &[Entry]| {
                let mut bytes =
                    Vec::with_capacity(entries.len() * (2 + layout.page_width as usize));
                for &entry in entries {
                    let bucket = top(entry, layout.bucket_bits);
                    if bucket - first_bucket >= starts.len() as u64 {
                        starts.resize(
                            (bucket - first_bucket) as usize + 1,
                            sent + bytes.len() as u64,
                        );
                        previous = layout.first_hash(bucket);
                    }
                    let hash = top(entry, layout.hash_bits);
                    let mut step = hash - std::mem::replace(&mut previous, hash);
                    while step >= 0x80 {
                        bytes.push(step as u8 | 0x80);
                        step >>= 7;
                    }
                    bytes.push(step as u8);
                    bytes.extend_from_slice(&(entry as u32 & MAX_PAGES).to_le_bytes());
                    bytes.truncate(bytes.len() - 4 + layout.page_width as usize);
                }
                sent += bytes.len() as u64;
                emit(Output::Buckets(bytes))
            },
        )?;
        starts.resize(layout.buckets_per_group() as usize + 1, sent);
        emit(Output::Table(starts))
    }
}
