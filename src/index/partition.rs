//! Sorting more entries than fit in memory: deal them out by their first bits, then sort each part.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::{Entry, top};
use crate::error::{Flow, Result};
use crate::spill;

pub(super) const BITS: u32 = 8;
const PARTS: usize = 1 << BITS;
const ENTRY_BYTES: usize = size_of::<Entry>();

#[derive(Default)]
struct Part {
    /// Little-endian entries that are not in the file yet.
    waiting: Vec<u8>,
    /// Each run in the file ends with the place of this part's run before it.
    last_run: u64,
    runs: usize,
}

pub(super) struct Partitions {
    parts: Vec<Part>,
    /// How many first bits all entries here have in common.
    shared_bits: u32,
    memory: usize,
    file: Option<Mutex<File>>,
    file_len: u64,
}

impl Partitions {
    pub fn new(memory: usize) -> Self {
        let parts = (0..PARTS).map(|_| Part::default()).collect();
        Self { parts, shared_bits: 0, memory, file: None, file_len: 0 }
    }

    /// A power of two, as the capacity of a growing `Vec` is.
    fn run_bytes(&self) -> usize {
        (1 << (self.memory / PARTS).max(1).ilog2()).max(2 * ENTRY_BYTES)
    }

    pub fn extend(&mut self, entries: impl Iterator<Item = Entry>) -> Result<()> {
        let run_bytes = self.run_bytes();
        for entry in entries {
            let index = (entry << self.shared_bits >> (Entry::BITS - BITS)) as usize;
            let part = &mut self.parts[index];
            part.waiting.extend_from_slice(&entry.to_le_bytes());
            if part.waiting.len() + ENTRY_BYTES == run_bytes {
                self.write_run(index)?;
            }
        }
        Ok(())
    }

    fn write_run(&mut self, index: usize) -> Result<()> {
        let file = self.file.take().map_or_else(|| spill::file().map(Mutex::new), Ok)?;
        let file = self.file.insert(file).get_mut().unwrap_or_else(PoisonError::into_inner);
        let part = &mut self.parts[index];
        part.waiting.extend_from_slice(&part.last_run.to_le_bytes());
        file.write_all(&part.waiting)?;
        (part.last_run, part.runs) = (self.file_len, part.runs + 1);
        self.file_len += part.waiting.len() as u64;
        part.waiting.clear();
        Ok(())
    }

    /// Shows `visit` a part's entries, in no order.
    fn read(
        &self,
        part: &Part,
        mut visit: impl FnMut(&[[u8; ENTRY_BYTES]]) -> Result<()>,
    ) -> Result<()> {
        visit(part.waiting.as_chunks().0)?;
        let Some(file) = self.file.as_ref().filter(|_| part.runs > 0) else { return Ok(()) };
        let (mut run, mut place) =
            (vec![[0; ENTRY_BYTES]; self.run_bytes() / ENTRY_BYTES], part.last_run);
        for _ in 0..part.runs {
            let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(place))?;
            file.read_exact(run.as_flattened_mut())?;
            drop(file);
            let (entries, link) = run.split_at(run.len() - 1);
            place = u64::from_le_bytes(link[0]);
            visit(entries)?;
        }
        Ok(())
    }

    /// Shows `visit` the entries of some parts, masked, sorted and distinct, a stretch at a time.
    pub fn sorted(
        &self,
        parts: Range<usize>,
        mask: u64,
        visit: &mut dyn FnMut(&[Entry]) -> Flow,
    ) -> Flow {
        let masked = |bytes: &[u8; ENTRY_BYTES]| Entry::from_le_bytes(*bytes) & mask;
        let shared_bits = self.shared_bits + BITS;
        for part in &self.parts[parts] {
            let bytes = part.runs * self.run_bytes() + part.waiting.len();
            if 2 * bytes <= self.memory || shared_bits == Entry::BITS {
                let mut entries = Vec::with_capacity(bytes / ENTRY_BYTES);
                self.read(part, |run| {
                    entries.extend(run.iter().map(masked));
                    Ok(())
                })?;
                visit(&sort(entries, shared_bits))?;
            } else {
                let mut finer = Self { shared_bits, ..Self::new(self.memory) };
                self.read(part, |run| finer.extend(run.iter().map(masked)))?;
                finer.sorted(0..PARTS, mask, visit)?;
            }
        }
        Ok(())
    }
}

/// Sorts entries whose first `shared_bits` are the same, and drops repeats. Hashes are spread
/// evenly, so dealing them out by their next bits leaves a few in each pile.
fn sort(entries: Vec<Entry>, shared_bits: u32) -> Vec<Entry> {
    let bits = entries.len().max(1).ilog2().min(16);
    let pile = |entry: Entry| top(entry.unbounded_shl(shared_bits), bits) as usize;
    let mut ends = vec![0_u32; 1 << bits];
    entries.iter().for_each(|&entry| ends[pile(entry)] += 1);
    ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut sorted = vec![0; entries.len()];
    for entry in entries {
        let end = &mut ends[pile(entry)];
        sorted[*end as usize] = entry;
        *end += 1;
    }
    ends.into_iter().fold(0, |start, end| {
        sorted[start..end as usize].sort_unstable();
        end as usize
    });
    sorted.dedup();
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_come_back_sorted_however_little_memory_there_is() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut entries: Vec<u64> =
            (0..20_000).map(|_| random.u64(..) >> random.u32(0..60)).collect();
        for memory in [1 << 12, 1 << 24] {
            let (mut partitions, mut sorted) = (Partitions::new(memory), Vec::new());
            partitions.extend(entries.iter().copied()).unwrap();
            let mut keep = |stretch: &[Entry]| {
                sorted.extend_from_slice(stretch);
                Ok(())
            };
            partitions.sorted(0..PARTS, u64::MAX, &mut keep).unwrap();
            entries.sort_unstable();
            entries.dedup();
            assert_eq!(sorted, entries);
        }
    }
}
