//! The file under redb, with a checksum after every block.
//!
//! redb trusts what it reads: one flipped bit can make it panic, allocate gigabytes or return
//! another key's value. Behind this backend it sees the bytes it wrote or an error.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};
use crate::format;

const BLOCK: usize = 4096;
const SEALED_BLOCK: usize = BLOCK + size_of::<u64>();

/// The signature, four zeros, the length that redb sees, the file's length, and a checksum.
const HEADER: usize = 40;

#[derive(Debug)]
pub(super) struct SealedFile {
    file: FileBackend,
    /// The length that redb sees. It reserves space that the file does not hold until written.
    len: AtomicU64,
    writable: bool,
}

/// Tied to a position, so that a block in the wrong place is damage too.
fn checksum(bytes: &[u8], position: u64) -> [u8; 8] {
    (xxh3_64(bytes) ^ position).to_le_bytes()
}

fn position(block: u64) -> u64 {
    block.saturating_mul(SEALED_BLOCK as u64).saturating_add(HEADER as u64)
}

fn blocks_over(offset: u64, len: usize) -> Range<u64> {
    offset / BLOCK as u64..offset.saturating_add(len as u64).div_ceil(BLOCK as u64)
}

fn damaged(what: String) -> BackendError {
    io::Error::from(Error::damaged(what)).into()
}

fn header(len: u64, file_len: u64) -> Vec<u8> {
    let fields =
        [&format::signature()[..], &[0; 4], &len.to_le_bytes(), &file_len.to_le_bytes()].concat();
    [&fields[..], &checksum(&fields, 0)].concat()
}

impl SealedFile {
    /// `len` is the length that redb is to see: 0 for a new database.
    pub fn writable(file: File, len: u64) -> Self {
        Self { file: FileBackend::new(file), len: len.into(), writable: true }
    }

    pub fn open(file: File) -> Result<Self> {
        let file_len = file.metadata()?.len();
        let file = FileBackend::new(file);
        let mut found = [0; HEADER];
        let available = &mut found[..file_len.min(HEADER as u64) as usize];
        file.read(0, available).map_err(io::Error::from)?;
        format::check_signature(available)?;
        let (fields, _) = found.as_chunks();
        let (len, written) = (u64::from_le_bytes(fields[2]), u64::from_le_bytes(fields[3]));
        if found[..] != header(len, written) {
            return Err(Error::damaged("its header fails its checksum"));
        } else if written != file_len {
            return Err(Error::damaged(format!(
                "it has {file_len} bytes, not the {written} that were written"
            )));
        }
        Ok(Self { file, len: len.into(), writable: false })
    }

    /// Checks every block, also those that nothing points to. One never written is all zeros.
    pub fn verify(&self) -> Result<(), BackendError> {
        let mut sealed = [0; SEALED_BLOCK];
        for block in 0..self.file.len()?.saturating_sub(HEADER as u64) / SEALED_BLOCK as u64 {
            self.file.read(position(block), &mut sealed)?;
            if sealed != [0; SEALED_BLOCK] {
                unseal(&sealed, block)?;
            }
        }
        Ok(())
    }

    fn write_blocks(&self, first: u64, data: &[u8]) -> Result<(), BackendError> {
        let mut sealed = Vec::with_capacity(data.len() / BLOCK * SEALED_BLOCK);
        for (bytes, block) in data.chunks(BLOCK).zip(first..) {
            sealed.extend_from_slice(bytes);
            sealed.extend_from_slice(&checksum(bytes, position(block)));
        }
        self.file.write(position(first), &sealed)
    }
}

fn unseal(sealed: &[u8], block: u64) -> Result<&[u8], BackendError> {
    let (bytes, sum) = sealed.split_at(BLOCK);
    if sum != checksum(bytes, position(block)) {
        return Err(damaged(format!("the block at byte {} fails its checksum", position(block))));
    }
    Ok(bytes)
}

impl StorageBackend for SealedFile {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.len.load(Relaxed))
    }

    fn read(&self, offset: u64, mut out: &mut [u8]) -> Result<(), BackendError> {
        let blocks = blocks_over(offset, out.len());
        let mut sealed = vec![0; (blocks.end - blocks.start) as usize * SEALED_BLOCK];
        self.file.read(position(blocks.start), &mut sealed)?;
        let mut skip = (offset % BLOCK as u64) as usize;
        for (sealed, block) in sealed.chunks(SEALED_BLOCK).zip(blocks) {
            io::Write::write(&mut out, &unseal(sealed, block)?[std::mem::take(&mut skip)..])?;
        }
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        if !offset.is_multiple_of(BLOCK as u64) {
            return Err(io::Error::other("redb wrote to the middle of a block").into());
        }
        // Only redb's header is shorter than a block, and it has that block to itself.
        let (whole, tail) = data.split_at(data.len() / BLOCK * BLOCK);
        let first = offset / BLOCK as u64;
        if !tail.is_empty() {
            let mut padded = tail.to_vec();
            padded.resize(BLOCK, 0);
            self.write_blocks(first + (whole.len() / BLOCK) as u64, &padded)?;
        }
        self.write_blocks(first, whole)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.len.store(len, Relaxed);
        let end = position(blocks_over(len, 0).end);
        if end < self.file.len()? { self.file.set_len(end) } else { Ok(()) }
    }

    /// The file has a temporary name until it is whole, and is synced once before it is renamed.
    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn close(&self) -> Result<(), BackendError> {
        if self.writable {
            self.file.write(0, &header(self.len()?, self.file.len()?))
        } else {
            Ok(())
        }
    }
}
