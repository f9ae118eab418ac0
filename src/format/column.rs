//! A decoded column: values as written, each ended by a NUL.

use wide::u8x16;

use super::escape::Syntax;
use super::utf8;
use crate::error::{Error, Result};

/// Ends a value and marks a hole in a shape. XML cannot hold it.
pub(crate) const NUL: u8 = 0;

const LANES: usize = 16;

pub(crate) struct Column {
    text: String,
    /// Where each value starts, and where one more would.
    starts: Vec<u32>,
    /// Whether every value stands for itself as text, and as an attribute.
    plain_text: bool,
    plain_attributes: bool,
}

impl Column {
    pub fn new(bytes: Vec<u8>, values: u32) -> Result<Self> {
        let text = utf8::into_string(bytes).map_err(|_| Error::damaged("a column is not UTF-8"))?;
        let mut starts = Vec::with_capacity(text.len().min(values as usize) + 1);
        starts.push(0);
        let (groups, tail) = text.as_bytes().as_chunks();
        for (group, base) in groups.iter().zip((1..).step_by(LANES)) {
            let mut ends = matches(group, [NUL]);
            while ends != 0 {
                starts.push(base + ends.trailing_zeros());
                ends &= ends - 1;
            }
        }
        let tail = tail.iter().zip((groups.len() * LANES) as u32 + 1..);
        starts.extend(tail.filter(|(byte, _)| **byte == NUL).map(|(_, start)| start));
        if starts.len() != values as usize + 1 {
            return Err(Error::damaged("a column has the wrong number of values"));
        }
        let plain_text = Syntax::Text.find_special(text.as_bytes()).is_none();
        let plain_attributes =
            plain_text && memchr::memchr2(b'\n', b'\t', text.as_bytes()).is_none();
        Ok(Self { text, starts, plain_text, plain_attributes })
    }

    /// A value as written. The page has checked that its ordinals are in range.
    #[inline]
    pub fn get(&self, ordinal: u32) -> &str {
        let at = ordinal as usize;
        &self.text[self.starts[at] as usize..self.starts[at + 1] as usize - 1]
    }

    /// Whether no value here needs unescaping.
    #[inline]
    pub fn is_plain(&self, syntax: Syntax) -> bool {
        if syntax == Syntax::Attribute { self.plain_attributes } else { self.plain_text }
    }
}

/// A bit for each byte of `group` that is one of `wanted`.
#[inline]
pub(crate) fn matches<const N: usize>(group: &[u8; LANES], wanted: [u8; N]) -> u32 {
    let group = u8x16::from_array(*group);
    let hits =
        wanted.into_iter().fold(u8x16::ZERO, |hits, byte| hits | group.simd_eq(u8x16::splat(byte)));
    hits.to_bitmask()
}

/// Like `memchr`, but for any number of bytes, and inlined: most values are short.
#[inline]
pub(crate) fn find_any<const N: usize>(bytes: &[u8], wanted: [u8; N]) -> Option<usize> {
    let (groups, tail) = bytes.as_chunks();
    for (index, group) in groups.iter().enumerate() {
        let hits = matches(group, wanted);
        if hits != 0 {
            return Some(index * LANES + hits.trailing_zeros() as usize);
        }
    }
    tail.iter().position(|byte| wanted.contains(byte)).map(|at| groups.len() * LANES + at)
}
