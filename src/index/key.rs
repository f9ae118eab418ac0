//! What the index hashes: a name and a string value, with XXH3.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::number;

/// A longer value is known by this many of its first bytes.
pub(crate) const KEY_BYTES: usize = 200;

/// Makes the keys of one element or attribute name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Keys {
    seed: u64,
}

impl Keys {
    pub fn new(name: &str, is_attribute: bool) -> Self {
        Self { seed: xxh3_64_with_seed(name.as_bytes(), is_attribute.into()) }
    }

    /// A number has one key however it is spelled, so `[id=12]` finds `012` and `12.0`.
    pub fn of(self, value: &str) -> u64 {
        number::parse(value).map_or_else(|| self.text(value), |number| self.number(number))
    }

    #[inline]
    pub fn text(self, value: &str) -> u64 {
        xxh3_64_with_seed(&value.as_bytes()[..value.len().min(KEY_BYTES)], self.seed)
    }

    #[inline]
    pub fn number(self, number: f64) -> u64 {
        // Adding zero turns -0 into 0.
        xxh3_64_with_seed(&(number + 0.0).to_le_bytes(), !self.seed)
    }

    /// Lists the pages where a value of this name was not seen whole.
    pub fn inexact(self) -> u64 {
        xxh3_64_with_seed(&[], !self.seed)
    }
}
