//! The value index: from a name and a value to the pages that may hold them.
//!
//! Entries are sorted by hash and cut into buckets by its first bits, so a look-up reads one
//! table slot and one bucket at any size. It may name too many pages, never too few.

pub(crate) mod key;
mod partition;
pub(crate) mod reader;
pub(crate) mod writer;

use serde::{Deserialize, Serialize};

use crate::format::id::{MAX_PAGES, PAGE_BITS};

/// Changes whenever keys or buckets do.
const VERSION: u32 = 1;

/// A bucket has about `1 << BUCKET_BITS` entries.
const BUCKET_BITS: u32 = 8;

/// Hash bits kept beyond those that tell the entries apart: about one look-up in 32 finds a stray page.
const SPARE_BITS: u32 = 5;

/// The first bits of a key with a page number in the rest, so that entries sort by both.
type Entry = u64;

fn entry(key: u64, page: u32) -> Entry {
    key & !u64::from(MAX_PAGES) | u64::from(page)
}

/// The first `bits` bits of `value`.
fn top(value: u64, bits: u32) -> u64 {
    value.checked_shr(u64::BITS - bits).unwrap_or(0)
}

/// How one index is laid out.
#[derive(Debug, Serialize, Deserialize)]
struct Layout {
    /// How many first bits of a key are kept, choose its bucket, and choose its group of buckets.
    hash_bits: u32,
    bucket_bits: u32,
    group_bits: u32,
    /// The bytes of a page number.
    page_width: u32,
    /// For each group, the offset of a table of where each of its buckets starts and the last ends.
    tables: Vec<u64>,
}

impl Layout {
    fn new(entries: u64, pages: u32) -> Self {
        let distinct_bits = entries.next_power_of_two().ilog2();
        let hash_bits = (distinct_bits + SPARE_BITS).min(u64::BITS - PAGE_BITS);
        let bucket_bits = distinct_bits.saturating_sub(BUCKET_BITS).min(hash_bits);
        let page_width = (u32::BITS - pages.leading_zeros()).div_ceil(8);
        Self {
            hash_bits,
            bucket_bits,
            group_bits: bucket_bits.min(partition::BITS),
            page_width,
            tables: Vec::new(),
        }
    }

    fn is_sound(&self) -> bool {
        self.group_bits <= self.bucket_bits
            && self.bucket_bits <= self.hash_bits
            && self.hash_bits <= u64::BITS - PAGE_BITS
            && self.page_width <= 4
            && self.tables.len() as u64 == 1 << self.group_bits
    }

    /// Clears the bits of an entry that are not stored.
    fn mask(&self) -> u64 {
        !(u64::MAX >> self.hash_bits) | u64::from(MAX_PAGES)
    }

    fn buckets_per_group(&self) -> u64 {
        1 << (self.bucket_bits - self.group_bits)
    }

    /// The least hash in a bucket.
    fn first_hash(&self, bucket: u64) -> u64 {
        bucket << (self.hash_bits - self.bucket_bits)
    }
}
