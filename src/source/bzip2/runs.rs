//! The run-length coding that bzip2 applies first: four equal bytes, then how many more follow.
//!
//! It can shrink 45 MB to one block, so a block is expanded only as it is read.

use std::io::{self, Read};

use wide::u8x16;

const RUN: usize = 4;

/// A reader of the bytes that a coded text stands for.
pub struct Runs {
    coded: Vec<u8>,
    cursor: Cursor,
}

#[derive(Default)]
struct Cursor {
    at: usize,
    /// Where the next count is, or the end.
    count_at: usize,
    /// What is left of the latest count.
    repeats: usize,
    repeated: u8,
}

impl Runs {
    pub fn new(coded: Vec<u8>) -> Self {
        Self { cursor: Cursor::start(&coded), coded }
    }

    /// bzip2's CRC of the expanded text. It is gzip's with the bits in the opposite order, and
    /// gzip's has hardware support.
    pub fn checksum(&self) -> u32 {
        let (mut cursor, mut hasher) = (Cursor::start(&self.coded), crc32fast::Hasher::new());
        let mut buffer = [0; 8 << 10];
        loop {
            let length = cursor.expand(&self.coded, &mut buffer);
            if length == 0 {
                return hasher.finalize().reverse_bits();
            }
            buffer[..length].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
            hasher.update(&buffer[..length]);
        }
    }
}

impl Read for Runs {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.cursor.expand(&self.coded, buffer))
    }
}

impl Cursor {
    fn start(coded: &[u8]) -> Self {
        Self { count_at: literal_length(coded), ..Self::default() }
    }

    fn expand(&mut self, coded: &[u8], buffer: &mut [u8]) -> usize {
        let mut filled = 0;
        loop {
            let repeats = self.repeats.min(buffer.len() - filled);
            buffer[filled..][..repeats].fill(self.repeated);
            self.repeats -= repeats;
            filled += repeats;

            let literals = (self.count_at - self.at).min(buffer.len() - filled);
            buffer[filled..][..literals].copy_from_slice(&coded[self.at..][..literals]);
            self.at += literals;
            filled += literals;

            if filled == buffer.len() || self.at == coded.len() {
                return filled;
            }
            (self.repeated, self.repeats) = (coded[self.at - 1], coded[self.at].into());
            self.at += 1;
            self.count_at = self.at + literal_length(&coded[self.at..]);
        }
    }
}

/// The number of bytes before the first count.
fn literal_length(coded: &[u8]) -> usize {
    let mut at = 0;
    while let Some(window) = coded[at..].first_chunk::<{ 16 + RUN - 1 }>() {
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|by| u8x16::from_array(std::array::from_fn(|i| window[by + i])));
        let starts = (a.simd_eq(b) & a.simd_eq(c) & a.simd_eq(d)).to_bitmask();
        if starts != 0 {
            return at + starts.trailing_zeros() as usize + RUN;
        }
        at += 16;
    }
    let start = coded[at..].windows(RUN).position(|run| run == [run[0]; RUN]);
    start.map_or(coded.len(), |start| at + start + RUN)
}
