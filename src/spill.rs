//! Temporary files: private to the user, and nameless, so that none outlives the process.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, io};

use tempfile::SpooledTempFile;

/// `/tmp` is often memory, so `/var/tmp` is preferred unless the user has chosen.
fn folder() -> PathBuf {
    let on_disk = Path::new("/var/tmp");
    let usable = |folder: &Path| tempfile::tempfile_in(folder).is_ok();
    if env::var_os("TMPDIR").is_none() && usable(on_disk) {
        on_disk.into()
    } else {
        env::temp_dir()
    }
}

pub(crate) fn file() -> io::Result<File> {
    tempfile::tempfile_in(folder())
}

/// A file that stays in memory until it passes `bytes`.
pub(crate) fn spooled(bytes: usize) -> SpooledTempFile {
    tempfile::spooled_tempfile_in(bytes, folder())
}

/// Sorted runs of records of `N` numbers, for a sort that does not fit in memory.
pub(crate) struct Runs<const N: usize> {
    file: File,
    runs: Vec<Run<N>>,
}

struct Run<const N: usize> {
    unread: Range<u64>,
    /// Last first.
    read: Vec<[[u8; 8]; N]>,
}

/// The records of all the runs, in order.
pub(crate) struct Merge<const N: usize> {
    runs: Runs<N>,
    heads: BinaryHeap<Reverse<([u64; N], usize)>>,
    /// How many records of a run are read at once.
    stride: usize,
}

impl<const N: usize> Runs<N> {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: file()?, runs: Vec::new() })
    }

    pub fn add(&mut self, sorted: impl Iterator<Item = [u64; N]>) -> io::Result<()> {
        let start = self.file.stream_position()?;
        let mut writer = BufWriter::new(&self.file);
        sorted.flatten().try_for_each(|number| writer.write_all(&number.to_le_bytes()))?;
        self.runs.push(Run { unread: start..writer.stream_position()?, read: Vec::new() });
        Ok(())
    }

    /// Merging holds about `records` at a time.
    pub fn merge(self, records: usize) -> io::Result<Merge<N>> {
        let count = self.runs.len();
        let stride = (records / count.max(1)).clamp(64, 8192);
        let mut merge = Merge { runs: self, heads: BinaryHeap::new(), stride };
        (0..count).try_for_each(|index| merge.advance(index))?;
        Ok(merge)
    }
}

impl<const N: usize> Merge<N> {
    pub fn next(&mut self) -> io::Result<Option<[u64; N]>> {
        let Some(Reverse((record, index))) = self.heads.pop() else { return Ok(None) };
        self.advance(index).map(|()| Some(record))
    }

    /// Puts a run's next record among the heads.
    fn advance(&mut self, index: usize) -> io::Result<()> {
        let (file, Run { unread, read }) = (&mut self.runs.file, &mut self.runs.runs[index]);
        if read.is_empty() && !unread.is_empty() {
            let left = (unread.end - unread.start) / size_of::<[u64; N]>() as u64;
            read.resize(left.min(self.stride as u64) as usize, [[0; 8]; N]);
            file.seek(SeekFrom::Start(unread.start))?;
            file.read_exact(read.as_flattened_mut().as_flattened_mut())?;
            unread.start += size_of_val(&read[..]) as u64;
            read.reverse();
        }
        self.heads.extend(read.pop().map(|bytes| Reverse((bytes.map(u64::from_le_bytes), index))));
        Ok(())
    }
}
