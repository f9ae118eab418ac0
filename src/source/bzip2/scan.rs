//! Cutting the input wherever a magic number stands, at any bit, by design or by chance.

use std::io;
use std::mem;

use super::bits::bits_at;
use super::block::CODED_BYTES;
use crate::source::relay::{Lookahead, PIECE_BYTES};

pub const MAGIC_BITS: u32 = 48;
pub const BLOCK_MAGIC: u64 = 0x3141_5926_5359;
pub const END_MAGIC: u64 = 0x1772_4538_5090;

/// The input from one cut to the next. A byte with a cut in it is in both pieces.
pub struct Piece {
    /// The bit in the input where it starts.
    pub start: u64,
    pub bytes: Vec<u8>,
}

/// The pieces of an input, each as soon as its end has been seen.
pub struct Scanner {
    input: Lookahead,
    /// Where the piece in hand starts.
    start: u64,
    bytes: Vec<u8>,
}

impl Scanner {
    pub fn new(input: Lookahead) -> Self {
        Self { input, start: 0, bytes: Vec::new() }
    }

    fn cut(&mut self, at: usize) -> Piece {
        let rest = self.bytes[at / 8..].to_vec();
        let mut piece = Piece { start: self.start, bytes: mem::replace(&mut self.bytes, rest) };
        piece.bytes.truncate(at.div_ceil(8));
        piece.bytes.shrink_to_fit();
        self.start = self.start / 8 * 8 + at as u64;
        piece
    }
}

impl Iterator for Scanner {
    type Item = io::Result<Piece>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut from = (self.start % 8) as usize + 1;
        loop {
            if let Some(at) = find_magic(&self.bytes, from) {
                return Some(Ok(self.cut(at)));
            }
            let end = self.bytes.len() * 8;
            from = from.max(end.saturating_sub(MAGIC_BITS as usize));
            if self.bytes.len() > CODED_BYTES {
                return Some(Ok(self.cut(from)));
            }
            if !self.input.take_into(&mut self.bytes, PIECE_BYTES) {
                return if end > 0 {
                    Some(Ok(self.cut(end)))
                } else {
                    self.input.take_error().map(Err)
                };
            }
        }
    }
}

/// The set of 16-bit values that stand at one of the first 32 bits of a magic number.
static FRAGMENTS: [u64; 1 << 10] = {
    let mut set = [0; _];
    let mut index = 0;
    while index < 64 {
        let magic = if index < 32 { BLOCK_MAGIC } else { END_MAGIC };
        let fragment = (magic >> (32 - index % 32)) as u16;
        set[fragment as usize / 64] |= 1 << (fragment % 64);
        index += 1;
    }
    set
};

/// The first bit, at or after `from`, where a magic number starts.
///
/// Any magic number covers two bytes that start at a multiple of four, so only those are looked at.
fn find_magic(bytes: &[u8], from: usize) -> Option<usize> {
    let last = (bytes.len() * 8).checked_sub(MAGIC_BITS as usize)?;
    let probes = (from.div_ceil(32) * 4..bytes.len() - 1).step_by(4);
    let mut likely = probes.filter(|&at| {
        let pair = u16::from_be_bytes([bytes[at], bytes[at + 1]]);
        FRAGMENTS[usize::from(pair / 64)] >> (pair % 64) & 1 == 1
    });
    likely.find_map(|at| {
        ((at * 8).saturating_sub(31).max(from)..=last.min(at * 8))
            .find(|&start| matches!(bits_at(bytes, start, MAGIC_BITS), BLOCK_MAGIC | END_MAGIC))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_magic_number_is_found_at_every_bit() {
        for magic in [BLOCK_MAGIC, END_MAGIC] {
            for at in 0..=80 {
                let bytes = (u128::from(magic) << (80 - at)).to_be_bytes();
                let bytes = &bytes[..usize::div_ceil(at + 48, 8)];
                assert_eq!((find_magic(bytes, 0), find_magic(bytes, at)), (Some(at), Some(at)));
                assert_eq!(find_magic(bytes, at + 1), None);
                assert_eq!(find_magic(&bytes[..bytes.len() - 1], 0), None);
            }
        }
    }
}
