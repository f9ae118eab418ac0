//! Looking values up, and checking the index against the pages.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::{Entry, Layout, VERSION, entry, top};
use crate::error::{Error, Result};
use crate::format::catalog::IndexInfo;
use crate::format::{Extent, Log, codec};

pub(crate) struct Index {
    log: Arc<dyn Log>,
    layout: Layout,
}

fn inconsistent() -> Error {
    Error::damaged("the value index contradicts itself")
}

/// Of a set of entries, whatever their order: sum those of its parts.
fn digest(entries: impl Iterator<Item = Entry>) -> u64 {
    entries.fold(0, |sum, entry| sum.wrapping_add(xxh3_64(&entry.to_le_bytes())))
}

impl Index {
    /// `None` for an index of another version: queries are right without one.
    pub fn open(log: Arc<dyn Log>, info: &IndexInfo) -> Result<Option<Self>> {
        if info.version != VERSION {
            return Ok(None);
        }
        let layout: Layout = codec::unpack_value(&log.read(info.extent)?)?;
        layout.is_sound().then_some(Some(Self { log, layout })).ok_or_else(inconsistent)
    }

    /// Appends the pages that may hold `key`, in order.
    pub fn look_up(&self, key: u64, pages: &mut Vec<u32>) -> Result<()> {
        let (bucket, wanted) = (top(key, self.layout.bucket_bits), top(key, self.layout.hash_bits));
        self.buckets(bucket, 1, |hash, page| pages.extend((hash == wanted).then_some(page)))
    }

    /// Shows `visit` the hash and page of each entry in `count` buckets of one group.
    fn buckets(&self, first: u64, count: u64, mut visit: impl FnMut(u64, u32)) -> Result<()> {
        let per_group = self.layout.buckets_per_group();
        let offset =
            self.layout.tables[(first / per_group) as usize].saturating_add(first % per_group * 8);
        let table = self.log.read(Extent { offset, len: (count as u32 + 1) * 8 })?;
        let starts: Vec<u64> =
            table.as_chunks().0.iter().map(|&start| u64::from_le_bytes(start)).collect();
        let len = starts
            .is_sorted()
            .then(|| starts[count as usize] - starts[0])
            .and_then(|len| len.try_into().ok());
        let bytes =
            self.log.read(Extent { offset: starts[0], len: len.ok_or_else(inconsistent)? })?;
        for (ends, bucket) in starts.windows(2).zip(first..) {
            let mut rest = &bytes[(ends[0] - starts[0]) as usize..(ends[1] - starts[0]) as usize];
            let mut hash = self.layout.first_hash(bucket);
            while !rest.is_empty() {
                let (step, page) = self.take_entry(&mut rest).ok_or_else(inconsistent)?;
                hash = hash.wrapping_add(step);
                visit(hash, page);
            }
        }
        Ok(())
    }

    #[inline]
    fn take_entry(&self, bytes: &mut &[u8]) -> Option<(u64, u32)> {
        let varint = bytes.split_off(..=bytes.iter().position(|&byte| byte < 0x80)?)?;
        let page = bytes.split_off(..self.layout.page_width as usize)?;
        let step = varint.iter().rev().fold(0, |step, &byte| step << 7 | u64::from(byte & 0x7F));
        Some((step, page.iter().rev().fold(0, |page, &byte| page << 8 | u32::from(byte))))
    }

    /// The digest of every stored entry.
    pub fn stored_digest(&self) -> Result<u64> {
        let (count, mut sum) = (self.layout.buckets_per_group().min(64), 0_u64);
        for first in (0..1_u64 << self.layout.bucket_bits).step_by(count as usize) {
            self.buckets(first, count, |hash, page| {
                let key = hash.checked_shl(u64::BITS - self.layout.hash_bits).unwrap_or(0);
                sum = sum.wrapping_add(digest([entry(key, page)].into_iter()));
            })?;
        }
        Ok(sum)
    }

    /// What a page with these keys adds to [`Self::stored_digest`].
    pub fn page_digest(&self, page: u32, keys: &[u64]) -> u64 {
        let mut entries: Vec<_> =
            keys.iter().map(|&key| entry(key, page) & self.layout.mask()).collect();
        entries.sort_unstable();
        entries.dedup();
        digest(entries.into_iter())
    }
}
